//! Reads from bitcode who wrote it, what it defines and whether it is for ThinLTO.

mod merging;
mod stream;

pub use merging::{Mergeable, Scope, Unmergeable};

use self::stream::{Block, Entry};

pub(super) const MAGIC: &[u8] = b"BC\xC0\xDE";

const MODULE_BLOCK: u64 = 8;
const IDENTIFICATION_BLOCK: u64 = 13;
const THIN_SUMMARY_BLOCK: u64 = 20;
const STRING_TABLE_BLOCK: u64 = 23;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Ir {
    /// The major version of the LLVM that wrote it, if it says.
    pub producer: Option<u32>,
    pub is_thin: bool,
}

impl Ir {
    /// `stream` is what follows the magic number. `None` if it is damaged.
    pub(super) fn read(stream: &[u8]) -> Option<Self> {
        let (mut ir, mut top) = (Self::default(), Block::top(stream));
        loop {
            let Entry::Block { id, mut block, .. } = top.next()? else { return None };
            match id {
                IDENTIFICATION_BLOCK => {
                    let Entry::Record { values, .. } = block.next()? else { return None };
                    let name: String = values.iter().skip(1).map(|&letter| letter as u8 as char).collect();
                    ir.producer = name.strip_prefix("LLVM").and_then(|it| it.split('.').next()?.parse().ok());
                }
                MODULE_BLOCK => ir.is_thin |= block.holds(THIN_SUMMARY_BLOCK)?,
                _ => {}
            }
            // The table follows the last module, and padding may follow it.
            if id == STRING_TABLE_BLOCK || top.is_at_end() {
                return Some(ir);
            }
        }
    }
}
