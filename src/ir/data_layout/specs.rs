//! Reads the string of `target datalayout`.
//!
//! Where LLVM's versions differ in strictness, the most lenient one is followed.

use std::collections::BTreeMap;

use super::{ByteOrder, DataLayout};

/// Why no LLVM would read a data layout.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{spec}` {problem}")]
pub(crate) struct LayoutError {
    spec: String,
    problem: Problem,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
enum Problem {
    #[error("is not a known specification")]
    Unknown,
    #[error("needs the number of an address space, below 2^24")]
    AddressSpace,
    #[error("needs a size in bits, above zero")]
    Size,
    #[error("needs an alignment in bits that is 8 times a power of two")]
    Alignment,
    #[error("cannot make address space 0 non-integral")]
    DefaultSpace,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct PointerSpec {
    pub(super) width: u32,
    pub(super) index_width: u32,
    pub(super) align: u64,
}

/// Widths are in bits and alignments in bytes. An entry of `None` is one that LLVM's versions disagree on.
#[derive(Debug)]
pub(super) struct Specs {
    pub(super) byte_order: ByteOrder,
    pub(super) pointers: BTreeMap<u32, Option<PointerSpec>>,
    pub(super) non_integral: Vec<u32>,
    pub(super) ints: BTreeMap<u32, Option<u64>>,
    pub(super) floats: BTreeMap<u32, Option<u64>>,
    pub(super) vectors: BTreeMap<u32, u64>,
    pub(super) vectors_align_as_elements: bool,
    pub(super) aggregate_align: u64,
}

impl Specs {
    fn defaults() -> Self {
        let aligns = |list: &[(u32, u64)]| list.iter().map(|&(width, align)| (width, Some(align))).collect();
        Self {
            byte_order: ByteOrder::Little,
            pointers: [(0, Some(PointerSpec { width: 64, index_width: 64, align: 8 }))].into(),
            non_integral: Vec::new(),
            ints: aligns(&[(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)]),
            floats: aligns(&[(16, 2), (32, 4), (64, 8), (128, 16)]),
            vectors: [(64, 8), (128, 16)].into(),
            vectors_align_as_elements: false,
            aggregate_align: 1,
        }
    }

    /// Forgets what newer versions of LLVM change when they read an older string.
    fn forget_upgraded(&mut self, layout: &str, triple: &str) {
        self.ints.entry(128).or_insert(None);
        let gpu_buffers = if triple.starts_with("amdgcn") { 7..10 } else { 0..0 };
        for space in (270..273).chain(gpu_buffers.clone()) {
            self.pointers.entry(space).or_insert(None);
        }
        self.non_integral.extend(gpu_buffers);
        if (triple.contains("windows") || triple.contains("win32")) && layout.contains("f80:32") {
            self.floats.insert(80, None);
        }
        if triple.contains("aix") && !layout.contains("f64:") {
            self.floats.insert(64, None);
        }
    }

