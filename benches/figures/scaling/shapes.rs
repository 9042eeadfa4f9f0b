//! Modules of any size, each of which would make some simple algorithm quadratic.

use itertools::Itertools;

use crate::generated;

pub struct Shape {
    pub name: &'static str,
    /// Large enough that starting the process is a small part of the time.
    pub size: usize,
    pub module: fn(usize) -> String,
}

pub const SHAPES: &[Shape] = &[
    Shape { name: "callbacks", size: 1_000, module: generated::module },
    Shape { name: "functions", size: 4_000, module: functions },
    Shape { name: "call_chain", size: 8_000, module: call_chain },
    Shape { name: "call_cycle", size: 3_000, module: call_cycle },
    Shape { name: "sites", size: 15_000, module: sites },
    Shape { name: "signatures", size: 15_000, module: signatures },
    Shape { name: "block", size: 6_000, module: block },
    Shape { name: "diamonds", size: 2_500, module: diamonds },
    Shape { name: "switch", size: 8_000, module: switch },
    Shape { name: "loops", size: 8_000, module: loops },
    Shape { name: "def_use", size: 10_000, module: def_use },
    Shape { name: "record", size: 4_000, module: record },
    Shape { name: "table", size: 3_000, module: table },
    Shape { name: "debug_info", size: 4_000, module: debug_info },
    Shape { name: "long_names", size: 8_000, module: long_names },
    Shape { name: "assembly", size: 12_000, module: assembly },
    Shape { name: "callees", size: 8_000, module: callees },
];

/// Each shape below defines `@f`. It is called with two values of `%k`, so only a clone can fold them.
const MAIN: &str = r#"target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"
declare void @sink(i32)
define i32 @main(i32 %x, ptr %argv) {
  %a = call i32 @f(i32 1, i32 %x)
  %b = call i32 @f(i32 2, i32 %a)
  ret i32 %b
}
"#;

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn define(name: &str, body: &str, result: &str) -> String {
    format!("define internal i32 @{name}(i32 %k, i32 %v0) {{\nentry:\n{body}  ret i32 {result}\n}}\n")
}

/// A module whose `@f` returns the value `%v{last}` of `body`.
fn module(others: &str, body: &str, last: usize) -> String {
    format!("{MAIN}{others}{}", define("f", body, &format!("%v{last}")))
}

fn leaf(number: usize) -> String {
    define(&format!("g{number}"), &format!("  %a = mul i32 %k, {number}\n  %b = xor i32 %a, %v0\n"), "%b")
}

/// Makes the value after `%v{from}`.
fn call(callee: &str, k: &str, from: usize) -> String {
    format!("  %v{} = call i32 {callee}(i32 {k}, i32 %v{from})\n", from + 1)
}

/// Many small functions, each called with two constants.
fn functions(n: usize) -> String {
    let calls = each(2 * n, |i| call(&format!("@g{}", i / 2), ["%k", "3"][i % 2], i));
    module(&each(n, leaf), &calls, 2 * n)
}

/// A constant passed down a long chain of calls, and a result passed back up.
fn call_chain(n: usize) -> String {
    let links = each(n, |i| define(&format!("g{i}"), &call(&format!("@g{}", i + 1), "%k", 0), "%v1"));
    let end = define(&format!("g{n}"), "  call void @sink(i32 %v0)\n", "%k");
    module(&(links + &end), &call("@g0", "%k", 0), 1)
}

/// One strongly connected call graph, with a side effect in a single function.
fn call_cycle(n: usize) -> String {
    let member = |i| {
        let effect = if i == n - 1 { "  call void @sink(i32 %k)\n" } else { "" };
        let test = "  %c = icmp slt i32 %v0, %k\n  br i1 %c, label %out, label %go\nout:\n  ret i32 %k\n";
        let calls = call(&format!("@g{}", (i + 1) % n), "%k", 1) + &call(&format!("@g{}", i / 2), "%k", 2);
        define(&format!("g{i}"), &format!("{effect}{test}go:\n  %v1 = ashr i32 %v0, 1\n{calls}"), "%v3")
    };
    module(&each(n, member), &call("@g0", "%k", 0), 1)
}

