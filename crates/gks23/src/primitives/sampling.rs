//! A party's randomness, and its short secret polynomials.

use lattice_core::random_seed;
use lattice_core::sample::{self, AesPrg, Gaussian};
use rand_core::{CryptoRng, Rng};

use super::{Fields, SecretVec, Seed, hash};

/// A seed that moves on at each use, so that what a step drew is gone once its secrets are wiped.
/// It is boxed so that moving a state leaves no copy of it.
pub(crate) struct Coins(Box<Seed>);

impl Coins {
    /// Draws from `rng`. If that fails us, `hedge` still keeps runs and parties apart.
    pub(crate) fn new(rng: &mut (impl CryptoRng + ?Sized), hedge: &[u8]) -> Self {
        Self(Box::new(hash("gks23 coins").field(random_seed(rng)).field(hedge).digest().into()))
    }

    pub(crate) fn draw(&mut self) -> AesPrg {
        let mut stream = hash("gks23 next coins").field(&*self.0).expand();
        stream.fill_bytes(&mut **self.0);
        AesPrg::new(&random_seed(&mut stream))
    }
}

pub(crate) fn sampler(width: impl Into<u128>) -> Gaussian {
    Gaussian::new(width.into()).expect("every width of a parameter set is in range")
}

pub(crate) fn gaussian(sampler: &Gaussian, len: usize, rng: &mut AesPrg) -> SecretVec<i64> {
    let mut values = SecretVec::zeroed(len);
    sampler.fill_i64(rng, &mut values);
    values
}

pub(crate) fn ternary(len: usize, rng: &mut impl CryptoRng) -> SecretVec<i64> {
    let mut values = SecretVec::zeroed(len);
    sample::ternary(rng, &mut values);
    join(&[&values])
}

/// Widens and concatenates, in a buffer that never grows and so leaves no copy behind.
pub(crate) fn join<T: Copy, I: From<T> + bytemuck::Pod>(parts: &[&[T]]) -> SecretVec<I> {
    let mut joined = Vec::with_capacity(parts.iter().map(|part| part.len()).sum());
    parts.iter().for_each(|part| joined.extend(part.iter().map(|&value| I::from(value))));
    joined.into()
}
