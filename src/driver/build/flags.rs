//! What the build must know about clang's flags. One that is not listed goes to every job that runs clang.

use std::ffi::OsString;

use super::input::Dialect;

/// A flag as clang gets it, with the values that are words of their own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flag {
    pub words: Vec<OsString>,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    General,
    /// Matters only where there is source text.
    Preprocess,
    /// `-I`, which the assembler's `.include` and `.incbin` also search.
    Search,
    Standard(Dialect),
    /// An assembler would take this as a request to describe the assembly text itself.
    Debug,
    /// `-mllvm X`.
    PassThrough,
    /// `-fsanitize=LIST`.
    Sanitize,
    /// Records or uses one of LLVM's own profiles.
    Profile,
    Link,
}

/// Each takes the next word as its value, or has it joined on.
const PREPROCESS_VALUED: &str = "-D -U -include -imacros -include-pch -isystem -iquote -idirafter -iprefix \
    -iwithprefix -iwithprefixbefore -isystem-after -cxx-isystem -iframework -ivfsoverlay -Xpreprocessor --embed-dir";
const LINK_VALUED: &str = "-l -L -Xlinker -T -u -z -rpath -framework -install_name";
const OTHER_VALUED: &str = "-I -e -x -mllvm --plugin-opt -plugin-opt --std -Xclang -Xassembler";

const LINK_PLAIN: &str = "-e -r -s -shared --shared -dynamiclib -bundle -rdynamic -pie -no-pie -nostdlib -nostdlib++ \
    -nostartfiles -nodefaultlibs -nolibc -fno-lto";
/// Under `-flto` a job would write bitcode in place of code. Objects among the inputs may still need it.
const LINK_PREFIXES: &str = "-Wl, -static- -shared- -fuse-ld= --ld-path= -flto";

const PROFILE_PREFIXES: &str = "-fprofile-generate -fprofile-use -fprofile-instr-use -fprofile-sample-use";

const STOPS_EARLY: &str = "-c -S -E -emit-llvm -emit-ast -fsyntax-only";
const NEEDS_LTO: &str = "-fwhole-program-vtables -fvirtual-function-elimination";
const SIDE_FILE_PREFIXES: &str = "-M -Wp,-M -save-temps -save-stats -gsplit-dwarf --coverage -coverage \
    -ftest-coverage -fprofile-arcs -ftime-trace -fstack-usage -fsave-optimization-record -foptimization-record- -fmodule-output \
    -fproc-stat-report -serialize-diagnostics";

fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|name| name == word)
}

fn lists_prefix_of(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|prefix| word.starts_with(prefix))
}

/// Whether this is one of the flags above, and the next word belongs to it. Clang is asked about the others.
pub fn takes_value(word: &str) -> bool {
    [PREPROCESS_VALUED, LINK_VALUED, OTHER_VALUED].iter().any(|list| lists(list, word))
}

/// Whether the flag is known here in full, so that clang need not be asked.
pub fn is_listed(word: &str) -> bool {
    let joined = "-D -U -I -L -std= --std= --plugin-opt= -plugin-opt= -mllvm=";
    takes_value(word) || lists(LINK_PLAIN, word) || lists_prefix_of(joined, word)
        // Darwin has `-lazy_library FILE`.
        || word.starts_with("-l") && !word.starts_with("-lazy_")
}

/// Why the build cannot take this flag.
pub fn objection(word: &str) -> Option<&'static str> {
    if lists(STOPS_EARLY, word) {
        Some("choose the outputs with `--emit ir,asm,obj,exe`")
    } else if lists_prefix_of(SIDE_FILE_PREFIXES, word) {
        Some("it makes clang write a file beside each object; build with clang itself, and use `fnspec link`")
    } else if lists(NEEDS_LTO, word) || sanitizers_in(word).any(|name| name.starts_with("cfi")) {
        Some("it needs LLVM's own link-time optimization; build with clang itself and `-flto`")
    } else if sanitizers_in(word).any(|name| name == "dataflow") {
        Some("clang gives that sanitizer its list of functions only for a source; build with clang itself")
    } else {
        None
    }
}

/// The names in `-fsanitize=LIST`, and none for another flag.
pub fn sanitizers_in(word: &str) -> impl Iterator<Item = &str> {
    word.strip_prefix("-fsanitize=").into_iter().flat_map(|list| list.split(','))
}

impl Flag {
    pub fn new(word: OsString, values: Vec<OsString>) -> Self {
        let text = word.to_string_lossy().into_owned();
        let (name, joined) = text.split_once('=').map_or((&*text, None), |(name, rest)| (name, Some(rest)));
        let respelled = |role, words: &[&str]| Self { words: words.iter().map(Into::into).collect(), role };
        let either = joined.map(str::to_owned).or(values.first().map(|it| it.to_string_lossy().into_owned()));
        match (name, either) {
            ("-mllvm" | "--plugin-opt" | "-plugin-opt", Some(option)) => {
                respelled(Role::PassThrough, &["-mllvm", &option])
            }
            ("-std" | "--std", Some(standard)) => {
                let dialect = if standard.contains("++") { Dialect::Cxx } else { Dialect::C };
                respelled(Role::Standard(dialect), &[&format!("-std={standard}")])
            }
            _ => Self { words: [word].into_iter().chain(values).collect(), role: role_of(&text) },
        }
    }

    /// The flag in one piece: `-l m` reads as `-lm`.
    pub fn text(&self) -> String {
        self.words.iter().map(|word| word.to_string_lossy()).collect()
    }
}

fn role_of(word: &str) -> Role {
    match word {
        "-undef" | "-nostdinc" | "-nostdinc++" => Role::Preprocess,
        _ if word.starts_with("-I") => Role::Search,
        _ if word.starts_with("-fsanitize=") => Role::Sanitize,
        _ if lists_prefix_of(PROFILE_PREFIXES, word) => Role::Profile,
        _ if word.starts_with("-Wp,") || lists_prefix_of(PREPROCESS_VALUED, word) => Role::Preprocess,
        _ if lists(LINK_PLAIN, word) || lists_prefix_of(LINK_PREFIXES, word) => Role::Link,
        _ if lists_prefix_of(LINK_VALUED, word) => Role::Link,
        // `-gz` only says how to store the sections.
        _ if word.starts_with("-g") && !word.starts_with("-gz") => Role::Debug,
        _ => Role::General,
    }
}
