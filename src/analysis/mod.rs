//! Facts about the shape of code, which change nothing.

mod assembly;
mod brokers;
mod builtins;
mod cfg;
mod comdats;
mod direct_calls;
mod dominators;
mod effects;
mod frontiers;
mod implicit_uses;
mod inlining;
mod landmarks;
mod library;
mod loops;
mod memo;
mod named_metadata;
mod post_dominators;
mod reachable;
mod recursions;
mod references;
#[cfg(test)]
mod shape_tests;
mod ssa;
mod structure;
mod tail_position;
mod uses;

pub(crate) use assembly::{Assembly, defines_symbol, named_in_assembly};
pub(crate) use brokers::{Brokers, Callback};
pub(crate) use builtins::{Builtin, Builtins, Initially};
pub(crate) use cfg::Cfg;
pub(crate) use comdats::comdats;
pub(crate) use direct_calls::{DIAGNOSED, address_taken, lacks_features, may_call_by_name};
pub(crate) use dominators::Dominators;
pub(crate) use effects::{Effects, Lending, Touch};
pub(crate) use frontiers::Frontiers;
pub(crate) use implicit_uses::{awaits_gcov, named_in_strings, used_implicitly};
pub(crate) use inlining::may_become_part_of;
pub(crate) use landmarks::{CallMark, Landmarks};
pub(crate) use loops::Loops;
pub(crate) use memo::{Memo, Shapes};
pub(crate) use named_metadata::named_metadata;
pub(crate) use post_dominators::{PostDominators, PostFrontiers};
pub(crate) use reachable::reachable_from;
pub(crate) use recursions::Recursions;
pub(crate) use references::{
    References, fits_callee, fits_leading_arguments, for_each_global, globals_called_by, globals_named_by,
    globals_used_by, uses_address,
};
pub(crate) use ssa::{PhiGraph, SsaBuilder, remove_trivial_phis};
pub(crate) use structure::{Structure, bulk};
pub(crate) use tail_position::{has_own_memory, is_only_returned};
pub(crate) use uses::{Use, Uses};
