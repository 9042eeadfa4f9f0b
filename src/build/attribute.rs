//! The attributes that a function can be given.

use super::error::require;
use super::{Function, Global, ModuleBuilder};
use crate::ir::{self, AttrKind};

/// A promise or a wish about a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attribute {
    /// `alwaysinline`
    AlwaysInline,
    /// `noinline`, which does not forbid a clone.
    NoInline,
    /// `cold`
    Cold,
    /// `minsize`
    MinSize,
    /// `optsize`
    OptSize,
    /// `noreturn`
    NoReturn,
    /// `nounwind`
    NoUnwind,
    /// `willreturn`
    WillReturn,
    /// `noalias` on the result: the function is an allocator, and returns a fresh object.
    NoAliasResult,
    /// `"fnspec"="always"`: specialize it wherever that is legal.
    AlwaysSpecialize,
    /// `"fnspec"="never"`: make no clone of it.
    NeverSpecialize,
}

/// What a front end knows of its runtime, and the module does not show. None is checked.
///
/// [`FunctionBuilder::store_once`](super::FunctionBuilder::store_once) promises that a field is written once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Promise {
    /// One store in this module writes the variable, by its name, and comes before every load.
    WrittenOnce(Global),
    /// `nocapture`: the function keeps no copy of the pointer that it is passed at this position.
    NotKept(Function, usize),
    /// `readonly`: it does not write through that pointer.
    NotWritten(Function, usize),
    /// `allockind`: it returns a fresh object, of as many bytes as its one parameter says. A call whose object is not needed may go.
    ///
    /// The bytes are undefined until they are written, even if the function clears them.
    Allocates(Function),
}

impl Attribute {
    fn text(self) -> &'static str {
        match self {
            Self::AlwaysInline => "alwaysinline",
            Self::NoInline => "noinline",
            Self::Cold => "cold",
            Self::MinSize => "minsize",
            Self::OptSize => "optsize",
            Self::NoReturn => "noreturn",
            Self::NoUnwind => "nounwind",
            Self::WillReturn => "willreturn",
            Self::NoAliasResult => "noalias",
            Self::AlwaysSpecialize => r#""fnspec"="always""#,
            Self::NeverSpecialize => r#""fnspec"="never""#,
        }
    }

    fn opposite(self) -> Option<Self> {
        match self {
            Self::AlwaysInline => Some(Self::NoInline),
            Self::NoInline => Some(Self::AlwaysInline),
            Self::AlwaysSpecialize => Some(Self::NeverSpecialize),
            Self::NeverSpecialize => Some(Self::AlwaysSpecialize),
            _ => None,
        }
    }

    fn intern(self, context: &ir::Context) -> ir::Attribute {
        intern(context, self.text())
    }
}

/// As the parser would read it: the kind follows from what comes before any `=` or `(`.
fn intern(context: &ir::Context, text: &str) -> ir::Attribute {
    let kind = AttrKind::from_keyword(text.split(['=', '(']).next().unwrap_or(text).as_bytes());
    ir::Attribute::Single { kind, text: context.symbols.intern(text.as_bytes()), ty: None }
}

impl ModuleBuilder {
    /// States a promise, as an attribute.
    #[track_caller]
    pub fn promise(&self, promise: Promise) {
        let add = |context: &mut ir::Context, global, text: &str| {
            if !context
                .attributes
                .texts(context[global].attrs)
                .any(|it| context.symbols.get(it) == text.as_bytes())
            {
                context.global_mut(global).attrs =
                    context.attributes.with(context[global].attrs, intern(context, text));
            }
        };
        match promise {
            Promise::WrittenOnce(global) => self.attempt(|state| {
                state.check_owner(global.address.owner, "global")?;
                add(&mut state.module.context, global.id, ir::WRITTEN_ONCE);
                Ok(())
            }),
            Promise::NotKept(function, position) | Promise::NotWritten(function, position) => self
                .attempt_in(Some(function), |state| {
                    state.check_owner(function.address.owner, "function")?;
                    let param =
                        state.signature(state.context()[function.id].value_type)?.params.get(position);
                    require!(
                        param == Some(&ir::Type::PTR),
                        InvalidAttribute,
                        "there is no pointer parameter {position}"
                    );
                    let kind = if matches!(promise, Promise::NotKept(..)) {
                        AttrKind::NoCapture
                    } else {
                        AttrKind::ReadOnly
                    };
                    state.module.context.promise_of_parameter(function.id, position, kind);
                    Ok(())
                }),
            Promise::Allocates(function) => {
                self.add_attribute(function, Attribute::NoAliasResult);
                self.attempt_in(Some(function), |state| {
                    let (context, params) =
                        (state.context(), &state.signature(state.context()[function.id].value_type)?.params);
                    let takes_size = matches!(params[..], [size] if context.types.int_width(size).is_some());
                    require!(takes_size, InvalidAttribute, "an allocator must take one integer, its size");
                    for text in
                        [r#"allockind("alloc,uninitialized")"#, "allocsize(0)", r#""alloc-family"="fnspec""#]
                    {
                        add(&mut state.module.context, function.id, text);
                    }
                    Ok(())
                });
            }
        }
    }

    /// Gives a function an attribute, before or after it is defined.
    #[track_caller]
    pub fn add_attribute(&self, function: Function, attribute: Attribute) {
        self.attempt_in(Some(function), |state| {
            state.check_owner(function.address.owner, "function")?;
            let (context, global) = (state.context(), &state.context()[function.id]);
            let has =
                |other: Attribute| context.attributes.get(global.attrs).contains(&other.intern(context));
            if let Some(other) = attribute.opposite() {
                let (this, that) = (attribute.text(), other.text());
                require!(!has(other), InvalidAttribute, "`{this}` contradicts `{that}`");
            }
            if attribute == Attribute::NoAliasResult {
                let result = state.signature(global.value_type)?.result;
                let is_pointer = result == ir::Type::PTR;
                require!(
                    is_pointer,
                    InvalidAttribute,
                    "`noalias` needs a pointer, not {}",
                    state.show(result)
                );
                let old = global.as_function().expect("a `Function` names a function").result_attrs;
                let attrs = context
                    .attributes
                    .with(context.attributes.without(old, &[AttrKind::NoAlias]), attribute.intern(context));
                let header = state.module.context.global_mut(function.id).as_function_mut();
                header.expect("a `Function` names a function").result_attrs = attrs;
            } else if !has(attribute) {
                let attrs = context.attributes.with(global.attrs, attribute.intern(context));
                state.module.context.global_mut(function.id).attrs = attrs;
            }
            Ok(())
        })
    }
}
