//! One method for each instruction. The verifier judges their operands.

use std::panic::Location;

use super::draft::Draft;
use super::error::{Built, require};
use super::module::State;
use super::{Block, BuildErrorKind, Function, FunctionBuilder, Type, Value};
use crate::ir::{
    self, Access, Attrs, Call, CallKind, CastOp, FloatOp, FloatPredicate, Inst, Int, IntOp, IntPredicate, Op,
    Operands, Operator, Tail,
};

/// Operations on values. Each means what LLVM's instruction does without flags, so integers wrap.
impl FunctionBuilder<'_> {
    /// `add`, `sdiv`, `shl`, `and` and the like, on two integers of one type.
    #[track_caller]
    pub fn int_op(&mut self, op: IntOp, left: Value, right: Value) -> Value {
        self.emit(Op::Pure(Operator::Int(op)), self.type_of(left), &[left, right])
    }

    /// `fadd` and the like, on two floats of one type.
    #[track_caller]
    pub fn float_op(&mut self, op: FloatOp, left: Value, right: Value) -> Value {
        self.emit(Op::Pure(Operator::Float(op)), self.type_of(left), &[left, right])
    }

    /// Negates a float.
    #[track_caller]
    pub fn fneg(&mut self, value: Value) -> Value {
        self.emit(Op::Pure(Operator::FNeg), self.type_of(value), &[value])
    }

    /// Compares two integers or two pointers, and gives an `i1`.
    #[track_caller]
    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.emit(Op::Pure(Operator::ICmp(predicate)), Type::I1, &[left, right])
    }

    /// Compares two floats, and gives an `i1`.
    #[track_caller]
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.emit(Op::Pure(Operator::FCmp(predicate)), Type::I1, &[left, right])
    }

    /// Converts a value to the type `to`.
    #[track_caller]
    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        self.emit_with(|state, draft| {
            let (to, context) = (state.sized(to, "the result of a cast")?, state.context());
            if op == CastOp::PtrToAddr {
                let width = context.layout.index_width(0).unwrap_or(64);
                let fits = context.types.int_width(to) == Some(width);
                require!(fits, InvalidOperand, "`ptrtoaddr` gives `i{width}`, not {}", state.show(to));
            }
            Ok(Inst::new(Op::Pure(Operator::Cast(op)), to, draft.operands(state, &[value])?))
        })
    }

    /// Chooses between two values by an `i1`.
    #[track_caller]
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Pure(Operator::Select), self.type_of(if_true), &[condition, if_true, if_false])
    }

    /// Turns `undef` or poison into some fixed value, and leaves any other as it is.
    #[track_caller]
    pub fn freeze(&mut self, value: Value) -> Value {
        self.emit(Op::Pure(Operator::Freeze), self.type_of(value), &[value])
    }

    /// The member of a struct or array value that `path` leads to, with one index for each level.
    #[track_caller]
    pub fn extract_value(&mut self, aggregate: Value, path: &[u32]) -> Value {
        self.emit_with(|state, draft| {
            let mut operands = draft.operands(state, &[aggregate])?;
            operands.extend(indices(state, path));
            let whole = draft.body.type_of(state.context(), aggregate.id);
            let member =
                path.iter().try_fold(whole, |ty, &index| state.context().types.member(ty, index.into()));
            // The verifier says what is wrong with a path that leads nowhere.
            Ok(Inst::new(Op::Pure(Operator::ExtractValue), member.unwrap_or(whole), operands))
        })
    }

    /// A copy of a struct or array value, with `member` at `path`.
    #[track_caller]
    pub fn insert_value(&mut self, aggregate: Value, member: Value, path: &[u32]) -> Value {
        self.emit_with(|state, draft| {
            let mut operands = draft.operands(state, &[aggregate, member])?;
            operands.extend(indices(state, path));
            let ty = draft.body.type_of(state.context(), aggregate.id);
            Ok(Inst::new(Op::Pure(Operator::InsertValue), ty, operands))
        })
    }
}

