//! Instructions other than calls, from the opcode up to any attachments.

use smallvec::smallvec;

use super::cursor::Parser;
use super::operator::{Operand, OperandList, leading_operands, operator_named};
use super::{Parsed, fault};
use crate::ir::{
    Access, Align, CallKind, ConstKind, Flags, Inst, Op, Operands, Operator, Ordering, StructBody, Tail,
    Type, TypeKind, Value,
};
use crate::text::lexer::TokenKind::*;

type Rule<'a> = fn(&mut Parser<'a>) -> Parsed<Inst>;

/// The rule for what follows an opcode that is not an [`Operator`].
#[inline]
fn rule<'a>(opcode: &[u8]) -> Option<Rule<'a>> {
    Some(match opcode {
        b"load" => Parser::load,
        b"store" => Parser::store,
        b"br" => Parser::branch,
        b"alloca" => Parser::alloca,
        b"phi" => Parser::phi,
        b"ret" => Parser::ret,
        b"call" => |parser| parser.call(CallKind::Plain(None)),
        b"tail" => |parser| parser.tail_call(Tail::May),
        b"musttail" => |parser| parser.tail_call(Tail::Must),
        b"notail" => |parser| parser.tail_call(Tail::Never),
        b"invoke" => |parser| parser.call(CallKind::Invoke),
        b"callbr" => |parser| parser.call(CallKind::CallBr),
        b"switch" => Parser::switch,
        b"indirectbr" => Parser::indirect_branch,
        b"unreachable" => |_| Ok(Inst::new(Op::Unreachable, Type::VOID, Operands::new())),
        b"fence" => Parser::fence,
        b"cmpxchg" => Parser::compare_exchange,
        b"atomicrmw" => Parser::read_modify_write,
        b"va_arg" => Parser::va_arg,
        b"resume" => |parser| Ok(Inst::new(Op::Resume, Type::VOID, smallvec![parser.typed_value()?.1])),
        b"landingpad" => Parser::landing_pad,
        b"catchswitch" => Parser::catch_switch,
        b"catchpad" => |parser| parser.pad(Op::CatchPad),
        b"cleanuppad" => |parser| parser.pad(Op::CleanupPad),
        b"catchret" => Parser::catch_return,
        b"cleanupret" => Parser::cleanup_return,
        _ => return None,
    })
}

#[inline]
pub(super) fn is_opcode(word: &[u8]) -> bool {
    rule(word).is_some() || operator_named(word).is_some()
}

impl Parser<'_> {
    #[inline]
    pub(super) fn instruction(&mut self) -> Parsed<Inst> {
        if let Some(rule) = self.eat_keyword(rule) {
            return rule(self);
        }
        let operator = self.eat_keyword(operator_named).ok_or_else(|| self.expected("an instruction"))?;
        self.pure(operator)
    }

    fn pure(&mut self, operator: Operator) -> Parsed<Inst> {
        let (mut operator, flags) = self.qualifiers(operator)?;
        let mut operands = Operands::new();
        let ty = match operator {
            Operator::Cast(_) => {
                self.push_operand(&mut operands)?;
                self.expect_word("to")?;
                self.value_type()?
            }
            Operator::Int(_) | Operator::Float(_) | Operator::ICmp(_) | Operator::FCmp(_) => {
                let first = self.push_operand(&mut operands)?;
                self.expect(Comma)?;
                operands.push(self.value(first.ty)?);
                self.result_type(operator, &[first])?
            }
            _ => {
                if matches!(operator, Operator::GetElementPtr { .. }) {
                    operator = self.element_source()?;
                }
                self.listed_operands(operator, &mut operands)?
            }
        };
        Ok(Inst { flags, ..Inst::new(Op::Pure(operator), ty, operands) })
    }

    /// Operands that each have their own type, then any indices. Returns the type of the result.
    fn listed_operands(&mut self, operator: Operator, operands: &mut Operands) -> Parsed<Type> {
        let mut list: OperandList = smallvec![self.push_operand(operands)?];
        while list.len() < leading_operands(operator) {
            self.expect(Comma)?;
            list.push(self.push_operand(operands)?);
        }
        while matches!(operator, Operator::GetElementPtr { .. }) && self.more() {
            list.push(self.push_operand(operands)?);
        }
        while matches!(operator, Operator::ExtractValue | Operator::InsertValue) && self.more() {
            let (offset, index) = (self.token.start, self.member_index()?);
            operands.push(Value::Const(index));
            list.push(Operand { ty: Type::I32, constant: Some(index), offset });
        }
        self.result_type(operator, &list)
    }

    #[inline]
    fn push_operand(&mut self, operands: &mut Operands) -> Parsed<Operand> {
        let offset = self.token.start;
        let (ty, value) = self.typed_value()?;
        operands.push(value);
        Ok(Operand { ty, constant: value.as_const(), offset })
    }

    /// A comma, then a value with its type.
    #[inline]
    fn next_value(&mut self) -> Parsed<(Type, Value)> {
        self.expect(Comma)?;
        self.typed_value()
    }

    fn phi(&mut self) -> Parsed<Inst> {
        let (flags, ty) = (self.flags(Flags::FAST)?, self.value_type()?);
        let mut operands = Operands::new();
        while if operands.is_empty() { self.at(OpenBracket) } else { self.more() } {
            self.expect(OpenBracket)?;
            operands.push(self.value(ty)?);
            self.expect(Comma)?;
            operands.push(self.block()?);
            self.expect(CloseBracket)?;
        }
        Ok(Inst { flags, ..Inst::new(Op::Phi, ty, operands) })
    }

    fn va_arg(&mut self) -> Parsed<Inst> {
        let (_, list) = self.typed_value()?;
        self.expect(Comma)?;
        Ok(Inst::new(Op::VaArg, self.value_type()?, smallvec![list]))
    }
}

