//! Translates one body: its blocks, its values and its accesses to memory.

use ahash::AHashMap;
use cranelift_codegen::ir::{
    self as clif, BlockArg, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, TrapCode, types,
};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch};
use cranelift_module::{FuncId, Module as _};
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::calls::is_tail_call;
use super::layout::Scalar;
use super::program::{Code, Program};
use super::{Lowered, Stop, unsupported};
use crate::analysis::Structure;
use crate::cost::limits;
use crate::ir::{
    BlockId, Body, Const, ConstKind, Context, GlobalId, GlobalKind, Inst, InstId, Op, Type, Value,
};
use crate::text::{constant_text, inst_text};

/// A value, as its scalars.
pub(super) type Parts = SmallVec<[clif::Value; 1]>;

pub(super) struct Translator<'a, 'p, 'b> {
    pub(super) program: &'a mut Program<'p>,
    pub(super) context: &'p Context,
    pub(super) body: &'p Body,
    pub(super) builder: FunctionBuilder<'b>,
    blocks: AHashMap<BlockId, clif::Block>,
    values: AHashMap<Value, Parts>,
}

pub(super) fn define(program: &mut Program<'_>, function: GlobalId) -> Lowered {
    let Code { entry, body } = program.functions[&function];
    build(program, function, body, |translator, params| translator.translate(function, params))?;
    if entry == body {
        return Ok(());
    }
    build(program, function, entry, |translator, params| {
        let callee = translator.reference(body);
        let call = translator.builder.ins().call(callee, params);
        let results = translator.builder.inst_results(call).to_vec();
        translator.builder.ins().return_(&results);
        Ok(())
    })
}

