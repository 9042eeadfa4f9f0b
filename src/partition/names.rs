//! The names of partitions, and the new ones of internal symbols.

use std::hash::Hasher;

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::Origin;
use super::contents::Contents;
use super::homes::{Home, Homes};
use super::items::Items;
use crate::ir::{GlobalId, Linkage, Name};
use crate::passes::is_c_library_symbol;

pub(super) struct Names {
    /// All differ, since ThinLTO tells internal symbols apart by them.
    pub(super) of_homes: Vec<Vec<u8>>,
    pub(super) common: Home,
    /// The internal symbols that another partition names.
    pub(super) promoted: AHashSet<GlobalId>,
    changed: AHashMap<GlobalId, Vec<u8>>,
}

/// Hands out names that differ from each other.
#[derive(Default)]
struct Numberer(AHashMap<Vec<u8>, u32>);

impl Names {
    pub(super) fn choose(items: &Items<'_>, homes: &Homes, origins: &[Origin], all: &[Contents<'_>]) -> Self {
        let context = &items.module.context;
        let mut numberer = Numberer::default();
        let sources = origins.iter().map(|it| &it.name[..]).chain([&b"fnspec.common"[..]]);
        let of_homes = sources.map(|name| numberer.next(name, |_| false)).collect_vec();

        let may_change =
            |global: GlobalId| context[global].linkage.is_local() && !homes.spelled.contains(&global);
        let known: AHashSet<_> = origins.iter().flat_map(|it| &it.symbols).map(Vec::as_slice).collect();
        // A report has the name of a clone.
        let is_renumbered = |global: GlobalId| {
            let (name, header) = (context.name_of(global), &context[global]);
            let is_clone = memchr::memmem::find(name, b".spec.").is_some();
            let has_number = stem(name) != name && !known.contains(name) && !is_clone;
            matches!(header.name, Name::Number(_))
                || may_change(global)
                    && (header.linkage == Linkage::Private || has_number || is_c_library_symbol(name))
        };
        let declared = all.iter().flat_map(|it| &it.declarations).map(|&(global, _)| global);
        let promoted: AHashSet<_> = declared.filter(|&it| may_change(it)).collect();

        let mut changed = AHashMap::new();
        for contents in all {
            let (mut numberer, mut digest) = (Numberer::default(), fnv::FnvHasher::default());
            digest.write(&of_homes[contents.home]);
            for &global in &contents.definitions {
                // Under a name of the C library, it would take the calls that LLVM adds to another file's code.
                let is_kept = |name: &[u8]| {
                    is_c_library_symbol(name)
                        || context.global_named(name).is_some_and(|it| !is_renumbered(it))
                };
                let stem =
                    Some(stem(context.name_of(global))).filter(|it| !it.is_empty()).unwrap_or(b"unnamed");
                let mut name = is_renumbered(global).then(|| numberer.next(stem, is_kept));
                // Debuggers, profilers and demanglers know this suffix as ThinLTO's own.
                if promoted.contains(&global) {
                    name.get_or_insert_with(|| context.name_of(global).into())
                        .extend(format!(".llvm.{}", digest.finish()).bytes());
                }
                changed.extend(name.map(|name| (global, name)));
            }
        }
        Self { of_homes, common: homes.common, promoted, changed }
    }

    /// `None` if it keeps its name.
    pub(super) fn of(&self, global: GlobalId) -> Option<&[u8]> {
        self.changed.get(&global).map(Vec::as_slice)
    }
}

impl Numberer {
    fn next(&mut self, stem: &[u8], is_taken: impl Fn(&[u8]) -> bool) -> Vec<u8> {
        loop {
            let count = self.0.entry(stem.into()).or_default();
            let name =
                if *count == 0 { stem.into() } else { [stem, format!(".{count}").as_bytes()].concat() };
            *count += 1;
            if !is_taken(&name) {
                return name;
            }
        }
    }
}

/// Without each `.NUMBER` at its end.
fn stem(mut name: &[u8]) -> &[u8] {
    while let Some(dot) = memchr::memrchr(b'.', name).filter(|&dot| dot > 0 && dot + 1 < name.len())
        && name[dot + 1..].iter().all(u8::is_ascii_digit)
    {
        name = &name[..dot];
    }
    name
}
