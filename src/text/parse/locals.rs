//! The names of one function's parameters, blocks and results.
//!
//! A name that is not defined yet reads as a parameter beyond the real ones, until the body is complete.

use std::borrow::Cow;

use ahash::AHashMap;

use super::Parsed;
use super::cursor::Parser;
use super::scope::{Key, Numbering, short_number};
use super::templates::Role;
use crate::ir::{Body, InstId, LocalName, Type, Value};
use crate::text::lexer::{Token, TokenKind};

/// A map that has held more names than this is dropped, since clearing costs its capacity.
const REUSED_NAMES: usize = 512;

#[derive(Debug, Clone, Copy)]
pub(super) struct Local {
    pub(super) value: Value,
    pub(super) ty: Type,
}

#[derive(Debug, Default)]
pub(super) struct Locals<'a> {
    named: AHashMap<Cow<'a, [u8]>, Local>,
    /// Sorted by number.
    numbered: Vec<(u32, Local)>,
    numbering: Numbering,
    param_count: u32,
    /// Each use of a name before its definition, with the type that is written there.
    pub(super) forwards: Vec<(Token, Type)>,
    /// The instructions that hold those uses.
    pub(super) incomplete: Vec<InstId>,
}

impl Locals<'_> {
    pub(super) fn reset(&mut self, param_count: usize) {
        self.named.clear();
        self.named.shrink_to(REUSED_NAMES);
        self.numbered.clear();
        self.numbering = Numbering::default();
        self.param_count = param_count as u32;
        self.forwards.clear();
        self.incomplete.clear();
    }

    #[inline]
    fn get(&self, key: &Key) -> Option<Local> {
        match *key {
            Key::Text(ref text) => self.named(text),
            Key::Number(number) => self.numbered(number),
        }
    }

    pub(super) fn has_names(&self) -> bool {
        !self.named.is_empty()
    }

    pub(super) fn named(&self, text: &[u8]) -> Option<Local> {
        self.named.get(text).copied()
    }

    #[inline]
    pub(super) fn numbered(&self, number: u32) -> Option<Local> {
        match self.numbered.get(number as usize) {
            Some(&(known, local)) if known == number => Some(local),
            _ if self.numbered.last()?.0 < number => None,
            _ => Some(self.numbered[self.numbered.binary_search_by_key(&number, |entry| entry.0).ok()?].1),
        }
    }

    /// What stands for a name that is not defined yet.
    #[inline]
    pub(super) fn forward(&mut self, token: Token, ty: Type) -> Value {
        self.forwards.push((token, ty));
        Value::Param(self.param_count + self.forwards.len() as u32 - 1)
    }
}

impl Parser<'_> {
    /// Defines `value` under the name of `token`, or else the next number. Returns what the body must call it.
    #[inline(always)]
    pub(super) fn define_local(
        &mut self,
        body: &mut Body,
        token: Option<Token>,
        value: Value,
        ty: Type,
    ) -> Parsed<LocalName> {
        let (local, offset) = (Local { value, ty }, token.unwrap_or(self.token).start);
        let Some(number) = token.and_then(|token| short_number(self.source, token)) else {
            return self.define_any_local(body, token, local);
        };
        self.locals.numbering.claim(number, '%', offset)?;
        self.locals.numbered.push((number, local));
        Ok(LocalName::Number(number))
    }

    fn define_any_local(&mut self, body: &mut Body, token: Option<Token>, local: Local) -> Parsed<LocalName> {
        let key = token.map(|token| Key::of(self.source, token)).transpose()?;
        match self.locals.numbering.define(key, '%', token.unwrap_or(self.token).start)? {
            Key::Number(number) => {
                self.locals.numbered.push((number, local));
                Ok(LocalName::Number(number))
            }
            Key::Text(text) => {
                let token = token.expect("only a token has text");
                if self.locals.named.insert(text, local).is_some() {
                    return Err(self.about(token, "is already defined in this function"));
                }
                Ok(match token.spelling(self.source) {
                    // A label may start with a digit, but its uses need quotes.
                    bare @ [b'0'..=b'9', ..] => body.add_spelling(&[b"\"", bare, b"\""].concat()),
                    spelling => body.add_spelling(spelling),
                })
            }
        }
    }

    #[inline]
    pub(super) fn at_local(&self) -> bool {
        matches!(self.token.kind, TokenKind::LocalName | TokenKind::LocalNumber)
    }

    /// A value whose type was just read.
    #[inline]
    pub(super) fn value(&mut self, ty: Type) -> Parsed<Value> {
        if self.at_local() {
            return self.local(ty);
        }
        let (token, value) = (self.token, Value::Const(self.constant(ty)?));
        if token.kind == TokenKind::GlobalName {
            self.templates.roles.push((token.start, Role::Operand(value, ty)));
        }
        Ok(value)
    }

    #[inline]
    pub(super) fn typed_value(&mut self) -> Parsed<(Type, Value)> {
        let ty = self.value_type()?;
        Ok((ty, self.value(ty)?))
    }

    /// `%name`, without `label`.
    pub(super) fn block(&mut self) -> Parsed<Value> {
        if self.at_local() { self.local(Type::LABEL) } else { Err(self.expected("a block such as `%name`")) }
    }

    /// `label %name`.
    pub(super) fn target(&mut self) -> Parsed<Value> {
        self.expect_word("label")?;
        self.block()
    }

    fn local(&mut self, ty: Type) -> Parsed<Value> {
        let token = self.take();
        let value = match self.locals.get(&Key::of(self.source, token)?) {
            Some(local) => self.check_type(token, local.ty, ty).map(|()| local.value)?,
            None => self.locals.forward(token, ty),
        };
        self.templates.roles.push((token.start, Role::Operand(value, ty)));
        Ok(value)
    }

    /// Puts the real values in the place of those that were used before their definition.
    pub(super) fn resolve_forwards(&self, body: &mut Body) -> Parsed<()> {
        let mut values = Vec::with_capacity(self.locals.forwards.len());
        for &(token, ty) in &self.locals.forwards {
            let Some(local) = self.locals.get(&Key::of(self.source, token)?) else {
                let kind = if ty == Type::LABEL { "a block of" } else { "defined in" };
                return Err(self.about(token, &format!("is not {kind} this function")));
            };
            self.check_type(token, local.ty, ty)?;
            values.push(local.value);
        }
        for &inst in &self.locals.incomplete {
            for operand in &mut body.inst_mut(inst).operands {
                if let Value::Param(position) = *operand
                    && let Some(forward) = position.checked_sub(self.locals.param_count)
                {
                    *operand = values[forward as usize];
                }
            }
        }
        Ok(())
    }
}
