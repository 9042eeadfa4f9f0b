//! The declarations that say, in `!callback`, which of their arguments they pass on to a function that they are given.

use ahash::AHashMap;

use super::references::mentions_in_body;
use super::{References, for_each_global, used_implicitly};
use crate::ir::{Context, GlobalId, Inst, Module, Usage};
use crate::text::metadata::Node;

/// One function that a broker calls back.
#[derive(Debug)]
struct Encoding {
    /// Its position among the broker's arguments.
    callee: usize,
    /// For each of its first parameters, the argument that it gets. `None` if the broker makes that up.
    arguments: Vec<Option<usize>>,
    /// The rest get the broker's variadic arguments.
    takes_rest: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Brokers {
    encodings: AHashMap<GlobalId, Vec<Encoding>>,
    /// The functions whose address goes only to brokers.
    brokered: Vec<GlobalId>,
}

/// What a call of a broker leads to.
pub(crate) struct Callback {
    pub(crate) function: GlobalId,
    /// For each parameter, its position among the arguments of the call.
    pub(crate) arguments: Vec<Option<usize>>,
}

impl Brokers {
    pub(crate) fn new(module: &Module, references: &References) -> Self {
        let context = &module.context;
        let declared = module.globals().filter(|&global| context[global].is_declaration());
        let mut brokers = Self {
            encodings: declared.filter_map(|it| Some((it, encodings(context, it)?))).collect(),
            brokered: Vec::new(),
        };
        if brokers.encodings.is_empty() {
            return brokers;
        }
        // How often the address of each function is taken, less the times that it goes to a broker.
        let mut taken: AHashMap<GlobalId, i64> = AHashMap::new();
        let live = || module.functions().filter(|&(function, _)| references.is_live(function));
        for (function, body) in live().filter(|&(function, _)| !context.is_frozen(function)) {
            if mentions_in_body(context, function, body)
                .iter()
                .any(|mention| brokers.is_broker(mention.global))
            {
                for callback in body.insts().flat_map(|(_, inst)| brokers.callbacks(module, inst)) {
                    *taken.entry(callback.function).or_default() -= 1;
                }
            }
        }
        let mut count = |global| taken.get_mut(&global).into_iter().for_each(|count| *count += 1);
        for mention in live().flat_map(|(function, body)| mentions_in_body(context, function, body)) {
            if mention.usage != Usage::Described {
                count(mention.global);
            }
        }
        for constant in module.globals().flat_map(|global| context[global].constants()) {
            for_each_global(context, constant, &mut count);
        }
        used_implicitly(module).into_iter().for_each(count);
        let is_private = |function: GlobalId| {
            let global = &context[function];
            global.linkage.is_local()
                && !global.named_by_text
                && global.comdat.is_none()
                && !context.is_frozen(function)
        };
        brokers.brokered =
            module.globals().filter(|&it| taken.get(&it) == Some(&0) && is_private(it)).collect();
        brokers
    }

    pub(crate) fn is_broker(&self, function: GlobalId) -> bool {
        self.encodings.contains_key(&function)
    }

    /// Whether only the calls of brokers lead to a function.
    pub(crate) fn is_brokered(&self, function: GlobalId) -> bool {
        self.brokered.contains(&function)
    }

    /// The defined functions that a call hands to a broker by name.
    pub(crate) fn callbacks(&self, module: &Module, call: &Inst) -> Vec<Callback> {
        let context = &module.context;
        let broker = call.named_callee(context).filter(|&broker| super::fits_callee(context, call, broker));
        let Some((broker, encodings)) = broker.and_then(|broker| self.encodings.get_key_value(&broker))
        else {
            return Vec::new();
        };
        let named = context[*broker].as_function().map_or(0, |header| header.param_attrs.len());
        let callback = |encoding: &Encoding| {
            let function = context.constants.as_global(call.args().get(encoding.callee)?.as_const()?)?;
            let rest = (named..call.args().len()).filter(|_| encoding.takes_rest).map(Some);
            let arguments =
                encoding.arguments.iter().map(|at| at.filter(|&at| at < call.args().len())).chain(rest);
            module
                .bodies
                .contains_key(function)
                .then(|| Callback { function, arguments: arguments.collect() })
        };
        encodings.iter().filter_map(callback).collect()
    }
}

/// Reads `!{!{i64 2, i64 -1, i64 3, i1 true}}`.
fn encodings(context: &Context, broker: GlobalId) -> Option<Vec<Encoding>> {
    let list = Node::of(context, context.attachment(context[broker].attachments, "callback")?);
    let encoding = |node: Node<'_>| {
        let values = node
            .resolve(context)
            .members()
            .map(|member| str::from_utf8(member.text()).ok()?.split_whitespace().nth(1));
        let values: Vec<_> = values.collect::<Option<_>>()?;
        let [callee, ref arguments @ .., takes_rest] = values[..] else { return None };
        let arguments = arguments.iter().map(|position| position.parse().ok()).collect();
        Some(Encoding { callee: callee.parse().ok()?, arguments, takes_rest: takes_rest == "true" })
    };
    list.members().map(encoding).collect()
}
