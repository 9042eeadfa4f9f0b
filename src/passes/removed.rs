//! The symbols that a pass removed, and what that means for the report.

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::Report;
use crate::specialize::{CallSite, Outcome, stem_of_clone};
use crate::support::{Cache, SharedString};

#[derive(Debug)]
pub(super) struct Removed {
    /// All of them, whether they were dead or merged.
    names: Vec<String>,
    survivors: AHashMap<String, SharedString>,
    /// The answers of [`Self::survivor_of`], by the address of the name, which each keeps in use.
    answers: Cache<usize, (SharedString, Option<SharedString>)>,
}

impl Removed {
    /// `merged` has the name of each merged clone, and that of its survivor.
    pub(super) fn new(mut deleted: Vec<String>, merged: Vec<(String, String)>) -> Self {
        deleted.extend(merged.iter().map(|(clone, _)| clone.clone()));
        let survivors = merged.into_iter().map(|(clone, survivor)| (clone, survivor.into())).collect();
        Self { names: deleted, survivors, answers: Cache::default() }
    }

    /// For symbols that went with none in their place.
    pub(super) fn deleted(names: Vec<String>) -> Self {
        Self::new(names, Default::default())
    }

    /// The function that took the calls of a merged clone. A long name is looked up once, not for each call.
    pub(super) fn survivor_of(&self, clone: &SharedString) -> Option<SharedString> {
        if self.survivors.is_empty() {
            return None;
        }
        self.answers.get(clone.address(), || (clone.clone(), self.survivors.get(clone.as_str()).cloned())).1
    }

    /// Lists the symbols of the input that went, and keeps the decisions from naming a clone that did.
    pub(super) fn update(&self, report: &mut Report) {
        if self.names.is_empty() {
            return;
        }
        let made: AHashSet<_> = report.decisions.iter().filter_map(|it| it.clone_name()).collect();
        report.deleted.extend(self.names.iter().filter(|name| !made.contains(name.as_str())).cloned());

        let gone: AHashSet<_> = self.names.iter().map(String::as_str).collect();
        for decision in &mut report.decisions {
            if let Some(clone) = decision.clone_name().filter(|clone| gone.contains(clone)) {
                decision.outcome =
                    match self.survivors.get(clone).filter(|it| is_clone(it) && **it != decision.function) {
                        Some(survivor) => Outcome::Cloned { name: survivor.to_string() },
                        None => Outcome::Superseded,
                    };
            }
            self.move_sites(&mut decision.sites);
        }
    }

    /// A call in a merged clone is now the survivor's own call, so it is listed once.
    fn move_sites(&self, sites: &mut Vec<CallSite>) {
        if sites.iter().all(|site| self.survivor_of(&site.caller).is_none()) {
            return;
        }
        let mut callers = sites.iter().map(|site| (site.offset, site.caller.clone())).into_group_map();
        sites.retain_mut(|site| {
            let Some(survivor) = self.survivor_of(&site.caller) else { return true };
            let listed = callers.entry(site.offset).or_default();
            let is_new = !listed.contains(&survivor);
            listed.extend(is_new.then(|| survivor.clone()));
            site.caller = survivor;
            is_new
        });
    }
}

fn is_clone(name: &str) -> bool {
    stem_of_clone(name.as_bytes()).is_some()
}
