//! Repairs attributes once a function reaches memory through a constant in place of a parameter.
//!
//! Prototypes and returned values never change here, so `returned`, `noundef` and `allocsize` stay true.

use smallvec::SmallVec;

use crate::ir::{AttrKind, Attribute, Attrs, Body, Context, GlobalId, InstId};

/// The positions of the pointer parameters that a body no longer goes through.
pub(crate) type Unhooked = SmallVec<[u32; 2]>;

/// Promises about the accesses that are made through one parameter.
const ABOUT_ACCESSES: [AttrKind; 3] = [AttrKind::NoAlias, AttrKind::Initializes, AttrKind::DeadOnUnwind];

pub(crate) fn repair_header(context: &mut Context, function: GlobalId, unhooked: &[u32]) {
    let header = context[function].as_function().expect("only functions have parameters");
    let (mut attrs, mut params) = (context[function].attrs, header.param_attrs.clone());
    if repair(context, &mut attrs, &mut params, unhooked) {
        let global = context.global_mut(function);
        global.attrs = attrs;
        global.as_function_mut().expect("only functions have parameters").param_attrs = params;
    }
}

pub(crate) fn repair_call(context: &Context, body: &mut Body, call: InstId, unhooked: &[u32]) {
    let details = body[call].as_call().expect("only calls have arguments");
    let (mut attrs, mut args) = (details.attrs, details.arg_attrs.clone());
    if repair(context, &mut attrs, &mut args, unhooked) {
        let details = body.inst_mut(call).as_call_mut().expect("only calls have arguments");
        (details.attrs, details.arg_attrs) = (attrs, args);
    }
}

/// Returns whether anything changed.
fn repair(context: &Context, function: &mut Attrs, params: &mut [Attrs], unhooked: &[u32]) -> bool {
    let mut changed = false;
    let mut update = |attrs: &mut Attrs, repaired| changed |= std::mem::replace(attrs, repaired) != repaired;
    for &position in unhooked {
        let param = &mut params[position as usize];
        update(param, context.attributes.without(*param, &ABOUT_ACCESSES));
    }
    if !unhooked.is_empty() {
        update(function, widen_memory(context, *function));
    }
    changed
}

/// Allows for all memory what `attrs` allows for the memory of arguments.
fn widen_memory(context: &Context, attrs: Attrs) -> Attrs {
    let attributes = &context.attributes;
    let attrs = attributes.without(attrs, &[AttrKind::ArgMemOnly, AttrKind::InaccessibleMemOrArgMemOnly]);
    let Some(effects) = attributes.text(attrs, AttrKind::Memory).map(|text| context.symbols.get(text)) else {
        return attrs;
    };
    let mentions = |word: &str| memchr::memmem::find(effects, word.as_bytes()).is_some();
    if !mentions(":") {
        return attrs;
    }
    let unrestricted = attributes.without(attrs, &[AttrKind::Memory]);
    if mentions("write") {
        return unrestricted;
    }
    let text = context.symbols.intern(b"memory(read)");
    attributes.with(unrestricted, Attribute::Single { kind: Some(AttrKind::Memory), text, ty: None })
}
