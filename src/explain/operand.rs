//! Explains one operand of a call: the trail of its value, and then the loss in memory behind that.

use ahash::{AHashMap, AHashSet};

use super::memory::{Contents, LossFinder};
use super::origin::{Cause, Origin, Tracer, TrailEnd};
use crate::ir::{GlobalId, InstId, Module, Value};
use crate::memory::base_of;
use crate::solver::Solver;

pub(super) struct Operands<'a> {
    module: &'a Module,
    tracer: &'a Tracer<'a>,
    losses: LossFinder<'a>,
    /// Many trails may end at one load.
    loads: AHashMap<(GlobalId, InstId), Option<Origin>>,
}

impl<'a> Operands<'a> {
    /// Needs a solver that records losses. `decided` has the offsets of the calls that have a decision.
    pub(super) fn new(solver: Solver<'a>, tracer: &'a Tracer<'a>, decided: &'a AHashSet<u32>) -> Self {
        Self {
            module: solver.program.module,
            tracer,
            losses: LossFinder::new(solver, tracer, decided),
            loads: AHashMap::new(),
        }
    }

    /// Why a value is not constant.
    pub(super) fn value(&mut self, function: GlobalId, value: Value) -> Origin {
        let end = self.tracer.trace(function, value);
        let loss = match (&end.cause, end.value) {
            (Cause::Memory, Value::Inst(load)) => {
                let known = self.loads.entry((end.function, load));
                known.or_insert_with(|| self.losses.of_load(end.function, load)).clone()
            }
            (Cause::WrittenVariable(_), Value::Inst(load)) => {
                let body = &self.module.bodies[end.function];
                base_of(body, body[load].operands[0])
                    .as_const()
                    .and_then(|variable| self.tracer.writer(variable))
            }
            _ => None,
        };
        self.with_loss(end, loss)
    }

    /// Why the object behind an argument is not known. `None` if it is.
    pub(super) fn contents(&mut self, caller: GlobalId, call: InstId, argument: Value) -> Option<Origin> {
        let end = self.tracer.trace(caller, argument);
        if matches!(end.cause, Cause::CallersDiffer | Cause::FrozenFunction | Cause::Merge(_)) {
            return Some(self.with_loss(end, None));
        }
        match self.losses.of_argument(caller, call, argument) {
            Contents::Known => None,
            Contents::Lost(loss) => Some(self.with_loss(end, Some(loss))),
            Contents::Unexplained => Some(self.with_loss(end, None)),
        }
    }

    /// The same for an integer, which may be an index as well as a tagged pointer.
    pub(super) fn tagged_contents(
        &mut self,
        caller: GlobalId,
        call: InstId,
        argument: Value,
    ) -> Option<Origin> {
        let origin = self.contents(caller, call, argument)?;
        let is_about_memory =
            origin.loss.as_ref().is_some_and(|loss| matches!(loss.cause, Cause::Lost { .. }));
        Some(if is_about_memory || origin.allocator.is_some() {
            origin
        } else {
            self.value(caller, argument)
        })
    }

    fn with_loss(&self, end: TrailEnd, loss: Option<Origin>) -> Origin {
        let origin = self.tracer.origin(end.cause, end.function, end.value);
        let Some(mut loss) = loss else { return origin };
        let allocator = loss.allocator.take();
        let is_news = loss.cause != origin.cause || matches!(loss.cause, Cause::WrittenVariable(_));
        Origin { loss: is_news.then(|| Box::new(loss)), allocator, ..origin }
    }
}
