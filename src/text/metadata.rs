//! Reads and edits metadata, which stays text until someone asks about it.

use std::io::Write;
use std::ops::Range;

use super::lexer::{Lexer, Token, TokenKind};
use crate::ir::{Attachment, Attachments, Context, GlobalId, Metadata, NodeId};

/// The text of a node, or of one of its operands. Text that is malformed reads as having no parts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Node<'a>(&'a [u8]);

/// A member of a tuple, or a field of a specialized node.
struct Part {
    label: Option<Token>,
    value: Range<usize>,
}

impl<'a> Node<'a> {
    pub(crate) fn of(context: &'a Context, metadata: Metadata) -> Self {
        Self(context.metadata_text(metadata))
    }

    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self(text)
    }

    pub(crate) fn text(self) -> &'a [u8] {
        self.0
    }

    /// The node that an operand such as `!12` names, or else the operand itself.
    pub(crate) fn resolve(self, context: &'a Context) -> Self {
        self.node_id().map_or(self, |id| Self::of(context, Metadata::Node(id)))
    }

    /// The number in an operand such as `!12`.
    pub(crate) fn node_id(self) -> Option<NodeId> {
        self.id(Lexer::new(self.0).next_token())
    }

    fn id(self, token: Token) -> Option<NodeId> {
        if token.kind == TokenKind::MetadataNumber { token.number(self.0).map(NodeId) } else { None }
    }

    pub(crate) fn is_distinct(self) -> bool {
        Lexer::new(self.0).next_token().text(self.0) == b"distinct"
    }

    /// The name of a specialized node, such as `DILocation`; `None` for a tuple or any other operand.
    pub(crate) fn kind(self) -> Option<&'a [u8]> {
        let first = Lexer::new(self.0).find(|token| token.text(self.0) != b"distinct")?;
        (first.kind == TokenKind::MetadataName).then(|| first.spelling(self.0))
    }

    fn parts(self) -> impl Iterator<Item = Part> {
        use TokenKind::*;
        let mut tokens = Lexer::new(self.0);
        tokens.find(|token| matches!(token.kind, OpenParen | OpenBrace));
        // The text may go on after the node.
        let mut is_closed = false;
        std::iter::from_fn(move || {
            if is_closed {
                return None;
            }
            let (mut label, mut value, mut depth) = (None, None::<Range<usize>>, 0u32);
            for token in tokens.by_ref() {
                match token.kind {
                    Comma | CloseParen | CloseBrace if depth == 0 => {
                        is_closed = token.kind != Comma;
                        break;
                    }
                    Label if value.is_none() => {
                        label = Some(token);
                        continue;
                    }
                    OpenParen | OpenBrace | OpenBracket | Less => depth += 1,
                    CloseParen | CloseBrace | CloseBracket | Greater => depth = depth.saturating_sub(1),
                    _ => {}
                }
                value.get_or_insert(token.span().range()).end = token.end as usize;
            }
            Some(Part { label, value: value? })
        })
    }

    /// The members of a tuple.
    pub(crate) fn members(self) -> impl Iterator<Item = Self> {
        self.parts().map(move |part| Self(&self.0[part.value]))
    }

    fn find_field(self, name: &str) -> Option<Range<usize>> {
        let is_wanted = |label: Token| *label.content(self.0) == *name.as_bytes();
        self.parts().find(|part| part.label.is_some_and(is_wanted)).map(|part| part.value)
    }

    pub(crate) fn field(self, name: &str) -> Option<Self> {
        Some(Self(&self.0[self.find_field(name)?]))
    }

    /// The text with another value for a field; unchanged if it has no such field.
    pub(crate) fn with_field(self, name: &str, value: &[u8]) -> Vec<u8> {
        self.find_field(name).map_or_else(|| self.0.to_vec(), |old| self.spliced(old, value))
    }

    fn spliced(self, old: Range<usize>, new: &[u8]) -> Vec<u8> {
        [&self.0[..old.start], new, &self.0[old.end..]].concat()
    }

    /// The numbered nodes that the text names, in nodes written in place too.
    pub(crate) fn references(self) -> impl Iterator<Item = NodeId> {
        Lexer::new(self.0).filter_map(move |token| self.id(token))
    }

    /// The text with each reference replaced for which `replacement` has another node.
    pub(crate) fn with_references(self, replacement: impl Fn(NodeId) -> Option<NodeId>) -> Vec<u8> {
        let (mut text, mut copied) = (Vec::with_capacity(self.0.len() + 8), 0);
        for token in Lexer::new(self.0) {
            if let Some(NodeId(number)) = self.id(token).and_then(&replacement) {
                text.extend_from_slice(&self.0[copied..token.start as usize]);
                write!(text, "!{number}").expect("writing to memory succeeds");
                copied = token.end as usize;
            }
        }
        text.extend_from_slice(&self.0[copied..]);
        text
    }

    /// The content of a field such as `"main.c"`.
    pub(crate) fn string(self) -> Option<String> {
        let token = Lexer::new(self.0).next_token();
        (token.kind == TokenKind::String)
            .then(|| String::from_utf8_lossy(&token.content(self.0)).into_owned())
    }

    /// The value of a field such as `12`.
    pub(crate) fn number(self) -> Option<u32> {
        str::from_utf8(self.0).ok()?.parse().ok()
    }

    /// The content of an operand such as `!"VP"`.
    pub(crate) fn metadata_string(self) -> Option<Vec<u8>> {
        let mut tokens = Lexer::new(self.0);
        let (bang, string) = (tokens.next_token(), tokens.next_token());
        ((bang.kind, string.kind) == (TokenKind::Bang, TokenKind::String))
            .then(|| string.content(self.0).into_owned())
    }

    pub(crate) fn is_string(self, wanted: &str) -> bool {
        self.metadata_string().is_some_and(|string| string == wanted.as_bytes())
    }

    /// The global in an operand such as `ptr @f`, unless it has only a number.
    pub(crate) fn global(self, context: &Context) -> Option<GlobalId> {
        let name = Lexer::new(self.0).find(|token| token.kind == TokenKind::GlobalName)?;
        context.global_named(&name.content(self.0))
    }

    /// An operand such as `i32 7`, read as unsigned.
    pub(crate) fn count(self) -> Option<u64> {
        let mut tokens = Lexer::new(self.0);
        let (ty, value) = (tokens.next_token().text(self.0), tokens.next_token().text(self.0));
        let value: i128 = str::from_utf8(value).ok()?.parse().ok()?;
        match ty {
            b"i32" => Some((value as u32).into()),
            b"i64" => Some(value as u64),
            _ => None,
        }
    }
}

