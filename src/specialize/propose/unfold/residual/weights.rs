//! Keeps the guess that a loop goes on, where the loop has become a line of states.

use crate::analysis::{Cfg, Loops};
use crate::cost::limits;
use crate::ir::{BlockId, Body, Context, Op};
use crate::text;

/// Weighs each branch that leads either to another of the `states` or out of the program, unless it still leaves a loop.
///
/// At even odds, the cost model and LLVM would take all but the first few instructions of a program to be cold.
pub(super) fn favour_going_on(context: &Context, body: &mut Body, cfg: &Cfg, states: &[BlockId]) {
    let positions = cfg.positions(body);
    let Some(first) = states.iter().map(|&state| positions[state]).min() else { return };
    let loops = Loops::new(body, cfg);
    let (mut goes_on, mut pending) = (body.block_set(), states.to_vec());
    while let Some(block) = pending.pop() {
        // A loop around the whole program does not count.
        if positions[block] >= first && goes_on.insert(block) {
            pending.extend(cfg.predecessors(block));
        }
    }
    for &block in cfg.reverse_postorder().iter().filter(|&&block| goes_on.contains(block)) {
        let branch = body.terminator(block);
        if let (Op::CondBr, &[a, b]) = (&body[branch].op, cfg.successors(block))
            && goes_on.contains(a) != goes_on.contains(b)
            && [a, b].iter().all(|&to| loops.outermost_left(block, to).is_none())
            && text::branch_weights(context, body[branch].attachments).is_none()
        {
            let weights =
                [a, b].map(|to| if goes_on.contains(to) { limits::ODDS_OF_GOING_ON.get() } else { 1 });
            body.inst_mut(branch).attachments = text::with_weights(context, Default::default(), &weights);
        }
    }
}
