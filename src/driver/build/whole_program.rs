//! Decides whether anything outside the linked IR could use its symbols.

use std::path::Path;

use super::command_line::CommandLine;
use super::flags::{self, Flag, Role};
use super::input::Language;
use super::output::{Emit, Output};
use super::toolchain::Toolchain;

/// Why the program is not taken to be whole.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Openness {
    #[error("an executable is not the only output")]
    OtherOutput,
    #[error("`{0}` may use the program's symbols")]
    OutsideUser(String),
}

const SYSTEM_LIBRARIES: [&str; 5] = ["c", "m", "stdc++", "c++", "c++abi"];

/// Only what is known to name no symbol and to add no code is let through.
const HARMLESS_FLAGS: [&str; 5] = ["-s", "-pie", "-no-pie", "-fno-lto", "-nostdlib++"];
const HARMLESS_PREFIXES: [&str; 6] = ["-L", "-static-", "-shared-lib", "-fuse-ld=", "--ld-path=", "-flto"];
const HARMLESS_LINKER_OPTIONS: &str = "s S O0 O1 O2 O3 strip-all strip-debug gc-sections no-gc-sections as-needed \
    no-as-needed build-id icf hash-style rpath Bstatic Bdynamic start-group end-group no-undefined fatal-warnings \
    sort-common compress-debug-sections dead_strip Map z";
const LINKER_OPTIONS_WITH_VALUE: [&str; 3] = ["rpath", "Map", "z"];

/// These bring in a library without `-l`, a program with no `main`, flags that are out of sight, or calls that
/// only code generation makes.
const OTHER_CODE_PREFIXES: [&str; 5] =
    ["-fopenmp", "-ffreestanding", "-fveclib=", "--config", "-ftrap-function="];

/// `None` if the program is whole.
pub fn openness(toolchains: &[Toolchain], outputs: &[Output]) -> Option<Openness> {
    match (toolchains, outputs) {
        ([toolchain], [Output { emit: Emit::Exe, .. }]) => {
            outside_user(&toolchain.line).map(Openness::OutsideUser)
        }
        _ => Some(Openness::OtherOutput),
    }
}

fn outside_user(line: &CommandLine) -> Option<String> {
    if let Some(input) = line.inputs().find(|input| input.language == Language::Foreign) {
        return Some(input.path.display().to_string());
    }
    let mut linker_words = Vec::new();
    for flag in line.flags() {
        let text = flag.text();
        if let Some(list) = text.strip_prefix("-Wl,") {
            linker_words.extend(list.split(',').map(str::to_owned));
        } else if let Some(word) = text.strip_prefix("-Xlinker") {
            linker_words.push(word.to_owned());
        } else if !is_harmless(flag, line) {
            return Some(text);
        }
    }
    unknown_linker_word(linker_words)
}

fn is_harmless(flag: &Flag, line: &CommandLine) -> bool {
    let text = flag.text();
    let starts_with_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    match (flag.role, text.strip_prefix("-l")) {
        (Role::Link, Some(name)) => SYSTEM_LIBRARIES.contains(&name) && !is_shadowed(name, line),
        (Role::Link, None) => HARMLESS_FLAGS.contains(&&*text) || starts_with_any(&HARMLESS_PREFIXES),
        (Role::Sanitize, _) => !flags::sanitizers_in(&text).any(|name| name == "fuzzer"),
        _ => !starts_with_any(&OTHER_CODE_PREFIXES),
    }
}

/// Whether `-L` leads to a library of that name ahead of the system's.
fn is_shadowed(name: &str, line: &CommandLine) -> bool {
    let files = ["a", "so", "dylib"].map(|extension| format!("lib{name}.{extension}"));
    line.flags().map(Flag::text).any(|text| {
        text.strip_prefix("-L")
            .is_some_and(|folder| files.iter().any(|file| Path::new(folder).join(file).exists()))
    })
}

fn unknown_linker_word(words: Vec<String>) -> Option<String> {
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let option = word.trim_start_matches('-');
        let name = option.split_once('=').map_or(option, |(name, _)| name);
        if !word.starts_with('-') || !HARMLESS_LINKER_OPTIONS.split_whitespace().any(|known| known == name) {
            return Some(word);
        }
        if LINKER_OPTIONS_WITH_VALUE.contains(&option) {
            words.next();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn system_libraries_and_harmless_flags_leave_the_program_whole() {
        for flags in [
            "b.ll c.bc d.cpp -O2 -g -fPIC -pthread -static -fsanitize=address",
            "-lm -l c -lstdc++ -L/nowhere -s -fuse-ld=lld",
            "-Wl,--gc-sections,-z,now,-rpath=/x -Xlinker -rpath -Xlinker /y",
        ] {
            assert_eq!(outside_user(&CommandLine::of(&format!("a.c {flags}"))), None, "{flags}");
        }
    }

    #[test]
    fn whatever_may_name_a_symbol_opens_it() {
        let cases = "b.o|libb.a|b.S|-lz|-l :libm.a|-rdynamic|-shared|-r|-e go|-u f|-Tx.ld|-nostartfiles|-fopenmp|\
            -Wl,--export-dynamic|-Wl,-E|-Xlinker -E|-Wl,-s,--wrap=f|-Wl,--defsym,a=b|-Wl,--dynamic-list=l|-Wl,b.o|\
            -Wl,@more|-Wl,-z,now,-lz|-Wl,s|-fsanitize=address,fuzzer|-ftrap-function=f";
        for flags in cases.split('|') {
            assert!(outside_user(&CommandLine::of(&format!("a.c {flags}"))).is_some(), "{flags}");
        }
    }

    #[test]
    fn a_library_that_only_has_the_name_of_a_system_one_opens_it() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("libm.a"), "").unwrap();
        let words = ["a.c".into(), "-lm".into(), "-L".into(), folder.path().into()];
        assert_eq!(outside_user(&CommandLine::parse(words).unwrap()).as_deref(), Some("-lm"));
    }
}
