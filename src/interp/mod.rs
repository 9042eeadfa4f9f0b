//! The reference interpreter. It only executes, and stops with a named ending rather than guess.
//!
//! The machine is x86-64 with one thread. Values carry poison, undefined bits and provenance, and
//! mean the same in every module, so a runtime can be linked and two runs can be compared.

mod api;
mod bytes;
mod calls;
mod constants;
mod ending;
mod execute;
mod host;
mod intrinsics;
mod libc;
mod link;
mod machine;
mod memory;
mod observe;
mod operate;
mod shape;
mod start;
mod storage;
mod undef;
mod value;
mod variadic;

pub use api::{Entry, Interpreter, Limits, Streams};
pub(crate) use bytes::pointer_in;
pub use ending::{Ending, Place, Run};
use ending::{Step, Stop};
pub(crate) use host::{Event, Sight};
pub use host::{HostCall, HostError};
use machine::Machine;
pub(crate) use memory::{Identity, Memory, Placement};
pub(crate) use observe::{Observation, Setting};
pub(crate) use storage::Byte;
pub(crate) use undef::Partial;
pub use value::{Datum, Pointer};
pub(crate) use value::{Origin, Val};
