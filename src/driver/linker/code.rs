//! What kind of code a file or a member of an archive holds.

use object::{Object, ObjectKind, ObjectSection};

use super::bitcode::Ir;

const BITCODE_MAGIC: &[u8] = b"BC\xC0\xDE";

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
        let object = object::File::parse(bytes).ok();
        let kind = object.as_ref().map(Object::kind);
        let section = object.as_ref().and_then(|file| file.section_by_name(".llvm.lto")?.data().ok());
        let section = section.filter(|_| fat == FatObjects::Ir && kind == Some(ObjectKind::Relocatable));
        match (section.unwrap_or(bytes).strip_prefix(BITCODE_MAGIC), kind) {
            (Some(stream), _) => Ir::read(stream).map(Self::Ir).ok_or(Damaged),
            (None, Some(ObjectKind::Relocatable)) => Ok(Self::Native),
            (None, Some(ObjectKind::Dynamic)) => Ok(Self::SharedLibrary),
            (None, _) => Ok(Self::Other),
        }
    }

    pub fn is_ir(self) -> bool {
        matches!(self, Self::Ir(_))
    }
}
