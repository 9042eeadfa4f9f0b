//! Hoisting keeps what programs do, and happens to every kind of instruction that it may move.

use std::collections::BTreeMap;

use fnspec::{Options, Pass};
use itertools::Itertools;

use crate::behaviour;
use crate::case::{BRANCHES, Case, Family, RECORDS, SMALL};
use crate::judge::{parse, parse_input};
use crate::runner::{Checked, failure, for_all};

const ANYTHING: &str = "anything";
const OPCODES: [&str; 6] = ["add", "getelementptr", "load", "store", "call", "udiv"];

#[test]
fn hoisting_preserves_behaviour() {
    let least = [(ANYTHING, 60), ("add", 5), ("getelementptr", 20), ("load", 5), ("store", 5), ("call", 5)];
    assert_shares(500, BRANCHES, &least);
}

#[test]
fn hoisting_preserves_values_and_records() {
    assert_shares(100, SMALL, &[(ANYTHING, 20)]);
    assert_shares(100, RECORDS, &[(ANYTHING, 20)]);
}

/// `least` says in what percentage of the programs each thing must be hoisted.
fn assert_shares(count: u64, family: Family, least: &[(&str, usize)]) {
    let (mut programs, mut counts) = (0, BTreeMap::<_, usize>::new());
    for_all(count, family, hoist_and_judge, |hoisted| {
        programs += 1;
        hoisted.into_iter().for_each(|kind| *counts.entry(kind).or_default() += 1);
    });
    println!("of {programs} programs of {family:?}, so many have these hoisted: {counts:?}");
    for (kind, percent) in least {
        let count = counts.get(kind).copied().unwrap_or(0);
        let is_enough = programs < 100 || 100 * count >= percent * programs;
        assert!(is_enough, "{kind} is hoisted in {count} of {programs} programs of {family:?}");
    }
}

/// Returns what was hoisted.
fn hoist_and_judge(case: &Case) -> Checked<Vec<&'static str>> {
    let mut options = Options::default();
    (options.passes, options.verify_each) = (vec![Pass::Promote, Pass::Hoist], true);
    let input = case.program.to_string();
    let (before, mut module) = (parse_input(&input)?, parse_input(&input)?);
    let mut texts = Vec::new();
    let report = module.optimize_observed(&options, |_, module| texts.push(module.to_string()));
    let report = report.map_err(|error| failure("each pass leaves valid IR", error))?;
    let [promoted, hoisted] = &texts[..] else { unreachable!("two passes ran") };
    behaviour::compare(&before, &parse(hoisted, "the output reads back as valid IR")?, case.inputs)?;

    // Deleting a duplicate adds nothing to any block, so a block with more of an opcode has received one.
    let [old, new] = [promoted, hoisted].map(|text| opcodes_by_block(text).counts());
    let risen = new.iter().filter(|&(key, count)| old.get(key).is_none_or(|old| old < count));
    Ok(risen.map(|(key, _)| key.1).unique().chain((report.hoisted > 0).then_some(ANYTHING)).collect())
}

/// Both passes keep the blocks, so the number of terminators before an instruction names its block.
fn opcodes_by_block(text: &str) -> impl Iterator<Item = (usize, &'static str)> {
    let mut block = 0;
    text.lines().filter_map(move |line| {
        let opcode = line.split_whitespace().find(|word| !word.starts_with('%') && *word != "=")?;
        block += usize::from(["br", "switch", "ret", "unreachable"].contains(&opcode));
        Some((block, OPCODES.into_iter().find(|&it| it == opcode)?))
    })
}
