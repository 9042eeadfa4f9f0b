//! Profiles that are old, stale, foreign or damaged give a correct program or a clear error.

use fnspec::{Profile, ProfileError};

use crate::image::{FETCH, Image};
use crate::profiles::{MACHINE, TRAINING};
use crate::project::Project;

/// A run of `machine.ll` on `TRAINING`, without its empty slots. Later releases must read it as it is.
const VERSION_1: &[u8] = include_bytes!("version1.profile");

fn refusal(profile: &[u8]) -> String {
    let project = Project::with_machine();
    project.write("given", profile);
    let said = project.messages("fnspec opt machine.ll --profile-use given -o out.ll", 1);
    assert!(said.starts_with("error: cannot use given: ") && !project.path("out.ll").exists(), "{said}");
    said
}

#[test]
fn a_stored_profile_of_version_1_opens_and_matches() {
    let project = Project::with_machine();
    project.write("stored", VERSION_1).run("fnspec opt -q machine.ll --profile-use stored -o out.ll");
    project.assert_is_machine("out.ll");
    assert!(project.is_traced("out.ll"));
}

#[test]
fn a_profile_from_a_big_endian_machine_means_the_same() {
    let swapped: Vec<_> = VERSION_1.chunks(8).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(Profile::parse(&swapped).unwrap(), Profile::parse(VERSION_1).unwrap());
}

#[test]
fn a_profile_that_is_cut_anywhere_or_extended_is_refused() {
    for length in 0..VERSION_1.len() {
        let expected = if length < 8 { ProfileError::NotAProfile } else { ProfileError::Damaged(length) };
        assert_eq!(Profile::parse(&VERSION_1[..length]), Err(expected));
    }
    for bytes in [&VERSION_1[..100], &[VERSION_1, &[0; 8]].concat()] {
        assert!(refusal(bytes).contains("cut short or damaged"));
    }
}

#[test]
fn a_header_that_promises_too_much_is_refused() {
    for word in 2..6 {
        for count in [1 << 40, 1 << 63, u64::MAX] {
            let mut bytes = VERSION_1.to_vec();
            bytes[8 * word..][..8].copy_from_slice(&count.to_le_bytes());
            assert_eq!(Profile::parse(&bytes), Err(ProfileError::Damaged(bytes.len())));
        }
    }
}

#[test]
fn a_later_version_is_refused_by_its_number() {
    let said = refusal(&Image { version: 2, ..Image::read(VERSION_1) }.to_bytes());
    assert!(said.contains("format version 2, and this fnspec reads version 1"), "{said}");
}

#[test]
fn a_profile_of_clang_is_sent_to_its_own_flag() {
    assert!(refusal(b"\xfflprofi\x81\x0c\0\0\0\0\0\0\0").contains("-fprofile-use"));
}

#[test]
fn a_missing_path_and_an_empty_folder_are_errors() {
    let project = Project::with_machine();
    assert!(project.messages("fnspec opt machine.ll --profile-use runs", 1).contains("cannot read runs"));
    let said = project.messages("mkdir runs; fnspec opt machine.ll --profile-use runs", 1);
    assert!(said.contains("there is no profile in runs"), "{said}");
}

#[test]
fn other_files_in_a_folder_are_left_out_with_a_warning() {
    let project = Project::trained();
    project.write("runs/notes.txt", "Trained on the small suite.\n");
    let said = project.messages("fnspec opt machine.ll --profile-use runs -o out.ll", 0);
    assert!(said.contains("runs/notes.txt is no profile"), "{said}");
    assert!(project.is_traced("out.ll"));
}

#[test]
fn an_edited_profile_changes_no_result() {
    let (project, mut image) = (Project::with_machine(), Image::read(VERSION_1));
    for slot in image.slots.iter_mut().filter(|slot| slot.kind == FETCH) {
        (slot.value, slot.count) =
            (if slot.value == u64::from(b'd') { u64::from(b'p') } else { slot.value }, u64::MAX);
    }
    image.counters.reverse();
    image.counters.iter_mut().for_each(|count| *count = !*count);
    project.write("edited", image.to_bytes());
    project.run("fnspec opt -q machine.ll --profile-use edited --verify-each --force -o out.ll");
    assert!(project.text("out.ll").contains("i8 112, label"));
    project.assert_is_machine("out.ll");
}

#[test]
fn the_profile_of_another_program_warns_and_changes_no_result() {
    let project = Project::with_machine();
    project.write("other.ll", "define i32 @main() {\n  ret i32 0\n}\n");
    project.run("fnspec run other.ll --profile-generate runs");
    let said = project.messages("fnspec opt machine.ll --profile-use runs -o out.ll", 0);
    assert!(said.contains("100% of the profile no longer matches"), "{said}");
    project.assert_is_machine("out.ll");
}

#[test]
fn untouched_functions_keep_their_profile_after_an_edit() {
    let project = Project::trained();
    let added = "@added = global i32 0\ndefine void @first() {\n  ret void\n}\ndefine internal void @run";
    let edited = MACHINE
        .replace("define internal void @run", added)
        .replace("  ret i32 0", "  store i32 %argc, ptr @added\n  ret i32 0")
        .replace("%sum", "%total");
    project.write("edited.ll", edited);
    let said = project.messages("fnspec opt edited.ll --profile-use runs -o out.ll", 0);
    assert!(said.contains(" 1% of the profile no longer matches: of the 2 functions that ran, 1 "), "{said}");
    project.assert_is_machine("out.ll");
    assert!(project.is_traced("out.ll"));
}

#[test]
fn a_stale_profile_of_the_interpreter_changes_no_result() {
    let project = Project::trained();
    // The first edit changes the function's shape. The second keeps that, and changes what an opcode means.
    for (old, new, is_noticed) in [
        ("  %tripled = mul i32 %sum, 3", "  %odd = or i32 %sum, 1\n  %tripled = mul i32 %odd, 3", true),
        ("i32 100, label %triple\n    i32 120", "i32 120, label %triple\n    i32 100", false),
    ] {
        assert!(MACHINE.contains(old));
        project.write("edited.ll", MACHINE.replace(old, new));
        let said = project.messages("fnspec opt edited.ll --profile-use runs --force -o out.ll", 0);
        assert_eq!(said.contains("100% of the profile no longer matches"), is_noticed, "{said}");
        project.assert_same_guests("fnspec run edited.ll --", "fnspec run out.ll --");
    }
}

#[test]
fn files_and_folders_add_up_in_any_order() {
    let project = Project::trained();
    project.run(&format!(
        "fnspec run machine.ll --profile-generate second -- 'i[xxdd]p' 200
         fnspec run machine.ll --profile-generate third -- {TRAINING}
         mkdir all; cp runs/* second/* third/* all"
    ));
    let opt = |paths: &[&str]| {
        project.run(&format!("fnspec opt -q machine.ll --profile-use {}", paths.join(" --profile-use ")))
    };
    let sum = opt(&["all"]);
    assert!(sum.contains("!\"function_entry_count\", i64 3}"), "{sum}");
    assert_eq!(opt(&["runs", "second", "third"]), sum);
    assert_eq!(opt(&["third/*", "runs", "second/*"]), sum);
}
