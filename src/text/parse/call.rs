//! Calls of every kind, and debug records, which took the place of some calls.

use smallvec::{SmallVec, smallvec};

use super::attribute::ListPosition;
use super::cursor::Parser;
use super::scope::Key;
use super::types::TypeList;
use super::{Parsed, fault};
use crate::ir::{
    ARG_LIST, Attrs, Bundle, Call, CallKind, ConstKind, DebugArg, DebugForm, DebugInfo, DebugKind, Flags,
    InlineAsm, Inst, Metadata, Op, Operands, PointerStyle, Tail, Type, Value,
};
use crate::text::lexer::TokenKind::*;

impl Parser<'_> {
    pub(super) fn tail_call(&mut self, tail: Tail) -> Parsed<Inst> {
        self.expect_word("call")?;
        self.call(CallKind::Plain(Some(tail)))
    }

    pub(super) fn call(&mut self, kind: CallKind) -> Parsed<Inst> {
        if let CallKind::Plain(tail) = kind
            && let Some(debug) = self.debug_intrinsic(tail)?
        {
            return Ok(debug);
        }
        let (flags, convention) = (self.flags(Flags::FAST)?, self.convention()?);
        let result_attrs = self.attrs(ListPosition::Result)?;
        let address_space = self.address_space()?.unwrap_or(self.context.layout.program_address_space);
        let (type_start, written) = (self.token.start, self.ty()?);
        let written_function = self.context.types.function(written);
        let result = written_function.map_or(written, |function| function.result);
        self.check_result_type(type_start, result)?;

        let callee = self.token;
        let pointer = self.context.types.opaque_pointer(address_space);
        let is_undeclared = self.at_undeclared_intrinsic();
        let mut operands: Operands = smallvec![self.callee(pointer, is_undeclared)?];
        let (mut params, mut arg_attrs, mut forwards_varargs) = (TypeList::new(), SmallVec::new(), false);
        let mut lists = Vec::new();
        self.expect(OpenParen)?;
        while self.next_entry(params.is_empty(), CloseParen)? {
            if kind == CallKind::Plain(Some(Tail::Must)) && self.eat_ellipsis()? {
                forwards_varargs = true;
                break;
            }
            let ty = self.param_type()?;
            params.push(ty);
            arg_attrs.push(if ty == Type::METADATA {
                Attrs::NONE
            } else {
                self.attrs(ListPosition::Argument)?
            });
            operands.push(self.call_operand(ty, &mut lists)?);
        }
        let function_type = match written_function {
            Some(_) => written,
            None => self.function_type(result, params, false),
        };
        if is_undeclared {
            self.mentions.intrinsics.push((callee, function_type));
        }
        if self.context.pointer_style == PointerStyle::Typed && callee.kind == Word {
            operands[0] = self.with_pointee(operands[0], function_type, address_space);
        }

        let (attrs, bundles) = (self.attrs(ListPosition::Call)?, self.bundles(&mut operands, lists)?);
        self.call_targets(kind, &mut operands)?;
        let call = Call {
            kind,
            convention,
            function_type,
            attrs,
            result_attrs,
            arg_attrs,
            bundles,
            forwards_varargs,
        };
        Ok(Inst { flags, ..Inst::new(Op::Call(Box::new(call)), result, operands) })
    }

    fn at_undeclared_intrinsic(&self) -> bool {
        let is_declared = || self.scope.globals.contains_key(&Key::Text(self.token.content(self.source)));
        self.at(GlobalName) && self.token.content(self.source).starts_with(b"llvm.") && !is_declared()
    }

    fn callee(&mut self, pointer: Type, is_undeclared: bool) -> Parsed<Value> {
        if is_undeclared {
            // The body is read again once the intrinsic is declared.
            self.advance();
            return Ok(Value::Const(self.context.poison(pointer)));
        }
        if !self.eat_word("asm") {
            return self.value(pointer);
        }
        let mut qualifiers = Vec::new();
        while self.at(Word) {
            qualifiers.push(self.take().text(self.source));
        }
        let (qualifiers, code) = (self.context.symbols.intern(&qualifiers.join(&b' ')), self.string()?);
        self.expect(Comma)?;
        let asm = InlineAsm { qualifiers, code, constraints: self.string()? };
        Ok(Value::Const(self.context.constants.intern(pointer, ConstKind::InlineAsm(Box::new(asm)))))
    }

    /// A callee such as `null` or `asm`, with the type that only its arguments could tell.
    fn with_pointee(&mut self, callee: Value, function_type: Type, address_space: u32) -> Value {
        let constants = &self.context.constants;
        match callee.as_const().map(|constant| constants.kind(constant)) {
            None | Some(ConstKind::Expr(_)) => callee,
            Some(kind) => {
                Value::Const(constants.intern(self.pointer_to(function_type, address_space), kind.clone()))
            }
        }
    }

    /// A value whose type may also be `metadata` or `label`.
    #[inline]
    pub(super) fn argument(&mut self, ty: Type) -> Parsed<Value> {
        match ty {
            Type::METADATA if self.at_metadata() => {
                let metadata = ConstKind::Metadata(self.metadata()?);
                Ok(Value::Const(self.context.constants.intern(ty, metadata)))
            }
            Type::METADATA if self.word() != b"label" => Ok(self.typed_value()?.1),
            Type::METADATA => self.target(),
            Type::LABEL => self.block(),
            _ => self.value(ty),
        }
    }

    /// An argument or an operand of a bundle. The values of a `!DIArgList` are added to `lists`.
    #[inline]
    fn call_operand(&mut self, ty: Type, lists: &mut Vec<Operands>) -> Parsed<Value> {
        if ty != Type::METADATA || !self.at_arg_list() {
            return self.argument(ty);
        }
        let mut values = Operands::new();
        self.arg_list(&mut values)?;
        lists.push(values);
        let placeholder = ConstKind::Metadata(Metadata::Inline(self.symbol(ARG_LIST)));
        Ok(Value::Const(self.context.constants.intern(ty, placeholder)))
    }

    /// The bundles that are written, and then one for each `!DIArgList` of the call.
    fn bundles(&mut self, operands: &mut Operands, mut lists: Vec<Operands>) -> Parsed<Box<[Bundle]>> {
        let mut bundles = Vec::new();
        if self.eat(OpenBracket) {
            while self.next_entry(bundles.is_empty(), CloseBracket)? {
                let (tag, before) = (self.string()?, operands.len());
                self.expect(OpenParen)?;
                while self.next_entry(operands.len() == before, CloseParen)? {
                    let ty = self.param_type()?;
                    operands.push(self.call_operand(ty, &mut lists)?);
                }
                bundles.push(Bundle { tag, operand_count: (operands.len() - before) as u32 });
            }
        }
        for values in lists {
            bundles.push(Bundle { tag: self.symbol(ARG_LIST), operand_count: values.len() as u32 });
            operands.extend(values);
        }
        Ok(bundles.into())
    }

    fn call_targets(&mut self, kind: CallKind, operands: &mut Operands) -> Parsed<()> {
        if matches!(kind, CallKind::Plain(_)) {
            return Ok(());
        }
        self.expect_word("to")?;
        operands.push(self.target()?);
        if kind == CallKind::CallBr {
            return self.targets(operands);
        }
        self.expect_word("unwind")?;
        operands.push(self.target()?);
        Ok(())
    }
}

