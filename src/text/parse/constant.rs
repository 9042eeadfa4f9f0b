//! Constants. The functions that recurse leave all other work to helpers, to keep their frames small.

use super::cursor::Parser;
use super::operator::{Operand, OperandList, leading_operands, operator_named};
use super::scope::{Key, NamedGlobal};
use super::{Fault, Parsed, fault, number};
use crate::ir::{
    Const, ConstExpr, ConstKind, Flags, GlobalId, InRange, Int, Operator, Symbol, Type, TypeKind,
};
use crate::text::lexer::TokenKind::{self, *};
use crate::text::lexer::{Token, decimal};

/// The constants that are common enough to be cached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Simple {
    Int(i64),
    Zero,
    Undef,
    Poison,
}

/// A constant expression that is being read.
struct Expression {
    opcode: Token,
    operator: Operator,
    flags: Flags,
    in_range: Option<InRange>,
    operands: OperandList,
}

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Parsed<Const> {
        let ty = self.value_type()?;
        self.constant(ty)
    }

    /// A constant whose type is `ty`, but for pointees.
    pub(super) fn constant(&mut self, ty: Type) -> Parsed<Const> {
        let nested = match self.token.kind {
            Integer => return self.integer(ty),
            GlobalName | GlobalNumber => return self.global_address(ty),
            OpenBracket | OpenBrace | Less => Self::aggregate,
            Word if matches!(self.word(), b"splat" | b"ptrauth") => Self::wrapper,
            Word if self.at_expression() => Self::expression_of_type,
            _ => return self.leaf_constant(ty),
        };
        self.descend()?;
        let constant = nested(self, ty);
        self.depth -= 1;
        constant
    }

    pub(super) fn at_expression(&self) -> bool {
        operator_named(self.word()).is_some_and(|operator| operator != Operator::Freeze)
    }

    fn leaf_constant(&mut self, ty: Type) -> Parsed<Const> {
        let (token, types) = (self.token, &self.context.types);
        let constant = match (self.word(), types.kind(ty)) {
            (b"null", TypeKind::Pointer { .. }) | (b"zeroinitializer", _) => self.simple(ty, Simple::Zero),
            (b"undef", _) => self.simple(ty, Simple::Undef),
            (b"poison", _) => self.simple(ty, Simple::Poison),
            (b"true", TypeKind::Int(1)) => Const::TRUE,
            (b"false", TypeKind::Int(1)) => Const::FALSE,
            (b"none", TypeKind::Token) => self.context.constants.intern(ty, ConstKind::NoToken),
            (b"null" | b"true" | b"false" | b"none", _) => return Err(self.cannot_have_type(token, ty)),
            (b"c", _) => return self.bytes(ty),
            (b"blockaddress" | b"dso_local_equivalent" | b"no_cfi", _) => return self.derived_address(ty),
            ([b'u' | b's', b'0', b'x', ..], _) => return self.integer(ty),
            ([b'f', b'0', b'x', ..], _) => return self.float(ty),
            _ if self.at(Float) => return self.float(ty),
            _ if matches!(token.kind, LocalName | LocalNumber) => {
                return Err(self.about(token, "is a local value, but a constant is needed here"));
            }
            _ => return Err(self.expected(&format!("a value of type {}", self.quote_type(ty)))),
        };
        self.advance();
        Ok(constant)
    }

    #[cold]
    fn cannot_have_type(&self, token: Token, ty: Type) -> Fault {
        self.about(token, &format!("cannot have type {}", self.quote_type(ty)))
    }

    fn simple(&mut self, ty: Type, simple: Simple) -> Const {
        let context = self.context;
        *self.caches.constants.entry((ty, simple)).or_insert_with(|| match simple {
            Simple::Zero => context.zero(ty),
            Simple::Undef => context.undef(ty),
            Simple::Poison => context.poison(ty),
            Simple::Int(_) => unreachable!("an integer needs its width"),
        })
    }

    pub(super) fn small_int(&mut self, ty: Type, width: u32, value: i64) -> Const {
        let intern = || self.context.constants.intern(ty, ConstKind::Int(Int::from_i64(width, value)));
        *self.caches.constants.entry((ty, Simple::Int(value))).or_insert_with(intern)
    }

    fn integer(&mut self, ty: Type) -> Parsed<Const> {
        let token = self.take();
        let (TypeKind::Int(width) | TypeKind::Byte(width)) = *self.context.types.kind(ty) else {
            return Err(self.about(token, &format!("is an integer, but is used as {}", self.quote_type(ty))));
        };
        let text = token.text(self.source);
        if let Some(value) = signed(text) {
            return Ok(self.small_int(ty, width, value));
        }
        let value = number::integer(text, width).map_err(|cause| self.about_type(token.start, cause, ty))?;
        Ok(self.context.constants.intern(ty, ConstKind::Int(value)))
    }

    fn float(&mut self, ty: Type) -> Parsed<Const> {
        let token = self.take();
        let TypeKind::Float(format) = *self.context.types.kind(ty) else {
            let ty = self.quote_type(ty);
            return Err(self.about(token, &format!("is a floating-point number, but is used as {ty}")));
        };
        let value = number::float(token.text(self.source), format);
        let value = value.map_err(|cause| self.about_type(token.start, cause, ty))?;
        Ok(self.context.constants.intern(ty, ConstKind::Float(value)))
    }

    fn bytes(&mut self, ty: Type) -> Parsed<Const> {
        let (start, string, types) = (self.take().start, self.token, &self.context.types);
        self.expect(String)?;
        let bytes = string.content(self.source);
        let is_byte = |element| matches!(types.kind(element), TypeKind::Int(8) | TypeKind::Byte(8));
        if !matches!(*types.kind(ty), TypeKind::Array { len, element } if len == bytes.len() as u64 && is_byte(element))
        {
            let cause = format!("this string has type `[{} x i8]`, but is used as {{}}", bytes.len());
            return Err(self.about_type(start, &cause, ty));
        }
        Ok(self.context.constants.intern(ty, ConstKind::Bytes(bytes.into())))
    }
}

