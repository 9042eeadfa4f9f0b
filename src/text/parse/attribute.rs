//! Attributes and calling conventions.
//!
//! A word that no known LLVM has is kept as an attribute wherever it can be nothing else.

use super::Parsed;
use super::cursor::Parser;
use super::inst::is_opcode;
use super::scope::Key;
use super::types::is_type_word;
use crate::ir::{
    AttrKind, Attribute, Attrs, Convention, DllStorage, Linkage, Preemption, UnnamedAddr, Visibility,
};
use crate::text::lexer::TokenKind::*;
use crate::text::lexer::{Lexer, Token, decimal};

/// Where a list stands, which says what may follow it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ListPosition {
    /// Before a type.
    Result,
    /// Before a name, a comma or a parenthesis.
    Param,
    /// Before a value.
    Argument,
    /// After the parameters of a function, or after a variable. `align` is a property here.
    Global,
    /// Before the next instruction.
    Call,
    /// Between braces.
    Group,
}

impl Parser<'_> {
    #[inline]
    pub(super) fn attrs(&mut self, place: ListPosition) -> Parsed<Attrs> {
        if self.at_attribute(place) { self.some_attrs(place) } else { Ok(Attrs::NONE) }
    }

    fn some_attrs(&mut self, place: ListPosition) -> Parsed<Attrs> {
        let start = self.token.start;
        self.skip_attribute()?;
        while self.at_attribute(place) {
            self.skip_attribute()?;
        }
        let (text, end) = (self.text_since(start), self.taken_end);
        if let Some(&attrs) = self.caches.attrs.get(text) {
            return Ok(attrs);
        }
        self.seek(start);
        let mut list = Vec::new();
        while self.token.start < end {
            list.push(self.attribute()?);
        }
        let attrs = self.context.attributes.intern(&list);
        self.caches.attrs.insert(text, attrs);
        Ok(attrs)
    }

    #[inline]
    fn at_attribute(&self, place: ListPosition) -> bool {
        match self.token.kind {
            String => true,
            AttributeGroup => matches!(place, ListPosition::Global | ListPosition::Call),
            Word => self.at_attribute_word(place),
            _ => false,
        }
    }

    fn at_attribute_word(&self, place: ListPosition) -> bool {
        let word = self.word();
        if is_known(word) {
            return place != ListPosition::Global || word != b"align";
        }
        if is_type_word(word) || is_opcode(word) || is_reserved(word) {
            return false;
        }
        match place {
            ListPosition::Param | ListPosition::Group => true,
            // A misspelt opcode or keyword is likelier to start a line.
            ListPosition::Call | ListPosition::Global => {
                !self.source[self.taken_end as usize..self.token.start as usize].contains(&b'\n')
            }
            ListPosition::Argument => !matches!(self.peek().kind, Comma | CloseParen),
            ListPosition::Result => self.may_start_type(self.peek()),
        }
    }

    fn may_start_type(&self, token: Token) -> bool {
        match token.kind {
            LocalName | LocalNumber => {
                Key::of(self.source, token).is_ok_and(|key| self.scope.types.contains_key(&key))
            }
            kind => matches!(kind, Word | OpenParen | OpenBrace | OpenBracket | Less),
        }
    }

    fn skip_attribute(&mut self) -> Parsed<()> {
        let first = self.take();
        match first.kind {
            String if self.eat(Equals) => self.expect(String),
            Word if first.text(self.source) == b"align" => {
                self.eat(Equals);
                self.alignment().map(drop)
            }
            Word if self.eat(Equals) => self.unsigned::<u64>().map(drop),
            Word => self.skip_parentheses(),
            _ => Ok(()),
        }
    }

    fn attribute(&mut self) -> Parsed<Attribute> {
        let first = self.token;
        if self.at(AttributeGroup) {
            let number = self.take().number(self.source).ok_or_else(|| self.about(first, "is too large"))?;
            let members = self.scope.groups.get(&number).copied().unwrap_or_default();
            return Ok(Attribute::Group { number, members });
        }
        let name = first.text(self.source);
        let takes_type =
            matches!(name, b"byval" | b"byref" | b"sret" | b"inalloca" | b"preallocated" | b"elementtype");
        let ty = if takes_type {
            self.advance();
            self.expect(OpenParen)?;
            let ty = self.ty()?;
            self.expect(CloseParen)?;
            Some(ty)
        } else {
            self.skip_attribute()?;
            None
        };
        let text = self.context.symbols.intern(&tidy(self.text_since(first.start)));
        Ok(Attribute::Single { kind: AttrKind::from_keyword(name), text, ty })
    }

    pub(super) fn convention(&mut self) -> Parsed<Convention> {
        let (start, word) = (self.token.start, self.word());
        let number = match word {
            b"ccc" => {
                self.advance();
                0
            }
            b"cc" => {
                self.advance();
                self.unsigned()?
            }
            [b'c', b'c', digits @ ..] if let Some(number) = decimal(digits) => {
                self.advance();
                number
            }
            _ if is_convention(word) => {
                self.advance();
                self.skip_parentheses()?;
                return Ok(Some(self.symbol(self.text_since(start))));
            }
            _ => 0,
        };
        Ok((number != 0).then(|| self.context.symbols.intern(format!("cc {number}").as_bytes())))
    }
}

