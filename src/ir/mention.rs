//! What a body does with the addresses of globals. A body remembers this until it changes.

use super::{Convention, GlobalId, Type};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Mention {
    pub(crate) global: GlobalId,
    pub(crate) usage: Usage,
}

/// Depends on no definition of a named global, so it stays true when one is edited. It does depend on
/// whether the body's own function is frozen, which no pass may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    /// Named by a debug record, which keeps nothing alive.
    Described,
    /// Called by name, perhaps in a way that does not fit it.
    Called(Type, Convention),
    /// Read or compared.
    Contained,
    /// Anything else, after which it may be called or written out of our sight.
    Escaping,
}
