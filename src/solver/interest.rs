//! Which parameters are worth knowing. Leaving the others out saves work, and lets more calls share a clone.
//!
//! Nothing is concluded from this, so it may err either way.

use bitflags::bitflags;
use smallvec::{SmallVec, smallvec};

use super::numbers::Written;
use super::{Evaluator, Number, is_copied_or_pinned};
use crate::analysis::{Builtin, Builtins, Structure};
use crate::cost::limits;
use crate::ir::{Body, CastOp, Context, FloatOp, GlobalId, IntOp, Module, Op, Operator, Value};
use crate::memory::{base_of, is_cursor_load};
use crate::support::{SlotSet, Table};

bitflags! {
    /// What a constant for a parameter could settle, here or in a function that it is passed to.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Worth: u8 {
        /// It can decide a branch, a callee, a divisor or a length.
        const DECIDES = 1;
        /// What is loaded through it, or at an index that it gives, can matter.
        const CONTENTS = 2;
        /// It is put in an object that the function makes and hands on.
        const HELD = 4;
        /// It is returned, or put in an object of the caller's.
        const HANDED_BACK = 8;
        /// Some of its bits are compared with a constant, as a tag is.
        const BITS = 16;
        /// It is compared with a constant as it is.
        const RANGE = 32;
    }
}

#[derive(Debug)]
pub(crate) struct Interests {
    params: Table<GlobalId, Box<[Worth]>>,
    constructors: SlotSet<GlobalId>,
    results: Table<GlobalId, ResultSources>,
    /// The functions that test the bits of a parameter, or call one that does.
    tagging: SlotSet<GlobalId>,
    /// Those that store round a loop through a parameter.
    filling: SlotSet<GlobalId>,
    tagged_results: ahash::AHashMap<GlobalId, Number>,
}

impl Interests {
    pub(super) fn from_flows<'a>(
        module: &Module,
        flows: impl Iterator<Item = (GlobalId, &'a Flows)>,
    ) -> Self {
        let context = &module.context;
        let (params, constructors, results) = (
            context.global_table(Box::default()),
            context.global_set(),
            context.global_table(ResultSources::default()),
        );
        let (tagging, filling, tagged_results) =
            (context.global_set(), context.global_set(), Default::default());
        let mut interests = Self { params, constructors, results, tagging, filling, tagged_results };
        let mut calls = Vec::new();
        let mut passed_on = context.global_table(Vec::new());
        let mut returned_on = context.global_table(Vec::new());
        let mut pending = Vec::new();
        for (function, flows) in flows {
            interests.params[function] = flows.params[..].into();
            flows
                .arguments
                .iter()
                .for_each(|&(callee, argument)| passed_on[callee].push((function, argument)));
            flows.returned_calls.iter().for_each(|&callee| returned_on[callee].push(function));
            if flows.returns_allocation {
                interests.constructors.insert(function);
            }
            interests.results[function] = flows.result.clone();
            interests.tagged_results.extend(flows.tagged_result.clone().map(|number| (function, number)));
            if flows.fills {
                interests.filling.insert(function);
            }
            calls.push((function, &flows.wide_arguments));
            pending.push(function);
        }
        while let Some(callee) = pending.pop() {
            for &(caller, Argument { position, sources, handed_back }) in &passed_on[callee] {
                let worth = interests.worth(callee, position);
                let back = if worth.contains(Worth::HANDED_BACK) { handed_back } else { Worth::empty() };
                if sources.mark(worth.difference(Worth::HANDED_BACK) | back, &mut interests.params[caller]) {
                    pending.push(caller);
                }
            }
            if interests.constructs(callee) {
                pending.extend(
                    returned_on[callee].iter().filter(|&&caller| interests.constructors.insert(caller)),
                );
            }
        }
        for (function, arguments) in calls {
            let own = interests.params[function].iter().copied();
            if own
                .chain(arguments.iter().map(|&(callee, at)| interests.worth(callee, at)))
                .any(|it| it.contains(Worth::BITS))
            {
                interests.tagging.insert(function);
            }
        }
        for (function, _) in module.functions() {
            let header = context[function].as_function().expect("only functions have bodies");
            let params = interests.params[function].iter_mut().zip(&header.param_attrs);
            params
                .filter(|(_, attrs)| is_copied_or_pinned(context, **attrs))
                .for_each(|(it, _)| *it = Worth::empty());
        }
        interests
    }

