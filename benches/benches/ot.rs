//! Oblivious transfer. Each time covers both ends, one after the other on one thread.

#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use criterion::{criterion_group, criterion_main};
use lattice_core::{Backend, system_rng};
use lattice_wire::{PartyId, RunId};
use oblivious_transfer::passive::{Receiver, Sender};
use oblivious_transfer::{
    Config, Mode, ReceiverCots, ReceiverVoles, SenderCots, SenderVoles, field,
};

/// What a round of silent COT serves, so that each iteration pays for one change of round.
const ROUND: usize = 2644 * 4096;
/// COTs are spent this many at a time, as by a caller that reuses its buffers.
const PIECE: usize = 4096;

struct Pair(Sender, Receiver);

impl Pair {
    fn new(mode: Mode) -> Self {
        let [first, second] = [0, 1].map(|index| PartyId::from_index(index).unwrap());
        let config = Config::new(RunId::from_bytes([0; 32]), first, second, mode);
        let (offered, offer) = Sender::offer(config, &mut system_rng());
        let (receiver, answer) = Receiver::answer(config, &offer, &mut system_rng()).unwrap();
        Self(offered.finish(&answer).unwrap(), receiver)
    }

    fn cots(&mut self, count: usize) -> (SenderCots, ReceiverCots) {
        if self.0.speaks() {
            let (sent, message) = self.0.cots(count, &[]).unwrap();
            (sent, self.1.cots(count, &message).unwrap().0)
        } else {
            let (received, message) = self.1.cots(count, &[]).unwrap();
            (self.0.cots(count, &message).unwrap().0, received)
        }
    }

    fn silent_voles(&mut self, count: usize) -> (SenderVoles, ReceiverVoles) {
        let (sent, message) = self.0.voles(count, &[]).unwrap();
        (sent, self.1.voles(count, &message).unwrap().0)
    }
}

fn setup(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("ot-setup");
    group.sample_size(20);
    group.bench_function("softspoken", |b| b.iter(|| Pair::new(Mode::SoftSpoken)));
    group.bench_function("silent", |b| b.iter(|| Pair::new(Mode::Silent).cots(1)));
}

fn transfers(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("ot");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for (name, mode, count) in
        [("softspoken", Mode::SoftSpoken, 16 * PIECE), ("silent", Mode::Silent, ROUND)]
    {
        let mut pair = Pair::new(mode);
        group.throughput(Throughput::Elements(count as u64));
        // A silent batch is computed only when it is spent.
        group.bench_function(BenchmarkId::new("correlated", name), |b| {
            b.iter(|| {
                let (mut sent, mut received) = pair.cots(count);
                black_box(received.choices());
                sent.drain_keys(count, |_, keys| _ = black_box(keys));
                received.drain_macs(count, |macs| _ = black_box(macs));
            });
        });
        for width in [1, 9, 256] {
            let (mut m0, mut m1) = (vec![0; PIECE * width], vec![0; PIECE * width]);
            group.bench_function(BenchmarkId::new(format!("random-{width}-bytes"), name), |b| {
                b.iter(|| {
                    let (mut sent, mut received) = pair.cots(count);
                    black_box(received.choices());
                    (0..count / PIECE).for_each(|_| sent.random_ots(width, &mut m0, &mut m1));
                    (0..count / PIECE).for_each(|_| received.random_ots(width, &mut m0));
                });
            });
        }
    }
}

fn voles(criterion: &mut Criterion) {
    const COUNT: usize = 1 << 15;
    let mut pair = Pair::new(Mode::Silent);
    let (sent, _) = pair.silent_voles(COUNT);
    let mut group = criterion.benchmark_group("vole");
    group.sample_size(20).throughput(Throughput::Elements(COUNT as u64));
    group.bench_function("silent", |b| b.iter(|| pair.silent_voles(COUNT)));
    group.bench_function("packed-72", |b| {
        b.iter(|| {
            let (sent, received) = pair.cots(72 * COUNT);
            (sent.into_voles(72), received.into_voles(72))
        });
    });

    let positions: Vec<_> = (0..COUNT).map(|i| (i * 12_345 % COUNT) as u32).collect();
    let (points, mut out) = (vec![3; COUNT], vec![0; COUNT]);
    group.bench_function("hash-at", |b| b.iter(|| sent.hash_at(&positions, &points, &mut out)));
    for backend in Backend::available() {
        group.bench_function(BenchmarkId::new("field-product", backend), |b| {
            b.iter(|| field::scale(backend, black_box(&mut out), black_box(7)));
        });
    }
}

criterion_group!(benches, setup, transfers, voles);
criterion_main!(benches);
