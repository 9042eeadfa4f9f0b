//! Makes a module record a profile of itself.

mod deciding;
mod fetches;
mod probes;
mod runtime;

use std::path::Path;

use itertools::Itertools;

pub(crate) use self::deciding::has_length;
pub(crate) use self::fetches::is_wide_branch;
use self::probes::Plan;
use self::runtime::{Image, Library, Routines};
use super::format::{self, Probe};
use super::identity::{self, FunctionKey};
use crate::analysis::References;
use crate::cost::limits;
use crate::fold::{self, Folded};
use crate::ir::{AttrKind, Body, Context, GlobalId, Linkage, Module, Op, Type};
use crate::rewrite;

/// The variable that holds the profile, unless a file has taken its place.
pub(crate) const IMAGE: &[u8] = b"fnspec.profile.image";
/// The constructor that makes that file.
pub(crate) const PUBLISHER: &[u8] = b"fnspec.profile.publish";
const DESCRIBER: &[u8] = b"fnspec.profile.describe";

/// Why a module cannot be made to record a profile.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecorderError {
    /// It has this target.
    #[error("--profile-generate needs a 64-bit target with Linux, macOS or FreeBSD, and the module is for `{}`", .0.escape_debug())]
    Target(String),
    /// Its data layout puts code, variables or the stack outside address space 0.
    #[error(
        "--profile-generate needs code, variables and the stack in address space 0; see the module's data layout"
    )]
    AddressSpace,
    /// It has a definition of this name.
    #[error("--profile-generate needs `{0}` from the C library, but the module defines its own; rename that")]
    NameTaken(&'static str),
    /// It has a recorder.
    #[error("the module already records a profile; give --profile-generate the module as it was before")]
    Instrumented,
}

/// What [`instrument`] needs, found before anything changes.
pub(crate) struct Recorder(Library);

impl Recorder {
    pub(crate) fn for_module(module: &Module) -> Result<Self, RecorderError> {
        match module.context.global_named(IMAGE) {
            Some(_) => Err(RecorderError::Instrumented),
            None => Library::of(module).map(Self),
        }
    }
}

/// Needs `promote` to have run. The module is read anew, so no id stays valid.
pub(crate) fn instrument(module: &mut Module, recorder: Recorder, folder: &Path, excluded: &[GlobalId]) {
    // A dead table may name what nothing defines.
    let references = References::new(module);
    let (symbols, deciding, interpreters) = (
        identity::symbols(module, |global| references.is_live(global)),
        deciding::find(module, excluded),
        fetches::find(module),
    );
    let context = &module.context;
    let functions =
        module.functions().filter(|&(id, body)| !excluded.contains(&id) && may_record(context, id, body));
    let functions = functions
        .map(|(id, body)| (id, FunctionKey::of(context, id, body)))
        .take(Probe::FUNCTIONS)
        .collect_vec();

    let routines = Routines::declare(&mut module.context);
    let first = format::HEADER + format::FUNCTION * functions.len() + format::SYMBOL * symbols.len();
    let (mut entries, mut counters, mut events) = (Vec::new(), 0, 0);
    for (number, (function, key)) in (0..).zip(functions) {
        let (deciding, interpreter) = (&deciding[function], interpreters.get(&function));
        let plan = Plan {
            function,
            number,
            name: key.name,
            first_counter: first as u64 + counters,
            deciding,
            interpreter,
        };
        let made = probes::insert(&module.context, &routines, &plan, &mut module.bodies[function]);
        entries.extend([key.name, key.shape, made.published, made.all]);
        counters += made.all;
        events += (made.all - made.published) * limits::KEPT_VALUES.get();
        events += interpreter.map_or(0, |_| limits::GUEST_INSTRUCTIONS.get() * 4);
    }
    let slots = events.clamp(64, limits::PROFILE_SLOTS.get()).next_power_of_two();
    let image = Image {
        functions: &entries,
        symbols: &symbols,
        counters,
        slots,
        has_interpreters: !interpreters.is_empty(),
    };
    let runtime = runtime::text(&module.context, &recorder.0, &image, folder);

    let (context, bytes) = (&module.context, module.context.pointer_to(Type::I8, 0));
    let address = |symbol: &identity::Symbol| match fold::canonical(context, symbol.address) {
        Folded::Value(address) if fold::as_label(context, address).is_none() => {
            fold::materialize(context, address, bytes)
        }
        _ => symbol.address,
    };
    let addresses = symbols.iter().map(address).collect();
    rewrite::define_array(module, b"fnspec.profile.symbols", Linkage::Internal, bytes, addresses);
    let mut text = Vec::new();
    module.write(&mut text).expect("a vector takes any write");
    text.extend(runtime.into_bytes());
    *module = Module::parse_with_threads(text, module.workers.threads()).expect("the recorder is valid");
    for name in [DESCRIBER, PUBLISHER] {
        rewrite::add_constructor(module, module.context.global_named(name).expect("the recorder defines it"));
    }
}

fn may_record(context: &Context, function: GlobalId, body: &Body) -> bool {
    // A call in a funclet needs a bundle, and code in a section of its own may run where the recorder is not.
    !context.is_frozen(function)
        && !context.has_attr(function, AttrKind::NoProfile)
        && !context.is_in_named_section(function)
        && body.inst_count() + body.params().len() < Probe::ORDINALS
        && body.insts().all(|(_, inst)| !inst.is_pad() || inst.op == Op::LandingPad)
}
