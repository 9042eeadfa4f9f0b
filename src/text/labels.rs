//! The names of blocks, as `blockaddress` gives them, and those of values.

use super::lexer;
use crate::ir::{BlockId, Body, Const, ConstKind, Context, GlobalId, LocalName, Name, Type, Value};

fn name_of(context: &Context, body: &Body, block: BlockId) -> Option<Name> {
    match body[block].name {
        LocalName::Number(number) => Some(Name::Number(number)),
        LocalName::Text(spelling) => {
            let spelling = body.spelling(spelling);
            let quoted = spelling.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\""));
            Some(Name::Text(context.symbols.intern(&lexer::unescape(quoted.unwrap_or(spelling)))))
        }
        LocalName::None => None,
    }
}

pub(crate) fn has_name(context: &Context, body: &Body, block: BlockId, name: Name) -> bool {
    name_of(context, body, block) == Some(name)
}

/// The `blockaddress` of a block, if the module has one.
pub(crate) fn label_of(context: &Context, function: GlobalId, body: &Body, block: BlockId) -> Option<Const> {
    let block = name_of(context, body, block).filter(|_| body[block].address_taken)?;
    Some(
        context
            .constants
            .intern(context.pointer_to(Type::I8, 0), ConstKind::BlockAddress { function, block }),
    )
}

/// The parameters and results that have a name, alone or with a suffix such as `.1` or `.addr`.
pub(crate) fn values_named<'a>(body: &'a Body, name: &'a str) -> impl Iterator<Item = Value> + 'a {
    let params = (0..).zip(body.params()).map(|(position, param)| (Value::Param(position), param.name));
    let all = params.chain(body.insts().map(|(id, inst)| (Value::Inst(id), inst.name)));
    let has_it = move |own: LocalName| {
        let LocalName::Text(spelling) = own else { return false };
        let spelling = body.spelling(spelling);
        let bare = spelling.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(spelling);
        lexer::unescape(bare)
            .strip_prefix(name.as_bytes())
            .is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
    };
    all.filter(move |&(_, own)| has_it(own)).map(|(value, _)| value)
}
