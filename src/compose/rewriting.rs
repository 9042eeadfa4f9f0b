//! Joins the texts of two modules, with other names and numbers where theirs would clash.

use std::borrow::Cow;

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::LinkError;
use crate::ir::{GlobalId, Module, NodeId};
use crate::text::lexer::{Lexer, Token, TokenKind};
use crate::text::{Part, PartKind, spell_name, top_level_items};

/// What llvmlite writes unless it is told a target.
const NO_TARGET: [&[u8]; 2] = [b"\"\"", b"\"unknown-unknown-unknown\""];

/// What changes in the text of one module.
pub(super) struct Rewriting<'a> {
    module: &'a Module,
    source: &'a [u8],
    parts: Vec<Part>,
    /// The new spellings, by what the old tokens stand for.
    globals: AHashMap<Cow<'a, [u8]>, Vec<u8>>,
    numbered_globals: AHashMap<u32, Vec<u8>>,
    types: AHashMap<Cow<'a, [u8]>, Vec<u8>>,
    /// Where the items start that go.
    dropped: AHashSet<u32>,
    dropped_flags: AHashSet<u32>,
    first_node: u32,
    first_group: u32,
}

impl<'a> Rewriting<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        let source = &module.context.source[..];
        let (globals, numbered_globals, types, dropped, dropped_flags) = Default::default();
        Self {
            module,
            source,
            parts: top_level_items(module),
            globals,
            numbered_globals,
            types,
            dropped,
            dropped_flags,
            first_node: 0,
            first_group: 0,
        }
    }

    pub(super) fn rename(&mut self, global: GlobalId, name: &[u8]) {
        let (context, new) = (&self.module.context, spell_name(b'@', name));
        match context[global].name {
            crate::ir::Name::Number(number) => self.numbered_globals.insert(number, new),
            crate::ir::Name::Text(_) => self.globals.insert(context.name_of(global).into(), new),
        };
    }

    pub(super) fn renames(&self, name: &[u8]) -> bool {
        self.globals.contains_key(name)
    }

    pub(super) fn drop_global(&mut self, global: GlobalId) {
        let after = self.parts.partition_point(|part| part.span.start <= self.module.context[global].offset);
        self.dropped.insert(self.parts[after - 1].span.start);
    }

    pub(super) fn drop_flag(&mut self, node: NodeId) {
        self.dropped_flags.insert(node.0);
    }

    fn of_kind(&self, kind: PartKind) -> impl Iterator<Item = Part> + use<> {
        self.parts.iter().copied().filter(|part| part.kind == kind).collect_vec().into_iter()
    }

    fn tokens(&self, part: Part) -> Lexer<'a> {
        Lexer::at(&self.source[..part.span.end as usize], part.span.start)
    }

    fn words(&self, part: Part) -> Vec<&'a [u8]> {
        self.tokens(part).map(|token| token.text(self.source)).collect()
    }

    /// The items of one kind, by the name that they start with.
    fn named(&self, kind: PartKind) -> AHashMap<Cow<'a, [u8]>, Part> {
        self.of_kind(kind)
            .filter_map(|part| Some((self.tokens(part).next()?.content(self.source), part)))
            .collect()
    }

    /// One more than the highest number among the tokens at this position of some items.
    fn free_number(&self, kind: PartKind, position: usize) -> u32 {
        self.of_kind(kind)
            .filter_map(|part| self.tokens(part).nth(position)?.number(self.source))
            .max()
            .map_or(0, |it| it.saturating_add(1))
    }

    /// Of the settings, only assembly adds up.
    fn share_settings(&mut self, first: &mut Self) -> Result<(), LinkError> {
        for part in self.of_kind(PartKind::Setting) {
            let words = self.words(part);
            let mut settings = first.of_kind(PartKind::Setting).map(|it| (it, first.words(it)));
            let same = settings.find(|(_, it)| it[..2] == words[..2] && it[0] != b"module");
            let Some((own, same)) = same else { continue };
            if words[0] == b"target" && NO_TARGET.contains(&same[3]) {
                first.dropped.insert(own.span.start);
                continue;
            } else if words[0] == b"target"
                && !NO_TARGET.contains(&words[3])
                && !is_same_target(&same, &words)
            {
                let [ours, theirs] = [&same, &words].map(|it| String::from_utf8_lossy(it[3]).into_owned());
                return Err(LinkError::Incompatible(format!(
                    "`target {}`, which is {ours} and {theirs}",
                    words[1].escape_ascii()
                )));
            }
            self.dropped.insert(part.span.start);
        }
        Ok(())
    }

    /// A struct stays the first module's if it is written alike, and so are those in it.
    fn share_types(&mut self, first: &Self) -> Result<(), LinkError> {
        let (ours, theirs) = (first.named(PartKind::Type), self.named(PartKind::Type));
        let mut shared = theirs
            .iter()
            .filter(|(name, _)| ours.contains_key(*name))
            .sorted_by_key(|it| it.1.span.start)
            .collect_vec();
        loop {
            let names_renamed = |token: Token| {
                token.kind == TokenKind::LocalName && self.types.contains_key(&token.content(self.source))
            };
            let differs = |(name, part): &mut (&Cow<'a, [u8]>, &Part)| {
                self.words(**part) != first.words(ours[*name]) || self.tokens(**part).any(names_renamed)
            };
            let different = shared.extract_if(.., differs).collect_vec();
            if different.is_empty() {
                break;
            }
            for (name, &part) in different {
                if self.tokens(part).next().is_some_and(|it| it.kind == TokenKind::LocalNumber) {
                    return Err(LinkError::Incompatible(format!(
                        "the numbered type `%{}`",
                        name.escape_ascii()
                    )));
                }
                let mut names =
                    (1u32..).map(|suffix| [name, format!(".linked.{suffix}").as_bytes()].concat());
                let free = names
                    .find(|it| !ours.contains_key(&it[..]) && !theirs.contains_key(&it[..]))
                    .expect("some name is free");
                self.types.insert(name.clone(), spell_name(b'%', &free));
            }
        }
        self.dropped.extend(shared.into_iter().map(|(_, part)| part.span.start));
        Ok(())
    }

    fn write(&self, part: Part, out: &mut Vec<u8>) {
        let tokens = self.tokens(part).collect_vec();
        if tokens[0].text(self.source) == b"!llvm.module.flags" {
            let nodes = tokens
                .iter()
                .filter(|it| it.kind == TokenKind::MetadataNumber)
                .filter_map(|it| it.number(self.source));
            let kept = nodes
                .filter(|node| !self.dropped_flags.contains(node))
                .map(|node| format!("!{}", node + self.first_node))
                .join(", ");
            return out.extend(format!("!llvm.module.flags = !{{{kept}}}\n").bytes());
        }
        let (mut copied, mut own_name) = (part.span.start as usize, None);
        for (position, token) in tokens.iter().enumerate() {
            let (name, number) =
                (|| token.content(self.source), || u64::from(token.number(self.source).unwrap_or(0)));
            let new = match token.kind {
                TokenKind::GlobalName => {
                    own_name.get_or_insert_with(name);
                    self.globals.get(&name()).cloned()
                }
                TokenKind::GlobalNumber => self.numbered_globals.get(&(number() as u32)).cloned(),
                // A value or a block that has the name of a struct gets its new name too.
                TokenKind::LocalName => self.types.get(&name()).cloned(),
                TokenKind::Label if part.kind == PartKind::Global => {
                    self.types.get(&name()).map(|it| [&it[1..], b":"].concat())
                }
                TokenKind::MetadataNumber => {
                    Some(format!("!{}", number() + u64::from(self.first_node)).into())
                }
                TokenKind::AttributeGroup => {
                    Some(format!("#{}", number() + u64::from(self.first_group)).into())
                }
                // Alone it means the comdat that has the global's own name.
                TokenKind::Word
                    if token.text(self.source) == b"comdat"
                        && tokens.get(position + 1).is_none_or(|it| it.kind != TokenKind::OpenParen) =>
                {
                    own_name
                        .as_ref()
                        .filter(|it| self.globals.contains_key(*it))
                        .map(|it| [b"comdat(", &spell_name(b'$', it)[..], b")"].concat())
                }
                _ => None,
            };
            if let Some(new) = new {
                out.extend([&self.source[copied..token.start as usize], &new].into_iter().flatten());
                copied = token.end as usize;
            }
        }
        out.extend(&self.source[copied..part.span.end as usize]);
        out.push(b'\n');
    }
}

