//! Runs what the README and the manual show. `docs/testing.md` has the convention.

#![cfg(unix)]

mod page;
mod shell;

use std::fs;
use std::path::Path;
use std::process::Command;

use page::Page;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The folders that a page's commands find beside them.
const COPIED: [&str; 2] = ["ir-samples/", "examples/"];

/// Fails with every message that `check` has about any page.
fn check_pages(check: impl Fn(&str, &Page) -> Vec<String>) {
    let manual = fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
    let manual = manual.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let mut failures = Vec::new();
    for name in manual.filter(|name| name.ends_with(".md")).chain(["README.md".into()]) {
        let page = Page::parse(&fs::read_to_string(Path::new(ROOT).join(&name)).unwrap());
        let messages = page.map_or_else(|message| vec![message], |page| check(&name, &page));
        failures.extend(messages.into_iter().map(|message| format!("{name}:{message}")));
    }
    failures.sort();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn run_without_tools(page: &Page) -> Vec<String> {
    shell::run(page, &page.steps.iter().filter(|step| !step.needs_tools).collect::<Vec<_>>())
}

#[test]
fn commands_print_what_the_pages_show() {
    check_pages(|_, page| run_without_tools(page));
}

#[test]
#[ignore = "needs clang-22 and python3"]
fn commands_that_need_tools_print_what_the_pages_show() {
    check_pages(|_, page| match page.steps.iter().any(|step| step.needs_tools) {
        true => shell::run(page, &page.steps.iter().collect::<Vec<_>>()),
        false => Vec::new(),
    });
}

#[test]
#[ignore = "needs ruff and mypy"]
fn python_blocks_pass_the_linters() {
    check_pages(|_, page| {
        let folder = tempfile::tempdir().unwrap();
        shell::write_scripts(page, folder.path());
        let lint = |[tool, option]: [&str; 2]| {
            let (line, _) = page.scripts.first()?;
            let output = Command::new(tool).args([option, "."]).current_dir(&folder).output().expect(tool);
            let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            (!output.status.success()).then(|| format!("{line}: {tool} objects:\n{said}"))
        };
        [["ruff", "check"], ["mypy", "--strict"]].into_iter().filter_map(lint).collect()
    });
}

#[test]
fn rust_blocks_are_doctests() {
    check_pages(|name, page| {
        let line = format!("#[doc = include_str!(\"../{name}\")]");
        let escapes = page.has_rust && !include_str!("../../src/lib.rs").contains(&line);
        escapes.then(|| format!("1: its Rust is never run; add `{line}` to src/lib.rs")).into_iter().collect()
    });
}

#[test]
fn a_block_that_would_escape_is_refused() {
    for text in [
        "    ls\n",
        "```\nfnspec opt\n```",
        "```sh\nfnspec opt\n```",
        "```sh\n$ ls\n```",
        "```console\nls\n```",
    ] {
        assert!(Page::parse(text).is_err(), "{text}");
    }
    assert!(Page::parse("```sh\ncargo test\n```").unwrap().steps.is_empty());
}

#[test]
fn a_wrong_page_is_caught() {
    let failures =
        |block: &str| run_without_tools(&Page::parse(&format!("```console\n{block}\n```")).unwrap()).len();
    for right in [
        "$ seq 10 14 \\\n  | cat >&2\n1[..]\n...\n14",
        "$ seq 10 14\n...\n1[..]\n14\n...",
        "$ false\n$ echo $?\n1",
        "$ cd ir-samples\r\n$ cargo run --release -- verify recursion.ll",
    ] {
        assert_eq!(failures(right), 0, "{right}");
    }
    for wrong in
        ["$ echo 1\n2", "$ echo 1", "$ true\n1", "$ seq 3\n...\n2", "$ false", "$ absent\n...", "$ exit"]
    {
        assert_eq!(failures(wrong), 1, "{wrong}");
    }
}

#[test]
fn a_block_waits_for_the_tools_that_make_its_files() {
    let commands = [
        "fnspec opt ir-samples/a.ll -o a.ll",
        "clang -S ir-samples/b.c -o b.ll",
        "fnspec opt b.ll -o fast",
        "./fast",
        "fnspec run a.ll ir-samples/b.c",
        "cat a.ll | opt-22",
    ];
    let page =
        Page::parse(&commands.map(|command| format!("```console\n$ {command}\n```\n")).concat()).unwrap();
    assert!(page.steps.iter().map(|step| step.needs_tools).eq([false, true, true, true, false, true]));
}