fn build(
    program: &mut Program<'_>,
    function: GlobalId,
    id: FuncId,
    fill: impl FnOnce(&mut Translator<'_, '_, '_>, &[clif::Value]) -> Lowered,
) -> Lowered {
    let (mut compilation, mut scratch, module) =
        (program.code().make_context(), FunctionBuilderContext::new(), program.module);
    compilation.func.signature = program.code().declarations().get_function_decl(id).signature.clone();
    let mut builder = FunctionBuilder::new(&mut compilation.func, &mut scratch);
    let start = builder.create_block();
    builder.append_block_params_for_function_params(start);
    builder.switch_to_block(start);
    let (params, config) = (builder.block_params(start).to_vec(), program.code().target_config());
    let (blocks, values) = Default::default();
    let mut translator = Translator {
        program,
        context: &module.context,
        body: &module.bodies[function],
        builder,
        blocks,
        values,
    };
    fill(&mut translator, &params)?;
    translator.builder.seal_all_blocks();
    translator.builder.finalize(config);
    Ok(program.code().define_function(id, &mut compilation)?)
}

impl Translator<'_, '_, '_> {
    fn translate(&mut self, function: GlobalId, mut params: &[clif::Value]) -> Lowered {
        let (body, structure) = (self.body, Structure::new(self.body));
        for (position, param) in (0..).zip(body.params()) {
            let parts = self.received(param.ty, &mut params)?;
            self.values.insert(Value::Param(position), parts);
        }
        for &block in structure.cfg.reverse_postorder() {
            let new = self.builder.create_block();
            self.blocks.insert(block, new);
            for (id, phi) in body.phis(block) {
                let parts = self
                    .scalars(phi.ty)?
                    .into_iter()
                    .map(|it| self.builder.append_block_param(new, it.register()))
                    .collect();
                self.values.insert(Value::Inst(id), parts);
            }
        }
        self.builder.ins().jump(self.blocks[&body.entry()], &[]);
        for &block in structure.cfg.reverse_postorder() {
            self.builder.switch_to_block(self.blocks[&block]);
            for (at, (id, inst)) in
                body.insts_in(block).enumerate().filter(|(_, (_, it))| !it.is_phi() && !it.is_debug())
            {
                let is_last = is_tail_call(self.context, function, body, block, at);
                let done = if is_last {
                    self.tail_call(inst)
                } else {
                    self.instruction(block, id, inst, structure.runs_once(block))
                };
                done.map_err(|stop| match stop {
                    Stop::Unsupported(what) => {
                        Stop::Unsupported(format!("{what}, in `{}`", inst_text(self.context, body, id)))
                    }
                    other => other,
                })?;
                if is_last {
                    break;
                }
            }
        }
        Ok(())
    }

    fn instruction(&mut self, block: BlockId, id: InstId, inst: &Inst, runs_once: bool) -> Lowered {
        let parts = match inst.op {
            Op::Pure(operator) => self.operate(operator, inst.ty, &inst.operands)?,
            Op::Alloca { allocated, align } => {
                let count = inst
                    .operands
                    .first()
                    .map_or(Some(1), |it| self.context.constants.as_int(it.as_const()?)?.to_u64());
                let Some(count) = count.filter(|_| runs_once) else {
                    return unsupported("a slot that is no fixed part of its frame");
                };
                let (size, align) = (
                    self.program.layout.size(allocated)?.saturating_mul(count),
                    align.map_or(1, |it| it.bytes()).max(self.program.layout.align(allocated)?),
                );
                if size > limits::JIT_VARIABLE.get() || align > 16 {
                    return unsupported("a slot that is so large, or aligned to over 16 bytes");
                }
                let slot = self.builder.create_sized_stack_slot(StackSlotData::new(
                    StackSlotKind::ExplicitSlot,
                    size.max(1) as u32,
                    align.ilog2() as u8,
                ));
                smallvec![self.builder.ins().stack_addr(types::I64, slot, 0)]
            }
            Op::Load(access) | Op::Store(access) if access.ordering.is_none() => self.access(inst)?,
            Op::Load(_) | Op::Store(_) => return unsupported("an atomic access"),
            Op::Call(_) if !inst.is_terminator() => self.call(inst)?,
            Op::Ret | Op::Br | Op::CondBr | Op::Switch | Op::Unreachable => return self.leave(block, inst),
            _ => return unsupported("this instruction"),
        };
        self.values.insert(Value::Inst(id), parts);
        Ok(())
    }

    /// Cranelift has no `volatile`, but neither moves nor merges an access between two fences.
    fn access(&mut self, inst: &Inst) -> Lowered<Parts> {
        let fence = |this: &mut Self| (!inst.is_plain_access()).then(|| this.builder.ins().fence());
        fence(self);
        let parts = match inst.operands[..] {
            [value, address] => self.store(value, address).map(|()| Parts::new())?,
            _ => {
                let (address, scalars) =
                    (self.scalar(inst.operands[0])?, self.program.layout.scalars(inst.ty)?);
                scalars
                    .into_iter()
                    .map(|(scalar, offset)| self.load(scalar, address, offset as i32))
                    .collect()
            }
        };
        fence(self);
        Ok(parts)
    }

    fn load(&mut self, scalar: Scalar, address: clif::Value, offset: i32) -> clif::Value {
        let (ty, flags) = (scalar.register(), MemFlagsData::new());
        if scalar.bytes() == ty.bytes() {
            let value = self.builder.ins().load(ty, flags, address, offset);
            return self.trim(scalar, value);
        }
        let mut value = self.builder.ins().iconst(ty, 0);
        for at in 0..scalar.bytes() as i32 {
            let byte = self.builder.ins().uload8(ty, flags, address, offset + at);
            let byte = self.builder.ins().ishl_imm_u(byte, i64::from(8 * at));
            value = self.builder.ins().bor(value, byte);
        }
        self.trim(scalar, value)
    }

    fn store(&mut self, value: Value, address: Value) -> Lowered {
        let (address, flags) = (self.scalar(address)?, MemFlagsData::new());
        if let Some(zero) = value.as_const().filter(|&it| *self.context.constants.kind(it) == ConstKind::Zero)
        {
            let size = self.program.layout.size(self.context.constants.ty(zero))?;
            let args = [
                address,
                self.builder.ins().iconst(types::I32, 0),
                self.builder.ins().iconst(types::I64, size as i64),
            ];
            return self.call_host("memset", &args, None).map(drop);
        }
        for ((scalar, offset), part) in
            self.program.layout.scalars(self.type_of(value))?.into_iter().zip(self.parts(value)?)
        {
            if scalar.bytes() == scalar.register().bytes() {
                self.builder.ins().store(flags, part, address, offset as i32);
                continue;
            }
            for at in 0..scalar.bytes() as i32 {
                let byte = self.builder.ins().ushr_imm_u(part, i64::from(8 * at));
                self.builder.ins().istore8(flags, byte, address, offset as i32 + at);
            }
        }
        Ok(())
    }

    fn leave(&mut self, from: BlockId, end: &Inst) -> Lowered {
        let targets = end.successors().collect_vec();
        match end.op {
            Op::Ret => {
                let parts = self.all_parts(&end.operands)?;
                self.builder.ins().return_(&parts);
            }
            Op::Br => self.jump(from, targets[0])?,
            Op::CondBr => {
                let (condition, then, otherwise) = (
                    self.scalar(end.operands[0])?,
                    self.edge(from, targets[0])?,
                    self.edge(from, targets[1])?,
                );
                self.builder.ins().brif(
                    condition,
                    self.blocks[&targets[0]],
                    &then,
                    self.blocks[&targets[1]],
                    &otherwise,
                );
            }
            Op::Switch => {
                // Its edges take no arguments.
                let has_phis = |&to: &BlockId| self.body.phis(to).next().is_some();
                let ways = targets
                    .iter()
                    .copied()
                    .unique()
                    .filter(has_phis)
                    .collect_vec()
                    .into_iter()
                    .map(|to| (to, self.builder.create_block()))
                    .collect_vec();
                let (by_target, mut switch) =
                    (ways.iter().copied().collect::<AHashMap<_, _>>(), Switch::new());
                let selector = self.scalar(end.operands[0])?;
                let way = |to| by_target.get(&to).copied().unwrap_or(self.blocks[&to]);
                for (case, to) in end.pairs().skip(1) {
                    let case = case.as_const().and_then(|it| self.context.constants.as_int(it)?.to_u64());
                    switch.set_entry(case.map_or_else(|| unsupported("this case"), Ok)?.into(), way(to));
                }
                switch.emit(&mut self.builder, selector, way(targets[0]));
                for (to, between) in ways {
                    self.builder.switch_to_block(between);
                    self.jump(from, to)?;
                }
            }
            _ => _ = self.builder.ins().trap(TrapCode::unwrap_user(1)),
        }
        Ok(())
    }

    fn jump(&mut self, from: BlockId, to: BlockId) -> Lowered {
        let args = self.edge(from, to)?;
        self.builder.ins().jump(self.blocks[&to], &args);
        Ok(())
    }

    fn edge(&mut self, from: BlockId, to: BlockId) -> Lowered<Vec<BlockArg>> {
        let incoming =
            self.body.phis(to).filter_map(|(_, phi)| phi.pairs().find(|&(_, block)| block == from));
        Ok(self
            .all_parts(&incoming.map(|(value, _)| value).collect_vec())?
            .into_iter()
            .map(BlockArg::Value)
            .collect())
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.body.type_of(self.context, value)
    }

    pub(super) fn scalars(&self, ty: Type) -> Lowered<Vec<Scalar>> {
        Ok(self.program.layout.scalars(ty)?.into_iter().map(|(scalar, _)| scalar).collect())
    }

    /// Takes a value from the front of some registers, which the host may have left other bits in.
    pub(super) fn received(&mut self, ty: Type, registers: &mut &[clif::Value]) -> Lowered<Parts> {
        let scalars = self.scalars(ty)?;
        let own = registers.split_off(..scalars.len()).expect("a signature has a register for each scalar");
        Ok(scalars.into_iter().zip(own).map(|(scalar, &value)| self.trim(scalar, value)).collect())
    }

    pub(super) fn reference(&mut self, function: FuncId) -> clif::FuncRef {
        self.program.code().declare_func_in_func(function, self.builder.func)
    }

    pub(super) fn scalar(&mut self, value: Value) -> Lowered<clif::Value> {
        self.program.layout.scalar(self.type_of(value))?;
        Ok(self.parts(value)?[0])
    }

    pub(super) fn all_parts(&mut self, values: &[Value]) -> Lowered<Vec<clif::Value>> {
        values.iter().map(|&value| self.parts(value)).flatten_ok().collect()
    }

    pub(super) fn parts(&mut self, value: Value) -> Lowered<Parts> {
        match value {
            Value::Const(constant) => self.constant(constant),
            _ => Ok(self.values[&value].clone()),
        }
    }

    fn constant(&mut self, constant: Const) -> Lowered<Parts> {
        let (context, ty) = (self.context, self.context.constants.ty(constant));
        let scalars = self.scalars(ty)?;
        let values = |all: &[Const]| all.iter().copied().map(Value::Const).collect_vec();
        Ok(match context.constants.kind(constant) {
            ConstKind::Int(int) => smallvec![self.literal(scalars[0], int.to_u64().unwrap_or(0))],
            ConstKind::Float(float) => smallvec![self.literal(scalars[0], float.bits as u64)],
            ConstKind::Null | ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => {
                scalars.into_iter().map(|it| self.literal(it, 0)).collect()
            }
            ConstKind::Bytes(bytes) => {
                bytes.iter().map(|&byte| self.literal(Scalar::Int(8), byte.into())).collect()
            }
            ConstKind::Aggregate(members) => self.all_parts(&values(members))?.into(),
            ConstKind::Expr(expr) => self.operate(expr.operator, ty, &values(&expr.operands))?,
            &ConstKind::Global(global) if let GlobalKind::Alias { target } = context[global].kind => {
                self.constant(target)?
            }
            ConstKind::Global(global)
                if let Some(&Code { entry, .. }) = self.program.functions.get(global) =>
            {
                let function = self.reference(entry);
                smallvec![self.builder.ins().func_addr(types::I64, function)]
            }
            ConstKind::Global(global) if let Some(&address) = self.program.addresses.get(global) => {
                smallvec![self.literal(scalars[0], address as u64)]
            }
            _ => return unsupported(format!("the constant `{}`", constant_text(context, constant))),
        })
    }

    pub(super) fn literal(&mut self, scalar: Scalar, bits: u64) -> clif::Value {
        match scalar {
            Scalar::Int(width) => {
                self.builder.ins().iconst(scalar.register(), (bits & u64::MAX >> (64 - width)) as i64)
            }
            Scalar::F32 => self.builder.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32)),
            Scalar::F64 => self.builder.ins().f64const(clif::immediates::Ieee64::with_bits(bits)),
        }
    }
}
