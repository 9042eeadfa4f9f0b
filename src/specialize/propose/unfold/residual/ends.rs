//! Writes the last instruction of a node, and the edges to the next nodes.

use itertools::Itertools;

use super::{Copies, Jump, Writer};
use crate::cost::limits;
use crate::fold;
use crate::ir::{
    BlockId, CallKind, Const, Flags, Inst, InstId, IntPredicate, LocalName, Op, Operator, Type, Value,
};
use crate::solver::Fact;
use crate::solver::unfold::{AfterCall, End, FrameId, NodeId, after_call, along_edge};
use crate::text;

/// A node that is written up to its last instruction.
pub(super) struct Ending {
    pub(super) node: NodeId,
    pub(super) original: InstId,
    /// The copy of that, whose blocks are still the original's.
    pub(super) inst: Inst,
    pub(super) copies: Copies,
    /// The live values of the callers.
    pub(super) saved: Vec<Value>,
}

impl Writer<'_> {
    pub(super) fn end(&mut self, ending: Ending) {
        let (context, nodes, frames) =
            (self.evaluator.context, &self.unfolding.nodes, &self.unfolding.frames);
        let (node, block) = (&nodes[ending.node], self.blocks[&ending.node].0);
        let (frame, next, location) = (node.point.frame, &node.visit.next, ending.inst.location);
        let values = match node.visit.end {
            End::Kept | End::Unwinds => return self.terminator(ending, block),
            End::Forks => return self.fork(ending, block),
            End::Tests => return self.test(ending, block),
            End::Escapes => unreachable!("such an unfolding is refused"),
            End::Folded => {
                self.jumps.push((
                    block,
                    if ending.inst.op == Op::Br || ending.inst.op == Op::CondBr {
                        Jump::Branch
                    } else {
                        Jump::Switch(ending.inst.offset)
                    },
                ));
                self.across(node.point.block, next[0], &ending.saved, &ending.copies)
            }
            End::Enters | End::Jumps => {
                let Ending { original, inst, mut copies, mut saved, .. } = ending;
                let (entry, callee) = (&nodes[next[0]], &frames[nodes[next[0]].point.frame]);
                let is_direct = inst.operands[0].as_const().is_some();
                self.jumps.push((
                    block,
                    if is_direct { Jump::DirectCall } else { Jump::IndirectCall(callee.function) },
                ));
                if node.visit.end == End::Enters {
                    // The result has its place among the live values, which a return fills.
                    copies.insert(Value::Inst(original), Value::Const(context.poison(inst.ty)));
                    saved.extend(callee.waiting.iter().map(|&value| self.value(frame, value, &copies)));
                }
                let arg = |param: &Value| {
                    if let Value::Param(at) = *param { inst.args()[at as usize] } else { *param }
                };
                saved.extend(entry.live.iter().map(arg));
                saved
            }
            End::Returns => {
                let call = frames[frame].caller.expect("only an inlined call returns to a node").call;
                let result = ending.inst.operands.first().map(|&result| (call, result));
                self.in_caller(frame, next[0], &ending.saved, result)
            }
            End::Resumes => {
                let (catcher, point) =
                    (frames[frame].catcher.expect("it has been caught"), nodes[next[0]].point);
                let pad = self.source(point.frame)[point.block].insts[point.position as usize - 1];
                self.in_caller(catcher, next[0], &ending.saved, Some((pad, ending.inst.operands[0])))
            }
        };
        let target = self.edge(block, next[0], values);
        self.add(block, Inst { location, ..Inst::new(Op::Br, Type::VOID, &[target][..]) }, Fact::Varying);
    }

    /// The live values of `to`, along the edge from a block of the same frame.
    fn across(&self, from: BlockId, to: NodeId, saved: &[Value], copies: &Copies) -> Vec<Value> {
        let point = self.unfolding.nodes[to].point;
        let (source, structure) =
            (self.source(point.frame), self.program.structure(self.unfolding.frames[point.frame].function));
        self.live_in(to, saved, copies, |value| along_edge(source, structure, (from, point.block), value))
    }

    /// The live values of `to`, which comes next after the call of `frame`. `news` is what one instruction gives.
    fn in_caller(
        &self,
        frame: FrameId,
        to: NodeId,
        saved: &[Value],
        news: Option<(InstId, Value)>,
    ) -> Vec<Value> {
        let (frames, point) = (&self.unfolding.frames, self.unfolding.nodes[to].point);
        let resume = frames[frame].caller.expect("the frame is that of an inlined call").resume;
        let (outer, waiting) = saved.split_at(frames[resume.frame].saved);
        let copies: Copies = frames[frame].waiting.iter().copied().zip(waiting.iter().copied()).collect();
        let (source, structure) =
            (self.source(point.frame), self.program.structure(frames[point.frame].function));
        let value = |&live: &Value| match (after_call(source, structure, resume, point, live), news) {
            (AfterCall::New(value), Some((inst, new))) if value == Value::Inst(inst) => new,
            (AfterCall::New(value) | AfterCall::Old(value), _) => self.value(point.frame, value, &copies),
        };
        outer.iter().copied().chain(self.unfolding.nodes[to].live.iter().map(value)).collect()
    }

    fn terminator(
        &mut self,
        Ending { node: id, original, mut inst, mut copies, saved }: Ending,
        block: BlockId,
    ) {
        let node = &self.unfolding.nodes[id];
        let (fact, next) =
            (*node.visit.results.last().expect("a node runs an instruction"), &node.visit.next);
        let catcher =
            self.unfolding.frames[node.point.frame].catcher.filter(|_| node.visit.end == End::Unwinds);
        if let (Some(call), Some(_)) = (inst.as_call_mut(), catcher) {
            call.kind = CallKind::Invoke;
            // An `invoke` takes no fast-math flags.
            inst.flags = Flags::empty();
            inst.operands.extend([Value::Block(block); 2]);
        }
        let copy = self.keep(id, original, inst, fact, block);
        copies.insert(Value::Inst(original), Value::Inst(copy));
        let values = match catcher {
            Some(catcher) => {
                vec![
                    self.live_in(next[0], &saved, &copies, |value| value),
                    self.in_caller(catcher, next[1], &saved, None),
                ]
            }
            None => next.iter().map(|&to| self.across(node.point.block, to, &saved, &copies)).collect(),
        };
        let targets = next.iter().zip(values).map(|(&to, values)| self.edge(block, to, values)).collect_vec();
        let operands = self.body.inst_mut(copy).operands.iter_mut().filter(|it| it.as_block().is_some());
        for (operand, target) in operands.zip(targets) {
            *operand = target;
        }
    }

    fn fork(&mut self, Ending { node: id, original, inst, mut copies, saved }: Ending, block: BlockId) {
        let node = &self.unfolding.nodes[id];
        let condition = self.source(node.point.frame)[original].operands[0];
        let mut operands = vec![self.frozen(block, inst.operands[0])];
        for (edge, &to) in node.visit.next.iter().enumerate() {
            let result = inst
                .operands
                .get(1 + edge)
                .copied()
                .unwrap_or_else(|| self.written(node.visit.cases[edge], inst.ty));
            copies.extend([(Value::Inst(original), result), (condition, Value::Const((edge == 0).into()))]);
            let values = self.live_in(to, &saved, &copies, |value| value);
            operands.push(self.edge(block, to, values));
        }
        self.add(
            block,
            Inst { location: inst.location, ..Inst::new(Op::CondBr, Type::VOID, operands) },
            Fact::Varying,
        );
    }

    fn test(&mut self, Ending { node, original, inst, mut copies, saved }: Ending, mut block: BlockId) {
        let (context, visit) = (self.evaluator.context, &self.unfolding.nodes[node].visit);
        let (ty, location) = (inst.ty, inst.location);
        let loaded = Value::Inst(self.add(block, inst, Fact::Varying));
        let tested = self.frozen(block, loaded);
        for (index, &case) in visit.cases.iter().enumerate() {
            let (case, left) = (self.written(case, ty), (visit.cases.len() - 1 - index) as u64);
            let comparison =
                Inst::new(Op::Pure(Operator::ICmp(IntPredicate::Eq)), Type::I1, &[tested, case][..]);
            let comparison = Value::Inst(self.add(block, comparison, Fact::Varying));
            let mut edge = |writer: &mut Self, to, result| {
                copies.insert(Value::Inst(original), result);
                let values = writer.live_in(to, &saved, &copies, |value| value);
                writer.edge(block, to, values)
            };
            let hit = edge(self, visit.next[index], if context.types.is_pointer(ty) { tested } else { case });
            let miss = match left {
                0 => edge(self, visit.next[index + 1], loaded).as_block().expect("an edge goes to a block"),
                _ => {
                    let further = self.body.create_block(LocalName::None);
                    self.body.append_block(further);
                    further
                }
            };
            self.jumps.push((block, Jump::Test((left == 0).then_some(miss))));
            let odds = limits::ODDS_OF_A_GUESS.get();
            let attachments = text::with_weights(context, Default::default(), &[odds, odds * left + 1]);
            let branch = Inst::new(Op::CondBr, Type::VOID, &[comparison, hit, Value::Block(miss)][..]);
            self.add(block, Inst { attachments, location, ..branch }, Fact::Varying);
            block = miss;
        }
    }

    /// A branch on poison is undefined, where the original only passed it on.
    fn frozen(&mut self, block: BlockId, value: Value) -> Value {
        let ty = self.body.type_of(self.evaluator.context, value);
        Value::Inst(self.add(block, Inst::new(Op::Pure(Operator::Freeze), ty, &[value][..]), Fact::Varying))
    }

    fn written(&self, constant: Const, ty: Type) -> Value {
        Value::Const(fold::materialize(self.evaluator.context, constant, ty))
    }
}
