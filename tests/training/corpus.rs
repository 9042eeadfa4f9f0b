//! The file tests hold what no generator writes: exceptions, debug records, vectors, tokens and typed pointers.

use std::fs;
use std::path::Path;

use fnspec::{
    CheckOptions, Ending, Entry, Interpreter, Limits, Module, OptimizeError, Options, Profile, Report,
};
use fnspec::{TrainedKind, Verdict};
use walkdir::WalkDir;

use crate::image::{FETCH, Image, Slot, VALUE};

/// Calling it leaves a profile that names the functions, even where there is no `main`.
const NOTHING: &str = "\ndefine void @training.nothing() {\n  ret void\n}\n";

/// As for the file tests.
const FUEL: u64 = 300_000;

/// Events are made up for this many parameters and instructions of each function.
const ORDINALS: u64 = 48;

fn interpreter(fuel: u64) -> Interpreter<'static> {
    let mut limits = Limits::default();
    limits.fuel = fuel;
    let mut interpreter = Interpreter::default();
    interpreter.limits(limits);
    interpreter
}

/// It says that every edge is hot, that each value is always 1, and that each load fetches 0 or 1 in a loop.
fn all_hot(mut image: Image) -> Profile {
    const HOT: u64 = 1 << 20;
    image.counters.fill(HOT);
    for function in 0..image.functions.len() as u64 {
        for ordinal in 0..ORDINALS {
            let event = Slot { function, ordinal, count: HOT, ..Slot::default() };
            let [first, second] = [2, 3].map(|number| 64 * (number + 2 * function));
            let fetch = |context, value, next, distance| Slot {
                kind: FETCH,
                context,
                value,
                next,
                distance,
                ..event
            };
            image.slots.push(Slot { kind: VALUE, value: 1, ..event });
            image.slots.extend([
                fetch(64, 0, first, 0),
                fetch(first, 1, second, 1),
                fetch(second, 0, first, -1),
            ]);
        }
    }
    Profile::parse(&image.to_bytes()).unwrap()
}

fn optimized(text: &[u8], options: &Options) -> Result<(Module, Report), OptimizeError> {
    let mut module = Module::parse(text).unwrap();
    let report = module.optimize(options)?;
    let mut output = Vec::new();
    module.write(&mut output).unwrap();
    let reread = Module::parse(output).unwrap();
    reread.verify().unwrap();
    Ok((reread, report))
}

/// `None` if the file is invalid, or cannot record or start.
fn record_and_specialize(path: &Path) -> Option<Report> {
    let text = [&fs::read(path).unwrap(), NOTHING.as_bytes()].concat();
    let plain = Module::parse(&text[..]).ok().filter(|module| module.verify().is_ok())?;
    let mut options = Options::default();
    options.profile_generate = Some("unused".into());
    let recording = match optimized(&text, &options) {
        Err(OptimizeError::Recorder(_) | OptimizeError::Invalid(_)) => return None,
        result => result.unwrap().0,
    };
    let expected = interpreter(FUEL / 100).run(&plain, &Entry::main());
    if matches!(expected.ending, Ending::Returned(_) | Ending::Exited(_)) {
        let run = interpreter(10 * FUEL).run(&recording, &Entry::main());
        assert_eq!((run.ending, run.output), (expected.ending, expected.output));
    }

    let nothing = Entry::Function { name: "training.nothing".into(), args: Vec::new() };
    let image = Image::read(&interpreter(FUEL).run(&recording, &nothing).profile?);
    let mut options = Options::default();
    (options.profile_use, options.force, options.verify_each) = (Some(all_hot(image).into()), true, true);
    let (specialized, report) = optimized(&text, &options).unwrap();
    let mut few = CheckOptions::default();
    few.inputs = 4;
    let verdict = interpreter(FUEL).check(&plain, &specialized, &few);
    assert!(!matches!(verdict, Verdict::Differ(_)), "{verdict}");
    Some(report)
}

#[test]
fn each_file_test_records_and_survives_a_profile_in_which_all_is_hot() {
    let files = WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).sort_by_file_name();
    let files = files.into_iter().map(|entry| entry.unwrap().into_path());
    let (mut reports, mut failed) = (Vec::new(), Vec::new());
    for path in files.filter(|path| path.extension().is_some_and(|it| it == "ll")) {
        match std::panic::catch_unwind(|| record_and_specialize(&path)) {
            Ok(report) => reports.extend(report),
            Err(_) => failed.push(path),
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
    let with = |kind| reports.iter().filter(|report| report.trained.iter().any(|it| it.kind == kind)).count();
    let (all, traced, tested) = (reports.len(), with(TrainedKind::Instruction), with(TrainedKind::Value));
    println!("of {all} files, {traced} are traced and {tested} get tests of values");
    assert!(all > 500 && traced > all / 10 && tested > all / 10);
}
