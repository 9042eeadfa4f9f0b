//! Turns the wanted outputs into jobs. Each output asks for its last action, which asks for those before
//! it, and an action that a toolchain already has is not added again.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flags::Role;
use super::input::{Input, Ir, Language, as_operand};
use super::job::{Action, Destination, Job, JobId, Link, OBJECT, Operands, ToolCall, Work};
use super::job_flags::Code;
use super::merge::{Merge, Outputs, Source};
use super::output::{Emit, Output};
use super::toolchain::{Toolchain, Triple};
use crate::driver::llvm::{Clang, Tool};

pub struct Tools {
    pub clang: Clang,
    pub llvm_link: Arc<Tool>,
}

pub struct Graph {
    /// Each comes after those that it needs.
    pub jobs: Vec<Job>,
    /// For each output, the job whose product it is.
    pub producers: Vec<JobId>,
}

/// The product of an action.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Node<'a> {
    Module(&'a Input),
    Linked,
    Specialized,
    Assembly,
    Object,
    Executable,
}

impl Graph {
    /// `ir` has the contents of each input in IR.
    pub fn new(
        tools: &Tools,
        toolchains: &[Toolchain],
        ir: &BTreeMap<PathBuf, Arc<Ir>>,
        outputs: &[Output],
    ) -> Self {
        let clang = Arc::new(tools.clang.tool.clone());
        let mut builder =
            Builder { tools, clang, toolchains, ir, outputs, known: BTreeMap::new(), jobs: Vec::new() };
        let producers = outputs.iter().map(|output| {
            let node = match output.emit {
                Emit::Ir => Node::Specialized,
                Emit::Asm => Node::Assembly,
                Emit::Obj => Node::Object,
                Emit::Exe => Node::Executable,
            };
            builder.require(output.toolchain, node)
        });
        Self { producers: producers.collect(), jobs: builder.jobs }
    }

    /// One for each toolchain.
    pub fn specializations(&self) -> impl Iterator<Item = (JobId, &Triple)> {
        let jobs = self.jobs.iter().enumerate().filter(|(_, job)| job.action == Action::Specialize);
        jobs.map(|(id, job)| (id, &job.triple))
    }
}

struct Builder<'a> {
    tools: &'a Tools,
    clang: Arc<Tool>,
    toolchains: &'a [Toolchain],
    ir: &'a BTreeMap<PathBuf, Arc<Ir>>,
    outputs: &'a [Output],
    known: BTreeMap<(usize, Node<'a>), JobId>,
    jobs: Vec<Job>,
}

impl<'a> Builder<'a> {
    fn require(&mut self, toolchain: usize, node: Node<'a>) -> JobId {
        if let Some(&job) = self.known.get(&(toolchain, node)) {
            return job;
        }
        let (action, needs, work) = self.recipe(toolchain, node);
        let needs = needs.into_iter().map(|need| self.require(toolchain, need)).collect();
        self.jobs.push(Job { action, triple: self.toolchains[toolchain].triple.clone(), needs, work });
        self.known.insert((toolchain, node), self.jobs.len() - 1);
        self.jobs.len() - 1
    }

    fn recipe(&self, target: usize, node: Node<'a>) -> (Action, Vec<Node<'a>>, Work) {
        let toolchain = &self.toolchains[target];
        match node {
            Node::Module(input) => {
                let (flags, operands) = self.compile(toolchain, input);
                (
                    Action::Compile,
                    Vec::new(),
                    Work::Call(self.clang(flags, operands, Destination::StandardOutput)),
                )
            }
            Node::Linked => {
                let modules = toolchain.sources().map(Node::Module).collect();
                (Action::LinkIr, modules, Work::Merge(Box::new(self.merge(target))))
            }
            Node::Specialized => (Action::Specialize, vec![Node::Linked], Work::Specialize),
            Node::Assembly => {
                let call = self.generate(toolchain, Code::Assembly);
                (Action::Generate, vec![Node::Specialized], Work::Call(call))
            }
            Node::Object => {
                // Without assembly, code is generated straight into an object, as clang itself does.
                let (action, input, call) = match self.emits(Emit::Asm) {
                    true => (Action::Assemble, Node::Assembly, self.assemble(toolchain)),
                    false => (Action::Generate, Node::Specialized, self.generate(toolchain, Code::Object)),
                };
                if self.emits(Emit::Exe) {
                    return (action, vec![input], Work::Call(call));
                }
                let (clang, slots) = (self.clang.clone(), toolchain.partial_link_slots());
                let gather = Link { clang, slots, name: "gathered.o".into() };
                (action, vec![input, Node::Linked], Work::CallAndGather(call, gather))
            }
            Node::Executable => {
                let link = self.link(target).expect("an output has asked for it");
                let flags = toolchain.clang_flags(|role| role == Role::General, &["-w", "-c", "-x", "c"]);
                let operands = Operands::Piped { name: "references.c", search: Vec::new() };
                let compile = self.clang(flags, operands, Destination::File(OBJECT.into()));
                (Action::Link, vec![Node::Object, Node::Linked], Work::Link { link, compile })
            }
        }
    }

