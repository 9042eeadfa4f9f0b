//! Modules from text that a test knows to be valid.

use fnspec::Module;

#[track_caller]
pub fn parse(text: &str) -> Module {
    let module = Module::parse(text).and_then(|module| module.verify().map(|()| module));
    module.unwrap_or_else(|error| panic!("{}", error.render("test", false)))
}
