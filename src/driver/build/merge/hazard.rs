//! What would make a source mean something else in one module with the others.

use std::collections::BTreeMap;

use super::Source;
use super::environment::Environment;
use super::symbols::{Members, Name, Strength, Symbols};

#[derive(Debug, Clone, thiserror::Error)]
pub enum Hazard {
    #[error("the linker replaces, wraps or renames its `{}`", .0.escape_ascii())]
    Redefined(Name),
    #[error("its static `{}` would take the calls that LLVM adds to other sources", .0.escape_ascii())]
    Shadows(Name),
    #[error("it and an earlier source both have assembly at the top level")]
    TopLevelAssembly,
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
    Object {
        name: String,
        symbols: Symbols,
    },
    /// One that the linker searches only for the files before it. `spare` is what it has not taken.
    Archive {
        name: String,
        spare: Symbols,
    },
    /// It may hold anything.
    Unknown {
        name: String,
    },
}

/// The same, as a later source sees it.
#[derive(Clone, Copy)]
enum Passed<'a> {
    Object(&'a Symbols),
    Archive(&'a Symbols),
    Unknown,
}

/// The sources to keep apart, each with the reason. `refused` are those already known.
///
/// The module takes the place of its first source. So each later one that joins it moves ahead of whatever
/// stands between them.
pub(super) fn find(
    paths: &[Source],
    sources: &[Symbols],
    environment: &Environment,
    refused: &BTreeMap<usize, Hazard>,
) -> BTreeMap<usize, Hazard> {
    let (mut apart, mut merged, mut passed) = (BTreeMap::new(), None::<Symbols>, Vec::new());
    for neighbour in &environment.order {
        match neighbour {
            Neighbour::Object { name, symbols } => passed.push((name.clone(), Passed::Object(symbols))),
            Neighbour::Archive { name, spare } => passed.push((name.clone(), Passed::Archive(spare))),
            Neighbour::Unknown { name } => passed.push((name.clone(), Passed::Unknown)),
            &Neighbour::Source(position) => {
                let source = &sources[position];
                let hazard = refused.get(&position).cloned().or_else(|| redefinition(source, environment));
                let hazard = hazard.or_else(|| shadowing(source).filter(|_| sources.len() > 1));
                let hazard = hazard.or_else(|| {
                    let merged = merged.as_ref()?;
                    let moves = || passed.iter().find_map(|(name, other)| reordering(source, name, *other));
                    conflict(source, merged, environment).or_else(moves)
                });
                match hazard {
                    Some(hazard) => {
                        apart.insert(position, hazard);
                        passed.push((paths[position].path.display().to_string(), Passed::Object(source)));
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

fn redefinition(source: &Symbols, environment: &Environment) -> Option<Hazard> {
    let mut definitions = source.definitions.iter();
    definitions
        .find(|(name, it)| environment.redefines(name, it))
        .map(|(name, _)| Hazard::Redefined(name.clone()))
}

fn shadowing(source: &Symbols) -> Option<Hazard> {
    source.locals.iter().find(|name| fnspec::is_c_library_symbol(name)).cloned().map(Hazard::Shadows)
}

fn conflict(source: &Symbols, merged: &Symbols, environment: &Environment) -> Option<Hazard> {
    for (name, definition) in &source.definitions {
        let other = merged.definitions.get(name);
        if definition.strength == Strength::Strong && other.is_some_and(|it| it.strength == Strength::Strong)
        {
            return Some(Hazard::Duplicate(name.clone()));
        }
        // LLVM would inline it into a source that, alone, has to ask the dynamic linker.
        if environment.may_override(name, definition) && (merged.uses(name) || other.is_some()) {
            return Some(Hazard::Preemptible(name.clone()));
        }
    }
    let is_preemptible =
        |name: &&Name| merged.definitions.get(*name).is_some_and(|it| environment.may_override(name, it));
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
    (source.assembly.has_state && merged.assembly.has_state).then_some(Hazard::TopLevelAssembly)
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
/// Ahead of an archive, a source would draw members from it.
fn reordering(source: &Symbols, other_name: &str, other: Passed<'_>) -> Option<Hazard> {
    let (mut sections, mut definitions) = (source.arrays.keys(), source.definitions.iter());
    let what = match other {
        Passed::Object(other) => {
            let rival = definitions.find(|(name, it)| {
                it.strength != Strength::Mergeable && other.definitions.contains_key(*name)
            });
            sections.find(|section| other.arrays.contains_key(*section)).or(rival.map(|(name, _)| name))
        }
        Passed::Archive(spare) => source.imports.iter().find(|name| spare.definitions.contains_key(*name)),
        Passed::Unknown => sections
            .next()
            .or(definitions.find(|(_, it)| it.strength == Strength::Weak).map(|(name, _)| name)),
    };
    Some(Hazard::Order { other: other_name.to_owned(), what: what?.clone() })
}
