//! The symbols that the back end, the linker or a runtime uses, though no instruction or initializer names them.
//!
//! Each must stay as visible as it is, and counts as called, read and written out of sight.

use ahash::AHashSet;
use itertools::Itertools;

use super::named_metadata::named_metadata;
use super::{globals_named_by, named_in_assembly};
use crate::ir::{AttrKind, Context, GlobalId, Module};
use crate::text::lexer::{Lexer, TokenKind};

/// String attributes that nearly every function has, and whose values are no symbols, though `all` or
/// `generic` may spell one.
const SETTINGS: [&[u8]; 7] = [
    b"denormal-fp-math",
    b"denormal-fp-math-f32",
    b"fnspec",
    b"frame-pointer",
    b"target-cpu",
    b"target-features",
    b"tune-cpu",
];

/// What stands between the symbols in a list of vector variants, or in an option of the linker.
const SEPARATORS: &[u8] = b" ,()=:\"";

/// May have repeats.
pub(crate) fn used_implicitly(module: &Module) -> Vec<GlobalId> {
    let context = &module.context;
    let mut used = module.globals().filter(|&id| is_used_by_its_header(context, id)).collect_vec();
    used.extend(named_in_strings(module));
    used.extend(named_in_assembly(module));
    used.extend(owners_of_counters(module));
    used
}

/// The globals that an attribute or a module flag spells.
pub(crate) fn named_in_strings(module: &Module) -> &[GlobalId] {
    module.named_by_strings.get_or_init(|| named_by_strings(module))
}

fn is_used_by_its_header(context: &Context, id: GlobalId) -> bool {
    context.is_in_named_section(id)
        || context.is_instrumented(id)
        || context.has_attr(id, AttrKind::WasmExportName)
        // LLVM looks these up. `__llvm_coverage_names` lists the functions that were never emitted.
        || context.name_of(id).starts_with(b"__llvm_")
}

/// Any string that spells a symbol counts, since LLVM keeps gaining attributes such as `"probe-stack"`.
fn named_by_strings(module: &Module) -> Vec<GlobalId> {
    let context = &module.context;
    let mut strings = Vec::new();
    for text in context.attributes.all_texts().unique().map(|text| context.symbols.get(text)) {
        let parts = Lexer::new(text).filter(|token| token.kind == TokenKind::String);
        let mut parts = parts.map(|token| token.content(text).into_owned());
        // OpenMP names a vector variant by a key with no value.
        if let Some(key) = parts.next().filter(|key| !SETTINGS.contains(&&**key)) {
            strings.push(parts.next().unwrap_or(key));
        }
    }
    // A flag starts with its behaviour and its key.
    let flags = named_metadata(module, "!llvm.module.flags")
        .into_iter()
        .flat_map(|it| it.resolve(&module.context).members().skip(2));
    for value in flags.chain(
        named_metadata(module, "!llvm.linker.options").into_iter().map(|it| it.resolve(&module.context)),
    ) {
        let value = value.resolve(context);
        strings.extend(value.members().chain([value]).filter_map(|it| it.metadata_string()));
    }

    let words = strings.iter().flat_map(|it| it.split(|byte| SEPARATORS.contains(byte)).chain([&**it]));
    let mut named = Vec::new();
    for word in words.filter(|word| !word.is_empty()).unique() {
        // `\01` turns off the target's own prefix, which the linker's options write out. `-u` may be joined on.
        let word = word.strip_prefix(b"\x01").or(word.strip_prefix(b"-u")).unwrap_or(word);
        let spellings = [word, &[b"\x01", word].concat(), word.strip_prefix(b"_").unwrap_or(word)];
        named.extend(spellings.into_iter().filter_map(|name| context.global_named(name)));
    }
    named.sort_unstable();
    named
}

/// The first function to name each set of profile counters. LLVM makes the counters, and the record that
/// coverage needs, from that function and its linkage. A clone comes later, and shares them.
fn owners_of_counters(module: &Module) -> Vec<GlobalId> {
    let context = &module.context;
    let is_counting = |global| context.name_of(global).starts_with(b"llvm.instrprof.");
    if !context.global_ids().any(is_counting) {
        return Vec::new();
    }
    let (mut owners, mut seen) = (Vec::new(), AHashSet::new());
    for (function, body) in module.functions() {
        if !globals_named_by(context, function, body).any(is_counting) {
            continue;
        }
        for (_, inst) in body.insts() {
            if inst.named_callee(context).is_some_and(is_counting) && seen.insert(inst.args().first()) {
                owners.push(function);
            }
        }
    }
    owners
}

/// Whether LLVM has yet to instrument the module for gcov, whose report lists the functions, lines and
/// branches that it then finds.
pub(crate) fn awaits_gcov(module: &Module) -> bool {
    let is_of_gcov = |global| module.context.name_of(global).starts_with(b"__llvm_gcov_");
    !named_metadata(module, "!llvm.gcov").is_empty() && !module.globals().any(is_of_gcov)
}
