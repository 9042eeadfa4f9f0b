//! Where the scalars of a type lie.
//!
//! With a data layout, offsets count bytes. With none they count scalars, which numbers the paths of
//! fields, and a pointer may then be used only as what the slot's own type has there.

use std::ops::Range;

use smallvec::SmallVec;

use crate::cost::limits;
use crate::fold;
use crate::ir::{Context, Int, Type, TypeKind, Value};

/// A scalar or vector within something larger.
#[derive(Debug, Clone)]
pub(super) struct Part {
    pub(super) range: Range<u64>,
    pub(super) ty: Type,
}

/// The indices of an `extractvalue`.
pub(super) type Path = SmallVec<[u32; 2]>;

fn is_scalar(context: &Context, ty: Type) -> bool {
    matches!(
        context.types.kind(ty),
        TypeKind::Int(_)
            | TypeKind::Float(_)
            | TypeKind::Pointer { .. }
            | TypeKind::Vector { scalable: false, .. }
    )
}

/// How much a load or store of `ty` touches.
pub(super) fn extent(context: &Context, ty: Type) -> Option<u64> {
    match context.layout.is_known() {
        true => context.layout.store_size(&context.types, ty),
        false => count_scalars(context, ty, 0, &mut limits::SCALARS_PER_SLOT_WITHOUT_LAYOUT.get()),
    }
}

/// `None` for an empty type too, so that `visits` bounds the work. An array's element is visited once.
fn count_scalars(context: &Context, ty: Type, depth: usize, visits: &mut u64) -> Option<u64> {
    if is_scalar(context, ty) {
        *visits = visits.checked_sub(1)?;
        return Some(1);
    }
    let members = context
        .types
        .member_count(ty)
        .filter(|&count| count > 0 && depth < limits::SPLIT_TYPE_DEPTH.count())?;
    let mut count = |index| count_scalars(context, context.types.member(ty, index)?, depth + 1, visits);
    let sum = match context.types.struct_body(ty) {
        Some(_) => (0..members).map(count).sum(),
        None => count(0)?.checked_mul(members),
    };
    sum.filter(|&sum| sum <= u32::MAX.into())
}

/// The type of a member of a struct or array, and where it starts.
fn member(context: &Context, outer: Type, index: u64) -> Option<(Type, u64)> {
    let (types, layout) = (&context.types, &context.layout);
    let ty = types.member(outer, index)?;
    let start = match types.struct_body(outer) {
        Some(_) if layout.is_known() => layout.field_offset(types, outer, index)?,
        Some(body) => {
            body.fields[..index as usize].iter().map(|&ty| extent(context, ty)).sum::<Option<_>>()?
        }
        None if layout.is_known() => layout.size(types, ty)?.checked_mul(index)?,
        None => extent(context, ty)?.checked_mul(index)?,
    };
    Some((ty, start))
}

/// The scalars of a value of type `ty` that lies at `offset`, in order. `None` if they are many, or none.
pub(super) fn scalars(context: &Context, ty: Type, offset: u64) -> Option<SmallVec<[(Part, Path); 2]>> {
    let mut found = SmallVec::new();
    let mut pending: SmallVec<[_; 4]> = smallvec::smallvec![(ty, offset, Path::new())];
    for _ in 0..limits::SCALARS_PER_SPLIT_ACCESS.count() * limits::SPLIT_TYPE_DEPTH.count() {
        let Some((ty, offset, path)) = pending.pop() else {
            return (1..=limits::SCALARS_PER_SPLIT_ACCESS.count()).contains(&found.len()).then_some(found);
        };
        if is_scalar(context, ty) {
            found.push((Part { range: offset..offset.checked_add(extent(context, ty)?)?, ty }, path));
            continue;
        }
        for index in (0..context
            .types
            .member_count(ty)
            .filter(|&count| count <= limits::SCALARS_PER_SPLIT_ACCESS.get())?)
            .rev()
        {
            let (inner, start) = member(context, ty, index)?;
            let path = path.iter().copied().chain([index as u32]).collect();
            pending.push((inner, offset.checked_add(start)?, path));
        }
    }
    None
}

/// Finds the `wanted` that starts at `offset` of `root`. Gives the array that it is in, or else itself.
fn locate(context: &Context, root: Type, offset: u64, wanted: Type) -> Option<Range<u64>> {
    let (mut ty, mut start, mut array) = (root, 0, None);
    loop {
        let whole = start..start + extent(context, ty)?;
        if start == offset && context.types.same(ty, wanted) {
            return Some(array.unwrap_or(whole));
        }
        if is_scalar(context, ty) {
            return None;
        }
        array = context.types.struct_body(ty).is_none().then_some(whole);
        let first = match array {
            Some(_) => (offset - start) / extent(context, context.types.member(ty, 0)?)?,
            None => 0,
        };
        let members = (first..context.types.member_count(ty)?).map_while(|index| member(context, ty, index));
        let (inner, within) = members.take_while(|&(_, within)| start + within <= offset).last()?;
        (ty, start) = (inner, start + within);
    }
}

/// Whether it is known what a `ty` at `offset` of a slot of type `root` overlaps.
pub(super) fn can_access(context: &Context, root: Type, offset: u64, ty: Type) -> bool {
    context.layout.is_known() || locate(context, root, offset, ty).is_some()
}

/// Where a `getelementptr` from `offset` of a slot of type `root` arrives.
pub(super) fn step(
    context: &Context,
    root: Type,
    offset: u64,
    source: Type,
    indices: &[Value],
) -> Option<u64> {
    let indices = indices.iter().map(|index| context.constants.as_int(index.as_const()?));
    let indices: SmallVec<[&Int; 4]> = indices.collect::<Option<_>>()?;
    if indices.iter().all(|index| index.is_zero()) {
        return Some(offset);
    }
    if context.layout.is_known() {
        return offset.checked_add_signed(fold::distance(&context.types, &context.layout, source, &indices)?);
    }
    let array = locate(context, root, offset, source)?;
    let moved = indices[0].to_i64()?.checked_mul(extent(context, source)? as i64)?;
    let offset = offset.checked_add_signed(moved).filter(|offset| array.contains(offset))?;
    let descend = |(outer, offset): (Type, u64), index: &&Int| {
        let count = context.types.member_count(outer).filter(|_| !is_scalar(context, outer))?;
        let index = u64::try_from(index.to_i64()?).ok().filter(|&index| index < count)?;
        member(context, outer, index).map(|(inner, start)| (inner, offset + start))
    };
    Some(indices[1..].iter().try_fold((source, offset), descend)?.1)
}
