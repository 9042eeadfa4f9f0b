//! Runs two modules and compares what they do.
//!
//! AFTER must refine BEFORE: do the same wherever BEFORE is defined. A run in which BEFORE has
//! undefined behaviour therefore says nothing, and one that stops early says only that what the two
//! did so far must match.

mod compare;
mod inputs;
mod memory;
mod verdict;

use itertools::Itertools;
pub use verdict::{CheckOptions, Difference, Doubt, Summary, Verdict};

use crate::interp::{Datum, Ending, Entry, Interpreter, Limits, Placement, Setting};
use crate::ir::{Context, GlobalId, Linkage, Module};

/// A function that is run on many inputs gets this much less fuel for each than `main` does.
const FUEL_SHARE: u64 = 10_000;
const LEAST_FUEL: u64 = 10_000;

/// What one pair of runs shows.
enum Finding {
    Same,
    Different(String),
    /// BEFORE has undefined behaviour.
    Nothing(String),
    /// BEFORE reached a limit. Other inputs may do better.
    Undecided(String),
    /// A difference may be hiding here, whatever other inputs show.
    Blind(String),
}

impl Interpreter<'_> {
    /// Compares results, output, calls to host functions and visible memory.
    ///
    /// It runs `main`, and each function with scalar parameters that both modules export.
    ///
    /// ```
    /// use fnspec::{CheckOptions, Interpreter, Module, Verdict};
    ///
    /// let halving = |how| Module::parse(format!("define i8 @f(i8 %x) {{ %r = {how} ret i8 %r }}"));
    /// let (before, after) = (halving("sdiv i8 %x, 2")?, halving("ashr i8 %x, 1")?);
    /// let Verdict::Differ(difference) = Interpreter::default().check(&before, &after, &CheckOptions::default()) else {
    ///     panic!("they round negative numbers differently");
    /// };
    /// assert_eq!(difference.inputs, [fnspec::Datum::Int(-1)]);
    /// # Ok::<(), fnspec::InputError>(())
    /// ```
    pub fn check(&self, before: &Module, after: &Module, options: &CheckOptions) -> Verdict {
        if let Some(error) = [before, after].into_iter().find_map(|module| module.verify_once().err()) {
            return Verdict::Inconclusive(Doubt { reason: Ending::Invalid(error).to_string() });
        }
        let is_state = |&id: &GlobalId| {
            before.context[before.context.aliasee(id)].as_variable().is_some()
                && counterpart(&before.context, id, &after.context).is_some()
        };
        let visible = before.globals().filter(is_state).map(|id| before.context.name_of(id)).collect_vec();
        let mut checker = Checker {
            interpreter: self,
            before,
            after,
            options,
            visible,
            summary: Summary::default(),
            doubt: if options.whole_program { None } else { lost_export(before, after) },
            vacuous: None,
        };
        // `main` comes first, as its differences matter most.
        let functions = before
            .globals()
            .filter(|&id| before.bodies.contains_key(before.context.aliasee(id)))
            .sorted_by_key(|&id| before.context.name_of(id) != b"main");
        for function in functions {
            if let Err(difference) = checker.check_function(function) {
                return Verdict::Differ(difference);
            }
        }
        let nothing = || {
            checker.vacuous.unwrap_or_else(|| {
                "there is no `main`, and no function with scalar parameters that both modules export"
                    .to_owned()
            })
        };
        match checker.doubt {
            Some(reason) => Verdict::Inconclusive(Doubt { reason }),
            None if checker.summary.runs == 0 => {
                Verdict::Inconclusive(Doubt { reason: format!("nothing was compared: {}", nothing()) })
            }
            None => Verdict::Agree(checker.summary),
        }
    }
}

fn is_exported(context: &Context, id: GlobalId) -> bool {
    let global = &context[id];
    !global.is_declaration()
        && !global.linkage.is_local()
        && !matches!(global.linkage, Linkage::AvailableExternally | Linkage::Appending)
        && !context.name_of(id).is_empty()
}

/// The global of the same name in `other`, if both modules export it.
fn counterpart(context: &Context, id: GlobalId, other: &Context) -> Option<GlobalId> {
    is_exported(context, id)
        .then(|| other.global_named(context.name_of(id)))
        .flatten()
        .filter(|&id| is_exported(other, id))
}

/// A program may hide whatever `main` does not need, but a library's users would miss it.
fn lost_export(before: &Module, after: &Module) -> Option<String> {
    let context = &before.context;
    let is_program = context.global_named(b"main").is_some_and(|main| before.bodies.contains_key(main));
    let is_lost = |&id: &GlobalId| {
        is_exported(context, id)
            && !matches!(context[id].linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr)
            && counterpart(context, id, &after.context).is_none()
    };
    let lost = before.globals().filter(|_| !is_program).find(is_lost)?;
    Some(format!("BEFORE exports `@{}`, and AFTER does not", context.display_name(lost).escape_debug()))
}

