//! Profiles that no run has left, but that name a program's functions, so that they are not just set aside.

use fastrand::Rng;

use crate::image::{Image, Slot};

/// More than most generated functions have.
const ORDINALS: u64 = 160;

/// The functions of `own`, with the counts and events of `other`.
pub fn transplant(own: &Image, other: &Image) -> Image {
    let moved = |slot: &Slot| Slot { function: slot.function % own.functions.len() as u64, ..*slot };
    Image {
        counters: other.counters.iter().copied().cycle().take(own.counters.len()).collect(),
        slots: other.slots.iter().map(moved).collect(),
        ..own.clone()
    }
}

/// As if from an input that made each number one larger, and each address that of the next symbol.
pub fn with_other_values(mut image: Image) -> Image {
    for slot in &mut image.slots {
        let own = image.symbols.iter().position(|&[_, _, address]| slot.is_address && address == slot.value);
        slot.value =
            own.map_or(slot.value.wrapping_add(1), |at| image.symbols[(at + 1) % image.symbols.len()][2]);
    }
    image
}

/// Mostly a valid file, in which some or all of the counts and events are made up.
pub fn forge(rng: &mut Rng, real: &Image) -> Vec<u8> {
    let mut forger = Forger { rng, real };
    let (mut image, percent) = (real.clone(), [2, 10, 30, 100][forger.rng.usize(..4)]);
    for counter in &mut image.counters {
        if forger.rng.u32(..100) < percent {
            *counter = forger.count();
        }
    }
    for slot in &mut image.slots {
        if forger.rng.u32(..100) < percent {
            forger.edit(slot);
        }
    }
    for _ in 0..forger.rng.u32(..=2 * percent) {
        let mut slot = forger.seen();
        for _ in 0..forger.rng.usize(1..6) {
            forger.edit(&mut slot);
        }
        image.slots.push(slot);
    }
    // Each name then stands for another's address.
    if image.symbols.len() > 1 && rng.u32(..100) < percent {
        let [a, b] = [(); 2].map(|()| rng.usize(..image.symbols.len()));
        (image.symbols[a][0], image.symbols[b][0]) = (image.symbols[b][0], image.symbols[a][0]);
    }
    let mut bytes = image.to_bytes();
    match rng.u32(..100) {
        ..2 => bytes.truncate(rng.usize(..bytes.len())),
        2..5 => bytes[rng.usize(..56)] ^= 1 << rng.u32(..8),
        5..20 => {
            for _ in 0..rng.usize(1..8) {
                let at = rng.usize(..bytes.len());
                bytes[at] = rng.u8(..);
            }
        }
        _ => {}
    }
    bytes
}

struct Forger<'a> {
    rng: &'a mut Rng,
    real: &'a Image,
}

impl Forger<'_> {
    /// A real event, if there is any.
    fn seen(&mut self) -> Slot {
        let slot = self.rng.choice(&self.real.slots).copied();
        slot.unwrap_or(Slot { kind: crate::image::VALUE, count: 1_000, ..Slot::default() })
    }

    fn count(&mut self) -> u64 {
        match self.rng.u32(..10) {
            0 => 0,
            1 => u64::MAX,
            2 => self.rng.u64(..),
            _ => 1 << self.rng.u32(..24),
        }
    }

    /// Mostly one that some event has, so that the graph of instructions stays connected.
    fn context(&mut self) -> u64 {
        match self.rng.u32(..10) {
            ..2 => 64 * self.rng.u64(..6),
            2 => self.rng.u64(..3),
            3..6 => self.seen().context,
            _ => self.seen().next,
        }
    }

    fn edit(&mut self, slot: &mut Slot) {
        let other = self.seen();
        match self.rng.u32(..12) {
            0 => slot.kind = self.rng.u64(..8),
            1 => slot.ordinal = self.rng.u64(..ORDINALS),
            2 => slot.ordinal = slot.ordinal.saturating_add_signed(self.rng.i64(-4..=4)),
            3 => slot.function = self.rng.u64(..self.real.functions.len() as u64),
            4 => slot.context = self.context(),
            5 => slot.next = self.context(),
            6 => slot.count = self.count(),
            7 => slot.distance = self.rng.i64(-8..8),
            8 => (slot.is_address, slot.value) = (other.is_address, other.value),
            9 => (slot.is_address, slot.value) = (false, self.rng.u64(..) >> self.rng.u32(..64)),
            10 => (slot.is_address, slot.value) = (false, self.rng.u64(..12)),
            _ => {
                if let Some(&[_, size, address]) = self.rng.choice(&self.real.symbols) {
                    (slot.is_address, slot.value) = (true, address + (self.rng.u64(..=size) & !3));
                }
            }
        }
    }
}
