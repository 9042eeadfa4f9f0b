//! Makes the linker merge a ThinLTO object, by changing a few bits of a copy.
//!
//! The linker tells the two kinds of LTO apart only by the number of the block that holds a module's summary. It merges the
//! modules that have no summary first, and its plain link has the code of full LTO ahead of that of ThinLTO. So a full
//! object loses its summary, and constructors keep their order.

use std::ops::Range;

use llvm_bitcode::Cursor;

use super::stream::{Block, Entry};
use super::{MODULE_BLOCK, STRING_TABLE_BLOCK, THIN_SUMMARY_BLOCK};

const METADATA_BLOCK: u64 = 15;
const FULL_SUMMARY_BLOCK: u64 = 24;
/// LLVM skips a block that it does not know.
const UNKNOWN_BLOCK: u64 = 127;

const ASSEMBLY: u64 = 4;
const VARIABLE: u64 = 7;
const FUNCTION: u64 = 8;
const ALIAS: u64 = 14;
const SOURCE_NAME: u64 = 16;
const METADATA_STRINGS: u64 = 35;

const INTERNAL: u64 = 3;
const PRIVATE: u64 = 9;
const AVAILABLE_EXTERNALLY: u64 = 12;

/// Clang sets this flag in full objects and clears it in thin ones, and LLVM merges no two values of it.
const SPLIT_FLAG: &[u8] = b"EnableSplitLTOUnit";

#[derive(Debug, Default)]
pub struct Mergeable {
    pub source_name: Vec<u8>,
    pub symbols: Vec<Symbol>,
}

#[derive(Debug)]
pub struct Symbol {
    pub name: Vec<u8>,
    pub scope: Scope,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Declared,
    Global,
    Internal,
    Private,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unmergeable {
    #[error("its bitcode is damaged")]
    Damaged,
    #[error("it is split in two for `-fwhole-program-vtables`, `-funified-lto` or CFI")]
    Split,
    /// Such as `.symver`, which would then apply to the other files too.
    #[error("it has assembly at its top level")]
    Assembly,
}

#[derive(Default)]
struct Module {
    source_name: Vec<u8>,
    /// Where each name is in the table of strings.
    symbols: Vec<(Range<usize>, Scope)>,
    /// The bit at which the number of the summary's block starts, and that number.
    summary: Option<(usize, u64)>,
    /// The byte at which [`SPLIT_FLAG`] starts.
    flag: Option<usize>,
    has_assembly: bool,
}

impl Mergeable {
    /// `stream` is what follows the magic number.
    pub fn make(stream: &mut [u8]) -> Result<Self, Unmergeable> {
        let (modules, strings) = read(stream).ok_or(Unmergeable::Damaged)?;
        let [module] = <[Module; 1]>::try_from(modules).map_err(|_| Unmergeable::Split)?;
        let is_thin = module.summary.is_some_and(|(_, id)| id == THIN_SUMMARY_BLOCK);
        if is_thin && module.has_assembly {
            return Err(Unmergeable::Assembly);
        }
        let symbols = module
            .symbols
            .into_iter()
            .map(|(name, scope)| Some(Symbol { name: strings.get(name)?.into(), scope }));
        let symbols = symbols.collect::<Option<_>>().ok_or(Unmergeable::Damaged)?;

        if let Some((start, old)) = module.summary {
            let change = old ^ if is_thin { FULL_SUMMARY_BLOCK } else { UNKNOWN_BLOCK };
            for bit in (0..7).filter(|bit| change >> bit & 1 == 1).map(|bit| start + bit) {
                stream[bit / 8] ^= 1 << (bit % 8);
            }
        }
        if let Some(start) = module.flag.filter(|_| is_thin) {
            stream[start..][..SPLIT_FLAG.len()].copy_from_slice(fnspec::HIDDEN_FLAG.as_bytes());
        }
        Ok(Self { source_name: module.source_name, symbols })
    }
}

/// The modules, and their table of strings.
fn read(stream: &[u8]) -> Option<(Vec<Module>, &[u8])> {
    let (mut modules, mut top) = (Vec::new(), Block::top(stream));
    loop {
        match top.next()? {
            Entry::Block { id: MODULE_BLOCK, block, .. } => modules.push(read_module(block, stream)?),
            Entry::Block { id: STRING_TABLE_BLOCK, mut block, .. } => {
                let Entry::Record { blob, .. } = block.next()? else { return None };
                return Some((modules, stream.get(blob)?));
            }
            Entry::Block { .. } => {}
            Entry::Record { .. } | Entry::End => return None,
        }
    }
}

fn read_module(mut block: Block<'_>, stream: &[u8]) -> Option<Module> {
    let (mut module, text) =
        (Module::default(), |letters: &[u64]| letters.iter().map(|&it| it as u8).collect::<Vec<_>>());
    loop {
        match block.next()? {
            Entry::Block { id: id @ (THIN_SUMMARY_BLOCK | FULL_SUMMARY_BLOCK), id_at, .. } => {
                module.summary = Some((id_at, id))
            }
            Entry::Block { id: METADATA_BLOCK, block, .. } => {
                module.flag = module.flag.or_else(|| find_flag(block, stream))
            }
            Entry::Block { .. } => {}
            Entry::Record { values, .. } => match values[..] {
                [SOURCE_NAME, ref name @ ..] => module.source_name = text(name),
                // The C++ library's headers only say that they need a symbol.
                [ASSEMBLY, ref code @ ..] => {
                    let needs_symbol =
                        |line: &[u8]| line.trim_ascii().starts_with(b".globl ") && !line.contains(&b';');
                    module.has_assembly |=
                        text(code).trim_ascii().split(|&it| it == b'\n').any(|line| !needs_symbol(line));
                }
                [kind @ (VARIABLE | FUNCTION | ALIAS), start, size, _, _, body, linkage, ..] => {
                    let scope = match (kind, body, linkage) {
                        (VARIABLE, 0, _) | (FUNCTION, 1, _) | (_, _, AVAILABLE_EXTERNALLY) => Scope::Declared,
                        (_, _, INTERNAL) => Scope::Internal,
                        (_, _, PRIVATE) => Scope::Private,
                        _ => Scope::Global,
                    };
                    module.symbols.push((start as usize..start.checked_add(size)? as usize, scope));
                }
                _ => {}
            },
            Entry::End => return Some(module),
        }
    }
}

/// The strings of the metadata come first, as their lengths and then their bytes.
fn find_flag(mut block: Block<'_>, stream: &[u8]) -> Option<usize> {
    let Entry::Record { values, blob } = block.next()? else { return None };
    let [METADATA_STRINGS, count, offset] = values[..] else { return None };
    let (mut lengths, mut start) =
        (Cursor::new(stream.get(blob.clone())?), blob.start.checked_add(offset as usize)?);
    for _ in 0..count {
        let end = start.checked_add(lengths.read_vbr(6).ok()? as usize)?;
        if stream.get(start..end)? == SPLIT_FLAG {
            return Some(start);
        }
        start = end;
    }
    None
}
