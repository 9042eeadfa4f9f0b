//! Functions, variables, aliases and ifuncs.
//!
//! Each is read in two steps. Its head says what type its address has, and names no other global.

use super::attribute::ListPosition;
use super::cursor::{Parser, quote};
use super::metadata::AttachmentList;
use super::types::TypeList;
use super::{Parsed, fault};
use crate::ir::{
    Attrs, Body, Const, DllStorage, Function, Global, GlobalKind, Linkage, Name, Preemption, Span, Symbol,
    Type, UnnamedAddr, Variable, Visibility,
};
use crate::text::lexer::Token;
use crate::text::lexer::TokenKind::*;

/// A global as far as its head goes. Its name, address and constants are placeholders.
pub(super) struct Head {
    pub(super) global: Global,
    pub(super) name: Token,
    pub(super) address_type: Type,
    pub(super) rest: Rest,
}

/// What is needed to read the rest of a global.
pub(super) struct Rest {
    /// From the end of the head to the end of the item.
    pub(super) span: Span,
    /// Where the attachments of a declaration start, which come before its head.
    early_attachments: Option<u32>,
    param_names: Vec<Option<Token>>,
}

/// The words that may start any global, in this order.
struct Binding {
    linkage: Option<Linkage>,
    preemption: Option<Preemption>,
    visibility: Option<Visibility>,
    dll_storage: Option<DllStorage>,
}

