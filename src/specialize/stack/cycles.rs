//! Finds the planned calls that would leave clones calling each other where LLVM would have made a loop.
//!
//! Only calls that may be in tail position count. Among the originals they form *loops*: the components of
//! the graph in which each clone stands for its original. If a loop has a cycle through two versions of one
//! function, the calls in it that go back to an earlier clone are cut, and so are all that the functions of
//! the module make in it. A call that is cut keeps its callee. So the originals then call each other as they
//! did, and the clones only lead on to other clones, to themselves or to the originals.
//!
//! A loop may also rest on LLVM inlining one of its functions into another. Every call of a clone in it is cut
//! if the clones would give a large helper a second caller, or if it has an accumulator: whether LLVM finds that
//! depends on the order of inlining, which any clone may change.

use ahash::{AHashMap, AHashSet};
use indexmap::IndexSet;
use itertools::Itertools;
use smallvec::SmallVec;

use super::Position;
use crate::analysis::Landmarks;
use crate::cost::limits;
use crate::ir::{AttrKind, Body, GlobalId, InstId, TypeKind, Value};
use crate::solver::BodyFacts;
use crate::specialize::originals::Originals;
use crate::support::{Lists, Table, components};

/// The call in the module that a call is a copy of, and then each inlined call that leads there.
pub(in crate::specialize) type CallPath = SmallVec<[(GlobalId, InstId); 1]>;

/// A function of the module, or a clone that is planned.
pub(in crate::specialize) type Node = u32;

#[derive(Debug)]
struct Call {
    caller: Node,
    inst: InstId,
    target: Node,
    /// Whether the plan sends it to a clone. Only then can it be cut.
    is_redirected: bool,
    path: CallPath,
}

/// What a call that may be in tail position needs in order to take no stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Needs {
    Nothing,
    /// The back end must make it a jump, as it does between any two functions.
    Jump,
    /// The optimizer must make it a loop, as it does only within one function.
    Loop,
}

#[derive(Debug, Clone, Copy)]
struct TailCall<'c> {
    call: &'c Call,
    needs: Needs,
    is_indirect: bool,
    /// Only a number can be accumulated.
    returns_number: bool,
}

/// The calls that the module would have.
#[derive(Debug)]
pub(in crate::specialize) struct Cycles<'a, 'o> {
    originals: &'o Originals<'a>,
    nodes: Table<GlobalId, Node>,
    /// The function of each node. Those of the module come first.
    functions: Vec<GlobalId>,
    /// For each node, that of the function that it is a version of.
    origins: Vec<Node>,
    calls: Vec<Call>,
}

impl<'a, 'o> Cycles<'a, 'o> {
    pub(in crate::specialize) fn new(originals: &'o Originals<'a>) -> Self {
        let module = originals.module;
        let functions = module.functions().map(|(function, _)| function).collect_vec();
        let mut nodes = module.context.global_table(0);
        for (node, &function) in (0..).zip(&functions) {
            nodes[function] = node;
        }
        let origins = Vec::from_iter(0..functions.len() as Node);
        Self { originals, nodes, functions, origins, calls: Vec::new() }
    }

    pub(in crate::specialize) fn node(&self, function: GlobalId) -> Node {
        self.nodes[function]
    }

    pub(in crate::specialize) fn add_clone(&mut self, function: GlobalId) -> Node {
        self.origins.push(self.nodes[function]);
        self.functions.push(function);
        self.functions.len() as Node - 1
    }

    /// Adds the calls of a node that has the body of its function.
    pub(in crate::specialize) fn add_calls(
        &mut self,
        caller: Node,
        facts: Option<&BodyFacts>,
        redirects: &AHashMap<InstId, Node>,
    ) {
        let (module, function) = (self.originals.module, self.functions[caller as usize]);
        let code = (&module.bodies[function], self.originals.program.shapes.landmarks(module, function));
        self.add_calls_in(caller, code, facts, redirects, |call| CallPath::from([(function, call)]));
    }

