//! Turns lines such as `again: push 3` into bytecode. `#` starts a comment.

use super::interpreter::MNEMONICS;

/// The result ends with `halt`, and each jump stays within it.
pub fn assemble(source: &str) -> Result<Vec<u8>, String> {
    let lines =
        source.trim_start_matches('\u{feff}').lines().map(|line| line.split('#').next().unwrap_or(line));
    let lines: Vec<_> = (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty()).collect();
    let position = |label: &str| {
        lines.iter().position(|(_, line)| line.split_once(':').is_some_and(|it| it.0.trim() == label))
    };
    let mut code = Vec::new();
    for (at, (number, line)) in lines.iter().enumerate() {
        let mut words = line.rsplit(':').next().unwrap_or(line).split_whitespace();
        let (name, operand) = (words.next().unwrap_or_default(), words.next().unwrap_or("0"));
        let opcode = MNEMONICS
            .iter()
            .position(|&it| it == name)
            .ok_or(format!("line {number}: `{name}` is no instruction"))?;
        let byte = match name {
            "jump" | "unless" => position(operand)
                .and_then(|to| i8::try_from(to as isize - at as isize - 1).ok())
                .map(|it| it as u8),
            _ => operand.parse().ok(),
        };
        code.extend([
            opcode as u8,
            byte.ok_or(format!("line {number}: `{operand}` is no byte, or no label nearby"))?,
        ]);
    }
    code.extend([0, 0]);
    Ok(code)
}
