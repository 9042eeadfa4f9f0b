//! A tiny back end on the view alone: it lays out the globals, and runs integer programs.

use std::collections::HashMap;

use fnspec::view::{
    Constant, ConstantKind, Function, Global, GlobalKind, InstructionKind, Operation, Type, TypeKind, Value,
    View,
};
use fnspec::{CastOp, IntOp, IntPredicate};

/// Integers and addresses are both numbers, kept zero-extended.
type Frame<'m> = HashMap<Value<'m>, u64>;

pub struct Evaluator<'m> {
    memory: Vec<u8>,
    addresses: HashMap<Global<'m>, u64>,
    code: HashMap<u64, Function<'m>>,
}

impl<'m> Evaluator<'m> {
    pub fn new(view: View<'m>) -> Self {
        assert_eq!(view.is_big_endian(), Some(false));
        let mut this = Self { memory: vec![0; 16], addresses: HashMap::new(), code: HashMap::new() };
        for global in view.globals() {
            let address = this.allocate(global.value_type().size().unwrap_or(1));
            this.addresses.insert(global, address);
            if let GlobalKind::Function(function) = global.kind() {
                this.code.insert(address, function);
            }
        }
        for variable in view.variables() {
            this.initialize(this.addresses[&variable.global()], variable.initializer().unwrap());
        }
        this
    }

    pub fn call(&mut self, function: Function<'m>, arguments: &[u64]) -> u64 {
        let mut frame: Frame = function.parameters().map(Value::Parameter).zip(arguments.to_vec()).collect();
        let (mut previous, mut block) = (None, function.blocks().next().expect("the callee is defined"));
        loop {
            // The phis of a block all read before any of them writes.
            let on_entry = frame.clone();
            let current = block;
            for instruction in current.instructions() {
                let get = |value| self.value(&frame, value);
                let mut result = 0;
                match instruction.kind() {
                    InstructionKind::Operation(operation) => result = self.operate(&frame, operation),
                    InstructionKind::Phi(entries) => {
                        let (value, _) = entries.iter().find(|(_, from)| Some(*from) == previous).unwrap();
                        result = self.value(&on_entry, *value);
                    }
                    InstructionKind::Alloca { allocated, count, .. } => {
                        result = self.allocate(allocated.size().unwrap() * count.map_or(1, get));
                    }
                    InstructionKind::Load { pointer, .. } => {
                        result = self.load(get(pointer), instruction.ty())
                    }
                    InstructionKind::Store { value, pointer, .. } => {
                        self.store(get(pointer), value.ty(), get(value));
                    }
                    InstructionKind::Call(call) => {
                        let arguments: Vec<u64> = call.arguments().map(get).collect();
                        result = self.call(self.code[&get(call.callee())], &arguments);
                    }
                    InstructionKind::Jump(target) => block = target,
                    InstructionKind::Branch { condition, if_true, if_false, .. } => {
                        block = if get(condition) == 1 { if_true } else { if_false };
                    }
                    InstructionKind::Switch { value, default, cases, .. } => {
                        let taken = cases.iter().find(|(case, _)| self.constant(*case) == get(value));
                        block = taken.map_or(default, |&(_, target)| target);
                    }
                    InstructionKind::Return(value) => return value.map_or(0, get),
                    _ => panic!("cannot run `{instruction}`"),
                }
                frame.insert(Value::Instruction(instruction), wrap(result, instruction.ty()));
            }
            previous = Some(current);
        }
    }

    fn value(&self, frame: &Frame<'m>, value: Value<'m>) -> u64 {
        if let Value::Constant(constant) = value { self.constant(constant) } else { frame[&value] }
    }

    fn constant(&self, constant: Constant<'m>) -> u64 {
        match constant.kind() {
            ConstantKind::Int(number) => number.to_u64().unwrap(),
            ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison => 0,
            ConstantKind::Global(global) => self.addresses[&global],
            ConstantKind::Expression { operation, .. } => {
                wrap(self.operate(&Frame::new(), operation), constant.ty())
            }
            _ => panic!("`{constant}` is not a number"),
        }
    }

