//! Finds a list of named metadata, which the module carries only as text.

use memchr::{memchr, memmem, memrchr};

use crate::ir::{Item, Module};
use crate::text::lexer::{Lexer, TokenKind};
use crate::text::metadata::Node;

/// The references in the list `name`, which is given with its `!`.
pub(crate) fn named_metadata<'a>(module: &'a Module, name: &str) -> Vec<Node<'a>> {
    let (context, finder) = (&module.context, memmem::Finder::new(name));
    let mut nodes = Vec::new();
    for item in &module.items {
        let Item::Text(span) = item else { continue };
        let text = &context.source[span.range()];
        let mut next = finder.find(text);
        while let Some(start) = next {
            let line = memrchr(b'\n', &text[..start]).map_or(0, |newline| newline + 1);
            // One look at each line keeps this linear. The lexer tells a name from a comment or a string.
            let end = memchr(b'\n', &text[start..]).map_or(text.len(), |newline| start + newline);
            let tokens = Lexer::new(&text[line..]).take_while(|token| line + (token.start as usize) < end);
            for token in tokens.filter(|token| token.text(&text[line..]) == name.as_bytes()) {
                let rest = &text[line + token.end as usize..];
                if Lexer::new(rest).next_token().kind == TokenKind::Equals {
                    nodes.extend(Node::new(rest).members());
                }
            }
            next = finder.find(&text[end..]).map(|distance| end + distance);
        }
    }
    nodes
}
