//! What inline and module assembly may do with symbols. Assembly is not parsed, so each answer errs on the safe side.

use ahash::AHashSet;
use memchr::memmem;

use crate::ir::{ConstKind, Context, GlobalId, Module};

/// What targets put before a symbol, or before a private one.
const PREFIXES: [&[u8]; 6] = [b"", b"_", b".L", b"L", b"L_", b"l_"];

/// Directives that define a name, and fail on a second try.
const DEFINING_DIRECTIVES: [&str; 7] =
    [".macro", ".equiv", ".eqv", ".comm", ".lcomm", ".symver", ".zerofill"];

fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.".contains(byte)
}

/// The words of all the assembly in a module.
pub(crate) struct Assembly {
    symbols: AHashSet<Vec<u8>>,
    bytes: [bool; 256],
}

impl Assembly {
    pub(crate) fn new(context: &Context) -> Self {
        let inline = context.constants.iter().filter_map(|constant| match &constant.kind {
            ConstKind::InlineAsm(asm) => Some(context.symbols.get(asm.code)),
            _ => None,
        });
        let text = inline.chain([context.module_asm.as_slice()]).collect::<Vec<_>>().join(&b'\n');
        let mut bytes = [false; 256];
        for &byte in text.trim_ascii() {
            bytes[usize::from(byte)] = true;
        }
        let words = text.split(|byte| !is_word_byte(byte));
        let symbols = words.flat_map(|word| PREFIXES.iter().filter_map(|prefix| word.strip_prefix(*prefix)));
        Self { symbols: symbols.map(Vec::from).collect(), bytes }
    }

    /// Assemblers differ in which other bytes a name may hold, such as `$`. So a name that has any counts as
    /// appearing if each of its words and each such byte does, which takes one pass over the text for all names.
    pub(crate) fn names(&self, name: &[u8]) -> bool {
        let name = name.strip_prefix(b"\x01").unwrap_or(name);
        !name.is_empty()
            && name.iter().all(|&byte| self.bytes[usize::from(byte)])
            && name
                .split(|byte| !is_word_byte(byte))
                .all(|word| word.is_empty() || self.symbols.contains(word))
    }
}

/// The globals whose names appear in assembly.
pub(crate) fn named_in_assembly(module: &Module) -> Vec<GlobalId> {
    let (context, assembly) = (&module.context, Assembly::new(&module.context));
    module.globals().filter(|&global| assembly.names(context.name_of(global))).collect()
}

/// Whether a second copy of inline assembly may define a name again.
pub(crate) fn defines_symbol(code: &[u8]) -> bool {
    let code = with_operands_as_words(code);
    let ends_with_label = |before: &[u8]| {
        let length = before
            .iter()
            .rev()
            .take_while(|&byte| is_word_byte(byte) || [b'$', UNIQUE].contains(byte) || !byte.is_ascii())
            .count();
        let (rest, word) = before.split_at(before.len() - length);
        // Not `1:`, `%fs:` or `:lo12:`.
        let is_named = !word.iter().all(u8::is_ascii_digit)
            && !word.contains(&UNIQUE)
            && !rest.last().is_some_and(|byte| b"%:".contains(byte));
        is_named || before.ends_with(b"\"")
    };
    memchr::memchr_iter(b':', &code).any(|colon| ends_with_label(code[..colon].trim_ascii_end()))
        || DEFINING_DIRECTIVES.iter().any(|directive| memmem::find(&code, directive.as_bytes()).is_some())
}

/// Stands for `${:uid}`, which is another number in each copy.
const UNIQUE: u8 = 0;

/// The code in lower case, with a letter for each `${...}`, since that may become any part of a name.
fn with_operands_as_words(mut code: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(code.len());
    loop {
        let (byte, length) = match code {
            [] => return plain,
            [b'$', b'$', ..] => (b'$', 2),
            [b'$', b'{', b':', b'u', b'i', b'd', b'}', ..] => (UNIQUE, 7),
            [b'$', b'{', ..] => (b'x', memchr::memchr(b'}', code).map_or(code.len(), |end| end + 1)),
            [byte, ..] => (byte.to_ascii_lowercase(), 1),
        };
        plain.push(byte);
        code = &code[length..];
    }
}

#[cfg(test)]
mod tests {
    use super::defines_symbol;

    #[test]
    fn named_labels_are_told_from_other_colons() {
        for code in ["here: nop", "1: here : nop", "/* c */ there: nop", "\"a b\": nop", ".macro m\n.endm"] {
            assert!(defines_symbol(code.as_bytes()), "{code}");
        }
        for code in ["1: jmp 1b", "mov %fs:0, ${0:q}", "l${:uid}: nop", "add x0, x0, :lo12:sym", "nop"] {
            assert!(!defines_symbol(code.as_bytes()), "{code}");
        }
    }

    #[test]
    fn an_operand_may_be_any_part_of_a_label() {
        for code in
            ["p_${0:c}:", "p_${0:c}_end:", "${0:c}:", "p${0:c}1 :", "p$0:", "${:private}p:", "{p: nop}"]
        {
            assert!(defines_symbol(code.as_bytes()), "{code}");
        }
        for code in ["p_${0:c}_${:uid}:", "${:private}p${:uid}_end:", "mov ${0:k}, %gs:${1:c}"] {
            assert!(!defines_symbol(code.as_bytes()), "{code}");
        }
    }
}
