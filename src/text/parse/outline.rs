//! Finds the top-level items without reading them.
//!
//! Newlines mean nothing, so an item runs up to the start of the next: a keyword such as `define`,
//! or a name before `=`, outside all brackets.

use itertools::{Itertools, chain};
use memchr::{memchr2, memchr3};

use super::cursor::{describe, quote, too_deep};
use super::{Fault, MAX_NESTING, Parsed, fault};
use crate::ir::Span;
use crate::support::Workers;
use crate::text::lexer::{
    Lexer, Token, TokenKind, end_of_comment, end_of_line, end_of_string, short_decimal,
};

const LOOK_AHEAD: usize = 4096;

/// Passing over this much text takes as long as the work on one instruction.
const BYTES_PER_STEP: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PartKind {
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
pub(crate) struct Part {
    pub(crate) kind: PartKind,
    pub(crate) span: Span,
}

/// Each thread takes a stretch that starts where an item seems to. That is right if the stretch before ends just there.
pub(super) fn outline(source: &[u8], workers: &Workers) -> Parsed<Vec<Part>> {
    let count = workers.threads().get();
    let cuts = (1..count).filter_map(|index| likely_start(source, source.len() / count * index));
    let bounds = chain!([0], cuts, [source.len() as u32]).dedup();
    let stretches = bounds.tuple_windows().map(|(start, end)| Span { start, end }).collect_vec();
    if stretches.len() > 1 {
        let checked =
            |span: Span| stretch(source, span).ok().filter(|it| it.end == span.end).map(|it| it.parts);
        let found: Option<Vec<_>> =
            workers.map(stretches, source.len() / BYTES_PER_STEP, checked).into_iter().collect();
        if let Some(found) = found {
            return Ok(found.concat());
        }
    }
    Ok(stretch(source, Span { start: 0, end: source.len() as u32 })?.parts)
}

/// The first line after `from` that may start a function or a node.
fn likely_start(source: &[u8], from: usize) -> Option<u32> {
    let mut lines = memchr::memchr_iter(b'\n', &source[from..]).map(|end| from + end + 1);
    let start =
        lines.find(|&start| source[start..].starts_with(b"define ") || source[start..].starts_with(b"!"));
    start.map(|start| start as u32)
}

/// The items that start in a span.
struct Stretch {
    parts: Vec<Part>,
    /// Where the next token starts.
    end: u32,
}

fn stretch(source: &[u8], span: Span) -> Parsed<Stretch> {
    let mut parts: Vec<Part> = Vec::new();
    let mut lexer = Lexer::at(source, span.start);
    let mut next = lexer.next_token();
    let mut groups = Groups { source, look_ahead: LOOK_AHEAD, plain_until: 0 };
    while next.kind != TokenKind::End && next.start < span.end {
        let mut token = next;
        if token.kind == TokenKind::MetadataNumber
            && let Some(bracket) = bracket_of_node(source, token.start)
        {
            parts.push(Part { kind: PartKind::Node, span: token.span() });
            token = bracket;
        }
        if let Some(close) = closer(token.kind) {
            let end = groups.end_of(token.start as usize, close);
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
    Ok(Stretch { parts, end: next.start })
}

/// The number of the node at `start`, and where its text starts, if it is written as LLVM would: `!12 = `.
#[inline]
pub(super) fn number_of_node(source: &[u8], start: u32) -> Option<(u32, u32)> {
    let (number, end) = short_decimal(source, start as usize + 1)?;
    matches!(source[end..], [b' ', b'=', b' ', b'!' | b'd', ..]).then_some((number, end as u32 + 3))
}

/// The bracket that opens such a node, after any `distinct` and its kind. This saves lexing most of a node.
#[inline]
pub(super) fn bracket_of_node(source: &[u8], start: u32) -> Option<Token> {
    let text = &source[number_of_node(source, start)?.1 as usize..];
    let text = text.strip_prefix(b"distinct ").unwrap_or(text).strip_prefix(b"!")?;
    let letters = text.iter().position(|byte| !byte.is_ascii_alphabetic())?;
    let kind = match (letters, text[letters]) {
        (0, b'{') => TokenKind::OpenBrace,
        (1.., b'(') => TokenKind::OpenParen,
        _ => return None,
    };
    let start = (source.len() - text.len() + letters) as u32;
    Some(Token { kind, start, end: start + 1 })
}

#[inline]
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
    Groups { source, look_ahead: 0, plain_until: 0 }.end_of(start, close)
}

/// Finds the ends of groups, each after the one before.
struct Groups<'a> {
    source: &'a [u8],
    /// How far the search for comments goes beyond what is needed, so that one serves many short groups.
    look_ahead: usize,
    /// No comment starts between the current position and here.
    plain_until: usize,
}

impl Groups<'_> {
    fn end_of(&mut self, start: usize, close: u8) -> Option<usize> {
        let (source, open) = (self.source, self.source[start]);
        let (mut position, mut depth) = (start + 1, 1u32);
        while depth > 0 {
            let found = position + memchr3(open, close, b'"', &source[position..])?;
            position = self.past_comments(position, found)?;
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
    #[inline]
    fn past_comments(&mut self, mut position: usize, goal: usize) -> Option<usize> {
        let (source, limit) = (self.source, self.source.len().min(goal + self.look_ahead));
        while position.max(self.plain_until) < goal {
            let from = position.max(self.plain_until);
            let found = memchr2(b';', b'/', &source[from..limit]).map_or(limit, |len| from + len);
            self.plain_until = found;
            position = match source[found..] {
                _ if found >= goal => break,
                [b';', ..] => end_of_line(source, found),
                [b'/', b'*', ..] => end_of_comment(source, found)?,
                _ => found + 1,
            };
        }
        Some(position.max(goal))
    }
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
