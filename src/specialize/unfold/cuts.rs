//! Takes out of the families the calls that would make the stack grow.
//!
//! Such a call keeps its callee. The next stage sees it again, and reports it.

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::Offer;
use super::copies::{Copy, CopyId};
use crate::analysis::Landmarks;
use crate::specialize::stack::Cycles;
use crate::specialize::trial::Originals;

pub(super) fn cut_cycles(
    originals: &Originals<'_>,
    copies: &mut [Copy],
    offers: &mut [Offer],
    bought: &AHashSet<CopyId>,
) {
    if bought.is_empty() {
        return;
    }
    let mut cycles = Cycles::new(originals, std::iter::empty());
    let (mut nodes, mut replaced) = (AHashMap::new(), AHashSet::new());
    let bought = bought.iter().copied().sorted().collect_vec();
    for &id in &bought {
        let Copy { function, ref entry, .. } = copies[id];
        replaced.extend(entry.is_empty().then_some(function));
        nodes.insert(id, if entry.is_empty() { cycles.node(function) } else { cycles.add_clone(function) });
    }
    let mut redirects: AHashMap<_, AHashMap<_, _>> = AHashMap::new();
    for offer in offers.iter() {
        let Some(&target) = nodes.get(&offer.family[0]) else { continue };
        for &(caller, call) in &offer.request.sites {
            redirects.entry(caller).or_default().insert(call, target);
        }
    }
    for (function, _) in originals.module.functions().filter(|(function, _)| !replaced.contains(function)) {
        cycles.add_calls(cycles.node(function), None, &redirects.remove(&function).unwrap_or_default());
    }
    for &id in &bought {
        let Copy { residual, calls, .. } = &copies[id];
        let redirects = calls.iter().map(|(call, target, _)| (*call, nodes[target])).collect();
        let (code, facts) = ((&residual.body, &Landmarks::new(&residual.body)), &residual.solution.facts);
        cycles.add_calls_in(nodes[&id], code, Some(facts), &redirects, |call| residual.paths[&call].clone());
    }

    let cuts = cycles.cuts();
    for id in bought {
        copies[id].calls.retain(|&(call, ..)| !cuts.contains(&(nodes[&id], call)));
    }
    for offer in offers {
        offer.request.sites.retain(|&(caller, call)| !cuts.contains(&(cycles.node(caller), call)));
    }
}
