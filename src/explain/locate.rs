//! Where code is: its line in the input, and its place in the source if there is debug information.

use ahash::AHashMap;

use crate::cost::limits;
use crate::ir::{Body, Context, DebugArg, GlobalId, Inst, LocalName, Metadata, Module, NodeId, Op};
use crate::specialize::{Location, SourceLocation};
use crate::support::{Cache, SharedString};
use crate::text::metadata::Node;

#[derive(Debug)]
pub(super) struct Locator {
    line_ends: Vec<u32>,
    /// The debug location of each call and load in the input, by its offset.
    sites: AHashMap<u32, Metadata>,
    /// The file of each numbered scope, whose text may hold long names, and the name of each numbered file.
    files: Cache<NodeId, Option<SharedString>>,
}

impl Locator {
    pub(super) fn new(module: &Module) -> Self {
        let insts = module.bodies.values().flat_map(Body::insts).map(|(_, inst)| inst);
        Self {
            line_ends: memchr::memchr_iter(b'\n', &module.context.source).map(|end| end as u32).collect(),
            sites: insts
                .filter(|inst| matches!(inst.op, Op::Call(_) | Op::Load(_)))
                .filter_map(|inst| Some((inst.offset, inst.location?)))
                .collect(),
            files: Cache::default(),
        }
    }

    fn locate(&self, context: &Context, offset: Option<u32>, debug: Option<Metadata>) -> Location {
        Location {
            line: offset.map(|offset| self.line_ends.partition_point(|&end| end < offset) as u32 + 1),
            source: debug.and_then(|debug| self.source_location(context, Node::of(context, debug))),
        }
    }

    pub(super) fn inst(&self, context: &Context, inst: &Inst) -> Location {
        self.locate(context, Some(inst.offset).filter(|&offset| offset > 0), inst.location)
    }

    pub(super) fn site_at(&self, context: &Context, offset: u32) -> Location {
        self.locate(context, Some(offset).filter(|&offset| offset > 0), self.sites.get(&offset).copied())
    }

    pub(super) fn function(&self, context: &Context, function: GlobalId) -> Location {
        let global = &context[function];
        // 0 is a place only if the text starts with `define` or `declare`. That of a built module never does.
        let offset = Some(global.offset).filter(|&offset| offset > 0 || context.source.starts_with(b"de"));
        self.locate(context, offset, context.attachment(global.attachments, "dbg"))
    }

    /// Of a `DILocation` or a `DISubprogram`. Line 0 means that the code has no place.
    fn source_location(&self, context: &Context, node: Node<'_>) -> Option<SourceLocation> {
        Some(SourceLocation {
            file: self.file_of(context, node, limits::SCOPE_DEPTH.count())?,
            line: node.field("line")?.number().filter(|&line| line > 0)?,
            column: node.field("column").and_then(Node::number).filter(|&column| column > 0),
        })
    }

    /// The name of a `DIFile`, or of the one that a node's scopes lead to within `depth` steps.
    fn file_of(&self, context: &Context, node: Node<'_>, depth: usize) -> Option<SharedString> {
        if let Some(name) = node.field("filename") {
            return name.string().map(SharedString::from);
        }
        let (outer, depth) = (node.field("file").or_else(|| node.field("scope"))?, depth.checked_sub(1)?);
        let find = || self.file_of(context, outer.resolve(context), depth);
        outer.node_id().map_or_else(find, |id| self.files.get(id, find))
    }
}

pub(super) fn parameter_names(context: &Context, function: GlobalId, body: &Body) -> Vec<Option<String>> {
    let in_ir = body.params().iter().map(|param| match param.name {
        LocalName::Text(name) => Some(format!("%{}", String::from_utf8_lossy(body.spelling(name)))),
        _ => None,
    });
    let mut names: Vec<_> = in_ir.collect();
    let Some(Metadata::Node(subprogram)) = context.attachment(context[function].attachments, "dbg") else {
        return names;
    };
    let variables = body.insts_in(body.entry()).filter_map(|(_, inst)| match &inst.op {
        Op::Debug(debug) => match *debug.args.get(1)? {
            DebugArg::Metadata(variable) => Some(Node::of(context, variable)),
            _ => None,
        },
        _ => None,
    });
    let own =
        variables.filter(|it| it.field("scope").is_some_and(|scope| scope.references().eq([subprogram])));
    let named =
        own.filter_map(|it| Some((it.field("arg")?.number()?, it.field("name").and_then(Node::string))));
    let by_number: std::collections::BTreeMap<_, _> = named.collect();
    // The ABI may split, drop or add parameters, and then the numbers do not match the positions.
    if by_number.keys().copied().eq(1..=names.len() as u32) {
        for (name, in_source) in names.iter_mut().zip(by_number.into_values()) {
            *name = in_source.or(name.take());
        }
    }
    names
}