/// Many calls with one signature, and one with another, to a callee that grows too.
fn sites(n: usize) -> String {
    let sums = each(n / 10, |i| format!("  %a{} = add i32 %a{i}, %k\n", i + 1));
    let body = format!("  %a0 = mul i32 %k, %k\n{sums}  %v1 = xor i32 %a{}, %v0\n", n / 10);
    module(&define("g", &body, "%v1"), &each(n, |i| call("@g", if i == 0 { "8" } else { "7" }, i)), n)
}

/// Many signatures of one small callee.
fn signatures(n: usize) -> String {
    module(&leaf(3), &each(n, |i| call("@g3", &i.to_string(), i)), n)
}

/// One block, most of which is promoted or folded away.
fn block(n: usize) -> String {
    let step = |i| {
        let spill = format!("  store i32 %v{i}, ptr %s\n  %a{i} = load i32, ptr %s\n");
        format!("{spill}  %b{i} = mul i32 %k, {i}\n  %v{} = xor i32 %a{i}, %b{i}\n", i + 1)
    };
    module("", &format!("  %s = alloca i32\n{}", each(n, step)), n)
}

/// A chain of diamonds, each with a value to hoist and a stack slot that needs one phi.
fn diamonds(n: usize) -> String {
    let diamond = |i| {
        let [add, sub] = ["add", "sub"].map(|op| {
            let values =
                format!("  %{op}.a{i} = mul i32 %v{i}, %v0\n  %{op}.b{i} = {op} i32 %{op}.a{i}, %k\n");
            format!("{op}{i}:\n{values}  store i32 %{op}.b{i}, ptr %s{i}\n  br label %join{i}\n")
        });
        let test =
            format!("  %c{i} = icmp slt i32 %v{i}, {i}\n  br i1 %c{i}, label %add{i}, label %sub{i}\n");
        format!("{test}{add}{sub}join{i}:\n  %v{} = load i32, ptr %s{i}\n", i + 1)
    };
    module("", &(each(n, |i| format!("  %s{i} = alloca i32\n")) + &each(n, diamond)), n)
}

/// A wide switch into a wide phi, with all edges live and agreeing, or all but one dead.
fn switch(n: usize) -> String {
    let cases = each(n, |i| format!("    i32 {i}, label %c{i}\n"));
    let arms = each(n, |i| format!("c{i}:\n  call void @sink(i32 {i})\n  br label %join\n"));
    let edges = each(n, |i| format!("    [ %k, %c{i} ],\n"));
    let join = format!("join:\n  %p = phi i32\n{edges}    [ %k, %entry ]\n  %v1 = add i32 %p, %v0\n");
    let callee = define("g", &format!("  switch i32 %v0, label %join [\n{cases}  ]\n{arms}{join}"), "%v1");
    module(&callee, &(call("@g", "3", 0) + "  %v2 = call i32 @g(i32 %v1, i32 %k)\n"), 2)
}

/// Deeply nested loops around one counter on the stack.
fn loops(n: usize) -> String {
    let start = "  %s = alloca i32\n  store i32 0, ptr %s\n  br label %h0\n";
    let headers = each(n, |i| format!("h{i}:\n  br label %h{}\n", i + 1));
    let count = "  %a = load i32, ptr %s\n  %v1 = add i32 %a, %k\n  store i32 %v1, ptr %s\n";
    let latch =
        |i| format!("  %c{i} = icmp slt i32 %v1, %v0\n  br i1 %c{i}, label %h{i}, label %t{i}\nt{i}:\n");
    module("", &format!("{start}{headers}h{n}:\n{count}{}", each(n, |i| latch(n - i))), 1)
}

/// A chain of uses along which a change moves one link for each trip round a loop.
fn def_use(n: usize) -> String {
    let phis = each(n, |i| format!("  %p{i} = phi i32 [ %k, %entry ], [ %a{}, %loop ]\n", i + 1));
    let links = each(n, |i| format!("  %a{i} = or i32 %p{i}, %k\n"));
    let change = format!("  %a{n} = add i32 %p{}, 1\n", n - 1);
    let latch = "  %c = icmp slt i32 %a0, %v0\n  br i1 %c, label %loop, label %done\ndone:\n";
    MAIN.to_owned() + &define("f", &format!("  br label %loop\nloop:\n{phis}{links}{change}{latch}"), "%a0")
}