/// Heads.
impl Parser<'_> {
    pub(super) fn head(&mut self) -> Parsed<Head> {
        let first = self.take();
        let mut early_attachments = None;
        if first.kind != Word {
            self.expect(Equals)?;
        } else if first.text(self.source) == b"declare" && self.at(MetadataName) {
            early_attachments = Some(self.token.start);
            self.skip_attachments()?;
        }
        let binding = Binding {
            linkage: self.eat_keyword(Linkage::from_keyword),
            preemption: self.eat_keyword(Preemption::from_keyword),
            visibility: self.eat_keyword(Visibility::from_keyword),
            dll_storage: self.eat_keyword(DllStorage::from_keyword),
        };
        let mut head = match first.kind {
            Word => self.function_head(first.text(self.source) == b"define")?,
            _ => self.data_head(
                first,
                !matches!(binding.linkage, Some(Linkage::External | Linkage::ExternWeak)),
            )?,
        };
        head.rest.early_attachments = early_attachments;
        head.global.linkage = binding.linkage.unwrap_or(Linkage::External);
        head.global.preemption = binding.preemption;
        head.global.visibility = binding.visibility;
        head.global.dll_storage = binding.dll_storage;
        head.global.offset = first.start;
        Ok(head)
    }

    fn skip_attachments(&mut self) -> Parsed<()> {
        while self.at_metadata() {
            if self.take().kind == Bang && self.at(OpenBrace) {
                self.skip_group(b'}')?;
            }
            self.skip_parentheses()?;
        }
        Ok(())
    }

    /// A head that ends before the next token.
    fn end_head(&mut self, name: Token, value_type: Type, address_space: u32, kind: GlobalKind) -> Head {
        let span = Span { start: self.taken_end, end: self.source.len() as u32 };
        Head {
            global: Global::plain(self.context.symbols.intern(name.text(self.source)), value_type, kind),
            name,
            address_type: self.pointer_to(value_type, address_space),
            rest: Rest { span, early_attachments: None, param_names: Vec::new() },
        }
    }

    fn function_head(&mut self, defined: bool) -> Parsed<Head> {
        let (convention, result_attrs) = (self.convention()?, self.attrs(ListPosition::Result)?);
        let (result_start, result) = (self.token.start, self.ty()?);
        self.check_result_type(result_start, result)?;
        if !matches!(self.token.kind, GlobalName | GlobalNumber) {
            return Err(self.expected("the name of a function, such as `@main`"));
        }
        let name = self.take();
        let (mut params, mut attrs, mut names, mut variadic) =
            (TypeList::new(), Vec::new(), Vec::new(), false);
        self.expect(OpenParen)?;
        while !variadic && self.next_entry(params.is_empty(), CloseParen)? {
            variadic = self.eat_ellipsis()?;
            if !variadic {
                params.push(self.param_type()?);
                attrs.push(self.attrs(ListPosition::Param)?);
                names.push(self.at_local().then(|| self.take()));
            }
        }
        let unnamed_addr = self.eat_keyword(UnnamedAddr::from_keyword);
        let address_space = self.address_space()?.unwrap_or(self.context.layout.program_address_space);

        let function = Function { defined, convention, result_attrs, ..Function::plain(attrs.into()) };
        let value_type = self.function_type(result, params, variadic);
        let mut head = self.end_head(name, value_type, address_space, GlobalKind::Function(function));
        head.global.unnamed_addr = unnamed_addr;
        head.rest.param_names = names;
        Ok(head)
    }

    fn data_head(&mut self, name: Token, has_initializer: bool) -> Parsed<Head> {
        let (start, mut thread_local) = (self.token.start, None);
        if self.eat_word("thread_local") {
            self.skip_parentheses()?;
            thread_local = Some(self.symbol(self.text_since(start)));
        }
        let unnamed_addr = self.eat_keyword(UnnamedAddr::from_keyword);
        let mut head = if self.eat_word("alias") {
            self.alias_head(name, GlobalKind::Alias { target: Const::FALSE })?
        } else if self.eat_word("ifunc") {
            self.alias_head(name, GlobalKind::IFunc { resolver: Const::FALSE })?
        } else {
            self.variable_head(name, has_initializer)?
        };
        head.global.thread_local = thread_local;
        head.global.unnamed_addr = unnamed_addr;
        Ok(head)
    }

    fn variable_head(&mut self, name: Token, has_initializer: bool) -> Parsed<Head> {
        let address_space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.eat_word("externally_initialized");
        let constant = self.eat_word("constant");
        if !constant && !self.eat_word("global") {
            return Err(self.expected("`global` or `constant`"));
        }
        let value_type = self.value_type()?;
        let initializer = has_initializer.then_some(Const::FALSE);
        let variable = Variable { constant, externally_initialized, initializer, properties: Box::default() };
        Ok(self.end_head(name, value_type, address_space, GlobalKind::Variable(variable)))
    }

    /// The address space is that of the target, so the target is read twice.
    fn alias_head(&mut self, name: Token, kind: GlobalKind) -> Parsed<Head> {
        let value_type = self.ty()?;
        self.expect(Comma)?;
        let (head_end, start) = (self.taken_end, self.token.start);
        self.ignores_globals = true;
        let target = self.alias_target();
        self.ignores_globals = false;
        let ty = self.context.constants.ty(target?);
        let refusal = || self.about_type(start, "an alias or ifunc needs a pointer, not {}", ty);
        let address_space = self.context.types.address_space(ty).ok_or_else(refusal)?;
        self.seek(head_end);
        Ok(self.end_head(name, value_type, address_space, kind))
    }

    fn alias_target(&mut self) -> Parsed<Const> {
        if self.at_expression() { self.expression() } else { self.typed_constant() }
    }
}

