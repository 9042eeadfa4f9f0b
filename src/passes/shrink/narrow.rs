//! Drops the upper half of the words that clones pass and return, where no one looks at it.
//!
//! That is what is left of a NaN box once its tag is known. Each end converts, and LLVM cancels the conversions.

use std::collections::BTreeSet;

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::survey::Survey;
use super::trim::{ABOUT_THE_RESULT, redirect_record, set_prototype};
use crate::analysis::Shapes;
use crate::ir::{
    AttrKind, Attrs, Body, CastOp, Context, FunctionType, GlobalId, Inst, Module, Op, Operator, Type,
    TypeKind, Value,
};
use crate::specialize::stem_of_clone;

/// A parameter by its position, or else the result.
type Word = (GlobalId, Option<u32>);

/// Keeps the keys of calls, so the sites of `survey` stay valid.
pub(super) fn run(module: &mut Module, survey: &Survey) {
    let words = narrow_words(module, survey);
    for (function, words) in &words.iter().chunk_by(|(function, _)| *function) {
        change_prototype(module, survey, function, &words.map(|&(_, position)| position).collect_vec());
    }
    let callers = words
        .iter()
        .flat_map(|&(function, _)| survey.calls[function].iter().map(|call| call.function).chain([function]));
    for function in callers.unique() {
        convert(&module.context, function, &mut module.bodies[function], &words);
    }
}

/// Starts from all, and takes out those whose upper half is used, or goes to one that has been taken out.
fn narrow_words(module: &Module, survey: &Survey) -> BTreeSet<Word> {
    let (context, shapes, mut words) = (&module.context, Shapes::new(module), BTreeSet::new());
    for (function, body) in module.functions().filter(|&(function, _)| survey.trimmable.contains(function)) {
        let mut calls = survey.calls[function].iter().map(|call| &module.bodies[call.function][call.inst]);
        // A cast of the result has no place after either kind of call.
        let is_tail = |inst: &Inst| inst.as_call().is_some_and(|call| call.is_guaranteed_tail(context));
        if stem_of_clone(context.name_of(function)).is_some()
            && calls.all(|call| !call.is_terminator() && !is_tail(call))
            && !body.insts().any(|(_, inst)| is_tail(inst))
        {
            let params = (0..).zip(body.params()).filter(|(_, param)| param.ty == Type::I64);
            words.extend(params.map(|(position, _)| (function, Some(position))));
            words.extend(
                (prototype(context, context[function].value_type).result == Type::I64)
                    .then_some((function, None)),
            );
        }
    }
    let (mut wide, mut feeds) = (Vec::new(), Vec::new());
    for &word @ (function, position) in &words {
        let mut pending = match position {
            Some(position) => vec![(function, Value::Param(position))],
            None => {
                survey.calls[function].iter().map(|call| (call.function, Value::Inst(call.inst))).collect()
            }
        };
        let mut seen = AHashSet::new();
        'uses: while let Some((holder, value)) = pending.pop() {
            for used in shapes.structure(module, holder).uses.of(value) {
                let user = &module.bodies[holder][used.user];
                let onward = match user.op {
                    Op::Pure(Operator::Cast(CastOp::Trunc))
                        if user.flags.is_empty() && context.types.int_width(user.ty) <= Some(32) =>
                    {
                        continue;
                    }
                    Op::Phi | Op::Pure(Operator::Select) => {
                        pending.extend(
                            seen.insert((holder, used.user)).then_some((holder, Value::Inst(used.user))),
                        );
                        continue;
                    }
                    Op::Ret => Some((holder, None)),
                    _ => user
                        .named_callee(context)
                        .zip(used.position.checked_sub(1))
                        .map(|(callee, at)| (callee, Some(at))),
                };
                let Some(onward) = onward.filter(|onward| words.contains(onward)) else {
                    wide.push(word);
                    break 'uses;
                };
                feeds.push((onward, word));
            }
        }
    }
    let feeds = feeds.into_iter().into_group_map();
    while let Some(word) = wide.pop() {
        if words.remove(&word) {
            wide.extend(feeds.get(&word).into_iter().flatten());
        }
    }
    words
}

fn prototype(context: &Context, ty: Type) -> &FunctionType {
    context.types.function(ty).expect("functions and calls have function types")
}

