//! The flags that steer the passes. The file tests read their options with this too.

#[path = "requests.rs"]
mod requests;

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use fnspec::{Options, Pass, Request};

#[derive(Debug, clap::Args)]
pub struct PipelineArgs {
    /// Specialize wherever it is legal, whether or not it pays
    #[arg(long)]
    force: bool,

    /// The passes to run, separated by commas [default: all but `inline`]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = pass_parser())]
    passes: Option<Vec<Pass>>,

    /// Run the pass `inline` last, for a back end that does not optimize
    #[arg(long)]
    inline: bool,

    /// Make a clone: `[NAME=]FUNCTION(ARGUMENT, ...)`, each `_`, a number, `@FUNCTION` or `file:PATH`
    #[arg(long = "request", value_name = "CALL", value_parser = requests::parse)]
    requests: Vec<Request>,

    /// Assume that nothing outside uses the module's symbols, except `main` and the exports
    #[arg(long)]
    pub whole_program: bool,

    /// A function or variable that stays visible: a name, a glob, or @FILE with one a line
    #[arg(long = "export", value_name = "NAME")]
    exports: Vec<String>,

    /// Clone this function whether or not it pays: a symbol, a demangled name or a glob
    #[arg(long, value_name = "NAME")]
    always: Vec<String>,

    /// Never clone this function
    #[arg(long, value_name = "NAME")]
    never: Vec<String>,

    /// A function of your runtime that returns a fresh object, such as a closure
    #[arg(long = "allocator", value_name = "NAME")]
    allocators: Vec<String>,

    /// A variable that one store in the module writes, before any load
    #[arg(long, value_name = "NAME")]
    written_once: Vec<String>,

    /// A function of your runtime that neither keeps nor writes through its pointer arguments
    #[arg(long = "borrower", value_name = "NAME")]
    borrowers: Vec<String>,

    /// The most clones of any one function
    #[arg(long, value_name = "N")]
    max_clones: Option<u32>,

    /// How much the module may grow
    #[arg(long, value_name = "PERCENT")]
    max_growth: Option<u32>,

    /// Make the program record a profile into this folder, in a new file for each run
    #[arg(long, value_name = "DIR", conflicts_with = "profile_use")]
    profile_generate: Option<PathBuf>,

    /// Specialize by a profile, or by all those in a folder
    #[arg(long, value_name = "PATH")]
    pub profile_use: Vec<PathBuf>,

    /// Record and use nothing of this function
    #[arg(long, value_name = "NAME")]
    profile_exclude: Vec<String>,

    /// Verify the module after each pass
    #[arg(long)]
    verify_each: bool,
}

pub fn pass_parser() -> impl TypedValueParser<Value = Pass> {
    PossibleValuesParser::new(Pass::ALL.iter().chain(Pass::OPTIONAL).map(|pass| pass.name()))
        .try_map(|name| name.parse::<Pass>())
}

impl PipelineArgs {
    /// Takes a pass out of the default list. A list that the user gave stays as it is.
    pub fn omit_by_default(&mut self, omitted: Pass) {
        self.passes
            .get_or_insert_with(|| Pass::ALL.iter().copied().filter(|&pass| pass != omitted).collect());
    }

    /// The profiles, and any `@FILE` among the exports, are left for the caller to read.
    #[deny(unused_variables)]
    pub fn into_options(self) -> Options {
        // Each flag goes into `Options`, all of which the cache's key covers. No `..`, so that none is missed.
        let Self {
            force,
            passes,
            inline,
            requests,
            written_once,
            borrowers,
            whole_program,
            exports,
            always,
            never,
            allocators,
            max_clones,
            max_growth,
            profile_generate,
            profile_use: _,
            profile_exclude,
            verify_each,
        } = self;
        let mut options = Options::default();
        options.force = force;
        options.whole_program = whole_program;
        options.exports = exports;
        options.always = always;
        options.never = never;
        options.allocators = allocators;
        options.max_clones = max_clones;
        options.max_growth = max_growth;
        options.profile_generate = profile_generate;
        options.profile_exclude = profile_exclude;
        options.verify_each = verify_each;
        if let Some(passes) = passes {
            options.passes = passes;
        }
        options.passes.extend(inline.then_some(Pass::Inline));
        (options.requests, options.written_once, options.borrowers) = (requests, written_once, borrowers);
        options
    }
}
