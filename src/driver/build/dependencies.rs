//! Finds the files that a tool reads without their being its operands.

use std::path::PathBuf;

use memchr::memchr_iter;

/// The prerequisites of the one rule that clang's `-MD` writes. A name that this gets wrong is of no file,
/// and then the job is not cached.
pub fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let list = rule.split_once(':').map_or("", |(_, list)| list);
    // No name holds a null, so it can stand for an escaped space.
    let list = list.replace("\\\r\n", " ").replace("\\\n", " ").replace("\\ ", "\0");
    let unescape = |name: &str| name.replace('\0', " ").replace("\\#", "#").replace("$$", "$").into();
    list.split([' ', '\r', '\n']).filter(|name| !name.is_empty()).map(unescape).collect()
}

/// The files that clang's own command names: profiles, ignore lists, plug-ins, precompiled headers. Any word
/// is taken that names one, in whole or after a `=`, since a file too many costs only a miss.
pub fn files_among(words: &[String]) -> Vec<PathBuf> {
    let is_macro = |at: usize| at > 0 && words[at - 1] == "-D";
    let words = words.iter().enumerate().filter(|&(at, _)| !is_macro(at)).map(|(_, word)| word);
    let names =
        words.flat_map(|word| word.match_indices(['=', '@']).map(|(at, _)| &word[at + 1..]).chain([&**word]));
    names.map(PathBuf::from).filter(|path| path.is_file()).collect()
}

/// Whether clang's own command has it read modules, which lead to more that nothing lists.
pub fn reads_modules(words: &[String]) -> bool {
    words.iter().any(|word| {
        word == "-fmodules"
            || word.starts_with("-fmodule-file=")
            || word.starts_with("-fprebuilt-module-path=")
    })
}

/// Whether IR or assembly may have the assembler read a file.
pub fn assembler_reads_files(text: &[u8]) -> bool {
    memchr_iter(b'.', text).any(|dot| {
        let (before, after) = (&text[..dot], &text[dot + 1..]);
        let is_directive = |name: &[u8]| {
            after.split_at_checked(name.len()).is_some_and(|(word, rest)| {
                word.eq_ignore_ascii_case(name) && !rest.first().is_some_and(u8::is_ascii_alphanumeric)
            })
        };
        matches!(after.first(), Some(b'i' | b'I'))
            && (is_directive(b"incbin") || is_directive(b"include"))
            && !is_data(before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default())
    })
}

/// Whether the line is a variable or metadata in IR, where a directive is only a string of the program.
fn is_data(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'@' | b'!'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_gives_the_names_as_they_are_on_disk() {
        let names = prerequisites("x: a.c \\\n  /i/b\\ c\\#$$:.h d\te.h\n");
        assert_eq!(names, ["a.c", "/i/b c#$:.h", "d\te.h"].map(PathBuf::from));
    }

    #[test]
    fn a_file_is_found_wherever_a_flag_has_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let name = file.path().display();
        let words =
            [format!("{name}"), format!("-a=b={name}"), "-c=/".into(), "-D".into(), format!("M={name}")];
        assert_eq!(files_among(&words), [file.path(); 2]);
    }

    #[test]
    fn a_directive_counts_unless_it_is_data() {
        for text in
            [r#"module asm ".incbin \22f\22""#, "x\n\t.InClUdE \"f\"", r#"  call void asm ".incbin\09""#]
        {
            assert!(assembler_reads_files(text.as_bytes()), "{text}");
        }
        for text in [r#"@s = constant [8 x i8] c".include""#, "%f.included = add", "a.inc", "."] {
            assert!(!assembler_reads_files(text.as_bytes()), "{text}");
        }
    }
}
