//! Takes any bytes through the parser and the verifier, and a valid module through `fmt` and the passes.

#![no_main]

use fnspec::{InputError, Module, OptimizeError, Options, Pass};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    match load(text) {
        Ok(module) => {
            check_formatting(&module);
            check_passes(module, &options_for(text));
        }
        Err(error) => drop(error.render("input.ll", true)),
    }
});

fn load(text: &[u8]) -> Result<Module, InputError> {
    let module = Module::parse(text)?;
    module.verify()?;
    Ok(module)
}

fn reload(output: &[u8]) -> Module {
    load(output).unwrap_or_else(|error| {
        panic!("the output is invalid: {error}\n{}", String::from_utf8_lossy(output));
    })
}

fn formatted(module: &Module) -> Vec<u8> {
    let mut text = Vec::new();
    module.write_formatted(&mut text).expect("memory can be written");
    text
}

fn check_formatting(module: &Module) {
    let once = formatted(module);
    let twice = formatted(&reload(&once));
    assert!(
        once == twice,
        "formatting again changes the text:\n{}\n; becomes\n{}",
        String::from_utf8_lossy(&once),
        String::from_utf8_lossy(&twice)
    );
}

fn check_passes(mut module: Module, options: &Options) {
    match module.optimize(options) {
        Ok(_) | Err(OptimizeError::NoEntryPoint) => {}
        Err(error) => panic!("{error}\n{options:?}"),
    }
    let mut output = Vec::new();
    module.write(&mut output).expect("memory can be written");
    reload(&output);
}

/// The length picks the options, so that every input is a plain `.ll` file.
fn options_for(text: &[u8]) -> Options {
    let bit = |index: u32| text.len() >> index & 1 == 1;
    let mut options = Options::default();
    options.verify_each = true;
    options.force = bit(0);
    options.whole_program = bit(1);
    options.max_clones = (bit(2) && bit(3)).then_some(1);
    if bit(4) && bit(5) {
        options.passes = Pass::ALL.iter().rev().copied().collect();
    }
    options
}
