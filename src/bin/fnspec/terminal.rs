//! What the command says on standard error beside errors. A failure to write it never stops the job.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use fnspec::{Hint, Report};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that ends sooner than this shows no progress.
const PATIENCE: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Terminal {
    /// Print no summary, advice or progress
    #[arg(short, long)]
    quiet: bool,
}

impl Terminal {
    fn is_watched(self) -> bool {
        !self.quiet && io::stderr().is_terminal()
    }

    pub fn conclude(self, report: &Report) {
        self.sum_up(report, report.hint);
    }

    /// The summary is only for a terminal. The advice is also for a log, since the run did nothing.
    pub fn sum_up(self, summary: impl Display, hint: Option<impl Display>) {
        let (name, note) = (Style::new().bold(), AnsiColor::Yellow.on_default().bold());
        // The stream drops the colours unless it is a terminal, and `NO_COLOR` is not set.
        let mut stderr = anstream::stderr();
        if self.is_watched() {
            let _ = writeln!(stderr, "{name}fnspec:{name:#} {summary}");
        }
        if let Some(hint) = hint.filter(|_| !self.quiet) {
            let _ = writeln!(stderr, "{note}note:{note:#} nothing was specialized: {hint}");
        }
    }

    pub fn progress(self, stage: &str) -> Progress {
        let bar = ProgressBar::hidden().with_message(stage.to_owned());
        let (stop, stopped) = mpsc::channel();
        let shown = bar.clone();
        let draw = move || {
            let goes_on = |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            if goes_on(PATIENCE) {
                shown.set_style(
                    ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("it is valid"),
                );
                shown.set_draw_target(ProgressDrawTarget::stderr());
                shown.tick();
                while goes_on(TICK) {
                    shown.tick();
                }
                shown.finish_and_clear();
            }
        };
        let drawer = self.is_watched().then(|| thread::Builder::new().spawn(draw).ok()).flatten();
        Progress { bar, stop, drawer }
    }
}

/// The passes advise someone who runs clang by hand, and optimizes afterwards.
pub fn advice_for_a_build(hint: &str) -> &str {
    if hint != Hint::OptNone.to_string() {
        return hint;
    }
    "the functions are marked `optnone`, as clang marks them without `-O` and at `-O0`; compile with `-O2`"
}

/// `--quiet` does not hide a warning.
pub fn warn(message: impl Display) {
    let style = AnsiColor::Yellow.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{style}warning:{style:#} {message}");
}

/// A line that says what is being done, until this is dropped.
pub struct Progress {
    bar: ProgressBar,
    stop: mpsc::Sender<()>,
    drawer: Option<JoinHandle<()>>,
}

impl Progress {
    pub fn stage(&self, stage: &str) {
        self.bar.set_message(stage.to_owned());
    }

    /// Keeps the line out of the way of other output.
    pub fn pause<R>(&self, write: impl FnOnce() -> R) -> R {
        self.bar.suspend(write)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        self.drawer.take().map(JoinHandle::join);
    }
}
