//! Constants come from small pools, so that equal and nearly equal ones are common.

use super::Generator;
use crate::dice::Dice;
use crate::values::model::*;

const FLOATS: &[f64] =
    &[0.0, 0.0, -0.0, -0.0, 1.0, -1.0, 0.1, 2.5, 3e9, 1e-40, 1e308, f64::INFINITY, f64::NAN];

impl Generator<'_> {
    /// For `Record`, the contents of a closure.
    pub(super) fn constant(&mut self, ty: Ty) -> Constant {
        match ty {
            Ty::Void => Constant::Plain,
            Ty::Int(width) => Constant::Bits(self.integer(width)),
            Ty::Float => Constant::Bits((self.g.pick(FLOATS) as f32).to_bits().into()),
            Ty::Double => Constant::Bits(self.g.pick(FLOATS).to_bits().into()),
            Ty::Code => Constant::Operator(FunctionId(self.g.below(self.operators) as u32)),
            Ty::Pair if self.g.percent(15) => Constant::Plain,
            Ty::Pair => Constant::Members(PAIR_MEMBERS.map(|ty| self.constant(ty)).into()),
            Ty::Maybe if self.g.percent(50) => Constant::Members(vec![Constant::Bits(1), self.constant(I32)]),
            Ty::Maybe => {
                Constant::Members(vec![Constant::Bits(0), self.g.pick(&[Constant::Undef, Constant::Poison])])
            }
            Ty::Record | Ty::Cell => Constant::Members(RECORD_FIELDS.map(|ty| self.constant(ty)).into()),
        }
    }

    pub(super) fn integer(&mut self, width: u32) -> u128 {
        let sign = 1 << (width - 1);
        let edges = [u128::MAX, sign, sign - 1, width.into(), 255, 256, 1 << 32, 1f32.to_bits().into()];
        let bits = if self.g.percent(75) { self.g.below(4) as u128 } else { self.g.pick(&edges) };
        bits & (u128::MAX >> (128 - width))
    }

    /// A constant that a careless comparison would take for this one.
    pub(super) fn near(&mut self, ty: Ty, constant: &Constant) -> Constant {
        match (ty, constant) {
            (Ty::Int(width), &Constant::Bits(bits)) => Constant::Bits(self.g.pick(&[
                bits.wrapping_add(1),
                bits.wrapping_sub(1),
                bits ^ (1 << (width - 1)),
            ])),
            (Ty::Float, &Constant::Bits(bits)) => Constant::Bits(bits ^ (1 << 31)),
            (Ty::Double, &Constant::Bits(bits)) => Constant::Bits(bits ^ (1 << 63)),
            (Ty::Pair, Constant::Members(members)) => {
                let (mut members, index) = (members.clone(), self.g.below(PAIR_MEMBERS.len()));
                members[index] = self.near(PAIR_MEMBERS[index], &members[index]);
                Constant::Members(members)
            }
            _ => self.constant(ty),
        }
    }
}