/// Memory. Every slot and access has the alignment of its type.
impl FunctionBuilder<'_> {
    /// A stack slot that lasts until the function returns. One in a loop is made anew each time round.
    #[track_caller]
    pub fn alloca(&mut self, ty: Type) -> Value {
        self.stack_slot(ty, &[])
    }

    /// Like [`Self::alloca`], with room for `count` values.
    #[track_caller]
    pub fn alloca_array(&mut self, ty: Type, count: Value) -> Value {
        self.stack_slot(ty, &[count])
    }

    /// Reads a value of type `ty`.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.emit(Op::Load(Access::default()), ty, &[address])
    }

    /// Writes `value`. The operands are in LLVM's order.
    #[track_caller]
    pub fn store(&mut self, value: Value, address: Value) {
        self.emit(Op::Store(Access::default()), Type::VOID, &[value, address]);
    }

    /// `getelementptr`: the first index steps over values of type `ty`, and the others go into one.
    #[track_caller]
    pub fn gep(&mut self, ty: Type, base: Value, indices: &[Value]) -> Value {
        self.emit_with(|state, draft| {
            let source = state.sized(ty, "what `getelementptr` steps over")?;
            let operands = draft.operands(state, &[&[base], indices].concat())?;
            Ok(Inst::new(Op::Pure(Operator::GetElementPtr { source }), ir::Type::PTR, operands))
        })
    }

    /// The address of a field of the struct of type `ty` at `base`.
    #[track_caller]
    pub fn field_address(&mut self, ty: Type, base: Value, field: u32) -> Value {
        self.emit_with(|state, draft| {
            let (source, mut operands) = (state.ty(ty)?, draft.operands(state, &[base])?);
            let is_struct = state.context().types.struct_body(source).is_some();
            require!(is_struct, InvalidType, "{} is not a struct, so it has no fields", state.show(source));
            operands.extend(indices(state, &[0, field]));
            Ok(Inst::new(Op::Pure(Operator::GetElementPtr { source }), ir::Type::PTR, operands))
        })
    }

    #[track_caller]
    fn stack_slot(&mut self, ty: Type, count: &[Value]) -> Value {
        self.emit_with(|state, draft| {
            let op = Op::Alloca { allocated: state.ty(ty)?, align: None };
            Ok(Inst::new(op, ir::Type::PTR, draft.operands(state, count)?))
        })
    }
}

/// Calls, with the calling convention of C, or that of a callee which was parsed. The value of a `void` call cannot be an operand.
impl FunctionBuilder<'_> {
    /// Calls a function of the module.
    #[track_caller]
    pub fn call(&mut self, callee: Function, args: &[Value]) -> Value {
        self.emit_with(|state, draft| {
            state.check_owner(callee.address.owner, "function")?;
            let global = &state.context()[callee.id];
            let mut inst = call(state, global.value_type, callee.address.id, draft.operands(state, args)?)?;
            let (header, call) = global.as_function().zip(inst.as_call_mut()).expect("it calls a function");
            // How values are passed must be said at both ends.
            let passing = |attrs| passing(state.context(), attrs);
            (call.convention, call.result_attrs) = (header.convention, passing(header.result_attrs));
            call.arg_attrs
                .iter_mut()
                .zip(&header.param_attrs)
                .for_each(|(own, &declared)| *own = passing(declared));
            Ok(inst)
        })
    }

    /// Calls through a pointer, which must point to a function of type `ty`.
    #[track_caller]
    pub fn call_indirect(&mut self, ty: Type, callee: Value, args: &[Value]) -> Value {
        self.emit_with(|state, draft| {
            call(state, state.ty(ty)?, draft.operands(state, &[callee])?[0], draft.operands(state, args)?)
        })
    }

    /// Marks a call as `tail`, which promises that the callee touches no stack slot of this function.
    #[track_caller]
    pub fn mark_tail(&mut self, call: Value) {
        self.attempt(|state, draft| {
            let inst = draft.value(state, call)?.as_inst();
            let call = inst.and_then(|inst| draft.body.inst_mut(inst).as_call_mut());
            let call =
                call.ok_or_else(|| BuildErrorKind::InvalidOperand.because("only a call can be `tail`"))?;
            call.kind = CallKind::Plain(Some(Tail::May));
            Ok(())
        })
    }

    /// Ends the block with the call that was just made, as `musttail`: it takes no stack, and its result is returned.
    ///
    /// The callee must have this function's type, and touch none of its stack slots.
    #[track_caller]
    pub fn ret_tail(&mut self, call: Value) {
        self.mark_tail(call);
        self.attempt(|state, draft| {
            let last =
                draft.body[draft.current].insts.last().copied().filter(|&it| ir::Value::Inst(it) == call.id);
            let made = last.and_then(|it| draft.body.inst_mut(it).as_call_mut());
            let made = made.ok_or_else(|| {
                BuildErrorKind::InvalidOperand
                    .because("a `musttail` call must be the last instruction so far")
            })?;
            let own = state.context()[draft.function].value_type;
            require!(
                made.function_type == own,
                InvalidOperand,
                "a `musttail` call must have its caller's type, {}",
                state.show(own)
            );
            made.kind = CallKind::Plain(Some(Tail::Must));
            Ok(())
        });
        if self.type_of(call) == Type::VOID { self.ret_void() } else { self.ret(call) }
    }

    /// Like [`Self::store`], and promises that nothing writes those bytes again while their object lives.
    ///
    /// The field then stays known even if the object reaches code that is out of sight.
    #[track_caller]
    pub fn store_once(&mut self, value: Value, address: Value) {
        self.emit_with(|state, draft| {
            let context = state.context();
            let [kind, node] = [ir::FINAL_STORE, "!{}"].map(|it| context.symbols.intern(it.as_bytes()));
            let attachments = context
                .metadata
                .intern_attachments(&[ir::Attachment { kind, node: ir::Metadata::Inline(node) }]);
            Ok(Inst {
                attachments,
                ..Inst::new(
                    Op::Store(Access::default()),
                    ir::Type::VOID,
                    draft.operands(state, &[value, address])?,
                )
            })
        });
    }
}

