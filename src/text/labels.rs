//! The names of blocks, as `blockaddress` gives them.

use super::lexer;
use crate::ir::{BlockId, Body, Const, ConstKind, Context, GlobalId, LocalName, Name, Type};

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
