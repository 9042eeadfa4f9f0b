//! Writes a program as IR, with its variables in stack slots, as a front end does.

use std::fmt::{self, Write};

use super::model::*;
use super::runtime::{DEFINITIONS, TESTS};

const DATA_LAYOUT: &str = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128";

/// Adds an instruction, and gives its result.
macro_rules! value {
    ($emitter:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $emitter.value(&text)
    }};
}

macro_rules! effect {
    ($emitter:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $emitter.effect(&text)
    }};
}

struct Emitter<'a> {
    program: &'a Program,
    slots: String,
    code: String,
    names: usize,
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut definitions = Vec::from_iter(DEFINITIONS.iter().map(|&text| text.to_owned()));
        for global in 0..GLOBALS {
            definitions.push(format!("@object{global} = internal global ptr null"));
            definitions.push(format!("@int{global} = internal global i64 5"));
        }
        for (index, test) in TESTS.iter().enumerate() {
            definitions.push(format!(
                "define internal i64 @test{index}(i64 %x) {{\n  {test}\n  br i1 %holds, label %yes, label %no\nyes:\n  \
                 %low = trunc i64 %x to i32\n  %wide = zext i32 %low to i64\n  %r = or i64 %wide, -1970324836974592\n  \
                 ret i64 %r\nno:\n  ret i64 %x\n}}"
            ));
        }
        for (index, &constructor) in self.constructors.iter().enumerate() {
            let mut emitter = Emitter::new(self);
            let new = emitter.construct(constructor, ["%code", "%a", "%b", "%link"]);
            definitions.push(emitter.finish(
                &format!("internal ptr @new{index}(ptr %code, i64 %a, i64 %b, ptr %link)"),
                &format!("ptr {new}"),
            ));
        }
        let (main, others) = self.functions.split_last().expect("there is a function");
        for (index, function) in others.iter().enumerate() {
            let mut emitter = Emitter::new(self);
            let result = emitter.function(function, ["%p", "%q", "%n"]);
            definitions.push(emitter.finish(
                &format!("internal i64 @f{index}(ptr %p, ptr %q, i64 %n)"),
                &format!("i64 {result}"),
            ));
        }
        let mut emitter = Emitter::new(self);
        let plain = Constructor { allocator: Allocator::Malloc, style: Style::Plain, is_inlined: true };
        let first = emitter.construct(plain, ["@op0", "2", "3", "null"]);
        let result = emitter.function(main, [&first, &first, "1"]);
        emitter.print(&result);

        let mut needed = vec![emitter.finish("i32 @main()", "i32 0")];
        let is_named = |needed: &[String], definition: &str| {
            let name =
                definition[definition.find('@').unwrap_or(0)..].split(['(', ' ']).next().unwrap_or_default();
            needed.iter().any(|text| {
                text.match_indices(name)
                    .any(|(at, _)| !text[at + name.len()..].starts_with(char::is_alphanumeric))
            })
        };
        while let Some(next) = definitions.iter().position(|definition| is_named(&needed, definition)) {
            needed.push(definitions.remove(next));
        }
        if self.has_data_layout {
            writeln!(f, "target datalayout = \"{DATA_LAYOUT}\"")?;
        }
        writeln!(f, "%object = type {{ ptr, i64, i64, ptr }}")?;
        needed.iter().rev().try_for_each(|text| writeln!(f, "{text}"))
    }
}

fn spell(ty: Ty) -> (&'static str, &'static str) {
    if ty == Ty::Object { ("ptr", "object") } else { ("i64", "int") }
}

impl<'a> Emitter<'a> {
    fn new(program: &'a Program) -> Self {
        Self { program, slots: String::new(), code: String::new(), names: 0 }
    }

