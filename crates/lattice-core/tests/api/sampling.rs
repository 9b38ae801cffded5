//! The digests come from a Python model of the documented definitions, which uses big integers,
//! OpenSSL's AES and SHAKE, and the `blake3` package.

use lattice_core::rand_core::{CryptoRng, Rng, SeedableRng};
use lattice_core::sample::{self, AesPrg, Blake3Prg, ShakePrg};
use proptest::prelude::*;
use sha2::{Digest, Sha256};

pub(crate) fn seed() -> [u8; 32] {
    std::array::from_fn(|i| i as u8)
}

fn stream<R: Rng + SeedableRng<Seed = [u8; 32]>>(reads: &[usize]) -> Vec<u8> {
    let mut rng = R::from_seed(seed());
    let read = |&length: &usize| match length {
        4 => rng.next_u32().to_le_bytes().to_vec(),
        8 => rng.next_u64().to_le_bytes().to_vec(),
        _ => {
            let mut bytes = vec![0; length];
            rng.fill_bytes(&mut bytes);
            bytes
        }
    };
    reads.iter().flat_map(read).collect()
}

#[test]
fn generators_match_the_model() {
    let digest = |bytes: Vec<u8>| hex::encode(Sha256::digest(bytes));
    assert_eq!(
        digest(stream::<AesPrg>(&[20_000])),
        "3269924b2b1dd5f84377a36460f6e6c389b37f9b4d9b0857b744170740d9f093"
    );
    assert_eq!(
        digest(stream::<ShakePrg>(&[20_000])),
        "1d42dccfb538519514c7fe079a728390fcab358703d6772666f2179bf63f3f07"
    );
    assert_eq!(
        digest(stream::<Blake3Prg>(&[20_000])),
        "ba682dfd46b88e3f68bb61d0999d3f345a6502d004742ea5e8f9daabab1ce7d2"
    );
}

#[test]
fn generators_print_no_state() {
    assert_eq!(format!("{:?}", AesPrg::new(&seed())), "AesPrg { .. }");
}

/// Hashes 2,501 values for each parameter, and then the generator's next word, which pins how many
/// bytes were drawn.
pub(crate) fn digest<P: Copy, T: Copy + Default + Into<i128>>(
    parameters: &[P],
    sampler: impl Fn(&mut AesPrg, P, &mut [T]),
) -> String {
    let (mut rng, mut hash) = (AesPrg::new(&seed()), Sha256::new());
    for &parameter in parameters {
        let mut values = vec![T::default(); 2501];
        sampler(&mut rng, parameter, &mut values);
        values.into_iter().for_each(|value| hash.update(value.into().to_le_bytes()));
    }
    hex::encode(hash.chain_update(i128::from(rng.next_u64()).to_le_bytes()).finalize())
}

#[test]
fn samplers_match_the_model() {
    let prime = (1 << 50) - 16383;
    assert_eq!(
        digest(&[1, 3, 3329, prime, u64::MAX], sample::uniform),
        "74d90e6811c31678c6048e5147343546f1b3f5235f0b83fc5ef6a85e23ab0b48"
    );
    assert_eq!(
        digest(&[1, 3, 3329, 1 << 32, prime, (1 << 63) + 1], sample::uniform_vartime),
        "fd24afa72f24a5ab2494514dea77d056a49986b8806d5623afa9e091f2de8068"
    );
    assert_eq!(
        digest(&[1, 2, 4, 6, 8, 21, 32], sample::centred_binomial),
        "c6d69f3f7970675b790b96ca9ef567ccd59712a3a34706a86826a8c751ca8f38"
    );
    assert_eq!(
        digest(&[0, 7, 8, 72, 127], sample::boxed),
        "9307b5ddb0b5bca359e4261cc298d109970efc78bfd4325798c06e1695111650"
    );
    assert_eq!(
        digest(&[()], |rng, (), out| sample::ternary(rng, out)),
        "0da6d10804c215e2fe547691df0966a4946f82c846456f9e595627e492ed2b04"
    );
}

#[test]
fn binomial_values_of_every_width_count_their_own_bits() {
    for eta in 1..=32_usize {
        let mut values = [i8::MAX; 2100];
        sample::centred_binomial(&mut AesPrg::new(&seed()), eta as u32, &mut values);
        let bytes = stream::<AesPrg>(&[values.len() * eta.div_ceil(4)]);
        for (&value, field) in values.iter().zip(bytes.chunks(eta.div_ceil(4))) {
            let ones = (0..2 * eta).filter(|i| field[i / 8] >> (i % 8) & 1 == 1).count();
            assert_eq!(value, ones as i8 - eta as i8, "eta {eta}");
        }
    }
}

