//! Seeded generators, and samplers whose running time says nothing about their output.
//!
//! | Distribution | Sampler | Bytes drawn |
//! |---|---|---|
//! | Uniform on `[0, bound)` | [`uniform`] | 24 a value |
//! | The same, for public values | [`uniform_vartime`] | under twice the width of `bound`, on average |
//! | Uniform on `{-1, 0, 1}` | [`ternary`] | 32 for each 64 values |
//! | Centred binomial | [`centred_binomial`] | `⌈η / 4⌉` a value |
//! | Uniform on `[-2^bits, 2^bits)` | [`boxed`], [`boxed_i64`] | `⌈(bits + 1) / 8⌉` a value |
//! | Discrete Gaussian | [`Gaussian`] | 53 to 68 a value, on average |
//!
//! Each sampler is a fixed function of the generator's bytes, on every CPU and in every release,
//! so a seed can stand for what it expands to.
//!
//! ```
//! use lattice_core::sample::{self, AesPrg};
//!
//! let (mut secret, mut again) = ([0; 256], [0; 256]);
//! sample::ternary(&mut AesPrg::new(&[7; 32]), &mut secret);
//! sample::ternary(&mut AesPrg::new(&[7; 32]), &mut again);
//! assert_eq!(secret, again);
//!
//! let mut error = [0; 256];
//! sample::centred_binomial(&mut lattice_core::system_rng(), 2, &mut error);
//! assert!(error.iter().all(|e| (-2..=2).contains(e)));
//! ```

mod distributions;
mod gaussian;
mod prg;

pub(crate) use distributions::centred_binomial_on;
pub use distributions::{boxed, boxed_i64, centred_binomial, ternary, uniform, uniform_vartime};
pub use gaussian::Gaussian;
pub use prg::{AesPrg, Blake3Prg, ShakePrg};

/// Random bytes in transit, wiped on drop.
struct Scratch<const N: usize>([u8; N]);

impl<const N: usize> Drop for Scratch<N> {
    fn drop(&mut self) {
        crate::wipe(&mut self.0);
    }
}
