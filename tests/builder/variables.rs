//! Variables become SSA values.

use std::collections::HashSet;

use fastrand::Rng;
use fnspec::build::{BuildError, BuildErrorKind, FunctionBuilder, ModuleBuilder, Type, Value, Variable};
use fnspec::{IntOp, IntPredicate, Module};

use crate::{finish, llvm, run_f, start};

fn add_to(f: &mut FunctionBuilder, variable: Variable, amount: Value) -> Value {
    let old = f.use_var(variable);
    let new = f.int_op(IntOp::Add, old, amount);
    f.def_var(variable, new);
    new
}

fn phi_count(module: &Module) -> usize {
    module.to_string().matches(" = phi ").count()
}

#[test]
fn a_loop_has_phis_only_for_what_it_changes_and_needs() {
    let m = ModuleBuilder::new();
    let (mut f, int) = (start(&m), |value: i64| m.int(Type::I64, value));
    let [sum, step, unread] = ["sum", "step", "unread"].map(|name| f.declare_var(name, Type::I64));
    let (again, done) = (f.create_block("again"), f.create_block("done"));
    for (variable, value) in [(sum, int(0)), (step, f.param(0)), (unread, int(0))] {
        f.def_var(variable, value);
    }
    f.br(again);
    // The read is built before the write that it sees.
    f.switch_to(done);
    let result = f.use_var(sum);
    f.ret(result);
    f.switch_to(again);
    let amount = f.use_var(step);
    f.def_var(step, amount);
    let total = add_to(&mut f, sum, amount);
    f.def_var(unread, total);
    let is_small = f.icmp(IntPredicate::Slt, total, int(100));
    f.cond_br(is_small, again, done);
    f.finish().unwrap();
    let module = finish(m);
    assert_eq!((phi_count(&module), run_f(&module, 7)), (1, 105), "{module}");
}

#[test]
fn a_loop_with_two_entries_has_a_phi_at_each() {
    let m = ModuleBuilder::new();
    let (mut f, int) = (start(&m), |value: i64| m.int(Type::I64, value));
    let [left, right, done] = ["left", "right", "done"].map(|name| f.create_block(name));
    let n = f.declare_var("n", Type::I64);
    f.def_var(n, int(0));
    f.switch(f.param(0), right, &[(int(0), left), (int(1), left)]);
    for (block, other, amount) in [(left, right, 1), (right, left, 10)] {
        f.switch_to(block);
        let total = add_to(&mut f, n, int(amount));
        let is_small = f.icmp(IntPredicate::Slt, total, int(30));
        f.cond_br(is_small, other, done);
    }
    f.switch_to(done);
    let result = f.use_var(n);
    f.ret(result);
    f.finish().unwrap();
    let module = finish(m);
    assert_eq!((phi_count(&module), run_f(&module, 1), run_f(&module, 2)), (3, 33, 32), "{module}");
}

#[test]
fn code_that_cannot_be_reached_is_dropped_and_needs_no_definitions() {
    let m = ModuleBuilder::new();
    let mut f = start(&m);
    let (dead, done, v) = (f.create_block("dead"), f.create_block("done"), f.declare_var("v", Type::I64));
    f.def_var(v, f.param(0));
    f.br(done);
    f.switch_to(dead);
    add_to(&mut f, v, m.int(Type::I64, 1));
    f.cond_br(m.int(Type::I1, true), dead, done);
    f.switch_to(done);
    let result = f.use_var(v);
    f.ret(result);
    f.finish().unwrap();
    assert_eq!(
        finish(m).to_string(),
        "define i64 @f(i64 %0) {\nentry:\n  br label %done\n\ndone:\n  ret i64 %0\n}\n"
    );
}

#[test]
fn a_deep_chain_needs_no_deep_stack() {
    const DEPTH: usize = 10_000;
    let build = || {
        let m = ModuleBuilder::new();
        let mut f = start(&m);
        let [count, same] = ["count", "same"].map(|name| f.declare_var(name, Type::I64));
        f.def_var(count, m.zero(Type::I64));
        f.def_var(same, f.param(0));
        let is_set = f.icmp(IntPredicate::Ne, f.param(0), m.zero(Type::I64));
        for _ in 0..DEPTH {
            let (then, join) = (f.create_block("then"), f.create_block("join"));
            f.cond_br(is_set, then, join);
            f.switch_to(then);
            let amount = f.use_var(same);
            f.def_var(same, amount);
            add_to(&mut f, count, amount);
            f.br(join);
            f.switch_to(join);
        }
        let result = f.use_var(count);
        f.ret(result);
        f.finish().unwrap();
        m.finish().unwrap()
    };
    let module = std::thread::Builder::new().stack_size(256 << 10).spawn(build).unwrap().join().unwrap();
    assert_eq!((phi_count(&module), run_f(&module, 2)), (DEPTH, 2 * DEPTH as i128));
}

const VARIABLES: usize = 4;

/// Variable 0 counts down the blocks that may still run, so every program ends.
const FUEL: usize = 0;

#[derive(Debug)]
struct Program {
    defined_at_entry: Vec<usize>,
    blocks: Vec<Node>,
}

#[derive(Debug)]
struct Node {
    /// (target, source, what is mixed in): without the last, a plain copy.
    assignments: Vec<(usize, usize, Option<i64>)>,
    tested: usize,
    successors: [usize; 3],
}

