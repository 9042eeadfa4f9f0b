//! The time that each stage takes, for `--time-passes`.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use serde_json::json;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum TimingFormat {
    Text,
    Json,
}

pub struct Timings {
    stages: Vec<(&'static str, Duration)>,
    stage_start: Instant,
}

impl Timings {
    pub fn start() -> Self {
        Self { stages: Vec::new(), stage_start: Instant::now() }
    }

    /// Ends one stage and starts the next.
    pub fn finish(&mut self, stage: &'static str) {
        self.stages.push((stage, self.stage_start.elapsed()));
        self.restart();
    }

    /// Leaves the time since the last stage out of the count.
    pub fn restart(&mut self) {
        self.stage_start = Instant::now();
    }

    pub fn write(&self, format: TimingFormat, mut out: impl Write) -> io::Result<()> {
        let total: Duration = self.stages.iter().map(|&(_, time)| time).sum();
        match format {
            TimingFormat::Text => {
                self.stages.iter().chain([&("total", total)]).try_for_each(|(name, time)| {
                    let (millis, percent) = (time.as_secs_f64() * 1e3, time.div_duration_f64(total) * 1e2);
                    writeln!(out, "{name:<12}{millis:>10.2} ms{percent:>7.1}%")
                })
            }
            TimingFormat::Json => {
                let stages: Vec<_> = (self.stages.iter())
                    .map(|(name, time)| json!({ "name": name, "seconds": time.as_secs_f64() }))
                    .collect();
                writeln!(out, "{}", json!({ "stages": stages, "total_seconds": total.as_secs_f64() }))
            }
        }
    }
}