    fn operate(&self, frame: &Frame<'m>, operation: Operation<'m>) -> u64 {
        let get = |value| self.value(frame, value);
        let signed = |value: Value<'m>| {
            let spare = 64 - width(value.ty());
            (get(value) << spare) as i64 >> spare
        };
        match operation {
            Operation::Int(IntOp::Add, a, b) => get(a).wrapping_add(get(b)),
            Operation::Int(IntOp::Sub, a, b) => get(a).wrapping_sub(get(b)),
            Operation::Int(IntOp::Mul, a, b) => get(a).wrapping_mul(get(b)),
            Operation::Int(IntOp::URem, a, b) => get(a) % get(b),
            Operation::Int(IntOp::SDiv, a, b) => (signed(a) / signed(b)) as u64,
            Operation::Int(IntOp::And, a, b) => get(a) & get(b),
            Operation::Int(IntOp::Xor, a, b) => get(a) ^ get(b),
            Operation::IntCompare(IntPredicate::Eq, a, b) => (get(a) == get(b)).into(),
            Operation::IntCompare(IntPredicate::Ult, a, b) => (get(a) < get(b)).into(),
            Operation::IntCompare(IntPredicate::Slt, a, b) => (signed(a) < signed(b)).into(),
            Operation::Cast(CastOp::SExt, value) => signed(value) as u64,
            Operation::Cast(CastOp::ZExt | CastOp::Trunc | CastOp::BitCast, value) => get(value),
            Operation::Cast(CastOp::PtrToInt | CastOp::IntToPtr, value) => get(value),
            Operation::Select(condition, a, b) => get(if get(condition) == 1 { a } else { b }),
            Operation::GetElementPtr { source, pointer, indices, .. } => {
                let (mut ty, mut offset) = (source, signed(indices[0]) * source.size().unwrap() as i64);
                for &index in &indices[1..] {
                    let (inner, start) = member(ty, signed(index));
                    (ty, offset) = (inner, offset + start);
                }
                get(pointer).wrapping_add_signed(offset)
            }
            _ => panic!("cannot compute {operation:?}"),
        }
    }

    fn allocate(&mut self, size: u64) -> u64 {
        let start = self.memory.len();
        self.memory.resize((start + size as usize + 1).next_multiple_of(16), 0);
        start as u64
    }

    fn initialize(&mut self, address: u64, constant: Constant<'m>) {
        match constant.kind() {
            ConstantKind::Zero => {}
            ConstantKind::Bytes(bytes) => {
                self.memory[address as usize..][..bytes.len()].copy_from_slice(bytes)
            }
            ConstantKind::Aggregate(members) => {
                for (index, value) in (0..).zip(members) {
                    self.initialize(address + member(constant.ty(), index).1 as u64, value);
                }
            }
            _ => self.store(address, constant.ty(), self.constant(constant)),
        }
    }

    fn load(&self, address: u64, ty: Type) -> u64 {
        let bytes = &self.memory[address as usize..][..ty.store_size().unwrap() as usize];
        bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn store(&mut self, address: u64, ty: Type, number: u64) {
        let size = ty.store_size().unwrap() as usize;
        self.memory[address as usize..][..size].copy_from_slice(&number.to_le_bytes()[..size]);
    }
}

/// The type and the offset of a field or element.
fn member(ty: Type<'_>, index: i64) -> (Type<'_>, i64) {
    match ty.kind() {
        TypeKind::Array { element, .. } => (element, index * element.size().unwrap() as i64),
        TypeKind::Struct { fields, .. } => {
            (fields[index as usize], ty.field_offset(index as usize).unwrap() as i64)
        }
        _ => panic!("`{ty}` has no members"),
    }
}

fn width(ty: Type) -> u32 {
    if let TypeKind::Int(width) = ty.kind() { width } else { 64 }
}

fn wrap(number: u64, ty: Type) -> u64 {
    number & u64::MAX >> (64 - width(ty))
}
