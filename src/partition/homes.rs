//! Chooses the partition of each definition.

use std::collections::{BTreeMap, VecDeque};

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::Origin;
use super::items::{ItemId, Items};
use crate::analysis::{named_in_assembly, named_in_strings};
use crate::ir::{GlobalId, GlobalKind, Linkage, Metadata};
use crate::support::Table;
use crate::text::lexer::{Lexer, TokenKind};

/// The position of an origin, or one past the last for the common partition.
pub(super) type Home = usize;

/// Each partition has its own of these, for its own definitions.
pub(super) const USED_LISTS: [&str; 2] = ["llvm.used", "llvm.compiler.used"];

pub(super) const CONSTRUCTOR_LISTS: [&str; 2] = ["llvm.global_ctors", "llvm.global_dtors"];

pub(super) struct Homes {
    /// Declarations and the [`USED_LISTS`] have none.
    pub(super) of: Table<GlobalId, Option<Home>>,
    pub(super) common: Home,
    /// Something other than the IR spells these, so they keep their names.
    pub(super) spelled: AHashSet<GlobalId>,
    /// The home of the variable that each `!dbg` attachment of one describes.
    pub(super) described: AHashMap<ItemId, Home>,
    /// For a compilation unit, the home that still has a function of its file.
    pub(super) units: AHashMap<ItemId, Home>,
}

/// The definitions that must share a home.
struct Ties {
    /// `None` stands for the common partition.
    neighbours: AHashMap<Option<GlobalId>, Vec<Option<GlobalId>>>,
}

impl Homes {
    pub(super) fn choose(items: &Items<'_>, origins: &[Origin]) -> Self {
        let (module, context) = (items.module, &items.module.context);
        let is_listed = |global| USED_LISTS.iter().any(|name| context.name_of(global) == name.as_bytes());
        let is_defined = |global: GlobalId| !context[global].is_declaration() && !is_listed(global);
        let definitions = items.globals.iter().copied().filter(|&it| is_defined(it)).collect_vec();
        let is_of_llvm = |&global: &GlobalId| context.name_of(global).starts_with(b"__llvm_");
        let in_assembly = AHashSet::from_iter(named_in_assembly(module));
        let mut spelled = in_assembly.clone();
        spelled.extend(
            named_in_strings(module).iter().copied().chain(definitions.iter().copied().filter(is_of_llvm)),
        );
        let ties = Ties::find(items, origins, &definitions, &spelled, &in_assembly);

        let (mut of, common, mut placed) = (context.global_table(None), origins.len(), VecDeque::new());
        let mut place = |first: Option<GlobalId>, home: Home, placed: &mut VecDeque<(GlobalId, Home)>| {
            let (mut pending, mut is_start) = (vec![first], true);
            while let Some(member) = pending.pop() {
                match member {
                    Some(global) if is_defined(global) && of[global].is_none() => {
                        of[global] = Some(home);
                        placed.push_back((global, home));
                    }
                    None if is_start => {}
                    _ => continue,
                }
                is_start = false;
                pending.extend(ties.neighbours.get(&member).into_iter().flatten());
            }
        };
        place(None, common, &mut placed);
        for (home, origin) in origins.iter().enumerate() {
            for global in origin.symbols.iter().filter_map(|name| context.global_named(name)) {
                place(Some(global), home, &mut placed);
            }
        }
        // A file's own code has the first claim on what it uses.
        placed.make_contiguous().sort_by_key(|&(_, home)| home);
        while let Some((user, home)) = placed.pop_front() {
            items.globals_used_by(user).for_each(|used| place(Some(used), home, &mut placed));
        }
        definitions.iter().for_each(|&rest| place(Some(rest), common, &mut placed));

        let mut described = AHashMap::new();
        for &variable in definitions.iter().filter(|&&it| context[it].as_variable().is_some()) {
            let nodes = attached(items, variable, "dbg");
            described.extend(nodes.filter_map(|node| Some((node, of[variable]?))));
        }
        let units = homes_of_units(items, origins, &of);
        Self { of, common, spelled, described, units }
    }

    /// The partitions that are needed, each with its definitions.
    pub(super) fn members(&self, items: &Items<'_>) -> Vec<(Home, Vec<GlobalId>)> {
        let mut members = BTreeMap::<_, Vec<_>>::new();
        for &global in &items.globals {
            self.of[global].into_iter().for_each(|home| members.entry(home).or_default().push(global));
        }
        if members.is_empty() || !items.module.context.module_asm.is_empty() {
            members.entry(self.common).or_default();
        }
        members.into_iter().collect()
    }
}

