use std::sync::Arc;

use super::{Modulus, prime};
use crate::kernel::ntt::{self, Kernel};
use crate::{Backend, ParameterError};

/// The negacyclic number-theoretic transform for one prime and one degree.
///
/// Entry `i` of a transform is the polynomial's value at `ψ^(2 rev(i) + 1)`, where `ψ` is the least
/// root of `X^degree + 1` and `rev` reverses the bits of `i`. That holds on every back end and in
/// every release. Both directions run in constant time.
///
/// Primes below 2^50 take the fastest kernels, above all those that
/// [`ntt_primes`](super::ntt_primes) lists first. Slices that start on a 64-byte boundary suit
/// them best. A [`Poly`](crate::ring::Poly) is always so aligned, and so are
/// [`AlignedWords`](super::AlignedWords).
///
/// ```
/// use lattice_core::arith::{Modulus, NttPlan};
///
/// let plan = NttPlan::new(Modulus::new(17)?, 4)?;
/// let mut values = [0, 1, 0, 0]; // the polynomial X
/// plan.forward(&mut values);
/// assert_eq!(values, [2, 15, 8, 9]); // ψ, ψ^5, ψ^3, ψ^7
/// plan.inverse(&mut values);
/// assert_eq!(values, [0, 1, 0, 0]);
/// # Ok::<(), lattice_core::ParameterError>(())
/// ```
#[derive(Clone)]
#[doc(alias("NTT", "FFT"))]
pub struct NttPlan {
    modulus: Modulus,
    degree: usize,
    root: u64,
    kernel: Arc<dyn Kernel>,
}

impl NttPlan {
    /// The largest degree.
    pub const MAX_DEGREE: usize = 32768;

    /// Builds the tables, which take up to 36 bytes for each unit of degree.
    ///
    /// The degree is a power of two from 2 to 32768, and the prime is 1 modulo twice the degree.
    pub fn new(modulus: Modulus, degree: usize) -> Result<Self, ParameterError> {
        Self::with_backend(modulus, degree, Backend::active())
    }

    /// As [`new`](Self::new), on a chosen back end.
    pub fn with_backend(
        modulus: Modulus,
        degree: usize,
        backend: Backend,
    ) -> Result<Self, ParameterError> {
        Self::check(&modulus, degree)?;
        let root = prime::least_root(&modulus, degree);
        Ok(Self { modulus, degree, root, kernel: ntt::choose(modulus, degree, root, backend) })
    }

    pub(crate) fn check(modulus: &Modulus, degree: usize) -> Result<(), ParameterError> {
        Self::check_degree(degree)?;
        let has_root = modulus.value() & (2 * degree as u64 - 1) == 1;
        has_root.then_some(()).ok_or(ParameterError::NoRoot { modulus: modulus.value(), degree })
    }

    pub(crate) fn check_degree(degree: usize) -> Result<(), ParameterError> {
        let supported = degree.is_power_of_two() && (2..=Self::MAX_DEGREE).contains(&degree);
        supported.then_some(()).ok_or(ParameterError::Degree(degree))
    }

    /// The prime.
    pub fn modulus(&self) -> &Modulus {
        &self.modulus
    }

    /// The number of coefficients.
    pub fn degree(&self) -> usize {
        self.degree
    }

    /// `ψ`, the least root of `X^degree + 1`.
    pub fn root(&self) -> u64 {
        self.root
    }

    /// Turns coefficients into values. Both are residues in `[0, q)`.
    ///
    /// # Panics
    /// If the length is not the degree, and in debug builds on an unreduced input.
    pub fn forward(&self, values: &mut [u64]) {
        self.check_input(values);
        self.kernel.forward(values);
    }

    /// Undoes [`forward`](Self::forward), scaling included.
    ///
    /// # Panics
    /// If the length is not the degree, and in debug builds on an unreduced input.
    pub fn inverse(&self, values: &mut [u64]) {
        self.check_input(values);
        self.kernel.inverse(values);
    }

    fn check_input(&self, values: &[u64]) {
        assert_eq!(values.len(), self.degree, "the slice's length is not the plan's degree");
        debug_assert!(values.iter().all(|&x| x < self.modulus.value()), "unreduced input");
    }
}

crate::redacted_debug!(NttPlan, |plan| { modulus: plan.modulus.value(), degree: plan.degree });
