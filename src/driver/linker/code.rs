//! What kind of code a file or a member of an archive holds.

use std::ops::Range;

use object::{Object, ObjectKind, ObjectSection};

use super::bitcode::{Ir, MAGIC};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Ir(Ir),
    Native,
    SharedLibrary,
    /// A linker script, or data.
    Other,
}

/// Which half of an object from `-ffat-lto-objects` the linker takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FatObjects {
    Ir,
    Native,
}

#[derive(Debug, thiserror::Error)]
#[error("its bitcode is damaged")]
pub struct Damaged;

impl Code {
    pub fn of(bytes: &[u8], fat: FatObjects) -> Result<Self, Damaged> {
        match (Self::stream_in(bytes, fat), object::File::parse(bytes).ok().as_ref().map(Object::kind)) {
            (Some(stream), _) => Ir::read(&bytes[stream]).map(Self::Ir).ok_or(Damaged),
            (None, Some(ObjectKind::Relocatable)) => Ok(Self::Native),
            (None, Some(ObjectKind::Dynamic)) => Ok(Self::SharedLibrary),
            (None, _) => Ok(Self::Other),
        }
    }

    /// Where the bitcode is, after its magic number.
    pub(super) fn stream_in(bytes: &[u8], fat: FatObjects) -> Option<Range<usize>> {
        let object = object::File::parse(bytes)
            .ok()
            .filter(|it| fat == FatObjects::Ir && it.kind() == ObjectKind::Relocatable);
        let section = object.and_then(|file| file.section_by_name(".llvm.lto")?.file_range());
        let (start, size) = section.map_or((0, bytes.len()), |(start, size)| (start as usize, size as usize));
        bytes
            .get(start..start.checked_add(size)?)?
            .starts_with(MAGIC)
            .then(|| start + MAGIC.len()..start + size)
    }

    pub fn is_ir(self) -> bool {
        matches!(self, Self::Ir(_))
    }
}
