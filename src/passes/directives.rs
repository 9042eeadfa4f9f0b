//! Reads `--always`, `--never`, `--allocator` and the attribute `"fnspec"`.

use std::fmt;

use ahash::AHashMap;
use itertools::Itertools;

use super::{OptimizeError, Options};
use crate::ir::{AttrKind, GlobalId, Module};
use crate::specialize::Directive;
use crate::support::names;
use crate::text::InputError;

pub(super) fn from_attributes(module: &Module) -> Result<AHashMap<GlobalId, Directive>, InputError> {
    let (context, mut directives) = (&module.context, AHashMap::new());
    for (function, _) in module.functions() {
        let Some(text) = context.attributes.text(context[function].attrs, AttrKind::Fnspec) else { continue };
        let directive = match context.symbols.get(text) {
            br#""fnspec"="always""# => Directive::Always,
            br#""fnspec"="never""# => Directive::Never,
            other => {
                let message = format!(
                    r#"`@{}` has the attribute `{}`; write `"fnspec"="always"` or `"fnspec"="never"`"#,
                    context.display_name(function),
                    String::from_utf8_lossy(other)
                );
                return Err(InputError::at(&context.source, context[function].offset, message));
            }
        };
        directives.insert(function, directive);
    }
    Ok(directives)
}

/// An option wins over an attribute, and `never` over `always`.
pub(super) fn resolve(
    module: &Module,
    options: &Options,
) -> Result<AHashMap<GlobalId, Directive>, OptimizeError> {
    let (context, mut directives) = (&module.context, from_attributes(module)?);
    if options.always.is_empty() && options.never.is_empty() {
        return Ok(directives);
    }
    let functions = module.functions().map(|(function, _)| function).collect_vec();
    let symbols = functions.iter().map(|&function| context.display_name(function)).collect_vec();
    for (patterns, directive) in [(&options.always, Directive::Always), (&options.never, Directive::Never)] {
        for pattern in patterns {
            let selected = super::UnknownFunction::unless_selected(&symbols, pattern)?;
            directives.extend(selected.into_iter().map(|position| (functions[position], directive)));
        }
    }
    Ok(directives)
}

/// The functions that `--profile-exclude` names.
pub(super) fn excluded(module: &Module, options: &Options) -> Result<Vec<GlobalId>, UnknownFunction> {
    let functions = module
        .functions()
        .map(|(function, _)| function)
        .filter(|_| !options.profile_exclude.is_empty())
        .collect_vec();
    let symbols = functions.iter().map(|&function| module.context.display_name(function)).collect_vec();
    let selected =
        options.profile_exclude.iter().map(|pattern| UnknownFunction::unless_selected(&symbols, pattern));
    selected.flatten_ok().map_ok(|position| functions[position]).collect()
}

/// The functions, declared or defined, that `--allocator` names.
pub(super) fn allocators(module: &Module, options: &Options) -> Vec<GlobalId> {
    if options.allocators.is_empty() {
        return Vec::new();
    }
    let (functions, symbols) = all_functions(module);
    // A front end passes the same options for every module, and not all of those allocate.
    let selected = options.allocators.iter().flat_map(|pattern| names::select(&symbols, pattern));
    selected.map(|position| functions[position]).collect()
}

pub(super) fn unmatched_allocators(module: &Module, options: &Options) -> Vec<UnmatchedAllocator> {
    if options.allocators.is_empty() {
        return Vec::new();
    }
    let (_, symbols) = all_functions(module);
    let unmatched =
        options.allocators.iter().unique().filter(|pattern| names::select(&symbols, pattern).is_empty());
    unmatched
        .map(|pattern| UnmatchedAllocator {
            name: pattern.clone(),
            suggestions: names::suggest(&symbols, pattern),
        })
        .collect()
}

/// Declared or defined, and their symbols.
fn all_functions(module: &Module) -> (Vec<GlobalId>, Vec<String>) {
    let functions = module.globals().filter(|&global| module.context[global].as_function().is_some());
    functions.map(|function| (function, module.context.display_name(function))).unzip()
}

/// A name in [`Options::allocators`] that no declared or defined function has. It displays as a warning.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnmatchedAllocator {
    /// As it was given.
    pub name: String,
    /// The nearest names, best first.
    pub suggestions: Vec<String>,
}

impl fmt::Display for UnmatchedAllocator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, suggestions) = (names::printable(&self.name), did_you_mean(&self.suggestions));
        write!(f, "--allocator `{name}` matches no function in the module{suggestions}")
    }
}

/// A name that no defined function has.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the module defines no function `{}`{}", names::printable(.name), did_you_mean(.suggestions))]
#[non_exhaustive]
pub struct UnknownFunction {
    /// As it was given.
    pub name: String,
    /// The nearest names, best first.
    pub suggestions: Vec<String>,
}

impl UnknownFunction {
    /// The positions of the symbols that `pattern` means, of which there is at least one.
    pub(crate) fn unless_selected<S: AsRef<str>>(symbols: &[S], pattern: &str) -> Result<Vec<usize>, Self> {
        let selected = names::select(symbols, pattern);
        if selected.is_empty() {
            return Err(Self { name: pattern.to_owned(), suggestions: names::suggest(symbols, pattern) });
        }
        Ok(selected)
    }
}

fn did_you_mean(suggestions: &[String]) -> String {
    if suggestions.is_empty() {
        return String::new();
    }
    let names = suggestions.iter().map(|name| format!("`{}`", names::printable(name)));
    format!("; did you mean {}?", names.format(" or "))
}
