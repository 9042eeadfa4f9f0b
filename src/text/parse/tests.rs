use std::num::NonZeroUsize;

use itertools::Itertools;
use quickcheck::{Arbitrary, Gen};

use super::MAX_NESTING;
use crate::ir::{AttrKind, ConstKind, GlobalId, Item, Module, PointerStyle};
use crate::text::lexer::Lexer;
use crate::text::type_text;

/// Most of the grammar, for the tests that damage it.
const SAMPLE: &str = include_str!("../../../tests/files/syntax/everything.ll");

fn parse(text: &str) -> Module {
    let module = Module::parse(text).unwrap_or_else(|error| panic!("{}", error.render("test", false)));
    assert_eq!(module.to_string(), text, "the items tile the text");
    module
}

fn global(module: &Module, name: &str) -> GlobalId {
    module.context.global_named(name.as_bytes()).expect("the test defines it")
}

/// The `^` in `marked` stands before the place of the error.
#[track_caller]
fn check_error(marked: &str, message: &str) {
    let (before, after) = marked.split_once('^').expect("the place is marked");
    let error = Module::parse([before, after].concat()).expect_err("the text is invalid");
    let lines = before.split('\n').collect_vec();
    let column = lines[lines.len() - 1].len() + 1;
    assert_eq!((error.message(), error.line(), error.column()), (message, lines.len(), column));
}

#[track_caller]
fn check_body_error(marked: &str, message: &str) {
    check_error(&format!("define void @f(i32 %a, ptr %p) {{\n{marked}\nret void\n}}"), message);
}

fn initializer(typed_constant: &str) -> ConstKind {
    let module = parse(&format!("@g = global {typed_constant}"));
    let constant = module.context[global(&module, "g")].constants().next().expect("it has an initializer");
    module.context.constants.kind(constant).clone()
}

