//! The few functions that a pointer probably is. These are guesses, and only ever choose what to test for.
//!
//! A field-based points-to analysis on demand. A pointer is followed back to its [`origins`], and from a load
//! to the [`stores`] with the same [`access_path`], whichever object they write. So it has an answer where a
//! proof has none: behind a custom allocator, or in an object that outside code has seen.
//!
//! Each question has its own budget, and so has each name whose contents it asks for. An answer is thus the
//! same whatever was asked before, and all of them together take linear time.

mod access_path;
mod origins;
mod stores;

use std::cell::OnceCell;
use std::rc::Rc;

use ahash::AHashMap;
use indexmap::IndexSet;

use self::access_path::{AccessPath, Key};
use self::origins::Origins;
use self::stores::Stores;
use super::{Offsets, Site};
use crate::analysis::{References, address_taken, fits_callee};
use crate::cost::limits;
use crate::ir::{GlobalId, Inst, Module, Type, Value};
use crate::support::Table;

/// A value, and the function that it is in. A constant from an initializer has its variable there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Located {
    pub(crate) function: GlobalId,
    pub(crate) value: Value,
}

/// What probably reaches a call.
#[derive(Debug)]
pub(crate) struct CalleeSet {
    /// At least one, and each fits the call.
    pub(crate) functions: Vec<GlobalId>,
    /// Nothing was seen to flow there, so these are all the functions of the type whose address is taken.
    pub(crate) is_by_type: bool,
    /// How many more there may be, going by the trails that were lost or that leave the module.
    pub(crate) unknown: usize,
    /// No trail was lost, or no other function has the type. It is a belief, and proves nothing.
    pub(crate) is_complete: bool,
}

pub(crate) struct Callees<'a, Caller> {
    module: &'a Module,
    references: &'a References,
    /// The calls that name each defined function.
    callers: &'a Table<GlobalId, Vec<Caller>>,
    offsets: Offsets<'a>,
    /// The functions whose address is taken, by their type without pointees.
    by_type: AHashMap<Type, Vec<GlobalId>>,
    stores: OnceCell<Stores>,
    /// `None` for a name whose steps ran out.
    contents: AHashMap<Key, Option<Rc<Origins>>>,
}

/// What one question has found so far.
struct Question<'a> {
    call: &'a Inst,
    /// That of the call, without pointees.
    ty: Type,
    steps: usize,
    functions: IndexSet<GlobalId>,
    doubts: Doubts,
}

/// Why there may be more functions than were found.
#[derive(Debug, Clone, Copy, Default)]
struct Doubts {
    lost_trails: usize,
    comes_from_outside: bool,
    /// Outside code could write a variable that is loaded, though it seldom does.
    is_writable_outside: bool,
    /// A load was matched by its offset alone, so what is copied there was not followed.
    ignores_copies: bool,
}

impl<'a, Caller: Copy + Into<Site>> Callees<'a, Caller> {
    pub(crate) fn new(
        module: &'a Module,
        references: &'a References,
        callers: &'a Table<GlobalId, Vec<Caller>>,
    ) -> Self {
        let (context, taken) = (&module.context, address_taken(module));
        let mut by_type: AHashMap<_, Vec<_>> = AHashMap::new();
        for global in module.globals().filter(|&global| taken.contains(global) && references.escapes(global))
        {
            if context[global].as_function().is_some() {
                by_type.entry(context.types.erased(context[global].value_type)).or_default().push(global);
            }
        }
        let offsets = Offsets::new(context);
        Self {
            module,
            references,
            callers,
            offsets,
            by_type,
            stores: OnceCell::new(),
            contents: AHashMap::new(),
        }
    }

    /// The functions that `pointer` may be, if it ends up as the target of `call`. `None` unless they are few.
    pub(crate) fn of(&mut self, pointer: Located, call: &Inst) -> Option<CalleeSet> {
        let context = &self.module.context;
        let ty = context.types.erased(call.as_call()?.function_type);
        let of_type = self.by_type.get(&ty)?.len();
        let steps = limits::CALLEE_SEARCH_STEPS.count();
        let origins = self.origins(&[pointer], steps)?;
        let Origins { lost_trails, comes_from_outside, .. } = origins;
        let doubts = Doubts { lost_trails, comes_from_outside, ..Doubts::default() };
        let mut question = Question { call, ty, steps, functions: IndexSet::new(), doubts };
        self.add_functions(&mut question, &origins)?;
        for &path in &origins.loads {
            self.add_loaded(&mut question, path)?;
        }

        let Question { mut functions, doubts, .. } = question;
        let is_by_type =
            functions.is_empty() && doubts.lost_trails > 0 && of_type <= limits::CALLEE_SET_SIZE.count();
        if is_by_type {
            functions
                .extend(self.by_type[&ty].iter().filter(|&&function| fits_callee(context, call, function)));
        }
        // A trail that is lost inside the module can only lead to a function whose address is taken there.
        let others = of_type.saturating_sub(functions.len());
        let unknown = doubts.lost_trails.min(others);
        let is_complete = unknown == 0
            && !doubts.comes_from_outside
            && !doubts.is_writable_outside
            && (others == 0 || !doubts.ignores_copies);
        (!functions.is_empty()).then(|| CalleeSet {
            functions: Vec::from_iter(functions),
            is_by_type,
            unknown,
            is_complete,
        })
    }

