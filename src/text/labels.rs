//! The names of blocks, as `blockaddress` gives them.

use super::lexer;
use crate::ir::{BlockId, Body, Context, LocalName, Name};

pub(crate) fn has_name(context: &Context, body: &Body, block: BlockId, name: Name) -> bool {
    match (body[block].name, name) {
        (LocalName::Number(number), Name::Number(wanted)) => number == wanted,
        (LocalName::Text(spelling), Name::Text(wanted)) => {
            let spelling = body.spelling(spelling);
            let quoted = spelling.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\""));
            *lexer::unescape(quoted.unwrap_or(spelling)) == *context.symbols.get(wanted)
        }
        _ => false,
    }
}
