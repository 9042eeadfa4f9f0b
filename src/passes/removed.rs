//! The symbols that a pass removed, and what that means for the report.

use ahash::{AHashMap, AHashSet};

use super::Report;
use crate::specialize::{Outcome, stem_of_clone};

#[derive(Debug)]
pub(super) struct Removed {
    /// All of them, whether they were dead or merged.
    names: Vec<String>,
    survivors: AHashMap<String, String>,
}

impl Removed {
    /// `merged` has the name of each merged clone, and that of its survivor.
    pub(super) fn new(mut deleted: Vec<String>, merged: Vec<(String, String)>) -> Self {
        deleted.extend(merged.iter().map(|(clone, _)| clone.clone()));
        Self { names: deleted, survivors: merged.into_iter().collect() }
    }

    /// For symbols that went with none in their place.
    pub(super) fn deleted(names: Vec<String>) -> Self {
        Self::new(names, Default::default())
    }

    /// The function that took the calls of a merged clone.
    pub(super) fn survivor_of(&self, clone: &str) -> Option<&str> {
        self.survivors.get(clone).map(String::as_str)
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
                    match self.survivor_of(clone).filter(|it| is_clone(it) && *it != decision.function) {
                        Some(survivor) => Outcome::Cloned { name: survivor.to_owned() },
                        None => Outcome::Superseded,
                    };
            }
            // A call in a merged clone is now the survivor's own call, so it is listed once.
            let mut listed: AHashSet<_> =
                decision.sites.iter().map(|it| (it.caller.clone(), it.offset)).collect();
            decision.sites.retain_mut(|site| {
                let Some(survivor) = self.survivor_of(&site.caller) else { return true };
                site.caller = survivor.to_owned();
                listed.insert((site.caller.clone(), site.offset))
            });
        }
    }
}

fn is_clone(name: &str) -> bool {
    stem_of_clone(name.as_bytes()).is_some()
}