#[test]
fn undefined_names_are_spelled_as_in_the_input() {
    check_body_error(r#"add i32 ^%"a\20b", 1"#, r#"`%"a\20b"` is not defined in this function"#);
    check_body_error("br label ^%exit", "`%exit` is not a block of this function");
    check_body_error("call void ^@g()", "`@g` is not defined or declared");
    check_body_error("alloca ^%T", "`%T` is not a defined type");
    check_body_error("fence acquire, !a ^!7", "`!7` is not defined");
    check_error("!0 = !{!0, ^!1}", "`!1` is not defined");
    check_error("!0 = !{ptr ^@g}", "`@g` is not defined or declared");
    check_error("@g = global i8 0, ^comdat", "the comdat `$g` is not defined");
    check_body_error("store ptr blockaddress(@f, ^%b), ptr %p", "`%b` is not a block of `@f`");
}

#[test]
fn nothing_is_defined_twice() {
    check_body_error("^%\"a\" = add i32 1, 1", "`%\"a\"` is already defined in this function");
    check_error("@g = global i8 0\ndeclare void ^@g()", "`@g` is already defined");
    check_error("%T = type {}\n^%T = type opaque", "`%T` is already defined");
    check_error("!0 = !{}\n^!0 = !{}", "`!0` is already defined");
    check_error("$c = comdat any\n^$c = comdat any", "`$c` is already defined");
}

#[test]
fn numbers_never_go_down() {
    check_body_error("^%0 = add i32 1, 1", "`%0` is out of order: the next free number is `%1`");
    check_error("@4 = global i8 0\n^@2 = global i8 0", "`@2` is out of order: the next free number is `@5`");
}

#[test]
fn a_wrong_type_is_reported_at_the_use() {
    check_body_error("add i64 ^%a, 1", "`%a` has type `i32`, but is used as `i64`");
    check_body_error("phi i8 [^%b, %0]\n%b = add i32 1, 1", "`%b` has type `i32`, but is used as `i8`");
    check_body_error("br label ^%a", "`%a` has type `i32`, but is used as `label`");
    check_body_error("add i64 ^@f, 1", "`@f` has type `ptr`, but is used as `i64`");
}

#[test]
fn constants_must_fit_their_type() {
    check_error("@g = global double ^1", "`1` is an integer, but is used as `double`");
    check_error("@g = global i32 ^null", "`null` cannot have type `i32`");
    check_error(
        "@g = global [2 x i8] ^c\"a\\0Ab\"",
        "this string has type `[3 x i8]`, but is used as `[2 x i8]`",
    );
    check_error("@g = global [2 x i8] ^[i8 1]", "the number of members is 1, but `[2 x i8]` needs 2");
    check_error("@g = global [1 x i8] [^i1 0]", "this member has type `i1`, but `[1 x i8]` needs `i8`");
    check_error("@g = global float ^0x3FB999999999999A", "this value cannot be held exactly by `float`");
    check_error("@g = global half ^1.0e9", "this value is too large for `half`");
}

#[test]
fn common_slips_are_named() {
    check_body_error("call void @f()\n^stroe i32 1, ptr %p", "expected an instruction, found `stroe`");
    check_body_error("^%x = call void @f()", "`%x` names an instruction that has no result");
    check_body_error("load i32* ^%p", "expected `,` after the type that is loaded, found `%p`");
    check_body_error("alloca i8\n^next:", "block `%0` must end with a terminator, such as `br` or `ret`");
    check_error("declare ^int @f()", "expected a type, found `int`");
    check_error("declare void^* @f()", "there is no `void*`; write `ptr` or `i8*`");
    check_error("@g = external global i32 ^0", "an external variable cannot have an initializer");
    check_error("@g = global i32^\n@h = global i32 0", "expected a value of type `i32`, found `@h`");
}

#[test]
fn what_is_left_open_is_found() {
    check_error("define void @f() { ret void\n^declare void @g()", "expected `}`, found `declare`");
    check_error("define void @f() ^{ ret void", "this `{` is never closed");
    check_error("define void @f(i32 %a { ret void }\n^declare void @g()", "expected `)`, found `declare`");
    check_error("!0 = !{!^\"a}\n!1 = !{!\"b\"}", "this string is not closed on its line");
    check_error("^/* a", "expected a definition or declaration, found a comment that is never closed");
}

#[test]
fn bitcode_is_named() {
    for magic in [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"] {
        assert!(Module::parse(magic.as_slice()).unwrap_err().message().contains("llvm-dis"));
    }
}

#[test]
fn a_byte_order_mark_is_dropped() {
    assert_eq!(Module::parse("\u{feff}declare void @f()").unwrap().to_string(), "declare void @f()");
}

#[test]
fn integers_wrap_as_in_llvm() {
    for (literal, value) in [
        ("i8 300", "44"),
        ("i8 u0xFFF", "-1"),
        ("i16 s0x05", "-3"),
        ("i64 18446744073709551615", "-1"),
        ("i4 -123456789012345678901234567891", "-3"),
        ("i128 -9223372036854775809", "-9223372036854775809"),
    ] {
        let ConstKind::Int(int) = initializer(literal) else { panic!("{literal} is an integer") };
        assert_eq!(int.to_string(), value, "{literal}");
    }
}

#[test]
fn floats_have_the_bits_that_llvm_gives_them() {
    for (literal, bits) in [
        ("double -0.0", 1 << 63),
        ("double 1.0e999", 0x7FF0_0000_0000_0000),
        ("double -0x1.8p1", 0xC008_0000_0000_0000),
        ("float 0.1", 0x3DCC_CCCD),
        ("float 0x3FB99999A0000000", 0x3DCC_CCCD),
        ("float 0x7FF0000020000000", 0x7F80_0001),
        ("float +snan(0x1)", 0x7F80_0001),
        ("float -nan(0x5)", 0xFFC0_0005),
        ("float f0x3F333333", 0x3F33_3333),
        ("half +qnan", 0x7E00),
        ("bfloat -inf", 0xFF80),
        ("ppc_fp128 +snan(0x1000000000000005)", 0x7FF8_0000_0000_0080),
        ("x86_fp80 0.1", 0x3FFB_CCCC_CCCC_CCCC_CCCD),
        ("x86_fp80 0xK3FFF8000000000000001", 0x3FFF_8000_0000_0000_0001),
        ("fp128 0xL00000000000000013FFF000000000000", 0x3FFF << 112 | 1),
    ] {
        let ConstKind::Float(float) = initializer(literal) else { panic!("{literal} is a float") };
        assert_eq!(float.bits, bits, "{literal}");
    }
}

#[test]
fn the_first_pointer_type_sets_the_style() {
    let style = |text| parse(text).context.pointer_style;
    assert_eq!(style("; i8*\n@ptr = global ptr null\ndeclare i8* @f()"), PointerStyle::Opaque);
    assert_eq!(style("; ptr\n@ptr = global i8* null\ndeclare ptr @f()"), PointerStyle::Typed);
}

#[test]
fn derived_pointers_keep_their_pointees() {
    let module = parse(
        "define void @f({i8, [2 x i16]}* %t, ptr %o) {
           alloca i32, addrspace(5)
           getelementptr {i8, [2 x i16]}, {i8, [2 x i16]}* %t, i32 0, i32 1, <2 x i8> zeroinitializer
           getelementptr i8, ptr %o, i32 1
           ret void
         }",
    );
    let types =
        module.bodies[global(&module, "f")].insts().map(|(_, inst)| type_text(&module.context, inst.ty));
    assert_eq!(types.collect_vec(), ["i32 addrspace(5)*", "<2 x i16*>", "ptr", "void"]);
}

