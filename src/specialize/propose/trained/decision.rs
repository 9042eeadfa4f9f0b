//! What was taken from a profile, as data.

use crate::ir::{Const, Context, GlobalId};
use crate::memory::function_at;
use crate::specialize::{CallSite, Declined, Location};
use crate::support::SharedString;
use crate::text;

/// Values from a profile that the program now tests for at one place.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trained {
    /// The instruction that gives the value. For a parameter, the offset is that of the function.
    pub site: CallSite,
    /// What the value is.
    pub kind: TrainedKind,
    /// The constants, as LLVM writes them.
    pub values: Vec<SharedString>,
    /// How many copies of the code behind the test there are.
    pub copies: usize,
    /// The limit that has kept it from having more.
    pub limit: Option<Declined>,
}

/// What a [`Trained`] value is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TrainedKind {
    /// It chooses a dispatch, a callee, a size or a count.
    Value,
    /// The target of a call. `guard` or LLVM may test for it.
    Callee,
    /// A guest instruction, or its opcode.
    Instruction,
    /// An operand of a guest instruction.
    Operand,
}

impl Trained {
    pub(crate) fn new(
        context: &Context,
        function: GlobalId,
        offset: u32,
        kind: TrainedKind,
        values: &[Const],
    ) -> Self {
        let shown = |&constant: &Const| {
            let address = function_at(context, constant).map(|function| context[function].address);
            text::shared_constant_text(context, address.unwrap_or(constant))
        };
        Self {
            site: CallSite { caller: context.shared_name(function), offset, location: Location::default() },
            kind,
            values: itertools::Itertools::unique(values.iter()).map(shown).collect(),
            copies: if kind == TrainedKind::Callee { 0 } else { values.len() },
            limit: None,
        }
    }
}
