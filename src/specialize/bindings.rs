//! An entry state, spelled as the formals that it binds.

use itertools::Itertools;

use super::Binding;
use super::signature::{Actual, Bytes, Formal, GlobalName, Lifetime, Reach, Signature, Step};
use crate::analysis::may_call_by_name;
use crate::cost::limits;
use crate::ir::{Body, GlobalId, Type};
use crate::memory::{Offset, Span};
use crate::solver::{EntryState, Exposure, Fact, MemoryModel};
use crate::text;

/// Each formal with its fact, in order, and the first formal that leads to each object.
fn flatten(model: MemoryModel<'_>, body: &Body, entry: &EntryState) -> (Vec<(Formal, Fact)>, Vec<Formal>) {
    let mut bound = Vec::new();
    for &(parameter, fact) in &entry.params {
        let formal = Formal { parameter, path: Vec::new() };
        add_members(model, formal, fact, body.params()[parameter as usize].ty, &mut bound);
    }
    // Objects are numbered in the order in which this meets them.
    let mut firsts: Vec<Formal> = Vec::new();
    let meet = |firsts: &mut Vec<Formal>, (formal, fact): &(Formal, Fact)| {
        firsts.extend(
            fact.pointer().filter(|it| usize::from(it.object.0) == firsts.len()).map(|_| formal.clone()),
        );
    };
    for binding in &bound {
        meet(&mut firsts, binding);
    }
    for field in &entry.fields {
        let step =
            step_to(model, field.span, if field.is_final { Lifetime::Final } else { Lifetime::UntilWritten });
        let binding = (firsts[usize::from(field.object.0)].then(step), field.fact);
        meet(&mut firsts, &binding);
        bound.push(binding);
    }
    bound.sort_by(|a, b| a.0.cmp(&b.0));
    (bound, firsts)
}

fn step_to(model: MemoryModel<'_>, span: Span, lifetime: Lifetime) -> Step {
    Step::Field(model.offsets.lanes(span.start), model.offsets.lanes(span.end), lifetime)
}

/// Recursion is bounded, as only small aggregates have members.
fn add_members(
    model: MemoryModel<'_>,
    formal: Formal,
    fact: Fact,
    ty: Type,
    bound: &mut Vec<(Formal, Fact)>,
) {
    let (context, lattice) = (model.evaluator.context, model.evaluator.lattice);
    match lattice.exactly(context, fact, ty) {
        Some(constant) => bound.push((formal, Fact::Exact(constant))),
        None if matches!(fact, Fact::Pointer(_) | Fact::Record(_) | Fact::Number(_)) => {
            bound.push((formal, fact))
        }
        None => {
            for (index, &member) in (0..).zip(lattice.members(fact)) {
                let ty = context.types.member(ty, index.into()).expect("a fact has the members of its type");
                add_members(model, formal.then(Step::Member(index)), member, ty, bound);
            }
        }
    }
}

impl Formal {
    fn then(&self, step: Step) -> Self {
        Self { parameter: self.parameter, path: [&self.path[..], &[step]].concat() }
    }
}

/// Whether a signature of `callee` can hold all that the fact says.
pub(super) fn can_bind(model: MemoryModel<'_>, callee: GlobalId, fact: Fact) -> bool {
    let context = model.evaluator.context;
    let is_callable = |constant| {
        context.constants.as_global(constant).is_none_or(|it| may_call_by_name(context, callee, it))
    };
    fact.exact().is_none_or(|constant| Actual::of(context, constant).is_some() && is_callable(constant))
        && model.evaluator.lattice.members(fact).iter().all(|&member| can_bind(model, callee, member))
}

/// The part of an entry state that a signature of `callee` can hold.
pub(super) fn bindable(model: MemoryModel<'_>, callee: GlobalId, entry: &EntryState) -> EntryState {
    entry.restricted(model, |_, _, fact| can_bind(model, callee, fact))
}

pub(super) fn signature(
    model: MemoryModel<'_>,
    callee: GlobalId,
    body: &Body,
    entry: &EntryState,
) -> Signature {
    let (context, (bound, firsts)) = (model.evaluator.context, flatten(model, body, entry));
    let actual = |fact: Fact| match fact {
        Fact::Pointer(pointer) => Actual::Object {
            first: firsts[usize::from(pointer.object.0)].clone(),
            offset: model.offsets.lanes(pointer.offset),
            nullable: pointer.is_nullable(),
            tag: pointer.tag,
            reach: match entry.exposure(pointer.object) {
                None => Reach::Private,
                Some(Exposure::Escaped) => Reach::Escaped,
                Some(Exposure::InArena) => Reach::InArena,
                Some(Exposure::Carved(cursor)) => Reach::Carved(GlobalName::of(context, cursor)),
            },
        },
        Fact::Record(id) if let Some((pointer, digest)) = model.record(fact).zip(model.digest(fact)) => {
            Actual::Record { digest, id, fields: model.contents(pointer.object).fields.len() }
        }
        _ if let Some(number) = model.evaluator.lattice.number(fact) => Actual::Number(number.clone()),
        _ => fact
            .exact()
            .and_then(|it| Actual::of(context, it))
            .expect("only constants with a content are bound"),
    };
    let bindings = bound.into_iter().map(|(formal, fact)| (formal, actual(fact))).collect();
    Signature { callee: GlobalName::of(context, callee), bindings }
}