/// One attribute on one line, without comments, and spelled as it must be outside a group.
fn tidy(text: &[u8]) -> Vec<u8> {
    let tokens: Vec<Token> = Lexer::new(text).collect();
    if let [name @ Token { kind: Word, .. }, Token { kind: Equals, .. }, number] = tokens[..] {
        let (name, number) = (name.text(text), number.text(text));
        return if name == b"align" {
            [name, b" ", number].concat()
        } else {
            [name, b"(", number, b")"].concat()
        };
    }
    let mut tidied = Vec::with_capacity(text.len());
    for (position, token) in tokens.iter().enumerate() {
        let is_tight = matches!(token.kind, Equals | CloseParen) || position == 1 && token.kind == OpenParen;
        let is_apart = |last: &Token| last.end < token.start && !matches!(last.kind, Equals | OpenParen);
        if !is_tight && tokens[..position].last().is_some_and(is_apart) {
            tidied.push(b' ');
        }
        tidied.extend_from_slice(token.text(text));
    }
    tidied
}

fn is_convention(word: &[u8]) -> bool {
    word.ends_with(b"cc")
        || word.ends_with(b"_pcs")
        || [&b"amdgpu_"[..], b"aarch64_sme_", b"ptx_", b"spir_"].iter().any(|prefix| word.starts_with(prefix))
}

/// The words, other than types and opcodes, that mean something else where an attribute may stand.
#[rustfmt::skip]
fn is_reserved(word: &[u8]) -> bool {
    matches!(
        word,
        b"addrspace" | b"section" | b"partition" | b"comdat" | b"gc" | b"prefix" | b"prologue" | b"personality"
            | b"prefalign" | b"to" | b"uselistorder" | b"c" | b"asm" | b"splat" | b"blockaddress" | b"ptrauth"
            | b"dso_local_equivalent" | b"no_cfi" | b"null" | b"true" | b"false" | b"undef" | b"poison" | b"none"
            | b"zeroinitializer" | b"global" | b"constant" | b"cc"
    ) || is_convention(word)
        || Linkage::from_keyword(word).is_some()
        || Preemption::from_keyword(word).is_some()
        || Visibility::from_keyword(word).is_some()
        || DllStorage::from_keyword(word).is_some()
        || UnnamedAddr::from_keyword(word).is_some()
}

#[rustfmt::skip]
fn is_known(word: &[u8]) -> bool {
    matches!(
        word,
        b"align" | b"alignstack" | b"allocalign" | b"allockind" | b"allocptr" | b"allocsize" | b"alwaysinline"
            | b"argmemonly" | b"builtin" | b"byref" | b"byval" | b"captures" | b"cold" | b"convergent"
            | b"coro_elide_safe" | b"coro_only_destroy_when_complete" | b"dead_on_return" | b"dead_on_unwind"
            | b"denormal_fpenv" | b"dereferenceable" | b"dereferenceable_or_null"
            | b"disable_sanitizer_instrumentation" | b"elementtype" | b"flatten" | b"fn_ret_thunk_extern" | b"hot"
            | b"hybrid_patchable" | b"immarg" | b"inaccessiblemem_or_argmemonly" | b"inaccessiblememonly"
            | b"inalloca" | b"initializes" | b"inlinehint" | b"inreg" | b"jumptable" | b"memory" | b"minsize"
            | b"mustprogress" | b"naked" | b"nest" | b"noalias" | b"nobuiltin" | b"nocallback" | b"nocapture"
            | b"nocf_check" | b"nocreateundeforpoison" | b"nodivergencesource" | b"noduplicate" | b"noext"
            | b"nofpclass" | b"nofree" | b"noimplicitfloat" | b"noinline" | b"noipa" | b"nomerge" | b"nonlazybind"
            | b"nonnull" | b"nooutline" | b"noprofile" | b"norecurse" | b"noredzone" | b"noreturn"
            | b"nosanitize_bounds" | b"nosanitize_coverage" | b"nosync" | b"noundef" | b"nounwind"
            | b"null_pointer_is_valid" | b"optdebug" | b"optforfuzzing" | b"optnone" | b"optsize" | b"preallocated"
            | b"presplitcoroutine" | b"range" | b"readnone" | b"readonly" | b"returned" | b"returns_twice"
            | b"safestack" | b"shadowcallstack" | b"signext" | b"skipprofile" | b"speculatable"
            | b"speculative_load_hardening" | b"sret" | b"ssp" | b"sspreq" | b"sspstrong" | b"strictfp"
            | b"swiftasync" | b"swifterror" | b"swiftself" | b"uwtable" | b"vscale_range" | b"willreturn"
            | b"writable" | b"writeonly" | b"zeroext"
    ) || word.starts_with(b"sanitize_")
}
