//! What the report says about each signature.

use fnspec::{Declined, Entry, Interpreter, Module, Options, Outcome, Report};

const APPLY: &str = "
declare void @a()
declare void @b()
declare void @c()
define void @apply(ptr %f) {
  call void %f()
  ret void
}
";

fn optimize(text: &str, options: &Options) -> (Report, String) {
    let mut module = Module::parse(text).unwrap();
    (module.optimize(options).unwrap(), module.to_string())
}

/// `@apply`, and a `main` that calls it with each of `targets`.
fn applying(targets: &[&str]) -> String {
    let calls: String = targets.iter().map(|target| format!("  call void @apply(ptr {target})\n")).collect();
    format!("{APPLY}define void @main() {{\n{calls}  ret void\n}}\n")
}

fn clone_for(report: &Report, value: &str) -> String {
    let decision = report.decisions.iter().find(|decision| decision.bindings[0].value == value).unwrap();
    let Outcome::Cloned { name, .. } = &decision.outcome else { panic!("no clone: {decision:?}") };
    name.clone()
}

#[test]
fn benefit_is_computed_once_for_each_signature_and_counts_all_sites() {
    let (report, _) = optimize(&applying(&["@a", "@b", "@a", "@a", "@a"]), &Options::default());
    assert_eq!(report.trials, 2);
    let [a, b] = &report.decisions[..] else { panic!("two signatures: {report:?}") };
    assert_eq!((a.sites.len(), b.sites.len()), (4, 1));
    assert_eq!(a.estimate.unwrap().benefit, 4 * b.estimate.unwrap().benefit);
}

#[test]
fn a_signature_seen_again_in_a_later_round_is_not_tried_again() {
    let wrapper = "define void @wrap(ptr %f) {\n  call void @apply(ptr %f)\n  ret void\n}
        define void @other() {\n  call void @wrap(ptr @a)\n  ret void\n}";
    let (report, _) = optimize(&(applying(&["@a"]) + wrapper), &Options::default());
    assert_eq!((report.trials, report.decisions.len()), (2, 2));
    assert_eq!(report.decisions[0].sites.len(), 2);
}

#[test]
fn a_refusal_carries_its_reason() {
    let mut options = Options::default();
    options.max_clones = Some(1);
    let (report, _) = optimize(&applying(&["@a", "@b", "@b"]), &options);
    let outcome = &report.decisions[0].outcome;
    assert!(matches!(outcome, Outcome::Declined(Declined::TooManyClones { limit: 1, .. })), "{outcome:?}");

    let (report, _) =
        optimize(&applying(&["@a"]).replace("void @apply(ptr %f)", "weak void @apply(ptr %f)"), &options);
    assert_eq!(report.decisions[0].outcome, Outcome::Declined(Declined::Interposable));
}

#[test]
fn unrelated_edits_do_not_rename_a_clone() {
    let (before, _) = optimize(&applying(&["@b"]), &Options::default());
    let (after, _) =
        optimize(&format!("@new = global i32 0{}", applying(&["@c", "@a", "@b"])), &Options::default());
    assert_eq!(clone_for(&before, "@b"), clone_for(&after, "@b"));
}

#[test]
fn a_name_in_use_is_not_taken() {
    let wanted = clone_for(&optimize(&applying(&["@a"]), &Options::default()).0, "@a");
    let (report, text) =
        optimize(&format!("{}declare void @{wanted}()\n", applying(&["@a"])), &Options::default());
    let name = clone_for(&report, "@a");
    assert_ne!(name, wanted);
    assert!(text.contains(&format!("call void @{name}()")), "{text}");
}

#[test]
fn the_samples_are_specialized() {
    for sample in [
        include_str!("../ir-samples/two_operators.ll"),
        include_str!("../ir-samples/recursion.ll"),
        include_str!("../ir-samples/spilled_flag.ll"),
    ] {
        let mut options = Options::default();
        options.whole_program = true;
        let (report, text) = optimize(sample, &options);
        assert_eq!(text.matches("define internal").count(), sample.matches("define ").count(), "{text}");
        assert_eq!(report.deleted.len(), 1, "{text}");
    }
}

#[test]
fn an_unfolded_clone_that_turns_out_dead_is_not_reported_as_made() {
    let mut module = Module::parse(include_str!("files/unfold/clones_that_later_turn_out_dead.ll")).unwrap();
    let mut options = Options::default();
    (options.passes, options.force) = (vec![fnspec::Pass::Specialize], true);
    let report = module.optimize(&options).unwrap();
    let output = module.to_string();
    for name in report.decisions.iter().filter_map(|it| it.clone_name()) {
        assert!(output.contains(&format!("@{name}(")), "@{name} is gone");
    }
    assert!(report.deleted.iter().all(|name| !name.contains(".spec.")), "{:?}", report.deleted);
}

#[test]
fn a_call_that_may_not_take_an_unfolded_clone_says_why() {
    let text = include_str!("files/unfold/later_call_that_binds_more_takes_the_unfolded_clone.ll");
    let small =
        "define void @small() minsize {\n  call i8 @f4(i32 2, ptr @spare, i64 noundef 0)\n  ret void\n}";
    let (report, _) = optimize(&format!("{text}{small}"), &Options::default());
    let has_the_call = |it: &&fnspec::Decision| it.sites.iter().any(|site| site.caller == "small");
    let outcomes = Vec::from_iter(report.decisions.iter().filter(has_the_call).map(|it| &it.outcome));
    assert_eq!(outcomes, [&Outcome::Declined(Declined::CallerOptimizedForSize)]);
}

