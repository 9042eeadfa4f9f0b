//! What a clone is made for, with a strict total order on its content.

use std::cmp::{Ordering, Reverse};
use std::fmt::{self, Write};
use std::hash::Hasher;
use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};

use crate::fold::{self, Offset};
use crate::ir::{CastOp, Const, ConstKind, Context, Float, GlobalId, Int, Name, Operator};
use crate::solver::{Number, RecordId};

/// A callee, always an original, and the values of some of its formals, ordered by formal.
///
/// It is ordered by content, so neither its order nor a clone's name depends on threads or other code.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Signature {
    pub(super) callee: GlobalName,
    pub(super) bindings: Box<[(Formal, Actual)]>,
}

/// A parameter, a member of one, or a place in the memory that is reached from one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Formal {
    pub(super) parameter: u32,
    pub(super) path: Vec<Step>,
}

/// Bytes, under each layout that the module may have.
pub(super) type Bytes = [i32; 4];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    Member(u32),
    /// Follows a pointer, to the field that starts and ends here.
    Field(Bytes, Bytes, Lifetime),
}

/// For how long a field is known to hold its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lifetime {
    UntilWritten,
    Final,
}

/// Who else can reach an object.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Private,
    Escaped,
    InArena,
    /// It lies below this cursor of a bump allocator.
    Carved(GlobalName),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum GlobalName {
    Text(Arc<[u8]>),
    Number(u32),
}

/// The content of a canonical constant, or where a pointer leads.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Actual {
    Int(Int),
    Float(Float),
    /// A null pointer, or an aggregate of zeros.
    Zero,
    Address(GlobalName, Offset),
    /// A function, and one of its blocks.
    Label(GlobalName, GlobalName),
    Cast(CastOp, Box<Actual>),
    Aggregate(Box<[Actual]>),
    /// An address in the object that `first` is the first to point into. No formal that is left out does.
    Object {
        first: Formal,
        offset: Bytes,
        nullable: bool,
        tag: Option<u8>,
        reach: Reach,
    },
    Number(Number),
    /// Equal records have one id. The digest of their content orders them, and the id decides only if digests collide.
    Record {
        digest: u64,
        id: RecordId,
        /// How many fields it has, without those of the records that it points to.
        fields: usize,
    },
}

impl GlobalName {
    pub(super) fn of(context: &Context, global: GlobalId) -> Self {
        Self::new(context, context[global].name)
    }

    fn new(context: &Context, name: Name) -> Self {
        match name {
            Name::Text(name) => Self::Text(context.symbols.shared(name)),
            Name::Number(number) => Self::Number(number),
        }
    }
}

impl Ord for GlobalName {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            // Most comparisons are of one name with itself, and it may be long.
            (Self::Text(a), Self::Text(b)) if Arc::ptr_eq(a, b) => Ordering::Equal,
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Text(_), Self::Number(_)) => Ordering::Less,
            (Self::Number(_), Self::Text(_)) => Ordering::Greater,
            (Self::Number(a), Self::Number(b)) => a.cmp(b),
        }
    }
}

impl PartialOrd for GlobalName {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Actual {
    /// `None` for a constant that is partly undefined, or of a kind that is never bound.
    pub(super) fn of(context: &Context, canonical: Const) -> Option<Self> {
        if let Some(address) = fold::address_of(context, canonical) {
            return Some(Self::Address(GlobalName::of(context, address.base), address.offset));
        }
        Some(match context.constants.kind(canonical) {
            ConstKind::Int(int) => Self::Int(int.clone()),
            ConstKind::Float(float) => Self::Float(*float),
            ConstKind::Null | ConstKind::Zero => Self::Zero,
            &ConstKind::BlockAddress { function, block } => {
                Self::Label(GlobalName::of(context, function), GlobalName::new(context, block))
            }
            ConstKind::Bytes(bytes) => {
                Self::Aggregate(bytes.iter().map(|&byte| Self::Int(Int::from_u64(8, byte.into()))).collect())
            }
            ConstKind::Aggregate(members) => Self::Aggregate(
                members.iter().map(|&member| Self::of(context, member)).collect::<Option<_>>()?,
            ),
            ConstKind::Expr(expr) => match expr.operator {
                Operator::Cast(cast) => Self::Cast(cast, Box::new(Self::of(context, expr.operands[0])?)),
                _ => return None,
            },
            _ => return None,
        })
    }
}

impl Signature {
    fn constant_count(&self) -> usize {
        let count = |(_, actual): &(Formal, Actual)| match actual {
            Actual::Object { .. } | Actual::Number(_) => 0,
            &Actual::Record { fields, .. } => fields,
            _ => 1,
        };
        self.bindings.iter().map(count).sum()
    }

