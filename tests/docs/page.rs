//! The code blocks of a page, and which of them can run with Rust alone.

use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

#[derive(Debug, Default)]
pub struct Page {
    /// Those of `console` and `python` blocks, in order.
    pub steps: Vec<Step>,
    /// Each `python` block, with its line.
    pub scripts: Vec<(usize, String)>,
    pub has_rust: bool,
}

#[derive(Debug)]
pub struct Step {
    pub line: usize,
    pub command: String,
    /// `None` for a script, which only has to succeed.
    pub output: Option<String>,
    /// Its block needs LLVM or Python, or a file from a block that does.
    pub needs_tools: bool,
}

static TOOL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\bclang\b|\bfnspec build\b|(^|[|&;(])\s*(cc|opt|lli|llc|llvm-[a-z]+|python3)(-\d+)?(\s|$)")
        .unwrap()
});
static FILE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:-o\s+|\./)([\w./-]+)|([\w./-]+\.[a-z]+)\b").unwrap());

impl Page {
    /// Refuses a block that shows commands but would not be run.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let (mut page, mut late_files) = (Self::default(), Vec::new());
        let mut events = Parser::new(&text).into_offset_iter();
        while let Some((event, range)) = events.next() {
            let Event::Start(Tag::CodeBlock(kind)) = event else { continue };
            let line = text[..range.start].matches('\n').count() + 1;
            let CodeBlockKind::Fenced(info) = kind else {
                return Err(format!(
                    "{line}: an indented block is never run; fence it and name its language"
                ));
            };
            let inside = events.by_ref().take_while(|(event, _)| *event != Event::End(TagEnd::CodeBlock));
            let code: String = inside.filter_map(|(event, _)| text_of(event)).collect();
            let mut steps = match info.split([',', ' ']).next().unwrap_or("") {
                "console" => commands(line, &code)?,
                "python" => {
                    page.scripts.push((line, code));
                    let command = format!("python3 \"$SCRIPTS/{}\"", script_name(line));
                    vec![Step { line, command, output: None, needs_tools: true }]
                }
                _ if ["fnspec ", "$ "].iter().any(|start| code.trim_start().starts_with(start)) => {
                    return Err(format!("{line}: this block is never run; make it a `console` block"));
                }
                language => {
                    page.has_rust |= language == "rust";
                    continue;
                }
            };
            let script = page.scripts.last().filter(|(start, _)| *start == line).map(|(_, code)| code);
            let files: Vec<_> = steps
                .iter()
                .map(|step| &step.command)
                .chain(script)
                .flat_map(|text| files_in(text))
                .collect();
            if steps.iter().any(|step| TOOL.is_match(&step.command))
                || files.iter().any(|file| late_files.contains(file))
            {
                steps.iter_mut().for_each(|step| step.needs_tools = true);
                late_files.extend(files);
            }
            page.steps.extend(steps);
        }
        Ok(page)
    }
}

pub fn script_name(line: usize) -> String {
    format!("line_{line}.py")
}

fn text_of(event: Event) -> Option<String> {
    if let Event::Text(text) = event { Some(text.into_string()) } else { None }
}

/// The names of the files that a command may make or need, other than those that are there from the start.
fn files_in(command: &str) -> Vec<String> {
    let names = FILE.captures_iter(command).map(|found| found.extract::<1>().1[0]);
    let is_given =
        |name: &str| name.starts_with('/') || crate::COPIED.iter().any(|folder| name.starts_with(folder));
    names.filter(|name| !is_given(name)).map(str::to_owned).collect()
}

fn commands(fence_line: usize, code: &str) -> Result<Vec<Step>, String> {
    let mut steps: Vec<Step> = Vec::new();
    for (line, text) in (fence_line + 1..).zip(code.lines()) {
        match (steps.last_mut(), text.strip_prefix("$ ")) {
            (Some(step), _) if step.command.ends_with('\\') => step.command += &format!("\n{text}"),
            (_, Some(command)) => {
                steps.push(Step {
                    line,
                    command: command.into(),
                    output: Some(String::new()),
                    needs_tools: false,
                });
            }
            (Some(step), None) => *step.output.get_or_insert_default() += &format!("{text}\n"),
            (None, None) => return Err(format!("{line}: a `console` block starts with `$ `")),
        }
    }
    Ok(steps)
}
