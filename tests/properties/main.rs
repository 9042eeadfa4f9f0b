//! Properties of the passes, on generated programs. `docs/testing.md` says how to replay a seed.

mod behaviour;
mod branches;
mod case;
mod clones;
mod dice;
mod editor;
mod embedding;
mod forgery;
mod heaps;
mod hoisting;
#[path = "../common/image.rs"]
mod image;
mod independence;
mod interpreters;
mod judge;
mod llvm;
mod records;
mod remedies;
mod runner;
mod syntax;
mod training;
mod unfolding;
mod values;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use fnspec::{Module, Pass};
use itertools::Itertools;

use crate::case::{BRANCHES, Case, Family, HEAPS, IDIOMS, INTERPRETERS, LARGE, Program, RECORDS, SMALL};
use crate::judge::{Outcomes, formatted, optimize_and_judge, parse, parse_input};
use crate::runner::{failure, for_all, require};

/// As in the command. The long runs spend a fifth of their time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Debug, Default)]
struct Totals {
    programs: usize,
    with_clones: usize,
    clones: usize,
    redirected_calls: usize,
    lines: usize,
}

#[test]
fn the_pipeline_preserves_behaviour_and_shares_clones() {
    let mut totals = Totals::default();
    let tally = |outcomes: Outcomes| {
        totals.programs += 1;
        totals.with_clones += usize::from(outcomes.clones > 0);
        totals.clones += outcomes.clones;
        totals.redirected_calls += outcomes.redirected_calls;
        totals.lines += outcomes.lines;
    };
    for_all(400, SMALL, |case| optimize_and_judge(case, &case.options), tally);
    println!("{totals:?}");
    if totals.programs >= 100 {
        assert!(totals.with_clones > totals.programs / 2, "too few programs get clones: {totals:?}");
        assert!(totals.redirected_calls > totals.clones, "too few clones are shared: {totals:?}");
    }
}

#[test]
fn the_pipeline_preserves_what_records_hold() {
    let (mut programs, mut with_clones, mut lines) = (0, 0, 0);
    let tally = |outcomes: Outcomes| {
        programs += 1;
        with_clones += usize::from(outcomes.clones > 0);
        lines += outcomes.lines;
    };
    for_all(200, RECORDS, |case| optimize_and_judge(case, &case.options), tally);
    println!("{programs} programs have {lines} lines, and {with_clones} get clones");
    assert!(programs < 100 || with_clones > programs / 3, "{with_clones} of {programs} programs get clones");
}

#[test]
fn the_pipeline_preserves_what_travelling_objects_hold() {
    let (mut programs, mut with_clones, mut unboxed, mut lines) = (0, 0, 0, 0);
    let tally = |outcomes: Outcomes| {
        programs += 1;
        with_clones += usize::from(outcomes.clones > 0);
        unboxed += usize::from(outcomes.output.contains("extractvalue"));
        lines += outcomes.lines;
    };
    for_all(100, HEAPS, |case| optimize_and_judge(case, &case.options), tally);
    println!("{programs} programs have {lines} lines, {with_clones} get clones, and {unboxed} lose a box");
    assert!(programs < 100 || (with_clones > programs / 3 && unboxed > 0));
}

#[test]
fn the_programs_with_records_end_and_use_every_feature() {
    let (mut programs, mut steps, mut counts) = (0, 0, BTreeMap::<String, u64>::new());
    let property = |case: &Case| {
        let Program::Records(program) = &case.program else { unreachable!("the family is that of records") };
        let run = behaviour::run(&parse_input(&program.to_string())?)?;
        require(!run.output.is_empty(), "the program prints", String::new)?;
        Ok((run.steps, program.features()))
    };
    for_all(200, RECORDS, property, |(taken, features)| {
        (programs, steps) = (programs + 1, steps + taken);
        features.into_iter().for_each(|feature| *counts.entry(feature).or_default() += 1);
    });
    println!("{programs} programs take {steps} steps");
    counts.iter().for_each(|(feature, count)| println!("{:3}% {feature}", 100 * count / programs));
    assert!(programs < 200 || counts.len() == records::FEATURES, "{} features occur", counts.len());
}

#[test]
fn the_programs_run_to_their_end_and_print() {
    let (mut programs, mut printing, mut steps) = (0, 0, 0);
    let property = |case: &Case| behaviour::run(&parse_input(&case.program.to_string())?);
    for_all(100, SMALL, property, |run| {
        programs += 1;
        printing += u64::from(!run.output.is_empty());
        steps += run.steps;
    });
    println!("{programs} programs take {steps} steps, and {printing} print");
    assert!(programs < 50 || (printing > programs * 8 / 10 && steps > programs * 100));
}

