//! The few functions that a pointer probably is. These are guesses, and only ever choose what to test for.
//!
//! A pointer is followed backwards through casts, merges, parameters and results, and from a load to the
//! stores with the same name. All searches share one allowance of steps, so together they take linear time.

use std::rc::Rc;

use ahash::{AHashMap, AHashSet};
use indexmap::IndexSet;
use itertools::Itertools;

use super::Evidence;
use super::legality::may_call_directly;
use super::places::{Key, Located, Place, Places};
use super::survey::{Site, Survey, function_at};
use crate::analysis::uses_address;
use crate::ir::{Const, Context, GlobalId, InstId, Metadata, Op, Operator, Type, Value};
use crate::text::{self, metadata::Node};

/// With more candidates than this, none is likely.
pub(super) const MOST_TARGETS: usize = 8;
/// The steps allowed for each instruction in the module, and besides.
const STEPS_EACH: usize = 2;
const LEAST_STEPS: usize = 100_000;
/// Without a profile, the weight of each candidate against that of all other targets.
const PRESUMED_WEIGHT: u64 = 100;

#[derive(Debug)]
pub(super) struct Likely {
    /// Each with its weight.
    pub(super) targets: Vec<(GlobalId, u64)>,
    /// The weight of all others.
    pub(super) misses: u64,
    pub(super) evidence: Evidence,
}

/// Where some values come from.
#[derive(Debug, Default)]
struct Sources {
    functions: IndexSet<GlobalId>,
    places: IndexSet<Place>,
    /// A trail ended inside the module, at something other than a constant.
    is_partial: bool,
}

pub(super) struct Targets<'a> {
    survey: &'a Survey<'a>,
    /// The functions whose address is taken, by their type without pointees.
    by_type: AHashMap<Type, Vec<GlobalId>>,
    by_hash: Option<AHashMap<u64, GlobalId>>,
    places: Option<Rc<Places<'a>>>,
    contents: AHashMap<Key, Rc<Sources>>,
    /// The first functions in each `!callees`, which many calls may share.
    lists: AHashMap<Metadata, Rc<[GlobalId]>>,
    steps: usize,
}

impl<'a> Targets<'a> {
    pub(super) fn new(survey: &'a Survey<'a>) -> Self {
        let Survey { module, context, .. } = *survey;
        let mut taken = module.map_bodies(|function, body| {
            if !uses_address(context, function, body, |it| context[it].as_variable().is_none()) {
                return Vec::new();
            }
            let insts = body.insts().map(|(_, inst)| inst);
            let insts = insts.filter(|it| !matches!(it.op, Op::Debug(_) | Op::Pure(Operator::ICmp(_))));
            let operands = insts.flat_map(|inst| &inst.operands[usize::from(inst.as_call().is_some())..]);
            functions_in(context, operands.filter_map(|operand| operand.as_const()))
        });
        let initializers = module.globals().filter_map(|global| context[global].as_variable()?.initializer);
        taken.push(functions_in(context, initializers));
        let mut by_type: AHashMap<_, Vec<_>> = AHashMap::new();
        for function in taken.into_iter().flatten().unique() {
            by_type.entry(context.types.erased(context[function].value_type)).or_default().push(function);
        }
        let steps = LEAST_STEPS + STEPS_EACH * survey.size;
        Self {
            survey,
            by_type,
            by_hash: None,
            places: None,
            contents: AHashMap::new(),
            lists: AHashMap::new(),
            steps,
        }
    }

    /// The likely targets of an indirect call.
    pub(super) fn of_call(&mut self, site: Site) -> Option<Likely> {
        let (context, call) = (self.survey.context, self.survey.call(site));
        if let Some(profiled) = self.profiled(site) {
            return Some(profiled);
        }
        match context.attachment(call.attachments, "callees") {
            Some(list) => {
                let read = || listed(context, list).unique().take(MOST_TARGETS + 1).collect();
                let functions = self.lists.entry(list).or_insert_with(read).clone();
                let is_short = functions.len() <= MOST_TARGETS;
                self.presume(functions.iter().copied().filter(|_| is_short), site, Evidence::Callees)
            }
            None => self.of_value((site.function, call.operands[0]), site),
        }
    }

