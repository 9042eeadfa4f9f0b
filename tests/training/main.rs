//! `--profile-generate` and `--profile-use`, from the command line. The plain program is the oracle.

#![cfg(target_os = "linux")]

mod commands;
mod corpus;
mod files;
#[path = "../common/folder.rs"]
mod folder;
#[path = "../common/image.rs"]
mod image;
mod privacy;
mod processes;
mod profiles;
#[expect(dead_code, reason = "it is shared with the tests of `link`")]
#[path = "../link/project.rs"]
mod project;
mod traps;
