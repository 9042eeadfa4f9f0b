//! Values to bytes and back, and the bulk operations on memory.

use num_bigint::{BigInt, BigUint};
use smallvec::{SmallVec, smallvec};

use super::memory::{Memory, Permission};
use super::shape::{Kind, Shape};
use super::storage::{Byte, PAGE};
use super::undef::Partial;
use super::{Origin, Placement, Pointer, Step, Stop, Val};
use crate::ir::Int;

type Buffer = SmallVec<[Byte; 16]>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Overlap {
    Allowed,
    /// Except for the very same bytes.
    Forbidden,
}

fn put(int: &Int, bytes: &mut [Byte], set: impl Fn(&mut Byte, u8)) {
    let digits: SmallVec<[u8; 16]> = match int.to_u64() {
        Some(narrow) => SmallVec::from_slice(&narrow.to_le_bytes()),
        None => int.unsigned().magnitude().to_bytes_le().into(),
    };
    bytes.iter_mut().zip(digits).for_each(|(byte, digit)| set(byte, digit));
}

fn get(width: u32, bytes: &[Byte], part: impl Fn(&Byte) -> u8) -> Int {
    match width {
        ..=64 => {
            Int::from_u64(width, bytes.iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(part(byte))))
        }
        _ => {
            Int::from_big(width, &BigUint::from_bytes_le(&bytes.iter().map(part).collect::<Vec<_>>()).into())
        }
    }
}

fn encode_scalar(value: &Val, bytes: &mut [Byte]) {
    bytes.fill(Byte::plain(0));
    let set_bits = |byte: &mut Byte, bits| byte.bits = bits;
    match value {
        Val::Int(int) => put(int, bytes, set_bits),
        Val::Float(float) => {
            bytes.iter_mut().zip(float.bits.to_le_bytes()).for_each(|(byte, bits)| byte.bits = bits)
        }
        Val::Pointer(pointer) => {
            for (byte, bits) in bytes.iter_mut().zip(pointer.address.to_le_bytes()) {
                (byte.bits, byte.origin) = (bits, pointer.origin);
            }
        }
        Val::Undef(partial) => {
            put(&partial.bits, bytes, set_bits);
            put(&partial.unknown, bytes, |byte, unknown| byte.unknown = unknown);
        }
        Val::Poison | Val::Aggregate(_) => bytes.fill(Byte::POISON),
    }
}

/// Whether a vector's lanes share bytes.
fn is_packed(shape: &Shape) -> bool {
    matches!(&shape.kind, Kind::Vector(_, lane) if lane.width() % 8 != 0)
}

/// Leaves padding as it is.
fn encode(value: &Val, shape: &Shape, bytes: &mut [Byte]) {
    let bytes = &mut bytes[..shape.store_size as usize];
    if is_packed(shape) {
        encode_scalar(&pack(value.members(), shape), bytes);
    } else if let Val::Aggregate(members) = value {
        for (member, (offset, shape)) in members.iter().zip(shape.members()) {
            encode(member, shape, &mut bytes[offset as usize..]);
        }
    } else {
        encode_scalar(value, bytes);
    }
}

/// The lanes as one integer, the first lowest.
fn pack(lanes: &[Val], shape: &Shape) -> Val {
    let Some(lanes) = lanes.iter().map(Partial::of).collect::<Option<Vec<_>>>() else { return Val::Poison };
    let join = |part: fn(&Partial) -> &Int| {
        let joined = lanes
            .iter()
            .rev()
            .fold(BigInt::ZERO, |sum, lane| sum << shape.lane().width() | part(lane).unsigned());
        Int::from_big(shape.width(), &joined)
    };
    Val::partly(&join(|lane| &lane.bits), join(|lane| &lane.unknown))
}

fn unpack(whole: &Val, shape: &Shape) -> Val {
    let (whole, width) = (Partial::of(whole), shape.lane().width());
    let lane = |index: u64| {
        let part = |int: &Int| Int::from_big(width, &(int.unsigned() >> (index * u64::from(width))));
        whole.as_ref().map_or(Val::Poison, |whole| Val::partly(&part(&whole.bits), part(&whole.unknown)))
    };
    Val::Aggregate((0..shape.member_count().unwrap_or(0)).map(lane).collect())
}

