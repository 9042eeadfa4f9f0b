//! What the linker has made of each symbol of the IR, as the merged module shows it.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use super::obstacle::Obstacle;
use crate::driver::interrupt::Scratch;
use crate::driver::llvm::Clang;

#[derive(Debug)]
pub struct Resolution(BTreeMap<Vec<u8>, Binding>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// Nothing outside the IR uses it.
    Local,
    /// Its strong definition stands, and something outside may use it.
    Global,
    /// It is weak, the linker has made it so in order to replace it, or another definition has won.
    Other,
}

impl Resolution {
    pub fn read(module: &Path, clang: &Clang, scratch: &Scratch) -> Result<Self, Obstacle> {
        let lister = clang.companion("llvm-nm", scratch)?.invocation();
        let listing = lister.args(["--format=posix", "--quiet"]).arg(module).run(scratch)?.output;
        let bindings = listing.split(|&byte| byte == b'\n').filter_map(|line| {
            let (_size, _address, letter, name) = line.rsplitn(4, |&byte| byte == b' ').collect_tuple()?;
            let binding = match letter {
                b"t" | b"d" | b"b" | b"r" => Binding::Local,
                b"T" | b"D" | b"B" | b"R" => Binding::Global,
                _ => Binding::Other,
            };
            Some((name.to_vec(), binding))
        });
        Ok(Self(bindings.collect()))
    }

    pub fn binding_of(&self, name: &[u8]) -> Binding {
        self.0.get(name).copied().unwrap_or(Binding::Other)
    }
}
