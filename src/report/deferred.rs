//! Parts of a report that are made only while they are written.

use std::fmt;

/// A value that is made anew for each use. Prose that repeats a name for each call is never held all at once.
pub(super) struct Deferred<'a, T>(Box<dyn Fn() -> T + 'a>);

impl<'a, T> Deferred<'a, T> {
    pub(super) fn new(make: impl Fn() -> T + 'a) -> Self {
        Self(Box::new(make))
    }

    pub(super) fn get(&self) -> T {
        self.0()
    }
}

impl<T: fmt::Debug> fmt::Debug for Deferred<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

#[cfg(feature = "reports")]
impl<T: serde::Serialize> serde::Serialize for Deferred<'_, T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.get().serialize(serializer)
    }
}
