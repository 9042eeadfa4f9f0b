//! The parser's state, and the steps on tokens that all of its rules share.

use ahash::AHashMap;

use super::constant::Simple;
use super::locals::Locals;
use super::outline::{end_of_group, unbalanced};
use super::scope::{Mentions, Scope};
use super::templates::Templates;
use super::{Fault, MAX_NESTING, Parsed, fault};
use crate::ir::{Align, Attachment, Attachments, Attrs, Const, Context, Span, Symbol, Type, TypeKind};
use crate::text::lexer::{self, Lexer, Token, TokenKind, first_char};
use crate::text::type_text;

/// How much of a name or type a message quotes.
const QUOTED_BYTES: usize = 300;

/// Reads one item at a time. Each thread has its own.
pub(super) struct Parser<'a> {
    /// The text up to the end of the item, so that no rule reads into the next.
    pub(super) source: &'a [u8],
    pub(super) whole_source: &'a [u8],
    lexer: Lexer<'a>,
    /// The next token to be taken.
    pub(super) token: Token,
    /// Where the last token that was taken ends.
    pub(super) taken_end: u32,
    pub(super) context: &'a Context,
    pub(super) scope: &'a Scope<'a>,
    pub(super) caches: Caches<'a>,
    pub(super) locals: Locals<'a>,
    pub(super) templates: Templates,
    pub(super) mentions: Mentions,
    /// How many types and constants are open around the token.
    pub(super) depth: u32,
    /// How deeply the type that was read last nests.
    pub(super) type_height: u32,
    /// While set, the address of any global reads as poison.
    pub(super) ignores_globals: bool,
}

