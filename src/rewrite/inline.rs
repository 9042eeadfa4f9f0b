//! Puts the bodies of callees in the place of their calls, and makes a call where there was none.

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::{merge_straight_lines, split_blocks};
use crate::ir::{
    Attachments, Attrs, BlockId, Body, Call, CallKind, Context, GlobalId, Inst, InstId, LocalName, Op,
    Operands, Tail, Type, Value,
};

/// Adds a block that calls a function as its header says, and returns the result.
pub(crate) fn add_call_and_return(
    context: &Context,
    body: &mut Body,
    callee: GlobalId,
    args: impl Iterator<Item = Value>,
    tail: Option<Tail>,
) -> BlockId {
    let (global, block) = (&context[callee], body.create_block(LocalName::None));
    let header = global.as_function().expect("a callee is a function");
    let result = context.types.function(global.value_type).expect("a function has a function's type").result;
    let call = Call {
        kind: CallKind::Plain(tail),
        convention: header.convention,
        function_type: global.value_type,
        attrs: Attrs::NONE,
        result_attrs: header.result_attrs,
        arg_attrs: header.param_attrs.iter().copied().collect(),
        bundles: Box::default(),
        forwards_varargs: false,
    };
    let operands: Operands = [Value::Const(global.address)].into_iter().chain(args).collect();
    let call = body.create_inst(Inst::new(Op::Call(Box::new(call)), result, operands));
    let returned: Operands = (result != Type::VOID).then_some(Value::Inst(call)).into_iter().collect();
    let end = body.create_inst(Inst::new(Op::Ret, Type::VOID, returned));
    body.block_mut(block).insts = vec![call, end];
    body.append_block(block);
    block
}

/// Needs calls that are neither terminators nor `musttail`, and callees without those, whose slots are all fixed.
///
/// What is inlined has the location of its call, and no other metadata but that of [`is_kept`].
pub(crate) fn inline_calls(context: &Context, body: &mut Body, calls: &AHashMap<InstId, &Body>) {
    // Each call gets a block of its own. A slot that follows one may stay behind in the entry block.
    let (mut starts, mut follows_call) = (AHashSet::new(), false);
    for (id, inst) in body.insts() {
        let is_call = calls.contains_key(&id);
        starts.extend((is_call || follows_call).then_some(id));
        follows_call = is_call || follows_call && matches!(inst.op, Op::Alloca { .. });
    }
    split_blocks(body, |id| starts.contains(&id));
    let (mut order, mut results) = (Vec::new(), AHashMap::new());
    for block in body.blocks().to_vec() {
        order.push(block);
        let call = body[block].insts.iter().copied().find(|&id| !body[id].is_phi());
        if let Some((call, callee)) = call.and_then(|call| Some((call, *calls.get(&call)?))) {
            results.insert(call, splice(context, body, (block, call), callee, &mut order));
        }
    }
    body.set_block_order(order);
    // A callee may return its argument, which may be the result of another.
    let result = |value: &Value| results.get(&value.as_inst()?).copied();
    body.replace_operands(|value| std::iter::successors(result(&value), result).take(results.len()).last());
    body.retain_insts(|id, _| !results.contains_key(&id));
    merge_straight_lines(body);
}

/// `block` has the call and a jump. Gives the call's result.
fn splice(
    context: &Context,
    body: &mut Body,
    (block, call): (BlockId, InstId),
    callee: &Body,
    order: &mut Vec<BlockId>,
) -> Value {
    let (site, jump) = (body[call].clone(), body.terminator(block));
    let (next, is_tail) = (
        body[jump].operands[0],
        site.as_call().is_some_and(|it| it.kind == CallKind::Plain(Some(Tail::May))),
    );
    let mut copies: AHashMap<Value, Value> =
        (0..).map(Value::Param).zip(site.args().iter().copied()).collect();
    let (mut made, mut returned) = (Vec::new(), Operands::new());
    for &old in callee.blocks() {
        let new = body.create_block(LocalName::None);
        copies.insert(Value::Block(old), Value::Block(new));
        order.push(new);
        for (id, inst) in callee.insts_in(old).filter(|(_, inst)| !inst.is_debug()) {
            let mut copy = Inst {
                name: LocalName::None,
                location: site.location,
                attachments: kept(context, inst.attachments),
                ..inst.clone()
            };
            if copy.op == Op::Ret {
                returned.extend(inst.operands.iter().flat_map(|&value| [value, Value::Block(old)]));
                (copy.op, copy.operands) = (Op::Br, Operands::new());
            }
            // An argument may point into the frame that it is now a part of.
            if let Some(inner) =
                copy.as_call_mut().filter(|it| it.kind == CallKind::Plain(Some(Tail::May)) && !is_tail)
            {
                inner.kind = CallKind::Plain(None);
            }
            let (is_slot, copy) = (matches!(copy.op, Op::Alloca { .. }), body.create_inst(copy));
            let (home, at) = if is_slot { (order[0], 0) } else { (new, body[new].insts.len()) };
            body.block_mut(home).insts.insert(at, copy);
            copies.insert(Value::Inst(id), Value::Inst(copy));
            made.push(copy);
        }
    }
    let copied = |value: &Value| copies.get(value).copied().unwrap_or(*value);
    for copy in made {
        let inst = body.inst_mut(copy);
        let was_return = inst.op == Op::Br && inst.operands.is_empty();
        inst.operands = inst.operands.iter().map(copied).chain(was_return.then_some(next)).collect();
    }
    body.inst_mut(jump).operands[0] = copied(&Value::Block(callee.entry()));
    match returned.iter().map(copied).collect::<Operands>() {
        none if none.is_empty() => Value::Const(context.poison(site.ty)),
        one if one.len() == 2 => one[0],
        several => {
            let phi = body.create_inst(Inst::new(Op::Phi, site.ty, several));
            body.block_mut(next.as_block().expect("a jump names a block")).insts.insert(0, phi);
            Value::Inst(phi)
        }
    }
}

/// The others may speak of one call, or of the callee's debug information.
fn is_kept(kind: &[u8]) -> bool {
    matches!(kind, b"tbaa" | b"prof" | b"range" | b"nonnull" | b"fnspec.final")
}

fn kept(context: &Context, attachments: Attachments) -> Attachments {
    let all = context.metadata.attachments(attachments).iter().copied();
    context.metadata.intern_attachments(&all.filter(|it| is_kept(context.symbols.get(it.kind))).collect_vec())
}
