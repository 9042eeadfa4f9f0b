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
        editor::simpler(self, |editor, program| {
            program
                .functions
                .iter_mut()
                .rev()
                .any(|it| node(editor, &mut it.body) || node(editor, &mut it.result))
                || program.constructors.iter_mut().any(|it| {
                    editor.reset(&mut it.style, Style::Plain)
                        || editor.reset(&mut it.allocator, Allocator::Malloc)
                        || editor.reset(&mut it.is_inlined, false)
                })
                || editor.reset(&mut program.has_data_layout, true)
        })
    }
}

fn node(editor: &mut Editor, current: &mut Node) -> bool {
    let plain = (current.op != Op::Plain).then(|| Node::leaf(current.ty, Op::Plain));
    let simpler = Vec::from_iter(
        plain.into_iter().chain(current.args.iter().filter(|arg| arg.ty == current.ty).cloned()),
    );
    if let Some(index) = editor.among(simpler.len()) {
        *current = simpler[index].clone();
        return true;
    }
    let count = current.args.len();
    (current.op == Op::Block && editor.remove(&mut current.args, count))
        || current.args.iter_mut().any(|arg| node(editor, arg))
}