/// In front of the interners, which take a lock.
#[derive(Default)]
pub(super) struct Caches<'a> {
    symbols: AHashMap<&'a [u8], Symbol>,
    pub(super) types: AHashMap<TypeKind, Type>,
    pub(super) pointers: AHashMap<(Type, u32), Type>,
    /// By the parameters, then the result.
    pub(super) fixed_functions: AHashMap<Box<[Type]>, Type>,
    pub(super) constants: AHashMap<(Type, Simple), Const>,
    /// By the text of the whole list.
    pub(super) attrs: AHashMap<&'a [u8], Attrs>,
    pub(super) attachments: AHashMap<Box<[Attachment]>, Attachments>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(source: &'a [u8], context: &'a Context, scope: &'a Scope<'a>) -> Self {
        Self {
            source,
            whole_source: source,
            lexer: Lexer::new(source),
            token: Token { kind: TokenKind::End, start: 0, end: 0 },
            taken_end: 0,
            context,
            scope,
            caches: Caches::default(),
            locals: Locals::default(),
            templates: Templates::default(),
            mentions: Mentions::default(),
            depth: 0,
            type_height: 0,
            ignores_globals: false,
        }
    }

    /// Reads the start of `span` with `rule`. Nothing but the caches is left of earlier items.
    pub(super) fn start_of<T>(&mut self, span: Span, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.source = &self.whole_source[..span.end as usize];
        self.mentions = Mentions::default();
        self.depth = 0;
        self.seek(span.start);
        rule(self)
    }

    /// Reads all of `span` with `rule`.
    pub(super) fn all_of<T>(&mut self, span: Span, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let result = self.start_of(span, rule)?;
        if self.at(TokenKind::End) { Ok(result) } else { Err(self.expected("a definition or declaration")) }
    }

    /// Goes on as if the last token had ended at `offset`.
    #[inline]
    pub(super) fn seek(&mut self, offset: u32) {
        self.lexer = Lexer::at(self.source, offset);
        self.token.end = offset;
        self.advance();
    }

    /// Like [`Self::seek`], when `lexer` has started at `offset` and has read `next`.
    #[inline]
    pub(super) fn resume(&mut self, offset: u32, next: Token, lexer: Lexer<'a>) {
        (self.taken_end, self.token, self.lexer) = (offset, next, lexer);
    }

    #[inline]
    pub(super) fn advance(&mut self) {
        self.taken_end = self.token.end;
        self.token = self.lexer.next_token();
    }

    #[inline]
    pub(super) fn take(&mut self) -> Token {
        let token = self.token;
        self.advance();
        token
    }

    /// The token after the next.
    pub(super) fn peek(&self) -> Token {
        self.lexer.clone().next_token()
    }

    #[inline]
    pub(super) fn at(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    /// The next token's text if it is a word, or else nothing.
    #[inline]
    pub(super) fn word(&self) -> &'a [u8] {
        if self.at(TokenKind::Word) { self.token.text(self.source) } else { b"" }
    }

    /// The text from `start` to the end of the last token taken.
    pub(super) fn text_since(&self, start: u32) -> &'a [u8] {
        &self.source[start as usize..self.taken_end as usize]
    }

    #[inline]
    pub(super) fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word.as_bytes() && self.eat(TokenKind::Word)
    }

    /// Takes the next token if it is a word that `lookup` knows.
    #[inline]
    pub(super) fn eat_keyword<K>(&mut self, lookup: impl FnOnce(&[u8]) -> Option<K>) -> Option<K> {
        lookup(self.word()).inspect(|_| self.advance())
    }

    #[inline]
    pub(super) fn expect(&mut self, kind: TokenKind) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(kind_name(kind))) }
    }

    pub(super) fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&quote(word.as_bytes()))) }
    }

    /// Steps to the next entry of a list whose opening bracket was taken. False once `close` is taken.
    #[inline]
    pub(super) fn next_entry(&mut self, is_first: bool, close: TokenKind) -> Parsed<bool> {
        if self.eat(close) {
            Ok(false)
        } else if is_first || self.eat(TokenKind::Comma) {
            Ok(true)
        } else {
            Err(self.expected_comma_or(close))
        }
    }

    /// Takes a `(...)` unread, if one is next.
    pub(super) fn skip_parentheses(&mut self) -> Parsed<()> {
        if self.at(TokenKind::OpenParen) { self.skip_group(b')') } else { Ok(()) }
    }

    /// Takes the opening bracket that is next, and all up to the `close` that matches it.
    pub(super) fn skip_group(&mut self, close: u8) -> Parsed<()> {
        let end = end_of_group(self.source, self.token.start as usize, close);
        self.seek(end.ok_or_else(|| unbalanced(self.source, self.token.start))? as u32);
        Ok(())
    }

    /// Opens a type or constant. The caller closes it by lowering `depth`.
    pub(super) fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING { Err(too_deep(self.token.start)) } else { Ok(()) }
    }

    /// Whether an integer is next, in any spelling.
    pub(super) fn at_integer(&self) -> bool {
        self.at(TokenKind::Integer) || matches!(self.word(), [b'u' | b's', b'0', b'x', ..])
    }

    #[inline]
    pub(super) fn unsigned<N: TryFrom<u64>>(&mut self) -> Parsed<N> {
        match lexer::unsigned(self.token.text(self.source)).and_then(|number| N::try_from(number).ok()) {
            Some(number) => {
                self.advance();
                Ok(number)
            }
            None => Err(self.expected(&format!("an unsigned number of at most {} bits", 8 * size_of::<N>()))),
        }
    }

    /// What follows `align`.
    #[inline]
    pub(super) fn alignment(&mut self) -> Parsed<Align> {
        let start = self.token.start;
        let parenthesized = self.eat(TokenKind::OpenParen);
        let align = Align::from_bytes(self.unsigned()?).filter(|align| align.bytes() <= 1 << 32);
        if parenthesized {
            self.expect(TokenKind::CloseParen)?;
        }
        align.ok_or_else(|| fault(start, "an alignment must be a power of two, and at most 2^32"))
    }

    /// A string, without its quotes and escapes.
    pub(super) fn string(&mut self) -> Parsed<Symbol> {
        let token = self.token;
        self.expect(TokenKind::String)?;
        Ok(self.context.symbols.intern(&token.content(self.source)))
    }

    pub(super) fn symbol(&mut self, text: &'a [u8]) -> Symbol {
        *self.caches.symbols.entry(text).or_insert_with(|| self.context.symbols.intern(text))
    }
}

