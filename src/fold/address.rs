//! Addresses within globals: their canonical form, and `getelementptr` on them.

use smallvec::{SmallVec, smallvec};

use super::scalar::{Sign, int};
use crate::ir::{Const, ConstKind, Context, DataLayout, GlobalId, Int, Operator, Type, TypeKind, Types};

/// How deep a path goes. Named structs nest without limit, and may even contain themselves.
pub(super) const MAX_PATH: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    /// A function, a variable, or an alias that the linker may point elsewhere.
    pub(crate) base: GlobalId,
    pub(crate) offset: Offset,
}

/// All offsets in a module are of one kind.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Offset {
    /// With a known layout.
    Bytes(i64),
    /// With none: the indices of a `getelementptr` over the base's own type, less any zeros at the end.
    /// Only the last may be one past the end, and none is further out.
    Path(Path),
}

pub(crate) type Path = SmallVec<[u64; 2]>;

impl Offset {
    pub(crate) fn is_zero(&self) -> bool {
        match self {
            Self::Bytes(bytes) => *bytes == 0,
            Self::Path(path) => path.is_empty(),
        }
    }
}

/// `None` unless the constant points into a global.
pub(crate) fn address_of(context: &Context, canonical: Const) -> Option<Address> {
    let constants = &context.constants;
    let (start, indices) = match constants.kind(canonical) {
        ConstKind::Expr(expr) if matches!(expr.operator, Operator::GetElementPtr { .. }) => {
            expr.operands.split_first()?
        }
        _ => (&canonical, &[][..]),
    };
    let ConstKind::Global(base) = *constants.kind(*start) else { return None };
    let mut indices = indices.iter().map(|&index| constants.as_int(index)?.to_i64());
    let offset = if context.layout.is_known() {
        Offset::Bytes(indices.next().unwrap_or(Some(0))?)
    } else {
        Offset::Path(indices.map(|index| u64::try_from(index?).ok()).collect::<Option<_>>()?)
    };
    Some(Address { base, offset })
}

/// Whether a global or a label is any part of a canonical constant.
pub(crate) fn holds_address(context: &Context, canonical: Const) -> bool {
    let constants = &context.constants;
    matches!(constants.kind(canonical), ConstKind::Global(_) | ConstKind::BlockAddress { .. })
        || constants.parts(canonical).iter().any(|&part| holds_address(context, part))
}

impl Address {
    /// The canonical constant.
    pub(crate) fn to_const(&self, context: &Context) -> Const {
        let ty = context.types.erased(context.constants.ty(context[self.base].address));
        let start = context.constants.intern(ty, ConstKind::Global(self.base));
        if self.offset.is_zero() {
            return start;
        }
        let (source, indices, _) = self.indices(context);
        let operator = Operator::GetElementPtr { source: context.types.erased(source) };
        context.constants.expr(ty, operator, &[&[start], &*indices].concat())
    }

    /// The source type and indices of a `getelementptr` from the base, and the type that it arrives at.
    pub(super) fn indices(&self, context: &Context) -> (Type, SmallVec<[Const; 4]>, Type) {
        let index = |width, index| context.int(Int::from_u64(width, index));
        let path = match &self.offset {
            Offset::Bytes(bytes) => return (Type::I8, smallvec![index(64, *bytes as u64)], Type::I8),
            Offset::Path(path) => path,
        };
        let source = context[self.base].value_type;
        let mut indices = smallvec![index(64, path.first().copied().unwrap_or(0))];
        let mut ty = source;
        for &step in path.iter().skip(1) {
            indices.push(index(if context.types.struct_body(ty).is_some() { 32 } else { 64 }, step));
            ty = context.types.member(ty, step).expect("a path follows the type of its base");
        }
        (source, indices, ty)
    }

    /// `getelementptr`. Its flags only make poison, so they are ignored.
    pub(super) fn step(&self, context: &Context, source: Type, indices: &[&Int]) -> Option<Self> {
        let offset = match &self.offset {
            Offset::Bytes(bytes) => {
                let space = context.types.address_space(context.constants.ty(context[self.base].address))?;
                let width = context.layout.index_width(space).filter(|&width| width <= 64)?;
                let moved = bytes.wrapping_add(distance(&context.types, &context.layout, source, indices)?);
                Offset::Bytes(Int::from_i64(width, moved).to_i64()?)
            }
            Offset::Path(path) => {
                Offset::Path(extend_path(context, context[self.base].value_type, path, source, indices)?)
            }
        };
        Some(Self { base: self.base, offset })
    }

