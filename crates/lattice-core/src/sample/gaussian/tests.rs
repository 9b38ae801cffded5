//! The table and the rejection step against 400-bit arithmetic, and verdicts on crafted words.

#![allow(clippy::integer_division_remainder_used, reason = "the model holds no secret")]

use num_bigint::BigInt;
use rand_core::Rng;

use super::*;
use crate::sample::AesPrg;

const POINT: u32 = 400;

/// Widths at both ends of the range of rows, and on both sides of each word boundary.
const WIDTHS: [u128; 13] = [
    4,
    13,
    62,
    63,
    26_215,
    7_555_337_660,
    35_510_087_002,
    1 << 59,
    (1 << 66) - 1,
    1 << 66,
    1 << 100,
    (1 << 120) - 1,
    1 << 120,
];

fn one() -> BigInt {
    BigInt::from(1) << POINT
}

/// `exp(-squares / 2σ²)` by its plain series, whose cancellation costs at most 142 bits.
fn weight(squares: BigInt, sigma: u128) -> BigInt {
    let denominator = 2 * BigInt::from(sigma).pow(2);
    let (mut sum, mut term, mut n) = (BigInt::ZERO, one() << 200_u32, 0);
    while term != BigInt::ZERO {
        sum += &term;
        n += 1;
        term = -term * &squares / (&denominator * n);
    }
    sum >> 200
}

/// The base-2 logarithm of the relative error.
fn error_bits(actual: &BigInt, ideal: &BigInt) -> f64 {
    let scaled = ((actual - ideal) << 100_u32) / ideal;
    (i128::try_from(scaled).expect("a small error").abs() as f64).log2() - 100.0
}

/// The chance that a uniform fraction has a smaller key.
fn chance_below(key: u64) -> BigInt {
    let (zeros, mantissa) = (255 - (key >> 55) as u32, key % (1 << 55));
    assert!(zeros < 191, "the coins cannot reach this key");
    BigInt::from((1 << 55) + mantissa) << (POINT - 56 - zeros)
}

#[test]
fn every_row_has_its_chance() {
    for sigma in WIDTHS {
        let Gaussian { table, row_bits, .. } = Gaussian::new(sigma).unwrap();
        let starts = (0_u128..).map(|row| row << row_bits).take_while(|&z| z <= 14 * sigma);
        let weights: Vec<_> = starts.map(|z| weight(BigInt::from(z).pow(2), sigma)).collect();
        let total: BigInt = weights.iter().sum();
        let inner = table.tails.iter().map(|&key| chance_below(key));
        let tails: Vec<_> = [one()].into_iter().chain(inner).chain([BigInt::ZERO]).collect();
        assert_eq!(tails.len(), weights.len() + 1);
        for (row, weight) in weights.iter().enumerate() {
            let error = error_bits(&(&tails[row] - &tails[row + 1]), &((weight << POINT) / &total));
            assert!(error < -52.5, "width {sigma}, row {row}: 2^{error}");
        }
    }
}

#[test]
fn candidates_are_accepted_with_their_chance() {
    let rng = &mut AesPrg::new(&[1; 32]);
    for sigma in WIDTHS {
        let Gaussian { table, row_bits, .. } = Gaussian::new(sigma).unwrap();
        let (bound, in_row) = (14 * sigma, (1 << row_bits) - 1);
        let mut magnitudes = vec![0, 1, in_row, bound, bound - 1, (bound & !in_row) - 1];
        magnitudes.resize_with(8 * BATCH, || {
            (u128::from(rng.next_u64()) << 64 | u128::from(rng.next_u64())) % bound
        });
        for batch in magnitudes.as_chunks::<BATCH>().0 {
            let rows = batch.map(|z| (z >> row_bits) as u64);
            let offsets = batch.map(|z| (z << (128 - row_bits) >> 64) as u64);
            let (scratch, chances) = (&mut [0; BATCH], &mut [0; BATCH]);
            let backend = Backend::active();
            kernel::rejection_chances(backend, table.curvature, &rows, &offsets, scratch, chances);
            for (&z, &chance) in batch.iter().zip(&*chances) {
                let squares = BigInt::from(z).pow(2) - BigInt::from(z & !in_row).pow(2);
                let accepted = one() - (BigInt::from(chance) << (POINT - 64));
                let error = error_bits(&accepted, &weight(squares, sigma));
                assert!(error < -52.0, "width {sigma}, magnitude {z}: 2^{error}");
            }
        }
    }
}

