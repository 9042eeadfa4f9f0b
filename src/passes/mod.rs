//! The pass table, and the small passes.

mod promote;
