//! Reads from bitcode who wrote it, and whether it is for ThinLTO.
//!
//! The reader of the `llvm-bitcode` crate refuses a field that has no bits, which LLVM writes for a module
//! whose variables all have its first type. So only the crate's cursor is used.

use llvm_bitcode::Cursor;

const MODULE_BLOCK: u64 = 8;
const IDENTIFICATION_BLOCK: u64 = 13;
const THIN_SUMMARY_BLOCK: u64 = 20;
const STRING_TABLE_BLOCK: u64 = 23;

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Ir {
    /// The major version of the LLVM that wrote it, if it says.
    pub producer: Option<u32>,
    pub is_thin: bool,
}

struct Block<'a> {
    cursor: Cursor<'a>,
    /// Of the number that starts each entry.
    width: u8,
    abbreviations: Vec<Vec<Field>>,
}

enum Entry<'a> {
    Block {
        id: u64,
        block: Block<'a>,
    },
    /// The code, and then the operands.
    Record(Vec<u64>),
    End,
}

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u8),
    Variable(u8),
    /// Of the field that follows.
    Array,
    Char6,
    Blob,
}

impl Ir {
    /// `stream` is what follows the magic number. `None` if it is damaged.
    pub(super) fn read(stream: &[u8]) -> Option<Self> {
        let (mut ir, mut top) = (Self::default(), Block::new(stream, 2));
        loop {
            let Entry::Block { id, mut block } = top.next()? else { return None };
            match id {
                IDENTIFICATION_BLOCK => {
                    let Entry::Record(record) = block.next()? else { return None };
                    let name: String = record.iter().skip(1).map(|&letter| letter as u8 as char).collect();
                    ir.producer = name.strip_prefix("LLVM").and_then(|it| it.split('.').next()?.parse().ok());
                }
                MODULE_BLOCK => ir.is_thin |= block.holds(THIN_SUMMARY_BLOCK)?,
                _ => {}
            }
            // The table follows the last module, and padding may follow it.
            if id == STRING_TABLE_BLOCK || top.cursor.is_at_end() {
                return Some(ir);
            }
        }
    }
}

impl<'a> Block<'a> {
    fn new(bytes: &'a [u8], width: u8) -> Self {
        Self { cursor: Cursor::new(bytes), width, abbreviations: Vec::new() }
    }

    fn holds(&mut self, wanted: u64) -> Option<bool> {
        loop {
            match self.next()? {
                Entry::Block { id, .. } if id == wanted => return Some(true),
                Entry::End => return Some(false),
                Entry::Block { .. } | Entry::Record(_) => {}
            }
        }
    }

    fn next(&mut self) -> Option<Entry<'a>> {
        loop {
            match self.scalar(Field::Fixed(self.width))? {
                0 => return Some(Entry::End),
                1 => {
                    let (id, width) = (self.vbr(8)?, self.vbr(4)?.try_into().ok()?);
                    self.cursor.align32().ok()?;
                    let words = self.cursor.read(32).ok()? as usize;
                    let block = Block::new(self.cursor.read_bytes(words.checked_mul(4)?).ok()?, width);
                    return Some(Entry::Block { id, block });
                }
                2 => {
                    let fields = (0..self.vbr(5)?).map(|_| self.field()).collect::<Option<_>>()?;
                    self.abbreviations.push(fields);
                }
                3 => return self.record(&[Field::Variable(6), Field::Array, Field::Variable(6)]),
                number => return self.record(&self.abbreviations.get(number as usize - 4)?.clone()),
            }
        }
    }

    fn field(&mut self) -> Option<Field> {
        if self.cursor.read(1).ok()? == 1 {
            return self.vbr(8).map(Field::Literal);
        }
        match self.cursor.read(3).ok()? {
            1 => self.vbr(5)?.try_into().ok().map(Field::Fixed),
            2 => self.vbr(5)?.try_into().ok().map(Field::Variable),
            3 => Some(Field::Array),
            4 => Some(Field::Char6),
            5 => Some(Field::Blob),
            _ => None,
        }
    }

    fn record(&mut self, fields: &[Field]) -> Option<Entry<'a>> {
        let (mut values, mut fields) = (Vec::new(), fields.iter().copied());
        while let Some(field) = fields.next() {
            match field {
                Field::Array => {
                    let (length, element) = (self.vbr(6)?, fields.next()?);
                    // A damaged length must not ask for more than the block could hold.
                    for _ in 0..length.min(self.cursor.unconsumed_bit_len() as u64) {
                        values.push(self.scalar(element)?);
                    }
                }
                Field::Blob => {
                    let length = usize::try_from(self.vbr(6)?).ok()?.checked_next_multiple_of(4)?;
                    self.cursor.align32().and_then(|()| self.cursor.skip_bytes(length)).ok()?;
                }
                scalar => values.push(self.scalar(scalar)?),
            }
        }
        Some(Entry::Record(values))
    }

    fn scalar(&mut self, field: Field) -> Option<u64> {
        match field {
            Field::Literal(value) => Some(value),
            Field::Fixed(0) | Field::Variable(0) => Some(0),
            Field::Fixed(width) => self.cursor.read(width).ok(),
            Field::Variable(width) => self.vbr(width),
            Field::Char6 => Some(CHAR6[self.cursor.read(6).ok()? as usize].into()),
            Field::Array | Field::Blob => None,
        }
    }

    fn vbr(&mut self, width: u8) -> Option<u64> {
        self.cursor.read_vbr(width).ok()
    }
}
