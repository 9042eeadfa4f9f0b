//! Reads the value of `--request`.

use fnspec::{Argument, Field, Request};
use itertools::Itertools;

const FORM: &str = "write `[NAME=]FUNCTION(ARGUMENT, ...)[:STATE,...]`";

/// Also reads the files that it names.
pub fn parse(text: &str) -> Result<Request, String> {
    let (head, rest) = text.split_once('(').ok_or(FORM)?;
    let (arguments, state) = rest.rsplit_once(')').ok_or(FORM)?;
    let (name, function) =
        head.split_once('=').map_or((None, head), |(name, function)| (Some(name), function));
    let symbol = |text: &str| text.trim().trim_start_matches(['@', '%']).to_owned();
    let mut request = Request::new(
        &symbol(function),
        &items(arguments).into_iter().map(argument).try_collect::<_, Vec<_>, _>()?,
    );
    request.name = name.map(symbol);
    if !state.trim().is_empty() {
        request.state = state.trim().strip_prefix(':').ok_or(FORM)?.split(',').map(symbol).collect();
    }
    Ok(request)
}

/// Splits at the commas that are outside braces.
fn items(list: &str) -> Vec<&str> {
    let mut depth = 0i32;
    let is_end = |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == ',' && depth == 0
    };
    list.split(is_end).map(str::trim).filter(|_| !list.trim().is_empty()).collect()
}

fn argument(text: &str) -> Result<Argument, String> {
    if text == "_" {
        Ok(Argument::Unknown)
    } else if let Some(name) = text.strip_prefix('@') {
        Ok(Argument::Function(name.to_owned()))
    } else if let Some(path) = text.strip_prefix("file:") {
        std::fs::read(path).map(Argument::Bytes).map_err(|error| format!("cannot read {path}: {error}"))
    } else if let Some(fields) = text.strip_prefix('{').and_then(|it| it.strip_suffix('}')) {
        items(fields).into_iter().map(field).try_collect().map(Argument::Record)
    } else {
        let float = || text.parse().ok().map(Argument::Float);
        integer(text).map(Argument::Int).or_else(float).ok_or(format!(
            "`{text}` is none of `_`, a number, `@FUNCTION`, `file:PATH` and `{{FIELD, ...}}`"
        ))
    }
}

fn field(text: &str) -> Result<Field, String> {
    let parsed = || {
        let (offset, rest) = text.split_once(':')?;
        let (offset, (ty, value)) = (offset.trim().parse().ok()?, rest.trim().split_once(' ')?);
        Some(match (ty, value.trim()) {
            ("ptr", value) => argument(value).map(|value| Field::pointer(offset, value)),
            ("float", value) => Ok(Field::f32(offset, value.parse().ok()?)),
            ("double", value) => Ok(Field::f64(offset, value.parse().ok()?)),
            (_, value) => Ok(Field::int(offset, ty.strip_prefix('i')?.parse().ok()?, integer(value)?)),
        })
    };
    parsed()
        .unwrap_or_else(|| Err(format!("`{text}` is no field; write `OFFSET: TYPE VALUE`, as in `8: i32 5`")))
}

fn integer(text: &str) -> Option<i128> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()
}
