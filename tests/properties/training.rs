//! A profile can cost time, but never a result: whether it is true, of another program, or made up.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use fnspec::{Module, Profile, Report, TrainedKind};
use itertools::Itertools;

use crate::case::{BRANCHES, Case, Family, HEAPS, LOADERS, Program, RECORDS, SMALL};
use crate::image::Image;
use crate::interpreters::Request;
use crate::judge::{parse, parse_input};
use crate::runner::{Checked, failure, for_all, require};
use crate::{behaviour, forgery};

/// An instruction is recorded from its fifth run on.
const WARMING_RUNS: usize = 5;

/// The names that `Program::shape` gives.
const SHAPES: usize = 16;

/// The recorder finds no fetch behind a chain of comparisons, or in a function that runs one instruction and returns.
const UNTRACED: [&str; 2] = ["dispatch Chain", "a step function"];

/// The cheapest programs, for the longest runs.
const TINY: Family = Family::Values(1);

/// With fewer, a share says little.
const ENOUGH_CASES: usize = 100;

/// A case, ready to be trained and judged.
struct Subject<'a> {
    case: &'a Case,
    text: String,
    plain: Module,
    rng: Rng,
    /// The guests' input in most of training.
    usual_input: i32,
}

/// What a profile has led to.
#[derive(Debug, Default, Clone, Copy)]
struct Tally {
    programs: usize,
    traced: usize,
    with_operands: usize,
    with_values: usize,
    with_callees: usize,
}

impl Tally {
    fn add(&mut self, report: &Report) {
        let has =
            |kind| usize::from(report.trained.iter().any(|it| it.kind == kind && !it.values.is_empty()));
        self.programs += 1;
        self.traced += has(TrainedKind::Instruction);
        self.with_operands += has(TrainedKind::Operand);
        self.with_values += has(TrainedKind::Value);
        self.with_callees += has(TrainedKind::Callee);
    }

    #[track_caller]
    fn assert_share(&self, count: usize, percent: usize) {
        let is_enough = self.programs < ENOUGH_CASES || 100 * count >= percent * self.programs;
        assert!(is_enough, "{count} are under {percent}% of {self:?}");
    }
}

impl<'a> Subject<'a> {
    fn new(case: &'a Case) -> Checked<Self> {
        let (text, mut rng) = (case.program.to_string(), Rng::with_seed(case.inputs));
        Ok(Self { case, plain: parse_input(&text)?, text, usual_input: rng.i32(..), rng })
    }

    /// Only an interpreter reads them.
    fn arguments(&self, requests: &[Request]) -> Vec<Vec<u8>> {
        let is_interpreter = matches!(self.case.program, Program::Interpreters(_));
        requests.iter().filter(|_| is_interpreter).map(|request| request.to_argument()).collect()
    }

    fn request(&mut self, guest: u8) -> Request {
        Request { guest, moves_code: false, input: self.rng.i32(..) }
    }

    fn usual_request(&self) -> Request {
        Request { guest: 0, moves_code: false, input: self.usual_input }
    }

    fn copy(&self) -> Module {
        Module::parse(self.text.as_str()).expect("it was read before")
    }

    fn instrumented(&self) -> Checked<Module> {
        let (mut module, mut options) = (self.copy(), self.case.options.clone());
        (options.profile_generate, options.verify_each) = (Some("unused".into()), false);
        module.optimize(&options).map_err(|error| failure("instrumenting succeeds", error))?;
        Ok(module)
    }

    /// Runs only the first guest, so the others are code that training never saw.
    fn train(&mut self) -> Checked<Vec<u8>> {
        let mut requests = vec![self.usual_request(); WARMING_RUNS];
        requests.extend((0..self.rng.usize(..3)).map(|_| self.request(0)).collect_vec());
        self.record(&self.instrumented()?, &requests)
    }

    fn record(&self, instrumented: &Module, requests: &[Request]) -> Checked<Vec<u8>> {
        let args = self.arguments(requests);
        let [plain, run] = [&self.plain, instrumented].map(|module| behaviour::attempt_with(module, &args));
        require(behaviour::status(&plain).is_some(), "the program runs to its end", || plain.to_string())?;
        let is_same = (&plain.ending, &plain.output) == (&run.ending, &run.output);
        require(is_same, "recording changes no behaviour", || {
            format!("{plain}\n{}\nbut\n{run}\n{}", plain.output.escape_ascii(), run.output.escape_ascii())
        })?;
        run.profile.ok_or_else(|| failure("a run leaves a profile", ""))
    }

