use super::{Coeff, Poly, Ring, Vector};
use crate::ParameterError;

/// A choice of coefficients, seen as polynomials of a smaller ring over the same primes.
///
/// A ciphertext whose plaintext lies in a window needs only that part of its body, and so do the
/// shares of its decryption.
///
/// ```
/// use lattice_core::arith::ntt_primes;
/// use lattice_core::ring::{Poly, Ring, Window};
///
/// let ring = Ring::new(8, ntt_primes(50, 8).take(1))?;
/// let poly = Poly::from_signed(&ring, &[0, 1, 2, 3, 4, 5, 6, 7]);
/// assert_eq!(*Window::head(&ring, 2)?.cut(&poly)[0].centred().unwrap(), [0, 1]);
///
/// let parts = Window::interleaved(&ring, 2, 2)?.cut(&poly);
/// assert_eq!(*parts[0].centred().unwrap(), [0, 4]);
/// assert_eq!(*parts[1].centred().unwrap(), [1, 5]);
/// # Ok::<(), lattice_core::ParameterError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    whole: Ring,
    ring: Ring,
    log_step: u32,
    pub(crate) parts: usize,
}

impl Window {
    /// The lowest `count` coefficients, as one polynomial. The count is a power of two from 2.
    pub fn head(whole: &Ring, count: usize) -> Result<Self, ParameterError> {
        Ok(Self { log_step: 0, ..Self::interleaved(whole, count, 1)? })
    }

    /// With `D` the quotient of the degrees, part `p` holds the coefficients at `p` modulo `D`.
    ///
    /// A product with `X^D` then acts on each part as a product with `X` in the smaller ring.
    pub fn interleaved(whole: &Ring, degree: usize, parts: usize) -> Result<Self, ParameterError> {
        ParameterError::check_range("the window's degree", degree, 2, whole.degree())?;
        let ring = whole.with_degree(degree)?;
        let log_step = whole.degree().ilog2() - degree.ilog2();
        ParameterError::check_range("the number of parts", parts, 1, 1 << log_step)?;
        Ok(Self { whole: whole.clone(), ring, log_step, parts })
    }

    /// The ring of the parts.
    pub fn ring(&self) -> &Ring {
        &self.ring
    }

    /// The ring that the coefficients are chosen from.
    pub fn whole_ring(&self) -> &Ring {
        &self.whole
    }

    /// The number of parts.
    pub fn parts(&self) -> usize {
        self.parts
    }

    /// The distance between a part's coefficients in the whole polynomial.
    pub fn step(&self) -> usize {
        1 << self.log_step
    }

    /// The chosen coefficients.
    pub fn cut(&self, poly: &Poly<Coeff>) -> Vector<Coeff> {
        assert_eq!(*poly.ring(), self.whole, "the polynomial is not from the window's ring");
        Vector::from_fn(self.parts, |part| {
            let mut cut = Poly::zero(&self.ring);
            for ((_, target), (_, source)) in cut.rows_mut().zip(poly.rows()) {
                for (index, x) in target.iter_mut().enumerate() {
                    *x = source[part + (index << self.log_step)];
                }
            }
            cut
        })
    }

    /// The polynomial that has these coefficients in the window, and zeros outside it.
    pub fn embed(&self, parts: &Vector<Coeff>) -> Poly<Coeff> {
        assert!(parts.len() == self.parts && *parts.ring() == self.ring, "not this window's parts");
        let mut poly = Poly::zero(&self.whole);
        for (part, cut) in parts.iter().enumerate() {
            for ((_, target), (_, source)) in poly.rows_mut().zip(cut.rows()) {
                for (index, &x) in source.iter().enumerate() {
                    target[part + (index << self.log_step)] = x;
                }
            }
        }
        poly
    }
}
