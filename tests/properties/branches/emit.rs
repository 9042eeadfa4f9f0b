//! Writes a program as LLVM IR.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;

use super::model::*;

/// The attributes of these functions are true of them.
const SUPPORT: &str = r#"target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
@g0 = global [4 x i32] [i32 11, i32 -22, i32 33, i32 -44]
@g1 = global [4 x i32] [i32 -55, i32 66, i32 -77, i32 88]
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
declare void @exit(i32)
declare void @llvm.lifetime.start.p0(ptr) nounwind willreturn
declare void @llvm.lifetime.end.p0(ptr) nounwind willreturn
define internal void @print(i32 %x) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret void
}
define internal void @exit_if(i1 %c) nounwind {
  br i1 %c, label %leave, label %stay
leave:
  call void @exit(i32 0)
  unreachable
stay:
  ret void
}
define internal void @increment(ptr %p) nounwind willreturn memory(argmem: readwrite) {
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  ret void
}
define internal i32 @scramble(i32 %x) nounwind willreturn memory(none) {
  %r = mul i32 %x, 40503
  ret i32 %r
}
define internal i32 @share(i32 %x, i32 %count) nounwind willreturn memory(none) {
  %r = udiv i32 %x, %count
  ret i32 %r
}
define internal i32 @digest(ptr %p) nounwind willreturn memory(read) {
  %all = load i128, ptr %p, align 4
  %rest = urem i128 %all, 4294967291
  %r = trunc i128 %rest to i32
  ret i32 %r
}
"#;

const START: &str = "define internal void @f(i32 %a, i32 %count, i32 %path, ptr %p) {
entry:
  %v0 = alloca i32
  %v1 = alloca i32
  %trips = alloca i32
  %route = alloca i32
  %local = alloca [4 x i32]
  store i32 %a, ptr %v0
  store i32 %path, ptr %v1
  store i32 3, ptr %trips
  store i32 %path, ptr %route
  call void @llvm.lifetime.start.p0(ptr %local)
  store [4 x i32] [i32 5, i32 -6, i32 7, i32 -8], ptr %local
  %refused = icmp eq i32 %count, 0
";

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = self.blocks.len() - 1;
        let (mut reached, mut pending) = (BTreeSet::new(), vec![first]);
        while let Some(block) = pending.pop() {
            if reached.insert(block) {
                pending.extend(self.blocks[block].exit.targets());
            }
        }
        let mut emitter = Emitter::default();
        emitter.effect(format!("br label %b{first}"));
        for &index in reached.iter().rev() {
            emitter.label(&format!("b{index}"));
            self.blocks[index].steps.iter().for_each(|step| emitter.step(step));
            emitter.exit(&self.blocks[index].exit);
        }
        emitter.finish();
        writeln!(f, "{SUPPORT}{START}{}}}\ndefine i32 @main() {{", emitter.code)?;
        for Arguments { a, count, path, global } in &self.calls {
            writeln!(f, "  call void @f(i32 {a}, i32 {count}, i32 {path}, ptr @g{global})")?;
        }
        writeln!(f, "  ret i32 0\n}}")
    }
}

#[derive(Default)]
struct Emitter {
    code: String,
    names: usize,
}

impl Emitter {
    fn label(&mut self, name: &str) {
        self.code += &format!("{name}:\n");
    }

    fn effect(&mut self, text: impl fmt::Display) {
        self.code += &format!("  {text}\n");
    }

    fn value(&mut self, text: impl fmt::Display) -> String {
        self.names += 1;
        let name = format!("%t{}", self.names);
        self.effect(format_args!("{name} = {text}"));
        name
    }

    fn finish(&mut self) {
        self.label("never");
        self.effect("unreachable");
        self.label("done");
        let arrays = [Array::Global(0), Array::Global(1), Array::Local].map(Expr::Digest);
        (0..VARIABLES).map(Expr::Variable).chain(arrays).for_each(|seen| self.step(&Step::Print(seen)));
        self.effect("ret void");
    }

    fn exit(&mut self, exit: &Exit) {
        match exit {
            Exit::Return => self.effect("br label %done"),
            Exit::Jump(target) => self.effect(format!("br label %b{target}")),
            Exit::Branch { bit, targets: [yes, no] } => {
                let bits = self.route_from(*bit);
                let is_set = self.value(format!("trunc i32 {bits} to i1"));
                self.effect(format!("br i1 {is_set}, label %b{yes}, label %b{no}"));
            }
            Exit::Switch { bit, targets, is_exhaustive } => {
                let bits = self.route_from(*bit);
                let subject = self.value(format!("urem i32 {bits}, {}", targets.len()));
                let default = if *is_exhaustive { "never".into() } else { format!("b{}", targets[0]) };
                let cases = targets.iter().enumerate().skip(usize::from(!is_exhaustive));
                let cases = cases.map(|(case, target)| format!("i32 {case}, label %b{target}")).join(" ");
                self.effect(format!("switch i32 {subject}, label %{default} [ {cases} ]"));
            }
            Exit::Again { target, otherwise } => {
                let route = self.route_from(1);
                self.effect(format!("store i32 {route}, ptr %route"));
                let trips = self.value("load i32, ptr %trips");
                let fewer = self.value(format!("sub i32 {trips}, 1"));
                self.effect(format!("store i32 {fewer}, ptr %trips"));
                let goes_on = self.value(format!("icmp sgt i32 {trips}, 0"));
                self.effect(format!("br i1 {goes_on}, label %b{target}, label %b{otherwise}"));
            }
        }
    }

