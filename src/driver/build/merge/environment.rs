//! What the rest of the link does with the symbols of the sources.

use super::super::error::JobError;
use super::hazard::Neighbour;
use super::question::{Question, Visibility};
use super::symbols::{Definition, Exposure, Name, Names, Strength};
use super::{Outputs, neighbours};
use crate::driver::interrupt::Scratch;
use crate::driver::linker::{Binding, Line, Obstacle, Preemption};

/// Why nothing is assumed about who uses the program's symbols.
#[derive(Debug, thiserror::Error)]
pub enum Openness {
    #[error("an executable is not the only output")]
    OtherOutput,
    #[error("`{0}` is neither lld nor the default linker")]
    ChosenLinker(String),
    #[error("{0} is an object with LLVM IR")]
    ForeignIr(String),
    #[error("the linker could not be asked ({})", first_line(.0))]
    Unasked(#[from] Obstacle),
}

fn first_line(obstacle: &Obstacle) -> String {
    obstacle.to_string().lines().next().unwrap_or_default().trim_end_matches(':').to_owned()
}

pub(super) struct Environment {
    /// The sources, and the inputs between them.
    pub order: Vec<Neighbour>,
    pub openness: Option<Openness>,
    /// Whether a program may override the functions that the output exports.
    pub is_preemptible: bool,
    pub visibility: Option<Visibility>,
    /// Of the final link. Without one, the sources are a single translation unit.
    preemption: Preemption,
    is_shared: bool,
    /// What `--wrap` and `--defsym` name.
    redefined: Names,
    /// Whether the user has promised that only the exports are used.
    is_promised_whole: bool,
}

impl Environment {
    pub fn learn(question: &Question<'_>) -> Result<Self, JobError> {
        let mut environment = Self {
            order: (0..question.modules.len()).map(Neighbour::Source).collect(),
            openness: Some(Openness::OtherOutput),
            is_preemptible: false,
            visibility: None,
            preemption: Preemption::None,
            is_shared: false,
            redefined: Names::new(),
            is_promised_whole: question.executor.options.whole_program,
        };
        let link = match &question.merge.outputs {
            Outputs::Program(link) | Outputs::ProgramAndMore(link) => link,
            &Outputs::Object { is_pic } | &Outputs::Text { is_pic } => {
                return Ok(Self { is_preemptible: is_pic, ..environment });
            }
        };
        let (scratch, mut line) = (Scratch::new()?, None);
        let answer = question.list_jobs(link, &scratch).map_err(Openness::from).and_then(|listed| {
            environment.read_line(line.insert(listed.jobs.link.clone()));
            question.put(listed, &scratch)
        });
        let openness = match answer {
            Ok((visibility, order)) => {
                (environment.visibility, environment.order) = (Some(visibility), order);
                None
            }
            Err(openness) => {
                environment.order = neighbours::by_reading(link, line.as_ref());
                Some(openness)
            }
        };
        if matches!(question.merge.outputs, Outputs::Program(_)) {
            environment.openness = openness;
        }
        Ok(environment)
    }

    fn read_line(&mut self, line: &Line) {
        let assigned = line.values_of("defsym").filter_map(|assignment| assignment.split('=').next());
        self.redefined = line.values_of("wrap").chain(assigned).map(|name| name.trim().into()).collect();
        (self.preemption, self.is_shared) = (line.preemption(), line.has("shared"));
        self.is_preemptible = self.preemption == Preemption::All;
    }

    /// Whether the linker has said that something outside the sources uses the symbol.
    pub fn is_known_to_see(&self, name: &Name, definition: &Definition) -> bool {
        // Where thread-local storage is emulated, other objects know the variable by another name.
        let sees = |visibility: &Visibility| !visibility.hides(name) || definition.is_thread_local;
        self.openness.is_none() && !self.is_promised_whole && self.visibility.as_ref().is_some_and(sees)
    }

    /// Whether references to the symbol may lead elsewhere than to this definition, although it is linked.
    pub fn redefines(&self, name: &Name, definition: &Definition) -> bool {
        let is_lost = |visibility: &Visibility| visibility.resolution.binding_of(name) == Binding::Other;
        self.redefined.contains(name)
            || definition.strength == Strength::Strong && self.visibility.as_ref().is_some_and(is_lost)
    }

    /// Whether the output is a shared library that lets a program override this definition.
    pub fn may_override(&self, name: &Name, definition: &Definition) -> bool {
        let is_exposed = match definition.exposure {
            Exposure::None => false,
            Exposure::DsoLocal => self.is_shared,
            Exposure::Preemptible => true,
        };
        let is_preempted = match self.preemption {
            Preemption::None => false,
            Preemption::Variables => !definition.is_function,
            Preemption::All => true,
        };
        is_exposed
            && is_preempted
            && !self.is_promised_whole
            && self.visibility.as_ref().is_none_or(|visibility| !visibility.hides(name))
    }
}