    /// The likely values of a pointer that ends up as the target of `site`.
    pub(super) fn of_value(&mut self, pointer: Located, site: Site) -> Option<Likely> {
        let ty = self.survey.context.types.erased(self.survey.call(site).as_call()?.function_type);
        let of_type = self.by_type.get(&ty)?.len();
        let Sources { mut functions, places, is_partial } = self.trace(&[pointer])?;
        for place in places {
            for key in place.keys() {
                let found = self.held_at(key, site)?;
                if !found.is_empty() {
                    functions.extend(found);
                    break;
                }
            }
        }
        if functions.iter().any(|&it| may_call_directly(self.survey, site, it)) {
            self.presume(functions, site, Evidence::Flow)
        } else if is_partial && of_type <= MOST_TARGETS {
            self.presume(self.by_type[&ty].iter().copied(), site, Evidence::Type)
        } else {
            None
        }
    }

    fn presume(
        &self,
        functions: impl IntoIterator<Item = GlobalId>,
        site: Site,
        evidence: Evidence,
    ) -> Option<Likely> {
        let fitting = functions.into_iter().filter(|&it| may_call_directly(self.survey, site, it)).unique();
        let targets = fitting.take(MOST_TARGETS + 1).map(|target| (target, PRESUMED_WEIGHT)).collect_vec();
        (1..=MOST_TARGETS).contains(&targets.len()).then_some(Likely { targets, misses: 1, evidence })
    }

    fn profiled(&mut self, site: Site) -> Option<Likely> {
        let survey = self.survey;
        let (total, counts) = text::call_targets(survey.context, survey.call(site).attachments)?;
        let by_hash = self.by_hash.get_or_insert_with(|| {
            let functions = survey.module.globals().filter(|&it| survey.context[it].as_function().is_some());
            functions.map(|function| (profile_hash(survey.context, function), function)).collect()
        });
        let seen = counts.into_iter().filter_map(|(hash, count)| Some((*by_hash.get(&hash)?, count)));
        // A count above the total marks a target that LLVM has already tested for.
        let seen = seen.filter(|&(it, count)| count <= total && may_call_directly(survey, site, it));
        let targets = seen.unique_by(|it| it.0).take(MOST_TARGETS).collect_vec();
        let misses = targets.iter().fold(total, |rest, &(_, count)| rest.saturating_sub(count));
        (!targets.is_empty()).then_some(Likely { targets, misses, evidence: Evidence::Profile })
    }

    /// The functions fit for `site` that are stored under a key, or copied there. `None` once out of steps.
    fn held_at(&mut self, key: Key, site: Site) -> Option<Vec<GlobalId>> {
        let (mut keys, mut found) = (IndexSet::from([key]), Vec::new());
        let mut next = 0;
        while let Some(&key) = keys.get_index(next) {
            next += 1;
            let contents = self.contents(key)?;
            self.steps = self.steps.checked_sub(1 + contents.functions.len() + contents.places.len())?;
            found.extend(contents.functions.iter().filter(|&&it| may_call_directly(self.survey, site, it)));
            // Nearly everything is copied through some offset, so those copies say nothing.
            if !matches!(key, Key::Offset(_)) {
                let origins = contents.places.iter().filter_map(|place| place.keys().next());
                keys.extend(origins.filter(|key| !matches!(key, Key::Offset(_))));
            }
        }
        Some(found)
    }

