//! Unfolding keeps what interpreters do, happens in every style, and leaves alone code that is written to.

use std::collections::BTreeMap;

use fnspec::{Decision, Entry, Interpreter, Limits, Options, Outcome, Pass};

use crate::behaviour;
use crate::case::{Case, INTERPRETERS, Program};
use crate::judge::{parse, parse_input};
use crate::runner::{Checked, failure, for_all, require};

/// The features that programs have whose code is constant.
const FEATURES: usize = 58;

#[derive(Debug, Default, Clone, Copy)]
struct Share {
    programs: usize,
    unfolded: usize,
}

/// What came of one case.
struct Verdict {
    /// Empty unless the code is constant, and the options leave unfolding free.
    features: Vec<String>,
    rewrites_code: bool,
    is_unfolded: bool,
    tests_guesses: bool,
}

#[test]
fn unfolding_preserves_behaviour() {
    let (mut free, mut by_feature) = (Share::default(), BTreeMap::<String, Share>::new());
    let (mut programs, mut rewriting, mut guessing) = (0, 0, 0);
    for_all(600, INTERPRETERS, unfold_and_judge, |verdict| {
        programs += 1;
        rewriting += usize::from(verdict.rewrites_code);
        guessing += usize::from(verdict.tests_guesses);
        let count = |share: &mut Share| {
            share.programs += 1;
            share.unfolded += usize::from(verdict.is_unfolded);
        };
        if !verdict.features.is_empty() {
            count(&mut free);
        }
        verdict.features.iter().for_each(|it| count(by_feature.entry(it.clone()).or_default()));
    });
    println!("of {programs} programs, {rewriting} write to their code and {guessing} get tests of guesses");
    println!("of {} that may be unfolded, {} are", free.programs, free.unfolded);
    for (feature, share) in &by_feature {
        println!("{:3}% of {:6} with {feature}", 100 * share.unfolded / share.programs, share.programs);
    }
    if programs >= 600 {
        assert!(100 * free.unfolded >= 70 * free.programs, "too few are unfolded: {free:?}");
        assert!(
            rewriting >= programs / 25 && guessing >= programs / 10,
            "{rewriting} and {guessing} are too few"
        );
        assert_eq!(by_feature.len(), FEATURES, "every feature occurs");
        for (feature, share) in by_feature {
            assert!(
                100 * share.unfolded >= 25 * share.programs,
                "too few with {feature} are unfolded: {share:?}"
            );
        }
    }
}

/// Plants a miscompile, to show that the programs reach the code behind the tests.
#[test]
fn some_guesses_are_wrong_at_run_time() {
    let property = |case: &Case| {
        let input = case.program.to_string();
        if !["@meddle", "@slide", "Poke"].iter().any(|word| input.contains(word)) {
            return Ok(None);
        }
        let (before, mut module, mut options) =
            (parse_input(&input)?, parse_input(&input)?, Options::default());
        options.force = true;
        module.optimize(&options).map_err(|error| failure("optimizing succeeds", error))?;
        let output = module.to_string();
        let trusting = output.lines().map(|line| match line.split_once(", ") {
            Some((_, targets)) if is_test_of_guess(line) => format!("  br i1 true, {targets}\n"),
            _ => format!("{line}\n"),
        });
        let trusting = parse(&trusting.collect::<String>(), "the output reads back as valid IR")?;
        let mut limits = Limits::default();
        limits.fuel = 100_000;
        let run = |module| Interpreter::default().limits(limits).run(module, &Entry::main()).output;
        Ok(output.lines().any(is_test_of_guess).then(|| run(&before) != run(&trusting)))
    };
    let (mut programs, mut guessing, mut wrong) = (0, 0, 0);
    for_all(200, INTERPRETERS, property, |differs| {
        programs += 1;
        guessing += usize::from(differs.is_some());
        wrong += usize::from(differs == Some(true));
    });
    println!("of {guessing} programs that change their state unseen and get tests, {wrong} need them");
    assert!(programs < 200 || wrong >= programs / 50, "only {wrong} of {programs} programs need their tests");
}

/// The input has no weights.
fn is_test_of_guess(line: &str) -> bool {
    line.starts_with("  br i1") && line.contains("!prof")
}

fn unfold_and_judge(case: &Case) -> Checked<Verdict> {
    let Program::Interpreters(program) = &case.program else {
        unreachable!("the family is that of interpreters")
    };
    let input = program.to_string();
    let (before, mut module) = (parse_input(&input)?, parse_input(&input)?);
    let report =
        module.optimize(&case.options).map_err(|error| failure("each pass leaves valid IR", error))?;
    let output = module.to_string();
    behaviour::compare(&before, &parse(&output, "the output reads back as valid IR")?, case.inputs)?;

    let is_unfolded = report.decisions.iter().any(unfolds_loop) || walks_tree(&report.decisions);
    let rewrites_code = program.writes_to_global_code();
    require(!(rewrites_code && is_unfolded), "code that is written to is not unfolded", || output.clone())?;
    let features = if !rewrites_code && is_free(&case.options) { program.features() } else { Vec::new() };
    Ok(Verdict { features, rewrites_code, is_unfolded, tests_guesses: output.lines().any(is_test_of_guess) })
}

fn is_free(options: &Options) -> bool {
    options.passes == Pass::ALL && options.max_clones.is_none() && options.max_growth.is_none()
}

fn unfolds_loop(decision: &Decision) -> bool {
    match decision.outcome {
        Outcome::Unfolded => true,
        Outcome::Cloned { .. } => decision.folded.as_ref().is_some_and(|it| it.states > 0),
        _ => false,
    }
}

/// Whether several copies of the walker have read their node.
fn walks_tree(decisions: &[Decision]) -> bool {
    let knows_node = |decision: &&Decision| {
        let has_dispatched = decision
            .folded
            .as_ref()
            .is_some_and(|it| it.branches + it.direct_calls.len() as u32 > 0 && it.loads > 0);
        decision.function == "walk" && decision.clone_name().is_some() && has_dispatched
    };
    decisions.iter().filter(knows_node).count() >= 3
}