/// Terminators. Each block ends with exactly one.
impl FunctionBuilder<'_> {
    /// Goes to `target`.
    #[track_caller]
    pub fn br(&mut self, target: Block) {
        self.emit_with(|_, draft| Ok(Inst::new(Op::Br, ir::Type::VOID, &[draft.target(target)?][..])));
    }

    /// Chooses between two blocks by an `i1`.
    #[track_caller]
    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.emit_with(|state, draft| {
            let mut operands = draft.operands(state, &[condition])?;
            operands.extend([draft.target(if_true)?, draft.target(if_false)?]);
            Ok(Inst::new(Op::CondBr, ir::Type::VOID, operands))
        });
    }

    /// Goes to the block whose constant equals the integer `value`, or else to `default`.
    #[track_caller]
    pub fn switch(&mut self, value: Value, default: Block, cases: &[(Value, Block)]) {
        self.emit_with(|state, draft| {
            let mut operands = draft.operands(state, &[value])?;
            operands.push(draft.target(default)?);
            for &(case, target) in cases {
                let case = state.constant(case)?;
                let is_number = state.context().constants.as_int(case).is_some();
                require!(is_number, InvalidConstant, "each case of a `switch` must be a plain integer");
                operands.extend([ir::Value::Const(case), draft.target(target)?]);
            }
            Ok(Inst::new(Op::Switch, ir::Type::VOID, operands))
        });
    }

    /// Returns `value`.
    #[track_caller]
    pub fn ret(&mut self, value: Value) {
        self.emit(Op::Ret, Type::VOID, &[value]);
    }

    /// Returns from a function that has no result.
    #[track_caller]
    pub fn ret_void(&mut self) {
        self.emit(Op::Ret, Type::VOID, &[]);
    }

    /// Promises that the program never gets here.
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.emit(Op::Unreachable, Type::VOID, &[]);
    }
}

impl FunctionBuilder<'_> {
    #[track_caller]
    fn emit(&mut self, op: Op, result: Type, operands: &[Value]) -> Value {
        self.emit_with(|state, draft| Ok(Inst::new(op, state.ty(result)?, draft.operands(state, operands)?)))
    }

    #[track_caller]
    fn emit_with(&mut self, make: impl FnOnce(&State, &Draft) -> Built<Inst>) -> Value {
        let caller = Location::caller();
        self.attempt(|state, draft| {
            let inst = draft.append(state, make(state, draft)?, caller)?;
            Ok(Value { owner: draft.owner, id: ir::Value::Inst(inst) })
        })
    }
}

fn indices(state: &State, path: &[u32]) -> impl Iterator<Item = ir::Value> {
    path.iter().map(|&index| ir::Value::Const(state.context().int(Int::from_u64(32, index.into()))))
}

fn passing(context: &ir::Context, attrs: Attrs) -> Attrs {
    const WORDS: [&str; 8] = ["zeroext", "signext", "inreg", "byval", "byref", "sret", "nest", "align"];
    let is_about_passing = |it: &ir::Attribute| matches!(*it, ir::Attribute::Single { text, .. } if WORDS.iter().any(|word| context.symbols.get(text).starts_with(word.as_bytes())));
    context
        .attributes
        .intern(&Vec::from_iter(context.attributes.get(attrs).iter().copied().filter(is_about_passing)))
}

fn call(state: &State, function_type: ir::Type, callee: ir::Value, mut operands: Operands) -> Built<Inst> {
    let call = Call {
        kind: CallKind::Plain(None),
        convention: None,
        function_type,
        attrs: Attrs::NONE,
        result_attrs: Attrs::NONE,
        arg_attrs: smallvec::smallvec![Attrs::NONE; operands.len()],
        bundles: Box::default(),
        forwards_varargs: false,
    };
    operands.insert(0, callee);
    Ok(Inst::new(Op::Call(Box::new(call)), state.signature(function_type)?.result, operands))
}
