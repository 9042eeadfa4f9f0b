//! How often each function is called in one run of the program, and which LLVM will inline.

use super::{Estimates, Frequency, limits, prices};
use crate::analysis::References;
use crate::ir::{AttrKind, Context, Definition, GlobalId, Module};
use crate::support::{SlotSet, Table};
use crate::text;

#[derive(Debug)]
pub(crate) struct CallGraph<'a> {
    context: &'a Context,
    references: &'a References,
    calls: Table<GlobalId, &'a [(GlobalId, Frequency)]>,
    /// How many calls name each function.
    callers: Table<GlobalId, usize>,
    frequencies: Table<GlobalId, f64>,
    /// At least one function in each cycle of direct calls.
    recursive: SlotSet<GlobalId>,
    /// The functions that only report an error, and never return.
    failing: SlotSet<GlobalId>,
    /// The functions that run even if no error occurs.
    ordinary: SlotSet<GlobalId>,
    leaves: SlotSet<GlobalId>,
    inlined_sizes: Table<GlobalId, Option<u64>>,
}

impl<'a> CallGraph<'a> {
    pub(crate) fn new(estimates: Estimates<'a>, references: &'a References) -> Self {
        let (module, context) = (estimates.module, &estimates.module.context);
        let mut graph = Self {
            context,
            references,
            calls: context.global_table(&[][..]),
            callers: context.global_table(0),
            frequencies: context.global_table(0.0),
            recursive: context.global_set(),
            failing: context.global_set(),
            leaves: context.global_set(),
            ordinary: context.global_set(),
            inlined_sizes: context.global_table(None),
        };
        for (function, cost) in module.map_bodies(|function, _| (function, estimates.of(function))) {
            graph.calls[function] = &cost.calls;
            for &(callee, _) in &cost.calls {
                graph.callers[callee] += 1;
            }
        }
        let roots = Vec::from_iter(
            module.functions().map(|(function, _)| function).filter(|&it| references.escapes(it)),
        );
        for &root in &roots {
            graph.frequencies[root] =
                if context.name_of(root) == b"main" { 1.0 } else { limits::UNSEEN_CALLS.real() };
        }
        let mut pending = roots.clone();
        let order = graph.postorder(module, &roots);
        for &function in &order {
            let inlined = graph.callees(function).map(|callee| graph.size_of_call(callee) - 1);
            let size = estimates.of(function).size + inlined.sum::<u64>();
            graph.inlined_sizes[function] = graph.inlines(function, size).then_some(size);
            let is_leaf = |callee| graph.leaves.contains(callee) || graph.failing.contains(callee);
            if graph.is_inlined(function)
                && estimates.of(function).is_straight
                && graph.callees(function).all(is_leaf)
            {
                graph.leaves.insert(function);
            }
            let never_returns = || {
                estimates.of(function).frequencies.is_cold(module.bodies[function].entry())
                    && estimates.shapes.landmarks(module, function).returns.is_empty()
            };
            let fails = |&(callee, frequency): &(_, Frequency)| {
                frequency.is_certain && graph.failing.contains(callee)
            };
            if never_returns() || graph.calls[function].iter().any(fails) {
                graph.failing.insert(function);
            }
        }
        // Callers come first, so what a call that closes a cycle adds is never passed on.
        let mut done = context.global_set();
        for function in order.into_iter().rev() {
            let factor = if graph.recursive.contains(function) { limits::GUESSED_TRIPS.real() } else { 1.0 };
            let counted = text::entry_count(context, context[function].attachments).map(|count| count as f64);
            let calls =
                counted.unwrap_or(limits::CALLS_IN_ONE_RUN.real().min(graph.frequencies[function] * factor));
            graph.frequencies[function] = calls;
            done.insert(function);
            for &(callee, frequency) in
                graph.calls[function].iter().filter(|(callee, _)| !done.contains(*callee))
            {
                graph.frequencies[callee] += graph.frequency_of_call(callee, frequency).over(calls);
            }
        }
        while let Some(function) = pending.pop() {
            if graph.ordinary.insert(function) {
                let calls = graph.calls[function].iter();
                pending.extend(
                    calls
                        .filter(|&&(callee, block)| !graph.frequency_of_call(callee, block).is_error)
                        .map(|&(callee, _)| callee),
                );
            }
        }
        graph
    }

