//! The command as a user meets it: arguments, streams, files and exit status.

#[path = "common/folder.rs"]
mod folder;
#[path = "../benches/support/generated.rs"]
mod generated;

use std::fs::{self, File};
use std::io::Read;
use std::process::{Command, Output, Stdio};

use fnspec::Pass;

use folder::{FNSPEC, Folder, text};

const VALID: &str = "; kept\ndefine i32 @f(i32 %x) { ret i32 %x }\n";
const FORMATTED: &str = "; kept\ndefine i32 @f(i32 %x) {\n  ret i32 %x\n}\n";
const UNDEFINED: &str = "define i32 @f() {\n  ret i32 %missing\n}\n";
const UNDOMINATED: &str = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n";

impl Folder {
    fn command(&self, args: &str) -> Command {
        let mut command = self.start(FNSPEC);
        command.args(args.split_whitespace());
        command
    }

    #[track_caller]
    fn run(&self, args: &str, status: i32) -> Output {
        let output = self.command(args).stdin(File::open(self.path("in.ll")).unwrap()).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{args}: {}", text(&output.stderr));
        output
    }

    /// Standard output.
    #[track_caller]
    fn succeed(&self, args: &str) -> String {
        let output = self.run(args, 0);
        assert_eq!(text(&output.stderr), "");
        text(&output.stdout)
    }

    /// Standard error.
    #[track_caller]
    fn fail(&self, args: &str, status: i32) -> String {
        let output = self.run(args, status);
        assert_eq!(text(&output.stdout), "");
        text(&output.stderr)
    }
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "no `{part}` in:\n{message}");
    }
}

#[test]
fn streams_and_files_are_interchangeable() {
    let folder = Folder::with(VALID);
    for args in ["fmt", "fmt -", "fmt in.ll", "fmt in.ll -o -"] {
        assert_eq!(folder.succeed(args), FORMATTED);
    }
    assert_eq!(folder.succeed("opt -o out.ll"), "");
    assert_eq!(folder.text("out.ll"), VALID);
    assert_eq!(folder.succeed("verify in.ll"), "");
}

#[test]
fn the_output_may_be_the_input() {
    let folder = Folder::with(VALID);
    folder.succeed("fmt in.ll -o in.ll");
    assert_eq!(folder.text("in.ll"), FORMATTED);
}

#[test]
fn bad_input_is_shown_with_its_place_and_cause() {
    let folder = Folder::with(UNDEFINED);
    let message = folder.fail("verify in.ll", 1);
    assert_mentions(&message, &["error", "in.ll:2:11", "  ret i32 %missing", "`%missing`"]);
    assert!(!message.contains('\x1b'), "a pipe gets no colours");
    assert_mentions(&folder.fail("verify", 1), &["<stdin>:2:11"]);
}

#[test]
fn every_command_verifies_and_leaves_the_output_as_it_was() {
    for input in [UNDEFINED, UNDOMINATED] {
        let folder = Folder::with(input);
        folder.write("out.ll", "precious");
        for args in ["verify in.ll", "fmt in.ll -o out.ll", "opt in.ll -o out.ll", "opt in.ll -o new.ll"] {
            assert_mentions(&folder.fail(args, 1), &["in.ll:2:"]);
        }
        assert_eq!(folder.text("out.ll"), "precious");
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
    }
}

#[test]
fn a_file_that_cannot_be_used_is_named() {
    let folder = Folder::with(VALID);
    assert_mentions(&folder.fail("opt absent.ll", 1), &["cannot read absent.ll"]);
    assert_mentions(&folder.fail("opt .", 1), &["cannot read ."]);
    assert_mentions(&folder.fail("opt in.ll -o absent/out.ll", 1), &["cannot write absent/out.ll"]);
    assert_mentions(&folder.fail("opt in.ll --whole-program --export @absent", 1), &["cannot read absent"]);
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::with(VALID);
    for args in
        ["", "frobnicate", "opt --frobnicate", "opt -j 0", "opt --max-clones many", "verify -o out.ll"]
    {
        assert_mentions(&folder.fail(args, 2), &["--help"]);
    }
    assert_mentions(&folder.fail("opt --passes promote,unroll", 2), &["unroll", "propagate"]);
}

