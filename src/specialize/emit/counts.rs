//! Shares the counted calls of a function among it and its clones.

use itertools::Itertools;

use super::Written;
use crate::analysis::References;
use crate::cost::{Estimates, limits};
use crate::ir::{GlobalId, Module};
use crate::solver::Analyses;
use crate::support::Table;
use crate::text;

/// The direct calls of a module that has a profile.
#[derive(Debug, Default)]
pub(in crate::specialize) struct CountedCalls {
    /// From a function with a count, with how often one call of that makes it.
    relative: Vec<(GlobalId, GlobalId, f64)>,
    /// Those with a count of their own, where the caller has none.
    stated: Vec<(GlobalId, u64)>,
}

impl CountedCalls {
    pub(in crate::specialize) fn new(estimates: Estimates<'_>, references: &References) -> Self {
        let (module, context) = (estimates.module, &estimates.module.context);
        let live = module.functions().map(|(caller, _)| caller).filter(|&it| references.is_live(it));
        let (counted, others): (Vec<_>, Vec<_>) = live.partition(|&it| count(module, it).is_some());
        if counted.is_empty() {
            return Self::default();
        }
        let relative = counted.into_iter().flat_map(|caller| {
            estimates.of(caller).calls.iter().map(move |&(callee, it)| (caller, callee, it.per_call))
        });
        let calls = others.into_iter().flat_map(|caller| module.bodies[caller].insts());
        let stated = calls.filter_map(|(_, call)| {
            Some((call.named_callee(context)?, text::call_count(context, call.attachments)?))
        });
        Self { relative: relative.collect(), stated: stated.collect() }
    }

    fn arriving(&self, module: &Module, counts: &Table<GlobalId, f64>) -> Table<GlobalId, f64> {
        let mut arriving = module.context.global_table(0.0);
        self.stated.iter().for_each(|&(callee, count)| arriving[callee] += count as f64);
        for &(caller, callee, each) in &self.relative {
            arriving[callee] += each * counts[caller];
        }
        arriving
    }

    /// Each version gets the share that its callers give it. What no call accounts for stays with the original.
    ///
    /// These are the calls from before there were clones. Needs `analyses` to know the module as it stands.
    pub(in crate::specialize) fn share(
        &self,
        module: &mut Module,
        analyses: &Analyses,
        references: &References,
        clones: &[Written],
    ) {
        if self.relative.is_empty() && self.stated.is_empty() || clones.is_empty() {
            return;
        }
        let mut clones = clones.iter().map(|it| (it.original, it.clone)).into_group_map();
        let (mut counts, mut families) = (module.context.global_table(0.0), Vec::new());
        let is_clone = clones.values().flatten().copied().collect::<ahash::AHashSet<_>>();
        for (function, _) in module.functions().filter(|(function, _)| !is_clone.contains(function)) {
            if let Some(total) = count(module, function) {
                counts[function] = total;
                families.push((function, total, clones.remove(&function).unwrap_or_default()));
            }
        }
        // With any count, its frequencies come from its weights.
        for &clone in families.iter().flat_map(|(_, _, clones)| clones) {
            set_count(module, clone, 0.0);
        }
        let (before, calls) =
            (self.arriving(module, &counts), Self::new(analyses.estimates(module), references));
        for _ in 0..limits::COUNTING_ROUNDS.get() {
            let arriving = calls.arriving(module, &counts);
            for &(original, total, ref clones) in &families {
                let moved: f64 = clones.iter().map(|&clone| arriving[clone]).sum();
                let scale = (total / (moved + arriving[original]).max(1.0)).min(1.0);
                clones.iter().for_each(|&clone| counts[clone] = arriving[clone] * scale);
                // Estimates are rough, but if next to no call is left, the function was inlined where it was hot.
                let is_left = arriving[original] * limits::GUESSED_TRIPS.real() < before[original];
                let others =
                    if references.escapes(original) { (total - before[original]).max(0.0) } else { 0.0 };
                counts[original] =
                    (total - moved * scale).min(if is_left { arriving[original] + others } else { total });
            }
        }
        // Other input runs the general version, which LLVM must not build for size.
        for &(original, total, _) in &families {
            counts[original] = counts[original].max((total / limits::ODDS_OF_A_TRACE.real()).ceil());
        }
        for version in
            families.into_iter().flat_map(|(original, _, clones)| clones.into_iter().chain([original]))
        {
            set_count(module, version, counts[version]);
        }
    }
}

fn count(module: &Module, function: GlobalId) -> Option<f64> {
    text::entry_count(&module.context, module.context[function].attachments).map(|it| it as f64)
}

fn set_count(module: &mut Module, function: GlobalId, count: f64) {
    let context = &mut module.context;
    context.global_mut(function).attachments =
        text::with_entry_count(context, context[function].attachments, count.round() as u64);
}
