//! Chooses the flags that each job gets.

use std::ffi::OsString;

use super::command_line::Item;
use super::flags::{Flag, Role};
use super::input::{Dialect, Language};
use super::toolchain::Toolchain;

/// The IR that fnspec gains most from is what the front end writes. LLVM's passes, a sanitizer's among
/// them, then run once, when the code is generated. It is text, since clang cannot write bitcode for a module
/// whose assembly includes a file through `-I`.
const TO_IR: [&str; 4] = ["-Xclang", "-disable-llvm-passes", "-emit-llvm", "-S"];

/// IR has its own record of where it was compiled, so the working directory must not reach the result.
const ANY_DIRECTORY: &str = "-ffile-compilation-dir=.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Assembly,
    Object,
}

impl Toolchain {
    pub fn source_flags(&self, dialect: Dialect) -> Vec<OsString> {
        let wanted = |role| match role {
            // In a mixed program each language takes its own standard. Otherwise clang objects.
            Role::Standard(of) => of == dialect || !self.line.has(Language::Source(of)),
            _ => role != Role::Link,
        };
        self.clang_flags(wanted, &[&TO_IR[..], &["-x", dialect.name()]].concat())
    }

    /// For giving IR the triple and the data layout of the target.
    pub fn ir_flags(&self, has_triple: bool) -> Vec<OsString> {
        let quiet = if has_triple { &[][..] } else { &["-Wno-override-module"] };
        self.clang_flags(reaches_back_end, &[quiet, &TO_IR, &[ANY_DIRECTORY, "-x", "ir"]].concat())
    }

    pub fn generate_flags(&self, code: Code) -> Vec<OsString> {
        let stop = if code == Code::Assembly { "-S" } else { "-c" };
        self.clang_flags(reaches_back_end, &[stop, ANY_DIRECTORY, "-x", "ir"])
    }

    pub fn assemble_flags(&self) -> Vec<OsString> {
        // The line table must be of the same version as the rest, which is already text.
        let version = self.line.flags().filter_map(|flag| flag.text().strip_prefix("-gdwarf-")?.parse().ok());
        let version = version.last().map(|version: u8| format!("-fdebug-default-version={version}"));
        let own: Vec<_> =
            version.as_deref().into_iter().chain(["-c", ANY_DIRECTORY, "-x", "assembler"]).collect();
        self.clang_flags(|role| matches!(role, Role::General | Role::PassThrough), &own)
    }

    /// Where `.include` and `.incbin` look.
    pub fn search_flags(&self) -> Vec<OsString> {
        let flags = self.line.flags().filter(|flag| flag.role == Role::Search);
        flags.map(|flag| flag.words.iter().map(OsString::as_os_str).collect()).collect()
    }

    /// The words before the program's object, which stands where its first source did, and those after.
    pub fn link_words(&self) -> (Vec<OsString>, Vec<OsString>) {
        let compiles = self.line.inputs().any(|input| input.is_foreign_source());
        let words_of = |item: &Item| match item {
            Item::Flag(Flag { role: Role::Preprocess | Role::Search, .. }) if !compiles => Vec::new(),
            Item::Flag(Flag { role: Role::Standard(_) | Role::PassThrough, .. }) => Vec::new(),
            Item::Flag(flag) => flag.words.clone(),
            Item::Input(input) if input.language == Language::Foreign => vec![input.path.clone().into()],
            Item::Input(_) => Vec::new(),
        };
        let is_built =
            |item: &Item| matches!(item, Item::Input(input) if input.language != Language::Foreign);
        let (before, after) =
            self.line.items.split_at(self.line.items.iter().position(is_built).unwrap_or(0));
        let mode = self.line.has(Language::Source(Dialect::Cxx)).then_some("--driver-mode=g++");
        let mut start = self.clang_flags(|_| false, mode.as_slice());
        start.extend(before.iter().flat_map(words_of));
        (start, after.iter().flat_map(words_of).collect())
    }

    pub fn clang_flags(&self, wanted: impl Fn(Role) -> bool, own: &[&str]) -> Vec<OsString> {
        let given = self.line.flags().filter(|flag| wanted(flag.role)).flat_map(|flag| flag.words.clone());
        // A flag that one job has no use for is there for another.
        let start = [format!("--target={}", self.triple).into(), "-Qunused-arguments".into()];
        start.into_iter().chain(given).chain(own.iter().map(Into::into)).collect()
    }
}

fn reaches_back_end(role: Role) -> bool {
    matches!(role, Role::General | Role::Debug | Role::PassThrough | Role::Sanitize)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn given(words: &[OsString]) -> String {
        words[2..].iter().map(|word| word.display()).join(" ")
    }

    #[test]
    fn each_job_gets_the_flags_that_concern_it() {
        let toolchain =
            Toolchain::of("t", "x.o -O2 -gdwarf-4 -DN -I i -std=c99 a.c -mllvm -p -fsanitize=leak -lm");
        let source = given(&toolchain.source_flags(Dialect::C));
        assert!(
            source.starts_with("-O2 -gdwarf-4 -DN -I i -std=c99 -mllvm -p -fsanitize=leak -Xclang"),
            "{source}"
        );
        assert!(
            given(&toolchain.generate_flags(Code::Object))
                .starts_with("-O2 -gdwarf-4 -mllvm -p -fsanitize=leak -c")
        );
        assert!(given(&toolchain.assemble_flags()).starts_with("-O2 -mllvm -p -fdebug-default-version=4 -c"));
        assert_eq!(toolchain.search_flags(), ["-Ii"]);
        let (before, after) = toolchain.link_words();
        assert_eq!(given(&before), "x.o -O2 -gdwarf-4");
        assert_eq!(after, ["-fsanitize=leak", "-lm"]);
    }

    #[test]
    fn each_language_of_a_mixed_program_takes_its_own_standard() {
        let toolchain = Toolchain::of("t", "a.c b.cpp -std=c99 -std=gnu++17");
        assert!(given(&toolchain.source_flags(Dialect::C)).starts_with("-std=c99 -X"));
        assert!(given(&toolchain.source_flags(Dialect::Cxx)).starts_with("-std=gnu++17 -X"));
        assert_eq!(given(&toolchain.link_words().0), "--driver-mode=g++");
    }
}
