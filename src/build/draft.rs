//! A body under construction, and what makes it a finished one.
//!
//! Until then, each access to a variable stands in the body as a load or a store. So the verifier
//! checks the dominance of what the user wrote, and not only of what is left of it.

use ahash::AHashMap;
use itertools::Itertools;

use super::error::{Built, Caller, check_name, require};
use super::handles::Owner;
use super::locations::Scope;
use super::module::State;
use super::{Block, BuildErrorKind, Value};
use crate::analysis::{Cfg, Dominators, SsaBuilder};
use crate::ir::{self, BlockId, Body, GlobalId, Inst, InstId, LocalName, Op, Operands};
use crate::text::{spell_name, value_text};
use crate::verify::piecemeal;

/// LLVM refuses a local name of over 1,024 bytes.
const MAX_HINT_BYTES: usize = 256;

#[derive(Debug)]
pub(super) struct Draft {
    pub(super) owner: Owner,
    pub(super) function: GlobalId,
    pub(super) body: Body,
    pub(super) current: BlockId,
    pub(super) variables: Vec<(String, ir::Type)>,
    /// The variable of each load or store that stands for a read or a write.
    pub(super) accesses: AHashMap<InstId, usize>,
    pub(super) scope: Scope,
    block_callers: AHashMap<BlockId, Caller>,
    inst_callers: AHashMap<InstId, Caller>,
    /// Each local name in use, with the last suffix that was tried for it.
    names: AHashMap<String, u32>,
}

impl Draft {
    /// Starts in the entry block.
    pub(super) fn new(function: GlobalId, caller: Caller) -> Self {
        let mut draft = Self {
            owner: Owner::fresh(),
            function,
            body: Body::default(),
            current: BlockId::default(),
            variables: Vec::new(),
            accesses: AHashMap::new(),
            scope: Scope::default(),
            block_callers: AHashMap::new(),
            inst_callers: AHashMap::new(),
            names: AHashMap::new(),
        };
        draft.current = draft.create_block("entry", caller).expect("the name is valid");
        draft.body.append_block(draft.current);
        draft
    }

    pub(super) fn check_owner(&self, owner: Owner, what: &str) -> Built {
        require!(owner == self.owner, OtherFunction, "this {what} belongs to another function");
        Ok(())
    }

    /// A value of this function or a constant of its module. It may be the `void` of a call.
    pub(super) fn value(&self, state: &State, value: Value) -> Built<ir::Value> {
        if value.is_constant() {
            state.constant(value)?;
        } else {
            self.check_owner(value.owner, "value")?;
        }
        Ok(value.id)
    }

    pub(super) fn operands(&self, state: &State, values: &[Value]) -> Built<Operands> {
        let operand = |&value| {
            let value = self.value(state, value)?;
            let has_result = self.body.type_of(state.context(), value) != ir::Type::VOID;
            require!(has_result, InvalidOperand, "a call that returns `void` cannot be an operand");
            Ok(value)
        };
        values.iter().map(operand).collect()
    }

    pub(super) fn target(&self, block: Block) -> Built<ir::Value> {
        self.check_owner(block.owner, "block")?;
        require!(block.id != self.body.entry(), BranchToEntry, "nothing may branch to the entry block");
        Ok(ir::Value::Block(block.id))
    }

    pub(super) fn create_block(&mut self, hint: &str, caller: Caller) -> Built<BlockId> {
        check_name(hint, "a block")?;
        let name = self.unique_name(hint);
        let block = self.body.create_block(name);
        self.block_callers.insert(block, caller);
        Ok(block)
    }

    pub(super) fn unique_name(&mut self, hint: &str) -> LocalName {
        let hint = &hint[..hint.floor_char_boundary(MAX_HINT_BYTES)];
        let mut name = hint.to_owned();
        while self.names.contains_key(&name) {
            let suffix = self.names.get_mut(hint).expect("the hint was tried first");
            *suffix += 1;
            name = format!("{hint}.{suffix}");
        }
        let spelling = self.body.add_spelling(&spell_name(b'%', name.as_bytes())[1..]);
        self.names.insert(name, 0);
        spelling
    }

    pub(super) fn is_terminated(&self, block: BlockId) -> bool {
        self.body[block].insts.last().is_some_and(|&last| self.body[last].is_terminator())
    }

    fn label(&self, state: &State, block: BlockId) -> String {
        format!("`{}`", value_text(state.context(), &self.body, ir::Value::Block(block)))
    }

    /// Adds an instruction to the current block. A block takes its place in the text with its first.
    pub(super) fn append(&mut self, state: &State, inst: Inst, caller: Caller) -> Built<InstId> {
        let block = self.current;
        let label = || self.label(state, block);
        require!(!self.is_terminated(block), AfterTerminator, "{} already ends with a terminator", label());
        piecemeal::operands(state.context(), self.function, &self.body, &inst)
            .map_err(|message| operand_fault(state, &inst).because(message))?;
        if self.body[block].insts.is_empty() && block != self.body.entry() {
            self.body.append_block(block);
        }
        let id = self.body.create_inst(Inst { location: self.scope.location, ..inst });
        self.body.block_mut(block).insts.push(id);
        self.inst_callers.insert(id, caller);
        Ok(id)
    }

