//! Finds the places of operands and of return addresses.

use super::writer::{Field, Writer};

impl Writer {
    pub fn operand_at(&mut self, position: &str) -> String {
        if !self.style.idioms.grows_stack {
            self.check(position, self.style.room(Field::Operands));
            return self.element(Field::Operands, position);
        }
        if self.style.is_checked() {
            let capacity = self.load(Field::Capacity);
            self.check(position, capacity);
        }
        let buffer = self.load(Field::Buffer);
        self.value(format!("getelementptr inbounds {}, ptr {buffer}, i32 {position}", self.style.operand()))
    }

    pub fn push(&mut self) -> String {
        let [position, _] = self.add_to(Field::Depth, 1);
        if self.style.idioms.grows_stack {
            let capacity = self.load(Field::Capacity);
            let is_full = self.value(format!("icmp uge i32 {position}, {capacity}"));
            self.when(&is_full, |it| it.grow(&capacity));
        }
        self.operand_at(&position)
    }

    pub fn pop(&mut self) -> String {
        let [_, position] = self.add_to(Field::Depth, -1);
        self.operand_at(&position)
    }

    /// With room for one operand, so that most guests make it grow.
    pub fn make_buffer(&mut self) {
        let buffer = self.value("call ptr @malloc(i64 8)");
        self.store(Field::Buffer, buffer);
        self.store(Field::Capacity, 1);
    }

    fn grow(&mut self, capacity: &str) {
        let doubled = self.value(format!("shl i32 {capacity}, 1"));
        let count = self.value(format!("zext i32 {doubled} to i64"));
        let (bytes, old) = (self.value(format!("shl i64 {count}, 3")), self.load(Field::Buffer));
        let new = self.value(format!("call ptr @realloc(ptr {old}, i64 {bytes})"));
        self.store(Field::Buffer, new);
        self.store(Field::Capacity, doubled);
    }

    pub fn push_link(&mut self) -> String {
        if self.style.idioms.shares_stack {
            return self.push();
        }
        self.link(|it| it.add_to(Field::Calls, 1)[0].clone())
    }

    pub fn pop_link(&mut self) -> String {
        if self.style.idioms.shares_stack {
            return self.pop();
        }
        self.link(|it| it.add_to(Field::Calls, -1)[1].clone())
    }

    /// Needs the routine to have no operands on the stack.
    pub fn top_link(&mut self) -> String {
        if self.style.idioms.shares_stack {
            let position = self.top(Field::Depth);
            return self.operand_at(&position);
        }
        self.link(|it| it.top(Field::Calls))
    }

    fn top(&mut self, count: Field) -> String {
        let count = self.load(count);
        self.value(format!("sub i32 {count}, 1"))
    }

    /// The link register, or the place on the return stack that `index` gives.
    fn link(&mut self, index: impl FnOnce(&mut Self) -> String) -> String {
        if !self.style.has_return_stack {
            return self.element(Field::Returns, 0);
        }
        let index = index(self);
        self.check(&index, self.style.room(Field::Returns));
        self.element(Field::Returns, index)
    }
}
