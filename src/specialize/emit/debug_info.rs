//! Gives a clone debug information of its own, since LLVM lets no two functions share a subprogram.
//!
//! From the body, a walk follows the kinds of node that can belong to one function. Of those that it
//! finds, it copies the ones that lead to the old subprogram or to an assignment id. Units, other
//! subprograms and all types but those of variable-length arrays stay shared.

use ahash::AHashMap;
use itertools::Itertools;

use crate::ir::{Attachment, Attachments, Body, ConstKind, Context, DebugArg, Metadata, NodeId, Op, Value};
use crate::support::Lists;
use crate::text::metadata::{self, Node};

/// The attachments of an instruction, beside its location, that may hold debug information.
const LOCAL_ATTACHMENTS: [&str; 2] = ["llvm.loop", "DIAssignID"];

/// Takes a fresh copy of a function's body and the function's attachments, and returns the clone's.
pub(super) fn give_own_debug_info(
    context: &mut Context,
    attachments: Attachments,
    body: &mut Body,
) -> Attachments {
    let subprogram = match context.attachment(attachments, "dbg") {
        Some(Metadata::Node(id)) => Some((id, subprogram_for_clone(context, id))),
        _ => None,
    };
    let mut walk = Walk { context, subprogram, nodes: Vec::new(), positions: AHashMap::new() };
    if let Some((id, _)) = walk.subprogram {
        walk.position(id);
    }
    edit_metadata(context, body, |metadata| {
        walk.start_at(metadata);
        metadata
    });
    let owned = walk.find_owned();
    if owned.is_empty() {
        return attachments;
    }
    let numbered = owned.iter().enumerate().map(|(later, &id)| Some((id, context.metadata.upcoming(later)?)));
    let Some(copies) = numbered.collect::<Option<AHashMap<_, _>>>() else {
        // The numbers for nodes have run out.
        return strip(context, attachments, body);
    };
    let copy_of = |id| copies.get(&id).copied();
    let texts = owned.iter().map(|&id| walk.node(id).with_references(copy_of)).collect_vec();
    texts.into_iter().for_each(|text| context.metadata.add(text.into()));

    let context = &*context;
    let redirect = |metadata| match metadata {
        Metadata::Node(id) => Metadata::Node(copy_of(id).unwrap_or(id)),
        Metadata::Inline(_) => {
            let node = Node::of(context, metadata);
            if !node.references().any(|id| copies.contains_key(&id)) {
                return metadata;
            }
            Metadata::Inline(context.symbols.intern(&node.with_references(copy_of)))
        }
    };
    edit_metadata(context, body, redirect);
    edit_attachments(context, attachments, &["dbg"], redirect)
}

/// The old subprogram, less the local types and static variables that it retains: a subprogram may
/// retain only what is in its own scope, and those stay in the old one's.
fn subprogram_for_clone(context: &Context, id: NodeId) -> Vec<u8> {
    let subprogram = Node::of(context, Metadata::Node(id));
    let retained =
        subprogram.field("retainedNodes").into_iter().flat_map(|list| list.resolve(context).members());
    let is_copied = |member: &Node| {
        matches!(member.resolve(context).kind(), Some(b"DILocalVariable" | b"DILabel" | b"DIImportedEntity"))
    };
    let kept = retained.filter(is_copied).map(Node::text).collect_vec().join(&b", "[..]);
    let text = subprogram.with_field("retainedNodes", &[b"!{", &*kept, b"}"].concat());
    // A clone has its original's name in a debugger, but ignores or lacks some parameters.
    metadata::uncallable(context, Node::new(&text)).unwrap_or(text)
}

/// Whether a node is of a kind that can belong to one function.
fn can_be_local(node: Node) -> bool {
    match node.kind() {
        None | Some(b"DILocation" | b"DILexicalBlock" | b"DILexicalBlockFile") => true,
        Some(b"DILocalVariable" | b"DILabel" | b"DIImportedEntity") => true,
        // The type of a variable-length array names the variable that holds its length.
        Some(b"DISubrange" | b"DIGenericSubrange") => true,
        Some(b"DICompositeType" | b"DIDerivedType") if !node.is_distinct() => {
            node.field("tag").is_some_and(|tag| {
                matches!(tag.text(), b"DW_TAG_array_type" | b"DW_TAG_pointer_type" | b"DW_TAG_const_type")
            })
        }
        Some(_) => false,
    }
}

