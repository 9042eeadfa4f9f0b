//! How often each function is called in one run of the program, and which the back end will inline.
//! These are guesses too.

use super::{References, Shapes, Structure, block_frequencies, trip_count};
use crate::ir::{AttrKind, Context, GlobalId, Inst, Module, Op, Operator, Value};
use crate::support::{SlotSet, Table};
use crate::text;

/// How many calls one call from outside a recursion is taken to lead to.
pub(crate) const RECURSION: f64 = 12.0;
/// How often callers that we cannot see are taken to call.
const UNSEEN_CALLS: f64 = 12.0;
pub(crate) const MOST_CALLS: f64 = 1e7;
/// The back end inlines a function of this size, with what it has inlined there, and without what is free.
pub(crate) const LARGEST_INLINED: u64 = 45;

/// What one body adds to the graph.
#[derive(Debug)]
pub(crate) struct Outgoing {
    /// The direct calls of defined functions, and how often each runs in one call of its own function.
    calls: Vec<(GlobalId, f64)>,
    /// The instructions that are not free.
    size: u64,
}

impl Outgoing {
    pub(super) fn new(module: &Module, function: GlobalId, structure: &Structure) -> Self {
        let (context, body) = (&module.context, &module.bodies[function]);
        let trips = |header| trip_count(context, body, structure, header, Value::as_const);
        let (mut outgoing, mut frequencies) = (Self { calls: Vec::new(), size: 0 }, None);
        for &block in body.blocks() {
            for (_, inst) in body.insts_in(block) {
                outgoing.size += u64::from(!is_free(context, inst));
                if let Some(callee) = inst.named_callee(context).filter(|&it| module.bodies.contains_key(it))
                {
                    let frequencies = frequencies.get_or_insert_with(|| {
                        block_frequencies(context, body, structure, |_, _| true, trips)
                    });
                    outgoing.calls.push((callee, frequencies[block]));
                }
            }
        }
        outgoing
    }
}

#[derive(Debug)]
pub(crate) struct CallGraph<'a> {
    calls: Table<GlobalId, &'a [(GlobalId, f64)]>,
    frequencies: Table<GlobalId, f64>,
    /// At least one function in each cycle of direct calls.
    recursive: SlotSet<GlobalId>,
    inlined_sizes: Table<GlobalId, Option<u64>>,
}

impl<'a> CallGraph<'a> {
    pub(crate) fn new(module: &Module, references: &References, shapes: &'a Shapes) -> Self {
        let context = &module.context;
        let (mut calls, mut sizes) = (context.global_table(&[][..]), context.global_table(0));
        for (function, found) in
            module.map_bodies(|function, _| (function, shapes.outgoing(module, function)))
        {
            (calls[function], sizes[function]) = (&found.calls, found.size);
        }

        let mut graph = Self {
            calls: Table::new(0, &[][..]),
            frequencies: context.global_table(0.0),
            recursive: context.global_set(),
            inlined_sizes: context.global_table(None),
        };
        let roots = module.functions().map(|(function, _)| function).filter(|&it| references.escapes(it));
        let roots: Vec<_> = roots.collect();
        for &root in &roots {
            graph.frequencies[root] = if context.name_of(root) == b"main" { 1.0 } else { UNSEEN_CALLS };
        }
        let order = graph.postorder(module, &roots, &calls);
        for &function in &order {
            let inlined = calls[function].iter().map(|&(callee, _)| graph.size_of_call(callee) - 1);
            let size = sizes[function] + inlined.sum::<u64>();
            graph.inlined_sizes[function] =
                (size <= LARGEST_INLINED && graph.may_inline(context, function)).then_some(size);
        }
        // Callers come first, so what a call that closes a cycle adds is never passed on.
        let mut done = context.global_set();
        for function in order.into_iter().rev() {
            let factor = if graph.recursive.contains(function) { RECURSION } else { 1.0 };
            let counted = text::entry_count(context, context[function].attachments).map(|count| count as f64);
            let frequency = counted.unwrap_or(MOST_CALLS.min(graph.frequencies[function] * factor));
            graph.frequencies[function] = frequency;
            done.insert(function);
            for &(callee, each) in calls[function].iter().filter(|(callee, _)| !done.contains(*callee)) {
                graph.frequencies[callee] += frequency * each;
            }
        }
        Self { calls, ..graph }
    }

    /// Also marks, in each cycle, the function at which the search entered it.
    fn postorder(
        &mut self,
        module: &Module,
        roots: &[GlobalId],
        calls: &Table<GlobalId, &[(GlobalId, f64)]>,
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

    /// One for each call.
    pub(crate) fn callees(&self, function: GlobalId) -> impl Iterator<Item = GlobalId> {
        self.calls[function].iter().map(|&(callee, _)| callee)
    }

    pub(crate) fn frequency(&self, function: GlobalId) -> f64 {
        self.frequencies[function]
    }

    pub(crate) fn into_frequencies(self) -> Table<GlobalId, f64> {
        self.frequencies
    }

    /// Whether anything but its size keeps the back end from inlining a function.
    pub(crate) fn may_inline(&self, context: &Context, function: GlobalId) -> bool {
        !self.recursive.contains(function) && !context.has_attr(function, AttrKind::NoInline)
    }

    /// The instructions that a direct call comes to in the back end.
    pub(crate) fn size_of_call(&self, callee: GlobalId) -> u64 {
        self.inlined_sizes[callee].unwrap_or(1).max(1)
    }
}

/// Whether an instruction usually leaves no machine code.
pub(crate) fn is_free(context: &Context, inst: &Inst) -> bool {
    match inst.op {
        Op::Debug(_) | Op::Br | Op::Alloca { .. } | Op::Unreachable | Op::Phi | Op::Ret => true,
        Op::Pure(Operator::Cast(_) | Operator::ExtractValue | Operator::InsertValue) => true,
        Op::Pure(Operator::GetElementPtr { .. }) => {
            inst.operands[1..].iter().all(|it| it.as_const().is_some())
        }
        _ => inst
            .named_callee(context)
            .is_some_and(|callee| context.name_of(callee).starts_with(b"llvm.lifetime.")),
    }
}
