//! The options with which a linker reports on a link, and changes nothing in the output.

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