    pub(crate) fn worth(&self, function: GlobalId, position: u32) -> Worth {
        self.params[function].get(position as usize).copied().unwrap_or_default()
    }

    /// Whether constants for these parameters could make the function's result constant.
    pub(super) fn may_fold(&self, function: GlobalId, positions: impl Iterator<Item = u32>) -> bool {
        let known = positions.fold(0, |known, position| known | Sources::bit(position as usize));
        let (result, is_known) = (&self.results[function], |params: &u32| params & !known == 0);
        result.follows_callback
            || (result.alternatives.iter().any(is_known)
                && (result.count <= 1 || result.choices.iter().any(is_known)))
    }

    pub(super) fn has_tags(&self, function: GlobalId) -> bool {
        self.tagging.contains(function) || self.tagged_result(function).is_some()
    }

    /// The bits that every result of the function has.
    pub(super) fn tagged_result(&self, function: GlobalId) -> Option<&Number> {
        self.tagged_results.get(&function)
    }

    pub(super) fn fills(&self, function: GlobalId) -> bool {
        self.filling.contains(function)
    }

    /// Whether the function may return an object that it has allocated.
    pub(crate) fn constructs(&self, function: GlobalId) -> bool {
        self.constructors.contains(function)
    }
}

/// The parameters that a value would follow from, as bits. The last bit stands for all later ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Sources {
    by_value: u32,
    by_contents: u32,
}

impl Sources {
    fn bit(position: usize) -> u32 {
        1 << position.min(31)
    }

    fn union(self, other: Self) -> Self {
        Self { by_value: self.by_value | other.by_value, by_contents: self.by_contents | other.by_contents }
    }

    /// Raises the parameters behind a value that has this worth. Returns whether any rose.
    fn mark(self, worth: Worth, params: &mut [Worth]) -> bool {
        if self == Self::default() {
            return false;
        }
        let through_memory = if (worth - Worth::HANDED_BACK - Worth::BITS - Worth::RANGE).is_empty() {
            Worth::empty()
        } else {
            Worth::CONTENTS
        };
        let mut rose = false;
        for (position, param) in params.iter_mut().enumerate() {
            for (bits, worth) in [(self.by_value, worth), (self.by_contents, through_memory)] {
                if bits & Self::bit(position) != 0 && !param.contains(worth) {
                    (*param, rose) = (*param | worth, true);
                }
            }
        }
        rose
    }
}

/// What it takes for a function's result to be constant. Each `u32` is a set of parameters that must all be known.
#[derive(Debug, Clone, Default)]
struct ResultSources {
    /// For each value that it may return, unless no parameters make that constant.
    alternatives: SmallVec<[u32; 4]>,
    /// How many values it may return that are not the results of calls. A recursion may add nothing to them.
    count: usize,
    /// For the conditions that may choose among them.
    choices: SmallVec<[u32; 4]>,
    follows_callback: bool,
}

impl ResultSources {
    /// Keeps the list short: past its limit, it stands for any parameter.
    fn add(list: &mut SmallVec<[u32; 4]>, params: u32) {
        if list.len() >= limits::VALUES_BEHIND_A_RESULT.count() {
            *list = smallvec![0];
        } else if list.iter().all(|&known| known & !params != 0) {
            list.push(params);
        }
    }

    fn add_alternative(&mut self, sources: Option<Sources>) {
        if let Some(sources) = sources {
            Self::add(&mut self.alternatives, sources.by_value | sources.by_contents);
        }
    }

    fn add_choice(&mut self, sources: Option<Sources>) {
        if let Some(sources) = sources.filter(|&sources| sources != Sources::default()) {
            Self::add(&mut self.choices, sources.by_value | sources.by_contents);
        }
    }
}

