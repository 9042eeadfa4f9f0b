//! The work of hoisting follows the number of copies, on shapes where it could follow their square.

use super::{Plan, plan};
use crate::Module;
use crate::analysis::{Builtins, Recursions};
use crate::cost::limits;

const SIZE: usize = 300;

fn repeat(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// `count` different values, the same in every block.
fn values(block: &str, count: usize) -> String {
    repeat(count, |value| format!("  %{block}.{value} = add i32 %x, {value}\n"))
}

fn plan_for(blocks: &str) -> Plan {
    let text = format!("define void @f(i32 %x, i32 %y, i1 %c) {{\n{blocks}}}");
    let module = Module::parse(text).unwrap();
    module.verify().unwrap();
    let (function, body) = module.functions().next().unwrap();
    plan(&module.context, &Builtins::new(&module, &[]), &Recursions::new(&module), function, body).unwrap()
}

#[test]
fn a_switch_whose_cases_branch_again_needs_two_arguments_for_each_copy() {
    let cases = repeat(SIZE, |case| format!("i32 {case}, label %case{case} "));
    let blocks = repeat(SIZE, |case| {
        let [left, right] = ["left", "right"]
            .map(|side| format!("{side}{case}:\n{}  ret void\n", values(&format!("{side}{case}"), 3)));
        format!("case{case}:\n  br i1 %c, label %left{case}, label %right{case}\n{left}{right}")
    });
    let plan = plan_for(&format!("switch i32 %y, label %no [ {cases} ]\n{blocks}no:\n  unreachable\n"));
    let copies = 3 * 2 * SIZE;
    assert_eq!((plan.hoists.len(), plan.merges.len()), (3, copies - 3));
    assert!(plan.chi_arguments <= 2 * copies, "{}", plan.chi_arguments);
}

#[test]
fn a_chain_of_else_ifs_needs_two_arguments_for_each_copy() {
    let links = repeat(SIZE, |link| {
        let then = values(&format!("then{link}"), 3);
        format!(
            "if{link}:\n  br i1 %c, label %then{link}, label %if{}\nthen{link}:\n{then}  ret void\n",
            link + 1
        )
    });
    let plan = plan_for(&format!("{links}if{SIZE}:\n{}  ret void\n", values("last", 3)));
    assert_eq!((plan.hoists.len(), plan.merges.len()), (3, 3 * SIZE));
    assert!(plan.chi_arguments <= 2 * 3 * (SIZE + 1), "{}", plan.chi_arguments);
}

/// As a sanitizer writes it: a long row of checks, each with the same values on its failing side.
#[test]
fn checks_that_fail_alike_need_one_argument_for_each_copy() {
    let checks = repeat(SIZE, |check| {
        let (next, report) = (check + 1, values(&format!("fail{check}"), 3));
        format!(
            "ok{check}:\n  br i1 %c, label %ok{next}, label %fail{check}\nfail{check}:\n{report}  br label %ok{next}\n"
        )
    });
    let plan = plan_for(&format!("{checks}ok{SIZE}:\n  ret void\n"));
    assert!(plan.hoists.is_empty());
    assert!(plan.chi_arguments <= 3 * SIZE, "{}", plan.chi_arguments);
}

/// Each of many values is in two blocks only, and many branches lie above those.
#[test]
fn many_values_under_many_branches_stay_within_their_allowance() {
    let ends =
        format!("a{SIZE}:\n{}  ret void\nb{SIZE}:\n{}  ret void\n", values("a", SIZE), values("b", SIZE));
    let long_condition =
        repeat(SIZE, |at| format!("a{at}:\n  br i1 %c, label %a{}, label %b{SIZE}\n", at + 1));
    let ladder = repeat(SIZE, |at| {
        let rung = format!("  br i1 %c, label %a{next}, label %b{next}\n", next = at + 1);
        format!("a{at}:\n{rung}b{at}:\n{rung}")
    });
    for branches in [long_condition, ladder] {
        let plan = plan_for(&format!("{branches}{ends}"));
        assert!(
            plan.chi_arguments <= limits::CHI_ARGUMENTS_PER_COPY.count() * 2 * SIZE,
            "{}",
            plan.chi_arguments
        );
    }
}
