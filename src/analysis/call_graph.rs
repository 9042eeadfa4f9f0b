//! How often each function is called in one run of the program. These are guesses too.

use super::{References, Structure, block_frequencies};
use crate::ir::{GlobalId, Module};
use crate::support::{SlotSet, Table};
use crate::text;

/// How many calls one call from outside a recursion is taken to lead to.
pub(crate) const RECURSION: f64 = 12.0;
/// How often callers that we cannot see are taken to call.
const UNSEEN_CALLS: f64 = 12.0;
pub(crate) const MOST_CALLS: f64 = 1e7;

#[derive(Debug)]
pub(crate) struct CallGraph {
    frequencies: Table<GlobalId, f64>,
    recursive: SlotSet<GlobalId>,
}

impl CallGraph {
    pub(crate) fn new<'a>(
        module: &Module,
        references: &References,
        structure: impl Fn(GlobalId) -> &'a Structure + Sync,
    ) -> Self {
        let context = &module.context;
        let mut calls = context.global_table(Vec::new());
        let found = module.map_bodies(|function, body| {
            let frequencies = block_frequencies(context, body, structure(function), |_, _| true, |_| None);
            let calls = body.blocks().iter().flat_map(|&block| {
                let callees = body.insts_in(block).filter_map(|(_, inst)| inst.named_callee(context));
                let frequency = frequencies[block];
                callees.filter(|&callee| module.bodies.contains_key(callee)).map(move |it| (it, frequency))
            });
            (function, calls.collect::<Vec<_>>())
        });
        found.into_iter().for_each(|(function, found)| calls[function] = found);

        let mut graph = Self { frequencies: context.global_table(0.0), recursive: context.global_set() };
        let roots = module.functions().map(|(function, _)| function).filter(|&it| references.escapes(it));
        let roots: Vec<_> = roots.collect();
        for &root in &roots {
            graph.frequencies[root] = if context.name_of(root) == b"main" { 1.0 } else { UNSEEN_CALLS };
        }
        // Callers come first, so what a call that closes a cycle adds is never passed on.
        let mut done = context.global_set();
        for function in graph.postorder(module, &roots, &calls).into_iter().rev() {
            let factor = if graph.recursive.contains(function) { RECURSION } else { 1.0 };
            let counted = text::entry_count(context, context[function].attachments).map(|count| count as f64);
            let frequency = counted.unwrap_or(MOST_CALLS.min(graph.frequencies[function] * factor));
            graph.frequencies[function] = frequency;
            done.insert(function);
            for &(callee, each) in calls[function].iter().filter(|(callee, _)| !done.contains(*callee)) {
                graph.frequencies[callee] += frequency * each;
            }
        }
        graph
    }

    /// Also marks, in each cycle, the function at which the search entered it.
    fn postorder(
        &mut self,
        module: &Module,
        roots: &[GlobalId],
        calls: &Table<GlobalId, Vec<(GlobalId, f64)>>,
    ) -> Vec<GlobalId> {
        let (mut seen, mut open) = (module.context.global_set(), module.context.global_set());
        let mut order = Vec::new();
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

    pub(crate) fn frequency(&self, function: GlobalId) -> f64 {
        self.frequencies[function]
    }

    /// True of at least one function in each cycle of direct calls.
    pub(crate) fn is_recursive(&self, function: GlobalId) -> bool {
        self.recursive.contains(function)
    }
}
