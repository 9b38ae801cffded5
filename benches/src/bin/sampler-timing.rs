//! Does a sampler's time depend on its values? Each runs on fixed bytes and on random ones.
//!
//! It fails if a sampler differs, or if the planted leak does not.

use std::convert::Infallible;
use std::hint::black_box;

use anyhow::ensure;
use lattice_benches::welch::{THRESHOLD, largest_t, time};
use lattice_core::rand_core::{Rng, SeedableRng, TryCryptoRng, TryRng, utils};
use lattice_core::sample::{self, AesPrg, Gaussian};
use lattice_core::{Backend, system_rng};

const TIMINGS: usize = 100_000;
/// One batch of the Gaussian sampler.
const VALUES: usize = 128;
const PLANE: usize = 8 * VALUES;

/// Prepared bytes, which every read gets from their start.
struct Tape([u8; 7 * PLANE]);

impl Tape {
    /// Makes the bytes all ones or random, with the same work for both.
    fn record(&mut self, rng: &mut AesPrg, is_fixed: bool) {
        rng.fill_bytes(&mut self.0);
        let ones = black_box(u8::MAX * u8::from(is_fixed));
        self.0.iter_mut().for_each(|byte| *byte |= ones);
        // Rejections may show, so there are none: every trial passes, and no offset is zero.
        self.0[4 * PLANE..5 * PLANE].fill(u8::MAX);
        self.0[5 * PLANE..6 * PLANE].iter_mut().skip(7).step_by(8).for_each(|top| *top |= 0x80);
    }
}

impl TryRng for Tape {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Infallible> {
        out.copy_from_slice(&self.0[..out.len()]);
        Ok(())
    }
}

impl TryCryptoRng for Tape {}

fn differs<T: Copy + Default>(name: &str, sampler: impl Fn(&mut Tape, &mut [T])) -> bool {
    let mut rng = AesPrg::from_rng(&mut system_rng());
    let (mut tape, mut values) = (Tape([0; 7 * PLANE]), [T::default(); VALUES]);
    let t = largest_t(TIMINGS, |is_fixed| {
        tape.record(&mut rng, is_fixed);
        time(|| sampler(black_box(&mut tape), black_box(&mut values)))
    });
    let verdict = if t > THRESHOLD { "DIFFERS" } else { "no difference found" };
    println!("{name:<32} t = {t:>6.1}  {verdict}");
    t > THRESHOLD
}

fn main() -> anyhow::Result<()> {
    println!("{TIMINGS} timings of {VALUES} values each, on {}", Backend::from_env()?);
    let [small, nonce, flooding] = [62, 7_555_337_660, 1 << 100].map(Gaussian::new);
    let (small, nonce, flooding) = (small?, nonce?, flooding?);
    let verdicts = [
        differs("uniform", |tape, out| sample::uniform(tape, 12289, out)),
        differs("ternary", sample::ternary),
        differs("centred binomial", |tape, out| sample::centred_binomial(tape, 21, out)),
        differs("box, 23 bits", |tape, out| sample::boxed_i64(tape, 23, out)),
        differs("box, 72 bits", |tape, out| sample::boxed(tape, 72, out)),
        differs("Gaussian, width 62", |tape, out| small.fill_i64(tape, out)),
        differs("Gaussian, width 7555337660", |tape, out| nonce.fill_i64(tape, out)),
        differs("Gaussian, width 2^100", |tape, out| flooding.fill(tape, out)),
    ];
    // A search of the table that stopped early would leak like this, but for every value.
    let planted = differs("Gaussian, with a planted leak", |tape, out| {
        small.fill_i64(tape, out);
        out[..8].iter().for_each(|z| (0..z.abs() / 16).for_each(|row| _ = black_box(row)));
    });
    ensure!(planted, "the planted leak went unseen, so this machine is too noisy");
    ensure!(!verdicts.contains(&true), "a sampler's time depends on its values");
    Ok(())
}
