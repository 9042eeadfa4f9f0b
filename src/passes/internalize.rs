//! `--whole-program`: makes internal every symbol that nothing outside can use.

use ahash::AHashSet;
use itertools::Itertools;
use wildmatch::WildMatch;

use super::OptimizeError;
use super::runtime_symbols::is_used_by_name;
use crate::analysis::{comdats, used_implicitly};
use crate::ir::{Context, DllStorage, GlobalId, Linkage, Module};
use crate::support::SlotSet;

/// The definitions that `patterns` name. Each must name at least one.
pub(super) fn resolve_exports(module: &Module, patterns: &[String]) -> Result<Vec<GlobalId>, OptimizeError> {
    let context = &module.context;
    let mut exports = Vec::new();
    for pattern in patterns {
        let before = exports.len();
        // MSVC's names hold `?`, so a pattern that is a name means only that name.
        match context.global_named(pattern.as_bytes()) {
            Some(global) => exports.extend((!context[global].is_declaration()).then_some(global)),
            None => {
                let glob = WildMatch::new(pattern);
                let defined = module.globals().filter(|&global| !context[global].is_declaration());
                exports.extend(defined.filter(|&global| glob.matches(&context.display_name(global))));
            }
        }
        if exports.len() == before {
            return Err(OptimizeError::UnmatchedExport { pattern: pattern.clone() });
        }
    }
    Ok(exports)
}

/// Returns the names of the symbols that became internal.
pub(super) fn run(module: &mut Module, exports: &[GlobalId]) -> Result<Vec<String>, OptimizeError> {
    let context = &module.context;
    let main = context.global_named(b"main").filter(|&main| !context[main].is_declaration());
    if main.is_none() && exports.is_empty() {
        return Err(OptimizeError::NoEntryPoint);
    }
    let mut names = Vec::new();
    for id in hidden(module, exports) {
        if module.context[id].linkage.is_local() {
            module.context.global_mut(id).comdat = None;
        } else {
            module.context.global_mut(id).make_internal();
            names.push(module.context.display_name(id));
        }
    }
    Ok(names)
}

/// The symbols that nothing outside can use, and that are visible or in a comdat.
pub(super) fn hidden(module: &Module, exports: &[GlobalId]) -> Vec<GlobalId> {
    let context = &module.context;
    let main = context.global_named(b"main").filter(|&main| !context[main].is_declaration());
    let mut visible = context.global_set();
    for global in main.into_iter().chain(exports.iter().copied()).chain(used_implicitly(module)) {
        visible.insert(global);
    }
    keep_listed_as_used(context, &mut visible);
    let stays = |global| visible.contains(global) || must_stay_visible(context, global);

    // The linker takes or leaves a comdat as a whole.
    let comdats = comdats(module);
    let shared = |&global: &GlobalId| !context[global].linkage.is_local() && stays(global);
    let shared_comdats: AHashSet<_> =
        module.globals().filter(shared).filter_map(|global| comdats[global]).collect();
    let hidden = module.globals().filter(|&id| match comdats[id] {
        Some(comdat) => !shared_comdats.contains(&comdat),
        None => !context[id].linkage.is_local() && !stays(id),
    });
    hidden.collect()
}

/// `llvm.used` stands for uses that not even the linker sees.
fn keep_listed_as_used(context: &Context, visible: &mut SlotSet<GlobalId>) {
    let lists = ["llvm.used", "llvm.compiler.used"]
        .into_iter()
        .filter_map(|list| context.global_named(list.as_bytes()));
    let mut pending = lists.flat_map(|list| context[list].constants()).collect_vec();
    while let Some(constant) = pending.pop() {
        pending.extend(context.constants.parts(constant));
        if let Some(global) = context.constants.as_global(constant) {
            visible.insert(global);
        }
    }
}

fn must_stay_visible(context: &Context, id: GlobalId) -> bool {
    let global = &context[id];
    global.is_declaration()
        // The real definition is elsewhere, and so is its address.
        || matches!(global.linkage, Linkage::AvailableExternally | Linkage::Appending)
        || global.dll_storage == Some(DllStorage::Export)
        || global.as_variable().is_some_and(|variable| variable.externally_initialized)
        || context.is_frozen(id)
        || is_used_by_name(context.name_of(id))
}
