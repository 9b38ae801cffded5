//! One transform of ours against one of `tfhe-ntt`.
//!
//! Both work in place on a 64-byte-aligned buffer, from reduced residues to reduced residues, in
//! bit-reversed order. Our inverse also scales by `1/n`, which the peer does in a separate call.

use std::hint::black_box;

use lattice_core::Backend;
use lattice_core::arith::{Modulus, NttPlan, ntt_primes};
use lattice_core::rand_core::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tfhe_ntt::{prime32, prime64};

use crate::timing::least_ns_in_turns;

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Forward,
    Inverse,
    /// The peer leaves out the scaling, as it may when a product follows. We still do it.
    UnscaledInverse,
}

pub(crate) fn largest_prime(bits: u32, degree: usize) -> Modulus {
    ntt_primes(bits, degree).next().expect("a prime of this width")
}

/// A prime that is far from any power of two.
pub(crate) fn middling_prime(bits: u32, degree: usize) -> Modulus {
    let candidates = ((3 << (bits - 2)) + 1..).step_by(2 * degree);
    candidates.filter_map(|value| Modulus::new(value).ok()).next().expect("primes go on")
}

/// Our time and the peer's, in nanoseconds.
pub(crate) fn against_peer(
    backend: Backend,
    modulus: Modulus,
    degree: usize,
    direction: Direction,
) -> (f64, f64) {
    let plan = NttPlan::with_backend(modulus, degree, backend).expect("a supported degree");
    let transform = match direction {
        Direction::Forward => NttPlan::forward,
        Direction::Inverse | Direction::UnscaledInverse => NttPlan::inverse,
    };
    let ours = on_residues(modulus, degree, move |values| transform(&plan, values));
    least_ns_in_turns(ours, peer(modulus, degree, direction))
}

/// One transform of the peer's for each call, on the narrowest words that hold the prime.
pub(crate) fn peer(modulus: Modulus, degree: usize, direction: Direction) -> Box<dyn FnMut()> {
    // The two plans have the same methods, and no trait.
    macro_rules! transform {
        ($plan:expr) => {{
            let plan = $plan.expect("the peer's plan");
            Box::new(on_residues(modulus, degree, move |values| match direction {
                Direction::Forward => plan.fwd(values),
                Direction::UnscaledInverse => plan.inv(values),
                Direction::Inverse => {
                    plan.inv(values);
                    plan.normalize(values);
                }
            }))
        }};
    }
    match u32::try_from(modulus.value()) {
        Ok(prime) => transform!(prime32::Plan::try_new(degree, prime)),
        Err(_) => transform!(prime64::Plan::try_new(degree, modulus.value())),
    }
}

/// Gives `work` a buffer of its own, which starts at a multiple of 64 bytes.
fn on_residues<T: TryFrom<u64>>(
    modulus: Modulus,
    degree: usize,
    work: impl Fn(&mut [T]),
) -> impl FnMut() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let residues = (0..degree + 16).map(|_| rng.next_u64() % modulus.value());
    let mut words: Vec<T> = residues.filter_map(|residue| residue.try_into().ok()).collect();
    let start = words.as_ptr().align_offset(64);
    move || work(black_box(&mut words[start..][..degree]))
}
