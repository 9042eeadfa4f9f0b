//! Entries and folders that are not as they should be.

use std::fs;
use std::os::unix::fs::symlink;

use crate::project::Lookup::{Hit, Miss};
use crate::project::{Project, text};

/// An entry as `docs/cache.md` describes it.
fn forge(name: &str, version: u32, parts: &[&str]) -> Vec<u8> {
    let key = blake3::Hash::from_hex(name.strip_prefix("cache/fnspec-").unwrap()).unwrap();
    let mut bytes = [&b"fnspec\0\0"[..], &version.to_le_bytes()].concat();
    for part in parts {
        bytes.extend((part.len() as u64).to_le_bytes().iter().chain(part.as_bytes()));
    }
    bytes.extend(blake3::keyed_hash(key.as_bytes(), &bytes).as_bytes());
    bytes
}

/// With the name of its one entry.
fn filled() -> (Project, String) {
    let project = Project::new();
    project.succeed("opt in.ll");
    let name = project.entries().remove(0);
    (project, name)
}

#[test]
fn a_hit_is_read_from_an_entry_in_the_documented_format() {
    let (project, name) = filled();
    project.write(&name, forge(&name, 1, &["module", "summary", "advice"]));
    let output = project.run("opt in.ll", 0);
    assert_eq!(text(&output.stdout), "module");
    assert_eq!(text(&output.stderr), "note: nothing was specialized: advice\n");
}

#[test]
fn a_damaged_entry_is_a_miss_and_is_mended() {
    let (project, name) = filled();
    let sound = project.read(&name);
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    project.succeed("opt in.ll --max-clones 0");
    let other = project.entries().into_iter().find(|it| *it != name).unwrap();
    for (damage, bytes) in [
        ("empty", Vec::new()),
        ("cut in half", sound[..sound.len() / 2].to_vec()),
        ("a byte short", sound[..sound.len() - 1].to_vec()),
        ("a byte long", [&sound[..], b"\n"].concat()),
        ("zeros", vec![0; sound.len()]),
        ("a flipped bit", flipped),
        ("another key's", project.read(other)),
        ("another version", forge(&name, 2, &["module", "summary", ""])),
        ("too few parts", forge(&name, 1, &["module"])),
    ] {
        project.write(&name, bytes);
        assert_eq!(project.opt("in.ll"), Miss, "{damage}");
        assert_eq!(project.read(&name), sound, "{damage}");
    }
    assert_eq!(project.opt("in.ll"), Hit);
}

#[test]
fn a_link_in_the_place_of_an_entry_is_neither_read_nor_replaced() {
    let (project, name) = filled();
    let expected = project.succeed("opt in.ll");
    project.write("elsewhere", forge(&name, 1, &["module", "summary", ""]));
    fs::remove_file(project.path(&name)).unwrap();
    symlink("../elsewhere", project.path(&name)).unwrap();
    let before = project.listing();
    assert_eq!(project.succeed("opt in.ll"), expected);
    assert!(project.path(&name).is_symlink());
    assert_eq!(project.listing(), before);
}

#[test]
fn an_unwritable_cache_is_one_warning() {
    let project = Project::new();
    let expected = project.succeed("opt in.ll --cache-dir=");
    // Permissions would not stop root.
    for folder in ["in.ll", "in.ll/cache"] {
        let output = project.run(&format!("opt in.ll --quiet --cache-dir {folder}"), 0);
        let warning = text(&output.stderr);
        assert!(warning.starts_with(&format!("warning: cannot write to the cache {folder}: ")), "{warning}");
        assert_eq!(warning.lines().count(), 1, "{warning}");
        assert_eq!(text(&output.stdout), expected);
    }
}

#[test]
fn the_cache_commands_fail_without_a_usable_folder() {
    let project = Project::new();
    for command in ["stats", "prune", "clear"] {
        let message = text(&project.run(&format!("cache {command} --cache-dir="), 2).stderr);
        assert!(message.contains("--cache-dir") && message.contains("FNSPEC_CACHE_DIR"), "{message}");
        let message = text(&project.run(&format!("cache {command} --cache-dir in.ll"), 1).stderr);
        assert!(message.contains("in.ll: Not a directory"), "{message}");
    }
}
