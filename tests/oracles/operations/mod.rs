//! The folder and the interpreter share their arithmetic, so machine code from `lli` judges both.
//!
//! Each lane of a vector must be what the machine gives for the scalar.

mod catalog;
mod form;
mod program;
mod scalar;

use itertools::Itertools;

use crate::campaign::{self, Tally};
use crate::folder::Folder;
use form::{Form, Shape, Vectors};
use program::Batch;
use scalar::ones;

const VECTOR: Shape = Shape(Some(3));
const VECTORS_PER_FORM: usize = 3;

#[test]
#[ignore = "needs LLVM"]
fn integer_operations_match_the_machine() {
    test("integers", &catalog::integers());
}

#[test]
#[ignore = "needs LLVM"]
fn float_operations_match_the_machine() {
    test("floats", &catalog::floats());
}

#[test]
#[ignore = "needs LLVM"]
fn casts_match_the_machine() {
    test("casts", &catalog::casts());
}

#[test]
#[ignore = "needs LLVM"]
fn operations_across_lanes_match_the_machine() {
    test("lanes", &catalog::lanes());
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Answer {
    Bits(u128),
    Poison,
    /// From the reference, that LLVM allows several results. From the folder, that it left the operation.
    Open,
}

impl Answer {
    /// Whether LLVM fixes every bit, or says poison.
    fn is_certain(self, form: &Form) -> bool {
        match self {
            Self::Bits(bits) => form.keeps_nans || !form.result.is_nan(bits),
            Self::Poison => true,
            Self::Open => false,
        }
    }

    fn allows(self, batch: &Batch, actual: Self) -> bool {
        match (self, actual) {
            (Self::Open, Self::Bits(_)) => true,
            (Self::Bits(_), Self::Bits(bits)) if !self.is_certain(batch.form) => {
                batch.form.result.is_nan(bits)
            }
            _ => self == actual,
        }
    }

    fn allows_folded(self, batch: &Batch, actual: Self) -> bool {
        let (form, is_scalar) = (batch.form, batch.shape == Shape::SCALAR);
        let has_rule = form.is_supported && (is_scalar || form.vectors == Vectors::Folded);
        match (self, actual) {
            // A result that is wholly poison is never written.
            (Self::Poison, Self::Open) => true,
            // Where one operand settles a vector, as zero does a shift, poison lanes are refined to its value.
            (Self::Poison, Self::Bits(_)) => !is_scalar,
            (_, Self::Open) => !has_rule || !self.is_certain(form),
            _ => self.allows(batch, actual),
        }
    }
}

fn test(name: &str, forms: &[Form]) {
    let tally = campaign::run(name, 1, |seed, folder, tally| compare(forms, seed, folder, tally));
    assert!(tally.count("folded") > 5 * tally.count("not folded"), "too few are folded: {tally:?}");
}

fn compare(forms: &[Form], seed: u64, folder: &Folder, tally: &mut Tally) {
    let mut random = fastrand::Rng::with_seed(seed);
    let scalars =
        forms.iter().map(|form| Batch { form, shape: Shape::SCALAR, tuples: form.tuples(&mut random) });
    let mut batches = scalars.collect_vec();
    folder.write("reference.ll", &program::reference(&batches));
    let mut expected =
        by_batch(&batches, printed(&folder.succeed("lli-22 -O0 -jit-kind=mcjit reference.ll")));
    let vectors = batches.iter().zip(&expected).filter(|(batch, _)| batch.form.vectors != Vectors::Invalid);
    let (vectors, lanes): (Vec<_>, Vec<_>) =
        vectors.map(|(batch, answers)| as_vectors(batch, answers)).unzip();
    batches.extend(vectors);
    expected.extend(lanes);

    folder.write("folder.ll", &program::straight(&batches));
    let folded = stored(&folder.succeed("fnspec opt --passes propagate folder.ll"));
    for answers in expected.iter().flatten().zip(&folded) {
        tally.note(match answers {
            (Answer::Poison, _) => "poison",
            (_, Answer::Open) => "not folded",
            _ => "folded",
        });
    }
    let mut faults = mismatches("the folder", Answer::allows_folded, &batches, &expected, folded);

    let supported = batches.into_iter().zip(expected).filter(|(batch, _)| batch.form.is_supported);
    let (batches, expected): (Vec<_>, Vec<_>) = supported.unzip();
    folder.write("interpreter.ll", &program::probing(&batches));
    let interpreted = printed(&folder.succeed("fnspec run interpreter.ll"));
    interpreted.iter().for_each(|_| tally.note("interpreted"));
    faults.extend(mismatches("the interpreter", Answer::allows, &batches, &expected, interpreted));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Takes only lanes with a certain answer, since any other keeps the whole vector from being folded.
fn as_vectors<'a>(scalars: &Batch<'a>, answers: &[Answer]) -> (Batch<'a>, Vec<Answer>) {
    let cases = scalars.tuples.iter().cloned().zip(answers.iter().copied());
    let certain = cases.filter(|(_, answer)| answer.is_certain(scalars.form));
    let (tuples, answers) = certain.cycle().take(VECTORS_PER_FORM * VECTOR.lanes()).unzip();
    (Batch { form: scalars.form, shape: VECTOR, tuples }, answers)
}

fn by_batch(batches: &[Batch], answers: Vec<Answer>) -> Vec<Vec<Answer>> {
    assert_eq!(
        answers.len(),
        batches.iter().map(|batch| batch.tuples.len()).sum::<usize>(),
        "one answer for each case"
    );
    let mut answers = answers.into_iter();
    batches.iter().map(|batch| answers.by_ref().take(batch.tuples.len()).collect()).collect()
}

/// One line for each batch that has a wrong answer.
fn mismatches(
    who: &str,
    allows: fn(Answer, &Batch, Answer) -> bool,
    batches: &[Batch],
    expected: &[Vec<Answer>],
    actual: Vec<Answer>,
) -> Vec<String> {
    let describe = |(batch, expected, actual): (&Batch, &Vec<Answer>, Vec<Answer>)| {
        let cases = itertools::izip!(&batch.tuples, expected, actual);
        let wrong = cases.filter(|&(_, &expected, actual)| !allows(expected, batch, actual)).collect_vec();
        let ((operands, expected, actual), count) = (wrong.first()?, wrong.len());
        let code = batch.form.fill(&batch.form.code, batch.shape).split_whitespace().join(" ");
        Some(format!("`{code}` on {operands:x?}: {who} gives {actual:x?}, not {expected:x?} ({count} wrong)"))
    };
    itertools::izip!(batches, expected, by_batch(batches, actual)).filter_map(describe).collect()
}

/// Reads the lines of `@show`.
fn printed(output: &str) -> Vec<Answer> {
    let answer = |line: &str| match line.split(' ').collect_array().expect("a line has three words") {
        ["1", _, _] => Answer::Poison,
        [_, "1", _] => Answer::Open,
        [_, _, bits] => Answer::Bits(u128::from_str_radix(bits, 16).expect("the bits are in hexadecimal")),
    };
    output.lines().map(answer).collect()
}

/// Reads the operand of each volatile store.
fn stored(module: &str) -> Vec<Answer> {
    let answer = |line: &str| {
        let (operand, _) = line.trim_start().strip_prefix("store volatile i")?.split_once(',')?;
        let (width, value) = operand.split_once(' ')?;
        Some(match value {
            "poison" => Answer::Poison,
            "false" => Answer::Bits(0),
            "true" => Answer::Bits(1),
            _ if value.starts_with('%') => Answer::Open,
            _ => Answer::Bits(value.parse::<i128>().ok()?.cast_unsigned() & ones(width.parse().ok()?)),
        })
    };
    module.lines().filter_map(answer).collect()
}
