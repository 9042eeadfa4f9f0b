//! Gathers all that the definitions of one partition need, and writes that as a module.

use std::borrow::Cow;

use ahash::AHashMap;
use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::homes::{CONSTRUCTOR_LISTS, Home, Homes, USED_LISTS};
use super::items::{ItemId, Items};
use super::names::Names;
use crate::analysis::for_each_global;
use crate::ir::GlobalId;
use crate::text::lexer::{Lexer, TokenKind};
use crate::text::metadata::Node;
use crate::text::{PartKind, constant_text, declaration_text, spell_name, spell_string, type_text};

/// These module flags say how the files were compiled for LTO, and would make ThinLTO refuse or split a partition.
const FLAGS_OF_THE_INPUTS: [&str; 4] = ["ThinLTO", "UnifiedLTO", "EnableSplitLTOUnit", super::HIDDEN_FLAG];

pub(super) struct Contents<'a> {
    pub(super) home: Home,
    pub(super) definitions: Vec<GlobalId>,
    /// What it names and does not define.
    pub(super) declarations: Vec<(GlobalId, Cow<'a, [u8]>)>,
    /// Structs, comdats, attribute groups and nodes. Each follows what it names, unless they form a cycle.
    needed: Vec<(ItemId, Cow<'a, [u8]>)>,
    /// The lists of used globals, and the named metadata.
    lists: Vec<Cow<'a, [u8]>>,
}

struct Gatherer<'a, 'b> {
    items: &'b Items<'a>,
    homes: &'b Homes,
    contents: Contents<'a>,
    seen: FixedBitSet,
}

/// Of the depth-first search for what an item needs.
enum Step<'a> {
    Enter(ItemId),
    Leave(ItemId, Cow<'a, [u8]>),
}

impl<'a> Contents<'a> {
    pub(super) fn gather(items: &Items<'a>, homes: &Homes, home: Home, definitions: Vec<GlobalId>) -> Self {
        let context = &items.module.context;
        let (declarations, needed, lists) = Default::default();
        let contents = Self { home, definitions: definitions.clone(), declarations, needed, lists };
        let mut gatherer =
            Gatherer { items, homes, contents, seen: FixedBitSet::with_capacity(items.references.len()) };
        gatherer.need(items.numbered_types.clone());
        for global in definitions {
            let comdat = context[global].comdat.and_then(|it| items.comdats.get(context.symbols.get(it)));
            gatherer.need(items.references[items.item_of[global]].iter().chain(comdat).copied().collect());
        }
        for name in USED_LISTS {
            gatherer.used_list(name).into_iter().for_each(|list| gatherer.add_list(list.into_bytes().into()));
        }
        // Only at the end is it known which compilation units are needed.
        let is_of_units = |&item: &ItemId| items.text(item).starts_with(b"!llvm.dbg.cu ");
        for item in items.of_kind(PartKind::NamedMetadata).sorted_by_key(is_of_units) {
            let list = if is_of_units(&item) {
                gatherer.filtered(item, |unit| gatherer.seen.contains(unit))
            } else if items.text(item).starts_with(b"!llvm.module.flags ") {
                gatherer.filtered(item, |flag| !is_flag_of_the_inputs(items.value_of(flag)))
            } else {
                items.text(item).into()
            };
            gatherer.add_list(list);
        }
        gatherer.contents
    }

    pub(super) fn write(&self, items: &Items<'_>, names: &Names) -> Vec<u8> {
        let is_named_type =
            |item| items.kind(item) == PartKind::Type && !items.numbered_types.contains(&item);
        let types = self.needed.iter().map(|&(item, _)| item).filter(|&item| is_named_type(item));
        let defined = self.definitions.iter().map(|&global| items.text(items.item_of[global]).len());
        let length: usize = defined.chain(self.needed.iter().map(|(_, text)| text.len() + 1)).sum();
        // With room for the longer names.
        let out = Vec::with_capacity(length + length / 16);
        let numbers = self.needed.iter().map(|&(item, _)| item).zip(0..).collect();
        let mut writer = Writer { items, names, types: types.zip(0..).collect(), numbers, out };
        writer
            .out
            .extend([b"source_filename = ", &spell_string(&names.of_homes[self.home])[..], b"\n"].concat());
        for setting in items.of_kind(PartKind::Setting).map(|item| items.text(item)) {
            if setting.starts_with(b"target") || (setting.starts_with(b"module") && self.home == names.common)
            {
                writer.write(setting, None);
            }
        }
        // LLVM needs a struct ahead of what takes its size.
        let (types, rest): (Vec<_>, Vec<_>) =
            self.needed.iter().partition(|it| items.kind(it.0) == PartKind::Type);
        types.into_iter().sorted_by_key(|it| it.0).for_each(|(_, text)| writer.write(text, None));
        // It reads a node much faster if all that the node names is known.
        rest.into_iter().for_each(|(_, text)| writer.write(text, None));
        for &global in &self.definitions {
            writer.write(items.text(items.item_of[global]), Some(global));
        }
        // The merged module has them in the order of their first use anywhere.
        let name = |global| names.of(global).unwrap_or_else(|| items.module.context.name_of(global));
        for (_, text) in self.declarations.iter().sorted_by_key(|it| name(it.0)) {
            writer.write(text, None);
        }
        self.lists.iter().for_each(|text| writer.write(text, None));
        writer.out
    }
}

fn is_flag_of_the_inputs(flag: Node<'_>) -> bool {
    flag.members().nth(1).is_some_and(|key| FLAGS_OF_THE_INPUTS.iter().any(|it| key.is_string(it)))
}

impl<'a> Gatherer<'a, '_> {
    fn need(&mut self, needed: Vec<ItemId>) {
        let (items, home) = (self.items, self.contents.home);
        let mut pending = needed.into_iter().map(Step::Enter).collect_vec();
        while let Some(step) = pending.pop() {
            let item = match step {
                Step::Enter(item) => item,
                Step::Leave(item, text) => {
                    match items.global_of[item] {
                        Some(global) => self.contents.declarations.push((global, text)),
                        None => self.contents.needed.push((item, text)),
                    }
                    continue;
                }
            };
            let global = items.global_of[item];
            if global.is_some_and(|it| self.homes.of[it] == Some(home)) || self.seen.put(item) {
                continue;
            }
            let is_of_others = |node| self.homes.described.get(&node).is_some_and(|&owner| owner != home);
            let text = match global {
                // Its debug information would be that of the first file which declares it.
                Some(global) => declaration_text(&items.module.context, global).into(),
                None if self.homes.units.get(&item).is_some_and(|&owner| owner != home) => {
                    self.guest_unit(item).into()
                }
                // A compilation unit lists its variables, and a debugger would find those that are elsewhere with no place.
                None if items.references[item].iter().any(|&it| is_of_others(it)) => {
                    self.filtered(item, |it| !is_of_others(it))
                }
                _ => Cow::Borrowed(items.text(item)),
            };
            pending.push(Step::Leave(item, text.clone()));
            match &text {
                Cow::Borrowed(_) => pending.extend(items.references[item].iter().copied().map(Step::Enter)),
                Cow::Owned(text) => pending.extend(items.named_in(text).map(Step::Enter)),
            }
        }
    }

    /// Another file's compilation unit, as a clone brings it along. That file's partition has the types that the unit
    /// lists. Here too, LLVM would load them for each partition that imports from this one.
    fn guest_unit(&self, unit: ItemId) -> Vec<u8> {
        let (text, mut value) = (self.items.text(unit), self.items.value_of(unit).text().to_vec());
        let name = &text[..text.len() - value.len()];
        let list = Node::new(&value).field("globals").and_then(|it| self.items.node(it.node_id()?));
        let is_here = |variable: &&ItemId| self.homes.described.get(variable) == Some(&self.contents.home);
        let variables = list.iter().flat_map(|&it| &self.items.references[it]).filter(is_here);
        let names =
            variables.map(|&it| Lexer::new(self.items.text(it)).next_token().text(self.items.text(it)));
        let globals = [b"!{", &names.collect_vec().join(&b", "[..])[..], b"}"].concat();
        for (field, new) in [("enums", &b"null"[..]), ("retainedTypes", b"null"), ("globals", &globals)] {
            value = Node::new(&value).with_field(field, new);
        }
        [name, &value].concat()
    }

    fn add_list(&mut self, list: Cow<'a, [u8]>) {
        // Its own name is no reference.
        let members = memchr::memchr(b'=', &list).map_or(&list[..], |at| &list[at..]);
        self.need(self.items.named_in(members).collect());
        self.contents.lists.push(list);
    }

    /// A list of nodes, with only some of them.
    fn filtered(&self, item: ItemId, keeps: impl Fn(ItemId) -> bool) -> Cow<'a, [u8]> {
        let text = self.items.text(item);
        let Some(open) = memchr::memchr(b'{', text) else { return text.into() };
        let members =
            Lexer::at(text, open as u32).filter(|&it| self.items.resolve(it, text).is_some_and(&keeps));
        [&text[..=open], &members.map(|it| it.text(text)).collect_vec().join(&b", "[..]), b"}"]
            .concat()
            .into()
    }

    /// The part of such a list that is about this partition's definitions. Declarations count for all.
    fn used_list(&self, name: &str) -> Option<String> {
        let context = &self.items.module.context;
        let list = context[context.global_named(name.as_bytes())?].as_variable()?.initializer?;
        let members = context.constants.parts(list).iter().filter(|&&member| {
            let mut is_own = true;
            for_each_global(context, member, |it| {
                is_own &= self.homes.of[it].is_none_or(|it| it == self.contents.home)
            });
            is_own
        });
        let members = members.collect_vec();
        let ty = type_text(context, context.constants.ty(**members.first()?));
        let texts = members.iter().map(|&&it| format!("{ty} {}", constant_text(context, it))).join(", ");
        Some(format!(
            "@{name} = appending global [{} x {ty}] [{texts}], section \"llvm.metadata\"",
            members.len()
        ))
    }
}

