//! GKS23 at 3 of 5 in each ring. Key generation and signing are the work of all who take part.

#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use criterion::{BenchmarkId, Criterion, SamplingMode, criterion_group, criterion_main};
use gks23::{Budget, Parameters, Setup};
use lattice_benches::sign::Signers;

const BUDGETS: [Budget; 2] = [Budget::Year, Budget::Max];

fn generate(budget: Budget, setup: Setup) -> Signers {
    Signers::generate(Parameters::new(3, 5, budget).unwrap(), setup, &mut ()).unwrap()
}

fn keygen(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sign/keygen");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for budget in BUDGETS {
        for &setup in Setup::ALL {
            let id = BenchmarkId::new(budget.name(), setup);
            group.bench_function(id, |b| b.iter(|| generate(budget, setup)));
        }
    }
}

fn sign(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sign/sign");
    group.sample_size(20).sampling_mode(SamplingMode::Flat);
    for budget in BUDGETS {
        let (mut signers, mut left) = (None, 0);
        group.bench_function(budget.name(), |b| {
            b.iter_custom(|iterations| {
                let mut timed = || {
                    if left == 0 {
                        (signers, left) =
                            (Some(generate(budget, Setup::default())), budget.signatures());
                    }
                    left -= 1;
                    let start = std::time::Instant::now();
                    signers.as_mut().unwrap().sign(&mut ()).unwrap();
                    start.elapsed()
                };
                (0..iterations).map(|_| timed()).sum()
            });
        });
    }
}

fn verify(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sign/verify");
    for budget in BUDGETS {
        let mut signers = generate(budget, Setup::default());
        let signed = signers.sign(&mut ()).unwrap();
        group.bench_function(budget.name(), |b| {
            b.iter(|| signed.verify(signers.public_key()).unwrap());
        });
    }
}

criterion_group!(benches, keygen, sign, verify);
criterion_main!(benches);
