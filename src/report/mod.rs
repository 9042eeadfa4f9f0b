//! Views of a [`Report`](crate::Report): text, JSON, HTML and remarks. All are drawn from one `Document`.

mod causes;
mod compose;
mod deferred;
mod document;
#[cfg(feature = "reports")]
mod html;
#[cfg(feature = "reports")]
mod json;
#[cfg(feature = "reports")]
mod remarks;
mod text;
mod wording;
