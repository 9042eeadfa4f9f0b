//! Source locations, as the debug information that LLVM and `explain` read.

use ahash::AHashMap;

use super::error::{Built, check_name, require};
use super::module::{State, push_text};
use super::{BuildErrorKind, FunctionBuilder};
use crate::analysis::named_metadata;
use crate::ir::{Attachment, Metadata, NodeId};
use crate::text::spell_name;

/// The nodes that all functions share.
#[derive(Debug, Default)]
pub(super) struct Sources {
    unit: Option<NodeId>,
    files: AHashMap<String, NodeId>,
}

/// Where a function under construction is.
#[derive(Debug, Default)]
pub(super) struct Scope {
    /// Its own node, and that of its file.
    subprogram: Option<[NodeId; 2]>,
    /// For the instructions that come next.
    pub(super) location: Option<Metadata>,
}

impl FunctionBuilder<'_> {
    /// Says where in the source the next instructions come from. Lines and columns start at 1, and 0 is unknown.
    ///
    /// The first place is also that of the function, and of the instructions before it.
    #[track_caller]
    pub fn set_location(&mut self, file: &str, line: u32, column: u16) {
        self.attempt(|state, draft| {
            check_name(file, "a file")?;
            let file = state.file(file)?;
            let is_first = draft.scope.subprogram.is_none();
            if is_first {
                let (unit, name) = (state.unit(file)?.0, quoted(state.context().name_of(draft.function)));
                let node = state.add_node(format!(
                    "distinct !DISubprogram(name: {name}, scope: !{0}, file: !{0}, line: {line}, type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !{unit})",
                    file.0
                ))?;
                let context = &mut state.module.context;
                let own = Attachment { kind: context.symbols.intern(b"dbg"), node: Metadata::Node(node) };
                let others = context.metadata.attachments(context[draft.function].attachments);
                context.global_mut(draft.function).attachments = context.metadata.intern_attachments(&[others, &[own]].concat());
                draft.scope.subprogram = Some([node, file]);
            }
            let scope = match draft.scope.subprogram.expect("it was just set") {
                [subprogram, own] if own == file => subprogram,
                [subprogram, _] => state.add_node(format!("!DILexicalBlockFile(scope: !{}, file: !{}, discriminator: 0)", subprogram.0, file.0))?,
            };
            let location = state.add_node(format!("!DILocation(line: {line}, column: {column}, scope: !{})", scope.0))?;
            draft.scope.location = Some(Metadata::Node(location));
            // LLVM needs a location on each call in such a function.
            for inst in Vec::from_iter(draft.body.insts().map(|(id, _)| id).take_while(|_| is_first)) {
                draft.body.inst_mut(inst).location = draft.scope.location;
            }
            Ok(())
        })
    }
}

impl State {
    fn add_node(&mut self, text: String) -> Built<NodeId> {
        let node = self
            .context()
            .metadata
            .upcoming(0)
            .ok_or_else(|| BuildErrorKind::InvalidName.because("metadata has run out of numbers"))?;
        self.module.context.metadata.add(text.into_bytes().into());
        Ok(node)
    }

    fn file(&mut self, name: &str) -> Built<NodeId> {
        if !self.sources.files.contains_key(name) {
            let node =
                self.add_node(format!("!DIFile(filename: {}, directory: \"\")", quoted(name.as_bytes())))?;
            self.sources.files.insert(name.to_owned(), node);
        }
        Ok(self.sources.files[name])
    }

    fn unit(&mut self, file: NodeId) -> Built<NodeId> {
        const VERSION: &str = "Debug Info Version";
        if let Some(unit) = self.sources.unit {
            return Ok(unit);
        }
        let unit = self.add_node(format!(
            "distinct !DICompileUnit(language: DW_LANG_C99, file: !{}, emissionKind: LineTablesOnly)",
            file.0
        ))?;
        let flags = named_metadata(&self.module, "!llvm.module.flags");
        let mut flags = flags.iter().map(|flag| flag.resolve(self.context()).members().skip(1));
        let version = flags.find_map(|mut it| {
            it.next().filter(|key| key.is_string(VERSION)).and_then(|_| it.next()?.count())
        });
        require!(
            version.is_none_or(|it| it == 3),
            InvalidTarget,
            "the module has debug information of another version than 3"
        );
        // LLVM joins the lists of one name.
        push_text(&mut self.module, &format!("\n!llvm.dbg.cu = !{{!{}}}\n", unit.0));
        if version.is_none() {
            let flag = self.add_node(format!("!{{i32 2, !\"{VERSION}\", i32 3}}"))?;
            push_text(&mut self.module, &format!("!llvm.module.flags = !{{!{}}}\n", flag.0));
        }
        Ok(*self.sources.unit.insert(unit))
    }
}

fn quoted(text: &[u8]) -> String {
    let spelled = String::from_utf8_lossy(&spell_name(b'@', text)[1..]).into_owned();
    if spelled.starts_with('"') { spelled } else { format!("\"{spelled}\"") }
}
