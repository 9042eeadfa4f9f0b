//! Finds the counters and cursors that live in variables, and guesses what each starts as.

use indexmap::IndexMap;

use crate::fold::{self, Folded};
use crate::ir::{Body, Const, Context, IntOp, Op, Operator, Type, Value};
use crate::solver::unfold::Counters;
use crate::solver::{Evaluator, Fact};

/// A store to a constant address.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stored {
    address: Const,
    what: What,
}

#[derive(Debug, Clone, Copy)]
enum What {
    Constant(Const),
    /// What was there, and a step further.
    Step(Type),
}

impl Stored {
    pub(super) fn new(context: &Context, body: &Body, target: Const, value: Value) -> Option<Self> {
        let canonical =
            |written| if let Folded::Value(it) = fold::canonical(context, written) { Some(it) } else { None };
        let what = match value {
            Value::Const(constant) => What::Constant(canonical(constant)?),
            _ => {
                let step = &body[value.as_inst()?];
                matches!(step.op, Op::Pure(Operator::Int(IntOp::Add) | Operator::GetElementPtr { .. }))
                    .then_some(())?;
                let old = &body[step.operands[0].as_inst()?];
                (matches!(old.op, Op::Load(_)) && old.operands[0] == Value::Const(target))
                    .then_some(What::Step(step.ty))?
            }
        };
        Some(Self { address: canonical(target)?, what })
    }
}

/// For each address that is stepped: the first number or address of data that is stored there, or else
/// its initializer.
pub(super) fn first_values<'a>(
    evaluator: Evaluator<'_>,
    stores: impl Iterator<Item = &'a Stored>,
) -> Counters {
    let context = evaluator.context;
    let is_start = |value| context.constants.as_int(value).is_some() || evaluator.is_data(Fact::Exact(value));
    let mut places: IndexMap<Const, (Option<Type>, Option<Const>), ahash::RandomState> = IndexMap::default();
    for &Stored { address, what } in stores {
        let (stepped, first) = places.entry(address).or_default();
        match what {
            What::Step(ty) => *stepped = Some(ty),
            What::Constant(value) => *first = first.or(Some(value).filter(|&it| is_start(it))),
        }
    }
    let initial = |address, ty| match fold::load(context, &fold::address_of(context, address)?, ty) {
        Folded::Value(value) => Some(value).filter(|&it| is_start(it)),
        _ => None,
    };
    let first = |(address, (stepped, first)): (Const, (Option<Type>, Option<Const>))| {
        let ty = stepped?;
        Some((address, first.or_else(|| initial(address, ty))?))
    };
    places.into_iter().filter_map(first).collect()
}
