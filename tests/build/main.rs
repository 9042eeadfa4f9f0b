//! `fnspec build`, with real clang wherever a job runs.

#![cfg(target_os = "linux")]

mod caching;
mod failures;
#[path = "../common/folder.rs"]
mod folder;
mod lua;
mod programs;
mod project;
mod sharing;
mod targets;
mod usage;
