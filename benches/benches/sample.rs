//! The samplers, fed by the AES generator.

#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use lattice_core::Backend;
use lattice_core::sample::{self, AesPrg, Gaussian};

const VALUES: usize = 4096;

fn samplers(criterion: &mut Criterion) {
    let rng = &mut AesPrg::new(&[1; 32]);
    let (tiny, narrow, wide) = (&mut [0; VALUES], &mut [0; VALUES], &mut [0; VALUES]);
    criterion.bench_function("gaussian-table", |b| b.iter(|| Gaussian::new(black_box(62))));

    let mut group = criterion.benchmark_group(format!("sample-{VALUES}"));
    group.throughput(Throughput::Elements(VALUES as u64));
    group.bench_function("ternary", |b| b.iter(|| sample::ternary(rng, black_box(tiny))));
    group.bench_function("box-23", |b| b.iter(|| sample::boxed_i64(rng, 23, black_box(narrow))));
    for backend in Backend::available() {
        let gaussian = |sigma| Gaussian::new(sigma).expect("a valid width").with_backend(backend);
        for sigma in [62, 7_555_337_660] {
            let sampler = gaussian(sigma);
            group.bench_function(BenchmarkId::new(format!("gaussian-{sigma}"), backend), |b| {
                b.iter(|| sampler.fill_i64(rng, black_box(narrow)));
            });
        }
        let sampler = gaussian(1 << 100);
        group.bench_function(BenchmarkId::new("gaussian-2^100", backend), |b| {
            b.iter(|| sampler.fill(rng, black_box(wide)));
        });
    }
}

criterion_group!(benches, samplers);
criterion_main!(benches);
