//! Cuts text into tokens. A token is a kind and a place, so lexing allocates nothing.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memmem};

use crate::ir::Span;

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TokenKind {
    /// A keyword or primitive type; also the `c` of `c"..."`, and numbers such as `u0xFF` and `f0x3C00`.
    Word,
    /// `name:`, `"name":` or `12:`, with the colon. The fields of metadata nodes are labels too.
    Label,
    /// `%name` or `%"name"`.
    LocalName,
    /// `%12`.
    LocalNumber,
    /// `@name` or `@"name"`.
    GlobalName,
    /// `@12`.
    GlobalNumber,
    /// `$name` or `$"name"`.
    Comdat,
    /// `!name`, such as `!dbg` or `!DILocation`.
    MetadataName,
    /// `!12`. LLVM reads two tokens there, so white space and comments may follow the `!`.
    MetadataNumber,
    /// The `!` before a string or `{`.
    Bang,
    /// `#12`.
    AttributeGroup,
    /// `#name`, such as `#dbg_value`. White space and comments may follow the `#` too.
    Record,
    /// `^12`.
    Summary,
    /// With its quotes.
    String,
    /// Decimal, perhaps negative.
    Integer,
    /// `1.5e3`, `0x3FF0000000000000`, `0xK...`, `0x1.8p3`, `+inf`, `-nan(0x1)` and their like.
    Float,
    Equals,
    Comma,
    Star,
    Colon,
    Bar,
    Ellipsis,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Less,
    Greater,
    /// A character or byte that starts no token.
    Stray,
    /// A string that runs to the end of the text.
    OpenString,
    /// A `/*` comment that runs to the end of the text.
    OpenComment,
    End,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Token {
    pub(crate) kind: TokenKind,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Token {
    pub(crate) fn span(self) -> Span {
        Span { start: self.start, end: self.end }
    }

    /// The token as written, with any sigil and quotes.
    #[inline]
    pub(crate) fn text(self, source: &[u8]) -> &[u8] {
        &source[self.start as usize..self.end as usize]
    }

    /// The token without its sigil or a label's colon, but with any quotes.
    #[inline]
    pub(crate) fn spelling(self, source: &[u8]) -> &[u8] {
        use TokenKind::*;
        let text = self.text(source);
        match self.kind {
            Label => &text[..text.len() - 1],
            LocalName | LocalNumber | GlobalName | GlobalNumber | Comdat | MetadataName | MetadataNumber
            | AttributeGroup | Record | Summary => &text[1..],
            _ => text,
        }
    }

    /// What a name, label or string stands for: no sigil, colon, quotes or escapes.
    #[inline]
    pub(crate) fn content(self, source: &[u8]) -> Cow<'_, [u8]> {
        match self.spelling(source) {
            [b'"', quoted @ .., b'"'] => unescape(quoted),
            bare => Cow::Borrowed(bare),
        }
    }

    /// The number of `%12`, `!12`, `12:`, `12` and their like; `None` if there is none or it is too large.
    #[inline]
    pub(crate) fn number(self, source: &[u8]) -> Option<u32> {
        decimal(self.spelling(source)).or_else(|| unsigned(self.last_word(source)))?.try_into().ok()
    }

    /// The name or number that ends the token, without whatever parts it from its `!` or `#`.
    pub(crate) fn last_word(self, source: &[u8]) -> &[u8] {
        let text = self.text(source);
        let length = text.iter().rev().take_while(|&&byte| CLASSES[byte as usize] & WORD != 0).count();
        &text[text.len() - length..]
    }
}

/// A decimal or `u0x` literal; `None` if it is neither or is too large.
#[inline]
pub(crate) fn unsigned(text: &[u8]) -> Option<u64> {
    match text.strip_prefix(b"u0x") {
        Some(digits) => hexadecimal(digits)?.try_into().ok(),
        None => decimal(text),
    }
}

/// Reads hexadecimal digits only; `None` if there are none or the number is too large.
pub(crate) fn hexadecimal(digits: &[u8]) -> Option<u128> {
    let append =
        |number: u128, &byte| Some(number.checked_mul(16)? + u128::from(char::from(byte).to_digit(16)?));
    if digits.is_empty() { None } else { digits.iter().try_fold(0, append) }
}

/// Reads digits only; `None` if there are none or the number is too large.
#[inline]
pub(crate) fn decimal(digits: &[u8]) -> Option<u64> {
    let append = |number: u64, byte: &u8| {
        let digit = byte.wrapping_sub(b'0');
        if digit < 10 { number.checked_mul(10)?.checked_add(digit.into()) } else { None }
    };
    match digits.len() {
        ..10 => short_decimal(digits, 0).filter(|&(_, end)| end == digits.len()).map(|(it, _)| it.into()),
        _ => digits.iter().try_fold(0, append),
    }
}

/// The number at `start`, and its end. `None` unless it has from one to nine digits, which cannot overflow.
#[inline]
pub(crate) fn short_decimal(text: &[u8], start: usize) -> Option<(u32, usize)> {
    let (mut end, mut number) = (start, 0u32);
    while let Some(digit @ ..10) = text.get(end).map(|byte| byte.wrapping_sub(b'0')) {
        (end, number) = (end + 1, number.wrapping_mul(10).wrapping_add(digit.into()));
    }
    (1..10).contains(&(end - start)).then_some((number, end))
}

/// Resolves `\\` and `\XX` in the text between quotes. Any other backslash stands for itself.
pub(crate) fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', text).is_none() {
        return Cow::Borrowed(text);
    }
    let hex = |byte: u8| char::from(byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    loop {
        let (byte, len) = match *rest {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => {
                hex(high).zip(hex(low)).map_or((b'\\', 1), |(high, low)| ((high * 16 + low) as u8, 3))
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
}

const SPACE: u8 = 1;
const DIGIT: u8 = 2;
const HEX: u8 = 4;
const WORD: u8 = 8;
const NAME: u8 = 16;
const METADATA_NAME: u8 = 32;
const COLON: u8 = 64;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b' ' | b'\t' | b'\n' | b'\r' | 0 => SPACE,
            b'0'..=b'9' => DIGIT | HEX | WORD | NAME | METADATA_NAME,
            b'a'..=b'f' | b'A'..=b'F' => HEX | WORD | NAME | METADATA_NAME,
            b'g'..=b'z' | b'G'..=b'Z' | b'_' => WORD | NAME | METADATA_NAME,
            b'-' | b'$' | b'.' => NAME | METADATA_NAME,
            b'\\' => METADATA_NAME,
            b':' => COLON,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// As an iterator it stops before [`TokenKind::End`]. The text must be shorter than 4 GiB.
#[derive(Debug, Clone)]
pub(crate) struct Lexer<'a> {
    source: &'a [u8],
    position: usize,
    /// No label starts before here. Keeps `a-1a-1...` from being scanned again for each token.
    no_label_until: usize,
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        Some(self.next_token()).filter(|token| token.kind != TokenKind::End)
    }
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(source: &'a [u8]) -> Self {
        Self::at(source, 0)
    }

    /// Starts `offset` bytes in. The places of tokens still count from the start of `source`.
    pub(crate) fn at(source: &'a [u8], offset: u32) -> Self {
        Self { source, position: offset as usize, no_label_until: 0 }
    }

    /// Skips white space and comments. At the end of the text it keeps returning [`TokenKind::End`].
    pub(crate) fn next_token(&mut self) -> Token {
        use TokenKind::*;
        // The commonest tokens take a path that calls nothing.
        let start = self.past(self.position, SPACE);
        let (byte, next) = (self.byte(start), start + 1);
        let (kind, end) = match byte {
            b'a'..=b'z' => (Word, self.past(next, WORD)),
            b',' => return self.token(Comma, start, next),
            b'%' if self.is(next, DIGIT) => {
                return self.token(LocalNumber, start, self.past(next + 1, DIGIT));
            }
            b'=' => return self.token(Equals, start, next),
            b'0'..=b'9' => (Integer, self.past(next, DIGIT)),
            b'!' if self.is(next, DIGIT) => {
                return self.token(MetadataNumber, start, self.past(next + 1, DIGIT));
            }
            b'(' => return self.token(OpenParen, start, next),
            b')' => return self.token(CloseParen, start, next),
            _ => return self.any_token(start),
        };
        if self.is(end, NAME | COLON) { self.any_token(start) } else { self.token(kind, start, end) }
    }

    #[inline]
    fn token(&mut self, kind: TokenKind, start: usize, end: usize) -> Token {
        self.position = end;
        Token { kind, start: start as u32, end: end as u32 }
    }

    #[inline(never)]
    fn any_token(&mut self, mut start: usize) -> Token {
        use TokenKind::*;
        let (kind, end) = loop {
            let Some(&byte) = self.source.get(start) else { break (End, start) };
            let next = start + 1;
            break match byte {
                b' ' | b'\t' | b'\n' | b'\r' | 0 => {
                    start = self.past(next, SPACE);
                    continue;
                }
                b';' => {
                    start = end_of_line(self.source, next);
                    continue;
                }
                b'/' if self.byte(next) == b'*' => match end_of_comment(self.source, start) {
                    Some(end) => {
                        start = end;
                        continue;
                    }
                    None => (OpenComment, self.source.len()),
                },
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.unless_label(Word, self.past(next, WORD)),
                b'0'..=b'9' | b'-' | b'+' => self.number(start),
                b'%' => self.name(next, LocalName, LocalNumber),
                b'@' => self.name(next, GlobalName, GlobalNumber),
                b'!' if let Some(end) = self.end_of_node_number(next) => (MetadataNumber, end),
                b'!' if self.is(next, METADATA_NAME) => (MetadataName, self.past(next, METADATA_NAME)),
                b'!' => (Bang, next),
                b'#' if self.is(next, DIGIT) => (AttributeGroup, self.past(next, DIGIT)),
                b'#' if let first = self.past_blanks(next)
                    && self.is(first, WORD)
                    && !self.is(first, DIGIT) =>
                {
                    (Record, self.past(first, WORD))
                }
                b'^' if self.is(next, DIGIT) => (Summary, self.past(next, DIGIT)),
                b'$' => match self.name(next, Comdat, Stray) {
                    (kind, end) if self.byte(next) == b'"' => (kind, end),
                    (kind, end) => self.unless_label(kind, end),
                },
                b'"' => match self.quoted(start, String) {
                    (String, end) if self.byte(end) == b':' => (Label, end + 1),
                    string => string,
                },
                b'.' if self.source[start..].starts_with(b"...") => self.unless_label(Ellipsis, start + 3),
                b'.' => self.unless_label(Stray, next),
                b'=' => (Equals, next),
                b',' => (Comma, next),
                b'*' => (Star, next),
                b':' => (Colon, next),
                b'|' => (Bar, next),
                b'(' => (OpenParen, next),
                b')' => (CloseParen, next),
                b'[' => (OpenBracket, next),
                b']' => (CloseBracket, next),
                b'{' => (OpenBrace, next),
                b'}' => (CloseBrace, next),
                b'<' => (Less, next),
                b'>' => (Greater, next),
                _ => (Stray, start + first_char(&self.source[start..]).map_or(1, char::len_utf8)),
            };
        };
        let token = self.token(kind, start, end);
        // LLVM pads a label up to the column of its comment.
        while kind == Label && self.source[self.position..].starts_with(b"        ") {
            self.position += 8;
        }
        token
    }

    /// Beyond the end, a byte of no class.
    #[inline]
    fn byte(&self, position: usize) -> u8 {
        self.source.get(position).copied().unwrap_or(0xff)
    }

    #[inline]
    fn is(&self, position: usize, class: u8) -> bool {
        CLASSES[self.byte(position) as usize] & class != 0
    }

    #[inline]
    fn past(&self, mut position: usize, class: u8) -> usize {
        while self.source.get(position).is_some_and(|&byte| CLASSES[byte as usize] & class != 0) {
            position += 1;
        }
        position
    }

    /// Past white space and comments. It stops at a comment that is never closed.
    fn past_blanks(&self, mut position: usize) -> usize {
        loop {
            position = self.past(position, SPACE);
            position = match self.source[position..] {
                [b';', ..] => end_of_line(self.source, position),
                [b'/', b'*', ..] if let Some(end) = end_of_comment(self.source, position) => end,
                _ => return position,
            };
        }
    }

    /// The end of the number that follows a `!`, if one does. Unless it stands apart, `u0x1` is a name.
    fn end_of_node_number(&self, after_bang: usize) -> Option<usize> {
        let first = self.past_blanks(after_bang);
        match self.source[first..] {
            [b'0'..=b'9', ..] => Some(self.past(first, DIGIT)),
            [b'u', b'0', b'x', ..] if first > after_bang => Some(self.past(first + 3, HEX)),
            _ => None,
        }
    }

    /// Mangled names are long, so this takes several bytes at a step.
    #[inline]
    fn past_name(&self, start: usize) -> usize {
        let is_name =
            |chunk: &&[u8; 8]| chunk.iter().fold(NAME, |all, &byte| all & CLASSES[byte as usize]) != 0;
        let chunks = self.source[start..].as_chunks().0.iter().take_while(is_name).count();
        self.past(start + 8 * chunks, NAME)
    }

    /// The token that ends at `end`, unless it is only the start of a label.
    #[inline]
    fn unless_label(&mut self, kind: TokenKind, end: usize) -> (TokenKind, usize) {
        if end > self.no_label_until {
            self.no_label_until = self.past(end, NAME);
            if self.byte(self.no_label_until) == b':' {
                return (TokenKind::Label, self.no_label_until + 1);
            }
        }
        (kind, end)
    }

    /// What follows a sigil.
    #[inline]
    fn name(&self, start: usize, named: TokenKind, numbered: TokenKind) -> (TokenKind, usize) {
        match self.byte(start) {
            b'0'..=b'9' => (numbered, self.past(start + 1, DIGIT)),
            b'"' => self.quoted(start, named),
            _ if self.is(start, NAME) => (named, self.past_name(start + 1)),
            _ => (TokenKind::Stray, start),
        }
    }

    fn quoted(&self, quote: usize, kind: TokenKind) -> (TokenKind, usize) {
        end_of_string(self.source, quote)
            .map_or((TokenKind::OpenString, self.source.len()), |end| (kind, end))
    }

    #[inline]
    fn number(&mut self, start: usize) -> (TokenKind, usize) {
        let plus = self.byte(start) == b'+';
        let first = start + usize::from(!self.is(start, DIGIT));
        let digits_end = self.past(first, DIGIT);
        let (kind, end) = match self.byte(digits_end) {
            _ if digits_end == first => self.special_float(first),
            b'x' if &self.source[first..digits_end] == b"0" => self.hex_float(digits_end + 1),
            b'.' => (TokenKind::Float, self.exponent(self.past(digits_end + 1, DIGIT), b'e')),
            _ if plus => (TokenKind::Stray, first),
            _ => (TokenKind::Integer, digits_end),
        };
        if plus { (kind, end) } else { self.unless_label(kind, end) }
    }

    /// What follows the sign of an infinity or a NaN.
    fn special_float(&self, start: usize) -> (TokenKind, usize) {
        let end = self.past(start, WORD);
        match &self.source[start..end] {
            b"inf" | b"qnan" => (TokenKind::Float, end),
            b"nan" | b"snan" if self.byte(end) == b'(' => {
                let payload_end = self.past(end + 1, WORD);
                (TokenKind::Float, payload_end + usize::from(self.byte(payload_end) == b')'))
            }
            _ => (TokenKind::Stray, start),
        }
    }

    /// What follows `0x`.
    fn hex_float(&self, start: usize) -> (TokenKind, usize) {
        let has_format = matches!(self.byte(start), b'K' | b'L' | b'M' | b'H' | b'R');
        let end = self.past(start + usize::from(has_format), HEX);
        match self.byte(end) {
            b'.' => (TokenKind::Float, self.exponent(self.past(end + 1, HEX), b'p')),
            _ => (TokenKind::Float, end),
        }
    }

    /// The end of the exponent at `start`, or `start` if there is none.
    fn exponent(&self, start: usize, letter: u8) -> usize {
        let digits = start + 1 + usize::from(matches!(self.byte(start + 1), b'+' | b'-'));
        let is_exponent = self.byte(start).to_ascii_lowercase() == letter && self.is(digits, DIGIT);
        if is_exponent { self.past(digits, DIGIT) } else { start }
    }
}

/// `None` unless `text` starts with valid UTF-8.
#[cold]
pub(crate) fn first_char(text: &[u8]) -> Option<char> {
    text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// Where a `;` comment around `position` stops.
pub(crate) fn end_of_line(source: &[u8], position: usize) -> usize {
    memchr2(b'\n', b'\r', &source[position..]).map_or(source.len(), |len| position + len)
}

/// Just past the `*/` that closes the comment at `start`.
pub(crate) fn end_of_comment(source: &[u8], start: usize) -> Option<usize> {
    Some(start + 4 + memmem::find(&source[start + 2..], b"*/")?)
}

/// Just past the quote that closes the string at `start`.
pub(crate) fn end_of_string(source: &[u8], start: usize) -> Option<usize> {
    Some(start + 2 + memchr(b'"', &source[start + 1..])?)
}

#[cfg(test)]
mod tests {
    use super::TokenKind::*;
    use super::{Lexer, TokenKind, unescape};

    fn check(source: &str, expected: &[(TokenKind, &str)]) {
        let tokens = Lexer::new(source.as_bytes()).map(|token| (token.kind, &source[token.span().range()]));
        assert_eq!(tokens.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn each_spelling_is_one_token() {
        for (kind, spellings) in [
            (Word, "add i32 u0xFF f0x3C00 _x"),
            (Label, r#"entry: 12: -1: 1.5: for.end-2: "a;b": $x: .L1: 0x1: ...:"#),
            (LocalName, r#"%x %.1 %-a$ %"1;""#),
            (GlobalNumber, "@0 @123"),
            (Comdat, r#"$c $"c;""#),
            (MetadataName, r"!dbg !llvm.loop !\31a"),
            (MetadataNumber, "!7"),
            (Record, "#dbg_value"),
            (Integer, "0 -12"),
            (Float, "1. -1.5e+10 +2.0E3 0x3FF0 0xK4000 -0x1.8p-3 +inf -qnan +nan(0x1) -snan(0xF)"),
        ] {
            spellings.split(' ').for_each(|spelling| check(spelling, &[(kind, spelling)]));
        }
    }

    #[test]
    fn tokens_need_no_space_between_them() {
        check(
            "[4x i8]",
            &[(OpenBracket, "["), (Integer, "4"), (Word, "x"), (Word, "i8"), (CloseBracket, "]")],
        );
        check(
            "i32-1,c\"a\"",
            &[(Word, "i32"), (Integer, "-1"), (Comma, ","), (Word, "c"), (String, "\"a\"")],
        );
    }

    #[test]
    fn comments_are_skipped() {
        check("a ; \"b\r\n/* ; */ c /**/;", &[(Word, "a"), (Word, "c")]);
    }

    #[test]
    fn what_is_left_open_is_a_token() {
        check("a /*/", &[(Word, "a"), (OpenComment, "/*/")]);
        check("@\"a", &[(OpenString, "@\"a")]);
    }

    #[test]
    fn only_valid_escapes_are_resolved() {
        assert_eq!(*unescape(br"a\0A\\\n\4"), *b"a\n\\\\n\\4");
    }

    #[test]
    fn any_bytes_are_cut_into_tokens_that_advance() {
        fn advances(picks: Vec<u8>) -> bool {
            let alphabet = b"0x1.e+-:\"%@!#$^/*;( \npan\xff";
            let source: Vec<u8> =
                picks.iter().map(|&pick| alphabet[pick as usize % alphabet.len()]).collect();
            Lexer::new(&source).all(|token| token.start < token.end && token.end as usize <= source.len())
        }
        quickcheck::QuickCheck::new()
            .rng(quickcheck::Gen::from_size_and_seed(60, 0))
            .quickcheck(advances as fn(_) -> _);
    }
}