    fn finish(self, header: &str, result: &str) -> String {
        format!("define {header} {{\nentry:\n{}{}  ret {result}\n}}", self.slots, self.code)
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn value(&mut self, text: &str) -> String {
        let name = self.name();
        effect!(self, "%{name} = {text}");
        format!("%{name}")
    }

    fn effect(&mut self, text: &str) {
        writeln!(self.code, "  {text}").expect("writing to memory succeeds");
    }

    fn label(&mut self, name: &str) {
        writeln!(self.code, "{name}:").expect("writing to memory succeeds");
    }

    fn slot(&mut self, ty: &str) -> String {
        let name = self.name();
        writeln!(self.slots, "  %{name} = alloca {ty}").expect("writing to memory succeeds");
        format!("%{name}")
    }

    fn print(&mut self, int: &str) {
        value!(self, "call i32 (ptr, ...) @printf(ptr @format, i64 {int})");
    }

    fn field(&mut self, object: &str, index: usize) -> String {
        value!(self, "getelementptr %object, ptr {object}, i32 0, i32 {index}")
    }

    fn set_field(&mut self, object: &str, index: usize, value: &str) {
        let place = self.field(object, index);
        effect!(
            self,
            "store {} {value}, ptr {place}, align 8",
            if matches!(index, 1 | 2) { "i64" } else { "ptr" }
        );
    }

    fn opaque(&mut self, number: i64) -> String {
        let zero = value!(self, "load volatile i64, ptr @unknown");
        value!(self, "add i64 {zero}, {number}")
    }

    /// Runs one of two arms. `branch` is the terminator, with `YES` and `NO` for their labels.
    fn fork(&mut self, ty: Ty, branch: &str, mut arm: impl FnMut(&mut Self, bool) -> String) -> String {
        let ([yes, no, end], (spelled, _)) = ([(); 3].map(|()| self.name()), spell(ty));
        let result = self.slot(spelled);
        self.effect(&branch.replace("YES", &yes).replace("NO", &no));
        for (label, holds) in [(yes, true), (no, false)] {
            self.label(&label);
            let value = arm(self, holds);
            if ty != Ty::Void {
                effect!(self, "store {spelled} {value}, ptr {result}");
            }
            effect!(self, "br label %{end}");
        }
        self.label(&end);
        if ty == Ty::Void { String::new() } else { value!(self, "load {spelled}, ptr {result}") }
    }

    fn either(&mut self, ty: Ty, condition: &str, arm: impl FnMut(&mut Self, bool) -> String) -> String {
        self.fork(ty, &format!("br i1 {condition}, label %YES, label %NO"), arm)
    }

    fn unless_null(&mut self, pointer: &str, mut otherwise: impl FnMut(&mut Self) -> String) -> String {
        let is_null = value!(self, "icmp eq ptr {pointer}, null");
        self.either(
            Ty::Object,
            &is_null,
            |emitter, is_null| if is_null { otherwise(emitter) } else { pointer.to_owned() },
        )
    }

    fn repeat(&mut self, trips: u8, body: impl FnOnce(&mut Self, &str)) {
        let ([start, end], counter) = ([(); 2].map(|()| self.name()), self.slot("i64"));
        effect!(self, "store i64 0, ptr {counter}\n  br label %{start}");
        self.label(&start);
        let trip = value!(self, "load i64, ptr {counter}");
        body(self, &trip);
        let next = value!(self, "add i64 {trip}, 1");
        let goes_on = value!(self, "icmp ult i64 {next}, {trips}");
        effect!(self, "store i64 {next}, ptr {counter}\n  br i1 {goes_on}, label %{start}, label %{end}");
        self.label(&end);
    }

    fn function(&mut self, function: &Function, [p, q, n]: [&str; 3]) -> String {
        for (local, (object, int)) in [(p, n), (q, "0"), (p, "4")].into_iter().enumerate() {
            writeln!(self.slots, "  %object{local}.slot = alloca ptr\n  %int{local}.slot = alloca i64")
                .expect("writing to memory succeeds");
            effect!(
                self,
                "store ptr {object}, ptr %object{local}.slot\n  store i64 {int}, ptr %int{local}.slot"
            );
        }
        self.node(&function.body);
        self.node(&function.result)
    }

    fn allocate(&mut self, allocator: Allocator) -> String {
        match allocator {
            Allocator::Malloc => value!(self, "call ptr @malloc(i64 32)"),
            Allocator::Calloc => value!(self, "call ptr @calloc(i64 4, i64 8)"),
            Allocator::Wrapper => value!(self, "call ptr @checked(i64 32)"),
            Allocator::ThroughPointer => value!(self, "call ptr @with(ptr @malloc)"),
            Allocator::Realloc => {
                let small = value!(self, "call ptr @malloc(i64 16)");
                self.set_field(&small, 1, "9");
                value!(self, "call ptr @realloc(ptr {small}, i64 32)")
            }
            Allocator::Bump => value!(self, "call ptr @bump(i64 32)"),
            Allocator::PromisedBump => value!(self, "call ptr @promised(i64 32)"),
            Allocator::InlinedBump => {
                let new = value!(self, "load ptr, ptr @cursor");
                let end = value!(self, "getelementptr i8, ptr {new}, i64 32");
                let is_full =
                    value!(self, "icmp ugt ptr {end}, getelementptr (%object, ptr @arena, i64 500)");
                let [stop, onward] = [(); 2].map(|()| self.name());
                effect!(
                    self,
                    "store ptr {end}, ptr @cursor\n  br i1 {is_full}, label %{stop}, label %{onward}"
                );
                self.label(&stop);
                self.effect("call void @exit(i32 0)\n  unreachable");
                self.label(&onward);
                new
            }
        }
    }

    /// Gives null if the style is fallible and it fails.
    fn construct(
        &mut self,
        Constructor { allocator, style, .. }: Constructor,
        [code, a, b, link]: [&str; 4],
    ) -> String {
        let mut new = self.allocate(allocator);
        if style == Style::Copy {
            effect!(self, "call void @llvm.memmove.p0.p0.i64(ptr {new}, ptr {link}, i64 32, i1 false)");
            self.set_field(&new, 1, a);
            return new;
        }
        self.set_field(&new, 0, code);
        self.set_field(&new, 3, if style == Style::Cyclic { &new } else { link });
        match style {
            Style::Helper => {
                effect!(self, "call void @initialize(ptr {new}, i64 {a}, i64 {b})");
                return new;
            }
            Style::Loop => {
                let first = self.field(&new, 1);
                self.repeat(2, |emitter, trip| {
                    let (place, value) = (
                        value!(emitter, "getelementptr i64, ptr {first}, i64 {trip}"),
                        value!(emitter, "add i64 {a}, {trip}"),
                    );
                    effect!(emitter, "store i64 {value}, ptr {place}");
                });
                return new;
            }
            Style::PublishedEarly => {
                self.set_field(&new, 1, "11");
                effect!(self, "store ptr {new}, ptr @fresh\n  call void @peek()");
            }
            Style::FilledThroughVariable => {
                effect!(self, "store ptr {new}, ptr @fresh");
                new = value!(self, "load ptr, ptr @fresh");
            }
            _ => {}
        }
        self.set_field(&new, 1, a);
        self.set_field(&new, 2, b);
        let is_odd = value!(self, "trunc i64 {b} to i1");
        let is_freeable =
            !matches!(allocator, Allocator::Bump | Allocator::InlinedBump | Allocator::PromisedBump);
        match style {
            Style::Conditional => self.either(Ty::Object, &is_odd, |emitter, is_odd| {
                if is_odd {
                    emitter.set_field(&new, 2, "6");
                }
                new.clone()
            }),
            Style::Fallible => self.either(Ty::Object, &is_odd, |emitter, fails| {
                if fails && is_freeable {
                    effect!(emitter, "call void @free(ptr {new})");
                }
                if fails { "null".to_owned() } else { new.clone() }
            }),
            _ => new,
        }
    }

    /// Gives nothing for a statement.
    fn node(&mut self, Node { ty, op, args }: &Node) -> String {
        let (ty, (spelled, kind)) = (*ty, spell(*ty));
        let is_lazy = matches!(op, Op::Phi | Op::If | Op::Lazy(_) | Op::Repeat(_) | Op::Rooted);
        let values = Vec::from_iter(args.iter().filter(|_| !is_lazy).map(|arg| self.node(arg)));
        let first_local = |emitter: &mut Self| value!(emitter, "load ptr, ptr %object0.slot");
        match (*op, &values[..]) {
            (Op::Plain, _) if ty == Ty::Object => first_local(self),
            (Op::Plain | Op::Block, _) => "1".to_owned(),
            (Op::Local(local), _) => value!(self, "load {spelled}, ptr %{kind}{local}.slot"),
            (Op::Global(global), _) => {
                let held = value!(self, "load {spelled}, ptr @{kind}{global}");
                if ty == Ty::Object { self.unless_null(&held, first_local) } else { held }
            }
            (Op::Select, [condition, a, b]) => {
                let condition = value!(self, "trunc i64 {condition} to i1");
                value!(self, "select i1 {condition}, {spelled} {a}, {spelled} {b}")
            }
            (Op::Phi | Op::If, _) => {
                let condition = self.node(&args[0]);
                let condition = value!(self, "trunc i64 {condition} to i1");
                self.either(ty, &condition, |emitter, holds| emitter.node(&args[if holds { 1 } else { 2 }]))
            }
            (Op::New { constructor: index, operator }, [a, b, link]) => {
                let (constructor, code) = (self.program.constructors[index], format!("@op{operator}"));
                let new = match constructor.is_inlined {
                    true => self.construct(constructor, [&code, a, b, link]),
                    false => value!(self, "call ptr @new{index}(ptr {code}, i64 {a}, i64 {b}, ptr {link})"),
                };
                if constructor.style == Style::Fallible {
                    self.unless_null(&new, |_| link.clone())
                } else {
                    new
                }
            }
            (Op::Lazy(global), _) => {
                let held = value!(self, "load ptr, ptr @object{global}");
                self.unless_null(&held, |emitter| {
                    let new = emitter.node(&args[0]);
                    effect!(emitter, "store ptr {new}, ptr @object{global}");
                    new
                })
            }
            (Op::Element | Op::SetElement, [index, rest @ ..]) => {
                let index = value!(self, "and i64 {index}, 1");
                let place = value!(self, "getelementptr ptr, ptr @array, i64 {index}");
                rest.iter().for_each(|object| effect!(self, "store ptr {object}, ptr {place}"));
                let held = value!(self, "load ptr, ptr {place}");
                self.unless_null(&held, first_local)
            }
            (Op::Link, [object]) => {
                let place = self.field(object, 3);
                let link = value!(self, "load ptr, ptr {place}");
                self.unless_null(&link, |_| object.clone())
            }
            (Op::Tagged(tagging), [object]) => {
                let (set, remove) = match tagging {
                    Tagging::OrAnd => (("or", 6), ("and", -8)),
                    Tagging::OrSub => (("or", 3), ("sub", 3)),
                    Tagging::XorXor => (("xor", 5), ("xor", 5)),
                    Tagging::AddSub => (("add", 1), ("add", -1)),
                };
                let word = value!(self, "ptrtoint ptr {object} to i64");
                let word = value!(self, "{} i64 {word}, {}", set.0, set.1);
                let word = value!(self, "call i64 @check(i64 {word})");
                let word = value!(self, "{} i64 {word}, {}", remove.0, remove.1);
                value!(self, "inttoptr i64 {word} to ptr")
            }
            (Op::Rooted, _) => {
                let (object, frame) = (self.node(&args[0]), self.slot("{ ptr, ptr }"));
                let (outer, root) = (
                    value!(self, "load ptr, ptr @frames"),
                    value!(self, "getelementptr {{ ptr, ptr }}, ptr {frame}, i32 0, i32 1"),
                );
                effect!(
                    self,
                    "store ptr {outer}, ptr {frame}\n  store ptr {frame}, ptr @frames\n  store ptr {object}, ptr {root}"
                );
                self.node(&args[1]);
                effect!(self, "store ptr {outer}, ptr @frames");
                value!(self, "load ptr, ptr {root}")
            }
            (Op::Repeat(trips), _) => {
                self.repeat(trips, |emitter, _| _ = emitter.node(&args[0]));
                String::new()
            }
            (Op::SetLocal(index) | Op::SetGlobal(index), [value]) => {
                let (spelled, kind) = spell(args[0].ty);
                let place = if matches!(op, Op::SetLocal(_)) {
                    format!("%{kind}{index}.slot")
                } else {
                    format!("@{kind}{index}")
                };
                effect!(self, "store {spelled} {value}, ptr {place}");
                String::new()
            }
            (Op::Write(field, route), [object, value]) => {
                self.write(object, field, route, value);
                String::new()
            }
            (Op::Print, [int]) => {
                self.print(int);
                String::new()
            }
            (Op::Rewind(objects), _) => {
                let cursor = value!(self, "load ptr, ptr @cursor");
                let back = value!(self, "getelementptr %object, ptr {cursor}, i64 -{objects}");
                let is_inside =
                    value!(self, "icmp uge ptr {back}, getelementptr (%object, ptr @arena, i64 64)");
                let cursor = value!(self, "select i1 {is_inside}, ptr {back}, ptr {cursor}");
                effect!(self, "store ptr {cursor}, ptr @cursor");
                String::new()
            }
            (op, values) => self.int(op, values),
        }
    }

    fn int(&mut self, op: Op, values: &[String]) -> String {
        match (op, values) {
            (Op::Number(number), _) => number.to_string(),
            (Op::Opaque(number), _) => self.opaque(number),
            (Op::Read(field), [object]) => {
                let place = self.field(object, field as usize);
                value!(self, "load i64, ptr {place}")
            }
            (Op::Invoke, [object, x]) => {
                let code = value!(self, "load ptr, ptr {object}");
                value!(self, "call i64 {code}(ptr {object}, i64 {x})")
            }
            (Op::Call(function), [p, q, n]) => {
                value!(self, "call i64 @f{function}(ptr {p}, ptr {q}, i64 {n})")
            }
            (Op::Arithmetic(operator), [a, b]) => value!(self, "{operator} i64 {a}, {b}"),
            (Op::Pack(packing, tag), [x]) => {
                let (payload, tag) = match packing {
                    Packing::HighTag => {
                        let low = value!(self, "trunc i64 {x} to i32");
                        (value!(self, "zext i32 {low} to i64"), tag << 48)
                    }
                    Packing::LowTag => (value!(self, "shl i64 {x}, 3"), tag & 7),
                    Packing::UpperHalf => (value!(self, "shl i64 {x}, 32"), tag),
                };
                value!(self, "or i64 {payload}, {tag}")
            }
            (Op::Test(test), [x]) => value!(self, "call i64 @test{test}(i64 {x})"),
            (Op::Narrowed { test, predicate, bound }, [x]) => {
                let branch = match predicate {
                    "switch" => {
                        format!("switch i64 {x}, label %NO [ i64 {bound}, label %YES i64 32, label %YES ]")
                    }
                    _ => format!(
                        "br i1 {}, label %YES, label %NO",
                        value!(self, "icmp {predicate} i64 {x}, {bound}")
                    ),
                };
                self.fork(Ty::Int, &branch, |emitter, holds| {
                    value!(emitter, "call i64 @test{}(i64 {x})", (test + usize::from(holds)) % TESTS.len())
                })
            }
            (Op::Boxed(boxing), [a, b]) => self.boxed(boxing, a, b),
            _ => unreachable!("{op:?} has its arguments"),
        }
    }

    fn boxed(&mut self, boxing: Boxing, a: &str, b: &str) -> String {
        let new = match boxing {
            Boxing::Zeroed => value!(self, "call ptr @zeroed(i64 {a})"),
            Boxing::Kept => value!(self, "call ptr @kept(i64 {a}, i64 {b})"),
            _ => value!(self, "call ptr @box(i64 {a}, i64 {b})"),
        };
        let passed = match boxing {
            Boxing::Recursion | Boxing::WrittenLater | Boxing::Compared => {
                value!(self, "call ptr @count(ptr {new}, i64 {b})")
            }
            _ => new.clone(),
        };
        if boxing == Boxing::WrittenLater {
            effect!(self, "store i64 13, ptr {new}");
        }
        let result = value!(self, "call i64 @open(ptr {passed})");
        if boxing == Boxing::Freed {
            effect!(self, "call void @free(ptr {new})");
        } else if boxing == Boxing::Compared {
            let is_same = value!(self, "icmp eq ptr {new}, {passed}");
            return value!(self, "select i1 {is_same}, i64 {result}, i64 17");
        }
        result
    }

    fn write(&mut self, object: &str, field: Field, route: Route, value: &str) {
        let place = self.field(object, field as usize);
        let place = match route {
            Route::Direct => place,
            Route::Integer => {
                let word = value!(self, "ptrtoint ptr {object} to i64");
                let step = self.opaque(8 * field as i64);
                let word = value!(self, "add i64 {word}, {step}");
                value!(self, "inttoptr i64 {word} to ptr")
            }
            Route::Indexed => {
                let index = self.opaque(field as i64);
                value!(self, "getelementptr i64, ptr {object}, i64 {index}")
            }
            Route::Library => {
                let byte = value!(self, "load i8, ptr {place}");
                let byte = value!(self, "zext i8 {byte} to i32");
                value!(self, "call ptr @memchr(ptr {place}, i32 {byte}, i64 1)")
            }
            Route::Setter => return effect!(self, "call void @set(ptr {place}, i64 {value})"),
            Route::Callback => {
                let hook = value!(self, "load volatile ptr, ptr @hook");
                return effect!(self, "call void {hook}(ptr {place}, i64 {value})");
            }
            Route::Copy => {
                let source = self.slot("i64");
                effect!(self, "store i64 {value}, ptr {source}");
                return effect!(
                    self,
                    "call void @llvm.memcpy.p0.p0.i64(ptr {place}, ptr {source}, i64 8, i1 false)"
                );
            }
            Route::OneByte => {
                let byte = value!(self, "trunc i64 {value} to i8");
                return effect!(self, "store i8 {byte}, ptr {place}");
            }
            Route::Atomic => {
                return drop(value!(self, "atomicrmw add ptr {place}, i64 {value} seq_cst, align 8"));
            }
        };
        effect!(self, "store i64 {value}, ptr {place}");
    }
}