    /// Whether a clone for `other`, of the same callee, serves the calls that have this signature.
    /// It may leave out constants and whole objects, but it relies on knowing every way to its own.
    pub(super) fn includes(&self, other: &Self) -> bool {
        let knows = |object: &Formal| other.bindings.iter().any(|it| it.0 == *object);
        self.bindings.iter().merge_join_by(&other.bindings, |a, b| a.0.cmp(&b.0)).all(|pair| match pair {
            EitherOrBoth::Both(own, other) => own.1 == other.1,
            EitherOrBoth::Left(own) => !matches!(&own.1, Actual::Object { first, .. } if knows(first)),
            EitherOrBoth::Right(_) => false,
        })
    }

    /// Of the clones that serve a call, the one with the lowest rank binds most.
    pub(super) fn rank(&self) -> impl Ord {
        (Reverse(self.constant_count()), Reverse(self.bindings.len()), self)
    }

    /// The name for a clone: `NAME.spec.DIGITS`, counting on from the digest while `is_taken`.
    pub(super) fn clone_name(&self, is_taken: impl Fn(&[u8]) -> bool) -> Vec<u8> {
        let stem = match &self.callee {
            GlobalName::Text(name) => name,
            GlobalName::Number(_) => b"unnamed".as_slice(),
        };
        let mut names = (self.digest()..).map(|digits| [stem, format!(".spec.{digits}").as_bytes()].concat());
        names.find(|name| !is_taken(name)).expect("a module has fewer names than there are numbers")
    }

    /// Six digits that are the same on every machine. Signatures may share them.
    fn digest(&self) -> u64 {
        let text = self.bindings.iter().map(|(formal, actual)| format!("{formal}={actual}")).join(",");
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(text.as_bytes());
        100_000 + hasher.finish() % 900_000
    }
}

/// `NAME` for `NAME.spec.DIGITS`, however often it was cloned; `None` for any other name.
pub(crate) fn stem_of_clone(name: &[u8]) -> Option<&[u8]> {
    fn without_suffix(name: &[u8]) -> Option<&[u8]> {
        let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        name[..name.len() - digits].strip_suffix(b".spec.").filter(|_| digits > 0)
    }
    std::iter::successors(without_suffix(name), |name| without_suffix(name)).last()
}

/// The input of the digest. Changing it renames clones.
impl fmt::Display for Actual {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(int) => int.fmt(f),
            Self::Float(float) => write!(f, "{:#x}", float.bits),
            Self::Zero => f.write_char('0'),
            Self::Address(base, offset) => {
                write!(f, "@{base}")?;
                match offset {
                    Offset::Bytes(bytes) => write!(f, "+{bytes}"),
                    Offset::Path(path) => write!(f, "[{}]", path.iter().format(",")),
                }
            }
            Self::Label(function, block) => write!(f, "@{function}%{block}"),
            Self::Cast(cast, operand) => write!(f, "{}({operand})", cast.keyword()),
            Self::Aggregate(members) => write!(f, "{{{}}}", members.iter().format(",")),
            Self::Object { first, offset, nullable, .. } => write!(f, "&{first}+{},{nullable}", offset[0]),
            Self::Number(number) => number.fmt(f),
            Self::Record { digest, .. } => write!(f, "#{digest:x}"),
        }
    }
}

