//! The strongly connected components of a graph, by Gabow's path-based search.

use super::Lists;

const UNSET: u32 = u32::MAX;

/// The component of each of `count` nodes. An edge never leads to a component with a higher number.
pub(crate) fn components(count: usize, edges: &[(u32, u32)]) -> Vec<u32> {
    let successors = Lists::new(count, edges);
    // `places` says where in `open` a node was put, and `starts` where each component that is still open starts.
    let (mut components, mut places) = (vec![UNSET; count], vec![UNSET; count]);
    let (mut open, mut starts, mut path, mut closed) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for root in 0..count {
        let mut entering = (places[root] == UNSET).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                places[node] = open.len() as u32;
                starts.push(places[node]);
                open.push(node);
                path.push((node, successors.get(node).iter()));
            }
            let Some((node, rest)) = path.last_mut() else { break };
            match rest.next().map(|&next| next as usize) {
                Some(next) if places[next] == UNSET => entering = Some(next),
                Some(next) if components[next] == UNSET => {
                    while starts.pop_if(|start| *start > places[next]).is_some() {}
                }
                Some(_) => {}
                None => {
                    if let Some(start) = starts.pop_if(|start| *start == places[*node]) {
                        for member in open.drain(start as usize..) {
                            components[member] = closed;
                        }
                        closed += 1;
                    }
                    path.pop();
                }
            }
        }
    }
    components
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    #[test]
    fn nodes_share_a_component_if_each_reaches_the_other() {
        fn holds(edges: Vec<(u8, u8)>) -> bool {
            const COUNT: usize = 9;
            let node = |pick: u8| u32::from(pick) % COUNT as u32;
            let edges = Vec::from_iter(edges.into_iter().map(|(from, to)| (node(from), node(to))));
            let mut reaches = [[false; COUNT]; COUNT];
            for &(from, to) in &edges {
                reaches[from as usize][to as usize] = true;
            }
            for (via, from, to) in iproduct!(0..COUNT, 0..COUNT, 0..COUNT) {
                reaches[from][to] |= from == to || (reaches[from][via] && reaches[via][to]);
            }
            let found = super::components(COUNT, &edges);
            iproduct!(0..COUNT, 0..COUNT).filter(|&(from, to)| reaches[from][to]).all(|(from, to)| {
                if reaches[to][from] { found[from] == found[to] } else { found[from] > found[to] }
            }) && iproduct!(0..COUNT, 0..COUNT).all(|(a, b)| reaches[a][b] || found[a] != found[b])
        }
        quickcheck::QuickCheck::new()
            .rng(quickcheck::Gen::from_size_and_seed(20, 0))
            .quickcheck(holds as fn(_) -> _);
    }
}
