//! All that decides what a function does, in a form that can be compared.
//!
//! Names, debug information and profiles are left out, so that none of them decides a merge.

use ahash::AHashSet;

use crate::ir::{
    Align, Attachment, Attachments, Attrs, Body, Const, Context, Convention, Flags, GlobalId, Op, Symbol,
    Type, Value,
};
use crate::support::SlotSet;
use crate::text::metadata::Node;

/// The attachments that say nothing about what a function does when it is called by name.
const IGNORED_ATTACHMENTS: [&str; 7] =
    ["dbg", "DIAssignID", "heapallocsite", "prof", "type", "kcfi_type", "guid"];

/// Two functions with one fingerprint do the same, if their `callees` do so one by one.
#[derive(Debug)]
pub(super) struct Fingerprint<'a> {
    pub(super) tokens: Vec<Token<'a>>,
    /// What each [`Token::Callee`] stands for.
    pub(super) callees: Vec<GlobalId>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Token<'a> {
    Header(Box<Header<'a>>),
    /// What follows, up to the next of these, is its operands and attachments.
    Inst(&'a Op, Flags, Type),
    /// The instruction at this position in the body.
    Result(u32),
    Block(u32),
    Param(u32),
    Const(Const),
    /// A function that may itself be merged.
    Callee,
    Attachment(Attachment),
    /// A piece of the `!llvm.loop` attachment.
    LoopProperty(&'a [u8]),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Header<'a> {
    /// Of the function and of its address.
    types: [Type; 2],
    convention: Convention,
    attrs: [Attrs; 2],
    param_attrs: &'a [Attrs],
    /// Section, partition and collector.
    names: [Option<Symbol>; 3],
    alignments: [Option<Align>; 2],
    constants: [Option<Const>; 3],
}

impl<'a> Fingerprint<'a> {
    /// `peers` is all the functions that are being compared.
    pub(super) fn new(
        context: &'a Context,
        peers: &SlotSet<GlobalId>,
        function: GlobalId,
        body: &'a Body,
    ) -> Self {
        let code = || body.insts().filter(|(_, inst)| !inst.is_debug());
        let (mut results, mut blocks) = (body.inst_table(0), body.block_table(0));
        code().zip(0..).for_each(|((id, _), position)| results[id] = position);
        body.blocks().iter().zip(0..).for_each(|(&block, position)| blocks[block] = position);

        let mut tokens = vec![Token::Header(Box::new(Header::new(context, function)))];
        push_attachments(context, context[function].attachments, &mut tokens);
        let mut callees = Vec::new();
        for (_, inst) in code() {
            tokens.push(Token::Inst(&inst.op, inst.flags, inst.ty));
            let callee = inst.named_callee(context).filter(|&callee| peers.contains(callee));
            callees.extend(callee);
            tokens.extend(inst.operands.iter().enumerate().map(|(position, &operand)| match operand {
                _ if position == 0 && callee.is_some() => Token::Callee,
                Value::Inst(id) => Token::Result(results[id]),
                Value::Block(block) => Token::Block(blocks[block]),
                Value::Param(position) => Token::Param(position),
                Value::Const(constant) => Token::Const(constant),
            }));
            push_attachments(context, inst.attachments, &mut tokens);
        }
        Self { tokens, callees }
    }
}

impl<'a> Header<'a> {
    fn new(context: &'a Context, function: GlobalId) -> Self {
        let global = &context[function];
        let header = global.as_function().expect("only functions have bodies");
        Self {
            types: [global.value_type, context.constants.ty(global.address)],
            convention: header.convention,
            attrs: [global.attrs, header.result_attrs],
            param_attrs: &header.param_attrs,
            names: [global.section, global.partition, header.gc],
            alignments: [global.align, header.preferred_align],
            constants: [header.prefix, header.prologue, header.personality],
        }
    }
}

fn push_attachments<'a>(context: &'a Context, list: Attachments, tokens: &mut Vec<Token<'a>>) {
    for &attachment in context.metadata.attachments(list) {
        match context.symbols.get(attachment.kind) {
            b"llvm.loop" => push_loop_properties(context, Node::of(context, attachment.node), tokens),
            kind if IGNORED_ATTACHMENTS.iter().any(|ignored| ignored.as_bytes() == kind) => {}
            _ => tokens.push(Token::Attachment(attachment)),
        }
    }
}

/// With debug information each clone has its own node for a loop, and even a loop without properties
/// has one. So this takes the leaves of the node, without the locations.
fn push_loop_properties<'a>(context: &'a Context, root: Node<'a>, tokens: &mut Vec<Token<'a>>) {
    let mut pending = Vec::from_iter(root.members());
    // The root names itself, as do the loops that follow from it.
    let mut seen = AHashSet::from_iter([root.text().as_ptr()]);
    while let Some(member) = pending.pop() {
        let node = member.resolve(context);
        let is_reference = node.text().as_ptr() != member.text().as_ptr();
        match node.kind() {
            Some(b"DILocation") => {}
            None if is_reference && node.members().next().is_some() => {
                if seen.insert(node.text().as_ptr()) {
                    pending.extend(node.members());
                }
            }
            // An empty node is an access group, which only its number tells from others.
            _ => tokens.push(Token::LoopProperty(member.text())),
        }
    }
}