/// The `!prof` attachment, if it is of this kind.
fn profile<'a>(context: &'a Context, attachments: Attachments, kind: &str) -> Option<Node<'a>> {
    let node = Node::of(context, context.attachment(attachments, "prof")?);
    node.members().next()?.is_string(kind).then_some(node)
}

/// The text of a subprogram, with a type that tells a debugger not to call it. `None` if it has no type.
pub(crate) fn uncallable(context: &Context, subprogram: Node) -> Option<Vec<u8>> {
    let ty = subprogram.field("type")?.resolve(context);
    let flags = ty.field("flags").map_or_else(Vec::new, |it| [b"flags: ", it.text(), b", "].concat());
    let types = ty.field("types")?.text();
    let ty = [b"!DISubroutineType(", &*flags, b"cc: DW_CC_nocall, types: ", types, b")"].concat();
    Some(subprogram.with_field("type", &ty))
}

/// How often a profile saw a function entered.
pub(crate) fn entry_count(context: &Context, attachments: Attachments) -> Option<u64> {
    let count = profile(context, attachments, "function_entry_count")?.members().nth(1)?.count()?;
    // Sampling profilers write -1 for a function that they never saw.
    (count != u64::MAX).then_some(count)
}

/// A function's attachments with another entry count.
pub(crate) fn with_entry_count(context: &Context, attachments: Attachments, count: u64) -> Attachments {
    let old = profile(context, attachments, "function_entry_count");
    let mut text = format!("!{{!\"function_entry_count\", i64 {}", count as i64).into_bytes();
    // The rest name the functions that ThinLTO should import.
    for import in old.into_iter().flat_map(|old| old.members().skip(2)) {
        text.extend_from_slice(b", ");
        text.extend_from_slice(import.text());
    }
    text.push(b'}');
    with_profile(context, attachments, &text)
}

fn with_profile(context: &Context, attachments: Attachments, text: &[u8]) -> Attachments {
    let node = Metadata::Inline(context.symbols.intern(text));
    let others = context.metadata.attachments(context.without_attachments(attachments, &["prof"]));
    let new = Attachment { kind: context.symbols.intern(b"prof"), node };
    context.metadata.intern_attachments(&[others, &[new]].concat())
}

/// How often a profile saw a call made. Weights that only `llvm.expect` gave are not counts.
pub(crate) fn call_count(context: &Context, attachments: Attachments) -> Option<u64> {
    let weights = profile(context, attachments, "branch_weights")?.members().skip(1);
    weights.map(Node::count).reduce(|total, weight| Some(total?.saturating_add(weight?)))?
}

