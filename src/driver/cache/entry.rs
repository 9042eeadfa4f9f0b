//! A result as the bytes of a file. `docs/cache.md` has the format.

use std::io::{self, Write};

use super::Key;

const MAGIC: &[u8] = b"fnspec\0\0";
pub(super) const VERSION: u32 = 1;

/// All that a job gave. The kind of the job says what each part is.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Entry {
    pub parts: Vec<Vec<u8>>,
}

/// The checksum covers the key, so that an entry under another's name is damaged too.
fn checksum(key: &Key) -> blake3::Hasher {
    blake3::Hasher::new_keyed(key.0.as_bytes())
}

impl Entry {
    pub(super) fn encode(&self, key: &Key, mut out: impl Write) -> io::Result<()> {
        let mut sum = checksum(key);
        let mut write = |bytes: &[u8]| {
            sum.update(bytes);
            out.write_all(bytes)
        };
        write(MAGIC)?;
        write(&VERSION.to_le_bytes())?;
        for part in &self.parts {
            write(&(part.len() as u64).to_le_bytes())?;
            write(part)?;
        }
        out.write_all(sum.finalize().as_bytes())
    }

    /// `None` if the file is damaged, or of another version.
    pub(super) fn decode(key: &Key, file: &[u8]) -> Option<Self> {
        let (body, sum) = file.split_last_chunk::<{ blake3::OUT_LEN }>()?;
        let mut rest = body.strip_prefix(MAGIC)?.strip_prefix(&VERSION.to_le_bytes())?;
        if checksum(key).update(body).finalize() != *sum {
            return None;
        }
        let mut parts = Vec::new();
        while !rest.is_empty() {
            let (length, tail) = rest.split_first_chunk()?;
            let (part, tail) = tail.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
            parts.push(part.to_vec());
            rest = tail;
        }
        Some(Self { parts })
    }
}

#[cfg(test)]
mod tests {
    use super::super::KeyBuilder;
    use super::*;

    fn sample() -> (Key, Entry, Vec<u8>) {
        let key = KeyBuilder::new("job").finish();
        let entry = Entry { parts: vec![b"one".into(), Vec::new(), b"\0\xff".into(), Vec::new()] };
        let mut file = Vec::new();
        entry.encode(&key, &mut file).unwrap();
        (key, entry, file)
    }

    #[test]
    fn an_entry_comes_back_only_under_its_own_key() {
        let (key, entry, file) = sample();
        assert_eq!(Entry::decode(&key, &file), Some(entry));
        assert_eq!(Entry::decode(&KeyBuilder::new("other").finish(), &file), None);
    }

    #[test]
    fn every_cut_and_every_flipped_bit_is_noticed() {
        let (key, _, file) = sample();
        for position in 0..file.len() {
            assert_eq!(Entry::decode(&key, &file[..position]), None, "cut at {position}");
            for bit in 0..8 {
                let mut damaged = file.clone();
                damaged[position] ^= 1 << bit;
                assert_eq!(Entry::decode(&key, &damaged), None, "bit {bit} of {position}");
            }
        }
    }

    #[test]
    fn another_version_is_refused_though_its_checksum_is_right() {
        let (key, ..) = sample();
        let empty = |version: u32| {
            let body = [MAGIC, &version.to_le_bytes()].concat();
            Entry::decode(&key, &[&body[..], checksum(&key).update(&body).finalize().as_bytes()].concat())
        };
        assert_eq!((empty(VERSION), empty(VERSION + 1)), (Some(Entry::default()), None));
    }
}