/// Memory.
impl Parser<'_> {
    fn alloca(&mut self) -> Parsed<Inst> {
        let (flags, allocated) = (self.flags(Flags::INALLOCA | Flags::SWIFTERROR)?, self.value_type()?);
        let (mut operands, mut align, mut address_space) = (Operands::new(), None, None);
        while address_space.is_none() && self.more() {
            if align.is_none() && self.eat_word("align") {
                align = Some(self.alignment()?);
            } else if let Some(space) = self.address_space()? {
                address_space = Some(space);
            } else if operands.is_empty() && align.is_none() {
                self.push_operand(&mut operands)?;
            } else {
                return Err(self.expected("`align`, `addrspace` or an attachment"));
            }
        }
        let ty = self.pointer_to(allocated, address_space.unwrap_or(0));
        Ok(Inst { flags, ..Inst::new(Op::Alloca { allocated, align }, ty, operands) })
    }

    fn load(&mut self) -> Parsed<Inst> {
        let (atomic, flags, ty) = (self.eat_word("atomic"), self.volatile(), self.value_type()?);
        if !self.eat(Comma) {
            return Err(self.expected("`,` after the type that is loaded"));
        }
        let (_, pointer) = self.typed_value()?;
        Ok(Inst { flags, ..Inst::new(Op::Load(self.access(atomic)?), ty, smallvec![pointer]) })
    }

    fn store(&mut self) -> Parsed<Inst> {
        let (atomic, flags) = (self.eat_word("atomic"), self.volatile());
        let operands = smallvec![self.typed_value()?.1, self.next_value()?.1];
        Ok(Inst { flags, ..Inst::new(Op::Store(self.access(atomic)?), Type::VOID, operands) })
    }

    fn fence(&mut self) -> Parsed<Inst> {
        Ok(Inst::new(Op::Fence(self.atomicity()?), Type::VOID, Operands::new()))
    }

    fn compare_exchange(&mut self) -> Parsed<Inst> {
        let flags = self.flags(Flags::WEAK | Flags::VOLATILE)?;
        let ((_, pointer), (ty, expected), (_, new)) =
            (self.typed_value()?, self.next_value()?, self.next_value()?);
        let (access, failure) = (self.atomicity()?, self.ordering()?);
        let op = Op::CmpXchg { access: Access { align: self.trailing_alignment()?, ..access }, failure };
        let pair =
            self.intern_type(TypeKind::Struct(StructBody { fields: [ty, Type::I1].into(), packed: false }));
        Ok(Inst { flags, ..Inst::new(op, pair, [pointer, expected, new]) })
    }

    fn read_modify_write(&mut self) -> Parsed<Inst> {
        let flags = self.flags(Flags::VOLATILE | Flags::ELEMENTWISE)?;
        let operation = self.word();
        if super::types::is_type_word(operation) || !self.eat(Word) {
            return Err(self.expected("an operation such as `add` or `xchg`"));
        }
        let ((_, pointer), (ty, value)) = (self.typed_value()?, self.next_value()?);
        let op = Op::AtomicRmw { access: self.access(true)?, operation: self.symbol(operation) };
        Ok(Inst { flags, ..Inst::new(op, ty, smallvec![pointer, value]) })
    }

    #[inline]
    fn volatile(&mut self) -> Flags {
        if self.eat_word("volatile") { Flags::VOLATILE } else { Flags::empty() }
    }

    #[inline]
    fn access(&mut self, atomic: bool) -> Parsed<Access> {
        let access = if atomic { self.atomicity()? } else { Access::default() };
        Ok(Access { align: self.trailing_alignment()?, ..access })
    }

    fn atomicity(&mut self) -> Parsed<Access> {
        let mut scope = None;
        if self.eat_word("syncscope") {
            self.expect(OpenParen)?;
            scope = Some(self.string()?);
            self.expect(CloseParen)?;
        }
        Ok(Access { align: None, ordering: Some(self.ordering()?), scope })
    }

    fn ordering(&mut self) -> Parsed<Ordering> {
        self.eat_keyword(Ordering::from_keyword).ok_or_else(|| self.expected("an ordering such as `seq_cst`"))
    }

    #[inline]
    fn trailing_alignment(&mut self) -> Parsed<Option<Align>> {
        if !self.more() {
            return Ok(None);
        }
        self.expect_word("align")?;
        self.alignment().map(Some)
    }
}

