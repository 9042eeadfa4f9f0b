//! What `docs/limits.md` promises. Each run of the command has 2 GiB of address space.

#![cfg(target_os = "linux")]

#[path = "common/folder.rs"]
mod folder;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use folder::{FNSPEC, Folder};

const MAX_BYTES: u64 = 1_000_000_000;
const MAX_NESTING: usize = 1024;
const WIDEST: &str = "i8388608";

/// A walk that recursed along a chain of this many links would overflow `SMALL_STACK` at 53 bytes a link.
const LONG: usize = 5000;

/// The stack of the main thread in KiB: for input with little nesting, and for any input.
const SMALL_STACK: u32 = 256;
const FULL_STACK: u32 = 2048;

const LAYOUT: &str = "target datalayout = \"e-i64:64\"\n";

impl Folder {
    /// Pads `in.ll` with zero bytes, which take no room on the disk.
    fn pad_to(&self, bytes: u64) {
        File::options().write(true).open(self.path("in.ll")).unwrap().set_len(bytes).unwrap();
    }

    /// `setup` is shell code that runs first.
    fn command(&self, setup: &str, args: &str) -> Command {
        let script = format!("set -e; ulimit -c 0; ulimit -v 2097152\n{setup}\nexec \"$@\"");
        let mut command = self.start("sh");
        command.args(["-c", &script, "sh", FNSPEC]).args(args.split_whitespace());
        command
    }

    fn run(&self, args: &str) -> Output {
        self.command("", args).output().unwrap()
    }
}

#[track_caller]
fn accepted(output: Output) -> String {
    assert!(output.status.success(), "{}: {:.2000}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_refused(output: Output, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message:.2000}");
    assert!(message.contains(cause) && message.len() < 2000, "{message:.2000}");
}

#[track_caller]
fn refuse(input: &str, cause: &str) {
    let folder = Folder::with(ballast() + input);
    for threads in [1, 4] {
        assert_refused(folder.run(&format!("opt in.ll -j {threads}")), cause);
    }
}

#[track_caller]
fn accept(input: &str) -> String {
    accept_with_stack(SMALL_STACK, input)
}

/// Runs `fmt` and `opt` on the main thread and on workers, and returns what `opt` wrote.
#[track_caller]
fn accept_with_stack(stack: u32, input: &str) -> String {
    let folder = Folder::with(ballast() + input);
    let run = |args: String| accepted(folder.command(&format!("ulimit -s {stack}"), &args).output().unwrap());
    let [_, optimized] = ["fmt", "opt --force"].map(|command| {
        let [alone, shared] = [1, 4].map(|threads| run(format!("{command} in.ll -j {threads}")));
        assert!(alone == shared, "`{command}` depends on the number of threads");
        alone
    });
    accepted(Folder::with(optimized.clone()).run("verify in.ll"));
    optimized
}

/// Enough text and instructions that the work on a module goes to the workers.
fn ballast() -> String {
    let body = "  store volatile i32 0, ptr %address_of_the_ballast\n".repeat(1100);
    lines(2, |k| format!("define void @ballast{k}(ptr %address_of_the_ballast) {{\n{body}  ret void\n}}"))
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|k| line(k) + "\n").collect()
}

fn nested(open: &str, core: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), core, &close.repeat(depth)].concat()
}

/// Has the passes load `value`, put it in a stack slot, pass it and return it.
fn moving(ty: &str, value: &str) -> String {
    format!(
        "{LAYOUT}@value = internal constant {ty} {value}
        define {ty} @through({ty} %x, i1 %c) {{
          %slot = alloca {ty}
          store {ty} %x, ptr %slot
          %y = load {ty}, ptr %slot
          %z = select i1 %c, {ty} %y, {ty} {value}
          ret {ty} %z
        }}
        define {ty} @moving(i1 %c) {{
          %a = load {ty}, ptr @value
          %b = call {ty} @through({ty} %a, i1 true)
          %d = call {ty} @through({ty} {value}, i1 %c)
          ret {ty} %d
        }}\n"
    )
}

#[test]
#[ignore = "reads a gigabyte"]
fn a_file_may_have_the_largest_size() {
    let folder = Folder::with("@g = global i8 0 ; ");
    folder.pad_to(MAX_BYTES);
    accepted(folder.run("verify in.ll"));
}

