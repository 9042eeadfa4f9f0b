//! Many processes and one folder.

use std::fs::File;
use std::process::Stdio;
use std::thread;
use std::time::Instant;

use crate::project::{Project, SAMPLE, STAMP};

/// Writes inputs that are long, so that writing an entry takes a while. Gives the output of each.
fn inputs(project: &Project, count: usize) -> Vec<String> {
    let output_of = |number| {
        project
            .write(format!("{number}.ll"), format!("; {}\n{SAMPLE}", format!("{number} ").repeat(200_000)));
        project.succeed(&format!("opt {number}.ll --cache-dir="))
    };
    (0..count).map(output_of).collect()
}

#[test]
fn eight_processes_share_a_cache_while_it_is_pruned_cleared_and_cut_short() {
    let project = &Project::new();
    let expected = &inputs(project, 3);
    let work = |worker: usize| {
        for input in (0..12).map(|round| (worker + round) % expected.len()) {
            let output = project
                .succeed(&format!("opt {input}.ll --cache-policy prune_interval=0s:cache_size_files=2"));
            assert!(output == expected[input], "a wrong output for {input}.ll");
        }
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..8).map(|worker| scope.spawn(move || work(worker))).collect();
        while !workers.iter().all(|worker| worker.is_finished()) {
            project.succeed("cache prune --cache-policy cache_size_files=1");
            for name in project.entries() {
                // It may have gone since it was listed.
                let _ =
                    File::options().write(true).open(project.path(name)).and_then(|file| file.set_len(1000));
            }
            project.succeed("cache stats");
            project.succeed("cache clear");
        }
    });
    assert!(project.listing().iter().all(|name| !name.ends_with(".tmp")));
}

#[test]
fn processes_that_miss_together_leave_one_entry() {
    let project = Project::new();
    let expected = inputs(&project, 1).remove(0);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!(project.succeed("opt 0.ll") == expected));
        }
    });
    assert_eq!(project.listing(), [&project.entries()[0], STAMP]);
}

#[test]
fn a_process_killed_at_any_moment_leaves_a_whole_entry_or_none() {
    let project = Project::new();
    let expected = inputs(&project, 1).remove(0);
    let start = Instant::now();
    project.succeed("opt 0.ll");
    let (whole_run, name) = (start.elapsed(), project.entries().remove(0));
    let sound = project.read(&name);
    for step in 0..30 {
        project.succeed("cache clear");
        let mut child = project.command("opt 0.ll").stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(whole_run * step / 25);
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(project.entries().iter().all(|entry| project.read(entry) == sound), "step {step}");
        assert!(project.succeed("opt 0.ll") == expected, "step {step}");
    }
    project.succeed("cache clear");
    assert_eq!(project.listing(), [""; 0]);
}
