//! Keeps in the link what only deleted code referred to.
//!
//! A reference brings in a member of an archive or an `--as-needed` library, and so its constructors. The
//! module loses references that the objects of its sources would have had. Which those are, only compiling a
//! source by itself tells, since clang deletes code too. That is done only where it could matter.

use itertools::Itertools;

use super::super::error::JobError;
use super::super::execute::Executor;
use super::super::job::ToolCall;
use super::symbols::{Name, Names, Symbols};

pub struct Retained {
    /// Makes the object of a source.
    pub(super) generate: ToolCall,
    pub(super) sources: Vec<MergedSource>,
    /// What each input that is linked on demand defines. `None` if the linker has not said.
    pub(super) on_demand: Option<Vec<Names>>,
}

pub(super) struct MergedSource {
    pub module: Vec<u8>,
    /// Those that no source defines.
    pub imports: Names,
}

impl Retained {
    /// C that has the references which `object` lacks, or nothing.
    pub fn lost_references(&self, object: &[u8], executor: &Executor<'_>) -> Result<String, JobError> {
        let Some(kept) = Symbols::of_object(object) else { return Ok(String::new()) };
        let is_unreferenced = |input: &&Names| input.is_disjoint(&kept.imports);
        let at_stake =
            self.on_demand.as_ref().map(|inputs| inputs.iter().filter(is_unreferenced).collect_vec());
        let matters = |name: &&Name| {
            !kept.has(name)
                && at_stake.as_ref().is_none_or(|inputs| inputs.iter().any(|it| it.contains(*name)))
        };
        let mut code = String::new();
        for source in &self.sources {
            let lost = source.imports.iter().filter(matters).collect_vec();
            if lost.is_empty() {
                continue;
            }
            let alone = executor.reuse_or_call(&self.generate, &[&source.module])?.product;
            let alone = Symbols::of_object(&alone).unwrap_or_default();
            for name in lost.into_iter().filter(|name| alone.imports.contains(*name) && is_plain(name)) {
                let text = name.escape_ascii();
                code += &format!("__asm__(\".globl {text}\");\n");
                if alone.thread_locals.contains(name) {
                    code += &format!("__asm__(\".type {text}, STT_TLS\");\n");
                }
            }
        }
        Ok(code)
    }
}

fn is_plain(name: &Name) -> bool {
    name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte))
}
