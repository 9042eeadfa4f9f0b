//! The cache, through `fnspec opt` and `fnspec cache`.

#![cfg(unix)]

mod damage;
#[path = "../common/folder.rs"]
mod folder;
mod keys;
mod project;
mod pruning;
mod sharing;
