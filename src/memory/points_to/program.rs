//! Where each global and value is used.

use std::cell::OnceCell;

use super::{named, nested};
use crate::analysis::{Builtins, References, Uses, used_implicitly};
use crate::ir::{AttrKind, Body, Context, Definition, GlobalId, GlobalKind, Module};
use crate::memory::Site;
use crate::support::{Lists, Slot, SlotSet, Table};

/// Live code or data that names a global.
#[derive(Debug, Clone, Copy)]
pub(super) enum Mention {
    Inst(Site),
    /// An initializer, an aliasee, or the header of a function.
    Definition(GlobalId),
}

pub(super) struct Program<'a> {
    pub(super) module: &'a Module,
    pub(super) builtins: &'a Builtins,
    pub(super) references: &'a References,
    exposed: SlotSet<GlobalId>,
    mentions: Lists<Mention>,
    uses: Table<GlobalId, OnceCell<Box<Uses>>>,
}

/// Whether something other than the module's IR can reach the global, going by its definition alone.
pub(in crate::memory) fn is_visible(context: &Context, id: GlobalId) -> bool {
    let global = &context[id];
    let is_special = match &global.kind {
        GlobalKind::Function(_) => false,
        GlobalKind::Variable(variable) => variable.externally_initialized || context.is_in_named_section(id),
        GlobalKind::Alias { .. } | GlobalKind::IFunc { .. } => true,
    };
    is_special || !global.linkage.is_local() || global.named_by_text || global.comdat.is_some()
}

impl<'a> Program<'a> {
    pub(super) fn new(module: &'a Module, references: &'a References, builtins: &'a Builtins) -> Self {
        let context = &module.context;
        let mut exposed = context.global_set();
        for global in
            context.global_ids().filter(|&id| is_visible(context, id)).chain(used_implicitly(module))
        {
            exposed.insert(global);
        }
        let hidden_in = |constant| {
            let globals = nested(context, constant).filter_map(|part| named(context, part));
            globals.filter(|&global| !exposed.contains(global)).map(|global| global.slot() as u32)
        };
        let in_body = |function: GlobalId, body: &Body| {
            let mut found = Vec::new();
            for (id, inst) in body.insts().take_while(|_| references.is_live(function)) {
                let mention = Mention::Inst(Site { function, inst: id });
                for constant in inst.operands.iter().filter_map(|operand| operand.as_const()) {
                    if !context.constants.is_plain(constant) {
                        found.extend(hidden_in(constant).map(|global| (global, mention)));
                    }
                }
            }
            found
        };
        let mut mentions = module.map_bodies(in_body).concat();
        for holder in module.globals().filter(|&global| references.is_live(global)) {
            let globals = context[holder].constants().flat_map(hidden_in);
            mentions.extend(globals.map(|global| (global, Mention::Definition(holder))));
        }
        let slots = context.global_ids().map(|global| global.slot() + 1).max().unwrap_or(0);
        Self {
            module,
            builtins,
            references,
            exposed,
            mentions: Lists::new(slots, &mentions),
            uses: context.global_table_with(OnceCell::new),
        }
    }

    /// Whether code that we cannot see has the global's address from the start.
    pub(super) fn is_exposed(&self, global: GlobalId) -> bool {
        self.exposed.contains(global)
    }

    /// Empty for an exposed global.
    pub(super) fn mentions(&self, global: GlobalId) -> &[Mention] {
        self.mentions.get(global.slot())
    }

    pub(super) fn uses(&self, function: GlobalId) -> &Uses {
        self.uses[function].get_or_init(|| Box::new(Uses::new(&self.module.bodies[function])))
    }

    /// Whether a call to the function does just what its instructions say.
    pub(super) fn is_transparent(&self, function: GlobalId) -> bool {
        let context = &self.module.context;
        context.definition(function) == Definition::Exact
            && !context.has_attr(function, AttrKind::Naked)
            && !self.references.is_coroutine(function)
    }
}