#[test]
fn bitcode_is_named_with_the_command_that_helps() {
    for magic in [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"] {
        let folder = Folder::with([&magic[..], b"\x35\x14\0\0"].concat());
        assert_mentions(&folder.fail("opt in.ll", 1), &["bitcode", "llvm-dis"]);
    }
}

#[test]
fn a_byte_order_mark_reads_like_a_clean_file() {
    let clean = format!("; größe\n{VALID}");
    let marked = format!("\u{feff}{clean}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    for input in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        let folder = Folder::with(input);
        assert_eq!(folder.succeed("opt in.ll"), clean);
        assert_eq!(folder.succeed("opt"), clean);
    }
}

#[test]
fn bytes_that_are_not_utf8_pass_through() {
    let input = b"; caf\xe9\n@s = constant [2 x i8] c\"\xff\xfe\"\n";
    for mark in [&b""[..], b"\xef\xbb\xbf"] {
        assert_eq!(Folder::with([mark, input].concat()).run("opt in.ll", 0).stdout, input);
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::with(generated::module(500));
    let mut child =
        folder.command("fmt in.ll").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), String::new()));
}

#[test]
fn the_thread_count_does_not_reach_the_output() {
    // Large enough for threads to start, and for the printer to need several batches.
    let folder = Folder::with(generated::module(1_200));
    for command in ["fmt", "opt --force"] {
        assert!(folder.succeed(&format!("{command} -j 1")) == folder.succeed(&format!("{command} -j 4")));
    }
    assert!(folder.succeed("fmt") == folder.text("in.ll"), "the module is written as the printer writes");
}

#[test]
fn a_whole_program_needs_a_root() {
    let folder = Folder::with(VALID);
    assert_mentions(&folder.fail("opt --whole-program", 1), &["--export"]);
    assert_mentions(&folder.fail("opt --whole-program --export absent", 1), &["--export", "absent"]);
}

#[test]
fn exports_come_from_names_globs_and_files() {
    let names = ["one", "two", "api_a", "api_b", "unused"];
    let folder = Folder::with(names.map(|name| format!("define void @{name}() {{ ret void }}\n")).concat());
    folder.write("exports", "\u{feff}two \r\n\r\napi_*");
    let output = folder.succeed("opt --whole-program --export one --export @exports");
    assert_eq!(
        names.map(|name| output.contains(&format!("define void @{name}("))),
        [true, true, true, true, false]
    );
}

#[test]
fn timings_cover_every_stage() {
    let folder = Folder::with(VALID);
    let passes = Pass::ALL.iter().map(|pass| pass.name());
    let stages: Vec<_> = ["read", "parse", "verify"].into_iter().chain(passes).chain(["print"]).collect();

    let output = folder.run("opt --time-passes in.ll", 0);
    assert_eq!(text(&output.stdout), VALID);
    assert_mentions(&text(&output.stderr), &stages);

    let json: serde_json::Value =
        serde_json::from_slice(&folder.run("opt --time-passes=json", 0).stderr).unwrap();
    let timed = json["stages"].as_array().unwrap();
    assert_eq!(timed.iter().map(|stage| stage["name"].as_str().unwrap()).collect::<Vec<_>>(), stages);
    assert!(
        timed
            .iter()
            .all(|stage| stage["seconds"].as_f64().unwrap() <= json["total_seconds"].as_f64().unwrap())
    );
}

#[test]
fn print_after_shows_the_module_between_passes() {
    let folder = Folder::with(generated::module(1));
    let promoted = folder.succeed("opt --passes promote");
    assert!(!promoted.contains("alloca"));
    let output = folder.run("opt --force --verify-each --print-after promote", 0);
    assert_eq!(text(&output.stderr), format!("; after promote\n{promoted}"));
    assert_eq!(text(&output.stdout), folder.succeed("opt --force"));
}

