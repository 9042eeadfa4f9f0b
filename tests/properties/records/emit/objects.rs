//! The addresses within a record, and how records are made and copied.

use super::rights::{LASTING, Rights};
use super::{Emitter, Value, effect, value};
use crate::records::model::*;

/// The fields of a record. `other` may be null, and `next` may not.
const CODE: usize = 0;
const BOXED: usize = 1;
pub const TABLE: usize = 2;
pub const NEXT: usize = 3;
pub const OTHER: usize = 4;
const DATA: usize = 5;

const HEAD_BYTES: usize = 24;

/// What a new record starts with.
struct Contents {
    code: Value,
    boxed: String,
    table: String,
    next: Value,
    long: Value,
    int: String,
}

impl Contents {
    fn as_arguments(&self) -> String {
        let Self { code, boxed, table, next, long, int } = self;
        format!("CODE {code}, i64 {boxed}, %table* {table}, %record* {next}, i64 {long}, i32 {int}")
    }
}

impl Emitter<'_> {
    pub(super) fn field(&mut self, record: &Value, index: usize) -> String {
        self.member(record, &format!("i32 {index}"))
    }

    fn member(&mut self, record: &Value, path: &str) -> String {
        value!(self, "getelementptr inbounds %record, %record* {record}, i32 0, {path}")
    }

    fn bytes(&mut self, record: &Value, start: usize) -> String {
        let bytes = self.cast(&record.text, "%record", "i8");
        if start == 0 { bytes } else { value!(self, "getelementptr inbounds i8, i8* {bytes}, i64 {start}") }
    }

    pub(super) fn data_bytes(&mut self, record: &Value, start: usize) -> String {
        if start > 0 {
            return self.bytes(record, RECORD_BYTES - DATA_BYTES + start);
        }
        let data = self.field(record, DATA);
        self.cast(&data, "%data", "i8")
    }

    /// The address of an integer, and its width.
    pub(super) fn place(&mut self, record: &Value, place: Place, index: &Node) -> (String, usize) {
        let mut masked = |mask: u8| {
            let index = self.expr(index);
            value!(self, "and i64 {index}, {mask}")
        };
        match place {
            Place::Member(index) => {
                (self.member(record, &format!("i32 {DATA}, i32 {index}")), MEMBER_BITS[index])
            }
            Place::Interior => self.place(record, Place::Member(1), index),
            Place::Indexed => {
                let path = format!("i32 {DATA}, i32 {}, i64 {}", MEMBER_BITS.len(), masked(1));
                (self.member(record, &path), 32)
            }
            Place::IndexedByte => {
                let (index, data) = (masked(15), self.data_bytes(record, 0));
                (value!(self, "getelementptr i8, i8* {data}, i64 {index}"), 8)
            }
            Place::Bytes { start, length } => {
                let address = self.data_bytes(record, start);
                (self.cast(&address, "i8", &format!("i{}", 8 * length)), 8 * length)
            }
        }
    }

    pub(super) fn code_slot(&mut self, record: &Value, slot: Slot) -> String {
        let (table, index) = match slot {
            // With opaque pointers, this is the address of the record itself.
            Slot::Code => return self.cast(&record.text, "%record", "CODE"),
            Slot::Boxed => return self.field(record, BOXED),
            Slot::Table(table, index) => (format!("@table{table}"), index),
            Slot::Virtual(index) => {
                let address = self.field(record, TABLE);
                (self.load("%table*", &address), index)
            }
        };
        value!(self, "getelementptr inbounds %table, %table* {table}, i32 0, i32 {index}")
    }

    fn size_of(&self, ty: &str, bytes: usize) -> String {
        if self.program.symbolic_sizes && ty.starts_with('%') {
            return format!("ptrtoint ({ty}* getelementptr ({ty}, {ty}* null, i32 1) to i64)");
        }
        bytes.to_string()
    }

    pub(super) fn copy(&mut self, target: &Value, source: &Value, part: Part, means: Means) {
        let could_dangle = source.rights.highest > target.rights.lowest;
        let part =
            if could_dangle && matches!(part, Part::Whole | Part::Halves(_)) { Part::Head } else { part };
        self.note_kind("copy", part);
        self.note_kind("copy by", means);
        if source.text.starts_with("@g") {
            self.note("copy from a global");
        }
        let data = RECORD_BYTES - DATA_BYTES;
        // Each piece has its two offsets, its length, and a type of that length.
        let pieces = match part {
            Part::Whole => vec![(0, 0, RECORD_BYTES, "%record".into())],
            Part::Halves(cut) => {
                vec![(0, 0, cut, String::new()), (cut, cut, RECORD_BYTES - cut, String::new())]
            }
            Part::Head => vec![(0, 0, HEAD_BYTES, "%head".into())],
            Part::Data => vec![(data, data, DATA_BYTES, "%data".into())],
            Part::Bytes { to, from, length } => {
                vec![(data + to, data + from, length, format!("i{}", 8 * length))]
            }
        };
        for (to, from, length, ty) in pieces {
            // The two may be one record, and `memcpy` allows only a complete overlap.
            let name = if means == Means::Memcpy && to == from { "memcpy" } else { "memmove" };
            let (to, from) = (self.bytes(target, to), self.bytes(source, from));
            if means == Means::LoadAndStore && !ty.is_empty() {
                let (to, from) = (self.cast(&to, "i8", &ty), self.cast(&from, "i8", &ty));
                let whole = value!(self, "load {ty}, {ty}* {from}, align 1");
                effect!(self, "store {ty} {whole}, {ty}* {to}, align 1");
            } else {
                let length = self.size_of(&ty, length);
                effect!(
                    self,
                    "call void @llvm.{name}.p0i8.p0i8.i64(i8* {to}, i8* {from}, i64 {length}, i1 false)"
                );
            }
        }
    }

    pub(super) fn create(&mut self, mut object: Object, args: &[Node]) {
        match object.storage {
            Storage::Constructor => (object.shape, object.setup) = (Shape::Alone, Setup::Callee),
            Storage::Calloc => object.setup = Setup::Zeroed,
            Storage::LateStack => object.is_scoped = false,
            _ => {}
        }
        let is_on_stack = matches!(object.storage, Storage::Stack | Storage::LateStack);
        self.note_object(object, is_on_stack);
        let unscoped = if is_on_stack { self.frame.stack_level } else { LASTING };
        let level = if object.is_scoped { self.frame.level } else { unscoped };
        let is_stored = object.setup != Setup::Copied;
        let [code, boxed, long, int] = [0, 1, 3, 4].map(|index| self.expr(&args[index]));
        let contents = Contents {
            code,
            boxed: value!(self, "ptrtoint CODE {boxed} to i64"),
            table: format!("@table{}", object.table),
            next: self.fitted(
                &args[2],
                Rights { may_write: is_stored, may_capture: is_stored, ..Rights::up_to(level) },
            ),
            long,
            int: self.resize(&int.text, 64, 32),
        };
        let (ty, bytes, indices) = match object.shape {
            Shape::Alone => ("%record", RECORD_BYTES, 0..1),
            Shape::Wrapped => ("%wrapped", 8 + RECORD_BYTES, 1..2),
            Shape::Twins(_) => ("%twins", 2 * RECORD_BYTES, 0..2),
        };
        let record_in = |it: &mut Self, whole: &str, index: usize| {
            let inner = format!("getelementptr inbounds {ty}, {ty}* {whole}, i32 0, i32 {index}");
            let text = if object.shape == Shape::Alone { whole.into() } else { value!(it, "{inner}") };
            Value { text, rights: Rights::at(level) }
        };

        let mut whole = self.allocate(object, ty, bytes, &contents);
        for index in indices.clone().filter(|_| object.storage != Storage::Constructor) {
            let record = record_in(self, &whole, index);
            self.set_up(&record, object, &contents);
        }
        if object.storage == Storage::Realloc {
            let old = self.cast(&whole, ty, "i8");
            whole = self.checked(&format!("call i8* @realloc(i8* {old}, i64 {})", 4 * bytes), "i8", ty);
        }
        if object.is_scoped && !is_on_stack {
            let start = self.cast(&whole, ty, "i8");
            self.frame.endings.push(format!("call void @free(i8* {start})"));
        }
        let mut record = record_in(self, &whole, indices.end - 1);
        if let Shape::Twins(second) = object.shape {
            self.bind(second, record.clone());
            let (first, index) = (record_in(self, &whole, 0), value!(self, "and i64 {}, 1", contents.long));
            record.text = value!(self, "getelementptr inbounds %record, %record* {first}, i64 {index}");
        }
        self.bind(object.id, record);
    }

    fn note_object(&mut self, object: Object, is_on_stack: bool) {
        self.note_kind("storage", object.storage);
        self.note_kind("shape", object.shape);
        self.note_kind("set up by", object.setup);
        if object.is_scoped {
            self.note(if is_on_stack { "lifetime markers" } else { "free" });
        }
        if self.frame.repeats > 1 && object.storage != Storage::Stack {
            self.note("allocation in a loop");
        }
    }

    fn allocate(&mut self, object: Object, ty: &str, bytes: usize, contents: &Contents) -> String {
        let size = self.size_of(ty, bytes);
        match object.storage {
            Storage::Stack => {
                let slot = self.slot(ty);
                if object.is_scoped {
                    let start = self.cast(&slot, ty, "i8");
                    effect!(self, "call void @llvm.lifetime.start.p0i8(i64 {bytes}, i8* {start})");
                    self.frame
                        .endings
                        .push(format!("call void @llvm.lifetime.end.p0i8(i64 {bytes}, i8* {start})"));
                }
                slot
            }
            Storage::LateStack => value!(self, "alloca {ty}, align 8"),
            Storage::Malloc | Storage::Realloc => {
                self.checked(&format!("call i8* @malloc(i64 {size})"), "i8", ty)
            }
            Storage::Calloc => self.checked(&format!("call i8* @calloc(i64 1, i64 {size})"), "i8", ty),
            Storage::Constructor => {
                self.checked(&format!("call %record* @make({})", contents.as_arguments()), ty, ty)
            }
        }
    }

    /// The result of a call that allocates. Most are compared with null.
    fn checked(&mut self, call: &str, from: &str, to: &str) -> String {
        let pointer = value!(self, "{call}");
        if !self.frame.names.is_multiple_of(3) {
            self.note("null check");
            let [failed, fine] = ["%failed", "%fine"].map(|prefix| self.fresh(prefix));
            let is_null = value!(self, "icmp eq {from}* {pointer}, null");
            effect!(self, "br i1 {is_null}, label {failed}, label {fine}");
            self.start_block(&failed);
            effect!(self, "call void @abort()");
            effect!(self, "unreachable");
            self.start_block(&fine);
        }
        self.cast(&pointer, from, to)
    }

    fn set_up(&mut self, record: &Value, object: Object, contents: &Contents) {
        let Contents { code, boxed, table, next, long, int } = contents;
        let needed: [(&[usize], &str, &str); 5] = [
            (&[CODE], "CODE", &code.text),
            (&[BOXED], "i64", boxed),
            (&[TABLE], "%table*", table),
            (&[NEXT], "%record*", &next.text),
            (&[DATA, 1], "i32", int),
        ];
        let rest: [(&[usize], &str, &str); 7] = [
            (&[OTHER], "%record*", "null"),
            (&[DATA, 0], "i64", &long.text),
            (&[DATA, 2], "i16", "-300"),
            (&[DATA, 3], "i8", "5"),
            (&[DATA, 4], "i8", "-6"),
            (&[DATA, 5, 0], "i32", "8"),
            (&[DATA, 5, 1], "i32", "9"),
        ];
        let fields = needed.iter().chain(if object.setup == Setup::Zeroed { &[][..] } else { &rest });
        let spelled = |path: &[usize], prefix: &str| {
            Vec::from_iter(path.iter().map(|it| format!("{prefix}{it}"))).join(", ")
        };
        match object.setup {
            Setup::Callee => effect!(self, "call void @fill(%record* {record}, {})", contents.as_arguments()),
            Setup::Copied => self.copy(record, next, Part::Whole, Means::Memcpy),
            Setup::Aggregate => {
                let mut whole = String::from("zeroinitializer");
                for (path, ty, field) in fields.take(needed.len() + 2) {
                    whole = value!(self, "insertvalue %record {whole}, {ty} {field}, {}", spelled(path, ""));
                }
                self.store("%record", whole, &record.text);
            }
            Setup::Stores | Setup::Zeroed => {
                if object.setup == Setup::Zeroed && object.storage != Storage::Calloc {
                    let (start, size) = (self.bytes(record, 0), self.size_of("%record", RECORD_BYTES));
                    effect!(self, "call void @llvm.memset.p0i8.i64(i8* {start}, i8 0, i64 {size}, i1 false)");
                }
                for (path, ty, field) in fields {
                    let address = self.member(record, &spelled(path, "i32 "));
                    self.store(ty, field, &address);
                }
            }
        }
    }
}
