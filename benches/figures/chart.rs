//! The chart of the README: the speed of the output beside the speed of the pass.

use svg::Document;
use svg::node::element::{Group, Rectangle, Style, Text, Title};

use crate::pass::{self, Pass};
use crate::results::Results;
use crate::section::Bench;
use crate::table::geometric_mean;
use crate::workloads::{self, Build, Counts, Times};

const MARGIN: f64 = 20.0;
const PANEL_WIDTH: f64 = 420.0;
const HEADER_HEIGHT: f64 = 50.0;
const LINE_HEIGHT: f64 = 22.0;
const BAR_HEIGHT: f64 = 15.0;
const LABEL_WIDTH: f64 = 104.0;
const LONGEST_BAR: f64 = 240.0;
/// From the top of a line.
const BASELINE: f64 = 12.0;
const GAP: f64 = 7.0;

/// The chart has a background of its own, since a page's theme need not be the system's.
const STYLE: &str = "
svg { font: 13px system-ui, sans-serif; fill: #1f2328 }
.page { fill: #ffffff } .note { fill: #59636e } .ours { fill: #0969da } .peer { fill: #9aa4af }
.title { font-size: 16px } .title, .heading { font-weight: 600 }
@media (prefers-color-scheme: dark) {
  svg { fill: #f0f6fc }
  .page { fill: #0d1117 } .note { fill: #9198a1 } .ours { fill: #4493f8 } .peer { fill: #656c76 }
}";

struct Panel {
    title: &'static str,
    note: String,
    lines: Vec<Line>,
}

enum Line {
    Heading(&'static str),
    Bar { label: String, speed: f64, whose: Whose },
}

#[derive(Clone, Copy)]
enum Whose {
    Ours,
    Peer,
}

/// `None` unless the sections that it shows are complete.
pub fn of_saved_results(bench: &Bench) -> Option<String> {
    let (times, counts) = (Results::<Times>::saved(bench)?, Results::<Counts>::saved(bench)?);
    let pass = Results::<Pass>::saved(bench)?;
    let output = output_panel(&times.complete_rows()?, &counts.complete_rows()?, &times.setup.peers);
    Some(draw(&[output, pass_panel(&pass.complete_rows()?, &pass.setup.peers)]))
}

fn bar(label: &str, speed: f64, whose: Whose) -> Line {
    Line::Bar { label: label.to_owned(), speed, whose }
}

fn output_panel(
    times: &[(&str, &workloads::Row)],
    counts: &[(&str, &workloads::Row)],
    peers: &[String],
) -> Panel {
    let builds = [
        ("clang -O3", Build::Clang, Whose::Peer),
        ("gcc -O3", Build::Gcc, Whose::Peer),
        ("fnspec", Build::Fnspec, Whose::Ours),
        ("by hand", Build::Limit, Whose::Peer),
    ];
    let mut lines = Vec::new();
    for (heading, rows) in [("By time", times), ("By executed instructions", counts)] {
        lines.push(Line::Heading(heading));
        let mean = |build| geometric_mean(rows.iter().map(|(_, row)| row.speed(build)));
        lines.extend(builds.map(|(label, build, whose)| bar(label, mean(build), whose)));
    }
    let note = format!("Mean of {} generic programs; {}", times.len(), peers.join(", "));
    Panel { title: "Speed of the output", note, lines }
}

fn pass_panel(rows: &[(&str, &pass::Row)], peers: &[String]) -> Panel {
    let mean = |speed: fn(&pass::Row) -> f64| geometric_mean(rows.iter().map(|(_, row)| speed(row)));
    let mut lines = vec![
        Line::Heading("Mean"),
        bar("opt", 1.0, Whose::Peer),
        bar("fnspec -j 1", mean(pass::Row::speed_on_one_thread), Whose::Ours),
        bar("fnspec", mean(pass::Row::speed), Whose::Ours),
        Line::Heading("fnspec on each program"),
    ];
    lines.extend(rows.iter().map(|(name, row)| bar(name, row.speed(), Whose::Ours)));
    let note = format!("{} real programs, from text to text; {}", rows.len(), peers.join(", "));
    Panel { title: "Speed of the pass", note, lines }
}

fn draw(panels: &[Panel]) -> String {
    let lines = panels.iter().map(|panel| panel.lines.len()).max().unwrap_or(0);
    let body_height = lines as f64 * LINE_HEIGHT;
    let (width, height) =
        (2.0 * MARGIN + panels.len() as f64 * PANEL_WIDTH, 2.0 * MARGIN + HEADER_HEIGHT + body_height);
    let mut document = Document::new()
        .set("viewBox", (0.0, 0.0, width, height))
        .set("width", width)
        .set("role", "img")
        .add(Title::new("The speed of fnspec and of its output, beside the peers. Longer is faster."))
        .add(Style::new(STYLE))
        .add(Rectangle::new().set("class", "page").set("width", width).set("height", height).set("rx", GAP));
    for (column, panel) in panels.iter().enumerate() {
        let corner = format!("translate({} {MARGIN})", MARGIN + column as f64 * PANEL_WIDTH);
        document = document.add(panel.draw(body_height).set("transform", corner));
    }
    format!("{document}\n")
}

impl Panel {
    fn draw(&self, body_height: f64) -> Group {
        let speeds = self.lines.iter().map(|line| match line {
            Line::Heading(_) => 0.0,
            Line::Bar { speed, .. } => *speed,
        });
        let scale = LONGEST_BAR / speeds.fold(1.0, f64::max);
        let pitch = body_height / self.lines.len() as f64;
        let text = |content: &str, x: f64, top: f64| Text::new(content).set("x", x).set("y", top + BASELINE);
        let mut group = Group::new()
            .add(text(self.title, 0.0, 0.0).set("class", "title"))
            .add(text(&self.note, 0.0, LINE_HEIGHT).set("class", "note"));
        for (row, line) in self.lines.iter().enumerate() {
            let top = (HEADER_HEIGHT + row as f64 * pitch).round();
            group = match line {
                Line::Heading(heading) => group.add(text(heading, 0.0, top).set("class", "heading")),
                Line::Bar { label, speed, whose } => {
                    let length = (speed * scale).round();
                    let class = match whose {
                        Whose::Ours => "ours",
                        Whose::Peer => "peer",
                    };
                    let bar = Rectangle::new().set("class", class).set("x", LABEL_WIDTH).set("y", top);
                    group
                        .add(text(label, LABEL_WIDTH - GAP, top).set("text-anchor", "end"))
                        .add(bar.set("width", length).set("height", BAR_HEIGHT))
                        .add(text(&format!("{speed:.2}×"), LABEL_WIDTH + length + GAP, top))
                }
            };
        }
        group
    }
}
