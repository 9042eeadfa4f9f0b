//! Takes programs through the tools of LLVM 22.

use std::io::Write;
use std::process::{Command, Output};

use crate::runner::{Checked, require};

#[derive(Debug, PartialEq, Eq)]
pub struct Ran {
    pub status: Option<i32>,
    pub output: Vec<u8>,
}

pub fn run(text: &str) -> Checked<Ran> {
    // There is no other module to supply these definitions.
    let ran = tool("lli-22", &["-O0"], &text.replace("available_externally", "weak_odr"));
    require(ran.status.code().is_some() && ran.stderr.is_empty(), "lli runs the module", || {
        complaint(&ran, text)
    })?;
    Ok(Ran { status: ran.status.code(), output: ran.stdout })
}

/// The module as a compiler would hand it to the linker.
pub fn pre_link(text: &str) -> Checked<String> {
    let args = ["-S", "-mtriple=x86_64-unknown-linux-gnu", "-passes=lto-pre-link<O2>"];
    let ran = tool("opt-22", &args, text);
    require(ran.status.success(), "opt takes the module", || complaint(&ran, text))?;
    Ok(String::from_utf8(ran.stdout).expect("opt writes ASCII"))
}

fn tool(name: &str, args: &[&str], text: &str) -> Output {
    let mut file = tempfile::NamedTempFile::new().expect("there is a temporary directory");
    file.write_all(text.as_bytes()).expect("it has room");
    let ran = Command::new(name).args(args).arg(file.path()).output();
    ran.unwrap_or_else(|error| panic!("{name} must be installed: {error}"))
}

fn complaint(ran: &Output, text: &str) -> String {
    format!("{}: {}\n{text}", ran.status, ran.stderr.escape_ascii())
}
