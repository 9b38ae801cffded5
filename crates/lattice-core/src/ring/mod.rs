//! Polynomials modulo `X^n + 1` in a residue number system (RNS), and their vectors and matrices.
//!
//! A polynomial's type says whether it holds [`Coeff`]icients or [`Ntt`] values, and only the latter
//! multiply. All arithmetic runs in constant time, and every polynomial is wiped on drop and hidden
//! from `Debug`, so any of them may be a secret. Operands from different rings, or of different
//! lengths, are a bug in the caller, and panic.
//!
//! ```
//! use lattice_core::arith::ntt_primes;
//! use lattice_core::ring::{Poly, Ring};
//!
//! let ring = Ring::new(4, ntt_primes(50, 4).take(3))?;
//! let a = Poly::from_signed(&ring, &[1, 0, 0, 2]).into_ntt(); // 1 + 2X³
//! let b = Poly::from_signed(&ring, &[-3, 1]).into_ntt(); // X - 3
//! let product = (a * &b).into_coeff();
//! assert_eq!(*product.centred().unwrap(), [-5, 1, 0, -6]);
//! # Ok::<(), lattice_core::ParameterError>(())
//! ```

mod centre;
mod encoding;
mod module;
mod ops;
mod poly;
mod scalar;
mod small;
mod window;

use std::sync::{Arc, OnceLock};

pub use module::{Matrix, Vector};
pub use poly::{Coeff, Domain, Ntt, Poly};
pub use scalar::Scalar;
pub use window::Window;

use crate::arith::{Modulus, NttPlan};
use crate::kernel::rns::{self, Radix};
use crate::{Backend, ParameterError};

/// `Z_Q[X] / (X^n + 1)`, where `Q` is a product of distinct primes. Clones share its tables.
///
/// Rings are equal when they have the same degree, and the same primes in the same order.
#[derive(Clone)]
#[doc(alias("RNS", "CRT"))]
pub struct Ring(Arc<RingTables>);

struct RingTables {
    degree: usize,
    moduli: Vec<Modulus>,
    backend: Backend,
    /// Built on first use, so that decoding a stranger's ring costs next to nothing.
    plans: OnceLock<Vec<NttPlan>>,
    radix: OnceLock<Radix>,
}

impl Ring {
    /// The most primes that a ring may have.
    pub const MAX_PRIMES: usize = rns::MAX_PRIMES;

    /// The degree is a power of two from 2 to 32768, and each prime is 1 modulo twice the degree.
    pub fn new(
        degree: usize,
        moduli: impl IntoIterator<Item = Modulus>,
    ) -> Result<Self, ParameterError> {
        Self::with_backend(degree, moduli, Backend::active())
    }

    /// As [`new`](Self::new), on a chosen back end.
    pub fn with_backend(
        degree: usize,
        moduli: impl IntoIterator<Item = Modulus>,
        backend: Backend,
    ) -> Result<Self, ParameterError> {
        let moduli: Vec<Modulus> = moduli.into_iter().take(Self::MAX_PRIMES + 1).collect();
        ParameterError::check_range("the number of primes", moduli.len(), 1, Self::MAX_PRIMES)?;
        for (index, modulus) in moduli.iter().enumerate() {
            NttPlan::check(modulus, degree)?;
            if moduli[..index].contains(modulus) {
                return Err(ParameterError::RepeatedPrime(modulus.value()));
            }
        }
        let (plans, radix) = (OnceLock::new(), OnceLock::new());
        Ok(Self(Arc::new(RingTables { degree, moduli, backend, plans, radix })))
    }

    /// The ring of another degree, over the same primes and on the same back end.
    pub fn with_degree(&self, degree: usize) -> Result<Self, ParameterError> {
        Self::with_backend(degree, self.moduli().iter().copied(), self.backend())
    }

    /// The back end that its polynomials use.
    pub fn backend(&self) -> Backend {
        self.0.backend
    }

    /// The number of coefficients.
    pub fn degree(&self) -> usize {
        self.0.degree
    }

    /// The primes.
    pub fn moduli(&self) -> &[Modulus] {
        &self.0.moduli
    }

    pub(crate) fn radix(&self) -> &Radix {
        self.0.radix.get_or_init(|| Radix::new(self.backend(), self.moduli()))
    }

    pub(crate) fn plans(&self) -> &[NttPlan] {
        let RingTables { degree, moduli, backend, plans, .. } = &*self.0;
        let plan = |&q| NttPlan::with_backend(q, *degree, *backend).expect("checked by `new`");
        plans.get_or_init(|| moduli.iter().map(plan).collect())
    }
}

impl PartialEq for Ring {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.degree() == other.degree() && self.moduli() == other.moduli())
    }
}

impl Eq for Ring {}

crate::redacted_debug!(Ring, |ring| { degree: ring.degree(), moduli: ring.moduli() });