/// Of two `target` lines. For one machine, clang may write the vendor `pc` and rustc `unknown`.
fn is_same_target(first: &[&[u8]], second: &[&[u8]]) -> bool {
    let [ours, theirs] = [first, second].map(|words| {
        let is_vendor = |position, part: &[u8]| words[1] == b"triple" && position == 1 && part == b"pc";
        let parts = words[3].split(|&byte| byte == b'-').enumerate();
        parts.map(|(position, part)| if is_vendor(position, part) { b"unknown" } else { part }).collect_vec()
    });
    ours == theirs
}

pub(super) fn join([mut first, mut second]: [Rewriting<'_>; 2]) -> Result<Vec<u8>, LinkError> {
    second.share_settings(&mut first)?;
    second.share_types(&first)?;
    let comdats = first.named(PartKind::Comdat);
    let repeated = second.named(PartKind::Comdat).into_iter().filter(|(name, _)| comdats.contains_key(name));
    second.dropped.extend(repeated.map(|(_, part)| part.span.start));
    (second.first_node, second.first_group) =
        (first.free_number(PartKind::Node, 0), first.free_number(PartKind::AttributeGroup, 1));

    let mut out = Vec::new();
    // LLVM needs the target first, and a struct ahead of what takes its size.
    for kind in [
        PartKind::Setting,
        PartKind::Type,
        PartKind::Comdat,
        PartKind::Global,
        PartKind::AttributeGroup,
        PartKind::NamedMetadata,
        PartKind::Node,
    ] {
        for side in [&first, &second] {
            side.of_kind(kind)
                .filter(|part| !side.dropped.contains(&part.span.start))
                .for_each(|part| side.write(part, &mut out));
        }
    }
    Ok(out)
}
