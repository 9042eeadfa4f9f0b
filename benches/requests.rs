//! Measures requests and the JIT, as ratios within one run. `docs/performance.md` describes the method.

#[path = "../examples/tutorial/assembler.rs"]
mod assembler;
#[path = "../examples/tutorial/interpreter.rs"]
mod interpreter;

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};
use std::time::Instant;

use fnspec::jit::Jit;
use fnspec::{Argument, Module, Options};

const COLLATZ: &str = include_str!("../examples/tutorial/collatz.asm");
const RUNS: usize = 15;

/// The least time of `work`, in seconds, on what `prepare` has made.
fn least<T>(prepare: impl Fn() -> T, work: impl Fn(&mut T)) -> f64 {
    let time = |_| {
        let (mut input, start) = (prepare(), Instant::now());
        work(&mut input);
        start.elapsed().as_secs_f64()
    };
    (0..RUNS).map(time).fold(f64::INFINITY, f64::min)
}

fn arguments(code: &[u8]) -> [Argument; 2] {
    [Argument::Bytes(code.to_vec()), Argument::Unknown]
}

#[allow(unsafe_code, reason = "it calls native code")]
fn native_speedup() -> f64 {
    let (mut module, code) = (interpreter::build().unwrap(), assembler::assemble(COLLATZ).unwrap());
    let clone = module.specialize("run", &arguments(&code)).unwrap();
    let native = Jit::new().compile(&module).unwrap();
    let [general, special] = ["run", &clone.name].map(|name| {
        // SAFETY: both have this type, and `native` outlives the calls.
        let run: extern "C" fn(*const u8, i64) -> i64 =
            unsafe { std::mem::transmute(native.address(name).unwrap()) };
        least(|| (), |()| assert_eq!(run(code.as_ptr(), 10_000), 849_666))
    });
    general / special
}

/// Loops in a row, of 1,024 bytes in all.
fn kilobyte() -> Vec<u8> {
    let mut source = String::from("get 0\n");
    for part in 0..30 {
        let counted = "get 2\npush 1\nsub\nset 2";
        let mixed = format!("get 1\npush {part}\nmul\nget 2\nxor\nset 1");
        let _ = writeln!(
            source,
            "get 0\nset 2\nget 0\nset 1\na{part}: get 2\nunless b{part}\n{mixed}\n{counted}\njump a{part}\nb{part}:get 1\nadd"
        );
    }
    let mut code = assembler::assemble(&source).unwrap();
    code.resize(code.len().max(1024), 0);
    code
}

/// What a user had to write before there were requests.
fn with_wrapper(module: &Module, code: &[u8]) -> String {
    let bytes = code.iter().fold(String::new(), |text, byte| text + &format!("\\{byte:02X}"));
    format!(
        "{module}\n@code = constant [{} x i8] c\"{bytes}\"\ndefine i64 @wrapper(i64 %x) {{\n  %r = call i64 @run(ptr @code, i64 %x)\n  ret i64 %r\n}}\n",
        code.len()
    )
}

/// What another build says that it takes, without the start of its process or the printing of the result.
fn through_command(command: &str, text: &str) -> f64 {
    let time = |_| {
        let mut child = Command::new(command);
        child.args(["opt", "-q", "-j1", "--always", "run", "--time-passes=json"]);
        let mut child =
            child.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("@run.spec."), "it made no clone");
        let times: serde_json::Value = serde_json::from_slice(&output.stderr).unwrap();
        let stages = times["stages"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["name"] != "read" && it["name"] != "print");
        stages.map(|it| it["seconds"].as_f64().unwrap()).sum::<f64>()
    };
    (0..RUNS).map(time).fold(f64::INFINITY, f64::min)
}

/// 1,000 functions of 100 instructions.
fn unrelated() -> String {
    let body =
        (1..100).fold(String::new(), |text, at| text + &format!("  %v{at} = add i64 %v{}, {at}\n", at - 1));
    (0..1000).fold(String::new(), |text, at| {
        text + &format!("define i64 @other{at}(i64 %v0) {{\n{body}  ret i64 %v99\n}}\n")
    })
}

fn main() {
    // Only `cargo bench` passes this. `cargo test --all-targets` starts the target too.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    println!("the tutorial's clone over its interpreter: {:.1}", native_speedup());
    let (code, small) = (kilobyte(), interpreter::build().unwrap());
    let large = Module::parse(format!("{small}{}", unrelated())).unwrap();
    large.verify().unwrap();
    small.verify().unwrap();
    let request =
        |module: &mut Module| assert_eq!(module.specialize("run", &arguments(&code)).unwrap().limit, None);
    let [alone, among_others] = [&small, &large].map(|module| least(|| module.clone(), request));
    println!("a request for {} bytes: {:.2} ms", code.len(), 1e3 * alone);
    println!("the same beside 100,000 instructions, over that: {:.2}", among_others / alone);
    let mut options = Options::default();
    options.always.push("run".into());
    let through_text =
        |(): &mut ()| drop(Module::parse(with_wrapper(&small, &code)).unwrap().optimize(&options).unwrap());
    println!("the route through text, over that: {:.2}", least(|| (), through_text) / alone);
    if let Some(other) = std::env::args().skip(1).find(|arg| arg != "--bench") {
        println!(
            "the same with {other}: {:.2}",
            through_command(&other, &with_wrapper(&small, &code)) / alone
        );
    }
}