    fn read_pointer<'a>(
        &mut self,
        head: &str,
        mut fields: impl Iterator<Item = &'a str>,
    ) -> Result<(), Problem> {
        let unnamed = head.split_once('(').map_or(head, |(before, _)| before);
        let digits = unnamed.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
        let space = if digits.is_empty() { 0 } else { address_space(digits)? };
        // Every flag says that the bits are more than an address, or that null is special.
        if digits.len() != unnamed.len() {
            self.non_integral.push(space);
        }
        let width = size(fields.next())?;
        let align = alignment(fields.next())?.ok_or(Problem::Alignment)?;
        fields.next().map(|preferred| alignment(Some(preferred))).transpose()?;
        let index_width = fields.next().map_or(Ok(width), |field| size(Some(field)))?;
        let spec = (index_width <= width).then_some(PointerSpec { width, index_width, align });
        self.pointers.insert(space, spec);
        Ok(())
    }
}

pub(super) fn parse(layout: &str, triple: &str) -> Result<DataLayout, LayoutError> {
    let Some(layout) = Some(layout).filter(|text| !text.is_empty()).or_else(|| implied_by(triple)) else {
        return Ok(DataLayout::default());
    };
    let (mut parsed, mut specs) = (DataLayout::default(), Specs::defaults());
    for spec in layout.split('-') {
        read(spec, &mut parsed, &mut specs).map_err(|problem| LayoutError { spec: spec.into(), problem })?;
    }
    specs.forget_upgraded(layout, triple);
    Ok(DataLayout { specs: Some(specs), ..parsed })
}

/// What every version of LLVM agrees on for the common 64-bit targets.
fn implied_by(triple: &str) -> Option<&'static str> {
    const SYSTEMS: [&str; 8] = ["linux", "darwin", "macos", "ios", "windows", "freebsd", "netbsd", "openbsd"];
    let (architecture, rest) = triple.split_once('-')?;
    let is_usual = rest.split('-').any(|part| SYSTEMS.iter().any(|system| part.starts_with(system)));
    match architecture {
        _ if !is_usual || rest.ends_with("x32") || rest.ends_with("ilp32") => None,
        "x86_64" | "amd64" => Some("e-i64:64-f80:128"),
        "aarch64" | "arm64" => Some("e-i64:64-i128:128"),
        _ => None,
    }
}

fn read(spec: &str, layout: &mut DataLayout, specs: &mut Specs) -> Result<(), Problem> {
    let mut fields = spec.split(':');
    let (letter, head) = fields.next().and_then(|first| first.split_at_checked(1)).ok_or(Problem::Unknown)?;
    match (letter, head) {
        ("e", _) => specs.byte_order = ByteOrder::Little,
        ("E", _) => specs.byte_order = ByteOrder::Big,
        ("P", _) => layout.program_address_space = address_space(head)?,
        ("A", _) => layout.alloca_address_space = address_space(head)?,
        ("G", _) => layout.globals_address_space = address_space(head)?,
        ("p", _) => specs.read_pointer(head, fields)?,
        ("v", "e") => specs.vectors_align_as_elements = true,
        ("a", _) => specs.aggregate_align = alignment(fields.next())?.unwrap_or(1),
        ("i" | "f" | "v", _) => {
            let width = if head.is_empty() { 0 } else { head.parse().map_err(|_| Problem::Size)? };
            let align = alignment(fields.next())?.ok_or(Problem::Alignment)?;
            fields.next().map(|preferred| alignment(Some(preferred))).transpose()?;
            match letter {
                "i" => _ = specs.ints.insert(width, Some(align)),
                "f" => _ = specs.floats.insert(width, Some(align)),
                _ => _ = specs.vectors.insert(width, align),
            }
        }
        ("n", "i") => {
            for field in fields {
                match address_space(field)? {
                    0 => return Err(Problem::DefaultSpace),
                    space => specs.non_integral.push(space),
                }
            }
        }
        ("n", _) => [head].into_iter().chain(fields).try_for_each(|field| size(Some(field)).map(drop))?,
        ("S", _) => _ = alignment(Some(head))?,
        ("F", _) => _ = alignment(Some(head.strip_prefix(['i', 'n']).ok_or(Problem::Unknown)?))?,
        ("m", "") if fields.next().is_some_and(|style| style.len() == 1) => {}
        ("s", _) => {}
        _ => return Err(Problem::Unknown),
    }
    Ok(())
}

fn address_space(field: &str) -> Result<u32, Problem> {
    field.parse().ok().filter(|&space| space < 1 << 24).ok_or(Problem::AddressSpace)
}

fn size(field: Option<&str>) -> Result<u32, Problem> {
    field.and_then(|field| field.parse().ok()).filter(|&bits| bits > 0).ok_or(Problem::Size)
}

/// In bytes; `None` for an alignment of zero.
fn alignment(field: Option<&str>) -> Result<Option<u64>, Problem> {
    match field.and_then(|field| field.parse::<u32>().ok()) {
        Some(0) => Ok(None),
        Some(bits) if bits >= 8 && bits.is_power_of_two() => Ok(Some((bits / 8).into())),
        _ => Err(Problem::Alignment),
    }
}
