//! Function bodies and their instructions.

use super::constant::first_member_index;
use super::locals::{Label, Locals};
use super::{Printer, Subject};
use crate::ir::{
    Access, Align, Attachments, Call, CallKind, DebugArg, DebugForm, DebugInfo, Flags, Inst, InstId, Op,
    Operator, Symbol, Type, TypeKind, Value,
};

impl Printer<'_> {
    /// From `{` to `}`.
    pub(super) fn body(&mut self, locals: &Locals) {
        let body = locals.body;
        self.put("{");
        for &block in body.blocks() {
            let (label, is_entry) = (locals.label(Value::Block(block)), block == body.entry());
            if !is_entry {
                self.end_line();
            }
            if !is_entry || matches!(label, Label::Text(_)) {
                self.end_line();
                self.label(label);
                self.put(":");
            }
            for (id, inst) in body.insts_in(block) {
                self.end_line();
                self.inst(locals, id, inst);
            }
        }
        self.end_line();
        self.put("}");
    }

    pub(super) fn inst(&mut self, locals: &Locals, id: InstId, inst: &Inst) {
        if let Op::Debug(debug) = &inst.op
            && debug.form == DebugForm::Record
        {
            return self.debug_record(locals, inst, debug);
        }
        if inst.ty == Type::VOID {
            self.put("  ");
        } else {
            self.put("  %");
            self.local(locals, Value::Inst(id));
            self.put(" = ");
        }
        self.operation(locals, inst);
        if let Some(location) = inst.location {
            self.put(", !dbg ");
            self.metadata(location);
        }
        if inst.attachments != Attachments::NONE {
            let print = |printer: &mut Self| printer.attachments(", ", inst.attachments);
            self.snippet(Subject::Attachments(inst.attachments), print);
        }
    }

    fn operation(&mut self, locals: &Locals, inst: &Inst) {
        let operands = &inst.operands[..];
        match inst.op {
            Op::Pure(operator) => self.pure(locals, inst, operator),
            Op::Phi => self.phi(locals, inst),
            Op::Alloca { allocated, align } => self.alloca(locals, inst, allocated, align),
            Op::Load(access) => {
                self.put("load");
                if access.ordering.is_some() {
                    self.put(" atomic");
                }
                self.flags_and_type(inst.flags, inst.ty);
                self.put(", ");
                self.typed_value(locals, operands[0]);
                self.atomicity(access);
                self.align(access.align);
            }
            Op::Store(access) => {
                self.put("store");
                if access.ordering.is_some() {
                    self.put(" atomic");
                }
                self.flags(inst.flags);
                self.accessed(locals, operands, access);
                self.align(access.align);
            }
            Op::Fence(access) => {
                self.put("fence");
                self.atomicity(access);
            }
            Op::CmpXchg { access, failure } => {
                self.put("cmpxchg");
                self.flags(inst.flags);
                self.accessed(locals, operands, access);
                self.put(" ");
                self.put(failure.keyword());
                self.align(access.align);
            }
            Op::AtomicRmw { access, operation } => {
                self.put("atomicrmw");
                self.flags(inst.flags);
                self.put(" ");
                self.symbol(operation);
                self.accessed(locals, operands, access);
                self.align(access.align);
            }
            Op::VaArg => {
                self.simple(locals, "va_arg ", operands);
                self.put(", ");
                self.ty(inst.ty);
            }
            Op::Call(ref call) => self.call(locals, inst, call),
            Op::Debug(ref debug) => self.debug_call(locals, inst, debug),
            Op::Ret if operands.is_empty() => self.put("ret void"),
            Op::Ret => self.simple(locals, "ret ", operands),
            Op::Br | Op::CondBr => self.simple(locals, "br ", operands),
            Op::Switch => self.switch(locals, operands),
            Op::IndirectBr => {
                self.simple(locals, "indirectbr ", &operands[..1]);
                self.put(",");
                self.bracketed(locals, &operands[1..]);
            }
            Op::Unreachable => self.put("unreachable"),
            Op::Resume => self.simple(locals, "resume ", operands),
            Op::LandingPad => self.landing_pad(locals, inst),
            Op::CatchPad => self.pad(locals, "catchpad", operands),
            Op::CleanupPad => self.pad(locals, "cleanuppad", operands),
            Op::CatchSwitch { unwinds_to_caller } => {
                let (operands, target) = operands.split_at(operands.len() - usize::from(!unwinds_to_caller));
                self.pad(locals, "catchswitch", operands);
                self.unwind(locals, target);
            }
            Op::CatchRet => {
                self.put("catchret from ");
                self.value(locals, operands[0]);
                self.simple(locals, " to ", &operands[1..]);
            }
            Op::CleanupRet => {
                self.put("cleanupret from ");
                self.value(locals, operands[0]);
                self.unwind(locals, &operands[1..]);
            }
        }
    }

    #[inline(always)]
    fn simple(&mut self, locals: &Locals, start: &str, operands: &[Value]) {
        self.put(start);
        self.typed_values(locals, operands);
    }

    fn bracketed(&mut self, locals: &Locals, operands: &[Value]) {
        self.simple(locals, " [", operands);
        self.put("]");
    }

    #[inline]
    fn flags_and_type(&mut self, flags: Flags, ty: Type) {
        self.flags(flags);
        self.put(" ");
        self.ty(ty);
    }

    /// Goes on with an instruction on the next line.
    fn continuation(&mut self) {
        self.end_line();
        self.put("          ");
    }

    fn pure(&mut self, locals: &Locals, inst: &Inst, operator: Operator) {
        let operands = &inst.operands[..];
        self.operator(operator, inst.flags);
        self.put(" ");
        match operator {
            Operator::Int(_) | Operator::Float(_) | Operator::ICmp(_) | Operator::FCmp(_) => {
                self.typed_value(locals, operands[0]);
                self.put(", ");
                self.value(locals, operands[1]);
            }
            Operator::Cast(_) => {
                self.typed_value(locals, operands[0]);
                self.put(" to ");
                self.ty(inst.ty);
            }
            Operator::GetElementPtr { source } => {
                self.ty(source);
                self.simple(locals, ", ", operands);
            }
            Operator::ExtractValue | Operator::InsertValue => {
                let (values, indices) = operands.split_at(first_member_index(operator) as usize);
                self.typed_values(locals, values);
                for index in indices {
                    self.put(", ");
                    self.member_index(index.as_const().expect("the index of a member is a constant"));
                }
            }
            _ => self.typed_values(locals, operands),
        }
    }

    fn phi(&mut self, locals: &Locals, inst: &Inst) {
        self.put("phi");
        self.flags_and_type(inst.flags, inst.ty);
        self.put(" ");
        self.list(inst.pairs(), |printer, (value, block)| {
            printer.put("[ ");
            printer.value(locals, value);
            printer.put(", ");
            printer.value(locals, Value::Block(block));
            printer.put(" ]");
        });
    }

    fn alloca(&mut self, locals: &Locals, inst: &Inst, allocated: Type, align: Option<Align>) {
        self.put("alloca");
        self.flags_and_type(inst.flags, allocated);
        if !inst.operands.is_empty() {
            self.simple(locals, ", ", &inst.operands);
        }
        self.align(align);
        if let Some(address_space @ 1..) = self.context.types.address_space(inst.ty) {
            self.put(",");
            self.address_space(address_space);
        }
    }

    fn accessed(&mut self, locals: &Locals, operands: &[Value], access: Access) {
        self.simple(locals, " ", operands);
        self.atomicity(access);
    }

    #[inline]
    fn atomicity(&mut self, access: Access) {
        let Some(ordering) = access.ordering else { return };
        if let Some(scope) = access.scope {
            self.put(" syncscope(");
            self.quoted(scope);
            self.put(")");
        }
        self.put(" ");
        self.put(ordering.keyword());
    }

    #[inline]
    pub(super) fn align(&mut self, align: Option<Align>) {
        if let Some(align) = align {
            self.put(", align ");
            match align.bytes() {
                digit @ ..10 => self.out.push(b'0' + digit as u8),
                bytes => self.number(bytes),
            }
        }
    }

    fn switch(&mut self, locals: &Locals, operands: &[Value]) {
        self.simple(locals, "switch ", &operands[..2]);
        self.put(" [");
        for case in operands[2..].chunks_exact(2) {
            self.end_line();
            self.simple(locals, "    ", case);
        }
        self.end_line();
        self.put("  ]");
    }
}

