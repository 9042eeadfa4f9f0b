//! Finds the top-level items without reading them.
//!
//! Newlines mean nothing, so an item runs up to the start of the next: a keyword such as `define`,
//! or a name before `=`, outside all brackets.

use memchr::{memchr2, memchr3};

use super::cursor::{describe, quote, too_deep};
use super::{Fault, MAX_NESTING, Parsed, fault};
use crate::ir::Span;
use crate::text::lexer::{Lexer, Token, TokenKind, end_of_comment, end_of_line, end_of_string};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PartKind {
    /// `source_filename`, `target ...` or `module asm`.
    Setting,
    Type,
    Comdat,
    AttributeGroup,
    Global,
    Node,
    NamedMetadata,
    /// A `uselistorder` directive or a summary entry.
    Perishable,
}

/// A top-level item, from its first token to its last.
#[derive(Debug, Clone, Copy)]
pub(super) struct Part {
    pub(super) kind: PartKind,
    pub(super) span: Span,
}

pub(super) fn outline(source: &[u8]) -> Parsed<Vec<Part>> {
    let mut parts: Vec<Part> = Vec::new();
    let mut lexer = Lexer::new(source);
    let mut next = lexer.next_token();
    while next.kind != TokenKind::End {
        let mut token = next;
        if let Some(close) = closer(token.kind) {
            let end = end_of_group(source, token.start as usize, close);
            token.end = end.ok_or_else(|| unbalanced(source, token.start))? as u32;
            lexer = Lexer::at(source, token.end);
        }
        next = lexer.next_token();
        match (started_part(source, token, next), parts.last_mut()) {
            (Some(kind), _) => parts.push(Part { kind, span: token.span() }),
            (None, Some(part)) => part.span.end = token.end,
            (None, None) => {
                let found = describe(source, Lexer::at(source, token.start).next_token());
                return Err(fault(
                    token.start,
                    format!("expected a definition or declaration, found {found}"),
                ));
            }
        }
    }
    Ok(parts)
}

fn started_part(source: &[u8], token: Token, next: Token) -> Option<PartKind> {
    Some(match token.kind {
        TokenKind::Word => match token.text(source) {
            b"define" | b"declare" => PartKind::Global,
            b"attributes" => PartKind::AttributeGroup,
            b"source_filename" | b"module" => PartKind::Setting,
            // Otherwise it is a type.
            b"target" if next.kind != TokenKind::OpenParen => PartKind::Setting,
            b"uselistorder" | b"uselistorder_bb" => PartKind::Perishable,
            _ => return None,
        },
        _ if next.kind != TokenKind::Equals => return None,
        TokenKind::GlobalName | TokenKind::GlobalNumber => PartKind::Global,
        TokenKind::LocalName | TokenKind::LocalNumber => PartKind::Type,
        TokenKind::Comdat => PartKind::Comdat,
        TokenKind::MetadataNumber => PartKind::Node,
        TokenKind::MetadataName => PartKind::NamedMetadata,
        TokenKind::Summary => PartKind::Perishable,
        _ => return None,
    })
}

fn closer(kind: TokenKind) -> Option<u8> {
    match kind {
        TokenKind::OpenParen => Some(b')'),
        TokenKind::OpenBracket => Some(b']'),
        TokenKind::OpenBrace => Some(b'}'),
        _ => None,
    }
}

/// Just past the `close` that matches the bracket at `start`. Brackets of other kinds are not counted.
pub(super) fn end_of_group(source: &[u8], start: usize, close: u8) -> Option<usize> {
    let open = source[start];
    let (mut position, mut depth) = (start + 1, 1u32);
    while depth > 0 {
        let found = position + memchr3(open, close, b'"', &source[position..])?;
        position = past_comments(source, position, found)?;
        if position == found {
            position += 1;
            match source[found] {
                b'"' => position = end_of_string(source, found)?,
                byte if byte == open => depth += 1,
                _ => depth -= 1,
            }
        }
    }
    Some(position)
}

/// `goal`, or the end of the comment that it is in. No string starts between `position` and it.
fn past_comments(source: &[u8], mut position: usize, goal: usize) -> Option<usize> {
    while let Some(len) = source.get(position..goal).and_then(|text| memchr2(b';', b'/', text)) {
        position = match source[position + len..] {
            [b';', ..] => end_of_line(source, position + len),
            [b'/', b'*', ..] => end_of_comment(source, position + len)?,
            _ => position + len + 1,
        };
    }
    Some(position.max(goal))
}

/// Looks for the likeliest reason why the bracket at `start` is never closed.
#[cold]
pub(super) fn unbalanced(source: &[u8], start: u32) -> Fault {
    let mut open: Vec<Token> = Vec::new();
    let mut long_string = None;
    // The bracket may be that of a colour code.
    let start = start - u32::from(source[..start as usize].ends_with(b"\x1b"));
    for token in Lexer::at(source, start) {
        let text = token.text(source);
        let expected = open.last().and_then(|bracket| closer(bracket.kind));
        match (token.kind, text) {
            // The brackets of a body and of a call come on top of the nesting that is allowed.
            _ if open.len() > 2 * MAX_NESTING as usize => return too_deep(token.start),
            _ if closer(token.kind).is_some() => open.push(token),
            (_, &[byte]) if Some(byte) == expected => _ = open.pop(),
            (_, b")" | b"]" | b"}" | b"define" | b"declare") if long_string.is_none() => {
                let expected = quote(expected.as_slice());
                return fault(token.start, format!("expected {expected}, found {}", quote(text)));
            }
            (TokenKind::Stray, _) if long_string.is_none() => {
                return fault(token.start, format!("did not expect {}", describe(source, token)));
            }
            (TokenKind::OpenComment, _) => return fault(token.start, "this comment is never closed"),
            (kind, _) if kind == TokenKind::OpenString || text.contains(&b'\n') => {
                long_string = long_string.or(Some(token.start));
            }
            _ => {}
        }
    }
    if let Some(string) = long_string {
        return fault(string, "this string is not closed on its line");
    }
    let bracket = open.last().map_or(start, |bracket| bracket.start);
    fault(bracket, format!("this {} is never closed", quote(&source[bracket as usize..][..1])))
}
