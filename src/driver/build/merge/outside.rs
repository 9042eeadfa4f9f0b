//! What the rest of the link does with the symbols of the sources. The linker is asked, as `link` asks it.

use itertools::Itertools;

use super::super::error::JobError;
use super::super::execute::Executor;
use super::super::job::{Destination, Link, Operands, ToolCall};
use super::hazard::Neighbour;
use super::symbols::{Definition, Exposure, Name, Names, Strength, Symbols};
use super::{Merge, Outputs};
use crate::driver::interrupt::Scratch;
use crate::driver::linker::{self, Answer, Code, Family, Fate, Jobs, Line, Obstacle, Resolution, archive};

/// Why nothing is assumed about who uses the program's symbols.
#[derive(Debug, thiserror::Error)]
pub enum Openness {
    #[error("an executable is not the only output")]
    OtherOutput,
    #[error("`{0}` is neither lld nor the default linker")]
    ChosenLinker(String),
    #[error("{0} is an object with LLVM IR")]
    ForeignIr(String),
    #[error("the linker could not be asked ({})", .0.to_string().lines().next().unwrap_or_default().trim_end_matches(':'))]
    Unasked(#[from] Obstacle),
}

pub(super) struct Outside {
    /// The sources, and the inputs between them.
    pub order: Vec<Neighbour>,
    pub source_names: Vec<String>,
    pub is_library: bool,
    pub openness: Option<Openness>,
    /// Of the final link, if there is one.
    line: Option<Line>,
    /// What `--wrap` and `--defsym` name.
    redefined: Names,
    verdict: Option<Verdict>,
    /// Whether the user has promised that only the exports are used.
    is_promised_whole: bool,
}

/// The linker's answer.
struct Verdict {
    resolution: Resolution,
    /// The symbols of code that the linker has not weighed, but that may yet become part of the program.
    latecomers: Names,
    /// What the shared libraries, and the members that it took from archives, define.
    drawn_in: Names,
}

impl Outside {
    pub fn ask(
        merge: &Merge,
        modules: &[&[u8]],
        symbols: &[Symbols],
        executor: &Executor<'_>,
    ) -> Result<Self, JobError> {
        let mut outside = Self {
            order: (0..modules.len()).map(Neighbour::Source).collect(),
            source_names: merge.sources.iter().map(|source| source.path.display().to_string()).collect(),
            is_library: matches!(
                merge.outputs,
                Outputs::Object { is_pic: true } | Outputs::Text { is_pic: true }
            ),
            openness: Some(Openness::OtherOutput),
            line: None,
            redefined: Names::new(),
            verdict: None,
            is_promised_whole: executor.options.whole_program,
        };
        if let Outputs::Program(link) | Outputs::ProgramAndMore(link) = &merge.outputs {
            outside.order = unasked_order(link);
            let question = Question { merge, link, modules, symbols, executor, scratch: Scratch::new()? };
            let openness = question.put(&mut outside).err();
            if matches!(merge.outputs, Outputs::Program(_)) {
                outside.openness = openness;
            }
        }
        Ok(outside)
    }

    /// Whether the linker has said that something outside the sources uses the symbol.
    pub fn is_known_to_see(&self, name: &Name) -> bool {
        let is_relied_on = self.openness.is_none() && !self.is_promised_whole;
        is_relied_on && self.verdict.as_ref().is_some_and(|verdict| !verdict.hides(name))
    }

    /// Whether references to the symbol may lead elsewhere than to this definition, although it is linked.
    pub fn redefines(&self, name: &Name, definition: &Definition) -> bool {
        let is_lost = |verdict: &Verdict| verdict.resolution.fate_of(name) == Fate::Other;
        self.redefined.contains(name)
            || definition.strength == Strength::Strong && self.verdict.as_ref().is_some_and(is_lost)
    }

    /// Whether the output is a shared library that lets a program override this definition.
    pub fn may_override(&self, name: &Name, definition: &Definition) -> bool {
        let is_exposed = self.line.as_ref().is_some_and(|line| match definition.exposure {
            Exposure::None => false,
            Exposure::DsoLocal => line.has("shared"),
            Exposure::Preemptible => self.is_library,
        });
        is_exposed && !self.is_promised_whole && self.verdict.as_ref().is_none_or(|it| !it.hides(name))
    }

    /// Whether a reference to the symbol may bring a library, or a member of one, into the link.
    pub fn may_draw_in(&self, name: &Name) -> bool {
        match &self.verdict {
            Some(verdict) => verdict.drawn_in.contains(name),
            // In a library, a symbol that nothing defines would stay as a demand on its users.
            None => !self.is_library,
        }
    }
}

impl Verdict {
    fn hides(&self, name: &Name) -> bool {
        self.resolution.fate_of(name) == Fate::Hidden && !self.latecomers.contains(name)
    }
}

/// Any input between two sources may hold anything.
fn unasked_order(link: &Link) -> Vec<Neighbour> {
    let with_input = |(source, input): (usize, Option<String>)| {
        input
            .map(|name| Neighbour::Other { name, symbols: None })
            .into_iter()
            .chain([Neighbour::Source(source)])
    };
    link.inputs_before_sources().into_iter().enumerate().flat_map(with_input).collect()
}

/// The final link, with each source in it as an object for link-time optimization.
struct Question<'a> {
    merge: &'a Merge,
    link: &'a Link,
    modules: &'a [&'a [u8]],
    symbols: &'a [Symbols],
    executor: &'a Executor<'a>,
    scratch: Scratch,
}