/// Messages.
impl Parser<'_> {
    #[cold]
    pub(super) fn expected(&self, what: &str) -> Fault {
        let found = match self.token.kind {
            TokenKind::End => Lexer::at(self.whole_source, self.token.start).next_token(),
            _ => self.token,
        };
        let offset = if self.at(TokenKind::End) { self.taken_end } else { self.token.start };
        fault(offset, format!("expected {what}, found {}", describe(self.whole_source, found)))
    }

    #[cold]
    fn expected_comma_or(&self, close: TokenKind) -> Fault {
        self.expected(&format!("`,` or {}", kind_name(close)))
    }

    /// A message that starts with the token as it is written.
    #[cold]
    pub(super) fn about(&self, token: Token, predicate: &str) -> Fault {
        fault(token.start, format!("{} {predicate}", quote(token.text(self.source))))
    }

    #[cold]
    pub(super) fn mismatch(&self, token: Token, actual: Type, expected: Type) -> Fault {
        let (actual, expected) = (self.quote_type(actual), self.quote_type(expected));
        self.about(token, &format!("has type {actual}, but is used as {expected}"))
    }

    /// A message in which `{}` stands for the type.
    #[cold]
    pub(super) fn about_type(&self, offset: u32, message: &str, ty: Type) -> Fault {
        fault(offset, message.replace("{}", &self.quote_type(ty)))
    }

    pub(super) fn quote_type(&self, ty: Type) -> String {
        quote(type_text(self.context, ty).as_bytes())
    }
}

#[cold]
pub(super) fn too_deep(offset: u32) -> Fault {
    fault(offset, format!("this is nested more than {MAX_NESTING} levels deep"))
}

pub(super) fn quote(text: &[u8]) -> String {
    let shown = String::from_utf8_lossy(&text[..text.len().min(QUOTED_BYTES)]);
    format!("`{shown}{}`", if text.len() > QUOTED_BYTES { "..." } else { "" })
}

pub(super) fn describe(source: &[u8], token: Token) -> String {
    match (token.kind, token.text(source)) {
        (TokenKind::End, _) => "the end of the input".into(),
        (TokenKind::OpenString, _) => "a string that is never closed".into(),
        (TokenKind::OpenComment, _) => "a comment that is never closed".into(),
        (TokenKind::Stray, b"\x1b") => "the byte 0x1B, which starts a terminal's colour codes".into(),
        (TokenKind::Stray, text @ [_, _, ..]) if let Some(c) = first_char(text).filter(|c| !c.is_ascii()) => {
            format!("the character U+{:04X}", u32::from(c))
        }
        (TokenKind::Stray, &[byte]) if !byte.is_ascii_graphic() => format!("the byte 0x{byte:02X}"),
        (_, text) if text.contains(&b'\n') => "a string that is not closed on its line".into(),
        (_, text) => quote(text),
    }
}

fn kind_name(kind: TokenKind) -> &'static str {
    match kind {
        TokenKind::Equals => "`=`",
        TokenKind::Comma => "`,`",
        TokenKind::OpenParen => "`(`",
        TokenKind::CloseParen => "`)`",
        TokenKind::OpenBracket => "`[`",
        TokenKind::CloseBracket => "`]`",
        TokenKind::OpenBrace => "`{`",
        TokenKind::CloseBrace => "`}`",
        TokenKind::Greater => "`>`",
        TokenKind::String => "a string",
        TokenKind::Label => "a name and `:`",
        TokenKind::Comdat => "a comdat such as `$name`",
        TokenKind::MetadataName => "an attachment such as `!dbg`",
        _ => unreachable!("no rule expects {kind:?} by its kind alone"),
    }
}
