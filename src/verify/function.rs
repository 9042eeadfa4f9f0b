//! The walk over a body: its layout, then each instruction's operands, their dominance, and its rules.

use std::cell::OnceCell;

use super::instructions::Typing;
use super::operators::Operand;
use super::{Check, Checker, Fault, require};
use crate::analysis::{Cfg, Dominators};
use crate::ir::{BlockId, Body, CallKind, Global, Inst, InstId, LocalName, Op, Type, Value};
use crate::support::Table;
use crate::text::{InputError, value_text};

pub(super) fn verify(checker: &mut Checker, function: &Global, body: &Body) -> Result<(), Fault> {
    let places = lay_out(body)?;
    let graph = Graph { body, cfg: OnceCell::new(), dominators: OnceCell::new() };
    let mut walk = Walk {
        checker,
        function,
        body,
        graph: &graph,
        places,
        sole_entries: None,
        edges: None,
        first_pads: first_pads(body),
    };
    let mut operands = Vec::with_capacity(8);
    for &block in body.blocks() {
        for (position, (id, inst)) in (0..).zip(body.insts_in(block)) {
            walk.inst(ProgramPoint { block, position }, inst, &mut operands)
                .map_err(|message| Fault { inst: Some(id), ..fault_at(inst, message) })?;
        }
    }
    Ok(())
}

#[derive(Debug, Clone, Copy)]
pub(super) struct ProgramPoint {
    pub(super) block: BlockId,
    pub(super) position: u32,
}

/// Worked out on demand, since most values are used in their own block or come from the entry.
pub(super) struct Graph<'a> {
    body: &'a Body,
    cfg: OnceCell<Cfg>,
    dominators: OnceCell<Dominators>,
}

impl Graph<'_> {
    pub(super) fn cfg(&self) -> &Cfg {
        self.cfg.get_or_init(|| Cfg::new(self.body))
    }

    fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.dominators.get_or_init(|| Dominators::new(self.body, self.cfg())).dominates(above, below)
    }

    fn is_reachable(&self, block: BlockId) -> bool {
        self.cfg().is_reachable(block)
    }
}

pub(super) struct Walk<'a, 'm> {
    pub(super) checker: &'a mut Checker<'m>,
    pub(super) function: &'a Global,
    pub(super) body: &'a Body,
    pub(super) graph: &'a Graph<'a>,
    places: Table<InstId, Option<ProgramPoint>>,
    /// For each block, the source of the one edge by which it is first entered, if there is only one.
    sole_entries: Option<Table<BlockId, Option<BlockId>>>,
    /// Scratch space for a phi: each predecessor's edges that have no entry yet, and its value.
    pub(super) edges: Option<Table<BlockId, (u32, Option<Value>)>>,
    /// The pad that each block starts with; `None` if no block has one.
    pub(super) first_pads: Option<Table<BlockId, Option<InstId>>>,
}

fn fault_at(inst: &Inst, message: impl Into<String>) -> Fault {
    Fault::at(inst.offset, message)
}

/// Finds each instruction's place, and checks all that building a [`Cfg`] relies on.
fn lay_out(body: &Body) -> Result<Table<InstId, Option<ProgramPoint>>, Fault> {
    let fault = |offset, message: &str| Err(Fault::at(offset, message));
    if body.blocks().is_empty() {
        return fault(0, "a function needs at least one block");
    }
    let mut listed = body.block_set();
    if !body.blocks().iter().all(|&block| body.contains_block(block) && listed.insert(block)) {
        return fault(0, "a block is listed twice, or was deleted");
    }
    let mut places = body.inst_table(None);
    for &block in body.blocks() {
        let offset = body[block].offset;
        for (position, &inst) in (0..).zip(&body[block].insts) {
            if !body.contains(inst) || places[inst].replace(ProgramPoint { block, position }).is_some() {
                return fault(
                    offset,
                    "this block lists an instruction that was deleted, or that is elsewhere too",
                );
            }
        }
        let Some((_, last)) = body.insts_in(block).next_back() else {
            return fault(offset, "this block is empty; it needs a terminator such as `br` or `ret`");
        };
        if !last.is_terminator() {
            return Err(fault_at(last, "the block ends here without a terminator such as `br` or `ret`"));
        }
        let is_whole = last.as_call().is_none_or(|call| call.value_operand_count() <= last.operands.len());
        if !(is_whole && last.successors().all(|next| body.contains_block(next) && listed.contains(next))) {
            return Err(fault_at(last, "this terminator lacks a target, or names a block that was deleted"));
        }
    }
    Ok(places)
}

fn first_pads(body: &Body) -> Option<Table<BlockId, Option<InstId>>> {
    let mut pads = None;
    for &block in body.blocks() {
        let first = body.insts_in(block).find(|(_, inst)| !inst.is_phi() && !inst.is_debug());
        if let Some((pad, _)) = first.filter(|(_, inst)| inst.is_pad()) {
            pads.get_or_insert_with(|| body.block_table(None))[block] = Some(pad);
        }
    }
    pads
}

impl Walk<'_, '_> {
    /// An operand, quoted for a message.
    pub(super) fn name(&self, value: Value) -> String {
        let name = match value {
            Value::Block(block) => self.body[block].name,
            Value::Inst(inst) => self.body[inst].name,
            _ => LocalName::Number(0),
        };
        match name {
            LocalName::None => "something that a pass made".into(),
            _ => format!("`{}`", value_text(self.checker.context, self.body, value)),
        }
    }

    pub(super) fn label(&self, block: BlockId) -> String {
        self.name(Value::Block(block))
    }

