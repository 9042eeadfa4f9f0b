//! Keeps constructors in their order.
//!
//! LLVM runs a constructor at compile time if it can, and so ahead of those that it cannot. Once the sources
//! are merged and hidden, it can run one that reads what an earlier source's constructor would have set. An empty piece
//! of assembly stops that, in just the constructors that LLVM could not have run before.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use fnspec::Linkage;
use fnspec::view::{Global, GlobalKind, View};
use itertools::Itertools;
use memchr::memmem;

use super::references::references;
use super::symbols::{self, Names};

const BARRIER: &[u8] = b"  call void asm sideeffect \"\", \"\"()\n";

#[derive(Debug)]
pub struct Constructor {
    /// As the text has it, with its `@`.
    spelling: String,
    /// The symbols that it leads to and that another source may define.
    imports: Names,
}

pub(super) fn list(view: View<'_>) -> Vec<Constructor> {
    let listed = view.global("llvm.global_ctors").map(references).unwrap_or_default();
    let mut known = HashMap::new();
    let constructor =
        |function: Global<'_>| Constructor { spelling: function.to_string(), imports: Names::new() };
    let functions = listed.into_iter().filter(|it| matches!(it.kind(), GlobalKind::Function(_)));
    let mut constructors = Vec::new();
    for function in functions.filter(|function| !function.is_declaration()) {
        let (mut found, mut seen, mut pending) =
            (constructor(function), HashSet::from([function]), vec![function]);
        while let Some(global) = pending.pop() {
            if is_beyond_llvm(global) {
                found.imports.extend(symbols::name_of(global));
            }
            let next: &Vec<_> = known.entry(global).or_insert_with(|| references(global));
            pending.extend(next.iter().filter(|&&other| seen.insert(other)));
        }
        constructors.push(found);
    }
    constructors
}

/// Whether LLVM, in the source alone, must take it that another object has the definition.
fn is_beyond_llvm(global: Global<'_>) -> bool {
    let is_mutable = matches!(global.kind(), GlobalKind::Variable(variable) if !variable.is_constant());
    match global.linkage() {
        Linkage::External | Linkage::Internal | Linkage::Private => global.is_declaration(),
        Linkage::LinkOnceOdr | Linkage::WeakOdr => is_mutable,
        _ => true,
    }
}

/// Puts a barrier in each constructor that leads to one of `defined`. Needs the text as clang prints it.
pub(super) fn pin<'a>(text: &'a [u8], constructors: &[Constructor], defined: &Names) -> Cow<'a, [u8]> {
    let pinned = constructors.iter().filter(|constructor| !constructor.imports.is_disjoint(defined));
    let heads = pinned.map(|constructor| format!(" {}(", constructor.spelling)).collect_vec();
    if heads.is_empty() {
        return text.into();
    }
    let (mut edited, mut is_due) = (Vec::new(), false);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        if line.starts_with(b"define ") {
            is_due = heads.iter().any(|head| memmem::find(line, head.as_bytes()).is_some());
        } else if is_due && line.starts_with(b"  ") {
            edited.extend(BARRIER);
            is_due = false;
        }
        edited.extend(line);
    }
    edited.into()
}
