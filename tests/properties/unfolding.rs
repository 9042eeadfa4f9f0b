//! Unfolding keeps what interpreters do, happens in every style, and leaves alone code that is written to.

use std::collections::BTreeMap;

use fnspec::{Decision, Entry, Interpreter, Limits, Options, Outcome, Pass};

use crate::case::{Case, IDIOMS, INTERPRETERS, Program};
use crate::judge::{parse, parse_input};
use crate::runner::{Checked, failure, for_all, require};
use crate::{behaviour, interpreters, llvm};

/// The features that programs have whose code is constant.
const FEATURES: usize = 58;

/// The names that `Program::idioms` gives, and the two for formatters.
const IDIOM_NAMES: usize = 30;

#[derive(Debug, Default, Clone, Copy)]
struct Share {
    programs: usize,
    unfolded: usize,
}

/// How many programs with each idiom are unfolded.
#[derive(Default)]
struct Shares(BTreeMap<String, Share>);

impl Shares {
    fn add(&mut self, idioms: &[(String, bool)]) {
        for (idiom, is_unfolded) in idioms {
            let share = self.0.entry(idiom.clone()).or_default();
            share.programs += 1;
            share.unfolded += usize::from(*is_unfolded);
        }
    }

    fn print(&self) {
        for (idiom, Share { programs, unfolded }) in &self.0 {
            println!("{unfolded:6} of {programs:6} are unfolded with {idiom}");
        }
    }
}

/// What came of one case.
struct Verdict {
    /// Empty unless the code is constant, and the options leave unfolding free.
    features: Vec<String>,
    /// Each with whether the loop that has it is unfolded. Empty when `features` is.
    idioms: Vec<(String, bool)>,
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

#[test]
fn unfolding_preserves_the_behaviour_of_idioms() {
    let (mut programs, mut shares) = (0, Shares::default());
    for_all(400, IDIOMS, unfold_and_judge, |verdict| {
        programs += 1;
        shares.add(&verdict.idioms);
    });
    shares.print();
    assert!(programs < 400 || shares.0.len() == IDIOM_NAMES, "{} idioms occur", shares.0.len());
}

/// A check that failed by mistake would end a program before it reached its idioms.
#[test]
fn only_a_guest_that_asks_for_it_takes_the_error_path() {
    let property = |case: &Case| {
        let program = interpreter(case);
        let run = behaviour::run(&parse_input(&program.to_string())?)?;
        let has_failed = behaviour::status(&run) != Some(0);
        require(!has_failed || program.may_fail(), "the machine stays in bounds", || run.to_string())?;
        Ok(has_failed)
    };
    let (mut programs, mut failing) = (0, 0);
    for_all(200, IDIOMS, property, |has_failed| {
        programs += 1;
        failing += usize::from(has_failed);
    });
    println!("of {programs} programs, {failing} take the error path");
    assert!(programs < 200 || failing >= programs / 50, "only {failing} of {programs} programs fail a check");
}

/// At link time an interpreter has been through LLVM, which inlines its helpers and threads its jumps.
#[test]
#[ignore = "needs opt-22 and lli-22"]
fn unfolding_preserves_behaviour_after_llvm() {
    let property = |case: &Case| {
        let program = interpreter(case);
        let input = program.to_string();
        let original = parse_input(&input)?;
        let expected = behaviour::run(&original)?;
        let mut module = parse(&llvm::pre_link(&input)?, "the output of opt is valid")?;
        let is_interpreted = behaviour::status(&behaviour::attempt(&module)).is_some();
        let report =
            module.optimize(&case.options).map_err(|error| failure("each pass leaves valid IR", error))?;
        let output = module.to_string();
        let after = parse(&output, "the output reads back as valid IR")?;
        if is_interpreted {
            behaviour::compare(&original, &after, case.inputs)?;
        }
        // Only here does `setjmp` return twice.
        if !is_interpreted || input.contains("@longjmp") {
            let expected = llvm::Ran { status: behaviour::status(&expected), output: expected.output };
            let ran = llvm::run(&output)?;
            require(ran == expected, "lli does the same", || format!("{expected:?}\nbut {ran:?}\n{output}"))?;
        }
        Ok((is_interpreted, verdict(program, &case.options, &report.decisions, &output)))
    };
    let (mut programs, mut interpreted, mut shares) = (0, 0, Shares::default());
    for (count, family) in [(3, INTERPRETERS), (12, IDIOMS)] {
        for_all(count, family, property, |(is_interpreted, verdict)| {
            programs += 1;
            interpreted += usize::from(is_interpreted);
            shares.add(&verdict.idioms);
        });
    }
    println!("of {programs} programs, the reference interpreter runs {interpreted} after opt");
    shares.print();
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

/// The input has no weights, and the branches that leave a program get lower ones.
fn is_test_of_guess(line: &str) -> bool {
    line.starts_with("  br i1") && line.contains("!\"branch_weights\", i32 2000,")
}

fn interpreter(case: &Case) -> &interpreters::Program {
    let Program::Interpreters(program) = &case.program else {
        unreachable!("the family is one of interpreters")
    };
    program
}

fn unfold_and_judge(case: &Case) -> Checked<Verdict> {
    let program = interpreter(case);
    let input = program.to_string();
    let (before, mut module) = (parse_input(&input)?, parse_input(&input)?);
    let report =
        module.optimize(&case.options).map_err(|error| failure("each pass leaves valid IR", error))?;
    let output = module.to_string();
    behaviour::compare(&before, &parse(&output, "the output reads back as valid IR")?, case.inputs)?;

    let verdict = verdict(program, &case.options, &report.decisions, &output);
    let is_wrong = verdict.rewrites_code && verdict.is_unfolded;
    require(!is_wrong, "code that is written to is not unfolded", || output.clone())?;
    Ok(verdict)
}

fn verdict(
    program: &interpreters::Program,
    options: &Options,
    decisions: &[Decision],
    output: &str,
) -> Verdict {
    let (formatters, machines): (Vec<_>, Vec<_>) = decisions
        .iter()
        .filter(|decision| unfolds_loop(decision))
        .partition(|decision| decision.function.starts_with("render"));
    let is_unfolded = !machines.is_empty() || walks_tree(decisions) || follows_tail_calls(decisions);
    let rewrites_code = program.writes_to_global_code();
    let (mut features, mut idioms) = (Vec::new(), Vec::new());
    if !rewrites_code && is_free(options) {
        features = program.features();
        idioms.extend(program.idioms().into_iter().map(|idiom| (idiom, is_unfolded)));
        idioms.extend(program.formatter_idiom().map(|idiom| (idiom, !formatters.is_empty())));
    }
    let tests_guesses = output.lines().any(is_test_of_guess);
    Verdict { features, idioms, rewrites_code, is_unfolded, tests_guesses }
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
    decisions.iter().filter(|decision| decision.function == "walk" && has_dispatched(decision)).count() >= 3
}

/// Whether several copies of handlers know the next one.
fn follows_tail_calls(decisions: &[Decision]) -> bool {
    let knows_next = |decision: &&Decision| {
        let has_callee = decision.folded.as_ref().is_some_and(|it| !it.direct_calls.is_empty());
        decision.function.starts_with("tail") && has_dispatched(decision) && has_callee
    };
    decisions.iter().filter(knows_next).count() >= 3
}

fn has_dispatched(decision: &Decision) -> bool {
    let has_folded = decision
        .folded
        .as_ref()
        .is_some_and(|it| it.branches + it.direct_calls.len() as u32 > 0 && it.loads > 0);
    decision.clone_name().is_some() && has_folded
}
