use std::iter::repeat_n;

use super::failure;
use crate::ParameterError;
use crate::arith::{Modulus, NttPlan, Packing};
use crate::ring::{Coeff, Matrix, Poly, Ring, Vector};
use crate::sample::AesPrg;

/// The ring, rank, noise and compression of a Module-LWE scheme.
///
/// The constructors check that the scheme can run, not that it is secure or decrypts reliably.
/// Estimate the first with a lattice estimator, and read the second from
/// [`failure_log2`](Self::failure_log2).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameters {
    pub(super) ring: Ring,
    pub(super) rank: usize,
    pub(super) eta: u32,
    pub(super) message_bits: u32,
    pub(super) u_bits: u32,
    pub(super) v_bits: u32,
}

impl Parameters {
    /// The matrix has at most 2^22 coefficients, and then takes 32 MiB.
    const LOG_MAX_MATRIX: u32 = 22;

    /// An uncompressed scheme with one message bit in each coefficient, whose secrets and errors
    /// are centred binomial with parameter `eta`.
    ///
    /// The degree is a power of two from 8 to 32768, and the prime is 1 modulo twice the degree.
    /// The rank is at most 8 for the largest degree, and at most 128 for degree 256. `eta` is at
    /// most 32. Neither is 0.
    pub fn new(
        modulus: Modulus,
        degree: usize,
        rank: usize,
        eta: u32,
    ) -> Result<Self, ParameterError> {
        let ring = Ring::new(degree, [modulus])?;
        ParameterError::check_range("the degree", degree, 8, NttPlan::MAX_DEGREE)?;
        let largest_rank = 1 << ((Self::LOG_MAX_MATRIX - degree.ilog2()) >> 1);
        ParameterError::check_range("the rank", rank, 1, largest_rank)?;
        ParameterError::check_range("eta", eta as usize, 1, 32)?;
        let bits = modulus.bits();
        Ok(Self { ring, rank, eta, message_bits: 1, u_bits: bits, v_bits: bits })
    }

    /// Puts `bits` message bits in each coefficient: at least one, and fewer than the prime has.
    pub fn with_message_bits(self, bits: u32) -> Result<Self, ParameterError> {
        let most = self.modulus().bits() as usize - 1;
        ParameterError::check_range("the number of message bits", bits as usize, 1, most)?;
        Ok(Self { message_bits: bits, ..self })
    }

    /// Keeps only so many bits of each coefficient of `u` and of `v`, from one to all of them.
    pub fn with_compression(self, u_bits: u32, v_bits: u32) -> Result<Self, ParameterError> {
        let most = self.modulus().bits() as usize;
        ParameterError::check_range("the width of u", u_bits as usize, 1, most)?;
        ParameterError::check_range("the width of v", v_bits as usize, 1, most)?;
        Ok(Self { u_bits, v_bits, ..self })
    }

    /// Bytes in a message.
    pub fn message_len(&self) -> usize {
        self.packed_len(self.message_bits)
    }

    /// Bytes in `u ‖ v`.
    pub fn ciphertext_len(&self) -> usize {
        self.widths().map(|bits| self.packed_len(bits)).sum()
    }

    /// Bytes in `ρ ‖ t`.
    pub fn public_key_len(&self) -> usize {
        32 + self.rank * self.ring.poly_len()
    }

    /// An upper bound on the base-2 logarithm of the chance that a ciphertext decrypts wrongly,
    /// over the key and the coins. It is minus infinity if the noise can never reach the margin.
    ///
    /// This is Chernoff's bound for one coefficient, times the degree. It takes the rounding of `v`
    /// at its worst, and that of `u` as the rounding of a uniform value, which `u` looks like.
    pub fn failure_log2(&self) -> f64 {
        failure::log2_bound(self)
    }

    pub(super) fn modulus(&self) -> &Modulus {
        &self.ring.moduli()[0]
    }

    /// The width of each polynomial of a ciphertext.
    pub(super) fn widths(&self) -> impl Iterator<Item = u32> + use<> {
        repeat_n(self.u_bits, self.rank).chain([self.v_bits])
    }

    pub(super) fn packed_len(&self, bits: u32) -> usize {
        Packing::of_width(bits).len(self.ring.degree())
    }

    pub(super) fn matrix(&self, rho: &[u8; 32]) -> Matrix {
        Matrix::expand(&self.ring, self.rank, self.rank, rho)
    }

    pub(super) fn noise(&self, rng: &mut AesPrg) -> Poly<Coeff> {
        Poly::centred_binomial(&self.ring, self.eta, rng)
    }

    pub(super) fn noise_vector(&self, rng: &mut AesPrg) -> Vector<Coeff> {
        Vector::from_fn(self.rank, |_| self.noise(rng))
    }
}
