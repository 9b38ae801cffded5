//! Both profiles of Swoosh, and the two kernels that it spends most time in.

#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use std::hint::black_box;

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use lattice_core::arith::Modulus;
use lattice_core::arith::dot::DotPlan;
use lattice_core::{Backend, hash};
use swoosh::reference::{self, Left, Matrix, Right};
use swoosh::{Message, ParameterSet, PeerKey, ProvenKey, PublicKey, SecretKey, system_rng};

fn default_profile(criterion: &mut Criterion) {
    let keygen = |seed| SecretKey::from_seed_in(ParameterSet::default(), &[seed; 32]);
    let (ours, proven) = (keygen(1), keygen(2).prove(&mut system_rng()));
    let (theirs, proven) = (proven.public_key(), proven.to_bytes());
    let published = theirs.to_bytes();
    let peer = || PeerKey::assume_honest(theirs.clone());
    let derive = |peer: &PeerKey| ours.derive(black_box(b"alice"), peer, b"bob");

    let mut group = criterion.benchmark_group("swoosh");
    group.bench_function("keygen", |b| b.iter(|| keygen(black_box(3))));
    group.bench_function("prove", |b| b.iter(|| ours.prove(&mut system_rng())));
    group.bench_function("verify", |b| {
        b.iter(|| PeerKey::verify(ProvenKey::from_bytes(black_box(&proven))?))
    });
    group.bench_function("decode", |b| b.iter(|| PublicKey::from_bytes(black_box(&published))));
    group.bench_function("derive-decoded", |b| {
        b.iter_batched_ref(peer, |peer| derive(peer), BatchSize::PerIteration);
    });
    let prepared = peer();
    group.bench_function("derive-prepared", |b| b.iter(|| derive(&prepared)));
}

fn reference_profile(criterion: &mut Criterion) {
    let matrix = Matrix::from_seed(&[0; 32]);
    let keygen = || reference::SecretKey::<Left>::from_seed(&matrix, black_box(&[1; 32]));
    let (ours, theirs) = (keygen(), reference::SecretKey::<Right>::from_seed(&matrix, &[2; 32]));
    let peer = reference::PeerKey::assume_honest(theirs.public_key().clone());

    let mut group = criterion.benchmark_group("swoosh-reference");
    group.sample_size(20);
    group.bench_function("keygen", |b| b.iter(keygen));
    group.bench_function("derive", |b| b.iter(|| ours.derive(black_box(&peer))));
}

fn parallel_shake(criterion: &mut Criterion) {
    let (messages, mut digests) = (vec![[7; 6912]; 64], [[0; 32]; 64]);
    let mut group = criterion.benchmark_group("shake256-each");
    group.throughput(Throughput::Bytes(messages.as_flattened().len() as u64));
    for backend in Backend::available() {
        group.bench_function(BenchmarkId::from_parameter(backend), |b| {
            b.iter(|| hash::shake256_each(backend, &messages, black_box(&mut digests)));
        });
    }
}

/// The kernels run in constant time, so operands of zeros serve.
fn matrix_product(criterion: &mut Criterion) {
    let modulus = Modulus::new((1 << 50) - 16383).unwrap();
    let mut product = vec![0; 32 * 256];
    let mut group = criterion.benchmark_group("dot-32x32x256");
    group.throughput(Throughput::Elements(32 * 32 * 256));
    for backend in Backend::available() {
        let plan = DotPlan::new(modulus, 256, backend).unwrap();
        let (mut matrix, vector) = (plan.matrix(32, 32).unwrap(), plan.vector(32).unwrap());
        // Pages that were never written would all be one page of the cache.
        (0..32 * 32).for_each(|entry| matrix.set(entry / 32, entry % 32, &[0; 256]));
        group.bench_function(BenchmarkId::from_parameter(backend), |b| {
            b.iter(|| matrix.mul(&vector, black_box(&mut product)));
        });
    }
}

criterion_group!(benches, default_profile, reference_profile, parallel_shake, matrix_product);
criterion_main!(benches);