#[cfg(unix)]
mod unix {
    use std::fs::Permissions;
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_replaced_file_keeps_its_permissions_and_a_new_one_gets_the_usual() {
        let folder = Folder::with(VALID);
        let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
        folder.succeed("fmt -o out.ll");
        assert_eq!(mode("out.ll"), mode("in.ll"));
        fs::set_permissions(folder.path("out.ll"), Permissions::from_mode(0o750)).unwrap();
        folder.succeed("fmt -o out.ll");
        assert_eq!(mode("out.ll"), 0o750);
    }

    #[test]
    fn a_file_is_replaced_and_not_overwritten() {
        let folder = Folder::with(VALID);
        folder.write("out.ll", "old");
        let reader = File::open(folder.path("out.ll")).unwrap();
        folder.succeed("fmt -o out.ll");
        assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
        assert_eq!(folder.text("out.ll"), FORMATTED);
    }

    #[test]
    fn a_link_is_followed_whether_or_not_its_target_exists() {
        let folder = Folder::with(VALID);
        fs::create_dir(folder.path("links")).unwrap();
        symlink("../target.ll", folder.path("links/out.ll")).unwrap();
        for (command, expected) in [("fmt", FORMATTED), ("opt", VALID)] {
            folder.succeed(&format!("{command} -o links/out.ll"));
            assert!(folder.path("links/out.ll").is_symlink());
            assert_eq!(folder.text("target.ll"), expected);
        }
    }

