//! Unfolds interpreters along the recorded graph of their guests' instructions.
//!
//! A *state* is a set of guest instructions that the tests so far cannot tell apart. It has a copy of the blocks
//! that they ran. The copy ends by testing the next word for each likely successor, and else goes on in the
//! general loop. The counter stays a value of run time, so any copy may be entered whose test passes.
//!
//! The general loop finds its way back only in the handlers that closed a hot loop of the guest, so code that
//! training never saw pays for a few tests in each trip of its own loops. A call that goes on with the program, as in
//! a tree walker, goes to a clone that starts in the state of that call.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use ahash::{AHashMap, AHashSet};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::host::{Host, Reads};
use super::ramps::Ramps;
use super::region::{Region, Walk, misses};
use super::{Trained, TrainedKind, may_edit, may_name, may_replace, simplify};
use crate::analysis::{References, Shapes};
use crate::cost::{limits, prices};
use crate::ir::{BlockId, Body, Const, GlobalId, InstId, Module, Value};
use crate::profile::{GuestGraph, NodeId, Training};
use crate::rewrite::{self, Case, Exit, Target};
use crate::solver::{Evaluator, Lattice};
use crate::specialize::emit::{self, Written};
use crate::specialize::select::{Budget, CloneKind, Offer, Priority};
use crate::specialize::{Declined, Policy, Positions, legality};
use crate::text;

type Ordered<K, V> = IndexMap<K, V, ahash::RandomState>;
type StateId = usize;

/// Without it, the general loop would also run the instructions that follow, up to the end of the guest's loop.
const SAVED_BY_A_STATE: f64 = prices::SWITCH * limits::GUESSED_TRIPS.real();

/// A function, or a clone of it for the calls that these nodes stand for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Instance {
    host: GlobalId,
    callers: Option<Vec<NodeId>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Key {
    instance: usize,
    start: Start,
    nodes: Vec<NodeId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Start {
    Entry,
    Fetched(InstId, Const),
    /// It stands in for a handler of the general loop.
    Handler(BlockId),
}

#[derive(Debug, Default)]
struct State {
    count: u64,
    /// `None` unless it was chosen.
    region: Option<Region>,
    /// For each replica that fetches, what may come.
    next: Vec<(usize, Vec<Successor>)>,
    /// The calls that have a state to start in.
    steps: Vec<(usize, InstId, StateId)>,
}

#[derive(Debug, Clone, Copy)]
struct Successor {
    word: Const,
    /// How often it came.
    count: u64,
    state: StateId,
}

struct Search<'a> {
    module: &'a Module,
    evaluator: Evaluator<'a>,
    policy: &'a Policy,
    training: &'a Training,
    positions: Positions<'a>,
    hosts: &'a Ordered<GlobalId, Host>,
    instances: IndexSet<Instance, ahash::RandomState>,
    states: Ordered<Key, State>,
    /// Those that the general loop tests for after a fetch, as it has no handler of its own for them.
    sought: Vec<StateId>,
    pending: BinaryHeap<(u64, Reverse<StateId>)>,
    limits: AHashMap<GlobalId, Declined>,
}

/// An instance's new body.
struct Unrolled {
    instance: usize,
    body: Body,
    calls: u64,
    /// Each call, the callee that it should have by now, and the instance to call in its place.
    steps: Vec<(InstId, GlobalId, usize)>,
}

