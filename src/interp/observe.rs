//! A run that keeps all that the checker compares.

use super::api::summary;
use super::{Ending, Entry, Event, Interpreter, Limits, Memory, Placement, Pointer, Run, Streams, Val};
use crate::ir::Module;

/// How one of the checker's runs is set up.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub(crate) entry: &'a Entry,
    pub(crate) input: &'a [u8],
    pub(crate) limits: Limits,
    pub(crate) placement: Placement,
    /// The names of the variables to look at afterwards.
    pub(crate) visible: &'a [&'a [u8]],
}

/// All that the world outside could see of a run.
#[derive(Debug)]
pub(crate) struct Observation {
    pub(crate) is_main: bool,
    pub(crate) run: Run,
    pub(crate) result: Option<Val>,
    pub(crate) errors: Vec<u8>,
    pub(crate) unread_input: usize,
    pub(crate) events: Vec<Event>,
    pub(crate) memory: Memory,
    pub(crate) variables: Vec<(String, Pointer)>,
    /// Whether the run picked one of several results that LLVM allows.
    pub(crate) made_choice: bool,
}

impl Interpreter<'_> {
    pub(crate) fn observe(&self, module: &Module, setting: Setting<'_>) -> Observation {
        let (mut input, mut output, mut errors) = (setting.input, Vec::new(), Vec::new());
        let mut machine = self.machine(
            setting.limits,
            setting.placement,
            Streams { input: &mut input, output: &mut output, error: &mut errors },
        );
        (machine.events, machine.keeps_output) = (Some(Vec::new()), true);
        let mut result = self.load(&mut machine, module).and_then(|()| machine.run(setting.entry));
        let mut variables = Vec::new();
        if result.as_ref().err().is_none_or(|stop| matches!(*stop.0, Ending::Exited(_))) {
            match machine.visible_variables(setting.visible) {
                Ok(found) => variables = found,
                Err(stop) => result = Err(stop),
            }
        }
        let (run, result) = summary(&mut machine, result);
        let (memory, events, made_choice) =
            (machine.memory, machine.events.unwrap_or_default(), machine.made_choice);
        Observation {
            is_main: matches!(setting.entry, Entry::Main { .. }),
            run: Run { output, ..run },
            result,
            errors,
            unread_input: input.len(),
            events,
            memory,
            variables,
            made_choice,
        }
    }
}
