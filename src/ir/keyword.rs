//! Enums whose variants are keywords of the text format.

/// Declares an enum together with the spelling of each variant.
///
/// A `pub enum` is part of the public API: it may grow, and it displays as its keyword.
macro_rules! keyword_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        keyword_enum! {
            @declare $(#[$meta])* #[non_exhaustive] pub enum $name {
                $(#[doc = concat!("`", $text, "`")] $(#[$doc])* $variant = $text,)*
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.keyword())
            }
        }
    };
    ($(#[$meta:meta])* enum $name:ident $variants:tt) => {
        keyword_enum! { @declare $(#[$meta])* pub(crate) enum $name $variants }
    };
    (@declare $(#[$meta:meta])* $visibility:vis enum $name:ident {
        $($(#[$doc:meta])* $variant:ident = $text:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $visibility enum $name {
            $($(#[$doc])* $variant,)*
        }

        #[allow(dead_code, reason = "some enums are only read, and some only written")]
        impl $name {
            pub(crate) fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            #[allow(non_upper_case_globals)]
            pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
                $(const $variant: &[u8] = $text.as_bytes();)*
                match word {
                    $($variant => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

pub(crate) use keyword_enum;
