//! A compiler for a small functional language. `docs/embedding.md` walks through it.

mod compiler;

use std::error::Error;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use fnspec::{Ending, Entry, Interpreter, Streams};

const USAGE: &str = "\
usage: toy [OPTIONS] PROGRAM.toy

  --no-specialize  Make no clones
  --steps          After the run, print how many steps the interpreter took
  -o FILE.ll       Write LLVM IR instead of running; `clang FILE.ll` builds it";

struct Args {
    program: PathBuf,
    output: Option<PathBuf>,
    specialize: bool,
    steps: bool,
}

fn main() -> ExitCode {
    let Some(args) = read_args() else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    run(&args).unwrap_or_else(|error| {
        eprintln!("{error}");
        ExitCode::FAILURE
    })
}

fn read_args() -> Option<Args> {
    let (mut program, mut output, mut specialize, mut steps) = (None, None, true, false);
    let mut words = std::env::args_os().skip(1);
    while let Some(word) = words.next() {
        match word.to_str() {
            Some("--no-specialize") => specialize = false,
            Some("--steps") => steps = true,
            Some("-o") => output = Some(words.next()?.into()),
            _ if program.is_some() || word.as_encoded_bytes().starts_with(b"-") => return None,
            _ => program = Some(word.into()),
        }
    }
    // Only a run has steps.
    (!steps || output.is_none()).then_some(Args { program: program?, output, specialize, steps })
}

fn run(args: &Args) -> Result<ExitCode, Box<dyn Error>> {
    let name = args.program.display();
    let source = fs::read_to_string(&args.program).map_err(|error| format!("{name}: {error}"))?;
    let module = compiler::compile(&source, args.specialize).map_err(|error| format!("{name}:{error}"))?;

    if let Some(path) = &args.output {
        let written = File::create(path).and_then(|file| module.write(file));
        written.map_err(|error| format!("{}: {error}", path.display()))?;
        return Ok(ExitCode::SUCCESS);
    }
    let (mut input, mut output, mut error) = (io::empty(), io::stdout(), io::stderr());
    let streams = Streams::new(&mut input, &mut output, &mut error);
    let run = Interpreter::default().run_with(&module, &Entry::main(), streams);
    if args.steps {
        println!("{} steps", run.steps);
    }
    match run.ending {
        Ending::Returned(_) => Ok(ExitCode::SUCCESS),
        // The runtime has said why.
        Ending::Exited(_) => Ok(ExitCode::FAILURE),
        ending => Err(format!("{name}: {ending}").into()),
    }
}
