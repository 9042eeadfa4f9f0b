//! The flags that steer the passes. The file tests read their options with this too.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use fnspec::{Options, Pass};

#[derive(Debug, clap::Args)]
pub struct PipelineArgs {
    /// Specialize wherever it is legal, whether or not it pays
    #[arg(long)]
    force: bool,

    /// The passes to run, separated by commas [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = pass_parser())]
    passes: Option<Vec<Pass>>,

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

    /// The most clones of any one function
    #[arg(long, value_name = "N")]
    max_clones: Option<u32>,

    /// How much the module may grow
    #[arg(long, value_name = "PERCENT")]
    max_growth: Option<u32>,

    /// Verify the module after each pass
    #[arg(long)]
    verify_each: bool,
}

pub fn pass_parser() -> impl TypedValueParser<Value = Pass> {
    PossibleValuesParser::new(Pass::ALL.iter().map(|pass| pass.name())).try_map(|name| name.parse::<Pass>())
}

impl PipelineArgs {
    /// Any `@FILE` among the exports is left for the caller to read.
    pub fn into_options(self) -> Options {
        let mut options = Options::default();
        options.force = self.force;
        options.whole_program = self.whole_program;
        options.exports = self.exports;
        options.always = self.always;
        options.never = self.never;
        options.allocators = self.allocators;
        options.max_clones = self.max_clones;
        options.max_growth = self.max_growth;
        options.verify_each = self.verify_each;
        if let Some(passes) = self.passes {
            options.passes = passes;
        }
        options
    }
}
