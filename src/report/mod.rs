//! Views of a [`Report`](crate::Report): text, JSON and HTML. All three are drawn from one `Document`.

mod causes;
mod compose;
mod deferred;
mod document;
#[cfg(feature = "reports")]
mod html;
#[cfg(feature = "reports")]
mod json;
mod text;
mod wording;
