//! Sizes, alignments and byte order. Every query gives `None` for what is not known for certain.

mod specs;

use ahash::AHashSet;

pub(crate) use self::specs::LayoutError;
use self::specs::{PointerSpec, Specs};
use super::{StructBody, Type, TypeKind, Types};
use crate::support::OnceTable;

/// LLVM counts sizes in bits, in 64 of them, so larger ones wrap around there.
const MAX_SIZE: u64 = 1 << 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

/// What the module says, or its triple implies, about how values lie in memory.
///
/// Answers about structs are cached, so ask only once all of a module's types are defined.
#[derive(Debug, Default)]
pub(crate) struct DataLayout {
    pub(crate) program_address_space: u32,
    pub(crate) alloca_address_space: u32,
    pub(crate) globals_address_space: u32,
    /// Whether the triple is of a target whose `va_list` is not that of x86-64 Linux.
    pub(crate) has_other_va_list: bool,
    /// Empty if the module names none.
    pub(crate) triple: String,
    specs: Option<Specs>,
    structs: OnceTable<Option<StructLayout>>,
}

/// In bytes. The size is a multiple of the alignment.
#[derive(Debug, Clone, Copy)]
struct Extent {
    size: u64,
    align: u64,
}

#[derive(Debug)]
struct StructLayout {
    extent: Extent,
    offsets: Box<[u64]>,
}

impl DataLayout {
    /// Reads the strings of `target datalayout` and `target triple`, each empty if absent.
    pub(crate) fn new(layout: &[u8], triple: &[u8]) -> Result<Self, LayoutError> {
        let triple = String::from_utf8_lossy(triple);
        let may_be_x86_64 = matches!(triple.split('-').next(), Some("" | "unknown" | "x86_64" | "amd64"));
        let has_other_va_list =
            !may_be_x86_64 || ["windows", "mingw", "uefi"].iter().any(|os| triple.contains(os));
        let parsed = specs::parse(&String::from_utf8_lossy(layout), &triple)?;
        Ok(Self { has_other_va_list, triple: triple.into_owned(), ..parsed })
    }

    /// Whether there is a layout at all. Even then, some types may have no known size.
    pub(crate) fn is_known(&self) -> bool {
        self.specs.is_some()
    }

    pub(crate) fn byte_order(&self) -> Option<ByteOrder> {
        Some(self.specs.as_ref()?.byte_order)
    }

    fn pointer(&self, address_space: u32) -> Option<PointerSpec> {
        let pointers = &self.specs.as_ref()?.pointers;
        *pointers.get(&address_space).or_else(|| pointers.get(&0))?
    }

    /// In bits.
    pub(crate) fn pointer_width(&self, address_space: u32) -> Option<u32> {
        Some(self.pointer(address_space)?.width)
    }

    /// The width in bits at which `getelementptr` computes.
    pub(crate) fn index_width(&self, address_space: u32) -> Option<u32> {
        Some(self.pointer(address_space)?.index_width)
    }

    /// Whether a pointer is no more than an address that stays put.
    pub(crate) fn is_integral(&self, address_space: u32) -> Option<bool> {
        Some(!self.specs.as_ref()?.non_integral.contains(&address_space))
    }

    /// The width of an integer, float or pointer, or of a vector of those.
    pub(crate) fn bit_width(&self, types: &Types, ty: Type) -> Option<u64> {
        let lanes = if types.scalar(ty) == ty { 1 } else { types.member_count(ty)? };
        let width = match *types.kind(types.scalar(ty)) {
            TypeKind::Int(width) | TypeKind::Byte(width) => width,
            TypeKind::Float(format) => format.width(),
            TypeKind::Pointer { address_space, .. } => self.pointer_width(address_space)?,
            _ => return None,
        };
        Some(lanes * u64::from(width))
    }

    /// How many bytes a load or store may touch.
    pub(crate) fn store_size(&self, types: &Types, ty: Type) -> Option<u64> {
        self.specs.as_ref()?;
        self.bit_width(types, ty).map(|bits| bits.div_ceil(8)).or_else(|| self.size(types, ty))
    }

    /// The distance in bytes between the elements of an array of `ty`.
    pub(crate) fn size(&self, types: &Types, ty: Type) -> Option<u64> {
        Some(self.extent(types, ty)?.size)
    }

    /// The alignment in bytes that the ABI requires.
    pub(crate) fn align(&self, types: &Types, ty: Type) -> Option<u64> {
        Some(self.extent(types, ty)?.align)
    }