    /// Mostly as if the run had been made thousands of times, so that it pays without `--force`.
    fn repeated(&mut self, mut profile: Profile) -> Profile {
        for _ in 0..[0, 8, 14, 14][self.rng.usize(..4)] {
            profile.add(profile.clone());
        }
        profile
    }

    fn optimize(&self, profile: Profile) -> Checked<(String, Report)> {
        let (mut module, mut options) = (self.copy(), self.case.options.clone());
        (options.profile_use, options.verify_each) = (Some(Arc::new(profile)), true);
        let report =
            module.optimize(&options).map_err(|error| failure("each pass leaves valid IR", error))?;
        Ok((module.to_string(), report))
    }

    /// The guests get the usual input and others, in code that stays, is overwritten and is moved.
    /// The exported functions of any other program get inputs that training never gave them.
    fn judge(&mut self, profile: Profile) -> Checked<Report> {
        let (output, report) = self.optimize(profile)?;
        let after = parse(&output, "the output reads back as valid IR")?;
        let moved = Request { moves_code: true, ..self.request(0) };
        let requests = [self.usual_request(), self.request(0), self.request(1), moved, self.request(2)];
        behaviour::compare_with(&self.plain, &after, self.case.inputs, &self.arguments(&requests))
            .map_err(|it| failure(it.property, format!("{requests:?}\n{}", it.detail)))?;
        Ok(report)
    }
}

fn read(bytes: &[u8]) -> Checked<Profile> {
    Profile::parse(bytes).map_err(|error| failure("the profile reads back", error))
}

fn train_and_judge(case: &Case) -> Checked<Report> {
    let mut subject = Subject::new(case)?;
    let mut file = subject.train()?;
    // The `main` of these takes no input, so few of their tests would ever fail.
    if !matches!(case.program, Program::Interpreters(_)) && subject.rng.bool() {
        file = forgery::with_other_values(Image::read(&file)).to_bytes();
    }
    let profile = read(&file)?;
    let profile = subject.repeated(profile);
    let report = subject.judge(profile)?;
    // An `optnone` function records nothing.
    let may_be_empty = subject.text.contains("optnone");
    let fits = report
        .profile
        .as_ref()
        .is_some_and(|fit| fit.stale_functions == 0 && (fit.matched_functions > 0 || may_be_empty));
    require(fits, "a program's own profile matches it", || format!("{:?}", report.profile))?;
    Ok(report)
}

#[test]
fn training_preserves_the_behaviour_of_interpreters() {
    let (mut all, mut unforced, mut by_shape) =
        (Tally::default(), Tally::default(), BTreeMap::<_, Tally>::new());
    let property = |case: &Case| {
        let Program::Interpreters(program) = &case.program else {
            unreachable!("the family is that of loaders")
        };
        Ok((train_and_judge(case)?, program.shape(), case.options.force))
    };
    for_all(200, LOADERS, property, |(report, shape, is_forced)| {
        all.add(&report);
        if !is_forced {
            unforced.add(&report);
        }
        for name in shape {
            by_shape.entry(name).or_default().add(&report);
        }
    });
    println!("{all:?}\nwithout --force, {unforced:?}");
    for (name, Tally { programs, traced, .. }) in &by_shape {
        println!("{traced:6} of {programs:6} are traced with {name}");
    }
    all.assert_share(all.traced, 40);
    unforced.assert_share(unforced.traced, 20);
    if all.programs >= 200 {
        assert_eq!(by_shape.len(), SHAPES, "every shape occurs");
        for (name, tally) in by_shape.iter().filter(|(name, _)| !UNTRACED.contains(&name.as_str())) {
            assert!(100 * tally.traced >= 10 * tally.programs, "too few with {name} are traced: {tally:?}");
        }
    }
}

fn train_family(count: u64, family: Family) -> Tally {
    let mut tally = Tally::default();
    for_all(count, family, train_and_judge, |report| tally.add(&report));
    println!("{family:?}: {tally:?}");
    tally
}

#[test]
fn training_preserves_values() {
    let tally = train_family(100, SMALL);
    tally.assert_share(tally.with_values, 5);
    tally.assert_share(tally.with_callees, 10);
}

