//! The items that globals refer to: the target, types, attribute groups, comdats and node numbers.

use std::borrow::Cow;

use super::attribute::ListPosition;
use super::cursor::{Parser, quote};
use super::outline::{Part, PartKind, number_of_node};
use super::scope::{Key, NamedType, Scope};
use super::{Fault, Parsed, fault};
use crate::ir::{Context, DataLayout, NodeId, PointerStyle, Span, TypeKind};
use crate::text::lexer::TokenKind::*;
use crate::text::lexer::{Lexer, Token};

/// An alias is printed in full at each use, and each alias of a chain may double the text.
const MAX_ALIAS_BYTES: usize = 16 << 10;

pub(super) fn read<'a>(source: &'a [u8], parts: &[Part], context: &mut Context) -> Parsed<Scope<'a>> {
    let mut scope = Scope::default();
    let spans = |kind| parts.iter().filter(move |part| part.kind == kind).map(|part| part.span);
    context.pointer_style = pointer_style(source);
    read_settings(source, spans(PartKind::Setting), context, &mut scope)?;
    read_types(source, spans(PartKind::Type), context, &mut scope)?;
    read_groups(source, spans(PartKind::AttributeGroup), context, &mut scope)?;
    read_comdats(source, spans(PartKind::Comdat), context, &mut scope)?;
    number_nodes(source, spans(PartKind::Node), context, &mut scope)?;
    Ok(scope)
}

fn pointer_style(source: &[u8]) -> PointerStyle {
    let is_pointer = |token: &Token| matches!(token.text(source), b"*" | b"ptr");
    match memchr::memchr(b'*', source).and_then(|_| Lexer::new(source).find(is_pointer)) {
        Some(Token { kind: Star, .. }) => PointerStyle::Typed,
        _ => PointerStyle::Opaque,
    }
}

#[cold]
pub(super) fn redefined(source: &[u8], name: Token) -> Fault {
    fault(name.start, format!("{} is already defined", quote(name.text(source))))
}

/// The name before the `=` of an item, and what follows the `=`.
pub(super) fn split_definition(source: &[u8], item: Span) -> (Token, Span) {
    let mut lexer = Lexer::at(source, item.start);
    let (name, equals) = (lexer.next_token(), lexer.next_token());
    let gap = source[equals.end as usize..item.end as usize].iter().take_while(|&&byte| byte == b' ').count();
    let mut start = equals.end + gap as u32;
    if !matches!(source.get(start as usize), Some(b'!' | b'a'..=b'z')) {
        start = lexer.next_token().start.min(item.end);
    }
    (name, Span { start, end: item.end })
}

#[derive(Default)]
struct Settings {
    layout: Option<Token>,
    triple: Option<Token>,
    module_asm: Vec<u8>,
}

fn read_settings<'a>(
    source: &'a [u8],
    spans: impl Iterator<Item = Span>,
    context: &mut Context,
    scope: &mut Scope<'a>,
) -> Parsed<()> {
    let mut settings = Settings::default();
    let mut parser = Parser::new(source, context, scope);
    for span in spans {
        parser.all_of(span, |parser| parser.setting(&mut settings))?;
    }
    let content = |string: Option<Token>| string.map_or(Cow::default(), |string| string.content(source));
    scope.layout = content(settings.layout);
    context.module_asm = settings.module_asm;
    context.layout = DataLayout::new(&scope.layout, &content(settings.triple)).map_err(|cause| {
        fault(settings.layout.map_or(0, |string| string.start), format!("in the data layout, {cause}"))
    })?;
    Ok(())
}

/// Structs may be used before their definition, but other types may not.
fn read_types<'a>(
    source: &'a [u8],
    spans: impl Iterator<Item = Span>,
    context: &Context,
    scope: &mut Scope<'a>,
) -> Parsed<()> {
    let (mut structs, mut aliases) = (Vec::new(), Vec::new());
    let mut parser = Parser::new(source, context, scope);
    for span in spans {
        let (name, definition) = split_definition(source, span);
        parser.start_of(definition, |parser| parser.expect_word("type"))?;
        let list = if parser.at_struct() || parser.word() == b"opaque" { &mut structs } else { &mut aliases };
        list.push((name, Key::of(source, name)?, Span { start: parser.taken_end, end: span.end }));
    }
    let define = |scope: &mut Scope<'a>, name, key, named| match scope.types.insert(key, named) {
        None => Ok(()),
        Some(_) => Err(redefined(source, name)),
    };
    for (name, key, _) in &structs {
        let ty = context.types.intern(TypeKind::Named(key.intern(&context.symbols)));
        define(scope, *name, key.clone(), NamedType { ty, height: 0 })?;
    }
    let mut lengths = ahash::AHashMap::new();
    for (name, key, span) in aliases {
        let mut parser = Parser::new(source, context, scope);
        let named = NamedType { ty: parser.all_of(span, Parser::ty)?, height: parser.type_height };
        let length = expanded_length(source, span, &lengths);
        if length > MAX_ALIAS_BYTES {
            let name_text = quote(name.text(source));
            return Err(fault(
                name.start,
                format!(
                    "{name_text} stands for more than {MAX_ALIAS_BYTES} bytes of text; name a struct instead"
                ),
            ));
        }
        lengths.insert(key.clone(), length);
        define(scope, name, key, named)?;
    }
    let mut parser = Parser::new(source, context, scope);
    for (_, key, span) in &structs {
        let read =
            |parser: &mut Parser| (!parser.eat_word("opaque")).then(|| parser.struct_body()).transpose();
        if let Some(body) = parser.all_of(*span, read)? {
            context.types.define_struct(scope.types[key].ty, body, span.start);
        }
    }
    Ok(())
}