/// The words of one candidate, in the order of the planes.
fn words(key: u64, sign: u64, trial: u64, offset: u128) -> [u64; 7] {
    let zeros = 255 - (key >> 55) as u32;
    let coin = |index: u32| zeros.checked_sub(64 * index).map_or(!0, |n| 1_u64.unbounded_shl(n));
    [coin(0), coin(1), coin(2), key << 9 | sign, trial, (offset >> 64) as u64, offset as u64]
}

/// What every back end and both types make of one candidate's words.
fn outcome(sampler: &Gaussian, words: [u64; 7]) -> Option<i128> {
    fn propose<T: Value + Into<i128>>(sampler: &Gaussian, words: [u64; 7]) -> Option<i128> {
        let planes = words.map(|word| [word.to_le(); BATCH]);
        let mut batch = Candidates::<T>::EMPTY;
        let mut random = |bytes: &mut [u8]| {
            bytes.copy_from_slice(&bytemuck::bytes_of(&planes)[..bytes.len()]);
        };
        sampler.propose(&mut random, &mut batch);
        (batch.verdicts[0] == 1).then(|| batch.values[0].into())
    }
    let first = propose::<i128>(sampler, words);
    for backend in Backend::available() {
        let sampler = sampler.clone().with_backend(backend);
        assert_eq!(propose::<i128>(&sampler, words), first);
        if sampler.sigma <= 1 << 59 {
            assert_eq!(propose::<i64>(&sampler, words), first);
        }
    }
    first
}

#[test]
fn each_row_starts_exactly_at_its_key() {
    for sigma in WIDTHS {
        let sampler = Gaussian::new(sigma).unwrap();
        for (row, &tail) in (0..).zip(&sampler.table.tails) {
            assert_eq!(outcome(&sampler, words(tail, 0, 0, 0)), Some(row << sampler.row_bits));
            let next = -(row + 1) << sampler.row_bits;
            assert_eq!(outcome(&sampler, words(tail - 1, 1, 0, 0)), Some(next));
        }
    }
}

#[test]
fn tails_end_at_exactly_fourteen_widths() {
    for sigma in WIDTHS {
        let sampler = Gaussian::new(sigma).unwrap();
        let in_last_row = |magnitude: u128, sign| {
            let mut words = words(0, sign, u64::MAX, magnitude << (128 - sampler.row_bits));
            words[..3].fill(0);
            outcome(&sampler, words)
        };
        let edge = 14 * sigma as i128;
        assert_eq!([0, 1].map(|sign| in_last_row(14 * sigma, sign)), [Some(edge), Some(-edge)]);
        assert_eq!([0, 1].map(|sign| in_last_row(14 * sigma + 1, sign)), [None; 2], "{sigma}");
    }
}

#[test]
fn zero_is_counted_once() {
    for sigma in WIDTHS {
        let sampler = Gaussian::new(sigma).unwrap();
        let in_first_row = |sign, magnitude: u128| {
            let offset = magnitude << (128 - sampler.row_bits);
            outcome(&sampler, words(u64::MAX >> 1, sign, u64::MAX, offset))
        };
        assert_eq!([in_first_row(0, 0), in_first_row(1, 0)], [Some(0), None]);
        assert_eq!([in_first_row(0, 1), in_first_row(1, 1)], [Some(1), Some(-1)]);
    }
}