    pub(crate) fn field_offset(&self, types: &Types, ty: Type, field: u64) -> Option<u64> {
        self.struct_layout(types, ty)?.offsets.get(usize::try_from(field).ok()?).copied()
    }

    /// The last field of a struct that starts at or before `offset`, and where it starts.
    pub(crate) fn field_at(&self, types: &Types, ty: Type, offset: u64) -> Option<(u64, u64)> {
        let offsets = &self.struct_layout(types, ty)?.offsets;
        let field = offsets.partition_point(|&start| start <= offset).checked_sub(1)?;
        Some((field as u64, offsets[field]))
    }

    fn extent(&self, types: &Types, ty: Type) -> Option<Extent> {
        let (element, count) = flatten_arrays(types, ty);
        let Extent { size, align } = match types.struct_body(element) {
            Some(_) => self.struct_layout(types, element)?.extent,
            None => {
                let align = self.primitive_align(types, element)?;
                Extent { size: self.bit_width(types, element)?.div_ceil(8).next_multiple_of(align), align }
            }
        };
        Some(Extent { size: size.checked_mul(count).filter(|&size| size <= MAX_SIZE)?, align })
    }

    fn primitive_align(&self, types: &Types, ty: Type) -> Option<u64> {
        let specs = self.specs.as_ref()?;
        let width = u32::try_from(self.bit_width(types, ty)?).ok()?;
        let natural = u64::from(width).div_ceil(8).next_power_of_two();
        match *types.kind(ty) {
            TypeKind::Int(_) | TypeKind::Byte(_) => {
                *specs.ints.range(width..).next().or_else(|| specs.ints.last_key_value())?.1
            }
            TypeKind::Float(_) => specs.floats.get(&width).copied().unwrap_or(Some(natural)),
            TypeKind::Pointer { address_space, .. } => Some(self.pointer(address_space)?.align),
            _ if specs.vectors_align_as_elements => None,
            _ => Some(specs.vectors.get(&width).copied().unwrap_or(natural)),
        }
    }

    fn cached(&self, ty: Type) -> Option<Option<&StructLayout>> {
        self.structs.cell(ty.id()).get().map(Option::as_ref)
    }

    /// Lays out inner structs first, with a stack of its own, since named structs nest without limit.
    fn struct_layout(&self, types: &Types, ty: Type) -> Option<&StructLayout> {
        self.specs.as_ref()?;
        if let Some(known) = self.cached(ty) {
            return known;
        }
        let mut entered = AHashSet::from([ty]);
        let mut stack = vec![(ty, types.struct_body(ty)?, 0)];
        while let Some((outer, body, next)) = stack.pop() {
            let layout = match body.fields.get(next) {
                None => self.lay_out(types, body),
                Some(&field) => {
                    let (inner, _) = flatten_arrays(types, field);
                    let waiting = types.struct_body(inner).filter(|_| self.cached(inner).is_none());
                    if waiting.is_none() || entered.insert(inner) {
                        stack.push((outer, body, next + 1));
                        stack.extend(waiting.map(|body| (inner, body, 0)));
                        continue;
                    }
                    // The struct contains itself.
                    None
                }
            };
            self.structs.cell(outer.id()).get_or_init(|| layout);
        }
        self.cached(ty).flatten()
    }

    /// Needs every inner struct to be cached.
    fn lay_out(&self, types: &Types, body: &StructBody) -> Option<StructLayout> {
        let mut align = if body.packed { 1 } else { self.specs.as_ref()?.aggregate_align };
        let mut offsets = Vec::with_capacity(body.fields.len());
        let mut end = 0u64;
        for &field in &body.fields {
            let extent = self.extent(types, field)?;
            if !body.packed {
                align = align.max(extent.align);
                end = end.next_multiple_of(extent.align);
            }
            offsets.push(end);
            end = Some(end + extent.size).filter(|&end| end <= MAX_SIZE)?;
        }
        let extent = Extent { size: end.next_multiple_of(align), align };
        Some(StructLayout { extent, offsets: offsets.into() })
    }
}

/// The innermost element of nested arrays, and how many there are, saturating.
fn flatten_arrays(types: &Types, mut ty: Type) -> (Type, u64) {
    let mut count = 1u64;
    while let TypeKind::Array { len, element } = *types.kind(ty) {
        (ty, count) = (element, count.saturating_mul(len));
    }
    (ty, count)
}
