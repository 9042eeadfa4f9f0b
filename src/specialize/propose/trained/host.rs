//! An interpreter's body, cut so that a test can follow each of its reads from the program.

use ahash::{AHashMap, AHashSet};

use crate::analysis::{Cfg, Effects, Structure, Touch, Uses, has_own_memory};
use crate::cost::{Basis, Frequencies};
use crate::ir::{BlockId, Body, Call, Context, GlobalId, Inst, InstId, Op, Tail, Value};
use crate::profile::is_wide_branch;
use crate::rewrite;
use crate::solver::is_copied_or_pinned;

/// The loads of one function that a profile tells of.
#[derive(Debug, Default, Clone)]
pub(super) struct Reads {
    pub(super) fetches: AHashSet<InstId>,
    pub(super) operands: AHashSet<InstId>,
}

#[derive(Debug)]
pub(super) struct Host {
    pub(super) function: GlobalId,
    /// The function that the profile knows it as.
    pub(super) original: GlobalId,
    /// Each read and each wide branch is alone in its block, so that a test that fails can run it again.
    pub(super) body: Body,
    pub(super) reads: Reads,
    pub(super) homes: AHashMap<InstId, BlockId>,
    pub(super) uses: Uses,
    /// A block that calls the function anew, if nothing has happened by the time of any fetch.
    pub(super) restart: Option<BlockId>,
}

impl Host {
    pub(super) fn new(
        context: &Context,
        function: GlobalId,
        original: GlobalId,
        body: &Body,
        mut reads: Reads,
    ) -> Self {
        let mut body = body.clone();
        // A pass may have given the key of a read to another instruction.
        let is_read = |&id: &InstId| {
            body.get(id).is_some_and(|it| matches!(it.op, Op::Load(_)) && it.is_plain_access())
        };
        reads.fetches.retain(is_read);
        reads.operands.retain(is_read);
        let structure = Structure::new(&body);
        let frequencies = Frequencies::new(context, Basis::Counts, &body, &structure, |_, _| true, |_| None);
        rewrite::sink(context, &mut body, &structure, &frequencies);
        let mut starts = AHashSet::new();
        for block in body.blocks().to_vec() {
            let insts = body[block].insts.clone();
            for (position, &id) in insts.iter().enumerate() {
                // The copies make several trips in a line.
                body.inst_mut(id).attachments =
                    context.without_attachments(body[id].attachments, &["llvm.loop"]);
                if reads.fetches.contains(&id) || reads.operands.contains(&id) {
                    starts.extend([id, insts[position + 1]]);
                } else if is_wide_branch(&body[id]) {
                    // The general loop may leave for a copy at the start of a handler.
                    let handlers =
                        body[id].successors().filter_map(|to| body.insts_in(to).find(|(_, it)| !it.is_phi()));
                    starts.extend(handlers.map(|(first, _)| first).chain([id]));
                }
            }
        }
        rewrite::split_blocks(&mut body, |id| starts.contains(&id));
        let homes = body.blocks().iter().map(|&block| (body[block].insts[0], block)).collect();
        let restart =
            may_restart(context, function, &body, &reads).then(|| add_restart(context, function, &mut body));
        Self { function, original, uses: Uses::new(&body), body, reads, homes, restart }
    }

    /// For a block that ends in a jump.
    pub(super) fn after(&self, block: BlockId) -> Option<BlockId> {
        let jump = &self.body[self.body.terminator(block)];
        jump.operands.first()?.as_block().filter(|_| jump.op == Op::Br)
    }
}

fn may_restart(context: &Context, function: GlobalId, body: &Body, reads: &Reads) -> bool {
    let (cfg, header) =
        (Cfg::new(body), context[function].as_function().expect("only functions have bodies"));
    let fetches =
        body.blocks().iter().copied().filter(|&block| reads.fetches.contains(&body[block].insts[0]));
    let (mut pending, mut seen) = (Vec::from_iter(fetches), body.block_set());
    let mut is_pure = context.types.function(context[function].value_type).is_some_and(|ty| !ty.variadic)
        && !header.param_attrs.iter().any(|&attrs| is_copied_or_pinned(context, attrs));
    while let Some(block) = pending.pop().filter(|_| is_pure) {
        if seen.insert(block) {
            let is_idle = |inst: &Inst| {
                let Effects { memory, may_stop } = Effects::of(context, inst);
                memory < Touch::Write && !may_stop
                    || inst
                        .named_callee(context)
                        .is_some_and(|it| context.name_of(it).starts_with(b"llvm.lifetime."))
            };
            is_pure = body.insts_in(block).all(|(_, inst)| is_idle(inst));
            pending.extend(cfg.predecessors(block));
        }
    }
    is_pure
}

fn add_restart(context: &Context, function: GlobalId, body: &mut Body) -> BlockId {
    let is_guaranteed = body.insts().any(|(_, inst)| inst.as_call().is_some_and(Call::is_musttail));
    let tail = if is_guaranteed {
        Some(Tail::Must)
    } else {
        (!has_own_memory(context, function, body)).then_some(Tail::May)
    };
    rewrite::add_call_and_return(
        context,
        body,
        function,
        (0..body.params().len() as u32).map(Value::Param),
        tail,
    )
}
