//! Writes a module as text that the LLVM which read the input reads too.
//!
//! `module` decides what is copied from the source and what is printed anew. The other files give
//! [`Printer`] one method for each construct.

mod constant;
mod float;
mod global;
mod inst;
mod locals;
mod module;
mod rename;
mod snippets;
mod spell;
mod types;

use locals::Locals;
use rename::Renaming;
use snippets::{Snippets, Subject};
pub(crate) use spell::spell_name;

use crate::ir::{
    Attachments, Attribute, Attrs, Body, Const, Context, Function, GlobalId, GlobalKind, Inst, InstId,
    Linkage, Metadata, Symbol, Type, Value, Variable, Visibility,
};
use crate::support::SharedString;

/// A type, for a message.
pub(crate) fn type_text(context: &Context, ty: Type) -> String {
    text_of(context, |printer| printer.ty(ty))
}

/// What another module would declare a global as, without debug information. An internal one must have become hidden.
pub(crate) fn declaration_text(context: &Context, id: GlobalId) -> Vec<u8> {
    let mut global = context[id].clone();
    if global.is_declaration() {
        global.attachments = context.without_attachments(global.attachments, &["dbg"]);
        return bytes_of(context, |printer| printer.header(id, &global, None));
    }
    global.kind = match (global.kind, context.types.function(global.value_type)) {
        (GlobalKind::Function(function), _) => GlobalKind::Function(Function {
            convention: function.convention,
            result_attrs: function.result_attrs,
            ..Function::plain(function.param_attrs)
        }),
        (GlobalKind::Variable(variable), _) => {
            GlobalKind::Variable(Variable { initializer: None, ..variable })
        }
        (_, Some(ty)) => {
            GlobalKind::Function(Function::plain(ty.params.iter().map(|_| Attrs::NONE).collect()))
        }
        (_, None) => GlobalKind::Variable(Variable {
            constant: false,
            externally_initialized: false,
            initializer: None,
            properties: Box::default(),
        }),
    };
    if global.linkage.is_local() {
        global.visibility = Some(Visibility::Hidden);
    }
    (global.linkage, global.comdat, global.attachments) = (Linkage::External, None, Attachments::NONE);
    bytes_of(context, |printer| printer.header(id, &global, None))
}

/// With quotes and escapes.
pub(crate) fn spell_string(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    spell::push_quoted(&mut out, text);
    out
}

/// A constant without its type, for a message. Names are those of the input.
pub(crate) fn constant_text(context: &Context, constant: Const) -> String {
    text_of(context, |printer| printer.constant(constant))
}

/// [`constant_text`], for what may be said once for each call. Any number of constants may hold one name, so
/// a very long name is cut short where it is only a part.
pub(crate) fn shared_constant_text(context: &Context, constant: Const) -> SharedString {
    const LONGEST_NAME_BYTES: usize = 1024;
    let print = |printer: &mut Printer| {
        printer.longest_name = context.constants.as_global(constant).is_none().then_some(LONGEST_NAME_BYTES);
        printer.constant(constant);
    };
    context.constant_texts.get(constant, || text_of(context, print).into())
}

/// An operand without its type, for a message. Names are those of the input.
pub(crate) fn value_text(context: &Context, body: &Body, value: Value) -> String {
    text_of(context, |printer| printer.value(&Locals::as_in_input(body), value))
}

/// An instruction on one line, without its attachments, with names as in the input.
pub(crate) fn inst_text(context: &Context, body: &Body, id: InstId) -> String {
    let bare = Inst { location: None, attachments: Attachments::NONE, ..body[id].clone() };
    let text = text_of(context, |printer| printer.inst(&Locals::as_in_input(body), id, &bare));
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ").replace(char::is_control, "\u{fffd}")
}

