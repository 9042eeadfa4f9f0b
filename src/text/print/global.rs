//! Variables, aliases, ifuncs, and the headers of functions.

use super::locals::Locals;
use super::{Printer, spell};
use crate::ir::{Const, Function, Global, GlobalId, GlobalKind, Linkage, Name, Value, Variable};

impl Printer<'_> {
    /// The definition up to any body. `locals` are those of that body.
    pub(super) fn global(&mut self, id: GlobalId, locals: Option<&Locals>) {
        self.header(id, &self.context[id], locals);
    }

    /// The same for `global`, under the name of `id`.
    pub(super) fn header(&mut self, id: GlobalId, global: &Global, locals: Option<&Locals>) {
        match global.kind {
            GlobalKind::Function(ref function) => self.function(id, global, function, locals),
            GlobalKind::Variable(ref variable) => self.variable(id, global, variable),
            GlobalKind::Alias { target } => self.indirect_symbol(id, " alias ", target),
            GlobalKind::IFunc { resolver } => self.indirect_symbol(id, " ifunc ", resolver),
        }
    }

    fn function(&mut self, id: GlobalId, global: &Global, function: &Function, locals: Option<&Locals>) {
        let context = self.context;
        let ty = context.types.function(global.value_type).expect("a function has a function type");
        if function.defined {
            self.put("define");
        } else {
            self.put("declare");
            self.attachments(" ", global.attachments);
        }
        self.linkage(global);
        if let Some(convention) = function.convention {
            self.put(" ");
            self.symbol(convention);
        }
        self.attrs(function.result_attrs);
        self.put(" ");
        self.ty(ty.result);
        self.put(" ");
        self.global_name(id);
        self.put("(");
        self.list(ty.params.iter().enumerate(), |printer, (position, &param)| {
            printer.ty(param);
            printer.attrs(function.param_attrs[position]);
            if let Some(locals) = locals {
                printer.put(" ");
                printer.value(locals, Value::Param(position as u32));
            }
        });
        self.close_params(ty.params.len(), ty.variadic);
        self.keywords([global.unnamed_addr.map(|unnamed| unnamed.keyword())]);
        self.code_address_space(context.constants.ty(global.address));
        self.attrs(global.attrs);
        self.placement(global, " ");
        if let Some(align) = function.preferred_align {
            self.put(" prefalign(");
            self.number(align.bytes());
            self.put(")");
        }
        if let Some(gc) = function.gc {
            self.put(" gc ");
            self.quoted(gc);
        }
        let Function { prefix, prologue, personality, .. } = *function;
        for (keyword, constant) in
            [(" prefix ", prefix), (" prologue ", prologue), (" personality ", personality)]
        {
            if let Some(constant) = constant {
                self.put(keyword);
                self.typed_constant(constant);
            }
        }
        if function.defined {
            self.attachments(" ", global.attachments);
            self.put(" ");
        }
    }

    fn variable(&mut self, id: GlobalId, global: &Global, variable: &Variable) {
        let context = self.context;
        self.name_and_qualifiers(id, global);
        if let Some(space @ 1..) = context.types.address_space(context.constants.ty(global.address)) {
            self.address_space(space);
        }
        self.keywords([variable.externally_initialized.then_some("externally_initialized")]);
        self.put(if variable.constant { " constant " } else { " global " });
        self.ty(global.value_type);
        if let Some(initializer) = variable.initializer {
            self.put(" ");
            self.constant(initializer);
        }
        self.placement(global, ", ");
        for &property in &variable.properties {
            self.put(", ");
            self.symbol(property);
        }
        self.attachments(", ", global.attachments);
        self.attrs(global.attrs);
    }

    fn indirect_symbol(&mut self, id: GlobalId, keyword: &str, target: Const) {
        let global = &self.context[id];
        self.name_and_qualifiers(id, global);
        self.put(keyword);
        self.ty(global.value_type);
        self.put(", ");
        self.typed_constant(target);
        self.placement(global, ", ");
        self.attachments(", ", global.attachments);
    }

    fn name_and_qualifiers(&mut self, id: GlobalId, global: &Global) {
        self.global_name(id);
        self.put(" =");
        if global.linkage == Linkage::External && global.is_declaration() {
            self.put(" external");
        }
        self.linkage(global);
        if let Some(thread_local) = global.thread_local {
            self.put(" ");
            self.symbol(thread_local);
        }
        self.keywords([global.unnamed_addr.map(|unnamed| unnamed.keyword())]);
    }

    fn linkage(&mut self, global: &Global) {
        self.keywords([
            (global.linkage != Linkage::External).then(|| global.linkage.keyword()),
            global.preemption.map(|preemption| preemption.keyword()),
            global.visibility.map(|visibility| visibility.keyword()),
            global.dll_storage.map(|storage| storage.keyword()),
        ]);
    }

    /// Each keyword that is present, after a space.
    fn keywords<const N: usize>(&mut self, keywords: [Option<&str>; N]) {
        for keyword in keywords.into_iter().flatten() {
            self.put(" ");
            self.put(keyword);
        }
    }

    /// Section, partition, comdat and alignment, each after `separator`.
    fn placement(&mut self, global: &Global, separator: &str) {
        for (keyword, name) in [("section", global.section), ("partition", global.partition)] {
            if let Some(name) = name {
                self.put(separator);
                self.word(keyword);
                self.quoted(name);
            }
        }
        if let Some(comdat) = global.comdat {
            self.put(separator);
            self.put("comdat");
            if global.name != Name::Text(comdat) {
                self.put("(");
                spell::push_name(&mut self.out, b'$', self.context.symbols.get(comdat));
                self.put(")");
            }
        }
        if let Some(align) = global.align {
            self.put(separator);
            self.word("align");
            self.number(align.bytes());
        }
    }
}
