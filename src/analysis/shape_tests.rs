//! Compares the analyses of control flow with their definitions, on random graphs.

use itertools::Itertools;
use quickcheck::{Arbitrary, Gen};

use super::{Cfg, Dominators, Frontiers, Loops, PostDominators, PostFrontiers};
use crate::ir::{BlockId, Body, Inst, LocalName, Op, Operands, Type, Value};

fn body_with(successors: &[Vec<usize>]) -> Body {
    let mut body = Body::default();
    let blocks = successors.iter().map(|_| body.create_block(LocalName::None)).collect_vec();
    for (&block, targets) in blocks.iter().zip(successors) {
        let targets: Operands = targets.iter().map(|&target| Value::Block(blocks[target])).collect();
        let jump = body.create_inst(Inst::new(Op::IndirectBr, Type::VOID, targets));
        body.block_mut(block).insts.push(jump);
        body.append_block(block);
    }
    body
}

/// Graphs with repeated edges, unreachable blocks and irreducible cycles.
fn random_bodies() -> impl Iterator<Item = (u64, Body)> {
    (0..500).map(|seed| {
        let mut random = Gen::from_size_and_seed(100, seed);
        let mut below = |bound: usize| usize::from(u16::arbitrary(&mut random)) % bound;
        let count = 1 + below(16);
        let mut successors = vec![Vec::new(); count];
        for from in 1..count {
            successors[from - 1].extend((below(4) > 0).then_some(from));
            successors[below(count)].extend((below(4) > 0).then_some(from));
        }
        (seed, body_with(&successors))
    })
}

fn reaches(body: &Body, from: BlockId, to: BlockId, avoided: Option<BlockId>) -> bool {
    let (mut seen, mut pending) = (body.block_set(), vec![from]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && seen.insert(block) {
            pending.extend(body.successors(block));
        }
    }
    seen.contains(to)
}

fn dominates(body: &Body, above: BlockId, below: BlockId) -> bool {
    reaches(body, body.entry(), below, None) && !reaches(body, body.entry(), below, Some(above))
}

#[test]
fn edges_and_order_match_the_terminators() {
    for (seed, body) in random_bodies() {
        let cfg = Cfg::new(&body);
        let position = |block| cfg.reverse_postorder().iter().position(|&other| other == block);
        for &to in body.blocks() {
            let edges =
                body.blocks().iter().flat_map(|&from| body.successors(from).map(move |to| (from, to)));
            let sources = edges.filter(|edge| edge.1 == to).map(|edge| edge.0).collect_vec();
            assert_eq!(cfg.predecessors(to), sources, "seed {seed}");
            assert_eq!(cfg.is_reachable(to), reaches(&body, body.entry(), to, None), "seed {seed}");
            assert_eq!(cfg.is_reachable(to), position(to).is_some(), "seed {seed}");
            for from in sources {
                assert!(
                    position(from) < position(to)
                        || !cfg.is_reachable(from)
                        || reaches(&body, to, from, None)
                );
            }
        }
    }
}

#[test]
fn a_dominator_is_on_every_path() {
    for (seed, body) in random_bodies() {
        let tree = Dominators::new(&body, &Cfg::new(&body));
        for &below in body.blocks() {
            for &above in body.blocks() {
                assert_eq!(tree.dominates(above, below), dominates(&body, above, below), "seed {seed}");
            }
            let nearest =
                tree.preorder().iter().rfind(|&&above| above != below && tree.dominates(above, below));
            assert_eq!(tree.immediate(below), nearest.copied(), "seed {seed}");
        }
    }
}

#[test]
fn depth_counts_the_natural_loops_around_a_block() {
    for (seed, body) in random_bodies() {
        let cfg = Cfg::new(&body);
        let loops = Loops::new(&body, &cfg);
        for &block in body.blocks() {
            let holds_block = |&&header: &&BlockId| {
                let mut latches =
                    cfg.predecessors(header).iter().filter(|&&from| dominates(&body, header, from));
                latches.any(|&latch| block == header || reaches(&body, block, latch, Some(header)))
            };
            let expected =
                body.blocks().iter().filter(|_| cfg.is_reachable(block)).filter(holds_block).count();
            assert_eq!(loops.depth(block), expected as u32, "seed {seed}");
        }
    }
}

