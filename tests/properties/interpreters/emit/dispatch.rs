//! The loop of a machine or the walker of a tree, and the ways to get from an instruction to its operation.

use itertools::Itertools;

use super::fetch::Fetched;
use super::writer::{Field, Writer};
use crate::interpreters::model::*;

const LEAVE_LOOP: &str = "br label %halted";

impl Style {
    /// The address of an operation's block.
    pub fn label(self, op: Op) -> String {
        let function = match self.engine {
            Engine::Tree => "walk",
            _ if self.idioms.has_step => "step",
            _ if self.is_one_function => "start",
            _ => "run",
        };
        format!("blockaddress(@{function}, %on{op:?})")
    }
}

impl Writer {
    pub fn helpers(&mut self, ops: &[Op]) {
        let style = self.style;
        self.table(ops);
        for &op in ops {
            if style.dispatch.is_by_tail_call() {
                self.tail_handler(op);
            } else if style.has_handlers {
                self.function(format!("internal i32 @do{op:?}({})", self.handler_args("%word")), |it| {
                    let result = it.execute(op);
                    it.effect(format!("ret i32 {result}"));
                });
            }
        }
        if style.engine == Engine::Tree {
            let header = format!("internal i32 @walk(ptr %m, ptr %code, {} %node)", style.counter.ty());
            return self.function(header, |it| {
                let node = it.pointee("%node");
                it.effect(format!("%at = getelementptr %node, ptr {node}, i32 0"));
                let fetched = it.read("%at");
                it.dispatch(ops, fetched, "unreachable", |_, result| format!("ret i32 {result}"));
            });
        }
        self.decoder();
        if style.idioms.has_step {
            self.step(ops);
        }
        if !style.is_one_function {
            self.function("internal void @run(ptr %m, ptr %code)", |it| {
                it.run(ops);
                it.effect("ret void");
            });
        }
    }

    fn table(&mut self, ops: &[Op]) {
        let style = self.style;
        let number = |op| format!("i64 ptrtoint (ptr {} to i64)", style.label(op));
        let entry = |&op: &Op| match style.dispatch {
            Dispatch::Table => Some(format!("ptr @do{op:?}")),
            Dispatch::Tail | Dispatch::MustTail => Some(format!("ptr @tail{op:?}")),
            Dispatch::Labels => Some(format!("ptr {}", style.label(op))),
            Dispatch::Distances => {
                Some(format!("i32 trunc (i64 sub ({}, {}) to i32)", number(op), number(Op::Get)))
            }
            Dispatch::Switch | Dispatch::Chain | Dispatch::Threaded => None,
        };
        if let Some(entries) = ops.iter().map(entry).collect::<Option<Vec<_>>>() {
            let ty = if style.dispatch == Dispatch::Distances { "i32" } else { "ptr" };
            self.line(format!(
                "@handlers = internal constant [{} x {ty}] [{}]",
                ops.len(),
                entries.join(", ")
            ));
        }
    }

    /// The address of the handler or of the label.
    fn look_up(&mut self, selector: &str) -> String {
        match self.style.dispatch {
            Dispatch::Threaded => selector.into(),
            Dispatch::Distances => {
                let entry = self.value(format!("getelementptr inbounds i32, ptr @handlers, i32 {selector}"));
                let distance = self.value(format!("load i32, ptr {entry}"));
                self.value(format!("getelementptr i8, ptr {}, i32 {distance}", self.style.label(Op::Get)))
            }
            _ => {
                let entry = self.value(format!("getelementptr inbounds ptr, ptr @handlers, i32 {selector}"));
                self.value(format!("load ptr, ptr {entry}"))
            }
        }
    }

    /// What a handler takes, and is given.
    fn handler_args(&self, word: &str) -> String {
        let node = if self.style.engine == Engine::Tree { ", ptr %at" } else { "" };
        format!("ptr %m, ptr %code, i32 {word}{node}")
    }

    /// Returns the value of a node.
    fn execute(&mut self, op: Op) -> String {
        match self.perform(op) {
            Some(result) if self.style.engine == Engine::Tree => return result,
            Some(result) => self.give(&result),
            None => {}
        }
        "0".into()
    }

    fn tail_handler(&mut self, op: Op) {
        let Style { counter, dispatch, idioms, fetches_by_helper, .. } = self.style;
        let last = if idioms.passes_counter { format!(", {} %counter", counter.ty()) } else { String::new() };
        self.function(format!("internal i32 @tail{op:?}({}{last})", self.handler_args("%word")), |it| {
            if op == Op::Halt {
                return it.effect("ret i32 0");
            }
            it.decoder_slot();
            if idioms.passes_counter {
                // These look for the counter in the state.
                let is_spilled = fetches_by_helper
                    || idioms.decoder == Decoder::Iterator
                    || matches!(op, Op::Poke | Op::Meddle);
                if !is_spilled {
                    it.effect(format!("%Counter = alloca {}", counter.ty()));
                    it.has_local_counter = true;
                }
                it.store(Field::Counter, "%counter");
            }
            it.execute(op);
            let (next, marker) =
                (it.next_handler("ret i32 0"), if dispatch == Dispatch::MustTail { "must" } else { "" });
            it.line(format!("  %result = {marker}tail call i32 {next}\n  ret i32 %result"));
        });
    }