/// `versions` are the functions whose instructions still have the keys that the profile knows. Gives the functions
/// that it has changed or made.
pub(in crate::specialize) fn run(
    module: &mut Module,
    references: &References,
    policy: &Policy,
    budget: &mut Budget,
    training: &Training,
    versions: &[Written],
    report: &mut Vec<Trained>,
) -> Vec<GlobalId> {
    let mut reads: AHashMap<GlobalId, Reads> = AHashMap::new();
    for node in &training.guest.nodes {
        for way in &node.next {
            reads.entry(way.function).or_default().fetches.extend(way.word.map(|_| way.inst));
        }
        for &(function, load) in node.operands.keys() {
            reads.entry(function).or_default().operands.insert(load);
        }
    }
    let hosts = versions.iter().filter_map(|&Written { clone, original }| {
        let reads = reads.get(&original).filter(|_| may_edit(module, references, policy, clone))?;
        Some((clone, Host::new(&module.context, clone, original, &module.bodies[clone], reads.clone())))
    });
    let (hosts, shapes) = (hosts.collect(), Shapes::new(module));
    let mut search = Search {
        module,
        evaluator: Evaluator { context: &module.context, references, lattice: &Lattice::default() },
        policy,
        training,
        positions: Positions::new(module, &shapes),
        hosts: &hosts,
        instances: IndexSet::default(),
        states: Ordered::default(),
        sought: Vec::new(),
        pending: BinaryHeap::new(),
        limits: AHashMap::new(),
    };
    hosts.values().for_each(|host| search.seed(host));
    while let Some((_, Reverse(state))) = search.pending.pop() {
        search.visit(state, budget);
    }
    search.drop_losers(budget);
    report.extend(search.describe());
    let by_instance = (0..search.states.len())
        .filter(|&state| search.is_chosen(state))
        .into_group_map_by(|&state| search.key(state).instance);
    let unrolled = by_instance.into_iter().sorted_by_key(|&(instance, _)| instance);
    let unrolled =
        unrolled.filter_map(|(instance, states)| search.unroll(instance, &states, budget)).collect_vec();
    let instances = search.instances;
    install(module, &instances, unrolled)
}

