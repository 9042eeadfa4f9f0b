//! Builds a [`Module`](crate::Module) in memory, with no text and no LLVM.
//!
//! A [`ModuleBuilder`] makes types, constants and globals. A [`FunctionBuilder`] fills in one function,
//! and turns its [`Variable`]s into SSA values. Several functions may be under way at once.
//!
//! Only `finish` returns a `Result`. The first misuse is kept, along with the line of your code that
//! made it. Calls after that do nothing, and every `finish` from then on returns that [`BuildError`].
//!
//! ```
//! use fnspec::build::{ModuleBuilder, Type};
//! use fnspec::{Datum, Ending, Entry, IntOp, IntPredicate, Interpreter, Linkage};
//!
//! let module = ModuleBuilder::new();
//! let ty = module.function_type(Type::I64, &[]);
//! let mut f = module.define(module.declare_function("main", ty, Linkage::External));
//!
//! // n = 1; do { n *= 3 } while (n < 100); return n
//! let (again, done) = (f.create_block("again"), f.create_block("done"));
//! let n = f.declare_var("n", Type::I64);
//! f.def_var(n, module.int(Type::I64, 1));
//! f.br(again);
//!
//! f.switch_to(again);
//! let old = f.use_var(n);
//! let new = f.int_op(IntOp::Mul, old, module.int(Type::I64, 3));
//! f.def_var(n, new);
//! let is_small = f.icmp(IntPredicate::Slt, new, module.int(Type::I64, 100));
//! f.cond_br(is_small, again, done);
//!
//! f.switch_to(done);
//! f.ret(new);
//! f.finish()?;
//!
//! let module = module.finish()?;
//! assert!(module.to_string().contains("%n = phi i64 [ 1, %entry ], [ %0, %again ]"));
//! let run = Interpreter::default().run(&module, &Entry::main());
//! assert_eq!(run.ending, Ending::Returned(Some(Datum::Int(243))));
//! # Ok::<(), fnspec::build::BuildError>(())
//! ```

mod attribute;
mod constants;
mod draft;
mod error;
mod function;
mod globals;
mod handles;
mod instructions;
mod locations;
mod module;
mod types;

pub use attribute::{Attribute, Promise};
pub use error::{BuildError, BuildErrorKind};
pub use function::FunctionBuilder;
pub use handles::{Block, Function, Global, Type, Value, Variable};
pub use module::ModuleBuilder;
