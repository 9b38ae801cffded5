//! The AVX2 and AVX-512 transforms.
//!
//! `passes`, `outer` and `inner` order the work for vectors and caches, whatever the arithmetic.
//! That is `narrow` for primes below 2^50, in doubles, and `wide` for the rest. On AVX-512, `ifma`
//! takes over from `narrow` for primes just below a power of two.

mod butterflies;
mod ifma;
mod inner;
mod narrow;
mod outer;
mod passes;
mod wide;
#[cfg(test)]
mod worst_case;

use std::sync::Arc;

use self::passes::{Passes, least_degree};
use super::{Kernel, Twiddles};
use crate::Backend;
use crate::kernel::simd::{Avx2, Avx512, FloatModulus, Simd};
use crate::modulus::Modulus;

pub(super) fn choose(
    modulus: &Modulus,
    twiddles: &Twiddles,
    backend: Backend,
) -> Option<Arc<dyn Kernel>> {
    let degree = twiddles.forward.len();
    if let Some(simd) = Avx512::new(backend).filter(|_| degree >= least_degree::<Avx512>()) {
        return Some(match ifma::Ifma::new(simd, modulus) {
            Some(math) => Arc::new(Passes::<_, _, 4>::new(math, modulus, twiddles)),
            None => for_any_prime::<_, 4>(simd, modulus, twiddles),
        });
    }
    let simd = Avx2::new(backend).filter(|_| degree >= least_degree::<Avx2>())?;
    Some(for_any_prime::<_, 2>(simd, modulus, twiddles))
}

fn for_any_prime<S: Simd, const K: usize>(
    simd: S,
    modulus: &Modulus,
    twiddles: &Twiddles,
) -> Arc<dyn Kernel> {
    match FloatModulus::new(simd, modulus) {
        Some(math) => Arc::new(Passes::<_, _, K>::new(math, modulus, twiddles)),
        None => Arc::new(Passes::<_, _, 2>::new(wide::Wide::new(simd, modulus), modulus, twiddles)),
    }
}
