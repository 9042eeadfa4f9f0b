//! Whether a direct call is worth a test. It is only if the back end then inlines it.

use ahash::AHashMap;

use super::survey::{Site, Survey};
use crate::ir::{AttrKind, CastOp, Definition, GlobalId, Op, Operator};

/// The most instructions in a target. LLVM inlines about 45 at `-O2`.
const SMALL: u32 = 40;
/// The most in each of three targets.
const TINY: u32 = 8;
/// How many levels of calls in a target are expected to be inlined first.
const DEEPEST: u32 = 4;
/// A call is in a loop if it runs more often than this for each call of its function.
const IN_LOOP: f64 = 1.5;
/// How often in one run of the program a call must be made: in a loop, elsewhere, and for tiny targets.
const HOT_IN_LOOP: f64 = 4.0;
const HOT: f64 = 50.0;
const VERY_HOT: f64 = 500.0;

pub(super) struct Payoff<'a> {
    survey: &'a Survey<'a>,
    sizes: AHashMap<(GlobalId, u32), Option<u32>>,
}

impl<'a> Payoff<'a> {
    pub(super) fn new(survey: &'a Survey<'a>) -> Self {
        Self { survey, sizes: AHashMap::new() }
    }

    /// Whether it pays to test for all of `targets` each time that the call is made.
    pub(super) fn pays(&mut self, site: Site, targets: &[GlobalId]) -> bool {
        let survey = self.survey;
        // A second test costs about what the call did, unless a loop lets the back end hoist it. And a
        // function without a loop may itself be inlined in many places, with all its targets.
        let is_in_loop = survey.frequency(site.function, site.block) > IN_LOOP;
        let (limit, least) = match (targets.len(), is_in_loop) {
            (1, false) => (SMALL, HOT),
            (1 | 2, true) => (SMALL, HOT_IN_LOOP),
            (3, true) => (TINY, VERY_HOT),
            _ => return false,
        };
        targets.iter().all(|&target| self.inlined_size(site, target).is_some_and(|size| size <= limit))
            && survey.total_frequency(site) >= least
    }

    /// `None` unless the back end will inline `target` at `site`, and that leaves no call and no loop.
    /// Beside those, the cost of one call is too small to be worth a test.
    pub(super) fn inlined_size(&mut self, site: Site, target: GlobalId) -> Option<u32> {
        let call = self.survey.call(site).as_call()?;
        if self.survey.context.attributes.has(call.attrs, AttrKind::NoInline) {
            return None;
        }
        self.size(target, 0)
    }

    fn size(&mut self, function: GlobalId, depth: u32) -> Option<u32> {
        if let Some(&known) = self.sizes.get(&(function, depth)) {
            return known;
        }
        let size = self.measure(function, depth);
        self.sizes.insert((function, depth), size);
        size
    }

    fn measure(&mut self, function: GlobalId, depth: u32) -> Option<u32> {
        let Survey { context, module, .. } = *self.survey;
        let body = module.bodies.get(function)?;
        if depth > DEEPEST
            || body.blocks().len() > SMALL as usize
            || context.definition(function) == Definition::Interposable
            || context.is_frozen(function)
            || context.has_attr(function, AttrKind::NoInline)
            || context.types.function(context[function].value_type)?.variadic
        {
            return None;
        }
        let mut size = 0;
        for &block in body.blocks() {
            let fails = matches!(body[body.terminator(block)].op, Op::Unreachable | Op::Resume);
            for (_, inst) in body.insts_in(block) {
                size += match inst.op {
                    Op::Debug(_) | Op::Phi | Op::Br | Op::Ret | Op::Alloca { .. } | Op::Unreachable => 0,
                    Op::Pure(Operator::Cast(CastOp::BitCast | CastOp::PtrToInt | CastOp::IntToPtr)) => 0,
                    Op::Pure(Operator::GetElementPtr { .. }) => {
                        inst.operands[1..].iter().any(|index| index.as_const().is_none()).into()
                    }
                    Op::Call(_) if fails => 5,
                    Op::Call(_) => match inst.named_callee(context)? {
                        callee if context.name_of(callee).starts_with(b"llvm.lifetime.") => 0,
                        callee if context.name_of(callee).starts_with(b"llvm.") => 1,
                        callee => self.size(callee, depth + 1)?,
                    },
                    _ => 1,
                };
                if size > SMALL {
                    return None;
                }
            }
        }
        let structure = self.survey.structure(function);
        body.blocks().iter().all(|&block| structure.runs_once(block)).then_some(size)
    }
}
