//! The file that a process leaves, which is an image of its recorder's memory. `docs/training.md` describes it.

use itertools::Itertools;

use super::identity::FunctionKey;
use super::{Event, Profile, Recorded};

pub(super) const MAGIC: u64 = u64::from_le_bytes(*b"fnspecpf");
pub(super) const VERSION: u64 = 1;

/// The words of each part, or of each of its entries.
pub(super) const HEADER: usize = 7;
pub(super) const FUNCTION: usize = 4;
pub(super) const SYMBOL: usize = 3;
pub(super) const SLOT: usize = 6;

/// The context of a function that no interpreter has called.
pub(super) const OUTSIDE: u64 = 64;

/// No run counts so far, and sums of such counts cannot overflow.
const MOST_COUNTED: u64 = 1 << 48;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// A parameter or a result that chooses a dispatch, a callee, a size or a count.
    Value = 1,
    /// The target of an indirect call.
    Callee,
    /// An edge that a guest instruction took. The value is the edge's counter.
    Edge,
    /// The load of a guest instruction's opcode.
    Fetch,
    /// The load of one of its operands.
    Operand,
    /// A call that goes on with the guest's program.
    Step,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Observed {
    Number(u64),
    /// An address, as the hash of a name and the bytes past it.
    Symbol {
        name: u64,
        offset: u64,
    },
    /// Any value that was not kept.
    Other,
}

/// A place at which events are recorded.
#[derive(Debug, Clone, Copy)]
pub(super) struct Probe {
    pub(super) kind: Kind,
    pub(super) is_address: bool,
    pub(super) ordinal: u32,
    /// Among those of the file.
    pub(super) function: u32,
}

impl Probe {
    pub(super) const ORDINALS: usize = 1 << 24;
    pub(super) const FUNCTIONS: usize = 1 << 22;

    /// The top 14 bits are left for the distance of a fetch.
    pub(super) fn word(self) -> u64 {
        self.kind as u64
            | u64::from(self.is_address) << 3
            | u64::from(self.ordinal) << 4
            | u64::from(self.function) << 28
    }

    fn from_word(word: u64) -> Option<Self> {
        let kinds = [Kind::Value, Kind::Callee, Kind::Edge, Kind::Fetch, Kind::Operand, Kind::Step];
        Some(Self {
            kind: kinds.into_iter().find(|&kind| kind as u64 == word & 7)?,
            is_address: word & 8 != 0,
            ordinal: ((word >> 4) % Self::ORDINALS as u64) as u32,
            function: ((word >> 28) % Self::FUNCTIONS as u64) as u32,
        })
    }
}

/// Why some bytes are no profile.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    /// They do not start as one.
    #[error("it is not a profile that `--profile-generate` wrote; one of clang's goes to `-fprofile-use`")]
    NotAProfile,
    /// A later release wrote them.
    #[error("it has format version {0}, and this fnspec reads version {VERSION}")]
    Version(u64),
    /// Their length or their parts do not agree with their header.
    #[error("it is cut short or damaged: its {0} bytes do not agree with its header")]
    Damaged(usize),
}

impl Profile {
    /// Reads the file of one process.
    pub fn parse(bytes: &[u8]) -> Result<Self, ProfileError> {
        let (chunks, rest) = bytes.as_chunks();
        let read = match chunks.first() {
            Some(&first) if u64::from_le_bytes(first) == MAGIC => u64::from_le_bytes,
            Some(&first) if u64::from_be_bytes(first) == MAGIC => u64::from_be_bytes,
            _ => return Err(ProfileError::NotAProfile),
        };
        match chunks.iter().map(|&chunk| read(chunk)).collect_vec()[..] {
            [_, version, ..] if version != VERSION => Err(ProfileError::Version(version)),
            ref words => {
                from_words(words).filter(|_| rest.is_empty()).ok_or(ProfileError::Damaged(bytes.len()))
            }
        }
    }
}

fn from_words(words: &[u64]) -> Option<Profile> {
    let (&[_, _, functions, symbols, counters, slots, dropped], mut rest) =
        words.split_first_chunk::<HEADER>()?;
    let mut take =
        |count: u64, each: usize| rest.split_off(..usize::try_from(count).ok()?.checked_mul(each)?);
    let (functions, symbols) = (take(functions, FUNCTION)?, take(symbols, SYMBOL)?);
    let (mut counters, slots) = (take(counters, 1)?, take(slots, SLOT)?);
    rest.is_empty().then_some(())?;

    let mut recorded = Vec::new();
    for &[name, shape, edges, all] in functions.as_chunks().0 {
        let own = counters.split_off(..usize::try_from(all).ok()?)?.get(..usize::try_from(edges).ok()?)?;
        let counters = own.iter().map(|&count| count.min(MOST_COUNTED)).collect();
        recorded.push((FunctionKey { name, shape }, Recorded { counters, ..Recorded::default() }));
    }
    let symbols = Symbols::new(symbols.as_chunks().0);
    // A process that is killed may leave a slot half filled.
    for &[_, word, context, value, next, count] in slots.as_chunks().0.iter().filter(|slot| slot[5] > 0) {
        let Some(Probe { kind, is_address, ordinal, function }) = Probe::from_word(word) else { continue };
        let (value, next) = match next {
            1 => (Observed::Other, 0),
            _ if is_address => (symbols.at(value), next),
            _ => (Observed::Number(value), next),
        };
        let event = Event { kind, ordinal, context, value, next, distance: (word as i64 >> 50) as i16 };
        recorded.get_mut(function as usize)?.1.count(event, count.min(MOST_COUNTED));
    }
    let mut profile = Profile { runs: 1, dropped, ..Profile::default() };
    for (key, recorded) in recorded {
        profile.functions.entry(key).or_default().add(recorded);
    }
    Some(profile)
}

/// Name, size and address, by address.
struct Symbols(Vec<[u64; SYMBOL]>);

impl Symbols {
    fn new(entries: &[[u64; SYMBOL]]) -> Self {
        Self(entries.iter().copied().sorted_by_key(|&[name, size, address]| (address, size, name)).collect())
    }

    fn at(&self, wanted: u64) -> Observed {
        match self.0[..self.0.partition_point(|&[_, _, address]| address <= wanted)].last() {
            Some(&[name, size, address]) if wanted != 0 && wanted - address < size => {
                Observed::Symbol { name, offset: wanted - address }
            }
            _ => Observed::Other,
        }
    }
}
