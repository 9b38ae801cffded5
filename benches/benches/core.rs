//! The NTT on each back end, rings, packing, RGSW, and Module-LWE encryption.

#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use lattice_core::arith::{Modulus, NttPlan, SignedPacking, ntt_primes};
use lattice_core::encryption::mlwe::{Parameters, SecretKey};
use lattice_core::ring::{Coeff, Ntt, Poly, Ring};
use lattice_core::sample::AesPrg;
use lattice_core::threshold::{Ciphertext, ExternalProduct, Noise, PublicKey, Rgsw, Scheme};
use lattice_core::{Backend, Reader, Writer};

fn transforms(criterion: &mut Criterion) {
    for (bits, degree) in [(50, 1024), (50, 8192), (62, 8192)] {
        let mut group = criterion.benchmark_group(format!("ntt-{degree}-{bits}-bit"));
        let modulus = ntt_primes(bits, degree).next().expect("a prime of this width");
        let mut words = vec![1; degree + 8];
        let start = words.as_ptr().align_offset(64);
        let values = &mut words[start..][..degree];
        for backend in Backend::available() {
            let plan = NttPlan::with_backend(modulus, degree, backend).expect("a supported degree");
            group.bench_function(BenchmarkId::new("forward", backend), |b| {
                b.iter(|| plan.forward(black_box(values)));
            });
            group.bench_function(BenchmarkId::new("inverse", backend), |b| {
                b.iter(|| plan.inverse(black_box(values)));
            });
        }
    }
}

fn rings(criterion: &mut Criterion) {
    let rng = &mut AesPrg::new(&[1; 32]);
    let ring = Ring::new(8192, ntt_primes(50, 8192).take(4)).expect("a valid ring");
    let first_prime = Ring::new(8192, [ring.moduli()[0]]).expect("a valid ring");
    let (mut sum, factor) = (Poly::<Ntt>::uniform(&ring, rng), Poly::uniform(&ring, rng));
    let plain = Poly::<Coeff>::uniform(&ring, rng);
    let write = || {
        let mut writer = Writer::with_capacity(ring.poly_len());
        plain.write(&mut writer);
        writer.finish()
    };
    let bytes = write();

    let mut group = criterion.benchmark_group("ring-8192-4-primes");
    group.bench_function("add", |b| b.iter(|| sum += &factor));
    group.bench_function("add-product", |b| b.iter(|| sum.add_product(&factor, &factor)));
    group.bench_function("ternary", |b| b.iter(|| Poly::ternary(&ring, rng)));
    group.bench_function("lift", |b| b.iter(|| plain.lift(&first_prime)));
    group.bench_function("write", |b| b.iter(write));
    group.bench_function("read", |b| {
        b.iter(|| Poly::<Coeff>::read(&ring, &mut Reader::new(&bytes)))
    });
}

fn signed_packing(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("signed-packing-8192");
    let (mut narrow, mut wide) = (vec![-3_i64; 8192], vec![-3_i128; 8192]);
    let packing = SignedPacking::of_width(41);
    let mut bytes = vec![0; packing.len(8192)];
    group.bench_function("pack-41-bit", |b| b.iter(|| packing.pack(&narrow, &mut bytes)));
    group.bench_function("unpack-41-bit", |b| {
        b.iter(|| packing.unpack(&mut Reader::new(&bytes), &mut narrow))
    });
    let packing = SignedPacking::of_width(105);
    let mut bytes = vec![0; packing.len(8192)];
    group.bench_function("pack-105-bit", |b| b.iter(|| packing.pack(&wide, &mut bytes)));
    group.bench_function("unpack-105-bit", |b| {
        b.iter(|| packing.unpack(&mut Reader::new(&bytes), &mut wide))
    });
}

fn rgsw(criterion: &mut Criterion) {
    let rng = &mut AesPrg::new(&[1; 32]);
    let mut group = criterion.benchmark_group("rgsw-8192-2-of-4-primes");
    for backend in Backend::available() {
        let [ring, extended] = [2, 4].map(|primes| {
            Ring::with_backend(8192, ntt_primes(50, 8192).take(primes), backend)
                .expect("a valid ring")
        });
        let scheme = Scheme::new(Poly::uniform(&extended, rng), Noise::CentredBinomial(21), 1);
        let key = PublicKey::new(scheme.expect("valid noise"), Poly::uniform(&extended, rng));
        let (factor, mut writer) = (Rgsw::encrypt_monomial(&key, &ring, 5, rng), Writer::new());
        factor.write(&mut writer);
        let (bytes, mut product) = (writer.finish(), ExternalProduct::new(&ring, &extended));
        let mut ciphertext =
            Ciphertext { body: Poly::uniform(&ring, rng), mask: Poly::uniform(&ring, rng) };

        group.bench_function(BenchmarkId::new("encrypt", backend), |b| {
            b.iter(|| Rgsw::encrypt_monomial(&key, &ring, 5, rng));
        });
        group.bench_function(BenchmarkId::new("check", backend), |b| {
            b.iter(|| Rgsw::check(&extended, &mut Reader::new(&bytes)));
        });
        group.bench_function(BenchmarkId::new("product", backend), |b| {
            b.iter(|| product.apply(&mut ciphertext, &factor));
        });
        group.bench_function(BenchmarkId::new("product-from-bytes", backend), |b| {
            b.iter(|| product.apply_packed(&mut ciphertext, &mut Reader::new(&bytes)));
        });
    }
}

fn module_lwe(criterion: &mut Criterion) {
    let rng = &mut AesPrg::new(&[1; 32]);
    let parameters = Modulus::new(7681)
        .and_then(|q| Parameters::new(q, 256, 3, 4)?.with_compression(11, 4))
        .expect("valid parameters");
    let secret = SecretKey::generate(&parameters, rng);
    let ciphertext = secret.public_key().encrypt(&[0; 32], rng).expect("the right length");

    let mut group = criterion.benchmark_group("mlwe-256-rank-3");
    group.bench_function("keygen", |b| b.iter(|| SecretKey::generate(&parameters, rng)));
    group.bench_function("encrypt", |b| b.iter(|| secret.public_key().encrypt(&[0; 32], rng)));
    group.bench_function("decrypt", |b| b.iter(|| secret.decrypt(&ciphertext)));
}

criterion_group!(benches, transforms, rings, signed_packing, rgsw, module_lwe);
criterion_main!(benches);
