//! The likely targets of a call, with weights: from a profile, from `!callees`, or from where its pointer leads.

use std::rc::Rc;

use ahash::AHashMap;
use itertools::Itertools;

use super::Evidence;
use super::legality::may_call_directly;
use super::survey::{Site, Survey};
use crate::cost::limits;
use crate::ir::{Context, GlobalId, Metadata, Value};
use crate::memory::{self, CalleeSet, Callees, Located};
use crate::text::{self, metadata::Node};

#[derive(Debug)]
pub(super) struct Likely {
    /// Each with its weight.
    pub(super) targets: Vec<(GlobalId, u64)>,
    /// The weight of all others.
    pub(super) misses: u64,
    pub(super) evidence: Evidence,
}

pub(super) struct Targets<'a> {
    survey: &'a Survey<'a>,
    callees: Callees<'a, Site>,
    by_hash: Option<AHashMap<u64, GlobalId>>,
    /// The first functions in each `!callees`, which many calls may share.
    lists: AHashMap<Metadata, Rc<[GlobalId]>>,
}

impl From<Site> for memory::Site {
    fn from(site: Site) -> Self {
        Self { function: site.function, inst: site.call }
    }
}

impl<'a> Targets<'a> {
    pub(super) fn new(survey: &'a Survey<'a>) -> Self {
        let callees = Callees::new(survey.module, survey.references, &survey.callers);
        Self { survey, callees, by_hash: None, lists: AHashMap::new() }
    }

    /// The likely targets of an indirect call.
    pub(super) fn of_call(&mut self, site: Site) -> Option<Likely> {
        let (context, call) = (self.survey.context, self.survey.call(site));
        if let Some(profiled) = self.profiled(site) {
            return Some(profiled);
        }
        let Some(list) = context.attachment(call.attachments, "callees") else {
            return self.of_value((site.function, call.operands[0]), site);
        };
        let read = || listed(context, list).unique().take(limits::CALLEE_SET_SIZE.count() + 1).collect();
        let functions = self.lists.entry(list).or_insert_with(read).to_vec();
        if functions.len() > limits::CALLEE_SET_SIZE.count() {
            return None;
        }
        self.presume(
            CalleeSet { functions, is_by_type: false, unknown: 0, is_complete: true },
            site,
            Evidence::Callees,
        )
    }

    /// The likely values of a pointer in some function, which ends up as the target of `site`.
    pub(super) fn of_value(&mut self, (function, value): (GlobalId, Value), site: Site) -> Option<Likely> {
        let set = self.callees.of(Located { function, value }, self.survey.call(site))?;
        let evidence = if set.is_by_type { Evidence::Type } else { Evidence::Flow };
        self.presume(set, site, evidence)
    }

    /// A function that may not be called by name still reaches the call, and so counts as a miss.
    fn presume(&self, set: CalleeSet, site: Site, evidence: Evidence) -> Option<Likely> {
        let callable =
            set.functions.iter().filter(|&&function| may_call_directly(self.survey, site, function));
        let targets = callable.map(|&target| (target, limits::TARGET_WEIGHT.get())).collect_vec();
        let others = (set.functions.len() - targets.len() + set.unknown) as u64;
        let misses = others * limits::TARGET_WEIGHT.get()
            + if set.is_complete { 1 } else { limits::DOUBT_WEIGHT.get() };
        (!targets.is_empty()).then_some(Likely { targets, misses, evidence })
    }

    fn profiled(&mut self, site: Site) -> Option<Likely> {
        let survey = self.survey;
        let (total, counts) = text::call_targets(survey.context, survey.call(site).attachments)?;
        let by_hash = self.by_hash.get_or_insert_with(|| {
            let functions =
                survey.module.globals().filter(|&global| survey.context[global].as_function().is_some());
            functions.map(|function| (text::profile_hash(survey.context, function), function)).collect()
        });
        let seen = counts.into_iter().filter_map(|(hash, count)| Some((*by_hash.get(&hash)?, count)));
        // A count above the total marks a target that LLVM has already tested for.
        let seen = seen.filter(|&(target, count)| count <= total && may_call_directly(survey, site, target));
        let targets =
            seen.unique_by(|&(target, _)| target).take(limits::CALLEE_SET_SIZE.count()).collect_vec();
        let misses = targets.iter().fold(total, |rest, &(_, count)| rest.saturating_sub(count));
        (!targets.is_empty()).then_some(Likely { targets, misses, evidence: Evidence::Profile })
    }
}

/// The functions in a `!callees` list.
fn listed(context: &Context, list: Metadata) -> impl Iterator<Item = GlobalId> {
    Node::of(context, list).members().filter_map(|member| member.global(context))
}