    /// Whether a byte of the base lies here, going by its declared type. A function has one at its start.
    pub(super) fn is_inside(&self, context: &Context) -> bool {
        let (types, global) = (&context.types, &context[self.base]);
        match &self.offset {
            offset if global.as_function().is_some() => offset.is_zero(),
            Offset::Bytes(bytes) => {
                let size = context.layout.store_size(types, global.value_type);
                size.is_some_and(|size| u64::try_from(*bytes).is_ok_and(|bytes| bytes < size))
            }
            Offset::Path(path) => {
                let mut steps = path.iter().copied().chain(std::iter::repeat(0));
                if steps.next() != Some(0) {
                    return false;
                }
                let mut ty = global.value_type;
                for step in steps.take(MAX_PATH) {
                    match (types.member_count(ty), types.member(ty, step)) {
                        (Some(count), Some(member)) if step < count => ty = member,
                        _ => break,
                    }
                }
                matches!(types.kind(ty), TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer { .. })
            }
        }
    }
}

/// How many bytes a `getelementptr` moves, modulo 2^64.
pub(crate) fn distance(types: &Types, layout: &DataLayout, source: Type, indices: &[&Int]) -> Option<i64> {
    let (mut ty, mut total) = (source, 0u64);
    for (position, index) in indices.iter().enumerate() {
        let index = index.to_i64().or_else(|| int::resize(index, Sign::Signed, 64).to_i64())? as u64;
        let outer = (position > 0).then_some(ty);
        if let Some(outer) = outer {
            ty = types.member(outer, index)?;
        }
        total = total.wrapping_add(match outer.map(|outer| (outer, types.kind(outer))) {
            _ if index == 0 => 0,
            None | Some((_, TypeKind::Array { .. })) => layout.size(types, ty)?.wrapping_mul(index),
            // Versions of LLVM differ on the stride of lanes that would be padded in an array.
            Some((_, TypeKind::Vector { .. })) => {
                let size =
                    layout.size(types, ty).filter(|size| layout.bit_width(types, ty) == Some(size * 8))?;
                size.wrapping_mul(index)
            }
            Some((outer, _)) => layout.field_offset(types, outer, index)?,
        });
    }
    Some(total as i64)
}

/// One index of a path, and the type that it arrives at.
struct Step {
    index: u64,
    ty: Type,
    /// The length of the array that is indexed; `None` in a struct.
    len: Option<u64>,
}

fn extend_path(context: &Context, root: Type, path: &Path, source: Type, indices: &[&Int]) -> Option<Path> {
    let types = &context.types;
    let descend = |steps: &mut Vec<Step>, index| {
        let outer = steps.last().filter(|_| steps.len() < MAX_PATH)?.ty;
        let len = match *types.kind(outer) {
            TypeKind::Array { len, .. } => Some(len),
            _ => types.struct_body(outer).map(|_| None)?,
        };
        steps.push(Step { index, ty: types.member(outer, index)?, len });
        Some(())
    };
    let mut steps = vec![Step { index: path.first().copied().unwrap_or(0), ty: root, len: Some(1) }];
    path.iter().skip(1).try_for_each(|&index| descend(&mut steps, index))?;
    // A member starts where its first member does, so `source` may be found further in.
    while !types.same(steps.last()?.ty, source) {
        descend(&mut steps, 0)?;
    }
    let (first, rest) = indices.split_first()?;
    if !first.is_zero() {
        let last = steps.last_mut().filter(|last| last.len.is_some())?;
        last.index = last.index.checked_add_signed(first.to_i64()?)?;
    }
    rest.iter().try_for_each(|index| descend(&mut steps, u64::try_from(index.to_i64()?).ok()?))?;
    while steps.pop_if(|step| step.index == 0).is_some() {}
    // Larger indices would wrap on a 32-bit target.
    let is_in_range = |(position, step): (usize, &Step)| {
        let is_last = position + 1 == steps.len();
        step.index <= i32::MAX as u64
            && step.len.is_none_or(|len| step.index < len || is_last && step.index == len)
    };
    steps.iter().enumerate().all(is_in_range).then(|| steps.iter().map(|step| step.index).collect())
}
