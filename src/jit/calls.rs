//! Translates calls.
//!
//! A pointer to a function always has the convention of C, since the host may call it. A function that makes or takes a
//! tail call has a second entry for that, which a tail call through a pointer finds by comparing.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, Signature, types};
use cranelift_module::Module as _;
use itertools::Itertools;

use super::function::{Parts, Translator};
use super::layout::Scalar;
use super::program::Program;
use super::{JitError, Lowered, Stop, unsupported};
use crate::analysis::{fits_callee, is_only_returned};
use crate::ir::{AttrKind, Attrs, BlockId, Body, Call, ConstKind, Context, GlobalId, Inst, Type, Value};
use crate::solver::is_copied_or_pinned;

/// Whether the instruction at a position is a call that must take no stack.
pub(super) fn is_tail_call(
    context: &Context,
    function: GlobalId,
    body: &Body,
    block: BlockId,
    at: usize,
) -> bool {
    let inst = &body[body[block].insts[at]];
    let returns_alike = || {
        context
            .types
            .function(context[function].value_type)
            .is_some_and(|it| context.types.same(it.result, inst.ty))
    };
    inst.as_call().is_some_and(|call| {
        call.is_musttail()
            || call.is_guaranteed_tail(context) && returns_alike() && is_only_returned(body, block, at)
    })
}

pub(super) fn signature_of(program: &mut Program<'_>, function: GlobalId) -> Lowered<Signature> {
    let context = &program.module.context;
    let (header, ty) =
        (context[function].as_function(), context.types.function(context[function].value_type));
    let (header, ty) = header.zip(ty).expect("it is a function");
    if ty.variadic {
        return unsupported("defining a variadic function");
    } else if header.gc.is_some()
        || header.prefix.is_some()
        || context.has_hidden_code(function)
        || context.has_attr(function, AttrKind::Naked)
    {
        return unsupported("a collector strategy, `naked`, or data or hooks ahead of a function");
    }
    signature(
        program,
        ty.params.iter().copied().zip(header.param_attrs.iter().copied()),
        (ty.result, header.result_attrs),
    )
}

fn signature(
    program: &mut Program<'_>,
    params: impl Iterator<Item = (Type, Attrs)>,
    result: (Type, Attrs),
) -> Lowered<Signature> {
    let (mut signature, context) = (program.code().make_signature(), &program.module.context);
    let registers = |(ty, attrs): (Type, Attrs)| {
        let has =
            |word: &[u8]| context.attributes.texts(attrs).any(|it| context.symbols.get(it).starts_with(word));
        if is_copied_or_pinned(context, attrs)
            || has(b"nest")
            || has(b"swift")
            || has(b"inreg")
            || has(b"sret") && !cfg!(target_arch = "x86_64")
        {
            return unsupported("`byval`, or another attribute that changes how a value is passed");
        }
        let register = |(scalar, _): (Scalar, _)| match scalar {
            Scalar::Int(8 | 16) if has(b"signext") => AbiParam::new(scalar.register()).sext(),
            Scalar::Int(..=16) => AbiParam::new(scalar.register()).uext(),
            _ => AbiParam::new(scalar.register()),
        };
        Ok(program.layout.scalars(ty)?.into_iter().map(register).collect_vec())
    };
    signature.params = params.map(registers).flatten_ok().try_collect()?;
    signature.returns = registers(result)?;
    Ok(signature)
}

