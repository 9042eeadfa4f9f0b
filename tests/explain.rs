//! What the text and JSON reports say.

use fnspec::{Hint, Module, Options, Report};
use serde_json::{Value, json};

const APPLY: &str = "
declare void @a()
declare void @b()
define internal void @apply(ptr %f) {
  call void %f()
  ret void
}
";

fn report(text: &str, change: impl FnOnce(&mut Options)) -> Report {
    let mut options = Options::default();
    options.explain = true;
    change(&mut options);
    Module::parse(text).unwrap().optimize(&options).unwrap()
}

fn json_of(report: &Report) -> Value {
    let mut text = Vec::new();
    report.write_json(&mut text).unwrap();
    serde_json::from_slice(&text).unwrap()
}

fn function<'a>(json: &'a Value, name: &str) -> &'a Value {
    json["functions"].as_array().unwrap().iter().find(|function| function["name"] == name).unwrap()
}

#[test]
fn an_argument_is_traced_to_where_it_stopped_being_constant() {
    let helpers = "
        @visible = global ptr @a
        @foreign = external global ptr
        define weak ptr @replaceable() {\n ret ptr @a\n}
        @written = internal global ptr @a
        @table = internal constant [2 x ptr] [ptr @a, ptr @b]
        declare ptr @lookup()
        declare ptr @malloc(i64)
        declare ptr @_Znwm(i64)
        declare i64 @index()
        define void @set() {\n store ptr @b, ptr @written\n ret void\n}
        define internal ptr @same(ptr %p) {\n ret ptr %p\n}";
    for (code, cause, origin) in [
        ("%f = getelementptr i8, ptr %p, i64 0", "visible-function", "parameter 0 (%p)"),
        ("%f = load ptr, ptr @visible", "visible-variable", "%f = load ptr, ptr @visible"),
        ("%f = load ptr, ptr @foreign", "foreign-variable", "%f = load ptr, ptr @foreign"),
        ("%f = call ptr @replaceable()", "unshared-result", "%f = call ptr @replaceable()"),
        ("%f = load ptr, ptr @written", "written-variable", "%f = load ptr, ptr @written"),
        ("%f = load ptr, ptr %p", "memory", "%f = load ptr, ptr %p"),
        ("%f = load volatile ptr, ptr @table", "volatile-or-atomic", "%f = load volatile ptr, ptr @table"),
        ("%f = call ptr @lookup()", "opaque-result", "%f = call ptr @lookup()"),
        ("%f = call ptr @malloc(i64 8)", "heap-address", "%f = call ptr @malloc(i64 8)"),
        ("%f = call ptr @_Znwm(i64 8)", "heap-address", "%f = call ptr @_Znwm(i64 8)"),
        ("%f = call ptr @same(ptr %p)", "varying-result", "%f = call ptr @same(ptr %p)"),
        ("%f = call ptr %p()", "indirect-result", "%f = call ptr %p()"),
        ("%f = select i1 %c, ptr null, ptr @visible", "merge", "%f = select i1 %c, ptr null, ptr @visible"),
        (
            "%i = call i64 @index()\n %at = getelementptr ptr, ptr @table, i64 %i\n %f = load ptr, ptr %at",
            "opaque-result",
            "%i = call i64 @index()",
        ),
    ] {
        let user =
            format!("define void @user(ptr %p, i1 %c) {{\n{code}\n call void @apply(ptr %f)\n ret void\n}}");
        let json = json_of(&report(&format!("{APPLY}{helpers}\n{user}"), |_| {}));
        let apply = function(&json, "apply");
        // The call in `apply` is traced through its parameter to the same place.
        for unknown in [&apply["unknown_arguments"][0], &apply["unknown_targets"][0]] {
            let found = (&unknown["reason"]["code"], &unknown["origin"]["caller"], &unknown["code"]);
            assert_eq!(found, (&json!(cause), &json!("user"), &json!(origin)), "{code}");
        }
    }
}

