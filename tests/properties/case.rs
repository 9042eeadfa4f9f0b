//! A program, and the options to optimize it with.

use std::fmt;

use fnspec::{Options, Pass};
use itertools::Itertools;
use quickcheck::{Arbitrary, Gen};

use crate::dice::Dice;
use crate::{branches, heaps, interpreters, records, values};

/// Which generator makes the programs, and about how many functions they have.
#[derive(Debug, Clone, Copy)]
pub enum Family {
    Values(usize),
    Records(usize),
    Heaps(usize),
    /// One function, whose branches nest this deep.
    Branches(usize),
    /// One interpreter, whose guests' statements nest this deep.
    Interpreters(usize),
    /// The same with some idioms of real interpreters, such as computed `goto`.
    Idioms(usize),
    /// Either kind, with guests that its arguments choose and that it loads at run time.
    Loaders(usize),
}

pub const SMALL: Family = Family::Values(3);
pub const LARGE: Family = Family::Values(120);
pub const RECORDS: Family = Family::Records(3);
pub const HEAPS: Family = Family::Heaps(5);
pub const BRANCHES: Family = Family::Branches(2);
pub const INTERPRETERS: Family = Family::Interpreters(2);
pub const IDIOMS: Family = Family::Idioms(2);
pub const LOADERS: Family = Family::Loaders(1);

#[derive(Debug, Clone)]
pub enum Program {
    Values(values::Program),
    Records(records::Program),
    Heaps(heaps::Program),
    Branches(branches::Program),
    Interpreters(interpreters::Program),
}

#[derive(Debug, Clone)]
pub struct Case {
    pub program: Program,
    pub options: Options,
    /// The seed of the inputs for exported functions.
    pub inputs: u64,
}

impl Case {
    pub fn new(family: Family, seed: u64) -> Self {
        let (Family::Values(size)
        | Family::Records(size)
        | Family::Heaps(size)
        | Family::Branches(size)
        | Family::Interpreters(size)
        | Family::Idioms(size)
        | Family::Loaders(size)) = family;
        let g = &mut Gen::from_size_and_seed(size, seed);
        let program = match family {
            Family::Values(_) => Program::Values(Arbitrary::arbitrary(g)),
            Family::Records(_) => Program::Records(Arbitrary::arbitrary(g)),
            Family::Heaps(_) => Program::Heaps(Arbitrary::arbitrary(g)),
            Family::Branches(_) => Program::Branches(Arbitrary::arbitrary(g)),
            Family::Interpreters(_) => Program::Interpreters(Arbitrary::arbitrary(g)),
            Family::Idioms(_) => Program::Interpreters(interpreters::with_idioms(g)),
            Family::Loaders(_) => Program::Interpreters(interpreters::with_loader(g)),
        };
        Self { program, options: options(g), inputs: u64::arbitrary(g) }
    }

    pub fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let case = self.clone();
        let options =
            simpler_options(&self.options).into_iter().map(|options| Self { options, ..self.clone() });
        let programs = self.program.shrink().map(move |program| Self { program, ..case.clone() });
        Box::new(options.collect_vec().into_iter().chain(programs))
    }
}

impl Program {
    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        match self {
            Self::Values(program) => Box::new(program.shrink().map(Self::Values)),
            Self::Records(program) => Box::new(program.shrink().map(Self::Records)),
            Self::Heaps(program) => Box::new(program.shrink().map(Self::Heaps)),
            Self::Branches(program) => Box::new(program.shrink().map(Self::Branches)),
            Self::Interpreters(program) => Box::new(program.shrink().map(Self::Interpreters)),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Values(program) => program.fmt(f),
            Self::Records(program) => program.fmt(f),
            Self::Heaps(program) => program.fmt(f),
            Self::Branches(program) => program.fmt(f),
            Self::Interpreters(program) => program.fmt(f),
        }
    }
}

fn options(g: &mut Gen) -> Options {
    let mut options = Options::default();
    if g.percent(25) {
        options.passes = (0..g.between(1, Pass::ALL.len() + 2)).map(|_| g.pick(Pass::ALL)).collect();
    }
    options.force = g.percent(65);
    options.verify_each = g.percent(20);
    options.whole_program = g.percent(40);
    if options.whole_program && g.percent(20) {
        options.exports = vec!["*".into()];
    }
    options.max_clones = g.percent(25).then(|| g.pick(&[0, 1, 1, 2, 2, 3, 20]));
    options.max_growth = g.percent(15).then(|| g.pick(&[0, 10, 30, 100, 1_000]));
    options
}

fn simpler_options(options: &Options) -> Vec<Options> {
    let edited = |edit: &dyn Fn(&mut Options)| {
        let mut options = options.clone();
        edit(&mut options);
        options
    };
    let fewer_passes = (0..options.passes.len()).map(|index| edited(&|it| _ = it.passes.remove(index)));
    let fewer_flags = [
        edited(&|it| it.force = false),
        edited(&|it| (it.whole_program, it.exports) = (false, Vec::new())),
        edited(&|it| it.max_clones = None),
        edited(&|it| it.max_growth = None),
    ];
    fewer_passes.chain(fewer_flags).filter(|simpler| simpler != options).collect()
}

/// In the form of a file test.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Options { passes, force, whole_program, exports, max_clones, max_growth, verify_each, .. } =
            &self.options;
        let flags = [
            Some(format!("--passes={}", passes.iter().format(","))),
            force.then(|| "--force".into()),
            whole_program.then(|| "--whole-program".into()),
            verify_each.then(|| "--verify-each".into()),
            max_clones.map(|most| format!("--max-clones {most}")),
            max_growth.map(|most| format!("--max-growth {most}")),
        ];
        let exports = exports.iter().map(|pattern| format!("--export {pattern}"));
        write!(f, "; options: {}\n{}", flags.into_iter().flatten().chain(exports).format(" "), self.program)
    }
}
