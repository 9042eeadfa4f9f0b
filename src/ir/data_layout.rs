//! Sizes, alignments and byte order.

/// What the module says, or its triple implies, about how values lie in memory.
#[derive(Debug, Default)]
pub(crate) struct DataLayout {
    pub(crate) program_address_space: u32,
    pub(crate) alloca_address_space: u32,
    pub(crate) globals_address_space: u32,
}

impl DataLayout {
    /// Reads the strings of `target datalayout` and `target triple`, each empty if absent.
    pub(crate) fn new(layout: &[u8], _triple: &[u8]) -> Result<Self, String> {
        let mut parsed = Self::default();
        for spec in String::from_utf8_lossy(layout).split('-') {
            let space = match spec.as_bytes().first() {
                Some(b'P') => &mut parsed.program_address_space,
                Some(b'A') => &mut parsed.alloca_address_space,
                Some(b'G') => &mut parsed.globals_address_space,
                _ => continue,
            };
            *space =
                spec[1..].parse().map_err(|_| format!("`{spec}` needs the number of an address space"))?;
        }
        Ok(parsed)
    }
}
