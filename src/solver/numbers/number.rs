//! A set of integers of one width, of at most 64 bits.

use std::fmt;

use itertools::Itertools;
use smallvec::SmallVec;

use crate::cost::limits;
use crate::ir::{Int, IntOp, IntPredicate};

/// A join keeps or drops the bits between two of these as a whole, so that a loop cannot lose them one by one.
/// They set apart low tags, bytes, signs and the tags of NaN boxes.
const GROUP_ENDS: [u32; 10] = [1, 2, 3, 8, 16, 31, 32, 48, 63, 64];

type Values = SmallVec<[u64; limits::POSSIBLE_VALUES.count()]>;

/// Each part narrows the others as far as that is cheap.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Number {
    width: u32,
    /// Which bits are known, and what they are.
    mask: u64,
    bits: u64,
    /// As unsigned numbers.
    least: u64,
    most: u64,
    /// In order. Empty if there may be more than a few.
    values: Values,
}

fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count).unwrap_or(0)
}

impl Number {
    pub(in crate::solver) fn any(width: u32) -> Self {
        Self::of_bits(width, 0, 0)
    }

    fn of_bits(width: u32, mask: u64, bits: u64) -> Self {
        let (all, values) = (low_bits(width), Values::new());
        let (mask, bits) = (mask & all, bits & mask & all);
        if mask == all {
            return Self::of_values(width, [bits]);
        }
        Self { width, mask, bits, least: bits, most: bits | (all & !mask), values }
    }

    /// Needs at least one value.
    pub(super) fn of_values(width: u32, values: impl IntoIterator<Item = u64>) -> Self {
        let mut values = Values::from_iter(values);
        values.sort_unstable();
        values.dedup();
        let (least, most) = (values[0], values[values.len() - 1]);
        let mask = values.iter().fold(low_bits(width), |mask, value| mask & !(value ^ least));
        if values.len() > limits::POSSIBLE_VALUES.count() {
            values.clear();
        }
        Self { width, mask, bits: least & mask, least, most, values }
    }

    /// `None` if it is too wide.
    pub(in crate::solver) fn of_int(int: &Int) -> Option<Self> {
        Some(Self::of_values(int.width(), [int.to_u64().filter(|_| int.width() <= 64)?]))
    }

    pub(super) fn width(&self) -> u32 {
        self.width
    }

    pub(super) fn values(&self) -> &[u64] {
        &self.values
    }

    pub(in crate::solver) fn only_value(&self) -> Option<Int> {
        (self.least == self.most).then(|| Int::from_u64(self.width, self.least))
    }

    /// The least and the greatest value, if none is negative.
    pub(in crate::solver) fn bounds(&self) -> Option<[Int; 2]> {
        (self.most <= low_bits(self.width - 1))
            .then(|| [self.least, self.most].map(|it| Int::from_u64(self.width, it)))
    }

    pub(in crate::solver) fn is_any(&self) -> bool {
        self.mask == 0 && !self.has_range()
    }

    /// Whether more bits are known than the zeros that widening gives.
    pub(in crate::solver) fn has_tag(&self) -> bool {
        self.mask & low_bits(64 - self.most.leading_zeros()) != 0
    }

    /// Whether it says more than its bits do.
    pub(in crate::solver) fn has_range(&self) -> bool {
        !self.values.is_empty()
            || self.least != self.bits
            || self.most != self.bits | (low_bits(self.width) & !self.mask)
    }

    pub(super) fn admits(&self, value: u64) -> bool {
        value & self.mask == self.bits
            && (self.least..=self.most).contains(&value)
            && (self.values.is_empty() || self.values.contains(&value))
    }

    fn contains(&self, other: &Self) -> bool {
        if !other.values.is_empty() {
            return other.values.iter().all(|&value| self.admits(value));
        }
        self.values.is_empty()
            && self.mask & !other.mask == 0
            && other.bits & self.mask == self.bits
            && self.least <= other.least
            && other.most <= self.most
    }

    /// Holds both, and perhaps more.
    pub(in crate::solver) fn join(&self, other: &Self) -> Self {
        if let Some(larger) = [(self, other), (other, self)].into_iter().find(|(a, b)| a.contains(b)) {
            return larger.0.clone();
        }
        let union = self.values.iter().merge(&other.values).dedup().copied();
        if !self.values.is_empty()
            && !other.values.is_empty()
            && union.clone().count() <= limits::POSSIBLE_VALUES.count()
        {
            return Self::of_values(self.width, union);
        }
        self.widen(other)
    }

