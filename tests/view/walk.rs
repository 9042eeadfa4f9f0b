//! Touches everything that a view shows, and checks that the parts agree.

use std::collections::HashSet;

use fnspec::view::{
    Attributes, Block, Call, Constant, ConstantKind, Function, Global, GlobalKind, Instruction,
    InstructionKind, Operation, Type, TypeKind, Value, View,
};

pub struct Walk<'m> {
    globals: HashSet<Global<'m>>,
    types: HashSet<Type<'m>>,
    constants: HashSet<Constant<'m>>,
    /// Those still to be looked into, since named structs nest without limit.
    waiting_types: Vec<Type<'m>>,
    waiting_constants: Vec<Constant<'m>>,
    pub instructions: usize,
}

impl<'m> Walk<'m> {
    pub fn all_of(view: View<'m>) -> Self {
        let (types, constants, waiting_types, waiting_constants) = Default::default();
        let globals = view.globals().collect();
        let mut walk = Self { globals, types, constants, waiting_types, waiting_constants, instructions: 0 };
        assert_eq!(walk.globals.len(), view.globals().count());
        for global in view.globals() {
            assert!(global.name().is_none_or(|name| view.global(name) == Some(global)), "{global}");
            walk.global(global);
        }
        while let Some(constant) = walk.waiting_constants.pop() {
            if walk.constants.insert(constant) {
                walk.constant(constant);
            }
        }
        while let Some(ty) = walk.waiting_types.pop() {
            if walk.types.insert(ty) {
                walk.ty(ty);
            }
        }
        walk
    }

