//! Writes a batch of operations as a module for each of the three that compute them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::form::{Form, OPERAND_NAMES, Shape};

/// `@show` prints a line of whether a value is poison, whether it is free, and its bits.
///
/// `@probe` finds poison without undefined behaviour: a value and its complement, frozen apart, are still
/// complements only if the value was defined.
const PRINTING: &str = r#"
@format = private constant [22 x i8] c"%d %d %016llx%016llx\0A\00"
declare i32 @printf(ptr, ...)

define void @show(i1 %is_poison, i1 %is_free, i256 %bits) {
  %poison = zext i1 %is_poison to i32
  %free = zext i1 %is_free to i32
  %shifted = lshr i256 %bits, 64
  %high = trunc i256 %shifted to i64
  %low = trunc i256 %bits to i64
  call i32 (ptr, ...) @printf(ptr @format, i32 %poison, i32 %free, i64 %high, i64 %low)
  ret void
}

define void @probe(i256 %bits) {
  %complement = xor i256 %bits, -1
  %x = freeze i256 %bits
  %y = freeze i256 %complement
  %both = xor i256 %x, %y
  %is_poison = icmp ne i256 %both, -1
  call void @show(i1 %is_poison, i1 false, i256 %x)
  ret void
}
"#;

/// One form on many operands. For a vector, each tuple is a lane.
pub struct Batch<'a> {
    pub form: &'a Form,
    pub shape: Shape,
    pub tuples: Vec<Vec<u128>>,
}

impl Batch<'_> {
    /// The constant for one operand of one operation, without its type.
    fn constant(&self, lanes: &[Vec<u128>], operand: usize) -> String {
        let ty = self.form.operands[operand].bits();
        match self.shape {
            Shape::SCALAR => lanes[0][operand].to_string(),
            _ => format!("<{}>", lanes.iter().map(|tuple| format!("{ty} {}", tuple[operand])).join(", ")),
        }
    }

    /// From `%a.bits` and so on, defines the bits of each lane of the result as `%lane0` and so on.
    fn computation(&self, form: &Form) -> String {
        let (shape, bits) = (self.shape, form.result.bits());
        let mut code = String::new();
        for (name, ty) in OPERAND_NAMES.iter().zip(&form.operands) {
            code += &format!("%{name} = bitcast {} %{name}.bits to ${name}\n", shape.of(ty.bits()));
        }
        code += &format!("{}\n", form.code);
        if shape == Shape::SCALAR {
            code += &format!("%lane0 = bitcast $r %r to {bits}\n");
        } else {
            code += &format!("%r.bits = bitcast $r %r to {}\n", shape.of(bits));
            for lane in 0..shape.lanes() {
                code += &format!("%lane{lane} = extractelement {} %r.bits, i32 {lane}\n", shape.of(bits));
            }
        }
        form.fill(&code, shape)
    }
}

/// For `lli`: prints what the machine computes without flags, and what the form's conditions say.
pub fn reference(batches: &[Batch]) -> String {
    looping(batches, |batch| {
        let code = batch.form.stand_in.as_ref().unwrap_or(&batch.form.code).clone();
        let form = Form { code, flags: "", ..batch.form.clone() };
        let mut code = any_holds("poison", &form.poison_if) + &any_holds("free", &form.free_if);
        code +=
            &format!("%frozen = freeze {0} %lane0\n%wide = zext {0} %frozen to i256\n", form.result.bits());
        code += "call void @show(i1 %poison, i1 %free, i256 %wide)\n";
        batch.computation(&form) + &form.fill(&code, batch.shape)
    })
}

/// Defines `%NAME`. A condition may be poison where an earlier one holds.
fn any_holds(name: &str, conditions: &[String]) -> String {
    let (mut code, mut so_far) = (String::new(), "false".to_owned());
    for (index, condition) in conditions.iter().enumerate() {
        let condition = LOCAL.replace_all(condition, |local: &regex::Captures| match &local[0] {
            shared @ ("%a" | "%b" | "%c" | "%r") => shared.to_owned(),
            own => format!("{own}.{name}{index}"),
        });
        code +=
            &format!("{condition}\n%{name}{index} = select i1 {so_far}, i1 true, i1 %holds.{name}{index}\n");
        so_far = format!("%{name}{index}");
    }
    code + &format!("%{name} = freeze i1 {so_far}\n")
}

static LOCAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%[a-z0-9.]+").expect("the pattern is valid"));

/// For the interpreter: prints each result, or that it is poison.
pub fn probing(batches: &[Batch]) -> String {
    looping(batches, |batch| {
        let bits = batch.form.result.bits();
        let probe = |lane| {
            format!("%wide{lane} = zext {bits} %lane{lane} to i256\ncall void @probe(i256 %wide{lane})\n")
        };
        batch.computation(batch.form) + &(0..batch.shape.lanes()).map(probe).join("")
    })
}

/// A program that runs `body` on each operation, with operands from volatile loads.
fn looping(batches: &[Batch], body: impl Fn(&Batch) -> String) -> String {
    let (mut module, mut calls) = (declarations(batches) + PRINTING, String::new());
    for (number, batch) in batches.iter().enumerate().filter(|(_, batch)| !batch.tuples.is_empty()) {
        let (operations, mut loads) = (batch.tuples.chunks(batch.shape.lanes()), String::new());
        let count = operations.len();
        for (operand, (name, ty)) in OPERAND_NAMES.iter().zip(&batch.form.operands).enumerate() {
            let ty = batch.shape.of(ty.bits());
            let values =
                operations.clone().map(|lanes| format!("{ty} {}", batch.constant(lanes, operand))).join(", ");
            module += &format!("@{name}{number} = global [{count} x {ty}] [{values}]\n");
            loads += &format!("%{name}.at = getelementptr {ty}, ptr @{name}{number}, i32 %index\n");
            loads += &format!("%{name}.bits = load volatile {ty}, ptr %{name}.at\n");
        }
        module += &format!(
            "define void @batch{number}() {{\nentry:\nbr label %loop\nloop:\n\
             %index = phi i32 [ 0, %entry ], [ %next, %loop ]\n{loads}{}\
             %next = add i32 %index, 1\n%more = icmp ult i32 %next, {count}\n\
             br i1 %more, label %loop, label %done\ndone:\nret void\n}}\n",
            body(batch)
        );
        calls += &format!("call void @batch{number}()\n");
    }
    module + &format!("define i32 @main() {{\n{calls}ret i32 0\n}}\n")
}

/// For the folder: operations on constants, with a volatile store of each result.
pub fn straight(batches: &[Batch]) -> String {
    // Without the byte order, a `bitcast` that regroups lanes has no known result.
    let mut module = format!("target datalayout = \"e\"\n{}", declarations(batches));
    for (number, batch) in batches.iter().enumerate() {
        let bits = batch.form.result.bits();
        let store = |lane| format!("store volatile {bits} %lane{lane}, ptr @out\n");
        let code = batch.computation(batch.form) + &(0..batch.shape.lanes()).map(store).join("");
        let code = LOCAL.replace_all(&code, "${0}?");
        module += &format!("define void @batch{number}() {{\n");
        for (index, lanes) in batch.tuples.chunks(batch.shape.lanes()).enumerate() {
            let operands = OPERAND_NAMES[..batch.form.operands.len()].iter().enumerate();
            let code = operands.fold(code.to_string(), |code, (operand, name)| {
                code.replace(&format!("%{name}.bits?"), &batch.constant(lanes, operand))
            });
            module += &code.replace('?', &format!(".{index}"));
        }
        module += "ret void\n}\n";
    }
    module + "@out = global i128 0\n"
}

fn declarations(batches: &[Batch]) -> String {
    let lines = batches.iter().map(|batch| batch.form.fill(&batch.form.declaration, batch.shape) + "\n");
    lines.collect::<BTreeSet<_>>().into_iter().collect()
}
