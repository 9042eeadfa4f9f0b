//! Removes the parameters and results that are not needed, with what was computed only for them.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::survey::{Needs, Survey};
use crate::analysis::for_each_global;
use crate::ir::{
    AttrKind, Attrs, Body, ConstKind, Context, Flags, FunctionType, GlobalId, Inst, InstId, LocalName,
    Metadata, Module, Op, Type, TypeKind, Value,
};
use crate::rewrite::is_removable;
use crate::text::metadata::{self, Node};

/// The attachments of a call that describe its result.
pub(super) const ABOUT_THE_RESULT: [&str; 11] = [
    "range",
    "nonnull",
    "noundef",
    "nofpclass",
    "align",
    "dereferenceable",
    "dereferenceable_or_null",
    "noalias.addrspace",
    "fpmath",
    "heapallocsite",
    "alloc_token",
];

/// What goes from one prototype.
#[derive(Debug)]
struct Cut<'a> {
    kept_params: &'a FixedBitSet,
    drops_result: bool,
}

#[derive(Debug, Default)]
pub(super) struct Trimmed {
    /// Whether an operand that went named an internal global, which may now be dead or no longer escape.
    pub(super) has_dropped_a_global: bool,
}

/// Needs `survey.needs` complete. Keeps the keys of calls and debug records, so its sites stay valid.
pub(super) fn run(module: &mut Module, survey: &Survey) -> Trimmed {
    let mut cuts = module.context.global_table_with(|| None);
    let mut edited = module.context.global_set();
    let mut has_cuts = false;
    for function in module.globals().filter(|&it| survey.trimmable.contains(it)).collect_vec() {
        let (context, needs) = (&mut module.context, &survey.needs[function]);
        let has_result = prototype(context, context[function].value_type).result != Type::VOID;
        let cut = Cut { kept_params: &needs.params, drops_result: has_result && !needs.returned };
        if !cut.drops_result && cut.kept_params.is_full() {
            continue;
        }
        let old_address = context[function].address;
        cut.header(context, function);
        edited.insert(function);
        survey.calls[function].iter().for_each(|call| _ = edited.insert(call.function));
        if context[function].address != old_address {
            for record in &survey.records[function] {
                redirect_record(
                    context,
                    module.bodies[record.function].inst_mut(record.inst),
                    function,
                    function,
                );
            }
        }
        (cuts[function], has_cuts) = (Some(cut), true);
    }
    if !has_cuts {
        return Trimmed::default();
    }
    let dropped = module.edit_bodies(|context, function, body| {
        let cut_of = |function: GlobalId| cuts[function].as_ref();
        edited.contains(function)
            && edit_body(context, body, &survey.needs[function], cut_of(function), cut_of)
    });
    Trimmed { has_dropped_a_global: dropped.contains(&true) }
}

/// Makes a debug record that names `old` name `new` as it now is, or nothing if the address is nested.
pub(super) fn redirect_record(context: &Context, record: &mut Inst, old: GlobalId, new: GlobalId) {
    for operand in &mut record.operands {
        let Value::Const(constant) = operand else { continue };
        let mut is_named = false;
        for_each_global(context, *constant, |global| is_named |= global == old);
        if is_named {
            let is_plain = context.constants.as_global(*constant).is_some();
            *constant =
                if is_plain { context[new].address } else { context.poison(context.constants.ty(*constant)) };
        }
    }
}

/// Returns whether an operand that went named an internal global.
fn edit_body<'a>(
    context: &Context,
    body: &mut Body,
    needs: &Needs,
    own_cut: Option<&Cut<'_>>,
    cut_of: impl Fn(GlobalId) -> Option<&'a Cut<'a>>,
) -> bool {
    let (mut calls, mut rets, mut records) = (Vec::new(), Vec::new(), Vec::new());
    let (mut dropped, mut unneeded, mut vanishing) = (Vec::new(), body.inst_set(), body.inst_set());
    for (id, inst) in body.insts() {
        if let Some((callee, cut)) = inst.named_callee(context).and_then(|it| Some((it, cut_of(it)?))) {
            calls.push((id, callee, cut));
            dropped.extend(cut.kept_params.zeroes().map(|position| inst.args()[position]));
            if cut.drops_result {
                vanishing.insert(id);
            }
        } else if inst.is_debug() {
            records.push(id);
        } else if matches!(inst.op, Op::Ret) && own_cut.is_some_and(|cut| cut.drops_result) {
            rets.push(id);
            dropped.extend(&inst.operands);
        } else if !needs.results.contains(id) && is_removable(context, inst) {
            unneeded.insert(id);
            vanishing.insert(id);
            dropped.extend(&inst.operands);
        }
    }

    for record in records {
        forget_values(context, body, record, |value| match value {
            Value::Inst(id) => vanishing.contains(id),
            Value::Param(position) => !needs.params.contains(position as usize),
            Value::Const(_) | Value::Block(_) => false,
        });
    }
    for (call, callee, cut) in calls {
        cut.call(context, body.inst_mut(call), callee);
    }
    rets.into_iter().for_each(|ret| body.inst_mut(ret).operands.clear());
    body.retain_insts(|id, _| !unneeded.contains(id));
    if let Some(cut) = own_cut {
        body.retain_params(|position| cut.kept_params.contains(position));
    }

    let mut names_global = false;
    for constant in dropped.into_iter().filter_map(Value::as_const) {
        for_each_global(context, constant, |global| names_global |= context[global].linkage.is_local());
    }
    names_global
}

