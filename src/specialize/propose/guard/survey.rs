//! The calls of a module, and how often they run.

use crate::analysis::{CallMark, References};
use crate::cost::limits;
use crate::cost::{CallGraph, Estimates};
use crate::ir::{BlockId, Body, Context, GlobalId, Inst, InstId, Module, Op, Operator, Value};
use crate::memory::function_at;
use crate::specialize::Positions;
use crate::support::Table;

#[derive(Debug, Clone, Copy)]
pub(super) struct Site {
    pub(super) function: GlobalId,
    pub(super) block: BlockId,
    pub(super) call: InstId,
}

pub(in crate::specialize) struct Survey<'a> {
    pub(super) module: &'a Module,
    pub(super) context: &'a Context,
    pub(super) references: &'a References,
    /// In program order.
    pub(super) indirect: Vec<Site>,
    /// The calls to each defined function, in program order.
    pub(super) callers: Table<GlobalId, Vec<Site>>,
    /// Those of them that pass a `phi` or a `select`.
    pub(super) merging_callers: Table<GlobalId, Vec<Site>>,
    pub(super) positions: Positions<'a>,
    pub(super) estimates: Estimates<'a>,
    pub(super) graph: CallGraph<'a>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(estimates: Estimates<'a>, references: &'a References) -> Self {
        let (Estimates { module, shapes, .. }, context) = (estimates, &estimates.module.context);
        let found = module.map_bodies(|function, _| (function, shapes.landmarks(module, function)));
        let (mut indirect, mut callers) = (Vec::new(), context.global_table(Vec::<Site>::new()));
        let mut merging_callers = callers.clone();
        for (function, landmarks) in found {
            for &CallMark { block, inst: call, callee, passes_merge } in &landmarks.calls {
                let site = Site { function, block, call };
                match callee.as_const().map(|callee| function_at(context, callee)) {
                    None => indirect.push(site),
                    Some(Some(callee)) if module.bodies.contains_key(callee) => {
                        callers[callee].push(site);
                        merging_callers[callee].extend(passes_merge.then_some(site));
                    }
                    Some(_) => {}
                }
            }
        }
        Self {
            module,
            context,
            references,
            indirect,
            callers,
            merging_callers,
            positions: Positions::new(module, shapes),
            estimates,
            graph: CallGraph::new(estimates, references),
        }
    }

    pub(super) fn body(&self, function: GlobalId) -> &'a Body {
        &self.module.bodies[function]
    }

    pub(super) fn call(&self, site: Site) -> &'a Inst {
        &self.body(site.function)[site.call]
    }

    /// How often a call is made in one run of the program.
    pub(super) fn calls_at(&self, site: Site) -> f64 {
        self.estimates.of(site.function).frequencies.of(site.block).over(self.graph.frequency(site.function))
    }
}

pub(super) fn without_casts(body: &Body, value: Value) -> Value {
    let source = |value: &Value| {
        let inst = &body[value.as_inst()?];
        matches!(inst.op, Op::Pure(Operator::Cast(_))).then(|| inst.operands[0])
    };
    std::iter::successors(Some(value), source).take(limits::CASTS_OF_A_TARGET.count()).last().unwrap_or(value)
}
