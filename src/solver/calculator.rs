//! Runs a call whose arguments are all known, on fuel.
//!
//! It follows one path, and gives up at a branch that it cannot decide and at anything with an effect.
//! So a call that it finishes does nothing but return. A value that it cannot compute is `Varying`.

use ahash::AHashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::evaluate::is_detachable;
use super::{BodyFacts, Evaluator, Exits, Fact, Program, Solver, is_copied_or_pinned};
use crate::analysis::bulk;
use crate::cost::limits;
use crate::fold::FloatMode;
use crate::ir::{GlobalId, Inst, Op, Value};

pub(super) type Args = SmallVec<[Fact; 4]>;

#[derive(Debug, Clone, Copy)]
struct Finished {
    result: Fact,
    /// It went round a loop or a recursion. The back end folds any other call by inlining it.
    repeats: bool,
}

/// What came of running a function on some arguments.
#[derive(Debug, Clone, Copy)]
pub(super) struct Evaluation {
    result: Option<Fact>,
    burnt: u64,
}

/// The fuel of one query.
#[derive(Debug, Default)]
pub(super) struct Calculator {
    wasted: AHashMap<GlobalId, u64>,
    burnt: u64,
}

struct Run<'a> {
    program: &'a Program<'a>,
    evaluator: Evaluator<'a>,
    finished: AHashMap<(GlobalId, Args), Finished>,
    open: Vec<GlobalId>,
    fuel: u64,
}

impl Calculator {
    /// The result, if it is a constant that took a loop or a recursion to compute.
    pub(super) fn call(
        &mut self,
        Solver { program, model, cache }: Solver<'_>,
        call: &Inst,
        callee: GlobalId,
        args: &[Fact],
    ) -> Option<Fact> {
        (program.module.bodies.contains_key(callee) && !program.spared.contains(callee)).then_some(())?;
        let (evaluator, wasted) = (model.evaluator, self.wasted.entry(callee).or_default());
        let has_fuel =
            *wasted < limits::WASTED_EVALUATION.get() && self.burnt < limits::EVALUATION_OF_ONE_QUERY.get();
        (has_fuel && is_detachable(evaluator.context, call)).then_some(())?;
        let Evaluation { result, burnt } = cache.evaluation(callee, args.into(), || {
            let fuel = limits::EVALUATION_OF_ONE_CALL.get();
            let mut run = Run { program, evaluator, finished: AHashMap::new(), open: Vec::new(), fuel };
            let is_constant = |fact: Fact| fact.scalar().is_some() || evaluator.lattice.is_exact(fact);
            let finished =
                run.call(call, callee, args.into()).filter(|it| it.repeats && is_constant(it.result));
            Evaluation { result: finished.map(|it| it.result), burnt: fuel - run.fuel }
        });
        self.burnt += burnt;
        *wasted += if result.is_none() { burnt } else { 0 };
        result
    }
}

impl Run<'_> {
    fn call(&mut self, call: &Inst, callee: GlobalId, args: Args) -> Option<Finished> {
        let context = self.evaluator.context;
        let declared = &context[callee].as_function()?.param_attrs;
        let is_plain = is_detachable(context, call)
            && !context.has_hidden_code(callee)
            && declared.len() == args.len()
            && !declared.iter().any(|&attrs| is_copied_or_pinned(context, attrs));
        let (key, is_recursion) = ((callee, args), self.open.contains(&callee));
        let has_room = self.open.len() < limits::EVALUATION_DEPTH.count()
            && (is_recursion || self.open.iter().unique().count() < limits::EVALUATED_HELPERS.count());
        (is_plain && has_room && self.evaluator.shares_result(callee)).then_some(())?;
        let finished = match self.finished.get(&key) {
            Some(&finished) => finished,
            None => {
                self.open.push(callee);
                let finished = self.body(callee, &key.1)?;
                self.open.pop();
                *self.finished.entry(key).or_insert(finished)
            }
        };
        Some(Finished { repeats: finished.repeats || is_recursion, ..finished })
    }

    fn burn(&mut self, steps: u64) -> Option<()> {
        self.fuel = self.fuel.checked_sub(steps)?;
        Some(())
    }

    fn body(&mut self, function: GlobalId, args: &[Fact]) -> Option<Finished> {
        let (evaluator, body) = (self.evaluator, &self.program.module.bodies[function]);
        let structure = self.program.structure(function);
        self.burn(4 + structure.size / 16)?;
        let mode = FloatMode::of(evaluator.context, function);
        let mut facts = BodyFacts::new(body, Fact::Varying);
        facts.params.copy_from_slice(args);
        let (mut block, mut repeats) = (body.entry(), false);
        loop {
            let mut exits = Exits::None;
            for (id, inst) in body.insts_in(block).filter(|(_, inst)| !inst.is_debug()) {
                self.burn(bulk(inst))?;
                let of = |value: &Value| facts.of(evaluator, *value);
                let fact = match inst.op {
                    Op::Phi => continue,
                    Op::Pure(_) => {
                        evaluator.operate(mode, inst, &inst.operands.iter().map(of).collect::<Args>())
                    }
                    Op::Load(_) if inst.is_plain_access() => evaluator.load(inst, of(&inst.operands[0])),
                    Op::Br => {
                        exits = Exits::Only(inst.operands[0].as_block()?);
                        break;
                    }
                    Op::CondBr | Op::Switch => {
                        exits = evaluator.exits(inst, of(&inst.operands[0]));
                        break;
                    }
                    Op::Ret => {
                        return Some(Finished {
                            result: inst.operands.first().map_or(Fact::Varying, of),
                            repeats,
                        });
                    }
                    Op::Call(_) if !inst.is_terminator() => {
                        let finished = self.nested(
                            function,
                            mode,
                            inst,
                            facts.target(evaluator, inst)?,
                            inst.args().iter().map(of).collect(),
                        )?;
                        repeats |= finished.repeats;
                        finished.result
                    }
                    _ => return None,
                };
                facts.values[id] = if fact == Fact::Unreached { Fact::Varying } else { fact };
            }
            let Exits::Only(next) = exits else { return None };
            let incoming = body.phis(next).map(|(id, phi)| {
                let (value, _) = phi.pairs().find(|&(_, from)| from == block)?;
                Some((id, facts.of(evaluator, value)))
            });
            for (id, fact) in incoming.collect::<Option<SmallVec<[_; 4]>>>()? {
                facts.values[id] = fact;
            }
            repeats |= structure.positions[next] <= structure.positions[block];
            block = next;
        }
    }

    fn nested(
        &mut self,
        caller: GlobalId,
        mode: FloatMode,
        call: &Inst,
        callee: GlobalId,
        args: Args,
    ) -> Option<Finished> {
        let evaluator = self.evaluator;
        let builtin = self.program.builtins.of_call_in(evaluator.context, caller, call);
        let result = match (evaluator.intrinsic(callee), builtin) {
            (Some(intrinsic), _) => evaluator.call_intrinsic(mode, intrinsic, call, &args),
            (_, Some(builtin)) => evaluator.call_library(mode, builtin, callee, call, &args)?,
            _ => return self.call(call, callee, args),
        };
        Some(Finished { result, repeats: false })
    }
}