impl fmt::Display for GlobalName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(name) => name.escape_ascii().fmt(f),
            Self::Number(number) => number.fmt(f),
        }
    }
}

impl fmt::Display for Formal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.parameter, self.path.iter().format(""))
    }
}

/// Reports show this too.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Member(index) => write!(f, ".{index}"),
            Self::Field(start, ..) => write!(f, "[{}]", start[0]),
        }
    }
}

#[cfg(test)]
mod tests {
    use ahash::AHashMap;
    use quickcheck::{Arbitrary, Gen, QuickCheck};

    use super::*;
    use crate::ir::FloatFormat;

    // Few choices at each step, so that equal and nearly equal signatures are common.
    impl Arbitrary for GlobalName {
        fn arbitrary(g: &mut Gen) -> Self {
            g.choose(&[Self::Text((*b"f").into()), Self::Text((*b"0").into()), Self::Number(0)])
                .unwrap()
                .clone()
        }
    }

    impl Arbitrary for Actual {
        fn arbitrary(g: &mut Gen) -> Self {
            let doubles = [0.0, -0.0, f64::NAN];
            match u8::arbitrary(g) % 8 {
                0 | 1 => {
                    Self::Int(Int::from_i64(*g.choose(&[8, 128]).unwrap(), *g.choose(&[0, -1]).unwrap()))
                }
                2 | 3 => Self::Float(Float {
                    format: FloatFormat::Double,
                    bits: g.choose(&doubles).unwrap().to_bits().into(),
                }),
                4 => Self::Zero,
                5 => Self::Address(GlobalName::arbitrary(g), Offset::Bytes(bool::arbitrary(g).into())),
                6 => Self::Cast(CastOp::PtrToInt, Box::new(Self::arbitrary(g))),
                _ => Self::Aggregate([Self::arbitrary(g), Self::arbitrary(g)].into()),
            }
        }
    }

    impl Arbitrary for Signature {
        fn arbitrary(g: &mut Gen) -> Self {
            let bound = (0..2).filter_map(|parameter| {
                let path = *g.choose(&[
                    None,
                    None,
                    Some(Step::Member(0)),
                    Some(Step::Field([0; 4], [8; 4], Lifetime::Final)),
                ])?;
                Some((Formal { parameter, path: Vec::from_iter(path) }, Option::<Actual>::arbitrary(g)?))
            });
            Self { bindings: bound.collect(), callee: GlobalName::arbitrary(g) }
        }
    }

    #[test]
    fn the_order_is_total_and_agrees_with_equality() {
        fn holds(a: Signature, b: Signature, c: Signature) -> bool {
            // Debug output shows every bit, so it judges sameness independently of `Eq`.
            let same = format!("{a:?}") == format!("{b:?}");
            a.cmp(&a) == Ordering::Equal
                && a.cmp(&b) == b.cmp(&a).reverse()
                && (a.cmp(&b) == Ordering::Equal) == same
                && (a == b) == same
                && (!(a <= b && b <= c) || a <= c)
        }
        let property = holds as fn(Signature, Signature, Signature) -> bool;
        QuickCheck::new()
            .rng(Gen::from_size_and_seed(8, 1))
            .tests(20_000)
            .max_tests(20_000)
            .quickcheck(property);
    }

    #[test]
    fn signatures_with_one_digest_get_different_names() {
        let signature = |value| Signature {
            callee: GlobalName::Text((*b"f").into()),
            bindings: [(Formal { parameter: 0, path: Vec::new() }, Actual::Int(Int::from_u64(32, value)))]
                .into(),
        };
        let mut seen = AHashMap::new();
        let (first, second) =
            (0..).find_map(|value| Some((seen.insert(signature(value).digest(), value)?, value))).unwrap();
        let taken = signature(first).clone_name(|_| false);
        assert_eq!(signature(second).clone_name(|_| false), taken);
        assert_ne!(signature(second).clone_name(|name| name == taken), taken);
    }
}
