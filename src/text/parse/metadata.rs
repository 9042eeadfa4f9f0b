//! Metadata. It stays text, so only its brackets and the names in it are checked.

use smallvec::SmallVec;

use super::cursor::{Parser, too_deep};
use super::outline::unbalanced;
use super::scope::Key;
use super::{MAX_NESTING, Parsed, fault};
use crate::ir::{Attachment, Attachments, Metadata, NodeId};
use crate::text::lexer::TokenKind::*;
use crate::text::lexer::{Lexer, Token, end_of_comment, end_of_line, end_of_string, short_decimal};

pub(super) type AttachmentList = SmallVec<[Attachment; 4]>;

/// The bytes at which a scan of a node must stop.
static NOTABLE: [bool; 256] = {
    let (mut notable, mut bytes) = ([false; 256], b"(){}\";/!@%".as_slice());
    while let [byte, rest @ ..] = bytes {
        notable[*byte as usize] = true;
        bytes = rest;
    }
    notable
};

/// Takes several bytes at a step, since most are the names of fields.
#[inline]
fn find_notable(text: &[u8]) -> Option<usize> {
    let is_plain = |chunk: &&[u8; 8]| !chunk.iter().fold(false, |any, &byte| any | NOTABLE[byte as usize]);
    let start = 8 * text.as_chunks().0.iter().take_while(is_plain).count();
    Some(start + text[start..].iter().position(|&byte| NOTABLE[byte as usize])?)
}

impl Parser<'_> {
    #[inline]
    pub(super) fn at_metadata(&self) -> bool {
        matches!(self.token.kind, MetadataNumber | MetadataName | Bang)
    }

    /// A reference to a node, or a node or string written in place.
    #[inline]
    pub(super) fn metadata(&mut self) -> Parsed<Metadata> {
        if self.at(MetadataNumber) {
            let token = self.take();
            return self.node(token).map(Metadata::Node);
        }
        self.inline_metadata()
    }

    fn inline_metadata(&mut self) -> Parsed<Metadata> {
        let first = self.token;
        self.skip_inline_metadata()?;
        Ok(Metadata::Inline(self.symbol(self.text_since(first.start))))
    }

    #[inline]
    fn node(&self, token: Token) -> Parsed<NodeId> {
        let is_defined = |&node: &NodeId| {
            self.scope.low_nodes.contains(node.0 as usize) || self.context.metadata.is_defined(node)
        };
        token
            .number(self.source)
            .map(NodeId)
            .filter(is_defined)
            .ok_or_else(|| self.about(token, "is not defined"))
    }

    /// A numbered or named node, from its name.
    pub(super) fn node_definition(&mut self) -> Parsed<()> {
        self.advance();
        self.expect(Equals)?;
        self.eat_word("distinct");
        self.skip_inline_metadata()
    }

    fn skip_inline_metadata(&mut self) -> Parsed<()> {
        if self.eat(Bang) {
            if self.eat(String) {
                return Ok(());
            }
            return if self.at(OpenBrace) { self.skip_node() } else { Err(self.expected("`{` or a string")) };
        }
        if !self.eat(MetadataName) {
            return Err(self.expected("metadata"));
        }
        if self.at(OpenParen) { self.skip_node() } else { Err(self.expected("`(`")) }
    }

    /// Takes a node from its opening bracket. Goes by bytes, since few tokens matter.
    pub(super) fn skip_node(&mut self) -> Parsed<()> {
        let (source, start) = (self.source, self.token.start);
        let (mut position, mut depth, mut has_names) = (start as usize + 1, 1, false);
        let unclosed = || unbalanced(source, start);
        while depth > 0 {
            let found = position + find_notable(&source[position..]).ok_or_else(unclosed)?;
            position = found + 1;
            match (source[found], source.get(position)) {
                (b'!', _)
                    if let Some((number, end)) = short_decimal(source, position)
                        && self.scope.low_nodes.contains(number as usize) =>
                {
                    position = end
                }
                (b'!', Some(b'0'..=b'9')) => {
                    position += source[position..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                    self.node(Token { kind: MetadataNumber, start: found as u32, end: position as u32 })?;
                }
                (b'!', Some(b' ' | b'\t' | b'\r' | b'\n' | 0 | b';' | b'/')) => {
                    let token = Lexer::at(source, found as u32).next_token();
                    if token.kind == MetadataNumber {
                        self.node(token)?;
                    }
                }
                (b'(' | b'{', _) if depth == MAX_NESTING => return Err(too_deep(found as u32)),
                (b'(' | b'{', _) => depth += 1,
                (b')' | b'}', _) => depth -= 1,
                (b'"', _) => position = end_of_string(source, found).ok_or_else(unclosed)?,
                (b';', _) => position = end_of_line(source, found),
                (b'/', Some(b'*')) => position = end_of_comment(source, found).ok_or_else(unclosed)?,
                (b'@' | b'%', _) => has_names = true,
                _ => {}
            }
        }
        while has_names && (self.token.start as usize) < position {
            self.name_in_node()?;
        }
        self.seek(position as u32);
        Ok(())
    }

    /// Takes a token of a node, and looks up what it names.
    fn name_in_node(&mut self) -> Parsed<()> {
        let token = self.take();
        match token.kind {
            GlobalName | GlobalNumber => self.mentions.globals.push(self.find_global(token)?.id),
            LocalName | LocalNumber if !self.scope.types.contains_key(&Key::of(self.source, token)?) => {
                return Err(self.about(token, "is not a defined type, and a node cannot hold a local value"));
            }
            Word if token.text(self.source) == b"blockaddress" => {
                self.block_address()?;
                self.mentions.globals.extend(self.mentions.blocks.last().map(|&(function, _)| function));
            }
            _ => {}
        }
        Ok(())
    }

    /// `!kind !node`.
    pub(super) fn attachment(&mut self) -> Parsed<Attachment> {
        let kind = self.token;
        self.expect(MetadataName)?;
        let node = self.metadata()?;
        if self.source[self.taken_end as usize - 1] == b'"' {
            return Err(fault(kind.start, "an attachment must be a node, not a string"));
        }
        Ok(Attachment { kind: self.symbol(kind.spelling(self.source)), node })
    }

    pub(super) fn intern_attachments(&mut self, list: &[Attachment]) -> Attachments {
        if list.is_empty() {
            return Attachments::NONE;
        }
        if let Some(&known) = self.caches.attachments.get(list) {
            return known;
        }
        let attachments = self.context.metadata.intern_attachments(list);
        self.caches.attachments.insert(list.into(), attachments);
        attachments
    }
}

/// Whether the text of a module flag turns on `SemanticInterposition`.
pub(super) fn enables_interposition(flag: &[u8]) -> bool {
    let mut rest = Lexer::new(flag).skip_while(|token| token.kind != String);
    rest.next().is_some_and(|name| *name.content(flag) == *b"SemanticInterposition")
        && !rest.any(|token| matches!(token.text(flag), b"0" | b"false" | b"zeroinitializer"))
}
