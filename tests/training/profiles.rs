//! A folder with a small interpreter, and the profiles that it leaves there.

use fnspec::Profile;

use crate::image::Image;
use crate::project::Project;

pub const MACHINE: &str = include_str!("machine.ll");

/// A guest, and the trips of its loop.
pub const TRAINING: &str = "'i[dixi]p' 300";

/// What training saw, a loop that starts as that one does, and code that shares nothing with it.
pub const GUESTS: [&str; 3] = ["'i[dixi]p' 77", "'i[dipdx]p' 5", "ixxpdp 1"];

impl Project {
    /// Has `machine.ll` and `machine.c`, which do the same.
    pub fn with_machine() -> Self {
        let project = Self::new();
        project.write("machine.ll", MACHINE).write("machine.c", include_str!("machine.c"));
        project
    }

    /// Also has one profile of `machine.ll`, in `runs`.
    pub fn trained() -> Self {
        let project = Self::with_machine();
        project.run(&format!("fnspec run machine.ll --profile-generate runs -- {TRAINING}"));
        project
    }

    pub fn profiles(&self, folder: &str) -> Vec<Vec<u8>> {
        self.list(folder).iter().map(|name| self.read(format!("{folder}/{name}"))).collect()
    }

    #[track_caller]
    pub fn only_profile(&self, folder: &str) -> Vec<u8> {
        let mut profiles = self.profiles(folder);
        assert_eq!(profiles.len(), 1, "{:?}", self.list(folder));
        profiles.remove(0)
    }

    #[track_caller]
    pub fn image(&self, folder: &str) -> Image {
        Image::read(&self.only_profile(folder))
    }

    #[track_caller]
    pub fn parsed(&self, folder: &str) -> Profile {
        Profile::parse(&self.only_profile(folder)).unwrap()
    }

    /// Both commands take a guest.
    #[track_caller]
    pub fn assert_same_guests(&self, plain: &str, other: &str) {
        let printed = |command| self.run(&GUESTS.map(|guest| format!("{command} {guest}")).join("\n"));
        let expected = printed(plain);
        assert_eq!(expected.lines().count(), 9);
        assert_eq!(printed(other), expected);
    }

    #[track_caller]
    pub fn assert_is_machine(&self, file: &str) {
        self.assert_same_guests("fnspec run machine.ll --", &format!("fnspec run {file} --"));
    }

    /// Whether a version of `machine.ll` tests for each opcode in the loop of training. Its own `switch` is on an `i32`.
    pub fn is_traced(&self, file: &str) -> bool {
        let text = self.text(file);
        b"dix]".iter().all(|opcode| text.contains(&format!("i8 {opcode}, label")))
    }
}
