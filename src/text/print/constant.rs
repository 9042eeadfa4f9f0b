//! Constants, and the operators that they share with instructions.

use super::{Printer, Subject, float, spell};
use crate::ir::{
    Const, ConstExpr, ConstKind, Constant, Flags, GlobalId, InRange, Int, Name, Operator, Type, TypeKind,
};

/// In the order that LLVM's parser wants.
const FLAG_WORDS: [(Flags, &str); 22] = [
    (Flags::INBOUNDS, " inbounds"),
    (Flags::NUSW, " nusw"),
    (Flags::NUW, " nuw"),
    (Flags::NSW, " nsw"),
    (Flags::EXACT, " exact"),
    (Flags::DISJOINT, " disjoint"),
    (Flags::SAMESIGN, " samesign"),
    (Flags::FAST, " fast"),
    (Flags::REASSOC, " reassoc"),
    (Flags::NNAN, " nnan"),
    (Flags::NINF, " ninf"),
    (Flags::NSZ, " nsz"),
    (Flags::ARCP, " arcp"),
    (Flags::CONTRACT, " contract"),
    (Flags::AFN, " afn"),
    (Flags::NNEG, " nneg"),
    (Flags::WEAK, " weak"),
    (Flags::VOLATILE, " volatile"),
    (Flags::ELEMENTWISE, " elementwise"),
    (Flags::INALLOCA, " inalloca"),
    (Flags::SWIFTERROR, " swifterror"),
    (Flags::CLEANUP, " cleanup"),
];

