//! The order in which a module is read, and the steps that need all of it.

use ahash::AHashMap;
use itertools::Itertools;

use super::cursor::{Parser, quote};
use super::definitions::{self, redefined, split_definition};
use super::global::{Head, Rest};
use super::metadata::enables_interposition;
use super::outline::{Part, PartKind, bracket_of_node, outline};
use super::scope::{Key, Mentions, NamedGlobal, Numbering, Scope};
use super::{Parsed, fault, tiling};
use crate::ir::{
    Attrs, BlockId, Body, ConstKind, Context, Function, Global, GlobalId, GlobalKind, LocalName, Module,
    NodeId, Span, Type,
};
use crate::text::lexer::{Lexer, Token, TokenKind, unescape};

/// Turns a length of text into the instructions that [`Workers`](crate::support::Workers) count.
const BYTES_PER_INST: usize = 50;

/// The head of a global takes as long to read as this many instructions.
const HEAD_INSTS: usize = 4;

/// Nodes are too small to be jobs of their own.
const NODES_PER_JOB: usize = 512;

pub(super) fn read(source: &[u8], module: &mut Module) -> Parsed<()> {
    let parts = outline(source, &module.workers)?;
    let scope = definitions::read(source, &parts, &mut module.context)?;
    module.context.settle();
    let mut reader = Reader { source, module, scope };
    let (ids, rests): (Vec<_>, Vec<_>) = reader.read_heads(&parts)?.into_iter().unzip();
    reader.module.context.settle();
    let mentions = reader.read_contents(&parts, &ids, &rests)?;
    reader.apply(&mentions)?;
    module.context.settle();
    module.items = tiling::items(source, &parts, &ids);
    module.context.semantic_interposition = has_semantic_interposition(source, &parts, &module.context);
    Ok(())
}

struct Reader<'a, 'm> {
    source: &'a [u8],
    module: &'m mut Module,
    scope: Scope<'a>,
}

#[derive(Clone, Copy)]
enum Job<'a> {
    Global(GlobalId, &'a Rest),
    Nodes(&'a [Part]),
}

impl Job<'_> {
    /// In instructions.
    fn size(&self) -> usize {
        match self {
            Self::Global(_, rest) => 1 + rest.span.range().len() / BYTES_PER_INST,
            Self::Nodes(nodes) => nodes.len(),
        }
    }
}

struct Done {
    global: Option<(GlobalId, Global, Option<Body>)>,
    mentions: Mentions,
}

