//! Reads the next instruction of a machine, in place or through a decoder.

use super::writer::{Field, Writer};
use crate::interpreters::model::*;

/// An instruction that has been read.
pub struct Fetched {
    pub word: String,
    /// What the dispatch goes by: the operation's code, or its label in threaded code.
    pub selector: String,
}

impl Style {
    fn selector(self) -> &'static str {
        if self.dispatch == Dispatch::Threaded { "ptr" } else { "i32" }
    }
}

impl Writer {
    /// An iterator is the first fields of the state, or stands for them.
    pub fn decoder_types(&mut self) {
        let (selector, ty) = (self.style.selector(), self.style.counter.ty());
        if self.style.idioms.decoder != Decoder::Inline {
            self.line(format!(
                "%decoded = type {{ i32, {selector}, {ty} }}\n%iterator = type {{ ptr, {ty} }}"
            ));
        }
    }

    pub fn decoder(&mut self) {
        let Style { counter, idioms, fetches_by_helper, .. } = self.style;
        let (ty, attribute) = (counter.ty(), if idioms.hides_decoder { " noinline" } else { "" });
        let params = format!("ptr %code, {ty} %counter){attribute}");
        match idioms.decoder {
            Decoder::Inline if fetches_by_helper => {
                self.function("internal ptr @fetch(ptr %m, ptr %code)", |it| {
                    let at = it.advance();
                    it.effect(format!("ret ptr {at}"));
                })
            }
            Decoder::Inline => {}
            Decoder::ByValue => self.function(format!("internal %decoded @decode({params}"), |it| {
                let mut result = "poison".to_owned();
                for (index, member) in it.decode().iter().enumerate() {
                    result = it.value(format!("insertvalue %decoded {result}, {member}, {index}"));
                }
                it.effect(format!("ret %decoded {result}"));
            }),
            Decoder::Sret => self.function(
                format!("internal void @decode(ptr noalias sret(%decoded) %out, {params}"),
                |it| {
                    let members = it.decode();
                    it.store_decoded(&members);
                    it.effect("ret void");
                },
            ),
            Decoder::Iterator => {
                self.function(format!("internal i1 @next(ptr %it, ptr %out){attribute}"), |it| {
                    it.effect("%position = getelementptr inbounds %iterator, ptr %it, i32 0, i32 1");
                    it.line(format!("  %code = load ptr, ptr %it\n  %counter = load {ty}, ptr %position"));
                    let [word, selector, next] = it.decode();
                    it.effect(format!("store {next}, ptr %position"));
                    // `Halt` is the first operation of every machine.
                    it.line(format!("  %op = and {word}, 255\n  %more = icmp ne i32 %op, 0"));
                    it.store_decoded(&[word, selector]);
                    it.effect("ret i1 %more");
                })
            }
            Decoder::Callback => self.function(format!("internal i32 @read_word({params}"), |it| {
                let at = it.given_instruction();
                it.line(format!("  %word = load i32, ptr {at}\n  ret i32 %word"));
            }),
        }
    }

    /// Where `%counter` points in `%code`.
    fn given_instruction(&mut self) -> String {
        let ty = self.style.instruction();
        match self.style.counter {
            Counter::Index => self.value(format!("getelementptr inbounds {ty}, ptr %code, i32 %counter")),
            Counter::Pointer => "%counter".into(),
        }
    }

    /// The members of a `%decoded`, with their types.
    fn decode(&mut self) -> [String; 3] {
        let (at, style) = (self.given_instruction(), self.style);
        let (Fetched { word, selector }, next) = (self.read(&at), self.moved("%counter", "1"));
        [
            format!("i32 {word}"),
            format!("{} {selector}", style.selector()),
            format!("{} {next}", style.counter.ty()),
        ]
    }

    fn member(&mut self, index: usize) -> String {
        self.value(format!("getelementptr inbounds %decoded, ptr %out, i32 0, i32 {index}"))
    }

    fn store_decoded(&mut self, members: &[String]) {
        for (index, member) in members.iter().enumerate() {
            let place = self.member(index);
            self.effect(format!("store {member}, ptr {place}"));
        }
    }