/// The bytes in the tokens of a type, once each alias is replaced by what it stands for.
fn expanded_length<'a>(source: &'a [u8], ty: Span, aliases: &ahash::AHashMap<Key<'a>, usize>) -> usize {
    let length = |token: Token| {
        let is_name = matches!(token.kind, LocalName | LocalNumber);
        let alias = is_name.then(|| aliases.get(&Key::of(source, token).ok()?)).flatten();
        alias.copied().unwrap_or(token.text(source).len())
    };
    Lexer::at(&source[..ty.end as usize], ty.start).map(length).fold(0, usize::saturating_add)
}

fn read_groups(
    source: &[u8],
    spans: impl Iterator<Item = Span>,
    context: &Context,
    scope: &mut Scope,
) -> Parsed<()> {
    let mut parser = Parser::new(source, context, scope);
    let mut groups = ahash::AHashMap::<u32, Vec<_>>::new();
    for span in spans {
        parser.all_of(span, |parser| {
            parser.advance();
            let number = parser.token.number(source).filter(|_| parser.at(AttributeGroup));
            let number = number.ok_or_else(|| parser.expected("the number of a group, such as `#0`"))?;
            parser.advance();
            parser.expect(Equals)?;
            parser.expect(OpenBrace)?;
            // LLVM merges groups that share a number.
            groups
                .entry(number)
                .or_default()
                .extend(context.attributes.get(parser.attrs(ListPosition::Group)?));
            parser.expect(CloseBrace)
        })?;
    }
    scope.groups =
        groups.iter().map(|(&number, members)| (number, context.attributes.intern(members))).collect();
    Ok(())
}

fn read_comdats<'a>(
    source: &'a [u8],
    spans: impl Iterator<Item = Span>,
    context: &Context,
    scope: &mut Scope<'a>,
) -> Parsed<()> {
    let mut parser = Parser::new(source, context, scope);
    let mut comdats = ahash::AHashSet::new();
    for span in spans {
        let (name, definition) = split_definition(source, span);
        parser.all_of(definition, |parser| {
            parser.expect_word("comdat")?;
            if parser.eat(Word) { Ok(()) } else { Err(parser.expected("a selection kind such as `any`")) }
        })?;
        if !comdats.insert(name.content(source)) {
            return Err(redefined(source, name));
        }
    }
    scope.comdats = comdats;
    Ok(())
}

fn number_nodes(
    source: &[u8],
    spans: impl Iterator<Item = Span> + Clone,
    context: &mut Context,
    scope: &mut Scope,
) -> Parsed<()> {
    let count = spans.clone().count();
    scope.low_nodes.grow(8 * count);
    context.metadata.reserve(count);
    for span in spans {
        let name = || split_definition(source, span).0;
        let (number, text) = match number_of_node(source, span.start) {
            Some((number, start)) => (number, Span { start: start.min(span.end), end: span.end }),
            None => {
                let refusal = || fault(span.start, "this number is too large for a node");
                (name().number(source).ok_or_else(refusal)?, split_definition(source, span).1)
            }
        };
        if !context.metadata.define(NodeId(number), text) {
            return Err(redefined(source, name()));
        }
        if (number as usize) < scope.low_nodes.len() {
            scope.low_nodes.insert(number as usize);
        }
    }
    Ok(())
}

impl Parser<'_> {
    fn setting(&mut self, settings: &mut Settings) -> Parsed<()> {
        let setting = match self.take().text(self.source) {
            b"module" => return self.module_asm(&mut settings.module_asm),
            b"source_filename" => &mut None,
            _ if self.eat_word("datalayout") => &mut settings.layout,
            _ if self.eat_word("triple") => &mut settings.triple,
            _ => return Err(self.expected("`triple` or `datalayout`")),
        };
        self.expect(Equals)?;
        *setting = Some(self.token);
        self.expect(String)
    }

    /// Since LLVM 23, properties may follow `asm`, and then any number of lines.
    fn module_asm(&mut self, lines: &mut Vec<u8>) -> Parsed<()> {
        self.expect_word("asm")?;
        self.skip_parentheses()?;
        loop {
            let line = self.token;
            self.expect(String)?;
            lines.extend_from_slice(&line.content(self.source));
            lines.push(b'\n');
            if !self.at(String) {
                return Ok(());
            }
        }
    }
}
