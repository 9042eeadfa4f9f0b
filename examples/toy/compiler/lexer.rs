//! Cuts the source into tokens.

use super::syntax::{Place, Result};

const KEYWORDS: [&str; 8] = ["fn", "let", "print", "if", "else", "match", "true", "false"];

/// The longer of two that start alike comes first.
const SYMBOLS: [&str; 24] = [
    "->", "=>", "::", "==", "!=", "<=", ">=", "<", ">", "=", "+", "-", "*", "/", "%", "(", ")", "[", "]",
    "{", "}", ",", ":", ";",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Class {
    Number,
    Name,
    /// A keyword or a symbol.
    Fixed,
    End,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'s> {
    pub class: Class,
    pub text: &'s str,
    pub place: Place,
}

/// The last token is always [`Class::End`].
pub fn tokenize(source: &str) -> Result<Vec<Token<'_>>> {
    let mut rest = source.strip_prefix('\u{feff}').unwrap_or(source);
    let (mut tokens, mut place) = (Vec::new(), Place { line: 1, column: 1 });
    while let Some(first) = rest.chars().next() {
        let run = |belongs: fn(char) -> bool| &rest[..rest.find(|c| !belongs(c)).unwrap_or(rest.len())];
        let (class, text) = match first {
            '#' => (None, run(|c| c != '\n' && c != '\r')),
            _ if rest.starts_with("\r\n") => (None, "\r\n"),
            _ if first.is_whitespace() => (None, &rest[..first.len_utf8()]),
            '0'..='9' => (Some(Class::Number), run(|c| c.is_ascii_digit())),
            _ if first.is_alphabetic() || first == '_' => {
                let word = run(|c| c.is_alphanumeric() || c == '_');
                (Some(if KEYWORDS.contains(&word) { Class::Fixed } else { Class::Name }), word)
            }
            _ => match SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
                Some(symbol) => (Some(Class::Fixed), symbol),
                None => return Err(place.error(format!("unexpected character {first:?}"))),
            },
        };
        tokens.extend(class.map(|class| Token { class, text, place }));
        place = match first {
            '\n' | '\r' => Place { line: place.line + 1, column: 1 },
            _ => Place { column: place.column + text.chars().count(), ..place },
        };
        rest = &rest[text.len()..];
    }
    tokens.push(Token { class: Class::End, text: "", place });
    Ok(tokens)
}