#[test]
fn a_lead_is_only_what_belongs_to_the_global() {
    let text = "; licence\n\n; about a\n@a = global i8 0 ; after a\n\n; about f\ndeclare void @f()\n";
    let leads = parse(text).items.into_iter().filter_map(|item| match item {
        Item::Global { lead, .. } => Some(&text[lead.range()]),
        _ => None,
    });
    assert_eq!(leads.collect_vec(), ["; about a\n", "\n\n; about f\n"]);
}

#[test]
fn what_metadata_names_is_marked() {
    let module = parse(
        r#"@a = global i8 0  @b = global i8 0  @c = global i8 0
           define void @f() { br label %"x y", !k !{ptr @b}  "x y": br label %z  z: ret void }
           !0 = !{ptr @a, !"@c", ptr blockaddress(@f, %"x\20y")}"#,
    );
    let named = ["a", "b", "c", "f"].map(|name| module.context[global(&module, name)].named_by_text);
    assert_eq!(named, [true, true, false, true]);
    let body = &module.bodies[global(&module, "f")];
    assert_eq!(
        body.blocks().iter().map(|&block| body[block].address_taken).collect_vec(),
        [false, true, false]
    );
}

#[test]
fn module_wide_facts_are_recorded() {
    let flags = |value| {
        format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"SemanticInterposition\", i32 {value}}}")
    };
    assert!(parse(&flags(1)).context.semantic_interposition);
    assert!(!parse(&flags(0)).context.semantic_interposition);
    assert_eq!(parse(r#"module asm "a\09" module asm "b" "c""#).context.module_asm, b"a\t\nb\nc\n");
}

#[test]
fn attributes_are_spelled_for_use_outside_a_group() {
    let module = parse(
        "declare void @f() #0 #9
         attributes #0 = { cold alignstack=8 memory ( read ; why\n) \"a\" = \"b\" future(1) }",
    );
    let (context, f) = (&module.context, global(&module, "f"));
    let spelled_out = context.attributes.without(context[f].attrs, &[AttrKind::Cold]);
    let texts = context.attributes.get(spelled_out).iter().filter_map(|attribute| match attribute {
        crate::ir::Attribute::Single { text, .. } => str::from_utf8(context.symbols.get(*text)).ok(),
        crate::ir::Attribute::Group { .. } => None,
    });
    assert_eq!(texts.collect_vec(), ["alignstack(8)", "memory(read)", "\"a\"=\"b\"", "future(1)"]);
}

#[test]
fn attributes_and_conventions_of_a_later_llvm_are_kept() {
    let text = "\
define latercc onresult i32 @f(i32 onparam(1, 2) %x) onfunction {
  %y = call latercc onresult i32 @f(i32 onargument 1) oncall
  ret i32 %y
}
";
    let mut printed = Vec::new();
    parse(text).write_formatted(&mut printed).unwrap();
    assert_eq!(str::from_utf8(&printed), Ok(text));
}

#[test]
fn only_the_usual_shape_of_a_debug_intrinsic_is_debug_information() {
    let module = parse(
        "define void @f(i32 %x) {
           call void @llvm.dbg.value(metadata i32 %y, metadata !{}, metadata !DIExpression())
           call void @llvm.dbg.value(metadata i32 %y, i64 0, metadata !{}, metadata !DIExpression())
           %y = call i32 @llvm.abs.i32(i32 %x, i1 false)
           ret void
         }",
    );
    let insts = module.bodies[global(&module, "f")].insts();
    assert_eq!(insts.map(|(_, inst)| inst.is_debug()).collect_vec(), [true, false, false, false]);
    assert!(module.context[global(&module, "llvm.abs.i32")].is_declaration());
    assert_eq!(module.globals().count(), 1);
}

#[test]
fn use_list_orders_go_once_anything_changes() {
    let mut module = parse(
        "@g = global i8 0
         define void @f(i8 %x) { add i8 %x, %x  ret void  uselistorder i8 %x, { 1, 0 } }
         uselistorder ptr @f, { 1, 0 }",
    );
    let g = global(&module, "g");
    module.retain_globals(|id| id != g);
    assert!(!module.to_string().contains("uselistorder"));
}

