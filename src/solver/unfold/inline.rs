//! Which calls are solved as a part of their caller, so that each of their paths may end in its own state.

use super::Stage;
use super::graph::Scope;
use super::roles::{Cell, Variable};
use super::visit::Visitor;
use crate::cost::limits;
use crate::ir::{AttrKind, GlobalId, Inst, InstId, Value};
use crate::solver::evaluate::is_detachable;
use crate::solver::{Fact, Worth};

impl Visitor<'_, '_, '_, '_> {
    pub(super) fn callee_to_inline(&self, id: InstId, call: &Inst) -> Option<GlobalId> {
        let search = &*self.round.search;
        let (evaluator, program) = (search.model.evaluator, search.program);
        let callee = self.steps.facts().target(evaluator, call)?;
        let frame = &search.frames[self.point.frame];
        let mut frames = std::iter::successors(Some(frame), |it| Some(&search.frames[it.caller?.1.frame]));
        let is_possible = program.module.bodies.contains_key(callee)
            && self.scope != Scope::General
            && frame.depth < limits::INLINED_HELPERS.count()
            && frames.all(|frame| frame.function != callee)
            && !call.is_terminator()
            && is_detachable(evaluator.context, call)
            && call.as_call().is_some_and(|it| {
                it.function_type == evaluator.context[callee].value_type
                    && !evaluator.context.attributes.has(it.attrs, AttrKind::NoInline)
            });
        let is_worth_it = || program.structure(callee).size <= self.largest_worth_inlining(id, call, callee);
        (is_possible && is_worth_it() && (search.may_inline)(callee)).then_some(callee)
    }

    fn largest_worth_inlining(&self, id: InstId, call: &Inst, callee: GlobalId) -> u64 {
        let (search, state) = (&*self.round.search, &self.state);
        let [helper, decided, interpreter] =
            [limits::OBJECT_HELPER, limits::DECIDED_HELPER, limits::STATE_HELPER].map(|it| it.get());
        let by_argument = (0..).zip(call.args()).map(|(position, &arg)| {
            let reading = |stage| search.readings.of_parameter(search.program, callee, position, stage);
            let worth = search.program.interests.worth(callee, position);
            match self.steps.of(arg) {
                Fact::Pointer(pointer) => {
                    let is_there = |place: Cell| place.object() == Some(pointer.object);
                    let holds_state = match self.round.roles {
                        Some(roles) => roles.steering_places.iter().any(|it| is_there(it.0)),
                        None => {
                            let is_known = state.store.fields.iter().any(|it| it.object == pointer.object);
                            (is_known || state.guesses.iter().any(|it| is_there(it.0)))
                                && reading(Stage::Address).matters()
                        }
                    };
                    if holds_state { interpreter } else { helper }
                }
                fact if search.model.evaluator.is_data(fact) => match reading(Stage::Address) {
                    reading if reading.breadth > 0 => interpreter,
                    reading if reading.returns || worth.contains(Worth::CONTENTS) => decided,
                    _ => 0,
                },
                Fact::Exact(_)
                    if worth.intersects(Worth::DECIDES | Worth::CONTENTS) && arg.as_const().is_none() =>
                {
                    if reading(Stage::Fetched).dispatches() {
                        interpreter
                    } else {
                        decided
                    }
                }
                _ => 0,
            }
        });
        let by_global = state.guesses.iter().any(
            |&(place, _)| matches!(place, Cell::Global(address) if search.accesses.includes(search.program, callee, address)),
        );
        let gives_state = self.round.steers(Variable::Value(self.function, Value::Inst(id)));
        if by_global || gives_state { interpreter } else { by_argument.max().unwrap_or(0) }
    }
}