#[test]
fn a_call_is_listed_under_the_clone_that_it_kept() {
    let text = include_str!("files/specialize/call_keeps_its_clone_when_a_later_round_binds_less.ll");
    let mut options = Options::default();
    (options.passes, options.force) = (vec![fnspec::Pass::Specialize], true);
    let (report, output) = optimize(text, &options);
    let is_from_main = |it: &&fnspec::Decision| it.sites.iter().any(|site| site.caller == "main");
    let decision = report.decisions.iter().filter(is_from_main).find(|it| it.function == "f3").unwrap();
    let main = output.split_once("@main").unwrap().1;
    assert!(main.contains(&format!("@{}(", decision.clone_name().unwrap())), "{decision:?}");
}

#[test]
fn a_call_that_would_close_a_cycle_of_clones_says_why_it_has_none() {
    let mut options = Options::default();
    options.force = true;
    let (report, _) = optimize(include_str!("files/stack/swapped_constants_close_no_cycle.ll"), &options);
    let is_cut = |it: &&fnspec::Decision| it.outcome == Outcome::Declined(Declined::DeepensStack);
    let [cut] = Vec::from_iter(report.decisions.iter().filter(is_cut))[..] else { panic!("{report:?}") };
    assert_eq!(cut.bindings[0].value, "3");
    assert_eq!(Vec::from_iter(cut.sites.iter().map(|it| &*it.caller)), [&clone_for(&report, "7")]);
}

#[test]
fn a_small_wrapper_does_not_put_a_decoder_out_of_reach() {
    // Neither the decoder nor the interpreter is so small that it would be inlined at any depth.
    let work = "  store volatile i32 0, ptr @sink\n".repeat(50);
    let text = format!(
        r#"@code = internal constant [4 x i8] c"\01\02\01\00"
        @sink = global i32 0
        define internal void @decode(ptr %out, ptr %pc) {{
          {work}  %op = load i8, ptr %pc
          store i8 %op, ptr %out
          ret void
        }}
        define internal i32 @interpret(ptr %code, i32 %x) {{
        entry:
          %decoded = alloca i8
          {work}  br label %loop
        loop:
          %pc = phi ptr [ %code, %entry ], [ %next, %add ], [ %next, %double ]
          %acc = phi i32 [ %x, %entry ], [ %sum, %add ], [ %twice, %double ]
          call void @decode(ptr %decoded, ptr %pc)
          %op = load i8, ptr %decoded
          %next = getelementptr i8, ptr %pc, i64 1
          switch i8 %op, label %done [ i8 1, label %add i8 2, label %double ]
        add:
          %sum = add i32 %acc, 7
          br label %loop
        double:
          %twice = shl i32 %acc, 1
          br label %loop
        done:
          ret i32 %acc
        }}
        define internal i32 @wrapper(ptr %code, i32 %x) {{
          %r = call i32 @interpret(ptr %code, i32 %x)
          ret i32 %r
        }}
        define i32 @run(ptr %code, i32 %x) {{
          %r = call i32 @wrapper(ptr %code, i32 %x)
          ret i32 %r
        }}
        define i32 @main(i32 %x) {{
          %r = call i32 @run(ptr @code, i32 %x)
          ret i32 %r
        }}"#
    );
    let mut options = Options::default();
    options.always = vec!["run".to_owned()];
    let (_, output) = optimize(&text, &options);
    let clone = output.split("define ").find(|it| it.starts_with("internal i32 @run.spec.")).unwrap();
    assert!(
        !clone.contains("switch") && !clone.contains("call") && clone.matches(", 7").count() == 2,
        "{clone}"
    );
}

/// A machine whose constructor checks its program, with `line` so many times ahead of the line that starts with `place`.
fn padded_machine(place: &str, line: &str, times: usize) -> String {
    let text = include_str!("files/unfold/program_checked_by_a_constructor.ll");
    text.replacen(place, &format!("{}{place}", line.repeat(times)), 1)
}

#[test]
fn a_large_caller_that_picks_a_program_for_a_machine_is_split() {
    let text = padded_machine("  %first = ", "  call i32 (ptr, ...) @printf(ptr @format, i32 0)\n", 60);
    let (report, output) = optimize(&text, &Options::default());
    assert_eq!(report.guards[0].values, ["@good", "@bad"]);
    assert_eq!(output.matches("call i32 @run_all.spec.").count(), 1, "{output}");
}

#[test]
fn a_large_check_of_a_program_is_evaluated_and_still_runs() {
    let text = padded_machine("  call void @decode(", "  store i8 0, ptr %decoded\n", 150);
    let (_, output) = optimize(&text, &Options::default());
    let main = &output[output.rfind("define i32 @main").unwrap()..];
    assert!(main.contains("mul i32") && !main.contains("switch") && !main.contains("@execute"), "{main}");
    let run = Interpreter::default().run(&Module::parse(output.clone()).unwrap(), &Entry::main());
    assert_eq!(run.output, include_bytes!("files/unfold/program_checked_by_a_constructor.expected"));
    assert_eq!(main.matches("call i32 @check").count(), 2, "{main}");
}
