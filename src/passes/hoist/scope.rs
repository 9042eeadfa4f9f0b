//! What every step of hoisting knows of a body.

use crate::ir::{Body, Context, GlobalId};
use crate::memory::AliasAnalysis;

pub(super) struct Scope<'a> {
    pub(super) context: &'a Context,
    pub(super) body: &'a Body,
    pub(super) aliases: AliasAnalysis<'a>,
    /// Whether a callee may lead back to this function.
    pub(super) leads_back: &'a dyn Fn(GlobalId) -> bool,
}
