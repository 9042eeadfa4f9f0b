//! `malloc` and its family, and C++'s `new` and `delete`.
//!
//! Only a size that no machine could grant gives null. Reaching the memory limit ends the run, so
//! that the limit never changes what a program computes.

use super::call::{Call, Errno, Reply, int, pointer};
use super::{Row, fixed};
use crate::interp::bytes::Overlap;
use crate::interp::memory::{Fill, Region};
use crate::interp::{Pointer, Step};

const ALIGNMENT: u64 = 16;

pub(super) const FUNCTIONS: &[Row] = &[
    fixed("malloc", 1, |c| pointer(allocate(c, c.size(0)?, ALIGNMENT, Fill::Undef)?)),
    fixed("calloc", 2, |c| pointer(allocate(c, product(c, 0, 1)?, ALIGNMENT, Fill::Zero)?)),
    fixed("realloc", 2, |c| reallocate(c, c.size(1)?)),
    fixed("reallocarray", 3, |c| reallocate(c, product(c, 1, 2)?)),
    fixed("aligned_alloc", 2, aligned_alloc),
    fixed("posix_memalign", 3, posix_memalign),
    fixed("strdup", 1, |c| duplicate(c, u64::MAX)),
    fixed("strndup", 2, |c| duplicate(c, c.size(1)?)),
    fixed("_Znwm _Znam", 1, |c| new(c, ALIGNMENT)),
    fixed("_ZnwmSt11align_val_t _ZnamSt11align_val_t", 2, |c| new(c, c.size(1)?)),
    fixed("free _ZdlPv _ZdaPv", 1, free),
    fixed("_ZdlPvm _ZdaPvm _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t", 2, free),
    fixed("_ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t", 3, free),
];

fn product(call: &Call<'_, '_>, count: usize, size: usize) -> Step<u64> {
    Ok(call.size(count)?.saturating_mul(call.size(size)?))
}

fn allocate(call: &mut Call<'_, '_>, size: u64, align: u64, fill: Fill) -> Step<Pointer> {
    if i64::try_from(size).is_err() || i64::try_from(align).is_err() {
        call.set_errno(Errno::NoMemory)?;
        return Ok(Pointer::NULL);
    }
    call.machine.memory.allocate(Region::Heap, size, align.max(ALIGNMENT), fill)
}

fn free(call: &mut Call<'_, '_>) -> Reply {
    let block = call.pointer(0)?;
    if !block.is_null() {
        call.machine.memory.free(block)?;
    }
    Ok(None)
}

/// The block always moves, so that any use of the old pointer is caught.
fn reallocate(call: &mut Call<'_, '_>, size: u64) -> Reply {
    let old = call.pointer(0)?;
    if old.is_null() {
        return pointer(allocate(call, size, ALIGNMENT, Fill::Undef)?);
    }
    let kept = call.machine.memory.heap_size(old)?.min(size);
    if size == 0 {
        call.machine.memory.free(old)?;
        return pointer(Pointer::NULL);
    }
    let new = allocate(call, size, ALIGNMENT, Fill::Undef)?;
    if !new.is_null() {
        call.machine.burn(kept)?;
        call.machine.memory.copy(new, old, kept, Overlap::Forbidden)?;
        call.machine.memory.free(old)?;
    }
    pointer(new)
}

fn aligned_alloc(call: &mut Call<'_, '_>) -> Reply {
    let (align, size) = (call.size(0)?, call.size(1)?);
    if !align.is_power_of_two() {
        call.set_errno(Errno::Invalid)?;
        return pointer(Pointer::NULL);
    }
    pointer(allocate(call, size, align, Fill::Undef)?)
}

fn posix_memalign(call: &mut Call<'_, '_>) -> Reply {
    let (result, align, size) = (call.pointer(0)?, call.size(1)?, call.size(2)?);
    if !align.is_power_of_two() || align < 8 {
        return int(Errno::Invalid as i32);
    }
    let block = allocate(call, size, align, Fill::Undef)?;
    if block.is_null() {
        return int(Errno::NoMemory as i32);
    }
    call.write_pointer(result, block)?;
    int(0)
}

fn duplicate(call: &mut Call<'_, '_>, max: u64) -> Reply {
    let text = call.read_string(call.pointer(0)?, max)?;
    let copy = allocate(call, text.len() as u64 + 1, ALIGNMENT, Fill::Undef)?;
    call.write_string(copy, &text)?;
    pointer(copy)
}

fn new(call: &mut Call<'_, '_>, align: u64) -> Reply {
    if !align.is_power_of_two() {
        return Err(call.undefined("is given an alignment that is no power of two"));
    }
    match allocate(call, call.size(0)?, align, Fill::Undef)? {
        block if block.is_null() => Err(call.unsupported("throwing `std::bad_alloc`")),
        block => pointer(block),
    }
}
