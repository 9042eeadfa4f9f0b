//! The module flag from which LLVM learns which counts are hot.

use itertools::Itertools;

use crate::analysis::named_metadata;
use crate::ir::{Item, Module, Span};

/// The shares of all counts, in millionths, that LLVM asks about.
const CUTOFFS: [u64; 16] = [
    10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000, 800_000, 900_000, 950_000,
    990_000, 999_000, 999_900, 999_990, COLD,
];
const COLD: u64 = 999_999;

#[derive(Debug, Default)]
pub(super) struct Summary {
    calls: Vec<u64>,
    edges: Vec<u64>,
}

impl Summary {
    pub(super) fn add(&mut self, counters: &[u64]) {
        self.calls.push(counters[0]);
        self.edges.extend(&counters[1..]);
    }

    /// It takes the place of one that clang has written, as the counts do.
    pub(super) fn write(self, module: &mut Module) {
        if self.calls.is_empty() {
            return;
        }
        let flag = format!("!{{i32 1, !\"ProfileSummary\", {}}}", self.text()).into_bytes().into();
        let old = named_metadata(module, "!llvm.module.flags").into_iter().find(|flag| {
            flag.resolve(&module.context)
                .members()
                .nth(1)
                .is_some_and(|name| name.is_string("ProfileSummary"))
        });
        let old = old.and_then(|flag| flag.node_id());
        let context = &mut module.context;
        if let Some(old) = old {
            context.metadata.replace(old, flag);
        } else if let Some(node) = context.metadata.upcoming(0) {
            context.metadata.add(flag);
            // LLVM joins the lists of one name.
            let start = context.source.len() as u32;
            context.source.extend(format!("\n!llvm.module.flags = !{{!{}}}\n", node.0).bytes());
            module.items.push(Item::Text(Span { start, end: context.source.len() as u32 }));
        }
    }

    fn text(&self) -> String {
        let counts = self.calls.iter().chain(&self.edges).copied().sorted_unstable().rev().collect_vec();
        let total: u128 = counts.iter().map(|&count| u128::from(count)).sum();
        let (mut taken, mut sum) = (0, 0);
        let mut detailed = CUTOFFS.into_iter().map(|cutoff| {
            while taken == 0 || sum < total * u128::from(cutoff) / 1_000_000 {
                sum += u128::from(counts[taken]);
                taken += 1;
            }
            // Else LLVM would take a call that is made once for cold, though it may hold the hottest loop.
            let least = if cutoff == COLD { 0 } else { counts[taken - 1] as i64 };
            format!("!{{i32 {cutoff}, i64 {least}, i32 {taken}}}")
        });
        let most = |counts: &[u64]| counts.iter().copied().max().unwrap_or(0);
        let figures = [
            ("TotalCount", u64::try_from(total).unwrap_or(u64::MAX)),
            ("MaxCount", most(&counts)),
            ("MaxInternalCount", most(&self.edges)),
            ("MaxFunctionCount", most(&self.calls)),
            ("NumCounts", counts.len() as u64),
            ("NumFunctions", self.calls.len() as u64),
        ];
        format!(
            "!{{!{{!\"ProfileFormat\", !\"InstrProf\"}}, {}, !{{!\"DetailedSummary\", !{{{}}}}}}}",
            figures.map(|(name, figure)| format!("!{{!\"{name}\", i64 {}}}", figure as i64)).join(", "),
            detailed.join(", ")
        )
    }
}
