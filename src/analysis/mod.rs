//! Facts about the shape of code, which change nothing.
