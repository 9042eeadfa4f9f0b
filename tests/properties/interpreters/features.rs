//! Names what a program has, so that a test can tell what is unfolded how often.

use itertools::Itertools;

use super::assemble::{Role, assemble};
use super::model::*;

impl Program {
    /// A copy in a slot does not count, as the pass follows each store to that.
    pub fn writes_to_global_code(&self) -> bool {
        self.style.rewrites_code && !self.style.settled().copies_code
    }

    /// Whether a guest checks a value that may be out of bounds.
    pub fn may_fail(&self) -> bool {
        let style = self.style.settled();
        self.running_guests().iter().flat_map(|guest| assemble(style, guest)).any(|it| it.op == Op::Check)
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

    /// The idioms of the machine, as far as its style and its guests let them occur.
    pub fn idioms(&self) -> Vec<String> {
        let style = self.style.settled();
        let Style { dispatch, supply, idioms, .. } = style;
        let code = self.running_guests().iter().flat_map(|guest| assemble(style, guest)).collect_vec();
        let has = |op| code.iter().any(|it| it.op == op);
        let has_role = |role| code.iter().any(|it| it.role == Some(role));
        let names = [
            (dispatch.is_by_label() || dispatch.is_by_tail_call(), format!("dispatch {dispatch:?}")),
            (idioms.repeats_dispatch, "a dispatch in each operation".into()),
            (idioms.passes_counter, "the counter as an argument".into()),
            (idioms.decoder != Decoder::Inline, format!("decoder {:?}", idioms.decoder)),
            (idioms.hides_decoder, "a noinline decoder".into()),
            (idioms.has_step, "a step function".into()),
            (style.is_checked(), format!("bounds {:?}", idioms.bounds)),
            (self.may_fail(), "a check that may fail".into()),
            (idioms.invokes, "invoke".into()),
            (idioms.grows_stack, "a growing stack".into()),
            (supply.is_shared(), format!("supply {supply:?}")),
            (has_role(Role::Recursion), format!("recursion, counter {:?}", style.counter)),
            (idioms.shares_stack && has(Op::Call), "return addresses among operands".into()),
            (has(Op::AddToLink) || has_role(Role::ReturnAddress), "a computed return address".into()),
            (has(Op::SetLink), "an overwritten return address".into()),
            (style.condition == Condition::Load, "a load from a selected offset".into()),
        ];
        let present =
            names.into_iter().filter_map(|(is_present, name)| is_present.then_some(name)).collect_vec();
        if present.is_empty() { vec!["no idiom".into()] } else { present }
    }

    /// What decides whether a profile can follow the guests.
    pub fn shape(&self) -> Vec<String> {
        let Style { engine, dispatch, storage, rewrites_code, idioms, .. } = self.style.settled();
        let mut names = vec![
            format!("engine {engine:?}"),
            format!("dispatch {dispatch:?}"),
            format!("storage {storage:?}"),
        ];
        names.extend(rewrites_code.then(|| "code that is rewritten".into()));
        names.extend(idioms.has_step.then(|| "a step function".into()));
        names.extend(idioms.repeats_dispatch.then(|| "a dispatch in each operation".into()));
        names
    }

    pub fn formatter_idiom(&self) -> Option<String> {
        let arguments = if self.formatter.expands_va_arg { "the fields of a va_list" } else { "va_arg" };
        (!self.formatter.formats.is_empty()).then(|| format!("a formatter that uses {arguments}"))
    }
}
