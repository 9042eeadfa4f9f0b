//! Defining a function: its parameters, blocks and variables.

use std::panic::Location;

use super::draft::Draft;
use super::error::{Built, check_name, require};
use super::handles::Placeholder;
use super::module::State;
use super::{Block, BuildError, Function, ModuleBuilder, Type, Value, Variable};
use crate::ir::{self, Access, Inst, LocalName, Op, Param};

/// Fills in the body of one function. See the [module's example](super).
///
/// Each instruction goes to the end of the current block, which at first is the entry block.
#[derive(Debug)]
#[must_use = "a function is not defined until `finish`"]
pub struct FunctionBuilder<'m> {
    module: &'m ModuleBuilder,
    function: Function,
    draft: Draft,
}

impl ModuleBuilder {
    /// Starts the body of a function. Others may be started before this one is finished.
    #[track_caller]
    pub fn define(&self, function: Function) -> FunctionBuilder<'_> {
        let (caller, id) = (Location::caller(), function.id);
        let mut builder = FunctionBuilder { module: self, function, draft: Draft::new(id, caller) };
        builder.attempt(|state, draft| {
            state.check_owner(function.address.owner, "function")?;
            require!(
                !state.is_intrinsic(id),
                InvalidName,
                "names that start with `llvm.` are for intrinsics"
            );
            require!(state.context()[id].is_declaration(), DefinedTwice, "the function is already defined");
            for (number, &ty) in (0..).zip(&state.signature(state.context()[id].value_type)?.params) {
                draft.body.add_param(Param { ty, name: LocalName::Number(number) });
            }
            // Debug information on a declaration is not that of a definition.
            let attachments = state.context().without_attachments(state.context()[id].attachments, &["dbg"]);
            state.module.context.global_mut(id).attachments = attachments;
            let is_weak = state.context()[id].linkage == ir::Linkage::ExternWeak;
            require!(
                !is_weak || state.globals.iter().any(|it| it.0 == id),
                InvalidLinkage,
                "an `extern_weak` function cannot be defined"
            );
            let header = state.module.context.global_mut(id).as_function_mut();
            header.expect("a `Function` names a function").defined = true;
            state.under_way.insert(id, caller);
            Ok(())
        });
        builder
    }
}

impl FunctionBuilder<'_> {
    /// The parameter at `position`, from 0.
    #[track_caller]
    pub fn param(&self, position: usize) -> Value {
        self.module.attempt_in(Some(self.function), |_| {
            let count = self.draft.body.params().len();
            require!(position < count, InvalidOperand, "there is no parameter {position} among {count}");
            Ok(Value { owner: self.draft.owner, id: ir::Value::Param(position as u32) })
        })
    }

    /// Gives a parameter a name, which reports show and a [request](crate::Request::state) may use.
    #[track_caller]
    pub fn name_param(&mut self, position: usize, name: &str) {
        self.param(position);
        self.attempt(|_, draft| {
            check_name(name, "a parameter")?;
            let name = draft.unique_name(name);
            draft.body.set_param_name(position as u32, name);
            Ok(())
        })
    }

    /// The type of a value of this function, or of a constant.
    #[track_caller]
    pub fn type_of(&self, value: Value) -> Type {
        self.module.attempt_in(Some(self.function), |state| {
            let value = self.draft.value(state, value)?;
            Ok(Type::new(state.owner, self.draft.body.type_of(state.context(), value)))
        })
    }

    /// Makes an empty block. Its name gets a suffix if the function has it already.
    #[track_caller]
    pub fn create_block(&mut self, name: &str) -> Block {
        let caller = Location::caller();
        self.attempt(|_, draft| Ok(Block { owner: draft.owner, id: draft.create_block(name, caller)? }))
    }

    /// Makes `block` the current block. The one before it may be left unfinished for now.
    #[track_caller]
    pub fn switch_to(&mut self, block: Block) {
        self.attempt(|_, draft| {
            draft.check_owner(block.owner, "block")?;
            draft.current = block.id;
            Ok(())
        })
    }

    /// The block that instructions go to.
    pub fn current_block(&self) -> Block {
        Block { owner: self.draft.owner, id: self.draft.current }
    }

    /// Whether the current block has its terminator, so that nothing more may go to it.
    pub fn is_terminated(&self) -> bool {
        self.draft.is_terminated(self.draft.current)
    }

    /// Makes a variable, which has no value yet. Its name is for errors and phis, and need not be unique.
    #[track_caller]
    pub fn declare_var(&mut self, name: &str, ty: Type) -> Variable {
        self.attempt(|state, draft| {
            check_name(name, "a variable")?;
            draft.variables.push((name.to_owned(), state.sized(ty, "a variable")?));
            Ok(Variable { owner: draft.owner, index: draft.variables.len() - 1 })
        })
    }

    /// Assigns a value to a variable.
    #[track_caller]
    pub fn def_var(&mut self, variable: Variable, value: Value) {
        let caller = Location::caller();
        self.attempt(|state, draft| {
            draft.check_owner(variable.owner, "variable")?;
            let mut operands = draft.operands(state, &[value])?;
            let (name, wanted) = &draft.variables[variable.index];
            let given = draft.body.type_of(state.context(), value.id);
            require!(
                given == *wanted,
                InvalidOperand,
                "the variable `{}` has type {}, not {}",
                name.escape_debug(),
                state.show(*wanted),
                state.show(given)
            );
            operands.push(nowhere(state));
            let write = Inst::new(Op::Store(Access::default()), ir::Type::VOID, operands);
            let write = draft.append(state, write, caller)?;
            draft.accesses.insert(write, variable.index);
            Ok(())
        })
    }

    /// The value that a variable has here. Every path from the entry must have assigned one.
    ///
    /// The blocks on those paths need not exist yet: the phis are placed by [`Self::finish`].
    #[track_caller]
    pub fn use_var(&mut self, variable: Variable) -> Value {
        let caller = Location::caller();
        self.attempt(|state, draft| {
            draft.check_owner(variable.owner, "variable")?;
            let ty = draft.variables[variable.index].1;
            let read = Inst::new(Op::Load(Access::default()), ty, &[nowhere(state)][..]);
            let read = draft.append(state, read, caller)?;
            draft.accesses.insert(read, variable.index);
            Ok(Value { owner: draft.owner, id: ir::Value::Inst(read) })
        })
    }

    /// Checks the body, drops the blocks that cannot be reached, and turns variables into SSA values.
    ///
    /// The error is the first misuse of any builder of the module.
    #[track_caller]
    pub fn finish(self) -> Result<(), BuildError> {
        let Self { module, function, draft } = self;
        module.attempt_in(Some(function), |state| {
            let body = draft.finish(state)?;
            state.module.bodies.insert(function.id, body);
            state.under_way.remove(function.id);
            Ok(())
        });
        module.0.borrow().error.clone().map_or(Ok(()), Err)
    }

    #[track_caller]
    pub(super) fn attempt<T: Placeholder>(
        &mut self,
        step: impl FnOnce(&mut State, &mut Draft) -> Built<T>,
    ) -> T {
        self.module.attempt_in(Some(self.function), |state| step(state, &mut self.draft))
    }
}

/// The address in the load or store that stands for an access to a variable.
fn nowhere(state: &State) -> ir::Value {
    ir::Value::Const(state.context().zero(ir::Type::PTR))
}
