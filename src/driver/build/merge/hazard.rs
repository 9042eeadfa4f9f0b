//! What would make a source mean something else in one module with the others.

use std::collections::BTreeMap;

use super::outside::Outside;
use super::symbols::{Members, Name, Strength, Symbols};

#[derive(Debug, Clone, thiserror::Error)]
pub enum Hazard {
    #[error("the linker replaces or wraps its `{}`", .0.escape_ascii())]
    Redefined(Name),
    #[error("an earlier source also defines `{}`", .0.escape_ascii())]
    Duplicate(Name),
    #[error("assembly names `{}`, which means something else in another source", .0.escape_ascii())]
    Assembly(Name),
    #[error(
        "it shares `{}` with an earlier source, and a program may override that\n\
         help: export only the library's interface, with `-fvisibility=hidden` or a version script",
        .0.escape_ascii()
    )]
    Preemptible(Name),
    #[error(
        "it shares `{}` with an earlier source, and that would not work inlined\nhelp: mark it `noinline`",
        .0.escape_ascii()
    )]
    Inlined(Name),
    #[error("an earlier source puts things of another kind in the section `{}`", .0.escape_ascii())]
    Section(Name),
    #[error(
        "it would move ahead of {other}, which changes `{}`\nhelp: name the sources one after another",
        what.escape_ascii()
    )]
    Order { other: String, what: Name },
    #[error("its module flag `{0}` differs from that of an earlier source")]
    ModuleFlag(String),
}

/// An input of the link.
pub(super) enum Neighbour {
    Source(usize),
    /// Without symbols, it may hold anything.
    Other {
        name: String,
        symbols: Option<Box<Symbols>>,
    },
}

/// The sources to keep apart, each with the reason. `refused` are those already known.
///
/// The module takes the place of its first source. So each later one that joins it moves ahead of whatever
/// stands between them.
pub(super) fn find(
    sources: &[Symbols],
    outside: &Outside,
    refused: &BTreeMap<usize, Hazard>,
) -> BTreeMap<usize, Hazard> {
    let (mut apart, mut merged, mut passed) = (BTreeMap::new(), None::<Symbols>, Vec::new());
    for neighbour in &outside.order {
        match neighbour {
            Neighbour::Other { name, symbols } => passed.push((name, symbols.as_deref())),
            &Neighbour::Source(position) => {
                let source = &sources[position];
                let hazard = refused.get(&position).cloned().or_else(|| redefinition(source, outside));
                let hazard = hazard.or_else(|| {
                    let merged = merged.as_ref()?;
                    let moves = || passed.iter().find_map(|&(name, other)| reordering(source, name, other));
                    conflict(source, merged, outside).or_else(moves)
                });
                match hazard {
                    Some(hazard) => {
                        apart.insert(position, hazard);
                        passed.push((&outside.source_names[position], Some(source)));
                    }
                    None => merged.get_or_insert_default().absorb(source),
                }
            }
        }
        if merged.is_none() {
            passed.clear();
        }
    }
    apart
}

fn redefinition(source: &Symbols, outside: &Outside) -> Option<Hazard> {
    let mut definitions = source.definitions.iter();
    definitions
        .find(|(name, it)| outside.redefines(name, it))
        .map(|(name, _)| Hazard::Redefined(name.clone()))
}

fn conflict(source: &Symbols, merged: &Symbols, outside: &Outside) -> Option<Hazard> {
    for (name, definition) in &source.definitions {
        let other = merged.definitions.get(name);
        if definition.strength == Strength::Strong && other.is_some_and(|it| it.strength == Strength::Strong)
        {
            return Some(Hazard::Duplicate(name.clone()));
        }
        // LLVM would inline it into a source that, alone, has to ask the dynamic linker.
        if outside.may_override(name, definition) && (merged.uses(name) || other.is_some()) {
            return Some(Hazard::Preemptible(name.clone()));
        }
    }
    let is_preemptible =
        |name: &&Name| merged.definitions.get(*name).is_some_and(|it| outside.may_override(name, it));
    let mut used = source.imports.iter().chain(&source.weak_imports).chain(source.definitions.keys());
    if let Some(name) = used.find(is_preemptible) {
        return Some(Hazard::Preemptible(name.clone()));
    }
    if let Some(name) = captured_by(source, merged).or_else(|| captured_by(merged, source)) {
        return Some(Hazard::Assembly(name.clone()));
    }
    let inlined =
        |one: &Symbols, other: &Symbols| one.never_inlined.iter().find(|name| other.uses(name)).cloned();
    if let Some(name) = inlined(source, merged).or_else(|| inlined(merged, source)) {
        return Some(Hazard::Inlined(name));
    }
    for (section, &members) in &source.arrays {
        if merged.arrays.get(section).is_some_and(|&other| other != members || members == Members::Mixed) {
            return Some(Hazard::Section(section.clone()));
        }
    }
    None
}

/// A name in the assembly of `one` that `other` would get in the way of.
fn captured_by<'a>(one: &'a Symbols, other: &Symbols) -> Option<&'a Name> {
    let assembly = &one.assembly;
    let is_defined =
        |name: &&Name| other.definitions.contains_key(*name) || other.assembly.defined.contains(*name);
    (assembly.private.iter().find(|name| other.has(name)))
        .or_else(|| assembly.mentioned.union(&assembly.defined).find(|name| other.locals.contains(*name)))
        .or_else(|| assembly.defined.iter().find(is_defined))
}

/// The order of two objects decides that of their entries in a section, and which weak definition wins.
fn reordering(source: &Symbols, other_name: &str, other: Option<&Symbols>) -> Option<Hazard> {
    let section =
        source.arrays.keys().find(|section| other.is_none_or(|it| it.arrays.contains_key(*section)));
    let rival = source.definitions.iter().find(|(name, definition)| match other {
        Some(other) => definition.strength != Strength::Mergeable && other.definitions.contains_key(*name),
        None => definition.strength == Strength::Weak,
    });
    let what = section.or(rival.map(|(name, _)| name))?;
    Some(Hazard::Order { other: other_name.to_owned(), what: what.clone() })
}
