//! The calls of a module, and how often they run. Whatever is costly is worked out when first asked for.

use std::sync::OnceLock;

use crate::analysis::{CallGraph, CallMark, Frequencies, References, Shapes, Structure, block_frequencies};
use crate::ir::{BlockId, Body, Context, GlobalId, Inst, InstId, Module, Op, Operator, Value};
pub(super) use crate::memory::function_at;
use crate::specialize::Positions;
use crate::support::Table;

/// Casts chain without limit, and in dead code even in a circle.
const MOST_CASTS: usize = 8;

#[derive(Debug, Clone, Copy)]
pub(super) struct Site {
    pub(super) function: GlobalId,
    pub(super) block: BlockId,
    pub(super) call: InstId,
}

pub(super) struct Survey<'a> {
    pub(super) module: &'a Module,
    pub(super) context: &'a Context,
    pub(super) references: &'a References,
    /// The instructions. Debug records do not count, so `-g` changes no decision.
    pub(super) size: usize,
    /// In program order.
    pub(super) indirect: Vec<Site>,
    /// The calls to each defined function, in program order.
    pub(super) callers: Table<GlobalId, Vec<Site>>,
    /// Those of them that pass a `phi` or a `select`.
    pub(super) merging_callers: Table<GlobalId, Vec<Site>>,
    pub(super) positions: Positions<'a>,
    shapes: &'a Shapes,
    frequencies: Table<GlobalId, OnceLock<Frequencies>>,
    /// How often each function is called.
    calls: OnceLock<Table<GlobalId, f64>>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(module: &'a Module, references: &'a References, shapes: &'a Shapes) -> Self {
        let context = &module.context;
        let found = module.map_bodies(|function, _| (function, shapes.landmarks(module, function)));
        let size = found.iter().map(|it| it.1.count).sum();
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
            size,
            indirect,
            callers,
            merging_callers,
            positions: Positions::new(module, shapes),
            shapes,
            frequencies: context.global_table_with(OnceLock::new),
            calls: OnceLock::new(),
        }
    }

    pub(super) fn body(&self, function: GlobalId) -> &'a Body {
        &self.module.bodies[function]
    }

    pub(super) fn call(&self, site: Site) -> &'a Inst {
        &self.body(site.function)[site.call]
    }

    pub(super) fn structure(&self, function: GlobalId) -> &Structure {
        self.shapes.structure(self.module, function)
    }

    /// How often a block runs for each call of its function.
    pub(super) fn frequency(&self, function: GlobalId, block: BlockId) -> f64 {
        self.frequencies[function].get_or_init(|| {
            let structure = self.structure(function);
            block_frequencies(self.context, self.body(function), structure, |_, _| true, |_| None)
        })[block]
    }

    /// How often a call is made in one run of the program.
    pub(super) fn total_frequency(&self, site: Site) -> f64 {
        let calls = || CallGraph::new(self.module, self.references, self.shapes).into_frequencies();
        self.calls.get_or_init(calls)[site.function] * self.frequency(site.function, site.block)
    }
}

pub(super) fn without_casts(body: &Body, value: Value) -> Value {
    let source = |value: &Value| {
        let inst = &body[value.as_inst()?];
        matches!(inst.op, Op::Pure(Operator::Cast(_))).then(|| inst.operands[0])
    };
    std::iter::successors(Some(value), source).take(MOST_CASTS).last().unwrap_or(value)
}
