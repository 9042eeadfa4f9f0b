//! `fnspec link`, with real compilers and build tools. The same link without `fnspec` is the oracle.

#![cfg(target_os = "linux")]

mod builds;
mod default_linker;
mod failures;
mod farm;
#[path = "../common/folder.rs"]
mod folder;
mod messages;
mod passing;
mod project;
mod reports;
mod resolution;
mod thin;