impl Printer<'_> {
    pub(super) fn typed_constant(&mut self, constant: Const) {
        self.ty(self.context.constants.ty(constant));
        self.put(" ");
        self.constant(constant);
    }

    #[inline]
    pub(super) fn constant(&mut self, constant: Const) {
        let print = |printer: &mut Self| printer.constant_value(printer.context.constants.get(constant));
        self.snippet(Subject::Constant(constant), print);
    }

    fn constant_value(&mut self, &Constant { ty, ref kind }: &Constant) {
        match *kind {
            ConstKind::Int(ref int) => self.int(ty, int),
            ConstKind::Float(value) => float::push_float(&mut self.out, value),
            ConstKind::Null => self.put("null"),
            ConstKind::Zero => self.put("zeroinitializer"),
            ConstKind::Undef => self.put("undef"),
            ConstKind::Poison => self.put("poison"),
            ConstKind::NoToken => self.put("none"),
            ConstKind::Global(global) => self.global_name(global),
            ConstKind::Aggregate(ref members) => match self.context.types.kind(ty) {
                TypeKind::Array { .. } => self.enclosed("[", members, "]"),
                TypeKind::Vector { .. } => self.enclosed("<", members, ">"),
                _ => {
                    let packed = self.context.types.struct_body(ty).is_some_and(|body| body.packed);
                    self.braced(packed, members, Self::typed_constant);
                }
            },
            ConstKind::Bytes(ref bytes) => {
                self.put("c");
                spell::push_quoted(&mut self.out, bytes);
            }
            ConstKind::Splat(element) => self.enclosed("splat (", &[element], ")"),
            ConstKind::Expr(ref expr) => self.expr(ty, expr),
            ConstKind::BlockAddress { function, block } => self.block_address(function, block),
            ConstKind::DsoLocalEquivalent(global) => {
                self.word("dso_local_equivalent");
                self.global_name(global);
            }
            ConstKind::NoCfi(global) => {
                self.word("no_cfi");
                self.global_name(global);
            }
            ConstKind::PtrAuth(ref parts) => self.enclosed("ptrauth (", parts, ")"),
            ConstKind::InlineAsm(ref asm) => {
                self.word("asm");
                if !self.context.symbols.get(asm.qualifiers).is_empty() {
                    self.symbol(asm.qualifiers);
                    self.put(" ");
                }
                self.list([asm.code, asm.constraints], Self::quoted);
            }
            ConstKind::Metadata(metadata) => self.metadata(metadata),
        }
    }

    fn int(&mut self, ty: Type, int: &Int) {
        match int.to_i64() {
            Some(value) if ty == Type::I1 => self.put(if value == 0 { "false" } else { "true" }),
            Some(value) => self.number(value),
            None => self.put(&int.to_string()),
        }
    }

    fn enclosed(&mut self, open: &str, members: &[Const], close: &str) {
        self.put(open);
        self.list(members.iter().copied(), Self::typed_constant);
        self.put(close);
    }

    pub(super) fn global_name(&mut self, id: GlobalId) {
        let global = &self.context[id];
        match global.name {
            Name::Text(_) => {
                match self.longest_name.and_then(|it| self.context.symbols.get(global.spelling).get(..it)) {
                    Some(start) => self.out.extend(start.iter().chain(b"...")),
                    None => self.symbol(global.spelling),
                }
            }
            Name::Number(number) => {
                self.put("@");
                self.number(self.renaming.global(number).unwrap_or(number));
            }
        }
    }

    fn block_address(&mut self, function: GlobalId, block: Name) {
        self.put("blockaddress(");
        self.global_name(function);
        self.put(", ");
        match block {
            Name::Text(name) => spell::push_name(&mut self.out, b'%', self.context.symbols.get(name)),
            Name::Number(number) => {
                self.put("%");
                match self.renaming.block(function, number) {
                    Some(label) => self.put(label),
                    None => self.number(number),
                }
            }
        }
        self.put(")");
    }

    fn expr(&mut self, ty: Type, expr: &ConstExpr) {
        self.operator(expr.operator, expr.flags);
        if let Some(InRange::Bytes(start, end)) = expr.in_range {
            self.put(" inrange(");
            self.list([start, end], Self::symbol);
            self.put(")");
        }
        self.put(" (");
        if let Operator::GetElementPtr { source } = expr.operator {
            self.ty(source);
            self.put(", ");
        }
        let first_index = first_member_index(expr.operator);
        self.list((0..).zip(&expr.operands), |printer, (position, &operand)| {
            if expr.in_range == Some(InRange::Operand(position)) {
                printer.word("inrange");
            }
            if position < first_index {
                printer.typed_constant(operand);
            } else {
                printer.member_index(operand);
            }
        });
        if let Operator::Cast(_) = expr.operator {
            self.put(" to ");
            self.ty(ty);
        }
        self.put(")");
    }

    pub(super) fn member_index(&mut self, index: Const) {
        let index = self.context.constants.as_int(index).and_then(Int::to_u64);
        self.number(index.expect("the index of a member is an `i32`"));
    }

    /// The keyword, its flags and any predicate.
    pub(super) fn operator(&mut self, operator: Operator, flags: Flags) {
        let (keyword, predicate) = match operator {
            Operator::FNeg => ("fneg", None),
            Operator::Int(op) => (op.keyword(), None),
            Operator::Float(op) => (op.keyword(), None),
            Operator::Cast(op) => (op.keyword(), None),
            Operator::ICmp(predicate) => ("icmp", Some(predicate.keyword())),
            Operator::FCmp(predicate) => ("fcmp", Some(predicate.keyword())),
            Operator::Select => ("select", None),
            Operator::Freeze => ("freeze", None),
            Operator::GetElementPtr { .. } => ("getelementptr", None),
            Operator::ExtractElement => ("extractelement", None),
            Operator::InsertElement => ("insertelement", None),
            Operator::ShuffleVector => ("shufflevector", None),
            Operator::ExtractValue => ("extractvalue", None),
            Operator::InsertValue => ("insertvalue", None),
        };
        self.put(keyword);
        self.flags(flags);
        if let Some(predicate) = predicate {
            self.put(" ");
            self.put(predicate);
        }
    }

    /// Each flag, after a space.
    #[inline]
    pub(super) fn flags(&mut self, flags: Flags) {
        if !flags.is_empty() {
            self.each_flag(flags);
        }
    }

    fn each_flag(&mut self, mut flags: Flags) {
        // `inbounds` implies `nusw`, which older versions do not know.
        if flags.contains(Flags::INBOUNDS) {
            flags -= Flags::NUSW;
        }
        for &(flag, word) in &FLAG_WORDS {
            if flags.is_empty() {
                break;
            }
            if flags.contains(flag) {
                self.put(word);
                flags -= flag;
            }
        }
    }
}

/// The position from which operands are bare numbers.
pub(super) fn first_member_index(operator: Operator) -> u32 {
    match operator {
        Operator::ExtractValue => 1,
        Operator::InsertValue => 2,
        _ => u32::MAX,
    }
}
