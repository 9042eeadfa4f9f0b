//! Everything in a module but its function bodies, so that threads can share it while they edit those.

use std::ops::Index;

use ahash::AHashMap;
use slotmap::SlotMap;

use super::implied::is_implied;
use super::{
    Attachments, AttrKind, Attribute, Attributes, CastOp, Const, ConstKind, Constants, DataLayout,
    Definition, Float, Global, GlobalId, GlobalKind, Int, Linkage, Metadata, MetadataTable, Name, Operator,
    Preemption, Symbol, Symbols, Type, TypeKind, Types, Visibility,
};
use crate::support::{Cache, SharedString, Slot, SlotSet, Table};

/// See [`Context::is_written_once`].
pub(crate) const WRITTEN_ONCE: &str = r#""fnspec"="written-once""#;
/// On a store, a front end's promise that nothing writes those bytes again while their object lives.
pub(crate) const FINAL_STORE: &str = "fnspec.final";

/// How the input writes pointers. The output does the same, so that the same LLVM reads it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum PointerStyle {
    #[default]
    Opaque,
    Typed,
}

#[derive(Debug, Default)]
pub(crate) struct Context {
    pub(crate) symbols: Symbols,
    pub(crate) types: Types,
    pub(crate) constants: Constants,
    pub(crate) attributes: Attributes,
    pub(crate) metadata: MetadataTable,
    pub(crate) layout: DataLayout,
    pub(crate) pointer_style: PointerStyle,
    /// The module flag under which any symbol that is not `dso_local` may be replaced.
    pub(crate) semantic_interposition: bool,
    /// The lines of `module asm`, without quotes or escapes.
    pub(crate) module_asm: Vec<u8>,
    /// The text that every [`Span`](super::Span) points into.
    pub(crate) source: Vec<u8>,
    /// The text of each constant that a report shows.
    pub(crate) constant_texts: Cache<Const, SharedString>,
    /// For the lists of a caller and a callee, whether the caller lacks a feature.
    pub(crate) missing_features: Cache<[Option<Symbol>; 2], bool>,
    shared_names: Cache<Name, SharedString>,
    globals: SlotMap<GlobalId, Global>,
    by_name: AHashMap<Name, GlobalId>,
    global_slots: usize,
}

impl Index<GlobalId> for Context {
    type Output = Global;

    #[inline]
    fn index(&self, global: GlobalId) -> &Global {
        &self.globals[global]
    }
}

/// Globals. Their order is in [`Module`](super::Module).
impl Context {
    /// Adds the global that `make` builds around its key. The name must be free.
    pub(crate) fn add_global(&mut self, make: impl FnOnce(&Constants, GlobalId) -> Global) -> GlobalId {
        let id = self.globals.insert_with_key(|id| make(&self.constants, id));
        self.global_slots = self.global_slots.max(id.slot() + 1);
        let previous = self.by_name.insert(self.globals[id].name, id);
        assert!(previous.is_none(), "a name in use is never taken");
        id
    }

    pub(super) fn remove_global(&mut self, id: GlobalId) {
        let global = self.globals.remove(id).expect("a global is removed once");
        self.by_name.remove(&global.name);
    }

    /// Marks the global's definition as changed, so it is printed anew. The name must stay.
    pub(crate) fn global_mut(&mut self, id: GlobalId) -> &mut Global {
        let global = &mut self.globals[id];
        global.source = None;
        global
    }

    /// In no particular order, with the intrinsics that are called without a declaration.
    pub(crate) fn global_ids(&self) -> impl Iterator<Item = GlobalId> {
        self.globals.keys()
    }

    pub(crate) fn contains_global(&self, id: GlobalId) -> bool {
        self.globals.contains_key(id)
    }

    pub(crate) fn find_global(&self, name: Name) -> Option<GlobalId> {
        self.by_name.get(&name).copied()
    }

    pub(crate) fn global_named(&self, name: &[u8]) -> Option<GlobalId> {
        self.find_global(Name::Text(self.symbols.intern(name)))
    }

    /// A global's name without quotes or escapes; empty if it has only a number.
    pub(crate) fn name_of(&self, global: GlobalId) -> &[u8] {
        match self[global].name {
            Name::Text(name) => self.symbols.get(name),
            Name::Number(_) => b"",
        }
    }

    /// A global's name or number, for a report.
    pub(crate) fn display_name(&self, global: GlobalId) -> String {
        match self[global].name {
            // The strict check is several times faster.
            Name::Text(name) => String::from_utf8(self.symbols.get(name).to_vec())
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
            Name::Number(number) => number.to_string(),
        }
    }

    /// [`Self::display_name`], for what may be said once for each call.
    pub(crate) fn shared_name(&self, global: GlobalId) -> SharedString {
        self.shared_names.get(self[global].name, || self.display_name(global).into())
    }

