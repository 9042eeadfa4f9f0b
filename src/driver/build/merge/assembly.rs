//! The names in a module's assembly. When modules merge, `llvm-link` renames a local symbol but not the
//! assembly that names it, and all the assembly comes to share one table of labels and macros.

use super::symbols::Names;

/// Each defines its first operand.
const DEFINING: [&str; 8] = [".set", ".equ", ".equiv", ".eqv", ".macro", ".comm", ".lcomm", ".symver"];
const EXPORTING: [&str; 4] = [".globl", ".global", ".weak", ".comm"];

const STATELESS: [&str; 9] =
    ["", ".globl", ".global", ".weak", ".hidden", ".protected", ".symver", ".set", ".ident"];

/// Assembly is not fully parsed, so each set may hold too much.
#[derive(Debug, Default)]
pub struct Assembly {
    /// The words of its operands.
    pub mentioned: Names,
    pub defined: Names,
    /// The names that it means in a sense of its own: the local symbols that it defines or mentions.
    pub private: Names,
    /// Whether that at the top level does more than name symbols, and so depends on the section and the syntax
    /// that the assembly before it has chosen.
    pub has_state: bool,
}

impl Assembly {
    pub(super) fn read<'a>(
        top_level: &'a [u8],
        inline: impl Iterator<Item = &'a [u8]>,
        locals: &Names,
    ) -> Self {
        let (mut assembly, mut exported) = (Self::default(), Names::new());
        for statement in inline.chain([top_level]).flat_map(statements) {
            assembly.read_statement(&statement, &mut exported);
        }
        let is_stateless =
            |it: &String| STATELESS.contains(&it.split_whitespace().next().unwrap_or_default());
        assembly.has_state = !statements(top_level).iter().all(is_stateless);
        let own = assembly.defined.difference(&exported).chain(assembly.mentioned.intersection(locals));
        assembly.private = own.cloned().collect();
        assembly
    }

    fn read_statement(&mut self, statement: &str, exported: &mut Names) {
        let mut rest = statement.trim();
        while let Some((label, after)) = split_label(rest) {
            // A number may be defined again, and `${:uid}` differs in each copy.
            if !label.bytes().all(|byte| byte.is_ascii_digit()) && !label.contains("${:uid}") {
                self.defined.extend(spellings(label));
            }
            rest = after.trim_start();
        }
        let (first, operands) = rest.split_once([' ', '\t', '=']).unwrap_or((rest, ""));
        if rest[first.len()..].trim_start().starts_with('=') {
            self.defined.extend(spellings(first));
        }
        if DEFINING.contains(&first) {
            self.defined.extend(words(operands).take(1).flat_map(spellings));
        }
        if EXPORTING.contains(&first) {
            exported.extend(words(operands).flat_map(spellings));
        }
        self.mentioned.extend(words(operands).flat_map(spellings));
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.mentioned.extend(other.mentioned.iter().cloned());
        self.defined.extend(other.defined.iter().cloned());
        self.private.extend(other.private.iter().cloned());
        self.has_state |= other.has_state;
    }
}

/// Without comments. On some targets `#` also starts an operand, but then no space follows it.
fn statements(text: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(text).replace("$$", "$");
    let lines = text
        .lines()
        .map(|line| ["# ", "//"].iter().fold(line, |line, mark| line.split(mark).next().unwrap_or(line)));
    lines.flat_map(|line| line.split(';')).map(str::to_owned).collect()
}

/// A label may hold an operand, such as `${0:c}`, which has a colon of its own.
fn split_label(statement: &str) -> Option<(&str, &str)> {
    let is_in_operand = |before: &str| before.rfind('{') > before.rfind('}');
    let (colon, _) = statement.match_indices(':').find(|&(at, _)| !is_in_operand(&statement[..at]))?;
    let label = statement[..colon].trim_end();
    (!label.is_empty() && !label.contains([' ', '\t', '%'])).then(|| (label, &statement[colon + 1..]))
}

fn words(operands: &str) -> impl Iterator<Item = &str> {
    let is_letter = |letter: char| letter.is_alphanumeric() || "_.$".contains(letter);
    // An immediate operand starts with `$`.
    let words = operands.split(move |letter| !is_letter(letter)).map(|word| word.trim_start_matches('$'));
    words.filter(|word| word.starts_with(|letter: char| !letter.is_ascii_digit()))
}

/// Some targets put `_` before each symbol.
fn spellings(word: &str) -> impl Iterator<Item = Vec<u8>> {
    [word].into_iter().chain(word.strip_prefix('_')).map(|name| name.trim_matches('"').into())
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn local_labels_macros_and_mentioned_statics_are_private() {
        let text = ".globl api\napi: here : movl value(%rip), $0; 1: add $$other, %fs:0\n\
                    .macro twice x\nsize = 4\nl${:uid}: probe_${0:c}: nop # is unused";
        let locals = ["value", "add", "unused"].map(Into::into).into();
        let assembly = Assembly::read(b".globl other", [text.as_bytes()].into_iter(), &locals);
        let private = assembly.private.iter().map(|name| name.escape_ascii()).join(" ");
        assert_eq!(private, "here probe_${0:c} size twice value");
        assert!(!assembly.has_state);
        assert!(assembly.defined.contains(&b"api"[..]) && assembly.mentioned.contains(&b"other"[..]));
    }
}
