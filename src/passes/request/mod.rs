//! Clones that a user asks for.
//!
//! A new function calls the original with the request's arguments, and the usual passes make the clone for that
//! call. The new function then takes the clone's body.

mod arguments;
mod excerpt;
mod known;

use itertools::Itertools;

pub use self::arguments::{Argument, Field, Refusal, Request, Specialized};
use self::excerpt::Excerpt;
use super::forced_calls::Hazards;
use super::out_of_line::OutOfLine;
use super::pipeline::Pipeline;
use super::{Options, Pass, UnknownFunction, directives};
use crate::analysis::{References, for_each_global};
use crate::ir::{
    AttrKind, Body, Fulfilled, Global, GlobalId, Item, Linkage, LocalName, Module, Param, Span, Value,
};
use crate::rewrite;
use crate::solver::Promised;
use crate::specialize::{self, Directive, Outcome, Policy, Requested};
use crate::support::names;
use crate::text;

impl Module {
    /// Adds a clone of a function for some of its arguments, whatever that gains.
    ///
    /// The clone has the function's type, and its caller promises to pass those values. A pointer must lead to equal bytes
    /// or fields, which nothing changes during the call. The original stays, and so does every call of it. Equal requests give
    /// the same clone. The time depends on what the function leads to, and not on the rest of the module.
    ///
    /// ```
    /// use fnspec::{Argument, Module};
    ///
    /// let mut module = Module::parse(
    ///     "define i8 @scale(ptr %factor, i8 %x) {
    ///        %by = load i8, ptr %factor
    ///        %y = mul i8 %x, %by
    ///        ret i8 %y
    ///      }",
    /// )?;
    /// let clone = module.specialize("scale", &[Argument::Bytes(vec![3]), Argument::Unknown])?;
    /// assert!(clone.name.starts_with("scale.spec.") && module.to_string().contains("mul i8 %x, 3"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn specialize(&mut self, function: &str, arguments: &[Argument]) -> Result<Specialized, Refusal> {
        self.request(&Request::new(function, arguments))
    }

    /// Like [`Self::specialize`], for a request that names its clone, or the state of an interpreter.
    pub fn request(&mut self, request: &Request) -> Result<Specialized, Refusal> {
        fulfil(self, request, &Options::default())
    }
}

/// Takes the limits and the allocators from `options`.
pub(super) fn fulfil(
    module: &mut Module,
    request: &Request,
    options: &Options,
) -> Result<Specialized, Refusal> {
    module.verify_once()?;
    let (function, known) = check(module, request)?;
    let key = format!("{:?}", (&request.function, known_text(&request.arguments), &request.state));
    let is_defined = |name: &&String| {
        let made = module.context.global_named(name.as_bytes());
        made.is_some_and(|it| {
            module.bodies.contains_key(it) && module.context[it].linkage == Linkage::External
        })
    };
    let earlier = module.requested.get(&key).filter(|_| request.name.is_none());
    if let Some(name) = earlier.map(|it| &it.clone).filter(is_defined) {
        return Ok(Specialized { name: name.clone(), limit: None });
    }
    let name = request.name.clone().unwrap_or_else(|| {
        // The digest only makes it unlikely that another module has the name.
        let digest = u64::from_le_bytes(*md5::compute(&key).first_chunk().expect("a digest has 16 bytes"));
        let mut names =
            (0..).map(|step| format!("{}.spec.{:016x}", request.function, digest.wrapping_add(step)));
        names.find(|it| module.context.global_named(it.as_bytes()).is_none()).expect("some name is free")
    });
    let declared = module.context.global_named(name.as_bytes());
    let is_like = |other: GlobalId| {
        let [own, other] = [function, other].map(|it| &module.context[it]);
        own.value_type == other.value_type
            && own.as_function().map(|it| it.convention) == other.as_function().map(|it| it.convention)
    };
    match declared {
        _ if name.is_empty() || name.contains('\0') || name.starts_with("llvm.") => {
            return Err(Refusal::NameTaken(name));
        }
        Some(other) if !is_like(other) || module.bodies.contains_key(other) => {
            return Err(Refusal::NameTaken(name));
        }
        _ => {}
    }

    let mut roots = vec![function];
    known.iter().flatten().for_each(|it| {
        it.for_each_constant(&mut |constant| for_each_global(&module.context, constant, |it| roots.push(it)))
    });
    let functions = roots.iter().map(|&it| module.context.name_of(it).to_vec()).collect();
    let mut excerpt = Excerpt::take(module, roots);
    let made =
        make(&mut excerpt.module, function, known, request, options, declared.is_none().then_some(&name));
    excerpt.give_back(module, made.as_ref().ok().map(|&(clone, _)| clone));
    let (clone, limit) = made?;
    if let Some(declared) = declared {
        define_as(module, declared, clone);
    }
    if request.name.is_none() {
        module.requested.insert(key, Fulfilled { clone: name.clone(), functions });
    }
    Ok(Specialized { name, limit })
}