/// The pointer in eight bytes that are all defined. It has no object unless they agree on one.
pub(crate) fn pointer_in(bytes: &[Byte]) -> Option<Pointer> {
    let bytes = bytes.first_chunk::<8>().filter(|bytes| bytes.iter().all(|byte| byte.unknown == 0))?;
    let origin = if bytes.iter().all(|byte| byte.origin == bytes[0].origin) {
        bytes[0].origin
    } else {
        Origin::EXPOSED
    };
    Some(Pointer { address: u64::from_le_bytes(bytes.map(|byte| byte.bits)), origin })
}

impl Memory {
    fn decode_int(&mut self, width: u32, bytes: &[Byte]) -> Val {
        if bytes.iter().all(|byte| byte.unknown == 0 && byte.origin == Origin::EXPOSED) {
            return Val::Int(get(width, bytes, |byte| byte.bits));
        }
        if bytes.iter().any(|byte| byte.poison) {
            return Val::Poison;
        }
        // Front ends copy pointers as integers, so reading one counts as `ptrtoint`.
        bytes.iter().for_each(|byte| self.expose(byte.origin));
        Val::partly(&get(width, bytes, |byte| byte.bits), get(width, bytes, |byte| byte.unknown))
    }

    fn decode(&mut self, shape: &Shape, bytes: &[Byte]) -> Val {
        let bytes = &bytes[..shape.store_size as usize];
        if is_packed(shape) {
            return unpack(&self.decode_int(shape.width(), bytes), shape);
        }
        if shape.member_count().is_some() {
            let mut members = Vec::new();
            for (offset, member) in shape.members() {
                members.push(self.decode(member, &bytes[offset as usize..]));
            }
            return Val::Aggregate(members.into());
        }
        if let Some(pointer) = (shape.kind == Kind::Pointer).then(|| pointer_in(bytes)).flatten() {
            return Val::Pointer(pointer);
        }
        match self.decode_int(shape.width(), bytes) {
            Val::Int(bits) => shape.with_bits(bits),
            undefined => undefined,
        }
    }

    fn buffer_for(shape: &Shape) -> Step<Buffer> {
        shape.fits_register()?;
        if shape.store_size > PAGE * PAGE {
            return Err(Stop::unsupported("a value of more than 16 MiB"));
        }
        Ok(smallvec![Byte::UNDEF; shape.store_size as usize])
    }

    pub(super) fn load(&mut self, pointer: Pointer, shape: &Shape) -> Step<Val> {
        let mut bytes = Self::buffer_for(shape)?;
        self.read(pointer, &mut bytes)?;
        Ok(self.decode(shape, &bytes))
    }

    pub(super) fn store(&mut self, pointer: Pointer, shape: &Shape, value: &Val) -> Step<()> {
        let mut bytes = Self::buffer_for(shape)?;
        encode(value, shape, &mut bytes);
        self.write(pointer, &bytes)
    }

    /// `bitcast`, which is a store and a load.
    pub(super) fn reinterpret(&mut self, value: &Val, from: &Shape, to: &Shape) -> Step<Val> {
        let mut bytes = Self::buffer_for(from)?;
        to.fits_register()?;
        encode(value, from, &mut bytes);
        Ok(self.decode(to, &bytes))
    }

    /// Stores a scalar that is not poison, in as many bytes as it has.
    pub(super) fn store_scalar(&mut self, pointer: Pointer, value: &Val) -> Step<()> {
        let width = Partial::of(value).ok_or_else(|| value.misused_as("a value to store"))?.bits.width();
        let mut bytes: Buffer = smallvec![Byte::UNDEF; width.div_ceil(8) as usize];
        encode_scalar(value, &mut bytes);
        self.write(pointer, &bytes)
    }