    fn emits(&self, emit: Emit) -> bool {
        self.outputs.iter().any(|output| output.emit == emit)
    }

    fn clang(&self, flags: Vec<OsString>, operands: Operands, destination: Destination) -> ToolCall {
        ToolCall { tool: self.clang.clone(), flags, operands, destination }
    }

    fn generate(&self, toolchain: &Toolchain, code: Code) -> ToolCall {
        let destination = match code {
            Code::Assembly => Destination::StandardOutput,
            // An assembler that is not clang's own cannot write to a pipe.
            Code::Object => Destination::File(OBJECT.into()),
        };
        let operands = Operands::Piped { name: "fnspec.ll", search: toolchain.search_flags() };
        self.clang(toolchain.generate_flags(code), operands, destination)
    }

    fn assemble(&self, toolchain: &Toolchain) -> ToolCall {
        let operands = Operands::Piped { name: "fnspec.s", search: toolchain.search_flags() };
        self.clang(toolchain.assemble_flags(), operands, Destination::File(OBJECT.into()))
    }

    fn merge(&self, target: usize) -> Merge {
        let toolchain = &self.toolchains[target];
        let sources: Vec<_> = toolchain.sources().zip(1..).map(source).collect();
        let llvm_link = ToolCall {
            tool: self.tools.llvm_link.clone(),
            flags: vec!["-S".into()],
            operands: Operands::Modules(sources.iter().map(Source::module_name).collect()),
            destination: Destination::StandardOutput,
        };
        let (has_text, is_pic) = (self.emits(Emit::Ir) || self.emits(Emit::Asm), toolchain.is_pic());
        let outputs = match self.link(target) {
            Some(link) if has_text || self.emits(Emit::Obj) => Outputs::ProgramAndMore(link),
            Some(link) => Outputs::Program(link),
            None if has_text => Outputs::Text { is_pic },
            None => Outputs::Object { is_pic },
        };
        let generate = self.generate(toolchain, Code::Object);
        Merge { clang: self.tools.clang.clone(), sources, llvm_link, generate, outputs }
    }

    fn link(&self, target: usize) -> Option<Link> {
        let output =
            self.outputs.iter().find(|output| output.toolchain == target && output.emit == Emit::Exe)?;
        // Some linkers record the name of their output. The temporary objects must keep theirs.
        let name =
            output.path.file_name().map(Path::new).filter(|name| name.extension() != Some("o".as_ref()));
        let (name, slots) =
            (as_operand(name.unwrap_or(Path::new("a.out"))), self.toolchains[target].link_slots());
        Some(Link { clang: self.clang.clone(), slots, name })
    }

    fn compile(&self, toolchain: &Toolchain, Input { path, language }: &Input) -> (Vec<OsString>, Operands) {
        match *language {
            Language::Source(_) | Language::Preprocessed(_) => {
                (toolchain.source_flags(*language), Operands::Source(path.clone()))
            }
            Language::Ir => {
                let contents = self.ir[path].clone();
                (toolchain.ir_flags(contents.has_triple()), Operands::Ir { path: path.clone(), contents })
            }
            Language::Foreign => unreachable!("only the final link reads a foreign input"),
        }
    }
}

fn source((input, position): (&Input, usize)) -> Source {
    let name = input.path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.replace(|letter: char| !letter.is_alphanumeric() && !".+-".contains(letter), "_");
    Source {
        path: input.path.clone(),
        stem: format!("{position}-{}", &name[..name.floor_char_boundary(100)]),
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::super::output::name_outputs;
    use super::*;

    fn jobs(line: &str, emits: &[Emit], triples: &[&str]) -> String {
        let tool = Tool { path: "tool".into(), identity: String::new(), version: 22 };
        let tools =
            Tools { clang: Clang { tool: tool.clone(), triple: String::new() }, llvm_link: tool.into() };
        let toolchains = triples.iter().map(|triple| Toolchain::of(triple, line)).collect_vec();
        let graph =
            Graph::new(&tools, &toolchains, &BTreeMap::new(), &name_outputs(None, emits, &toolchains));
        graph.jobs.iter().map(|job| format!("{job} {:?}", job.needs)).join("; ")
    }

    #[test]
    fn outputs_share_their_actions() {
        assert_eq!(
            jobs("a.c b.o c.cpp", &Emit::ALL, &["t"]),
            "compile t a.c []; compile t c.cpp []; link-ir t [0, 1]; specialize t [2]; codegen t [3]; \
             assemble t [4]; link t [5, 2]"
        );
    }

    #[test]
    fn each_toolchain_has_jobs_of_its_own_and_none_twice() {
        assert_eq!(
            jobs("a.c a.c", &[Emit::Obj], &["t", "u"]),
            "compile t a.c []; link-ir t [0, 0]; specialize t [1]; codegen t [2, 1]; \
             compile u a.c []; link-ir u [4, 4]; specialize u [5]; codegen u [6, 5]"
        );
    }
}
