//! Cuts a whole program into modules for ThinLTO, which builds them in parallel and caches each by its bytes.
//!
//! Together they mean what the program did. Each definition has one home, and is declared wherever else it is named. An
//! internal symbol that is named from outside its home becomes hidden, under a name that no object can have. What LLVM or
//! the assembler needs in one module stays in one.
//!
//! A partition's text follows from its own definitions and what they name. The numbers that merging has put on names,
//! nodes and attribute groups depend on all earlier files, so each partition numbers its own anew.

mod contents;
mod hazards;
mod homes;
mod items;
mod names;

use std::num::NonZeroUsize;

use itertools::Itertools;

use self::contents::Contents;
use self::homes::Homes;
use self::items::Items;
use self::names::Names;
use crate::analysis::Assembly;
use crate::ir::Module;
use crate::text::InputError;

/// What `fnspec link` renames the module flag `EnableSplitLTOUnit` to in a ThinLTO object. It is as long, and no partition has it.
#[doc(hidden)]
pub const HIDDEN_FLAG: &str = "FnspecSplitLTOUnit";

/// A file that went into a program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    /// Its source, which should be the same from link to link.
    pub name: Vec<u8>,
    /// The symbols that are known to come from it. Any other goes with its first user.
    pub symbols: Vec<Vec<u8>>,
    /// The names of its internal symbols that another file has too. The merge may have changed them.
    pub clashing: Vec<Vec<u8>>,
}

/// Why a program is not cut.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PartitionError {
    /// The text cannot be read.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// Assembly spells one of the [`Origin::clashing`] names.
    #[error("assembly names `{}`, which means different things in two files", .0.escape_debug())]
    Assembly(String),
    /// The members of this section would come in another order.
    #[error("the section `{}` has members of several kinds, whose order depends on their being in several objects", .0.escape_debug())]
    Section(String),
}

/// One module of a program.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Partition {
    /// The position of its origin. The partition that has none holds what must stay in one order or with the assembly.
    pub origin: Option<usize>,
    /// Its IR.
    pub text: Vec<u8>,
}

/// Cuts the text of a whole program into a module for each origin that still has a definition, and at most one more.
///
/// ```
/// let text = "define internal void @helper() {\n  ret void\n}\ndefine void @main() {\n  call void @helper()\n  ret void\n}\n";
/// let origins = ["helper", "main"].map(|name| fnspec::Origin { name: name.into(), symbols: vec![name.into()], clashing: vec![] });
/// let partitions = fnspec::partition(text, &origins, std::num::NonZeroUsize::MIN)?;
/// assert!(String::from_utf8_lossy(&partitions[1].text).contains("declare hidden void @helper.llvm."));
/// # Ok::<(), fnspec::PartitionError>(())
/// ```
pub fn partition(
    text: impl Into<Vec<u8>>,
    origins: &[Origin],
    threads: NonZeroUsize,
) -> Result<Vec<Partition>, PartitionError> {
    let module = Module::parse_with_threads(text, threads)?;
    let items = Items::new(&module);
    hazards::check(&items, origins, &Assembly::new(&module.context))?;
    let homes = Homes::choose(&items, origins);
    let work = items.work();
    let contents = module
        .workers
        .map(homes.members(&items), work, |(home, own)| Contents::gather(&items, &homes, home, own));
    let names = Names::choose(&items, &homes, origins, &contents);
    Ok(module.workers.map(contents.iter().collect_vec(), work, |contents| Partition {
        origin: Some(contents.home).filter(|&home| home < origins.len()),
        text: contents.write(&items, &names),
    }))
}