    fn places(&mut self) -> Rc<Places<'a>> {
        self.places.get_or_insert_with(|| Rc::new(Places::new(self.survey.module))).clone()
    }

    fn contents(&mut self, key: Key) -> Option<Rc<Sources>> {
        if !self.contents.contains_key(&key) {
            let places = self.places();
            let sources = self.trace(places.stored(key))?;
            self.contents.insert(key, Rc::new(sources));
        }
        self.contents.get(&key).cloned()
    }

    /// Stops at loads. `None` once out of steps.
    fn trace(&mut self, start: &[Located]) -> Option<Sources> {
        let survey = self.survey;
        self.steps = self.steps.checked_sub(start.len())?;
        let (mut sources, mut seen) = (Sources::default(), AHashSet::new());
        let mut pending = start.iter().rev().copied().collect_vec();
        while let Some((function, value)) = pending.pop() {
            let before = pending.len();
            match value {
                _ if !seen.insert((function, value)) => {}
                Value::Const(constant) => sources.functions.extend(functions_in(survey.context, [constant])),
                Value::Param(position) => {
                    let passed =
                        |&it: &Site| Some((it.function, *survey.call(it).args().get(position as usize)?));
                    pending.extend(survey.callers[function].iter().rev().filter_map(passed));
                    sources.is_partial |=
                        survey.context[function].linkage.is_local() && survey.references.escapes(function);
                }
                Value::Inst(inst) => self.step_back(function, inst, &mut sources, &mut pending)?,
                Value::Block(_) => {}
            }
            self.steps = self.steps.checked_sub(pending.len() - before)?;
        }
        Some(sources)
    }

    fn step_back(
        &mut self,
        function: GlobalId,
        inst: InstId,
        sources: &mut Sources,
        pending: &mut Vec<Located>,
    ) -> Option<()> {
        let survey = self.survey;
        let body = survey.body(function);
        let inst = &body[inst];
        let operands = match inst.op {
            Op::Phi | Op::Pure(Operator::Cast(_) | Operator::Freeze) => &inst.operands[..],
            Op::Pure(Operator::Select) => &inst.operands[1..],
            // The members of an aggregate are not told apart. The type of the call sorts them out.
            Op::Pure(Operator::ExtractValue) => &inst.operands[..1],
            Op::Pure(Operator::InsertValue) => &inst.operands[..2],
            Op::Load(_) => {
                sources.places.insert(self.places().of(body, inst.operands[0]));
                sources.is_partial = true;
                &[]
            }
            _ => {
                let callee = inst.named_callee(survey.context);
                match callee.and_then(|callee| Some((callee, survey.module.bodies.get(callee)?))) {
                    Some((callee, body)) => {
                        self.steps = self.steps.checked_sub(body.blocks().len())?;
                        let ends = body.blocks().iter().rev().map(|&block| &body[body.terminator(block)]);
                        let results =
                            ends.filter(|end| matches!(end.op, Op::Ret)).flat_map(|it| &it.operands);
                        pending.extend(results.map(|&result| (callee, result)));
                    }
                    // What a declared function returns comes from outside.
                    None => sources.is_partial |= callee.is_none(),
                }
                &[]
            }
        };
        pending.extend(operands.iter().rev().map(|&operand| (function, operand)));
        Some(())
    }
}

fn functions_in(context: &Context, constants: impl IntoIterator<Item = Const>) -> Vec<GlobalId> {
    let (mut functions, mut pending) = (Vec::new(), Vec::new());
    for constant in constants {
        pending.push(constant);
        while let Some(constant) = pending.pop() {
            match function_at(context, constant) {
                Some(function) => functions.push(function),
                None => pending.extend(context.constants.parts(constant).iter().rev()),
            }
        }
    }
    functions
}

/// The functions in a `!callees` list.
fn listed(context: &Context, list: Metadata) -> impl Iterator<Item = GlobalId> {
    Node::of(context, list).members().filter_map(|member| member.global(context))
}

/// How a value profile names a function. The name of a local one has its file in it.
fn profile_hash(context: &Context, function: GlobalId) -> u64 {
    let qualified = context.attachment(context[function].attachments, "PGOFuncName");
    let qualified = qualified.and_then(|node| Node::of(context, node).members().next()?.metadata_string());
    let digest = md5::compute(qualified.as_deref().unwrap_or(context.name_of(function)));
    u64::from_le_bytes(*digest.first_chunk().expect("a digest has 16 bytes"))
}
