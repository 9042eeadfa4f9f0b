//! The functions that make a machine's state, and hand it its guests.

use super::writer::{Field, Writer};
use crate::interpreters::model::*;

/// A guest's code, as operands.
struct Code {
    address: String,
    length: String,
}

impl Writer {
    pub fn start(&mut self, ops: &[Op]) {
        let style = self.style;
        self.function(format!("internal i32 @start({})", self.start_args("%code", "%length")), |it| {
            if style.supply != Supply::Reused {
                it.make_state();
            }
            it.initialize(ops);
            if style.engine == Engine::Tree {
                let root = it.counter_at("0");
                it.evaluate(&root);
            } else if style.is_one_function {
                it.run(ops);
            } else {
                it.call("void", "@run(ptr %m, ptr %code)");
            }
            let digest = (0..VARIABLES).fold("0".to_owned(), |digest, index| {
                let variable = it.element(Field::Variables, index);
                let value = it.value(format!("load i32, ptr {variable}"));
                it.mix(&digest, &value)
            });
            if style.idioms.grows_stack {
                let buffer = it.load(Field::Buffer);
                it.effect(format!("call void @free(ptr {buffer})"));
            }
            if style.supply != Supply::Reused {
                it.free_state();
            }
            it.effect(format!("ret i32 {digest}"));
        });
    }

    /// What `@start` takes, and is given.
    fn start_args(&self, code: &str, length: &str) -> String {
        let state = if self.style.supply == Supply::Reused { "ptr %m, " } else { "" };
        let length = if self.style.has_length() { format!(", i32 {length}") } else { String::new() };
        format!("{state}ptr {code}{length}, i32 %x")
    }

    fn mix(&mut self, digest: &str, value: &str) -> String {
        let scaled = self.value(format!("mul i32 {digest}, 31"));
        self.value(format!("add i32 {scaled}, {value}"))
    }

    fn make_state(&mut self) {
        let style = self.style;
        self.effect(match style.home {
            Home::Struct | Home::Escaped => "%m = alloca %state",
            Home::Heap if style.fields().contains(&Field::Length) => "%m = call ptr @malloc(i64 320)",
            Home::Heap => "%m = call ptr @malloc(i64 160)",
            Home::Slots | Home::Globals | Home::GlobalStruct => "%m = bitcast ptr null to ptr",
        });
        match style.home {
            Home::Slots => style.fields().iter().for_each(|&field| self.make_slot(field)),
            Home::Escaped => self.effect("store ptr %m, ptr @exposed"),
            _ => {}
        }
    }

    fn make_slot(&mut self, field: Field) {
        match (field, self.style.idioms.decoder) {
            (Field::Code, Decoder::Iterator) => self.effect("%Code = alloca %iterator"),
            (Field::Counter, Decoder::Iterator) => {
                self.effect("%Counter = getelementptr inbounds %iterator, ptr %Code, i32 0, i32 1")
            }
            _ => self.effect(format!("%{field:?} = alloca {}", field.ty(self.style))),
        }
    }

    fn free_state(&mut self) {
        if self.style.home == Home::Heap {
            self.effect("call void @free(ptr %m)");
        }
    }

    fn initialize(&mut self, ops: &[Op]) {
        let style = self.style;
        let needs_field = style.idioms.has_step || style.idioms.decoder == Decoder::Iterator;
        match style.supply {
            Supply::InState => self.store(Field::Code, "%code"),
            Supply::Reused => {}
            _ if needs_field => {
                let code = self.code();
                self.store(Field::Code, code);
            }
            _ => {}
        }
        if style.has_length() && style.supply != Supply::Reused {
            let is_global = style.supply == Supply::Global;
            let length = if is_global { self.value("load i32, ptr @length") } else { "%length".into() };
            self.store(Field::Length, length);
        }
        if style.engine != Engine::Tree {
            let first = self.counter_at("0");
            self.store(Field::Counter, first);
            let fields = [
                (style.engine == Engine::Stack, Field::Depth, 0),
                (style.has_return_stack, Field::Calls, 0),
                (style.has_handlers, Field::Running, 1),
            ];
            fields.into_iter().filter(|it| it.0).for_each(|(_, field, value)| self.store(field, value));
        }
        if style.idioms.decoder == Decoder::Callback {
            self.store(Field::Reader, "@read_word");
        }
        if style.idioms.grows_stack {
            self.make_buffer();
        }
        if ops.contains(&Op::Exchange) {
            self.new_cell("7");
        }
        for index in 0..VARIABLES {
            let (value, variable) =
                (self.value(format!("lshr i32 %x, {index}")), self.element(Field::Variables, index));
            self.effect(format!("store i32 {value}, ptr {variable}"));
        }
    }

