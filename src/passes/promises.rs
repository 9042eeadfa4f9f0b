//! Writes the promises of `--written-once` and `--borrower` into the module, as a front end could have.

use itertools::Itertools;

use super::{OptimizeError, Options};
use crate::ir::{AttrKind, Attribute, GlobalId, Module, WRITTEN_ONCE};
use crate::support::names;

/// The globals that the options name.
pub(super) struct Promises {
    written_once: Vec<GlobalId>,
    borrowers: Vec<GlobalId>,
}

impl Promises {
    pub(super) fn resolve(module: &Module, options: &Options) -> Result<Self, OptimizeError> {
        let context = &module.context;
        let select = |patterns: &[String], is_function: bool| -> Result<Vec<GlobalId>, OptimizeError> {
            let fits = |&global: &GlobalId| {
                if is_function {
                    context[global].as_function().is_some()
                } else {
                    context[global].as_variable().is_some()
                }
            };
            let globals = module.globals().filter(|_| !patterns.is_empty()).filter(fits).collect_vec();
            let symbols = globals.iter().map(|&global| context.display_name(global)).collect_vec();
            let selected = patterns.iter().map(|pattern| {
                Some(names::select(&symbols, pattern))
                    .filter(|it| !it.is_empty())
                    .ok_or_else(|| OptimizeError::UnmatchedPromise { pattern: pattern.clone() })
            });
            selected.flatten_ok().map_ok(|position| globals[position]).collect()
        };
        Ok(Self {
            written_once: select(&options.written_once, false)?,
            borrowers: select(&options.borrowers, true)?,
        })
    }

    pub(super) fn write(self, module: &mut Module) {
        let context = &mut module.context;
        for global in
            self.written_once.into_iter().filter(|&it| !context.is_written_once(it)).unique().collect_vec()
        {
            let promise = Attribute::Single {
                kind: Some(AttrKind::Fnspec),
                text: context.symbols.intern(WRITTEN_ONCE.as_bytes()),
                ty: None,
            };
            context.global_mut(global).attrs = context.attributes.with(context[global].attrs, promise);
        }
        for function in self.borrowers {
            let ty = context
                .types
                .function(context[function].value_type)
                .expect("a function has a function's type");
            let pointers = ty.params.iter().positions(|&it| context.types.is_pointer(it)).collect_vec();
            for position in pointers {
                context.promise_of_parameter(function, position, AttrKind::NoCapture);
                context.promise_of_parameter(function, position, AttrKind::ReadOnly);
            }
        }
    }
}
