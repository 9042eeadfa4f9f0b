//! What each operation does. A tree's node is in `%at`.

use super::writer::{Field, Writer};
use crate::interpreters::model::*;

impl Writer {
    /// Returns the result, if it has one.
    pub fn perform(&mut self, op: Op) -> Option<String> {
        Some(match op {
            Op::Number => self.immediate(),
            Op::Get | Op::GetAt => {
                let index = if op == Op::Get { self.immediate() } else { self.low_bits(3) };
                let variable = self.element(Field::Variables, index);
                self.value(format!("load i32, ptr {variable}"))
            }
            Op::Add | Op::Xor | Op::And => {
                let [a, b] = self.operands();
                self.value(format!("{} i32 {a}, {b}", format!("{op:?}").to_lowercase()))
            }
            Op::Less => {
                let [a, b] = self.operands();
                let is_less = self.value(format!("icmp slt i32 {a}, {b}"));
                self.value(format!("zext i1 {is_less} to i32"))
            }
            Op::Triangle => {
                let count = self.immediate();
                self.call("i32", format!("@triangle(i32 {count})"))
            }
            Op::Shuffle => {
                let value = self.operand(0);
                self.call("i32", format!("@shuffle(ptr %m, i32 {value})"))
            }
            Op::Strlen | Op::Strcmp | Op::Strchr | Op::Memcmp => self.on_text(op),
            Op::Exchange => {
                let (value, old) = (self.operand(0), self.load(Field::Cell));
                self.new_cell(&value);
                let held = self.value(format!("load i32, ptr {old}"));
                self.effect(format!("call void @free(ptr {old})"));
                held
            }
            _ => {
                self.act(op);
                return None;
            }
        })
    }

    fn act(&mut self, op: Op) {
        match op {
            Op::Set => {
                let (value, index) = (self.operand(0), self.immediate());
                let variable = self.element(Field::Variables, index);
                self.effect(format!("store i32 {value}, ptr {variable}"));
            }
            Op::SetAt => {
                let [index, value] = self.operands();
                let index = self.value(format!("and i32 {index}, 3"));
                let variable = self.element(Field::Variables, index);
                self.effect(format!("store i32 {value}, ptr {variable}"));
            }
            Op::Print => {
                let value = self.operand(0);
                if self.style.idioms.invokes {
                    self.call("void", format!("@print(i32 {value})"));
                } else {
                    self.effect(format!("call i32 (ptr, ...) @printf(ptr @format, i32 {value})"));
                }
            }
            Op::Check => {
                let index = self.low_bits(63);
                self.check(&index, 48);
            }
            Op::Patch => {
                let (value, index) = (self.operand(0), self.immediate());
                let (at, high) = (self.in_code(&index), self.value(format!("shl i32 {value}, 16")));
                let old = self.value(format!("load i32, ptr {at}"));
                let low = self.value(format!("and i32 {old}, 65535"));
                let new = self.value(format!("or i32 {low}, {high}"));
                self.effect(format!("store i32 {new}, ptr {at}"));
            }
            _ if self.style.engine == Engine::Tree => self.walk(op),
            _ => self.jump(op),
        }
    }