#[test]
#[ignore = "reads a gigabyte"]
fn a_pipe_may_have_the_largest_size() {
    let folder = Folder::with("@g = global i8 0 ; ");
    folder.pad_to(MAX_BYTES);
    let mut cat = folder.start("cat").arg("in.ll").stdout(Stdio::piped()).spawn().unwrap();
    accepted(folder.command("", "verify").stdin(cat.stdout.take().unwrap()).output().unwrap());
    assert!(cat.wait().unwrap().success());
}

#[test]
fn a_larger_file_is_refused_unread() {
    let folder = Folder::with("");
    for size in [MAX_BYTES + 1, 100 * MAX_BYTES] {
        folder.pad_to(size);
        assert_refused(folder.run("verify in.ll"), "cannot read in.ll: it is larger than the limit of 1 GB");
    }
}

#[test]
#[ignore = "reads a gigabyte"]
fn an_endless_pipe_is_refused() {
    let folder = Folder::with("");
    let mut child =
        folder.command("", "verify").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let written = io::copy(
        &mut io::repeat(b' ').take(4 * MAX_BYTES),
        &mut io::BufWriter::with_capacity(1 << 16, child.stdin.take().unwrap()),
    );
    assert_refused(child.wait_with_output().unwrap(), "<stdin>: it is larger than the limit of 1 GB");
    assert_eq!(written.unwrap_err().kind(), ErrorKind::BrokenPipe);
}

#[test]
#[ignore = "reads a gigabyte"]
fn an_error_in_a_huge_line_copies_little_of_it() {
    let folder = Folder::with("oops ; ");
    folder.pad_to(MAX_BYTES);
    assert_refused(folder.run("verify in.ll"), "in.ll:1:1");
}

#[test]
fn nesting_may_reach_the_limit_and_no_further() {
    let shapes: [fn(usize) -> String; 9] = [
        |n| moving(&nested("[1 x ", "i8", "]", n), "zeroinitializer"),
        |n| moving(&nested("{", "i8", "}", n), "undef"),
        |n| format!("define void @f({} %p) {{ ret void }}", nested("", "i8", "*", n)),
        |n| format!("define void @f({} %t) {{ ret void }}", nested("target(\"t\", ", "i8", ")", n)),
        |n| moving("i8", &nested("add (i8 1, i8 ", "1", ")", n)),
        |n| moving("ptr", &nested("getelementptr (i8, ptr ", "@ballast0", ", i64 1)", n)),
        |n| format!("define void @f() {{ ret void, !note {} }}", nested("!{", "", "}", n)),
        |n| {
            "%t0 = type i8\n".to_owned()
                + &lines(n, |k| format!("%t{} = type [1 x %t{k}]", k + 1))
                + &moving(&format!("%t{n}"), "poison")
        },
        |n| {
            let value = (1..=n).map(|k| format!("{{ %s{k} ")).collect::<String>() + "7" + &"}".repeat(n);
            format!("%s{n} = type i8\n")
                + &lines(n, |k| format!("%s{k} = type {{ %s{} }}", k + 1))
                + &moving("%s0", &value)
        },
    ];
    for shape in shapes {
        accept_with_stack(FULL_STACK, &shape(MAX_NESTING));
        refuse(&shape(MAX_NESTING + 1), "nested more than 1024 levels deep");
    }
}

#[test]
fn brackets_that_never_close_are_refused() {
    for open in ["[1 x ", "{", "<", "i8 (", "i8 add (", "!{"] {
        let output = Folder::with(format!("@g = global {}", open.repeat(100_000))).run("verify in.ll");
        assert_refused(output, "in.ll:1:");
    }
}

#[test]
fn type_aliases_cannot_multiply_the_text() {
    let doubling = |n| {
        "%t0 = type i8\n".to_owned() + &lines(n, |k| format!("%t{} = type [1 x {{%t{k}, %t{k}}}]", k + 1))
    };
    accept(&(doubling(10) + &moving("%t10", "zeroinitializer")));
    refuse(&(doubling(100) + &moving("%t100", "zeroinitializer")), "`%t11` stands for more than 16384 bytes");
}

#[test]
fn named_structs_may_form_a_long_chain() {
    let chain =
        lines(LONG, |k| format!("%s{k} = type {{ %s{} }}", k + 1)) + &format!("%s{LONG} = type {{ i32 }}\n");
    let reader = "define i32 @first() {\n%x = load i32, ptr @value\nret i32 %x\n}";
    assert!(accept(&(chain + &moving("%s0", "zeroinitializer") + reader)).contains("ret i32 0"));
}

