//! What kind of code a file or a member of an archive holds.

use llvm_bitcode::BitStreamReader;
use llvm_bitcode::read::{BlockItem, BlockIter, Error};
use object::{Object, ObjectKind, ObjectSection};

const BITCODE_MAGIC: &[u8] = b"BC\xC0\xDE";
const MODULE_BLOCK: u32 = 8;
const IDENTIFICATION_BLOCK: u32 = 13;
const THIN_SUMMARY_BLOCK: u32 = 20;
const STRING_TABLE_BLOCK: u32 = 23;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Code {
    Ir(Ir),
    Native,
    /// A shared library, or data.
    Other,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(super) struct Ir {
    /// The major version of the LLVM that wrote it, if it says.
    pub producer: Option<u32>,
    pub is_thin: bool,
}

/// Which half of an object from `-ffat-lto-objects` the linker takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FatObjects {
    Ir,
    Native,
}

impl Code {
    pub fn of(bytes: &[u8], fat: FatObjects) -> Result<Self, Error> {
        let object = object::File::parse(bytes).ok().filter(|file| file.kind() == ObjectKind::Relocatable);
        let section = object.as_ref().and_then(|file| file.section_by_name(".llvm.lto")?.data().ok());
        match section.filter(|_| fat == FatObjects::Ir).unwrap_or(bytes).strip_prefix(BITCODE_MAGIC) {
            Some(stream) => Ir::read(stream).map(Self::Ir),
            None if object.is_some() => Ok(Self::Native),
            None => Ok(Self::Other),
        }
    }
}

impl Ir {
    fn read(stream: &[u8]) -> Result<Self, Error> {
        let (mut ir, mut reader) = (Self::default(), BitStreamReader::new());
        let mut blocks = reader.iter_bitcode(stream);
        while let Some(BlockItem::Block(mut block)) = blocks.try_next()? {
            match block.id {
                IDENTIFICATION_BLOCK => {
                    let name = block.next_record()?.map(|mut record| record.string_utf8()).transpose()?;
                    ir.producer =
                        name.and_then(|name| name.strip_prefix("LLVM")?.split('.').next()?.parse().ok());
                }
                MODULE_BLOCK => ir.is_thin |= has_thin_summary(block)?,
                // It follows the last module, and padding may follow it.
                STRING_TABLE_BLOCK => break,
                _ => {}
            }
        }
        Ok(ir)
    }
}

fn has_thin_summary(mut module: BlockIter<'_, '_>) -> Result<bool, Error> {
    while let Some(item) = module.try_next()? {
        if matches!(item, BlockItem::Block(block) if block.id == THIN_SUMMARY_BLOCK) {
            return Ok(true);
        }
    }
    Ok(false)
}
