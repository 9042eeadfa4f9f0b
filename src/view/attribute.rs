//! Attributes, which the IR carries as text.

use std::borrow::Cow;
use std::fmt;

use itertools::Itertools;

use super::{Type, View};
use crate::ir::{self, Attrs};
use crate::text::lexer::unescape;

/// The attributes of a function, variable, call, parameter, argument or result, with groups spelled out.
///
/// ```
/// let module = fnspec::Module::parse(r#"declare void @f(ptr byval(i64) align 8) "target-cpu"="znver4""#)?;
/// let function = module.view()?.function("f").unwrap();
/// let cpu = function.attributes().get_string("target-cpu").unwrap();
/// assert_eq!(*cpu.value().unwrap(), *b"znver4");
///
/// let attributes = function.parameters().next().unwrap().attributes();
/// assert_eq!(attributes.get("byval").unwrap().ty().unwrap().to_string(), "i64");
/// assert_eq!(*attributes.get("align").unwrap().value().unwrap(), *b"8");
/// assert!(!attributes.has("sret"));
/// # Ok::<(), fnspec::InputError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attributes<'m> {
    pub(super) view: View<'m>,
    pub(super) id: Attrs,
}

/// One attribute: a keyword such as `byval(i64)`, or a string such as `"target-cpu"="znver4"`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attribute<'m> {
    text: &'m [u8],
    ty: Option<Type<'m>>,
}

impl<'m> Attributes<'m> {
    /// In the order in which they are written.
    pub fn iter(self) -> impl Iterator<Item = Attribute<'m>> {
        let (view, table) = (self.view, &self.view.context().attributes);
        // A group holds no groups.
        let spelled_out = table.get(self.id).iter().flat_map(|attribute| match attribute {
            ir::Attribute::Group { members, .. } => table.get(*members),
            ir::Attribute::Single { .. } => std::slice::from_ref(attribute),
        });
        spelled_out.filter_map(move |&attribute| {
            let ir::Attribute::Single { text, ty, .. } = attribute else { return None };
            Some(Attribute { text: view.bytes(text), ty: ty.map(|ty| Type::new(view, ty)) })
        })
    }

    /// Whether there is an attribute with this keyword.
    pub fn has(self, keyword: &str) -> bool {
        self.get(keyword).is_some()
    }

    /// The attribute with this keyword. Of several the last counts, as in LLVM.
    pub fn get(self, keyword: &str) -> Option<Attribute<'m>> {
        self.iter().filter(|found| !found.is_string() && *found.name() == *keyword.as_bytes()).last()
    }

    /// The string attribute with this key, given without quotes.
    pub fn get_string(self, key: impl AsRef<[u8]>) -> Option<Attribute<'m>> {
        self.iter().filter(|found| found.is_string() && *found.name() == *key.as_ref()).last()
    }
}

impl<'m> Attribute<'m> {
    /// Whether it is written in quotes.
    pub fn is_string(self) -> bool {
        self.text.starts_with(b"\"")
    }

    /// The keyword, or the key of a string attribute.
    pub fn name(self) -> Cow<'m, [u8]> {
        unescape(self.split().0)
    }

    /// What follows the name, without its parentheses or quotes: `8` for `align 8`, `read` for `memory(read)`.
    pub fn value(self) -> Option<Cow<'m, [u8]>> {
        match self.split().1 {
            [] => None,
            [b'=', b'"', quoted @ .., b'"'] => Some(unescape(quoted)),
            [b'(', inner @ .., b')'] => Some(inner.into()),
            rest => Some(rest.trim_ascii().into()),
        }
    }

    /// The `T` of `byval(T)`, `sret(T)` and their like.
    pub fn ty(self) -> Option<Type<'m>> {
        self.ty
    }

    /// The name without quotes, and all that follows it.
    fn split(self) -> (&'m [u8], &'m [u8]) {
        let until = |text: &'m [u8], ends: &[u8]| {
            text.split_at(text.iter().position(|byte| ends.contains(byte)).unwrap_or(text.len()))
        };
        match self.text {
            [b'"', quoted @ ..] => {
                let (key, rest) = until(quoted, b"\"");
                (key, rest.strip_prefix(b"\"").unwrap_or(rest))
            }
            bare => until(bare, b"( "),
        }
    }
}

impl fmt::Display for Attributes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.iter().join(" "))
    }
}

impl fmt::Display for Attribute<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(self.text))
    }
}

debug_as_display!(Attributes, Attribute);