#[test]
fn named_structs_may_double_at_each_level() {
    let doubling = lines(200, |k| format!("%s{k} = type {{ %s{0}, %s{0} }}", k + 1));
    for leaf in ["{}", "{ i8 }"] {
        accept(&format!("{doubling}%s200 = type {leaf}\n{}", moving("%s0", "zeroinitializer")));
    }
}

#[test]
fn aliases_may_form_a_long_chain() {
    let globals = lines(LONG, |k| format!("@a{k} = internal alias i8, ptr @a{}", k + 1));
    let types = lines(LONG, |k| format!("%t{} = type %t{k}", k + 1));
    accept(&format!(
        "%t0 = type ptr\n{types}{globals}@a{LONG} = global i8 0\n{}",
        moving(&format!("%t{LONG}"), "@a0")
    ));
}

#[test]
fn a_clone_copies_a_long_chain_of_metadata() {
    let scopes =
        lines(LONG, |k| format!("!{} = distinct !DILexicalBlock(scope: !{}, file: !1)", k + 5, k + 4));
    let output = accept(&format!(
        r#"define i32 @f(i32 %x, i32 %y) !dbg !4 {{
          %q = udiv i32 %y, %x, !dbg !3
          ret i32 %q, !dbg !3
        }}
        define i32 @main(i32 %y) {{
          %r = call i32 @f(i32 3, i32 %y)
          ret i32 %r
        }}
        !llvm.dbg.cu = !{{!0}}
        !llvm.module.flags = !{{!2}}
        !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1)
        !1 = !DIFile(filename: "f.c", directory: "")
        !2 = !{{i32 2, !"Debug Info Version", i32 3}}
        !3 = !DILocation(line: 1, scope: !{})
        !4 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition, unit: !0)
        {scopes}"#,
        LONG + 4
    ));
    assert_eq!(output.matches("!DILexicalBlock").count(), 2 * LONG);
}

#[test]
fn folding_does_not_nest_constants() {
    let steps = lines(LONG / 2, |k| {
        format!(
            "%i{k} = ptrtoint ptr %p{k} to i64\n%q{k} = inttoptr i64 %i{k} to ptr\n%p{} = getelementptr i8, ptr %q{k}, i64 1",
            k + 1
        )
    });
    let output = accept(&format!(
        "{LAYOUT}@g = global i8 0\ndefine ptr @f() {{\n%p0 = getelementptr i8, ptr @g, i64 0\n{steps}ret ptr %p{}\n}}",
        LONG / 2
    ));
    assert!(output.lines().all(|line| line.len() < 200));
}

#[test]
fn control_flow_may_be_deep() {
    let depth = LONG;
    let heads = lines(depth, |k| format!("in{k}: br label %in{}", k + 1));
    let latches = lines(depth, |k| format!("out{}: br i1 %c, label %in{k}, label %out{k}", k + 1));
    let output = accept(&format!(
        "define i32 @f(i1 %c, i32 %x) {{
          %slot = alloca i32
          store i32 %x, ptr %slot
          br label %in0
        {heads}in{depth}: br label %out{depth}
        {latches}out0:
          %y = load i32, ptr %slot
          %z = udiv i32 100, %y
          ret i32 %z
        }}
        define i32 @main(i1 %c) {{
          %r = call i32 @f(i1 %c, i32 5)
          ret i32 %r
        }}"
    ));
    assert!(output.contains("ret i32 20"));
}

#[test]
fn calls_may_form_a_long_chain() {
    let length = LONG / 2;
    for linkage in ["internal", ""] {
        let chain = lines(length, |k| {
            format!("define {linkage} i32 @f{k}(i32 %x) {{ %y = call i32 @f{}(i32 %x) ret i32 %y }}", k + 1)
        });
        let output = accept(&format!(
            "{chain}define {linkage} i32 @f{length}(i32 %x) {{ %y = udiv i32 100, %x ret i32 %y }}
            define i32 @main() {{ %r = call i32 @f0(i32 5) ret i32 %r }}"
        ));
        assert!(linkage.is_empty() || output.contains("ret i32 20"));
    }
}

