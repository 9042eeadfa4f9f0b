//! Keeps one copy of each value that is computed twice, or on every path from a branch.
//!
//! [`numbering`] sorts the instructions into classes of equal value, operands before their users.
//! [`plan`] takes the classes in that order, so a chain rises link by link in one pass, and asks
//! [`chi`] for the branches from which every path leads to a copy. [`profit`] takes back the hoists
//! that would cost time. Only then is the body edited. Needs a verified module. Keeps the CFG.

mod chi;
mod expression;
mod merge;
mod numbering;
mod plan;
mod profit;
mod scope;
#[cfg(test)]
mod tests;

use self::numbering::Numbering;
use self::plan::Plan;
use self::scope::Scope;
use crate::analysis::{Builtins, Cfg, Dominators, Recursions};
use crate::ir::{AttrKind, Body, Context, GlobalId, Module, Value};
use crate::memory::AliasAnalysis;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) hoisted: usize,
    pub(super) duplicates: usize,
}

pub(super) fn run(module: &mut Module) -> Counts {
    let builtins = Builtins::new(module, &[]);
    let recursions = Recursions::new(module);
    let counts = module.edit_bodies(|context, function, body| {
        let plan = plan(context, &builtins, &recursions, function, body)?;
        // One copy of each instruction stays, so the body names what it did.
        Some(body.edit_keeping_mentions(|body| rewrite(context, function, body, &plan)))
    });
    counts.into_iter().flatten().fold(Counts::default(), |total, more| Counts {
        hoisted: total.hoisted + more.hoisted,
        duplicates: total.duplicates + more.duplicates,
    })
}

fn plan(
    context: &Context,
    builtins: &Builtins,
    recursions: &Recursions,
    function: GlobalId,
    body: &Body,
) -> Option<Plan> {
    // A coroutine may go on in another thread, where even a pure call can have another result.
    let coroutine = [AttrKind::PresplitCoroutine, AttrKind::PresplitCoroutineString];
    if context.attributes.has_any(context[function].attrs, &coroutine) {
        return None;
    }
    let cfg = Cfg::new(body);
    let leads_back = &|callee| recursions.leads_back(function, callee);
    let scope = Scope { context, body, aliases: AliasAnalysis::new(context, body, builtins), leads_back };
    let numbering = Numbering::new(&scope, &cfg);
    if !numbering.has_copies() {
        return None;
    }
    let mut plan = Plan::new(&scope, &cfg, &Dominators::new(body, &cfg), &numbering);
    if !plan.hoists.is_empty() {
        plan.withdraw(&profit::unprofitable(body, &plan));
    }
    Some(plan)
}

fn rewrite(context: &Context, function: GlobalId, body: &mut Body, plan: &Plan) -> Counts {
    for &(kept, copy) in &plan.merges {
        merge::weaken(context, body, kept, copy);
    }
    let mut rising = body.inst_set();
    let mut sources = Vec::new();
    for hoist in &plan.hoists {
        let location =
            merge::common_location(context, function, hoist.copies.iter().map(|&it| body[it].location));
        body.inst_mut(hoist.kept()).location = location;
        rising.insert(hoist.kept());
        sources.push(hoist.from);
    }
    sources.sort_unstable();
    sources.dedup();
    for source in sources {
        body.block_mut(source).insts.retain(|&inst| !rising.contains(inst));
    }
    for hoist in &plan.hoists {
        let insts = &mut body.block_mut(hoist.to).insts;
        insts.insert(insts.len() - 1, hoist.kept());
    }
    if !plan.merges.is_empty() {
        body.retain_insts(|inst, _| plan.survivor(inst) == inst);
        body.replace_operands(|value| {
            let inst = value.as_inst()?;
            Some(plan.survivor(inst)).filter(|&kept| kept != inst).map(Value::Inst)
        });
    }
    Counts { hoisted: plan.hoists.len(), duplicates: plan.merges.len() }
}