#[test]
fn training_preserves_tiny_programs() {
    let tally = train_family(200, TINY);
    tally.assert_share(tally.with_values, 2);
    tally.assert_share(tally.with_callees, 10);
}

#[test]
fn training_preserves_records_and_heaps() {
    for family in [RECORDS, HEAPS] {
        let tally = train_family(40, family);
        tally.assert_share(tally.with_callees, 10);
    }
}

#[test]
fn the_profile_of_another_program_preserves_behaviour() {
    for family in [LOADERS, SMALL] {
        let property = |case: &Case| {
            let (mut subject, other) = (Subject::new(case)?, Case::new(family, case.inputs));
            let (own, foreign) = (subject.train()?, Subject::new(&other)?.train()?);
            // Few of its functions match as they are, so its events also go under the names of ours.
            let mut profile = read(&foreign)?;
            profile.add(read(&forgery::transplant(&Image::read(&own), &Image::read(&foreign)).to_bytes())?);
            let profile = subject.repeated(profile);
            subject.judge(profile)
        };
        let (mut programs, mut stale, mut matched) = (0, 0, 0);
        for_all(30, family, property, |report| {
            let fit = report.profile.expect("a profile was used");
            programs += 1;
            stale += usize::from(!fit.is_whole());
            matched += usize::from(fit.matched_functions > 0);
        });
        println!(
            "{family:?}: of {programs} profiles, {stale} are stale in part, and {matched} match in part"
        );
        assert!(programs < 30 || stale.min(matched) > programs * 8 / 10);
    }
}

/// `None` if the profile is refused.
fn forge_and_judge(case: &Case) -> Checked<Option<Report>> {
    let mut subject = Subject::new(case)?;
    let real = Image::read(&subject.train()?);
    let Ok(profile) = Profile::parse(&forgery::forge(&mut subject.rng, &real)) else { return Ok(None) };
    let profile = subject.repeated(profile);
    subject.judge(profile).map(Some)
}

fn forge_for_family(count: u64, family: Family) -> Tally {
    let (mut tally, mut refused) = (Tally::default(), 0);
    for_all(count, family, forge_and_judge, |report| match report {
        Some(report) => tally.add(&report),
        None => refused += 1,
    });
    println!("{family:?}: {refused} are refused, and {tally:?}");
    assert!(tally.programs < ENOUGH_CASES || (1..tally.programs / 3).contains(&refused));
    tally
}

#[test]
fn a_forged_profile_is_refused_or_preserves_interpreters() {
    let tally = forge_for_family(130, LOADERS);
    tally.assert_share(tally.traced, 25);
}

#[test]
fn a_forged_profile_is_refused_or_preserves_other_programs() {
    for (count, family) in [(130, SMALL), (20, RECORDS), (20, HEAPS), (20, BRANCHES)] {
        let tally = forge_for_family(count, family);
        tally.assert_share(tally.with_values, 3);
    }
}

#[test]
fn profiles_add_up_in_any_order() {
    let property = |case: &Case| {
        let mut subject = Subject::new(case)?;
        let (instrumented, mut files) = (subject.instrumented()?, Vec::new());
        for guest in [0, 0, 1] {
            let requests = [subject.request(guest); WARMING_RUNS];
            files.push(subject.record(&instrumented, &requests)?);
        }
        let mut profiles: Vec<_> = files.iter().map(|file| read(file)).try_collect()?;
        profiles.extend(Profile::parse(&forgery::forge(&mut subject.rng, &Image::read(&files[0]))));
        let sum = |profiles: &[Profile]| {
            let mut sum = Profile::default();
            for profile in profiles {
                sum.add(profile.clone());
            }
            sum
        };
        let first = sum(&profiles);
        subject.rng.shuffle(&mut profiles);
        let second = sum(&[sum(&profiles[..2]), sum(&profiles[2..])]);
        require(first == second, "the sums are equal", || format!("{first:?}\nbut\n{second:?}"))?;
        let (one, other) = (subject.optimize(first.clone())?, subject.optimize(second)?);
        require(one == other, "the outputs are equal", || format!("{}\nbut\n{}", one.0, other.0))?;
        subject.judge(first)
    };
    let mut tally = Tally::default();
    for_all(20, LOADERS, property, |report| tally.add(&report));
    println!("{tally:?}");
    tally.assert_share(tally.traced, 40);
}
