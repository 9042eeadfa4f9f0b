//! Function bodies: blocks, and the names and attachments of their instructions.

use super::cursor::Parser;
use super::metadata::AttachmentList;
use super::templates::Role;
use super::{Fault, Parsed, fault};
use crate::ir::{BlockId, Body, Inst, InstId, LocalName, Param, Span, Type, Value};
use crate::text::lexer::Token;
use crate::text::lexer::TokenKind::*;

/// No instruction is shorter, so blank lines cannot make the arena large.
const LEAST_INST_BYTES: usize = 16;

/// Beyond this, only instructions that were really read take memory.
const MOST_RESERVED_INSTS: usize = 1 << 18;

/// About how many instructions a body has. LLVM indents only those, and labels and blank lines are a fifth of its lines.
fn indented_lines(text: &[u8]) -> usize {
    // Sums of one byte become vector instructions.
    const CHUNK: usize = 224;
    let in_chunk = |(before, after): (&[u8], &[u8])| {
        before.iter().zip(after).map(|(&a, &b)| u8::from((a == b'\n') & (b == b' '))).sum::<u8>()
    };
    let chunks = text.chunks(CHUNK).zip(text.get(1..).unwrap_or_default().chunks(CHUNK));
    chunks.map(in_chunk).map(usize::from).sum()
}

impl Parser<'_> {
    /// From `{` to `}`. `names` has an entry for each of `params`.
    pub(super) fn body(&mut self, params: &[Type], names: &[Option<Token>]) -> Parsed<Body> {
        let start = self.token.start;
        let text = &self.source[start as usize..];
        let most = MOST_RESERVED_INSTS.min(text.len() / LEAST_INST_BYTES);
        let mut body = Body::with_capacity(indented_lines(text).min(most));
        self.locals.reset(params.len());
        for (&ty, &name) in params.iter().zip(names) {
            if ty == Type::LABEL || ty == Type::METADATA {
                let offset = name.map_or(start, |name| name.start);
                return Err(self.about_type(offset, "a defined function cannot take {}", ty));
            }
            let value = Value::Param(body.params().len() as u32);
            let name = self.define_local(&mut body, name, value, ty)?;
            body.add_param(Param { ty, name });
        }

        self.expect(OpenBrace)?;
        if self.at(CloseBrace) {
            return Err(fault(self.token.start, "a function body needs at least one block"));
        }
        let mut insts = Vec::new();
        loop {
            self.whole_block(&mut body, &mut insts)?;
            if self.at(CloseBrace) || self.word() == b"uselistorder" {
                break;
            }
        }
        while self.eat_word("uselistorder") {
            body.has_use_list_order = true;
            self.use_list_order()?;
        }
        self.expect(CloseBrace)?;
        self.resolve_forwards(&mut body)?;
        body.set_source(Some(Span { start, end: self.taken_end }));
        Ok(body)
    }

    /// `insts` is scratch space.
    fn whole_block(&mut self, body: &mut Body, insts: &mut Vec<InstId>) -> Parsed<()> {
        let offset = self.token.start;
        let label = self.at(Label).then(|| self.take());
        let block = body.create_block(LocalName::None);
        body.block_mut(block).name = self.define_local(body, label, Value::Block(block), Type::LABEL)?;
        body.append_block(block);
        insts.clear();
        loop {
            if matches!(self.token.kind, Label | CloseBrace) {
                return Err(self.no_terminator(body, block));
            }
            let inst = self.whole_inst(body)?;
            insts.push(inst);
            if body[inst].is_terminator() {
                break;
            }
        }
        let block = body.block_mut(block);
        block.insts = insts.clone();
        block.offset = offset;
        Ok(())
    }

    #[cold]
    fn no_terminator(&self, body: &Body, block: BlockId) -> Fault {
        let name = crate::text::value_text(self.context, body, Value::Block(block));
        fault(self.token.start, format!("block `{name}` must end with a terminator, such as `br` or `ret`"))
    }

    #[inline]
    fn whole_inst(&mut self, body: &mut Body) -> Parsed<InstId> {
        let (offset, forwards) = (self.token.start, self.locals.forwards.len());
        let name = self.at_local().then_some(self.token);
        let id = match self.copy_template(name, body) {
            Some(id) => id,
            None => body.create_inst(self.inst_by_rules(name.is_some())?),
        };
        let name = match (body[id].ty, name) {
            (Type::VOID, None) => LocalName::None,
            (Type::VOID, Some(name)) => {
                return Err(self.about(name, "names an instruction that has no result"));
            }
            (ty, _) => self.define_local(body, name, Value::Inst(id), ty)?,
        };
        let inst = body.inst_mut(id);
        (inst.name, inst.offset) = (name, offset);
        if self.locals.forwards.len() > forwards {
            self.locals.incomplete.push(id);
        }
        Ok(id)
    }

    #[inline(never)]
    fn inst_by_rules(&mut self, is_named: bool) -> Parsed<Inst> {
        let mentions = self.mentions.count();
        self.templates.roles.clear();
        if is_named {
            self.advance();
            self.expect(Equals)?;
        }
        let mut inst = if self.at(Record) { self.debug_record() } else { self.instruction() }?;
        if self.took_comma() || self.eat(Comma) {
            self.inst_attachments(&mut inst)?;
        }
        // A copy would not make the mentions again.
        if self.mentions.count() == mentions {
            self.learn_template(&inst, is_named);
        }
        Ok(inst)
    }

    /// Takes a comma, and says whether more of the instruction follows it rather than attachments.
    #[inline]
    pub(super) fn more(&mut self) -> bool {
        self.eat(Comma) && !self.at(MetadataName)
    }

    /// Whether [`Self::more`] took the comma before the attachments.
    #[inline]
    fn took_comma(&self) -> bool {
        self.source[self.taken_end as usize - 1] == b','
    }

    fn inst_attachments(&mut self, inst: &mut Inst) -> Parsed<()> {
        let mut list = AttachmentList::new();
        loop {
            if self.token.text(self.source) == b"!dbg" {
                self.advance();
                self.templates.roles.push((self.token.start, Role::Location));
                inst.location = Some(self.metadata()?);
            } else {
                list.push(self.attachment()?);
            }
            if !self.eat(Comma) {
                inst.attachments = self.intern_attachments(&list);
                return Ok(());
            }
        }
    }

    /// What follows `uselistorder`. It has no meaning for the program, so nothing of it is kept.
    fn use_list_order(&mut self) -> Parsed<()> {
        match self.ty()? {
            Type::LABEL => self.block()?,
            ty => self.value(ty)?,
        };
        self.expect(Comma)?;
        self.expect(OpenBrace)?;
        self.unsigned::<u32>()?;
        while self.next_entry(false, CloseBrace)? {
            self.unsigned::<u32>()?;
        }
        Ok(())
    }
}
