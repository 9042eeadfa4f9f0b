//! The name of a result: a digest of all that the result depends on.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(pub(super) blake3::Hash);

/// No two different sequences of calls hash the same bytes: each item has a tag and a length.
///
/// The cache adds the identity of fnspec to every key, so a caller need not.
#[derive(Debug, Clone)]
pub struct KeyBuilder(blake3::Hasher);

#[derive(Clone, Copy)]
enum Tag {
    Kind,
    Field,
    List,
    Value,
}

impl KeyBuilder {
    /// `kind` names the job, and so what the parts of its entry mean.
    pub fn new(kind: &str) -> Self {
        Self(blake3::Hasher::new()).item(Tag::Kind, kind)
    }

    pub fn field(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        self.item(Tag::Field, name).item(Tag::Value, bytes)
    }

    /// The order of the values counts.
    pub fn list(self, name: &str, values: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        values.into_iter().fold(self.item(Tag::List, name), |key, value| key.item(Tag::Value, value))
    }

    pub fn finish(self) -> Key {
        Key(self.0.finalize())
    }

    fn item(mut self, tag: Tag, bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        self.0.update(&[tag as u8]).update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
        self
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn the_same_bytes_cut_or_ordered_differently_are_another_key() {
        let key = || KeyBuilder::new("job");
        let keys = [
            key(),
            KeyBuilder::new("jo").field("b", ""),
            key().field("", ""),
            key().field("a", "bc"),
            key().field("ab", "c"),
            key().field("a", "b").field("c", ""),
            key().field("c", "").field("a", "b"),
            key().list("a", [""; 0]),
            key().list("a", [""]),
            key().list("a", ["", ""]),
            key().list("a", ["bc"]),
            key().list("a", ["b", "c"]),
            key().list("a", ["c", "b"]),
            key().list("a", ["b", "c", ""]),
            key().list("a", ["b"]).list("c", [""; 0]),
            key().list("a", ["b"]).field("c", ""),
        ];
        assert!(keys.map(KeyBuilder::finish).iter().all_unique());
        assert_eq!(key().list("a", ["b", "c"]).finish(), key().list("a", ["b", "c"]).finish());
    }
}