/// Addresses.
impl Parser<'_> {
    pub(super) fn find_global(&self, token: Token) -> Parsed<NamedGlobal> {
        let global = self.scope.globals.get(&Key::of(self.source, token)?);
        global.copied().ok_or_else(|| self.about(token, "is not defined or declared"))
    }

    fn global_address(&mut self, ty: Type) -> Parsed<Const> {
        let token = self.take();
        if self.ignores_globals {
            return Ok(self.simple(ty, Simple::Poison));
        }
        let global = self.find_global(token)?;
        self.check_type(token, global.ty, ty)?;
        Ok(global.address)
    }

    #[inline]
    pub(super) fn check_type(&self, token: Token, actual: Type, expected: Type) -> Parsed<()> {
        if self.context.types.same(actual, expected) {
            Ok(())
        } else {
            Err(self.mismatch(token, actual, expected))
        }
    }

    fn derived_address(&mut self, ty: Type) -> Parsed<Const> {
        let keyword = self.take();
        if !self.context.types.is_pointer(ty) {
            return Err(self.cannot_have_type(keyword, ty));
        }
        let kind = match keyword.text(self.source) {
            b"no_cfi" => self.global_name()?.map(ConstKind::NoCfi),
            b"dso_local_equivalent" => self.global_name()?.map(ConstKind::DsoLocalEquivalent),
            _ => self.block_address()?,
        };
        Ok(self.context.constants.intern(ty, kind.unwrap_or(ConstKind::Poison)))
    }

    /// `None` while globals are ignored.
    fn global_name(&mut self) -> Parsed<Option<GlobalId>> {
        if !matches!(self.token.kind, GlobalName | GlobalNumber) {
            return Err(self.expected("the name of a function"));
        }
        let token = self.take();
        if self.ignores_globals { Ok(None) } else { Ok(Some(self.find_global(token)?.id)) }
    }

    /// What follows `blockaddress`. `None` while globals are ignored.
    pub(super) fn block_address(&mut self) -> Parsed<Option<ConstKind>> {
        self.expect(OpenParen)?;
        let function = self.global_name()?;
        self.expect(Comma)?;
        if !matches!(self.token.kind, LocalName | LocalNumber) {
            return Err(self.expected("the name of a block"));
        }
        let label = self.take();
        let block = Key::of(self.source, label)?.intern(&self.context.symbols);
        self.expect(CloseParen)?;
        self.mentions.blocks.extend(function.map(|function| (function, label)));
        Ok(function.map(|function| ConstKind::BlockAddress { function, block }))
    }
}

