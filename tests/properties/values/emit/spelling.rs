//! The text of types, names and constants.

use itertools::Itertools;

use super::Emitter;
use crate::values::model::*;

impl Emitter<'_> {
    pub(super) fn ty(&self, ty: Ty) -> &'static str {
        match ty {
            Ty::Void => "void",
            Ty::Int(1) => "i1",
            Ty::Int(7) => "i7",
            Ty::Int(8) => "i8",
            Ty::Int(32) => "i32",
            Ty::Int(33) => "i33",
            Ty::Int(64) => "i64",
            Ty::Int(128) => "i128",
            Ty::Int(width) => unreachable!("no program has an i{width}"),
            Ty::Float => "float",
            Ty::Double => "double",
            Ty::Pair => "{ i32, double }",
            Ty::Maybe => "{ i1, i32 }",
            _ if !self.program.dialect.typed_pointers => "ptr",
            Ty::Code => "i32 (%record*, i32)*",
            Ty::Record | Ty::Cell => "%record*",
        }
    }

    pub(super) fn pointer_to(&self, ty: &str) -> String {
        if self.program.dialect.typed_pointers { format!("{ty}*") } else { "ptr".into() }
    }

    pub(super) fn element_type(&self, global: &Global) -> &'static str {
        if global.ty == Ty::Record { "%record" } else { self.ty(global.ty) }
    }

    pub(super) fn table_type(&self, global: &Global) -> String {
        match global.elements.len() {
            1 => self.element_type(global).into(),
            count => format!("[{count} x {}]", self.element_type(global)),
        }
    }

    pub(super) fn name(&self, function: &Function) -> String {
        let is_main = self.program.functions.last().is_some_and(|main| main.id == function.id);
        if is_main { "@main".into() } else { format!("@f{}", function.id.0) }
    }

    pub(super) fn constant(&mut self, ty: Ty, constant: &Constant) -> String {
        let bits = if let &Constant::Bits(bits) = constant { bits } else { 0 };
        match (ty, constant) {
            (_, Constant::Undef) => "undef".into(),
            (_, Constant::Poison) => "poison".into(),
            (Ty::Void, _) => String::new(),
            (BOOL, _) => (bits & 1 == 1).to_string(),
            (Ty::Int(width), _) => ((bits << (128 - width)) as i128 >> (128 - width)).to_string(),
            (Ty::Float, _) => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
            (Ty::Double, _) => format!("0x{bits:016X}"),
            (Ty::Pair, _) => self.members(&PAIR_MEMBERS, constant),
            (Ty::Maybe, _) => self.members(&[BOOL, I32], constant),
            (Ty::Code, &Constant::Operator(id)) if let Some(function) = self.program.function(id) => {
                self.name(function)
            }
            (Ty::Code, _) => {
                let record = self.ty(Ty::Record);
                self.support
                    .insert(format!("define internal i32 @same({record} %r, i32 %x) {{\n  ret i32 %x\n}}"));
                "@same".into()
            }
            (Ty::Record | Ty::Cell, _) => {
                let fields = self.members(&RECORD_FIELDS, &Constant::Members(vec![Constant::Plain; 4]));
                self.support.insert(format!("@spare = internal global %record {fields}"));
                "@spare".into()
            }
        }
    }

    pub(super) fn members(&mut self, types: &[Ty], constant: &Constant) -> String {
        let Constant::Members(members) = constant else { return "zeroinitializer".into() };
        let mut members = types
            .iter()
            .zip(members)
            .map(|(&ty, member)| format!("{} {}", self.ty(ty), self.constant(ty, member)));
        format!("{{ {} }}", members.join(", "))
    }
}
