//! Solves a function under some constants, without copying it, and lists the calls that it then makes.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::benefit::{self, Savings};
use super::formals::{self, Formals, Worth};
use super::signature::{Actual, Formal, GlobalName, Signature};
use super::{Declined, Folded, Policy};
use crate::analysis::{Cfg, Loops, Uses, fits_callee};
use crate::fold;
use crate::ir::{AttrKind, BlockId, Body, Const, GlobalId, Inst, InstId, Module, Op, Type, Value};
use crate::solver::{BodyFacts, BodySolver, Evaluator, Fact, is_copied_or_pinned};
use crate::support::Table;

/// Canonical constants for some parameters, ordered by parameter.
pub(super) type Known = SmallVec<[(Formal, Const); 2]>;

/// A call to a defined function that passes a constant worth binding, or has a result.
#[derive(Debug, Clone)]
pub(super) struct Call {
    pub(super) inst: InstId,
    pub(super) callee: GlobalId,
    pub(super) known: Known,
    /// How often it runs for each call of the function that holds it.
    pub(super) frequency: u64,
    /// Why it must keep its callee.
    pub(super) obstacle: Option<Declined>,
    /// Whether it knows more than the same call in the original does.
    pub(super) learned: bool,
    /// What solving took its result to be.
    pub(super) assumed: Fact,
}

#[derive(Debug)]
pub(super) struct Trial {
    pub(super) calls: Vec<Call>,
    pub(super) result: Fact,
    pub(super) savings: Savings,
    pub(super) folded: Folded,
}

/// The original bodies, which stay as they are while clones are planned, and what is worked out about them.
#[derive(Debug)]
pub(super) struct Originals<'a> {
    pub(super) evaluator: Evaluator<'a>,
    pub(super) module: &'a Module,
    formals: Formals,
    pub(super) policy: &'a Policy,
    sizes: Table<GlobalId, OnceLock<u64>>,
    uses: Table<GlobalId, OnceLock<Uses>>,
    depths: Table<GlobalId, OnceLock<Loops>>,
}

impl<'a> Originals<'a> {
    pub(super) fn new(evaluator: Evaluator<'a>, module: &'a Module, policy: &'a Policy) -> Self {
        let context = evaluator.context;
        Self {
            evaluator,
            module,
            formals: formals::worth_binding(evaluator, module, policy),
            policy,
            sizes: context.global_table_with(OnceLock::new),
            uses: context.global_table_with(OnceLock::new),
            depths: context.global_table_with(OnceLock::new),
        }
    }

