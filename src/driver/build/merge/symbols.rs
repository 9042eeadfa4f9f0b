//! What a module or an object shows to a linker.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

use fnspec::view::{Attributes, Global, GlobalKind, Visibility};
use fnspec::{InputError, Linkage, Module};
use object::{BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind};

use super::assembly::Assembly;
use super::constructors::{self, Constructor};
use super::inlining;
use super::references::assembly_in;

/// As the linker sees it.
pub type Name = Vec<u8>;
pub type Names = BTreeSet<Name>;

#[derive(Debug, Default)]
pub struct Symbols {
    /// Those that are not local.
    pub definitions: BTreeMap<Name, Definition>,
    pub locals: Names,
    /// What it only declares.
    pub imports: Names,
    pub weak_imports: Names,
    /// Those of an object's imports.
    pub thread_locals: Names,
    /// The sections that the linker gathers into arrays, in the order of the objects.
    pub arrays: BTreeMap<Name, Members>,
    pub assembly: Assembly,
    /// The definitions that another source must not inline.
    pub never_inlined: Names,
    pub constructors: Vec<Constructor>,
    pub has_alias: bool,
}

#[derive(Debug, Clone)]
pub struct Definition {
    pub name_in_ir: Vec<u8>,
    pub strength: Strength,
    pub exposure: Exposure,
    pub is_function: bool,
    pub is_thread_local: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Any of several definitions will do, as with an inline function or a common variable.
    Mergeable,
    /// The first wins, unless another is strong.
    Weak,
    Strong,
}

/// Whether LLVM would use a definition, in the module that has it, although a program may override it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exposure {
    None,
    /// If the module becomes a shared library. Its own source has been allowed to ignore that.
    DsoLocal,
    Preemptible,
}

/// What a section holds. LLVM makes a section of its own for each kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Members {
    Code,
    Constants,
    Variables,
    Constructors,
    Mixed,
}

const SECTION_ATTRIBUTES: [&str; 5] =
    ["data-section", "bss-section", "rodata-section", "relro-section", "implicit-section-name"];

impl Symbols {
    pub fn of_module(text: &[u8], threads: NonZeroUsize) -> Result<Self, InputError> {
        let module = Module::parse_with_threads(text.to_vec(), threads)?;
        let view = module.view()?;
        let mut symbols = Self { constructors: constructors::list(view), ..Self::default() };
        for global in view.globals() {
            symbols.add(global);
        }
        symbols.assembly =
            Assembly::read(view.assembly(), view.functions().flat_map(assembly_in), &symbols.locals);
        let needing_own_copy = inlining::needing_own_copy(view).into_iter();
        symbols.never_inlined =
            needing_own_copy.filter(|name| symbols.definitions.contains_key(name)).collect();
        Ok(symbols)
    }

    fn add(&mut self, global: Global<'_>) {
        self.has_alias |= matches!(global.kind(), GlobalKind::Alias(_));
        match global.name().unwrap_or_default() {
            b"llvm.global_ctors" => self.add_to_section(b".init_array", Members::Constructors),
            b"llvm.global_dtors" => self.add_to_section(b".fini_array", Members::Constructors),
            name if name.starts_with(b"llvm.") => {}
            _ => {
                self.add_to_sections(global);
                self.add_name(global);
            }
        }
    }

    fn add_name(&mut self, global: Global<'_>) {
        let (Some(name), Some(name_in_ir)) = (name_of(global), global.name()) else { return };
        let strength = match global.linkage() {
            Linkage::ExternWeak => return self.weak_imports.extend([name]),
            Linkage::Private | Linkage::Internal => return self.locals.extend([name]),
            linkage if linkage == Linkage::AvailableExternally || global.is_declaration() => {
                return self.imports.extend([name]);
            }
            // Each source that LLVM has instrumented has such variables.
            Linkage::External if global.comdat().is_some() && global.visibility() == Visibility::Hidden => {
                Strength::Mergeable
            }
            Linkage::External => Strength::Strong,
            Linkage::Weak | Linkage::LinkOnce => Strength::Weak,
            _ => Strength::Mergeable,
        };
        let is_mutable = matches!(global.kind(), GlobalKind::Variable(variable) if !variable.is_constant());
        let exposure = match global.visibility() {
            Visibility::Default if strength != Strength::Strong || is_mutable => Exposure::None,
            Visibility::Default if global.is_dso_local() => Exposure::DsoLocal,
            Visibility::Default => Exposure::Preemptible,
            _ => Exposure::None,
        };
        let is_function = matches!(global.kind(), GlobalKind::Function(_));
        let (name_in_ir, is_thread_local) = (name_in_ir.to_vec(), global.thread_local().is_some());
        self.definitions
            .insert(name, Definition { name_in_ir, strength, exposure, is_function, is_thread_local });
    }