    fn jump(&mut self, op: Op) {
        let ty = self.style.counter.ty();
        match op {
            Op::Halt => self.store(Field::Running, 0),
            Op::Jump => self.go_to_target(),
            Op::JumpIfEven => {
                let is_even = self.is_even();
                self.jump_if(&is_even);
            }
            Op::Again => {
                let goes_on = self.count_down();
                self.jump_if(&goes_on);
            }
            Op::SkipIfOdd => {
                let (bit, counter) = (self.low_bits(1), self.load(Field::Counter));
                let next = self.moved(&counter, &bit);
                self.store(Field::Counter, next);
            }
            Op::Poke => {
                let counter = self.address(Field::Counter);
                let place = if matches!(self.style.home, Home::Slots | Home::Globals) {
                    let (is_even, spare) = (self.is_even(), self.address(Field::Spare));
                    self.value(format!("select i1 {is_even}, ptr {counter}, ptr {spare}"))
                } else {
                    let bit = self.low_bits(1);
                    self.value(format!("getelementptr {ty}, ptr {counter}, i32 {bit}"))
                };
                let target = self.target();
                self.effect(format!("store {ty} {target}, ptr {place}"));
            }
            Op::Meddle => {
                let (is_even, target) = (self.is_even(), self.target());
                self.call_stranger("meddle", Field::Counter, &format!("i1 {is_even}, {ty} {target}"));
            }
            Op::Slide => {
                let bit = self.low_bits(1);
                self.call_stranger("slide", Field::Depth, &format!("i32 {bit}"));
            }
            Op::Call => {
                let (counter, link) = (self.load(Field::Counter), self.push_link());
                self.effect(format!("store {ty} {counter}, ptr {link}"));
                self.go_to_target();
            }
            Op::Return => {
                let link = self.pop_link();
                let counter = self.value(format!("load {ty}, ptr {link}"));
                self.store(Field::Counter, counter);
            }
            Op::AddToLink => {
                let (bit, link) = (self.low_bits(1), self.top_link());
                let old = self.value(format!("load {ty}, ptr {link}"));
                let new = self.moved(&old, &bit);
                self.effect(format!("store {ty} {new}, ptr {link}"));
            }
            Op::SetLink => {
                let (bit, link, target) = (self.low_bits(1), self.top_link(), self.target());
                let is_odd = self.value(format!("icmp ne i32 {bit}, 0"));
                self.when(&is_odd, |it| it.effect(format!("store {ty} {target}, ptr {link}")));
            }
            _ => unreachable!("a machine has no {op:?}"),
        }
    }

    fn walk(&mut self, op: Op) {
        match op {
            Op::Sequence => _ = self.operands(),
            Op::If if self.style.condition == Condition::Branch => {
                let is_even = self.is_even();
                self.when(&is_even, |it| _ = it.operand(2));
                let is_odd = self.value(format!("xor i1 {is_even}, true"));
                self.when(&is_odd, |it| _ = it.operand(1));
            }
            Op::If if self.style.condition == Condition::Load => {
                let is_even = self.is_even();
                let arm = self.selected_child("%at", &is_even, [2, 1]);
                self.evaluate(&arm);
            }
            Op::If => {
                let (is_even, ty) = (self.is_even(), self.style.counter.ty());
                let (odd, even) = (self.child(1), self.child(2));
                let arm = self.value(format!("select i1 {is_even}, {ty} {even}, {ty} {odd}"));
                self.evaluate(&arm);
            }
            Op::Again => {
                let goes_on = self.count_down();
                self.when(&goes_on, |it| _ = it.operand(0));
            }
            Op::Loop => {
                self.line("  br label %trip\ntrip:");
                self.operand(0);
                let goes_on = self.count_down();
                self.line(format!("  br i1 {goes_on}, label %trip, label %repeated\nrepeated:"));
            }
            _ => unreachable!("a tree has no {op:?}"),
        }
    }

    fn on_text(&mut self, op: Op) -> String {
        let index = self.immediate();
        let text = self.value(format!("getelementptr i8, ptr @text, i32 {index}"));
        let order = match op {
            Op::Strlen => {
                let length = self.value(format!("call i64 @strlen(ptr {text})"));
                return self.value(format!("trunc i64 {length} to i32"));
            }
            Op::Strchr => {
                let found = self.value(format!("call ptr @strchr(ptr {text}, i32 98)"));
                let is_absent = self.value(format!("icmp eq ptr {found}, null"));
                let found = self.value(format!("select i1 {is_absent}, ptr @text, ptr {found}"));
                let after = self.value(format!("getelementptr i8, ptr {found}, i32 1"));
                let byte = self.value(format!("load i8, ptr {after}"));
                return self.value(format!("zext i8 {byte} to i32"));
            }
            Op::Strcmp => self.value(format!("call i32 @strcmp(ptr {text}, ptr @text)")),
            _ => self.value(format!("call i32 @memcmp(ptr {text}, ptr @text, i64 4)")),
        };
        // Only the sign is specified.
        let at_most_one = self.value(format!("call i32 @llvm.smin.i32(i32 {order}, i32 1)"));
        self.value(format!("call i32 @llvm.smax.i32(i32 {at_most_one}, i32 -1)"))
    }

    fn immediate(&mut self) -> String {
        self.value(format!("lshr i32 {}, 16", self.word))
    }

    fn nibble(&mut self, shift: u32) -> String {
        let shifted = self.value(format!("lshr i32 {}, {shift}", self.word));
        self.value(format!("and i32 {shifted}, 7"))
    }

    fn child(&mut self, index: usize) -> String {
        let field = self.value(format!("getelementptr inbounds %node, ptr %at, i32 0, i32 {}", index + 1));
        self.value(format!("load {}, ptr {field}", self.style.counter.ty()))
    }

