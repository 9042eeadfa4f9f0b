//! `fnspec completions` and `fnspec man`, both drawn from the definition of the command line.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::args::Command;

pub fn completions(shell: Shell, out: &mut dyn Write) -> io::Result<()> {
    // The generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "fnspec", &mut script);
    out.write_all(&script)
}

/// One page, with a section for each command.
pub fn man_page(out: &mut dyn Write) -> io::Result<()> {
    let mut command = Command::command().disable_help_subcommand(true);
    command.build();
    let page = Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    examples(&command, out)?;
    sections_of(&command, "FNSPEC", out)
}

fn sections_of(command: &clap::Command, parent: &str, out: &mut dyn Write) -> io::Result<()> {
    for subcommand in command.get_subcommands() {
        let about = subcommand.get_about().unwrap_or_default().to_string();
        let title = format!("{parent} {}", subcommand.get_name().to_uppercase());
        Roff::new().control("SH", [&*title]).text([roman(about)]).to_writer(out)?;
        let (page, mut sections) = (Man::new(subcommand.clone()), Vec::new());
        page.render_synopsis_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        examples(subcommand, &mut sections)?;
        out.write_all(String::from_utf8_lossy(&sections).replace("\n.SH", "\n.SS").as_bytes())?;
        sections_of(subcommand, &title, out)?;
    }
    Ok(())
}

fn examples(command: &clap::Command, out: &mut dyn Write) -> io::Result<()> {
    let Some(help) = command.get_after_help().map(ToString::to_string) else { return Ok(()) };
    let lines = help.trim_start_matches("Examples:\n");
    Roff::new()
        .control("SH", ["EXAMPLES"])
        .control("nf", [])
        .text([roman(lines)])
        .control("fi", [])
        .to_writer(out)
}
