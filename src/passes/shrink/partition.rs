//! Splits classes of functions until the members of each call the same classes, call by call.
//!
//! This is Hopcroft's minimization of an automaton, whose letters are the positions of the calls in a
//! body. It starts from the coarsest classes, so functions that call each other stay together unless
//! something tells them apart. A function is looked at again only when its class has at least halved.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::support::Lists;

#[derive(Debug, Default, Clone)]
struct Class {
    /// With those that have since moved to another class.
    members: Vec<usize>,
    size: usize,
    is_pending: bool,
}

/// Takes the class of each function and the functions that it calls, and returns the finer classes.
///
/// Classes are numbered from 0. The members of one must have equally many callees.
pub(super) fn refine(mut class_of: Vec<usize>, callees: &[Vec<usize>]) -> Vec<usize> {
    let calls = callees.iter().enumerate().flat_map(|(caller, callees)| {
        callees.iter().enumerate().map(move |(position, &callee)| (callee as u32, (caller, position)))
    });
    let callers = Lists::new(class_of.len(), &calls.collect_vec());
    let count = class_of.iter().max().map_or(0, |last| last + 1);
    let mut classes = vec![Class { is_pending: true, ..Class::default() }; count];
    for (function, &class) in class_of.iter().enumerate() {
        classes[class].members.push(function);
        classes[class].size += 1;
    }

    let mut pending = (0..count).collect_vec();
    while let Some(splitter) = pending.pop() {
        let class = &mut classes[splitter];
        class.is_pending = false;
        class.members.retain(|&member| class_of[member] == splitter);
        let calls = class.members.iter().flat_map(|&member| callers.get(member)).sorted_unstable();

        // The callers, by their class and by which of their calls go to the splitter.
        let mut groups: BTreeMap<(usize, Vec<usize>), Vec<usize>> = BTreeMap::new();
        for (caller, calls) in &calls.chunk_by(|&&(caller, _)| caller) {
            let positions = calls.map(|&(_, position)| position).collect();
            groups.entry((class_of[caller], positions)).or_default().push(caller);
        }
        for ((old, _), members) in groups {
            let (new, size) = (classes.len(), members.len());
            if size == classes[old].size {
                continue;
            }
            members.iter().for_each(|&member| class_of[member] = new);
            classes[old].size -= size;
            classes.push(Class { members, size, is_pending: false });
            let next = if classes[old].is_pending || size <= classes[old].size { new } else { old };
            classes[next].is_pending = true;
            pending.push(next);
        }
    }
    class_of
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Splits every class by the classes of its callees, until nothing changes.
    fn refine_naively(mut class_of: Vec<usize>, callees: &[Vec<usize>]) -> Vec<usize> {
        for _ in 0..class_of.len() {
            let key = |it: usize| (class_of[it], callees[it].iter().map(|&to| class_of[to]).collect_vec());
            class_of = first_equal(&(0..class_of.len()).map(key).collect_vec());
        }
        class_of
    }

    fn first_equal<T: PartialEq>(keys: &[T]) -> Vec<usize> {
        keys.iter().map(|key| keys.iter().position(|other| other == key).unwrap()).collect()
    }

    #[test]
    fn random_graphs_split_as_they_do_naively() {
        for seed in 0..2_000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let count = random.usize(1..14);
            let class_of = (0..count).map(|_| random.usize(..3)).collect_vec();
            let callees =
                class_of.iter().map(|&class| (0..class).map(|_| random.usize(..count)).collect_vec());
            let callees = callees.collect_vec();
            let refined = first_equal(&refine(class_of.clone(), &callees));
            assert_eq!(refined, refine_naively(class_of, &callees), "seed {seed}");
        }
    }
}