/// The explanation of the target of the one indirect call, which loads it from `%o` after `code` has run.
fn target_after(code: &str, change: impl FnOnce(&mut Options)) -> Value {
    let text = format!(
        r#"target datalayout = "e-p:64:64"
        @root = global ptr null
        declare void @a()
        declare void @b()
        declare void @keep(ptr)
        declare void @fill(ptr nocapture)
        declare ptr @lookup()
        declare i64 @number()
        declare ptr @malloc(i32)
        declare i32 @setjmp(ptr) returns_twice
        define weak void @replaceable(ptr %p) {{
          ret void
        }}
        define internal void @variadic(...) {{
          ret void
        }}
        define internal void @inner(ptr %p) {{
          call void @keep(ptr %p)
          ret void
        }}
        define internal void @outer(ptr %p) {{
          call void @inner(ptr %p)
          ret void
        }}
        define internal void @run(ptr %o) {{
          %f = load ptr, ptr %o
          call void %f()
          ret void
        }}
        define void @main(ptr %p, i64 %i, i1 %c) {{
          {code}
          call void @run(ptr %o)
          ret void
        }}"#
    );
    let json = json_of(&report(&text, change));
    let run = function(&json, "run");
    let (argument, target) = (&run["unknown_arguments"][0], &run["unknown_targets"][0]);
    // The argument's trail ends at the same instruction, and has no loss if it arises there.
    let end = if argument["loss"].is_null() { argument } else { &argument["loss"] };
    assert_eq!(end["code"], target["loss"]["code"], "{code}");
    target.clone()
}

const OBJECT: &str = "%o = alloca [4 x ptr]\n store ptr @a, ptr %o";

#[test]
fn a_loss_names_its_cause_and_its_instruction() {
    // The instruction that loses the fact is marked.
    for (code, cause) in [
        ("> store ptr %o, ptr @root", "stored-in-global"),
        ("> store ptr %o, ptr %p", "stored-in-unknown-memory"),
        ("> call void @keep(ptr %o)", "passed-to-declaration"),
        ("> call void @fill(ptr %o)", "passed-to-declaration"),
        ("> call void @replaceable(ptr %o)", "passed-to-inexact"),
        ("> call void (...) @variadic(ptr %o)", "passed-as-variadic"),
        ("> call void %p(ptr %o)", "passed-to-unknown-target"),
        ("%n = ptrtoint ptr %o to i64\n> %m = xor i64 %n, %i\n store i64 %m, ptr %p", "used-as-integer"),
        ("> %m = select i1 %c, ptr %o, ptr %p\n store i8 0, ptr %m", "merged-pointer"),
        ("> store ptr %p, ptr %o", "overwritten"),
        ("%at = getelementptr ptr, ptr %o, i64 %i\n> store ptr @b, ptr %at", "written-at-unknown-offset"),
        ("br i1 %c, label %x, label %y\nx:\n> store ptr @b, ptr %o\n br label %y\ny:", "paths-disagree"),
        ("> store volatile ptr @a, ptr %o", "volatile-or-atomic"),
        ("> %r = call i32 @setjmp(ptr %p)", "returns-twice"),
    ] {
        let marked = code.lines().find_map(|line| line.strip_prefix("> ")).unwrap();
        let unknown = target_after(&format!("{OBJECT}\n{}", code.replace("> ", "")), |_| {});
        let loss = &unknown["loss"];
        assert_eq!(unknown["reason"]["code"], "memory", "{code}");
        assert_eq!((&loss["reason"]["code"], &loss["code"]), (&json!(cause), &json!(marked)), "{code}");
    }
    let unset = target_after("%o = alloca [4 x ptr]", |_| {});
    assert_eq!(unset["loss"]["reason"]["code"], "uninitialized");
}

#[test]
fn a_loss_inside_a_callee_names_the_instruction_there() {
    let loss = &target_after(&format!("{OBJECT}\n call void @outer(ptr %o)"), |_| {})["loss"];
    assert_eq!(
        (&loss["origin"]["caller"], &loss["code"]),
        (&json!("inner"), &json!("call void @keep(ptr %p)"))
    );
}

#[test]
fn an_object_is_lost_with_the_one_that_points_to_it() {
    let code =
        format!("{OBJECT}\n %holder = alloca ptr\n store ptr %o, ptr %holder\n call void @keep(ptr %holder)");
    let message = target_after(&code, |_| {})["reason"]["message"].to_string();
    assert!(message.contains("an object that points to the object is passed to `keep`"), "{message}");
}

