//! Reads text into a [`Module`].
//!
//! One quick pass finds where each top-level item starts and ends. What items refer to is then read
//! before what refers to it: layout, types and attribute groups; the types of the globals; and last,
//! in parallel, initializers, bodies and metadata. So only local names can be forward references.
//! The error reported is the first in the text of the earliest stage that has one.
//!
//! The parser checks names, the types written on operands, and whatever it needs to work out the
//! type of a result. All other rules are the verifier's.

mod attribute;
mod body;
mod call;
mod constant;
mod cursor;
mod definitions;
mod global;
mod inst;
mod locals;
mod metadata;
mod number;
mod operator;
mod outline;
mod scope;
mod stages;
mod templates;
#[cfg(test)]
mod tests;
mod tiling;
mod types;

use std::num::NonZeroUsize;

pub(crate) use self::outline::{Part, PartKind};
use super::InputError;
use super::lexer::BYTE_ORDER_MARK;
use crate::ir::Module;
use crate::support::Workers;

/// How deeply types, constants and metadata may nest.
const MAX_NESTING: u32 = 1024;

const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// An [`InputError`] whose line has not been worked out. Boxed, so that results stay small.
#[derive(Debug)]
struct Fault(Box<(u32, String)>);

type Parsed<T> = Result<T, Fault>;

#[cold]
fn fault(offset: u32, message: impl Into<String>) -> Fault {
    Fault(Box::new((offset, message.into())))
}

/// Those of the text that a module was read from.
pub(crate) fn top_level_items(module: &Module) -> Vec<Part> {
    outline::outline(&module.context.source, &module.workers).expect("the text was read before")
}

impl Module {
    /// Reads the textual IR of LLVM 14 to 23. Neither this nor later work on the module starts a thread.
    ///
    /// The text must be under 4 GiB, and types, constants and metadata may nest 1,024 levels deep.
    ///
    /// ```
    /// use fnspec::Module;
    ///
    /// let text = "define i32 @one() {\n  ret i32 1\n}\n";
    /// assert_eq!(Module::parse(text)?.to_string(), text);
    ///
    /// let error = Module::parse("define i32 @one() {\n  ret i32 %x\n}\n").unwrap_err();
    /// assert_eq!(error.to_string(), "2:11: `%x` is not defined in this function");
    /// # Ok::<(), fnspec::InputError>(())
    /// ```
    pub fn parse(text: impl Into<Vec<u8>>) -> Result<Self, InputError> {
        Self::parse_with_threads(text, NonZeroUsize::MIN)
    }

    /// Like [`Self::parse`], but this and all later work on the module may use `threads` threads.
    ///
    /// No result depends on their number.
    ///
    /// ```
    /// let text = "declare void @f()\n";
    /// let module = fnspec::Module::parse_with_threads(text, std::thread::available_parallelism()?)?;
    /// assert_eq!(module.to_string(), text);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn parse_with_threads(text: impl Into<Vec<u8>>, threads: NonZeroUsize) -> Result<Self, InputError> {
        let mut source = text.into();
        if source.starts_with(BYTE_ORDER_MARK) {
            source.drain(..BYTE_ORDER_MARK.len());
        }
        if BITCODE_MAGIC.iter().any(|magic| source.starts_with(magic)) {
            let advice = "this is LLVM bitcode, not text; convert it with `llvm-dis FILE.bc -o FILE.ll`";
            return Err(InputError::at(b"BC", 0, advice));
        }
        if u32::try_from(source.len()).is_err() {
            return Err(InputError::at(b"", 0, "the input must be smaller than 4 GiB"));
        }
        let mut module = Self { workers: Workers::new(threads), ..Self::default() };
        stages::read(&source, &mut module)
            .map_err(|Fault(fault)| InputError::at(&source, fault.0, fault.1))?;
        module.context.source = source;
        Ok(module)
    }
}
