//! Decides where to cut each slot, and what type each piece gets.
//!
//! A slot is cut at both ends of every access. An access that then spans several pieces is put together
//! from them, which only integers and floats allow: a pointer would lose its provenance, and a vector
//! would spread one lane's poison.
//!
//! A copy moves bytes as they are, and a load and a store do not. They do the same only if the bytes are
//! later loaded as that type anyway, or were stored as it. So a slot that is both copied to and copied
//! from waits until its neighbours have turned the copies of one direction into loads or stores.

use std::ops::Range;

use itertools::Itertools;

use super::candidates::{Candidates, Direction, Fate, SlotAddress, Transfer};
use super::shape::Part;
use crate::cost::limits;
use crate::ir::{Context, Type, TypeKind};

pub(super) fn decide(context: &Context, candidates: &mut Candidates) {
    let count = candidates.slots.len();
    // For each slot, by direction: how many of its copies have no parts yet.
    let mut open = vec![[0usize; 2]; count];
    for (slot, open) in candidates.slots.iter().zip(&mut open) {
        slot.copies.iter().for_each(|&(_, direction)| open[direction as usize] += 1);
    }
    // Destinations choose first, since they know which parts are read, and as what.
    for sources_may_choose in [false, true] {
        let mut pending = (0..count).collect_vec();
        while let Some(slot) = pending.pop() {
            let [reads, writes] = open[slot];
            let must_wait = reads > 0 && (writes > 0 || !sources_may_choose);
            if must_wait || !matches!(candidates.slots[slot].fate, Fate::Undecided) {
                continue;
            }
            let Some(plan) = plan(context, candidates, slot) else {
                candidates.slots[slot].fate = Fate::Stays;
                continue;
            };
            candidates.slots[slot].fate = Fate::Split(plan.pieces);
            for (copy, direction, parts) in plan.copies {
                let direction = opposite(direction);
                if let Some(place) = end(&candidates.copies[copy], direction) {
                    let other = &mut candidates.slots[place.slot as usize];
                    if matches!(other.fate, Fate::Undecided) {
                        other.scalars.extend(parts.iter().map(|part| (moved_to(part, place), direction)));
                        open[place.slot as usize][direction as usize] -= 1;
                        pending.push(place.slot as usize);
                    }
                }
                candidates.copies[copy].parts = Some(parts);
            }
        }
    }
}

fn opposite(direction: Direction) -> Direction {
    if direction == Direction::Read { Direction::Write } else { Direction::Read }
}

fn end(copy: &Transfer, direction: Direction) -> Option<SlotAddress> {
    if direction == Direction::Read { copy.from } else { copy.to }
}

/// Where a part of a copy lies in the slot at one end.
pub(super) fn moved_to(part: &Part, end: SlotAddress) -> Part {
    let start = u64::from(end.offset);
    Part { range: part.range.start + start..part.range.end + start, ty: part.ty }
}

struct Plan {
    pieces: Vec<Part>,
    /// The parts of each copy that had none.
    copies: Vec<(usize, Direction, Vec<Part>)>,
}

/// What lies between two neighbouring cuts.
#[derive(Clone, Default)]
struct Stretch {
    /// The type of the first access to just this stretch.
    ty: Option<Type>,
    types_differ: bool,
    is_spanned: bool,
    /// Some access is of a type that cannot stand in for an integer.
    is_rigid: bool,
    is_read: bool,
    is_copied_out: bool,
}