    /// The whole groups of bits that both agree on, and whether both leave out zero.
    pub(in crate::solver) fn widen(&self, other: &Self) -> Self {
        let differing = low_bits(self.width) & (!self.mask | !other.mask | (self.bits ^ other.bits));
        let groups = [0]
            .into_iter()
            .chain(GROUP_ENDS)
            .tuple_windows()
            .map(|(start, end)| low_bits(end) & !low_bits(start));
        let mask = groups.filter(|group| group & differing == 0).fold(0, |mask, group| mask | group);
        let widened = Self::of_bits(self.width, mask, self.bits);
        Self { least: widened.least.max(self.least.min(other.least).min(1)), ..widened }
    }

    /// Those that lie in a range. If none does, the code is dead and anything may be said.
    fn within(&self, least: u64, most: u64) -> Self {
        let (least, most) = (self.least.max(least), self.most.min(most));
        let kept =
            Values::from_iter(self.values.iter().copied().filter(|value| (least..=most).contains(value)));
        if least > most || (kept.is_empty() && !self.values.is_empty()) {
            return self.clone();
        } else if !kept.is_empty() || least == most {
            return Self::of_values(
                self.width,
                if kept.is_empty() { Values::from_slice(&[least]) } else { kept },
            );
        }
        let prefix = low_bits(self.width) & !low_bits(64 - (least ^ most).leading_zeros());
        Self { mask: self.mask | prefix, bits: self.bits | (least & prefix), least, most, ..self.clone() }
    }

    /// Those for which a comparison with `bound` comes out as `holds`.
    pub(super) fn assuming(&self, predicate: IntPredicate, bound: u64, holds: bool) -> Self {
        use IntPredicate::*;
        let largest_signed = low_bits(self.width - 1);
        let (above, below) = (bound.saturating_add(1), bound.saturating_sub(1));
        match (predicate, holds) {
            (Eq, true) | (Ne, false) => self.within(bound, bound),
            (Ne, true) | (Eq, false) if bound == self.least => self.within(above, u64::MAX),
            (Ult, true) | (Uge, false) => self.within(0, below),
            (Ule, true) | (Ugt, false) => self.within(0, bound),
            (Ugt, true) | (Ule, false) => self.within(above, u64::MAX),
            (Uge, true) | (Ult, false) => self.within(bound, u64::MAX),
            (Sgt, true) | (Sle, false) if bound == low_bits(self.width) => self.within(0, largest_signed),
            (Sgt, true) | (Sle, false) if bound <= largest_signed => self.within(above, largest_signed),
            (Sge, true) | (Slt, false) if bound <= largest_signed => self.within(bound, largest_signed),
            _ => self.clone(),
        }
    }

    /// `None` if it may come out either way.
    pub(super) fn compare(&self, predicate: IntPredicate, other: &Self) -> Option<bool> {
        use IntPredicate::*;
        // Flipping the sign bit orders signed numbers as unsigned ones.
        let sign = 1 << (self.width - 1);
        let range = |number: &Self| match predicate {
            Slt | Sle | Sgt | Sge if number.mask & sign == 0 => (0, low_bits(self.width)),
            Slt | Sle | Sgt | Sge => (number.least ^ sign, number.most ^ sign),
            _ => (number.least, number.most),
        };
        let is_below = |(a_least, a_most): (u64, u64), (b_least, b_most): (u64, u64)| {
            if a_most < b_least { Some(true) } else { (a_least >= b_most).then_some(false) }
        };
        let (a, b) = (range(self), range(other));
        match predicate {
            Eq | Ne => {
                let differs =
                    (self.bits ^ other.bits) & self.mask & other.mask != 0 || a.1 < b.0 || b.1 < a.0;
                differs.then_some(predicate == Ne)
            }
            Ult | Slt => is_below(a, b),
            Ugt | Sgt => is_below(b, a),
            Uge | Sge => is_below(a, b).map(|below| !below),
            Ule | Sle => is_below(b, a).map(|above| !above),
        }
    }

    /// Arithmetic keeps only low bits, so no range grows round a loop.
    pub(super) fn binary(&self, op: IntOp, other: &Self) -> Self {
        let (width, both) = (self.width, self.mask & other.mask);
        let of_bits = |mask, bits| Self::of_bits(width, mask, bits);
        let known_low = low_bits(both.trailing_ones());
        let constant = (other.least == other.most).then_some(other.least);
        match (op, constant.filter(|&shift| shift < u64::from(width)).map(|shift| shift as u32)) {
            (IntOp::And, _) => {
                of_bits(both | (self.mask & !self.bits) | (other.mask & !other.bits), self.bits & other.bits)
            }
            (IntOp::Or, _) => of_bits(both | self.bits | other.bits, self.bits | other.bits),
            (IntOp::Xor, _) => of_bits(both, self.bits ^ other.bits),
            (IntOp::Add, _) => of_bits(known_low, self.bits.wrapping_add(other.bits)),
            (IntOp::Sub, _) => of_bits(known_low, self.bits.wrapping_sub(other.bits)),
            (IntOp::Mul, _) => {
                let zeros = |number: &Self| (number.mask & !number.bits).trailing_ones();
                of_bits(low_bits((zeros(self) + zeros(other)).min(64)), 0)
            }
            (IntOp::Shl, Some(shift)) => of_bits(self.mask << shift | low_bits(shift), self.bits << shift),
            (IntOp::LShr, Some(shift)) => {
                of_bits(self.mask >> shift | !low_bits(width - shift), self.bits >> shift)
            }
            (IntOp::AShr, Some(shift)) => {
                let shifted = |word: u64| (sign_extend(word, width) as i64 >> shift) as u64;
                of_bits(shifted(self.mask), shifted(self.bits))
            }
            (IntOp::URem, _) if other.least > 0 => Self::any(width).within(0, other.most - 1),
            _ => Self::any(width),
        }
    }