/// How a report gives the place of a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    /// Where it starts, under the first layout.
    Brief,
    /// Where it starts and ends, under each layout that the module may have.
    Exact,
}

impl Spelling {
    fn bytes(self, lanes: Bytes) -> String {
        let shown = if self == Self::Exact && !lanes.iter().all_equal() { lanes.len() } else { 1 };
        lanes[..shown].iter().join("|")
    }

    fn path(self, formal: &Formal) -> String {
        let step = |step: &Step| match *step {
            Step::Field(start, end, lifetime) if self == Self::Exact => {
                let is_final = if lifetime == Lifetime::Final { " final" } else { "" };
                format!("[{}..{}{is_final}]", self.bytes(start), self.bytes(end))
            }
            _ => step.to_string(),
        };
        formal.path.iter().map(step).collect()
    }
}

/// A pointer that only leads to a place goes without saying.
pub(super) fn for_report(
    model: MemoryModel<'_>,
    body: &Body,
    entry: &EntryState,
    spelling: Spelling,
) -> Vec<Binding> {
    let (context, (bound, firsts)) = (model.evaluator.context, flatten(model, body, entry));
    let (mut bound, mut next) = (bound, 0);
    // Breadth first, so that a large tree shows its top.
    while let Some((formal, fact)) =
        bound.get(next).cloned().filter(|_| bound.len() < limits::SHOWN_FIELDS.count())
    {
        next += 1;
        let Some(pointer) = model.record(fact) else { continue };
        let back = model.offsets.subtract(Offset::ZERO, pointer.offset);
        let fields = model.contents(pointer.object).fields.iter();
        bound.extend(fields.filter_map(|&(span, fact)| {
            Some((formal.then(step_to(model, model.offsets.moved(span, back)?, Lifetime::Final)), fact))
        }));
    }
    let unlisted = Vec::from_iter(bound[next..].iter().map(|(formal, _)| formal.clone()));
    bound.sort_by(|a, b| a.0.cmp(&b.0));
    let binding = |(formal, fact): (Formal, Fact)| {
        let value = match model.address(fact) {
            None if let Some(number) = model.evaluator.lattice.number(fact) => number.to_string().into(),
            None => text::shared_constant_text(context, fact.exact()?),
            Some(address) => {
                let alias = fact.pointer().and_then(|pointer| {
                    let first = &firsts[usize::from(pointer.object.0)];
                    let name = || format!("parameter {}{}", first.parameter, spelling.path(first));
                    match pointer.offset {
                        Offset::UNKNOWN => Some(format!("in the object at {}", name())),
                        _ if *first == formal => None,
                        Offset::ZERO => Some(name()),
                        offset => {
                            Some(format!("{} + {}", name(), spelling.bytes(model.offsets.lanes(offset))))
                        }
                    }
                });
                let is_exact = spelling == Spelling::Exact;
                let digest = model.digest(fact).filter(|_| is_exact || unlisted.contains(&formal));
                let exposure = fact.object().and_then(|object| entry.exposure(object)).filter(|_| is_exact);
                let parts = [
                    alias,
                    digest.map(|digest| format!("the structure #{:06x}", digest >> 40)),
                    (!address.is_nullable() && (is_exact || fact.pointer().is_some()))
                        .then(|| "not null".to_owned()),
                    address.tag.filter(|&tag| is_exact || tag != 0).map(|tag| format!("tagged {tag}")),
                    exposure.map(|exposure| match exposure {
                        Exposure::Escaped => "escaped".to_owned(),
                        Exposure::InArena => "in an arena".to_owned(),
                        Exposure::Carved(cursor) => format!("below @{}", context.display_name(cursor)),
                    }),
                ];
                parts.into_iter().flatten().reduce(|all, part| format!("{all} and {part}"))?.into()
            }
        };
        Some(Binding { parameter: formal.parameter, place: spelling.path(&formal), value })
    };
    bound.into_iter().filter_map(binding).collect()
}