struct Checker<'a> {
    interpreter: &'a Interpreter<'a>,
    before: &'a Module,
    after: &'a Module,
    options: &'a CheckOptions,
    visible: Vec<&'a [u8]>,
    summary: Summary,
    /// The first reason that the modules cannot be said to agree.
    doubt: Option<String>,
    /// The first function that compared nothing, and why.
    vacuous: Option<String>,
}

impl Checker<'_> {
    fn check_function(&mut self, function: GlobalId) -> Result<(), Difference> {
        let context = &self.before.context;
        let name = context.display_name(function);
        let is_main = name == "main";
        let entries = if is_main {
            vec![Entry::Main { args: self.options.args.clone() }]
        } else if !is_exported(context, function) {
            return Ok(());
        } else {
            // An entry is named by a string, which not every name is.
            let other = counterpart(context, function, &self.after.context)
                .filter(|_| name.as_bytes() == context.name_of(function));
            let bodies = other
                .and_then(|other| self.after.bodies.get(self.after.context.aliasee(other)))
                .map(|other| {
                    [
                        (&**context, &self.before.bodies[context.aliasee(function)]),
                        (&*self.after.context, other),
                    ]
                });
            let Some(inputs) = bodies.and_then(|bodies| inputs::for_function(bodies, &name, self.options))
            else {
                self.summary.skipped.push(name);
                return Ok(());
            };
            inputs.into_iter().map(|args| Entry::Function { name: name.clone(), args }).collect()
        };

        let (mut runs, mut undecided, mut undefined) = (0, None, None);
        for entry in &entries {
            let inputs: &[Datum] = if let Entry::Function { args, .. } = entry { args } else { &[] };
            let about = |reason| Some(format!("{}: {reason}", verdict::call_text(&name, inputs)));
            match self.check_entry(entry) {
                Finding::Same => runs += 1,
                Finding::Different(description) => {
                    return Err(Difference { function: name, inputs: inputs.to_vec(), description });
                }
                Finding::Nothing(reason) => undefined = undefined.or_else(|| about(reason)),
                Finding::Undecided(reason) => undecided = undecided.or_else(|| about(reason)),
                Finding::Blind(reason) => self.doubt = self.doubt.take().or_else(|| about(reason)),
            }
        }
        self.summary.runs += runs;
        if runs > 0 {
            self.summary.functions += 1;
        } else if is_main || undecided.is_some() {
            self.doubt = self.doubt.take().or(undecided).or(undefined);
        } else {
            // A function that needs `main` to set things up can only be checked through it.
            self.vacuous = self.vacuous.take().or(undefined);
            self.summary.skipped.push(name);
        }
        Ok(())
    }

    fn check_entry(&self, entry: &Entry) -> Finding {
        let (mut limits, mut input) = (self.interpreter.limits, &self.options.input[..]);
        if !matches!(entry, Entry::Main { .. }) {
            (limits.fuel, input) = ((limits.fuel / FUEL_SHARE).max(LEAST_FUEL).min(limits.fuel), &[]);
        }
        let setting = Setting { entry, input, limits, placement: Placement::Upwards, visible: &self.visible };
        let before = self.interpreter.observe(self.before, setting);
        if let Ending::UndefinedBehaviour(_) = before.run.ending {
            return Finding::Nothing(format!("BEFORE has {}", before.run));
        }
        // AFTER may take more steps, but need not run to the limit once BEFORE has long ended.
        let fuel = match before.run.ending {
            Ending::OutOfFuel => limits.fuel,
            _ => before
                .run
                .steps
                .saturating_mul(100)
                .saturating_add(1_000_000)
                .min(limits.fuel.saturating_mul(2)),
        };
        let after =
            self.interpreter.observe(self.after, Setting { limits: Limits { fuel, ..limits }, ..setting });
        let Some(difference) = compare::difference(&before, &after) else {
            return match before.run.ending {
                Ending::OutOfFuel | Ending::TooDeep | Ending::OutOfMemory => {
                    Finding::Undecided(format!("in BEFORE: {}", before.run))
                }
                _ if !compare::has_ended(&before) => Finding::Blind(format!("in BEFORE: {}", before.run)),
                _ if !compare::has_ended(&after) => Finding::Blind(format!("in AFTER: {}", after.run)),
                _ => Finding::Same,
            };
        };
        // The difference counts only if BEFORE could not have done otherwise.
        let again =
            self.interpreter.observe(self.before, Setting { placement: Placement::Downwards, ..setting });
        if compare::difference(&before, &again).is_some() {
            Finding::Blind(format!(
                "{difference}, but BEFORE depends on addresses, undefined bits or other unspecified results"
            ))
        } else if before.made_choice {
            Finding::Blind(format!(
                "{difference}, but BEFORE has a step, such as `freeze` or fast math, with several allowed results"
            ))
        } else {
            Finding::Different(difference)
        }
    }
}