struct Writer<'a> {
    items: &'a Items<'a>,
    names: &'a Names,
    /// The number of each named struct.
    types: AHashMap<ItemId, u32>,
    /// The same for nodes and attribute groups.
    numbers: AHashMap<ItemId, u32>,
    out: Vec<u8>,
}

impl Writer<'_> {
    /// Copies an item under the new names. `defined` is the global that it defines.
    fn write(&mut self, text: &[u8], defined: Option<GlobalId>) {
        let (items, context) = (self.items, &self.items.module.context);
        let mut is_hiding = defined.is_some_and(|it| self.names.promoted.contains(&it));
        let comdat = defined.filter(|&it| self.names.of(it).is_some()).and_then(|it| context[it].comdat);
        let new_type = |item| self.types.get(&item).map(|number| format!("\"type {number}\""));
        let is_list = defined
            .is_some_and(|it| CONSTRUCTOR_LISTS.iter().any(|name| context.name_of(it) == name.as_bytes()));
        let mut copied = 0;
        for token in Lexer::new(text) {
            let is_before = |byte| text[token.end as usize..].trim_ascii_start().first() == Some(&byte);
            let new = match (token.kind, token.text(text)) {
                (TokenKind::GlobalName | TokenKind::GlobalNumber, _) => {
                    let global = items.resolve(token, text).and_then(|item| items.global_of[item]);
                    // A constructor with a key gets a section of its own, and all others share the first one's. The
                    // linker has chosen this key's definition, so none is needed, and the list keeps its order.
                    if is_list && is_before(b'}') && global.is_some_and(|it| !context[it].is_declaration()) {
                        Some(b"null".into())
                    } else {
                        global.and_then(|it| self.names.of(it)).map(|name| spell_name(b'@', name))
                    }
                }
                (TokenKind::MetadataNumber | TokenKind::AttributeGroup, [sigil, ..]) => items
                    .resolve(token, text)
                    .map(|item| format!("{}{}", char::from(*sigil), self.numbers[&item]).into()),
                // A value or a block that has the name of a struct gets its new name too.
                (TokenKind::LocalName, _) => {
                    items.resolve(token, text).and_then(new_type).map(|it| format!("%{it}").into())
                }
                (TokenKind::Label, _) if defined.is_some() => items
                    .type_named(&token.content(text))
                    .and_then(new_type)
                    .map(|it| format!("{it}:").into()),
                (TokenKind::Word, b"internal" | b"private") if is_hiding => {
                    is_hiding = false;
                    let says_local = defined.is_some_and(|it| context[it].preemption.is_some());
                    Some(if says_local { &b""[..] } else { b"hidden" }.into())
                }
                (TokenKind::Word, b"dso_local")
                    if defined.is_some_and(|it| self.names.promoted.contains(&it)) =>
                {
                    Some(b"hidden".into())
                }
                // Alone it means the comdat that has the global's own name.
                (TokenKind::Word, b"comdat") if !is_before(b'(') => comdat
                    .map(|it| [b"comdat(", &spell_name(b'$', context.symbols.get(it))[..], b")"].concat()),
                _ => None,
            };
            if let Some(new) = new {
                self.out.extend_from_slice(&text[copied..token.start as usize]);
                self.out.extend(new);
                copied = token.end as usize;
            }
        }
        self.out.extend_from_slice(&text[copied..]);
        self.out.push(b'\n');
    }
}
