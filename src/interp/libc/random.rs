//! `rand`, with glibc's sequence: each word is the sum of those 3 and 31 places back.

use super::call::int;
use super::{Row, fixed};

const DEGREE: usize = 31;
const SEPARATION: usize = 3;

pub(super) const FUNCTIONS: &[Row] = &[
    fixed("rand random", 0, |c| int(c.machine.libc.generator.next())),
    fixed("srand srandom", 1, |c| {
        c.machine.libc.generator = Generator::new(c.int(0)?);
        Ok(None)
    }),
];

pub(super) struct Generator {
    words: [u32; DEGREE],
    rear: usize,
}

impl Default for Generator {
    fn default() -> Self {
        Self::new(1)
    }
}

impl Generator {
    fn new(seed: i32) -> Self {
        let mut word = i64::from(if seed == 0 { 1 } else { seed });
        let words = std::array::from_fn(|_| {
            let next = (16_807 * word).rem_euclid(i32::MAX.into());
            std::mem::replace(&mut word, next) as u32
        });
        let mut generator = Self { words, rear: 0 };
        for _ in 0..10 * DEGREE {
            generator.next();
        }
        generator
    }

    fn next(&mut self) -> i32 {
        let front = (self.rear + SEPARATION) % DEGREE;
        self.words[front] = self.words[front].wrapping_add(self.words[self.rear]);
        self.rear = (self.rear + 1) % DEGREE;
        (self.words[front] >> 1) as i32
    }
}