/// Makes a debug record say that the values which `is_gone` were optimized out.
pub(super) fn forget_values(
    context: &Context,
    body: &mut Body,
    record: InstId,
    is_gone: impl Fn(Value) -> bool,
) {
    for position in 0..body[record].operands.len() {
        let value = body[record].operands[position];
        if is_gone(value) {
            body.inst_mut(record).operands[position] =
                Value::Const(context.poison(body.type_of(context, value)));
        }
    }
}

fn prototype(context: &Context, ty: Type) -> &FunctionType {
    context.types.function(ty).expect("functions and calls have function types")
}

/// Gives a private function another type. The caller sees to its attributes, its body and its calls.
pub(super) fn set_prototype(context: &mut Context, function: GlobalId, ty: Type) {
    let old = &context[function];
    let space = context.types.address_space(context.constants.ty(old.address)).unwrap_or(0);
    let address = context.constants.intern(context.pointer_to(ty, space), ConstKind::Global(function));
    // These hold the old type, and matter only to indirect calls.
    let attachments = context.without_attachments(old.attachments, &["type", "kcfi_type", "callgraph"]);
    // A debugger would pass the arguments that the source has.
    if let Some(node @ Metadata::Node(id)) = context.attachment(attachments, "dbg")
        && let Some(text) = metadata::uncallable(context, Node::of(context, node))
    {
        context.metadata.replace(id, text.into());
    }
    let global = context.global_mut(function);
    (global.value_type, global.address, global.attachments) = (ty, address, attachments);
}

impl Cut<'_> {
    fn header(&self, context: &mut Context, function: GlobalId) {
        let old_attrs = &context[function].as_function().expect("only functions are cut").param_attrs;
        let param_attrs = self.param_attrs(context, old_attrs).collect();
        set_prototype(context, function, self.function_type(context, context[function].value_type));
        let header = context.global_mut(function).as_function_mut().expect("only functions are cut");
        header.param_attrs = param_attrs;
        if self.drops_result {
            header.result_attrs = Attrs::NONE;
        }
    }

    /// Needs the header of `callee` cut.
    fn call(&self, context: &Context, inst: &mut Inst, callee: GlobalId) {
        let args = self.kept(inst.args()).collect_vec();
        let rest = inst.operands[1 + inst.args().len()..].iter().copied();
        inst.operands = [Value::Const(context[callee].address)].into_iter().chain(args).chain(rest).collect();
        if self.drops_result {
            // The only flags of a call are the fast-math ones, which need a result.
            (inst.ty, inst.name, inst.flags) = (Type::VOID, LocalName::None, Flags::empty());
            inst.attachments = context.without_attachments(inst.attachments, &ABOUT_THE_RESULT);
        }
        let call = inst.as_call_mut().expect("only calls have callees");
        call.function_type = self.function_type(context, call.function_type);
        call.arg_attrs = self.param_attrs(context, &call.arg_attrs).collect();
        if self.drops_result {
            call.result_attrs = Attrs::NONE;
        }
    }

    fn function_type(&self, context: &Context, old: Type) -> Type {
        let old = prototype(context, old);
        let result = if self.drops_result { Type::VOID } else { old.result };
        let params = self.kept(&old.params).collect();
        context.types.intern(TypeKind::Function(FunctionType { result, params, variadic: old.variadic }))
    }

    fn param_attrs(&self, context: &Context, old: &[Attrs]) -> impl Iterator<Item = Attrs> {
        let outdated: &[_] = if self.drops_result { &[AttrKind::Returned] } else { &[] };
        self.kept(old).map(move |attrs| context.attributes.without(attrs, outdated))
    }

    /// Takes one item for each old parameter.
    fn kept<T: Copy>(&self, items: &[T]) -> impl Iterator<Item = T> {
        self.kept_params.ones().map(|position| items[position])
    }
}
