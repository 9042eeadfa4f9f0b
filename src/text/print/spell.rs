//! Quotes and escapes.

/// A name as the text format writes it, after its sigil (`@`, `%` or `$`).
pub(crate) fn spell_name(sigil: u8, name: &[u8]) -> Vec<u8> {
    let mut spelling = Vec::with_capacity(name.len() + 1);
    push_name(&mut spelling, sigil, name);
    spelling
}

pub(super) fn push_name(out: &mut Vec<u8>, sigil: u8, name: &[u8]) {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_');
    out.push(sigil);
    if name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().all(is_plain) {
        out.extend_from_slice(name);
    } else {
        push_quoted(out, name);
    }
}

pub(super) fn push_quoted(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    for &byte in text {
        match byte {
            b'\\' => out.extend_from_slice(br"\\"),
            b' '..=b'~' if byte != b'"' => out.push(byte),
            _ => {
                out.push(b'\\');
                push_hex(out, byte.into(), 2);
            }
        }
    }
    out.push(b'"');
}

/// The lowest `digits` hexadecimal digits of `bits`.
pub(super) fn push_hex(out: &mut Vec<u8>, bits: u128, digits: u32) {
    out.extend((0..digits).rev().map(|place| b"0123456789ABCDEF"[(bits >> (4 * place)) as usize & 0xf]));
}

#[cfg(test)]
mod tests {
    use super::spell_name;

    #[test]
    fn a_name_is_quoted_only_when_it_must_be() {
        assert_eq!(spell_name(b'@', b"a.b-c_1"), b"@a.b-c_1");
        assert_eq!(spell_name(b'@', b"1st"), br#"@"1st""#);
        assert_eq!(spell_name(b'%', b"a b"), br#"%"a b""#);
        assert_eq!(spell_name(b'$', b"\"\\\n\xff"), br#"$"\22\\\0A\FF""#);
    }
}
