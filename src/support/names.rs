//! Symbol names as people write them: mangled or not, whole or in part.

use cpp_demangle::DemangleOptions;
use itertools::Itertools;
use wildmatch::WildMatch;

pub(crate) const MOST_SUGGESTIONS: usize = 5;
const LEAST_SIMILARITY: f64 = 0.6;

/// The C++ or Rust name behind a symbol.
pub(crate) fn demangle(symbol: &str) -> Option<String> {
    demangle_with(symbol, DemangleOptions::new())
}

fn demangle_with(symbol: &str, options: DemangleOptions) -> Option<String> {
    // Both demanglers accept more than this, and would read a C function named `f` as `float`.
    if !["_Z", "__Z", "_R", "__R"].iter().any(|prefix| symbol.starts_with(prefix)) {
        return None;
    }
    match rustc_demangle::try_demangle(symbol) {
        Ok(name) => Some(format!("{name:#}")),
        Err(_) => cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(&options).ok(),
    }
}

/// The symbol, its demangled form, that without its parameters, and that without template arguments.
fn spellings(symbol: &str) -> Vec<String> {
    let path = demangle_with(symbol, DemangleOptions::new().no_params().no_return_type());
    let bare = path.as_deref().map(without_arguments);
    [Some(symbol.to_owned()), demangle(symbol), path, bare].into_iter().flatten().dedup().collect()
}

/// `a::B<C>::f<D>`, and Rust's `<a::B<C> as Trait>::f::<D>`, become `a::B::f`.
fn without_arguments(path: &str) -> String {
    let (mut bare, mut rest) = (String::new(), path);
    if let Some((inside, after)) = split_brackets(path) {
        let ty = inside.split_once(" as ").map_or(inside, |(ty, _)| ty);
        bare += ty.split_once('<').map_or(ty, |(name, _)| name);
        rest = after;
    }
    while let Some(start) = rest.find('<') {
        bare += &rest[..start];
        rest = &rest[start..];
        let is_operator = ["operator", "operator<"].iter().any(|word| bare.rsplit("::").next() == Some(word));
        match split_brackets(rest).filter(|_| !is_operator) {
            Some((_, after)) => {
                bare.truncate(bare.trim_end_matches([':', ' ']).len());
                rest = after;
            }
            None => {
                bare.push('<');
                rest = &rest[1..];
            }
        }
    }
    bare + rest
}

/// What the `<` that starts `text` encloses, and what follows its `>`.
fn split_brackets(text: &str) -> Option<(&str, &str)> {
    let (text, mut depth) = (text.strip_prefix('<')?, 1usize);
    let (end, _) = text.match_indices(['<', '>']).find(|&(at, bracket)| {
        match bracket {
            "<" => depth += 1,
            _ if text[..at].ends_with('-') => {}
            _ => depth -= 1,
        }
        depth == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}

/// The positions of the symbols that `pattern` means. A symbol means only itself, since MSVC's hold
/// `?`. Failing that it is a demangled name, and failing that a glob.
pub(crate) fn select<S: AsRef<str>>(symbols: &[S], pattern: &str) -> Vec<usize> {
    let symbols = || symbols.iter().map(S::as_ref);
    if let Some(exact) = symbols().position(|symbol| symbol == pattern) {
        return vec![exact];
    }
    let pattern = pattern.strip_prefix('@').unwrap_or(pattern);
    let spelled = symbols().map(spellings).collect_vec();
    let matching = |is_match: &dyn Fn(&str) -> bool| {
        spelled.iter().positions(|spellings| spellings.iter().any(|it| is_match(it))).collect_vec()
    };
    let equal = matching(&|spelling| spelling == pattern);
    let glob = WildMatch::new(pattern);
    if equal.is_empty() { matching(&|spelling| glob.matches(spelling)) } else { equal }
}

/// The names that are nearest to one that selects nothing, best first.
pub(crate) fn suggest<S: AsRef<str>>(symbols: &[S], wanted: &str) -> Vec<String> {
    let wanted = wanted.to_lowercase();
    let scored = symbols.iter().filter_map(|symbol| {
        let shortest = spellings(symbol.as_ref()).pop()?;
        let lower = shortest.to_lowercase();
        let last_part = lower.rsplit("::").next()?;
        let similarity = |name| strsim::normalized_damerau_levenshtein(&wanted, name);
        let as_part = if wanted.len() >= 3 && lower.contains(&wanted) { LEAST_SIMILARITY } else { 0.0 };
        let score = similarity(&lower).max(similarity(last_part)).max(as_part);
        (score >= LEAST_SIMILARITY).then_some((score, shortest))
    });
    let best_first = scored.sorted_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    best_first.map(|(_, name)| name).unique().take(MOST_SUGGESTIONS).collect()
}

/// `text` in a form that cannot steer a terminal or start a line.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    const SYMBOLS: [&str; 5] = [
        "f",
        "_ZN2ns4sortIiEEvPT_i",
        "_ZN2ns4sortIlEEvPT_i",
        "_ZN4demo5apply17h0123456789abcdefE",
        "?f@@YAXXZ",
    ];

    #[test]
    fn every_spelling_selects_a_symbol() {
        assert_eq!(demangle("f"), None);
        assert_eq!(demangle(SYMBOLS[1]).unwrap(), "void ns::sort<int>(int*, int)");
        for (pattern, selected) in [
            ("f", &[0][..]),
            ("@f", &[0]),
            (SYMBOLS[2], &[2]),
            ("void ns::sort<int>(int*, int)", &[1]),
            ("ns::sort<long>", &[2]),
            ("ns::sort", &[1, 2]),
            ("demo::apply", &[3]),
            ("demo::*", &[3]),
            ("?f@@YAXXZ", &[4]),
            ("sort", &[]),
        ] {
            assert_eq!(select(&SYMBOLS, pattern), selected, "{pattern}");
        }
    }

    #[test]
    fn a_method_or_an_operator_keeps_its_name_without_arguments() {
        let symbols = [
            "_RNvMsa_NtCsgvbsrvnw3yD_9hashbrown3rawNtB5_13RawTableInner10find_inner",
            "_ZNK1AltEPFiiE",
            "_ZN1AlsEi",
        ];
        assert_eq!(select(&symbols, "hashbrown::raw::RawTableInner::find_inner"), [0]);
        assert_eq!(suggest(&symbols, "find_inner"), ["hashbrown::raw::RawTableInner::find_inner"]);
        assert!(select(&symbols, "A::operator").is_empty());
        for (path, bare) in [
            ("<a::B<C> as d::Trait<E>>::f::<fn() -> G>", "a::B::f"),
            ("a::f::<B>::{closure#0}", "a::f::{closure#0}"),
            ("A<int>::operator<< <long>", "A::operator<<"),
            ("A<int>::operator<=>", "A::operator<=>"),
            ("A<int>::operator->", "A::operator->"),
        ] {
            assert_eq!(without_arguments(path), bare);
        }
    }

    #[test]
    fn a_slip_or_a_part_of_a_name_gets_suggestions() {
        assert_eq!(suggest(&SYMBOLS, "sotr"), ["ns::sort"]);
        assert_eq!(suggest(&SYMBOLS, "Apply"), ["demo::apply"]);
        assert!(suggest(&SYMBOLS, "unrelated").is_empty());
    }
}
