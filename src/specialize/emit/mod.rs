//! Carries out a plan: copies and folds the clones, and redirects the calls.

mod counts;
mod debug_info;

use std::sync::Arc;

use itertools::Itertools;

pub(super) use self::counts::CountedCalls;
use self::debug_info::give_own_debug_info;
use super::select::CloneKind;
use crate::analysis::{References, globals_named_by};
use crate::ir::{AttrKind, Body, ConstKind, Context, Global, GlobalId, GlobalKind, InstId, Module, Name};
use crate::rewrite::{self, Renumbering, Unhooked};
use crate::solver::{Evaluator, Lattice, Solution};
use crate::support::SharedString;
use crate::text;

/// A clone to write, or an original to change. It does not borrow the module.
#[derive(Debug)]
pub(super) struct Edit {
    pub(super) function: GlobalId,
    /// `None` for the original.
    pub(super) new_clone: Option<NewClone>,
    /// What is written in place of the function's own body. The rest is then about this.
    pub(super) unfolded: Option<Body>,
    /// `None` if there is nothing new to fold.
    pub(super) solution: Option<Arc<Solution>>,
    pub(super) redirects: Redirects,
}

/// Calls, and the position among the edits of the clone that each goes to.
type Redirects = Vec<(InstId, usize)>;

#[derive(Debug, Clone)]
pub(super) struct NewClone {
    pub(super) name: Vec<u8>,
    /// The same, for a report.
    pub(super) display_name: SharedString,
}

/// A clone in the module.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Written {
    pub(crate) clone: GlobalId,
    pub(crate) original: GlobalId,
}

#[derive(Debug)]
struct FoldedClone {
    original: GlobalId,
    name: Vec<u8>,
    kind: CloneKind,
    /// The one until it is in the module, and the other from then on.
    body: Option<Body>,
    global: Option<GlobalId>,
    /// The repairs that a call of it needs.
    unhooked: Unhooked,
    redirects: Redirects,
}

/// A plan whose bodies are folded, and whose clones are yet to be added to the module.
#[derive(Debug, Default)]
pub(super) struct Emission {
    clones: Vec<FoldedClone>,
    originals: Vec<(GlobalId, Redirects)>,
    unfolded_in_place: Vec<GlobalId>,
}

impl Emission {
    /// Needs the clones first among `edits`. Folds the originals, once the clones have been copied from them.
    pub(super) fn new(
        module: &mut Module,
        references: &References,
        lattice: &Lattice,
        mut edits: Vec<Edit>,
    ) -> Self {
        let work = edits.iter().map(|edit| module.bodies[edit.function].inst_count()).sum();
        let originals = edits.split_off(edits.partition_point(|edit| edit.new_clone.is_some()));
        let evaluator = Evaluator { context: &module.context, references, lattice };
        let mut clones = module.workers.map(edits, work, |mut edit| {
            let (original, kind) = (
                edit.function,
                if edit.unfolded.is_some() { CloneKind::Unfolded } else { CloneKind::Copied },
            );
            let (body, unhooked) = edit.fold(evaluator, || {
                let mut body = module.bodies[original].clone();
                body.set_source(None);
                body
            });
            let name = edit.new_clone.expect("the clones come first").name;
            FoldedClone {
                original,
                name,
                kind,
                body: Some(body),
                global: None,
                unhooked,
                redirects: edit.redirects,
            }
        });
        let has_labels = |body: &Body| body.blocks().iter().any(|&block| body[block].address_taken);
        let unfolded_in_place =
            originals.iter().filter(|it| it.unfolded.is_some()).map(|it| it.function).collect();
        let unlabelled = originals
            .iter()
            .filter(|edit| edit.unfolded.is_some() && has_labels(&module.bodies[edit.function]));
        let unlabelled = unlabelled.map(|edit| edit.function).collect_vec();
        let originals = originals
            .into_iter()
            .map(|edit| (module.bodies.remove(edit.function).expect("an edit is of a definition"), edit));
        let folded = module
            .workers
            .map(originals.collect(), work, |(body, mut edit)| (edit.fold(evaluator, || body).0, edit));
        let originals = folded.into_iter().map(|(body, edit)| {
            module.bodies.insert(edit.function, body);
            (edit.function, edit.redirects)
        });
        let originals = originals.collect();
        for function in unlabelled {
            renumber_labels(module, &mut clones, function);
        }
        Self { clones, originals, unfolded_in_place }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.clones.is_empty() && self.originals.is_empty()
    }

    /// The originals that have changed, or will.
    pub(super) fn edited(&self) -> impl Iterator<Item = GlobalId> {
        self.originals.iter().map(|&(function, _)| function)
    }

