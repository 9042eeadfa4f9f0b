//! A cache that is shared, pruned and damaged, and builds that are killed.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::project::{Project, UTIL, expect};

const VARIANTS: usize = 3;

/// Builds that differ in every job, and the object that each gives without a cache.
struct Variants {
    project: Project,
    objects: [Vec<u8>; VARIANTS],
}

impl Variants {
    fn new() -> Self {
        let project = Project::new();
        project.write("util.c", format!("{UTIL}int variant = VARIANT;"));
        let objects = std::array::from_fn(|variant| {
            project.build(&format!("{} --cache-dir=", Self::args(variant, "clean.o")));
            project.read("clean.o")
        });
        assert!(objects[0] != objects[1]);
        Self { project, objects }
    }

    fn args(variant: usize, output: &str) -> String {
        format!("util.c -O1 -q --emit obj -DVARIANT={variant} -o {output}")
    }

    #[track_caller]
    fn build_and_check(&self, variant: usize, output: &str, more: &str) -> String {
        let said = expect(&mut self.project.command(&format!("{} {more}", Self::args(variant, output))), 0);
        assert!(self.project.read(output) == self.objects[variant], "variant {variant} is wrong");
        said.stderr
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn eight_builds_share_a_cache_while_it_is_pruned() {
    let variants = &Variants::new();
    thread::scope(|scope| {
        let builder = |number: usize| {
            scope.spawn(move || {
                for round in 0..2 {
                    let policy = "--cache-policy prune_interval=0s:cache_size_files=6";
                    let said =
                        variants.build_and_check((number + round) % VARIANTS, &format!("{number}.o"), policy);
                    assert_eq!(said, "");
                }
            })
        };
        let builders: Vec<_> = (0..8).map(builder).collect();
        while builders.iter().any(|builder| !builder.is_finished()) {
            let mut prune = Command::new(env!("CARGO_BIN_EXE_fnspec"));
            prune.args(["cache", "prune", "--cache-policy", "cache_size_files=4", "--cache-dir"]);
            expect(prune.arg(variants.project.path("../cache")), 0);
            thread::sleep(Duration::from_millis(20));
        }
    });
    assert!((1..=6).contains(&variants.project.entries().len()));
}

#[test]
#[ignore = "needs LLVM 22"]
fn builds_that_are_killed_leave_nothing_wrong() {
    let (variants, mut random) = (Variants::new(), fastrand::Rng::with_seed(1));
    let project = &variants.project;
    let start = Instant::now();
    variants.build_and_check(0, "other.o", "");
    let (whole_build, mut killed) = (start.elapsed(), 0);
    while killed < 100 {
        let mut child = project.command(&Variants::args(1, "out.o")).process_group(0).spawn().unwrap();
        thread::sleep(whole_build.mul_f64(random.f64()));
        // The child is not yet reaped, so the group is still its own.
        kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
        let status = child.wait().unwrap();
        let object = fs::read(project.path("out.o")).ok();
        assert!(object.as_ref().is_none_or(|object| *object == variants.objects[1]), "after {killed} kills");
        if status.code().is_none() {
            killed += 1;
            continue;
        }
        // It has used what the killed ones left. The next ones are killed while they fill the cache again.
        assert!(status.success() && object.is_some(), "{status}");
        project.entries().into_iter().for_each(|entry| fs::remove_file(entry).unwrap());
    }
    assert_eq!(variants.build_and_check(1, "out.o", ""), "");
}

#[test]
#[ignore = "needs LLVM 22"]
fn truncated_entries_are_misses_and_are_replaced() {
    let variants = Variants::new();
    let jobs_that_ran = || variants.build_and_check(0, "out.o", "-v").matches("ran ").count();
    assert_eq!(jobs_that_ran(), 4);
    for kept in [|_| 0, |length| length / 2, |length| length - 1] as [fn(usize) -> usize; 3] {
        for entry in variants.project.entries() {
            let bytes = fs::read(&entry).unwrap();
            fs::write(&entry, &bytes[..kept(bytes.len())]).unwrap();
        }
        assert_eq!(jobs_that_ran(), 4);
    }
    assert_eq!(jobs_that_ran(), 0);
}
