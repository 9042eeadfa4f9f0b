//! What makes a hit, and what a hit gives back.

use std::fs::{self, File};
use std::process::Command;

use crate::project::Lookup::{Hit, Miss};
use crate::project::{FNSPEC, Project, SAMPLE, text};

#[test]
fn the_cache_is_off_until_a_folder_is_named_and_the_flag_wins() {
    let project = Project::new();
    let run = |command: &mut Command| assert!(command.output().unwrap().status.success());
    run(project.command("opt in.ll --cache-policy cache_size=1%").env_remove("FNSPEC_CACHE_DIR"));
    run(project.command("opt in.ll").env("FNSPEC_CACHE_DIR", ""));
    run(&mut project.command("opt in.ll --cache-dir="));
    assert_eq!(fs::read_dir(project.path(".")).unwrap().count(), 1);

    project.succeed("opt in.ll --cache-dir deep/down");
    assert!(project.succeed("cache stats --cache-dir deep/down").starts_with("entries     1\n"));
    assert!(!project.path("cache").exists());
}

#[test]
fn each_option_of_the_passes_is_keyed() {
    let project = Project::new();
    let variants = [
        "",
        "--force",
        "--whole-program",
        "--verify-each",
        "--passes promote,propagate",
        "--passes propagate,promote",
        "--export main",
        "--always main",
        "--never main",
        "--allocator main",
        "--allocator ma --allocator in",
        "--allocator in --allocator ma",
        "--allocator ma,in",
        "--max-clones 0",
        "--max-clones 1",
        "--max-growth 1",
    ];
    for expected in [Miss, Hit] {
        for options in variants {
            assert_eq!(project.opt(&format!("in.ll {options}")), expected, "{options}");
        }
    }
    assert_eq!(project.entries().len(), variants.len());
}

#[test]
fn what_cannot_change_the_result_is_not_keyed() {
    let project = Project::new();
    project.write("copy.ll", SAMPLE);
    project.write("marked.ll", format!("\u{feff}{SAMPLE}"));
    assert_eq!(project.opt("in.ll -j1"), Miss);
    for args in [
        "in.ll -j3",
        "in.ll -o out.ll",
        "in.ll --quiet",
        "in.ll --cache-policy prune_after=1h",
        "in.ll --passes promote,propagate,specialize,hoist,shrink",
        "copy.ll",
        "marked.ll",
    ] {
        assert_eq!(project.opt(args), Hit, "{args}");
    }
    let mut piped = project.command("opt --cache-dir .");
    piped.current_dir(project.path("cache")).stdin(File::open(project.path("in.ll")).unwrap());
    assert_eq!(text(&piped.output().unwrap().stdout), project.succeed("opt in.ll"));
    assert_eq!(project.entries().len(), 1);
}

#[test]
fn the_contents_of_the_input_are_keyed() {
    let project = Project::new();
    for (comment, expected) in [("; a", Miss), ("; b", Miss), ("; a", Hit)] {
        project.write("in.ll", format!("{comment}\n{SAMPLE}"));
        assert_eq!(project.opt("in.ll"), expected, "{comment}");
    }
}

#[test]
fn a_list_of_exports_is_keyed_by_its_names() {
    let project = Project::new();
    for (list, expected) in [("main\n", Miss), ("*\n", Miss), ("\u{feff}main\r\n\r\n", Hit)] {
        project.write("list", list);
        assert_eq!(project.opt("in.ll --whole-program --export @list"), expected, "{list}");
    }
    assert_eq!(project.opt("in.ll --whole-program --export main"), Hit);
}

#[test]
fn a_hit_gives_back_the_reports() {
    let project = Project::new();
    project.write("copy.ll", SAMPLE);
    for (args, expected) in [
        ("in.ll", Miss),
        ("in.ll --report r.json", Miss),
        ("copy.ll --report other.json --report r.json", Hit),
        ("in.ll --report r.html", Miss),
        ("in.ll --report r.html", Hit),
        // The page shows the name of the input.
        ("copy.ll --report r.html", Miss),
        ("in.ll --report r.json --report r.html", Miss),
        ("in.ll --report r.html --report r.json", Hit),
    ] {
        assert_eq!(project.opt(args), expected, "{args}");
    }
}

#[test]
fn a_hit_gives_back_the_advice_that_a_quiet_run_hid() {
    let project = Project::new();
    project.write("in.ll", "define void @f() noinline optnone {\n  ret void\n}\n");
    assert_eq!([project.opt("in.ll -q"), project.opt("in.ll"), project.opt("in.ll -q")], [Miss, Hit, Hit]);
    assert!(text(&project.run("opt in.ll", 0).stderr).contains("`optnone`"));
}

#[test]
fn watching_the_passes_goes_around_the_cache() {
    let project = Project::new();
    for entries in [0, 1] {
        assert!(text(&project.run("opt in.ll --print-after hoist", 0).stderr).starts_with("; after hoist"));
        assert!(text(&project.run("opt in.ll --time-passes", 0).stderr).contains("\nhoist "));
        assert_eq!(project.entries().len(), entries);
        project.succeed("opt in.ll");
    }
}

#[test]
fn a_failure_reads_the_same_and_is_not_kept() {
    let project = Project::new();
    project.write("undefined.ll", "define i32 @f() {\n  ret i32 %missing\n}\n");
    project.write(
        "invalid.ll",
        "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n",
    );
    for args in ["undefined.ll", "invalid.ll", "absent.ll", "in.ll --export absent", "in.ll --never absent"] {
        let fail = |flags| project.run(&format!("opt {args} -o out.ll {flags}"), 1);
        assert_eq!(fail(""), fail("--cache-dir="));
    }
    assert!(!project.path("cache").exists() && !project.path("out.ll").exists());
}

#[test]
fn a_copy_of_fnspec_shares_entries_and_a_changed_one_does_not() {
    let project = Project::new();
    project.succeed("opt in.ll");
    for (tail, entries) in [("", 1), ("x", 2)] {
        // Another process writes the copy: a child forked here meanwhile would keep it open, and busy.
        let mut copy = project.command_of("sh", "-c");
        copy.args([r#"cp "$0" copy && printf %s "$1" >> copy"#, FNSPEC, tail]);
        assert!(copy.status().unwrap().success());
        assert!(project.command_of(project.path("copy"), "opt in.ll -o out.ll").status().unwrap().success());
        assert_eq!(project.entries().len(), entries);
    }
}