/// A later function may take the name of one that is gone, and must not get its clones.
pub(super) fn forget_removed(module: &mut Module) {
    let context = &module.context;
    module.requested.retain(|_, it| it.functions.iter().all(|name| context.global_named(name).is_some()));
}

/// Tells requests apart. `Debug` alone would take two NaNs for one.
fn known_text(arguments: &[Argument]) -> Vec<String> {
    let text = |argument: &Argument| match argument {
        Argument::Float(value) => format!("float {}", value.to_bits()),
        Argument::Bytes(bytes) => format!("bytes {}", bytes.escape_ascii()),
        Argument::Record(fields) => {
            let field = |it: &Field| (it.offset, it.ty, known_text(std::slice::from_ref(&it.value)));
            format!("{:?}", fields.iter().sorted_by_key(|it| it.offset).map(field).collect_vec())
        }
        other => format!("{other:?}"),
    };
    arguments.iter().map(text).collect()
}

fn check(module: &Module, request: &Request) -> Result<(GlobalId, Vec<Option<Promised>>), Refusal> {
    let context = &module.context;
    let function =
        context.global_named(request.function.as_bytes()).filter(|&it| module.bodies.contains_key(it));
    let function = function.ok_or_else(|| {
        let symbols = module.functions().map(|(function, _)| context.display_name(function)).collect_vec();
        // A request needs a symbol, where the nearest names may be demangled.
        let nearest = names::suggest(&symbols, &request.function);
        let meant = nearest.iter().flat_map(|name| names::select(&symbols, name)).unique();
        let suggestions = meant.take(names::MOST_SUGGESTIONS).map(|it| symbols[it].clone()).collect();
        UnknownFunction { name: request.function.clone(), suggestions }
    })?;
    let body = &module.bodies[function];
    if context.types.function(context[function].value_type).is_some_and(|it| it.variadic) {
        return Err(Refusal::Variadic);
    } else if body.params().len() != request.arguments.len() {
        return Err(Refusal::ArgumentCount { expected: body.params().len(), given: request.arguments.len() });
    } else if let Some(name) =
        request.state.iter().find(|name| text::values_named(body, name).next().is_none())
    {
        return Err(Refusal::UnknownState(name.clone()));
    }
    let known =
        request.arguments.iter().zip(body.params()).enumerate().map(|(position, (argument, param))| {
            known::of(context, argument, param.ty).map_err(|cause| Refusal::Argument { position, cause })
        });
    Ok((function, known.try_collect()?))
}