    /// Fetches, and returns the callee with its arguments.
    fn next_handler(&mut self, halt: &str) -> String {
        let Fetched { word, selector } = self.fetch(halt);
        let (handler, mut args) = (self.look_up(&selector), self.handler_args(&word));
        if self.style.idioms.passes_counter {
            args += &format!(", {} {}", self.style.counter.ty(), self.load(Field::Counter));
        }
        format!("{handler}({args})")
    }

    /// `@step` returns whether the machine goes on.
    fn step(&mut self, ops: &[Op]) {
        self.function("internal i32 @step(ptr %m)", |it| {
            it.decoder_slot();
            let code = if it.style.supply == Supply::Selected { it.load(Field::Code) } else { "null".into() };
            it.effect(format!("%code = bitcast ptr {code} to ptr"));
            let fetched = it.fetch("ret i32 0");
            it.dispatch(ops, fetched, "ret i32 0", |it, _| {
                let running = if it.style.has_handlers { it.load(Field::Running) } else { "1".into() };
                format!("ret i32 {running}")
            });
        });
    }

    /// Starts in the entry block, and ends in an open one.
    pub fn run(&mut self, ops: &[Op]) {
        let Style { dispatch, has_handlers, idioms, .. } = self.style;
        if idioms.has_step {
            self.line("  br label %loop\nloop:");
            let running = self.call("i32", "@step(ptr %m)");
            let is_running = self.value(format!("icmp ne i32 {running}, 0"));
            return self.line(format!("  br i1 {is_running}, label %loop, label %halted\nhalted:"));
        }
        self.decoder_slot();
        if dispatch.is_by_tail_call() {
            let first = self.next_handler(LEAVE_LOOP);
            self.call("i32", first);
            self.effect(LEAVE_LOOP);
        } else if idioms.repeats_dispatch {
            self.run_by_gotos(ops);
        } else {
            self.line("  br label %loop\nloop:");
            if has_handlers {
                let running = self.load(Field::Running);
                let is_running = self.value(format!("icmp ne i32 {running}, 0"));
                self.line(format!("  br i1 {is_running}, label %step, label %halted\nstep:"));
            }
            let fetched = self.fetch(LEAVE_LOOP);
            self.dispatch(ops, fetched, LEAVE_LOOP, |_, _| "br label %loop".into());
        }
        self.line("halted:");
    }

    /// As in clang's output, every `goto` leads to one `indirectbr`.
    fn run_by_gotos(&mut self, ops: &[Op]) {
        let (mut words, mut targets) = (Vec::new(), Vec::new());
        let mut go_on = |it: &mut Self| {
            let Fetched { word, selector } = it.fetch(LEAVE_LOOP);
            let (target, from) = (it.look_up(&selector), it.name("from"));
            it.line(format!("  br label %{from}\n{from}:\n  br label %goto"));
            words.push(format!("[ {word}, %{from} ]"));
            targets.push(format!("[ {target}, %{from} ]"));
        };
        go_on(self);
        for &op in ops {
            self.line(format!("on{op:?}:"));
            if op == Op::Halt {
                self.effect(LEAVE_LOOP);
            } else {
                self.execute(op);
                go_on(self);
            }
        }
        self.line(format!(
            "goto:\n  %word = phi i32 {}\n  %target = phi ptr {}",
            words.join(", "),
            targets.join(", ")
        ));
        self.go_to_label("%target", ops);
    }

    fn go_to_label(&mut self, target: &str, ops: &[Op]) {
        let labels = ops.iter().map(|op| format!("label %on{op:?}"));
        self.effect(format!("indirectbr ptr {target}, [{}]", labels.format(", ")));
    }

    /// `halt` is the terminator for `Halt`. `end` gives the one that follows an operation with a result.
    fn dispatch(
        &mut self,
        ops: &[Op],
        fetched: Fetched,
        halt: &str,
        end: impl Fn(&mut Self, &str) -> String,
    ) {
        let Fetched { word, selector } = fetched;
        let args = self.handler_args(&word);
        self.word = word;
        let (last, others) = ops.split_last().expect("there are operations");
        match self.style.dispatch {
            Dispatch::Table => {
                let handler = self.look_up(&selector);
                let result = self.call("i32", format!("{handler}({args})"));
                let terminator = end(self, &result);
                return self.effect(terminator);
            }
            Dispatch::Switch => {
                let cases =
                    others.iter().enumerate().map(|(code, op)| format!("i32 {code}, label %on{op:?}"));
                self.effect(format!("switch i32 {selector}, label %on{last:?} [ {} ]", cases.format(" ")));
            }
            Dispatch::Chain => {
                for (code, op) in others.iter().enumerate() {
                    let is_it = self.value(format!("icmp eq i32 {selector}, {code}"));
                    self.line(format!("  br i1 {is_it}, label %on{op:?}, label %not{op:?}\nnot{op:?}:"));
                }
                self.effect(format!("br label %on{last:?}"));
            }
            Dispatch::Labels | Dispatch::Distances | Dispatch::Threaded => {
                let target = self.look_up(&selector);
                self.go_to_label(&target, ops);
            }
            Dispatch::Tail | Dispatch::MustTail => unreachable!("these handlers dispatch by themselves"),
        }
        for &op in ops {
            self.line(format!("on{op:?}:"));
            let result = match op {
                _ if self.style.has_handlers => Some(self.call("i32", format!("@do{op:?}({args})"))),
                Op::Halt => None,
                _ => Some(self.execute(op)),
            };
            let terminator = result.map_or_else(|| halt.into(), |result| end(self, &result));
            self.effect(terminator);
        }
    }
}
