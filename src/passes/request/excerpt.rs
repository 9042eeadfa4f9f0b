//! Lets the passes run on what some functions lead to, as if the rest of the module were another module.

use ahash::AHashSet;
use itertools::Itertools;

use crate::analysis::{comdats, reachable_from};
use crate::ir::{Global, GlobalId, Item, Module, Span};

/// It has the context of the whole module, and copies of the bodies. All its globals count as used from outside.
pub(super) struct Excerpt {
    pub(super) module: Module,
    /// As they were.
    headers: Vec<(GlobalId, Global)>,
}

impl Excerpt {
    /// `whole` is of no use until [`Self::give_back`].
    pub(super) fn take(whole: &mut Module, roots: Vec<GlobalId>) -> Self {
        let mut globals = reachable_from(whole, roots);
        let own: AHashSet<_> = globals.iter().filter_map(|&global| whole.context[global].comdat).collect();
        if !own.is_empty() {
            let all = comdats(whole);
            globals.extend(whole.globals().filter(|&it| all[it].is_some_and(|comdat| own.contains(&comdat))));
            globals = reachable_from(whole, globals);
        }
        let mut module = Module {
            context: std::mem::take(&mut whole.context),
            workers: std::mem::take(&mut whole.workers),
            ..Module::default()
        };
        let headers = globals.iter().map(|&id| (id, module.context[id].clone())).collect();
        for id in globals {
            module.context.global_mut(id).named_by_text = true;
            module.bodies.extend(whole.bodies.get(id).map(|body| (id, body.clone())));
            module.items.push(Item::Global { id, lead: Span::default() });
        }
        Self { module, headers }
    }

    /// Gives `whole` the new functions that `kept` leads to, and itself. The old ones stay as they were.
    pub(super) fn give_back(self, whole: &mut Module, kept: Option<GlobalId>) {
        let Self { mut module, headers } = self;
        let old: AHashSet<_> = headers.iter().map(|&(id, _)| id).collect();
        for (id, header) in headers {
            // A pass may have found that a new call makes it unsafe to inline.
            let attrs =
                Some(module.context[id].attrs).filter(|&attrs| attrs != header.attrs && kept.is_some());
            let changed = attrs.map(|attrs| Global { attrs, source: None, ..header.clone() });
            *module.context.global_mut(id) = changed.unwrap_or(header);
            module.bodies.remove(id);
        }
        let mut stays = module.context.global_set();
        // What is new and no clone is a list or a declaration that a clone relies on.
        let others = module.globals().filter(|&id| !old.contains(&id) && !module.bodies.contains_key(id));
        for id in reachable_from(&module, others.chain(kept).collect()).into_iter().chain(old.iter().copied())
        {
            stays.insert(id);
        }
        module.retain_globals(|id| stays.contains(id));
        for id in module.globals().filter(|id| !old.contains(id)).collect_vec() {
            whole.bodies.extend(module.bodies.remove(id).map(|body| (id, body)));
            whole.items.push(Item::Global { id, lead: Span::default() });
            whole.globals_changed = true;
        }
        (whole.context, whole.workers) = (module.context, module.workers);
    }
}
