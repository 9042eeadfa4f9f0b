//! Functions, variables, aliases and ifuncs, and what their linkage promises.

use super::keyword::keyword_enum;
use super::{Align, Attachments, Attrs, Const, Convention, Name, Span, Symbol, Type};

slotmap::new_key_type! {
    pub(crate) struct GlobalId;
}

#[derive(Debug, Clone)]
pub(crate) struct Global {
    pub(crate) name: Name,
    /// The name as the input spelled it, with its `@`.
    pub(crate) spelling: Symbol,
    pub(crate) kind: GlobalKind,
    /// The type of what is at the address: a function type for a function.
    pub(crate) value_type: Type,
    /// The constant that stands for the global. Its type holds the address space.
    pub(crate) address: Const,
    pub(crate) linkage: Linkage,
    pub(crate) preemption: Option<Preemption>,
    pub(crate) visibility: Option<Visibility>,
    pub(crate) dll_storage: Option<DllStorage>,
    /// `thread_local` with its model, as written.
    pub(crate) thread_local: Option<Symbol>,
    pub(crate) unnamed_addr: Option<UnnamedAddr>,
    /// Without quotes or escapes.
    pub(crate) section: Option<Symbol>,
    /// Without quotes or escapes.
    pub(crate) partition: Option<Symbol>,
    /// The comdat's name, also where the input leaves it implied.
    pub(crate) comdat: Option<Symbol>,
    pub(crate) align: Option<Align>,
    /// Those of a function, or the trailing ones of a variable.
    pub(crate) attrs: Attrs,
    /// `!dbg` included.
    pub(crate) attachments: Attachments,
    /// Text that is only carried, such as metadata, names the global, so it must stay as it is.
    pub(crate) named_by_text: bool,
    /// Where the global starts in the source; 0 if a pass made it.
    pub(crate) offset: u32,
    /// The definition up to any body, until it changes: see [`Context::global_mut`](super::Context::global_mut).
    pub(crate) source: Option<Span>,
}

#[derive(Debug, Clone)]
pub(crate) enum GlobalKind {
    Function(Function),
    Variable(Variable),
    Alias { target: Const },
    IFunc { resolver: Const },
}

/// The header of a function. Its body is in [`Module::bodies`](super::Module::bodies).
#[derive(Debug, Clone)]
pub(crate) struct Function {
    pub(crate) defined: bool,
    pub(crate) convention: Convention,
    pub(crate) result_attrs: Attrs,
    pub(crate) param_attrs: Box<[Attrs]>,
    /// `prefalign(N)`.
    pub(crate) preferred_align: Option<Align>,
    /// Without quotes or escapes.
    pub(crate) gc: Option<Symbol>,
    pub(crate) prefix: Option<Const>,
    pub(crate) prologue: Option<Const>,
    pub(crate) personality: Option<Const>,
}

#[derive(Debug, Clone)]
pub(crate) struct Variable {
    pub(crate) constant: bool,
    pub(crate) externally_initialized: bool,
    pub(crate) initializer: Option<Const>,
    /// Properties that no pass reads, such as `code_model "large"`, each as written.
    pub(crate) properties: Box<[Symbol]>,
}

keyword_enum! {
    /// Who can name a global, and what the linker does with several definitions of it.
    pub enum Linkage {
        External = "external",
        Private = "private",
        Internal = "internal",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Common = "common",
        Appending = "appending",
        ExternWeak = "extern_weak",
    }
}

keyword_enum! {
    enum Preemption {
        Local = "dso_local",
        Preemptable = "dso_preemptable",
    }
}

keyword_enum! {
    /// Whether a symbol shows outside a shared library, and may be replaced from there.
    pub enum Visibility {
        Default = "default",
        Hidden = "hidden",
        Protected = "protected",
    }
}

keyword_enum! {
    /// Whether a symbol comes from a DLL, or is offered by one.
    pub enum DllStorage {
        Import = "dllimport",
        Export = "dllexport",
    }
}

keyword_enum! {
    /// Where the address of a global does not matter: anywhere, or in this module.
    pub enum UnnamedAddr {
        Global = "unnamed_addr",
        Local = "local_unnamed_addr",
    }
}

/// How far the definition in this module says what the program will run or read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Definition {
    Absent,
    /// The linker may pick one that means something else.
    Interposable,
    /// The linker may pick another compilation of the same source, which may be less refined.
    Equivalent,
    Exact,
}

impl Linkage {
    /// Whether no other module can name the symbol.
    pub(crate) fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }
}

impl Function {
    /// A declaration with no properties but those of its parameters.
    pub(crate) fn plain(param_attrs: Box<[Attrs]>) -> Self {
        Self {
            defined: false,
            convention: None,
            result_attrs: Attrs::NONE,
            param_attrs,
            preferred_align: None,
            gc: None,
            prefix: None,
            prologue: None,
            personality: None,
        }
    }
}

impl Global {
    /// A declaration with no properties. Its name and address are placeholders.
    pub(crate) fn plain(spelling: Symbol, value_type: Type, kind: GlobalKind) -> Self {
        Self {
            name: Name::Number(0),
            spelling,
            kind,
            value_type,
            address: Const::FALSE,
            linkage: Linkage::External,
            preemption: None,
            visibility: None,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            section: None,
            partition: None,
            comdat: None,
            align: None,
            attrs: Attrs::NONE,
            attachments: Attachments::NONE,
            named_by_text: false,
            offset: 0,
            source: None,
        }
    }

    pub(crate) fn as_function(&self) -> Option<&Function> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    pub(crate) fn as_function_mut(&mut self) -> Option<&mut Function> {
        if let GlobalKind::Function(function) = &mut self.kind { Some(function) } else { None }
    }

    pub(crate) fn as_variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    pub(crate) fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Function(function) => !function.defined,
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Alias { .. } | GlobalKind::IFunc { .. } => false,
        }
    }

    /// The constants in the definition, outside any body.
    pub(crate) fn constants(&self) -> impl Iterator<Item = Const> {
        let constants = match &self.kind {
            GlobalKind::Function(function) => [function.prefix, function.prologue, function.personality],
            GlobalKind::Variable(variable) => [variable.initializer, None, None],
            &GlobalKind::Alias { target } | &GlobalKind::IFunc { resolver: target } => {
                [Some(target), None, None]
            }
        };
        constants.into_iter().flatten()
    }

    /// Hides the symbol from other modules, and drops what only a visible symbol may have.
    pub(crate) fn make_internal(&mut self) {
        self.linkage = Linkage::Internal;
        self.preemption = None;
        self.visibility = None;
        self.dll_storage = None;
        self.comdat = None;
    }
}
