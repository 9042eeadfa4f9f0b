//! Reads the blocks and records of LLVM's bitstream.
//!
//! The reader of the `llvm-bitcode` crate refuses a field that has no bits, which LLVM writes for a module
//! whose variables all have its first type. So only the crate's cursor is used.

use std::ops::Range;

use llvm_bitcode::Cursor;

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

pub(super) struct Block<'a> {
    cursor: Cursor<'a>,
    /// The byte of the stream at which it ends.
    end: usize,
    /// Of the number that starts each entry.
    width: u8,
    abbreviations: Vec<Vec<Field>>,
}

pub(super) enum Entry<'a> {
    Block {
        id: u64,
        /// The bit of the stream at which `id` starts.
        id_at: usize,
        block: Block<'a>,
    },
    Record {
        /// The code, and then the operands.
        values: Vec<u64>,
        /// In the stream.
        blob: Range<usize>,
    },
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

impl<'a> Block<'a> {
    /// `stream` is what follows the magic number.
    pub fn top(stream: &'a [u8]) -> Self {
        Self::new(stream, stream.len(), 2)
    }

    fn new(bytes: &'a [u8], end: usize, width: u8) -> Self {
        Self { cursor: Cursor::new(bytes), end, width, abbreviations: Vec::new() }
    }

    pub fn is_at_end(&self) -> bool {
        self.cursor.is_at_end()
    }

    fn bit(&self) -> usize {
        8 * self.end - self.cursor.unconsumed_bit_len()
    }

    pub fn holds(&mut self, wanted: u64) -> Option<bool> {
        loop {
            match self.next()? {
                Entry::Block { id, .. } if id == wanted => return Some(true),
                Entry::End => return Some(false),
                Entry::Block { .. } | Entry::Record { .. } => {}
            }
        }
    }

    pub fn next(&mut self) -> Option<Entry<'a>> {
        loop {
            match self.scalar(Field::Fixed(self.width))? {
                0 => return Some(Entry::End),
                1 => {
                    let (id_at, id, width) = (self.bit(), self.vbr(8)?, self.vbr(4)?.try_into().ok()?);
                    self.cursor.align32().ok()?;
                    let words = self.cursor.read(32).ok()? as usize;
                    let bytes = self.cursor.read_bytes(words.checked_mul(4)?).ok()?;
                    return Some(Entry::Block { id, id_at, block: Block::new(bytes, self.bit() / 8, width) });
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
        let (mut values, mut blob, mut fields) = (Vec::new(), 0..0, fields.iter().copied());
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
                    let length = usize::try_from(self.vbr(6)?).ok()?;
                    self.cursor.align32().ok()?;
                    blob = self.bit() / 8..(self.bit() / 8).checked_add(length)?;
                    self.cursor.skip_bytes(length.checked_next_multiple_of(4)?).ok()?;
                }
                scalar => values.push(self.scalar(scalar)?),
            }
        }
        Some(Entry::Record { values, blob })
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