impl Question<'_> {
    /// Tells `outside` as much as can be learnt.
    fn put(&self, outside: &mut Outside) -> Result<(), Openness> {
        let (clang, scratch) = (&self.merge.clang, &self.scratch);
        let names = self.merge.sources.iter().map(|source| source.object_name()).collect_vec();
        // Clang lists no job for an input that does not exist.
        let paths: Vec<_> = names.iter().map(|name| linker::write(scratch, name, &[])).try_collect()?;
        let command = self
            .link
            .call(names.iter().map(|name| vec![name.clone()]))
            .invocation(scratch.path())
            .arg("-flto");
        let jobs = Jobs::list(&command, scratch)?;
        let line = outside.line.insert(jobs.link.clone());
        outside.is_library = line.makes_library();
        let assigned = line.values_of("defsym").filter_map(|assignment| assignment.split('=').next());
        outside.redefined = line.values_of("wrap").chain(assigned).map(|name| name.trim().into()).collect();

        let linker = linker::Linker::identify(line.clone(), clang, scratch)?;
        if linker.family != Family::Lld && !linker.is_default() {
            return Err(Openness::ChosenLinker(linker.line.program));
        }
        let is_gnu = linker.family == Family::Gnu;
        self.write_bitcode(&names)?;
        let answer = linker::ask(linker, &command, jobs, clang, scratch)?.ok_or(Obstacle::NoIr)?;
        let (order, drawn_in) = self.read_order(&answer, &paths)?;
        let mut latecomers = self.names_in_archives(&answer)?;
        if is_gnu && !outside.is_library {
            for library in linker::indirect_libraries(line, &answer.survey, scratch)? {
                self.add_shared_names(&library, &mut latecomers);
            }
        }
        outside.verdict = Some(Verdict {
            resolution: Resolution::read(&answer.module, clang, scratch)?,
            latecomers,
            drawn_in,
        });
        outside.order = order;
        Ok(())
    }

    fn write_bitcode(&self, names: &[String]) -> Result<(), Obstacle> {
        let call = ToolCall {
            tool: self.merge.clang.companion("llvm-as", &self.scratch)?.into(),
            flags: Vec::new(),
            operands: Operands::Modules(vec!["module.ll".to_owned()]),
            destination: Destination::StandardOutput,
        };
        for (name, &module) in names.iter().zip(self.modules) {
            let assembled = self.executor.reuse_or_call(&call, &[module]);
            let (printed, _) = assembled.map_err(|error| Obstacle::file(name, error))?;
            linker::write(&self.scratch, name, &printed.output)?;
        }
        Ok(())
    }

    /// The order of the objects, and what the libraries define. `paths` are those of the sources.
    fn read_order(
        &self,
        Answer { survey, .. }: &Answer,
        paths: &[String],
    ) -> Result<(Vec<Neighbour>, Names), Openness> {
        let (mut order, mut drawn_in) = (Vec::new(), Names::new());
        for file in &survey.loaded {
            match (file.code, paths.iter().position(|path| *path == file.path)) {
                (Code::Ir(_), Some(source)) => order.push(Neighbour::Source(source)),
                // The linker does not count the uses in one module as uses from outside another.
                (Code::Ir(_), None) => return Err(Openness::ForeignIr(survey.name_of(file))),
                (Code::Native, _) => {
                    let symbols = Symbols::of_object(&survey.bytes_of(file)?);
                    let defined = symbols.iter().flat_map(|it| it.definitions.keys());
                    drawn_in.extend(defined.filter(|_| file.member.is_some()).cloned());
                    let name = survey.name_of(file);
                    let is_temporary = std::path::Path::new(&name).starts_with(self.scratch.path());
                    let name = if is_temporary { archive::file_name(&name).to_owned() } else { name };
                    order.push(Neighbour::Other { name, symbols: symbols.map(Box::new) });
                }
                (Code::SharedLibrary, _) => {
                    let symbols = Symbols::of_object(&survey.bytes_of(file)?);
                    drawn_in.extend(symbols.into_iter().flat_map(|it| it.definitions.into_keys()));
                }
                (Code::Other, _) => {}
            }
        }
        // After `--start-lib` or `-b binary`, a source is not simply an object.
        match order.iter().filter(|it| matches!(it, Neighbour::Source(_))).count() == paths.len() {
            true => Ok((order, drawn_in)),
            false => Err(Obstacle::NoIr.into()),
        }
    }

    /// LLVM's passes add calls, such as `puts` for `printf`, and so any member may yet be drawn in.
    fn names_in_archives(&self, answer: &Answer) -> Result<Names, Obstacle> {
        let mut names = Names::new();
        for path in answer.survey.searched_archives() {
            for member in archive::read(path)? {
                self.add_shared_names(&member.bytes, &mut names);
            }
        }
        Ok(names)
    }

    /// Adds the symbols that the sources define and that an object or a library has too.
    fn add_shared_names(&self, bytes: &[u8], names: &mut Names) {
        let Some(Symbols { definitions, imports, .. }) = Symbols::of_object(bytes) else { return };
        let is_ours = |name: &Name| self.symbols.iter().any(|source| source.definitions.contains_key(name));
        names.extend(definitions.into_keys().chain(imports).filter(is_ours));
    }
}
