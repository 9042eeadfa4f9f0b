//! The numbers that other text can name, and that differ between the input and the output.
//!
//! Those are the numbers of globals, and of blocks in a `blockaddress`. Most modules change none.

use std::borrow::Cow;

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::locals::{GivenNames, Label, Locals};
use crate::ir::{BlockId, Body, ConstKind, Context, GlobalId, LocalName, Module, Name, Value};
use crate::text::lexer::{Lexer, Token, TokenKind};

#[derive(Debug, Default)]
pub(super) struct Renaming {
    globals: AHashMap<u32, u32>,
    /// What follows the `%` in the output, by function and number in the input.
    blocks: AHashMap<(GlobalId, u32), String>,
    given_names: AHashMap<GlobalId, GivenNames>,
}

impl Renaming {
    /// `is_reprinted` says which bodies are printed anew, besides those that get [`Self::given_names`].
    pub(super) fn new(module: &Module, is_reprinted: impl Fn(&Body) -> bool) -> Self {
        let mut renaming = Self::default();
        if module.number_vacated {
            renaming.close_gaps(module);
        }
        let addressed =
            module.functions().filter(|(_, body)| addressed_blocks(body).next().is_some()).collect_vec();
        if addressed.is_empty() {
            return renaming;
        }
        let addressed_late = addressed_after_definition(module);
        for (function, body) in addressed {
            if addressed_late.contains(&function) {
                renaming.name_blocks(function, body);
            } else if is_reprinted(body) {
                renaming.renumber_blocks(function, body);
            }
        }
        renaming
    }

    fn close_gaps(&mut self, module: &Module) {
        let numbers = module.globals().filter_map(|id| match module.context[id].name {
            Name::Number(number) => Some(number),
            Name::Text(_) => None,
        });
        self.globals = numbers.zip(0..).filter(|(old, new)| old != new).collect();
    }

    fn renumber_blocks(&mut self, function: GlobalId, body: &Body) {
        let locals = Locals::renumbered(body, None);
        for (block, old) in addressed_blocks(body) {
            if let Label::Number(new) = locals.label(Value::Block(block))
                && new != old
            {
                self.blocks.insert((function, old), new.to_string());
            }
        }
    }

    fn name_blocks(&mut self, function: GlobalId, body: &Body) {
        let names = (body.params().iter().map(|param| param.name))
            .chain(body.blocks().iter().map(|&block| body[block].name))
            .chain(body.insts().map(|(_, inst)| inst.name));
        let taken: AHashSet<_> = names
            .filter_map(|name| match name {
                LocalName::Text(spelling) => Some(match body.spelling(spelling) {
                    [b'"', quoted @ .., b'"'] => crate::text::lexer::unescape(quoted),
                    bare => Cow::Borrowed(bare),
                }),
                _ => None,
            })
            .collect();
        let free = (0u64..).map(|n| format!("addressed.{n}")).filter(|name| !taken.contains(name.as_bytes()));
        for ((block, old), name) in addressed_blocks(body).zip(free) {
            self.blocks.insert((function, old), name.clone());
            self.given_names.entry(function).or_default().insert(block, name);
        }
    }

    /// The new number of a global, if it has one.
    pub(super) fn global(&self, number: u32) -> Option<u32> {
        self.globals.get(&number).copied()
    }

    /// The new label of a block whose address is taken, if it has one.
    pub(super) fn block(&self, function: GlobalId, number: u32) -> Option<&str> {
        self.blocks.get(&(function, number)).map(String::as_str)
    }

    /// If there are any, the function must be printed anew with them.
    pub(super) fn given_names(&self, function: GlobalId) -> Option<&GivenNames> {
        self.given_names.get(&function)
    }

