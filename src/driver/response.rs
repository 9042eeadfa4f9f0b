//! Response files: `@FILE` stands for the words in the file.

use std::io::{self, ErrorKind};
use std::path::Path;

use super::files;

/// More than this must name each other in a circle.
const MAX_FILES: usize = 1000;

/// Reads those of one command line.
#[derive(Debug, Default)]
pub struct ResponseFiles {
    count: usize,
}

impl ResponseFiles {
    /// `None` unless `word` is `@` and the name of a file. As in clang, it then stands for itself.
    pub fn read(&mut self, word: &str) -> io::Result<Option<Vec<String>>> {
        let Some(name) = word.strip_prefix('@') else { return Ok(None) };
        let bytes = match files::read(Some(Path::new(name))) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other?,
        };
        self.count += 1;
        if self.count > MAX_FILES {
            return Err(io::Error::other("it leads back to itself"));
        }
        Ok(Some(split(str::from_utf8(&bytes).map_err(io::Error::other)?)))
    }
}

/// Splits as LLVM does. Unlike in a shell, `#` starts no comment, and a backslash escapes within any quotes.
fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote, mut letters) = (Vec::new(), None::<String>, None, text.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => word.get_or_insert_default().push(letters.next().unwrap_or(letter)),
            _ if quote == Some(letter) => quote = None,
            '"' | '\'' if quote.is_none() => {
                quote = Some(letter);
                word.get_or_insert_default();
            }
            ' ' | '\t' | '\r' | '\n' if quote.is_none() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.into_iter().chain(word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_response_file_splits_as_in_llvm() {
        assert_eq!(split("a\\ b\t'c \\' d'e\r\n#f \"\" \"g'\""), ["a b", "c ' de", "#f", "", "g'"]);
    }
}
