//! What makes a module valid.
//!
//! These are the rules that the passes rely on, each as lenient as the most lenient LLVM from 14 to
//! 23. Pointees are never checked. Nothing here may panic, whatever a faulty pass has left behind.

mod constants;
mod control;
mod function;
mod globals;
mod instructions;
mod operators;
pub(crate) mod piecemeal;
#[cfg(test)]
mod tests;

use std::hash::Hash;

use ahash::AHashSet;
use itertools::Itertools;

use crate::ir::{Body, Const, Context, GlobalId, InstId, Module, Type, TypeKind};
use crate::text::{InputError, type_text};

impl Module {
    /// Checks types, terminators, phis, exception handling and dominance.
    ///
    /// Of several faults, it reports one of the earliest global or function.
    ///
    /// ```
    /// let module = fnspec::Module::parse("define i32 @f() {\n  ret i64 0\n}").unwrap();
    /// assert_eq!(module.verify().unwrap_err().line(), 2);
    /// ```
    pub fn verify(&self) -> Result<(), InputError> {
        let check = |checker: &mut Checker, id| checker.global_and_body(self, id).err().map(Box::new);
        let globals = self.globals().collect_vec();
        let size = |&id: &GlobalId| 1 + self.bodies.get(id).map_or(0, Body::inst_count);
        let faults = self.workers.map_sized(globals, size, || Checker::new(&self.context), check);
        match faults.into_iter().flatten().next() {
            Some(fault) => Err(InputError::at(&self.context.source, fault.offset, fault.message)),
            None => {
                self.verified.get_or_init(|| ());
                Ok(())
            }
        }
    }

    /// Verifies the module unless it has passed before.
    pub(crate) fn verify_once(&self) -> Result<(), InputError> {
        if self.verified.get().is_some() { Ok(()) } else { self.verify() }
    }
}

/// A broken rule, as a message that lacks its place.
type Check<T = ()> = Result<T, String>;

pub(crate) struct Fault {
    /// 0 if a pass made what is at fault.
    offset: u32,
    /// The instruction that breaks a rule of its own.
    pub(crate) inst: Option<InstId>,
    pub(crate) message: String,
}

impl Fault {
    fn at(offset: u32, message: impl Into<String>) -> Self {
        Self { offset, inst: None, message: message.into() }
    }
}

/// Returns the message as an error unless the rule holds.
macro_rules! require {
    ($rule:expr, $($message:tt)+) => {
        if !$rule {
            return Err($crate::verify::message(format_args!($($message)+)));
        }
    };
}
use require;

#[cold]
fn message(text: std::fmt::Arguments) -> String {
    text.to_string()
}

/// Remembers only what is valid, so the faults it finds do not depend on what it saw before.
struct Checker<'a> {
    context: &'a Context,
    sized_types: AHashSet<Type>,
    valid_constants: AHashSet<Const>,
    /// Constants that lead into no cycle of aliases.
    grounded_constants: AHashSet<Const>,
}

impl<'a> Checker<'a> {
    fn new(context: &'a Context) -> Self {
        Self {
            context,
            sized_types: AHashSet::new(),
            valid_constants: AHashSet::new(),
            grounded_constants: AHashSet::new(),
        }
    }

    fn global_and_body(&mut self, module: &Module, id: GlobalId) -> Result<(), Fault> {
        if !self.context.contains_global(id) {
            return Err(Fault::at(0, "the module lists a global that was deleted"));
        }
        let (global, body) = (&self.context[id], module.bodies.get(id));
        let checked = self.global(id, body).map_err(|message| Fault::at(global.offset, message));
        checked.and_then(|()| body.map_or(Ok(()), |body| function::verify(self, global, body))).map_err(
            |fault| match fault.offset {
                0 if body.is_some() => {
                    Fault::at(global.offset, format!("{}, in {}", fault.message, self.name(id)))
                }
                _ => fault,
            },
        )
    }

    /// A type, quoted for a message.
    fn show(&self, ty: Type) -> String {
        format!("`{}`", type_text(self.context, ty))
    }

    /// A global's name, quoted for a message.
    fn name(&self, id: GlobalId) -> String {
        format!("`{}`", String::from_utf8_lossy(self.context.symbols.get(self.context[id].spelling)))
    }

    #[inline]
    fn same(&self, a: Type, b: Type) -> bool {
        self.context.types.same(a, b)
    }

    /// Requires that values of `ty` take up memory. `action` completes "cannot ...".
    #[inline]
    fn sized(&mut self, ty: Type, action: &str) -> Check {
        let is_sized = matches!(ty, Type::PTR | Type::I8 | Type::I32 | Type::I64) || self.is_sized(ty);
        require!(is_sized, "cannot {action} {}, which has no size", self.show(ty));
        Ok(())
    }

    fn is_sized(&mut self, ty: Type) -> bool {
        let types = &self.context.types;
        is_well_founded(ty, &mut self.sized_types, |ty| match types.kind(ty) {
            TypeKind::Void
            | TypeKind::Label
            | TypeKind::Metadata
            | TypeKind::Token
            | TypeKind::Function(_) => None,
            TypeKind::Array { element, .. } => Some(std::slice::from_ref(element)),
            TypeKind::Struct(_) | TypeKind::Named(_) => types.struct_body(ty).map(|body| &*body.fields),
            _ => Some(&[]),
        })
    }
}

/// Whether no cycle, and no node that `parts` refuses, can be reached from `root`.
///
/// `proven` holds, and gains, nodes for which that is so.
fn is_well_founded<'a, N: Copy + Eq + Hash + 'a>(
    root: N,
    proven: &mut AHashSet<N>,
    parts: impl Fn(N) -> Option<&'a [N]>,
) -> bool {
    let Some(first) = parts(root) else { return false };
    if first.is_empty() || proven.contains(&root) {
        return true;
    }
    let mut entered = AHashSet::from([root]);
    let mut path = vec![(root, first.iter())];
    while let Some((node, rest)) = path.last_mut() {
        match rest.find(|part| !proven.contains(part)) {
            Some(&part) => match parts(part) {
                Some(inner) if entered.insert(part) => path.push((part, inner.iter())),
                _ => return false,
            },
            None => {
                proven.insert(*node);
                path.pop();
            }
        }
    }
    true
}
