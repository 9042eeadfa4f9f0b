//! The bytes of one object. A large object takes room only where it is written.

use ahash::AHashMap;

use super::Origin;

/// Objects up to this size are held whole, and larger ones in pages of this size.
pub(super) const PAGE: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Byte {
    /// Zero wherever `unknown` is set.
    pub(crate) bits: u8,
    pub(crate) unknown: u8,
    pub(crate) poison: bool,
    /// The object of the pointer that this is a part of.
    pub(crate) origin: Origin,
}

impl Byte {
    pub(super) const UNDEF: Self = Self { unknown: u8::MAX, ..Self::plain(0) };
    pub(super) const POISON: Self = Self { poison: true, ..Self::UNDEF };

    pub(super) const fn plain(bits: u8) -> Self {
        Self { bits, unknown: 0, poison: false, origin: Origin::EXPOSED }
    }
}

#[derive(Debug)]
pub(super) enum Storage {
    Whole(Box<[Byte]>),
    Paged { background: Byte, pages: Box<AHashMap<u64, Box<[Byte]>>> },
}

impl Storage {
    pub(super) fn new(size: u64, background: Byte) -> Self {
        match size {
            ..=PAGE => Self::Whole(vec![background; size as usize].into()),
            _ => Self::Paged { background, pages: Box::default() },
        }
    }

    /// How many of the program's bytes take room.
    pub(super) fn held(&self) -> u64 {
        match self {
            Self::Whole(bytes) => bytes.len() as u64,
            Self::Paged { pages, .. } => pages.len() as u64 * PAGE,
        }
    }

    /// Where the pages that take room start, in no particular order.
    pub(super) fn page_starts(&self) -> Vec<u64> {
        match self {
            Self::Whole(_) => vec![0],
            Self::Paged { pages, .. } => pages.keys().map(|page| page * PAGE).collect(),
        }
    }

    #[inline]
    pub(super) fn read(&self, offset: u64, into: &mut [Byte]) {
        match self {
            Self::Whole(bytes) => into.copy_from_slice(&bytes[offset as usize..][..into.len()]),
            Self::Paged { background, pages } => {
                for (page, start, part) in pieces(offset, into.len()) {
                    match pages.get(&page) {
                        Some(page) => into[part.clone()].copy_from_slice(&page[start..][..part.len()]),
                        None => into[part].fill(*background),
                    }
                }
            }
        }
    }

    #[inline]
    pub(super) fn write(&mut self, offset: u64, from: &[Byte]) {
        match self {
            Self::Whole(bytes) => bytes[offset as usize..][..from.len()].copy_from_slice(from),
            Self::Paged { background, pages } => {
                for (page, start, part) in pieces(offset, from.len()) {
                    let part = &from[part];
                    if pages.contains_key(&page) || part.iter().any(|byte| byte != background) {
                        let page =
                            pages.entry(page).or_insert_with(|| vec![*background; PAGE as usize].into());
                        page[start..][..part.len()].copy_from_slice(part);
                    }
                }
            }
        }
    }
}

/// Cuts `len` bytes from `offset` at the pages: each page, where in it they start, and which they are.
fn pieces(offset: u64, len: usize) -> impl Iterator<Item = (u64, usize, std::ops::Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = offset + done as u64;
        let start = (at % PAGE) as usize;
        let part = done..len.min(done + PAGE as usize - start);
        done = part.end;
        (!part.is_empty()).then_some((at / PAGE, start, part))
    })
}