    fn load_decoded(&mut self, index: usize) -> String {
        let (place, ty) =
            (self.member(index), ["i32", self.style.selector(), self.style.counter.ty()][index]);
        self.value(format!("load {ty}, ptr {place}"))
    }

    /// Belongs in the entry block of each function that fetches.
    pub fn decoder_slot(&mut self) {
        if matches!(self.style.idioms.decoder, Decoder::Sret | Decoder::Iterator) {
            self.effect("%out = alloca %decoded");
        }
    }

    /// Moves the counter past the instruction. `halt` is the terminator for the end of the code.
    pub fn fetch(&mut self, halt: &str) -> Fetched {
        if self.style.has_length() {
            self.check_counter(halt);
        }
        match self.style.idioms.decoder {
            Decoder::Inline => {
                let at = match self.style.fetches_by_helper {
                    true => self.call("ptr", "@fetch(ptr %m, ptr %code)"),
                    false => self.advance(),
                };
                self.read(&at)
            }
            Decoder::ByValue => {
                let args = self.decoder_args();
                let decoded = self.call("%decoded", format!("@decode({args})"));
                let [word, selector, next] =
                    [0, 1, 2].map(|index| self.value(format!("extractvalue %decoded {decoded}, {index}")));
                self.store(Field::Counter, next);
                Fetched { word, selector }
            }
            Decoder::Sret => {
                let args = self.decoder_args();
                self.call("void", format!("@decode(ptr sret(%decoded) %out, {args})"));
                let [word, selector, next] = [0, 1, 2].map(|index| self.load_decoded(index));
                self.store(Field::Counter, next);
                Fetched { word, selector }
            }
            Decoder::Iterator => {
                let iterator = self.address(Field::Code);
                let has_more = self.call("i1", format!("@next(ptr {iterator}, ptr %out)"));
                self.guard(&has_more, halt);
                Fetched { word: self.load_decoded(0), selector: self.load_decoded(1) }
            }
            Decoder::Callback => {
                let (reader, args) = (self.load(Field::Reader), self.decoder_args());
                let word = self.call("i32", format!("{reader}({args})"));
                self.step_counter();
                Fetched { selector: self.value(format!("and i32 {word}, 255")), word }
            }
        }
    }

    fn decoder_args(&mut self) -> String {
        format!("ptr {}, {} {}", self.code(), self.style.counter.ty(), self.load(Field::Counter))
    }

    fn check_counter(&mut self, halt: &str) {
        let (counter, length) = (self.load(Field::Counter), self.load(Field::Length));
        let end = self.counter_at(&length);
        let is_inside = self.value(format!("icmp ult {} {counter}, {end}", self.style.counter.ty()));
        let fail = format!("call void @fail(i32 {length})\n  unreachable");
        self.guard(&is_inside, if self.style.is_checked() { &fail } else { halt });
    }

    /// Returns the old counter.
    fn step_counter(&mut self) -> String {
        let counter = self.load(Field::Counter);
        let next = self.moved(&counter, "1");
        self.store(Field::Counter, next);
        counter
    }

    /// Returns the address of the instruction.
    fn advance(&mut self) -> String {
        let counter = self.step_counter();
        self.pointee(&counter)
    }

    /// The address of the instruction that was fetched last, as long as that has not jumped.
    pub fn running_instruction(&mut self) -> String {
        let counter = self.load(Field::Counter);
        let before = self.moved(&counter, "-1");
        self.pointee(&before)
    }

    pub fn read(&mut self, at: &str) -> Fetched {
        let word = self.value(format!("load i32, ptr {at}"));
        let selector = if self.style.dispatch == Dispatch::Threaded {
            let field = self.value(format!("getelementptr inbounds %node, ptr {at}, i32 0, i32 4"));
            self.value(format!("load ptr, ptr {field}"))
        } else {
            self.value(format!("and i32 {word}, 255"))
        };
        Fetched { word, selector }
    }
}