impl Ties {
    fn find(
        items: &Items<'_>,
        origins: &[Origin],
        definitions: &[GlobalId],
        spelled: &AHashSet<GlobalId>,
        in_assembly: &AHashSet<GlobalId>,
    ) -> Self {
        let (context, mut ties) = (&items.module.context, Self { neighbours: AHashMap::new() });
        // A declared name may be the assembler's own, or have a version that it gives.
        let is_only_for_one_object = |global: GlobalId| {
            (spelled.contains(&global) && context[global].linkage.is_local())
                || (in_assembly.contains(&global) && context[global].is_declaration())
        };
        // Assembly means the internal symbols of its own file, and must not find those of another.
        let named =
            origins.iter().enumerate().flat_map(|(home, it)| it.symbols.iter().map(move |name| (name, home)));
        let files: AHashMap<_, _> =
            named.rev().filter_map(|(name, home)| Some((context.global_named(name)?, home))).collect();
        let statics = spelled.iter().filter(|&&it| context[it].linkage.is_local());
        let with_statics: AHashSet<_> = statics.map(|it| files.get(it)).collect();
        let may_name_statics = |global| {
            let file = files.get(&global);
            with_statics.contains(&file)
                || with_statics.contains(&None)
                || file.is_none() && !with_statics.is_empty()
        };
        let mut comdats = AHashMap::new();
        for &global in definitions {
            let (header, text) = (&context[global], items.text(items.item_of[global]));
            let has_assembly = || {
                memchr::memmem::find(text, b" asm ").is_some()
                    && Lexer::new(text).any(|it| it.kind == TokenKind::Word && it.text(text) == b"asm")
            };
            // The linker keeps the order of constructors, and of a section's members, only within an object.
            if header.linkage == Linkage::Appending
                || (context.is_in_named_section(global) && header.as_function().is_none())
                || spelled.contains(&global)
                || items.globals_used_by(global).any(is_only_for_one_object)
                || ((!context.module_asm.is_empty() || may_name_statics(global)) && has_assembly())
            {
                ties.add(global, None);
            }
            let mut others = Vec::from_iter(header.comdat.map(|it| *comdats.entry(it).or_insert(global)));
            if matches!(header.kind, GlobalKind::Alias { .. } | GlobalKind::IFunc { .. }) {
                others.extend(items.globals_used_by(global));
            }
            // LLVM takes two declarations for two objects.
            others.extend(items.globals_used_by(global).filter(|&it| {
                matches!(context[it].kind, GlobalKind::Alias { .. })
                    && (context.types.function(context[it].value_type).is_none()
                        || context[it].unnamed_addr.is_none() && !is_only_called(items, global, it))
            }));
            let associated = attached(items, global, "associated").flat_map(|node| &items.references[node]);
            others.extend(associated.filter_map(|&item| items.global_of[item]));
            others.extend(owners_of_labels(items, text));
            others.into_iter().for_each(|other| ties.add(global, Some(other)));
        }
        ties
    }

    fn add(&mut self, global: GlobalId, other: Option<GlobalId>) {
        self.neighbours.entry(Some(global)).or_default().push(other);
        self.neighbours.entry(other).or_default().push(Some(global));
    }
}

fn homes_of_units(
    items: &Items<'_>,
    origins: &[Origin],
    of: &Table<GlobalId, Option<Home>>,
) -> AHashMap<ItemId, Home> {
    let (context, mut units) = (&items.module.context, AHashMap::new());
    for (home, origin) in origins.iter().enumerate() {
        let own = origin
            .symbols
            .iter()
            .filter_map(|name| context.global_named(name))
            .filter(|&it| of[it] == Some(home));
        let subprograms = own.flat_map(|global| attached(items, global, "dbg"));
        for unit in subprograms.filter_map(|it| items.node(items.value_of(it).field("unit")?.node_id()?)) {
            units.entry(unit).or_insert(home);
        }
    }
    units
}

fn is_only_called(items: &Items<'_>, user: GlobalId, callee: GlobalId) -> bool {
    let (text, item) = (items.text(items.item_of[user]), items.item_of[callee]);
    let mut pairs = Lexer::new(text).tuple_windows();
    pairs.all(|(name, next)| items.resolve(name, text) != Some(item) || next.kind == TokenKind::OpenParen)
}

/// The functions that a `blockaddress` in this text names.
fn owners_of_labels(items: &Items<'_>, text: &[u8]) -> Vec<GlobalId> {
    let starts = memchr::memmem::find_iter(text, b"blockaddress(");
    let owner = |start| {
        let name = Lexer::at(text, start as u32).nth(2)?;
        items.global_of[items.resolve(name, text)?]
    };
    starts.filter_map(owner).collect()
}

/// The numbered nodes that a global has as attachments of one kind.
fn attached(items: &Items<'_>, global: GlobalId, kind: &str) -> impl Iterator<Item = ItemId> {
    let context = &items.module.context;
    let all = context.metadata.attachments(context[global].attachments).iter();
    all.filter(move |it| context.symbols.get(it.kind) == kind.as_bytes()).filter_map(|it| match it.node {
        Metadata::Node(node) => items.node(node),
        Metadata::Inline(_) => None,
    })
}