/// Whether Pearson's statistic is below its one-in-a-million point (Wilson and Hilferty's formula).
pub(crate) fn fits(cells: impl IntoIterator<Item = usize>, weights: &[f64]) -> bool {
    let mut counts = vec![0.0; weights.len()];
    cells.into_iter().for_each(|cell| counts[cell] += 1.0);
    let scale = counts.iter().sum::<f64>() / weights.iter().sum::<f64>();
    let term = |(count, weight): (&f64, &f64)| (count - scale * weight).powi(2) / (scale * weight);
    let freedom = (weights.len() - 1) as f64;
    let variance = 2.0 / (9.0 * freedom);
    let limit = freedom * (1.0 - variance + 4.76 * variance.sqrt()).powi(3);
    counts.iter().zip(weights).map(term).sum::<f64>() < limit
}

const DRAWS: usize = 1 << 18;

#[test]
fn uniform_values_pass_chi_square() {
    let rng: &mut dyn CryptoRng = &mut ShakePrg::new(&seed());
    let mut values = vec![0; DRAWS];
    // Reducing one word modulo 3 · 2^62 would make the lowest third twice as likely.
    for (bound, shift) in [(3, 0), (257, 0), (3 << 62, 58)] {
        let even = vec![1.0; (bound >> shift) as usize];
        sample::uniform(rng, bound, &mut values);
        assert!(fits(values.iter().map(|x| (x >> shift) as usize), &even), "{bound}");
        sample::uniform_vartime(rng, bound, &mut values);
        assert!(fits(values.iter().map(|x| (x >> shift) as usize), &even), "{bound}");
    }
    let biased = (0..DRAWS).map(|_| ((rng.next_u64() % (3 << 62)) >> 58) as usize);
    assert!(!fits(biased, &[1.0; 48]));
}

#[test]
fn runs_of_ternary_values_pass_chi_square() {
    let mut values = vec![0; DRAWS];
    sample::ternary(&mut Blake3Prg::new(&seed()), &mut values);
    let cell = |run: &[i8]| run.iter().fold(0, |cell, x| 3 * cell + (x + 1) as usize);
    assert!(fits(values.chunks_exact(5).map(cell), &[1.0; 243]));
}

#[test]
fn binomial_values_pass_chi_square() {
    let mut values = vec![0; DRAWS];
    for eta in [1, 2, 6, 21] {
        sample::centred_binomial(&mut AesPrg::new(&seed()), eta as u32, &mut values);
        // The far tails share a cell, so that each cell expects many draws.
        let edge = eta.min(10);
        let cell = |value: i8| (value.clamp(-edge, edge) + edge) as usize;
        let (mut weights, mut ways) = (vec![0.0; cell(edge) + 1], 1.0);
        for ones in 0..=2 * eta {
            weights[cell(ones - eta)] += ways;
            ways *= f64::from(2 * eta - ones) / f64::from(ones + 1);
        }
        assert!(values.iter().all(|value| value.abs() <= eta));
        assert!(fits(values.iter().copied().map(cell), &weights), "eta {eta}");
    }
}

#[test]
fn boxes_are_filled_at_both_ends_of_the_word() {
    let mut values = vec![0; DRAWS];
    for bits in [5, 72, 127] {
        sample::boxed(&mut AesPrg::new(&seed()), bits, &mut values);
        assert!(fits(values.iter().map(|x| ((x >> (bits - 5)) + 32) as usize), &[1.0; 64]));
        assert!(fits(values.iter().map(|x| (x & 63) as usize), &[1.0; 64]));
    }
}

#[test]
fn narrow_boxes_hold_the_values_of_wide_ones() {
    let widths: Vec<u32> = (0..64).collect();
    assert_eq!(digest(&widths, sample::boxed_i64), digest(&widths, sample::boxed));
}

#[test]
#[should_panic(expected = "bound of 0")]
fn an_empty_range_is_refused() {
    sample::uniform_vartime(&mut AesPrg::new(&seed()), 0, &mut [0]);
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn streams_ignore_how_reads_are_split(
        reads in prop::collection::vec(prop_oneof![0..10_usize, 1020..1030_usize, 0..9000_usize], 0..12),
    ) {
        let whole = [reads.iter().sum()];
        prop_assert_eq!(stream::<AesPrg>(&reads), stream::<AesPrg>(&whole));
        prop_assert_eq!(stream::<ShakePrg>(&reads), stream::<ShakePrg>(&whole));
        prop_assert_eq!(stream::<Blake3Prg>(&reads), stream::<Blake3Prg>(&whole));
    }

    #[test]
    fn uniform_values_stay_below_any_bound(word: u64, shift in 0..64_u32, length in 0..300_usize) {
        let bound = (word >> shift).max(1);
        let mut rng = AesPrg::seed_from_u64(word);
        for sampler in [sample::uniform, sample::uniform_vartime] {
            let mut values = vec![u64::MAX; length];
            sampler(&mut rng, bound, &mut values);
            prop_assert!(values.iter().all(|&value| value < bound));
        }
    }
}