/// What follows the head.
impl Parser<'_> {
    /// Completes `global`, which has its name and address by now.
    pub(super) fn rest(&mut self, global: &mut Global, rest: &Rest) -> Parsed<Option<Body>> {
        let mut attachments = AttachmentList::new();
        if let Some(start) = rest.early_attachments {
            self.seek(start);
            self.attachments(&mut attachments)?;
            self.seek(rest.span.start);
        }
        match &mut global.kind {
            GlobalKind::Function(_) => self.function_properties(global)?,
            GlobalKind::Alias { target } | GlobalKind::IFunc { resolver: target } => {
                *target = self.alias_target()?
            }
            GlobalKind::Variable(Variable { initializer: Some(initializer), .. }) => {
                *initializer = self.constant(global.value_type)?;
            }
            GlobalKind::Variable(_) => {}
        }
        let has_body = global.as_function().is_some_and(|function| function.defined);
        if has_body {
            self.attachments(&mut attachments)?;
        } else if global.as_function().is_none() {
            self.data_properties(global, &mut attachments)?;
        }
        global.attachments = self.intern_attachments(&attachments);
        let end = if has_body { self.token.start } else { self.taken_end };
        global.source = Some(Span { start: global.offset, end });
        self.templates.expects_locations = self.context.attachment(global.attachments, "dbg").is_some();
        let params = self.context.types.function(global.value_type).filter(|_| has_body);
        params.map(|function| self.body(&function.params, &rest.param_names)).transpose()
    }

    fn attachments(&mut self, list: &mut AttachmentList) -> Parsed<()> {
        while self.at(MetadataName) {
            list.push(self.attachment()?);
        }
        Ok(())
    }

    fn function_properties(&mut self, global: &mut Global) -> Parsed<()> {
        let attributes = &self.context.attributes;
        loop {
            // An `align` may stand among the attributes.
            let attrs = self.attrs(ListPosition::Global)?;
            if global.attrs == Attrs::NONE {
                global.attrs = attrs;
            } else if attrs != Attrs::NONE {
                global.attrs =
                    attributes.intern(&[attributes.get(global.attrs), attributes.get(attrs)].concat());
            }
            if self.placement(global)? {
                continue;
            }
            let function = global.as_function_mut().expect("only a function has these properties");
            if self.eat_word("prefalign") {
                function.preferred_align = Some(self.alignment()?);
            } else if self.eat_word("gc") {
                function.gc = Some(self.string()?);
            } else if self.eat_word("prefix") {
                function.prefix = Some(self.typed_constant()?);
            } else if self.eat_word("prologue") {
                function.prologue = Some(self.typed_constant()?);
            } else if self.eat_word("personality") {
                function.personality = Some(self.typed_constant()?);
            } else {
                return Ok(());
            }
        }
    }

    fn data_properties(&mut self, global: &mut Global, attachments: &mut AttachmentList) -> Parsed<()> {
        let mut carried = Vec::new();
        while self.eat(Comma) {
            let start = self.token.start;
            if self.at(MetadataName) {
                attachments.push(self.attachment()?);
            } else if !self.placement(global)? {
                if global.as_variable().is_none() || !self.eat(Word) {
                    return Err(self.expected("a property such as `align` or `section`"));
                }
                // `code_model "large"` has a string, but after a sanitizer's word one is an attribute.
                if self.text_since(start) == b"code_model" {
                    self.expect(String)?;
                }
                self.skip_parentheses()?;
                carried.push(self.symbol(self.text_since(start)));
            }
        }
        if let GlobalKind::Variable(variable) = &mut global.kind {
            variable.properties = carried.into();
            if variable.initializer.is_none() && self.at_initializer() {
                return Err(fault(self.token.start, "an external variable cannot have an initializer"));
            }
            global.attrs = self.attrs(ListPosition::Global)?;
        }
        Ok(())
    }

    fn at_initializer(&self) -> bool {
        self.at_integer()
            || matches!(self.token.kind, Float | OpenBracket | OpenBrace | Less)
            || matches!(self.word(), b"c" | b"null" | b"zeroinitializer" | b"undef")
    }

    /// Takes a section, partition, comdat or alignment, if one is next.
    fn placement(&mut self, global: &mut Global) -> Parsed<bool> {
        if self.eat_word("section") {
            global.section = Some(self.string()?);
        } else if self.eat_word("partition") {
            global.partition = Some(self.string()?);
        } else if self.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.word() == b"comdat" {
            global.comdat = Some(self.comdat(global.name)?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn comdat(&mut self, owner: Name) -> Parsed<Symbol> {
        let (mut token, symbols) = (self.take(), &self.context.symbols);
        let name = if self.eat(OpenParen) {
            token = self.token;
            self.expect(Comdat)?;
            self.expect(CloseParen)?;
            symbols.intern(&token.content(self.source))
        } else if let Name::Text(name) = owner {
            name
        } else {
            return Err(fault(token.start, "a global without a name must name its comdat"));
        };
        if self.scope.comdats.contains(symbols.get(name)) {
            return Ok(name);
        }
        let spelling = if token.kind == Comdat {
            token.text(self.source).into()
        } else {
            crate::text::spell_name(b'$', symbols.get(name))
        };
        Err(fault(token.start, format!("the comdat {} is not defined", quote(&spelling))))
    }
}
