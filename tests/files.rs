//! Runs each `.ll` file under `tests/files` against the expectations in its comments.

mod support;

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::sync::LazyLock;

use fnspec::{CheckOptions, Datum, Ending, Entry, Interpreter, Limits, Module, Verdict};
use libtest_mimic::{Arguments, Failed, Trial};
use regex::Regex;

use support::case::{Case, Expectation, Job, Refusal};
use support::pattern::Matcher;

/// Enough for the programs that end, and little enough for those that do not.
const FUEL: u64 = 300_000;

static STRING_OR_COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"("[^"]*")|[ \t]*;[^\r\n]*"#).unwrap());
static CLONE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\bdefine\b[^@]*@("[^"]*\.spec\.\d+"|[-\w$.]*\.spec\.\d+)\("#).unwrap());

fn main() -> ExitCode {
    let mut trials = support::trials(check);
    trials.push(Trial::test("unmet_expectations_fail", unmet_expectations_fail));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn check(case: &Case) -> Result<(), Failed> {
    if case.expects_error() {
        return case.jobs.iter().try_for_each(|job| check_refusal(case, job));
    }
    let input = Module::parse(case.text.clone())?;
    check_run(case, &input)
        .map_err(|failure| format!("the input: {}", failure.message().unwrap_or_default()))?;
    let mut interpreted = vec![case.text.clone()];
    for (position, job) in case.jobs_and_variants().iter().enumerate() {
        let output = job.run(&case.text, 1).map_err(|refusal| format!("{job:?}: {refusal}"))?;
        let mut verdict = check_soundness(case, job, &output);
        if !interpreted.contains(&output) {
            verdict = verdict.and_then(|()| check_behaviour(case, &input, &output));
            interpreted.push(output.clone());
        }
        if position < case.jobs.len() {
            verdict = verdict.and_then(|()| check_expectations(case, &output));
        }
        verdict.map_err(|failure| {
            let (reason, output) = (failure.message().unwrap_or_default(), without_comments(&output));
            format!("{reason}\n\n{job:?} gave:\n{}", output.trim())
        })?;
    }
    Ok(())
}

fn check_refusal(case: &Case, job: &Job) -> Result<(), Failed> {
    let refusal = job.run(&case.text, 1).err().ok_or("expected an error, but the input was accepted")?;
    let (place, message) = match &refusal {
        Refusal::Input(error) | Refusal::Optimize(fnspec::OptimizeError::Invalid(error)) => {
            (Some((error.line(), error.column())), error.message().to_owned())
        }
        Refusal::Optimize(error) => (None, error.to_string()),
    };
    for (number, expectation) in &case.expectations {
        let Expectation::Error { line, column, text } = expectation else {
            return Err(format!("line {number}: a test that expects an error has no output").into());
        };
        let is_placed = *line == place.map(|(line, _)| line)
            && column.is_none_or(|column| place.is_some_and(|(_, found)| found == column));
        if !is_placed || !Matcher::default().compile(text)?.is_match(&message) {
            return Err(format!("line {number}: the error is another: {refusal}").into());
        }
    }
    match job.run(&case.text, 4) {
        Err(again) if again.to_string() == refusal.to_string() => Ok(()),
        _ => Err("the error depends on the number of threads".into()),
    }
}

/// What holds for any output.
fn check_soundness(case: &Case, job: &Job, output: &[u8]) -> Result<(), Failed> {
    let reread = Module::parse(output.to_vec()).and_then(|module| module.verify());
    reread.map_err(|error| format!("the output is invalid\n{}", error.render("output", false)))?;
    if job.run(&case.text, 4)? != output {
        return Err("a second run, on more threads, gave other output".into());
    }
    if matches!(job, Job::Fmt) && job.run(output, 1)? != output {
        return Err("formatting the output changes it again".into());
    }
    Ok(())
}

fn check_behaviour(case: &Case, input: &Module, output: &[u8]) -> Result<(), Failed> {
    let output = Module::parse(output.to_vec())?;
    check_run(case, &output)?;
    match interpreter().check(input, &output, &CheckOptions::default()) {
        verdict @ Verdict::Differ(_) => Err(verdict.into()),
        _ => Ok(()),
    }
}

/// The program prints its `.expected` file, or does what its `run` line says.
fn check_run(case: &Case, module: &Module) -> Result<(), Failed> {
    let Some(expected) = case.companion("expected") else { return Ok(()) };
    let expected = std::fs::read(expected)?;
    let run = interpreter().run(module, &Entry::main());
    let has_succeeded = matches!(run.ending, Ending::Returned(Some(Datum::Int(0))) | Ending::Exited(0));
    let is_met = match &case.obstacle {
        None => has_succeeded && run.output == expected,
        Some(obstacle) => match obstacle.strip_prefix("prints ") {
            Some(text) => {
                has_succeeded && run.output != expected && run.output.trim_ascii() == text.as_bytes()
            }
            None => !has_succeeded && run.ending.to_string().contains(obstacle),
        },
    };
    if !is_met {
        return Err(format!(
            "the interpreter printed\n{}\nand then: {run}",
            String::from_utf8_lossy(&run.output)
        )
        .into());
    }
    Ok(())
}

fn interpreter() -> Interpreter<'static> {
    let mut limits = Limits::default();
    limits.fuel = FUEL;
    let mut interpreter = Interpreter::default();
    interpreter.limits(limits);
    interpreter
}

