//! The command line that clang would give lld.

use std::path::Path;

use itertools::Itertools;

use super::obstacle::Obstacle;
use crate::driver::interrupt::Scratch;
use crate::driver::llvm::Clang;
use crate::driver::response::ResponseFiles;
use crate::driver::tool::{Invocation, Printed};

#[derive(Debug)]
pub(super) struct Linker {
    program: String,
    /// With the contents of each response file in its place.
    pub args: Vec<String>,
    /// The major version of its LLVM.
    pub version: u32,
}

impl Linker {
    pub fn new(mut job: Vec<String>, clang: &Clang, scratch: &Scratch) -> Result<Self, Obstacle> {
        let (program, version) = (job.remove(0), clang.tool.version);
        let banner = Invocation::new(&program).arg("--version").run(scratch).unwrap_or_default();
        let lld = version_of(&String::from_utf8_lossy(&banner.output)).ok_or(Obstacle::NoLld(version))?;
        // The merged module is read and written with the tools of clang's LLVM.
        if lld != version {
            return Err(Obstacle::LinkerVersion { lld, clang: version });
        }
        let linker = Self { program, args: expand(job)?, version };
        if linker.has("remap-inputs") || linker.has("remap-inputs-file") {
            return Err(Obstacle::Remapped);
        }
        Ok(linker)
    }

    /// Whether the long option is given, with one dash or two.
    pub fn has(&self, option: &str) -> bool {
        self.args.iter().any(|arg| is_option(arg, option))
    }

    /// The last value of a long option.
    pub fn value_of(&self, option: &str) -> Option<&str> {
        let place = self.args.iter().rposition(|arg| is_option(arg, option))?;
        let joined = self.args[place].split_once('=').map(|(_, value)| value);
        joined.or_else(|| self.args.get(place + 1).map(String::as_str))
    }

    /// The last `-o` wins, and `-Wl,` can add one after clang's.
    pub fn output(&self) -> &Path {
        const OTHERS: [&str; 5] =
            ["-oformat", "-omagic", "-opt-remarks-", "-optimize-bb-jumps", "-orphan-handling"];
        let named = self.args.iter().enumerate().rev().find_map(|(place, arg)| match arg.as_str() {
            "-o" | "--output" => self.args.get(place + 1).map(String::as_str),
            _ if OTHERS.iter().any(|other| arg.starts_with(other)) => None,
            _ => arg.strip_prefix("--output=").or_else(|| arg.strip_prefix("-o")),
        });
        Path::new(named.unwrap_or("a.out"))
    }

    /// The arguments less these long options and their values.
    pub fn args_without(&self, options: &[&str]) -> Vec<String> {
        let (mut kept, mut args) = (Vec::new(), self.args.iter());
        while let Some(arg) = args.next() {
            if !options.iter().any(|option| is_option(arg, option)) {
                kept.push(arg.clone());
            } else if !arg.contains('=') {
                args.next();
            }
        }
        kept
    }

    /// The arguments go through a file, since a link can have more than the system allows.
    pub fn run(&self, args: &[String], scratch: &Scratch) -> Result<Printed, Obstacle> {
        let quoted =
            args.iter().map(|arg| format!("\"{}\"\n", arg.replace('\\', r"\\").replace('"', "\\\"")));
        let file = super::write(scratch, "arguments", quoted.collect::<String>().as_bytes())?;
        let result = Invocation::new(&self.program).arg(format!("@{file}")).run(scratch);
        result.map_err(|failure| match failure.into() {
            Obstacle::Step { messages, .. } => {
                Obstacle::Step { command: Invocation::new(&self.program).args(args), messages }
            }
            other => other,
        })
    }
}

fn version_of(banner: &str) -> Option<u32> {
    let (_, version) =
        banner.split_once("LLD ").filter(|_| banner.contains("compatible with GNU linkers"))?;
    version.split('.').next()?.parse().ok()
}

fn is_option(arg: &str, option: &str) -> bool {
    let name = arg.strip_prefix("--").or_else(|| arg.strip_prefix('-'));
    name.and_then(|name| name.split('=').next()) == Some(option)
}

/// Clang has read its own response files, but not those after `-Wl,`.
fn expand(mut args: Vec<String>) -> Result<Vec<String>, Obstacle> {
    let (mut expanded, mut files) = (Vec::new(), ResponseFiles::default());
    args.reverse();
    while let Some(arg) = args.pop() {
        match files.read(&arg).map_err(|error| Obstacle::file(&arg, error))? {
            Some(words) => args.extend(words.into_iter().rev()),
            None => expanded.push(arg),
        }
    }
    Ok(expanded)
}

/// The option that makes lld read `to` wherever it would read `from`. It allows neither an `=`.
pub(super) fn remap(from: &str, to: &str) -> String {
    if !from.contains(['?', '*', '[', '=']) {
        return format!("--remap-inputs={from}={to}");
    }
    let glob = from.chars().format_with("", |letter, write| match letter {
        '=' => write(&'?'),
        '?' | '*' | '[' | '{' | '\\' => write(&format_args!("\\{letter}")),
        _ => write(&letter),
    });
    format!("--remap-inputs={glob}={to}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_output_wins_in_any_spelling() {
        for (args, output) in [
            ("-o a -o b", "b"),
            ("-o a -ob", "b"),
            ("-o a --output=b", "b"),
            ("-o a -oformat=binary -orphan-handling=warn", "a"),
        ] {
            let words = args.split(' ').map(str::to_owned).collect();
            let linker = Linker { program: String::new(), args: words, version: 22 };
            assert_eq!(linker.output(), output, "{args}");
        }
    }
}