/// Constants made of others.
impl Parser<'_> {
    fn aggregate(&mut self, ty: Type) -> Parsed<Const> {
        let start = self.token.start;
        let (close, packed) = self.open_aggregate(ty)?;
        let mut members = Vec::new();
        while self.next_entry(members.is_empty(), close)? {
            let member = self.member_type_at(ty, members.len())?;
            members.push(self.constant(member)?);
        }
        self.close_aggregate(start, ty, packed, members)
    }

    /// Takes the brackets that `ty` calls for. Returns the first that closes, and whether a `>` follows it.
    fn open_aggregate(&mut self, ty: Type) -> Parsed<(TokenKind, bool)> {
        let (start, types) = (self.token.start, &self.context.types);
        let packed = self.at(Less) && self.at_struct() && self.eat(Less);
        let is_struct = types.struct_body(ty).is_some_and(|body| body.packed == packed);
        let (fits, close, written) = match self.take().kind {
            OpenBracket => (matches!(types.kind(ty), TypeKind::Array { .. }), CloseBracket, "an array"),
            Less => (matches!(types.kind(ty), TypeKind::Vector { scalable: false, .. }), Greater, "a vector"),
            _ => (is_struct, CloseBrace, if packed { "a packed struct" } else { "a struct" }),
        };
        if fits {
            return Ok((close, packed));
        }
        Err(self.about_type(start, &format!("this is {written}, but is used as {{}}"), ty))
    }

    /// Reads the type that is written on a member of `aggregate`.
    fn member_type_at(&mut self, aggregate: Type, index: usize) -> Parsed<Type> {
        let (start, types) = (self.token.start, &self.context.types);
        let written = self.value_type()?;
        match types.member(aggregate, index as u64) {
            Some(member) if !types.same(member, written) => {
                let [written, member, aggregate] = [written, member, aggregate].map(|ty| self.quote_type(ty));
                Err(fault(start, format!("this member has type {written}, but {aggregate} needs {member}")))
            }
            _ => Ok(written),
        }
    }

    fn close_aggregate(&mut self, start: u32, ty: Type, packed: bool, members: Vec<Const>) -> Parsed<Const> {
        if packed {
            self.expect(Greater)?;
        }
        let count = self.context.types.member_count(ty).expect("the brackets fit the type");
        if members.len() as u64 != count {
            let cause = format!("the number of members is {}, but {{}} needs {count}", members.len());
            return Err(self.about_type(start, &cause, ty));
        }
        Ok(self.context.constants.intern(ty, ConstKind::Aggregate(members.into())))
    }

    /// `splat` or `ptrauth`.
    fn wrapper(&mut self, ty: Type) -> Parsed<Const> {
        let keyword = self.take();
        self.expect(OpenParen)?;
        let mut parts = Vec::new();
        while self.next_entry(parts.is_empty(), CloseParen)? {
            parts.push(self.typed_constant()?);
        }
        self.close_wrapper(keyword, ty, parts)
    }

    fn close_wrapper(&self, keyword: Token, ty: Type, parts: Vec<Const>) -> Parsed<Const> {
        let (types, constants) = (&self.context.types, &self.context.constants);
        let (kind, first_type, fits) = match (keyword.text(self.source), &parts[..]) {
            (b"splat", &[lane]) => (ConstKind::Splat(lane), types.scalar(ty), types.scalar(ty) != ty),
            (b"ptrauth", [_, _, ..]) => (ConstKind::PtrAuth(parts[..].into()), ty, types.is_pointer(ty)),
            _ => return Err(self.about(keyword, "has the wrong number of operands")),
        };
        if fits && types.same(constants.ty(parts[0]), first_type) {
            return Ok(constants.intern(ty, kind));
        }
        let operand = self.quote_type(constants.ty(parts[0]));
        Err(self.about(keyword, &format!("of {operand} cannot have type {}", self.quote_type(ty))))
    }

    fn expression_of_type(&mut self, ty: Type) -> Parsed<Const> {
        let opcode = self.token;
        let constant = self.expression()?;
        self.check_type(opcode, self.context.constants.ty(constant), ty).map(|()| constant)
    }

    /// Needs [`Self::at_expression`].
    pub(super) fn expression(&mut self) -> Parsed<Const> {
        let mut expression = self.open_expression()?;
        while self.next_operand(&mut expression)? {
            let offset = self.token.start;
            let ty = self.value_type()?;
            let constant = Some(self.constant(ty)?);
            expression.operands.push(Operand { ty, constant, offset });
        }
        self.close_expression(&mut expression)
    }

    fn open_expression(&mut self) -> Parsed<Box<Expression>> {
        let opcode = self.take();
        let operator = operator_named(opcode.text(self.source)).expect("an expression starts with an opcode");
        let (mut operator, flags) = self.qualifiers(operator)?;
        let is_address = matches!(operator, Operator::GetElementPtr { .. });
        let mut in_range = None;
        if is_address && self.eat_word("inrange") {
            self.expect(OpenParen)?;
            let start = self.byte_offset()?;
            self.expect(Comma)?;
            in_range = Some(InRange::Bytes(start, self.byte_offset()?));
            self.expect(CloseParen)?;
        }
        self.expect(OpenParen)?;
        if is_address {
            operator = self.element_source()?;
        }
        Ok(Box::new(Expression { opcode, operator, flags, in_range, operands: OperandList::new() }))
    }

    fn byte_offset(&mut self) -> Parsed<Symbol> {
        let text = self.token.text(self.source);
        if !self.at_integer() || number::integer(text, 1).is_err() {
            return Err(self.expected("an offset in bytes"));
        }
        self.advance();
        Ok(self.symbol(text))
    }

    /// Steps to the next operand that has a type, if there is one.
    fn next_operand(&mut self, expression: &mut Expression) -> Parsed<bool> {
        let count = expression.operands.len();
        if count < leading_operands(expression.operator) {
            return if count == 0 { Ok(true) } else { self.expect(Comma).map(|()| true) };
        }
        let has_index = matches!(expression.operator, Operator::GetElementPtr { .. }) && self.eat(Comma);
        if has_index && self.eat_word("inrange") {
            expression.in_range = Some(InRange::Operand(count as u32));
        }
        Ok(has_index)
    }

    fn close_expression(&mut self, expression: &mut Expression) -> Parsed<Const> {
        let &mut Expression { opcode, operator, flags, in_range, ref mut operands } = expression;
        while matches!(operator, Operator::ExtractValue | Operator::InsertValue) && self.eat(Comma) {
            let offset = self.token.start;
            operands.push(Operand { ty: Type::I32, constant: Some(self.member_index()?), offset });
        }
        let ty = match operator {
            Operator::Cast(_) => self.expect_word("to").and_then(|()| self.value_type())?,
            Operator::Int(_) | Operator::Float(_) | Operator::ICmp(_) | Operator::FCmp(_)
                if !self.context.types.same(operands[0].ty, operands[1].ty) =>
            {
                return Err(self.about(opcode, "needs two operands of the same type"));
            }
            _ => self.result_type(operator, operands)?,
        };
        self.expect(CloseParen)?;
        let operands = operands.iter().filter_map(|operand| operand.constant).collect();
        let expression = ConstExpr { operator, flags, operands, in_range };
        Ok(self.context.constants.intern(ty, ConstKind::Expr(Box::new(expression))))
    }
}

#[inline]
fn signed(text: &[u8]) -> Option<i64> {
    match text {
        [b'-', digits @ ..] => 0i64.checked_sub_unsigned(decimal(digits)?),
        digits => decimal(digits)?.try_into().ok(),
    }
}