fn change_prototype(module: &mut Module, survey: &Survey, function: GlobalId, words: &[Option<u32>]) {
    let (context, has_result) = (&mut module.context, words.contains(&None));
    let narrowed = |context: &Context, old| {
        let FunctionType { result, params, variadic } = prototype(context, old).clone();
        let params = (0..)
            .zip(params)
            .map(|(at, ty)| if words.contains(&Some(at)) { Type::I32 } else { ty })
            .collect();
        context.types.intern(TypeKind::Function(FunctionType {
            result: if has_result { Type::I32 } else { result },
            params,
            variadic,
        }))
    };
    let forget_attrs = |context: &Context, params: &mut [Attrs], result: &mut Attrs| {
        for (position, attrs) in (0..).zip(params) {
            *attrs = if words.contains(&Some(position)) {
                Attrs::NONE
            } else {
                context.attributes.without(*attrs, &[AttrKind::Returned])
            };
        }
        *result = if has_result { Attrs::NONE } else { *result };
    };
    set_prototype(context, function, narrowed(context, context[function].value_type));
    let mut header = context[function].as_function().expect("only functions have words").clone();
    forget_attrs(context, &mut header.param_attrs, &mut header.result_attrs);
    *context.global_mut(function).as_function_mut().expect("only functions have words") = header;
    for record in &survey.records[function] {
        redirect_record(context, module.bodies[record.function].inst_mut(record.inst), function, function);
    }

    for call in &survey.calls[function] {
        let inst = module.bodies[call.function].inst_mut(call.inst);
        inst.operands[0] = Value::Const(context[function].address);
        let details = inst.as_call_mut().expect("a site is a call");
        details.function_type = narrowed(context, details.function_type);
        forget_attrs(context, &mut details.arg_attrs, &mut details.result_attrs);
        if has_result {
            (inst.ty, inst.attachments) =
                (Type::I32, context.without_attachments(inst.attachments, &ABOUT_THE_RESULT));
        }
    }
}

/// Widens each half that a body gets, and truncates each word that it gives. Needs the prototypes changed.
fn convert(context: &Context, function: GlobalId, body: &mut Body, words: &BTreeSet<Word>) {
    let cast = |body: &mut Body, cast, ty, value, location| {
        body.create_inst(Inst { location, ..Inst::new(Op::Pure(Operator::Cast(cast)), ty, &[value][..]) })
    };
    let mut widened = AHashMap::new();
    for block in body.blocks().to_vec() {
        let mut insts = Vec::new();
        for position in (0..body.params().len() as u32)
            .filter(|&at| block == body.entry() && words.contains(&(function, Some(at))))
            .collect_vec()
        {
            body.set_param_type(position, Type::I32);
            insts.push(cast(body, CastOp::ZExt, Type::I64, Value::Param(position), None));
            widened.insert(Value::Param(position), insts[insts.len() - 1]);
        }
        for id in body[block].insts.clone() {
            let (callee, location) = (body[id].named_callee(context), body[id].location);
            let given = match callee {
                Some(callee) => (1..=body[id].args().len())
                    .filter(|&at| words.contains(&(callee, Some(at as u32 - 1))))
                    .collect(),
                None => {
                    Vec::from_iter((body[id].op == Op::Ret && words.contains(&(function, None))).then_some(0))
                }
            };
            for position in given {
                insts.push(cast(body, CastOp::Trunc, Type::I32, body[id].operands[position], location));
                body.inst_mut(id).operands[position] = Value::Inst(insts[insts.len() - 1]);
            }
            insts.push(id);
            if callee.is_some_and(|callee| words.contains(&(callee, None))) {
                insts.push(cast(body, CastOp::ZExt, Type::I64, Value::Inst(id), location));
                widened.insert(Value::Inst(id), insts[insts.len() - 1]);
            }
        }
        body.block_mut(block).insts = insts;
    }
    // The word that a debugger would show is gone.
    for record in body.insts().filter(|(_, inst)| inst.is_debug()).map(|(id, _)| id).collect_vec() {
        for operand in
            body.inst_mut(record).operands.iter_mut().filter(|operand| widened.contains_key(operand))
        {
            *operand = Value::Const(context.poison(Type::I64));
        }
    }
    body.replace_operands(|operand| widened.get(&operand).copied().map(Value::Inst));
    for (half, whole) in widened {
        body.inst_mut(whole).operands[0] = half;
    }
}
