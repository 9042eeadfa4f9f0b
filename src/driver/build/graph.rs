//! Turns the wanted outputs into jobs. Each output asks for its last action, which asks for those before
//! it, and an action that a toolchain already has is not added again.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::{Input, Ir, Language, as_operand};
use super::job::{Action, Destination, Job, JobId, OBJECT, Operands, ToolCall};
use super::job_flags::Code;
use super::output::{Emit, Output};
use super::toolchain::{Toolchain, Triple};
use crate::driver::llvm::Tool;

pub struct Tools {
    pub clang: Arc<Tool>,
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
    Executable(&'a Path),
}

impl Graph {
    /// `ir` has the contents of each input in IR.
    pub fn new(
        tools: &Tools,
        toolchains: &[Toolchain],
        ir: &BTreeMap<PathBuf, Arc<Ir>>,
        outputs: &[Output],
    ) -> Self {
        let has_assembly = outputs.iter().any(|output| output.emit == Emit::Asm);
        let mut builder =
            Builder { tools, toolchains, ir, has_assembly, known: BTreeMap::new(), jobs: Vec::new() };
        let producers = outputs.iter().map(|output| {
            let node = match output.emit {
                Emit::Ir => Node::Specialized,
                Emit::Asm => Node::Assembly,
                Emit::Obj => Node::Object,
                Emit::Exe => Node::Executable(&output.path),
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
    toolchains: &'a [Toolchain],
    ir: &'a BTreeMap<PathBuf, Arc<Ir>>,
    /// Without it, code is generated straight into an object, as clang itself does.
    has_assembly: bool,
    known: BTreeMap<(usize, Node<'a>), JobId>,
    jobs: Vec<Job>,
}

impl<'a> Builder<'a> {
    fn require(&mut self, toolchain: usize, node: Node<'a>) -> JobId {
        if let Some(&job) = self.known.get(&(toolchain, node)) {
            return job;
        }
        let (action, needs, call) = self.recipe(&self.toolchains[toolchain], node);
        let needs = needs.into_iter().map(|need| self.require(toolchain, need)).collect();
        self.jobs.push(Job { action, triple: self.toolchains[toolchain].triple.clone(), needs, call });
        self.known.insert((toolchain, node), self.jobs.len() - 1);
        self.jobs.len() - 1
    }

    fn recipe(&self, toolchain: &'a Toolchain, node: Node<'a>) -> (Action, Vec<Node<'a>>, Option<ToolCall>) {
        let clang = |flags, operands, destination| {
            Some(ToolCall { tool: self.tools.clang.clone(), flags, operands, destination })
        };
        let piped = |name| Operands::Piped { name, search: toolchain.search_flags() };
        // An assembler that is not clang's own cannot write to a pipe.
        let object = Destination::File(OBJECT.into());
        match node {
            Node::Module(input) => {
                let (flags, operands) = self.compile(toolchain, input);
                (Action::Compile, Vec::new(), clang(flags, operands, Destination::StandardOutput))
            }
            Node::Linked => {
                let inputs = || toolchain.line.inputs().filter(|input| input.language != Language::Foreign);
                let call = ToolCall {
                    tool: self.tools.llvm_link.clone(),
                    flags: vec!["-S".into()],
                    operands: Operands::Modules(inputs().zip(1..).map(module_name).collect()),
                    destination: Destination::StandardOutput,
                };
                (Action::LinkIr, inputs().map(Node::Module).collect(), Some(call))
            }
            Node::Specialized => (Action::Specialize, vec![Node::Linked], None),
            Node::Assembly => {
                let flags = toolchain.generate_flags(Code::Assembly);
                let call = clang(flags, piped("fnspec.ll"), Destination::StandardOutput);
                (Action::Generate, vec![Node::Specialized], call)
            }
            Node::Object if self.has_assembly => (
                Action::Assemble,
                vec![Node::Assembly],
                clang(toolchain.assemble_flags(), piped("fnspec.s"), object),
            ),
            Node::Object => {
                let flags = toolchain.generate_flags(Code::Object);
                (Action::Generate, vec![Node::Specialized], clang(flags, piped("fnspec.ll"), object))
            }
            Node::Executable(path) => {
                // Some linkers record the name of their output.
                let name = as_operand(
                    path.file_name().filter(|name| *name != OBJECT).map_or(Path::new("a.out"), Path::new),
                );
                let (flags, rest) = toolchain.link_words();
                (
                    Action::Link,
                    vec![Node::Object],
                    clang(flags, Operands::Object { rest }, Destination::File(name)),
                )
            }
        }
    }

    fn compile(&self, toolchain: &Toolchain, Input { path, language }: &Input) -> (Vec<OsString>, Operands) {
        match *language {
            Language::Source(dialect) => (toolchain.source_flags(dialect), Operands::Source(path.clone())),
            Language::Ir => {
                let contents = self.ir[path].clone();
                (toolchain.ir_flags(contents.has_triple()), Operands::Ir { path: path.clone(), contents })
            }
            Language::Foreign => unreachable!("only the final link reads a foreign input"),
        }
    }
}

/// Tells the user which input a message of `llvm-link` is about.
fn module_name((input, position): (&Input, usize)) -> String {
    let name = input.path.file_name().unwrap_or_default().to_string_lossy();
    format!("{position}-{}.ll", &name[..name.floor_char_boundary(100)])
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::super::output::name_outputs;
    use super::*;

    fn jobs(line: &str, emits: &[Emit], triples: &[&str]) -> String {
        let tool = Arc::new(Tool { path: "tool".into(), identity: String::new(), version: 22 });
        let tools = Tools { clang: tool.clone(), llvm_link: tool };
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
             assemble t [4]; link t [5]"
        );
    }

    #[test]
    fn each_toolchain_has_jobs_of_its_own_and_none_twice() {
        assert_eq!(
            jobs("a.c a.c", &[Emit::Obj], &["t", "u"]),
            "compile t a.c []; link-ir t [0, 0]; specialize t [1]; codegen t [2]; \
             compile u a.c []; link-ir u [4, 4]; specialize u [5]; codegen u [6]"
        );
    }
}
