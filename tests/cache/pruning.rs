//! `--cache-policy`, and `fnspec cache`.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use crate::project::{Project, STAMP, entry_name, text};

/// Entries of 1 KiB, each named for the hours since its last use.
fn with_entries(ages: &[u64]) -> Project {
    let project = Project::new();
    for &hours in ages {
        project.write(entry_name(hours), [0; 1024]);
        project.set_age(entry_name(hours), Duration::from_hours(hours));
    }
    project
}

fn names(ages: &[u64]) -> Vec<String> {
    ages.iter().copied().map(entry_name).collect()
}

#[test]
fn each_limit_gives_up_the_least_recently_used() {
    let all = [1, 3, 5, 167, 169];
    for (policy, kept) in [
        ("", 4),
        ("prune_after=0s", 5),
        ("prune_after=4h", 2),
        ("prune_after=240m", 2),
        ("prune_after=7200s", 1),
        ("prune_after=1s", 0),
        ("cache_size_files=3", 3),
        ("cache_size_files=1", 1),
        ("cache_size_bytes=3k", 3),
        ("cache_size_bytes=3071", 2),
        ("cache_size_bytes=1", 0),
        ("cache_size_bytes=1m", 4),
        ("prune_after=0h:cache_size=0%:cache_size_bytes=0:cache_size_files=0", 5),
        ("prune_after=2h:cache_size_files=2:cache_size_bytes=3k", 1),
        ("prune_after=6h:cache_size_files=1:cache_size_bytes=2k", 1),
        ("prune_after=6h:cache_size_files=2:cache_size_bytes=1k", 1),
    ] {
        let project = with_entries(&all);
        let said = project.succeed(&format!("cache prune --cache-policy={policy}"));
        assert_eq!(project.entries(), names(&all[..kept]), "{policy}");
        assert!(said.starts_with(&format!("removed {} entr", all.len() - kept)), "{policy}: {said}");
    }
}

#[test]
fn the_percentage_is_measured_against_the_real_free_space() {
    let project = with_entries(&[1]);
    // Sparse, so it is about 5% of the space without taking any.
    let large = File::create(project.path(entry_name(2))).unwrap();
    large.set_len(fs4::available_space(project.path("cache")).unwrap() / 20).unwrap();
    project.set_age(entry_name(2), Duration::from_hours(2));
    project.succeed("cache prune --cache-policy cache_size=50%");
    assert_eq!(project.entries(), names(&[1, 2]));
    project.succeed("cache prune --cache-policy cache_size=1%");
    assert_eq!(project.entries(), names(&[1]));
}

#[test]
fn a_hit_refreshes_its_entry() {
    let project = with_entries(&[2]);
    project.succeed("opt in.ll");
    let used = project.entries().into_iter().find(|name| *name != entry_name(2)).unwrap();
    project.set_age(&used, Duration::from_hours(3));
    project.succeed("opt in.ll");
    project.succeed("cache prune --cache-policy cache_size_files=1");
    assert_eq!(project.entries(), [used]);
}

#[test]
fn a_command_prunes_only_once_the_interval_has_passed() {
    let minutes_ago = |minutes| Some(SystemTime::now() - Duration::from_mins(minutes));
    for (last_pruned, policy, prunes) in [
        (None, "", true),
        (minutes_ago(15), "", false),
        (minutes_ago(21), "", true),
        (minutes_ago(21), "prune_interval=1h", false),
        (minutes_ago(2), "prune_interval=1m", true),
        (minutes_ago(0), "prune_interval=0s", true),
        (Some(SystemTime::now() + Duration::from_hours(1000)), "", true),
    ] {
        let project = with_entries(&[200]);
        if let Some(time) = last_pruned {
            File::create(project.path(STAMP)).unwrap().set_modified(time).unwrap();
        }
        project.succeed(&format!("opt in.ll --cache-policy={policy}"));
        assert_eq!(project.path(entry_name(200)).exists(), !prunes, "{last_pruned:?} {policy}");
    }
}

#[test]
fn pruning_starts_the_interval_again_and_the_prune_command_ignores_it() {
    let project = with_entries(&[1, 2]);
    project.write(STAMP, "");
    project.set_age(STAMP, Duration::from_hours(1));
    project.succeed("opt in.ll");
    project.succeed("opt in.ll --cache-policy cache_size_files=1");
    assert_eq!(project.entries().len(), 3);
    assert_eq!(
        project.succeed("cache prune --cache-policy cache_size_files=1"),
        "removed 2 entries, 2.0 KiB\n"
    );
}

