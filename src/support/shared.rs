//! Strings that many parts of a report hold, without a copy for each.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use ahash::AHashMap;

/// A string whose clones share their text, as a report may name one function for each of a million calls.
///
/// It reads, prints and compares as a `String` does. `to_string` gives a copy to own.
///
/// ```
/// let name = fnspec::SharedString::from("main");
/// assert_eq!(name, "main");
/// assert!(name.starts_with("ma"));
/// let owned: String = name.to_string();
/// assert_eq!(owned, name);
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct SharedString(Arc<String>);

impl SharedString {
    /// The same for all clones, and takes no time to hash. Equal strings need not have the same.
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl Deref for SharedString {
    type Target = String;

    fn deref(&self) -> &String {
        &self.0
    }
}

impl AsRef<str> for SharedString {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for SharedString {
    fn borrow(&self) -> &str {
        self
    }
}

impl From<String> for SharedString {
    fn from(text: String) -> Self {
        Self(Arc::new(text))
    }
}

impl From<&str> for SharedString {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<SharedString> for String {
    fn from(text: SharedString) -> Self {
        Arc::unwrap_or_clone(text.0)
    }
}

impl Hash for SharedString {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl Ord for SharedString {
    fn cmp(&self, other: &Self) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) { Ordering::Equal } else { self.0.cmp(&other.0) }
    }
}

impl PartialOrd for SharedString {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

macro_rules! compares_with {
    ($($other:ty),*) => {$(
        impl PartialEq<$other> for SharedString {
            fn eq(&self, other: &$other) -> bool {
                self[..] == other[..]
            }
        }

        impl PartialEq<SharedString> for $other {
            fn eq(&self, other: &SharedString) -> bool {
                self[..] == other[..]
            }
        }
    )*};
}

compares_with!(str, &str, String);

impl fmt::Display for SharedString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for SharedString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

#[cfg(feature = "reports")]
impl serde::Serialize for SharedString {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

/// Values that are made once for each key, and then cloned. Threads may share it.
#[derive(Debug)]
pub(crate) struct Cache<K, V>(Mutex<AHashMap<K, V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    /// `make` may use the cache too.
    pub(crate) fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let values = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = values().get(&key).cloned();
        known.unwrap_or_else(|| {
            let value = make();
            values().entry(key).or_insert(value).clone()
        })
    }
}