impl Translator<'_, '_, '_> {
    pub(super) fn call(&mut self, inst: &Inst) -> Lowered<Parts> {
        let (context, call) = (self.context, inst.as_call().expect("only calls come here"));
        let callee = inst.named_callee(context);
        if let Some(name) =
            callee.map(|it| context.display_name(it)).as_deref().and_then(|it| it.strip_prefix("llvm."))
        {
            return self.intrinsic(name, inst);
        }
        let (signature, args) = (self.signature_at(inst, call)?, self.all_parts(inst.args())?);
        let is_variadic = context.types.function(call.function_type).is_some_and(|it| it.variadic);
        let defined = callee
            .filter(|&it| fits_callee(context, inst, it))
            .and_then(|it| self.program.functions.get(&it));
        let made = match (defined.copied(), callee.and_then(|it| self.program.addresses.get(&it).copied())) {
            (Some(code), _) => {
                let function = self.reference(code.body);
                self.builder.ins().call(function, &args)
            }
            (None, Some(_)) if call.convention.is_some() => {
                return unsupported("a call of the host with another convention than C's");
            }
            (None, None) if is_variadic => {
                return unsupported("a variadic call that does not name a function of the host");
            }
            (None, host) => {
                let target = match host.filter(|_| is_variadic) {
                    Some(address) => self.variadic_entry(address)?,
                    None => self.scalar(inst.operands[0])?,
                };
                let signature = self.builder.import_signature(signature);
                self.builder.ins().call_indirect(signature, target, &args)
            }
        };
        let results = self.builder.inst_results(made).to_vec();
        self.received(inst.ty, &mut &results[..])
    }

    fn signature_at(&mut self, inst: &Inst, call: &Call) -> Lowered<Signature> {
        let is_assembly = inst.operands[0]
            .as_const()
            .is_some_and(|it| matches!(self.context.constants.kind(it), ConstKind::InlineAsm(_)));
        if is_assembly || !call.bundles.is_empty() || inst.call_has_attr(self.context, AttrKind::ReturnsTwice)
        {
            return unsupported("inline assembly, an operand bundle or `setjmp`");
        }
        let params = inst
            .args()
            .iter()
            .map(|&arg| self.type_of(arg))
            .zip(call.arg_attrs.iter().copied())
            .collect_vec();
        signature(self.program, params.into_iter(), (inst.ty, call.result_attrs))
    }

    /// What to call as if it had fixed parameters.
    fn variadic_entry(&mut self, address: usize) -> Lowered<clif::Value> {
        if cfg!(all(target_arch = "aarch64", target_os = "linux")) {
            return Ok(self.literal(Scalar::Int(64), address as u64));
        } else if !cfg!(all(target_arch = "x86_64", unix)) {
            return unsupported("a variadic call on this machine");
        }
        if !self.program.variadic_entries.contains_key(&address) {
            // The callee needs a bound on the vector registers in use: `mov al, 8`, `movabs r11, address`, `jmp r11`.
            let bytes = [&[0xb0, 8, 0x49, 0xbb][..], &address.to_le_bytes(), &[0x41, 0xff, 0xe3]].concat();
            let signature = self.program.code().make_signature();
            let entry = self.program.code().declare_anonymous_function(&signature)?;
            self.program.code().define_function_bytes(entry, 16, &bytes, &[])?;
            self.program.variadic_entries.insert(address, entry);
        }
        let entry = self.reference(self.program.variadic_entries[&address]);
        Ok(self.builder.ins().func_addr(types::I64, entry))
    }

    /// Ends the block. A pointer that leads out of the module gets an ordinary call.
    pub(super) fn tail_call(&mut self, inst: &Inst) -> Lowered {
        let context = self.context;
        self.signature_at(inst, inst.as_call().expect("only calls come here"))?;
        let args = self.all_parts(inst.args())?;
        if let Some(callee) = inst.named_callee(context).filter(|&it| context[it].as_function().is_some()) {
            let Some(&code) =
                self.program.functions.get(&callee).filter(|_| fits_callee(context, inst, callee))
            else {
                return unsupported("`musttail` out of the module, or to a function of another type");
            };
            let function = self.reference(code.body);
            self.builder.ins().return_call(function, &args);
            return Ok(());
        }
        let target = self.scalar(inst.operands[0])?;
        for handler in
            self.program.handlers.iter().copied().filter(|&it| fits_callee(context, inst, it)).collect_vec()
        {
            let address = self.scalar(Value::Const(context[handler].address))?;
            let (is_it, hit, miss) = (
                self.builder.ins().icmp(IntCC::Equal, target, address),
                self.builder.create_block(),
                self.builder.create_block(),
            );
            self.builder.ins().brif(is_it, hit, &[], miss, &[]);
            self.builder.switch_to_block(hit);
            let function = self.reference(self.program.functions[&handler].body);
            self.builder.ins().return_call(function, &args);
            self.builder.switch_to_block(miss);
        }
        let results = self.call(inst)?;
        self.builder.ins().return_(&results);
        Ok(())
    }

    pub(super) fn call_host(
        &mut self,
        name: &str,
        args: &[clif::Value],
        result: Option<Scalar>,
    ) -> Lowered<Parts> {
        let address =
            self.program.host.find(name).ok_or_else(|| Stop::Other(JitError::Undefined(name.to_owned())))?;
        let mut signature = self.program.code().make_signature();
        signature.params.extend(args.iter().map(|&arg| AbiParam::new(self.builder.func.dfg.value_type(arg))));
        signature.returns.extend(result.map(|it| AbiParam::new(it.register())));
        let (signature, target) =
            (self.builder.import_signature(signature), self.literal(Scalar::Int(64), address as u64));
        let call = self.builder.ins().call_indirect(signature, target, args);
        Ok(self.builder.inst_results(call).into())
    }

    /// `name` is that of the function for `double`.
    pub(super) fn call_math(
        &mut self,
        name: &str,
        scalar: Scalar,
        args: &[clif::Value],
    ) -> Lowered<clif::Value> {
        Ok(self.call_host(
            &format!("{name}{}", if scalar == Scalar::F32 { "f" } else { "" }),
            args,
            Some(scalar),
        )?[0])
    }
}