#[test]
fn a_limit_that_binds_is_named() {
    let crowd: String = (1..=128)
        .map(|n| format!("%at{n} = getelementptr i64, ptr %o, i64 {n}\n store i64 {n}, ptr %at{n}\n"))
        .collect();
    let loss =
        &target_after(&format!("%o = alloca [200 x i64]\n{crowd} store ptr @a, ptr %o"), |_| {})["loss"];
    assert_eq!(
        loss["reason"]["message"],
        "the solver has reached its limit of 128 known fields at one point"
    );
    assert_eq!(loss["code"], "store ptr @a, ptr %o");
}

#[test]
fn an_allocator_is_offered_only_for_a_pointer_that_is_filled_in() {
    let remedy = |code: &str| target_after(code, |_| {})["reason"]["remedy"].clone();
    let offer = "if `lookup` always returns a fresh object, pass `--allocator=lookup`";
    assert_eq!(remedy("%o = call ptr @lookup()\n store ptr @a, ptr %o"), offer);
    assert_eq!(remedy("%o = call ptr @lookup()"), Value::Null);
    assert_eq!(
        remedy("%n = call i64 @number()\n %o = inttoptr i64 %n to ptr\n store ptr @a, ptr %o"),
        Value::Null
    );

    let misdeclared = target_after("%o = call ptr @malloc(i32 8)\n store ptr @a, ptr %o", |_| {});
    assert_eq!(misdeclared["loss"]["reason"]["code"], "unrecognized-allocator");
}

#[test]
fn the_whole_program_is_offered_only_where_it_hides_the_symbol() {
    let code = format!("{OBJECT}\n call void @replaceable(ptr %o)");
    let offers = |unknown: Value| unknown["reason"]["remedy"].as_str().unwrap().contains("`--whole-program`");
    assert!(offers(target_after(&code, |_| {})));
    assert!(!offers(target_after(&code, |options| {
        (options.whole_program, options.exports) = (true, vec!["replaceable".into()]);
    })));
}

#[test]
fn a_clone_that_would_gain_nothing_is_not_offered() {
    let text = "define i32 @half(i32 %x, i32 %by) {\n %r = sdiv i32 %x, %by\n ret i32 %r\n}
        define i32 @main(i32 %n) {\n %r = call i32 @half(i32 %n, i32 2)\n ret i32 %r\n}";
    let json = json_of(&report(text, |_| {}));
    let refusal = &function(&json, "half")["decisions"][0]["refusal"];
    assert_eq!((&refusal["code"], &refusal["remedy"]), (&json!("inlined"), &Value::Null));
}

#[test]
fn an_allocator_that_matches_nothing_is_reported() {
    let report = report("declare ptr @gc_alloc(i64)", |options| {
        options.allocators = ["gc_aloc", "gc_*", "gc_aloc"].map(String::from).into();
    });
    let [unmatched] = &report.unmatched_allocators[..] else { panic!("{report:?}") };
    assert_eq!(
        unmatched.to_string(),
        "--allocator `gc_aloc` matches no function in the module; did you mean `gc_alloc`?"
    );
}

#[test]
fn a_refusal_says_what_would_change_it_and_that_does() {
    let text = format!(
        "{APPLY}define void @main() {{\n call void @apply(ptr @a)\n call void @apply(ptr @b)\n ret void\n}}"
    );
    let small = text.replace("(ptr %f)", "(ptr %f) optsize");
    let refused = report(&small, |_| {});
    assert_eq!(refused.hint, Some(Hint::OptimizedForSize));
    assert!(refused.explain(Some("apply")).unwrap().contains("`--always apply` clones it anyway"));
    assert_eq!(json_of(&report(&small, |it| it.always.push("apply".into())))["summary"]["clones"], 2);

    let limited = json_of(&report(&text, |options| options.max_clones = Some(1)));
    let refusal = &function(&limited, "apply")["decisions"][1]["refusal"];
    assert_eq!(refusal["code"], "too-many-clones");
    assert_eq!(refusal["remedy"], "raise `--max-clones` above 1");
}

#[test]
fn a_function_with_no_signature_still_gets_an_answer() {
    let text = format!(
        "{APPLY}
        define internal i32 @add(i32 %x, i32 %y) {{\n %r = add i32 %x, %y\n ret i32 %r\n}}
        define internal void @unused(i32 %x) {{\n ret void\n}}
        define void @uncalled(i32 %x) {{\n ret void\n}}
        define i32 @main(i32 %n) {{
          call void @apply(ptr @a)
          %a = call i32 @add(i32 %n, i32 1)
          %b = call i32 @add(i32 %a, i32 2)
          ret i32 %b
        }}"
    );
    let report = report(&text, |_| {});
    for (name, answer) in [
        ("apply", "no clone needed: every call passes %f = @a"),
        ("add", "not bound: constants for %y would decide nothing"),
        ("unused", "deleted: nothing that runs leads to it"),
        ("uncalled", "no call in this module names it"),
    ] {
        let text = report.explain(Some(name)).unwrap();
        assert!(text.contains(answer), "{text}");
    }
}

