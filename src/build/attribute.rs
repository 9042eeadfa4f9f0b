//! The attributes that a function can be given.

use super::error::require;
use super::{Function, ModuleBuilder};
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

    /// As the parser would read it: the kind follows from what comes before any `=`.
    fn intern(self, context: &ir::Context) -> ir::Attribute {
        let text = self.text();
        let keyword = text.split_once('=').map_or(text, |(keyword, _)| keyword);
        let kind = AttrKind::from_keyword(keyword.as_bytes());
        ir::Attribute::Single { kind, text: context.symbols.intern(text.as_bytes()), ty: None }
    }
}

impl ModuleBuilder {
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
                let attrs = context.attributes.intern(&[attribute.intern(context)]);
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
