//! Follows values backwards through casts, merges, parameters and results, as far as constants and loads.

use ahash::{AHashMap, AHashSet};
use indexmap::IndexSet;

use super::access_path::AccessPath;
use super::{Callees, Located};
use crate::cost::limits;
use crate::ir::{GlobalId, Inst, Op, Operator, Type, Value};
use crate::memory::{Site, function_at};

/// Where some values come from.
#[derive(Debug, Default)]
pub(super) struct Origins {
    /// By their type without pointees, so that a call pays only for those that it could reach.
    pub(super) functions: AHashMap<Type, IndexSet<GlobalId>>,
    pub(super) loads: IndexSet<AccessPath>,
    /// The trails that ended inside the module, at something other than a constant or a load.
    pub(super) lost_trails: usize,
    pub(super) comes_from_outside: bool,
}

struct Search {
    origins: Origins,
    pending: Vec<Located>,
    steps: usize,
}

/// Each method gives `None` once the steps have run out.
impl Search {
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.checked_sub(steps)?;
        Some(())
    }

    fn follow(&mut self, function: GlobalId, values: impl DoubleEndedIterator<Item = Value>) -> Option<()> {
        for value in values.rev() {
            self.spend(1)?;
            self.pending.push(Located { function, value });
        }
        Some(())
    }
}

impl<Caller: Copy + Into<Site>> Callees<'_, Caller> {
    /// `None` if it takes more than `steps`.
    pub(super) fn origins(&self, start: &[Located], steps: usize) -> Option<Origins> {
        let context = &self.module.context;
        let pending = start.iter().rev().copied().collect();
        let (mut search, mut seen) =
            (Search { origins: Origins::default(), pending, steps }, AHashSet::new());
        while let Some(next @ Located { function, value }) = search.pending.pop() {
            match value {
                _ if !seen.insert(next) => {}
                Value::Const(constant) if let Some(found) = function_at(context, constant) => {
                    let ty = context.types.erased(context[found].value_type);
                    search.origins.functions.entry(ty).or_default().insert(found);
                }
                Value::Const(constant) => {
                    search.follow(
                        function,
                        context.constants.parts(constant).iter().copied().map(Value::Const),
                    )?;
                }
                Value::Param(position) => self.follow_arguments(&mut search, function, position as usize)?,
                Value::Inst(inst) => self.follow_operands(&mut search, Site { function, inst })?,
                Value::Block(_) => {}
            }
        }
        Some(search.origins)
    }

    fn follow_arguments(&self, search: &mut Search, function: GlobalId, position: usize) -> Option<()> {
        match self.module.context[function].linkage.is_local() {
            true => search.origins.lost_trails += usize::from(self.references.escapes(function)),
            false => search.origins.comes_from_outside = true,
        }
        search.spend(self.callers[function].len())?;
        for &caller in self.callers[function].iter().rev() {
            let call = caller.into();
            let passed = self.inst(call).args().get(position);
            search.pending.extend(passed.map(|&value| Located { function: call.function, value }));
        }
        Some(())
    }

    fn follow_operands(&self, search: &mut Search, site: Site) -> Option<()> {
        let inst = self.inst(site);
        let operands = match inst.op {
            Op::Phi | Op::Pure(Operator::Cast(_) | Operator::Freeze) => &inst.operands[..],
            Op::Pure(Operator::Select) => &inst.operands[1..],
            // The members of an aggregate are not told apart. The type of the call sorts them out.
            Op::Pure(Operator::ExtractValue) => &inst.operands[..1],
            Op::Pure(Operator::InsertValue) => &inst.operands[..2],
            Op::Load(_) => {
                let path =
                    AccessPath::of(&self.offsets, &self.module.bodies[site.function], inst.operands[0]);
                search.origins.loads.insert(path);
                &[]
            }
            Op::Call(_) => return self.follow_result(search, inst),
            _ => {
                search.origins.lost_trails += 1;
                &[]
            }
        };
        search.follow(site.function, operands.iter().copied())
    }

    /// An indirect call may return what any function of its type does, as each step of a trampoline returns the next.
    fn follow_result(&self, search: &mut Search, call: &Inst) -> Option<()> {
        let named = call.named_callee(&self.module.context);
        let callees = if named.is_some() { named.as_slice() } else { self.of_same_type(call) };
        if !(1..=limits::CALLEE_SET_SIZE.count()).contains(&callees.len()) {
            search.origins.lost_trails += callees.len().max(1);
            return Some(());
        }
        for &callee in callees.iter().rev() {
            let Some(body) = self.module.bodies.get(callee) else {
                search.origins.comes_from_outside = true;
                continue;
            };
            search.spend(body.blocks().len())?;
            let ends = body.blocks().iter().map(|&block| &body[body.terminator(block)]);
            let returns = ends.filter(|end| matches!(end.op, Op::Ret));
            search.follow(callee, returns.flat_map(|end| end.operands.iter().copied()))?;
        }
        Some(())
    }

    fn inst(&self, site: Site) -> &Inst {
        &self.module.bodies[site.function][site.inst]
    }
}