impl<'a> Reader<'a, '_> {
    /// Runs `job` on each item in parallel, and fails with the first fault in their order.
    fn in_parallel<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        size: impl Fn(&T) -> usize,
        job: impl Fn(&mut Parser, T) -> Parsed<R> + Sync,
    ) -> Parsed<Vec<R>> {
        let parser = || Parser::new(self.source, &self.module.context, &self.scope);
        self.module.workers.map_sized(items, size, parser, job).into_iter().collect()
    }

    fn read_heads(&mut self, parts: &[Part]) -> Parsed<Vec<(GlobalId, Rest)>> {
        let spans =
            parts.iter().filter(|part| part.kind == PartKind::Global).map(|part| part.span).collect_vec();
        let count = spans.len();
        let heads =
            self.in_parallel(spans, |_| HEAD_INSTS, |parser, span| parser.start_of(span, Parser::head))?;
        self.scope.globals.reserve(count);
        let mut numbering = Numbering::default();
        let add = |Head { global, name, address_type, rest }| {
            let key = numbering.define(Some(Key::of(self.source, name)?), '@', name.start)?;
            if self.scope.globals.contains_key(&key) {
                return Err(redefined(self.source, name));
            }
            Ok((self.add_global(key, address_type, global), rest))
        };
        heads.into_iter().map(add).collect()
    }

    fn add_global(&mut self, key: Key<'a>, ty: Type, global: Global) -> GlobalId {
        let context = &mut self.module.context;
        let name = key.intern(&context.symbols);
        // A debug intrinsic is called by name, not through an operand.
        let named_by_text = matches!(&key, Key::Text(name) if name.starts_with(b"llvm.dbg."));
        let id = context.add_global(|constants, id| {
            let address = constants.intern(ty, ConstKind::Global(id));
            Global { name, address, named_by_text, ..global }
        });
        self.scope.globals.insert(key, NamedGlobal { id, address: context[id].address, ty });
        id
    }

    /// Reads initializers, bodies and metadata.
    fn read_contents(&mut self, parts: &[Part], ids: &[GlobalId], rests: &[Rest]) -> Parsed<Vec<Mentions>> {
        let mut globals = ids.iter().zip(rests).map(|(&id, rest)| Job::Global(id, rest));
        let mut jobs = Vec::new();
        for run in parts.chunk_by(|a, b| a.kind == b.kind) {
            match run[0].kind {
                PartKind::Global => jobs.extend(globals.by_ref().take(run.len())),
                PartKind::Node | PartKind::NamedMetadata => {
                    jobs.extend(run.chunks(NODES_PER_JOB).map(Job::Nodes))
                }
                _ => {}
            }
        }
        let mut mentions = Vec::new();
        // A second round reads the bodies that call undeclared intrinsics, once those are declared.
        while !jobs.is_empty() {
            let results = self.in_parallel(jobs.clone(), Job::size, run_job)?;
            for (job, done) in std::mem::take(&mut jobs).into_iter().zip(results) {
                if !done.mentions.intrinsics.is_empty() {
                    done.mentions.intrinsics.iter().for_each(|&(name, ty)| self.declare_intrinsic(name, ty));
                    jobs.push(job);
                    continue;
                }
                if let Some((id, global, body)) = done.global {
                    *self.module.context.global_mut(id) = global;
                    self.module.bodies.extend(body.map(|body| (id, body)));
                }
                if !done.mentions.globals.is_empty() || !done.mentions.blocks.is_empty() {
                    mentions.push(done.mentions);
                }
            }
        }
        Ok(mentions)
    }

    /// The declaration has no item, so it is never printed.
    fn declare_intrinsic(&mut self, name: Token, function_type: Type) {
        let (key, context) = (Key::Text(name.content(self.source)), &self.module.context);
        if self.scope.globals.contains_key(&key) {
            return;
        }
        let params = &context.types.function(function_type).expect("a call has a function type").params;
        let kind = GlobalKind::Function(Function::plain(vec![Attrs::NONE; params.len()].into()));
        let global = Global::plain(context.symbols.intern(name.text(self.source)), function_type, kind);
        let ty = context.pointer_to(function_type, context.layout.program_address_space);
        self.add_global(key, ty, Global { offset: name.start, ..global });
    }

    fn apply(&mut self, mentions: &[Mentions]) -> Parsed<()> {
        let Module { context, bodies, .. } = &mut *self.module;
        for &id in mentions.iter().flat_map(|mentions| &mentions.globals) {
            let source = context[id].source;
            let global = context.global_mut(id);
            (global.named_by_text, global.source) = (true, source);
        }
        let mut tables = AHashMap::new();
        let mut taken = Vec::new();
        for &(function, label) in mentions.iter().flat_map(|mentions| &mentions.blocks) {
            let table = tables.entry(function).or_insert_with(|| bodies.get(function).map(blocks_by_name));
            let key = Key::of(self.source, label)?;
            let Some(&block) = table.as_ref().and_then(|table| table.get(&key)) else {
                let function = quote(context.symbols.get(context[function].spelling));
                let cause = format!("{} is not a block of {function}", quote(label.text(self.source)));
                return Err(fault(label.start, cause));
            };
            taken.push((function, block));
        }
        drop(tables);
        for (function, block) in taken {
            let body = &mut bodies[function];
            let source = body.source();
            body.block_mut(block).address_taken = true;
            body.set_source(source);
        }
        Ok(())
    }
}

fn run_job(parser: &mut Parser, job: Job) -> Parsed<Done> {
    match job {
        Job::Global(id, rest) => {
            let mut global = parser.context[id].clone();
            let body = parser.all_of(rest.span, |parser| parser.rest(&mut global, rest))?;
            Ok(Done { global: Some((id, global, body)), mentions: std::mem::take(&mut parser.mentions) })
        }
        Job::Nodes(nodes) => {
            let mut mentions = Mentions::default();
            for node in nodes {
                match bracket_of_node(parser.whole_source, node.span.start) {
                    Some(bracket) => {
                        parser.all_of(Span { start: bracket.start, ..node.span }, Parser::skip_node)?
                    }
                    None => parser.all_of(node.span, Parser::node_definition)?,
                }
                mentions.globals.append(&mut parser.mentions.globals);
                mentions.blocks.append(&mut parser.mentions.blocks);
            }
            Ok(Done { global: None, mentions })
        }
    }
}

fn blocks_by_name(body: &Body) -> AHashMap<Key<'_>, BlockId> {
    let key = |block: BlockId| match body[block].name {
        LocalName::Text(spelling) => match body.spelling(spelling) {
            [b'"', quoted @ .., b'"'] => Key::Text(unescape(quoted)),
            bare => Key::Text(bare.into()),
        },
        LocalName::Number(number) => Key::Number(number),
        LocalName::None => unreachable!("a block of the input has a name or a number"),
    };
    body.blocks().iter().map(|&block| (key(block), block)).collect()
}

fn has_semantic_interposition(source: &[u8], parts: &[Part], context: &Context) -> bool {
    let named = parts.iter().filter(|part| part.kind == PartKind::NamedMetadata);
    named
        .map(|part| split_definition(source, part.span))
        .filter(|(name, _)| name.text(source) == b"!llvm.module.flags")
        .flat_map(|(_, list)| Lexer::at(&source[..list.end as usize], list.start))
        .filter(|token| token.kind == TokenKind::MetadataNumber)
        .filter_map(|flag| context.metadata.text(NodeId(flag.number(source)?), source))
        .any(enables_interposition)
}
