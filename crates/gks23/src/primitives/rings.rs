//! The three rings of a parameter set, and the sparse challenges that act on all of them.

use std::sync::OnceLock;

use lattice_core::arith::Modulus;
use lattice_core::declassify;
use lattice_core::ring::{Coeff, Poly, Ring, Scalar, Window};
use rand_core::Rng;

use super::{Digest, Fields, hash};
use crate::params::{BGV_DEGREE, RingSize};

pub(crate) struct Rings {
    /// `R_q`
    pub(crate) signature: Ring,
    /// `S`
    pub(crate) bgv: Ring,
    /// The two elements of `R` modulo `Q`, inside `S`, that carry a plaintext.
    pub(crate) window: Window,
    /// `q` modulo `Q`
    pub(crate) noise_scale: Scalar,
}

impl RingSize {
    pub(crate) fn rings(self) -> &'static Rings {
        static RINGS: [OnceLock<Rings>; 2] = [const { OnceLock::new() }; 2];
        RINGS[usize::from(self.number() - 1)].get_or_init(|| {
            let constants = self.constants();
            let ring = |degree, primes: &[u64]| {
                let primes = primes.iter().map(|&q| Modulus::new(q).expect("a prime"));
                Ring::new(degree, primes).expect("the primes suit the degree")
            };
            let bgv = ring(BGV_DEGREE, constants.bgv_primes);
            Rings {
                signature: ring(constants.degree, &[constants.modulus]),
                window: Window::interleaved(&bgv, constants.degree, 2).expect("S is larger than R"),
                noise_scale: Scalar::new(&bgv, constants.modulus.into()),
                bgv,
            }
        })
    }
}

/// The polynomial `c`, with `κ` coefficients of ±1, as the exponents of its monomials below `2N`.
pub(crate) struct Challenge {
    pub(crate) exponents: Vec<usize>,
    degree: usize,
}

impl Challenge {
    pub(crate) fn expand(ring: RingSize, digest: &Digest) -> Self {
        let (degree, weight) = (ring.constants().degree, ring.constants().challenge_weight);
        let mut stream = hash("gks23 sparse challenge").field(digest).expand();
        let mut exponents: Vec<usize> = Vec::with_capacity(weight);
        while exponents.len() < weight {
            let exponent = stream.next_u32() as usize % (2 * degree);
            if exponents.iter().all(|other| other % degree != exponent % degree) {
                exponents.push(exponent);
            }
        }
        Self { exponents, degree }
    }

    /// The product with a polynomial of any of the three rings.
    pub(crate) fn times(&self, poly: &Poly<Coeff>) -> Poly<Coeff> {
        let (mut product, stride) = (Poly::zero(poly.ring()), poly.ring().degree() / self.degree);
        for exponent in &self.exponents {
            product.add_rotation_vartime(poly, exponent * stride);
        }
        product
    }
}

/// Whether the Euclidean norm is at most `bound`. The values have at most 56 bits.
pub(crate) fn norm_is_within<T: Copy + Into<i128>>(values: &[T], bound: u64) -> bool {
    declassify(squared_norm(values) <= u128::from(bound).pow(2))
}

pub(crate) fn squared_norm<T: Copy + Into<i128>>(values: &[T]) -> u128 {
    let square = |&value: &T| i128::from(value.into() as i64).pow(2) as u128;
    values.iter().map(square).sum()
}
