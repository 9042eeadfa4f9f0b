//! The proposers, which find what might be worth specializing.

pub(super) mod guard;