/// Not counting a record's location.
fn debug_arg_count(kind: DebugKind) -> usize {
    match kind {
        DebugKind::Label => 1,
        DebugKind::Assign => 6,
        DebugKind::Value | DebugKind::Declare | DebugKind::DeclareValue | DebugKind::Addr => 3,
    }
}

/// Debug information.
impl Parser<'_> {
    pub(super) fn debug_record(&mut self) -> Parsed<Inst> {
        let token = self.take();
        let kind = token.last_word(self.source).strip_prefix(b"dbg_").and_then(DebugKind::from_keyword);
        let kind = kind.ok_or_else(|| self.about(token, "is not a known debug record"))?;
        let (mut args, mut operands) = (SmallVec::new(), Operands::new());
        self.expect(OpenParen)?;
        for _ in 0..debug_arg_count(kind) {
            args.push(self.debug_arg(&mut operands)?);
            self.expect(Comma)?;
        }
        let location = Some(self.metadata()?);
        self.expect(CloseParen)?;
        if self.at(Comma) {
            return Err(fault(self.token.start, "a debug record cannot have attachments"));
        }
        let op = Op::Debug(Box::new(DebugInfo { kind, form: DebugForm::Record, args }));
        Ok(Inst { location, ..Inst::new(op, Type::VOID, operands) })
    }

    /// What follows `call`, if it is a debug intrinsic in its usual shape. Takes nothing otherwise.
    fn debug_intrinsic(&mut self, tail: Option<Tail>) -> Parsed<Option<Inst>> {
        if self.word() != b"void" {
            return Ok(None);
        }
        let callee = self.peek();
        let name = if callee.kind == GlobalName { callee.content(self.source) } else { Default::default() };
        let kind = name.strip_prefix(b"llvm.dbg.").and_then(DebugKind::from_keyword);
        let Some(kind) = kind.filter(|&kind| kind != DebugKind::DeclareValue) else { return Ok(None) };

        let (start, forwards) = (self.taken_end, self.locals.forwards.len());
        let (mut args, mut operands) = (SmallVec::new(), Operands::new());
        self.seek(callee.end);
        while self.eat(if args.is_empty() { OpenParen } else { Comma }) && self.eat_word("metadata") {
            args.push(self.debug_arg(&mut operands)?);
        }
        if args.len() == debug_arg_count(kind) && self.eat(CloseParen) {
            let form = DebugForm::Intrinsic { tail, attrs: self.attrs(ListPosition::Call)? };
            if !self.at(OpenBracket) {
                let op = Op::Debug(Box::new(DebugInfo { kind, form, args }));
                return Ok(Some(Inst::new(op, Type::VOID, operands)));
            }
        }
        self.locals.forwards.truncate(forwards);
        self.seek(start);
        Ok(None)
    }

    fn at_arg_list(&self) -> bool {
        self.token.text(self.source) == ARG_LIST
    }

    /// Adds the values of a `!DIArgList` to `operands`, and returns how many there are.
    fn arg_list(&mut self, operands: &mut Operands) -> Parsed<u32> {
        self.advance();
        self.expect(OpenParen)?;
        let before = operands.len();
        while self.next_entry(operands.len() == before, CloseParen)? {
            operands.push(self.typed_value()?.1);
        }
        Ok((operands.len() - before) as u32)
    }

    fn debug_arg(&mut self, operands: &mut Operands) -> Parsed<DebugArg> {
        if self.at_arg_list() {
            return self.arg_list(operands).map(DebugArg::List);
        }
        if self.at_metadata() {
            return self.metadata().map(DebugArg::Metadata);
        }
        operands.push(self.typed_value()?.1);
        Ok(DebugArg::Value)
    }
}
