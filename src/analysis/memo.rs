//! What has been worked out about each body, kept for as long as the body stays as it is.

use std::sync::OnceLock;

use super::{Landmarks, Structure};
use crate::ir::{GlobalId, Module};
use crate::support::Slot;

/// A value for each function, which is worked out when first asked for.
#[derive(Debug)]
pub(crate) struct Memo<T>(Vec<OnceLock<Box<T>>>);

impl<T> Memo<T> {
    pub(crate) fn new(module: &Module) -> Self {
        let slots = module.bodies.keys().map(|function| function.slot() + 1).max().unwrap_or(0);
        Self(std::iter::repeat_with(OnceLock::new).take(slots).collect())
    }

    #[inline]
    pub(crate) fn get(&self, function: GlobalId, work_out: impl FnOnce() -> T) -> &T {
        self.0[function.slot()].get_or_init(|| Box::new(work_out()))
    }

    /// Must be told of each function that is edited or added.
    pub(crate) fn forget(&mut self, function: GlobalId) {
        self.0.resize_with(self.0.len().max(function.slot() + 1), OnceLock::new);
        self.0[function.slot()].take();
    }
}

/// The analyses that the steps of specialization share.
#[derive(Debug)]
pub(crate) struct Shapes {
    landmarks: Memo<Landmarks>,
    structures: Memo<Structure>,
}

impl Shapes {
    pub(crate) fn new(module: &Module) -> Self {
        Self { landmarks: Memo::new(module), structures: Memo::new(module) }
    }

    pub(crate) fn landmarks(&self, module: &Module, function: GlobalId) -> &Landmarks {
        self.landmarks.get(function, || Landmarks::new(&module.bodies[function]))
    }

    #[inline]
    pub(crate) fn structure(&self, module: &Module, function: GlobalId) -> &Structure {
        self.structures.get(function, || Structure::new(&module.bodies[function]))
    }

    /// Must be told of each function that is edited or added.
    pub(crate) fn forget(&mut self, function: GlobalId) {
        self.landmarks.forget(function);
        self.structures.forget(function);
    }
}
