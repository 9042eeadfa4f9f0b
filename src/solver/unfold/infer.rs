//! Finds the state of an interpreter: whatever leads to the address of constant data that decides a branch or a callee.
//!
//! The first round solves the function as usual, and sees which values do so in the first trip of a loop. The next
//! keeps those apart, and may find more, such as a return address. If a fetch is unknown in the end, a last round
//! tests for return addresses, since the guest may call itself.

use ahash::{AHashMap, AHashSet};

use super::graph::{End, Node, Scope, reachable};
use super::round::Solved;
use super::search::Search;
use super::steering::{Cell, Steering, Variable};
use super::{Stop, Summaries};
use crate::cost::limits;
use crate::ir::{Type, Value};
use crate::solver::Fact;

/// A round that came to its end.
pub(super) struct Inferred {
    pub(super) nodes: Vec<Node>,
    used: Steering,
    /// What the trace called for afterwards.
    pub(super) learnt: Steering,
    /// How many fetches are unknown in some state.
    lost: usize,
}

impl Inferred {
    fn new(search: &Search<'_, '_>, nodes: Vec<Node>, used: Steering) -> Self {
        let learnt = search.trace.steering(search.program);
        Self { lost: count_lost(search, &nodes, &used, &learnt), nodes, used, learnt }
    }

    /// More states must earn their place.
    fn beats(&self, best: &Self) -> bool {
        let (own, theirs) = (self.used.variables.len(), best.used.variables.len());
        self.lost < best.lost || (self.lost == best.lost && (self.lost == 0 || theirs == 0 || theirs == own))
    }
}

pub(super) fn infer<'a>(
    search: &mut Search<'a, '_>,
    summaries: &mut Summaries<'a>,
) -> Result<Inferred, Stop> {
    let (mut steering, mut best, mut stop) = (None::<Steering>, None::<Inferred>, Stop::TooManyStates);
    for _ in 0..limits::UNFOLDING_ROUNDS.get() {
        let Solved { nodes, is_speculative, unknown } = match search.solve(summaries, steering.as_ref()) {
            Ok(solved) => solved,
            // It has seen enough.
            Err(_) if steering.is_none() && !search.trace.steering(search.program).fetches.is_empty() => {
                Solved { nodes: Vec::new(), is_speculative: true, unknown: AHashSet::new() }
            }
            Err(reason) => {
                stop = if steering.is_some() { reason } else { Stop::Unclear };
                // A first round that lost its way is no unfolding.
                best.take_if(|best| best.used.variables.is_empty());
                break;
            }
        };
        let round = Inferred::new(search, nodes, steering.take().unwrap_or_default());
        let Inferred { used, learnt, lost, .. } = &round;
        // A round that gets further finds more fetches, which the earlier ones have lost too.
        if let Some(best) = &mut best {
            best.lost = count_lost(search, &best.nodes, &best.used, learnt);
        }
        let is_new = |&cell: &Cell| {
            learnt.guessed.contains(&Variable::Cell(cell)) && !used.guessed.contains(&Variable::Cell(cell))
        };
        let may_gain = (*lost > 0 && learnt.variables.len() > used.variables.len())
            || (!learnt.fetches.is_empty() && (is_speculative || unknown.iter().any(is_new)));
        steering = may_gain.then(|| learnt.clone());
        if is_speculative {
            stop = Stop::Unclear;
        } else if best.as_ref().is_none_or(|best| round.beats(best)) {
            best = Some(round);
        }
        if steering.is_none() {
            break;
        }
    }
    let best = best.ok_or(stop)?;
    if best.lost == 0 || !search.trace.has_stacked_state {
        return Ok(best);
    }
    let steering = Steering { tests_returns: true, ..best.used.clone() };
    let tested = search.solve(summaries, Some(&steering)).map(|it| Inferred::new(search, it.nodes, steering));
    Ok(tested.ok().filter(|tested| tested.lost < best.lost).unwrap_or(best))
}

/// How many fetches and choices are unknown in some state, or are no longer reached in any.
fn count_lost(search: &Search<'_, '_>, nodes: &[Node], used: &Steering, learnt: &Steering) -> usize {
    let mut is_known: AHashMap<Variable, bool> = AHashMap::new();
    for node in reachable(nodes).into_iter().map(|id| &nodes[id]).filter(|it| it.scope != Scope::General) {
        let (function, body) = (search.frames[node.point.frame].function, search.body(node.point.frame));
        let insts = &body[node.point.block].insts[node.point.position as usize..];
        // Where a node ends in a call or a choice, the result is among the live values of the next.
        let run = node.visit.results.len() - usize::from(node.visit.end != End::Kept);
        let results = insts.iter().zip(&node.visit.results).take(run).filter(|it| !body[*it.0].is_phi());
        let results = results.map(|(&id, &fact)| (Value::Inst(id), fact));
        let values = &node.state.values[node.state.values.len() - node.live.len()..];
        for (value, fact) in results.chain(node.live.iter().copied().zip(values.iter().copied())) {
            let variable = Variable::Value(function, value);
            if learnt.fetches.contains(&variable) {
                let is_void = body.type_of(search.model.evaluator.context, value) == Type::VOID;
                // What two records have in common is a record too.
                let may_be_joined = matches!(fact, Fact::Record(_))
                    && search.trace.choices.contains(&variable)
                    && !used.variables.contains(&variable);
                *is_known.entry(variable).or_insert(true) &=
                    (fact != Fact::Varying && !may_be_joined) || is_void;
            }
        }
    }
    learnt.fetches.len() - is_known.into_values().filter(|&it| it).count()
}
