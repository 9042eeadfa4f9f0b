//! Write an interpreter, get a compiler. `docs/tutorial.md` walks through this.

mod assembler;
mod interpreter;

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use fnspec::Argument;
use fnspec::jit::Jit;

type Run = unsafe extern "C" fn(code: *const u8, input: i64) -> i64;

fn main() -> ExitCode {
    run().map_or_else(|error| (eprintln!("error: {error}"), ExitCode::FAILURE).1, |()| ExitCode::SUCCESS)
}

#[allow(unsafe_code, reason = "it calls native code")]
fn run() -> Result<(), Box<dyn Error>> {
    let [_, path, input] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give a program and a number, as in `examples/tutorial/collatz.asm 100000`".into());
    };
    let source = std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    let (code, input) = (assembler::assemble(&source)?, input.parse()?);

    let mut module = interpreter::build()?;
    let clone = module.specialize("run", &[Argument::Bytes(code.clone()), Argument::Unknown])?;
    let native = Jit::new().compile(&module)?;

    for (label, name) in [("interpreted", "run"), ("specialized", &clone.name)] {
        let (address, start) = (native.address(name).ok_or("the function is missing")?, Instant::now());
        // SAFETY: both functions have this type, the clone gets the bytes that it was made for, and no program leaves its code.
        let result = unsafe { std::mem::transmute::<*const u8, Run>(address)(code.as_ptr(), input) };
        println!("{label}: {result} in {:.1?}", start.elapsed());
    }
    Ok(())
}
