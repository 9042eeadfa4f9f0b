//! The programs that are one step simpler than a given one, boldest first.

use quickcheck::{Arbitrary, Gen};

use super::generate;
use super::model::*;
use crate::editor::{self, Editor};

impl Arbitrary for Program {
    fn arbitrary(g: &mut Gen) -> Self {
        generate::program(g)
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        editor::simpler(self, program)
    }
}

fn program(editor: &mut Editor, Program { style, guests, formatter }: &mut Program) -> bool {
    let spare = if guests.len() > 1 { guests.len() } else { 0 };
    editor.remove(guests, spare)
        || guests.iter_mut().flatten().any(|routine| block(editor, routine))
        || formats(editor, formatter)
        || idioms(editor, &mut style.idioms)
        || editor.reset(&mut style.rewrites_code, false)
        || editor.reset(&mut style.copies_code, false)
        || editor.reset(&mut style.is_one_function, true)
        || editor.reset(&mut style.dispatch, Dispatch::Switch)
        || editor.reset(&mut style.has_handlers, false)
        || editor.reset(&mut style.fetches_by_helper, false)
        || editor.reset(&mut style.home, Home::Slots)
        || editor.reset(&mut style.engine, Engine::Registers)
        || editor.reset(&mut style.supply, Supply::Passed)
        || editor.reset(&mut style.counter, Counter::Index)
        || editor.reset(&mut style.condition, Condition::Select)
        || editor.reset(&mut style.stranger, Stranger::Weak)
        || editor.reset(&mut style.has_return_stack, false)
        || editor.reset(&mut style.has_layout, true)
}

fn idioms(editor: &mut Editor, idioms: &mut Idioms) -> bool {
    editor.reset(&mut idioms.decoder, Decoder::Inline)
        || editor.reset(&mut idioms.bounds, Bounds::Unchecked)
        || editor.reset(&mut idioms.hides_decoder, false)
        || editor.reset(&mut idioms.repeats_dispatch, false)
        || editor.reset(&mut idioms.passes_counter, false)
        || editor.reset(&mut idioms.has_step, false)
        || editor.reset(&mut idioms.invokes, false)
        || editor.reset(&mut idioms.grows_stack, false)
        || editor.reset(&mut idioms.shares_stack, false)
        || editor.reset(&mut idioms.recurses, false)
}

fn formats(editor: &mut Editor, formatter: &mut Formatter) -> bool {
    let count = formatter.formats.len();
    editor.remove(&mut formatter.formats, count)
        || formatter.formats.iter_mut().any(|format| {
            let count = format.len();
            editor.remove(format, count)
        })
        || editor.reset(&mut formatter.forwards_list, false)
        || editor.reset(&mut formatter.expands_va_arg, false)
}

fn block(editor: &mut Editor, statements: &mut Vec<Statement>) -> bool {
    let count = statements.len();
    editor.remove(statements, count)
        || (0..count).any(|at| unwrap(editor, statements, at))
        || statements.iter_mut().any(|statement| match statement {
            Statement::Set(_, value)
            | Statement::Print(value)
            | Statement::Slide(value)
            | Statement::Leave(_, value)
            | Statement::Check(value) => expr(editor, value),
            Statement::SetAt(pair) => pair.iter_mut().any(|value| expr(editor, value)),
            Statement::If(leap, condition, arms) => {
                arms.iter_mut().any(|arm| block(editor, arm))
                    || editor.reset(leap, Leap::Jump)
                    || expr(editor, condition)
            }
            Statement::Repeat(count, body) => block(editor, body) || expr(editor, count),
            Statement::Call(_) | Statement::Recurse => false,
        })
}

/// Replaces a statement with those inside it.
fn unwrap(editor: &mut Editor, statements: &mut Vec<Statement>, at: usize) -> bool {
    let inner = match &statements[at] {
        Statement::If(_, _, arms) => arms.concat(),
        Statement::Repeat(_, body) => body.clone(),
        _ => return false,
    };
    editor.among(1).map(|_| drop(statements.splice(at..=at, inner))).is_some()
}

fn expr(editor: &mut Editor, value: &mut Expr) -> bool {
    editor.reset(value, Expr::Leaf(Op::Get, 0))
        || match value {
            Expr::Apply(_, operands) => operands.iter_mut().any(|operand| expr(editor, operand)),
            Expr::Leaf(..) => false,
        }
}
