//! The calls that were guarded or split, as data.

use crate::specialize::CallSite;
use crate::support::SharedString;

/// A call that now has a copy for each of a few constants, behind a test.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Guard {
    /// The call.
    pub site: CallSite,
    /// The function called and the position of the argument that is tested. `None` if the target is.
    pub argument: Option<(SharedString, u32)>,
    /// The constants, as LLVM writes them, in the order of the tests.
    pub values: Vec<SharedString>,
    /// Where they come from.
    pub evidence: Evidence,
}

/// Why an operand is taken to be one of a few constants.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evidence {
    /// It is a `select` or `phi` of them. Only this is a proof, so only here the general call is gone.
    Choice,
    /// A value profile saw them.
    Profile,
    /// The call's `!callees` lists them.
    Callees,
    /// The module passes them there, or stores them where the operand is loaded from.
    Flow,
    /// They are the functions of the call's type whose address is taken.
    Type,
}