/// The weight of each edge of a terminator, from a profile or from `llvm.expect`.
pub(crate) fn branch_weights(context: &Context, attachments: Attachments) -> Option<Vec<u64>> {
    Some(profile(context, attachments, "branch_weights")?.members().filter_map(Node::count).collect())
}

/// How often a profile saw an indirect call made, and the hash and the count of its commonest targets.
pub(crate) fn call_targets(context: &Context, attachments: Attachments) -> Option<(u64, Vec<(u64, u64)>)> {
    let numbers = profile(context, attachments, "VP")?.members().skip(1).map(Node::count);
    match numbers.collect::<Option<Vec<_>>>()?[..] {
        [0, total, ref pairs @ ..] => Some((total, pairs.chunks_exact(2).map(|it| (it[0], it[1])).collect())),
        _ => None,
    }
}

/// A terminator's attachments with these weights for its edges.
pub(crate) fn with_weights(context: &Context, attachments: Attachments, weights: &[u64]) -> Attachments {
    let scale = weights.iter().max().map_or(1, |most| most / i32::MAX as u64 + 1);
    let weights: String = weights.iter().map(|weight| format!(", i32 {}", weight / scale)).collect();
    with_profile(context, attachments, format!("!{{!\"branch_weights\"{weights}}}").as_bytes())
}

/// An indirect call's attachments with how often it was made, and went to its commonest targets.
pub(crate) fn with_call_targets(
    context: &Context,
    attachments: Attachments,
    total: u64,
    targets: impl Iterator<Item = (GlobalId, u64)>,
) -> Attachments {
    let pair =
        |(target, count)| format!(", i64 {}, i64 {}", profile_hash(context, target) as i64, count as i64);
    let text = format!("!{{!\"VP\", i32 0, i64 {}{}}}", total as i64, targets.map(pair).collect::<String>());
    with_profile(context, attachments, text.as_bytes())
}

/// How a value profile names a function. The name of a local one has its file in it.
pub(crate) fn profile_hash(context: &Context, function: GlobalId) -> u64 {
    let qualified = context.attachment(context[function].attachments, "PGOFuncName");
    let qualified = qualified.and_then(|node| Node::of(context, node).members().next()?.metadata_string());
    let digest = md5::compute(qualified.as_deref().unwrap_or(context.name_of(function)));
    u64::from_le_bytes(*digest.first_chunk().expect("a digest has 16 bytes"))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::Module;

    const VARIABLE: Node = Node(
        br#"distinct !DILocalVariable(name: "!1, scope:", type: !DIX(scope: !2), scope: !3 ; !4
        )"#,
    );

    #[test]
    fn strings_comments_and_inner_nodes_hold_no_fields() {
        assert!(VARIABLE.is_distinct());
        assert_eq!(VARIABLE.kind(), Some(&b"DILocalVariable"[..]));
        assert_eq!(VARIABLE.field("scope").unwrap().text(), b"!3");
        assert_eq!(VARIABLE.field("type").unwrap().text(), b"!DIX(scope: !2)");
        assert!(VARIABLE.field("line").is_none());
        assert_eq!(VARIABLE.references().collect_vec(), [NodeId(2), NodeId(3)]);
    }

    #[test]
    fn only_chosen_references_are_rewritten() {
        let text =
            Node(br#"!{!1, !"!1", !12, !{!1}}"#).with_references(|id| (id.0 == 1).then_some(NodeId(70)));
        assert_eq!(text, br#"!{!70, !"!1", !12, !{!70}}"#);
        assert_eq!(Node(b"!{}").members().count(), 0);
        assert_eq!(Node(b"!{<2 x i8> <i8 1, i8 2>, null}").members().count(), 2);
    }

    #[test]
    fn profile_counts_are_read_and_replaced() {
        let module = Module::parse(
            r#"define void @f() !prof !0 {
              call void @f(), !prof !{!"branch_weights", i32 -1, i32 2}
              call void @f(), !prof !{!"branch_weights", !"expected", i32 2000}
              ret void
            }
            !0 = !{!"function_entry_count", i64 40, i64 777}"#,
        )
        .unwrap();
        let (context, (function, body)) = (&module.context, module.functions().next().unwrap());
        let calls = body.insts().map(|(_, inst)| call_count(context, inst.attachments)).collect_vec();
        assert_eq!(calls, [Some((1 << 32) + 1), None, None]);
        assert_eq!(entry_count(context, context[function].attachments), Some(40));
        let changed = with_entry_count(context, context[function].attachments, 9);
        let node = Node::of(context, context.attachment(changed, "prof").unwrap());
        assert_eq!(node.text(), br#"!{!"function_entry_count", i64 9, i64 777}"#);
    }
}
