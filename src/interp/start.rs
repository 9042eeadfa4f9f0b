//! What the start-up code of a C program does around its entry.

use itertools::Itertools;

use super::machine::UnitId;
use super::memory::{Fill, Region};
use super::{Datum, Ending, Entry, Machine, Pointer, Step, Stop, Val};
use crate::ir::GlobalId;
use crate::profile;
use crate::text::type_text;

impl Machine<'_> {
    /// Runs the constructors, the entry and the exit handlers, and gives the entry's result.
    pub(super) fn run(&mut self, entry: &Entry) -> Step<Option<Val>> {
        let (function, args) = match entry {
            Entry::Main { args } => (self.find_entry("main")?, self.main_args(args)?),
            Entry::Function { name, args } => {
                let function = self.find_entry(name)?;
                (function, self.function_args(function, name, args)?)
            }
        };
        let address = self.address(function.0, function.1)?;
        let mut constructors = self.listed("llvm.global_ctors")?;
        // A guest has no files, so its profile stays in its memory.
        if let Some(publisher) = self.context(UnitId(0)).global_named(profile::PUBLISHER) {
            let publisher = self.address(UnitId(0), publisher)?;
            constructors.retain(|&constructor| constructor != publisher);
        }
        self.exit_handlers =
            self.listed("llvm.global_dtors")?.into_iter().map(|handler| (handler, Vec::new())).collect();

        let constructed = constructors
            .into_iter()
            .try_for_each(|constructor| self.call_back(constructor, Vec::new()).map(drop));
        let result = constructed.and_then(|()| self.call_back(address, args));
        if result.as_ref().err().is_none_or(|stop| matches!(*stop.0, Ending::Exited(_))) {
            while let Some((handler, args)) = self.exit_handlers.pop() {
                self.call_back(handler, args)?;
            }
        }
        result
    }

    pub(super) fn profile(&mut self) -> Option<Vec<u8>> {
        let context = &self.units.first()?.module.context;
        let image = context.global_named(profile::IMAGE)?;
        let words = context.types.member_count(context[image].value_type)?;
        let address = self.address(UnitId(0), image).ok()?;
        let (origin, size) = (self.memory.locate(address)?.0, words.checked_mul(8)?);
        // A module can name any variable so, and the copy must fit in memory too.
        self.memory.take_room(size).ok()?;
        self.memory.give_room(size);
        // It starts as zeros, and most of its pages stay so.
        let mut bytes = vec![0; usize::try_from(size).ok()?];
        for start in self.memory.page_starts(origin) {
            let (page, _) = self.memory.page(origin, start);
            for (copy, byte) in bytes.iter_mut().skip(start as usize).zip(page) {
                *copy = byte.bits;
            }
        }
        Some(bytes).filter(|bytes| bytes.first() != Some(&0))
    }

    /// The module that is run comes first, and its internal functions count.
    fn find_entry(&self, name: &str) -> Step<(UnitId, GlobalId)> {
        let is_function =
            |&(unit, id): &(UnitId, GlobalId)| self.units[unit.0].module.bodies.contains_key(id);
        let context = self.context(UnitId(0));
        let own = context.global_named(name.as_bytes()).map(|id| (UnitId(0), context.aliasee(id)));
        let found = own.filter(is_function).or_else(|| self.definition(name.as_bytes()).filter(is_function));
        found.ok_or_else(|| {
            Ending::BadEntry(format!("the module defines no function `@{}`", name.escape_debug())).into()
        })
    }

    fn main_args(&mut self, args: &[Vec<u8>]) -> Step<Vec<Val>> {
        let count = args.len() as u64 + 1;
        // The vector ends with a null pointer, which also serves as an empty environment.
        let vector = self.memory.allocate(Region::Static, 8 * (count + 1), 8, Fill::Zero)?;
        for (index, arg) in (0..).zip([&b"program"[..]].into_iter().chain(args.iter().map(Vec::as_slice))) {
            let string = self.memory.allocate(Region::Static, arg.len() as u64 + 1, 1, Fill::Zero)?;
            self.memory.write_bytes(string, arg)?;
            self.memory.store_scalar(vector.offset(8 * index), &Val::Pointer(string))?;
        }
        Ok(vec![Val::int(64, count), Val::Pointer(vector), Val::Pointer(vector.offset(8 * count as i64))])
    }

    fn function_args(
        &mut self,
        (unit, function): (UnitId, GlobalId),
        name: &str,
        args: &[Datum],
    ) -> Step<Vec<Val>> {
        let module = self.units[unit.0].module;
        let params = module.bodies[function].params();
        let unfit = || {
            let wanted = params.iter().map(|param| type_text(&module.context, param.ty)).join(", ");
            Stop::from(Ending::BadEntry(format!(
                "`@{}` takes ({wanted}), but is given ({})",
                name.escape_debug(),
                args.iter().format(", ")
            )))
        };
        if params.len() != args.len() {
            return Err(unfit());
        }
        params
            .iter()
            .zip(args)
            .map(|(param, arg)| self.shape(unit, param.ty)?.accept(arg).ok_or_else(unfit))
            .collect()
    }

    /// The functions in each module's list of constructors or destructors, by rising priority.
    fn listed(&mut self, list: &str) -> Step<Vec<Pointer>> {
        let mut functions = Vec::new();
        for unit in (0..self.units.len()).map(UnitId) {
            let context = self.context(unit);
            for entries in
                context.global_named(list.as_bytes()).into_iter().flat_map(|list| context[list].constants())
            {
                for entry in self.constant(unit, entries)?.members() {
                    if let [priority, Val::Pointer(function), ..] = entry.members() {
                        functions.push((priority.unsigned()?, *function));
                    }
                }
            }
        }
        functions.sort_by_key(|&(priority, _)| priority);
        Ok(functions
            .into_iter()
            .map(|(_, function)| function)
            .filter(|function| !function.is_null())
            .collect())
    }

    /// The variables with these names, then all those of the linked modules, each with its name.
    pub(super) fn visible_variables(&mut self, names: &[&[u8]]) -> Step<Vec<(String, Pointer)>> {
        let own =
            names.iter().filter_map(|name| Some((UnitId(0), self.context(UnitId(0)).global_named(name)?)));
        let linked = self.units.iter().enumerate().skip(1).flat_map(|(unit, linked)| {
            let is_state = |&id: &GlobalId| {
                linked.module.context[id]
                    .as_variable()
                    .is_some_and(|variable| !variable.constant && variable.initializer.is_some())
            };
            linked.module.globals().filter(is_state).map(move |id| (UnitId(unit), id))
        });
        let mut variables = Vec::new();
        for (unit, id) in own.chain(linked).collect_vec() {
            variables.push((self.context(unit).display_name(id), self.address(unit, id)?));
        }
        self.initialize_globals().map(|()| variables)
    }
}
