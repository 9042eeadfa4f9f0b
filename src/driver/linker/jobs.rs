//! What a compiler's command would do. Clang is asked, since only it knows all of its flags.

use super::line::Line;
use super::obstacle::Obstacle;
use crate::driver::interrupt::Scratch;
use crate::driver::tool::{Invocation, Printed};
use crate::driver::{files, llvm};

pub struct Jobs {
    /// For the sources on the command line. The objects go to the scratch folder.
    compiles: Vec<Invocation>,
    pub link: Line,
    /// What clang itself would have said.
    messages: Vec<u8>,
}

impl Jobs {
    pub fn list(command: &Invocation, scratch: &Scratch) -> Result<Self, Obstacle> {
        let query = Invocation::new(&command.program).arg("-###").args(&command.args);
        let listing = String::from_utf8(query.run(scratch)?.messages).map_err(|_| Obstacle::OddName)?;
        let mut jobs = llvm::listed_commands(&listing).ok_or(Obstacle::OddName)?;
        let link = Line::new(jobs.pop().ok_or(Obstacle::OddName)?)?;
        if let Some(stream) = jobs.iter().find_map(|job| files::pipe_among(job)) {
            return Err(Obstacle::Stream(stream.to_owned()));
        }
        let is_verbose = command.args.iter().take_while(|&arg| arg != "--").any(|arg| arg == "-v");
        let said = listing.split_inclusive('\n').filter(|line| is_verbose || is_warning(line));
        Ok(Self {
            link,
            compiles: jobs.iter().map(|job| Invocation::new(&job[0]).args(&job[1..])).collect(),
            messages: said.collect::<String>().into(),
        })
    }

    /// Runs the jobs before the link.
    pub(super) fn compile(self, scratch: &Scratch) -> Result<Printed, Obstacle> {
        let mut printed = Printed { output: Vec::new(), messages: self.messages };
        for job in &self.compiles {
            printed.append(job.run(scratch)?);
        }
        Ok(printed)
    }
}

fn is_warning(line: &str) -> bool {
    !line.starts_with(' ') && (line.contains("warning: ") || line.contains("note: "))
}
