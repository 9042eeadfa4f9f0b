//! The parts of a profile's file, read apart from the product's own reader so that a test can edit them.

#![allow(dead_code, reason = "each test target uses a part")]

pub const VALUE: u64 = 1;
pub const FETCH: u64 = 4;

#[derive(Debug, Clone)]
pub struct Image {
    pub version: u64,
    pub dropped: u64,
    /// Name, shape, counters that are read, and all counters.
    pub functions: Vec<[u64; 4]>,
    /// Name, size and address.
    pub symbols: Vec<[u64; 3]>,
    pub counters: Vec<u64>,
    /// Those that are in use.
    pub slots: Vec<Slot>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Slot {
    pub kind: u64,
    pub is_address: bool,
    pub ordinal: u64,
    pub function: u64,
    pub distance: i64,
    pub context: u64,
    pub value: u64,
    pub next: u64,
    pub count: u64,
}

impl Image {
    pub fn read(bytes: &[u8]) -> Self {
        let mut words = bytes.as_chunks().0.iter().map(|&chunk| u64::from_le_bytes(chunk));
        let mut word = || words.next().expect("the profile is whole");
        let [_, version, functions, symbols, counters, slots, dropped] = std::array::from_fn(|_| word());
        Self {
            version,
            dropped,
            functions: (0..functions).map(|_| std::array::from_fn(|_| word())).collect(),
            symbols: (0..symbols).map(|_| std::array::from_fn(|_| word())).collect(),
            counters: (0..counters).map(|_| word()).collect(),
            slots: (0..slots).filter_map(|_| Slot::read(std::array::from_fn(|_| word()))).collect(),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let sizes = [self.functions.len(), self.symbols.len(), self.counters.len(), self.slots.len()];
        let mut words = vec![u64::from_le_bytes(*b"fnspecpf"), self.version];
        words.extend(sizes.map(|size| size as u64));
        words.push(self.dropped);
        words.extend(self.functions.as_flattened());
        words.extend(self.symbols.as_flattened());
        words.extend(&self.counters);
        words.extend(self.slots.iter().copied().flat_map(Slot::to_words));
        words.into_iter().flat_map(u64::to_le_bytes).collect()
    }

    /// How often the function of this name was called, or `None` if it has no entry.
    pub fn calls(&self, name: &str) -> Option<u64> {
        let fnv = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325, fnv);
        let position = self.functions.iter().position(|function| function[0] == hash)?;
        Some(
            self.counters
                [self.functions[..position].iter().map(|function| function[3] as usize).sum::<usize>()],
        )
    }
}

impl Slot {
    fn read([key, probe, context, value, next, count]: [u64; 6]) -> Option<Self> {
        (key != 0).then_some(Self {
            kind: probe & 7,
            is_address: probe & 8 != 0,
            ordinal: (probe >> 4) % (1 << 24),
            function: (probe >> 28) % (1 << 22),
            distance: probe as i64 >> 50,
            context,
            value,
            next,
            count,
        })
    }

    fn to_words(self) -> [u64; 6] {
        let place = self.ordinal << 4 | self.function << 28 | (self.distance << 50) as u64;
        [
            1,
            self.kind | u64::from(self.is_address) << 3 | place,
            self.context,
            self.value,
            self.next,
            self.count,
        ]
    }
}
