//! Reads an instruction by copying an earlier one whose line differs only in its *holes*: the names
//! of locals and globals, and the `!dbg` location. In the output of a front end, that is nine lines in ten.
//!
//! This knows no grammar. A line becomes a template only if the ordinary rules have read all of it as
//! one instruction, and have taken each hole for an operand or a location. No rule depends on which
//! name it meets there, but for those of intrinsics, so they would read any line of that shape alike.
//! A line that has no template, or whose holes do not fit, is left to them, and so is every error.

use ahash::AHashMap;
use memchr::{memchr, memchr3};
use smallvec::SmallVec;

use super::cursor::Parser;
use super::inst::is_opcode;
use super::locals::Local;
use super::scope::Key;
use crate::ir::{Body, Inst, InstId, Metadata, NodeId, Operands, Type, Value};
use crate::text::lexer::{Lexer, Token, TokenKind, short_decimal};

/// Keeps the search for the end of a line from being quadratic.
const LONGEST_LINE: usize = 512;

/// Bounds the memory that lines which never repeat can take.
const MOST_TEMPLATES: usize = 1 << 14;

/// Marks a hole in a shape, as no line holds this byte.
const HOLE: u8 = b'\n';

/// What the ordinary rules took a token for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Role {
    /// With the type that is written for it.
    Operand(Value, Type),
    Location,
}

#[derive(Debug, Clone, Copy)]
enum Hole {
    Operand { position: u32, ty: Type },
    Location,
}

struct Template {
    inst: Inst,
    is_named: bool,
    holes: SmallVec<[Hole; 3]>,
}

/// What fills a hole in the current line.
#[derive(Debug, Clone, Copy)]
struct Filling {
    token: Token,
    /// `None` for a name with text.
    number: Option<u32>,
}

#[derive(Default)]
pub(super) struct Templates {
    by_shape: AHashMap<Box<[u8]>, Box<Template>>,
    /// The current line without its holes, from after any name of its result.
    shape: Vec<u8>,
    fillings: Vec<Filling>,
    /// Where the line ends, if it has a shape but no template.
    unknown_until: Option<u32>,
    /// Where each token starts that the ordinary rules have given a role in the current line.
    pub(super) roles: Vec<(u32, Role)>,
    /// Whether the current function has debug information.
    pub(super) expects_locations: bool,
}

impl Templates {
    /// `None` unless each filling has had a role in `inst`, and no local is left in the shape.
    fn holes(&self, inst: &Inst) -> Option<SmallVec<[Hole; 3]>> {
        let (mut holes, mut operands) = (SmallVec::new(), (0..).zip(&inst.operands));
        for &(start, role) in &self.roles {
            let hole = match role {
                Role::Operand(value, ty) => {
                    Hole::Operand { position: operands.find(|&(_, &it)| it == value)?.0, ty }
                }
                Role::Location => Hole::Location,
            };
            if self.fillings.get(holes.len()).is_some_and(|filling| filling.token.start == start) {
                holes.push(hole);
            } else if !matches!(role, Role::Operand(Value::Const(_), _)) {
                return None;
            }
        }
        (holes.len() == self.fillings.len()).then_some(holes)
    }
}