    pub(crate) fn global_table<V: Clone>(&self, initial: V) -> Table<GlobalId, V> {
        Table::new(self.global_slots, initial)
    }

    pub(crate) fn global_table_with<V>(&self, initial: impl FnMut() -> V) -> Table<GlobalId, V> {
        Table::from_fn(self.global_slots, initial)
    }

    pub(crate) fn global_set(&self) -> SlotSet<GlobalId> {
        SlotSet::new(self.global_slots)
    }

    /// Whether a call of the function runs code that its body does not show.
    pub(crate) fn has_hidden_code(&self, function: GlobalId) -> bool {
        self.is_instrumented(function) || self[function].as_function().is_some_and(|it| it.prologue.is_some())
    }

    /// Whether the back end gives the function a hook or room for one, which knows it by its address.
    #[inline]
    pub(crate) fn is_instrumented(&self, function: GlobalId) -> bool {
        use AttrKind::*;
        const HOOKS: [AttrKind; 10] = [
            FentryCall,
            InstrumentEntry,
            InstrumentEntryInlined,
            InstrumentExit,
            InstrumentExitInlined,
            Patchable,
            PatchableEntry,
            PatchablePrefix,
            XrayMode,
            XrayThreshold,
        ];
        const OFF: [&[u8]; 3] = [b"=\"0\"", b"=\"false\"", b"=\"xray-never\""];
        let attrs = self[function].attrs;
        let is_on = |text| !OFF.iter().any(|off| self.symbols.get(text).ends_with(off));
        self.attributes.has_any(attrs, &HOOKS)
            && HOOKS.iter().any(|&kind| self.attributes.text(attrs, kind).is_some_and(is_on))
    }

    /// Whether a definition is in a section of the program's own choosing. The linker gathers such a section
    /// into an array, which anyone can walk from `__start_NAME` or its like.
    pub(crate) fn is_in_named_section(&self, id: GlobalId) -> bool {
        use AttrKind::{BssSection, DataSection, ImplicitSectionName, RelroSection, RodataSection};
        /// How `#pragma clang section` names one.
        const BY_PRAGMA: [AttrKind; 5] =
            [BssSection, DataSection, ImplicitSectionName, RelroSection, RodataSection];
        let global = &self[id];
        // These only order the ordinary code, and end up as a part of it.
        let is_text = |name: &[u8]| {
            name == b".text"
                || name.starts_with(b".text.")
                || name.starts_with(b"__TEXT,__text")
                || name.starts_with(b"__TEXT,__StaticInit")
        };
        let is_named = |name| global.as_function().is_none() || !is_text(self.symbols.get(name));
        (global.section.is_some_and(is_named) || self.attributes.has_any(global.attrs, &BY_PRAGMA))
            && !global.is_declaration()
    }

    /// Also true for a restriction that the name implies, as that of an intrinsic does.
    #[inline]
    pub(crate) fn has_attr(&self, global: GlobalId, kind: AttrKind) -> bool {
        self.attributes.has(self[global].attrs, kind) || is_implied(kind, || self.name_of(global))
    }

    pub(crate) fn definition(&self, id: GlobalId) -> Definition {
        let global = &self[id];
        let preemptable = self.semantic_interposition
            && global.preemption != Some(Preemption::Local)
            && matches!(global.visibility, None | Some(Visibility::Default));
        match global.linkage {
            _ if global.is_declaration() => Definition::Absent,
            Linkage::Private | Linkage::Internal => Definition::Exact,
            _ if preemptable => Definition::Interposable,
            // Calls to a `nobuiltin` definition may still be treated as calls to the built-in one.
            Linkage::External if self.has_attr(id, AttrKind::NoBuiltin) => Definition::Equivalent,
            Linkage::External => Definition::Exact,
            Linkage::LinkOnceOdr | Linkage::WeakOdr | Linkage::AvailableExternally => Definition::Equivalent,
            Linkage::LinkOnce
            | Linkage::Weak
            | Linkage::Common
            | Linkage::Appending
            | Linkage::ExternWeak => Definition::Interposable,
        }
    }

    /// The global that a chain of plain aliases ends at, or else `global` itself.
    pub(crate) fn aliasee(&self, global: GlobalId) -> GlobalId {
        let next = |&id: &GlobalId| {
            let GlobalKind::Alias { mut target } = self[id].kind else { return None };
            while let ConstKind::Expr(cast) = self.constants.kind(target) {
                target = (cast.operator == Operator::Cast(CastOp::BitCast)).then(|| cast.operands[0])?;
            }
            self.constants.as_global(target)
        };
        // Bounded, since an invalid module may have a cycle.
        std::iter::successors(Some(global), next).take(16).last().unwrap_or(global)
    }