    #[test]
    fn a_named_pipe_is_written_in_place() {
        let folder = Folder::with(VALID);
        let pipe = folder.path("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let reader = std::thread::spawn(|| fs::read_to_string(pipe).unwrap());
        folder.succeed("fmt -o pipe");
        assert!(fs::metadata(folder.path("pipe")).unwrap().file_type().is_fifo());
        assert_eq!(reader.join().unwrap(), FORMATTED);
    }

    #[test]
    fn dev_null_takes_the_output() {
        assert_eq!(Folder::with(VALID).succeed("opt -o /dev/null"), "");
        assert!(fs::metadata("/dev/null").unwrap().file_type().is_char_device());
    }

    #[test]
    fn dev_stdout_is_standard_output_even_when_that_appends_to_a_file() {
        let folder = Folder::with(VALID);
        assert_eq!(folder.succeed("fmt -o /dev/stdout"), FORMATTED);
        folder.write("log", "before\n");
        let log = File::options().append(true).open(folder.path("log")).unwrap();
        assert!(folder.command("fmt in.ll -o /dev/stdout").stdout(log).status().unwrap().success());
        assert_eq!(folder.text("log"), format!("before\n{FORMATTED}"));
    }
}

const LIBRARY: &str = "declare i32 @putchar(i32)\ndeclare i32 @getchar()\ndeclare void @exit(i32)
declare void @abort()\ndeclare i32 @from_runtime()\n";

/// The body is on line 2.
fn main_with(body: &str) -> String {
    format!("define i32 @main(i32 %count, ptr %args) {{\n{body}\nret i32 0\n}}\n{LIBRARY}")
}

#[test]
fn run_has_the_streams_arguments_and_status_of_the_program() {
    let folder = Folder::with(main_with("%c = call i32 @getchar() call i32 @putchar(i32 %c) ret i32 %count"));
    let output = folder.run("run in.ll -- a --fuel", 3);
    assert_eq!((text(&output.stdout), text(&output.stderr)), ("d".into(), "".into()));
    assert_eq!(Folder::with(main_with("call void @exit(i32 -1)")).fail("run", 255), "");
}

#[test]
fn run_says_why_and_where_it_stopped() {
    for (body, flags, status, words) in [
        ("%x = udiv i32 1, 0", "", 125, &["undefined behaviour", "%x = udiv i32 1, 0"][..]),
        ("call void @abort()", "", 134, &["abort"]),
        ("call i32 @from_runtime()", "", 127, &["from_runtime", "--link"]),
        ("call void asm \"nop\", \"\"()", "", 126, &["assembly"]),
        ("br label %loop loop: br label %loop", "--fuel 100", 124, &["--fuel"]),
        ("call i32 @main(i32 0, ptr null)", "--max-depth 50", 124, &["--max-depth", "and 30 more"]),
        ("br label %loop loop: alloca i64 br label %loop", "--max-memory 10KiB", 124, &["--max-memory"]),
    ] {
        let message = Folder::with(main_with(body)).fail(&format!("run in.ll {flags}"), status);
        assert_mentions(&message, words);
        assert_mentions(&message, &["error: ", "in.ll:2: in @main"]);
    }
    assert_mentions(&Folder::with(UNDOMINATED).fail("run in.ll", 1), &["in.ll:2:"]);
}

#[test]
fn run_calls_an_entry_with_numbers() {
    let folder = Folder::with(format!("{VALID}define double @g(double %x) {{ ret double %x }}"));
    assert_eq!(folder.succeed("run in.ll --entry f -- -7"), "-7\n");
    assert_eq!(folder.succeed("run in.ll --entry f -- 0x10"), "16\n");
    assert_eq!(folder.succeed("run in.ll --entry g -- 2.5e-1"), "0.25\n");
    assert_mentions(&folder.fail("run in.ll --entry f -- seven", 2), &["seven"]);
    assert_mentions(&folder.fail("run in.ll --entry f", 2), &["takes (i32)"]);
    assert_mentions(&folder.fail("run in.ll", 2), &["main"]);
}

#[test]
fn a_linked_runtime_is_run_and_named_in_the_stack() {
    let folder = Folder::with(main_with("%r = call i32 @from_runtime() ret i32 %r"));
    folder.write("good.ll", "define i32 @from_runtime() { ret i32 9 }");
    folder.write("bad.ll", "\n\ndefine i32 @from_runtime() { unreachable }");
    folder.write("invalid.ll", UNDEFINED);
    folder.run("run in.ll --link good.ll", 9);
    folder.succeed("check in.ll --link good.ll");
    assert_mentions(&folder.fail("run in.ll --link bad.ll", 125), &["bad.ll:3: in @from_runtime", "in.ll:2"]);
    assert_mentions(&folder.fail("run in.ll --link invalid.ll", 1), &["invalid.ll:2:11"]);
}

#[test]
fn check_gives_its_verdict_as_a_status() {
    let folder = Folder::with(VALID);
    folder.write("wrong.ll", "define i32 @f(i32 %x) { ret i32 0 }");
    folder.write("missing.ll", main_with("call i32 @from_runtime()"));
    folder.write("invalid.ll", UNDEFINED);
    for args in ["check in.ll", "check - in.ll", "check in.ll --force --whole-program --export f --seed 3"] {
        assert!(folder.succeed(args).starts_with("agree"));
    }
    assert_mentions(&text(&folder.run("check in.ll wrong.ll", 1).stdout), &["differ", "@f"]);
    assert_mentions(&text(&folder.run("check missing.ll", 3).stdout), &["inconclusive", "from_runtime"]);
    assert_mentions(&text(&folder.run("check in.ll --inputs 0", 3).stdout), &["inconclusive"]);
    assert_mentions(&folder.fail("check in.ll invalid.ll", 1), &["invalid.ll:2:11"]);
    assert_mentions(&folder.fail("check in.ll wrong.ll --force", 2), &["--force"]);
}

#[test]
fn check_passes_arguments_and_input_to_main() {
    let folder = Folder::with(main_with("%c = call i32 @getchar() %r = add i32 %c, %count ret i32 %r"));
    folder.write("zero.ll", main_with(""));
    folder.succeed("check in.ll zero.ll");
    folder.run("check in.ll zero.ll -- one", 1);
    folder.run("check in.ll zero.ll --stdin in.ll", 1);
    assert_mentions(&folder.fail("check in.ll --stdin absent", 1), &["cannot read absent"]);
}

#[test]
fn unoptimized_clang_output_gets_advice_unless_quiet() {
    let folder = Folder::with("define void @f() noinline optnone {\n  ret void\n}\n");
    let advice = text(&folder.run("opt in.ll", 0).stderr);
    assert!(advice.contains("`optnone`") && advice.contains("-Xclang -disable-llvm-passes"), "{advice}");
    folder.succeed("opt in.ll --quiet");
}

#[test]
fn reports_go_by_their_extension() {
    let folder = Folder::with(include_str!("../ir-samples/two_operators.ll"));
    let plain = folder.succeed("opt in.ll");
    assert_eq!(folder.succeed("opt in.ll --report a.json --report b.HTML"), plain);
    assert!(folder.text("a.json").starts_with("{\n  \"version\": 1,"));
    assert!(folder.text("b.HTML").starts_with("<!doctype html>"));
    assert!(folder.fail("opt in.ll --report a.txt", 2).contains(".json or .html"));
    assert!(
        folder.fail("opt in.ll -o out.ll --report absent/a.json", 1).contains("cannot write absent/a.json")
    );
    assert!(!folder.path("out.ll").exists());
}

#[test]
fn a_report_replaces_neither_the_input_nor_the_output() {
    let folder = Folder::with(VALID);
    folder.write("in.json", VALID);
    for command in ["opt", "explain"] {
        assert!(folder.fail(&format!("{command} in.json --report ./in.json"), 1).contains("names the input"));
    }
    assert_eq!(folder.text("in.json"), VALID);
    assert!(folder.fail("opt in.ll -o ./out.html --report out.html", 1).contains("names the output"));
    assert!(!folder.path("out.html").exists());
}

#[test]
fn the_advice_for_a_name_with_a_dash_can_be_followed() {
    let folder = Folder::with(
        "define i32 @-f(i32 %n, i32 %x) optsize {\n %r = sdiv i32 %n, %x\n ret i32 %r\n}\n\
         define i32 @main(i32 %n) {\n %r = call i32 @-f(i32 %n, i32 1)\n ret i32 %r\n}\n",
    );
    assert!(folder.succeed("explain in.ll").contains("`--always=-f`"));
    assert!(folder.succeed("explain in.ll --always=-f").contains("  cloned for %x = 1"));
}

#[test]
fn explain_selects_a_function_or_suggests_one() {
    let folder = Folder::with(include_str!("../ir-samples/two_operators.ll"));
    assert!(folder.succeed("explain - compute").starts_with("compute at line 16\n  cloned for"));
    assert!(folder.succeed("explain in.ll").ends_with("for 3 calls, 1 symbol deleted\n"));
    assert!(folder.fail("explain in.ll computer", 1).contains("did you mean `compute`?"));
}

#[test]
fn help_completions_and_the_man_page_cover_the_commands() {
    let folder = Folder::with("");
    let man_page = folder.succeed("man");
    assert!(man_page.contains(".TH fnspec 1") && man_page.contains(r"\-\-whole\-program"));
    for command in ["opt", "explain", "fmt", "verify", "run", "check", "build", "cache", "completions"] {
        assert!(
            folder.succeed(&format!("{command} --help")).contains(&format!("Examples:\n  fnspec {command} "))
        );
        assert!(man_page.contains(&format!("FNSPEC {}", command.to_uppercase())));
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(folder.succeed(&format!("completions {shell}")).contains("whole-program"));
    }
}

#[test]
fn an_allocator_that_matches_nothing_is_a_warning_even_from_the_cache() {
    let folder = Folder::with("declare ptr @gc_alloc(i64)\ndefine i32 @main() { ret i32 0 }\n");
    for command in ["opt", "opt --cache-dir cache", "opt --cache-dir cache", "explain", "check"] {
        let output = folder.run(&format!("{command} in.ll --allocator gc_aloc"), 0);
        assert_eq!(
            text(&output.stderr),
            "warning: --allocator `gc_aloc` matches no function in the module; did you mean `gc_alloc`?\n"
        );
        folder.succeed(&format!("{command} in.ll --allocator gc_alloc"));
    }
}
