//! Statements, and the scopes of their blocks.

use itertools::Itertools;

use super::Generator;
use crate::dice::Dice;
use crate::values::model::*;

impl Generator<'_> {
    /// `nesting` is how many levels of blocks it may hold.
    pub(super) fn statement(&mut self, nesting: u32) -> Stmt {
        let chosen = match self.g.below(if nesting == 0 { 12 } else { 20 }) {
            0..4 => self.assignment(),
            4 | 5 => self.store(),
            6 => self.set_field(),
            7..10 => self.recursive_call(None).or_else(|| self.call(None, 1)).map(|call| self.keep(call)),
            10 | 11 => None,
            12 | 13 => Some(self.branch(nesting)),
            14 | 15 => Some(self.switch(nesting)),
            16 | 17 => Some(self.repeat(nesting)),
            _ => {
                let ty = self.program.functions[self.scope.function].result.ty;
                Some(Stmt::new(Action::ReturnIf, [self.condition(1), self.expr(ty, 1)]))
            }
        };
        chosen.unwrap_or_else(|| {
            let ty = self.any_type();
            let value = self.expr(ty, 1);
            self.keep(value)
        })
    }

    /// Prints a value, or gives it a name.
    pub(super) fn keep(&mut self, value: Expr) -> Stmt {
        if value.ty == Ty::Void || self.g.percent(50) {
            return Stmt::new(Action::Print, [value]);
        }
        let variable = self.variable(value.ty);
        self.scope.variables.push(variable);
        Stmt::new(Action::Let(variable), [value])
    }

    fn assignment(&mut self) -> Option<Stmt> {
        let variable = *self.g.try_pick(&self.scope.variables)?;
        Some(Stmt::new(Action::Assign(variable.id), [self.expr(variable.ty, 1)]))
    }

    fn store(&mut self) -> Option<Stmt> {
        let written = self.program.globals.iter().filter(|global| global.access == Access::Written);
        match *self.g.try_pick(written)? {
            Global { ty: Ty::Record, .. } => self.set_field(),
            Global { id, ty, .. } => Some(Stmt::new(Action::Store(id), [self.leaf(I32), self.expr(ty, 1)])),
        }
    }

    fn set_field(&mut self) -> Option<Stmt> {
        let (cell, index) = (self.leaf(Ty::Cell), self.g.below(RECORD_FIELDS.len()));
        Some(Stmt::new(Action::SetField(index), [cell, self.expr(RECORD_FIELDS[index], 1)]))
    }

    fn block(&mut self, least: usize, nesting: u32) -> Vec<Stmt> {
        let outer = self.scope.variables.len();
        let inner = if self.g.percent(30) { nesting - 1 } else { 0 };
        let block = (0..self.g.between(least, least + 1)).map(|_| self.statement(inner)).collect();
        self.scope.variables.truncate(outer);
        block
    }

    fn branch(&mut self, nesting: u32) -> Stmt {
        let args = vec![self.condition(1)];
        let mut blocks = vec![self.block(1, nesting), self.block(0, nesting)];
        self.share_statement(&mut blocks);
        Stmt { action: Action::If, args, blocks }
    }

    /// Sometimes gives all the arms one statement in common, before or after others of their own.
    fn share_statement(&mut self, arms: &mut [Vec<Stmt>]) {
        if self.g.percent(70) {
            let outer = self.scope.variables.len();
            let shared = self.statement(0);
            self.scope.variables.truncate(outer);
            arms.iter_mut().for_each(|arm| self.insert_on_every_path(arm, &shared));
        }
    }

    fn insert_on_every_path(&mut self, block: &mut Vec<Stmt>, shared: &Stmt) {
        let position = if self.g.percent(75) { 0 } else { self.g.between(0, block.len()) };
        match block.get_mut(position) {
            Some(Stmt { action: Action::If | Action::Switch(_), blocks, .. }) => {
                blocks.iter_mut().for_each(|arm| self.insert_on_every_path(arm, shared));
            }
            _ => block.insert(position, shared.clone()),
        }
    }

    fn switch(&mut self, nesting: u32) -> Stmt {
        let integers = self.scope.variables.iter().filter(|variable| matches!(variable.ty, Ty::Int(_)));
        let subject = self.g.try_pick(integers).copied().map_or_else(|| self.expr(I32, 1), Expr::var);
        let Ty::Int(width) = subject.ty else { unreachable!("the subject is an integer") };
        let mut blocks = (0..self.g.between(2, 3)).map(|_| self.block(0, nesting)).collect_vec();
        self.share_statement(&mut blocks);
        let cases = (0..self.g.between(1, 4)).map(|_| (self.integer(width), self.g.below(blocks.len())));
        Stmt { action: Action::Switch(cases.unique_by(|case| case.0).collect()), args: vec![subject], blocks }
    }

    fn repeat(&mut self, nesting: u32) -> Stmt {
        let (trips, counter) = (self.leaf(I32), self.variable(I32));
        self.scope.variables.push(counter);
        self.scope.repeats *= MOST_TRIPS;
        let block = self.block(1, nesting);
        self.scope.repeats /= MOST_TRIPS;
        self.scope.variables.pop();
        Stmt { action: Action::Loop(counter.id), args: vec![trips], blocks: vec![block] }
    }
}
