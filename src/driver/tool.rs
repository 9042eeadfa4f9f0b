//! Runs another program, with an argument vector and never through a shell.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::{fmt, thread};

use itertools::Itertools;

use super::interrupt::{self, Process, Scratch};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invocation {
    pub program: OsString,
    pub args: Vec<OsString>,
}

/// What a tool has written.
#[derive(Debug, Default)]
pub struct Printed {
    pub output: Vec<u8>,
    pub messages: Vec<u8>,
}

impl Printed {
    pub fn append(&mut self, more: Self) {
        self.output.extend(more.output);
        self.messages.extend(more.messages);
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ToolFailure {
    #[error("error: cannot run {}: {error}\n{command}", command.program.display())]
    Start { command: Invocation, error: io::Error },
    #[error("{}error: this command failed ({status}):\n{command}", String::from_utf8_lossy(&printed.messages))]
    Failed { command: Invocation, status: ExitStatus, printed: Printed },
}

impl ToolFailure {
    /// What the tool said.
    pub fn messages(&self) -> &[u8] {
        match self {
            Self::Start { .. } => &[],
            Self::Failed { printed, .. } => &printed.messages,
        }
    }
}

impl Invocation {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self { program: program.as_ref().to_owned(), args: Vec::new() }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// The tool's own temporary files go to `scratch`, so none is left if it is killed.
    pub fn run(&self, scratch: &Scratch) -> Result<Printed, ToolFailure> {
        self.run_on(Stdio::null(), scratch)
    }

    /// As [`Self::run`], with this as standard input.
    pub fn run_on(&self, input: Stdio, scratch: &Scratch) -> Result<Printed, ToolFailure> {
        self.run_as(Process::Single, input, scratch)
    }

    /// As [`Self::run`], for a tool that leaves the writing of a file to one that it starts.
    pub fn run_with_children(&self, scratch: &Scratch) -> Result<Printed, ToolFailure> {
        self.run_as(Process::Group, Stdio::null(), scratch)
    }

    /// Runs it with this command's own streams and environment.
    pub fn run_in_the_open(&self) -> Result<ExitStatus, ToolFailure> {
        let status = interrupt::spawn(&mut self.command(), Process::Group).and_then(|child| child.wait());
        status.map_err(|error| ToolFailure::Start { command: self.clone(), error })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        interrupt::pass_on_ignored_signals(command.args(&self.args));
        command
    }

    fn run_as(&self, process: Process, input: Stdio, scratch: &Scratch) -> Result<Printed, ToolFailure> {
        let mut command = self.command();
        command.stdin(input).env("TMPDIR", scratch.path());
        let ended = capture(&mut command, process);
        // A tool that an interrupt has ended is no failure to report.
        drop(interrupt::postpone());
        match ended {
            Ok((status, printed)) if status.success() => Ok(printed),
            Ok((status, printed)) => Err(ToolFailure::Failed { command: self.clone(), status, printed }),
            Err(error) => Err(ToolFailure::Start { command: self.clone(), error }),
        }
    }
}

fn capture(command: &mut Command, process: Process) -> io::Result<(ExitStatus, Printed)> {
    let child = interrupt::spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()), process)?;
    let (stdout, stderr) = (child.take_stdout(), child.take_stderr());
    // Both pipes are read at once, since the tool stops when either is full.
    let (output, messages) = thread::scope(|scope| {
        let messages = scope.spawn(|| read_all(stderr));
        (read_all(stdout), messages.join().expect("reading does not panic"))
    });
    Ok((child.wait()?, Printed { output: output?, messages: messages? }))
}

fn read_all(pipe: Option<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.expect("the stream is piped").read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// One line, quoted for a shell.
impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = [&self.program].into_iter().chain(&self.args).map(|word| quote(&word.to_string_lossy()));
        write!(f, "{}", words.format(" "))
    }
}

fn quote(word: &str) -> String {
    if word.contains(char::is_control) {
        return format!("$'{}'", word.as_bytes().escape_ascii());
    }
    // The crate would quote every `=` and `,`, which most flags have.
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "+-./:@_=,".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    shlex::try_quote(word).expect("only a control character cannot be quoted").into_owned()
}

/// For taking the names of temporary files out of what a tool has written.
pub fn replace(text: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let (mut replaced, mut copied) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(text, old) {
        replaced.extend([&text[copied..at], new].concat());
        copied = at + old.len();
    }
    [&replaced, &text[copied..]].concat()
}
