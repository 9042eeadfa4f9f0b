//! The command line.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, Parser};
use clap_complete::Shell;

use crate::build::BuildArgs;
use crate::cache::CacheCommand;
use crate::check::CheckArgs;
use crate::link::LinkArgs;
use crate::opt::{ExplainArgs, OptArgs};
use crate::run::RunArgs;

/// Specializes the functions in LLVM textual IR for the constants they are called with
#[derive(Debug, Parser)]
#[command(
    name = "fnspec",
    version,
    // Only the command that is run has its arguments built.
    defer = true,
    after_help = "\
Examples:
  fnspec build main.c util.c -O2 -o prog
  clang -O2 -Xclang -disable-llvm-passes -S -emit-llvm prog.c -o prog.ll
  fnspec opt --whole-program prog.ll -o fast.ll
  clang -O2 fast.ll -o prog
  fnspec explain --whole-program prog.ll"
)]
pub enum Command {
    /// Run the passes on a module
    #[command(after_help = "\
Examples:
  fnspec opt --whole-program prog.ll -o fast.ll
  fnspec opt --whole-program --export 'api_*' prog.ll -o fast.ll --report report.html
  fnspec opt --always sort --never 'log_*' < prog.ll > fast.ll")]
    Opt(OptArgs),
    /// Say what would be specialized, what not, and why
    #[command(after_help = "\
Examples:
  fnspec explain --whole-program prog.ll
  fnspec explain --whole-program prog.ll sort")]
    Explain(ExplainArgs),
    /// Print every function anew, changing nothing
    #[command(after_help = "Examples:\n  fnspec fmt prog.ll -o prog.ll")]
    Fmt {
        #[command(flatten)]
        input: InputArgs,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Check that a module is valid
    #[command(after_help = "Examples:\n  fnspec verify prog.ll")]
    Verify(InputArgs),
    /// Interpret `main`, or another function
    #[command(after_help = "\
Examples:
  fnspec run prog.ll -- first second
  fnspec run prog.ll --entry power -- 2 10")]
    Run(RunArgs),
    /// Run two modules and compare what they do
    #[command(after_help = "\
Examples:
  fnspec check --whole-program prog.ll
  fnspec check prog.ll fast.ll -- first second")]
    Check(CheckArgs),
    /// Compile, specialize and link a program
    #[command(after_help = "\
Examples:
  fnspec build main.c util.c runtime.ll -O2 -o prog
  fnspec build src/*.c -O2 -g -Iinclude -lm -o prog --cache-dir ~/.cache/fnspec
  fnspec build lib.c -O2 --emit asm,obj --target x86_64-linux-gnu --target aarch64-linux-gnu -o lib")]
    Build(BuildArgs),
    /// Stand in for the compiler at the link step of a build that uses -flto
    #[command(after_help = "\
Examples:
  fnspec link --report report.html clang -O2 -flto main.o libutil.a -o prog
  make CC='fnspec link clang' CFLAGS='-O2 -flto' AR=llvm-ar
  cmake -B build -DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS=-flto '-DCMAKE_C_LINKER_LAUNCHER=fnspec;link'")]
    Link(LinkArgs),
    /// Look after the cache
    #[command(
        subcommand,
        after_help = "\
Examples:
  fnspec cache stats --cache-dir ~/.cache/fnspec
  fnspec cache prune --cache-dir ~/.cache/fnspec --cache-policy cache_size_bytes=2g
  fnspec cache clear --cache-dir ~/.cache/fnspec"
    )]
    Cache(CacheCommand),
    /// Print the script that completes these commands in a shell
    #[command(after_help = "\
Examples:
  fnspec completions bash > ~/.local/share/bash-completion/completions/fnspec
  fnspec completions fish > ~/.config/fish/completions/fnspec.fish")]
    Completions {
        /// The shell that will read it
        shell: Shell,
    },
    /// Print the man page
    #[command(after_help = "Examples:\n  fnspec man > ~/.local/share/man/man1/fnspec.1")]
    Man,
}

#[derive(Debug, Args)]
pub struct InputArgs {
    /// The .ll file to read [default: standard input]
    #[arg(value_name = "IN")]
    input: Option<PathBuf>,

    #[command(flatten)]
    jobs: JobArgs,
}

#[derive(Debug, Args)]
pub struct JobArgs {
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Debug, Default, Args)]
pub struct OutputArgs {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl InputArgs {
    /// `None` for standard input.
    pub fn path(&self) -> Option<&Path> {
        self.input.as_deref().and_then(unless_dash)
    }

    pub fn threads(&self) -> NonZeroUsize {
        self.jobs.threads()
    }
}

impl JobArgs {
    pub fn threads(&self) -> NonZeroUsize {
        let wanted = self.jobs.or_else(|| std::thread::available_parallelism().ok());
        wanted.min(NonZeroUsize::new(most_threads())).unwrap_or(NonZeroUsize::MIN)
    }
}

/// A thread reserves 72 MiB of address space for its stack and glibc's arena, whether or not it uses
/// them. Under `ulimit -v`, most of the space must be left for the module.
fn most_threads() -> usize {
    const MOST: u64 = 256;
    #[cfg(unix)]
    if let Ok(bytes) = rlimit::Resource::AS.get_soft() {
        return MOST.min(bytes / (256 << 20)) as usize;
    }
    MOST as usize
}

impl OutputArgs {
    /// `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().and_then(unless_dash)
    }
}

pub fn unless_dash(path: &Path) -> Option<&Path> {
    Some(path).filter(|path| *path != "-")
}