#[test]
fn nesting_is_limited_and_fits_a_small_stack() {
    let shapes: [fn(usize) -> String; 10] = [
        |n| format!("@g = external global {}i8{}", "[1 x ".repeat(n), "]".repeat(n)),
        |n| format!("@g = external global {}i8{}", "{".repeat(n), "}".repeat(n)),
        |n| format!("@g = external global i8{}", "*".repeat(n)),
        |n| format!("@g = external global {}i8{}", "target(\"t\", ".repeat(n), ")".repeat(n)),
        |n| format!("@g = external global {}i8{}", "i8(".repeat(n.div_ceil(2)), ")*".repeat(n.div_ceil(2))),
        |n| format!("@g = global {}i8 1{}", "i8 add (i8 1, ".repeat(n), ")".repeat(n)),
        |n| format!("@g = global {}ptr null{}", "ptr ptrauth (".repeat(n), ", i32 0)".repeat(n)),
        |n| format!("!0 = {}{}", "!{".repeat(n), "}".repeat(n)),
        |n| "%0 = type i8\n".to_owned() + &(0..n).map(|k| format!("%{} = type [1 x %{k}]", k + 1)).join("\n"),
        |n| {
            let types = (0..n).map(|k| format!("%{k} = type {{ %{} }}", k + 1)).join("\n");
            let opened = (0..n).map(|k| format!("%{k} {{")).join(" ");
            format!("{types}\n%{n} = type {{}}\n@g = global {opened} %{n} undef {}", "}".repeat(n))
        },
    ];
    let check = move || {
        for shape in shapes {
            parse(&shape(MAX_NESTING as usize));
            for depth in [MAX_NESTING as usize + 1, 20_000] {
                let error = Module::parse(shape(depth)).expect_err("it is too deep");
                assert_eq!(error.message(), "this is nested more than 1024 levels deep");
            }
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_huge_zeroinitializer_costs_nothing() {
    assert_eq!(initializer("[4000000000 x [4000000000 x i64]] zeroinitializer"), ConstKind::Zero);
}

#[test]
fn the_first_error_is_reported_whatever_the_threads() {
    let function =
        |k| format!("define i32 @f{k}() {{\n  ret i32 {}\n}}\n", if k < 1500 { "0" } else { "%x" });
    let text: String = (0..5000).map(function).collect();
    for threads in [1, 4] {
        let error = Module::parse_with_threads(&*text, NonZeroUsize::new(threads).unwrap()).unwrap_err();
        assert_eq!(error.line(), 3 * 1500 + 2);
    }
}

#[test]
fn damaged_text_is_refused_or_read_and_printed() {
    let tokens = Lexer::new(SAMPLE.as_bytes()).map(|token| token.span().range()).collect_vec();
    for seed in 0..500 {
        let random = &mut Gen::from_size_and_seed(100, seed);
        let mut pick = || tokens[u32::arbitrary(random) as usize % tokens.len()].clone();
        let (victim, other) = (pick(), pick());
        let mut text = SAMPLE.to_owned();
        match seed % 4 {
            0 => text.replace_range(victim, ""),
            1 => text.replace_range(victim, &SAMPLE[other]),
            2 => text.insert_str(victim.end, &SAMPLE[other]),
            _ => text.truncate(victim.start + 1),
        }
        let outcome = std::panic::catch_unwind(|| match Module::parse(&*text) {
            Ok(module) => module.write_formatted(Vec::new()).is_ok() && module.to_string() == text,
            Err(error) => error.render("test", false).contains("test:"),
        });
        assert!(outcome.is_ok_and(|sound| sound), "seed {seed}:\n{text}");
    }
}

#[test]
fn a_line_that_only_looks_like_an_item_is_no_place_to_share_the_work() {
    let decoys = [
        "@s = constant [13 x i8] c\"\ndefine !1 = \"",
        "/*\ndefine void @g() {\n!2 = !{}\n*/",
        "@v = global i8 0, !kind\n!0",
    ];
    for decoy in decoys {
        let text = format!("declare void @f()\n{decoy}\ndefine void @h() {{\n  ret void\n}}\n!0 = !{{}}\n");
        let items = |threads| {
            let module = Module::parse_with_threads(&*text, NonZeroUsize::new(threads).unwrap()).unwrap();
            super::top_level_items(&module).iter().map(|part| (part.kind, part.span)).collect_vec()
        };
        assert!((2..16).all(|threads| items(threads) == items(1)), "{text}");
    }
}