/// The values that a phi or a `select` chooses from, or else the value itself.
fn alternatives(body: &Body, value: Value) -> SmallVec<[Value; 4]> {
    match value.as_inst().map(|inst| &body[inst]) {
        Some(phi) if phi.is_phi() => phi.pairs().map(|(value, _)| value).collect(),
        Some(select) if select.op == Op::Pure(Operator::Select) => select.operands[1..].into(),
        _ => smallvec![value],
    }
}

#[derive(Debug, Clone, Copy)]
struct Argument {
    position: u32,
    sources: Sources,
    /// What it is worth here if the callee hands it back.
    handed_back: Worth,
}

/// Where a body's parameters lead.
#[derive(Debug, Default)]
pub(crate) struct Flows {
    params: Vec<Worth>,
    arguments: Vec<(GlobalId, Argument)>,
    returns_allocation: bool,
    result: ResultSources,
    /// The functions whose results it may return.
    returned_calls: Vec<GlobalId>,
    /// The parameters to which it passes an integer that it has computed.
    wide_arguments: Vec<(GlobalId, u32)>,
    tagged_result: Option<Number>,
    fills: bool,
}

impl Flows {
    /// One pass, in which a value that goes round a loop follows from what it starts as.
    pub(super) fn new(
        evaluator: Evaluator<'_>,
        builtins: &Builtins,
        (function, body): (GlobalId, &Body),
        structure: &Structure,
        is_forced: bool,
    ) -> Self {
        let context = evaluator.context;
        // Nothing shows through the stack slots of a frozen function, yet its refusal should be reported.
        let all_decide = is_forced || context.is_frozen(function);
        let mut flows = Self { params: vec![Worth::empty(); body.params().len()], ..Self::default() };
        // `None` for a result that no constant parameter can make constant.
        let mut results: Table<_, Option<Sources>> = body.inst_table(None);
        let (storage, mut returned) =
            (|pointer| storage(context, body, structure, pointer), SmallVec::<[Value; 1]>::new());
        let insts = structure.cfg.reverse_postorder().iter().flat_map(|&block| body.insts_in(block));
        for (id, inst) in insts.filter(|(_, inst)| !inst.is_debug()) {
            let of = |value: &Value| match *value {
                Value::Inst(inst) => results[inst],
                Value::Param(position) => {
                    Some(Sources { by_value: Sources::bit(position as usize), by_contents: 0 })
                }
                Value::Const(_) => Some(Sources::default()),
                Value::Block(_) => None,
            };
            let of_all = |values: &[Value]| {
                values.iter().try_fold(Sources::default(), |all, it| Some(all.union(of(it)?)))
            };
            let of_any = |values: &[Value]| values.iter().filter_map(of).reduce(Sources::union);
            let operands = &inst.operands[..];
            let builtin = builtins.of_call_in(context, function, inst);
            let mut mark =
                |value: &Value, worth| of(value).map(|sources| sources.mark(worth, &mut flows.params));
            if all_decide {
                operands
                    .iter()
                    .filter(|it| matches!(it, Value::Param(_)))
                    .for_each(|it| _ = mark(it, Worth::DECIDES));
            }
            match inst.op {
                Op::Call(_) if builtin == Some(Builtin::Copy) => {
                    if storage(operands[1]).contains(Worth::HELD) {
                        mark(&operands[2], Worth::CONTENTS);
                    }
                    mark(&operands[3], Worth::DECIDES)
                }
                Op::Call(_) if builtin == Some(Builtin::Fill) => mark(&operands[3], Worth::DECIDES),
                Op::CondBr | Op::Switch | Op::IndirectBr | Op::Call(_) | Op::Pure(Operator::Select) => {
                    mark(&operands[0], Worth::DECIDES)
                }
                Op::Pure(Operator::Int(op)) if op.is_division() => mark(&operands[1], Worth::DECIDES),
                // A coefficient from a table.
                Op::Pure(Operator::Int(IntOp::Mul) | Operator::Float(FloatOp::Mul)) => {
                    let factors = operands.iter().filter_map(|factor| Some(&body[factor.as_inst()?]));
                    for load in factors.filter(|factor| matches!(factor.op, Op::Load(_))) {
                        mark(&base_of(body, load.operands[0]), Worth::CONTENTS);
                    }
                    None
                }
                Op::Pure(Operator::InsertValue) => mark(&operands[1], Worth::HELD),
                // The size that a bump allocator is asked for.
                Op::Store(_) if operands[1].as_const().is_some() => {
                    let old = operands[0]
                        .as_inst()
                        .and_then(|moved| base_of(body, *body[moved].operands.first()?).as_inst());
                    old.filter(|&old| is_cursor_load(context, body, &structure.uses, old))
                        .and_then(|_| mark(&operands[0], Worth::HANDED_BACK))
                }
                Op::Store(_) => {
                    let worth = storage(operands[1]);
                    flows.fills |=
                        worth == Worth::HANDED_BACK && !structure.runs_once(structure.uses.block_of(id));
                    mark(&operands[0], worth)
                }
                Op::Ret => operands.first().and_then(|result| mark(result, Worth::HANDED_BACK)),
                _ => None,
            };
            if matches!(inst.op, Op::Switch | Op::Pure(Operator::ICmp(_)))
                && operands[operands.len().min(3) - 1].as_const().is_some()
                && let Some((position, worth)) = tested_parameter(context, body, operands[0])
            {
                flows.params[position as usize] |= worth;
            }
            if matches!(inst.op, Op::CondBr | Op::Switch | Op::Pure(Operator::Select)) {
                flows.result.add_choice(of(&operands[0]));
            }
            let result = match inst.op {
                Op::Phi => of_any(operands),
                // One operand can settle these.
                Op::Pure(Operator::Select | Operator::Int(IntOp::And | IntOp::Or)) => {
                    of_any(operands).filter(|&some| some != Sources::default()).or(of_all(operands))
                }
                Op::Pure(_) => of_all(operands),
                Op::Alloca { .. } => Some(Sources::default()),
                Op::Load(_) => of(&operands[0])
                    .map(|from| Sources { by_value: 0, by_contents: from.by_value | from.by_contents }),
                Op::Ret => {
                    for returned in operands.iter().flat_map(|&result| alternatives(body, result)) {
                        flows.result.count +=
                            usize::from(returned.as_inst().is_none_or(|inst| body[inst].as_call().is_none()));
                        flows.result.add_alternative(of(&returned));
                    }
                    operands
                        .iter()
                        .for_each(|&result| flows.note_result(evaluator, builtins, body, structure, result));
                    returned.extend_from_slice(operands);
                    None
                }
                _ => match inst.named_callee(context) {
                    Some(callee) if evaluator.intrinsic(callee).is_some() => of_all(inst.args()),
                    Some(callee) if !context[callee].is_declaration() => {
                        let is_wide = |arg: &Value| {
                            arg.as_inst().is_some_and(|it| {
                                matches!(context.types.int_width(body[it].ty), Some(32 | 64))
                            })
                        };
                        flows.wide_arguments.extend(
                            (0..)
                                .zip(inst.args())
                                .filter(|(_, arg)| is_wide(arg))
                                .map(|(at, _)| (callee, at)),
                        );
                        let handed_back = inst.args().first().map_or(Worth::empty(), |&it| storage(it));
                        let args =
                            (0..).zip(inst.args()).filter_map(|(position, arg)| Some((position, of(arg)?)));
                        let args = args.filter(|&(_, sources)| sources != Sources::default());
                        let handed_back = handed_back
                            | if evaluator.context.types.is_pointer(inst.ty) {
                                Worth::HELD
                            } else {
                                Worth::empty()
                            };
                        flows.arguments.extend(args.map(|(position, sources)| {
                            (callee, Argument { position, sources, handed_back })
                        }));
                        of_all(inst.args())
                    }
                    Some(_) if builtin == Some(Builtin::Inspect) || builtin == Some(Builtin::Search) => {
                        let read =
                            |it: Sources| Sources { by_value: 0, by_contents: it.by_value | it.by_contents };
                        of_all(inst.args()).map(read)
                    }
                    // The callee may become known, and then want any of these.
                    None if inst.as_call().is_some()
                        && of(&operands[0]).is_some_and(|it| it != Sources::default()) =>
                    {
                        let pointers = inst
                            .args()
                            .iter()
                            .filter(|&&arg| context.types.is_pointer(body.type_of(context, arg)));
                        pointers
                            .filter_map(of)
                            .for_each(|sources| _ = sources.mark(Worth::CONTENTS, &mut flows.params));
                        flows.result.follows_callback = true;
                        None
                    }
                    _ => None,
                },
            };
            results[id] = result;
        }
        let sets_tag = |value| matches!(value, Value::Inst(it) if matches!(body[it].op, Op::Pure(Operator::Int(IntOp::Or | IntOp::Shl))));
        if returned.iter().any(|&result| alternatives(body, result).into_iter().any(sets_tag)) {
            let written = Written { context, body, uses: &structure.uses };
            let numbers = returned.iter().map(|&result| written.of(result)).reduce(|a, b| Some(a?.join(&b?)));
            flows.tagged_result = numbers.flatten().filter(Number::has_tag);
        }
        flows
    }