#[test]
fn a_call_that_does_not_fit_its_callee_is_explained() {
    let text = format!("{APPLY}define void @main() {{\n call void @apply(ptr @a, i32 1)\n ret void\n}}");
    let text = report(&text, |_| {}).explain(Some("apply")).unwrap();
    assert!(text.contains("the call's type or convention is not that of `apply`"), "{text}");
}

#[test]
fn nothing_is_claimed_about_calls_unless_the_specializer_ran() {
    let text = format!("{APPLY}define void @main() {{\n call void @apply(ptr @a)\n ret void\n}}");
    let report = report(&text, |options| options.passes = vec![fnspec::Pass::Promote]);
    assert!(report.explain(Some("apply")).unwrap().contains("the pass `specialize` did not run"));
}

const CXX: &str = r#"
declare void @_Z1av()
define void @_ZN2ns5applyEPFvvE(ptr %0) !dbg !3 {
    #dbg_value(ptr %0, !8, !DIExpression(), !9)
  call void %0(), !dbg !9
  ret void
}
define void @main() !dbg !4 {
  call void @_ZN2ns5applyEPFvvE(ptr @_Z1av), !dbg !5
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "src/d\C3\A9mo.cpp", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "apply", file: !1, line: 3, type: !7, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "main", file: !1, line: 9, type: !7, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DILocation(line: 12, column: 7, scope: !6)
!6 = distinct !DILexicalBlock(scope: !4, file: !1, line: 11)
!7 = !DISubroutineType(types: !{})
!8 = !DILocalVariable(name: "action", arg: 1, scope: !3, file: !1, line: 3)
!9 = !DILocation(line: 4, column: 3, scope: !3)
"#;

#[test]
fn names_are_demangled_and_places_come_from_debug_information() {
    let report = report(CXX, |options| options.always.push("ns::apply".into()));
    let text = report.explain(Some("ns::apply")).unwrap();
    for part in [
        "ns::apply(void (*)()) [_ZN2ns5applyEPFvvE] at src/démo.cpp:3\n",
        "cloned for action = a(), as _ZN2ns5applyEPFvvE.spec.",
        "folds 1 indirect call (a())\n",
        "called in main at src/démo.cpp:12:7\n",
    ] {
        assert!(text.contains(part), "{part} in {text}");
    }
    for name in ["_ZN2ns5applyEPFvvE", "ns::apply(void (*)())", report.decisions[0].clone_name().unwrap()] {
        assert_eq!(report.explain(Some(name)).unwrap(), text);
    }
    assert_eq!(report.decisions[0].sites[0].location.line, Some(9));
    assert_eq!(report.explain(Some("aply")).unwrap_err().suggestions, ["ns::apply"]);
}

#[test]
fn a_name_cannot_steer_the_terminal_or_the_shell() {
    let text = format!("{APPLY}define void @main() {{\n call void @apply(ptr @a)\n ret void\n}}")
        .replace("internal void @apply(ptr %f)", "void @apply(ptr %f) optsize")
        .replace("@apply", r#"@"$(x) \1B[2J\0Anote""#);
    let text = report(&text, |_| {}).explain(None).unwrap();
    assert!(!text.contains('\x1b') && !text.contains("\nnote\n"), "{text}");
    assert!(text.contains("`--always '$(x) "), "{text}");
}

#[test]
fn the_report_lists_what_was_made_internal_and_deleted() {
    let text = format!(
        "{}define void @main() {{\n call void @apply(ptr @a)\n call void @apply(ptr @b)\n ret void\n}}",
        APPLY.replace("internal ", "")
    );
    let json = json_of(&report(&text, |options| {
        options.whole_program = true;
        options.force = true;
    }));
    assert_eq!((&json["version"], &json["hint"]), (&json!(1), &Value::Null));
    assert_eq!((&json["internalized"], &json["deleted"]), (&json!(["apply"]), &json!(["apply"])));
}

#[test]
fn signatures_whose_clones_merge_name_the_survivor() {
    let text = format!(
        "{APPLY}define internal void @log(i32 %level, ptr %f) {{
           %loud = icmp sgt i32 %level, 0
           br i1 %loud, label %yes, label %no
         yes:
           call void @apply(ptr @a)
           call void %f()
           ret void
         no:
           ret void
         }}
         define void @main(ptr %f) {{
           call void @log(i32 1, ptr %f)
           call void @log(i32 2, ptr %f)
           call void @apply(ptr @b)
           ret void
         }}"
    );
    let report = report(&text, |options| options.force = true);
    let json = json_of(&report);
    let decisions = &function(&json, "log")["decisions"];
    let survivor = decisions[0]["clone"].as_str().unwrap();
    assert_eq!(decisions[1]["clone"], survivor);
    assert_eq!((&json["summary"]["clones"], &json["deleted"]), (&json!(3), &json!(["apply", "log"])));

    let mut page = Vec::new();
    report.write_html(&mut page, "").unwrap();
    let page = String::from_utf8(page).unwrap() + &report.explain(Some(survivor)).unwrap();
    assert!(page.contains(&format!("define void @{survivor}(ptr %f)")));
    assert_eq!(page.matches("log.spec.").count(), page.matches(survivor).count());
}