    /// Whether a front end promises that one store writes a variable, by its name, and comes before every load.
    pub(crate) fn is_written_once(&self, global: GlobalId) -> bool {
        let text = self.attributes.text(self[global].attrs, AttrKind::Fnspec);
        text.is_some_and(|text| self.symbols.get(text) == WRITTEN_ONCE.as_bytes())
    }

    /// Gives a pointer parameter `nocapture` or `readonly`, unless it says something of that already.
    pub(crate) fn promise_of_parameter(&mut self, function: GlobalId, position: usize, kind: AttrKind) {
        use AttrKind::{Captures, NoCapture, ReadNone, ReadOnly, WriteOnly};
        let said: &[_] =
            if kind == NoCapture { &[NoCapture, Captures] } else { &[ReadOnly, ReadNone, WriteOnly] };
        let old = self[function].as_function().expect("only functions have parameters").param_attrs[position];
        if !self.attributes.has_any(old, said) {
            let promise = Attribute::Single {
                kind: Some(kind),
                text: self.symbols.intern(kind.keyword().as_bytes()),
                ty: None,
            };
            let new = self.attributes.with(old, promise);
            self.global_mut(function).as_function_mut().expect("it is a function").param_attrs[position] =
                new;
        }
    }

    /// Whether no pass may change the function.
    pub(crate) fn is_frozen(&self, function: GlobalId) -> bool {
        self.attributes.has_any(self[function].attrs, &[AttrKind::OptNone, AttrKind::Naked])
    }

    /// Whether a call of the function does just what its instructions say.
    pub(crate) fn has_exact_body(&self, function: GlobalId) -> bool {
        self.definition(function) == Definition::Exact
            && !self.has_attr(function, AttrKind::Naked)
            && !self.has_hidden_code(function)
    }
}

/// Types, constants and metadata that depend on more than one table.
impl Context {
    /// Makes all that is interned so far quicker to use. Worth doing before work on many bodies.
    pub(crate) fn settle(&mut self) {
        self.symbols.settle();
        self.types.settle();
        self.constants.settle();
        self.attributes.settle();
        self.metadata.settle();
    }

    /// The type of a pointer to `pointee`, in the module's style.
    pub(crate) fn pointer_to(&self, pointee: Type, address_space: u32) -> Type {
        // No LLVM reads `ptr*`.
        let is_opaque = || matches!(self.types.kind(pointee), TypeKind::Pointer { pointee: None, .. });
        if self.pointer_style == PointerStyle::Opaque || is_opaque() {
            self.types.opaque_pointer(address_space)
        } else {
            self.types.intern(TypeKind::Pointer { pointee: Some(pointee), address_space })
        }
    }

    pub(crate) fn int(&self, value: Int) -> Const {
        self.constants.intern(self.types.int(value.width()), ConstKind::Int(value))
    }

    pub(crate) fn float(&self, value: Float) -> Const {
        self.constants.intern(self.types.intern(TypeKind::Float(value.format)), ConstKind::Float(value))
    }

    /// What `zeroinitializer` means for `ty`.
    pub(crate) fn zero(&self, ty: Type) -> Const {
        let kind = match *self.types.kind(ty) {
            TypeKind::Int(width) | TypeKind::Byte(width) => ConstKind::Int(Int::from_u64(width, 0)),
            TypeKind::Float(format) => ConstKind::Float(Float { format, bits: 0 }),
            TypeKind::Pointer { .. } => ConstKind::Null,
            _ => ConstKind::Zero,
        };
        self.constants.intern(ty, kind)
    }

    pub(crate) fn undef(&self, ty: Type) -> Const {
        self.constants.intern(ty, ConstKind::Undef)
    }

    pub(crate) fn poison(&self, ty: Type) -> Const {
        self.constants.intern(ty, ConstKind::Poison)
    }

    /// The text of a node, with any `distinct`; empty if there is no such node.
    pub(crate) fn metadata_text(&self, metadata: Metadata) -> &[u8] {
        match metadata {
            Metadata::Node(id) => self.metadata.text(id, &self.source).unwrap_or_default(),
            Metadata::Inline(text) => self.symbols.get(text),
        }
    }

    pub(crate) fn attachment(&self, list: Attachments, kind: &str) -> Option<Metadata> {
        let mut attachments = self.metadata.attachments(list).iter();
        attachments
            .find(|attachment| self.symbols.get(attachment.kind) == kind.as_bytes())
            .map(|found| found.node)
    }

    pub(crate) fn without_attachments(&self, list: Attachments, kinds: &[&str]) -> Attachments {
        if list == Attachments::NONE {
            return list;
        }
        let mut kept = self.metadata.attachments(list).to_vec();
        kept.retain(|attachment| {
            !kinds.iter().any(|kind| self.symbols.get(attachment.kind) == kind.as_bytes())
        });
        self.metadata.intern_attachments(&kept)
    }
}
