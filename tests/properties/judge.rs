//! Takes a case through the passes, and checks what must hold of any result.

use fnspec::{Module, Options, Outcome, Pass, Report};

use crate::case::Case;
use crate::runner::{Checked, failure};
use crate::{behaviour, clones};

pub fn parse(text: &str, property: &'static str) -> Checked<Module> {
    let refused = |error| failure(property, format!("{error}\n{text}"));
    let module = Module::parse(text).map_err(refused)?;
    module.verify().map_err(refused)?;
    Ok(module)
}

pub fn parse_input(text: &str) -> Checked<Module> {
    parse(text, "the generated program is valid")
}

pub fn formatted(module: &Module) -> String {
    let mut text = Vec::new();
    module.write_formatted(&mut text).expect("writing to memory succeeds");
    String::from_utf8(text).expect("generated programs are ASCII")
}

/// What came of one case.
pub struct Outcomes {
    pub output: String,
    pub lines: usize,
    pub clones: usize,
    pub redirected_calls: usize,
}

/// Optimizes a case, and judges the result as it is read back from its text.
pub fn optimize_and_judge(case: &Case, options: &Options) -> Checked<Outcomes> {
    let input = case.program.to_string();
    let (before, mut module) = (parse_input(&input)?, parse_input(&input)?);
    let mut specialized = Vec::new();
    let report = module.optimize_observed(options, |pass, module| {
        specialized.extend((pass == Pass::Specialize).then(|| module.to_string()));
    });
    let report = report.map_err(|error| failure("each pass leaves valid IR", error))?;

    let is_printed = options.passes.last() == Some(&Pass::Specialize);
    let output = specialized.last().filter(|_| is_printed).cloned().unwrap_or_else(|| module.to_string());
    let after = parse(&output, "the output reads back as valid IR")?;
    behaviour::compare(&before, &after, case.inputs)?;
    let redirected_calls = match &specialized[..] {
        [text] => clones::check(&input, text, &report_of_specializer(&input, options)?, options.force)?,
        _ => 0,
    };
    if options.passes.ends_with(&[Pass::Specialize, Pass::Shrink]) && specialized.len() == 1 {
        clones::check_survivors(&output, &report)?;
    }
    Ok(Outcomes { output, lines: input.lines().count(), clones: count_clones(&report), redirected_calls })
}

/// The report as it stands before `shrink` merges any clones.
fn report_of_specializer(input: &str, options: &Options) -> Checked<Report> {
    let mut options = options.clone();
    while options.passes.pop_if(|pass| *pass != Pass::Specialize).is_some() {}
    parse_input(input)?.optimize(&options).map_err(|error| failure("optimizing succeeds", error))
}

fn count_clones(report: &Report) -> usize {
    report.decisions.iter().filter(|decision| matches!(decision.outcome, Outcome::Cloned { .. })).count()
}