    /// Adds the clones of one kind, and redirects each call whose two ends are then in the module.
    ///
    /// Leaves them sharing the metadata of their originals: see [`separate_metadata`].
    pub(super) fn add_clones(&mut self, module: &mut Module, kind: CloneKind) -> Vec<Written> {
        let mut written = Vec::new();
        for clone in self.clones.iter_mut().filter(|clone| clone.kind == kind) {
            let global = add_header(&mut module.context, clone.original, &clone.name);
            rewrite::repair_header(&mut module.context, global, &clone.unhooked);
            module.bodies.insert(global, clone.body.take().expect("a clone is added once"));
            clone.global = Some(global);
            written.push(Written { clone: global, original: clone.original });
        }
        if written.is_empty() {
            return written;
        }
        module.place_after(written.iter().map(|written| (written.original, written.clone)));
        let clones = self
            .clones
            .iter()
            .filter_map(|clone| Some((clone.global?, &clone.redirects, clone.kind == kind)));
        for (caller, redirects, is_new) in
            clones.chain(self.originals.iter().map(|(function, redirects)| (*function, redirects, false)))
        {
            let body = &mut module.bodies[caller];
            for &(call, target) in redirects {
                let target = &self.clones[target];
                if let Some(global) =
                    target.global.filter(|_| body.contains(call) && (is_new || target.kind == kind))
                {
                    rewrite::set_callee(&module.context, body, call, global);
                    rewrite::repair_call(&module.context, body, call, &target.unhooked);
                }
            }
        }
        written
    }

    /// The originals whose instructions have all got new keys.
    pub(super) fn unfolded_in_place(&self) -> &[GlobalId] {
        &self.unfolded_in_place
    }
}

impl Edit {
    /// `own` gives the function's body, or a copy of it.
    fn fold(&mut self, evaluator: Evaluator<'_>, own: impl FnOnce() -> Body) -> (Body, Unhooked) {
        let is_unfolded = self.unfolded.is_some();
        let mut body = self.unfolded.take().unwrap_or_else(own);
        let Some(solution) = self.solution.take() else { return (body, Unhooked::new()) };
        let unhooked = rewrite::apply_facts(evaluator, self.function, &mut body, &solution.facts);
        if is_unfolded {
            rewrite::merge_straight_lines(&mut body);
            rewrite::rotate_loops(evaluator.context, &mut body);
        }
        (body, unhooked)
    }
}

/// For a function that has been unfolded in place.
fn renumber_labels(module: &mut Module, clones: &mut [FoldedClone], function: GlobalId) {
    let mut renumbering = Renumbering::new(function);
    for global in module.globals().collect_vec() {
        let context = &module.context;
        if let Some(body) = module.bodies.get_mut(global) {
            if globals_named_by(context, global, body).any(|named| named == function) {
                renumbering.in_body(context, body);
            }
        } else if let Some(old) = context[global].as_variable().and_then(|variable| variable.initializer)
            && let Some(new) = renumbering.in_constant(context, old)
            && let GlobalKind::Variable(variable) = &mut module.context.global_mut(global).kind
        {
            variable.initializer = Some(new);
        }
    }
    for body in clones.iter_mut().filter_map(|clone| clone.body.as_mut()) {
        renumbering.in_body(&module.context, body);
    }
}

pub(crate) fn add_header(context: &mut Context, original: GlobalId, name: &[u8]) -> GlobalId {
    let original = &context[original];
    let address_type = context.constants.ty(original.address);
    let mut header = Global {
        name: Name::Text(context.symbols.intern(name)),
        spelling: context.symbols.intern(&text::spell_name(b'@', name)),
        // These identify the original, to indirect calls and to profiles.
        attachments: context
            .without_attachments(original.attachments, &["type", "kcfi_type", "guid", "prof"]),
        attrs: context.attributes.without(original.attrs, &[AttrKind::WasmExportName]),
        named_by_text: false,
        source: None,
        ..original.clone()
    };
    header.make_internal();
    context.add_global(|constants, id| Global {
        address: constants.intern(address_type, ConstKind::Global(id)),
        ..header
    })
}

/// Gives a clone its own debug information, and drops the original's counts of calls.
pub(crate) fn separate_metadata(module: &mut Module, clone: GlobalId) {
    let (context, body) = (&mut module.context, &mut module.bodies[clone]);
    let counted = body.insts().filter(|(_, inst)| inst.as_call().is_some() && !inst.is_terminator());
    let counted = counted.filter(|(_, call)| text::call_count(context, call.attachments).is_some());
    for call in counted.map(|(id, _)| id).collect_vec() {
        body.inst_mut(call).attachments = context.without_attachments(body[call].attachments, &["prof"]);
    }
    let attachments = give_own_debug_info(context, context[clone].attachments, body);
    context.global_mut(clone).attachments = attachments;
}
