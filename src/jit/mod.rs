//! Compiles a module to native code in this process, with Cranelift. It needs the feature `jit`.
//!
//! It covers integers up to 64 bits, `float`, `double`, pointers, structs and arrays, calls of the host's functions,
//! and `musttail` within the module. Anything else is [refused by name](JitError::Unsupported). Functions have the
//! calling convention of C, in which an aggregate is passed as its scalars.
//!
//! ```
//! use fnspec::jit::Jit;
//!
//! let module = fnspec::Module::parse("define i32 @double(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}")?;
//! let code = Jit::new().compile(&module)?;
//! // SAFETY: the function has this type, and `code` outlives the call.
//! let double: extern "C" fn(i32) -> i32 = unsafe { std::mem::transmute(code.address("double").unwrap()) };
//! assert_eq!(double(21), 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calls;
mod data;
mod function;
mod host;
mod intrinsics;
mod layout;
mod operations;
mod program;

use std::collections::BTreeMap;
use std::fmt;

use self::host::Host;
use self::program::Program;
use crate::analysis::reachable_from;
use crate::ir::{GlobalId, Module};
use crate::text::InputError;

/// Says what the names mean that a module only declares. Any other is looked up in the process, and in the math library.
#[derive(Debug, Clone, Default)]
pub struct Jit {
    symbols: BTreeMap<String, usize>,
}

/// Native code, and the variables that it uses. Both are freed when this is dropped.
pub struct Compiled {
    addresses: BTreeMap<Vec<u8>, usize>,
    _memory: program::Memory,
    _host: Host,
}

/// Why a module has no native code.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JitError {
    /// The module is not valid.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// Neither the module nor the host defines this name.
    #[error("nothing defines `@{}`; give its address to `Jit::symbol`", .0.escape_debug())]
    Undefined(String),
    /// The module has something that is not covered.
    #[error("in `@{}`: the JIT does not support {what}", .symbol.escape_debug())]
    #[non_exhaustive]
    Unsupported {
        /// The function or variable that has it.
        symbol: String,
        /// Its name, or its text.
        what: String,
    },
    /// The module is for another kind of machine, or Cranelift has failed.
    #[error("cannot compile for this machine: {0}")]
    Machine(String),
}

/// A [`JitError`] that lacks its symbol.
#[derive(Debug)]
enum Stop {
    Unsupported(String),
    Other(JitError),
}

type Lowered<T = ()> = Result<T, Stop>;

fn unsupported<T>(what: impl Into<String>) -> Lowered<T> {
    Err(Stop::Unsupported(what.into()))
}

impl Stop {
    fn within(self, module: &Module, global: GlobalId) -> JitError {
        match self {
            Self::Unsupported(what) => {
                JitError::Unsupported { symbol: module.context.display_name(global), what }
            }
            Self::Other(error) => error,
        }
    }
}

impl From<cranelift_module::ModuleError> for Stop {
    fn from(error: cranelift_module::ModuleError) -> Self {
        Self::Other(JitError::Machine(format!("{error:?}")))
    }
}

impl Jit {
    /// One that knows only the symbols of the process.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a declared function or variable its address. A function must be `extern "C"`.
    #[must_use]
    pub fn symbol(mut self, name: &str, address: *const u8) -> Self {
        self.symbols.insert(name.to_owned(), address.expose_provenance());
        self
    }

    /// Compiles each function and variable that is visible outside the module, and what those lead to.
    pub fn compile(&self, module: &Module) -> Result<Compiled, JitError> {
        let context = &module.context;
        let is_root = |&id: &GlobalId| {
            !context[id].is_declaration()
                && !context[id].linkage.is_local()
                && !matches!(context.name_of(id), b"llvm.used" | b"llvm.compiler.used")
        };
        self.compile_from(module, module.globals().filter(is_root).collect())
    }

    /// Compiles one function, such as a [requested clone](Module::specialize), and what it leads to.
    ///
    /// Each [`Compiled`] has variables of its own, and no constructor runs.
    pub fn compile_function(&self, module: &Module, name: &str) -> Result<Compiled, JitError> {
        let function =
            module.context.global_named(name.as_bytes()).filter(|&it| module.bodies.contains_key(it));
        self.compile_from(module, vec![function.ok_or_else(|| JitError::Undefined(name.to_owned()))?])
    }

    fn compile_from(&self, module: &Module, roots: Vec<GlobalId>) -> Result<Compiled, JitError> {
        module.verify_once()?;
        let (globals, host) = (reachable_from(module, roots), Host::new(self.symbols.clone()));
        let (memory, addresses) = Program::new(module, &host)?.compile(&globals)?;
        let addresses = addresses
            .into_iter()
            .map(|(id, address)| (module.context.name_of(id).to_vec(), address))
            .collect();
        Ok(Compiled { addresses, _memory: memory, _host: host })
    }
}

impl Compiled {
    /// Where a function or a variable is, for as long as `self` lives. To call it is as unsafe as to call C.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        self.addresses.get(name.as_bytes()).map(|&address| std::ptr::with_exposed_provenance(address))
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled").field("symbols", &self.addresses.len()).finish_non_exhaustive()
    }
}
