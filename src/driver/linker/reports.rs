//! The options with which a linker reports on a link, and changes nothing in the output.

use std::path::Path;

use itertools::Itertools;

use super::line::LinkerOption::{self, Switch, Valued};

/// These tell which files were read, and why.
pub const ON_INPUTS: &[LinkerOption] = &[
    Switch("t"),
    Switch("trace"),
    Valued("y"),
    Valued("trace-symbol"),
    Switch("verbose"),
    Valued("why-extract"),
    Valued("print-archive-stats"),
    Valued("reproduce"),
    Switch("warn-backrefs"),
];

/// These tell what the output holds.
pub const ON_OUTPUT: &[LinkerOption] = &[
    Switch("M"),
    Switch("print-map"),
    Valued("Map"),
    Switch("cref"),
    Switch("print-gc-sections"),
    Switch("print-icf-sections"),
    Switch("print-memory-usage"),
    Valued("print-symbol-order"),
    Valued("why-live"),
];

pub const DEPENDENCY_FILE: LinkerOption = Valued("dependency-file");

/// The files in a dependency file of GNU ld that still exist. Each has a rule of its own, and no escapes.
pub fn dependencies_in(rules: &str) -> impl Iterator<Item = &str> {
    rules.lines().filter_map(|rule| rule.strip_suffix(':')).unique().filter(|path| Path::new(path).is_file())
}
