//! Names what a program has, so that a test can tell what is unfolded how often.

use itertools::Itertools;

use super::assemble::assemble;
use super::model::*;

impl Program {
    pub fn features(&self) -> Vec<String> {
        let style = self.style.settled();
        let ops = self.running_guests().iter().flat_map(|guest| assemble(style, guest)).map(|it| it.op);
        let choices = [
            format!("engine {:?}", style.engine),
            format!("counter {:?}", style.counter),
            format!("home {:?}", style.home),
            format!("supply {:?}", style.supply),
            format!("dispatch {:?}", style.dispatch),
            format!("condition {:?}", style.condition),
            format!("layout {}", style.has_layout),
        ];
        choices.into_iter().chain(ops.sorted().dedup().map(|op| format!("operation {op:?}"))).collect()
    }
}
