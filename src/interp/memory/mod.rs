//! Objects, their addresses, and who may touch them.
//!
//! An address is never used twice, and there is a gap after each object, so a stray or stale pointer
//! never reaches anything by luck.

mod inspect;

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::rc::Rc;

use ahash::{AHashMap, AHashSet};

pub(crate) use self::inspect::Identity;
use super::calls::Callee;
use super::storage::{Byte, PAGE, Storage};
use super::{Ending, Origin, Pointer, Step, Stop};
use crate::ir::{BlockId, GlobalId};

/// What an object costs besides its bytes, in the program's bytes.
const OVERHEAD: u64 = 24;
const GAP: u64 = 16;
/// Each region has a range of addresses of this size.
const RANGE: u64 = 1 << 44;
/// A small global has a slot that its name picks, so its address is the same in another module.
const SLOT: u64 = 1 << 16;
/// They all lie within 2 GiB, as tables of relative pointers need.
const SLOTS: u64 = 1 << 15;

/// Where objects go. It also settles the other choices that LLVM and C leave open, so two runs with
/// different placements show whether a program depends on any of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    Upwards,
    Downwards,
}

#[derive(Debug, Clone)]
pub(super) enum Region {
    Stack,
    Heap,
    /// Belongs to the C library or to the start-up code.
    Static,
    Global {
        name: Rc<str>,
        visible: bool,
    },
    Function {
        name: Rc<str>,
        callee: Callee,
    },
    Block(GlobalId, BlockId),
    /// A variable that nothing defines. It has an address but no contents.
    Missing(Rc<str>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fill {
    Zero,
    Undef,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Permission {
    /// A stack slot outside its lifetime.
    Nothing,
    Read,
    Write,
}

#[derive(Debug)]
struct Object {
    base: u64,
    size: u64,
    region: Region,
    permission: Permission,
    exposed: bool,
    storage: Storage,
}

#[derive(Debug)]
pub(crate) struct Memory {
    objects: AHashMap<Origin, Object>,
    /// The objects whose address has been an integer, by address.
    exposed: BTreeMap<u64, Origin>,
    last_origin: u32,
    /// How much of each region's range is used.
    cursors: [u64; 3],
    taken_slots: AHashSet<u64>,
    placement: Placement,
    /// The bytes that the program may still take.
    room: u64,
}

impl Memory {
    pub(super) fn new(limit: u64, placement: Placement) -> Self {
        let (objects, exposed, taken_slots) = Default::default();
        Self { objects, exposed, last_origin: 0, cursors: [0; 3], taken_slots, placement, room: limit }
    }

    pub(super) fn placement(&self) -> Placement {
        self.placement
    }

    pub(super) fn take_room(&mut self, bytes: u64) -> Step<()> {
        self.room = self.room.checked_sub(bytes).ok_or(Ending::OutOfMemory)?;
        Ok(())
    }

    pub(super) fn give_room(&mut self, bytes: u64) {
        self.room = self.room.saturating_add(bytes);
    }

    pub(super) fn allocate(&mut self, region: Region, size: u64, align: u64, fill: Fill) -> Step<Pointer> {
        let base = self.place(&region, size, align.max(GAP)).ok_or(Ending::OutOfMemory)?;
        let storage = Storage::new(size, if fill == Fill::Zero { Byte::plain(0) } else { Byte::UNDEF });
        self.take_room(OVERHEAD + storage.held())?;
        self.last_origin = self.last_origin.checked_add(1).ok_or(Ending::OutOfMemory)?;
        let origin = Origin(self.last_origin);
        self.objects.insert(
            origin,
            Object { base, size, region, permission: Permission::Write, exposed: false, storage },
        );
        Ok(Pointer { address: base, origin })
    }

    fn place(&mut self, region: &Region, size: u64, align: u64) -> Option<u64> {
        let is_upwards = self.placement == Placement::Upwards;
        let range = match region {
            Region::Global { name, .. } | Region::Function { name, .. } | Region::Missing(name)
                if size.max(align) < SLOT / 4 && (self.taken_slots.len() as u64) < SLOTS / 2 =>
            {
                let mut hasher = fnv::FnvHasher::default();
                hasher.write(name.as_bytes());
                let slot = (hasher.finish() % SLOTS..SLOTS)
                    .chain(0..SLOTS)
                    .find(|&slot| self.taken_slots.insert(slot))?;
                return Some(if is_upwards {
                    RANGE + slot * SLOT
                } else {
                    2 * RANGE - (slot + 1) * SLOT + align
                });
            }
            Region::Heap => 0,
            Region::Stack => 1,
            _ => 2,
        };
        let gap = if is_upwards { GAP } else { 3 * GAP };
        let start = self.cursors[range].checked_next_multiple_of(align)?;
        let end = start
            .checked_add(size)?
            .checked_add(gap)?
            .checked_next_multiple_of(align)
            .filter(|&end| end < RANGE)?;
        self.cursors[range] = end;
        Some(if is_upwards { (2 + range as u64) * RANGE + start } else { (7 - range as u64) * RANGE - end })
    }

    /// Ends an object, whatever its region.
    pub(super) fn release(&mut self, origin: Origin) {
        let Some(object) = self.objects.remove(&origin) else { return };
        self.give_room(OVERHEAD + object.storage.held());
        if object.exposed {
            self.exposed.remove(&object.base);
        }
    }

    pub(super) fn free(&mut self, pointer: Pointer) -> Step<()> {
        if !pointer.is_null() {
            self.heap_size(pointer)?;
            self.release(self.origin_of(pointer));
        }
        Ok(())
    }

    /// The size of the heap object that `pointer` is the start of.
    pub(super) fn heap_size(&self, pointer: Pointer) -> Step<u64> {
        match self.objects.get(&self.origin_of(pointer)) {
            Some(object @ Object { region: Region::Heap, .. }) if object.base == pointer.address => {
                Ok(object.size)
            }
            Some(_) => Err(Stop::undefined("a pointer is freed that is not the start of a heap object")),
            None => Err(Stop::undefined("an object is freed that is not allocated, or is freed twice")),
        }
    }

    /// Lets pointers that are made from integers reach the object.
    pub(super) fn expose(&mut self, origin: Origin) {
        if let Some(object) = self.objects.get_mut(&origin).filter(|object| !object.exposed) {
            object.exposed = true;
            self.exposed.insert(object.base, origin);
        }
    }

    #[inline]
    fn origin_of(&self, pointer: Pointer) -> Origin {
        if pointer.origin != Origin::EXPOSED {
            return pointer.origin;
        }
        let below = self.exposed.range(..=pointer.address).next_back().map(|(_, &origin)| origin);
        below
            .filter(|origin| pointer.address - self.objects[origin].base <= self.objects[origin].size)
            .unwrap_or(Origin::EXPOSED)
    }

    /// The region of the object that `pointer` is the start of.
    pub(super) fn region_at(&self, pointer: Pointer) -> Option<&Region> {
        self.objects
            .get(&self.origin_of(pointer))
            .filter(|object| object.base == pointer.address)
            .map(|object| &object.region)
    }

    /// The block at `pointer`, which may be one label plus its distance to another.
    pub(super) fn label_at(&self, pointer: Pointer) -> Option<(GlobalId, BlockId)> {
        let by_address = || self.region_at(Pointer { origin: Origin::EXPOSED, ..pointer });
        match *self.region_at(pointer).or_else(by_address)? {
            Region::Block(function, block) => Some((function, block)),
            _ => None,
        }
    }

    /// Whether a pointer is outside its object and not just past it. False if there is no telling.
    pub(super) fn is_out_of_bounds(&self, pointer: Pointer) -> bool {
        self.objects.get(&pointer.origin).is_some_and(|object| {
            !matches!(object.region, Region::Function { .. } | Region::Missing(_))
                && pointer.address.wrapping_sub(object.base) > object.size
        })
    }

    pub(super) fn permit(&mut self, pointer: Pointer, permission: Permission) {
        if let Some(object) = self.objects.get_mut(&pointer.origin) {
            object.permission = permission;
        }
    }

    /// Starts or ends the lifetime of a stack slot, and forgets its contents.
    pub(super) fn mark_lifetime(&mut self, pointer: Pointer, permission: Permission) {
        let Some(object) = self.objects.get_mut(&pointer.origin) else { return };
        if matches!(object.region, Region::Stack) && object.base == pointer.address {
            let old = std::mem::replace(&mut object.storage, Storage::new(object.size, Byte::UNDEF));
            object.permission = permission;
            self.room += old.held() - object.storage.held();
        }
    }

    /// Stops unless `len` bytes at `pointer` may be accessed.
    pub(super) fn check(&self, pointer: Pointer, len: u64, needed: Permission) -> Step<()> {
        let object = self.objects.get(&self.origin_of(pointer));
        offset_in(object, pointer, len, needed).map(drop)
    }

    #[inline]
    pub(super) fn read(&self, pointer: Pointer, into: &mut [Byte]) -> Step<()> {
        let object = self.objects.get(&self.origin_of(pointer));
        if let (Some(offset), Some(object)) =
            (offset_in(object, pointer, into.len() as u64, Permission::Read)?, object)
        {
            object.storage.read(offset, into);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn write(&mut self, pointer: Pointer, from: &[Byte]) -> Step<()> {
        let origin = self.origin_of(pointer);
        let object = self.objects.get_mut(&origin);
        let offset = offset_in(object.as_deref(), pointer, from.len() as u64, Permission::Write)?;
        let (Some(offset), Some(object)) = (offset, object) else { return Ok(()) };
        let before = object.storage.held();
        object.storage.write(offset, from);
        let grown = object.storage.held() - before;
        self.take_room(grown)
    }

    /// The live object that a pointer is for, and the offset in it.
    pub(crate) fn locate(&self, pointer: Pointer) -> Option<(Origin, u64)> {
        let origin = self.origin_of(pointer);
        let object = self.objects.get(&origin).filter(|object| object.permission != Permission::Nothing)?;
        Some((origin, pointer.address.wrapping_sub(object.base)))
    }
}

/// Where an access starts in its object; `None` if it touches nothing.
#[inline]
fn offset_in(object: Option<&Object>, pointer: Pointer, len: u64, needed: Permission) -> Step<Option<u64>> {
    if len == 0 {
        return Ok(None);
    }
    let allowed =
        object.filter(|object| object.permission == Permission::Write || object.permission == needed);
    let offset = allowed.map(|object| (pointer.address.wrapping_sub(object.base), object.size));
    match offset {
        Some((offset, size)) if offset <= size && len <= size - offset => Ok(Some(offset)),
        _ => Err(refusal(object, pointer, len, needed)),
    }
}

#[cold]
fn refusal(object: Option<&Object>, pointer: Pointer, len: u64, needed: Permission) -> Stop {
    let access = if needed == Permission::Write { "write" } else { "read" };
    Stop::undefined(match object {
        None if pointer.origin != Origin::EXPOSED => {
            format!("a {access} of an object that has been freed, or whose function has returned")
        }
        None if pointer.address < PAGE => format!("a {access} through a null pointer"),
        None => format!(
            "a {access} at {:#x}, where there is no object that the pointer may reach",
            pointer.address
        ),
        Some(Object { region: Region::Missing(name), .. }) => {
            return Ending::Missing(name.to_string()).into();
        }
        Some(Object { region: Region::Function { .. } | Region::Block(..), .. }) => {
            return Stop::unsupported(format!("a {access} of machine code"));
        }
        Some(Object { permission: Permission::Nothing, .. }) => {
            format!("a {access} of a stack slot outside its lifetime")
        }
        Some(Object { permission: Permission::Read, .. }) if needed == Permission::Write => {
            "a write to a constant".to_owned()
        }
        Some(Object { base, size, .. }) => {
            let offset = pointer.address.wrapping_sub(*base) as i64;
            format!("a {access} out of bounds: {len} bytes at offset {offset} of an object of {size} bytes")
        }
    })
}