/// Exception handling.
impl Printer<'_> {
    fn landing_pad(&mut self, locals: &Locals, inst: &Inst) {
        self.word("landingpad");
        self.ty(inst.ty);
        if inst.flags.contains(Flags::CLEANUP) {
            self.continuation();
            self.put("cleanup");
        }
        for &clause in &inst.operands {
            let kind = self.context.types.kind(locals.body.type_of(self.context, clause));
            self.continuation();
            self.word(if matches!(kind, TypeKind::Array { .. }) { "filter" } else { "catch" });
            self.typed_value(locals, clause);
        }
    }

    fn pad(&mut self, locals: &Locals, keyword: &str, operands: &[Value]) {
        self.put(keyword);
        self.put(" within ");
        self.value(locals, operands[0]);
        self.bracketed(locals, &operands[1..]);
    }

    /// `target` is a block, or empty for the caller.
    fn unwind(&mut self, locals: &Locals, target: &[Value]) {
        self.simple(locals, if target.is_empty() { " unwind to caller" } else { " unwind " }, target);
    }
}

/// The values of each `!DIArgList` of a call that is yet to be printed.
type ArgLists<'a> = std::vec::IntoIter<&'a [Value]>;

/// Calls.
impl Printer<'_> {
    fn call(&mut self, locals: &Locals, inst: &Inst, call: &Call) {
        let (context, callee) = (self.context, inst.operands[0]);
        let function = context.types.function(call.function_type).expect("a call has a function type");
        if let CallKind::Plain(Some(tail)) = call.kind {
            self.word(tail.keyword());
        }
        self.put(match call.kind {
            CallKind::Plain(_) => "call",
            CallKind::Invoke => "invoke",
            CallKind::CallBr => "callbr",
        });
        self.flags(inst.flags);
        if let Some(convention) = call.convention {
            self.put(" ");
            self.symbol(convention);
        }
        self.attrs(call.result_attrs);
        if call.kind != CallKind::CallBr {
            self.code_address_space(locals.body.type_of(context, callee));
        }
        self.put(" ");
        self.ty(if function.variadic { call.function_type } else { function.result });
        self.put(" ");
        self.value(locals, callee);

        let (args, bundles) = (inst.args(), inst.bundles(context));
        let mut lists = bundles.lists.into_iter();
        self.put("(");
        self.list(args.iter().zip(&call.arg_attrs).enumerate(), |printer, (position, (&arg, &attrs))| {
            let ty = locals.body.type_of(context, arg);
            if ty != Type::METADATA && function.params.get(position) == Some(&Type::METADATA) {
                printer.word("metadata");
            }
            printer.ty(ty);
            printer.attrs(attrs);
            printer.put(" ");
            printer.call_operand(locals, arg, &mut lists);
        });
        self.close_params(args.len(), call.forwards_varargs);
        self.attrs(call.attrs);

        self.bundles(locals, &bundles.written, &mut lists);
        let targets = &inst.operands[call.value_operand_count()..];
        if let Some((normal, others)) = targets.split_at_checked(1) {
            self.continuation();
            self.simple(locals, "to ", normal);
            match call.kind {
                CallKind::CallBr => self.bracketed(locals, others),
                _ => self.unwind(locals, others),
            }
        }
    }

    fn bundles(&mut self, locals: &Locals, bundles: &[(Symbol, &[Value])], lists: &mut ArgLists) {
        if bundles.is_empty() {
            return;
        }
        self.put(" [ ");
        self.list(bundles, |printer, &(tag, operands)| {
            printer.quoted(tag);
            printer.put("(");
            printer.list(operands, |printer, &operand| {
                printer.ty(locals.body.type_of(printer.context, operand));
                printer.put(" ");
                printer.call_operand(locals, operand, lists);
            });
            printer.put(")");
        });
        self.put(" ]");
    }

    #[inline]
    fn call_operand(&mut self, locals: &Locals, operand: Value, lists: &mut ArgLists) {
        self.value(locals, operand);
        if lists.len() > 0 && operand.is_arg_list(self.context) {
            self.simple(locals, "(", lists.next().expect("a list is left"));
            self.put(")");
        }
    }

    fn debug_record(&mut self, locals: &Locals, inst: &Inst, debug: &DebugInfo) {
        self.put("    #dbg_");
        self.debug_kind_and_args(locals, inst, debug, "");
        if let Some(location) = inst.location {
            self.put(", ");
            self.metadata(location);
        }
        self.put(")");
    }

    fn debug_call(&mut self, locals: &Locals, inst: &Inst, debug: &DebugInfo) {
        let DebugForm::Intrinsic { tail, attrs } = debug.form else { unreachable!("a record is not a call") };
        if let Some(tail) = tail {
            self.word(tail.keyword());
        }
        self.put("call void @llvm.dbg.");
        self.debug_kind_and_args(locals, inst, debug, "metadata ");
        self.put(")");
        self.attrs(attrs);
    }

    fn debug_kind_and_args(&mut self, locals: &Locals, inst: &Inst, debug: &DebugInfo, prefix: &str) {
        let mut operands = &inst.operands[..];
        let mut take = |count| operands.split_off(..count as usize).expect("an argument has its operands");
        self.put(debug.kind.keyword());
        self.put("(");
        self.list(&debug.args, |printer, &arg| {
            printer.put(prefix);
            match arg {
                DebugArg::Metadata(metadata) => printer.metadata(metadata),
                DebugArg::Value => printer.typed_values(locals, take(1)),
                DebugArg::List(count) => {
                    printer.simple(locals, "!DIArgList(", take(count));
                    printer.put(")");
                }
            }
        });
    }
}