    pub(super) fn load_pointer(&mut self, pointer: Pointer) -> Step<Val> {
        let mut bytes = [Byte::UNDEF; 8];
        self.read(pointer, &mut bytes)?;
        Ok(pointer_in(&bytes).map_or_else(|| self.decode_int(64, &bytes), Val::Pointer))
    }

    pub(super) fn read_byte(&self, pointer: Pointer) -> Step<u8> {
        let mut byte = [Byte::UNDEF];
        self.read(pointer, &mut byte)?;
        defined(byte[0])
    }

    /// Bytes that may have undefined bits, as the padding of a struct does, but are not poison.
    pub(super) fn read_bytes(&mut self, pointer: Pointer, len: u64) -> Step<Vec<u8>> {
        self.check(pointer, len, Permission::Read)?;
        // The copy must fit in memory too.
        self.take_room(len)?;
        self.give_room(len);
        let (mut read, mut buffer) = (Vec::new(), Vec::new());
        for (offset, len) in chunks(len) {
            buffer.resize(len, Byte::UNDEF);
            self.read(pointer.offset(offset), &mut buffer)?;
            for &byte in &buffer {
                self.expose(byte.origin);
                let chosen = if self.placement() == Placement::Upwards { 0 } else { byte.unknown };
                read.push(if byte.poison { defined(byte)? } else { byte.bits | chosen });
            }
        }
        Ok(read)
    }

    /// The bytes before a zero, or the first `max`.
    pub(super) fn read_string(&self, pointer: Pointer, max: u64) -> Step<Vec<u8>> {
        let bytes = (0..max).map(|offset| self.read_byte(pointer.offset(offset as i64)));
        bytes.take_while(|byte| !matches!(byte, Ok(0))).collect()
    }

    pub(super) fn write_bytes(&mut self, pointer: Pointer, bytes: &[u8]) -> Step<()> {
        self.check(pointer, bytes.len() as u64, Permission::Write)?;
        chunks(bytes.len() as u64).try_for_each(|(offset, len)| {
            let part: Buffer =
                bytes[offset as usize..][..len].iter().map(|&bits| Byte::plain(bits)).collect();
            self.write(pointer.offset(offset), &part)
        })
    }

    /// The caller pays the fuel for `len` first.
    pub(super) fn fill(&mut self, to: Pointer, value: &Val, len: u64) -> Step<()> {
        self.check(to, len, Permission::Write)?;
        let mut byte = [Byte::UNDEF];
        encode_scalar(value, &mut byte);
        let page: Buffer = smallvec![byte[0]; len.min(PAGE) as usize];
        chunks(len).try_for_each(|(offset, len)| self.write(to.offset(offset), &page[..len]))
    }

    /// The caller pays the fuel for `len` first.
    pub(super) fn copy(&mut self, to: Pointer, from: Pointer, len: u64, overlap: Overlap) -> Step<()> {
        self.check(from, len, Permission::Read)?;
        self.check(to, len, Permission::Write)?;
        if overlap == Overlap::Forbidden && (1..len).contains(&to.address.abs_diff(from.address)) {
            return Err(Stop::undefined("the source and the destination of a copy overlap"));
        }
        let mut buffer: Buffer = smallvec![Byte::UNDEF; len.min(PAGE) as usize];
        let mut copy_chunk = |(offset, len): (i64, usize)| {
            self.read(from.offset(offset), &mut buffer[..len])?;
            self.write(to.offset(offset), &buffer[..len])
        };
        if to.address < from.address {
            chunks(len).try_for_each(&mut copy_chunk)
        } else {
            chunks(len).rev().try_for_each(&mut copy_chunk)
        }
    }
}

fn defined(byte: Byte) -> Step<u8> {
    match byte.unknown {
        0 => Ok(byte.bits),
        _ => Err(Stop::undefined("a byte that is uninitialized or poison is read by a library function")),
    }
}

/// The offset and length of each page's worth of `len` bytes.
fn chunks(len: u64) -> impl DoubleEndedIterator<Item = (i64, usize)> {
    (0..len.div_ceil(PAGE)).map(move |chunk| ((chunk * PAGE) as i64, (len - chunk * PAGE).min(PAGE) as usize))
}