    /// Whether a function runs only on the way to a panic, a throw or an abort.
    pub(crate) fn is_for_errors(&self, function: GlobalId) -> bool {
        !self.ordinary.contains(function)
    }

    /// Also marks, in each cycle, the function at which the search entered it.
    fn postorder(&mut self, module: &Module, roots: &[GlobalId]) -> Vec<GlobalId> {
        let (mut seen, mut open) = (module.context.global_set(), module.context.global_set());
        let (calls, mut order) = (&self.calls, Vec::new());
        for &root in roots {
            let mut path = Vec::from_iter(seen.insert(root).then(|| (root, calls[root].iter())));
            while let Some((function, rest)) = path.last_mut() {
                open.insert(*function);
                match rest.next() {
                    Some(&(callee, _)) if seen.insert(callee) => path.push((callee, calls[callee].iter())),
                    Some(&(callee, _)) if open.contains(callee) => _ = self.recursive.insert(callee),
                    Some(_) => {}
                    None => {
                        open.remove(*function);
                        order.extend(path.pop().map(|(function, _)| function));
                    }
                }
            }
        }
        order
    }

    /// One for each call.
    pub(crate) fn callees(&self, function: GlobalId) -> impl Iterator<Item = GlobalId> {
        self.calls[function].iter().map(|&(callee, _)| callee)
    }

    pub(crate) fn frequency(&self, function: GlobalId) -> f64 {
        self.frequencies[function]
    }

    /// How often a call of `callee` runs, given how often its block seems to.
    pub(crate) fn frequency_of_call(&self, callee: GlobalId, block: Frequency) -> Frequency {
        if self.failing.contains(callee) { block.failing() } else { block }
    }

    /// How many calls name a function.
    pub(crate) fn callers(&self, function: GlobalId) -> usize {
        self.callers[function]
    }

    /// True of at least one function in each cycle of direct calls.
    pub(crate) fn is_recursive(&self, function: GlobalId) -> bool {
        self.recursive.contains(function)
    }

    /// Whether nothing but its size could keep LLVM from inlining a function.
    pub(crate) fn may_inline(&self, function: GlobalId) -> bool {
        let context = self.context;
        !self.recursive.contains(function)
            && !context.has_attr(function, AttrKind::NoInline)
            && context.definition(function) != Definition::Interposable
            && !context.is_frozen(function)
    }

    /// Whether LLVM will inline a version of `function` that has `size` instructions left, wherever it is called.
    pub(crate) fn inlines(&self, function: GlobalId, size: u64) -> bool {
        size <= limits::INLINED_SIZE.get() && self.may_inline(function)
    }

    /// The same, for the function as it is.
    pub(crate) fn is_inlined(&self, function: GlobalId) -> bool {
        self.inlined_sizes[function].is_some()
    }

    /// Whether inlining it leaves no loop, and no call outside error paths.
    pub(crate) fn is_inlined_leaf(&self, function: GlobalId) -> bool {
        self.leaves.contains(function)
    }

    /// Whether LLVM will inline a function of any size, as it has one call. A copy of that call prevents it.
    pub(crate) fn has_only_call(&self, function: GlobalId) -> bool {
        self.callers[function] == 1 && !self.references.escapes(function) && self.may_inline(function)
    }

    /// The instructions that a direct call comes to in the back end.
    pub(crate) fn size_of_call(&self, callee: GlobalId) -> u64 {
        self.inlined_sizes[callee].unwrap_or(1).max(1)
    }

    /// The time that a call through a pointer saves by naming `target`.
    pub(crate) fn saved_by_direct_call(&self, target: GlobalId) -> f64 {
        prices::INDIRECTION + if self.is_inlined(target) { prices::CALL + prices::INLINING } else { 0.0 }
    }
}
