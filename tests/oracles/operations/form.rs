//! An operation at certain types, as IR with holes.

use itertools::Itertools;

use super::scalar::{Scalar, ones};

pub const OPERAND_NAMES: [char; 3] = ['a', 'b', 'c'];

/// How many tuples of boundary values a seed tries, where there are more.
const MOST_TUPLES: usize = 60;
const RANDOM_TUPLES: usize = 12;

/// In the pieces of IR, `$a` is the type of `%a`, `#a` its suffix in a name, and `$flags` the flags.
#[derive(Debug, Clone)]
pub struct Form {
    pub operands: Vec<Scalar>,
    pub result: Scalar,
    /// Defines `%r` from `%a`, `%b` and `%c`.
    pub code: String,
    /// What `lli` runs in place of code that it cannot compile.
    pub stand_in: Option<String>,
    pub flags: &'static str,
    pub declaration: String,
    /// Each defines `%holds`, true where the result is poison. It may use `%r`, as computed without flags.
    pub poison_if: Vec<String>,
    /// The same, for where LLVM allows several results.
    pub free_if: Vec<String>,
    /// Says which operands give undefined behaviour.
    pub is_undefined: fn(&Self, &[u128]) -> bool,
    /// The operation only moves bits, so the payload of a NaN is fixed.
    pub keeps_nans: bool,
    pub vectors: Vectors,
    /// If not, the folder may leave it, and the interpreter may call it unsupported.
    pub is_supported: bool,
}

/// What becomes of a form with vectors for its scalars.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Vectors {
    Invalid,
    /// The folder may leave it.
    Interpreted,
    Folded,
}

/// A scalar, or a vector of this many lanes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape(pub Option<usize>);

impl Shape {
    pub const SCALAR: Self = Self(None);

    pub fn lanes(self) -> usize {
        self.0.unwrap_or(1)
    }

    pub fn of(self, ty: Scalar) -> String {
        self.0.map_or_else(|| ty.to_string(), |lanes| format!("<{lanes} x {ty}>"))
    }
}

impl Form {
    pub fn new(operands: &[Scalar], result: Scalar, code: impl Into<String>) -> Self {
        Self {
            operands: operands.to_vec(),
            result,
            code: code.into(),
            stand_in: None,
            flags: "",
            declaration: String::new(),
            poison_if: Vec::new(),
            free_if: Vec::new(),
            is_undefined: |_, _| false,
            keeps_nans: false,
            vectors: Vectors::Folded,
            is_supported: true,
        }
    }

    /// `llvm.NAME` on the operands, and then on the `immediate` argument if there is one.
    pub fn intrinsic(
        name: &str,
        operands: &[Scalar],
        result: Scalar,
        immediate: Option<(&str, &str)>,
    ) -> Self {
        let args =
            OPERAND_NAMES[..operands.len()].iter().map(|name| (format!("${name}"), format!("%{name}")));
        let args = args.chain(immediate.map(|(ty, value)| (ty.to_owned(), value.to_owned()))).collect_vec();
        let passed = args.iter().map(|(ty, value)| format!("{ty} {value}")).join(", ");
        Self {
            declaration: format!("declare $r @llvm.{name}({})", args.iter().map(|(ty, _)| ty).join(", ")),
            ..Self::new(operands, result, format!("%r = call $flags $r @llvm.{name}({passed})"))
        }
    }

    pub fn poison_if(mut self, condition: impl Into<String>) -> Self {
        self.poison_if.push(condition.into());
        self
    }

    pub fn flagged(&self, flags: &'static str, poison_if: impl Into<String>) -> Self {
        Self { flags, ..self.clone() }.poison_if(poison_if)
    }

    pub fn fill(&self, piece: &str, shape: Shape) -> String {
        let prefix = shape.0.map(|lanes| format!("v{lanes}")).unwrap_or_default();
        let types = OPERAND_NAMES.iter().zip(&self.operands).chain([(&'r', &self.result)]);
        types.fold(piece.replace("$flags", self.flags), |text, (name, &ty)| {
            let text = text.replace(&format!("${name}"), &shape.of(ty));
            let text = text.replace("$i1", &shape.of(Scalar::Int(1)));
            text.replace(&format!("#{name}"), &format!("{prefix}{}", ty.suffix()))
        })
    }

    /// The operands to try, in a random order.
    pub fn tuples(&self, random: &mut fastrand::Rng) -> Vec<Vec<u128>> {
        let values =
            if self.operands.len() == 1 { Scalar::conversion_boundaries } else { Scalar::boundaries };
        let all = self.operands.iter().map(|&ty| values(ty)).multi_cartesian_product();
        let mut tuples = random.choose_multiple(all, MOST_TUPLES);
        tuples.extend((0..RANDOM_TUPLES).map(|_| self.operands.iter().map(|ty| ty.random(random)).collect()));
        tuples.retain(|tuple| !(self.is_undefined)(self, tuple));
        random.shuffle(&mut tuples);
        tuples.into_iter().unique().collect()
    }

    pub fn divides_by_zero(&self, operands: &[u128]) -> bool {
        operands[1] == 0
    }

    pub fn divides_by_zero_or_overflows(&self, operands: &[u128]) -> bool {
        let width = self.result.width();
        operands[1] == 0 || operands == [1 << (width - 1), ones(width)]
    }
}
