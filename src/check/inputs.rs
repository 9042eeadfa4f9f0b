//! Seeded arguments for a function with scalar parameters.

use std::hash::Hasher;

use fastrand::Rng;
use itertools::Itertools;
use num_traits::ToPrimitive;

use super::CheckOptions;
use crate::fold::scalar::float;
use crate::interp::Datum;
use crate::ir::{Body, ConstKind, Context, FloatFormat, TypeKind};

/// How many boundary values each type has.
const BOUNDARIES: usize = 8;

#[derive(Debug, Clone, Copy)]
enum Scalar {
    Int(u32),
    Float(FloatFormat),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Literal {
    Int(i128),
    /// Its bits.
    Double(u64),
}

impl Literal {
    fn of(constant: &ConstKind) -> Option<Self> {
        match constant {
            ConstKind::Int(int) => int.signed().to_i128().map(Self::Int),
            &ConstKind::Float(value) => {
                Some(Self::Double(float::convert(value, FloatFormat::Double)?.value.bits as u64))
            }
            _ => None,
        }
    }
}

/// The first inputs give each parameter each boundary value, with its neighbours on other ones. The rest
/// mix those with random numbers and with the literals that either body has, since branches turn on them.
///
/// `None` if a parameter of the first body is not a scalar.
pub(super) fn for_function(
    bodies: [(&Context, &Body); 2],
    name: &str,
    options: &CheckOptions,
) -> Option<Vec<Vec<Datum>>> {
    let (context, body) = bodies[0];
    let scalar = |ty| match *context.types.kind(ty) {
        TypeKind::Int(width) => Some(Scalar::Int(width)),
        TypeKind::Float(format) => Some(Scalar::Float(format)),
        _ => None,
    };
    let params: Vec<Scalar> = body.params().iter().map(|param| scalar(param.ty)).collect::<Option<_>>()?;
    if params.is_empty() {
        return Some(vec![Vec::new()]);
    }
    let literals = bodies.into_iter().flat_map(|(context, body)| {
        let operands = body.insts().filter(|(_, inst)| !inst.is_debug()).flat_map(|(_, inst)| &inst.operands);
        operands.filter_map(|operand| Literal::of(context.constants.kind(operand.as_const()?)))
    });
    let literals = literals.sorted().dedup().collect_vec();

    let mut hasher = fnv::FnvHasher::with_key(options.seed);
    hasher.write(name.as_bytes());
    let mut rng = Rng::with_seed(hasher.finish());
    let mut unused = literals.clone();
    rng.shuffle(&mut unused);
    let inputs = (0..options.inputs as usize).map(|run| {
        // Every other later input tries one more literal, in each position that chance gives it.
        let literal = (run >= BOUNDARIES && run % 2 == 0).then(|| unused.pop()).flatten();
        let argument = |(position, &param): (usize, &Scalar)| match literal {
            _ if run < BOUNDARIES => param.boundary((run + position) % BOUNDARIES),
            Some(literal) if params.len() == 1 || rng.u8(..3) > 0 => param.near(literal, 0),
            _ => param.random(&mut rng, &literals),
        };
        params.iter().enumerate().map(argument).collect()
    });
    Some(inputs.collect())
}

impl Scalar {
    fn boundary(self, index: usize) -> Datum {
        match self {
            Self::Int(width) => {
                let greatest = i128::MAX >> (128 - width.min(128));
                self.number([0, 1, -1, 2, greatest, !greatest, 3, -2][index])
            }
            Self::Float(format) => {
                let tiny = if format.width() < 64 { f32::from_bits(1).into() } else { f64::from_bits(1) };
                Datum::Float([0.0, 1.0, -0.0, -1.0, f64::INFINITY, f64::NAN, tiny, f64::NEG_INFINITY][index])
            }
        }
    }

    /// As the parameter will hold it, so that a report shows what was really passed.
    fn number(self, number: i128) -> Datum {
        match self {
            Self::Int(1) => Datum::Int(number & 1),
            Self::Int(width) => Datum::Int(number << (128 - width.min(128)) >> (128 - width.min(128))),
            Self::Float(_) => Datum::Float(number as f64),
        }
    }

    fn near(self, literal: Literal, distance: i128) -> Datum {
        match (literal, self) {
            (Literal::Int(int), _) => self.number(int.wrapping_add(distance)),
            (Literal::Double(bits), Self::Float(_)) => Datum::Float(f64::from_bits(bits) + distance as f64),
            (Literal::Double(bits), Self::Int(_)) => {
                self.near(Literal::Int(f64::from_bits(bits) as i128), distance)
            }
        }
    }

    fn random(self, rng: &mut Rng, literals: &[Literal]) -> Datum {
        match (rng.u8(..6), self) {
            (0, _) => self.boundary(rng.u8(..BOUNDARIES as u8).into()),
            (1, _) if !literals.is_empty() => {
                self.near(literals[rng.u32(..literals.len() as u32) as usize], rng.i128(-1..=1))
            }
            (2, Self::Int(_)) => self.number(rng.i128(..)),
            (2, Self::Float(_)) => Datum::Float(f32::from_bits(rng.u32(..)).into()),
            (3, Self::Float(_)) => Datum::Float(rng.f64() * 200.0 - 100.0),
            _ => self.number(rng.i128(-8..=24)),
        }
    }
}