    fn note_result(
        &mut self,
        evaluator: Evaluator<'_>,
        builtins: &Builtins,
        body: &Body,
        structure: &Structure,
        result: Value,
    ) {
        let (context, uses) = (evaluator.context, &structure.uses);
        let mut pending = vec![result];
        for _ in 0..limits::VALUES_BEHIND_A_RESULT.get() {
            let Some(value) = pending.pop() else { return };
            match base_of(body, value).as_inst().map(|id| (id, &body[id])) {
                Some((_, inst)) if inst.is_phi() => {
                    pending.extend(inst.operands.iter().filter(|it| it.as_inst().is_some()))
                }
                Some((id, inst)) => {
                    // The allocator may be a parameter, or a field.
                    let is_filled = || {
                        uses.of(Value::Inst(id))
                            .iter()
                            .any(|used| used.position == 1 && matches!(body[used.user].op, Op::Store(_)))
                    };
                    self.returns_allocation |= builtins.allocation(context, inst).is_some()
                        || is_cursor_load(context, body, uses, id)
                        || (inst.as_call().is_some() && inst.operands[0].as_const().is_none() && is_filled());
                    self.returned_calls.extend(inst.named_callee(evaluator.context));
                }
                None => {}
            }
        }
    }
}

/// What it is worth that a value is stored at `pointer`.
fn storage(context: &Context, body: &Body, structure: &Structure, pointer: Value) -> Worth {
    let of_base = |base| match base {
        Value::Param(_) => Worth::HANDED_BACK,
        Value::Inst(inst) if matches!(body[inst].op, Op::Alloca { .. }) => Worth::HELD,
        Value::Inst(inst)
            if body[inst].as_call().is_some() || is_cursor_load(context, body, &structure.uses, inst) =>
        {
            Worth::HELD | Worth::HANDED_BACK
        }
        _ => Worth::empty(),
    };
    let bases =
        alternatives(body, base_of(body, pointer)).into_iter().take(limits::VALUES_BEHIND_A_RESULT.count());
    bases.map(|base| of_base(base_of(body, base))).collect()
}

/// The integer parameter that a value is, or is some bits of.
fn tested_parameter(context: &Context, body: &Body, mut value: Value) -> Option<(u32, Worth)> {
    let mut worth = Worth::RANGE;
    for _ in 0..limits::INSTRUCTIONS_BEHIND_A_NUMBER.get() {
        let Value::Inst(inst) = value else { break };
        match (&body[inst].op, &body[inst].operands[..]) {
            (Op::Pure(Operator::Cast(CastOp::Trunc)), &[whole])
            | (Op::Pure(Operator::Int(IntOp::And | IntOp::LShr | IntOp::AShr)), &[whole, Value::Const(_)]) => {
                (value, worth) = (whole, Worth::BITS);
            }
            (Op::Phi, &[a, _, b, _]) if worth == Worth::BITS => {
                value = if matches!(a, Value::Param(_)) { a } else { b }
            }
            _ => return None,
        }
    }
    let Value::Param(position) = value else { return None };
    context.types.int_width(body.params()[position as usize].ty).map(|_| (position, worth))
}