/// A function's lines without metadata. Names are those of the input, so a copy's lines match.
pub(crate) fn listing(context: &Context, function: GlobalId, body: &Body) -> Vec<String> {
    let locals = Locals::as_in_input(body);
    let header = text_of(context, |printer| {
        printer.put("define ");
        printer.ty(context.types.function(context[function].value_type).map_or(Type::VOID, |ty| ty.result));
        printer.put(" ");
        printer.constant(context[function].address);
        printer.put("(");
        printer.list(0..body.params().len() as u32, |printer, at| {
            printer.typed_value(&locals, Value::Param(at))
        });
        printer.put(")");
    });
    let mut lines = vec![header];
    for &block in body.blocks() {
        lines.push(text_of(context, |printer| printer.label(locals.label(Value::Block(block)))) + ":");
        let insts = body.insts_in(block).filter(|(_, inst)| !inst.is_debug());
        lines.extend(insts.map(|(id, _)| format!("  {}", inst_text(context, body, id))));
    }
    lines
}

fn text_of(context: &Context, print: impl FnOnce(&mut Printer)) -> String {
    String::from_utf8_lossy(&bytes_of(context, print)).into_owned()
}

fn bytes_of(context: &Context, print: impl FnOnce(&mut Printer)) -> Vec<u8> {
    let renaming = Renaming::default();
    let mut printer = Printer {
        longest_name: None,
        context,
        renaming: &renaming,
        newline: "\n",
        snippets: Snippets::default(),
        out: Vec::new(),
    };
    print(&mut printer);
    printer.out
}

struct Printer<'a> {
    context: &'a Context,
    renaming: &'a Renaming,
    newline: &'static str,
    snippets: Snippets,
    out: Vec<u8>,
    /// Only for a message. In bytes.
    longest_name: Option<usize>,
}

impl Printer<'_> {
    #[inline(always)]
    fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// A word and the space after it.
    #[inline]
    fn word(&mut self, word: &str) {
        self.put(word);
        self.put(" ");
    }

    #[inline]
    fn end_line(&mut self) {
        if self.newline.len() == 2 {
            self.put("\r");
        }
        self.put("\n");
    }

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) {
        self.put(itoa::Buffer::new().format(number));
    }

    /// Faster than [`Self::number`] for the numbers of locals and nodes.
    #[inline]
    fn small_number(&mut self, number: u32) {
        match spell::eight_digits(number) {
            Some((digits, len)) => snippets::put_start(&mut self.out, &digits, len),
            None => self.number(number),
        }
    }

    fn symbol(&mut self, symbol: Symbol) {
        self.out.extend_from_slice(self.context.symbols.get(symbol));
    }

    fn quoted(&mut self, symbol: Symbol) {
        spell::push_quoted(&mut self.out, self.context.symbols.get(symbol));
    }

    /// Prints each item, with commas between.
    #[inline]
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.put(", ");
            }
            print(self, item);
        }
    }

    /// Each attribute, after a space.
    #[inline]
    fn attrs(&mut self, attrs: Attrs) {
        if attrs != Attrs::NONE {
            self.snippet(Subject::Attrs(attrs), |printer| printer.each_attribute(attrs));
        }
    }

    fn each_attribute(&mut self, attrs: Attrs) {
        for &attribute in self.context.attributes.get(attrs) {
            self.put(" ");
            match attribute {
                Attribute::Single { text, .. } => self.symbol(text),
                Attribute::Group { number, .. } => {
                    self.put("#");
                    self.number(number);
                }
            }
        }
    }

    fn metadata(&mut self, metadata: Metadata) {
        match metadata {
            Metadata::Node(id) => {
                self.put("!");
                self.small_number(id.0);
            }
            Metadata::Inline(text) => {
                let text = self.renaming.apply(self.context, self.context.symbols.get(text));
                self.out.extend_from_slice(&text);
            }
        }
    }

    /// Each attachment, after `separator`.
    #[inline]
    fn attachments(&mut self, separator: &str, attachments: Attachments) {
        if attachments == Attachments::NONE {
            return;
        }
        for attachment in self.context.metadata.attachments(attachments) {
            self.put(separator);
            self.put("!");
            self.symbol(attachment.kind);
            self.put(" ");
            self.metadata(attachment.node);
        }
    }
}