#[test]
fn files_that_are_not_ours_are_never_counted_or_touched() {
    let project = with_entries(&[]);
    let entry = entry_name(0xab);
    let strangers = [
        "cache/notes.txt".to_owned(),
        "cache/llvmcache-0123".to_owned(),
        "cache/fnspec-notes".to_owned(),
        "cache/fnspec-notes.tmp".to_owned(),
        format!("cache/fnspec-{}", "é".repeat(32)),
        format!("cache/fnspec-{:064X}", 0xcd),
        format!("{entry}0"),
        format!("{entry}.bak"),
        format!("{entry}.tmp"),
        format!("{entry}.my-notes.tmp"),
        format!("cache/{entry}"),
        format!("{}/inside", entry_name(1)),
    ];
    for name in &strangers {
        project.write(name, "precious");
        project.set_age(name, Duration::from_hours(1000));
    }
    symlink("notes.txt", project.path(entry_name(2))).unwrap();
    symlink("notes.txt", project.path(STAMP)).unwrap();
    let before = project.listing();

    for remove in ["cache prune --cache-policy cache_size_bytes=1", "cache clear"] {
        project.write(&entry, "ours");
        assert!(project.succeed("cache stats").starts_with("entries     1\nsize        4 B\n"));
        assert_eq!(project.succeed(remove), "removed 1 entry, 4 B\n");
        assert_eq!(project.listing(), before);
    }
    for name in &strangers {
        assert_eq!(project.read(name), b"precious");
        let age = fs::metadata(project.path(name)).unwrap().modified().unwrap().elapsed().unwrap();
        assert!(age > Duration::from_hours(999), "{name}");
    }
}

#[test]
fn what_a_killed_process_left_goes_after_an_hour() {
    let project = Project::new();
    let [fresh, stale] = ["a1B2c3D4", "Z9y8X7w6"].map(|random| format!("{}.{random}.tmp", entry_name(1)));
    for (name, minutes) in [(&fresh, 50), (&stale, 70)] {
        project.write(name, "half of an entry");
        project.set_age(name, Duration::from_mins(minutes));
    }
    project.succeed("cache prune --cache-policy prune_after=0s:cache_size_bytes=1");
    assert_eq!(project.listing(), [&fresh, STAMP]);
    project.succeed("cache clear");
    assert_eq!(project.listing(), [""; 0]);
}

#[test]
fn stats_count_the_entries() {
    let project = with_entries(&[1, 2, 3]);
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    File::open(project.path(entry_name(2))).unwrap().set_modified(time).unwrap();
    assert_eq!(
        project.succeed("cache stats"),
        "entries     3\nsize        3.0 KiB\noldest use  2001-09-09T01:46:40Z\n"
    );
}

#[test]
fn a_folder_that_does_not_exist_is_an_empty_cache_and_is_not_made() {
    let project = Project::new();
    assert_eq!(project.succeed("cache stats"), "entries     0\nsize        0 B\n");
    assert_eq!(project.succeed("cache prune"), "removed 0 entries, 0 B\n");
    assert_eq!(project.succeed("cache clear"), "removed 0 entries, 0 B\n");
    assert!(!project.path("cache").exists());
}

#[test]
fn a_bad_policy_is_bad_usage_and_removes_nothing() {
    let project = with_entries(&[200]);
    for (policy, cause) in [
        ("cache_size=1%:colour=red", "there is no key `colour`"),
        ("cache_size=1%::prune_after=1h", "there is no key ``"),
        ("prune_after", "`prune_after` takes"),
        ("prune_after=5", "with `s`, `m` or `h`, not `5`"),
        ("prune_after=h", "not `h`"),
        ("prune_after=7d", "not `7d`"),
        ("prune_interval=1.5h", "not `1.5h`"),
        ("prune_interval=-1s", "not `-1s`"),
        ("cache_size=50", "`0%` to `100%`, not `50`"),
        ("cache_size=101%", "not `101%`"),
        ("cache_size_bytes=1kb", "not `1kb`"),
        ("cache_size_bytes=99999999999g", "too large"),
        ("cache_size_files=1k", "a whole number, not `1k`"),
        ("cache_size_files=99999999999999999999", "too large"),
    ] {
        for command in ["cache prune", "opt in.ll"] {
            let message = text(&project.run(&format!("{command} --cache-policy {policy}"), 2).stderr);
            assert!(message.contains(cause), "{policy}: {message}");
        }
    }
    assert_eq!(project.listing(), names(&[200]));
}
