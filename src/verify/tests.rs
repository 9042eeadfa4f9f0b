//! Faults that only a pass can cause. Those of an input are file tests.

use crate::ir::{BlockId, Body, Module, Op};

const VALID: &str = "\
@g = global i32 0
define i32 @f(i32 %x) {
entry:
  %a = add i32 %x, 1
  store i32 %a, ptr @g
  br label %exit
exit:
  ret i32 %a
}";

#[track_caller]
fn check(damage: impl Fn(&mut Body, [BlockId; 2]), line: usize, expected: &str) {
    let mut module = Module::parse(VALID).unwrap();
    assert_eq!(module.verify(), Ok(()));
    let body = module.bodies.values_mut().next().unwrap();
    damage(body, body.blocks().try_into().unwrap());
    let error = module.verify().unwrap_err();
    assert!(error.line() == line && error.message().contains(expected), "{error}");
}

#[test]
fn a_deleted_instruction_is_not_an_operand() {
    let delete_add = |body: &mut Body, _| body.retain_insts(|_, inst| !matches!(inst.op, Op::Pure(_)));
    check(delete_add, 5, "instruction that was deleted");
}

#[test]
fn a_deleted_block_is_not_a_target() {
    check(|body, [entry, _]| body.retain_blocks(|block| block == entry), 6, "block that was deleted");
}

#[test]
fn a_deleted_global_is_not_an_operand() {
    let mut module = Module::parse(VALID).unwrap();
    let variable = module.context.global_named(b"g").unwrap();
    module.retain_globals(|global| global != variable);
    assert_eq!(module.verify().unwrap_err().to_string(), "5:3: a constant names a global that was deleted");
}

#[test]
fn a_block_has_one_terminator_at_its_end() {
    check(|body, _| body.retain_insts(|_, inst| !matches!(inst.op, Op::Ret)), 7, "empty");
    check(|body, _| body.retain_insts(|_, inst| !matches!(inst.op, Op::Br)), 5, "without a terminator");
    let repeat_jump = |body: &mut Body, [entry, _]: [BlockId; 2]| {
        let jump = body.create_inst(body[body.terminator(entry)].clone());
        body.block_mut(entry).insts.push(jump);
    };
    check(repeat_jump, 6, "must be the last");
}

#[test]
fn a_fault_without_a_place_is_shown_at_its_function() {
    let drop_target = |body: &mut Body, [entry, _]: [BlockId; 2]| {
        let jump = body.inst_mut(body.terminator(entry));
        jump.operands.clear();
        jump.offset = 0;
    };
    check(drop_target, 2, "wrong number or kind of operands, in `@f`");
}
