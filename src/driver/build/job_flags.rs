//! Chooses the flags that each job gets.

use std::ffi::OsString;

use super::command_line::Item;
use super::flags::{Flag, Role};
use super::input::{Dialect, Input, Language};
use super::job::Slot;
use super::toolchain::Toolchain;

/// The IR that fnspec gains most from is what the front end writes. LLVM's passes, a sanitizer's among
/// them, then run once, when the code is generated. It is text, since clang cannot write bitcode for a module
/// whose assembly includes a file through `-I`.
const TO_IR: [&str; 4] = ["-Xclang", "-disable-llvm-passes", "-emit-llvm", "-S"];

/// LLVM's profiles describe each source as its first passes leave it, so those must run before ours.
const TO_PROFILED_IR: [&str; 3] = ["-flto", "-emit-llvm", "-S"];

/// IR has its own record of where it was compiled, so the working directory must not reach the result.
const ANY_DIRECTORY: &str = "-ffile-compilation-dir=.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Assembly,
    Object,
}

impl Toolchain {
    pub fn source_flags(&self, language: Language) -> Vec<OsString> {
        let wanted = |role| match role {
            // In a mixed program each language takes its own standard. Otherwise clang objects.
            Role::Standard(of) => Some(of) == language.dialect() || !self.line.has(of),
            Role::Preprocess | Role::Search => matches!(language, Language::Source(_)),
            _ => role != Role::Link,
        };
        self.clang_flags(wanted, &[self.to_ir(), &["-x", language.name()]].concat())
    }

    /// For giving IR the triple and the data layout of the target.
    pub fn ir_flags(&self, has_triple: bool) -> Vec<OsString> {
        let quiet = if has_triple { &[][..] } else { &["-Wno-override-module"] };
        self.clang_flags(reaches_back_end, &[quiet, self.to_ir(), &[ANY_DIRECTORY, "-x", "ir"]].concat())
    }

    pub fn generate_flags(&self, code: Code) -> Vec<OsString> {
        let stop = if code == Code::Assembly { "-S" } else { "-c" };
        let has_run = |role| self.has_profile() && matches!(role, Role::Profile | Role::Sanitize);
        self.clang_flags(|role| reaches_back_end(role) && !has_run(role), &[stop, ANY_DIRECTORY, "-x", "ir"])
    }

    fn has_profile(&self) -> bool {
        self.line.flags().any(|flag| flag.role == Role::Profile)
    }

    fn to_ir(&self) -> &[&str] {
        if self.has_profile() { &TO_PROFILED_IR } else { &TO_IR }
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

    /// The user's command, less what the jobs before have used up.
    pub fn link_slots(&self) -> Vec<Slot> {
        let compiles = self.line.inputs().any(|input| input.is_foreign_source());
        let slots_of = |item: &Item| match item {
            Item::Flag(Flag { role: Role::Preprocess | Role::Search, .. }) if !compiles => Vec::new(),
            Item::Flag(Flag { role: Role::Standard(_) | Role::PassThrough, .. }) => Vec::new(),
            Item::Flag(flag) if flag.role == Role::Link && flag.text().starts_with("-l") => {
                vec![Slot::Input(flag.words.iter().map(OsString::as_os_str).collect())]
            }
            Item::Flag(flag) => flag.words.iter().cloned().map(Slot::Flag).collect(),
            Item::Input(input) if input.language == Language::Foreign => {
                vec![Slot::Input(input.path.clone().into())]
            }
            Item::Input(_) => vec![Slot::Source],
        };
        let mode = self.line.has(Dialect::Cxx).then_some("--driver-mode=g++");
        let start = self.clang_flags(|_| false, mode.as_slice()).into_iter().map(Slot::Flag);
        start.chain(self.line.items.iter().flat_map(slots_of)).collect()
    }

    /// For making one object of several.
    pub fn partial_link_slots(&self) -> Vec<Slot> {
        let names_linker =
            |flag: &&Flag| ["-fuse-ld=", "--ld-path="].iter().any(|it| flag.text().starts_with(it));
        let linker = self.line.flags().filter(names_linker).flat_map(|flag| flag.words.clone());
        let flags =
            self.clang_flags(|role| role == Role::General, &["-r", "-nostdlib"]).into_iter().chain(linker);
        flags.map(Slot::Flag).chain(self.sources().map(|_| Slot::Source)).collect()
    }

    /// The inputs that become IR.
    pub fn sources(&self) -> impl Iterator<Item = &Input> {
        self.line.inputs().filter(|input| input.language != Language::Foreign)
    }

    /// Whether the code is fit for a shared library. The last of these flags decides.
    pub fn is_pic(&self) -> bool {
        let flags = self.line.flags().map(|flag| flag.text().to_lowercase());
        let models = flags.filter(|flag| ["-fpic", "-fpie", "-fno-pic", "-fno-pie"].contains(&flag.as_str()));
        models.last().is_some_and(|model| model == "-fpic")
    }

    pub fn clang_flags(&self, wanted: impl Fn(Role) -> bool, own: &[&str]) -> Vec<OsString> {
        let given = self.line.flags().filter(|flag| wanted(flag.role)).flat_map(|flag| flag.words.clone());
        // A flag that one job has no use for is there for another.
        let start = [format!("--target={}", self.triple).into(), "-Qunused-arguments".into()];
        start.into_iter().chain(given).chain(own.iter().map(Into::into)).collect()
    }
}

fn reaches_back_end(role: Role) -> bool {
    matches!(role, Role::General | Role::Debug | Role::PassThrough | Role::Sanitize | Role::Profile)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn given(words: &[OsString]) -> String {
        words[2..].iter().map(|word| word.display()).join(" ")
    }

    fn link_words(toolchain: &Toolchain) -> String {
        let word =
            |slot| if let Slot::Flag(word) | Slot::Input(word) = slot { word } else { "SOURCE".into() };
        given(&toolchain.link_slots().into_iter().map(word).collect_vec())
    }

    #[test]
    fn each_job_gets_the_flags_that_concern_it() {
        let toolchain =
            Toolchain::of("t", "x.o -O2 -gdwarf-4 -DN -I i -std=c99 a.c -mllvm -p -fsanitize=leak -lm");
        let source = given(&toolchain.source_flags(Language::Source(Dialect::C)));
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
        assert_eq!(link_words(&toolchain), "x.o -O2 -gdwarf-4 SOURCE -fsanitize=leak -lm");
    }

    #[test]
    fn a_profile_of_llvm_is_used_once_and_for_each_source() {
        let toolchain = Toolchain::of("t", "a.c -O2 -fprofile-use=p");
        assert!(
            given(&toolchain.source_flags(Language::Source(Dialect::C)))
                .starts_with("-O2 -fprofile-use=p -flto")
        );
        assert!(given(&toolchain.generate_flags(Code::Object)).starts_with("-O2 -c"));
    }

    #[test]
    fn each_language_of_a_mixed_program_takes_its_own_standard() {
        let toolchain = Toolchain::of("t", "a.c b.cpp -std=c99 -std=gnu++17");
        assert!(given(&toolchain.source_flags(Language::Source(Dialect::C))).starts_with("-std=c99 -X"));
        assert!(
            given(&toolchain.source_flags(Language::Source(Dialect::Cxx))).starts_with("-std=gnu++17 -X")
        );
        assert_eq!(link_words(&toolchain), "--driver-mode=g++ SOURCE SOURCE");
    }
}
