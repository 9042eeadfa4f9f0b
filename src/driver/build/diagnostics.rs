//! Splits what a tool said into diagnostics, so that one which several jobs share is shown once.

use std::collections::BTreeSet;

/// A warning or an error, with its source lines and notes.
#[derive(Debug, Default)]
struct Diagnostic {
    text: Vec<u8>,
    /// The text without colours, or the chain of includes that led to it.
    content: Vec<u8>,
}

/// Remembers what has been shown.
#[derive(Debug, Default)]
pub struct Shown(BTreeSet<Vec<u8>>);

impl Shown {
    /// The part of `messages` that no earlier call had.
    pub fn news(&mut self, messages: &[u8]) -> Vec<u8> {
        let is_new = |diagnostic: &Diagnostic| self.0.insert(diagnostic.content.clone());
        parse(messages).into_iter().filter(is_new).flat_map(|diagnostic| diagnostic.text).collect()
    }
}

#[derive(Debug, PartialEq, Eq)]
enum Line {
    /// Leads up to a heading or a note.
    Include,
    Heading,
    /// "2 warnings generated.", which is wrong once any are left out.
    Tally,
    Other,
}

fn classify(line: &str) -> Line {
    let says = |severity| line.starts_with(severity) || line.contains(&format!(": {severity}"));
    let starts_with_digit = line.starts_with(|letter: char| letter.is_ascii_digit());
    if line.starts_with("In file included from ") {
        Line::Include
    } else if starts_with_digit
        && ["warning", "error"].iter().any(|it| line.contains(it))
        && line.ends_with(" generated.")
    {
        Line::Tally
    } else if is_source(line) || says("note: ") {
        Line::Other
    } else if ["error: ", "fatal error: ", "warning: ", "remark: "].into_iter().any(says) {
        Line::Heading
    } else {
        Line::Other
    }
}

/// Clang indents the source that it quotes, unless the line number fills the margin.
fn is_source(line: &str) -> bool {
    line.starts_with([' ', '\t'])
        || line.split_once(" | ").is_some_and(|(margin, _)| margin.parse::<u64>().is_ok())
}

fn parse(messages: &[u8]) -> Vec<Diagnostic> {
    let (mut diagnostics, mut includes) = (Vec::<Diagnostic>::new(), Vec::new());
    for line in messages.split_inclusive(|&byte| byte == b'\n') {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let plain = anstream::adapter::strip_bytes(line).into_vec();
        match classify(String::from_utf8_lossy(&plain).trim_end()) {
            Line::Include => includes.extend(line.iter().chain(b"\n")),
            Line::Tally => {}
            kind => {
                if kind == Line::Heading || diagnostics.is_empty() {
                    diagnostics.push(Diagnostic::default());
                }
                let current = diagnostics.last_mut().expect("one was just added");
                current.text.append(&mut includes);
                current.text.extend(line.iter().chain(b"\n"));
                current.content.extend(plain.iter().chain(b"\n"));
            }
        }
    }
    diagnostics
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNUSED: &str = "./a.h:1:5: warning: unused [-Wunused]\n    1 | puts(\"x: error: y\");\n      | ^\n";

    fn news(shown: &mut Shown, messages: &str) -> String {
        String::from_utf8(shown.news(messages.as_bytes())).unwrap()
    }

    #[test]
    fn a_warning_in_a_header_is_shown_for_the_first_source_only() {
        let mut shown = Shown::default();
        let first = format!("In file included from a.c:1:\n{UNUSED}");
        assert_eq!(news(&mut shown, &format!("{first}1 warning generated.\n")), first);
        let own = "b.c:2:1: warning: unused [-Wunused]\n";
        assert_eq!(
            news(&mut shown, &format!("In file included from b.c:1:\n{UNUSED}{own}2 warnings generated.\n")),
            own
        );
    }

    #[test]
    fn a_different_note_makes_a_different_diagnostic() {
        let mut shown = Shown::default();
        for source in ["a.c", "b.c"] {
            let messages =
                format!("{UNUSED}In file included from c.h:1:\n{source}:3:1: note: instantiated here\n");
            assert_eq!(news(&mut shown, &messages), messages);
        }
    }

    #[test]
    fn text_in_no_known_form_is_kept() {
        let mut shown = Shown::default();
        assert_eq!(
            news(&mut shown, "ld: undefined f\nld: undefined f\nbye"),
            "ld: undefined f\nld: undefined f\nbye\n"
        );
    }
}
