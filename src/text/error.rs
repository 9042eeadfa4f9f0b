//! What is wrong with an input, and where.

use std::str::Utf8Chunk;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::lexer::Lexer;

/// How much of a long token is underlined.
const MARKED_BYTES: u32 = 60;

/// How much of a line is kept on each side of the fault. The renderer shows less.
const CONTEXT_BYTES: usize = 1024;

/// A fault in the text of a module.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct InputError {
    line: usize,
    column: usize,
    message: String,
    /// The part around the fault, made safe for a terminal.
    source_line: Box<str>,
    /// The bytes of `source_line` to underline.
    marked: std::ops::Range<usize>,
}

impl InputError {
    /// An error at the token that starts `offset` bytes into `source`.
    pub(crate) fn at(source: &[u8], offset: u32, message: impl Into<String>) -> Self {
        let offset = (offset as usize).min(source.len());
        let line_start = memchr::memrchr(b'\n', &source[..offset]).map_or(0, |newline| newline + 1);
        let line_end = memchr::memchr(b'\n', &source[offset..]).map_or(source.len(), |len| offset + len);
        let mut before = &source[line_start..offset];
        if line_start == 0 {
            before = before.strip_prefix(super::lexer::BYTE_ORDER_MARK).unwrap_or(before);
        }
        let characters = |chunk: Utf8Chunk| chunk.valid().chars().count() + chunk.invalid().len().min(1);
        let column = before.utf8_chunks().map(characters).sum::<usize>() + 1;
        let before = &before[before.len().saturating_sub(CONTEXT_BYTES)..];
        let after = source[offset..line_end.min(offset + CONTEXT_BYTES)].trim_ascii_end();

        let (token, rest) = after.split_at(Lexer::new(after).next_token().end.min(MARKED_BYTES) as usize);
        let [before, token, rest] = [before, token, rest].map(printable);

        Self {
            line: memchr::memchr_iter(b'\n', &source[..line_start]).count() + 1,
            column,
            message: printable(message.into().as_bytes()),
            marked: before.len()..before.len() + token.len(),
            source_line: (before + &token + &rest).into(),
        }
    }

    /// The line of the fault, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column of the fault in characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The cause, the place and the source line, for a terminal. There is no final newline.
    ///
    /// ```
    /// let error = fnspec::Module::parse("@g = global i8 @h").unwrap_err();
    /// assert!(error.render("in.ll", false).contains("--> in.ll:1:16"));
    /// ```
    pub fn render(&self, file_name: &str, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let path = printable(file_name.as_bytes());
        let snippet = Snippet::source(&*self.source_line)
            .path(&path)
            .line_start(self.line)
            .annotation(AnnotationKind::Primary.span(self.marked.clone()));
        let shown = renderer.render(&[Level::ERROR.primary_title(&self.message).element(snippet)]);
        // The renderer counts columns in what was kept of the line.
        let kept_column = self.source_line[..self.marked.start].chars().count() + 1;
        let place = |column| format!("{path}:{}:{column}", self.line);
        shown.replacen(&place(kept_column), &place(self.column), 1)
    }
}

/// `bytes` as text that cannot steer a terminal.
fn printable(bytes: &[u8]) -> String {
    crate::support::names::printable(&String::from_utf8_lossy(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_place_the_line_and_the_cause() {
        let error = InputError::at(b"one\r\n  ret i32 %x ; why\r\n", 15, "`%x` is not defined");
        let expected = "\
error: `%x` is not defined
 --> in.ll:2:11
  |
2 |   ret i32 %x ; why
  |           ^^";
        assert_eq!(error.render("in.ll", false), expected);
        assert_eq!(error.to_string(), "2:11: `%x` is not defined");
    }

    #[test]
    fn a_huge_line_is_cut_but_keeps_its_column() {
        let source = "a ".repeat(100_000);
        for colour in [false, true] {
            let shown = InputError::at(source.as_bytes(), 100_000, "bad").render("in.ll", colour);
            assert!(shown.contains("in.ll:1:100001") && shown.len() < 600, "{shown}");
        }
    }

    #[test]
    fn control_bytes_never_reach_the_terminal() {
        let shown = InputError::at(b"\x1b[2J\xff x", 6, "`\x1b` is odd").render("\x07.ll", false);
        assert!(!shown.contains(['\x1b', '\x07']), "{shown}");
    }

    #[test]
    fn a_byte_order_mark_takes_no_column() {
        assert_eq!(InputError::at(b"\xef\xbb\xbfoops", 3, "bad").column(), 1);
    }

    #[test]
    fn every_offset_can_be_shown() {
        let source = "\u{feff}é\t\"é\n\n".as_bytes();
        for offset in 0..=source.len() as u32 + 1 {
            assert!(InputError::at(source, offset, "bad").render("in.ll", true).contains("bad"));
        }
    }
}