fn plan(context: &Context, candidates: &Candidates, slot: usize) -> Option<Plan> {
    let slot = &candidates.slots[slot];
    let ends = slot.scalars.iter().flat_map(|(part, _)| [part.range.start, part.range.end]);
    let cuts = ends.chain(slot.bounds.iter().copied()).sorted_unstable().dedup().collect_vec();
    if cuts.len() > 2 * limits::PIECES_PER_SLOT.count() {
        return None;
    }
    let covered = |range: &Range<u64>| {
        cuts.partition_point(|&cut| cut < range.start)..cuts.partition_point(|&cut| cut < range.end)
    };
    let mut stretches = vec![Stretch::default(); cuts.len().saturating_sub(1)];
    for (part, direction) in &slot.scalars {
        let (covered, is_rigid) = (covered(&part.range), !is_plain_bits(context, part.ty));
        let spans = covered.len() > 1;
        for stretch in &mut stretches[covered] {
            stretch.is_read |= *direction == Direction::Read;
            stretch.is_rigid |= is_rigid;
            stretch.is_spanned |= spans;
            stretch.types_differ |=
                !spans && !context.types.same(*stretch.ty.get_or_insert(part.ty), part.ty);
        }
    }
    let open_copies = slot.copies.iter().filter_map(|&(index, direction)| {
        let copy = Some(&candidates.copies[index]).filter(|copy| copy.parts.is_none())?;
        Some((index, direction, end(copy, direction)?.range(copy.len)))
    });
    for (_, _, range) in open_copies.clone().filter(|&(_, direction, _)| direction == Direction::Read) {
        stretches[covered(&range)].iter_mut().for_each(|stretch| stretch.is_copied_out = true);
    }

    let mut pieces = Vec::new();
    for (stretch, (&start, &end)) in stretches.iter().zip(cuts.iter().tuple_windows()) {
        let ty = match stretch.ty {
            _ if stretch.is_rigid && (stretch.is_spanned || stretch.types_differ) => return None,
            Some(ty) if !stretch.types_differ => ty,
            None if !stretch.is_spanned && !stretch.is_copied_out => continue,
            None if !stretch.is_spanned && end - start > limits::UNTYPED_PIECE_SIZE.get() => return None,
            _ => context.types.int((end - start) as u32 * 8),
        };
        pieces.push(Part { range: start..end, ty });
    }
    let can_fill = |(range, byte): &(Range<u64>, u8)| {
        pieces[within(&pieces, range)].iter().all(|piece| can_hold_bytes(context, piece, *byte))
    };
    if pieces.len() > limits::PIECES_PER_SLOT.count() || !slot.fills.iter().all(can_fill) {
        return None;
    }

    // Stores can gain something over a copy only if what they store may be known.
    let is_promising = slot.holds_constant || pieces.iter().any(|piece| context.types.is_pointer(piece.ty));
    let mut copies = Vec::new();
    for (index, direction, range) in open_copies {
        let parts = pieces[within(&pieces, &range)]
            .iter()
            .filter(|piece| direction == Direction::Read || stretches[covered(&piece.range).start].is_read)
            .map(|piece| Part {
                range: piece.range.start - range.start..piece.range.end - range.start,
                ..*piece
            })
            .collect_vec();
        let copy = &candidates.copies[index];
        let other = end(copy, opposite(direction)).map(|place| &candidates.slot(place).fate);
        let reaches_memory = !copy.reads_constant && matches!(other, None | Some(Fate::Stays));
        if reaches_memory
            && (parts.len() > limits::ACCESSES_PER_SPLIT_COPY.count()
                || direction == Direction::Read && !is_promising)
        {
            return None;
        }
        copies.push((index, direction, parts));
    }
    Some(Plan { pieces, copies })
}

/// The positions of the pieces in a range that starts and ends at cuts.
pub(super) fn within(pieces: &[Part], range: &Range<u64>) -> Range<usize> {
    let position = |offset| pieces.partition_point(|piece| piece.range.start < offset);
    position(range.start)..position(range.end)
}

/// Whether a `bitcast` to an integer gives the bytes that a store would write.
fn is_plain_bits(context: &Context, ty: Type) -> bool {
    context.layout.is_known()
        && match *context.types.kind(ty) {
            TypeKind::Int(width) => width % 8 == 0 && width <= 128,
            TypeKind::Float(format) => format.width() <= 64,
            _ => false,
        }
}

/// Whether a constant of the piece's type is `byte` throughout.
fn can_hold_bytes(context: &Context, piece: &Part, byte: u8) -> bool {
    let len = piece.range.end - piece.range.start;
    context.layout.bit_width(&context.types, piece.ty) == Some(len * 8)
        && (byte == 0 || len <= 8 && context.types.int_width(piece.ty).is_some())
}