    fn global(&mut self, global: Global<'m>) {
        assert_eq!(global.address().kind(), ConstantKind::Global(global));
        assert!(global.to_string().starts_with('@'));
        assert!(global.align().is_none_or(u64::is_power_of_two));
        show((global.linkage(), global.visibility(), global.is_dso_local(), global.dll_storage()));
        show((global.unnamed_addr(), global.thread_local(), global.section(), global.partition()));
        show((global.comdat(), global.kind()));
        self.waiting_types.push(global.value_type());
        match global.kind() {
            GlobalKind::Function(function) => self.function(function),
            GlobalKind::Variable(variable) => {
                assert_eq!(variable.initializer().is_none(), global.is_declaration());
                assert!(variable.initializer().is_none_or(|value| value.ty() == variable.ty()), "{variable}");
                show((variable.is_constant(), variable.is_externally_initialized()));
                variable.other_properties().for_each(show);
                self.attributes(variable.attributes());
                self.waiting_constants.extend(variable.initializer());
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => self.waiting_constants.push(target),
            kind => panic!("the walk does not know {kind:?}"),
        }
    }

    fn function(&mut self, function: Function<'m>) {
        let TypeKind::Function { parameters, .. } = function.ty().kind() else { panic!("{function}") };
        assert!(function.parameters().map(|parameter| parameter.ty()).eq(parameters));
        assert_eq!(function.blocks().len() == 0, function.global().is_declaration());
        show((function.convention(), function.gc(), function.preferred_align()));
        self.attributes(function.attributes());
        self.attributes(function.result_attributes());
        let extras = [function.prefix(), function.prologue(), function.personality()];
        self.waiting_constants.extend(extras.into_iter().flatten());
        for parameter in function.parameters() {
            show((parameter, parameter.name()));
            self.attributes(parameter.attributes());
        }

        let instructions = || function.blocks().flat_map(Block::instructions);
        let mut locals: HashSet<Value> = function.parameters().map(Value::Parameter).collect();
        for local in function.blocks().map(Value::Block).chain(instructions().map(Value::Instruction)) {
            assert!(locals.insert(local), "{local} is listed twice");
        }
        for block in function.blocks() {
            show((block, block.name()));
            assert_eq!(block.instructions().next_back(), Some(block.terminator()));
            assert!(block.successors().all(|next| locals.contains(&Value::Block(next))), "{block}");
            for instruction in block.instructions() {
                self.instruction(block, instruction, &locals);
            }
        }
    }

    fn instruction(&mut self, block: Block<'m>, instruction: Instruction<'m>, locals: &HashSet<Value<'m>>) {
        self.instructions += 1;
        self.waiting_types.push(instruction.ty());
        show((instruction.name(), instruction.kind()));
        let text = instruction.to_string();
        assert!(!text.starts_with("#dbg_"));
        for flag in instruction.flags().iter().map(ToString::to_string) {
            assert!([&flag[..], "fast", "inbounds"].iter().any(|word| text.contains(word)), "{flag}: {text}");
        }
        for operand in instruction.operands() {
            match operand {
                Value::Constant(constant) => self.waiting_constants.push(constant),
                _ => assert!(locals.contains(&operand), "{operand} in {text}"),
            }
        }
        let mut operands: Vec<Value> = instruction.operands().collect();
        match instruction.kind() {
            InstructionKind::Phi(entries) => {
                assert!(
                    entries.iter().all(|(_, from)| from.successors().any(|next| next == block)),
                    "{text}"
                );
            }
            InstructionKind::Operation(
                Operation::ExtractValue(_, path) | Operation::InsertValue(_, _, path),
            ) => {
                let indices = operands.split_off(operands.len() - path.len());
                assert!(indices.iter().map(ToString::to_string).eq(path.iter().map(ToString::to_string)));
            }
            _ => {}
        }
        assert_eq!(self.operands_of(instruction.kind()), operands, "{text}");
    }

    /// The operands that the kind names, in the order of the text.
    fn operands_of(&mut self, kind: InstructionKind<'m>) -> Vec<Value<'m>> {
        use InstructionKind::*;
        let then = |values: Vec<Value<'m>>, blocks: Vec<Block<'m>>| {
            values.into_iter().chain(blocks.into_iter().map(Value::Block)).collect()
        };
        match kind {
            Operation(operation) => self.operation(operation),
            Phi(entries) => {
                entries.into_iter().flat_map(|(value, from)| [value, Value::Block(from)]).collect()
            }
            Alloca { allocated, count, .. } => {
                self.waiting_types.push(allocated);
                count.into_iter().collect()
            }
            Load { pointer, .. } | VaArg(pointer) => vec![pointer],
            Store { value, pointer, .. } => vec![value, pointer],
            Fence(_) | Unreachable => vec![],
            CompareExchange { pointer, expected, replacement, .. } => vec![pointer, expected, replacement],
            ReadModifyWrite { pointer, value, .. } => vec![pointer, value],
            Call(call) => self.call(call),
            Invoke { call, normal, unwind, .. } => then(self.call(call), vec![normal, unwind]),
            CallBranch { call, normal, indirect, .. } => {
                then(self.call(call), [vec![normal], indirect].concat())
            }
            Return(value) => value.into_iter().collect(),
            Jump(target) => vec![Value::Block(target)],
            Branch { condition, if_true, if_false, .. } => then(vec![condition], vec![if_true, if_false]),
            Switch { value, default, cases, .. } => {
                let cases =
                    cases.into_iter().flat_map(|(case, to)| [Value::Constant(case), Value::Block(to)]);
                [value, Value::Block(default)].into_iter().chain(cases).collect()
            }
            IndirectJump(address, targets) => then(vec![address], targets),
            CatchSwitch { parent, handlers, unwind, .. } => {
                then(vec![parent], handlers.into_iter().chain(unwind).collect())
            }
            Other { operands, .. } => operands,
            kind => panic!("the walk does not know {kind:?}"),
        }
    }

    fn operation(&mut self, operation: Operation<'m>) -> Vec<Value<'m>> {
        use Operation::*;
        match operation {
            FloatNegate(a) | Cast(_, a) | Freeze(a) | ExtractValue(a, _) => vec![a],
            Int(_, a, b) | Float(_, a, b) | IntCompare(_, a, b) | FloatCompare(_, a, b) => vec![a, b],
            ExtractElement(a, b) | InsertValue(a, b, _) => vec![a, b],
            Select(a, b, c) | InsertElement(a, b, c) | ShuffleVector(a, b, c) => vec![a, b, c],
            GetElementPtr { source, pointer, indices, .. } => {
                self.waiting_types.push(source);
                [vec![pointer], indices].concat()
            }
            operation => panic!("the walk does not know {operation:?}"),
        }
    }

    fn call(&mut self, call: Call<'m>) -> Vec<Value<'m>> {
        assert_eq!(call.arguments().len(), call.argument_attributes().len());
        assert!(
            call.function().is_none_or(|named| call.callee() == Value::Constant(named.global().address()))
        );
        show((call.convention(), call.tail(), call.forwards_variadic_arguments()));
        self.waiting_types.push(call.function_type());
        for attributes in call.argument_attributes().chain([call.attributes(), call.result_attributes()]) {
            self.attributes(attributes);
        }
        let bundled = call.bundles().flat_map(|(_, operands)| operands);
        [call.callee()].into_iter().chain(call.arguments()).chain(bundled).collect()
    }

    fn attributes(&mut self, attributes: Attributes<'m>) {
        for attribute in attributes.iter() {
            let name = attribute.name();
            let found = match attribute.is_string() {
                true => attributes.get_string(&name),
                false => attributes.get(str::from_utf8(&name).unwrap()),
            };
            assert_eq!(found.unwrap().name(), name, "{attributes}");
            show(attribute.value());
            self.waiting_types.extend(attribute.ty());
        }
    }

    fn constant(&mut self, constant: Constant<'m>) {
        self.waiting_types.push(constant.ty());
        show(constant);
        match constant.kind() {
            ConstantKind::Int(number) => {
                assert_eq!(number.to_words().len() as u32, number.width().div_ceil(64))
            }
            ConstantKind::Float(format, _) => assert_eq!(constant.ty().kind(), TypeKind::Float(format)),
            ConstantKind::Global(global) => assert!(self.globals.contains(&global), "{global}"),
            ConstantKind::Splat(element) => self.waiting_constants.push(element),
            ConstantKind::Aggregate(operands) | ConstantKind::Other { operands, .. } => {
                self.waiting_constants.extend(operands);
            }
            ConstantKind::Expression { operation, .. } => {
                for operand in self.operation(operation) {
                    let Value::Constant(operand) = operand else { panic!("{operand} in {constant}") };
                    self.waiting_constants.push(operand);
                }
            }
            ConstantKind::BlockAddress(block) => {
                assert!(block.is_address_taken() && self.globals.contains(&block.function().global()));
            }
            _ => {}
        }
    }

    fn ty(&mut self, ty: Type<'m>) {
        show((ty, ty.name()));
        assert!(ty.size().is_none_or(|size| size % ty.align().unwrap() == 0), "{ty}");
        assert!(ty.size().is_none_or(|size| ty.store_size().unwrap() <= size), "{ty}");
        match ty.kind() {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => {
                self.waiting_types.push(element)
            }
            TypeKind::Struct { fields, .. } => {
                assert!((0..fields.len()).map(|field| ty.field_offset(field)).is_sorted(), "{ty}");
                assert_eq!(ty.field_offset(fields.len()), None);
                self.waiting_types.extend(fields);
            }
            TypeKind::Function { result, parameters, .. } => {
                self.waiting_types.extend(parameters.into_iter().chain([result]));
            }
            _ => {}
        }
    }
}

/// For what has nothing to agree with, but must not panic.
fn show(part: impl std::fmt::Debug) {
    std::hint::black_box(format!("{part:?}"));
}