#[test]
fn costly_tables_leave_an_unrelated_one_its_proof() {
    let (tables, length) = (600, 1_000);
    let costly = lines(tables, |k| {
        format!(
            "@t{k} = internal global [4 x i8] c\"abcd\"
            define i8 @use{k}() {{ %r = call i8 @far(ptr @t{k}) ret i8 %r }}"
        )
    });
    let steps = lines(length, |k| format!("%p{} = getelementptr i8, ptr %p{k}, i64 0", k + 1));
    let input = format!(
        "{LAYOUT}{costly}define internal i8 @far(ptr %p0) {{ {steps}store i8 0, ptr %p{length} ret i8 0 }}
        @last = internal global [4 x i8] c\"efgh\"
        define internal i8 @at(ptr %p, i64 %i) {{
            %q = getelementptr i8, ptr %p, i64 %i %r = load i8, ptr %q ret i8 %r
        }}
        define i8 @near(i64 %i) {{ %r = call i8 @at(ptr @last, i64 %i) ret i8 %r }}"
    );
    let output = accepted(Folder::with(input).run("opt --passes propagate in.ll"));
    assert!(output.contains("@last = internal constant"));
    assert_eq!(output.matches("internal constant").count(), 1);
}

#[test]
fn costly_pointers_leave_an_unrelated_call_its_guard() {
    let count = 600;
    let merges = lines(count, |k| format!("%p{} = select i1 %c, ptr %p{k}, ptr %p0", k + 1));
    let calls = lines(count, |_| format!("call void %p{count}()"));
    let input = format!(
        "@hook = global ptr @target
        define internal void @target() {{ ret void }}
        define void @costly(i1 %c, ptr %p0) {{ {merges}{calls}ret void }}
        define void @cheap() {{ %f = load ptr, ptr @hook call void %f() ret void }}"
    );
    assert!(accepted(Folder::with(input).run("opt --force in.ll")).contains("call void @target()"));
}

#[test]
fn a_huge_aggregate_costs_nothing() {
    for ty in [
        "[1000000000000 x i32]",
        "[18446744073709551615 x [18446744073709551615 x i64]]",
        "[18446744073709551615 x {}]",
        "{ i8, [1000000000000 x ptr] }",
        "<4294967295 x i64>",
    ] {
        assert!(accept(&moving(ty, "zeroinitializer")).len() < ballast().len() + 5000);
    }
    accept(&moving("<4294967295 x i8>", "splat (i8 1)"));
    let reader = "define i32 @last() {
      %x = load i32, ptr getelementptr (i32, ptr @value, i64 999999999999)
      ret i32 %x
    }";
    assert!(accept(&(moving("[1000000000000 x i32]", "zeroinitializer") + reader)).contains("ret i32 0"));
}

#[test]
fn the_widest_integers_are_carried_and_not_folded() {
    // Each of these constants and results has a megabyte of bits that are set.
    let steps = lines(3000, |k| {
        let operation = ["mul", "udiv", "urem", "xor"][k % 4];
        format!("%x{} = {operation} {WIDEST} %x{k}, -{}", k + 1, k + 2)
    });
    let function =
        format!("define {WIDEST} @f() {{\n%x0 = sext i8 -3 to {WIDEST}\n{steps}ret {WIDEST} %x3000\n}}\n");
    assert!(accept(&(function + &moving(WIDEST, "-1"))).contains(&format!("ret {WIDEST} %x3000")));
    refuse("@g = global i8388609 0", "must have from 1 to 8388608 bits");
}

#[test]
fn folding_stops_above_1024_bits() {
    let product =
        |width| accept(&format!("define i{width} @f() {{ %x = mul i{width} -6, 7 ret i{width} %x }}"));
    assert!(product(1024).contains("ret i1024 -42"));
    assert!(product(1025).contains("ret i1025 %x"));
}

#[test]
fn literals_have_a_largest_size() {
    let returning = |ty: &str, literal: String| format!("define {ty} @f() {{ ret {ty} {literal} }}");
    accept(&returning(WIDEST, format!("u0x{}", "F".repeat(16_384))));
    refuse(&returning(WIDEST, format!("u0x1{}", "0".repeat(16_384))), "nearer to zero than 2^65536");
    refuse(&returning(WIDEST, "9".repeat(2_000_000)), "nearer to zero than 2^65536");
    accept(&returning("i32", "9".repeat(2_000_000)));
    accept(&returning("fp128", format!("1.{}", "3".repeat(19_998))));
    refuse(&returning("fp128", format!("1.{}", "3".repeat(19_999))), "too many digits");
}

