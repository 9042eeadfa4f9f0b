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
        editor::simpler(self, Editor::program)
    }
}

impl Editor {
    fn program(&mut self, Program { dialect, globals, functions }: &mut Program) -> bool {
        let (before_main, global_count) = (functions.len() - 1, globals.len());
        self.remove(functions, before_main)
            || self.remove(globals, global_count)
            || functions.iter_mut().rev().any(|function| self.function(function))
            || globals.iter_mut().any(|global| self.global(global))
            || self.reset(dialect, Dialect::default())
    }

    fn global(&mut self, global: &mut Global) -> bool {
        let spare = global.elements.len() - 1;
        self.remove(&mut global.elements, spare) || self.reset(&mut global.linkage, "")
    }

    fn function(&mut self, function: &mut Function) -> bool {
        self.block(&mut function.body)
            || self.expr(&mut function.result)
            || self.reset(&mut function.attributes, "")
            || self.reset(&mut function.linkage, "")
            || function.params.iter_mut().any(|param| self.reset(&mut param.var.in_slot, false))
    }

    fn block(&mut self, block: &mut Vec<Stmt>) -> bool {
        let count = block.len();
        self.remove(block, count)
            || (0..count).any(|index| self.flatten(block, index))
            || block.iter_mut().any(|stmt| self.statement(stmt))
    }

    /// Puts one of a statement's blocks in its place.
    fn flatten(&mut self, block: &mut Vec<Stmt>, index: usize) -> bool {
        let Some(inner) = self.among(block[index].blocks.len()) else { return false };
        let inner = block[index].blocks.swap_remove(inner);
        block.splice(index..=index, inner);
        true
    }

    fn statement(&mut self, stmt: &mut Stmt) -> bool {
        stmt.blocks.iter_mut().any(|block| self.block(block))
            || stmt.args.iter_mut().any(|arg| self.expr(arg))
            || match &mut stmt.action {
                Action::Let(variable) => self.reset(&mut variable.in_slot, false),
                Action::Switch(cases) => {
                    let count = cases.len();
                    self.remove(cases, count)
                }
                _ => false,
            }
    }

    fn expr(&mut self, expr: &mut Expr) -> bool {
        let plain = Expr::constant(expr.ty, Constant::Plain);
        let operands = expr.args.iter().filter(|arg| arg.ty == expr.ty);
        let simpler = Vec::from_iter((expr.op != plain.op).then_some(&plain).into_iter().chain(operands));
        if let Some(index) = self.among(simpler.len()) {
            *expr = simpler[index].clone();
            return true;
        }
        expr.args.iter_mut().any(|arg| self.expr(arg))
    }
}
