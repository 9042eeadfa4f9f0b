//! What a function may assume when it is entered: constants for parameters, and objects behind them.

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Exposure, Field, MemoryModel, Nullness, Object, Objects, Pointer, Read, Store, Summary};
use crate::cost::limits;
use crate::memory::{Offset, Span};
use crate::solver::Fact;

/// The objects are distinct. Unless one is `exposed`, the pointers listed here are the only ones by which the function
/// can reach it. So whether two parameters alias is part of an entry.
///
/// Objects are numbered as a search from the parameters meets them, and measured from the first
/// pointer that it meets. Equal situations thus give equal entries.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct EntryState {
    /// By position. No fact is `Varying`, and none is, or holds, a refinable constant.
    pub(crate) params: SmallVec<[(u32, Fact); 2]>,
    /// By object, then by offset.
    pub(crate) fields: Vec<Field>,
    pub(crate) objects: u8,
    /// By object.
    pub(crate) exposed: Vec<(Object, Exposure)>,
}

/// For each object of an entry: the caller's object, and the offset there of the entry's zero.
pub(crate) type Passed = SmallVec<[(Object, Offset); 4]>;

impl EntryState {
    pub(crate) fn is_empty(&self) -> bool {
        self.params.is_empty()
    }

    pub(crate) fn facts(&self) -> impl Iterator<Item = Fact> {
        self.params.iter().map(|it| it.1).chain(self.fields.iter().map(|it| it.fact))
    }

    pub(crate) fn has_constants(&self) -> bool {
        self.facts().any(|fact| fact.pointer().is_none())
    }

    /// Whether so much of an object is known, as numbers, that it may be a program.
    pub(crate) fn is_table(&self, object: Object) -> bool {
        let values =
            self.fields.iter().filter(|field| field.object == object).filter_map(|it| it.fact.exact());
        values.dedup().nth(limits::FIELDS_OF_A_TABLE.count() - 1).is_some()
    }

    pub(crate) fn store(&self) -> Store {
        let mut store = self.private_store();
        self.exposed.iter().for_each(|&(object, exposure)| store.expose(object, exposure));
        store
    }

    /// As if no object had escaped.
    fn private_store(&self) -> Store {
        Store { born: Objects::first(self.objects), fields: self.fields.clone(), ..Store::default() }
    }

    pub(crate) fn exposure(&self, object: Object) -> Option<Exposure> {
        self.exposed.iter().find(|(exposed, _)| *exposed == object).map(|&(_, exposure)| exposure)
    }

    pub(crate) fn has_records(&self) -> bool {
        self.facts().any(|fact| matches!(fact, Fact::Record(_)))
    }

    pub(crate) fn has_final_fields(&self) -> bool {
        self.has_records() || self.fields.iter().any(|field| field.is_final)
    }

    /// Whether it says what LLVM is unlikely to see, even if it inlines the call.
    pub(crate) fn has_distant_facts(&self) -> bool {
        self.facts().any(|fact| matches!(fact, Fact::Record(_) | Fact::Number(_)))
    }

    /// Whether it is only constants in the arguments, which the inliner takes into account.
    pub(crate) fn is_literal(&self) -> bool {
        self.objects == 0 && !self.has_distant_facts()
    }

