//! Values that are always one of a few constants, through `select` and `phi`.

use ahash::{AHashMap, AHashSet};
use indexmap::IndexSet;
use itertools::Itertools;

use crate::analysis::Uses;
use crate::cost::limits;
use crate::fold::{self, Folded};
use crate::ir::{Body, Const, Context, Inst, InstId, Int, Op, Operator, Type, Value};

#[derive(Debug)]
pub(super) struct Choice {
    /// The value itself comes first.
    pub(super) merges: IndexSet<InstId>,
    /// At least two, as the body writes them.
    pub(super) constants: IndexSet<Const>,
    pub(super) companions: Vec<Companion>,
}

/// A value that is chosen along with another, as a length is with its text.
#[derive(Debug)]
pub(super) struct Companion {
    pub(super) merge: InstId,
    /// What it is for each of the other's constants.
    pub(super) constants: Vec<Const>,
}

/// The positions of the operands that a `select` or `phi` chooses from.
fn alternatives(inst: &Inst) -> Option<impl Iterator<Item = usize> + use<>> {
    match inst.op {
        Op::Phi => Some((0..inst.operands.len()).step_by(2)),
        Op::Pure(Operator::Select) => Some((1..3).step_by(1)),
        _ => None,
    }
}

impl Choice {
    pub(super) fn of(context: &Context, body: &Body, value: Value) -> Option<Self> {
        let root = value.as_inst().filter(|&root| alternatives(&body[root]).is_some())?;
        if !context.types.is_pointer(body[root].ty) && context.types.int_width(body[root].ty).is_none() {
            return None;
        }
        let mut choice =
            Self { merges: IndexSet::from([root]), constants: IndexSet::new(), companions: Vec::new() };
        let (mut next, mut allowance) = (0, limits::CHOICE_OPERANDS.count());
        while let Some(&merge) = choice.merges.get_index(next) {
            next += 1;
            allowance = allowance.checked_sub(body[merge].operands.len())?;
            for position in alternatives(&body[merge])? {
                match body[merge].operands[position] {
                    Value::Inst(inst) => choice.merges.insert(inst),
                    Value::Const(it) if matches!(fold::canonical(context, it), Folded::Value(_)) => {
                        choice.constants.insert(it)
                    }
                    _ => return None,
                };
            }
        }
        (2..=limits::CHOICE_CONSTANTS.count()).contains(&choice.constants.len()).then_some(choice)
    }

    /// Finds the companions among `values`. The value is one of its own, as it may be passed twice.
    pub(super) fn with_companions(self, body: &Body, uses: &Uses, values: &[Value]) -> Self {
        let merges = values.iter().filter_map(|value| value.as_inst());
        let companions = merges
            .filter_map(|merge| Some(Companion { merge, constants: self.constants_of(body, uses, merge)? }));
        Self { companions: companions.collect(), ..self }
    }

    /// `None` unless `other` chooses among constants by the same condition or edge, and this choice tells which it takes.
    fn constants_of(&self, body: &Body, uses: &Uses, other: InstId) -> Option<Vec<Const>> {
        let root = self.merges[0];
        let pairs = match (&body[root], &body[other]) {
            (own, theirs) if own.op != theirs.op => return None,
            (own, theirs) if own.is_phi() && uses.block_of(root) == uses.block_of(other) => {
                let along = |from| Some(theirs.pairs().find(|it| it.1 == from)?.0);
                own.pairs().map(|(value, from)| Some((value, along(from)?))).collect::<Option<_>>()?
            }
            (own, theirs) if !own.is_phi() && own.operands[0] == theirs.operands[0] => {
                vec![(own.operands[1], theirs.operands[1]), (own.operands[2], theirs.operands[2])]
            }
            _ => return None,
        };
        pairs.iter().all(|(own, _)| own.as_const().is_some()).then_some(())?;
        let beside = |&constant: &Const| {
            let theirs = pairs.iter().filter(|it| it.0 == Value::Const(constant)).map(|it| it.1);
            { theirs }.all_equal_value().ok()?.as_const()
        };
        self.constants.iter().map(beside).collect()
    }

    /// The constant for which [`Self::add_selector`] gives `index`.
    pub(super) fn number(context: &Context, index: usize) -> Value {
        Value::Const(context.int(Int::from_u64(8, index as u64)))
    }

    /// Makes a value that says which constant was chosen, and lists in `before` where its parts go.
    ///
    /// Comparing the value itself would not do: two pointers may be equal, yet not into the same object.
    pub(super) fn add_selector(
        &self,
        context: &Context,
        body: &mut Body,
        before: &mut AHashMap<InstId, Vec<InstId>>,
    ) -> Value {
        let mut twins = Vec::new();
        for &merge in &self.merges {
            let (ahead, location) = (before.entry(merge).or_default(), body[merge].location);
            // A branch on poison is undefined, and both selects must read `undef` the same way.
            if !body[merge].is_phi() && ahead.is_empty() {
                let freeze = Inst::new(Op::Pure(Operator::Freeze), Type::I1, &body[merge].operands[..1]);
                let freeze = body.create_inst(Inst { location, ..freeze });
                body.inst_mut(merge).operands[0] = Value::Inst(freeze);
                ahead.push(freeze);
            }
            let twin = Inst::new(body[merge].op.clone(), Type::I8, body[merge].operands.clone());
            twins.push(body.create_inst(Inst { location, attachments: body[merge].attachments, ..twin }));
            ahead.extend(twins.last());
        }
        for &twin in &twins {
            let twin = body.inst_mut(twin);
            for position in alternatives(twin).expect("a twin is a merge") {
                let operand = &mut twin.operands[position];
                let replacement = match *operand {
                    Value::Inst(merge) => self.merges.get_index_of(&merge).map(|at| Value::Inst(twins[at])),
                    Value::Const(it) => self.constants.get_index_of(&it).map(|at| Self::number(context, at)),
                    _ => None,
                };
                *operand = replacement.expect("a choice holds all that its merges choose from");
            }
        }
        Value::Inst(twins[0])
    }
}

/// Deletes those of `merges` that only others of them, or debug records, still use.
pub(super) fn delete_unused(context: &Context, body: &mut Body, mut merges: AHashSet<InstId>) {
    let users = body.insts().filter(|(id, inst)| !inst.is_debug() && !merges.contains(id));
    let used = users.flat_map(|(_, inst)| &inst.operands).filter_map(|operand| operand.as_inst());
    let mut pending = used.filter(|inst| merges.contains(inst)).collect_vec();
    while let Some(used) = pending.pop() {
        if merges.remove(&used) {
            pending.extend(body[used].operands.iter().filter_map(|operand| operand.as_inst()));
        }
    }
    let poison: AHashMap<_, _> = merges.iter().map(|&it| (it, context.poison(body[it].ty))).collect();
    body.retain_insts(|inst, _| !merges.contains(&inst));
    body.replace_operands(|value| poison.get(&value.as_inst()?).copied().map(Value::Const));
}
