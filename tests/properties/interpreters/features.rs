//! Names what a program has, so that a test can tell what is unfolded how often.

use itertools::Itertools;

use super::assemble::assemble;
use super::model::*;

impl Program {
    /// A copy in a slot does not count, as the pass follows each store to that.
    pub fn writes_to_global_code(&self) -> bool {
        self.style.rewrites_code && !self.style.settled().copies_code
    }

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
            format!("one function {}", style.is_one_function),
            format!("copied code {}", style.copies_code),
            format!("layout {}", style.has_layout),
        ];
        choices.into_iter().chain(ops.sorted().dedup().map(|op| format!("operation {op:?}"))).collect()
    }
}
