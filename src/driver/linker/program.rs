//! The linkers that can be asked.

use super::archive::file_name;
use super::line::Line;
use super::obstacle::{OLDEST_LLVM, Obstacle};
use crate::driver::interrupt::Scratch;
use crate::driver::llvm::Clang;
use crate::driver::tool::Invocation;

#[derive(Debug)]
pub struct Linker {
    pub line: Line,
    pub family: Family,
    /// The major version of the LLVM with which it reads IR.
    pub version: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    /// For ELF.
    Lld,
    /// GNU ld for ELF, with LLVM's plug-in.
    Gnu,
}

impl Linker {
    pub fn identify(line: Line, clang: &Clang, scratch: &Scratch) -> Result<Self, Obstacle> {
        let version = clang.tool.version;
        if version < OLDEST_LLVM {
            return Err(Obstacle::TooOld(version));
        }
        let banner = Invocation::new(&line.program).arg("--version").run(scratch).unwrap_or_default();
        let banner = String::from_utf8_lossy(&banner.output);
        // Only MinGW's emulations end so, and both linkers have them.
        let is_elf = !line.values_of("m").any(|name| name.ends_with("pe") || name.ends_with("pep"));
        let family = match lld_version(&banner) {
            // The merged module is read and written with the tools of clang's LLVM.
            Some(lld) if lld != version => return Err(Obstacle::LinkerVersion { lld, clang: version }),
            Some(_) if is_elf => Family::Lld,
            None if is_elf && banner.starts_with("GNU ld") => Family::Gnu,
            _ => return Err(Obstacle::OtherLinker { program: line.program, clang: version }),
        };
        Ok(Self { line, family, version })
    }

    /// Whether it is the GNU ld that clang runs when told nothing. With `-fuse-ld`, the name has a suffix.
    pub fn is_default(&self) -> bool {
        self.family == Family::Gnu && file_name(&self.line.program).rsplit('-').next() == Some("ld")
    }
}

fn lld_version(banner: &str) -> Option<u32> {
    let (_, version) =
        banner.split_once("LLD ").filter(|_| banner.contains("compatible with GNU linkers"))?;
    version.split('.').next()?.parse().ok()
}
