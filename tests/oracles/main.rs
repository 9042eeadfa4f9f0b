//! Has tools that others wrote judge the command. Run with `cargo test --test oracles -- --ignored`.

mod campaign;
mod csmith;
mod exceptions;
mod folder;
mod operations;
mod sanitizer;
mod stack;
mod stress;