    pub(super) fn body(&self, function: GlobalId) -> &'a Body {
        &self.module.bodies[function]
    }

    /// Debug records do not count, so `-g` changes no decision.
    pub(super) fn size(&self, function: GlobalId) -> u64 {
        *self.sizes[function]
            .get_or_init(|| self.body(function).insts().filter(|(_, inst)| !inst.is_debug()).count() as u64)
    }

    pub(super) fn signature(&self, callee: GlobalId, known: &Known) -> Signature {
        let context = self.evaluator.context;
        let actual =
            |constant| Actual::of(context, constant).expect("only constants with a content are known");
        let bindings = known.iter().map(|&(formal, constant)| (formal, actual(constant))).collect();
        Signature { callee: GlobalName::of(context, callee), bindings }
    }

    fn frequency(&self, function: GlobalId, block: BlockId) -> u64 {
        benefit::frequency(
            self.depths[function]
                .get_or_init(|| Loops::new(self.body(function), &Cfg::new(self.body(function))))
                .depth(block),
        )
    }

    /// The calls and the result of an original. Needs its constants propagated, so nothing is solved.
    pub(super) fn survey(&self, function: GlobalId) -> (Vec<Call>, Fact) {
        let (evaluator, body) = (self.evaluator, self.body(function));
        let literal =
            |value: Value| value.as_const().map_or(Fact::Varying, |constant| evaluator.constant(constant));
        let (mut calls, mut result) = (Vec::new(), Fact::Unreached);
        for &block in body.blocks() {
            for (id, inst) in body.insts_in(block) {
                if matches!(inst.op, Op::Ret) {
                    result = evaluator
                        .lattice
                        .join(result, inst.operands.first().map_or(Fact::Varying, |&value| literal(value)));
                } else if inst.as_call().is_some()
                    && let Some(callee) = evaluator.target(inst, || literal(inst.operands[0]))
                {
                    calls.extend(self.call(function, block, id, callee, literal));
                }
            }
        }
        (calls, result)
    }

    /// Solves `function` with its parameters `known`, and `result_of` each call and callee.
    pub(super) fn solve(
        &self,
        function: GlobalId,
        known: &Known,
        result_of: impl Fn(InstId, GlobalId) -> Fact,
    ) -> BodyFacts {
        let (evaluator, body) = (self.evaluator, self.body(function));
        let uses = self.uses[function].get_or_init(|| Uses::new(body));
        let mut solver = BodySolver::new(evaluator, function, body, uses);
        let mut bound = known.iter().peekable();
        for position in 0..body.params().len() {
            let constant = bound.next_if(|(formal, _)| formal.0 as usize == position);
            let fact = constant.map_or(Fact::Varying, |&(_, constant)| {
                evaluator.lattice.of_canonical(evaluator.context, constant)
            });
            solver.pass(position, fact);
        }
        // A call that comes back to this clone returns what the clone does, so go round until that settles.
        let mut recursive = Vec::new();
        loop {
            let assumed = solver.facts().result();
            solver.run(|facts, call, callee| {
                if callee == function && self.comes_back(function, known, facts, &body[call]) {
                    recursive.push(call);
                    assumed
                } else {
                    result_of(call, callee)
                }
            });
            if recursive.is_empty() || solver.facts().result() == assumed {
                return solver.into_facts();
            }
            recursive.drain(..).for_each(|call| solver.revisit(call));
        }
    }

    /// Whether a call of `function` to itself will go to the clone for `known`, or to one that binds more.
    fn comes_back(&self, function: GlobalId, known: &Known, facts: &BodyFacts, call: &Inst) -> bool {
        let evaluator = self.evaluator;
        let passes = |&(formal, constant): &(Formal, Const)| {
            let fact = facts.argument(evaluator, call, formal.0 as usize);
            fact == Fact::Unreached || fact == evaluator.lattice.of_canonical(evaluator.context, constant)
        };
        !known.is_empty() && self.obstacle(function, call, function).is_none() && known.iter().all(passes)
    }

    pub(super) fn trial(
        &self,
        function: GlobalId,
        known: &Known,
        result_of: impl Fn(InstId, GlobalId) -> Fact,
    ) -> Trial {
        let (evaluator, body) = (self.evaluator, self.body(function));
        let facts = self.solve(function, known, &result_of);
        let (mut calls, mut savings) = (Vec::new(), Savings::default());
        for &block in body.blocks().iter().filter(|&&block| facts.is_reached(block)) {
            let frequency = self.frequency(function, block);
            for (id, inst) in body.insts_in(block) {
                savings.count(evaluator, &facts, block, id, inst, frequency);
                let Some(callee) = facts.target(evaluator, inst) else { continue };
                let call = self.call(function, block, id, callee, |value| facts.of(evaluator, value));
                calls.extend(call.map(|call| Call { assumed: facts.of(evaluator, Value::Inst(id)), ..call }));
            }
        }
        Trial { calls, result: facts.result(), savings, folded: benefit::folded(evaluator, body, &facts) }
    }

    fn call(
        &self,
        caller: GlobalId,
        block: BlockId,
        id: InstId,
        callee: GlobalId,
        fact_of: impl Fn(Value) -> Fact,
    ) -> Option<Call> {
        let (context, inst) = (self.evaluator.context, &self.body(caller)[id]);
        debug_assert!(fits_callee(context, inst, callee), "a call has a target only if it fits");
        let params = self.module.bodies.get(callee)?.params();
        let mut known = Known::new();
        let mut learned = inst.operands[0].as_const().is_none();
        for (position, (&worth, &attrs)) in
            self.formals[callee].iter().zip(&inst.as_call()?.arg_attrs).enumerate()
        {
            if worth == Worth::Nothing || is_copied_or_pinned(context, attrs) {
                continue;
            }
            let (arg, ty) = (inst.args()[position], params[position].ty);
            let constant = self.evaluator.lattice.exactly(context, fact_of(arg), ty);
            if let Some(constant) = constant.filter(|&constant| self.is_worth_binding(worth, constant, ty)) {
                known.push((Formal(position as u32), constant));
                learned |= arg.as_const().is_none();
            }
        }
        if known.is_empty() && inst.ty == Type::VOID {
            return None;
        }
        let frequency = if known.is_empty() { 1 } else { self.frequency(caller, block) };
        Some(Call {
            inst: id,
            callee,
            known,
            frequency,
            obstacle: self.obstacle(caller, inst, callee),
            learned,
            assumed: Fact::Varying,
        })
    }

    fn is_worth_binding(&self, worth: Worth, constant: Const, ty: Type) -> bool {
        let Evaluator { context, references, .. } = self.evaluator;
        let is_readable = || {
            fold::address_of(context, constant).is_some_and(|at| references.is_read_only(context, at.base))
        };
        (worth == Worth::Value || !context.types.is_pointer(ty) || is_readable())
            && Actual::of(context, constant).is_some()
    }

    fn obstacle(&self, caller: GlobalId, call: &Inst, callee: GlobalId) -> Option<Declined> {
        let context = self.evaluator.context;
        let is_minsize = || {
            context.has_attr(caller, AttrKind::MinSize)
                || call.as_call().is_some_and(|call| context.attributes.has(call.attrs, AttrKind::MinSize))
        };
        if context.is_frozen(caller) {
            Some(Declined::CallerFrozen)
        } else {
            (is_minsize() && !self.policy.forces(callee)).then_some(Declined::CallerOptimizedForSize)
        }
    }
}
