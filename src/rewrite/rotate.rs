//! Moves the test of a loop from its top to its bottom.
//!
//! LLVM unrolls only such loops. It rotates the others when it compiles a file, but not again when it links.

use itertools::Itertools;

use super::{Exit, Replica, Target, may_replicate, merge_straight_lines, replicate};
use crate::analysis::{Cfg, Loops, remove_trivial_phis};
use crate::cost::{limits, prices};
use crate::ir::{BlockId, Body, Context, Op, Operator, Value};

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
        if tests_a_counter(body, header)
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
        remove_trivial_phis(body);
        merge_straight_lines(body);
    }
}

/// Any other loop is not unrolled either way.
fn tests_a_counter(body: &Body, header: BlockId) -> bool {
    let own = |value: Value| value.as_inst().filter(|id| body[header].insts.contains(id)).map(|id| &body[id]);
    let is_phi = |value: Value| own(value).is_some_and(|it| it.is_phi());
    let is_step = |value: Value| {
        own(value).is_some_and(|it| {
            matches!(it.op, Op::Pure(Operator::Int(_) | Operator::GetElementPtr { .. }))
                && is_phi(it.operands[0])
        })
    };
    let branch = Some(&body[body.terminator(header)]).filter(|it| it.op == Op::CondBr);
    let test =
        branch.and_then(|it| own(it.operands[0])).filter(|it| matches!(it.op, Op::Pure(Operator::ICmp(_))));
    test.is_some_and(|test| test.operands.iter().any(|&it| is_phi(it) || is_step(it)))
}
