//! Qelect on one core: a whole key generation, and the parts of an election for one party that mixes
//! and signs.

#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, criterion_group, criterion_main};
use lattice_benches::elect::{Held, Times};
use qelect::local::Group;
use qelect::{Committee, system_rng};
use rayon::{ThreadPool, ThreadPoolBuilder};

type Part = fn(Times) -> f64;

const PARTS: [(&str, Part); 4] = [
    ("preprocessing", |times| times.preprocessing),
    ("online", |times| times.online),
    ("circuit", |times| times.circuit),
    ("audit", |times| times.audit),
];

fn one_core() -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(1).build().unwrap()
}

fn keygen(criterion: &mut Criterion) {
    let (mut group, pool) = (criterion.benchmark_group("elect/keygen"), one_core());
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for parties in [4, 16] {
        let committee = Committee::new(parties).unwrap();
        group.bench_function(BenchmarkId::new("all-parties", parties), |b| {
            b.iter(|| pool.install(|| Group::generate(committee, &mut system_rng()).unwrap()));
        });
    }
}

fn election(criterion: &mut Criterion) {
    let (mut group, pool) = (criterion.benchmark_group("elect/party"), one_core());
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    // A sample runs whole elections to time one part of each, so little time is asked for.
    group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_secs(2));
    for parties in [32, 128] {
        let mut held = None;
        for (name, part) in PARTS {
            group.bench_function(BenchmarkId::new(name, parties), |b| {
                let held = held.get_or_insert_with(|| Held::new(parties).unwrap());
                b.iter_custom(|iterations| {
                    let all = || (0..iterations).map(|_| part(held.time().unwrap())).sum();
                    Duration::from_secs_f64(pool.install(all))
                });
            });
        }
    }
}

criterion_group!(benches, keygen, election);
criterion_main!(benches);
