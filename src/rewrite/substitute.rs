//! Replaces each value that the solver proved constant.

use ahash::AHashSet;

use super::Unhooked;
use crate::fold;
use crate::ir::{Body, Const, ConstKind, Context, GlobalId, Op, Operator, Type, TypeKind, Value};
use crate::solver::{BodyFacts, Evaluator, Fact};

/// Keeps the CFG, and leaves the replaced instructions for dead code removal.
pub(super) fn run(
    evaluator: Evaluator<'_>,
    function: GlobalId,
    body: &mut Body,
    facts: &BodyFacts,
) -> Unhooked {
    let context = evaluator.context;
    let mut scope = Scope { context, offset: context[function].offset, defined: AHashSet::new() };
    let mut edits = Vec::new();
    let blocks = if facts.has_constants() { body.blocks() } else { &[] };
    for &block in blocks.iter().filter(|&&block| facts.is_reached(block)) {
        for (id, inst) in body.insts_in(block) {
            for (position, &operand) in inst.operands.iter().enumerate() {
                let fact = match operand {
                    Value::Inst(_) | Value::Param(_) => facts.of(evaluator, operand),
                    Value::Const(_) | Value::Block(_) => continue,
                };
                // LLVM allows a signed pointer only in an indirect call.
                if matches!(fact, Fact::Varying) || position == 0 && inst.has_bundle(context, b"ptrauth") {
                    continue;
                }
                let ty = body.type_of(context, operand);
                let Some(constant) = evaluator.lattice.replacement(context, fact, ty) else { continue };
                let constant = fold::materialize(context, constant, ty);
                edits.extend(scope.can_write(constant).then_some((id, position, constant)));
            }
        }
    }
    for (id, position, constant) in edits {
        let inst = body.inst_mut(id);
        inst.operands[position] = Value::Const(constant);
        if position == 0 && matches!(inst.op, Op::Call(_)) {
            // These list the targets that an indirect call may have or has had.
            inst.attachments =
                context.without_attachments(inst.attachments, &["callees", "callee_type", "prof"]);
        }
    }
    let is_known_pointer = |&position: &u32| {
        context.types.is_pointer(context.types.scalar(body.params()[position as usize].ty))
            && facts.of(evaluator, Value::Param(position)).scalar().is_some()
    };
    (0..body.params().len() as u32).filter(is_known_pointer).collect()
}

/// The place of a function in the text. LLVM knows the fields of a struct only below its definition.
struct Scope<'a> {
    context: &'a Context,
    offset: u32,
    /// Types whose fields are all known here.
    defined: AHashSet<Type>,
}

impl Scope<'_> {
    /// Recursion is bounded, as canonical constants are small.
    fn can_write(&mut self, constant: Const) -> bool {
        let constants = &self.context.constants;
        let needs_fields = match constants.kind(constant) {
            ConstKind::Aggregate(_) => Some(constants.ty(constant)),
            ConstKind::Expr(expr) => match expr.operator {
                Operator::GetElementPtr { source } => Some(source),
                _ => None,
            },
            ConstKind::BlockAddress { .. } => return false,
            _ => return true,
        };
        needs_fields.is_none_or(|ty| self.knows(ty))
            && constants.parts(constant).iter().all(|&part| self.can_write(part))
    }

    fn knows(&mut self, ty: Type) -> bool {
        let types = &self.context.types;
        let (mut pending, mut seen) = (vec![ty], AHashSet::new());
        while let Some(ty) = pending.pop() {
            if self.defined.contains(&ty) || !seen.insert(ty) {
                continue;
            }
            match types.kind(ty) {
                TypeKind::Named(_) if types.defined_at(ty).is_none_or(|offset| offset > self.offset) => {
                    return false;
                }
                TypeKind::Array { element, .. } => pending.push(*element),
                _ => pending.extend(types.struct_body(ty).iter().flat_map(|body| &body.fields)),
            }
        }
        self.defined.extend(seen);
        true
    }
}
