//! The text of an expectation: literal, with `{{regex}}`, `[[NAME:regex]]` and `[[NAME]]`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use libtest_mimic::Failed;
use regex::{Regex, RegexBuilder};

static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
    let regex = r"\{\{(?<regex>.+?\}*)\}\}";
    let variable = r"\[\[(?<name>[A-Za-z_]\w*)(?::(?<definition>(?:\\.|\[(?:\\.|[^\]])*\]|[^\]])+))?\]\]";
    Regex::new(&format!(r"{regex}|{variable}|\s+")).unwrap()
});

/// The variables that earlier patterns captured.
#[derive(Default)]
pub struct Matcher {
    variables: BTreeMap<String, String>,
}

impl Matcher {
    /// The first match in `text` at or after `start`. Its variables are kept.
    pub fn find(&mut self, pattern: &str, text: &str, start: usize) -> Result<Option<Range<usize>>, Failed> {
        let regex = self.compile(pattern)?;
        let Some(found) = regex.captures_at(text, start) else { return Ok(None) };
        for name in regex.capture_names().flatten() {
            self.variables.insert(name.to_owned(), found[name].to_owned());
        }
        Ok(Some(found.get_match().range()))
    }

    pub fn compile(&self, pattern: &str) -> Result<Regex, Failed> {
        if pattern.is_empty() {
            return Err("an empty pattern matches anything".into());
        }
        let (mut regex, mut end, mut defined) = (String::new(), 0, Vec::new());
        for special in SPECIAL.captures_iter(pattern) {
            regex += &regex::escape(&pattern[end..special.get_match().start()]);
            end = special.get_match().end();
            let part = |group| special.name(group).map(|part| part.as_str());
            regex += &match (part("regex"), part("name"), part("definition")) {
                (Some(inner), ..) => format!("(?:{inner})"),
                (_, Some(name), Some(inner)) => {
                    defined.push(name);
                    format!("(?<{name}>{inner})")
                }
                (_, Some(name), None) => match self.variables.get(name) {
                    Some(value) if !defined.contains(&name) => regex::escape(value),
                    _ => return Err(format!("`{name}` must be captured on an earlier line").into()),
                },
                _ => r"[ \t]+".to_owned(),
            };
        }
        regex += &regex::escape(&pattern[end..]);
        Ok(RegexBuilder::new(&regex).multi_line(true).crlf(true).build()?)
    }
}
