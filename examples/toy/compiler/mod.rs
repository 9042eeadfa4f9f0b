//! From source text to an optimized module. The parts are listed in the order to read them.

mod syntax;

mod lexer;

mod parser;

mod values;

mod runtime;

mod lower;

use fnspec::{Module, Options, Pass};

/// Without `specialize` the other passes still run, so that a comparison shows only what clones gain.
pub fn compile(source: &str, specialize: bool) -> syntax::Result<Module> {
    let mut module = lower::lower(&parser::parse(source)?)?;
    let mut options = Options::default();
    options.whole_program = true;
    // The interpreter does not optimize.
    options.passes.push(Pass::Inline);
    options.passes.retain(|&pass| specialize || pass != Pass::Specialize);
    module.optimize(&options).expect("a built module is valid, and this one has a `main`");
    Ok(module)
}