#[test]
fn a_clone_that_came_out_as_its_original_is_not_reported() {
    let text = "declare void @a()
        define void @signed(ptr %f) {\n call void %f() [ \"ptrauth\"(i32 0, i64 0) ]\n ret void\n}
        define void @main() {\n call void @signed(ptr @a)\n ret void\n}";
    let report = report(text, |options| options.force = true);
    assert_eq!(report.decisions[0].outcome, fnspec::Outcome::Superseded);
    assert!(report.deleted.is_empty());
}

#[test]
fn a_visible_table_suggests_the_whole_program() {
    let text = "@table = global [1 x ptr] [ptr @a]
        define void @a() {\n ret void\n}
        define void @main() {\n %f = load ptr, ptr @table\n call void %f()\n ret void\n}";
    assert_eq!(report(text, |_| {}).hint, Some(Hint::NotWholeProgram));
    assert_eq!(report(text, |options| options.whole_program = true).hint, None);
}

#[test]
fn explaining_changes_no_output_and_never_fails() {
    let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).into_iter();
    let mut explained = 0;
    for file in files.map(Result::unwrap).filter(|file| file.path().extension().is_some_and(|it| it == "ll"))
    {
        let [plain, detailed] = [false, true].map(|explain| {
            let mut module = Module::parse(std::fs::read(file.path()).unwrap()).ok()?;
            let mut options = Options::default();
            (options.force, options.explain) = (true, explain);
            let report = module.optimize(&options).ok()?;
            report.explain(None).unwrap();
            report.write_html(std::io::sink(), "").unwrap();
            Some(module.to_string())
        });
        assert_eq!(plain, detailed, "{}", file.path().display());
        explained += usize::from(plain.is_some());
    }
    assert!(explained > 100);
}

#[test]
fn guarded_and_split_calls_are_reported() {
    let report = |text: &str| {
        let mut options = fnspec::Options::default();
        options.explain = true;
        fnspec::Module::parse(text).unwrap().optimize(&options).unwrap()
    };
    let guarded = report(include_str!("files/guard/field_set_by_a_setter.ll"));
    assert!(guarded.to_string().contains("1 call guarded"), "{guarded}");
    let text = guarded.explain(Some("run")).unwrap();
    assert!(text.contains("tested for @inc: the target of a call in run at line "), "{text}");

    let split = report(include_str!("files/guard/choice_of_arguments.ll"));
    assert!(split.to_string().contains("2 calls split"), "{split}");
    let mut json = Vec::new();
    split.write_json(&mut json).unwrap();
    let json: serde_json::Value = serde_json::from_slice(&json).unwrap();
    let pick = json["functions"].as_array().unwrap().iter().find(|it| it["name"] == "pick").unwrap();
    assert_eq!(pick["guards"][0]["argument"], serde_json::json!({"callee": "run", "position": 0}));
    assert_eq!(pick["guards"][0]["values"], serde_json::json!(["@inc", "@dbl"]));
    assert_eq!(pick["guards"][0]["evidence"]["code"], "choice");
}

#[test]
fn a_field_is_named_by_its_parameter_and_offsets() {
    let report = report(include_str!("files/memory/closure_binds_its_code.ll"), |_| {});
    let text = report.explain(Some("fold")).unwrap();
    assert!(text.contains("cloned for %f[0] = @add, as") && !text.contains("not constant: %f"), "{text}");
    assert_eq!(function(&json_of(&report), "fold")["decisions"][0]["bindings"][0]["place"], "[0]");

    let aliased =
        self::report(include_str!("files/memory/aliases_get_their_own_clone.ll"), |it| it.force = true);
    assert!(aliased.explain(None).unwrap().contains("cloned for %a[0] = 7, %b = parameter 0,"));
}

#[test]
fn unfolding_in_place_is_reported_as_no_clone() {
    let report = report(include_str!("files/unfold/in_place.ll"), |_| {});
    assert!(report.to_string().contains("no clones, 1 function unfolded in place"), "{report}");
    let text = report.explain(Some("main")).unwrap();
    assert!(text.contains("  unfolded in place\n") && text.contains("folds 5 loop states"), "{text}");
    let json = json_of(&report);
    let decision = &function(&json, "main")["decisions"][0];
    assert_eq!((&decision["clone"], &decision["refusal"]), (&Value::Null, &Value::Null));
    assert_eq!(decision["folded"]["states"], 5);
    assert_eq!((&json["summary"]["clones"], &json["summary"]["declined"]), (&json!(0), &json!(0)));
}

#[test]
fn a_loop_with_too_many_states_is_reported() {
    let report = report(include_str!("files/unfold/too_many_states.ll"), |_| {});
    let text = report.explain(Some("run")).unwrap();
    assert!(text.contains("not unfolded for %code = @code") && text.contains("too many states"), "{text}");
    let json = json_of(&report);
    let decision = &function(&json, "run")["decisions"][0];
    assert_eq!(decision["refusal"]["code"], "too-many-states");
    assert_eq!(decision["sites"][0]["caller"], "user");
}

const TWO_PROGRAMS: &str = r#"
@code = internal constant [6 x i8] c"\01\02\03\02\02\00"
define i32 @run(ptr %code, i32 %x) {
entry:
  br label %loop
loop:
  %pc = phi ptr [ %code, %entry ], [ %next, %add ], [ %next, %triple ], [ %next, %flip ]
  %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %tripled, %triple ], [ %flipped, %flip ]
  %next = getelementptr i8, ptr %pc, i64 1
  %op = load i8, ptr %pc
  switch i8 %op, label %done [ i8 1, label %add i8 2, label %triple i8 3, label %flip ]
add:
  %sum = add i32 %acc, 7
  br label %loop
triple:
  %tripled = mul i32 %acc, 3
  br label %loop
flip:
  %flipped = xor i32 %acc, -1
  br label %loop
done:
  ret i32 %acc
}
declare ptr @read_program()
define i32 @main(i32 %x) {
  %known = call i32 @run(ptr @code, i32 %x)
  %read = call ptr @read_program()
  %r = call i32 @run(ptr %read, i32 %known)
  ret i32 %r
}
"#;

#[test]
fn a_dispatch_is_reported_where_it_is_unfolded_and_where_it_stays() {
    let report = report(TWO_PROGRAMS, |options| options.whole_program = true);
    let clone = report.decisions[0].clone_name().unwrap();
    let text = report.explain(Some("run")).unwrap();
    let lines = [
        &format!("  unfolded: the dispatch at line 11, in {clone}"),
        "  still dispatches: the loop in run at line 11, as its program or counter is not constant",
        "    reason: it is the result of `read_program`, whose body is not in this module",
        "    from main at line 27: %read = call ptr @read_program()",
    ];
    assert!(text.contains(&lines.join("\n")), "{text}");

    let json = json_of(&report);
    let run = function(&json, "run");
    let site = |caller, line| json!({"caller": caller, "demangled": null, "location": {"line": line, "source": null}});
    assert_eq!(run["unfolded_loops"], json!([site(clone, 11)]));
    let [left] = &run["dispatching_loops"].as_array().unwrap()[..] else { panic!("{run}") };
    assert_eq!((&left["site"], &left["origin"]), (&site("run", 11), &site("main", 27)));
    assert_eq!(left["reason"]["code"], "opaque-result");
    assert_eq!(left["code"], "%read = call ptr @read_program()");
}