    /// What a call with these arguments passes. Objects for which there is no room escape.
    pub(in crate::solver) fn describe(
        model: MemoryModel<'_>,
        store: &mut Store,
        args: &[(u32, Fact)],
    ) -> (Self, Passed) {
        if args.iter().all(|it| it.1.pointer().is_none()) {
            return (Self { params: args.into(), ..Self::default() }, Passed::new());
        }
        loop {
            let (mut entry, mut passed) = (Self::default(), Passed::new());
            let rename = |passed: &mut Passed, fact: Fact| {
                let Fact::Pointer(pointer) = fact else { return Some(fact) };
                if !store.is_followed(pointer.object) {
                    return Some(store.view(model, fact)).filter(|&record| record != Fact::Varying);
                }
                let number = passed.iter().position(|it| it.0 == pointer.object).unwrap_or_else(|| {
                    let is_known = pointer.offset != Offset::UNKNOWN;
                    passed.push((pointer.object, if is_known { pointer.offset } else { Offset::ZERO }));
                    passed.len() - 1
                });
                let offset = model.offsets.subtract(pointer.offset, passed[number].1);
                let nullness =
                    if store.refined(pointer).is_nullable() { Nullness::Maybe } else { Nullness::Never };
                Some(Fact::Pointer(Pointer { object: Object(number as u8), offset, nullness, ..pointer }))
            };
            entry.params.extend(args.iter().filter_map(|&(at, fact)| Some((at, rename(&mut passed, fact)?))));
            let mut unfit = None;
            while let Some(&(object, zero)) = passed.get(usize::from(entry.objects)) {
                let fields = store.fields.iter().filter(|field| field.object == object);
                let mut fields: SmallVec<[&Field; 16]> = fields.collect();
                fields.sort_unstable_by(|a, b| model.offsets.order(a.span.start, b.span.start));
                entry.fields.reserve(fields.len());
                for field in fields {
                    let span = model.offsets.moved(field.span, model.offsets.subtract(Offset::ZERO, zero));
                    unfit = unfit.or(span.is_none().then_some(object));
                    let renamed = span.zip(rename(&mut passed, field.fact));
                    entry.fields.extend(renamed.map(|(span, fact)| Field {
                        object: Object(entry.objects),
                        span,
                        fact,
                        is_final: field.is_final,
                    }));
                }
                entry.exposed.extend(store.exposure(model, object).map(|it| (Object(entry.objects), it)));
                entry.objects += 1;
            }
            match unfit.or(passed.get(limits::DESCRIBED_OBJECTS.count()).map(|it| it.0)) {
                Some(object) => store.abandon(object),
                None => return (entry, passed),
            }
        }
    }

    /// The same objects and pointers, with only the constants that `keep` accepts.
    pub(crate) fn with_constants(&self, keep: impl Fn(Option<&Field>, u32, Fact) -> bool) -> Self {
        let params =
            self.params.iter().filter(|&&(at, fact)| fact.pointer().is_some() || keep(None, at, fact));
        let fields =
            self.fields.iter().filter(|it| it.fact.pointer().is_some() || keep(Some(it), 0, it.fact));
        Self {
            params: params.copied().collect(),
            fields: fields.copied().collect(),
            objects: self.objects,
            exposed: self.exposed.clone(),
        }
    }

    pub(in crate::solver) fn without_state(&self, model: MemoryModel<'_>, summary: &Summary) -> Self {
        self.with_constants(|field, _, _| field.is_none_or(|field| !summary.advances(model, field)))
    }

    /// Only the places that the function reads and leaves as they are. Needs the summary of this entry.
    pub(in crate::solver) fn narrowed(&self, model: MemoryModel<'_>, summary: &Summary) -> Self {
        let before = self.store();
        let mut narrow = Store { fields: Vec::new(), ..before.clone() };
        let is_read_in_record =
            |field: &Field| field.is_final && summary.may_read_final(field.span, field.fact);
        narrow.fields.extend(
            self.fields.iter().filter(|field| field.fact.pointer().is_some() || is_read_in_record(field)),
        );
        for &read in &summary.reads {
            let Read::Field { object, span, ty } = read else { continue };
            let is_final = before.touched(model, object, Some(span)).iter().all(|field| field.is_final);
            let field = Field { object, span, fact: before.read(model, object, span, ty), is_final };
            if !summary.advances(model, &field) && narrow.touched(model, object, Some(span)).is_empty() {
                narrow.add(field);
            }
        }
        let mut left = limits::NOTED_READS.get();
        let mut params = self.params.clone();
        for fact in params
            .iter_mut()
            .map(|(_, fact)| fact)
            .chain(narrow.fields.iter_mut().map(|field| &mut field.fact))
        {
            *fact = summary.narrow(model, *fact, &mut left);
        }
        params.retain(|(_, fact)| *fact != Fact::Varying);
        narrow.fields.retain(|field| field.fact != Fact::Varying);
        Self::pruned(model, narrow, &params)
    }

    /// Only the constants that `keep` accepts, and the objects that lead to them.
    pub(crate) fn restricted(
        &self,
        model: MemoryModel<'_>,
        keep: impl Fn(Option<&Field>, u32, Fact) -> bool,
    ) -> Self {
        let kept = self.with_constants(keep);
        if kept.objects == 0 { kept } else { Self::pruned(model, kept.store(), &kept.params) }
    }

