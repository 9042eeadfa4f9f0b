//! An index of the values that may be function addresses, by the name of the memory that they are stored in.

use ahash::AHashMap;
use itertools::Itertools;

use super::Located;
use super::access_path::{AccessPath, Key};
use crate::cost::limits;
use crate::ir::{Body, Const, ConstKind, Context, GlobalId, InstId, Module, Op, Operator, Type, Value};
use crate::memory::{Offsets, function_at};

#[derive(Default)]
pub(super) struct Stores(AHashMap<Key, Vec<Located>>);

impl Stores {
    pub(super) fn new(module: &Module, offsets: &Offsets<'_>) -> Self {
        let (context, mut index) = (&module.context, Self::default());
        let stores = module.map_bodies(|function, body| {
            let stores = body.insts().filter(|(_, inst)| matches!(inst.op, Op::Store(_)));
            let stores = stores.filter(|(_, store)| may_be_address(context, body, store.operands[0]));
            let stores = stores.map(|(_, store)| {
                (
                    AccessPath::of(offsets, body, store.operands[1]),
                    Located { function, value: store.operands[0] },
                )
            });
            stores.collect_vec()
        });
        // An object points into the middle of its vtable, and slots are counted from there.
        let mut address_points = context.global_table(Vec::new());
        for (path, stored) in stores.into_iter().flatten() {
            if stored.value.as_const().is_some_and(|constant| function_at(context, constant).is_none()) {
                let point = AccessPath::of(offsets, &module.bodies[stored.function], stored.value);
                if let Some(table) = point.global {
                    address_points[table].push(point.offset);
                }
            } else {
                index.add(path.keys(), stored);
                if stored.value.as_const().is_some()
                    && path.global.is_none()
                    && !path.has_named_field(context)
                {
                    index.add([Key::Unnamed(path.offset)], stored);
                }
            }
        }
        for global in module.globals() {
            if let Some(initializer) = context[global].as_variable().and_then(|variable| variable.initializer)
            {
                index.add_initializer(offsets, global, initializer, &address_points[global]);
            }
        }
        index
    }

    /// In program order.
    pub(super) fn under(&self, key: Key) -> &[Located] {
        self.0.get(&key).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, keys: impl IntoIterator<Item = Key>, stored: Located) {
        for key in keys {
            self.0.entry(key).or_default().push(stored);
        }
    }

    fn add_initializer(
        &mut self,
        offsets: &Offsets<'_>,
        global: GlobalId,
        whole: Const,
        address_points: &[i64],
    ) {
        let (context, mut slots) = (offsets.context, Vec::new());
        // With each constant: its path, and where the element of the innermost array starts.
        let mut pending = vec![(whole, AccessPath::start_of(global), 0)];
        while let Some((constant, path, element)) = pending.pop() {
            if let ConstKind::Aggregate(members) = context.constants.kind(constant) {
                for (index, &member) in members.iter().enumerate().rev() {
                    if !is_plain_data(context, member) {
                        let inner = path.member(offsets, context.constants.ty(constant), index as u64);
                        pending.push((
                            member,
                            inner,
                            if inner.field.is_some() { element } else { inner.offset },
                        ));
                    }
                }
            } else if function_at(context, constant).is_some() {
                let stored = Located { function: global, value: Value::Const(constant) };
                self.add(path.keys().filter(|key| !matches!(key, Key::Offset(_))), stored);
                if path.field.is_some() && element != 0 {
                    self.add([Key::Offset(path.offset - element)], stored);
                }
                // Clang gives an initializer a literal type if it sets a union.
                if path.field.is_some() && !path.has_named_field(context) {
                    self.add([Key::Unnamed(path.offset - element)], stored);
                }
                slots.push((path.offset, stored));
            }
        }
        let points = if address_points.is_empty() { &[0] } else { address_points };
        for &point in points.iter().unique() {
            let first = slots.partition_point(|&(offset, _)| offset < point);
            for &(offset, stored) in slots[first..].iter().take(limits::VTABLE_SLOTS.count()) {
                self.add([Key::Offset(offset - point)], stored);
            }
        }
    }
}

fn is_plain_data(context: &Context, constant: Const) -> bool {
    !matches!(
        context.constants.kind(constant),
        ConstKind::Global(_) | ConstKind::Expr(_) | ConstKind::Aggregate(_)
    )
}

fn may_be_address(context: &Context, body: &Body, value: Value) -> bool {
    let ty = body.type_of(context, value);
    let is_computed = |inst: InstId| {
        matches!(
            body[inst].op,
            Op::Alloca { .. } | Op::Pure(Operator::Int(_) | Operator::GetElementPtr { .. })
        )
    };
    (ty == Type::I64 || context.types.is_pointer(ty))
        && !value.as_const().is_some_and(|constant| is_plain_data(context, constant))
        && !value.as_inst().is_some_and(is_computed)
}
