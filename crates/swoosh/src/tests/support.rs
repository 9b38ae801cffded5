//! The known answers, and a big-integer model that shares no code with the crate.

use std::sync::LazyLock;

use lattice_core::Backend;
use num_bigint::{BigInt, Sign};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use sha3::{Digest, Sha3_256};

use crate::ParameterSet;
use crate::arith::Engine;
use crate::arith::limbs::Limbs;
use crate::expand::Noise;

/// One for each set, and each back end that this CPU runs.
pub(crate) static ENGINES: LazyLock<Vec<Engine>> = LazyLock::new(|| {
    let on_each = |set| Backend::available().map(move |backend| Engine::new(set, backend));
    ParameterSet::ALL.into_iter().flat_map(on_each).collect()
});

static VECTORS: LazyLock<[Value; 2]> = LazyLock::new(|| {
    [
        include_str!("../../tests/golden/vectors.json"),
        include_str!("../../tests/golden/vectors-set-1.json"),
    ]
    .map(|text| text.parse().unwrap())
});

/// The default profile's known answers in one set.
pub(crate) fn answers(set: ParameterSet) -> &'static Value {
    [&VECTORS[0]["default_profile"], &VECTORS[1]][usize::from(set.number())]
}

#[cfg(feature = "reference")]
pub(crate) fn cases(pointer: &str) -> &'static [Value] {
    list(VECTORS[0].pointer(pointer).unwrap())
}

pub(crate) fn list(cases: &Value) -> &[Value] {
    cases.as_array().filter(|cases| !cases.is_empty()).unwrap()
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

pub(crate) fn integer(bytes: &[u8]) -> BigInt {
    BigInt::from_bytes_le(Sign::Plus, bytes)
}

/// Arithmetic modulo one set's prime.
pub(crate) struct Model {
    pub(crate) q: BigInt,
    /// The bytes of a coefficient.
    pub(crate) len: usize,
}

impl Model {
    pub(crate) fn of(set: ParameterSet) -> Self {
        let (bits, gap, len) = [(214, 255, 27), (168, 1467, 21)][usize::from(set.number())];
        Self { q: (BigInt::from(1) << bits as u8) - gap, len }
    }

    pub(crate) fn reduce(&self, value: &BigInt) -> BigInt {
        (value % &self.q + &self.q) % &self.q
    }

    /// The encoding of any integer's residue.
    pub(crate) fn coefficient(&self, value: &BigInt) -> Vec<u8> {
        let mut bytes = self.reduce(value).to_bytes_le().1;
        bytes.resize(self.len, 0);
        bytes
    }

    /// The representative nearest to zero, which must be small.
    pub(crate) fn centred(&self, value: &BigInt) -> i64 {
        let half: BigInt = &self.q / 2;
        (self.reduce(&(value + &half)) - half).try_into().unwrap()
    }

    /// Encoded coefficients, without any bits above those of `q`.
    pub(crate) fn integers(&self, bytes: &[u8]) -> Vec<BigInt> {
        let mask = (BigInt::from(1) << self.q.bits()) - 1;
        bytes.chunks(self.len).map(|bytes| integer(bytes) & &mask).collect()
    }

    /// The inner product modulo `X^256 + 1`, over the integers.
    pub(crate) fn schoolbook(&self, public: &[u8], short: &[i8]) -> Vec<BigInt> {
        // Each coefficient is summed as four words, whose carries wait until the end.
        let mut sum = vec![[0_i128; 4]; 512];
        for (public, short) in self.integers(public).chunks(256).zip(short.chunks(256)) {
            let words = Vec::from_iter(public.iter().map(|a| a.to_u64_digits().1));
            for (j, &s) in short.iter().enumerate().filter(|&(_, &s)| s != 0) {
                for (sum, words) in sum[j..].iter_mut().zip(&words) {
                    sum.iter_mut().zip(words).for_each(|(sum, &a)| *sum += a as i128 * s as i128);
                }
            }
        }
        let at = |k: usize| sum[k].iter().rev().fold(BigInt::ZERO, |x, &word| (x << 64) + word);
        (0..256).map(|k| at(k) - at(k + 256)).collect()
    }
}

pub(crate) fn packed(set: ParameterSet, limbs: &Limbs) -> Vec<u8> {
    let mut bytes = vec![0; set.poly_bytes()];
    limbs.pack(set, &mut bytes);
    bytes
}

pub(crate) fn ternary(noise: &Noise) -> Vec<i8> {
    let bit = |n: usize| (noise[n / 8] >> (n % 8) & 1) as i8;
    (0..8192).map(|k| bit(2 * k) - bit(2 * k + 1)).collect()
}

/// For each index, the matrix's column and its row. The left half of a key takes the columns.
pub(crate) fn matrix_lines(engine: &Engine) -> impl Fn(usize) -> [Vec<u8>; 2] {
    let len = engine.set.poly_bytes();
    let mut rows = vec![vec![0; 32 * len]; 32];
    (0..).zip(&mut rows).for_each(|(row, entries)| engine.oracles().matrix_row(row, entries));
    move |index| {
        [
            rows.iter().flat_map(|row| &row[index * len..][..len]).copied().collect(),
            rows[index].clone(),
        ]
    }
}
