//! Metadata. It stays text until a pass asks about a node.

use std::collections::BTreeMap;

use ahash::AHashMap;

use super::{Span, Symbol};
use crate::support::Interner;

/// The `N` of `!N`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NodeId(pub(crate) u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Metadata {
    Node(NodeId),
    /// A node or string written in place, such as `!DIExpression()` or `!{}`, with its `!`.
    Inline(Symbol),
}

/// `!kind !node` on an instruction or a global.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Attachment {
    /// As written, without the `!`.
    pub(crate) kind: Symbol,
    pub(crate) node: Metadata,
}

/// An interned list of attachments.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(crate) struct Attachments(u32);

impl Attachments {
    pub(crate) const NONE: Self = Self(0);

    /// For a table whose order never shows.
    pub(crate) fn id(self) -> u32 {
        self.0
    }
}

/// The numbered nodes of a module, and its lists of attachments.
#[derive(Debug)]
pub(crate) struct MetadataTable {
    /// What follows `!N =` for the nodes of the input with low numbers; empty where there is no node.
    dense: Vec<Span>,
    /// The same for the others.
    sparse: AHashMap<NodeId, Span>,
    /// The nodes of the input that passes changed, by where their old text starts.
    replaced: BTreeMap<u32, (Span, Box<[u8]>)>,
    /// Nodes that passes made, numbered from `first_added`.
    added: Vec<Box<[u8]>>,
    first_added: u64,
    attachments: Interner<Box<[Attachment]>>,
}

impl Default for MetadataTable {
    fn default() -> Self {
        let attachments = Interner::default();
        assert_eq!(attachments.intern_slice(&[]), Attachments::NONE.0, "the empty list is interned first");
        Self {
            dense: Vec::new(),
            sparse: AHashMap::new(),
            replaced: BTreeMap::new(),
            added: Vec::new(),
            first_added: 0,
            attachments,
        }
    }
}

impl MetadataTable {
    /// Says how many nodes the input has, before any is defined.
    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.dense = vec![Span::default(); nodes + nodes / 8];
    }

    /// Records a node of the input. Returns false if the number is taken.
    pub(crate) fn define(&mut self, id: NodeId, text: Span) -> bool {
        self.first_added = self.first_added.max(u64::from(id.0) + 1);
        match self.dense.get_mut(id.0 as usize) {
            Some(span) => std::mem::replace(span, text) == Span::default(),
            None => self.sparse.insert(id, text).is_none(),
        }
    }

    fn parsed(&self, id: NodeId) -> Option<Span> {
        let span = self.dense.get(id.0 as usize).or_else(|| self.sparse.get(&id));
        span.copied().filter(|&span| span != Span::default())
    }

    pub(crate) fn is_defined(&self, id: NodeId) -> bool {
        self.parsed(id).is_some()
    }

    /// The number of the node that will be added after `later` others, if numbers have not run out.
    pub(crate) fn upcoming(&self, later: usize) -> Option<NodeId> {
        u32::try_from(self.first_added + (self.added.len() + later) as u64).ok().map(NodeId)
    }

    /// Adds a node under the number `self.upcoming(0)`.
    pub(crate) fn add(&mut self, text: Box<[u8]>) {
        self.added.push(text);
    }

    pub(crate) fn added(&self) -> impl Iterator<Item = (NodeId, &[u8])> {
        (self.first_added..).zip(&self.added).map(|(number, text)| (NodeId(number as u32), &**text))
    }

    pub(crate) fn text<'a>(&'a self, id: NodeId, source: &'a [u8]) -> Option<&'a [u8]> {
        match u64::from(id.0).checked_sub(self.first_added) {
            Some(index) => self.added.get(index as usize).map(|text| &**text),
            None => self
                .parsed(id)
                .map(|span| self.replaced.get(&span.start).map_or(&source[span.range()], |(_, text)| text)),
        }
    }

    /// Gives a node other text, for all who refer to it.
    pub(crate) fn replace(&mut self, id: NodeId, text: Box<[u8]>) {
        match self.parsed(id) {
            Some(span) => drop(self.replaced.insert(span.start, (span, text))),
            None => self.added[(u64::from(id.0) - self.first_added) as usize] = text,
        }
    }

    /// The old place and the new text of each replaced node in a part of the input, in order.
    pub(crate) fn replaced_in(&self, part: Span) -> impl Iterator<Item = (Span, &[u8])> {
        self.replaced.range(part.start..part.end).map(|(_, (span, text))| (*span, &**text))
    }

    pub(crate) fn intern_attachments(&self, list: &[Attachment]) -> Attachments {
        Attachments(self.attachments.intern_slice(list))
    }

    pub(super) fn settle(&mut self) {
        self.attachments.settle();
    }

    #[inline]
    pub(crate) fn attachments(&self, list: Attachments) -> &[Attachment] {
        self.attachments.get(list.0)
    }
}
