//! The C library that small programs use, as glibc on x86-64 has it, in the "C" locale.
//!
//! Each file has a table of its functions. What C leaves undefined stops the run, and so does what
//! is not here: nothing is guessed.

mod call;
mod ctype;
mod float_text;
mod format;
mod heap;
mod math;
mod numbers;
mod printf;
mod process;
mod random;
mod scanf;
mod sort;
mod source;
mod stdio;
mod strings;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{Machine, Pointer, Step, Stop, Val};
use call::{Call, Reply};

const TABLES: &[&[Row]] = &[
    printf::FUNCTIONS,
    stdio::FUNCTIONS,
    heap::FUNCTIONS,
    strings::FUNCTIONS,
    process::FUNCTIONS,
    scanf::FUNCTIONS,
    numbers::FUNCTIONS,
    ctype::FUNCTIONS,
    sort::FUNCTIONS,
    random::FUNCTIONS,
    math::FUNCTIONS,
];

/// What the library remembers between calls. Its objects are allocated on first use.
#[derive(Default)]
pub(super) struct State {
    errno: Option<Pointer>,
    keeps_errno: bool,
    streams: stdio::Streams,
    tables: ctype::Tables,
    generator: random::Generator,
    /// Where `strtok` goes on.
    next_token: Option<Pointer>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Function {
    name: &'static str,
    row: &'static Row,
}

#[derive(Debug)]
struct Row {
    /// Separated by spaces.
    names: &'static str,
    parameters: usize,
    is_variadic: bool,
    body: fn(&mut Call<'_, '_>) -> Reply,
}

const fn fixed(names: &'static str, parameters: usize, body: fn(&mut Call<'_, '_>) -> Reply) -> Row {
    Row { names, parameters, is_variadic: false, body }
}

const fn variadic(names: &'static str, parameters: usize, body: fn(&mut Call<'_, '_>) -> Reply) -> Row {
    Row { names, parameters, is_variadic: true, body }
}

fn functions() -> impl Iterator<Item = Function> {
    let rows = TABLES.iter().copied().flatten();
    rows.flat_map(|row| row.names.split(' ').map(move |name| Function { name, row }))
}

pub(super) fn find(name: &[u8]) -> Option<Function> {
    static BY_NAME: LazyLock<BTreeMap<&[u8], Function>> =
        LazyLock::new(|| functions().map(|function| (function.name.as_bytes(), function)).collect());
    BY_NAME.get(name).copied()
}

pub(super) fn call(machine: &mut Machine<'_>, function: Function, args: &[Val]) -> Step<Option<Val>> {
    let Function { name, row } = function;
    let (wanted, given) = (row.parameters, args.len());
    if given < wanted || (given > wanted && !row.is_variadic) {
        let at_least = if row.is_variadic { "at least " } else { "" };
        let plural = if wanted == 1 { "" } else { "s" };
        return Err(Stop::undefined(format!(
            "`{name}` takes {at_least}{wanted} argument{plural}, not {given}"
        )));
    }
    (row.body)(&mut Call { machine, name, args })
}

/// The same for a math intrinsic, which leaves `errno` alone.
pub(super) fn call_without_errno(
    machine: &mut Machine<'_>,
    function: Function,
    args: &[Val],
) -> Step<Option<Val>> {
    machine.libc.keeps_errno = true;
    let result = call(machine, function, args);
    machine.libc.keeps_errno = false;
    result
}

/// The address of one of the library's variables.
pub(super) fn variable(machine: &mut Machine<'_>, name: &[u8]) -> Step<Option<Pointer>> {
    stdio::variable(machine, name)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    #[test]
    fn no_name_has_two_rows() {
        assert_eq!(super::functions().map(|function| function.name).duplicates().collect_vec(), [""; 0]);
    }
}