    pub(in crate::specialize) fn add_calls_in(
        &mut self,
        caller: Node,
        (body, landmarks): (&Body, &Landmarks),
        facts: Option<&BodyFacts>,
        redirects: &AHashMap<InstId, Node>,
        path_of: impl Fn(InstId) -> CallPath,
    ) {
        let (module, evaluator) = (self.originals.module, self.originals.model.evaluator);
        let function_in = |&operand: &Value| {
            let known = || facts.and_then(|facts| facts.of(evaluator, operand).scalar());
            let global = module.context.constants.as_global(operand.as_const().or_else(known)?)?;
            let function = module.context.aliasee(global);
            module.bodies.contains_key(function).then(|| self.nodes[function])
        };
        for mark in landmarks.calls.iter().filter(|mark| facts.is_none_or(|it| it.is_reached(mark.block))) {
            let (inst, redirect) = (mark.inst, redirects.get(&mark.inst).copied());
            let is_redirected = redirect.is_some();
            let call = |target| Call { caller, inst, target, is_redirected, path: path_of(inst) };
            match redirect {
                Some(target) => self.calls.push(call(target)),
                // Once the callee is inlined, a function that it is passed may be called directly too.
                None => self
                    .calls
                    .extend([mark.callee].iter().chain(body[inst].args()).filter_map(function_in).map(call)),
            }
        }
    }

    /// The calls that must keep their callee, each with its caller.
    pub(in crate::specialize) fn cuts(&self) -> AHashSet<(Node, InstId)> {
        let origin = |node: Node| self.origins[node as usize];
        let between_origins = |call: &Call| (origin(call.caller), origin(call.target));
        // Most calls are in no recursion, and their position need not be worked out.
        let recursions = self.components(self.calls.iter().map(between_origins));
        let calls = self.calls.iter().filter(|call| is_within(&recursions, between_origins(call)));
        let mut calls = calls.filter_map(|call| self.as_tail_call(call)).collect_vec();
        let loops = self.components(calls.iter().map(|it| between_origins(it.call)));
        calls.retain(|it| is_within(&loops, between_origins(it.call)));
        let loop_of = |node: Node| loops[origin(node) as usize];

        // A cycle with an indirect call relied on jumps already.
        let direct = calls.iter().copied().filter(|it| !it.is_indirect).collect_vec();
        let stacking = self.on_cycles_of_versions(&direct).filter(|it| it.needs != Needs::Nothing);
        let stacking =
            stacking.chain(self.on_cycles_of_versions(&calls).filter(|it| it.needs == Needs::Loop));
        let mut broken: AHashSet<_> = stacking.map(|it| loop_of(it.call.caller)).collect();

        let ranks = self.postorder(&calls);
        let goes_back = |call: &Call| ranks[call.target as usize] > ranks[call.caller as usize];
        let (mut cuts, kept): (Vec<_>, Vec<_>) =
            calls.iter().partition(|it| goes_back(it.call) && broken.contains(&loop_of(it.call.caller)));
        for end in self.ends_of_long_runs(kept) {
            broken.insert(loop_of(end.call.caller));
            cuts.push(end);
        }
        cuts.extend(
            calls
                .iter()
                .filter(|it| self.is_in_module(it.call.caller) && broken.contains(&loop_of(it.call.caller))),
        );
        let mut cuts: AHashSet<_> = cuts.iter().map(|it| it.call).filter_map(Call::as_cut).collect();

        let accumulating = calls.iter().filter(|it| it.needs == Needs::Loop);
        let accumulating: AHashSet<_> = accumulating.map(|it| loop_of(it.call.caller)).collect();
        calls.retain(|it| accumulating.contains(&loop_of(it.call.caller)));
        let spoilt: AHashSet<_> = self.inlined_into_cycles(&calls, &cuts).into_iter().map(loop_of).collect();
        cuts.extend(
            self.calls.iter().filter(|it| spoilt.contains(&loop_of(it.target))).filter_map(Call::as_cut),
        );
        cuts
    }

