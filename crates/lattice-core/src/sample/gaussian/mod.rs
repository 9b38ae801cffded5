//! The discrete Gaussian: a row from a CDT, a uniform offset in it, and one rejection step.

mod table;
#[cfg(test)]
mod tests;

use rand_core::CryptoRng;

use self::table::Cdt;
use crate::kernel::gaussian::{self as kernel, BATCH, Plane};
use crate::{Backend, ParameterError};

/// Standard deviations at which the tails are cut.
const TAIL_CUT: u128 = 14;

/// A sampler of the centred discrete Gaussian over the integers.
///
/// It gives each `z` with `|z| ≤ 14σ` a chance proportional to `exp(-z² / 2σ²)`, with a relative
/// error under 2^-50. Its running time shows which candidates it rejected, and that is independent
/// of the values it returns. The width is public.
///
/// A value takes about 60 bytes from the generator, so give it a fast one such as
/// [`AesPrg`](super::AesPrg). A call draws whole batches of 128 candidates and drops what is left
/// of the last one.
///
/// ```
/// use lattice_core::sample::{AesPrg, Gaussian};
///
/// let flooding = Gaussian::new(1 << 100)?;
/// let mut noise = vec![0; 4096];
/// flooding.fill(&mut AesPrg::new(&[7; 32]), &mut noise);
/// assert!(noise.iter().all(|z| z.unsigned_abs() <= flooding.bound()));
/// assert!(noise.iter().any(|z| z.unsigned_abs() > 1 << 101));
/// # Ok::<(), lattice_core::ParameterError>(())
/// ```
#[derive(Clone)]
#[doc(alias = "CDT")]
pub struct Gaussian {
    sigma: u128,
    /// Magnitudes are split into rows of `2^row_bits`, so that `sigma` spans 2 to 4 rows.
    row_bits: u32,
    table: Cdt,
    backend: Backend,
}

impl Gaussian {
    /// Prepares the sampler whose standard deviation is `sigma`, from 4 to 2^120.
    pub fn new(sigma: u128) -> Result<Self, ParameterError> {
        if !(4..=1 << 120).contains(&sigma) {
            return Err(ParameterError::GaussianWidth(sigma));
        }
        let row_bits = sigma.ilog2() - 1;
        let table = Cdt::new(sigma, row_bits, ((TAIL_CUT * sigma) >> row_bits) as usize);
        Ok(Self { sigma, row_bits, table, backend: Backend::active() })
    }

    /// The same sampler on another back end. The values do not change.
    #[must_use]
    pub fn with_backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// The standard deviation σ.
    pub fn sigma(&self) -> u128 {
        self.sigma
    }

    /// The largest magnitude of a value, 14σ.
    pub fn bound(&self) -> u128 {
        TAIL_CUT * self.sigma
    }

    /// Fills `out` with independent values.
    pub fn fill(&self, rng: &mut (impl CryptoRng + ?Sized), out: &mut [i128]) {
        self.fill_with(&mut |bytes| rng.fill_bytes(bytes), out);
    }

    /// Gives the values of [`fill`](Self::fill), faster.
    ///
    /// # Panics
    /// If σ is above 2^59.
    pub fn fill_i64(&self, rng: &mut (impl CryptoRng + ?Sized), out: &mut [i64]) {
        assert!(self.sigma <= 1 << 59, "a Gaussian of width {} needs 128 bits", self.sigma);
        self.fill_with(&mut |bytes| rng.fill_bytes(bytes), out);
    }

    fn fill_with<T: Value>(&self, random: &mut dyn FnMut(&mut [u8]), out: &mut [T]) {
        keep_accepted(&mut |batch| self.propose(random, batch), out);
    }

