//! Types. The functions that recurse leave all other work to helpers, to keep their frames small.

use smallvec::SmallVec;

use super::cursor::{Parser, too_deep};
use super::scope::Key;
use super::{MAX_NESTING, Parsed, fault};
use crate::ir::{FloatFormat, FunctionType, MAX_INT_WIDTH, StructBody, TargetType, Type, TypeKind};
use crate::text::lexer::TokenKind::{self, *};
use crate::text::lexer::decimal;

const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

pub(super) type TypeList = SmallVec<[Type; 8]>;

pub(super) fn is_type_word(word: &[u8]) -> bool {
    match word {
        [b'i' | b'b', width @ ..] if decimal(width).is_some() => true,
        b"ptr" | b"void" | b"label" | b"metadata" | b"token" | b"target" | b"x86_mmx" | b"x86_amx" => true,
        _ => FloatFormat::from_keyword(word).is_some(),
    }
}

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        self.type_height = 0;
        let ty = match self.token.text(self.source) {
            b"i32" => self.taking(Type::I32),
            b"i64" => self.taking(Type::I64),
            b"i8" => self.taking(Type::I8),
            b"ptr" => return self.opaque_pointer(),
            b"[" | b"{" | b"<" | b"target" => self.compound_type()?,
            _ => self.leaf_type()?,
        };
        if self.at_type_suffix() { self.suffixed_type(ty) } else { Ok(ty) }
    }

    /// A type that a value in a register or in memory can have.
    #[inline]
    pub(super) fn value_type(&mut self) -> Parsed<Type> {
        let start = self.token.start;
        let ty = self.ty()?;
        if self.is_value_type(ty) {
            Ok(ty)
        } else {
            Err(self.about_type(start, "{} cannot be used here", ty))
        }
    }

    #[inline]
    pub(super) fn is_value_type(&self, ty: Type) -> bool {
        use TypeKind::{Function, Label, Metadata, Void};
        matches!(ty, Type::PTR | Type::I32 | Type::I64 | Type::I8)
            || !matches!(self.context.types.kind(ty), Void | Label | Metadata | Function(_))
    }

    #[inline]
    fn taking(&mut self, ty: Type) -> Type {
        self.advance();
        ty
    }

    #[inline]
    fn opaque_pointer(&mut self) -> Parsed<Type> {
        self.advance();
        if !self.at_type_suffix() {
            return Ok(Type::PTR);
        }
        let address_space = self.address_space()?.unwrap_or(0);
        self.suffixed_type(self.context.types.opaque_pointer(address_space))
    }

    fn leaf_type(&mut self) -> Parsed<Type> {
        if matches!(self.token.kind, LocalName | LocalNumber) {
            let named = self.scope.types.get(&Key::of(self.source, self.token)?);
            let named = named.ok_or_else(|| self.about(self.token, "is not a defined type"))?;
            self.type_height = named.height;
            return Ok(self.taking(named.ty));
        }
        let ty = match self.word() {
            b"label" => Type::LABEL,
            b"void" => Type::VOID,
            b"i1" => Type::I1,
            b"i16" => Type::I16,
            b"metadata" => Type::METADATA,
            b"token" => Type::TOKEN,
            b"x86_mmx" => self.intern_type(TypeKind::X86Mmx),
            b"x86_amx" => self.intern_type(TypeKind::X86Amx),
            [letter @ (b'i' | b'b'), digits @ ..] if decimal(digits).is_some() => {
                let width = decimal(digits).filter(|width| (1..=MAX_INT_WIDTH).contains(width));
                let cause = || self.about(self.token, &format!("must have from 1 to {MAX_INT_WIDTH} bits"));
                let width = width.ok_or_else(cause)? as u32;
                self.intern_type(if *letter == b'i' { TypeKind::Int(width) } else { TypeKind::Byte(width) })
            }
            word => {
                let format = FloatFormat::from_keyword(word).ok_or_else(|| self.expected("a type"))?;
                self.intern_type(TypeKind::Float(format))
            }
        };
        Ok(self.taking(ty))
    }

    fn compound_type(&mut self) -> Parsed<Type> {
        self.descend()?;
        let ty = match self.token.kind {
            Word => self.target_type(),
            _ if self.at_struct() => self.struct_type(),
            OpenBracket => self.sequence_type(CloseBracket),
            _ => self.sequence_type(Greater),
        };
        self.depth -= 1;
        ty
    }

    pub(super) fn at_struct(&self) -> bool {
        self.at(OpenBrace) || self.at(Less) && self.peek().kind == OpenBrace
    }

    fn struct_type(&mut self) -> Parsed<Type> {
        let body = self.struct_body()?;
        self.enclosing(TypeKind::Struct(body))
    }

    pub(super) fn struct_body(&mut self) -> Parsed<StructBody> {
        let packed = self.eat(Less);
        self.advance();
        let (mut fields, mut height) = (Vec::new(), 0);
        while self.next_entry(fields.is_empty(), CloseBrace)? {
            fields.push(self.value_type()?);
            height = height.max(self.type_height);
        }
        if packed {
            self.expect(Greater)?;
        }
        self.type_height = height;
        Ok(StructBody { fields: fields.into(), packed })
    }

    /// An array or a vector.
    fn sequence_type(&mut self, close: TokenKind) -> Parsed<Type> {
        let start = self.take().start;
        let (scalable, len) = self.sequence_length(close)?;
        let element = self.value_type()?;
        self.expect(close)?;
        match close {
            Greater => self.vector_type(start, len, scalable, element),
            _ => self.enclosing(TypeKind::Array { len, element }),
        }
    }

    fn sequence_length(&mut self, close: TokenKind) -> Parsed<(bool, u64)> {
        let scalable = close == Greater && self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let len = self.unsigned()?;
        self.expect_word("x")?;
        Ok((scalable, len))
    }

    fn vector_type(&mut self, start: u32, len: u64, scalable: bool, element: Type) -> Parsed<Type> {
        use TypeKind::{Byte, Float, Int, Pointer, Target};
        let Ok(len @ 1..) = u32::try_from(len) else {
            return Err(fault(start, "a vector must have at least one element, and fewer than 2^32"));
        };
        if !matches!(
            self.context.types.kind(element),
            Int(_) | Byte(_) | Float(_) | Pointer { .. } | Target(_)
        ) {
            return Err(self.about_type(start, "a vector cannot hold {}", element));
        }
        self.enclosing(TypeKind::Vector { len, scalable, element })
    }

    fn target_type(&mut self) -> Parsed<Type> {
        self.advance();
        self.expect(OpenParen)?;
        let name = self.string()?;
        let (mut types, mut integers, mut height) = (Vec::new(), Vec::new(), 0);
        while self.next_entry(false, CloseParen)? {
            if self.at_integer() || !integers.is_empty() {
                integers.push(self.unsigned()?);
            } else {
                types.push(self.ty()?);
                height = height.max(self.type_height);
            }
        }
        self.type_height = height;
        self.enclosing(TypeKind::Target(Box::new(TargetType {
            name,
            types: types.into(),
            integers: integers.into(),
        })))
    }

    #[inline]
    fn at_type_suffix(&self) -> bool {
        matches!(self.token.kind, Star | OpenParen) || self.word() == b"addrspace"
    }

    fn suffixed_type(&mut self, mut ty: Type) -> Parsed<Type> {
        while self.at_type_suffix() {
            ty = if self.at(OpenParen) { self.function_suffix(ty) } else { self.pointer_suffix(ty) }?;
        }
        Ok(ty)
    }

    fn pointer_suffix(&mut self, pointee: Type) -> Parsed<Type> {
        let address_space = self.address_space()?.unwrap_or(0);
        let star = self.token.start;
        if !self.eat(Star) {
            return Err(self.expected("`*`"));
        }
        match self.context.types.kind(pointee) {
            TypeKind::Void => Err(fault(star, "there is no `void*`; write `ptr` or `i8*`")),
            TypeKind::Pointer { pointee: None, .. } => Err(fault(star, "there is no `ptr*`; write `ptr`")),
            TypeKind::Label | TypeKind::Metadata | TypeKind::Token => {
                Err(self.about_type(star, "nothing can point to {}", pointee))
            }
            _ => self.enclosing(TypeKind::Pointer { pointee: Some(pointee), address_space }),
        }
    }

    fn function_suffix(&mut self, result: Type) -> Parsed<Type> {
        self.descend()?;
        self.check_result_type(self.token.start, result)?;
        self.advance();
        let (mut params, mut height, mut variadic) = (Vec::new(), self.type_height, false);
        while !variadic && self.next_entry(params.is_empty(), CloseParen)? {
            variadic = self.eat_ellipsis()?;
            if !variadic {
                params.push(self.param_type()?);
                height = height.max(self.type_height);
            }
        }
        self.depth -= 1;
        self.type_height = height;
        self.enclosing(TypeKind::Function(FunctionType { result, params: params.into(), variadic }))
    }

    /// Takes `...)`, if that is next.
    pub(super) fn eat_ellipsis(&mut self) -> Parsed<bool> {
        if self.eat(Ellipsis) { self.expect(CloseParen).map(|()| true) } else { Ok(false) }
    }

    #[inline]
    pub(super) fn param_type(&mut self) -> Parsed<Type> {
        let start = self.token.start;
        let ty = self.ty()?;
        if self.is_value_type(ty) || ty == Type::METADATA || ty == Type::LABEL {
            return Ok(ty);
        }
        Err(self.about_type(start, "a parameter or argument cannot have type {}", ty))
    }

    pub(super) fn check_result_type(&self, offset: u32, result: Type) -> Parsed<()> {
        if result == Type::VOID || self.is_value_type(result) {
            return Ok(());
        }
        Err(self.about_type(offset, "a function cannot return {}", result))
    }

    /// Interns a type that is one level higher than `type_height`.
    fn enclosing(&mut self, kind: TypeKind) -> Parsed<Type> {
        self.type_height += 1;
        if self.type_height > MAX_NESTING {
            Err(too_deep(self.taken_end - 1))
        } else {
            Ok(self.intern_type(kind))
        }
    }

    pub(super) fn intern_type(&mut self, kind: TypeKind) -> Type {
        let intern = |kind: &TypeKind| self.context.types.intern(kind.clone());
        *self.caches.types.entry(kind).or_insert_with_key(intern)
    }

    pub(super) fn pointer_to(&mut self, pointee: Type, address_space: u32) -> Type {
        let intern = || self.context.pointer_to(pointee, address_space);
        *self.caches.pointers.entry((pointee, address_space)).or_insert_with(intern)
    }

    pub(super) fn function_type(&mut self, result: Type, mut params: TypeList, variadic: bool) -> Type {
        let kind =
            |params: &[Type]| TypeKind::Function(FunctionType { result, params: params.into(), variadic });
        if variadic {
            return self.intern_type(kind(&params));
        }
        params.push(result);
        if let Some(&ty) = self.caches.fixed_functions.get(&params[..]) {
            return ty;
        }
        let ty = self.context.types.intern(kind(&params[..params.len() - 1]));
        self.caches.fixed_functions.insert(params[..].into(), ty);
        ty
    }

    /// `addrspace(N)`, if that is next.
    #[inline]
    pub(super) fn address_space(&mut self) -> Parsed<Option<u32>> {
        if self.eat_word("addrspace") { self.address_space_argument().map(Some) } else { Ok(None) }
    }

    fn address_space_argument(&mut self) -> Parsed<u32> {
        self.expect(OpenParen)?;
        let token = self.token;
        let space = if self.eat(String) {
            let space = self.named_address_space(&token.content(self.source));
            space.ok_or_else(|| self.about(token, "is not an address space of the data layout"))?
        } else {
            self.unsigned()?
        };
        if space > MAX_ADDRESS_SPACE {
            return Err(fault(token.start, "an address space must be below 2^24"));
        }
        self.expect(CloseParen)?;
        Ok(space)
    }

    fn named_address_space(&self, name: &[u8]) -> Option<u32> {
        let layout = &self.context.layout;
        match name {
            b"A" => Some(layout.alloca_address_space),
            b"G" => Some(layout.globals_address_space),
            b"P" => Some(layout.program_address_space),
            // A layout names one as in `p2(name):32:32`.
            _ => self.scope.layout.split(|&byte| byte == b'-').find_map(|spec| {
                let mut pieces = spec.strip_prefix(b"p")?.split(|byte| b"()".contains(byte));
                let number = pieces.next()?.iter().copied().filter(u8::is_ascii_digit).collect::<Vec<_>>();
                (pieces.next()? == name).then(|| decimal(&number).unwrap_or(0).try_into().ok())?
            }),
        }
    }
}