/// Without a name, the clone gets one that is free.
fn make(
    module: &mut Module,
    function: GlobalId,
    known: Vec<Option<Promised>>,
    request: &Request,
    options: &Options,
    name: Option<&String>,
) -> Result<(GlobalId, Option<specialize::Declined>), Refusal> {
    let mut directives = directives::from_attributes(module)?;
    directives.entry(function).or_insert(Directive::Always);
    let mut policy = Policy::new(
        options.force,
        options.max_clones,
        options.max_growth,
        directives::allocators(module, options),
        directives,
    );
    specialize::permission_to_unfold(module, &References::new(module), &policy, function)
        .map_err(Refusal::Declined)?;

    let free = || {
        (0..)
            .map(|number| format!("fnspec.request.{number}"))
            .find(|it| module.context.global_named(it.as_bytes()).is_none())
    };
    let name = name.cloned().or_else(free).expect("some name is free");
    let caller = add_caller(module, function, &name, &known);
    let pointees = (0..)
        .zip(known)
        .filter_map(|(position, it)| Some((position, it.filter(|it| matches!(it, Promised::Pointer(_)))?)));
    policy.request =
        Some(Requested { caller, function, pointees: pointees.collect(), state: request.state.clone() });

    let (hazards, out_of_line) = (Hazards::find(module), OutOfLine::find(module));
    let mut pipeline = Pipeline::new(policy, None);
    for pass in [Pass::Promote, Pass::Specialize] {
        pipeline.run(pass, &[], module, &mut |_| {});
    }
    hazards.defuse(module);
    out_of_line.mark(module);
    let decisions = &pipeline.report.decisions;
    let own = || decisions.iter().filter(|it| it.sites.iter().any(|site| site.caller == name));
    if let Some(clone) = own().find_map(|it| module.context.global_named(it.clone_name()?.as_bytes())) {
        take_body(module, caller, clone);
    }
    let limit =
        own().find_map(|it| if let Outcome::Declined(reason) = it.outcome { Some(reason) } else { None });
    Ok((caller, limit))
}

fn add_caller(module: &mut Module, function: GlobalId, name: &str, known: &[Option<Promised>]) -> GlobalId {
    let (context, mut body) = (&mut module.context, Body::default());
    for param in module.bodies[function].params() {
        body.add_param(Param { ty: param.ty, name: LocalName::None });
    }
    let args = (0..).zip(known).map(|(position, known)| match known {
        &Some(Promised::Constant(constant)) => Value::Const(constant),
        _ => Value::Param(position),
    });
    rewrite::add_call_and_return(context, &mut body, function, args, None);
    let caller = specialize::add_header(context, function, name.as_bytes());
    let attachments = context.without_attachments(context[caller].attachments, &["dbg"]);
    let attrs = context.attributes.without(context[caller].attrs, &[AttrKind::Fnspec]);
    let header = context.global_mut(caller);
    (header.linkage, header.attachments, header.attrs) = (Linkage::External, attachments, attrs);
    module.bodies.insert(caller, body);
    module.items.push(Item::Global { id: caller, lead: Span::default() });
    caller
}

/// The clone may still use a parameter for which its call has a constant.
fn take_body(module: &mut Module, caller: GlobalId, clone: GlobalId) {
    let (context, old) = (&module.context, &module.bodies[caller]);
    let Ok((_, call)) = old.insts().filter(|(_, it)| it.as_call().is_some()).exactly_one() else { return };
    if call.named_callee(context) != Some(clone) {
        return;
    }
    let mut body = module.bodies[clone].clone();
    body.replace_operands(|value| {
        if let Value::Param(position) = value { Some(call.args()[position as usize]) } else { None }
    });
    rewrite::repair_direct_calls(context, caller, &mut body);
    module.bodies.insert(caller, body);
    let Global { kind, attachments, .. } = module.context[clone].clone();
    let header = module.context.global_mut(caller);
    (header.kind, header.attachments) = (kind, attachments);
    specialize::separate_metadata(module, caller);
}

/// Moves a new function into a declaration.
fn define_as(module: &mut Module, declared: GlobalId, made: GlobalId) {
    let Global { kind, attachments, attrs, .. } = module.context[made].clone();
    let header = module.context.global_mut(declared);
    (header.kind, header.attachments, header.attrs) = (kind, attachments, attrs);
    (header.linkage, header.dll_storage) = (Linkage::External, None);
    let body = module.bodies.remove(made).expect("it was just defined");
    module.bodies.insert(declared, body);
    module.retain_globals(|global| global != made);
}