    /// The nodes on a cycle of `calls` that LLVM would have inlined, and now may not, or not in time.
    fn inlined_into_cycles(&self, calls: &[TailCall<'_>], cuts: &AHashSet<(Node, InstId)>) -> Vec<Node> {
        if calls.is_empty() {
            return Vec::new();
        }
        let Originals { graph, program, model, .. } = self.originals;
        let escapes = |node: Node| {
            self.is_in_module(node) && model.evaluator.references.escapes(self.functions[node as usize])
        };
        let edge = |call: &Call| match cuts.contains(&(call.caller, call.inst)) {
            true => (call.caller, self.origins[call.target as usize]),
            false => call.edge(),
        };
        let edges = self.calls.iter().map(edge).collect_vec();
        let live: AHashSet<_> = self.reached(&edges, escapes).into_iter().collect();
        let callers =
            edges.iter().filter(|(caller, _)| live.contains(caller)).counts_by(|&(_, target)| target);

        let on_cycles = |calls: &mut dyn Iterator<Item = &TailCall<'_>>| {
            let mut edges = calls.map(|it| edge(it.call)).filter(|(from, to)| from != to).collect_vec();
            let cycles = self.components(edges.iter().copied());
            edges.retain(|&it| is_within(&cycles, it));
            edges.into_iter().map(|(_, target)| (target, self.functions[target as usize]))
        };
        // Free instructions count too, to err on the safe side.
        let shared = on_cycles(&mut calls.iter()).filter(|&(node, function)| {
            callers.get(&node) > Some(&1)
                && graph.has_only_call(function)
                && !graph.inlines(function, program.structure(function).size)
        });
        let accumulating =
            on_cycles(&mut calls.iter().filter(|it| it.returns_number)).filter(|&(node, function)| {
                live.contains(&node) && (graph.has_only_call(function) || graph.is_inlined(function))
            });
        shared.chain(accumulating).map(|(node, _)| node).collect()
    }

    fn is_in_module(&self, node: Node) -> bool {
        self.nodes[self.functions[node as usize]] == node
    }

    /// The roots and all that they lead to, nearest first.
    fn reached(&self, edges: &[(Node, Node)], is_root: impl Fn(Node) -> bool) -> Vec<Node> {
        let successors = Lists::new(self.functions.len(), edges);
        let mut reached: IndexSet<_> =
            (0..self.functions.len() as Node).filter(|&node| is_root(node)).collect();
        for next in 0.. {
            let Some(&node) = reached.get_index(next) else { break };
            reached.extend(successors.get(node as usize));
        }
        reached.into_iter().collect()
    }

    fn components(&self, edges: impl Iterator<Item = (Node, Node)>) -> Vec<u32> {
        components(self.functions.len(), &edges.collect_vec())
    }

