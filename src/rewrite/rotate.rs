//! Moves the test of a loop from its top to its bottom.
//!
//! LLVM unrolls only such loops. It rotates the others when it compiles a file, but not again when it links.

use itertools::Itertools;

use super::{Exit, Replica, Target, may_replicate, merge_straight_lines, replicate};
use crate::analysis::{Cfg, Loops};
use crate::cost::{limits, prices};
use crate::ir::{Body, Context, Op};

/// Leaves every call as it is.
pub(crate) fn rotate_loops(context: &Context, body: &mut Body) {
    let cfg = Cfg::new(body);
    let loops = Loops::new(body, &cfg);
    let (mut replicas, mut entries) = (Vec::new(), Vec::new());
    for &header in cfg.reverse_postorder().iter().filter(|&&block| loops.innermost(block) == Some(block)) {
        let latch = cfg.predecessors(header).iter().filter(|&&from| loops.holds(header, from)).exactly_one();
        let Some(&latch) = latch.ok().filter(|&&latch| body[body.terminator(latch)].op == Op::Br) else {
            continue;
        };
        let insts = || body.insts_in(header).map(|(_, inst)| inst);
        if body[body.terminator(header)].op == Op::CondBr
            && body.successors(header).any(|to| !loops.holds(header, to))
            && insts().all(|inst| inst.as_call().is_none())
            && insts().filter(|inst| !prices::is_free(context, inst)).count() <= limits::ROTATED_SIZE.count()
            && may_replicate(context, body, header)
        {
            entries.push((latch, Exit::jump(replicas.len())));
            let targets = body.successors(header).map(Target::Original).collect();
            replicas.push(Replica {
                block: header,
                assumed: None,
                exit: Exit::Own { targets, weights: None },
            });
        }
    }
    if !replicas.is_empty() {
        replicate(context, body, &replicas, &entries);
        merge_straight_lines(body);
    }
}
