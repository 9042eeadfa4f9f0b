//! Finds the counters, cursors and programs that live in variables, and guesses what each starts as.

use ahash::AHashMap;
use indexmap::IndexMap;
use smallvec::SmallVec;

use crate::cost::limits;
use crate::fold::{self, Folded};
use crate::ir::{Body, Const, Context, GlobalId, IntOp, Op, Operator, Type, Value};
use crate::solver::Fact;
use crate::solver::unfold::Counters;
use crate::specialize::originals::Originals;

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
    /// What a setter is passed.
    Parameter(GlobalId, u32),
}

impl Stored {
    pub(super) fn new(
        context: &Context,
        (function, body): (GlobalId, &Body),
        target: Const,
        value: Value,
    ) -> Option<Self> {
        let canonical =
            |written| if let Folded::Value(it) = fold::canonical(context, written) { Some(it) } else { None };
        let what = match value {
            Value::Const(constant) => What::Constant(canonical(constant)?),
            Value::Param(position) => What::Parameter(function, position),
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

/// What is stored at one address.
#[derive(Debug, Default)]
struct Contents {
    stepped: Option<Type>,
    first_number: Option<Const>,
    programs: SmallVec<[Const; 1]>,
}

/// For each address: the addresses of constant data that are stored there. If there are none and it is stepped, the
/// first number that is stored there, or else its initializer.
pub(super) fn first_values<'a>(
    originals: &Originals<'_>,
    stores: impl Iterator<Item = &'a Stored>,
) -> Counters {
    let (context, evaluator) = (&originals.module.context, originals.model.evaluator);
    let is_number = |value| context.constants.as_int(value).is_some();
    let is_program = |value| evaluator.is_data(Fact::Exact(value));
    let mut places: IndexMap<Const, Contents, ahash::RandomState> = IndexMap::default();
    let mut setters: AHashMap<GlobalId, Vec<(u32, Const)>> = AHashMap::new();
    let mut constants = Vec::new();
    for &Stored { address, what } in stores {
        match what {
            What::Step(ty) => places.entry(address).or_default().stepped = Some(ty),
            What::Constant(value) => constants.push((address, value)),
            What::Parameter(setter, position) => setters.entry(setter).or_default().push((position, address)),
        }
    }
    for (function, body) in originals.module.functions().filter(|_| !setters.is_empty()) {
        for mark in &originals.program.shapes.landmarks(originals.module, function).calls {
            let callee = mark.callee.as_const().and_then(|callee| context.constants.as_global(callee));
            for &(position, address) in callee.and_then(|callee| setters.get(&callee)).into_iter().flatten() {
                let arg = body[mark.inst].args().get(position as usize).and_then(|arg| arg.as_const());
                let value = arg.and_then(|arg| evaluator.constant(arg).exact());
                constants.extend(value.map(|value| (address, value)));
            }
        }
    }
    for (address, value) in constants {
        let contents = places.entry(address).or_default();
        if is_number(value) {
            contents.first_number.get_or_insert(value);
        } else if is_program(value) && !contents.programs.contains(&value) {
            contents.programs.push(value);
        }
    }
    let initial = |address, ty| match fold::load(context, &fold::address_of(context, address)?, ty) {
        Folded::Value(value) => Some(value).filter(|&it| is_number(it) || is_program(it)),
        _ => None,
    };
    let firsts = |(address, Contents { stepped, first_number, mut programs })| {
        if programs.is_empty() {
            let ty = stepped?;
            programs.push(first_number.or_else(|| initial(address, ty))?);
        }
        (programs.len() <= limits::PROGRAMS_IN_A_VARIABLE.count()).then_some((address, programs))
    };
    places.into_iter().filter_map(firsts).collect()
}