    #[inline]
    fn inst(&mut self, place: ProgramPoint, inst: &Inst, operands: &mut Vec<Operand>) -> Check {
        operands.clear();
        let (mut all_precede, entry) = (true, self.body.entry());
        for &value in &inst.operands {
            let ty = match value {
                Value::Inst(id) => {
                    let Some((used, defined)) = self.body.get(id).and_then(|it| Some((it, self.places[id]?)))
                    else {
                        return Err("an operand names an instruction that was deleted".into());
                    };
                    all_precede &= match defined.block == place.block {
                        true => defined.position < place.position,
                        false => defined.block == entry && used.as_call().is_none(),
                    };
                    require!(used.ty != Type::VOID, "an operand names an instruction without a result");
                    used.ty
                }
                Value::Param(position) => {
                    self.body
                        .params()
                        .get(position as usize)
                        .ok_or("an operand names a missing parameter")?
                        .ty
                }
                Value::Const(constant) => self.checker.constant(constant)?,
                Value::Block(block) => {
                    require!(self.body.contains_block(block), "an operand names a block that was deleted");
                    Type::LABEL
                }
            };
            operands.push(Operand { ty, constant: value.as_const() });
        }
        Typing { checker: self.checker, function: self.function }.types(inst, operands)?;
        self.control(place, inst)?;
        match inst.op {
            Op::Phi => self.phi_dominance(place, inst),
            Op::Debug(_) => Ok(()),
            _ if all_precede => Ok(()),
            _ => self.dominance(place, inst),
        }
    }

    fn dominance(&mut self, place: ProgramPoint, inst: &Inst) -> Check {
        for (index, operand) in inst.operands.iter().enumerate() {
            let &Value::Inst(used) = operand else { continue };
            if !self.is_available(used, place)
                && self.graph.is_reachable(place.block)
                && !self.is_wrapped_in_metadata(inst, index)
            {
                let name = self.name(*operand);
                require!(
                    !std::ptr::eq(inst, &self.body[used]),
                    "{name} uses itself, which only a phi may do"
                );
                return Err(format!(
                    "{name} does not dominate this use: {}",
                    self.why_unavailable(used, place)
                ));
            }
        }
        Ok(())
    }

    /// A phi uses each value on the edge from its block.
    fn phi_dominance(&mut self, place: ProgramPoint, phi: &Inst) -> Check {
        for (value, from) in phi.pairs() {
            let Value::Inst(used) = value else { continue };
            let end = ProgramPoint { block: from, position: u32::MAX };
            let is_own_edge =
                self.body.terminator(from) == used && self.normal_target(used) == Some(place.block);
            require!(
                is_own_edge || self.is_available(used, end) || !self.graph.is_reachable(from),
                "{} does not dominate the edge from {}: {}",
                self.name(value),
                self.label(from),
                self.why_unavailable(used, end)
            );
        }
        Ok(())
    }

    fn is_wrapped_in_metadata(&self, inst: &Inst, operand: usize) -> bool {
        let (context, Some(call)) = (self.checker.context, inst.as_call()) else { return false };
        let listed: usize = inst.bundles(context).lists.iter().map(|values| values.len()).sum();
        let params = context.types.function(call.function_type).map(|signature| &signature.params);
        operand >= call.value_operand_count() - listed
            || params.and_then(|params| params.get(operand.checked_sub(1)?)) == Some(&Type::METADATA)
    }

    #[inline]
    fn place_of(&self, inst: InstId) -> ProgramPoint {
        self.places[inst].expect("operands were found to be in the body")
    }

    /// Where an `invoke` goes on when it has a result.
    #[inline]
    fn normal_target(&self, inst: InstId) -> Option<BlockId> {
        let inst = &self.body[inst];
        inst.as_call().filter(|call| call.kind == CallKind::Invoke).and_then(|_| inst.successors().next())
    }

    /// Whether every path to the reachable `place` computes `used`. Since LLVM 16, the result of a
    /// `callbr` exists on all its edges.
    #[inline]
    fn is_available(&mut self, used: InstId, place: ProgramPoint) -> bool {
        let defined = self.place_of(used);
        match self.normal_target(used) {
            Some(target) => {
                self.graph.dominates(target, place.block) && self.sole_entry(target) == Some(defined.block)
            }
            None if defined.block == place.block => defined.position < place.position,
            None => defined.block == self.body.entry() || self.graph.dominates(defined.block, place.block),
        }
    }

    fn sole_entry(&mut self, block: BlockId) -> Option<BlockId> {
        self.sole_entries.get_or_insert_with(|| {
            let mut entries = self.body.block_table(None);
            for &to in self.graph.cfg().reverse_postorder() {
                let enters =
                    |&&from: &&BlockId| self.graph.is_reachable(from) && !self.graph.dominates(to, from);
                let mut sources = self.graph.cfg().predecessors(to).iter().filter(enters);
                entries[to] = sources.next().copied().filter(|_| sources.next().is_none());
            }
            entries
        })[block]
    }

    fn why_unavailable(&self, used: InstId, place: ProgramPoint) -> String {
        let block = self.place_of(used).block;
        let line = match self.body[used].offset {
            0 => String::new(),
            offset => format!(" on line {}", InputError::at(&self.checker.context.source, offset, "").line()),
        };
        match self.normal_target(used) {
            Some(target) => {
                format!("the `invoke`{line} defines it only on its edge to {}", self.label(target))
            }
            None if block == place.block => format!("it is defined later in the block,{line}"),
            None => format!(
                "it is defined{line} in {}, and {} can be reached without passing there",
                self.label(block),
                self.label(place.block)
            ),
        }
    }
}
