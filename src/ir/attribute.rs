//! Attributes. They are carried as text; one that is unknown is kept and promises nothing.

use super::keyword::keyword_enum;
use super::{Symbol, Type};
use crate::support::Interner;

keyword_enum! {
    /// The attributes that some pass reads or repairs. String attributes keep their quotes.
    enum AttrKind {
        AllocKind = "allockind",
        AllocSize = "allocsize",
        AlwaysInline = "alwaysinline",
        ArgMemOnly = "argmemonly",
        BssSection = "\"bss-section\"",
        Builtin = "builtin",
        ByVal = "byval",
        Captures = "captures",
        Cold = "cold",
        Convergent = "convergent",
        DataSection = "\"data-section\"",
        DeadOnUnwind = "dead_on_unwind",
        DenormalFpEnv = "denormal_fpenv",
        DenormalFpMath = "\"denormal-fp-math\"",
        DenormalFpMathF32 = "\"denormal-fp-math-f32\"",
        DontCallError = "\"dontcall-error\"",
        DontCallWarn = "\"dontcall-warn\"",
        FentryCall = "\"fentry-call\"",
        Fnspec = "\"fnspec\"",
        ImplicitSectionName = "\"implicit-section-name\"",
        InaccessibleMemOrArgMemOnly = "inaccessiblemem_or_argmemonly",
        InAlloca = "inalloca",
        Initializes = "initializes",
        InstrumentEntry = "\"instrument-function-entry\"",
        InstrumentEntryInlined = "\"instrument-function-entry-inlined\"",
        InstrumentExit = "\"instrument-function-exit\"",
        InstrumentExitInlined = "\"instrument-function-exit-inlined\"",
        Memory = "memory",
        MinSize = "minsize",
        Naked = "naked",
        NoAlias = "noalias",
        NoBuiltin = "nobuiltin",
        NoBuiltins = "\"no-builtins\"",
        NoCapture = "nocapture",
        NoDuplicate = "noduplicate",
        NoInline = "noinline",
        NoIpa = "noipa",
        NoMerge = "nomerge",
        NoProfile = "noprofile",
        NonNull = "nonnull",
        NoUndef = "noundef",
        NoUnwind = "nounwind",
        NullPointerIsValid = "null_pointer_is_valid",
        OptNone = "optnone",
        OptSize = "optsize",
        Patchable = "\"patchable-function\"",
        PatchableEntry = "\"patchable-function-entry\"",
        PatchablePrefix = "\"patchable-function-prefix\"",
        Preallocated = "preallocated",
        PresplitCoroutine = "presplitcoroutine",
        /// How LLVM 14 marks a coroutine before splitting.
        PresplitCoroutineString = "\"coroutine.presplit\"",
        ReadNone = "readnone",
        ReadOnly = "readonly",
        RelroSection = "\"relro-section\"",
        Returned = "returned",
        ReturnsTwice = "returns_twice",
        RodataSection = "\"rodata-section\"",
        StrictFp = "strictfp",
        SwiftAsync = "swiftasync",
        SwiftError = "swifterror",
        TargetCpu = "\"target-cpu\"",
        TargetFeatures = "\"target-features\"",
        VectorVariants = "\"vector-function-abi-variant\"",
        WasmExportName = "\"wasm-export-name\"",
        WillReturn = "willreturn",
        WriteOnly = "writeonly",
        Writable = "writable",
        XrayMode = "\"function-instrument\"",
        XrayThreshold = "\"xray-instruction-threshold\"",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Attribute {
    Single {
        kind: Option<AttrKind>,
        /// The whole attribute with its arguments, spelled so that it is valid outside a group.
        text: Symbol,
        /// The argument of `byval(T)` and its like.
        ty: Option<Type>,
    },
    /// `#number`. Groups are shared, so one is never edited.
    Group { number: u32, members: Attrs },
}

impl Attribute {
    fn text(self) -> Option<Symbol> {
        if let Self::Single { text, .. } = self { Some(text) } else { None }
    }
}

/// An interned list of attributes: those of one function, call, parameter or result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(crate) struct Attrs(u32);

impl Attrs {
    pub(crate) const NONE: Self = Self(0);

    /// For a table whose order never shows.
    pub(crate) fn id(self) -> u32 {
        self.0
    }
}

#[derive(Debug)]
struct Entry {
    attributes: Box<[Attribute]>,
    /// A bit for each [`AttrKind`] in the list or its groups.
    kinds: u128,
}

#[derive(Debug)]
pub(crate) struct Attributes(Interner<Entry>);

impl Default for Attributes {
    fn default() -> Self {
        let attributes = Self(Interner::default());
        assert_eq!(attributes.intern(&[]), Attrs::NONE, "the empty list is interned first");
        attributes
    }
}

impl Attributes {
    pub(crate) fn intern(&self, attributes: &[Attribute]) -> Attrs {
        let entry = |attributes: &[Attribute]| Entry {
            attributes: attributes.into(),
            kinds: attributes.iter().fold(0, |kinds, &attribute| kinds | self.kinds_in(attribute)),
        };
        Attrs(self.0.intern_by(attributes, |known, list| *known.attributes == **list, entry))
    }

    pub(super) fn settle(&mut self) {
        self.0.settle();
    }

    fn kinds_in(&self, attribute: Attribute) -> u128 {
        match attribute {
            Attribute::Single { kind, .. } => kind.map_or(0, |kind| 1 << kind as u32),
            Attribute::Group { members, .. } => self.0.get(members.0).kinds,
        }
    }

    /// The list as it is written, with references to groups.
    pub(crate) fn get(&self, attrs: Attrs) -> &[Attribute] {
        &self.0.get(attrs.0).attributes
    }

    #[inline]
    pub(crate) fn has(&self, attrs: Attrs, kind: AttrKind) -> bool {
        self.has_any(attrs, &[kind])
    }

    #[inline]
    pub(crate) fn has_any(&self, attrs: Attrs, kinds: &[AttrKind]) -> bool {
        self.0.get(attrs.0).kinds & mask(kinds) != 0
    }

    /// The text of an attribute, such as `memory(read)`, wherever in the list or its groups it is.
    pub(crate) fn text(&self, attrs: Attrs, wanted: AttrKind) -> Option<Symbol> {
        if !self.has(attrs, wanted) {
            return None;
        }
        // The last of several wins in LLVM.
        self.get(attrs).iter().rev().find_map(|&attribute| match attribute {
            Attribute::Single { kind, text, .. } => (kind == Some(wanted)).then_some(text),
            Attribute::Group { members, .. } => self.text(members, wanted),
        })
    }

    /// The text of each attribute in the list or its groups. Groups hold no groups.
    pub(crate) fn texts(&self, attrs: Attrs) -> impl Iterator<Item = Symbol> {
        let spelled_out = self.get(attrs).iter().flat_map(|attribute| match *attribute {
            Attribute::Single { .. } => std::slice::from_ref(attribute),
            Attribute::Group { members, .. } => self.get(members),
        });
        spelled_out.filter_map(|attribute| attribute.text())
    }

    /// The text of every attribute in the module, in no particular order and with repeats.
    pub(crate) fn all_texts(&self) -> impl Iterator<Item = Symbol> {
        self.0.iter().flat_map(|entry| &entry.attributes).filter_map(|attribute| attribute.text())
    }

    /// The `T` of `byval(T)` or its like.
    pub(crate) fn type_argument(&self, attrs: Attrs, wanted: AttrKind) -> Option<Type> {
        self.get(attrs).iter().find_map(|&attribute| match attribute {
            Attribute::Single { kind, ty, .. } if kind == Some(wanted) => ty,
            _ => None,
        })
    }

    /// The list without `kinds`. A group that holds one of them is spelled out.
    pub(crate) fn without(&self, attrs: Attrs, kinds: &[AttrKind]) -> Attrs {
        if !self.has_any(attrs, kinds) {
            return attrs;
        }
        let mut kept = Vec::new();
        for &attribute in self.get(attrs) {
            match attribute {
                _ if self.kinds_in(attribute) & mask(kinds) == 0 => kept.push(attribute),
                Attribute::Group { members, .. } => kept.extend(self.get(self.without(members, kinds))),
                Attribute::Single { .. } => {}
            }
        }
        self.intern(&kept)
    }

    pub(crate) fn with(&self, attrs: Attrs, attribute: Attribute) -> Attrs {
        self.intern(&[self.get(attrs), &[attribute]].concat())
    }
}

#[inline]
fn mask(kinds: &[AttrKind]) -> u128 {
    kinds.iter().fold(0, |mask, &kind| mask | 1 << kind as u32)
}