    fn of_same_type(&self, call: &Inst) -> &[GlobalId] {
        let ty = call.as_call().map(|call| self.module.context.types.erased(call.function_type));
        ty.and_then(|ty| self.by_type.get(&ty)).map_or(&[], Vec::as_slice)
    }

    /// Goes by the most precise name under which a function is found. `None` if the question has no answer.
    fn add_loaded(&mut self, question: &mut Question<'_>, path: AccessPath) -> Option<()> {
        let is_exported = |global: GlobalId| {
            let context = &self.module.context;
            !context[global].linkage.is_local() && !self.references.is_read_only(context, global)
        };
        question.doubts.is_writable_outside |= path.global.is_some_and(is_exported);
        let before = question.doubts;
        for key in path.keys() {
            if self.add_contents(question, key)? {
                if matches!(key, Key::Field(..))
                    && path.global.is_none()
                    && path.has_named_field(&self.module.context)
                {
                    // The field may also be written without its name, as optimized code does.
                    let unnamed = self.contents(Key::Unnamed(path.offset))?;
                    question.doubts.lost_trails +=
                        unnamed.functions.get(&question.ty).map_or(0, IndexSet::len);
                }
                return Some(());
            }
            question.doubts = before;
        }
        question.doubts.lost_trails += 1;
        Some(())
    }

    /// Adds what is stored under a name or copied there. Returns whether that includes a function.
    fn add_contents(&mut self, question: &mut Question<'_>, key: Key) -> Option<bool> {
        let (mut keys, mut next, mut has_function) = (IndexSet::from([key]), 0, false);
        while let Some(&key) = keys.get_index(next) {
            next += 1;
            let contents = self.contents(key)?;
            has_function |= self.add_functions(question, &contents)?;
            let doubts = &mut question.doubts;
            // Nearly everything is stored at some offset, so what else is copied there says nothing.
            if let Key::Offset(_) = key {
                let is_plain =
                    contents.loads.is_empty() && contents.lost_trails == 0 && !contents.comes_from_outside;
                doubts.ignores_copies |= !is_plain;
                continue;
            }
            doubts.lost_trails += contents.lost_trails + usize::from(self.stores().under(key).is_empty());
            doubts.comes_from_outside |= contents.comes_from_outside;
            question.steps = question.steps.checked_sub(contents.loads.len())?;
            for source in &contents.loads {
                match source.keys().next() {
                    None | Some(Key::Offset(_)) => doubts.lost_trails += 1,
                    Some(source) => _ = keys.insert(source),
                }
            }
        }
        Some(has_function)
    }

    /// Returns whether any fits the call, and `None` once there are too many.
    fn add_functions(&self, question: &mut Question<'_>, origins: &Origins) -> Option<bool> {
        let mut has_function = false;
        for &function in origins.functions.get(&question.ty).into_iter().flatten() {
            question.steps = question.steps.checked_sub(1)?;
            if fits_callee(&self.module.context, question.call, function) {
                question.functions.insert(function);
                has_function = true;
            }
            if question.functions.len() > limits::CALLEE_SET_SIZE.count() {
                return None;
            }
        }
        Some(has_function)
    }

    fn stores(&self) -> &Stores {
        self.stores.get_or_init(|| Stores::new(self.module, &self.offsets))
    }

    fn contents(&mut self, key: Key) -> Option<Rc<Origins>> {
        if !self.contents.contains_key(&key) {
            let stored = self.stores().under(key);
            let steps =
                limits::CALLEE_SEARCH_STEPS.count() + limits::CALLEE_STEPS_PER_STORE.count() * stored.len();
            let origins = self.origins(stored, steps);
            self.contents.insert(key, origins.map(Rc::new));
        }
        self.contents[&key].clone()
    }
}