    pub(super) fn finish(mut self, state: &State) -> Built<Body> {
        self.check_terminators(state)?;
        number_values(&mut self.body);
        // Every other rule was checked as each instruction came.
        piecemeal::body(state.context(), self.function, &self.body).map_err(|fault| {
            let is_about_tail = fault.message.contains("musttail");
            let misuse =
                if is_about_tail { BuildErrorKind::InvalidOperand } else { BuildErrorKind::NotDominated }
                    .because(fault.message);
            if let Some(inst) = fault.inst { misuse.at(self.inst_callers[&inst]) } else { misuse }
        })?;
        let cfg = Cfg::new(&self.body);
        self.body.retain_blocks(|block| cfg.is_reachable(block));
        if !self.accesses.is_empty() {
            self.replace_variables(state)?;
        }
        number_values(&mut self.body);
        Ok(self.body)
    }

    /// Needs a valid body in which every block is reachable.
    fn replace_variables(&mut self, state: &State) -> Built {
        let (body, variables) = (&self.body, std::mem::take(&mut self.variables));
        let (mut accesses, mut reads) = (vec![Vec::new(); variables.len()], Vec::new());
        for &block in body.blocks() {
            for (id, inst) in body.insts_in(block) {
                let Some(&variable) = self.accesses.get(&id) else { continue };
                accesses[variable].push((block, id));
                reads.extend(matches!(inst.op, Op::Load(_)).then_some(id));
            }
        }
        let cfg = Cfg::new(body);
        let dominators = Dominators::new(body, &cfg);
        let mut builder = SsaBuilder::new(body, &cfg, &dominators);
        for (variable, accesses) in (0..).zip(accesses) {
            for (block, access) in accesses {
                match body[access].op {
                    Op::Load(_) => builder.read(block, access),
                    _ => builder.write(block, body[access].operands[0]),
                }
            }
            builder.end_variable(variable);
        }
        let graph = builder.finish();
        if let Some(read) = graph.first_unassigned(&reads) {
            let name = variables[self.accesses[&read]].0.escape_debug();
            let cause = format!("the variable `{name}` is not defined on every path to this use");
            return Err(BuildErrorKind::UndefinedVariable.because(cause).at(self.inst_callers[&read]));
        }

        let type_of = |variable: u32| variables[variable as usize].1;
        self.body.retain_insts(|inst, _| !self.accesses.contains_key(&inst));
        let mut phis = graph.apply(state.context(), &mut self.body, &cfg, &reads, type_of);
        // So that the suffixes of a name count up through the text.
        let positions: AHashMap<_, _> = self.body.blocks().iter().copied().zip(0u32..).collect();
        phis.sort_by_key(|phi| positions[&phi.block]);
        for phi in phis {
            self.body.inst_mut(phi.inst).name = self.unique_name(&variables[phi.variable as usize].0);
        }
        Ok(())
    }

    /// A block that has no instruction and that nothing names is not part of the function.
    fn check_terminators(&self, state: &State) -> Built {
        let placed = self.body.blocks().iter().copied();
        let targets = self.body.insts().flat_map(|(_, inst)| inst.successors());
        let Some(open) = placed.chain(targets).find(|&block| !self.is_terminated(block)) else {
            return Ok(());
        };
        let cause = format!("{} lacks a terminator such as `br` or `ret`", self.label(state, open));
        Err(BuildErrorKind::Unterminated.because(cause).at(self.block_callers[&open]))
    }
}

/// The kind of a fault that the verifier found in the operands of `inst`.
fn operand_fault(state: &State, inst: &Inst) -> BuildErrorKind {
    let Op::Call(call) = &inst.op else { return BuildErrorKind::InvalidOperand };
    let given = call.arg_attrs.len();
    match state.context().types.function(call.function_type) {
        Some(ty) if given < ty.params.len() || given > ty.params.len() && !ty.variadic => {
            BuildErrorKind::ArgumentCount
        }
        _ => BuildErrorKind::InvalidOperand,
    }
}

/// Numbers the results as the printer will, so that messages about them agree with the text.
fn number_values(body: &mut Body) {
    let is_unnamed = |inst: &Inst| inst.ty != ir::Type::VOID && !matches!(inst.name, LocalName::Text(_));
    let unnamed = body.insts().filter(|(_, inst)| is_unnamed(inst)).map(|(id, _)| id).collect_vec();
    let numbered = (0..body.params().len() as u32)
        .filter(|&it| !matches!(body.params()[it as usize].name, LocalName::Text(_)))
        .collect_vec();
    for (number, &position) in (0..).zip(&numbered) {
        body.set_param_name(position, LocalName::Number(number));
    }
    for (number, id) in (numbered.len() as u32..).zip(unnamed) {
        body.inst_mut(id).name = LocalName::Number(number);
    }
}
