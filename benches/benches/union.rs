//! Private set union. Each time covers all parties, in one process with pipes between them.

#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use criterion::{criterion_group, criterion_main};
use lattice_benches::union::Case;
use mpsu::{Local, Variant};
use tokio::runtime::Runtime;

const CASES: [Case; 5] = [
    Case::new(Variant::Sk, 3, 10),
    Case::new(Variant::Sk, 3, 16),
    Case::new(Variant::Sk, 10, 10),
    Case::new(Variant::SkPaper, 3, 16),
    Case::new(Variant::Pk, 3, 10),
];

fn unions(criterion: &mut Criterion) {
    let runtime = Runtime::new().unwrap();
    let run = |case: Case, how| runtime.block_on(case.run(&case.party(), &how)).unwrap().total();
    let whole = |case| run(case, Local::in_memory()).elapsed;
    let online = |case| {
        let scratch = tempfile::tempdir().unwrap();
        run(case, Local::in_memory().prepared_in(scratch.path())).online.elapsed.unwrap()
    };
    let mut group = criterion.benchmark_group("union");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for case in CASES {
        group.throughput(Throughput::Elements((case.parties as u64) << case.log_size));
        let size = format!("{}x{}", case.parties, 1 << case.log_size);
        for (phase, time) in [("total", &whole as &dyn Fn(Case) -> Duration), ("online", &online)] {
            let id = BenchmarkId::new(format!("{}-{phase}", case.variant), &size);
            group.bench_function(id, |b| b.iter_custom(|runs| (0..runs).map(|_| time(case)).sum()));
        }
    }
}

fn sets(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("union-set");
    group.sample_size(10).throughput(Throughput::Elements(1 << 20));
    group.bench_function("sort", |b| b.iter(|| Case::new(Variant::Sk, 2, 20).set(0).unwrap()));
}

criterion_group!(benches, unions, sets);
criterion_main!(benches);
