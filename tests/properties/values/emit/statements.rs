//! Writes statements, and the phis that their control flow needs.

use itertools::Itertools;

use super::{Emitter, effect, value};
use crate::values::model::*;

/// An edge into a join: the block that it leaves, and the variables there.
type Edge = (String, Vec<(Variable, String)>);

impl Emitter<'_> {
    pub(super) fn statement(&mut self, stmt: &Stmt) {
        let args = &stmt.args;
        if let Action::Store(global) = stmt.action {
            let value = self.expr(&args[1]);
            if let Some(address) = self.element_address(global, &args[0]) {
                self.store(self.ty(args[1].ty), &value, &address);
            }
            return;
        }
        let first = self.expr(&args[0]);
        match stmt.action {
            Action::Let(variable) => self.bind(variable, first),
            Action::Assign(id) => self.assign(id, first),
            Action::Print => self.print(args[0].ty, &first),
            Action::Store(_) => unreachable!("a store is written above"),
            Action::SetField(index) => {
                let value = self.expr(&args[1]);
                self.set_field(&first, index, &value);
            }
            Action::If => self
                .fork(&stmt.blocks, &[0, 1], |to| format!("br i1 {first}, label {}, label {}", to[0], to[1])),
            Action::Switch(ref cases) => {
                let ty = self.ty(args[0].ty);
                let values =
                    cases.iter().map(|case| self.constant(args[0].ty, &Constant::Bits(case.0))).collect_vec();
                let targets = [0].into_iter().chain(cases.iter().map(|case| case.1)).collect_vec();
                self.fork(&stmt.blocks, &targets, |to| {
                    let mut cases =
                        values.iter().zip(&to[1..]).map(|(value, to)| format!("{ty} {value}, label {to}"));
                    format!("switch {ty} {first}, label {} [ {} ]", to[0], cases.join(" "))
                });
            }
            Action::Loop(counter) => self.repeat(counter, &first, &stmt.blocks[0]),
            Action::ReturnIf => {
                let [leave, stay] = ["%leave", "%stay"].map(|prefix| self.fresh(prefix));
                effect!(self, "br i1 {first}, label {leave}, label {stay}");
                self.start_block(&leave);
                self.finish(&args[1]);
                self.start_block(&stay);
            }
        }
    }

    fn block(&mut self, block: &[Stmt]) {
        let outer = self.frame.variables.len();
        block.iter().for_each(|stmt| self.statement(stmt));
        self.frame.variables.truncate(outer);
    }

    fn edge(&self) -> Edge {
        (self.frame.block.clone(), self.frame.variables.clone())
    }

    /// Edges to an empty block go straight to the join. A block that is no target is unreachable.
    fn fork(&mut self, blocks: &[Vec<Stmt>], targets: &[usize], terminator: impl FnOnce(&[&str]) -> String) {
        let (join, start) = (self.fresh("%join"), self.edge());
        let labels = blocks
            .iter()
            .map(|it| if it.is_empty() { join.clone() } else { self.fresh("%arm") })
            .collect_vec();
        self.line(&terminator(&targets.iter().map(|&target| labels[target].as_str()).collect_vec()));
        let mut edges =
            targets.iter().filter(|&&it| blocks[it].is_empty()).map(|_| start.clone()).collect_vec();
        for (block, label) in blocks.iter().zip(&labels).filter(|(block, _)| !block.is_empty()) {
            self.frame.variables.clone_from(&start.1);
            self.start_block(label);
            self.block(block);
            effect!(self, "br label {join}");
            edges.push(self.edge());
        }
        self.start_block(&join);
        for (index, (variable, before)) in start.1.into_iter().enumerate() {
            let is_same = edges.iter().all(|edge| edge.1[index].1 == before);
            self.frame.variables[index].1 =
                if is_same { before } else { value!(self, "{}", self.phi(variable.ty, &edges, index)) };
        }
    }

    fn phi(&self, ty: Ty, edges: &[Edge], index: usize) -> String {
        let mut entries =
            edges.iter().map(|(block, variables)| format!("[ {}, {block} ]", variables[index].1));
        format!("phi {} {}", self.ty(ty), entries.join(", "))
    }

    fn repeat(&mut self, counter: VarId, trips: &str, block: &[Stmt]) {
        let [head, body, done, count] = ["%head", "%body", "%done", "%i"].map(|prefix| self.fresh(prefix));
        let trips = value!(self, "urem i32 {trips}, {}", MOST_TRIPS + 1);
        effect!(self, "br label {head}");
        let entry = self.edge();
        let carried = entry.1.iter().positions(|(it, _)| !it.in_slot && assigns(block, it.id)).collect_vec();
        carried.iter().for_each(|&index| self.frame.variables[index].1 = self.fresh("%c"));

        self.start_block(&head);
        let (phis_at, at_head) = (self.frame.code.len(), self.frame.variables.clone());
        let goes_on = value!(self, "icmp ult i32 {count}, {trips}");
        effect!(self, "br i1 {goes_on}, label {body}, label {done}");
        self.start_block(&body);
        self.bind(Variable { id: counter, ty: I32, in_slot: false }, count.clone());
        self.block(block);
        let next = value!(self, "add nuw nsw i32 {count}, 1");
        effect!(self, "br label {head}");

        let edges = [entry, self.edge()];
        let mut phis = format!("  {count} = phi i32 [ 0, {} ], [ {next}, {} ]\n", edges[0].0, edges[1].0);
        for index in carried {
            let (variable, name) = &at_head[index];
            phis += &format!("  {name} = {}\n", self.phi(variable.ty, &edges, index));
        }
        self.frame.code.insert_str(phis_at, &phis);
        self.frame.variables = at_head;
        self.start_block(&done);
    }

    /// Prints all of a value that is the same on every run: no address, and no bit of a NaN.
    fn print(&mut self, ty: Ty, value: &str) {
        match ty {
            Ty::Void => {}
            Ty::Int(..=8) => {
                let byte = self.convert(value, ty, I32, false);
                self.support.insert("declare i32 @putchar(i32)".into());
                value!(self, "call i32 @putchar(i32 {byte})");
            }
            I32 => self.printf("d", &format!("i32 {value}")),
            Ty::Int(width) => {
                let low = self.convert(value, ty, Ty::Int(64), false);
                self.printf("llx", &format!("i64 {low}"));
                if width > 64 {
                    let high = value!(self, "lshr {} {value}, 64", self.ty(ty));
                    let high = self.convert(&high, ty, Ty::Int(64), false);
                    self.print(Ty::Int(64), &high);
                }
            }
            Ty::Float | Ty::Double => {
                let double = self.convert(value, ty, Ty::Double, true);
                let is_nan = value!(self, "fcmp uno double {double}, 0.0");
                let number = value!(self, "select i1 {is_nan}, double 4.2e1, double {double}");
                let bits = value!(self, "bitcast double {number} to i64");
                self.print(Ty::Int(64), &bits);
            }
            Ty::Pair => {
                for (index, member_ty) in PAIR_MEMBERS.into_iter().enumerate() {
                    let member = self.member(ty, value, index);
                    self.print(member_ty, &member);
                }
            }
            Ty::Maybe => {
                let [flag, raw] = [0, 1].map(|index| self.member(ty, value, index));
                let number = value!(self, "select i1 {flag}, i32 {raw}, i32 -42");
                self.print(I32, &number);
            }
            Ty::Code => {
                let first = self.constant(ty, &Constant::Operator(FunctionId(0)));
                let is_first = value!(self, "icmp eq {} {value}, {first}", self.ty(ty));
                self.print(BOOL, &is_first);
            }
            Ty::Record | Ty::Cell => {
                let field = self.member(ty, value, 1);
                self.print(RECORD_FIELDS[1], &field);
            }
        }
    }

    fn printf(&mut self, conversion: &str, argument: &str) {
        let (text, array) = (self.pointer_to("i8"), format!("[{} x i8]", conversion.len() + 3));
        self.support.insert(format!("declare i32 @printf({text}, ...)"));
        self.support.insert(format!("@{conversion} = private constant {array} c\"%{conversion}\\0A\\00\""));
        let format = match self.program.dialect.typed_pointers {
            true => format!("getelementptr ({array}, {array}* @{conversion}, i32 0, i32 0)"),
            false => format!("@{conversion}"),
        };
        value!(self, "call i32 ({text}, ...) @printf({text} {format}, {argument})");
    }
}

fn assigns(block: &[Stmt], id: VarId) -> bool {
    block.iter().any(|stmt| {
        matches!(stmt.action, Action::Assign(target) if target == id)
            || stmt.blocks.iter().any(|inner| assigns(inner, id))
    })
}