    /// Writes `@guestN` and `main`, for guests with these numbers of instructions.
    pub fn callers(&mut self, lengths: &[usize], has_formatter: bool) {
        let is_loaded = self.style.storage != Storage::Static;
        let linkage = if is_loaded { "internal " } else { "" };
        let numbers = Vec::from_iter(0..lengths.len());
        let groups = numbers.chunks(if self.style.supply.is_shared() { numbers.len() } else { 1 });
        for group in groups.clone() {
            self.function(format!("{linkage}i32 @guest{}(i32 %x)", group[0]), |it| {
                let codes = group.iter().map(|&number| it.guest_code(number, lengths[number])).collect();
                it.run_guests(codes);
            });
        }
        if is_loaded {
            self.loader(lengths);
            self.serve_requests(groups.len(), has_formatter);
        } else {
            self.main(groups.len(), has_formatter);
        }
    }

    fn guest_code(&mut self, number: usize, length: usize) -> Code {
        let mut address =
            if self.style.supply == Supply::Named { "null".into() } else { format!("@code{number}") };
        if self.style.storage != Storage::Static {
            address = self.load_guest(number, length);
        } else if self.style.copies_code {
            let bytes = length * self.style.instruction_size();
            let copy = self.value(format!("alloca [{bytes} x i8], align 8"));
            self.effect(format!("call ptr @memcpy(ptr {copy}, ptr {address}, i64 {bytes})"));
            address = copy;
        }
        Code { address, length: length.to_string() }
    }

    fn run_guests(&mut self, mut codes: Vec<Code>) {
        let Style { supply, idioms, .. } = self.style;
        if supply == Supply::Reused {
            self.make_state();
        }
        if idioms.bounds == Bounds::LongJump {
            self.effect("%status = call i32 @_setjmp(ptr @recovery) returns_twice");
            self.effect("%is_first = icmp eq i32 %status, 0");
            self.guard("%is_first", "call void @exit(i32 %status)\n  unreachable");
        }
        if let (Supply::Selected, [first, second]) = (supply, &codes[..]) {
            self.effect("%is_negative = icmp slt i32 %x, 0");
            let mut select = |ty, a, b| self.value(format!("select i1 %is_negative, {ty} {a}, {ty} {b}"));
            let address = select("ptr", &first.address, &second.address);
            codes = vec![Code { address, length: select("i32", &first.length, &second.length) }];
        }
        let mut digest = None;
        for code in &codes {
            let args = self.hand_over(code);
            let result = self.value(format!("call i32 @start({args})"));
            digest = Some(digest.map_or(result.clone(), |digest: String| self.mix(&digest, &result)));
        }
        if supply == Supply::Reused {
            self.free_state();
        }
        self.effect(format!("ret i32 {}", digest.expect("there is a guest")));
    }

    /// Returns the arguments for `@start`.
    fn hand_over(&mut self, Code { address, length }: &Code) -> String {
        match self.style.supply {
            Supply::Global => {
                self.line(format!("  store ptr {address}, ptr @program\n  store i32 {length}, ptr @length"));
            }
            Supply::Reused => {
                self.store(Field::Code, address);
                if self.style.has_length() {
                    self.store(Field::Length, length);
                }
            }
            _ => return self.start_args(address, length),
        }
        self.start_args("null", "0")
    }

    fn main(&mut self, guests: usize, has_formatter: bool) {
        self.function("i32 @main()", |it| {
            it.line("entry:\n  br label %loop\nloop:\n  %i = phi i32 [ 0, %entry ], [ %next, %loop ]");
            it.line("  %at = getelementptr i32, ptr @inputs, i32 %i\n  %x = load volatile i32, ptr %at");
            if has_formatter {
                it.effect("call void @report(i32 %x)");
            }
            for number in 0..guests {
                let digest = it.value(format!("call i32 @guest{number}(i32 %x)"));
                it.effect(format!("call i32 (ptr, ...) @printf(ptr @format, i32 {digest})"));
            }
            it.line("  %next = add i32 %i, 1\n  %more = icmp sgt i32 %x, 0");
            it.line("  br i1 %more, label %loop, label %done\ndone:\n  ret i32 0");
        });
    }
}