impl Search<'_> {
    fn key(&self, state: StateId) -> &Key {
        self.states.get_index(state).expect("a state is never removed").0
    }

    fn host(&self, instance: usize) -> &Host {
        &self.hosts[&self.instances[instance].host]
    }

    fn is_chosen(&self, state: StateId) -> bool {
        self.states[state].region.is_some()
    }

    /// `count` is how often training reached it, if that is not how often its nodes ran.
    fn state(
        &mut self,
        instance: usize,
        start: Start,
        nodes: BTreeSet<NodeId>,
        count: Option<u64>,
    ) -> StateId {
        let ran =
            || nodes.iter().map(|&node| self.training.guest.nodes[node].count).fold(0, u64::saturating_add);
        let (count, key) =
            (count.unwrap_or_else(ran), Key { instance, start, nodes: nodes.iter().copied().collect() });
        let entry = self.states.entry(key);
        let state = entry.index();
        entry.or_insert_with(|| {
            self.pending.push((count, Reverse(state)));
            State { count, ..State::default() }
        });
        state
    }

    fn walk<'w>(&'w self, host: &'w Host, nodes: &'w [NodeId], count: u64, tests_operands: bool) -> Walk<'w> {
        Walk {
            evaluator: self.evaluator,
            policy: self.policy,
            host,
            graph: &self.training.guest,
            nodes,
            tests_operands,
            count,
        }
    }

    /// Adds the ways into the states of a function from its entry, and from its general loop.
    fn seed(&mut self, host: &Host) {
        let (graph, function) = (&self.training.guest, host.original);
        let instance = self.instances.insert_full(Instance { host: host.function, callers: None }).0;
        let started = graph.nodes[GuestGraph::OUTSIDE].next.iter().filter(|way| way.function == function);
        let started = started.map(|way| way.count).fold(0, u64::saturating_add);
        self.state(instance, Start::Entry, [GuestGraph::OUTSIDE].into(), Some(started));

        let mut words = AHashMap::new();
        for way in graph.nodes.iter().flat_map(|node| &node.next).filter(|way| way.function == function) {
            words.extend(
                way.word
                    .filter(|&word| self.may_test(host, way.inst, word))
                    .map(|word| (way.to, (way.inst, word))),
            );
        }
        let mut groups: Ordered<Start, (BTreeSet<NodeId>, u64)> = Ordered::default();
        for (node, count) in graph.loop_ends(function) {
            let Some(&(fetch, word)) = words
                .get(&node)
                .filter(|_| self.pays(host, count, SAVED_BY_A_STATE, limits::INLINED_SIZE.get()))
            else {
                continue;
            };
            let region = host
                .after(host.homes[&fetch])
                .and_then(|start| self.walk(host, &[node], count, false).region(start, Some((fetch, word))));
            let handler = region.and_then(|region| region.handler);
            let (nodes, all) =
                groups.entry(handler.map_or(Start::Fetched(fetch, word), Start::Handler)).or_default();
            nodes.insert(node);
            *all = all.saturating_add(count);
        }
        for (start, (nodes, count)) in groups {
            let state = self.state(instance, start, nodes, Some(count));
            self.sought.extend(matches!(start, Start::Fetched(..)).then_some(state));
        }
    }

    fn may_test(&self, host: &Host, fetch: InstId, word: Const) -> bool {
        host.reads.fetches.contains(&fetch)
            && may_name(self.evaluator, self.policy, host.function, &host.body, word)
            && may_replace(&self.module.context, &host.body, Value::Inst(fetch), word)
    }

    fn offer(&self, host: &Host, count: u64, saved: f64, size: u64) -> Offer<()> {
        // Other clones may have taken some of the calls.
        let calls = text::entry_count(&self.module.context, self.module.context[host.function].attachments)
            .unwrap_or(0);
        let share = (calls as f64 / self.training.calls[&host.original].max(1) as f64).min(1.0);
        Offer::counted((), self.policy, host.function, count as f64 * share * saved, size)
    }

    fn pays(&self, host: &Host, count: u64, saved: f64, size: u64) -> bool {
        self.offer(host, count, saved, size).judge().is_ok()
    }

    fn visit(&mut self, state: StateId, budget: &mut Budget) {
        let (Key { instance, start, nodes }, count) = (self.key(state).clone(), self.states[state].count);
        let hosts = self.hosts;
        let host = &hosts[&self.instances[instance].host];
        let (before, word) = match start {
            Start::Entry => (host.body.entry(), None),
            Start::Fetched(fetch, word) => (host.homes[&fetch], Some((fetch, word))),
            Start::Handler(handler) => (handler, None),
        };
        let walk = self.walk(host, &nodes, count, !matches!(start, Start::Handler(_)));
        let Some(region) =
            host.after(before).filter(|_| count > 0).and_then(|first| walk.region(first, word))
        else {
            return;
        };
        let is_clone = start == Start::Entry && self.instances[instance].callers.is_some();
        let general = if is_clone && host.restart.is_none() { host.body.inst_count() as u64 } else { 0 };
        let offer = self.offer(host, count, SAVED_BY_A_STATE, region.size + general);
        if offer.judge().is_err() {
            return;
        }
        let allowed = || {
            if is_clone {
                budget.allows_clones(host.function, CloneKind::Unfolded, 1, limits::UNFOLDED_CLONES)
            } else {
                Ok(())
            }
        };
        if let Err(limit) = allowed().and_then(|()| budget.grow(offer.cost, offer.priority)) {
            self.limits.insert(host.function, limit);
            return;
        } else if is_clone {
            budget.count_clone(host.function, CloneKind::Unfolded);
        }
        let graph = &self.training.guest;
        for &(replica, fetch) in &region.fetches {
            let mut words: Ordered<Const, (BTreeSet<NodeId>, u64)> = Ordered::default();
            for way in graph.transitions(&nodes, (host.original, fetch)) {
                if let Some(word) = way.word.filter(|&word| self.may_test(host, fetch, word)) {
                    let (nodes, count) = words.entry(word).or_default();
                    nodes.insert(way.to);
                    *count = count.saturating_add(way.count);
                }
            }
            let words = words
                .into_iter()
                .sorted_by_key(|(_, (_, count))| Reverse(*count))
                .take(limits::RETURN_POINTS.count());
            let next = words.map(|(word, (nodes, count))| Successor {
                word,
                count,
                state: self.state(instance, Start::Fetched(fetch, word), nodes, None),
            });
            let next = next.collect();
            self.states[state].next.push((replica, next));
        }
        for &(replica, call, callee) in &region.calls {
            let callers = BTreeSet::from_iter(
                graph.transitions(&nodes, (host.original, call)).iter().map(|way| way.to),
            );
            if !callers.is_empty() && self.may_step(host, call, callee) {
                let clone = Instance { host: callee, callers: Some(callers.iter().copied().collect()) };
                let clone = self.instances.insert_full(clone).0;
                let entry = self.state(clone, Start::Entry, callers, None);
                self.states[state].steps.push((replica, call, entry));
            }
        }
        self.states[state].region = Some(region);
    }

    /// Takes back the states of each function in which the tests cost about what the dispatch did.
    fn drop_losers(&mut self, budget: &mut Budget) {
        let chosen = (0..self.states.len()).filter(|&state| self.is_chosen(state));
        let mut by_host = chosen.into_group_map_by(|&state| self.host(self.key(state).instance).function);
        for host in self.hosts.values() {
            let states = by_host.remove(&host.function).unwrap_or_default();
            let size =
                states.iter().filter_map(|&state| self.states[state].region.as_ref()).map(|it| it.size).sum();
            let saved: f64 = states.iter().map(|&state| self.saved_by(state)).sum();
            if !self.pays(host, 1, saved, size) {
                states.into_iter().for_each(|state| self.states[state].region = None);
                self.limits.remove(&host.function);
                budget.refund(size);
            }
        }
    }

    /// In the training runs, less the tests that it ends in.
    fn saved_by(&self, state: StateId) -> f64 {
        let State { count, region, next, .. } = &self.states[state];
        let price = |word: Const| {
            if self.module.context.constants.as_int(word).is_some() {
                prices::TEST_IN_LOOP
            } else {
                prices::TEST
            }
        };
        let tests = next.iter().flat_map(|(_, words)| words.iter().zip(1..));
        let tests = tests.map(|(&Successor { word, count, .. }, tested)| {
            count as f64 * (price(word) * f64::from(tested)).min(2.0 * prices::SWITCH)
        });
        match self.key(state).start {
            // Another state has the same runs.
            Start::Handler(_) => 0.0,
            _ => *count as f64 * region.as_ref().map_or(0.0, |it| it.saved) - tests.sum::<f64>(),
        }
    }

    fn may_step(&self, host: &Host, call: InstId, callee: GlobalId) -> bool {
        self.hosts.contains_key(&callee)
            && legality::permission(self.module, self.evaluator.references, self.policy, callee).is_ok()
            // LLVM makes a loop of such a call, but not of clones that call each other.
            && !self.positions.looping_calls(host.function).contains(&call)
    }

    /// `None` if nothing is gained.
    fn unroll(&self, instance: usize, states: &[StateId], budget: &mut Budget) -> Option<Unrolled> {
        let (host, context) = (self.host(instance), &self.module.context);
        let is_clone = self.instances[instance].callers.is_some();
        states.iter().find(|&&state| is_clone || matches!(self.key(state).start, Start::Fetched(..)))?;
        let region = |state: StateId| self.states[state].region.as_ref().expect("the state was chosen");
        let sizes = states.iter().scan(0, |sum, &state| {
            Some((state, std::mem::replace(sum, *sum + region(state).replicas.len())))
        });
        let firsts: AHashMap<_, _> = sizes.collect();
        let (mut replicas, mut entries, mut calls) = (Vec::new(), Vec::new(), 0);
        let mut sought: Ordered<InstId, Vec<Case>> = Ordered::default();
        for &state in states {
            let (first, State { count, next, .. }) = (firsts[&state], &self.states[state]);
            replicas.extend(region(state).replicas.iter().map(|replica| replica.shifted(first)));
            let start = self.key(state).start;
            let mut leads_on = is_clone;
            for (replica, words) in next {
                let Exit::Tests { cases, otherwise, misses: missed, .. } =
                    &mut replicas[first + replica].exit
                else {
                    continue;
                };
                for &Successor { word: constant, count: weight, state: to } in words {
                    match firsts.get(&to) {
                        Some(&replica) => cases.push(Case { constant, weight, replica }),
                        None => *missed = missed.saturating_add(weight),
                    }
                }
                // Code that training never saw comes this way too.
                *missed = missed.saturating_add(if matches!(start, Start::Handler(_)) {
                    *count
                } else {
                    misses(*count)
                });
                *otherwise = host.restart.filter(|_| is_clone).map_or(*otherwise, Target::Original);
                leads_on |= !cases.is_empty();
            }
            match start {
                Start::Entry if leads_on => {
                    calls = *count;
                    entries.push((host.body.entry(), Exit::jump(first)));
                }
                Start::Handler(handler) if leads_on => entries.push((handler, Exit::jump(first))),
                Start::Fetched(fetch, constant) if self.sought.contains(&state) => {
                    sought.entry(fetch).or_default().push(Case { constant, weight: 1, replica: first });
                }
                _ => {}
            }
        }
        for (fetch, cases) in sought {
            let (block, misses) = (host.homes[&fetch], limits::GUESSED_TRIPS.get());
            let otherwise = Target::Original(host.after(block)?);
            entries.push((block, Exit::Tests { value: Value::Inst(fetch), cases, otherwise, misses }));
        }
        let mut ramps = Ramps::new(context, host, replicas.len());
        let (mut with_ramps, mut other_entries) = (replicas.clone(), entries.clone());
        // The copy of a handler is a part of the general loop.
        for &state in states.iter().filter(|&&state| !matches!(self.key(state).start, Start::Handler(_))) {
            let own = &mut with_ramps[firsts[&state]..][..region(state).replicas.len()];
            own.iter_mut().for_each(|replica| ramps.reroute(&mut replica.exit));
        }
        if budget.grow(ramps.finish(&mut with_ramps, &mut other_entries), Priority::Prepaid).is_ok() {
            (replicas, entries) = (with_ramps, other_entries);
        }
        let mut body = host.body.clone();
        let copied = rewrite::replicate(context, &mut body, &replicas, &entries);
        simplify(context, self.evaluator.references, host.function, &mut body);
        let steps = states
            .iter()
            .flat_map(|state| self.states[*state].steps.iter().map(|step| (firsts[state], step)));
        let steps = steps.filter_map(|(first, &(replica, call, entry))| {
            let &(_, copy) = copied[first + replica].iter().find(|&&(original, _)| original == call)?;
            let clone = self.key(entry).instance;
            Some((copy, self.instances[clone].host, clone))
        });
        Some(Unrolled { instance, calls, steps: steps.collect(), body })
    }

    fn describe(&self) -> Vec<Trained> {
        let mut tested: Ordered<(GlobalId, InstId, TrainedKind), Vec<Const>> = Ordered::default();
        for (key, state) in &self.states {
            let function = self.instances[key.instance].host;
            if let Start::Fetched(fetch, word) = key.start {
                tested
                    .entry((function, fetch, TrainedKind::Instruction))
                    .or_default()
                    .extend(state.region.as_ref().map(|_| word));
            }
            for &(load, constant) in state.region.iter().flat_map(|region| &region.operands) {
                tested.entry((function, load, TrainedKind::Operand)).or_default().push(constant);
            }
        }
        let described = tested.into_iter().map(|((function, load, kind), values)| Trained {
            limit: self.limits.get(&function).filter(|_| kind == TrainedKind::Instruction).cloned(),
            ..Trained::new(
                &self.module.context,
                function,
                self.hosts[&function].body[load].offset,
                kind,
                &values,
            )
        });
        described.filter(|it| it.copies > 0 || it.limit.is_some()).collect()
    }
}

