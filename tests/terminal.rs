//! What the command shows on a terminal.
#![cfg(target_os = "linux")]

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::process::{Child, Command, Stdio};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/ir-samples/two_operators.ll");

/// Starts the command with a terminal as its standard error, and returns the terminal's other end.
fn start(args: &[&str], environment: &[(&str, &str)]) -> (Child, File) {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let name = ptsname(&screen, Vec::new()).unwrap();
    let terminal = File::options().write(true).open(OsStr::from_bytes(name.as_bytes())).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_fnspec"));
    command.args(args).env_clear().env("TERM", "xterm").envs(environment.iter().copied());
    (command.stdout(Stdio::null()).stderr(terminal).spawn().unwrap(), screen.into())
}

fn shown(args: &[&str], environment: &[(&str, &str)]) -> String {
    let (mut child, mut screen) = start(args, environment);
    let mut text = Vec::new();
    // Reading fails once the other end is closed.
    let _ = screen.read_to_end(&mut text);
    assert!(child.wait().unwrap().success());
    String::from_utf8(text).unwrap()
}

#[test]
fn a_terminal_gets_a_summary_unless_it_is_told_not_to() {
    let summary = "2 clones of 1 function for 3 calls, 1 symbol deleted\r\n";
    assert!(shown(&["opt", SAMPLE], &[]).ends_with(&format!("\x1b[1mfnspec:\x1b[0m {summary}")));
    assert!(shown(&["opt", SAMPLE], &[("NO_COLOR", "1")]).ends_with(&format!("fnspec: {summary}")));
    assert_eq!(shown(&["opt", SAMPLE, "--quiet"], &[]), "");
}

#[test]
fn a_hit_in_the_cache_gives_back_the_summary() {
    let folder = tempfile::tempdir().unwrap();
    for _ in ["miss", "hit"] {
        let text =
            shown(&["opt", SAMPLE, "--cache-dir", folder.path().to_str().unwrap()], &[("NO_COLOR", "1")]);
        assert!(text.ends_with("fnspec: 2 clones of 1 function for 3 calls, 1 symbol deleted\r\n"), "{text}");
    }
}

#[test]
fn long_work_shows_progress() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("endless.ll");
    std::fs::write(&path, "define i32 @main() {\n  br label %on\non:\n  br label %on\n}\n").unwrap();
    let (mut child, mut screen) = start(&["check", path.to_str().unwrap()], &[]);
    let (mut text, mut chunk) = (String::new(), [0; 256]);
    while !text.contains("check (") {
        let count = screen.read(&mut chunk).expect("progress is shown before the fuel runs out");
        text += &String::from_utf8_lossy(&chunk[..count]);
    }
    child.kill().and_then(|()| child.wait()).unwrap();
}
