//! Each option that the published report offers as a remedy removes what it is offered for.

use std::collections::BTreeMap;

use fnspec::{Options, Pass};
use itertools::Itertools;
use serde_json::Value;

use crate::case::{Case, INTERPRETERS, RECORDS, SMALL};
use crate::judge::parse_input;
use crate::runner::{Checked, failure, for_all, require};

/// For the remedies that say to raise a limit, and know no value that suffices.
const AMPLE_CLONES: u32 = 1_000;
const AMPLE_GROWTH: u32 = 1_000_000;

/// A refusal, or an operand that is not constant.
#[derive(Debug, PartialEq, Eq)]
struct Complaint {
    function: String,
    /// The signature, or the operand and its call.
    subject: String,
    /// The codes of the reason, and of the loss behind it.
    codes: String,
    /// The options in the remedy, each as it is written there.
    options: Vec<String>,
}

fn complaints(input: &str, options: &Options) -> Checked<Vec<Complaint>> {
    let report = parse_input(input)?
        .optimize(options)
        .map_err(|error| failure("a remedy is a valid option", error))?;
    let mut json = Vec::new();
    report.write_json(&mut json).expect("writing to memory succeeds");
    let json: Value = serde_json::from_slice(&json).expect("the report is JSON");
    let list = |value: &Value| value.as_array().cloned().expect("it is a list");
    let mut complaints = Vec::new();
    for function in list(&json["functions"]) {
        let complaint = |subject: String, reason: &Value, loss: &Value| Complaint {
            function: function["name"].as_str().expect("a function has a name").into(),
            subject,
            codes: [reason, loss].iter().filter_map(|reason| reason["code"].as_str()).join(" "),
            options: options_in(reason["remedy"].as_str().unwrap_or_default()),
        };
        for decision in list(&function["decisions"]).iter().filter(|decision| !decision["refusal"].is_null())
        {
            complaints.push(complaint(decision["bindings"].to_string(), &decision["refusal"], &Value::Null));
        }
        for unknown in [list(&function["unknown_arguments"]), list(&function["unknown_targets"])].concat() {
            let subject =
                format!("{} at {} from {}", unknown["parameter"], unknown["site"], unknown["origin"]);
            complaints.push(complaint(subject, &unknown["reason"], &unknown["loss"]["reason"]));
        }
    }
    Ok(complaints)
}

fn options_in(remedy: &str) -> Vec<String> {
    remedy.split('`').skip(1).step_by(2).filter(|quoted| quoted.starts_with("--")).map(Into::into).collect()
}

/// The options as a user changes them who follows a remedy for `function`.
fn follow(remedy: &[String], function: &str, mut options: Options) -> Options {
    for option in remedy {
        let (flag, value) =
            option.split_once([' ', '=']).map_or((&**option, None), |(flag, value)| (flag, Some(value)));
        let name =
            || shlex::split(value.expect("the option has a value")).expect("the value is quoted").concat();
        let number = value.and_then(|value| value.parse().ok());
        match flag {
            "--always" => options.always.push(name()),
            "--allocator" => options.allocators.push(name()),
            "--never" => options.never.retain(|never| never != function),
            "--whole-program" => options.whole_program = true,
            "--max-clones" => options.max_clones = number.or(Some(AMPLE_CLONES)),
            "--max-growth" => options.max_growth = number.or(Some(AMPLE_GROWTH)),
            _ => panic!("a remedy offers `{option}`, which this test cannot follow"),
        }
    }
    options
}

/// The case, changed so that there is something to remedy: `malloc` may have another name, and a function
/// may be barred from cloning.
fn with_obstacles(case: &Case) -> (String, Options) {
    let (mut input, mut options) = (case.program.to_string(), case.options.clone());
    (options.explain, options.passes) = (true, Pass::ALL.to_vec());
    options.force &= case.inputs.is_multiple_of(3);
    if case.inputs.is_multiple_of(2) {
        input =
            input.replace("noalias i8* @malloc", "i8* @malloc").replace("noalias ptr @malloc", "ptr @malloc");
        input = input.replace("@malloc", "@obtain");
    }
    if case.inputs.is_multiple_of(5) {
        let headers = input.lines().filter(|line| line.starts_with("define"));
        let names = headers.filter_map(|header| Some(header.split_once('@')?.1.split_once('(')?.0));
        options.never = names.filter(|name| !name.starts_with('"')).step_by(2).map(Into::into).collect();
    }
    (input, options)
}

/// Returns the options that were followed.
fn remedies_work(case: &Case) -> Checked<Vec<String>> {
    let (input, options) = with_obstacles(case);
    let before = complaints(&input, &options)?;
    let offers = before.iter().filter(|complaint| !complaint.options.is_empty());
    let offers =
        offers.map(|complaint| ((&complaint.function, &complaint.options), complaint)).into_group_map();
    let mut followed = Vec::new();
    for ((function, remedy), offered_for) in offers.into_iter().sorted_by_key(|&(offer, _)| offer) {
        let after = complaints(&input, &follow(remedy, function, options.clone()))?;
        for old in offered_for {
            let is_same = |new: &&Complaint| {
                (&new.function, &new.subject, &new.codes) == (&old.function, &old.subject, &old.codes)
            };
            // An allocator is offered for one call on a trail, which may then go on to the same kind of end.
            let is_allocator = remedy[0].starts_with("--allocator");
            let stays = after.iter().filter(is_same).any(|new| !is_allocator || new.options == old.options);
            require(!stays, "a remedy removes its refusal", || {
                format!("{old:#?}\nwith {options:?}\n{input}")
            })?;
        }
        followed.extend(remedy.iter().filter_map(|option| Some(option.split([' ', '=']).next()?.to_owned())));
    }
    Ok(followed)
}

#[test]
fn each_option_that_is_offered_as_a_remedy_works() {
    let (mut programs, mut counts) = (0, BTreeMap::<String, usize>::new());
    for (count, family) in [(150, SMALL), (60, RECORDS), (30, INTERPRETERS)] {
        for_all(count, family, remedies_work, |followed| {
            programs += 1;
            for option in followed {
                *counts.entry(option).or_default() += 1;
            }
        });
    }
    println!("{programs} programs: {counts:?}");
    for option in ["--always", "--allocator", "--max-clones", "--max-growth", "--never", "--whole-program"] {
        assert!(programs < 200 || counts.contains_key(option), "no remedy offers {option}");
    }
}