fn install(
    module: &mut Module,
    instances: &IndexSet<Instance, ahash::RandomState>,
    unrolled: Vec<Unrolled>,
) -> Vec<GlobalId> {
    let (mut functions, mut placed) = (AHashMap::new(), Vec::new());
    for Unrolled { instance, calls, .. } in &unrolled {
        let Instance { host, callers } = &instances[*instance];
        let context = &mut module.context;
        let function = if callers.is_some() {
            let mut names = (placed.len()..)
                .map(|number| [context.name_of(*host), format!(".step.{number}").as_bytes()].concat());
            let name = names.find(|name| context.global_named(name).is_none()).expect("some name is free");
            let clone = emit::add_header(context, *host, &name);
            context.global_mut(clone).attachments =
                text::with_entry_count(context, context[clone].attachments, *calls);
            placed.push((*host, clone));
            clone
        } else {
            *host
        };
        functions.insert(*instance, function);
    }
    let clones: AHashSet<_> = placed.iter().map(|&(_, clone)| clone).collect();
    module.place_after(placed);
    let installed = unrolled.into_iter().map(|Unrolled { instance, mut body, steps, .. }| {
        let (context, function) = (&module.context, functions[&instance]);
        for (call, expected, clone) in steps {
            let is_as_expected =
                body.get(call).is_some_and(|call| call.named_callee(context) == Some(expected));
            if let Some(&clone) = functions.get(&clone).filter(|_| is_as_expected) {
                rewrite::set_callee(context, &mut body, call, clone);
            }
        }
        module.bodies.insert(function, body);
        if clones.contains(&function) {
            emit::separate_metadata(module, function);
        }
        function
    });
    installed.collect()
}
