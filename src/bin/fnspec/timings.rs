//! The time that each stage takes, for `--time-passes`.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use fnspec::Step;
use serde_json::json;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum TimingFormat {
    Text,
    Json,
}

struct Stage {
    name: &'static str,
    time: Duration,
    /// The parts of its time, if it has steps.
    steps: Vec<(Step, Duration)>,
}

pub struct Timings {
    stages: Vec<Stage>,
    /// The stage that is under way, as far as it has been counted.
    current: Stage,
    step: Option<Step>,
    counted_until: Instant,
}

impl Stage {
    fn unnamed() -> Self {
        Self { name: "", time: Duration::ZERO, steps: Vec::new() }
    }
}

impl Timings {
    pub fn start() -> Self {
        Self { stages: Vec::new(), current: Stage::unnamed(), step: None, counted_until: Instant::now() }
    }

    /// Counts the time from now on for a step of the current stage, which may have had some already.
    pub fn enter(&mut self, step: Step) {
        self.count();
        self.step = Some(step);
        if self.current.steps.is_empty() {
            self.current.steps.extend(Step::ALL.iter().map(|&step| (step, Duration::ZERO)));
        }
    }

    /// Ends one stage and starts the next.
    pub fn finish(&mut self, name: &'static str) {
        self.count();
        self.step = None;
        self.stages.push(Stage { name, ..std::mem::replace(&mut self.current, Stage::unnamed()) });
    }

    /// Leaves the time that `work` takes out of the count.
    pub fn pause<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.count();
        let result = work();
        self.counted_until = Instant::now();
        result
    }

    fn count(&mut self) {
        let now = Instant::now();
        let time = now - std::mem::replace(&mut self.counted_until, now);
        self.current.time += time;
        if let Some((_, own)) = self.current.steps.iter_mut().find(|(step, _)| Some(*step) == self.step) {
            *own += time;
        }
    }

    pub fn write(&self, format: TimingFormat, mut out: impl Write) -> io::Result<()> {
        let total: Duration = self.stages.iter().map(|stage| stage.time).sum();
        match format {
            TimingFormat::Text => {
                let mut line = |name: &str, time: Duration| {
                    let (millis, percent) = (time.as_secs_f64() * 1e3, time.div_duration_f64(total) * 1e2);
                    writeln!(out, "{name:<12}{millis:>10.2} ms{percent:>7.1}%")
                };
                for stage in &self.stages {
                    line(stage.name, stage.time)?;
                    for &(step, time) in &stage.steps {
                        line(&format!("  {}", step.name()), time)?;
                    }
                }
                line("total", total)
            }
            TimingFormat::Json => {
                let timed = |name, time: Duration| json!({ "name": name, "seconds": time.as_secs_f64() });
                let stages = Vec::from_iter(self.stages.iter().map(|stage| {
                    let mut entry = timed(stage.name, stage.time);
                    if !stage.steps.is_empty() {
                        entry["steps"] =
                            stage.steps.iter().map(|&(step, time)| timed(step.name(), time)).collect();
                    }
                    entry
                }));
                writeln!(out, "{}", json!({ "stages": stages, "total_seconds": total.as_secs_f64() }))
            }
        }
    }
}
