//! What inline and module assembly may do with symbols. Assembly is not parsed, so each answer errs on the safe side.

use ahash::AHashSet;
use memchr::memmem;

use crate::ir::{ConstKind, GlobalId, Module};

/// What targets put before a symbol, or before a private one.
const PREFIXES: [&[u8]; 6] = [b"", b"_", b".L", b"L", b"L_", b"l_"];

/// Directives that define a name, and fail on a second try.
const DEFINING_DIRECTIVES: [&str; 6] = [".macro", ".equiv", ".eqv", ".comm", ".lcomm", ".symver"];

fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.".contains(byte)
}

/// The globals whose names appear in assembly.
pub(crate) fn named_in_assembly(module: &Module) -> Vec<GlobalId> {
    let context = &module.context;
    let inline = context.constants.iter().filter_map(|constant| match &constant.kind {
        ConstKind::InlineAsm(asm) => Some(context.symbols.get(asm.code)),
        _ => None,
    });
    let mut text = inline.chain([context.module_asm.as_slice()]).collect::<Vec<_>>().join(&b'\n');
    if text.trim_ascii().is_empty() {
        return Vec::new();
    }
    // Inline assembly writes `$` twice.
    let undouble = |text: &mut Vec<u8>| text.dedup_by(|a, b| a == b && *a == b'$');
    undouble(&mut text);
    let words = text.split(|byte| !is_word_byte(byte));
    let symbols: AHashSet<&[u8]> =
        words.flat_map(|word| PREFIXES.iter().filter_map(|prefix| word.strip_prefix(*prefix))).collect();
    let is_named = |&global: &GlobalId| {
        let name = context.name_of(global);
        match name.strip_prefix(b"\x01").unwrap_or(name) {
            [] => false,
            word if word.iter().all(is_word_byte) => symbols.contains(word),
            unusual => {
                let mut unusual = unusual.to_vec();
                undouble(&mut unusual);
                memmem::find(&text, &unusual).is_some()
            }
        }
    };
    module.globals().filter(is_named).collect()
}

/// Whether a second copy of inline assembly may define a name again.
pub(crate) fn defines_symbol(code: &[u8]) -> bool {
    let ends_with_label = |before: &[u8]| {
        let length = before
            .iter()
            .rev()
            .take_while(|&byte| is_word_byte(byte) || *byte == b'$' || !byte.is_ascii())
            .count();
        let (rest, word) = before.split_at(before.len() - length);
        // Not `1:`, `%fs:`, `${0:h}`, `:lo12:`, or a label made unique by `${:uid}`.
        let is_named =
            !word.iter().all(u8::is_ascii_digit) && !rest.last().is_some_and(|byte| b"%{}:".contains(byte));
        is_named || before.ends_with(b"\"")
    };
    memchr::memchr_iter(b':', code).any(|colon| ends_with_label(code[..colon].trim_ascii_end()))
        || DEFINING_DIRECTIVES.iter().any(|directive| memmem::find(code, directive.as_bytes()).is_some())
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
}
