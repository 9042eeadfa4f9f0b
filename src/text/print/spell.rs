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
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') & (*byte != b'"') & (*byte != b'\\');
    // Without an early exit, the test takes many bytes at a step.
    if text.iter().fold(true, |all, byte| all & is_plain(byte)) {
        out.extend_from_slice(text);
    } else {
        for byte in text {
            match *byte {
                _ if is_plain(byte) => out.push(*byte),
                b'\\' => out.extend_from_slice(br"\\"),
                _ => {
                    out.push(b'\\');
                    push_hex(out, (*byte).into(), 2);
                }
            }
        }
    }
    out.push(b'"');
}

/// The decimal digits of a number and how many there are, if that is at most eight.
#[inline]
pub(super) fn eight_digits(number: u32) -> Option<([u8; 8], usize)> {
    if number >= 100_000_000 {
        return None;
    }
    // Each step halves all the groups of digits at once. A multiplication and a shift stand for each division.
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | (twos - 10 * tens) << 8;
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    Some((((digits | u64::from_le_bytes([b'0'; 8])) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize))
}

/// The lowest `digits` hexadecimal digits of `bits`.
pub(super) fn push_hex(out: &mut Vec<u8>, bits: u128, digits: u32) {
    out.extend((0..digits).rev().map(|place| b"0123456789ABCDEF"[(bits >> (4 * place)) as usize & 0xf]));
}

#[cfg(test)]
mod tests {
    use super::{eight_digits, spell_name};

    #[test]
    fn numbers_of_up_to_eight_digits_are_spelled() {
        for number in (0..10_000).flat_map(|it| [it, it * 10_000, it * 10_001]) {
            let (digits, len) = eight_digits(number).unwrap();
            assert_eq!(digits[..len], *number.to_string().as_bytes());
        }
        assert_eq!(eight_digits(100_000_000), None);
    }

    #[test]
    fn a_name_is_quoted_only_when_it_must_be() {
        assert_eq!(spell_name(b'@', b"a.b-c_1"), b"@a.b-c_1");
        assert_eq!(spell_name(b'@', b"1st"), br#"@"1st""#);
        assert_eq!(spell_name(b'%', b"a b"), br#"%"a b""#);
        assert_eq!(spell_name(b'$', b"\"\\\n\xff"), br#"$"\22\\\0A\FF""#);
    }
}