    /// Loads the first of two children if the condition holds, and else the second.
    fn selected_child(&mut self, node: &str, condition: &str, children: [usize; 2]) -> String {
        let counter = self.style.counter;
        let [first, second] = children.map(|index| (index + 1) * counter.size());
        let offset = self.value(format!("select i1 {condition}, i64 {first}, i64 {second}"));
        let field = self.value(format!("getelementptr inbounds i8, ptr {node}, i64 {offset}"));
        self.value(format!("load {}, ptr {field}", counter.ty()))
    }

    pub fn evaluate(&mut self, node: &str) -> String {
        self.call("i32", format!("@walk(ptr %m, ptr %code, {} {node})", self.style.counter.ty()))
    }

    fn operand(&mut self, index: usize) -> String {
        let place = match self.style.engine {
            Engine::Tree => {
                let child = self.child(index);
                return self.evaluate(&child);
            }
            Engine::Stack => self.pop(),
            Engine::Registers => {
                let first = self.nibble(8);
                let position =
                    if index == 0 { first } else { self.value(format!("add i32 {first}, {index}")) };
                self.operand_at(&position)
            }
        };
        self.value(format!("load i32, ptr {place}"))
    }

    fn operands(&mut self) -> [String; 2] {
        let mut pair = [self.operand(0), self.operand(1)];
        if self.style.engine == Engine::Stack {
            pair.reverse();
        }
        pair
    }

    /// Only for a machine.
    pub fn give(&mut self, result: &str) {
        let place = if self.style.engine == Engine::Stack {
            self.push()
        } else {
            let position = self.nibble(8);
            self.operand_at(&position)
        };
        self.effect(format!("store i32 {result}, ptr {place}"));
    }

    fn low_bits(&mut self, mask: u32) -> String {
        let value = self.operand(0);
        self.value(format!("and i32 {value}, {mask}"))
    }

    fn is_even(&mut self) -> String {
        let bit = self.low_bits(1);
        self.value(format!("icmp eq i32 {bit}, 0"))
    }

    fn count_down(&mut self) -> String {
        let index = self.nibble(12);
        let variable = self.element(Field::Variables, index);
        let old = self.value(format!("load i32, ptr {variable}"));
        let new = self.value(format!("sub i32 {old}, 1"));
        self.effect(format!("store i32 {new}, ptr {variable}"));
        self.value(format!("icmp sgt i32 {new}, 0"))
    }

    pub fn new_cell(&mut self, value: &str) {
        let cell = self.value("call ptr @malloc(i64 4)");
        self.effect(format!("store i32 {value}, ptr {cell}"));
        self.store(Field::Cell, cell);
    }

    fn target(&mut self) -> String {
        let index = self.immediate();
        self.counter_at(&index)
    }

    fn go_to_target(&mut self) {
        let target = self.target();
        self.store(Field::Counter, target);
    }

    fn jump_if(&mut self, condition: &str) {
        if self.style.condition == Condition::Branch {
            return self.when(condition, Self::go_to_target);
        }
        let (counter, ty) = (self.load(Field::Counter), self.style.counter.ty());
        let next = if self.style.condition == Condition::Select {
            let target = self.target();
            self.value(format!("select i1 {condition}, {ty} {target}, {ty} {counter}"))
        } else if self.style.condition == Condition::Load {
            let node = self.running_instruction();
            self.selected_child(&node, condition, [0, 1])
        } else {
            // Here the operand is a distance.
            let distance = self.value(format!("ashr i32 {}, 16", self.word));
            let (cast, op) =
                if self.style.condition == Condition::Mask { ("sext", "and") } else { ("zext", "mul") };
            let factor = self.value(format!("{cast} i1 {condition} to i32"));
            let distance = self.value(format!("{op} i32 {distance}, {factor}"));
            self.moved(&counter, &distance)
        };
        self.store(Field::Counter, next);
    }

    fn call_stranger(&mut self, name: &str, field: Field, args: &str) {
        let place = if self.style.home.is_exposed() { "null".into() } else { self.address(field) };
        let callee = match self.style.stranger {
            Stranger::Volatile => self.value(format!("load volatile ptr, ptr @{name}.address")),
            _ => format!("@{name}"),
        };
        self.call("void", format!("{callee}(ptr {place}, {args})"));
    }
}
