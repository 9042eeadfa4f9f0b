//! Types.

use super::{Printer, Subject, spell};
use crate::ir::{Name, Type, TypeKind};

impl Printer<'_> {
    #[inline]
    pub(super) fn ty(&mut self, ty: Type) {
        match ty {
            Type::PTR => self.put("ptr"),
            _ => self.snippet(Subject::Type(ty), |printer| printer.type_kind(printer.context.types.kind(ty))),
        }
    }

    fn type_kind(&mut self, kind: &TypeKind) {
        match *kind {
            TypeKind::Void => self.put("void"),
            TypeKind::Label => self.put("label"),
            TypeKind::Metadata => self.put("metadata"),
            TypeKind::Token => self.put("token"),
            TypeKind::X86Mmx => self.put("x86_mmx"),
            TypeKind::X86Amx => self.put("x86_amx"),
            TypeKind::Int(width) => {
                self.put("i");
                self.number(width);
            }
            TypeKind::Byte(width) => {
                self.put("b");
                self.number(width);
            }
            TypeKind::Float(format) => self.put(format.keyword()),
            TypeKind::Pointer { pointee, address_space } => {
                match pointee {
                    Some(pointee) => self.ty(pointee),
                    None => self.put("ptr"),
                }
                if address_space != 0 {
                    self.address_space(address_space);
                }
                if pointee.is_some() {
                    self.put("*");
                }
            }
            TypeKind::Array { len, element } => self.sequence_type("[", len, element, "]"),
            TypeKind::Vector { len, scalable, element } => {
                self.sequence_type(if scalable { "<vscale x " } else { "<" }, len.into(), element, ">");
            }
            TypeKind::Struct(ref body) => self.braced(body.packed, &body.fields, Self::ty),
            TypeKind::Named(Name::Text(name)) => {
                spell::push_name(&mut self.out, b'%', self.context.symbols.get(name));
            }
            TypeKind::Named(Name::Number(number)) => {
                self.put("%");
                self.number(number);
            }
            TypeKind::Function(ref function) => {
                self.ty(function.result);
                self.put(" (");
                self.list(function.params.iter().copied(), Self::ty);
                self.close_params(function.params.len(), function.variadic);
            }
            TypeKind::Target(ref target) => {
                self.put("target(");
                self.quoted(target.name);
                for &ty in &target.types {
                    self.put(", ");
                    self.ty(ty);
                }
                for &integer in &target.integers {
                    self.put(", ");
                    self.number(integer);
                }
                self.put(")");
            }
        }
    }

    fn sequence_type(&mut self, open: &str, len: u64, element: Type, close: &str) {
        self.put(open);
        self.number(len);
        self.put(" x ");
        self.ty(element);
        self.put(close);
    }

    /// The fields of a struct type or constant.
    pub(super) fn braced<T: Copy>(&mut self, packed: bool, fields: &[T], print: impl FnMut(&mut Self, T)) {
        let padding = if fields.is_empty() { "" } else { " " };
        self.put(if packed { "<{" } else { "{" });
        self.put(padding);
        self.list(fields.iter().copied(), print);
        self.put(padding);
        self.put(if packed { "}>" } else { "}" });
    }

    /// Ends a list of `count` parameters or arguments.
    pub(super) fn close_params(&mut self, count: usize, variadic: bool) {
        self.put(match (variadic, count) {
            (false, _) => ")",
            (true, 0) => "...)",
            (true, _) => ", ...)",
        });
    }

    /// After a space.
    pub(super) fn address_space(&mut self, address_space: u32) {
        self.put(" addrspace(");
        self.number(address_space);
        self.put(")");
    }

    /// The address space of a function or callee, whose default depends on the data layout.
    pub(super) fn code_address_space(&mut self, pointer: Type) {
        let address_space = self.context.types.address_space(pointer).unwrap_or(0);
        if address_space != 0 || self.context.layout.program_address_space != 0 {
            self.address_space(address_space);
        }
    }
}
