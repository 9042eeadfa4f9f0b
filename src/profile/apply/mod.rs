//! Says what a profile means for a module. Counts go into the IR, where the cost model and LLVM read them.

mod guest;
mod summary;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use ahash::AHashMap;
use itertools::Itertools;

pub(crate) use self::guest::{GuestGraph, NodeId};
use self::summary::Summary;
use super::format::{Kind, Observed};
use super::identity::{self, Edge, FunctionKey, Symbol};
use super::{Profile, Recorded};
use crate::cost::limits;
use crate::fold::{self, Address, Folded, Offset};
use crate::ir::{Body, Const, Context, GlobalId, InstId, Int, Module, Type, Value};
use crate::memory::function_at;
use crate::text;

/// How well a profile fits a module. It displays as a warning.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProfileFit {
    /// The processes that were recorded.
    pub runs: u64,
    /// The functions that ran in them, and are in the module as they were then.
    pub matched_functions: usize,
    /// Those that ran, and have changed or are not in the module.
    pub stale_functions: usize,
    /// Their share of all that was counted, rounded up.
    pub stale_percent: u32,
    /// The events that the recorder's tables had no room for.
    pub dropped_events: u64,
}

impl ProfileFit {
    /// Whether there is nothing to warn of.
    pub fn is_whole(&self) -> bool {
        self.stale_functions == 0 && self.dropped_events == 0
    }
}

impl fmt::Display for ProfileFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { matched_functions, stale_functions: stale, stale_percent, dropped_events, .. } = *self;
        let all = matched_functions + stale;
        match stale {
            0 => write!(f, "the profile matches all {all} functions that ran")?,
            _ => write!(
                f,
                "{stale_percent}% of the profile no longer matches: of the {all} functions that ran, {stale} have changed or are not in this module, and need a new training run"
            )?,
        }
        match dropped_events {
            0 => Ok(()),
            _ => write!(f, "; its tables overflowed, and {dropped_events} events were not recorded"),
        }
    }
}

/// The values that something had.
#[derive(Debug, Clone, Default)]
pub(crate) struct Histogram {
    /// The commonest first.
    pub(crate) values: Vec<(Const, u64)>,
    /// With the times that it had any other.
    pub(crate) total: u64,
}

/// What a profile says beyond counts. Its ids are those of the module as it was then, and of copies of its bodies.
#[derive(Debug, Default)]
pub(crate) struct Training {
    /// How often each function was called.
    pub(crate) calls: AHashMap<GlobalId, u64>,
    /// In program order.
    pub(crate) values: Vec<(GlobalId, Value, Histogram)>,
    /// The targets that were written on indirect calls.
    pub(crate) callees: Vec<(GlobalId, InstId, Histogram)>,
    pub(crate) guest: GuestGraph,
    pub(crate) fit: ProfileFit,
}

/// A function that is as the profile knew it.
struct Matched<'a> {
    function: GlobalId,
    body: &'a Body,
    recorded: &'a Recorded,
    edges: Vec<Edge>,
    /// By ordinal.
    values: Vec<Value>,
}

struct Resolver<'a> {
    context: &'a Context,
    symbols: AHashMap<u64, Symbol>,
}

/// Needs `promote` to have run.
pub(crate) fn apply(module: &mut Module, profile: &Profile, excluded: &[GlobalId]) -> Training {
    let keys =
        module.map_bodies(|function, body| (function, FunctionKey::of(&module.context, function, body)));
    let mut stale: BTreeMap<_, _> = profile.functions.iter().filter(|(_, it)| it.has_run()).collect();
    let ran = stale.len();
    let matched = keys.into_iter().filter_map(|(function, key)| {
        let (body, recorded) = (&module.bodies[function], profile.functions.get(&key)?);
        let edges = Some(identity::edges(body)).filter(|edges| 1 + edges.len() == recorded.counters.len())?;
        stale.remove(&key);
        let values = identity::ordered_values(body).collect();
        (!excluded.contains(&function)).then_some(Matched { function, body, recorded, edges, values })
    });
    let matched = matched.collect_vec();
    let counted = |recorded: &Recorded| recorded.counters.iter().map(|&count| count as f64).sum::<f64>();
    let share = stale.values().map(|it| counted(it)).sum::<f64>()
        / profile.functions.values().map(counted).sum::<f64>();
    let fit = ProfileFit {
        runs: profile.runs,
        matched_functions: ran - stale.len(),
        stale_functions: stale.len(),
        stale_percent: (100.0 * share).ceil() as u32,
        dropped_events: profile.dropped,
    };

    let symbols =
        identity::symbols(module, |_| true).into_iter().map(|symbol| (symbol.name, symbol)).collect();
    let resolver = Resolver { context: &module.context, symbols };
    let mut training = Training { guest: GuestGraph::new(&resolver, &matched), fit, ..Training::default() };
    let mut weights = Vec::new();
    for it in &matched {
        training.calls.insert(it.function, it.recorded.counters[0]);
        training.note_values(&resolver, it);
        weights.push((it.function, it.branch_weights()));
    }

    for (function, branches) in weights {
        let (context, body) = (&mut module.context, &mut module.bodies[function]);
        for (branch, weights) in branches {
            body.inst_mut(branch).attachments =
                text::with_weights(context, body[branch].attachments, &weights);
        }
        let attachments =
            text::with_entry_count(context, context[function].attachments, training.calls[&function]);
        context.global_mut(function).attachments = attachments;
    }
    for (function, call, Histogram { values, total }) in &training.callees {
        let (context, body) = (&module.context, &mut module.bodies[*function]);
        let targets =
            values.iter().filter_map(|&(target, count)| Some((function_at(context, target)?, count)));
        body.inst_mut(*call).attachments =
            text::with_call_targets(context, body[*call].attachments, *total, targets);
    }
    // Of the whole profile, since LLVM links only modules whose summaries are equal.
    let mut summary = Summary::default();
    profile.functions.values().filter(|it| it.has_run()).for_each(|it| summary.add(&it.counters));
    if !training.calls.is_empty() {
        summary.write(module);
    }
    training
}

