//! Chooses an interpreter with idioms. Most have few, so that one which is not unfolded does not hide the others.

use quickcheck::Gen;

use super::generate;
use super::model::*;
use crate::dice::Dice;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Idiom {
    ComputedGoto,
    TailCalls,
    Decoder,
    Step,
    Bounds,
    Invoke,
    GrowingStack,
    SeveralGuests,
    Recursion,
    Detour,
    Formatter,
    SelectedLoad,
}

const IDIOMS: [Idiom; 12] = {
    use Idiom::*;
    [
        ComputedGoto,
        TailCalls,
        Decoder,
        Step,
        Bounds,
        Invoke,
        GrowingStack,
        SeveralGuests,
        Recursion,
        Detour,
        Formatter,
        SelectedLoad,
    ]
};

pub fn with_idioms(g: &mut Gen) -> Program {
    let chosen: Vec<_> = (0..g.pick(&[1, 1, 2, 2, 3, 6])).map(|_| g.pick(&IDIOMS)).collect();
    let mut style = generate::style(g);
    if g.percent(80) && style.engine == Engine::Tree {
        style.engine = g.pick(&[Engine::Stack, Engine::Registers]);
    }
    for &idiom in &chosen {
        restyle(g, &mut style, idiom);
    }
    let has_calls = chosen.contains(&Idiom::Recursion) || chosen.contains(&Idiom::Detour);
    let counts: &[usize] = if style.supply.is_shared() { &[2, 2, 3] } else { &[1, 1, 1, 2] };
    let mut guests = generate::guests(g, counts, if has_calls { &[2, 2, 3] } else { &[1, 1, 2] });
    for guest in &mut guests {
        if has_calls {
            insert(g, &mut guest[0], Statement::Call(1));
        }
        for &idiom in &chosen {
            extend(g, guest, idiom);
        }
    }
    let formatter = if chosen.contains(&Idiom::Formatter) { formatter(g) } else { Formatter::default() };
    Program { style, guests, formatter }
}

fn restyle(g: &mut Gen, style: &mut Style, idiom: Idiom) {
    let idioms = &mut style.idioms;
    match idiom {
        Idiom::ComputedGoto => {
            style.dispatch = g.pick(&[Dispatch::Labels, Dispatch::Distances, Dispatch::Threaded]);
            idioms.repeats_dispatch = g.percent(60);
        }
        Idiom::TailCalls => {
            style.dispatch = g.pick(&[Dispatch::Tail, Dispatch::MustTail]);
            idioms.passes_counter = g.percent(70);
        }
        Idiom::Decoder => {
            idioms.decoder = g.pick(&[Decoder::ByValue, Decoder::Sret, Decoder::Iterator]);
            idioms.hides_decoder = g.percent(35);
        }
        Idiom::Step => {
            idioms.has_step = g.percent(85);
            if !idioms.has_step || g.percent(60) {
                idioms.decoder = Decoder::Callback;
            }
        }
        Idiom::Bounds => {
            idioms.bounds = g.pick(&[Bounds::Exit, Bounds::LongJump]);
            style.home = g.pick(&[Home::Heap, Home::GlobalStruct, style.home]);
        }
        Idiom::Invoke => idioms.invokes = true,
        Idiom::GrowingStack => (style.engine, idioms.grows_stack) = (Engine::Stack, true),
        Idiom::SeveralGuests => style.supply = g.pick(&[Supply::Global, Supply::Reused, Supply::Selected]),
        Idiom::Recursion => {
            (idioms.recurses, style.has_return_stack) = (true, true);
            idioms.shares_stack = g.percent(60);
        }
        Idiom::Detour => idioms.shares_stack = g.percent(60),
        Idiom::SelectedLoad => style.condition = Condition::Load,
        Idiom::Formatter => {}
    }
}

/// Adds the statement that exercises an idiom.
fn extend(g: &mut Gen, guest: &mut Guest, idiom: Idiom) {
    let variable = Expr::Leaf(Op::Get, g.below(VARIABLES));
    match idiom {
        Idiom::Recursion => insert(g, &mut guest[1], Statement::Recurse),
        Idiom::Detour => {
            let detour = g.pick(&[Detour::Computed, Detour::Overwritten]);
            guest[1].push(Statement::Leave(detour, variable));
        }
        Idiom::Bounds if g.percent(60) => insert(g, &mut guest[0], Statement::Check(variable)),
        Idiom::Invoke => insert(g, &mut guest[0], Statement::Print(variable)),
        Idiom::SelectedLoad => {
            let arms = [vec![Statement::Print(variable.clone())], Vec::new()];
            insert(g, &mut guest[0], Statement::If(Leap::Jump, variable, arms));
        }
        _ => {}
    }
}

/// Anywhere in the block, or in a loop or a first arm of it.
fn insert(g: &mut Gen, block: &mut Vec<Statement>, statement: Statement) {
    let at = g.below(block.len() + 1);
    match block.get_mut(at) {
        Some(Statement::Repeat(_, inner) | Statement::If(_, _, [inner, _])) if g.percent(50) => {
            insert(g, inner, statement);
        }
        _ => block.insert(at, statement),
    }
}

fn formatter(g: &mut Gen) -> Formatter {
    use Directive::*;
    let directive = |g: &mut Gen| {
        let padded = Padded(g.between(1, 14));
        g.pick(&[Letter, Letter, Letter, Percent, Int, Int, Long, Text, padded, Starred])
    };
    // Up to eight, so that some arguments are beyond the registers.
    let formats =
        (0..g.between(1, 3)).map(|_| (0..g.between(1, 8)).map(|_| directive(g)).collect()).collect();
    Formatter { formats, forwards_list: g.percent(50), expands_va_arg: g.percent(50) }
}