/// Branches.
impl Parser<'_> {
    fn ret(&mut self) -> Parsed<Inst> {
        let start = self.token.start;
        let operands = match self.ty()? {
            Type::VOID => Operands::new(),
            ty if self.is_value_type(ty) => smallvec![self.value(ty)?],
            ty => return Err(self.about_type(start, "a function cannot return {}", ty)),
        };
        Ok(Inst::new(Op::Ret, Type::VOID, operands))
    }

    fn branch(&mut self) -> Parsed<Inst> {
        if self.eat_word("label") {
            return Ok(Inst::new(Op::Br, Type::VOID, smallvec![self.block()?]));
        }
        let operands = [self.typed_value()?.1, self.next_target()?, self.next_target()?];
        Ok(Inst::new(Op::CondBr, Type::VOID, operands))
    }

    fn next_target(&mut self) -> Parsed<Value> {
        self.expect(Comma)?;
        self.target()
    }

    fn switch(&mut self) -> Parsed<Inst> {
        let mut operands: Operands = smallvec![self.typed_value()?.1, self.next_target()?];
        self.expect(OpenBracket)?;
        while !self.eat(CloseBracket) {
            let (start, case) = (self.token.start, self.typed_constant()?);
            if !matches!(self.context.constants.kind(case), ConstKind::Int(_) | ConstKind::Expr(_)) {
                return Err(fault(start, "the value of a case must be an integer"));
            }
            operands.extend([Value::Const(case), self.next_target()?]);
        }
        Ok(Inst::new(Op::Switch, Type::VOID, operands))
    }

    fn indirect_branch(&mut self) -> Parsed<Inst> {
        let mut operands = smallvec![self.typed_value()?.1];
        self.expect(Comma)?;
        self.targets(&mut operands)?;
        Ok(Inst::new(Op::IndirectBr, Type::VOID, operands))
    }

    /// `[label %a, label %b]`.
    pub(super) fn targets(&mut self, operands: &mut Operands) -> Parsed<()> {
        self.expect(OpenBracket)?;
        let before = operands.len();
        while self.next_entry(operands.len() == before, CloseBracket)? {
            operands.push(self.target()?);
        }
        Ok(())
    }
}

/// Exception handling.
impl Parser<'_> {
    fn landing_pad(&mut self) -> Parsed<Inst> {
        let ty = self.value_type()?;
        let flags = if self.eat_word("cleanup") { Flags::CLEANUP } else { Flags::empty() };
        let mut operands = Operands::new();
        while let keyword @ (b"catch" | b"filter") = self.word() {
            let (start, clause) = (self.take().start, self.typed_constant()?);
            let kind = self.context.types.kind(self.context.constants.ty(clause));
            if matches!(kind, TypeKind::Array { .. }) != (keyword == b"filter") {
                return Err(fault(start, "a `filter` takes an array, and a `catch` takes anything else"));
            }
            operands.push(Value::Const(clause));
        }
        Ok(Inst { flags, ..Inst::new(Op::LandingPad, ty, operands) })
    }

    /// `keyword` and a token: the first operand of an instruction.
    fn parent(&mut self, keyword: &str) -> Parsed<Operands> {
        self.expect_word(keyword)?;
        Ok(smallvec![self.value(Type::TOKEN)?])
    }

    fn pad(&mut self, op: Op) -> Parsed<Inst> {
        let mut operands = self.parent("within")?;
        self.expect(OpenBracket)?;
        while self.next_entry(operands.len() == 1, CloseBracket)? {
            let ty = self.param_type()?;
            operands.push(self.argument(ty)?);
        }
        Ok(Inst::new(op, Type::TOKEN, operands))
    }

    fn catch_switch(&mut self) -> Parsed<Inst> {
        let mut operands = self.parent("within")?;
        self.targets(&mut operands)?;
        let target = self.unwind_target()?;
        operands.extend(target);
        Ok(Inst::new(Op::CatchSwitch { unwinds_to_caller: target.is_none() }, Type::TOKEN, operands))
    }

    fn catch_return(&mut self) -> Parsed<Inst> {
        let mut operands = self.parent("from")?;
        self.expect_word("to")?;
        operands.push(self.target()?);
        Ok(Inst::new(Op::CatchRet, Type::VOID, operands))
    }

    fn cleanup_return(&mut self) -> Parsed<Inst> {
        let mut operands = self.parent("from")?;
        operands.extend(self.unwind_target()?);
        Ok(Inst::new(Op::CleanupRet, Type::VOID, operands))
    }

    /// `None` for the caller.
    fn unwind_target(&mut self) -> Parsed<Option<Value>> {
        self.expect_word("unwind")?;
        if self.eat_word("to") { self.expect_word("caller").map(|()| None) } else { self.target().map(Some) }
    }
}