fn check_expectations(case: &Case, output: &[u8]) -> Result<(), Failed> {
    let text = without_comments(output);
    let mut matcher = Matcher::default();
    // The end of the last match, and the `check-not` lines since then.
    let (mut position, mut forbidden) = (0, Vec::new());
    for (line, expectation) in &case.expectations {
        let unmet = |reason: String| Err(format!("line {line}: {reason}").into());
        match expectation {
            Expectation::Check(pattern) | Expectation::CheckNext(pattern) => {
                let Some(found) = matcher.find(pattern, &text, position)? else {
                    return unmet(format!("no `{pattern}` after the previous match"));
                };
                let gap = &text[position..found.start];
                if matches!(expectation, Expectation::CheckNext(_)) && !spans_one_line_break(gap) {
                    return unmet(format!("`{pattern}` is not on the next line"));
                }
                check_absent(&matcher, forbidden.drain(..), &text[..found.start], position)?;
                position = found.end;
            }
            Expectation::CheckNot(pattern) => forbidden.push((*line, pattern.as_str())),
            Expectation::Count(count, pattern) => match matcher.compile(pattern)?.find_iter(&text).count() {
                found if found == *count => {}
                found => return unmet(format!("`{pattern}` occurs {found} times, not {count}")),
            },
            Expectation::Clones(count) => {
                let found = clones(&text).difference(&clones(&without_comments(&case.text))).count();
                if found != *count {
                    return unmet(format!("there are {found} clones, not {count}"));
                }
            }
            Expectation::Unchanged if output == case.text => {}
            Expectation::Unchanged => return unmet("the module changed".to_owned()),
            Expectation::Error { .. } => unreachable!("a test that expects an error has no output"),
        }
    }
    check_absent(&matcher, forbidden, &text, position)
}

fn check_absent<'a>(
    matcher: &Matcher,
    forbidden: impl IntoIterator<Item = (usize, &'a str)>,
    text: &str,
    start: usize,
) -> Result<(), Failed> {
    for (line, pattern) in forbidden {
        if let Some(found) = matcher.compile(pattern)?.find_at(text, start) {
            return Err(format!("line {line}: found `{}`", found.as_str()).into());
        }
    }
    Ok(())
}

/// Blank lines do not count, since stripped comments leave them.
fn spans_one_line_break(gap: &str) -> bool {
    let lines: Vec<_> = gap.split('\n').collect();
    matches!(&lines[..], [_, between @ .., _] if between.iter().all(|line| line.trim().is_empty()))
}

fn without_comments(text: &[u8]) -> String {
    STRING_OR_COMMENT.replace_all(&String::from_utf8_lossy(text), "$1").into_owned()
}

fn clones(text: &str) -> BTreeSet<&str> {
    CLONE.captures_iter(text).map(|header| header.extract::<1>().1[0]).collect()
}

/// Shows that the runner can fail, and that a directive does not match itself.
fn unmet_expectations_fail() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let passes = |directives: &str| {
        let path = folder.path().join("case.ll");
        std::fs::write(
            &path,
            format!("@a = global i8 1\n@b = global i8 2\n@c = global ptr @a\n{directives}\n"),
        )
        .expect("the folder is writable");
        Case::read(&path).and_then(|case| check(&case)).is_ok()
    };
    for met in [
        "; check: [[FIRST:@[a-z]]] = global {{i\\d+}}\n; check-not: @c\n; check-next: @b\n; check: ptr [[FIRST]]",
        "; count: 2 global i8\n; clones: 0\n; unchanged",
        "; error: 5:1 {{.}}\n?",
    ] {
        assert!(passes(met), "{met}");
    }
    for unmet in [
        "",
        "; check: absent",
        "; check: @b\n; check: @a =",
        "; check: @a\n; check-next: @c",
        "; check: @a\n; check-not: @b\n; check: @c",
        "; check-not: ptr",
        "; check: [[NAME:@b]]\n; check: ptr [[NAME]]",
        "; count: 1 global i8",
        "; clones: 1",
        "; command: fmt\n; unchanged\ndeclare  void @f()",
        "; unchanged\n; CHECK: @a",
        "; error: 1 {{.}}",
        "; error: 4 {{.}}\n?",
        "; error: 5:2 {{.}}\n?",
    ] {
        assert!(!passes(unmet), "{unmet}");
    }

    std::fs::write(folder.path().join("case.expected"), "A")?;
    let program = |callee, byte, status, directive| {
        let body = format!("call i32 @{callee}(i32 {byte}) ret i32 {status}");
        passes(&format!("declare i32 @{callee}(i32)\ndefine i32 @main() {{ {body} }}\n{directive}"))
    };
    assert!(program("putchar", 66, 0, "; run: prints B") && !program("putchar", 67, 0, "; run: prints B"));
    assert!(program("putchar", 65, 0, "") && program("absent", 65, 0, "; run: needs `@absent`"));
    assert!(
        !program("putchar", 66, 0, "") && !program("putchar", 65, 1, "") && !program("absent", 65, 0, "")
    );
    assert!(
        !program("putchar", 65, 0, "; run: returned") && !program("absent", 65, 0, "; run: needs `@other`")
    );
    Ok(())
}