struct Walk<'a> {
    context: &'a Context,
    /// The old subprogram, and the text that its copy is made from.
    subprogram: Option<(NodeId, Vec<u8>)>,
    /// In the order in which they were found, which fixes the numbers of the copies.
    nodes: Vec<NodeId>,
    positions: AHashMap<NodeId, u32>,
}

impl Walk<'_> {
    fn node(&self, id: NodeId) -> Node<'_> {
        match &self.subprogram {
            Some((subprogram, text)) if *subprogram == id => Node::new(text),
            _ => Node::of(self.context, Metadata::Node(id)),
        }
    }

    fn position(&mut self, id: NodeId) -> u32 {
        *self.positions.entry(id).or_insert_with(|| {
            self.nodes.push(id);
            self.nodes.len() as u32 - 1
        })
    }

    fn start_at(&mut self, metadata: Metadata) {
        match metadata {
            Metadata::Node(id) => _ = self.position(id),
            Metadata::Inline(_) => {
                Node::of(self.context, metadata).references().for_each(|id| _ = self.position(id))
            }
        }
    }

    /// The nodes that the clone needs copies of.
    fn find_owned(&mut self) -> Vec<NodeId> {
        let (mut pending, mut edges, mut references) = (Vec::new(), Vec::new(), Vec::new());
        let mut next = 0;
        while let Some(&id) = self.nodes.get(next as usize) {
            let node = self.node(id);
            let is_subprogram = self.subprogram.as_ref().is_some_and(|&(subprogram, _)| subprogram == id);
            if is_subprogram || node.kind() == Some(b"DIAssignID") {
                pending.push(next);
            }
            if is_subprogram || can_be_local(node) {
                references.extend(node.references());
            }
            edges.extend(references.drain(..).map(|target| (self.position(target), next)));
            next += 1;
        }
        let users = Lists::new(self.nodes.len(), &edges);
        let mut is_owned = vec![false; self.nodes.len()];
        while let Some(position) = pending.pop() {
            if !std::mem::replace(&mut is_owned[position as usize], true) {
                pending.extend(users.get(position as usize));
            }
        }
        self.nodes.iter().zip(is_owned).filter_map(|(&id, is_owned)| is_owned.then_some(id)).collect()
    }
}

/// Passes all the metadata in a body that may be debug information through `edit`, in program order.
fn edit_metadata(context: &Context, body: &mut Body, mut edit: impl FnMut(Metadata) -> Metadata) {
    for id in body.insts().map(|(id, _)| id).collect_vec() {
        let inst = body.inst_mut(id);
        inst.location = inst.location.map(&mut edit);
        inst.attachments = edit_attachments(context, inst.attachments, &LOCAL_ATTACHMENTS, &mut edit);
        match &mut inst.op {
            Op::Debug(debug) => {
                for arg in &mut debug.args {
                    if let DebugArg::Metadata(metadata) = arg {
                        *metadata = edit(*metadata);
                    }
                }
            }
            Op::Call(_) => {
                for operand in &mut inst.operands {
                    if let Value::Const(constant) = operand
                        && let ConstKind::Metadata(metadata) = *context.constants.kind(*constant)
                    {
                        let ty = context.constants.ty(*constant);
                        *constant = context.constants.intern(ty, ConstKind::Metadata(edit(metadata)));
                    }
                }
            }
            _ => {}
        }
    }
}

fn edit_attachments(
    context: &Context,
    list: Attachments,
    kinds: &[&str],
    mut edit: impl FnMut(Metadata) -> Metadata,
) -> Attachments {
    let is_chosen = |attachment: &Attachment| {
        kinds.iter().any(|kind| context.symbols.get(attachment.kind) == kind.as_bytes())
    };
    let old = context.metadata.attachments(list);
    if !old.iter().any(is_chosen) {
        return list;
    }
    let mut new = old.to_vec();
    for attachment in new.iter_mut().filter(|attachment| is_chosen(attachment)) {
        attachment.node = edit(attachment.node);
    }
    context.metadata.intern_attachments(&new)
}

/// Leaves the clone with no debug information, which is valid too.
fn strip(context: &Context, attachments: Attachments, body: &mut Body) -> Attachments {
    body.retain_insts(|_, inst| !inst.is_debug());
    for id in body.insts().map(|(id, _)| id).collect_vec() {
        let inst = body.inst_mut(id);
        inst.location = None;
        inst.attachments = context.without_attachments(inst.attachments, &LOCAL_ATTACHMENTS);
    }
    context.without_attachments(attachments, &["dbg"])
}
