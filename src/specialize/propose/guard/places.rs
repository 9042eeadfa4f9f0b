//! Names for places in memory, and an index of what the module stores in each.
//!
//! A name is a guess: two accesses with one name need not touch the same object, nor the other way round.

use ahash::AHashMap;
use itertools::Itertools;

use super::survey::{function_at, operation};
use crate::ir::{
    Body, CastOp, Const, ConstKind, Context, DataLayout, GlobalId, InstId, Module, Op, Operator, Type, Value,
};

/// How many steps of address arithmetic are followed.
const MOST_STEPS: usize = 8;
/// How many slots past an address point are taken to belong to its vtable.
const MOST_SLOTS: usize = 256;

/// From the most precise to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// At this offset in a global.
    InGlobal(GlobalId, i64),
    /// This field of any struct of this type.
    Field(Type, u64),
    /// Anywhere in a global.
    Global(GlobalId),
    /// This far from any pointer.
    Offset(i64),
}

/// What an address shows about where it points.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    global: Option<GlobalId>,
    field: Option<(Type, u64)>,
    /// From the base, or from the element that the last varying index selects.
    offset: i64,
    is_indexed: bool,
}

impl Place {
    /// The most precise first.
    pub(super) fn keys(self) -> impl Iterator<Item = Key> {
        let Self { global, field, offset, is_indexed } = self;
        let keys = [
            global.filter(|_| !is_indexed).map(|global| Key::InGlobal(global, offset)),
            field.map(|(ty, index)| Key::Field(ty, index)),
            global.map(Key::Global),
            (!is_indexed || field.is_some() || offset != 0).then_some(Key::Offset(offset)),
        ];
        keys.into_iter().flatten()
    }
}

/// A value, and the function that it is in. A constant from an initializer has its variable there.
pub(super) type Located = (GlobalId, Value);

pub(super) struct Places<'a> {
    context: &'a Context,
    /// Stands in if the module has no layout. It only matches loads with stores, so any would do.
    nominal: DataLayout,
    stored: AHashMap<Key, Vec<Located>>,
}

impl<'a> Places<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        let context = &module.context;
        let nominal = DataLayout::new(b"e-i64:64", b"").expect("the layout is valid");
        let mut places = Self { context, nominal, stored: AHashMap::new() };
        let stores = module.map_bodies(|function, body| {
            let stores = body.insts().filter(|(_, inst)| matches!(inst.op, Op::Store(_)));
            let stores = stores.filter(|(_, store)| may_be_address(context, body, store.operands[0]));
            stores.map(|(_, it)| (places.of(body, it.operands[1]), (function, it.operands[0]))).collect_vec()
        });
        // An object points into the middle of its vtable, and slots are counted from there.
        let mut address_points = context.global_table(Vec::new());
        for (place, (function, value)) in stores.into_iter().flatten() {
            match value.as_const() {
                Some(constant) if function_at(context, constant).is_none() => {
                    let point = places.of(&module.bodies[function], value);
                    point.global.into_iter().for_each(|table| address_points[table].push(point.offset));
                }
                _ => place.keys().for_each(|key| places.add(key, (function, value))),
            }
        }
        for global in module.globals() {
            if let Some(initializer) = context[global].as_variable().and_then(|it| it.initializer) {
                places.add_initializer(global, initializer, &address_points[global]);
            }
        }
        places
    }

    /// In program order.
    pub(super) fn stored(&self, key: Key) -> &[Located] {
        self.stored.get(&key).map_or(&[], Vec::as_slice)
    }

    pub(super) fn of(&self, body: &Body, mut pointer: Value) -> Place {
        let mut place = Place::default();
        let mut is_last_step = true;
        for _ in 0..MOST_STEPS {
            match operation(self.context, body, pointer) {
                Some((Operator::Cast(CastOp::BitCast | CastOp::AddrSpaceCast), operands)) => {
                    pointer = operands[0];
                }
                Some((Operator::GetElementPtr { source }, operands)) => {
                    let step = self.step(source, &operands[1..]);
                    if std::mem::take(&mut is_last_step) {
                        place.field = step.field;
                    }
                    if !place.is_indexed {
                        place.offset = place.offset.wrapping_add(step.offset);
                        place.is_indexed = step.is_indexed;
                    }
                    pointer = operands[0];
                }
                _ => break,
            }
        }
        place.global = pointer.as_const().and_then(|base| self.context.constants.as_global(base));
        place
    }

    fn step(&self, source: Type, indices: &[Value]) -> Place {
        let Context { types, constants, .. } = self.context;
        let (mut place, mut outer) = (Place::default(), None);
        for index in indices {
            let index = index.as_const().and_then(|index| constants.as_int(index)?.to_i64());
            let inner = outer.map_or(Some(source), |outer| types.member(outer, index.unwrap_or(0) as u64));
            let Some(inner) = inner else { break };
            let record = outer.filter(|&outer| types.struct_body(outer).is_some());
            place.field = record.zip(index).map(|(ty, index)| (types.erased(ty), index as u64));
            match index {
                Some(index) => place.offset = place.offset.wrapping_add(self.distance(record, inner, index)),
                None => (place.offset, place.is_indexed) = (0, true),
            }
            outer = Some(inner);
        }
        place
    }

    /// The offset of a field of `record`, or without one of an element of an array.
    fn distance(&self, record: Option<Type>, member: Type, index: i64) -> i64 {
        let Context { types, layout, .. } = self.context;
        let layout = if layout.is_known() { layout } else { &self.nominal };
        match record {
            Some(record) => layout.field_offset(types, record, index as u64).unwrap_or(0) as i64,
            None => (layout.size(types, member).unwrap_or(0) as i64).wrapping_mul(index),
        }
    }

    fn add(&mut self, key: Key, value: Located) {
        self.stored.entry(key).or_default().push(value);
    }

    fn add_initializer(&mut self, global: GlobalId, initializer: Const, address_points: &[i64]) {
        let context = self.context;
        let mut slots = Vec::new();
        // With each constant: its place, and its offset in the element of the innermost array.
        let mut pending = vec![(initializer, Place { global: Some(global), ..Place::default() }, 0i64)];
        while let Some((constant, place, in_element)) = pending.pop() {
            if let ConstKind::Aggregate(members) = context.constants.kind(constant) {
                let ty = context.constants.ty(constant);
                let record = context.types.struct_body(ty).map(|_| ty);
                let members = members.iter().enumerate().rev();
                for (index, &member) in members.filter(|&(_, &it)| !is_plain_data(context, it)) {
                    let distance = self.distance(record, context.constants.ty(member), index as i64);
                    let field = record.map(|ty| (context.types.erased(ty), index as u64));
                    let place = Place { field, offset: place.offset.wrapping_add(distance), ..place };
                    pending.push((member, place, record.map_or(0, |_| in_element.wrapping_add(distance))));
                }
            } else if function_at(context, constant).is_some() {
                let value = (global, Value::Const(constant));
                place.keys().filter(|key| !matches!(key, Key::Offset(_))).for_each(|it| self.add(it, value));
                if place.field.is_some() && in_element != place.offset {
                    self.add(Key::Offset(in_element), value);
                }
                slots.push((place.offset, value));
            }
        }
        let points = if address_points.is_empty() { &[0] } else { address_points };
        for &point in points.iter().unique() {
            for &(offset, value) in slots[slots.partition_point(|it| it.0 < point)..].iter().take(MOST_SLOTS)
            {
                self.add(Key::Offset(offset.wrapping_sub(point)), value);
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
