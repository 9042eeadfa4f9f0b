//! Whether one function's code means the same as a part of another.

use itertools::Itertools;

use super::may_call_by_name;
use crate::ir::{Context, GlobalId};

/// Attributes in which a callee may differ from the function that it becomes a part of, by how they start.
const HARMLESS: &[&str] = &[
    "alwaysinline",
    "argmemonly",
    "cold",
    "hot",
    "inaccessiblemem",
    "inlinehint",
    "memory",
    "mustprogress",
    "nocallback",
    "nofree",
    "noinline",
    "nonlazybind",
    "norecurse",
    "noreturn",
    "nosync",
    "nounwind",
    "readnone",
    "readonly",
    "speculatable",
    "uwtable",
    "willreturn",
    "writeonly",
    "\"fnspec\"",
];

/// Code before the place `last_type` in the text may not use every struct.
pub(crate) fn may_become_part_of(
    context: &Context,
    root: GlobalId,
    callee: GlobalId,
    last_type: u32,
) -> bool {
    let texts = |function: GlobalId| {
        context.attributes.texts(context[function].attrs).map(|it| context.symbols.get(it))
    };
    let must_progress = |function| texts(function).any(|it| it == b"mustprogress");
    let is_harmless = |text: &[u8]| HARMLESS.iter().any(|it| text.starts_with(it.as_bytes()));
    let settings = |function| texts(function).filter(|text| !is_harmless(text)).sorted().dedup();
    (context[root].offset >= last_type || context[root].offset >= context[callee].offset)
        && context[root].section == context[callee].section
        && may_call_by_name(context, root, callee)
        && (context[root].attrs == context[callee].attrs
            || (settings(root).eq(settings(callee)) && must_progress(root) <= must_progress(callee)))
}
