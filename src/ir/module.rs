//! A module: its shared context, its bodies, and the order of its text.

use ahash::AHashMap;
use itertools::Itertools;
use slotmap::SecondaryMap;

use super::{Body, Context, GlobalId, Name, Span};
use crate::support::Workers;

/// A unit of LLVM IR: types, globals, functions and metadata.
#[derive(Debug, Default)]
pub struct Module {
    /// Boxed since its tables take kilobytes, and a module is passed by value.
    pub(crate) context: Box<Context>,
    /// One for each defined function.
    pub(crate) bodies: SecondaryMap<GlobalId, Body>,
    /// The whole text, in order.
    pub(crate) items: Vec<Item>,
    /// Whether a global was added or deleted.
    pub(crate) globals_changed: bool,
    /// Whether a global that had only a number was deleted.
    pub(crate) number_vacated: bool,
    /// Set once the module has passed the verifier. Passes keep it valid.
    pub(crate) verified: std::sync::OnceLock<()>,
    /// The globals that an attribute or a module flag spells, once someone has asked. No pass changes that.
    pub(crate) named_by_strings: std::sync::OnceLock<Vec<GlobalId>>,
    /// The clones that were asked for, by all that their requests say.
    pub(crate) requested: std::collections::BTreeMap<String, Fulfilled>,
    /// The threads that all work on the module runs on.
    pub(crate) workers: Workers,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Item {
    /// `lead` is the blank lines and comments that belong to the global, and go if it does.
    Global { id: GlobalId, lead: Span },
    /// Text that is only carried: types, comdats, attribute groups, metadata, comments.
    Text(Span),
    /// Text that is wrong once anything changes: a `uselistorder` directive or a summary entry.
    Perishable(Span),
}

impl Module {
    /// The globals in program order.
    pub(crate) fn globals(&self) -> impl Iterator<Item = GlobalId> {
        self.items.iter().filter_map(|item| if let Item::Global { id, .. } = item { Some(*id) } else { None })
    }

    /// The defined functions in program order.
    pub(crate) fn functions(&self) -> impl Iterator<Item = (GlobalId, &Body)> {
        self.globals().filter_map(|id| Some((id, self.bodies.get(id)?)))
    }

    /// Reads every body, in parallel. The results are in program order.
    pub(crate) fn map_bodies<R: Send>(&self, job: impl Fn(GlobalId, &Body) -> R + Sync) -> Vec<R> {
        let bodies = self.functions().collect_vec();
        self.workers.map_sized(bodies, |(_, body)| body.inst_count(), || (), |(), (id, body)| job(id, body))
    }

    /// Edits every body that may be changed, in parallel. The results are in no particular order.
    pub(crate) fn edit_bodies<R: Send>(
        &mut self,
        job: impl Fn(&Context, GlobalId, &mut Body) -> R + Sync,
    ) -> Vec<R> {
        let context = &self.context;
        let bodies = self.bodies.iter_mut().filter(|&(id, _)| !context.is_frozen(id)).collect_vec();
        let edit = |(): &mut (), (id, body)| job(context, id, body);
        let results = self.workers.map_sized(bodies, |(_, body)| body.inst_count(), || (), edit);
        self.context.settle();
        results
    }

    /// Gives new globals their place in the text: each (anchor, new) puts `new` after `anchor`.
    pub(crate) fn place_after(&mut self, placements: impl IntoIterator<Item = (GlobalId, GlobalId)>) {
        let mut followers: AHashMap<GlobalId, Vec<Item>> = AHashMap::new();
        for (anchor, id) in placements {
            followers.entry(anchor).or_default().push(Item::Global { id, lead: Span::default() });
            self.globals_changed = true;
        }
        for item in std::mem::take(&mut self.items) {
            self.items.push(item);
            if let Item::Global { id, .. } = item {
                self.items.extend(followers.remove(&id).unwrap_or_default());
            }
        }
    }

    /// Deletes the globals that `keep` refuses. Nothing that stays may name them.
    pub(crate) fn retain_globals(&mut self, keep: impl Fn(GlobalId) -> bool) {
        self.items.retain(|&item| match item {
            Item::Global { id, .. } if !keep(id) => {
                self.number_vacated |= matches!(self.context[id].name, Name::Number(_));
                self.context.remove_global(id);
                self.bodies.remove(id);
                self.globals_changed = true;
                false
            }
            _ => true,
        });
    }
}

/// The answer to a request. It holds while each of `functions` stands for the same function.
#[derive(Debug, Clone)]
pub(crate) struct Fulfilled {
    pub(crate) clone: String,
    /// Those that the request names.
    pub(crate) functions: Vec<Vec<u8>>,
}