impl Matched<'_> {
    /// For each branch that ran.
    fn branch_weights(&self) -> Vec<(InstId, Vec<u64>)> {
        let counted = self.edges.iter().zip(&self.recorded.counters[1..]).collect_vec();
        let weights = counted.chunk_by(|a, b| a.0.branch == b.0.branch).map(|edges| {
            let branch = edges[0].0.branch;
            let mut weights = vec![0; self.body[branch].successors().count()];
            for &(edge, &count) in edges {
                weights[edge.position] = count;
            }
            (branch, weights)
        });
        weights.filter(|(_, weights)| weights.len() > 1 && weights.iter().any(|&count| count > 0)).collect()
    }

    fn inst(&self, ordinal: u32) -> Option<InstId> {
        self.values.get(ordinal as usize)?.as_inst()
    }
}

impl Training {
    fn note_values(&mut self, resolver: &Resolver<'_>, matched: &Matched<'_>) {
        let Matched { function, body, recorded, .. } = *matched;
        let events = recorded.events.iter().collect_vec();
        for events in events.chunk_by(|a, b| (a.0.kind, a.0.ordinal) == (b.0.kind, b.0.ordinal)) {
            let (kind, ordinal) = (events[0].0.kind, events[0].0.ordinal);
            let histogram = |value| {
                let ty = body.type_of(resolver.context, value);
                resolver.histogram(ty, events.iter().map(|&(event, &count)| (event.value, count)))
            };
            match (kind, matched.values.get(ordinal as usize)) {
                (Kind::Value, Some(&value)) => self.values.push((function, value, histogram(value))),
                (Kind::Callee, Some(&Value::Inst(call))) if body[call].as_call().is_some() => {
                    let mut targets = histogram(body[call].operands[0]);
                    targets.values.retain(|&(target, _)| function_at(resolver.context, target).is_some());
                    targets.values.truncate(limits::CALLEE_SET_SIZE.count());
                    if body[call].operands[0].as_const().is_none() && !targets.values.is_empty() {
                        self.callees.push((function, call, targets));
                    }
                }
                _ => {}
            }
        }
    }
}

impl Resolver<'_> {
    fn constant(&self, ty: Type, observed: Observed) -> Option<Const> {
        let context = self.context;
        match observed {
            Observed::Number(number) => {
                let width = context.types.int_width(ty).filter(|&width| width <= 64)?;
                Some(context.int(Int::from_u64(width, number)))
            }
            Observed::Symbol { name, offset } if context.types.address_space(ty) == Some(0) => {
                let symbol = self.symbols.get(&name).filter(|symbol| offset < symbol.size)?;
                if fold::as_label(context, symbol.address).is_some() {
                    return (context.constants.ty(symbol.address) == ty).then_some(symbol.address);
                }
                let Folded::Value(start) = fold::canonical(context, symbol.address) else { return None };
                let address = match offset {
                    0 => start,
                    _ => {
                        Address { offset: Offset::Bytes(offset as i64), ..fold::address_of(context, start)? }
                            .to_const(context)
                    }
                };
                Some(fold::materialize(context, address, ty))
            }
            _ => None,
        }
    }

    fn histogram(&self, ty: Type, counts: impl Iterator<Item = (Observed, u64)>) -> Histogram {
        let mut histogram = Histogram::default();
        for (observed, count) in counts {
            histogram.add(self.constant(ty, observed), count);
        }
        histogram
    }
}

impl Histogram {
    pub(crate) fn add(&mut self, value: Option<Const>, count: u64) {
        self.total = self.total.saturating_add(count);
        let Some(value) = value else { return };
        match self.values.iter_mut().find(|(known, _)| *known == value) {
            Some((_, sum)) => *sum = sum.saturating_add(count),
            None => self.values.push((value, count)),
        }
        self.values.sort_by_key(|&(_, count)| Reverse(count));
    }
}