#[test]
fn deep_nesting_needs_no_stack() {
    let depth = 80_000;
    let headers = (0..=depth).map(|block| vec![block + 1]);
    let latches = (0..depth).map(|step| vec![depth - step, depth + step + 2]);
    let body = body_with(&headers.chain(latches).chain([vec![]]).collect_vec());
    assert_eq!(Loops::new(&body, &Cfg::new(&body)).depth(body.blocks()[depth]), depth as u32);
}

#[test]
fn the_iterated_frontier_is_where_dominance_ends() {
    for (seed, body) in random_bodies() {
        let cfg = Cfg::new(&body);
        let tree = Dominators::new(&body, &cfg);
        let mut frontiers = Frontiers::new(&body, &cfg, &tree);
        for &start in tree.preorder() {
            let (mut expected, mut pending) = (Vec::new(), vec![start]);
            while let Some(block) = pending.pop() {
                for &join in body.blocks() {
                    let enters = cfg.predecessors(join).iter().any(|&from| tree.dominates(block, from));
                    if enters && (join == block || !tree.dominates(block, join)) && !expected.contains(&join)
                    {
                        expected.push(join);
                        pending.push(join);
                    }
                }
            }
            let mut found = std::collections::BTreeSet::new();
            frontiers.iterate(&tree, &mut vec![start], 0, |join| found.insert(join));
            assert_eq!(found, expected.into_iter().collect(), "seed {seed}");
        }
    }
}

/// Whether a run from `from` can end or go round a cycle without entering `avoided`.
fn can_escape(body: &Body, cfg: &Cfg, from: BlockId, avoided: BlockId) -> bool {
    let positions = cfg.positions(body);
    let mut targets = body.successors(from).peekable();
    from != avoided
        && (targets.peek().is_none()
            || targets.any(|to| positions[to] <= positions[from] || can_escape(body, cfg, to, avoided)))
}

#[test]
fn a_post_dominator_is_reached_before_any_exit_or_cycle() {
    for (seed, body) in random_bodies() {
        let cfg = Cfg::new(&body);
        let tree = PostDominators::new(&body, &cfg);
        for &block in cfg.reverse_postorder() {
            let is_certain = |&&later: &&BlockId| later != block && !can_escape(&body, &cfg, block, later);
            let expected = cfg.reverse_postorder().iter().filter(is_certain).copied().collect_vec();
            assert_eq!(tree.after(block).collect_vec(), expected, "seed {seed}");
        }
    }
}

#[test]
fn the_post_frontier_holds_the_branches_that_decide_whether_a_block_runs() {
    for (seed, body) in random_bodies() {
        let cfg = Cfg::new(&body);
        let (tree, positions) = (PostDominators::new(&body, &cfg), cfg.positions(&body));
        let frontiers = PostFrontiers::new(&body, &cfg, &tree, usize::MAX);
        for &block in cfg.reverse_postorder() {
            let expected = cfg.reverse_postorder().iter().filter_map(|&branch| {
                let forward =
                    body.successors(branch).unique().filter(|&to| positions[to] > positions[branch]);
                let ways = forward.filter(|&to| !can_escape(&body, &cfg, to, block)).count();
                (ways > 0 && can_escape(&body, &cfg, branch, block)).then_some((branch, ways))
            });
            let found = frontiers.of(block).iter().map(|it| (it.branch, it.ways().len()));
            assert_eq!(found.collect_vec(), expected.collect_vec(), "seed {seed}");
        }
    }
}

#[test]
fn a_short_post_frontier_keeps_the_branch_that_dominates() {
    for (seed, body) in random_bodies() {
        let cfg = Cfg::new(&body);
        let (dominators, tree) = (Dominators::new(&body, &cfg), PostDominators::new(&body, &cfg));
        let [short, whole] = [1, usize::MAX].map(|most| PostFrontiers::new(&body, &cfg, &tree, most));
        for &block in cfg.reverse_postorder() {
            assert!(short.of(block).len() <= 1, "seed {seed}");
            let mut dominating = whole.of(block).iter().filter(|it| dominators.dominates(it.branch, block));
            assert!(dominating.all(|it| short.of(block).contains(it)), "seed {seed}");
        }
    }
}
