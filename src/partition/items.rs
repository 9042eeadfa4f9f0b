//! The top-level items of a module's text, and which others each names.

use std::borrow::Cow;

use ahash::AHashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use crate::ir::{GlobalId, Module, Name, NodeId};
use crate::support::Table;
use crate::text::lexer::{Lexer, Token, TokenKind};
use crate::text::metadata::Node;
use crate::text::{Part, PartKind, top_level_items};

/// A position among the items.
pub(super) type ItemId = usize;

pub(super) struct Items<'a> {
    pub(super) module: &'a Module,
    parts: Vec<Part>,
    /// The globals, in the order of the text.
    pub(super) globals: Vec<GlobalId>,
    pub(super) item_of: Table<GlobalId, ItemId>,
    pub(super) global_of: Vec<Option<GlobalId>>,
    /// In the order of their first mention.
    pub(super) references: Vec<SmallVec<[ItemId; 4]>>,
    types: AHashMap<Cow<'a, [u8]>, ItemId>,
    pub(super) comdats: AHashMap<Cow<'a, [u8]>, ItemId>,
    numbered: AHashMap<(Numbering, u32), ItemId>,
    /// By number. With debug information they are nearly all items, and too many for a hash map to be fast.
    nodes: Vec<NumberedNode>,
    /// A value may have the number of a type, so no mention of these can be told.
    pub(super) numbered_types: Vec<ItemId>,
}

struct NumberedNode {
    number: u32,
    item: ItemId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Numbering {
    Globals,
    Groups,
}

impl<'a> Items<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        let (context, source) = (&module.context, &module.context.source[..]);
        let (parts, globals) = (top_level_items(module), module.globals().collect_vec());
        let (types, comdats, numbered, nodes, numbered_types, references) = Default::default();
        let (item_of, global_of) = (context.global_table(0), vec![None; parts.len()]);
        let mut items = Self {
            module,
            parts,
            globals,
            item_of,
            global_of,
            references,
            types,
            comdats,
            numbered,
            nodes,
            numbered_types,
        };
        for &global in &items.globals {
            let item = items.parts.partition_point(|part| part.span.start <= context[global].offset) - 1;
            (items.item_of[global], items.global_of[item]) = (item, Some(global));
            if let Name::Number(number) = context[global].name {
                items.numbered.insert((Numbering::Globals, number), item);
            }
        }
        for (item, part) in items.parts.iter().enumerate() {
            let mut tokens = Lexer::at(source, part.span.start);
            let first = tokens.next_token();
            let number = |token: Token| token.number(source).expect("the text was read before");
            match (part.kind, first.kind) {
                (PartKind::Type, TokenKind::LocalNumber) => items.numbered_types.push(item),
                (PartKind::Type, _) => _ = items.types.insert(first.content(source), item),
                (PartKind::Comdat, _) => _ = items.comdats.insert(first.content(source), item),
                (PartKind::Node, _) => items.nodes.push(NumberedNode { number: number(first), item }),
                (PartKind::AttributeGroup, _) => {
                    items.numbered.insert((Numbering::Groups, number(tokens.next_token())), item);
                }
                _ => {}
            }
        }
        items.nodes.sort_unstable_by_key(|node| node.number);
        let named = |last_user: &mut Vec<ItemId>, item| {
            let is_new =
                |&named: &ItemId| named != item && std::mem::replace(&mut last_user[named], item) != item;
            items.named_in(items.text(item)).filter(is_new).collect()
        };
        let (count, work) = (items.parts.len(), items.work());
        items.references =
            module.workers.map_with((0..count).collect(), work, || vec![ItemId::MAX; count], named);
        items
    }

    /// In instructions, roughly.
    pub(super) fn work(&self) -> usize {
        self.module.context.source.len() / 64
    }

    pub(super) fn node(&self, NodeId(number): NodeId) -> Option<ItemId> {
        let searched = || Some(&self.nodes[self.nodes.binary_search_by_key(&number, |it| it.number).ok()?]);
        self.nodes.get(number as usize).filter(|it| it.number == number).or_else(searched).map(|it| it.item)
    }

    pub(super) fn kind(&self, item: ItemId) -> PartKind {
        self.parts[item].kind
    }

    pub(super) fn of_kind(&self, kind: PartKind) -> impl Iterator<Item = ItemId> {
        self.parts.iter().positions(move |part| part.kind == kind)
    }

    pub(super) fn text(&self, item: ItemId) -> &'a [u8] {
        &self.module.context.source[self.parts[item].span.range()]
    }

    /// What follows the `=` of a node.
    pub(super) fn value_of(&self, item: ItemId) -> Node<'a> {
        let text = self.text(item);
        Node::new(memchr::memchr(b'=', text).map_or(text, |at| text[at + 1..].trim_ascii_start()))
    }

    /// The globals that a global's text names, not counting those in its metadata.
    pub(super) fn globals_used_by(&self, global: GlobalId) -> impl Iterator<Item = GlobalId> {
        self.references[self.item_of[global]].iter().filter_map(|&item| self.global_of[item])
    }

    pub(super) fn named_in(&self, text: &[u8]) -> impl Iterator<Item = ItemId> {
        Lexer::new(text).filter_map(|token| self.resolve(token, text))
    }

    /// A value or a block that has the name of a struct counts as that struct.
    pub(super) fn resolve(&self, token: Token, text: &[u8]) -> Option<ItemId> {
        let numbered = |numbering| self.numbered.get(&(numbering, token.number(text)?)).copied();
        match token.kind {
            TokenKind::GlobalName => {
                Some(self.item_of[self.module.context.global_named(&token.content(text))?])
            }
            TokenKind::LocalName => self.type_named(&token.content(text)),
            TokenKind::GlobalNumber => numbered(Numbering::Globals),
            TokenKind::AttributeGroup => numbered(Numbering::Groups),
            TokenKind::MetadataNumber => self.node(NodeId(token.number(text)?)),
            _ => None,
        }
    }

    pub(super) fn type_named(&self, name: &[u8]) -> Option<ItemId> {
        self.types.get(name).copied()
    }
}
