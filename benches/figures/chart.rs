//! The chart of the README: the speed and size of real programs, beside the compiler's own PGO.

use svg::Document;
use svg::node::element::{Group, Rectangle, Style, Text, Title};

use crate::field::{Build, Field, Input, Row};
use crate::results::Results;
use crate::section::Bench;
use crate::statistic::{Better, Statistic};

const MARGIN: f64 = 20.0;
const PANEL_WIDTH: f64 = 420.0;
const HEADER_HEIGHT: f64 = 50.0;
const LINE_HEIGHT: f64 = 22.0;
const BAR_HEIGHT: f64 = 15.0;
const LABEL_WIDTH: f64 = 64.0;
const LONGEST_BAR: f64 = 280.0;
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
    title: String,
    note: &'static str,
    lines: Vec<Line>,
}

enum Line {
    Heading(&'static str),
    Bar { label: &'static str, ratio: f64, whose: Whose },
}

#[derive(Clone, Copy)]
enum Whose {
    Ours,
    Peer,
}

/// The builds that get a bar.
const BARS: [(&str, Build, Whose); 3] = [
    ("trained", Build::Trained, Whose::Ours),
    ("fnspec", Build::Fnspec, Whose::Ours),
    ("PGO", Build::Pgo, Whose::Peer),
];

/// `None` unless the section that it shows is complete.
pub fn of_saved_results(bench: &Bench) -> Option<String> {
    let results = Results::<Field>::saved(bench)?;
    let rows = results.complete_rows()?;
    let speed = Panel {
        title: format!("Speed of {} real programs", rows.len()),
        note: "By executed instructions, over -O2 with LTO. Longer is better",
        lines: summaries(&rows, Better::More, |row, build| row.speed(build, Input::Test))?,
    };
    let size = Panel {
        title: "Size of their code".to_owned(),
        note: "Bytes of .text, over the same. Shorter is better",
        lines: summaries(&rows, Better::Less, Row::size)?,
    };
    Some(draw(&[speed, size]))
}

fn summaries(rows: &[(&str, &Row)], better: Better, ratio: fn(&Row, Build) -> f64) -> Option<Vec<Line>> {
    let mut lines = Vec::new();
    for statistic in Statistic::ALL {
        lines.push(Line::Heading(statistic.title()));
        for (label, build, whose) in BARS {
            let ratios = rows.iter().map(|(_, row)| ratio(row, build)).collect();
            lines.push(Line::Bar { label, ratio: statistic.of(ratios, better)?, whose });
        }
    }
    Some(lines)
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
        .add(Title::new(
            "The speed and size of real programs with fnspec, and with profile-guided optimization",
        ))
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
        let ratios = self.lines.iter().map(|line| match line {
            Line::Heading(_) => 0.0,
            Line::Bar { ratio, .. } => *ratio,
        });
        let scale = LONGEST_BAR / ratios.fold(1.0, f64::max);
        let pitch = body_height / self.lines.len() as f64;
        let text = |content: &str, x: f64, top: f64| Text::new(content).set("x", x).set("y", top + BASELINE);
        let mut group = Group::new()
            .add(text(&self.title, 0.0, 0.0).set("class", "title"))
            .add(text(self.note, 0.0, LINE_HEIGHT).set("class", "note"));
        for (row, line) in self.lines.iter().enumerate() {
            let top = (HEADER_HEIGHT + row as f64 * pitch).round();
            group = match line {
                Line::Heading(heading) => group.add(text(heading, 0.0, top).set("class", "heading")),
                Line::Bar { label, ratio, whose } => {
                    let length = (ratio * scale).round();
                    let class = match whose {
                        Whose::Ours => "ours",
                        Whose::Peer => "peer",
                    };
                    let bar = Rectangle::new().set("class", class).set("x", LABEL_WIDTH).set("y", top);
                    group
                        .add(text(label, LABEL_WIDTH - GAP, top).set("text-anchor", "end"))
                        .add(bar.set("width", length).set("height", BAR_HEIGHT))
                        .add(text(&format!("{ratio:.2}×"), LABEL_WIDTH + length + GAP, top))
                }
            };
        }
        group
    }
}
