//! Adds to the lists that LLVM keeps in variables, such as that of the constructors.

use crate::fold;
use crate::ir::{
    Const, ConstKind, Global, GlobalId, GlobalKind, Int, Item, Linkage, Module, Name, Span, StructBody, Type,
    TypeKind, Variable,
};
use crate::text;

/// Has a function run ahead of the program's own constructors.
pub(crate) fn add_constructor(module: &mut Module, function: GlobalId) {
    const LIST: &[u8] = b"llvm.global_ctors";
    let context = &module.context;
    let fields =
        [Type::I32, context.constants.ty(context[function].address), context.pointer_to(Type::I8, 0)];
    let usual =
        || context.types.intern(TypeKind::Struct(StructBody { fields: fields.into(), packed: false }));
    let ty = members(module, LIST).first().map_or_else(usual, |&first| context.constants.ty(first));
    let field = |position| context.types.member(ty, position);
    let entry = [
        Some(context.int(Int::from_u64(32, 0))),
        field(1).and_then(|ty| address_as(module, function, ty)),
        field(2).map(|ty| context.zero(ty)),
    ];
    let entry = context.constants.intern(ty, ConstKind::Aggregate(entry.into_iter().flatten().collect()));
    append(module, LIST, entry);
}

/// Keeps LLVM from assuming that it sees all uses of a global.
pub(super) fn retain(module: &mut Module, global: GlobalId) {
    const LIST: &[u8] = b"llvm.compiler.used";
    let (context, listed) = (&module.context, members(module, LIST));
    let ty = listed.first().map_or_else(|| context.pointer_to(Type::I8, 0), |&it| context.constants.ty(it));
    if let Some(address) = address_as(module, global, ty).filter(|address| !listed.contains(address)) {
        let list = append(module, LIST, address);
        module.context.global_mut(list).section = Some(module.context.symbols.intern(b"llvm.metadata"));
    }
}

fn address_as(module: &Module, global: GlobalId, ty: Type) -> Option<Const> {
    match fold::canonical(&module.context, module.context[global].address) {
        fold::Folded::Value(address) => Some(fold::materialize(&module.context, address, ty)),
        _ => None,
    }
}

fn members<'a>(module: &'a Module, list: &[u8]) -> &'a [Const] {
    let context = &module.context;
    let initializer = context.global_named(list).and_then(|list| context[list].as_variable()?.initializer);
    initializer.map_or(&[], |all| context.constants.parts(all))
}

fn append(module: &mut Module, list: &[u8], member: Const) -> GlobalId {
    let (all, element) = ([members(module, list), &[member]].concat(), module.context.constants.ty(member));
    define_array(module, list, Linkage::Appending, element, all)
}

/// Makes a variable at the end of the module, or gives the one of that name other members.
pub(crate) fn define_array(
    module: &mut Module,
    name: &[u8],
    linkage: Linkage,
    element: Type,
    members: Vec<Const>,
) -> GlobalId {
    let context = &mut module.context;
    let value_type = context.types.intern(TypeKind::Array { len: members.len() as u64, element });
    let initializer = match members.is_empty() {
        true => context.zero(value_type),
        false => context.constants.intern(value_type, ConstKind::Aggregate(members.into())),
    };
    let kind = GlobalKind::Variable(Variable {
        constant: false,
        externally_initialized: false,
        initializer: Some(initializer),
        properties: Box::default(),
    });
    if let Some(id) = context.global_named(name) {
        let old = context.global_mut(id);
        (old.value_type, old.kind) = (value_type, kind);
        return id;
    }
    let header = Global {
        name: Name::Text(context.symbols.intern(name)),
        linkage,
        ..Global::plain(context.symbols.intern(&text::spell_name(b'@', name)), value_type, kind)
    };
    let pointer = context.pointer_to(value_type, 0);
    let id = context.add_global(|constants, id| Global {
        address: constants.intern(pointer, ConstKind::Global(id)),
        ..header
    });
    module.items.push(Item::Global { id, lead: Span::default() });
    module.globals_changed = true;
    id
}