impl Program {
    fn random(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let count = rng.usize(1..10);
        let node = |_| Node {
            assignments: (0..rng.usize(..3))
                .map(|_| {
                    (rng.usize(1..VARIABLES), rng.usize(..VARIABLES), rng.bool().then(|| rng.i64(1..999)))
                })
                .collect(),
            tested: rng.usize(..VARIABLES),
            successors: [(); 3].map(|()| rng.usize(..count)),
        };
        let blocks = (0..count).map(node).collect();
        Self { defined_at_entry: (0..VARIABLES).filter(|&v| v == FUEL || rng.u8(..6) > 0).collect(), blocks }
    }

    /// The first block may go straight to the exit, which reads every variable, so that block decides.
    fn may_read_undefined(&self) -> bool {
        (0..VARIABLES).filter(|v| !self.defined_at_entry.contains(v)).any(|v| {
            let first =
                self.blocks[0].assignments.iter().find(|&&(target, source, _)| target == v || source == v);
            first.is_none_or(|&(_, source, _)| source == v)
        })
    }

    fn build(&self, in_memory: bool, seed: u64) -> Result<Module, BuildError> {
        let m = ModuleBuilder::new();
        let (mut f, int) = (start(&m), |value: i64| m.int(Type::I64, value));
        let variables = [(); VARIABLES].map(|()| f.declare_var("v", Type::I64));
        let slots = in_memory.then(|| [(); VARIABLES].map(|()| f.alloca(Type::I64)));
        let read = |f: &mut FunctionBuilder, v: usize| match slots {
            Some(slots) => f.load(Type::I64, slots[v]),
            None => f.use_var(variables[v]),
        };
        let write = |f: &mut FunctionBuilder, v: usize, value| match slots {
            Some(slots) => f.store(value, slots[v]),
            None => f.def_var(variables[v], value),
        };
        let blocks: Vec<_> = self.blocks.iter().map(|_| f.create_block("node")).collect();
        let exit = f.create_block("exit");
        for &v in &self.defined_at_entry {
            let value = if v == FUEL { int(40) } else { f.int_op(IntOp::Mul, f.param(0), int(v as i64)) };
            write(&mut f, v, value);
        }
        f.br(blocks[0]);
        let mut order: Vec<_> = blocks.iter().zip(&self.blocks).collect();
        Rng::with_seed(seed).shuffle(&mut order);
        for (&block, node) in order {
            f.switch_to(block);
            for &(target, source, mixed) in &node.assignments {
                let value = read(&mut f, source);
                let value = mixed.map_or(value, |mixed| f.int_op(IntOp::Add, value, int(mixed)));
                write(&mut f, target, value);
            }
            let (fuel, onward) = (read(&mut f, FUEL), f.create_block("onward"));
            let left = f.int_op(IntOp::Sub, fuel, int(1));
            write(&mut f, FUEL, left);
            f.switch(left, onward, &[(int(0), exit)]);
            f.switch_to(onward);
            let tested = read(&mut f, node.tested);
            let way = f.int_op(IntOp::URem, tested, int(3));
            let [a, b, c] = node.successors.map(|next| blocks[next]);
            f.switch(way, a, &[(int(1), b), (int(2), c)]);
        }
        f.switch_to(exit);
        let digest = (0..VARIABLES).fold(int(0), |digest, v| {
            let (shifted, value) = (f.int_op(IntOp::Mul, digest, int(1_000_003)), read(&mut f, v));
            f.int_op(IntOp::Add, shifted, value)
        });
        f.ret(digest);
        f.finish()?;
        Ok(finish(m))
    }
}

/// Whether some phi merges only one value and itself.
fn has_trivial_phi(module: &Module) -> bool {
    module.to_string().lines().filter_map(|line| line.trim().split_once(" = phi ")).any(|(name, rest)| {
        let values = rest.split("[ ").skip(1).map(|pair| pair.split(',').next().unwrap());
        values.filter(|&value| value != name).collect::<HashSet<_>>().len() < 2
    })
}

#[test]
fn variables_behave_as_stack_slots_do_in_random_graphs() {
    let mut compared = 0;
    for seed in 0..400 {
        let program = Program::random(seed);
        let built = program.build(false, seed);
        if program.may_read_undefined() {
            let kind = built.err().map(|error| error.kind());
            assert_eq!(kind, Some(BuildErrorKind::UndefinedVariable), "seed {seed}: {program:?}");
            continue;
        }
        let (with_variables, with_slots) = (built.unwrap(), program.build(true, seed).unwrap());
        assert!(!has_trivial_phi(&with_variables), "seed {seed}:\n{with_variables}");
        for argument in [0, 1, 5, -77] {
            let results = [&with_variables, &with_slots].map(|module| run_f(module, argument));
            assert_eq!(results[0], results[1], "seed {seed}:\n{with_variables}");
        }
        compared += 1;
    }
    assert!((200..380).contains(&compared), "{compared} programs were compared");
}

#[test]
#[ignore = "needs llvm-as-22"]
fn llvm_accepts_the_phis_of_random_graphs() {
    for module in (0..).filter_map(|seed| Program::random(seed).build(false, seed).ok()).take(25) {
        llvm("llvm-as-22", &["--disable-output"], &module);
    }
}
