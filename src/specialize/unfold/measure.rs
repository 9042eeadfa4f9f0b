//! What an unfolded body saves: all that folds in it, the interpreter would have run.

use ahash::AHashSet;

use crate::analysis::{Frequencies, Structure, block_frequencies, is_free};
use crate::ir::{GlobalId, Op, Value};
use crate::solver::{Jump, Residual};
use crate::specialize::benefit::{BRANCH, CALL, DIRECT_CALL, Measure, Savings};
use crate::specialize::trial::Originals;

/// A test of the range, a load from the table, and a jump that is hard to predict.
const SWITCH: f64 = 6.0;
/// A `freeze`, a comparison and a branch.
const TEST: f64 = 3.0;
/// What a call is taken to cost if its callee is elsewhere, and at most.
const FOREIGN_CALL: f64 = 20.0;
const LONGEST_CALL: u64 = 200;

/// Also returns how often each instruction runs.
pub(super) fn measure(originals: &Originals<'_>, residual: &Residual) -> (Measure, Structure, Frequencies) {
    let (evaluator, Residual { body, solution, jumps, .. }) = (originals.model.evaluator, residual);
    let (context, structure) = (evaluator.context, Structure::new(body));
    let misses: AHashSet<_> = jumps
        .iter()
        .filter_map(|&(from, jump)| if let Jump::Test(to) = jump { Some((from, to)) } else { None })
        .collect();
    let frequencies =
        block_frequencies(context, body, &structure, |from, to| !misses.contains(&(from, to)), |_| None);
    let mut measure = Measure::default();
    let saving = |time| Savings { saved: time, time };
    for &(block, jump) in jumps {
        let time = match jump {
            Jump::Branch => BRANCH,
            Jump::Switch => SWITCH,
            Jump::IndirectCall(_) => CALL + DIRECT_CALL,
            Jump::DirectCall => 0.0,
            // As a rule the back end sees the store that made the guess, and the load and its test go.
            Jump::Test(_) => {
                measure.savings.add(Savings { saved: 1.0, time: -TEST }, frequencies[block]);
                continue;
            }
        };
        measure.savings.add(saving(time), frequencies[block]);
        measure.folded.branches += u32::from(matches!(jump, Jump::Branch | Jump::Switch));
        if let Jump::IndirectCall(callee) = jump {
            measure.folded.direct_calls.push(context.shared_name(callee));
        }
    }
    for &block in body.blocks() {
        for (id, inst) in body.insts_in(block).filter(|(_, inst)| !is_free(context, inst)) {
            let is_known = solution.facts.of(evaluator, Value::Inst(id)).scalar().is_some();
            let savings = match inst.op {
                Op::Call(_) if solution.facts.is_evaluated(id) => saving(FOREIGN_CALL),
                Op::Call(_) => {
                    let target = solution.facts.target(evaluator, inst);
                    let time = target.map_or(FOREIGN_CALL, |it| time_of_call(originals, it));
                    let direct = target.filter(|_| inst.operands[0].as_const().is_none());
                    measure.folded.direct_calls.extend(direct.map(|it| context.shared_name(it)));
                    let saved = direct.map_or(0.0, |_| DIRECT_CALL);
                    Savings { saved, time: time + saved }
                }
                Op::Load(_) if is_known => {
                    measure.folded.loads += 1;
                    saving(1.0)
                }
                _ if is_known => {
                    measure.folded.values += 1;
                    saving(1.0)
                }
                _ => Savings { saved: 0.0, time: 1.0 },
            };
            measure.savings.add(savings, frequencies[block]);
            if savings.saved < savings.time {
                measure.size +=
                    solution.facts.target(evaluator, inst).map_or(1, |it| originals.graph.size_of_call(it));
            }
        }
    }
    (measure, structure, frequencies)
}

/// For a callee that is not unfolded. About half of its instructions are taken to run.
pub(super) fn time_of_call(originals: &Originals<'_>, callee: GlobalId) -> f64 {
    match originals.graph.size_of_call(callee) {
        _ if originals.module.context.name_of(callee).starts_with(b"llvm.") => BRANCH,
        _ if !originals.module.bodies.contains_key(callee) => FOREIGN_CALL,
        1 => CALL + originals.program.structure(callee).size.min(LONGEST_CALL) as f64 / 2.0,
        inlined => inlined as f64 / 2.0,
    }
}
