//! Divides the whole text among [`Item`]s, so that the printer can give back every byte.

use memchr::memmem;

use super::outline::{Part, PartKind};
use crate::ir::{GlobalId, Item, Span};
use crate::text::lexer::{end_of_comment, end_of_line};

/// `globals` has one entry for each part that is a global.
pub(super) fn items(source: &[u8], parts: &[Part], globals: &[GlobalId]) -> Vec<Item> {
    let mut items = Vec::with_capacity(globals.len() + 2);
    let mut globals = globals.iter();
    let (mut covered, mut previous_end) = (0, 0);
    for &Part { kind, span } in parts {
        let gap = Span { start: previous_end, end: span.start };
        previous_end = span.end;
        let (start, item) = match kind {
            PartKind::Global => {
                let lead = lead(source, gap);
                (lead.start, Item::Global { id: *globals.next().expect("each global was added"), lead })
            }
            PartKind::Perishable => (span.start, Item::Perishable(span)),
            _ => continue,
        };
        items.extend(text(covered, start));
        items.push(item);
        covered = span.end;
    }
    items.extend(text(covered, source.len() as u32));
    items
}

fn text(start: u32, end: u32) -> Option<Item> {
    (start < end).then_some(Item::Text(Span { start, end }))
}

/// The end of the `gap` before a global that belongs to it.
fn lead(source: &[u8], gap: Span) -> Span {
    let text = &source[gap.range()];
    let foreign = if gap.start == 0 { opening_comments(text) } else { trailing_comments(text) };
    Span { start: gap.start + foreign as u32, end: gap.end }
}

/// The length of what describes the whole file: all up to the last blank line.
fn opening_comments(gap: &[u8]) -> usize {
    let after = |blank: &[u8]| Some(memmem::rfind(gap, blank)? + blank.len());
    // A cut must not fall inside a block comment.
    let cut = after(b"\n\n").max(after(b"\n\r\n")).filter(|&cut| memmem::find(&gap[cut..], b"*/").is_none());
    cut.unwrap_or(gap.len())
}

/// The length of the comments that start on the line of the previous item.
fn trailing_comments(gap: &[u8]) -> usize {
    let mut end = 0;
    loop {
        let start = end + gap[end..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        match gap.get(start) {
            Some(b';') => return end_of_line(gap, start),
            Some(b'/') => end = end_of_comment(gap, start).expect("a gap holds whole comments"),
            _ => return end,
        }
    }
}