    fn add_to_sections(&mut self, global: Global<'_>) {
        let (members, attributes): (_, Attributes<'_>) = match global.kind() {
            _ if global.is_declaration() => return,
            GlobalKind::Function(function) => (Members::Code, function.attributes()),
            GlobalKind::Variable(it) if it.is_constant() => (Members::Constants, it.attributes()),
            GlobalKind::Variable(variable) => (Members::Variables, variable.attributes()),
            _ => return,
        };
        let by_pragma = SECTION_ATTRIBUTES.iter().filter_map(|key| attributes.get_string(key)?.value());
        for section in by_pragma.chain(global.section().map(Into::into)) {
            self.add_to_section(&section, members);
        }
    }

    fn add_to_section(&mut self, section: &[u8], members: Members) {
        let starts_with_any =
            |prefixes: &[&str]| prefixes.iter().any(|it| section.starts_with(it.as_bytes()));
        let array = match section {
            _ if starts_with_any(&[".init_array", ".ctors"]) => b".init_array",
            _ if starts_with_any(&[".fini_array", ".dtors"]) => b".fini_array",
            // Nothing reads these as arrays, or in any order.
            _ if starts_with_any(&[".text", ".data", ".rodata", ".bss", "llvm.", "__llvm"]) => return,
            _ => section,
        };
        let known = self.arrays.entry(array.to_vec()).or_insert(members);
        if *known != members {
            *known = Members::Mixed;
        }
    }

    /// The symbols of an ELF object, or the dynamic ones of a shared library.
    pub fn of_object(bytes: &[u8]) -> Option<Self> {
        let file = object::File::parse(bytes).ok().filter(|file| file.format() == BinaryFormat::Elf)?;
        let is_library = file.kind() == ObjectKind::Dynamic;
        let mut symbols = Self::default();
        for symbol in
            if is_library { file.dynamic_symbols() } else { file.symbols() }.filter(|it| it.is_global())
        {
            let name = symbol.name_bytes().ok()?.to_vec();
            let is_thread_local = symbol.kind() == SymbolKind::Tls;
            if symbol.is_undefined() {
                symbols.thread_locals.extend(is_thread_local.then(|| name.clone()));
                if symbol.is_weak() { &mut symbols.weak_imports } else { &mut symbols.imports }.insert(name);
            } else {
                let strength = if symbol.is_weak() { Strength::Weak } else { Strength::Strong };
                let definition = Definition {
                    name_in_ir: Vec::new(),
                    strength,
                    exposure: Exposure::None,
                    is_function: symbol.kind() == SymbolKind::Text,
                    is_thread_local,
                };
                symbols.definitions.insert(name, definition);
            }
        }
        for section in file.sections().filter(|section| !is_library && section.size() > 0) {
            symbols.add_to_section(section.name_bytes().ok()?, Members::Mixed);
        }
        Some(symbols)
    }

    /// Whether it defines or uses a symbol of this name that is not local.
    pub fn has(&self, name: &Name) -> bool {
        self.definitions.contains_key(name) || self.uses(name) || self.assembly.defined.contains(name)
    }

    /// Whether it may refer to another's symbol of this name.
    pub fn uses(&self, name: &Name) -> bool {
        [&self.imports, &self.weak_imports, &self.assembly.mentioned].iter().any(|names| names.contains(name))
    }

    /// Becomes the symbols of both, less the constructors.
    pub fn absorb(&mut self, other: &Self) {
        for (name, definition) in &other.definitions {
            if self.definitions.get(name).is_none_or(|known| known.strength < definition.strength) {
                self.definitions.insert(name.clone(), definition.clone());
            }
        }
        self.locals.extend(other.locals.iter().cloned());
        self.imports.extend(other.imports.iter().cloned());
        self.weak_imports.extend(other.weak_imports.iter().cloned());
        for (section, &members) in &other.arrays {
            self.add_to_section(section, members);
        }
        self.never_inlined.extend(other.never_inlined.iter().cloned());
        self.assembly.absorb(&other.assembly);
    }
}

/// `\01` only turns off the target's prefix.
pub fn name_of(global: Global<'_>) -> Option<Name> {
    global.name().map(|name| name.strip_prefix(b"\x01").unwrap_or(name).to_vec())
}