#[test]
fn each_pass_alone_preserves_behaviour() {
    for &pass in Pass::ALL {
        let (mut programs, mut changed) = (0, 0);
        let property = |case: &Case| {
            let mut options = case.options.clone();
            (options.passes, options.whole_program, options.exports) = (vec![pass], false, Vec::new());
            options.verify_each = true;
            let outcomes = optimize_and_judge(case, &options)
                .map_err(|it| failure(it.property, format!("{pass} alone: {}", it.detail)))?;
            Ok(outcomes.output != case.program.to_string())
        };
        for (count, family) in [(60, SMALL), (20, RECORDS), (10, INTERPRETERS)] {
            for_all(count, family, property, |has_changed| {
                programs += 1;
                changed += usize::from(has_changed);
            });
        }
        assert!(programs < 50 || changed > programs / 10, "{pass} changes {changed} of {programs} programs");
    }
}

#[test]
fn printing_and_parsing_round_trip() {
    let property = |case: &Case| {
        let input = case.program.to_string();
        let mut module = parse_input(&input)?;
        require(module.to_string() == input, "an unchanged module keeps its text", || module.to_string())?;
        let reread = |text: &str| parse(text, "printed text reads back");
        let once = formatted(&module);
        let copy = reread(&once)?;
        require(formatted(&copy) == once, "formatting twice changes nothing", || once.clone())?;
        behaviour::compare(&module, &copy, case.inputs)?;

        module.optimize(&case.options).map_err(|error| failure("optimizing succeeds", error))?;
        let (direct, through_text) = (formatted(&module), formatted(&reread(&module.to_string())?));
        require(direct == through_text, "the output reads back as the same module", || {
            format!("{direct}\nbecomes\n{through_text}")
        })
    };
    for_all(80, SMALL, property, drop);
    for_all(20, RECORDS, property, drop);
    for_all(20, INTERPRETERS, property, drop);
}

#[test]
fn threads_change_nothing() {
    let property = |case: &Case| {
        let input = case.program.to_string();
        let optimize = |threads| {
            let threads = NonZeroUsize::new(threads).expect("there is a thread");
            let mut module = Module::parse_with_threads(input.as_str(), threads)
                .map_err(|error| failure("the generated program is valid", error))?;
            let report =
                module.optimize(&case.options).map_err(|error| failure("optimizing succeeds", error))?;
            Ok((module.to_string(), report))
        };
        let (alone, shared) = (optimize(1)?, optimize(4)?);
        require(alone == shared, "threads change nothing", || {
            format!("{:?}", alone.0.lines().zip(shared.0.lines()).find(|(a, b)| a != b))
        })?;
        Ok(input.lines().filter(|line| line.starts_with("  ")).count())
    };
    // Less work than this is not shared between threads.
    for_all(5, LARGE, property, |instructions| assert!(instructions > 2_000, "{instructions} are too few"));
    // Hash maps differ between any two runs, so small programs show whether one orders the output.
    for_all(40, INTERPRETERS, property, drop);
    for_all(20, HEAPS, property, drop);
}

#[test]
fn a_failure_shrinks_to_a_few_lines() {
    assert_shrinks(SMALL, "switch", 25);
    assert_shrinks(RECORDS, "@llvm.memmove", 30);
    assert_shrinks(BRANCHES, "srem", 100);
    assert_shrinks(INTERPRETERS, "@meddle", 170);
    assert_shrinks(IDIOMS, "indirectbr", 170);
}

fn assert_shrinks(family: Family, word: &str, most_lines: usize) {
    let has_word = |case: &Case| {
        let text = case.program.to_string();
        parse_input(&text).expect("a shrunk program is valid");
        text.contains(word).then(|| failure("the word is absent", ""))
    };
    let cases = (0..).map(|seed| Case::new(family, seed));
    for (case, failure) in cases.filter_map(|case| has_word(&case).map(|it| (case, it))).take(5) {
        let (shrunk, _) = runner::shrink(case, failure, has_word);
        assert!(shrunk.to_string().lines().count() <= most_lines, "{shrunk}");
    }
}

#[test]
#[ignore = "needs lli-22"]
fn llvm_runs_the_programs_as_the_interpreter_does() {
    let run = |text: &str| llvm::run(text).map(|ran| ran.output);
    let property = |case: &Case| {
        let input = case.program.to_string();
        let expected = behaviour::run(&parse_input(&input)?)?.output;
        let printed = [run(&input)?, run(&optimize_and_judge(case, &case.options)?.output)?];
        require(printed.iter().all(|it| *it == expected), "lli prints the same", || {
            format!(
                "{}\nbut\n{}",
                expected.escape_ascii(),
                printed.iter().map(|it| it.escape_ascii()).format("\n")
            )
        })
    };
    for_all(50, SMALL, property, drop);
    for_all(50, RECORDS, property, drop);
    for_all(20, HEAPS, property, drop);
    for_all(20, BRANCHES, property, drop);
    for_all(40, INTERPRETERS, property, drop);
    for_all(40, IDIOMS, property, drop);
}
