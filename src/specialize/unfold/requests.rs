//! Finds the calls that may pass a program to an interpreter, and the interpreters that name their own.

use indexmap::IndexMap;

use super::suspects::{Suspects, is_interpreter};
use crate::ir::{Body, GlobalId, InstId, Linkage, Op, Value};
use crate::memory::base_of;
use crate::solver::{EntryState, Reading};
use crate::specialize::trial::Originals;

/// A call that runs less often than this is not worth solving.
const LEAST_CALLS: f64 = 0.05;

/// The calls that pass one function the same, or with none, the function as it is.
#[derive(Debug, Default)]
pub(super) struct Request {
    pub(super) sites: Vec<(GlobalId, InstId)>,
    pub(super) calls: f64,
    pub(super) reading: Reading,
}

pub(super) fn find(
    originals: &mut Originals<'_>,
    suspects: &Suspects,
) -> IndexMap<(GlobalId, EntryState), Request> {
    let module = originals.module;
    let mut requests: IndexMap<_, Request> = IndexMap::new();
    for (caller, body) in module.functions() {
        let calls = originals.graph.frequency(caller);
        if let Some(reading) =
            suspects.reading(originals, caller, &EntryState::default()).filter(|&it| is_interpreter(it))
            && module.context[caller].linkage != Linkage::AvailableExternally
        {
            requests.insert((caller, EntryState::default()), Request { sites: Vec::new(), calls, reading });
        }
        let mut frequencies = None;
        for (site, callee, entry) in calls_with_constants(originals, suspects, caller) {
            if let Some(reading) =
                suspects.reading(originals, callee, &entry).filter(|&it| is_interpreter(it))
                && originals.obstacle(caller, &body[site], callee).is_none()
            {
                let structure = originals.program.structure(caller);
                let frequencies = frequencies.get_or_insert_with(|| originals.written_frequencies(caller));
                let request = requests.entry((callee, entry)).or_default();
                request.sites.push((caller, site));
                request.calls += calls * frequencies[structure.uses.block_of(site)];
                request.reading = reading;
            }
        }
    }
    requests
        .retain(|&(function, _), request| request.calls >= LEAST_CALLS || originals.policy.forces(function));
    requests
}

/// The caller is solved only if an object of its own may hold a program or a state. That is seldom so,
/// and if anything is unfolded, all is solved again.
fn calls_with_constants(
    originals: &mut Originals<'_>,
    suspects: &Suspects,
    caller: GlobalId,
) -> Vec<(InstId, GlobalId, EntryState)> {
    let body = originals.body(caller);
    let mut needs_solving = suspects.keeps_data(caller);
    let mut calls = Vec::new();
    for &site in suspects.sites(caller).iter().chain(&suspects.calls_of_readers(originals, caller)) {
        let Some((callee, entry)) = originals.program.literal_entry(originals.model.evaluator, &body[site])
        else {
            continue;
        };
        if suspects.reading(originals, callee, &entry).is_some_and(is_interpreter) {
            needs_solving |= body[site].args().iter().any(|&arg| is_own_object(originals, body, arg));
            calls.extend((!entry.is_empty()).then_some((site, callee, entry)));
        }
    }
    if !needs_solving {
        calls.sort_by_key(|call| call.0);
        calls.dedup_by_key(|call| call.0);
        return calls;
    }
    let solution = originals.base(caller);
    solution
        .calls
        .iter()
        .filter(|it| it.entry.has_constants())
        .map(|it| (it.inst, it.callee, it.entry.clone()))
        .collect()
}

fn is_own_object(originals: &Originals<'_>, body: &Body, pointer: Value) -> bool {
    let (context, program) = (&originals.module.context, originals.program);
    base_of(body, pointer).as_inst().map(|it| &body[it]).is_some_and(|inst| {
        matches!(inst.op, Op::Alloca { .. })
            || program.builtins.allocation(context, inst).is_some()
            || inst.named_callee(context).is_some_and(|callee| program.interests.constructs(callee))
    })
}
