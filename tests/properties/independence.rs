//! A decision depends only on the code that it concerns.

use std::fmt::Write;

use fnspec::{Decision, Guard, Options, Report};

use crate::case::{Case, INTERPRETERS, RECORDS, SMALL};
use crate::judge::parse_input;
use crate::runner::{Checked, failure, for_all, require};

/// Many times the size of a generated program, with clones and vain trials of its own.
fn unrelated_code() -> String {
    let mut text = String::new();
    for number in 0..100 {
        let mut line = |line: &str| writeln!(text, "{line}").expect("writing to memory succeeds");
        line(&format!("define internal i32 @unrelated.work{number}(i32 %v0, i32 %k) {{"));
        let operation = if number % 2 == 0 { "udiv" } else { "xor" };
        for step in 0..80 {
            line(&format!("  %v{} = {operation} i32 %v{step}, %k", step + 1));
        }
        line("  ret i32 %v80\n}");
        line(&format!("define i32 @unrelated.user{number}(i32 %x) {{"));
        line(&format!("  %y = call i32 @unrelated.work{number}(i32 %x, i32 3)"));
        line(&format!("  %z = call i32 @unrelated.work{number}(i32 %y, i32 %x)\n  ret i32 %z\n}}"));
    }
    text
}

fn decided(input: &str, options: &Options) -> Checked<(Vec<Decision>, Vec<Guard>)> {
    let Report { mut decisions, guards, .. } =
        parse_input(input)?.optimize(options).map_err(|error| failure("optimizing succeeds", error))?;
    decisions.retain(|decision| !decision.function.starts_with("unrelated."));
    Ok((decisions, guards))
}

#[test]
fn unrelated_code_changes_no_decision() {
    let unrelated = unrelated_code();
    let property = |case: &Case| {
        // The growth is the one limit that the whole module shares.
        let (input, mut options) = (case.program.to_string(), case.options.clone());
        options.max_growth = None;
        let alone = decided(&input, &options)?;
        options.exports.extend(options.whole_program.then(|| "unrelated.user*".into()));
        let beside = decided(&format!("{input}\n{unrelated}"), &options)?;
        require(alone == beside, "unrelated code changes no decision", || {
            format!("{:#?}", alone.0.iter().zip(&beside.0).find(|(alone, beside)| alone != beside))
        })?;
        Ok(alone.0.iter().filter(|decision| decision.clone_name().is_some()).count())
    };
    let (mut programs, mut clones) = (0, 0);
    for family in [SMALL, RECORDS, INTERPRETERS] {
        for_all(15, family, property, |made| (programs, clones) = (programs + 1, clones + made));
    }
    assert!(programs < 45 || clones > programs, "{programs} programs have only {clones} clones");
}
