//! What each body costs as it is written, worked out once.

use super::prices::is_free;
use super::{Basis, Frequencies, Frequency, trip_count};
use crate::analysis::{Memo, Shapes, Structure};
use crate::ir::{GlobalId, Module, Value};

#[derive(Debug)]
pub(crate) struct BodyCost {
    pub(crate) frequencies: Frequencies,
    /// The direct calls of defined functions.
    pub(crate) calls: Vec<(GlobalId, Frequency)>,
    /// The instructions that are not free.
    pub(crate) size: u64,
    /// How many of those one call runs.
    pub(crate) time: f64,
    /// It has no loop, and outside its error paths calls only defined functions and intrinsics.
    pub(super) is_straight: bool,
}

/// A module, with the means to ask about its bodies.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Estimates<'a> {
    pub(crate) module: &'a Module,
    pub(crate) shapes: &'a Shapes,
    pub(crate) costs: &'a Memo<BodyCost>,
}

impl<'a> Estimates<'a> {
    pub(crate) fn structure(self, function: GlobalId) -> &'a Structure {
        self.shapes.structure(self.module, function)
    }

    pub(crate) fn of(self, function: GlobalId) -> &'a BodyCost {
        self.costs.get(function, || {
            let (context, body, structure) =
                (&self.module.context, &self.module.bodies[function], self.structure(function));
            let trips = |header| trip_count(context, body, structure, header, Value::as_const);
            let frequencies =
                Frequencies::new(context, Basis::of(context, function), body, structure, |_, _| true, trips);
            let (mut calls, mut size) = (Vec::new(), 0);
            let (mut is_straight, mut time) = (true, 0.0);
            for &block in body.blocks() {
                is_straight &= structure.runs_once(block);
                let before = size;
                for (_, inst) in body.insts_in(block) {
                    size += u64::from(!is_free(context, inst));
                    let callee =
                        inst.named_callee(context).filter(|&callee| self.module.bodies.contains_key(callee));
                    calls.extend(callee.map(|callee| (callee, frequencies.of(block))));
                    if is_straight
                        && callee.is_none()
                        && inst.as_call().is_some()
                        && !frequencies.is_cold(block)
                    {
                        is_straight = inst
                            .named_callee(context)
                            .is_some_and(|callee| context.name_of(callee).starts_with(b"llvm."));
                    }
                }
                time += (size - before) as f64 * frequencies.of(block).per_call;
            }
            BodyCost { frequencies, calls, size, time, is_straight }
        })
    }
}
