//! Gives each global its place, and has the functions compiled.

use ahash::{AHashMap, AHashSet};
use cranelift_codegen::isa::CallConv;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module as _};
use itertools::Itertools;

use super::calls::{self, is_tail_call};
use super::data::{Initializer, Storage};
use super::host::Host;
use super::layout::Layout;
use super::{JitError, Lowered, Stop, function, unsupported};
use crate::analysis::address_taken;
use crate::ir::{GlobalId, GlobalKind, Linkage, Module};

const SETTINGS: [(&str, &str); 4] = [
    ("opt_level", "speed"),
    ("enable_multi_ret_implicit_sret", "true"),
    // Tail calls need them.
    ("preserve_frame_pointers", "true"),
    ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
];

/// What native code lives in.
pub(super) struct Memory {
    /// `None` only while it is dropped.
    code: Option<JITModule>,
    variables: Vec<(GlobalId, Storage)>,
}

impl Drop for Memory {
    #[allow(unsafe_code, reason = "Cranelift cannot know that the code is no longer called")]
    fn drop(&mut self) {
        // SAFETY: an address is good only while its `Compiled` lives, which the caller has promised by calling it.
        self.code.take().into_iter().for_each(|code| unsafe { code.free_memory() });
    }
}

/// A defined function.
#[derive(Debug, Clone, Copy)]
pub(super) struct Code {
    /// What a pointer to it leads to.
    pub(super) entry: FuncId,
    /// Another, with Cranelift's convention for tail calls, if it makes or takes one.
    pub(super) body: FuncId,
}

pub(super) struct Program<'a> {
    pub(super) module: &'a Module,
    pub(super) layout: Layout<'a>,
    pub(super) host: &'a Host,
    memory: Memory,
    pub(super) functions: AHashMap<GlobalId, Code>,
    /// Of the variables, and of what is declared.
    pub(super) addresses: AHashMap<GlobalId, usize>,
    /// The functions that a tail call through a pointer may go to.
    pub(super) handlers: Vec<GlobalId>,
    /// By the address of a variadic function of the host, the code that leads to it.
    pub(super) variadic_entries: AHashMap<usize, FuncId>,
}

impl<'a> Program<'a> {
    pub(super) fn new(module: &'a Module, host: &'a Host) -> Result<Self, JitError> {
        let layout = Layout::new(&module.context)?;
        let builder = JITBuilder::with_flags(&SETTINGS, cranelift_module::default_libcall_names());
        let code = JITModule::new(builder.map_err(|error| JitError::Machine(error.to_string()))?);
        let (functions, addresses, handlers, variadic_entries) = Default::default();
        Ok(Self {
            module,
            layout,
            host,
            memory: Memory { code: Some(code), variables: Vec::new() },
            functions,
            addresses,
            handlers,
            variadic_entries,
        })
    }

    pub(super) fn code(&mut self) -> &mut JITModule {
        self.memory.code.as_mut().expect("it is not being dropped")
    }

    /// `globals` must have all that they lead to. Gives the address of each.
    pub(super) fn compile(
        mut self,
        globals: &[GlobalId],
    ) -> Result<(Memory, AHashMap<GlobalId, usize>), JitError> {
        let (module, in_tail_calls) = (self.module, self.find_tail_calls(globals));
        for &global in globals {
            self.place(global, in_tail_calls.contains(&global))
                .map_err(|stop| stop.within(module, global))?;
        }
        let defined = globals.iter().copied().filter(|&it| module.bodies.contains_key(it)).collect_vec();
        for &global in &defined {
            function::define(&mut self, global).map_err(|stop| stop.within(module, global))?;
        }
        self.code().finalize_definitions().map_err(|error| JitError::Machine(error.to_string()))?;
        for global in defined {
            let entry = self.functions[&global].entry;
            let address = self.code().get_finalized_function(entry).expose_provenance();
            self.addresses.insert(global, address);
        }
        let initializer =
            Initializer { context: &module.context, layout: &self.layout, addresses: &self.addresses };
        for (global, storage) in &self.memory.variables {
            let value =
                module.context[*global].as_variable().and_then(|it| it.initializer).expect("it is defined");
            initializer.fill(storage, value).map_err(|stop| stop.within(module, *global))?;
        }
        let aliases =
            globals.iter().filter(|&&it| matches!(module.context[it].kind, GlobalKind::Alias { .. }));
        let aliases = aliases
            .filter_map(|&it| Some((it, initializer.bits(module.context[it].address).ok()? as usize)))
            .collect_vec();
        self.addresses.extend(aliases);
        Ok((self.memory, self.addresses))
    }

    /// The functions that make a tail call which must take no stack, or may take one.
    fn find_tail_calls(&mut self, globals: &[GlobalId]) -> AHashSet<GlobalId> {
        let (module, context) = (self.module, &self.module.context);
        let (mut functions, mut types) = (AHashSet::new(), AHashSet::new());
        for (function, body) in globals.iter().filter_map(|&it| Some((it, module.bodies.get(it)?))) {
            for &block in body.blocks() {
                for (_, (_, call)) in body
                    .insts_in(block)
                    .enumerate()
                    .filter(|&(at, _)| is_tail_call(context, function, body, block, at))
                {
                    functions.insert(function);
                    match call.named_callee(context).filter(|&it| context[it].as_function().is_some()) {
                        Some(callee) => _ = functions.insert(callee),
                        None => types.extend(call.as_call().map(|it| context.types.erased(it.function_type))),
                    }
                }
            }
        }
        if !types.is_empty() {
            let taken = address_taken(module);
            let fits = |&it: &GlobalId| {
                module.bodies.contains_key(it)
                    && taken.contains(it)
                    && types.contains(&context.types.erased(context[it].value_type))
            };
            self.handlers = globals.iter().copied().filter(fits).collect();
        }
        functions.extend(&self.handlers);
        functions
    }

    fn place(&mut self, id: GlobalId, is_in_tail_call: bool) -> Lowered {
        let context = &self.module.context;
        let (global, name) = (&context[id], context.display_name(id));
        match &global.kind {
            _ if global.thread_local.is_some() => return unsupported("`thread_local`"),
            GlobalKind::IFunc { .. } => return unsupported("`ifunc`"),
            GlobalKind::Alias { .. } => {}
            GlobalKind::Variable(_) if name.starts_with("llvm.") => return unsupported(format!("`{name}`")),
            _ if name.starts_with("llvm.") => {}
            _ if global.is_declaration() => {
                let address = self.host.find(&name).or((global.linkage == Linkage::ExternWeak).then_some(0));
                self.addresses.insert(id, address.ok_or(Stop::Other(JitError::Undefined(name)))?);
            }
            GlobalKind::Variable(_) => {
                let align =
                    self.layout.align(global.value_type)?.max(global.align.map_or(1, |it| it.bytes()));
                let storage = Storage::new(self.layout.size(global.value_type)?, align)?;
                self.addresses.insert(id, storage.address());
                self.memory.variables.push((id, storage));
            }
            GlobalKind::Function(_) => {
                let mut signature = calls::signature_of(self, id)?;
                let entry = self.code().declare_anonymous_function(&signature)?;
                signature.call_conv = CallConv::Tail;
                let body =
                    if is_in_tail_call { self.code().declare_anonymous_function(&signature)? } else { entry };
                self.functions.insert(id, Code { entry, body });
            }
        }
        Ok(())
    }
}
