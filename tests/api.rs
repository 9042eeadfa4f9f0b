//! The traits that users of the library rely on. A broken promise fails to compile.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;

use fnspec::view;

const fn is_shareable<T: Send + Sync + Debug>() {}
const fn is_error<T: Error + Send + Sync + 'static>() {}
const fn is_handle<T: Copy + Eq + Hash + Display + Debug + Send + Sync>() {}

const _: () = {
    is_shareable::<fnspec::Module>();
    is_shareable::<fnspec::Options>();
    is_shareable::<fnspec::Report>();
    is_shareable::<fnspec::Limits>();
    is_shareable::<fnspec::Entry>();
    is_shareable::<fnspec::Run>();
    is_shareable::<fnspec::CheckOptions>();
    is_shareable::<fnspec::Verdict>();
    is_shareable::<view::View>();

    is_error::<fnspec::InputError>();
    is_error::<fnspec::OptimizeError>();
    is_error::<fnspec::UnknownPass>();
    is_error::<fnspec::HostError>();
    is_error::<fnspec::build::BuildError>();

    is_handle::<view::Global>();
    is_handle::<view::Function>();
    is_handle::<view::Variable>();
    is_handle::<view::Parameter>();
    is_handle::<view::Block>();
    is_handle::<view::Instruction>();
    is_handle::<view::Call>();
    is_handle::<view::Value>();
    is_handle::<view::Constant>();
    is_handle::<view::Type>();
};
