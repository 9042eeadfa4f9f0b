//! Whole projects through `fnspec link`: their tests, the cost of their links, and what CPython gains.

mod links;
mod project;
mod python;
mod suites;

pub use self::links::Links;
pub use self::python::Python;
pub use self::suites::Suites;