    /// Makes a batch of candidates and their verdicts, with no branch or address that depends on
    /// the random bytes.
    #[inline(never)]
    fn propose<T: Value>(&self, random: &mut dyn FnMut(&mut [u8]), batch: &mut Candidates<T>) {
        let Candidates { words, rows, scratch, verdicts, values } = batch;
        let drawn = words[..if self.row_bits > 64 { 7 } else { 6 }].as_flattened_mut();
        random(bytemuck::cast_slice_mut(drawn));
        drawn.iter_mut().for_each(|word| *word = u64::from_le(*word));

        let [coins @ .., rests, trials, offsets, low_offsets] = words;
        let in_offset = !u64::MAX.unbounded_shr(self.row_bits);
        kernel::draw_rows(self.backend, &self.table.tails, coins, rests, rows);
        offsets.iter_mut().for_each(|offset| *offset &= in_offset);
        let curvature = self.table.curvature;
        kernel::rejection_chances(self.backend, curvature, rows, offsets, scratch, verdicts);

        let (row_bits, bound) = (self.row_bits, self.bound());
        self.backend.vectorise(
            #[inline(always)]
            move || {
                for lane in 0..BATCH {
                    let offset = [offsets[lane], low_offsets[lane]];
                    // The key of the row left the low bits of its word unused.
                    let sign = rests[lane] & 1;
                    let (value, allowed) = T::assemble(rows[lane], offset, sign, row_bits, bound);
                    values[lane] = value;
                    verdicts[lane] = u64::from(trials[lane] >= verdicts[lane]) & allowed;
                }
            },
        );
    }
}

crate::redacted_debug!(Gaussian, |gaussian| { sigma: gaussian.sigma });

/// The only code whose branches and addresses follow the verdicts. Candidates are independent, so
/// the places of the accepted ones say nothing about their values.
#[inline(never)]
fn keep_accepted<T: Value>(propose: &mut dyn FnMut(&mut Candidates<T>), out: &mut [T]) {
    let mut batch = Candidates::EMPTY;
    let mut kept = 0;
    while kept < out.len() {
        propose(&mut batch);
        for (&value, &verdict) in batch.values.iter().zip(&batch.verdicts) {
            let Some(slot) = out.get_mut(kept) else { break };
            *slot = value;
            kept += verdict as usize;
        }
    }
}

/// Candidates in the making, wiped on drop.
#[repr(C, align(64))]
struct Candidates<T: Value> {
    /// The generator's words. The last plane is drawn only for offsets of over 64 bits.
    words: [Plane; 7],
    rows: Plane,
    scratch: Plane,
    /// The chance of rejecting each candidate, and then 1 if it is accepted and 0 if not.
    verdicts: Plane,
    values: [T; BATCH],
}

impl<T: Value> Candidates<T> {
    const EMPTY: Self = Self {
        words: [[0; BATCH]; 7],
        rows: [0; BATCH],
        scratch: [0; BATCH],
        verdicts: [0; BATCH],
        values: [T::ZERO; BATCH],
    };
}

impl<T: Value> Drop for Candidates<T> {
    fn drop(&mut self) {
        for plane in [&mut self.rows, &mut self.scratch, &mut self.verdicts] {
            plane.fill(0);
        }
        self.words.fill([0; BATCH]);
        self.values.fill(T::ZERO);
        zeroize::optimization_barrier(self);
    }
}

/// An integer type that samples are returned in.
trait Value: Copy {
    const ZERO: Self;

    /// A candidate, and 1 unless it is past `bound` or is -0, which would count zero twice.
    fn assemble(row: u64, offset: [u64; 2], sign: u64, row_bits: u32, bound: u128) -> (Self, u64);
}

macro_rules! value {
    ($signed:ty, $unsigned:ty) => {
        impl Value for $signed {
            const ZERO: Self = 0;

            #[inline(always)]
            fn assemble(
                row: u64,
                [high, low]: [u64; 2],
                sign: u64,
                row_bits: u32,
                bound: u128,
            ) -> (Self, u64) {
                let fraction = (u128::from(high) << 64 | u128::from(low)) >> (128 - Self::BITS);
                let offset = fraction as $unsigned >> (Self::BITS - row_bits);
                let magnitude = (row as Self) << row_bits | offset as Self;
                let sign = sign as Self;
                let outside =
                    (bound as Self).wrapping_sub(magnitude) | magnitude.wrapping_sub(sign);
                let value = (magnitude ^ sign.wrapping_neg()).wrapping_add(sign);
                (value, (!outside as $unsigned >> (Self::BITS - 1)) as u64)
            }
        }
    };
}

value!(i64, u64);
value!(i128, u128);