    fn route_from(&mut self, bit: usize) -> String {
        let route = self.value("load i32, ptr %route");
        self.value(format!("lshr i32 {route}, {bit}"))
    }

    fn step(&mut self, step: &Step) {
        match step {
            Step::Keep(variable, value) => {
                let (value, old) = (self.expr(value), self.expr(&Expr::Variable(*variable)));
                let new = self.value(format!("sub i32 {value}, {old}"));
                self.effect(format!("store i32 {new}, ptr %v{variable}"));
            }
            Step::Store(address, value) => {
                let (mut value, width) = (self.expr(value), address.width);
                if width < 32 {
                    value = self.value(format!("trunc i32 {value} to i{width}"));
                }
                let pointer = self.address(address);
                self.effect(format!("store i{width} {value}, {pointer}"));
            }
            Step::Print(value) => {
                let value = self.expr(value);
                self.effect(format!("call void @print(i32 {value})"));
            }
            Step::Increment(array) => self.effect(format!("call void @increment(ptr {})", base(*array))),
            Step::Renew => {
                self.effect("call void @llvm.lifetime.end.p0(ptr %local)");
                self.effect("call void @llvm.lifetime.start.p0(ptr %local)");
                self.effect("store [4 x i32] zeroinitializer, ptr %local");
            }
        }
    }

    fn guard(&mut self, guard: Guard) {
        match guard {
            Guard::CallThatExits => self.effect("call void @exit_if(i1 %refused)"),
            Guard::EarlyReturn => {
                self.names += 1;
                let stay = format!("stay{}", self.names);
                self.effect(format!("br i1 %refused, label %done, label %{stay}"));
                self.label(&stay);
            }
        }
    }

    /// The pointer operand of a load or a store, and its alignment.
    fn address(&mut self, address: &Address) -> String {
        let (element, index, align) = match &address.index {
            Index::Word(index) => ("i32", index.to_string(), if address.is_inbounds { 4 } else { 2 }),
            Index::Byte(index) => ("i8", index.to_string(), 1),
            Index::Masked(index) => {
                let index = self.expr(index);
                ("i32", self.value(format!("and i32 {index}, {}", WORDS - 1)), 4)
            }
            Index::Last(guard) => {
                self.guard(*guard);
                ("i32", self.value("sub i32 %count, 1"), 4)
            }
        };
        let (flag, base) = (if address.is_inbounds { " inbounds" } else { "" }, base(address.array));
        let pointer = self.value(format!("getelementptr{flag} {element}, ptr {base}, i32 {index}"));
        format!("ptr {pointer}, align {align}")
    }

    fn expr(&mut self, expr: &Expr) -> String {
        let text = match expr {
            Expr::Constant(value) => return value.to_string(),
            Expr::Parameter(name) => return name.to_string(),
            Expr::Variable(variable) => format!("load i32, ptr %v{variable}"),
            Expr::Binary(operation, pair) => format!("{operation} i32 {}", self.pair(pair).join(", ")),
            Expr::Compare(predicate, pair) => {
                let [a, b] = self.pair(pair);
                format!("zext i1 {} to i32", self.value(format!("icmp {predicate} i32 {a}, {b}")))
            }
            Expr::Sum(None, pair) => format!("add i32 {}", self.pair(pair).join(", ")),
            Expr::Sum(Some(wrap), pair) => {
                let [a, b] = self.pair(pair);
                let (flag, extend) = if *wrap == Wrap::Signed { ("nsw", "sext") } else { ("nuw", "zext") };
                let sum = self.value(format!("add {flag} i32 {a}, {b}"));
                // A frozen sum differs from the wide one exactly if it overflowed.
                let frozen = self.value(format!("freeze i32 {sum}"));
                let [a, b, narrow] = [a, b, frozen].map(|it| self.value(format!("{extend} i32 {it} to i64")));
                let wide = self.value(format!("add i64 {a}, {b}"));
                let fits = self.value(format!("icmp eq i64 {wide}, {narrow}"));
                format!("select i1 {fits}, i32 {sum}, i32 42")
            }
            Expr::Divide(operation, guard, dividend) => {
                let dividend = self.expr(dividend);
                self.guard(*guard);
                format!("{operation} i32 {dividend}, %count")
            }
            Expr::Load(address) => {
                let load = format!("load i{}, {}", address.width, self.address(address));
                match address.width {
                    32 => load,
                    width => format!("sext i{width} {} to i32", self.value(load)),
                }
            }
            Expr::Scramble(operand) => format!("call i32 @scramble(i32 {})", self.expr(operand)),
            Expr::Share(guard, operand) => {
                let operand = self.expr(operand);
                self.guard(*guard);
                format!("call i32 @share(i32 {operand}, i32 %count)")
            }
            Expr::Digest(array) => format!("call i32 @digest(ptr {})", base(*array)),
        };
        self.value(text)
    }

    fn pair(&mut self, pair: &[Expr; 2]) -> [String; 2] {
        pair.each_ref().map(|operand| self.expr(operand))
    }
}

fn base(array: Array) -> String {
    match array {
        Array::Global(index) => format!("@g{index}"),
        Array::Parameter => "%p".into(),
        Array::Local => "%local".into(),
    }
}
