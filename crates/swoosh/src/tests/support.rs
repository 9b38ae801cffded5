//! The known answers, and a big-integer model that shares no code with the crate.

use std::sync::LazyLock;

use lattice_core::Backend;
use num_bigint::{BigInt, Sign};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use sha3::{Digest, Sha3_256};

use crate::arith::Engine;
use crate::arith::limbs::Limbs;
use crate::expand::Noise;
use crate::params::{POLY_BYTES, PolyBytes};

/// One for each back end that this CPU runs.
pub(crate) static ENGINES: LazyLock<Vec<Engine>> =
    LazyLock::new(|| Backend::available().map(Engine::new).collect());

pub(crate) static VECTORS: LazyLock<Value> =
    LazyLock::new(|| include_str!("../../tests/golden/vectors.json").parse().unwrap());

pub(crate) fn cases(pointer: &str) -> &'static [Value] {
    let cases = VECTORS.pointer(pointer).unwrap().as_array().unwrap();
    assert!(!cases.is_empty());
    cases
}

pub(crate) fn bytes<T: TryFrom<Vec<u8>, Error: std::fmt::Debug>>(hex: &Value) -> T {
    hex::decode(hex.as_str().unwrap()).unwrap().try_into().unwrap()
}

pub(crate) fn sha3(bytes: &[u8]) -> [u8; 32] {
    Sha3_256::digest(bytes).into()
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(crate) fn q() -> BigInt {
    (BigInt::from(1) << 214) - 255
}

pub(crate) fn integer(bytes: &[u8]) -> BigInt {
    BigInt::from_bytes_le(Sign::Plus, bytes)
}

/// The encoding of any integer's residue.
pub(crate) fn coefficient(value: &BigInt) -> [u8; 27] {
    let mut bytes = ((value % q() + q()) % q()).to_bytes_le().1;
    bytes.resize(27, 0);
    bytes.try_into().unwrap()
}

/// The representative nearest to zero, which must be small.
pub(crate) fn centred(value: &BigInt) -> i64 {
    let half: BigInt = q() / 2;
    (integer(&coefficient(&(value + &half))) - half).try_into().unwrap()
}

/// The coefficients of a polynomial, without their top two bits.
pub(crate) fn integers(poly: &PolyBytes) -> Vec<BigInt> {
    poly.chunks(27).map(|bytes| integer(bytes) % (q() + 255)).collect()
}

pub(crate) fn packed(limbs: &Limbs) -> PolyBytes {
    let mut bytes = [0; POLY_BYTES];
    limbs.pack(&mut bytes);
    bytes
}

pub(crate) fn ternary(noise: &Noise) -> Vec<i8> {
    let bit = |n: usize| (noise[n / 8] >> (n % 8) & 1) as i8;
    (0..8192).map(|k| bit(2 * k) - bit(2 * k + 1)).collect()
}

/// The inner product modulo `X^256 + 1`, over the integers.
pub(crate) fn schoolbook(public: &[PolyBytes], secret: &Noise) -> Vec<BigInt> {
    let mut sum = vec![BigInt::ZERO; 512];
    for (public, secret) in public.iter().zip(ternary(secret).chunks(256)) {
        for (i, a) in integers(public).iter().enumerate() {
            for (j, s) in secret.iter().enumerate() {
                match s {
                    1 => sum[i + j] += a,
                    -1 => sum[i + j] -= a,
                    _ => {}
                }
            }
        }
    }
    (0..256).map(|k| &sum[k] - &sum[k + 256]).collect()
}
