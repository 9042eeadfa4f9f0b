//! When the fields of a new object have their last values.
//!
//! The points-to analysis finds every instruction that may write what an allocation returns. A writer is the
//! allocation's *own* if it names the result in the allocating function, or names a parameter that only gets the result
//! by name. An own writer only touches the latest object, so it is done with that once control cannot get to it without
//! allocating again. A field is *final* when no other writer overlaps it, and its own writers are done.

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::graph::{Allocators, Extent, Flow};
use super::origins::{Origins, written_base};
use super::program::{Mention, Program};
use crate::analysis::{Builtins, References, Shapes, Structure};
use crate::cost::limits;
use crate::ir::{BlockId, Body, GlobalId, InstId, Module, Op, Operator, Value};
use crate::memory::{Offsets, Site, Span, base_of};

/// Bytes of an object, under one of the layouts that the module may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Written {
    lane: usize,
    extent: Extent,
}

/// An instruction of the allocating function that may write the object, itself or in a callee.
#[derive(Debug)]
struct OwnWriter {
    inst: InstId,
    block: BlockId,
    written: Vec<Written>,
    /// The blocks from whose end control can get here without allocating again.
    earlier_blocks: AHashSet<BlockId>,
    /// Where it is in its block, counted from the allocation if that is there too. That has the place 0.
    place: usize,
}

#[derive(Debug)]
pub(crate) struct Construction {
    own: Vec<OwnWriter>,
    others: Vec<Written>,
}

/// A time in the call that has made an object.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Moment {
    /// Just after the allocation, or one of its own writers.
    After(InstId, BlockId),
    Entering(BlockId),
    Return,
}

#[derive(Debug, Default)]
pub(crate) struct Constructions {
    by_origin: AHashMap<Site, Construction>,
    /// For an allocation and each of its own writers, the allocations that it takes part in.
    by_step: AHashMap<Site, Vec<InstId>>,
    /// For a block that leaves the way to an own writer, the allocations.
    by_block: AHashMap<(GlobalId, BlockId), Vec<InstId>>,
    by_function: AHashMap<GlobalId, Vec<InstId>>,
    /// A collector that is out of sight may keep marks in the objects, so only addresses of code and tables are final.
    pub(crate) has_collector: bool,
}

impl Construction {
    /// Whether nothing writes the object any more.
    pub(crate) fn is_finished(&self, moment: Moment) -> bool {
        self.others.is_empty() && self.pending(moment).next().is_none()
    }

    /// The own writers that may yet run on the latest object.
    fn pending(&self, moment: Moment) -> impl Iterator<Item = &OwnWriter> {
        let position = match moment {
            Moment::After(inst, block) => Some((
                block,
                self.own.iter().find(|writer| writer.inst == inst).map_or(0, |writer| writer.place),
            )),
            Moment::Entering(block) => Some((block, 0)),
            Moment::Return => None,
        };
        self.own.iter().filter(move |writer| {
            position.is_some_and(|(block, place)| {
                writer.earlier_blocks.contains(&block) || (writer.block == block && writer.place > place)
            })
        })
    }

    pub(crate) fn is_final(&self, offsets: &Offsets<'_>, span: Span, moment: Moment) -> bool {
        let (starts, ends) = (offsets.lanes(span.start), offsets.lanes(span.end));
        let overlaps = |&Written { lane, extent }: &Written| {
            extent.overlaps(Extent {
                start: Some(starts[lane].into()),
                len: starts[lane].abs_diff(ends[lane]).into(),
            })
        };
        !self.others.iter().chain(self.pending(moment).flat_map(|writer| &writer.written)).any(overlaps)
    }
}

impl Constructions {
    /// `may_construct` says of a function whether it may return an object that it has allocated. What is found holds
    /// only in functions in which control follows the CFG.
    pub(crate) fn new(
        module: &Module,
        references: &References,
        shapes: &Shapes,
        builtins: &Builtins,
        may_construct: impl Fn(GlobalId) -> bool,
    ) -> Self {
        let context = &module.context;
        let origins = Origins::new(module, shapes, builtins).worth_a_proof(may_construct);
        let mut found =
            Self { has_collector: context.global_named(b"llvm.gcroot").is_some(), ..Self::default() };
        if origins.is_empty() {
            return found;
        }
        let program = Program::new(module, references, builtins);
        let mut writers = Vec::from_iter(origins.into_iter().map(|origin| (origin, Vec::new())));
        let mut lanes = 0..4;
        Offsets::for_each_layout(context, |offsets| {
            let Some(lane) = lanes.next() else { return };
            let mut flow = Flow::new(&program, offsets, Allocators::Declared);
            writers.retain_mut(|(origin, all)| {
                let Some(writers) = flow.writers(*origin) else {
                    return false;
                };
                let locator = Locator {
                    flow: &flow,
                    origin: *origin,
                    structure: shapes.structure(module, origin.function),
                };
                for (writer, extent) in writers.into_iter().unique() {
                    let steps =
                        locator.steps(writer, written_base(flow.body(writer.function), writer.inst), 0);
                    let steps = steps.map_or(vec![None], |steps| steps.into_iter().map(Some).collect());
                    all.extend(steps.into_iter().map(|step| (step, Written { lane, extent })));
                }
                true
            });
        });
        for (origin, writers) in writers {
            found.add(
                &module.bodies[origin.function],
                shapes.structure(module, origin.function),
                origin,
                writers,
            );
        }
        found
    }