    /// Text of the input, with the names of the output.
    #[inline]
    pub(super) fn apply<'t>(&self, context: &Context, text: &'t [u8]) -> Cow<'t, [u8]> {
        let is_needed = if self.globals.is_empty() {
            // Setting up a search costs more than most texts take to look through.
            let find = || memchr::memmem::find(text, b"blockaddress");
            !self.blocks.is_empty() && memchr::memchr(b'@', text).and_then(|_| find()).is_some()
        } else {
            memchr::memchr(b'@', text).is_some()
        };
        if is_needed { Cow::Owned(self.rewrite(context, text)) } else { Cow::Borrowed(text) }
    }

    fn rewrite(&self, context: &Context, text: &[u8]) -> Vec<u8> {
        let (mut out, mut copied) = (Vec::with_capacity(text.len()), 0);
        let mut replace = |token: Token, label: &str| {
            out.extend_from_slice(&text[copied..=token.start as usize]);
            out.extend_from_slice(label.as_bytes());
            copied = token.end as usize;
        };
        let mut lexer = Lexer::new(text);
        // The block of the `blockaddress` that is being read.
        let mut upcoming = None;
        while let Some(token) = lexer.next() {
            match token.kind {
                TokenKind::GlobalNumber => {
                    if let Some(new) = token.number(text).and_then(|old| self.global(old)) {
                        replace(token, itoa::Buffer::new().format(new));
                    }
                }
                TokenKind::Word if token.text(text) == b"blockaddress" => {
                    upcoming = self.block_ahead(context, text, lexer.clone());
                }
                TokenKind::LocalNumber => {
                    if let Some(label) = upcoming.take() {
                        replace(token, label);
                    }
                }
                _ => {}
            }
        }
        out.extend_from_slice(&text[copied..]);
        out
    }

    /// The new label of the block in the `(@function, %block)` that `lexer` is about to read.
    fn block_ahead(&self, context: &Context, text: &[u8], mut lexer: Lexer) -> Option<&str> {
        let [_, function, _, block] = lexer.next_array()?;
        let function = match function.kind {
            TokenKind::GlobalNumber => context.find_global(Name::Number(function.number(text)?)),
            _ => context.global_named(&function.content(text)),
        };
        self.block(function?, block.number(text)?)
    }
}

/// The blocks that a `blockaddress` names by number.
fn addressed_blocks(body: &Body) -> impl Iterator<Item = (BlockId, u32)> {
    body.blocks().iter().filter_map(|&block| match body[block].name {
        LocalName::Number(number) if body[block].address_taken => Some((block, number)),
        _ => None,
    })
}

/// The functions whose blocks a pass has named by number further down the file.
///
/// LLVM forgets the numbers in a function at its end, so these blocks need names.
fn addressed_after_definition(module: &Module) -> AHashSet<GlobalId> {
    let context = &module.context;
    let (mut ended, mut late) = (context.global_set(), AHashSet::new());
    let (mut any_ended, mut pending) = (false, Vec::new());
    for id in module.globals() {
        let body = module.bodies.get(id);
        if any_ended && context[id].source.is_none() {
            pending.extend(context[id].constants());
        }
        if let Some(body) = body.filter(|body| any_ended && body.source().is_none()) {
            pending.extend(body.insts().flat_map(|(_, inst)| &inst.operands).filter_map(|v| v.as_const()));
        }
        while let Some(constant) = pending.pop() {
            match *context.constants.kind(constant) {
                ConstKind::BlockAddress { function, block: Name::Number(_) } if ended.contains(function) => {
                    late.insert(function);
                }
                _ => pending.extend(context.constants.parts(constant)),
            }
        }
        if body.is_some_and(|body| addressed_blocks(body).next().is_some()) {
            any_ended = true;
            ended.insert(id);
        }
    }
    late
}

#[cfg(test)]
mod tests {
    use crate::ir::{Module, Value};

    #[test]
    fn a_block_whose_address_moves_below_its_function_gets_a_free_name() {
        let mut module = Module::parse(
            "@target = constant ptr blockaddress(@f, %1)
define void @f(ptr %addressed.0) {
  indirectbr ptr %addressed.0, [label %1]
1:
  ret void
}
define ptr @g() { ret ptr null }",
        )
        .unwrap();
        let [target, g] = ["target", "g"].map(|name| module.context.global_named(name.as_bytes()).unwrap());
        let address = module.context[target].as_variable().unwrap().initializer;
        module.bodies[g].replace_operands(|_| address.map(Value::Const));
        let expected = "@target = constant ptr blockaddress(@f, %addressed.1)
define void @f(ptr %addressed.0) {
  indirectbr ptr %addressed.0, [label %addressed.1]

addressed.1:
  ret void
}
define ptr @g() {
  ret ptr blockaddress(@f, %addressed.1)
}";
        assert_eq!(module.to_string(), expected);
    }
}
