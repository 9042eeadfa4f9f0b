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

fn program(editor: &mut Editor, Program { blocks, calls }: &mut Program) -> bool {
    let call_count = calls.len();
    editor.remove(calls, call_count)
        || blocks.iter_mut().rev().any(|block| exit(editor, &mut block.exit))
        || blocks.iter_mut().any(|block| steps(editor, &mut block.steps))
}

fn exit(editor: &mut Editor, exit: &mut Exit) -> bool {
    let jumps = match *exit {
        Exit::Return | Exit::Jump(_) => Vec::new(),
        Exit::Again { otherwise, .. } => vec![otherwise],
        Exit::Branch { .. } | Exit::Switch { .. } => exit.targets(),
    };
    editor.reset(exit, Exit::Return)
        || editor.among(jumps.len()).map(|index| *exit = Exit::Jump(jumps[index])).is_some()
}

fn steps(editor: &mut Editor, steps: &mut Vec<Step>) -> bool {
    let count = steps.len();
    editor.remove(steps, count)
        || steps.iter_mut().any(|step| match step {
            Step::Keep(_, value) | Step::Store(_, value) | Step::Print(value) => expr(editor, value),
            Step::Increment(_) | Step::Renew => false,
        })
}

fn expr(editor: &mut Editor, value: &mut Expr) -> bool {
    editor.reset(value, Expr::Constant(1))
        || match value {
            Expr::Binary(_, pair) | Expr::Compare(_, pair) | Expr::Sum(_, pair) => {
                pair.iter_mut().any(|operand| expr(editor, operand))
            }
            Expr::Divide(_, _, operand) | Expr::Scramble(operand) | Expr::Share(_, operand) => {
                expr(editor, operand)
            }
            _ => false,
        }
}