    /// Goes by the originals, since those are what LLVM would have seen.
    fn as_tail_call<'c>(&self, call: &'c Call) -> Option<TailCall<'c>> {
        let originals = self.originals;
        let position =
            call.path.iter().map(|&(function, inst)| originals.positions.of(function, inst)).min()?;
        let mut insts = call.path.iter().map(|&(function, inst)| &originals.body(function)[inst]);
        let innermost = insts.clone().next()?;
        let needs = match position {
            Position::Inner => return None,
            _ if call.path.len() == 1
                && innermost.as_call()?.is_guaranteed_tail(&originals.module.context) =>
            {
                Needs::Nothing
            }
            Position::Tail if innermost.args().len() <= limits::REGISTER_ARGUMENTS.count() => Needs::Jump,
            Position::Tail | Position::Last => Needs::Loop,
        };
        let types = &originals.module.context.types;
        let returns_number =
            matches!(types.kind(types.scalar(innermost.ty)), TypeKind::Int(_) | TypeKind::Float(_));
        Some(TailCall {
            call,
            needs,
            is_indirect: insts.any(|inst| inst.operands[0].as_const().is_none()),
            returns_number,
        })
    }

    /// Those of `calls` that are in a component with two versions of one function.
    fn on_cycles_of_versions<'c>(&self, calls: &[TailCall<'c>]) -> impl Iterator<Item = TailCall<'c>> {
        let components = self.components(calls.iter().map(|it| it.call.edge()));
        let repeated = components.iter().zip(&self.origins).duplicates();
        let repeated: AHashSet<_> = repeated.map(|(&component, _)| component).collect();
        calls.iter().copied().filter(move |it| {
            is_within(&components, it.call.edge()) && repeated.contains(&components[it.call.caller as usize])
        })
    }

    /// The rank of each node. The search starts where the calls from outside do, so only back edges go up.
    fn postorder(&self, calls: &[TailCall<'_>]) -> Vec<u32> {
        let count = self.functions.len();
        // Each loop is searched whole, from the first of its nodes that the module's functions lead to.
        let entries =
            self.reached(&self.calls.iter().map(Call::edge).collect_vec(), |node| self.is_in_module(node));
        let successors = Lists::new(count, &calls.iter().map(|it| it.call.edge()).collect_vec());
        let (mut ranks, mut finished, mut path) = (vec![0; count], 0, Vec::new());
        let mut seen = vec![false; count];
        for entry in entries.into_iter().chain(0..count as Node) {
            let mut entering = Some(entry as usize);
            loop {
                if let Some(node) = entering.filter(|&node| !std::mem::replace(&mut seen[node], true)) {
                    path.push((node, successors.get(node).iter()));
                }
                let Some((node, rest)) = path.last_mut() else { break };
                entering = rest.next().map(|&next| next as usize);
                if entering.is_none() {
                    (ranks[*node], finished) = (finished, finished + 1);
                    path.pop();
                }
            }
        }
        ranks
    }

    /// The calls at which a chain of clones, within a recursion that does take stack, has grown too long.
    fn ends_of_long_runs<'c>(&self, mut calls: Vec<TailCall<'c>>) -> Vec<TailCall<'c>> {
        let context = &self.originals.module.context;
        let recursions = self.components(self.calls.iter().map(Call::edge));
        let callers = self.calls.iter().counts_by(|call| call.target);
        // LLVM inlines a clone into its only caller.
        let adds_frame = |&TailCall { call, needs, .. }: &TailCall<'_>| {
            let is_noinline = context.has_attr(self.functions[call.target as usize], AttrKind::NoInline);
            needs == Needs::Loop && (is_noinline || callers[&call.target] > 1)
        };
        let order = self.components(calls.iter().map(|it| it.call.edge()));
        calls.retain(|it| is_within(&recursions, it.call.edge()) && !is_within(&order, it.call.edge()));
        calls.sort_by_key(|it| std::cmp::Reverse(order[it.call.caller as usize]));
        let (mut runs, mut ends) = (vec![1; order.len()], Vec::new());
        for call in calls {
            let [from, to] = [call.call.caller, call.call.target].map(|node| order[node as usize] as usize);
            match runs[from] + u64::from(adds_frame(&call)) {
                run if run > limits::FRAMES_FOR_ONE.get() => ends.push(call),
                run => runs[to] = runs[to].max(run),
            }
        }
        ends
    }
}

impl Call {
    fn edge(&self) -> (Node, Node) {
        (self.caller, self.target)
    }

    fn as_cut(&self) -> Option<(Node, InstId)> {
        self.is_redirected.then_some((self.caller, self.inst))
    }
}

fn is_within(components: &[u32], (from, to): (Node, Node)) -> bool {
    components[from as usize] == components[to as usize]
}