    /// Leaves out the objects that lead to no constant. No pointer to another object is lost by that.
    fn pruned(model: MemoryModel<'_>, mut store: Store, params: &[(u32, Fact)]) -> Self {
        if store.fields.is_empty() {
            return Self {
                params: params.iter().copied().filter(|it| it.1.pointer().is_none()).collect(),
                ..Self::default()
            };
        }
        let mut useful = Objects::default();
        let leads_on = |useful: Objects, field: &&Field| {
            field.fact.pointer().is_none_or(|it| useful.contains(it.object))
        };
        while let Some(field) =
            store.fields.iter().find(|it| !useful.contains(it.object) && leads_on(useful, it))
        {
            useful.insert(field.object);
        }
        for object in store.born.difference(useful).iter() {
            store.abandon(object);
            store.erase(object);
        }
        Self::describe(model, &mut store, params).0
    }

    /// The most that both entries promise.
    pub(crate) fn common(&self, model: MemoryModel<'_>, other: &Self) -> Self {
        let lattice = model.evaluator.lattice;
        // Objects are paired along equal paths. One with a pointer that has no partner is given up.
        let mut pairs: SmallVec<[(Object, Object); 4]> = SmallVec::new();
        let mut unmatched: SmallVec<[Fact; 4]> = SmallVec::new();
        let mut unmatched_other: SmallVec<[Fact; 4]> = SmallVec::new();
        let mut meet = |pairs: &mut SmallVec<_>, a: Fact, b: Fact| {
            let (Fact::Pointer(x), Fact::Pointer(y)) = (a, b) else {
                unmatched.push(a);
                unmatched_other.push(b);
                return lattice.bindable(model.join(a, b));
            };
            let pair = (x.object, y.object);
            let known = pairs.iter().find(|it: &&(Object, Object)| it.0 == pair.0 || it.1 == pair.1).copied();
            pairs.extend(known.is_none().then_some(pair));
            if known.is_some_and(|known| known != pair) {
                unmatched.push(a);
                unmatched_other.push(b);
            }
            Fact::Pointer(x.join(y))
        };
        let facts = |both: itertools::EitherOrBoth<Fact>| both.or(Fact::Varying, Fact::Varying);
        let mut params = Vec::new();
        for both in self.params.iter().merge_join_by(&other.params, |a, b| a.0.cmp(&b.0)) {
            let (position, (a, b)) = (both.reduce(|a, _| a).0, facts(both.map_any(|a| a.1, |b| b.1)));
            params.extend(Some((position, meet(&mut pairs, a, b))).filter(|it| it.1 != Fact::Varying));
        }
        let mut fields = Vec::new();
        let mut next = 0;
        while let Some(&(own, theirs)) = pairs.get(next) {
            let order = |span: Span| (model.offsets.lanes(span.start), model.offsets.lanes(span.end));
            let [a, b] = [(self, own), (other, theirs)]
                .map(|(entry, object)| entry.fields.iter().filter(move |it| it.object == object));
            for both in a.merge_join_by(b, |a, b| order(a.span).cmp(&order(b.span))) {
                let is_final = both.both().is_some_and(|(a, b)| a.is_final && b.is_final);
                let (span, (a, b)) =
                    (both.reduce(|a, _| a).span, facts(both.map_any(|a| a.fact, |b| b.fact)));
                fields.extend(
                    Some(Field { object: own, span, fact: meet(&mut pairs, a, b), is_final })
                        .filter(|it| it.fact != Fact::Varying),
                );
            }
            next += 1;
        }
        // What an object that is given up points to, on either side, is given up too.
        let mut store = Store { fields, ..self.private_store() };
        for &(own, theirs) in &pairs {
            let exposures = self.exposure(own).into_iter().chain(other.exposure(theirs));
            if let Some(exposure) = exposures.reduce(|a, b| if a == b { a } else { Exposure::InArena }) {
                store.expose(own, exposure);
            }
        }
        let (mut own, mut theirs) = (self.private_store(), other.private_store());
        unmatched.into_iter().for_each(|fact| own.lose(fact));
        unmatched_other.into_iter().for_each(|fact| theirs.lose(fact));
        while let Some(&(a, b)) =
            pairs.iter().find(|it| own.escaped.contains(it.0) != theirs.escaped.contains(it.1))
        {
            own.escape(a);
            theirs.escape(b);
        }
        for object in own.escaped.iter() {
            store.abandon(object);
            store.erase(object);
        }
        Self::pruned(model, store, &params)
    }

    /// Whether a call with this entry keeps every promise of `weaker`.
    pub(crate) fn implies(&self, model: MemoryModel<'_>, weaker: &Self) -> bool {
        let is_possible = |&(position, fact): &(u32, Fact)| {
            self.params.iter().any(|own| own.0 == position && (own.1 == fact || fact.exact().is_none()))
        };
        weaker.params.iter().all(is_possible) && self.common(model, weaker) == *weaker
    }
}