/// A record with a constant stored in each field, passed by address and read back.
fn record(n: usize) -> String {
    let field = |i| format!("  %p{i} = getelementptr %record, ptr %r, i32 0, i32 {i}\n");
    let stores = each(n, |i| format!("{}  store i32 {}, ptr %p{i}\n", field(i), number_or("%k", i)));
    let sum =
        |i| format!("{}  %a{i} = load i32, ptr %p{i}\n  %v{} = add i32 %v{i}, %a{i}\n", field(i), i + 1);
    let reader = format!("define internal i32 @g(ptr %r, i32 %v0) {{\n{}  ret i32 %v{n}\n}}\n", each(n, sum));
    let others = format!("%record = type {{ {} }}\n{reader}", vec!["i32"; n].join(", "));
    module(&others, &format!("  %r = alloca %record\n{stores}  %v1 = call i32 @g(ptr %r, i32 %v0)\n"), 1)
}

/// A constant table of functions, called through at one unknown index and many known ones.
fn table(n: usize) -> String {
    let entries = (0..n).map(|i| format!("  ptr @g{i}")).join(",\n");
    let dispatch = |i| {
        let entry = format!("  %p{i} = getelementptr ptr, ptr @table, i32 {}\n", number_or("%v0", i));
        format!("{entry}  %t{i} = load ptr, ptr %p{i}\n{}", call(&format!("%t{i}"), "%k", i))
    };
    let others = format!("@table = internal constant [{n} x ptr] [\n{entries} ]\n{}", each(n, leaf));
    module(&others, &each(n, dispatch), n)
}

fn number_or(first: &str, number: usize) -> String {
    if number == 0 { first.to_owned() } else { number.to_string() }
}

/// A function to clone whose locations lie in one long chain of scopes, deepest first.
fn debug_info(n: usize) -> String {
    const UNIT: &str = r#"!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!2}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !DIFile(filename: "f.c", directory: "")
!2 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!3 = distinct !DISubprogram(name: "f", type: !DISubroutineType(types: !{}), unit: !2)
"#;
    let steps = each(n, |i| {
        let at = format!("!dbg !{}", 2 * n + 3 - i);
        format!("  %a{i} = select i1 %c, i32 {i}, i32 3, {at}\n  %v{} = xor i32 %v{i}, %a{i}, {at}\n", i + 1)
    });
    let function = define("f", &format!("  %c = icmp eq i32 %k, 1\n{steps}"), &format!("%v{n}"));
    let scopes = each(n, |i| format!("!{} = distinct !DILexicalBlock(scope: !{}, file: !1)\n", i + 4, i + 3));
    let locations =
        each(n, |i| format!("!{} = !DILocation(line: {}, scope: !{})\n", n + i + 4, i + 1, i + 4));
    format!("{MAIN}{}{UNIT}{scopes}{locations}", function.replacen('{', "!dbg !3 {", 1))
}

/// Many signatures in a caller whose name grows too, each with a constant that has such a name behind a pointer.
fn long_names(n: usize) -> String {
    let [caller, target] = ["c", "t"].map(|letter| letter.repeat(5 * n));
    let callee = format!(
        "declare void @{target}()\ndefine internal i32 @g(ptr nocapture readonly %s, i32 %k) noinline {{\n  \
         %t = load ptr, ptr %s\n  call void %t()\n  %r = sdiv i32 1000, %k\n  ret i32 %r\n}}\n"
    );
    let calls = each(n, |i| format!("  %a{i} = call i32 @g(ptr %s, i32 {})\n", i + 1));
    let body = format!("  %s = alloca ptr\n  store ptr @{target}, ptr %s\n{calls}");
    format!("{}define void @{caller}() {{\n{body}  ret void\n}}\n", module(&callee, "", 0))
}

/// Much assembly, and many symbols that it does not name and whose names are not plain words.
fn assembly(n: usize) -> String {
    let lines = each(n, |i| format!("module asm \"movl used${i}(%rip), %eax\"\n"));
    module(&(lines + &each(n, |i| format!("@\"unused${i}\" = global i32 0\n"))), "", 0)
}

/// Many indirect calls that share one long list of targets, none of which fits them.
fn callees(n: usize) -> String {
    let declarations = each(n, |i| format!("declare i32 @g{i}()\n"));
    let list = (0..n).map(|i| format!("ptr @g{i}")).join(", ");
    let calls = "  call void %p(), !callees !0\n".repeat(n);
    let others =
        format!("{declarations}define void @h(ptr %p) {{\n{calls}  ret void\n}}\n!0 = !{{{list}}}\n");
    module(&others, "", 0)
}
