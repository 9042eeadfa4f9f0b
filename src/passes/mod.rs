//! The pass table, and the small passes.
