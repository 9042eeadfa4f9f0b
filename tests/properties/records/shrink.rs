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

fn program(editor: &mut Editor, program: &mut Program) -> bool {
    let (before_main, global_count) = (program.functions.len() - 1, program.globals.len());
    editor.remove(&mut program.functions, before_main)
        || editor.remove(&mut program.globals, global_count)
        || program.functions.iter_mut().rev().any(|it| function(editor, it))
        || editor.reset(&mut program.symbolic_sizes, false)
        || editor.reset(&mut program.dialect.typed_pointers, false)
        || editor.reset(&mut program.dialect.data_layout, false)
}

fn function(editor: &mut Editor, function: &mut Function) -> bool {
    parts(editor, &mut function.body)
        || node(editor, &mut function.result)
        || editor.reset(&mut function.attributes, "")
        || editor.reset(&mut function.linkage, "internal")
        || function.params.iter_mut().any(|param| editor.reset(&mut param.passing, Passing::Plain))
}

fn node(editor: &mut Editor, node: &mut Node) -> bool {
    let plain = Node::leaf(node.ty, Op::Plain);
    let operands = node.args.iter().filter(|arg| arg.ty == node.ty);
    let simpler = Vec::from_iter((node.op != Op::Plain).then_some(&plain).into_iter().chain(operands));
    if let Some(index) = editor.among(simpler.len()) {
        *node = simpler[index].clone();
        return true;
    }
    parts(editor, node)
}

fn parts(editor: &mut Editor, Node { op, args, .. }: &mut Node) -> bool {
    let count = args.len();
    let is_edited = match op {
        Op::Block => editor.remove(args, count),
        Op::Create(object) => {
            editor.reset(&mut object.storage, Storage::Stack)
                || editor.reset(&mut object.shape, Shape::Alone)
                || editor.reset(&mut object.setup, Setup::Aggregate)
                || editor.reset(&mut object.is_scoped, false)
        }
        &mut Op::LetSlot(id) => editor.reset(op, Op::Let(id)),
        _ => false,
    };
    is_edited || args.iter_mut().any(|arg| node(editor, arg))
}
