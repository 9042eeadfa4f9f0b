//! Has glibc judge the interpreter's C library. Run with `cargo test --test libc -- --ignored`.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::Command;

use fnspec::{Datum, Ending, Entry, Interpreter, Module, Streams};
use itertools::Itertools;

#[track_caller]
fn succeed(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; see docs/testing.md"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The program must print the same natively and interpreted. Its source is its input.
fn check(name: &str) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/libc").join(name);
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    let clang = || {
        let mut command = Command::new("clang-22");
        command.args(["-w", "-fno-builtin"]).arg(&source);
        command
    };
    succeed(clang().args(["-lm", "-o"]).arg(&program));
    let expected = succeed(Command::new(&program).stdin(File::open(&source).unwrap()));

    let module = Module::parse(succeed(clang().args(["-S", "-emit-llvm", "-o", "-"]))).unwrap();
    let (input, mut printed) = (fs::read(&source).unwrap(), Vec::new());
    let (mut unread, mut error) = (&input[..], io::sink());
    let streams = Streams::new(&mut unread, &mut printed, &mut error);
    let run = Interpreter::default().run_with(&module, &Entry::main(), streams);
    assert!(matches!(run.ending, Ending::Returned(Some(Datum::Int(0))) | Ending::Exited(0)), "{run}");

    let lines = |text: &[u8]| {
        text.split(|&byte| byte == b'\n').map(|line| line.escape_ascii().to_string()).collect_vec()
    };
    let pairs = lines(&expected).into_iter().zip(lines(&printed));
    let mut changes = pairs.filter(|(a, b)| a != b).map(|(a, b)| format!("glibc: {a}\nours:  {b}")).take(40);
    assert!(printed == expected, "the outputs differ\n{}", changes.join("\n"));
}

macro_rules! programs {
    ($($name:ident)*) => {$(
        #[test]
        #[ignore = "needs clang-22 and glibc on x86-64"]
        fn $name() {
            check(concat!(stringify!($name), ".c"));
        }
    )*};
}

programs!(input math numbers printf utilities);
