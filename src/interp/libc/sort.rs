//! `qsort` and `bsearch`. They compare the same pairs in the same order as glibc's.

use std::cmp::Ordering;

use super::call::{Call, Reply, after, pointer};
use super::{Row, fixed};
use crate::interp::bytes::Overlap;
use crate::interp::memory::{Fill, Region};
use crate::interp::{Pointer, Step, Val};

pub(super) const FUNCTIONS: &[Row] =
    &[fixed("qsort", 4, qsort), fixed("qsort_r", 5, qsort), fixed("bsearch", 5, bsearch)];

/// Calls the argument at `position`, and passes on any that follow it.
fn compare(call: &mut Call<'_, '_>, position: usize, left: Pointer, right: Pointer) -> Step<Ordering> {
    let mut args = vec![Val::Pointer(left), Val::Pointer(right)];
    args.extend_from_slice(&call.args[position + 1..]);
    let result = call.machine.call_back(call.pointer(position)?, args)?;
    let result = result.ok_or_else(|| call.undefined("is given a comparison that returns nothing"))?;
    Ok((result.signed()? as i32).cmp(&0))
}

fn qsort(call: &mut Call<'_, '_>) -> Reply {
    let (base, count, size) = (call.pointer(0)?, call.size(1)?, call.size(2)?);
    if count > 1 && size > 0 {
        let total =
            count.checked_mul(size).ok_or_else(|| call.undefined("is given a size that overflows"))?;
        let scratch = call.machine.memory.allocate(Region::Heap, total, 16, Fill::Undef)?;
        merge_sort(call, base, count, size, scratch)?;
        call.machine.memory.free(scratch)?;
    }
    Ok(None)
}

/// Recurses at most 64 deep.
fn merge_sort(call: &mut Call<'_, '_>, base: Pointer, count: u64, size: u64, scratch: Pointer) -> Step<()> {
    if count < 2 {
        return Ok(());
    }
    let (middle, item) = (count / 2, |index: u64| after(base, index * size));
    merge_sort(call, base, middle, size, scratch)?;
    merge_sort(call, item(middle), count - middle, size, scratch)?;
    call.machine.spend(count)?;
    call.machine.burn(count * size)?;
    let (mut left, mut right, mut merged) = (0, middle, 0);
    // What remains of the right half is in place already.
    while left < middle {
        let takes_right = right < count && compare(call, 3, item(left), item(right))?.is_gt();
        let next = if takes_right { &mut right } else { &mut left };
        call.machine.memory.copy(after(scratch, merged), item(*next), size, Overlap::Allowed)?;
        *next += 1;
        merged += size;
    }
    call.machine.memory.copy(base, scratch, merged, Overlap::Allowed)
}

fn bsearch(call: &mut Call<'_, '_>) -> Reply {
    let (key, base, size) = (call.pointer(0)?, call.pointer(1)?, call.size(3)?);
    let (mut low, mut high) = (0, call.size(2)?);
    while low < high {
        let middle = u64::midpoint(low, high);
        let item = after(base, middle.wrapping_mul(size));
        match compare(call, 4, key, item)? {
            Ordering::Less => high = middle,
            Ordering::Greater => low = middle + 1,
            Ordering::Equal => return pointer(item),
        }
    }
    pointer(Pointer::NULL)
}
