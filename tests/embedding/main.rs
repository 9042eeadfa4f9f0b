//! What a compiler writer uses beside the builder: requests, linking, promises and the JIT.

#[path = "../../examples/tutorial/assembler.rs"]
mod assembler;
mod builder;
#[path = "../common/folder.rs"]
mod folder;
#[path = "../../examples/tutorial/interpreter.rs"]
mod interpreter;
mod jit;
mod linking;
mod requests;

use fnspec::{Datum, Ending, Entry, Interpreter, Module};

#[track_caller]
fn parse(text: &str) -> Module {
    Module::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// What a function without parameters returns, once the module has been read back from its text.
#[track_caller]
fn result_of(module: &Module, name: &str) -> i128 {
    let module = parse(&module.to_string());
    let run = Interpreter::default().run(&module, &Entry::Function { name: name.into(), args: Vec::new() });
    let Ending::Returned(Some(Datum::Int(result))) = run.ending else { panic!("{run}\n{module}") };
    result
}

/// The text of a definition.
#[track_caller]
fn definition(module: &Module, name: &str) -> String {
    let text = module.to_string();
    let mut functions = text.split("define ").skip(1);
    let found =
        functions.find(|it| it.lines().next().is_some_and(|header| header.contains(&format!("@{name}("))));
    found.and_then(|it| it.split("\n}").next()).unwrap_or_else(|| panic!("no {name} in\n{text}")).to_owned()
}
