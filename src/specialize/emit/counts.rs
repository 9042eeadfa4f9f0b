//! Shares the counted calls of a function among it and its clones.

use ahash::AHashMap;
use itertools::Itertools;

use super::Written;
use crate::cost::{Estimates, limits};
use crate::ir::{GlobalId, Module};
use crate::solver::Analyses;
use crate::text;

/// Each version gets the share that the counts of its callers give it. What no call accounts for stays with the original.
///
/// Needs `analyses` to know the module as it stands.
pub(in crate::specialize) fn share_entry_counts(
    module: &mut Module,
    analyses: &Analyses,
    clones: &[Written],
    is_live: impl Fn(GlobalId) -> bool,
) {
    let counted = |function: GlobalId| {
        text::entry_count(&module.context, module.context[function].attachments).map(|it| it as f64)
    };
    let families = clones
        .iter()
        .filter(|it| counted(it.original).is_some())
        .map(|it| (it.original, it.clone))
        .into_group_map();
    if families.is_empty() {
        return;
    }
    let mut counts: AHashMap<GlobalId, f64> =
        module.functions().filter_map(|(id, _)| Some((id, counted(id)?))).collect();
    let totals = counts.clone();
    let calls = calls(analyses.estimates(module), &is_live);
    // A call may have a count of its own where its caller has none.
    let uncounted = module.functions().filter(|&(caller, _)| is_live(caller) && counted(caller).is_none());
    let stated = uncounted.flat_map(|(_, body)| body.insts()).filter_map(|(_, call)| {
        Some((call.named_callee(&module.context)?, text::call_count(&module.context, call.attachments)?))
    });
    let stated = stated.collect_vec();
    for _ in 0..limits::COUNTING_ROUNDS.get() {
        let mut arriving = module.context.global_table(0.0);
        for &(callee, count) in &stated {
            arriving[callee] += count as f64;
        }
        for &(caller, callee, each) in &calls {
            arriving[callee] += each * counts.get(&caller).unwrap_or(&0.0);
        }
        for (&original, clones) in &families {
            let (total, moved) =
                (totals[&original], clones.iter().map(|&clone| arriving[clone]).sum::<f64>());
            let scale = (total / (moved + arriving[original]).max(1.0)).min(1.0);
            counts.extend(clones.iter().map(|&clone| (clone, arriving[clone] * scale)));
            counts.insert(original, total - moved * scale);
        }
    }
    for version in families.into_iter().flat_map(|(original, clones)| clones.into_iter().chain([original])) {
        let context = &mut module.context;
        context.global_mut(version).attachments =
            text::with_entry_count(context, context[version].attachments, counts[&version].round() as u64);
    }
}

/// Each direct call, with how often one call of its caller makes it.
fn calls(estimates: Estimates<'_>, is_live: impl Fn(GlobalId) -> bool) -> Vec<(GlobalId, GlobalId, f64)> {
    let callers = estimates.module.functions().map(|(caller, _)| caller).filter(|&caller| is_live(caller));
    let calls = callers.flat_map(|caller| {
        estimates.of(caller).calls.iter().map(move |&(callee, it)| (caller, callee, it.per_call))
    });
    calls.collect()
}