impl Parser<'_> {
    /// Takes an instruction, with any `name` that is next, if its line has a template. Takes nothing otherwise.
    #[inline]
    pub(super) fn copy_template(&mut self, name: Option<Token>, body: &mut Body) -> Option<InstId> {
        self.templates.unknown_until = None;
        let first = self.token;
        let start = name.map(|name| name.end).or(self.at(TokenKind::Word).then_some(first.start))?;
        let end = self.find_shape(start as usize)?;
        let Some(template) = self.templates.by_shape.get(&self.templates.shape[..]) else {
            self.templates.unknown_until = Some(end);
            return None;
        };
        let mut lexer = Lexer::at(self.source, end);
        let next = lexer.next_token();
        if template.is_named != name.is_some() || !self.ends_instruction(next) {
            return None;
        }
        let (model, forwards) = (&template.inst, self.locals.forwards.len());
        let (mut operands, mut location) = (Operands::from_slice(&model.operands), model.location);
        let fits = template.holes.iter().zip(&self.templates.fillings).all(|(&hole, filling)| match hole {
            Hole::Operand { position, ty } => {
                let known = match filling.number {
                    Some(number) => self.locals.numbered(number),
                    None if filling.token.kind == TokenKind::LocalName => {
                        self.locals.named(&filling.token.content(self.source))
                    }
                    None => {
                        let name = Key::Text(filling.token.content(self.source));
                        let Some(global) = self.scope.globals.get(&name) else { return false };
                        Some(Local { value: Value::Const(global.address), ty: global.ty })
                    }
                };
                operands[position as usize] = match known {
                    Some(local) => local.value,
                    None => self.locals.forward(filling.token, ty),
                };
                known.is_none_or(|local| self.context.types.same(local.ty, ty))
            }
            Hole::Location => {
                location = filling.number.map(|number| Metadata::Node(NodeId(number)));
                filling.number.is_some_and(|number| self.scope.low_nodes.contains(number as usize))
            }
        });
        if !fits {
            self.locals.forwards.truncate(forwards);
            return None;
        }
        let inst = body.create_inst(Inst { op: model.op.clone(), operands, location, ..*model });
        self.resume(end, next, lexer);
        Some(inst)
    }

    /// Takes note of what the ordinary rules have just made of a line that had no template.
    pub(super) fn learn_template(&mut self, inst: &Inst, is_named: bool) {
        if self.templates.unknown_until != Some(self.taken_end) || !self.ends_instruction(self.token) {
            return;
        }
        let Some(holes) = self.templates.holes(inst) else { return };
        let Templates { by_shape, shape, .. } = &mut self.templates;
        if by_shape.len() == MOST_TEMPLATES {
            by_shape.clear();
        }
        by_shape.insert(shape[..].into(), Box::new(Template { inst: inst.clone(), is_named, holes }));
    }

    /// Whether no instruction that could end before this token goes on with it.
    #[inline]
    fn ends_instruction(&self, next: Token) -> bool {
        use TokenKind::*;
        match next.kind {
            LocalNumber | LocalName | Label | CloseBrace | Record => true,
            Word => is_opcode(next.text(self.source)),
            _ => false,
        }
    }

    /// Cuts the rest of a line into its shape and its fillings, and returns where it ends.
    ///
    /// What is taken for a hole is only a guess. A wrong one leaves the line without a template.
    #[inline]
    fn find_shape(&mut self, start: usize) -> Option<u32> {
        let text = &self.source[..self.source.len().min(start + LONGEST_LINE)];
        let Templates { shape, fillings, expects_locations, .. } = &mut self.templates;
        shape.clear();
        fillings.clear();
        let (mut copied, mut position) = (start, start);
        loop {
            let found = position + memchr3(b'\n', b'%', b'@', &text[position..])?;
            let filling = match text[found..] {
                [b'%', b'0'..=b'9', ..] => numbered(text, found, TokenKind::LocalNumber)?,
                [b'\n', ..] if *expects_locations && let Some(at) = find_location(&text[copied..found]) => {
                    numbered(text, copied + at, TokenKind::MetadataNumber)?
                }
                [b'\n', ..] => {
                    let end = found - usize::from(text[copied..found].ends_with(b"\r"));
                    shape.extend_from_slice(&text[copied..end]);
                    return Some(end as u32);
                }
                [sigil, ref rest @ ..] => {
                    position = found + 1;
                    let is_fixed =
                        if sigil == b'@' { rest.starts_with(b"llvm.") } else { !self.locals.has_names() };
                    if is_fixed {
                        continue;
                    }
                    let token = Lexer::at(text, found as u32).next_token();
                    let is_hole = match token.kind {
                        TokenKind::LocalName => {
                            !self.scope.types.contains_key(&Key::Text(token.content(text)))
                        }
                        TokenKind::GlobalName => {
                            rest[0] != b'"' || !token.content(text).starts_with(b"llvm.")
                        }
                        _ => false,
                    };
                    if !is_hole {
                        continue;
                    }
                    Filling { token, number: None }
                }
                [] => unreachable!("a byte was found"),
            };
            // The sigil stays, so that a hole is always filled with the same kind of thing.
            shape.extend_from_slice(&text[copied..=filling.token.start as usize]);
            shape.push(HOLE);
            fillings.push(filling);
            (copied, position) = (filling.token.end as usize, filling.token.end as usize);
        }
    }
}

/// Where the node of a `!dbg` starts, if that is the first attachment in `text`.
#[inline]
fn find_location(text: &[u8]) -> Option<usize> {
    const KIND: &[u8] = b"!dbg !";
    memchr(b'!', text).filter(|&at| text[at..].starts_with(KIND)).map(|at| at + KIND.len() - 1)
}

/// The sigil at `start` and the digits after it.
#[inline]
fn numbered(text: &[u8], start: usize, kind: TokenKind) -> Option<Filling> {
    let (number, end) = short_decimal(text, start + 1)?;
    Some(Filling { token: Token { kind, start: start as u32, end: end as u32 }, number: Some(number) })
}