    /// Truncates it, or adds zeros.
    pub(super) fn resize(&self, width: u32) -> Self {
        let resized = Self::of_bits(width, self.mask | !low_bits(self.width), self.bits);
        if self.most <= low_bits(width) { resized.within(self.least, self.most) } else { resized }
    }

    pub(super) fn extend_sign(&self, width: u32) -> Self {
        if self.most <= low_bits(self.width - 1) {
            return self.resize(width);
        }
        Self::of_bits(width, sign_extend(self.mask, self.width), sign_extend(self.bits, self.width))
    }
}

fn sign_extend(word: u64, width: u32) -> u64 {
    ((word << (64 - width)) as i64 >> (64 - width)) as u64
}

/// Reports show this, and it names clones.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.values.is_empty() {
            return write!(f, "one of {}", self.values.iter().format(", "));
        }
        let bits = self.has_tag().then(|| format!("{:#x} under the mask {:#x}", self.bits, self.mask));
        let range = (self.has_range() || bits.is_none()).then(|| format!("{} to {}", self.least, self.most));
        write!(f, "{}", bits.into_iter().chain(range).format(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fold::scalar::{Sign, int};
    use crate::ir::Flags;

    const WIDTH: u32 = 5;
    const PREDICATES: [IntPredicate; 10] = {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge]
    };

    fn samples() -> Vec<Number> {
        let mut dice = fastrand::Rng::with_seed(1);
        let mut roll = move || dice.u64(..1 << WIDTH);
        let sample = |kind| match kind % 3 {
            0 => Number::of_values(WIDTH, Vec::from_iter((0..=kind % 5).map(|_| roll()))),
            1 => Number::of_bits(WIDTH, roll(), roll()),
            _ => Number::of_bits(WIDTH, roll() & roll(), roll()).within(roll() / 2, roll() | 8),
        };
        (0..60).map(sample).collect()
    }

    fn members(number: &Number) -> Vec<Int> {
        (0..1 << WIDTH)
            .filter(|&value| number.admits(value))
            .map(|value| Int::from_u64(WIDTH, value))
            .collect()
    }

    fn has(number: &Number, int: &Int) -> bool {
        number.admits(int.to_u64().unwrap())
    }

    #[test]
    fn each_operation_covers_what_its_operands_can_give() {
        use IntOp::*;
        for (a, b) in samples().iter().cartesian_product(&samples()) {
            let results =
                [And, Or, Xor, Add, Sub, Mul, Shl, LShr, AShr, URem].map(|op| (op, a.binary(op, b)));
            for (x, y) in members(a).iter().cartesian_product(&members(b)) {
                assert!(has(&a.join(b), x) && has(&a.join(b), y), "{a:?} join {b:?}");
                for (op, result) in &results {
                    let exact = int::binary(*op, Flags::empty(), x, y);
                    assert!(
                        exact.is_err() || exact.is_ok_and(|exact| has(result, &exact)),
                        "{a:?} {op:?} {b:?}"
                    );
                }
                for predicate in PREDICATES {
                    let holds = int::compare(predicate, Flags::empty(), x, y).unwrap();
                    assert_ne!(a.compare(predicate, b), Some(!holds), "{a:?} {predicate:?} {b:?}");
                }
            }
        }
    }

    #[test]
    fn casts_and_branches_keep_every_possible_value() {
        for number in samples() {
            for member in members(&number) {
                assert!(has(&number.resize(3), &int::resize(&member, Sign::Unsigned, 3)));
                assert!(has(&number.resize(64), &int::resize(&member, Sign::Unsigned, 64)));
                assert!(has(&number.extend_sign(64), &int::resize(&member, Sign::Signed, 64)));
                for (predicate, bound) in PREDICATES.into_iter().cartesian_product(0..1 << WIDTH) {
                    let holds =
                        int::compare(predicate, Flags::empty(), &member, &Int::from_u64(WIDTH, bound))
                            .unwrap();
                    assert!(
                        has(&number.assuming(predicate, bound, holds), &member),
                        "{number:?} {predicate:?} {bound}"
                    );
                }
            }
        }
    }
}