#[test]
fn only_as_many_threads_start_as_fit() {
    let functions = lines(5000, |k| format!("define i32 @f{k}(i32 %x) {{ %y = add i32 {k}, 1 ret i32 %y }}"));
    let folder = Folder::with(ballast() + &functions);
    let expected = accepted(folder.run("opt in.ll -j 1"));
    for threads in [64, 100_000] {
        // As on a machine with many cores, glibc may reserve an arena for every thread.
        let mut command = folder.command("export MALLOC_ARENA_MAX=1024", &format!("opt in.ll -j {threads}"));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        // The output is more than a pipe holds, so the command waits here with all its threads.
        let mut first = [0];
        child.stdout.as_mut().unwrap().read_exact(&mut first).unwrap();
        let running = fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count();
        assert!(accepted(child.wait_with_output().unwrap()) == expected[1..]);
        assert_eq!(running, 8, "one for each 256 MiB, the main thread among them");
    }
}

/// Runs `opt` where no file may grow past a few blocks, and checks that `out.ll` is as it was.
fn write_too_much(setup: &str) -> (Folder, Output) {
    let folder = Folder::with(ballast());
    File::create(folder.path("out.ll")).unwrap().write_all(b"old").unwrap();
    let output = folder.command(&format!("ulimit -f 8; {setup}"), "opt in.ll -o out.ll").output().unwrap();
    assert_eq!(fs::read(folder.path("out.ll")).unwrap(), b"old");
    (folder, output)
}

#[test]
fn a_full_disk_leaves_the_old_output_and_nothing_else() {
    let (folder, output) = write_too_much("trap '' XFSZ");
    assert_refused(output, "cannot write out.ll: File too large");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn an_interrupt_while_writing_leaves_no_temporary_file() {
    let folder = Folder::with(lines(LONG, |k| format!("define void @f{k}() {{ ret void }}")));
    let names = || fs::read_dir(folder.path("")).unwrap().map(|file| file.unwrap().file_name());
    let mut child = folder.command("", "fmt in.ll -o out.ll").stderr(Stdio::null()).spawn().unwrap();
    while names().count() == 1 {
        assert!(child.try_wait().unwrap().is_none() || names().count() > 1, "nothing was written");
    }
    // The child may have ended by itself.
    if child.try_wait().unwrap().is_none() {
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    }
    child.wait().unwrap();
    assert!(names().all(|name| name == "in.ll" || name == "out.ll"));
}

#[test]
fn a_kill_while_writing_leaves_the_old_output() {
    // The write that passes the limit raises a signal, which kills at once.
    let (folder, output) = write_too_much("");
    assert!(output.status.signal().is_some(), "{}", output.status);
    accepted(folder.run("opt in.ll -o out.ll"));
    assert!(fs::read_to_string(folder.path("out.ll")).unwrap() == ballast());
}

#[test]
fn a_long_name_is_not_held_once_for_each_call() {
    // A copy of one name for each call would take twice the limit.
    const LIMIT_KIB: u64 = 100_000;
    let [caller, constant, file] = ["f", "g", "h"].map(|letter| letter.repeat(400_000));
    let calls = lines(500, |k| format!("call i32 @divide(ptr %s, i32 {}), !dbg !3", k + 2));
    let folder = Folder::with(format!(
        r#"{LAYOUT}declare void @{constant}()
        define internal i32 @divide(ptr nocapture readonly %s, i32 %k) noinline {{
          %f = load ptr, ptr %s
          call void %f()
          %r = sdiv i32 1000, %k
          ret i32 %r
        }}
        define void @{caller}() !dbg !2 {{
          %s = alloca ptr
          store ptr @{constant}, ptr %s
          {calls}
          ret void
        }}
        !0 = !DIFile(filename: "{file}", directory: "")
        !1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !0)
        !2 = distinct !DISubprogram(name: "f", file: !0, unit: !1)
        !3 = !DILocation(line: 1, scope: !2)"#
    ));
    let setup = "ln -sf /dev/stdout out.json; ln -sf /dev/stdout out.html";
    for args in ["opt -o out.ll --report out.json", "opt -o out.ll --report out.html", "explain"] {
        let function = if args == "explain" { "divide" } else { "" };
        let mut command = folder.command(setup, &format!("{args} -j 1 in.ll {function}"));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        // Most of the report is yet to come, so the command waits, and has built all that it holds.
        child.stdout.as_mut().unwrap().read_exact(&mut vec![0; 4_000_000]).unwrap();
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).unwrap();
        assert!(peak.parse::<u64>().unwrap() < LIMIT_KIB, "`{args}` takes {peak} KiB");
    }
}