    /// A writer that has no instruction is not the allocation's own.
    fn add(
        &mut self,
        body: &Body,
        structure: &Structure,
        origin: Site,
        writers: Vec<(Option<InstId>, Written)>,
    ) {
        let (mut own, mut others) = (Vec::<OwnWriter>::new(), Vec::new());
        let home = structure.uses.block_of(origin.inst);
        for (step, written) in writers {
            if let Some(known) = own.iter_mut().find(|known| Some(known.inst) == step) {
                known.written.push(written);
            } else if let Some(writer) = step
                .filter(|_| own.len() < limits::OWN_WRITERS.count())
                .and_then(|inst| OwnWriter::new(body, structure, (home, origin.inst), inst, written))
            {
                own.push(writer);
            } else {
                others.push(written);
            }
        }
        for inst in own.iter().map(|writer| writer.inst).chain([origin.inst]) {
            self.by_step.entry(Site { function: origin.function, inst }).or_default().push(origin.inst);
        }
        let is_on_the_way =
            |writer: &OwnWriter, block| writer.block == block || writer.earlier_blocks.contains(&block);
        let exits = own.iter().flat_map(|writer| {
            let next = writer.earlier_blocks.iter().flat_map(|&block| structure.cfg.successors(block));
            next.copied().filter(move |&block| !is_on_the_way(writer, block))
        });
        for block in exits.unique() {
            self.by_block.entry((origin.function, block)).or_default().push(origin.inst);
        }
        self.by_function.entry(origin.function).or_default().push(origin.inst);
        self.by_origin.insert(origin, Construction { own, others: others.into_iter().unique().collect() });
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_origin.is_empty()
    }

    pub(crate) fn made_in(&self, function: GlobalId) -> &[InstId] {
        self.by_function.get(&function).map_or(&[], Vec::as_slice)
    }

    /// The allocations that may have more final fields at the start of a block than on the way there.
    pub(crate) fn advanced_at(&self, function: GlobalId, block: BlockId) -> &[InstId] {
        self.by_block.get(&(function, block)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn of(&self, origin: Site) -> Option<&Construction> {
        self.by_origin.get(&origin)
    }

    /// The allocations that may have more final fields after an instruction than before it.
    pub(crate) fn advanced_by(&self, step: Site) -> &[InstId] {
        self.by_step.get(&step).map_or(&[], Vec::as_slice)
    }
}

impl OwnWriter {
    /// `None` if it is too far from the allocation, or before it.
    fn new(
        body: &Body,
        structure: &Structure,
        (home, origin): (BlockId, InstId),
        inst: InstId,
        written: Written,
    ) -> Option<Self> {
        let block = structure.uses.block_of(inst);
        let (mut earlier_blocks, mut pending) = (AHashSet::new(), vec![block]);
        while let Some(next) = pending.pop() {
            let predecessors = if next == home { &[] } else { structure.cfg.predecessors(next) };
            pending.extend(predecessors.iter().filter(|&&from| earlier_blocks.insert(from)));
            (earlier_blocks.len() <= limits::CONSTRUCTOR_BLOCKS.count()).then_some(())?;
        }
        let insts = &body[block].insts;
        let first = if block == home { insts.iter().position(|&it| it == origin)? } else { 0 };
        let place = 1 + insts[first..].iter().position(|&it| it == inst)?;
        Some(Self { inst, block, written: vec![written], earlier_blocks, place })
    }
}

struct Locator<'a> {
    flow: &'a Flow<'a>,
    origin: Site,
    structure: &'a Structure,
}

impl Locator<'_> {
    /// The instructions of the allocating function during which `user` may get the object through `base`. `None` if it
    /// may get it at other times too.
    fn steps(&self, user: Site, base: Value, depth: u64) -> Option<Vec<InstId>> {
        let (program, function) = (self.flow.program, user.function);
        if function == self.origin.function && self.is_result(base) {
            return Some(vec![user.inst]);
        }
        let Value::Param(position) = base else { return None };
        (depth < limits::ALLOCATION_WRAPPERS.get() && !program.references.escapes(function)).then_some(())?;
        let mut steps = Vec::new();
        for &mention in program.mentions(function) {
            let Mention::Inst(call) = mention else { return None };
            let (body, inst) = (self.flow.body(call.function), self.flow.inst(call));
            let Some(&arg) = inst.args().get(position as usize) else { continue };
            if inst.named_callee(self.flow.context()) == Some(function)
                && self.flow.may_hold(call.function, arg, self.origin)
            {
                steps.extend(self.steps(call, base_of(body, arg), depth + 1)?);
            }
        }
        Some(steps)
    }

    /// Whether a value of the allocating function can only point to the latest object.
    fn is_result(&self, base: Value) -> bool {
        let (body, result) = (self.flow.body(self.origin.function), Value::Inst(self.origin.inst));
        if base == result {
            return true;
        } else if !self.structure.runs_once(self.structure.uses.block_of(self.origin.inst)) {
            return false;
        }
        // With one object for each call, a cursor that goes round a loop will do.
        let (mut seen, mut pending) = (AHashSet::new(), vec![base]);
        while let Some(value) = pending.pop() {
            if value == result
                || !self.flow.may_hold(self.origin.function, value, self.origin)
                || !seen.insert(value)
            {
                continue;
            }
            match value.as_inst().map(|inst| &body[inst]) {
                Some(merge) if matches!(merge.op, Op::Phi | Op::Pure(Operator::Select)) => {
                    let sources = merge.operands.iter().filter(|source| source.as_block().is_none());
                    pending.extend(sources.map(|&source| base_of(body, source)));
                }
                _ => return false,
            }
        }
        true
    }
}
