//! Copies a module, and links two. Both go through text, which is how a module carries much of itself.

mod rewriting;
mod symbols;

use itertools::Itertools;

use self::rewriting::Rewriting;
use crate::analysis::named_metadata;
use crate::ir::{Const, ConstKind, Linkage, Module, PointerStyle};
use crate::rewrite;
use crate::text::InputError;

/// Why two modules cannot be linked. Both are then unchanged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// Both define this symbol, and neither may give way.
    #[error("both modules define `@{}`", .0.escape_debug())]
    DefinedTwice(String),
    /// One has this symbol as a function and the other as a variable, or they disagree on it in another way.
    #[error("the modules disagree on what `@{}` is", .0.escape_debug())]
    Mismatch(String),
    /// They differ in this: their triple, their data layout, their style of pointers, a numbered type or a module flag.
    #[error("the modules differ in {0}")]
    Incompatible(String),
    /// One of them is not valid, or the two together would not be.
    #[error(transparent)]
    Invalid(#[from] InputError),
}

/// The copy prints the same, and a report on it has the lines of that text.
impl Clone for Module {
    fn clone(&self) -> Self {
        let mut copy =
            Self::parse_with_threads(self.to_bytes(), self.workers.threads()).expect("a module reads back");
        copy.context.semantic_interposition = self.context.semantic_interposition;
        (copy.verified, copy.requested) = (self.verified.clone(), self.requested.clone());
        copy
    }
}

impl Module {
    /// Adds the contents of another module, as a linker would.
    ///
    /// A definition takes the place of a declaration, and a strong one that of a weak one. Internal symbols and structs get
    /// a suffix where their names clash. A module with no target, or an empty or unknown one, takes the other's.
    /// The vendors `pc` and `unknown` count as one.
    ///
    /// ```
    /// let mut program = fnspec::Module::parse("declare i32 @one()\ndefine i32 @main() {\n  %r = call i32 @one()\n  ret i32 %r\n}\n")?;
    /// program.link(&fnspec::Module::parse("define i32 @one() {\n  ret i32 1\n}\n")?)?;
    /// assert!(!program.to_string().contains("declare"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn link(&mut self, other: &Self) -> Result<(), LinkError> {
        self.verify_once()?;
        other.verify_once()?;
        // Each then has all of its text as its source.
        let modules = [self.clone(), other.clone()];
        let is_opaque = |module: &Self| {
            module.context.pointer_style == PointerStyle::Opaque
                && memchr::memmem::find(&module.context.source, b"ptr").is_some()
        };
        if modules.iter().any(is_opaque)
            && modules.iter().any(|it| it.context.pointer_style == PointerStyle::Typed)
        {
            return Err(LinkError::Incompatible("their style of pointers, typed or opaque".into()));
        }
        let mut rewritings = modules.each_ref().map(Rewriting::new);
        let appended = symbols::resolve(&modules, &mut rewritings)?;
        drop_repeated_flags(&modules, &mut rewritings[1])?;
        // The old name of an internal function now stands for the other module's.
        let mut requested = self.requested.clone();
        requested.retain(|_, it| !it.functions.iter().any(|name| rewritings[0].renames(name)));
        let mut linked = Self::parse_with_threads(rewriting::join(rewritings)?, self.workers.threads())?;
        for [list, more] in appended {
            append(&mut linked, &list, &more)?;
        }
        linked.verify()?;
        *self = Self { requested, ..linked };
        Ok(())
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut text = Vec::new();
        self.write(&mut text).expect("a vector takes any write");
        text
    }
}

/// A flag is its behaviour, its key and its value. Behaviour 1 makes a difference an error; else the first module's stands.
fn drop_repeated_flags(modules: &[Module; 2], second: &mut Rewriting<'_>) -> Result<(), LinkError> {
    let [ours, theirs] = modules.each_ref().map(|module| {
        let flags = named_metadata(module, "!llvm.module.flags").into_iter();
        let flags = flags.filter_map(|flag| {
            let [behaviour, key, value] = flag.resolve(&module.context).members().next_array()?;
            Some((
                flag.node_id()?,
                key.metadata_string()?,
                value.count().filter(|_| behaviour.count() == Some(1)),
            ))
        });
        flags.collect_vec()
    });
    for (node, key, strict) in theirs {
        match ours.iter().find(|(_, own, _)| *own == key) {
            Some((_, _, own)) if own.zip(strict).is_some_and(|(a, b)| a != b) => {
                return Err(LinkError::Incompatible(format!("the module flag `{}`", key.escape_ascii())));
            }
            Some(_) => second.drop_flag(node),
            None => {}
        }
    }
    Ok(())
}

/// Moves the members of the array `more` to the end of `list`.
fn append(module: &mut Module, list: &[u8], more: &[u8]) -> Result<(), LinkError> {
    let context = &module.context;
    let [first, second] = [list, more].map(|name| context.global_named(name).expect("both arrays were kept"));
    let members = [first, second].into_iter().filter_map(|it| context[it].as_variable()?.initializer);
    let is_listed = |&it: &Const| {
        matches!(context.constants.kind(it), ConstKind::Aggregate(_))
            || context.types.member_count(context.constants.ty(it)) == Some(0)
    };
    let element = |it| context.types.member(context[it].value_type, 0);
    let all = members.clone().flat_map(|it| context.constants.parts(it)).copied().collect_vec();
    match element(first).or(element(second)) {
        Some(ty)
            if members.clone().all(|it| is_listed(&it))
                && all.iter().all(|&it| context.constants.ty(it) == ty) =>
        {
            rewrite::define_array(module, list, Linkage::Appending, ty, all);
        }
        None => {}
        Some(_) => return Err(LinkError::Mismatch(String::from_utf8_lossy(list).into())),
    }
    module.retain_globals(|global| global != second);
    Ok(())
}
