//! The time of each stage, on one thread, in bytes of input a second.

#[path = "support/generated.rs"]
mod generated;

use std::io;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use fnspec::{Module, Options, Pass};

/// About 1.4 MB and 33,000 instructions.
const GROUPS: usize = 1_000;

fn parse(text: impl Into<Vec<u8>>) -> Module {
    Module::parse(text.into()).expect("the generated module is valid")
}

fn run(mut module: Module, passes: &[Pass]) -> Module {
    let mut options = Options::default();
    options.passes = passes.to_vec();
    options.force = true;
    module.optimize(&options).expect("the options are valid");
    module
}

fn stages(criterion: &mut Criterion) {
    let text = generated::module(GROUPS);
    let module = parse(text.clone());
    let mut group = criterion.benchmark_group("stages");
    group.throughput(Throughput::Bytes(text.len() as u64)).sample_size(20);

    group.bench_function("parse", |bench| bench.iter_batched(|| text.clone(), parse, BatchSize::LargeInput));
    group.bench_function("verify", |bench| bench.iter(|| module.verify().expect("the module is valid")));
    for (position, &pass) in Pass::ALL.iter().enumerate() {
        // A pass gets what those before it leave.
        let prepare = || run(parse(text.clone()), &Pass::ALL[..position]);
        group.bench_function(pass.name(), |bench| {
            bench.iter_batched(prepare, |module| run(module, &[pass]), BatchSize::PerIteration);
        });
    }
    group.bench_function("print", |bench| bench.iter(|| module.write_formatted(io::sink())));
}

criterion_group!(benches, stages);
criterion_main!(benches);
