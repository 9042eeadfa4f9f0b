//! The cache, through `fnspec opt` and `fnspec cache`.

#![cfg(unix)]

mod damage;
mod keys;
mod project;
mod pruning;
mod sharing;
