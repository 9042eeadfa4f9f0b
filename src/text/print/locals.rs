//! The names and numbers of a body's parameters, blocks and results.

use ahash::AHashMap;

use super::Printer;
use crate::ir::{BlockId, Body, InstId, LocalName, Type, Value};
use crate::support::{Slot, Table};

pub(super) struct Locals<'a> {
    pub(super) body: &'a Body,
    /// `None` to keep the numbers of the input.
    numbers: Option<Numbers<'a>>,
}

struct Numbers<'a> {
    params: Vec<u32>,
    blocks: Table<BlockId, u32>,
    insts: Table<InstId, u32>,
    given_names: Option<&'a GivenNames>,
}

/// Names for blocks that had only a number.
pub(super) type GivenNames = AHashMap<BlockId, String>;

impl<'a> Locals<'a> {
    pub(super) fn as_in_input(body: &'a Body) -> Self {
        Self { body, numbers: None }
    }

    /// Numbers whatever has no name, in program order and without gaps.
    pub(super) fn renumbered(body: &'a Body, given_names: Option<&'a GivenNames>) -> Self {
        let mut next = 0;
        let mut number = |name| {
            if let LocalName::Text(_) = name {
                return NAMED;
            }
            next += 1;
            next - 1
        };
        let params = body.params().iter().map(|param| number(param.name)).collect();
        let (mut blocks, mut insts) = (body.block_table(NAMED), body.inst_table(NAMED));
        for &block in body.blocks() {
            if !given_names.is_some_and(|names| names.contains_key(&block)) {
                blocks[block] = number(body[block].name);
            }
            for (id, inst) in body.insts_in(block) {
                if inst.ty != Type::VOID {
                    insts[id] = number(inst.name);
                }
            }
        }
        Self { body, numbers: Some(Numbers { params, blocks, insts, given_names }) }
    }

    /// The new number, unless the value has a name or keeps that of the input.
    #[inline]
    fn number(&self, value: Value) -> Option<u32> {
        let numbers = self.numbers.as_ref()?;
        let number = match value {
            Value::Inst(inst) => numbers.insts[inst],
            Value::Param(position) => numbers.params[position as usize],
            Value::Block(block) => numbers.blocks[block],
            Value::Const(_) => NAMED,
        };
        (number != NAMED).then_some(number)
    }

    /// What follows the `%`.
    pub(super) fn label(&self, value: Value) -> Label<'a> {
        if let Some(number) = self.number(value) {
            return Label::Number(number);
        }
        let body = self.body;
        let name = match value {
            Value::Inst(inst) => body[inst].name,
            Value::Param(position) => body.params()[position as usize].name,
            Value::Block(block) => match self.numbers.as_ref().and_then(|it| it.given_names?.get(&block)) {
                Some(name) => return Label::Text(name.as_bytes()),
                None => body[block].name,
            },
            Value::Const(_) => unreachable!("a constant is not a local"),
        };
        match name {
            LocalName::Text(spelling) => Label::Text(body.spelling(spelling)),
            LocalName::Number(number) => Label::Number(number),
            LocalName::None => Label::Made(match value {
                Value::Inst(inst) => inst.slot(),
                Value::Block(block) => block.slot(),
                Value::Param(position) => position as usize,
                Value::Const(_) => unreachable!("a constant is not a local"),
            }),
        }
    }
}

/// In place of a number, so that a use need not visit the definition to see that it has none.
const NAMED: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Label<'a> {
    Number(u32),
    Text(&'a [u8]),
    /// For messages: the input has no name for it.
    Made(usize),
}

/// Whether renumbering leaves the parameters as the input has them.
pub(super) fn params_keep_numbers(body: &Body) -> bool {
    let unnamed = body.params().iter().filter(|param| !matches!(param.name, LocalName::Text(_)));
    (0..).zip(unnamed).all(|(number, param)| param.name == LocalName::Number(number))
}

impl Printer<'_> {
    /// What follows the `%`.
    #[inline]
    pub(super) fn local(&mut self, locals: &Locals, value: Value) {
        match locals.number(value) {
            Some(number) => self.small_number(number),
            None => self.label(locals.label(value)),
        }
    }

    #[inline(never)]
    pub(super) fn label(&mut self, label: Label) {
        match label {
            Label::Number(number) => self.small_number(number),
            Label::Made(slot) => {
                self.put("new.");
                self.number(slot);
            }
            // `1st:` is a label, but `%1st` is not a name.
            Label::Text(text @ [b'0'..=b'9', ..]) => super::spell::push_quoted(&mut self.out, text),
            Label::Text(text) => self.out.extend_from_slice(text),
        }
    }

    pub(super) fn value(&mut self, locals: &Locals, value: Value) {
        if let Value::Const(constant) = value {
            return self.constant(constant);
        }
        self.put("%");
        self.local(locals, value);
    }

    pub(super) fn typed_value(&mut self, locals: &Locals, value: Value) {
        if let Value::Const(constant) = value {
            return self.typed_constant(constant);
        }
        self.ty(locals.body.type_of(self.context, value));
        self.put(" %");
        self.local(locals, value);
    }

    pub(super) fn typed_values(&mut self, locals: &Locals, values: &[Value]) {
        self.list(values, |printer, &value| printer.typed_value(locals, value));
    }
}
