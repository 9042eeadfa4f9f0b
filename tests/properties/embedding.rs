//! Requests, linking, inlining and the JIT, each against the reference interpreter.

#![allow(unsafe_code, reason = "it calls native code")]

use std::cell::RefCell;
use std::ffi::c_char;

use fnspec::jit::{Jit, JitError};
use fnspec::{Argument, Ending, Entry, Interpreter, Module, Options, Pass, Refusal};
use itertools::Itertools;

use crate::behaviour;
use crate::case::{Case, HEAPS, IDIOMS, INTERPRETERS, RECORDS, SMALL};
use crate::judge::{parse, parse_input};
use crate::runner::{Checked, failure, for_all, require};

thread_local!(static PRINTED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

/// Stands for `printf`. A variadic call has its integers and its floats in the registers that these parameters have.
extern "C" fn print(format: *const c_char, a: u64, b: u64, c: u64, x: f64, y: f64) -> i32 {
    let mut text = [0u8; 512];
    // SAFETY: the format is the program's own, and none of those has more arguments than these.
    let length = unsafe { libc::snprintf(text.as_mut_ptr().cast(), text.len(), format, a, b, c, x, y) };
    PRINTED.with_borrow_mut(|printed| printed.extend(&text[..length as usize]));
    length
}

extern "C" fn put(byte: i32) -> i32 {
    PRINTED.with_borrow_mut(|printed| printed.push(byte as u8));
    byte & 0xff
}

/// Whether the JIT covers the module.
fn runs_natively(module: &Module, expected: &[u8]) -> Checked<bool> {
    // No program throws, so the personality is never called.
    let code = match Jit::new()
        .symbol("__gxx_personality_v0", std::ptr::null())
        .symbol("printf", print as *const u8)
        .symbol("putchar", put as *const u8)
        .compile_function(module, "main")
    {
        Ok(code) => code,
        Err(JitError::Unsupported { .. }) => return Ok(false),
        Err(error) => return Err(failure("the JIT compiles it or refuses it by name", error)),
    };
    let name = c"program".as_ptr();
    // SAFETY: the interpreter has run it to its end with these arguments, and has found no undefined behaviour.
    unsafe {
        std::mem::transmute::<*const u8, extern "C" fn(i32, *const *const c_char) -> i32>(
            code.address("main").unwrap(),
        )(1, [name, std::ptr::null()].as_ptr())
    };
    let printed = PRINTED.take();
    require(printed == expected, "native code prints the same", || {
        format!("{}\nand not\n{}\n{module}", printed.escape_ascii(), expected.escape_ascii())
    })?;
    Ok(true)
}

#[test]
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
fn the_jit_runs_programs_as_the_interpreter_does() {
    let property = |case: &Case| {
        let mut module = parse_input(&case.program.to_string())?;
        let run = behaviour::run(&module)?;
        // `exit` would end this process.
        if !matches!(run.ending, Ending::Returned(_)) {
            return Ok(0);
        }
        let before = runs_natively(&module, &run.output)?;
        module.optimize(&case.options).map_err(|error| failure("each pass leaves valid IR", error))?;
        Ok(usize::from(before) + usize::from(runs_natively(&module, &run.output)?))
    };
    for (count, family) in [(60, SMALL), (10, RECORDS), (10, HEAPS), (8, INTERPRETERS), (8, IDIOMS)] {
        let (mut programs, mut compiled) = (0, 0);
        for_all(count, family, property, |it| (programs, compiled) = (programs + 2, compiled + it));
        println!("{family:?}: {compiled} of {programs} are compiled");
        assert!(
            programs < 16 || compiled > programs / 8,
            "{family:?}: only {compiled} of {programs} are compiled"
        );
    }
}

#[test]
fn inlining_last_preserves_behaviour() {
    let property = |case: &Case| {
        let (before, mut options) = (parse_input(&case.program.to_string())?, case.options.clone());
        options.passes.push(Pass::Inline);
        let mut module = before.clone();
        let report =
            module.optimize(&options).map_err(|error| failure("each pass leaves valid IR", error))?;
        behaviour::compare(
            &before,
            &parse(&module.to_string(), "the output reads back as valid IR")?,
            case.inputs,
        )?;
        Ok(report.inlined > 0)
    };
    let (mut programs, mut inlined) = (0, 0);
    for (count, family) in [(60, SMALL), (15, RECORDS), (15, HEAPS), (8, IDIOMS)] {
        for_all(count, family, property, |it| {
            (programs, inlined) = (programs + 1, inlined + usize::from(it))
        });
    }
    assert!(programs < 50 || inlined > programs / 2, "only {inlined} of {programs} have a call inlined");
}

/// Each direct call asks for a clone for its integer constants, and then calls that.
#[test]
fn a_requested_clone_can_stand_in_for_its_original() {
    let property = |case: &Case| {
        let input = case.program.to_string();
        let (before, mut module) = (parse_input(&input)?, parse_input(&input)?);
        let mut redirected = Vec::new();
        for line in
            input.lines().filter(|line| line.contains("\"site\"=") && !line.contains("musttail")).take(3)
        {
            let Some((callee, rest)) = line
                .split_once(" @")
                .and_then(|(head, rest)| rest.split_once('(').filter(|_| !head.contains('(')))
            else {
                continue;
            };
            let args = rest.rsplit_once(')').map_or("", |it| it.0);
            let known = |arg: &str| match arg.rsplit(' ').next().and_then(|it| it.parse().ok()) {
                Some(number) if arg.starts_with('i') => Argument::Int(number),
                _ => Argument::Unknown,
            };
            match module.specialize(
                callee,
                &args.split(", ").filter(|_| !args.contains(['(', '{', '['])).map(known).collect_vec(),
            ) {
                Ok(clone) => redirected
                    .push((line, line.replacen(&format!(" @{callee}("), &format!(" @{}(", clone.name), 1))),
                Err(Refusal::Invalid(error)) => return Err(failure("a request leaves valid IR", error)),
                Err(_) => {}
            }
        }
        let text = module.to_string();
        require(text.starts_with(input.trim_end()), "a request leaves the rest as it was", || text.clone())?;
        let rest = &text[input.trim_end().len()..];
        let calls =
            redirected.iter().fold(input.trim_end().to_owned(), |text, (old, new)| text.replace(old, new));
        behaviour::compare(
            &before,
            &parse(&(calls + rest), "the output reads back as valid IR")?,
            case.inputs,
        )?;
        Ok(redirected.len())
    };
    let (mut programs, mut clones) = (0, 0);
    for_all(100, SMALL, property, |it| (programs, clones) = (programs + 1, clones + it));
    assert!(programs < 50 || clones > programs / 2, "only {clones} clones for {programs} programs");
}

#[test]
fn two_linked_programs_each_run_as_before() {
    let property = |case: &Case| {
        let texts = [case.program.to_string(), Case::new(RECORDS, case.inputs).program.to_string()];
        let mut modules = Vec::new();
        for (text, name) in texts.iter().zip(["first", "second"]) {
            let (mut module, mut options) =
                (parse_input(&text.replace("@main(", &format!("@{name}(")))?, Options::default());
            (options.passes, options.whole_program, options.exports) = (Vec::new(), true, vec![name.into()]);
            module.optimize(&options).map_err(|error| failure("its symbols can be hidden", error))?;
            modules.push(module);
        }
        let mut linked = modules[0].clone();
        match linked.link(&modules[1]) {
            Err(fnspec::LinkError::Incompatible(_)) => return Ok(false),
            other => other.map_err(|error| failure("they link", error))?,
        }
        for (text, name) in texts.iter().zip(["first", "second"]) {
            let renamed =
                parse(&linked.to_string().replace(&format!("@{name}("), "@main("), "the result is valid")?;
            let (run, expected) =
                (Interpreter::default().run(&renamed, &Entry::main()), behaviour::run(&parse_input(text)?)?);
            require(
                (&run.ending, &run.output) == (&expected.ending, &expected.output),
                "each runs as before",
                || run.to_string(),
            )?;
        }
        Ok(true)
    };
    let (mut pairs, mut linked) = (0, 0);
    for_all(20, SMALL, property, |it| (pairs, linked) = (pairs + 1, linked + usize::from(it)));
    assert!(pairs < 20 || linked > pairs / 3, "only {linked} of {pairs} pairs are for one target");
}
