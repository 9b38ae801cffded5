//! One transform of ours against one of `tfhe-ntt`.
//!
//! Both work in place on a 64-byte-aligned buffer, from reduced residues to reduced residues, in
//! bit-reversed order. Our inverse also scales by `1/n`, which the peer does in a separate call.

use std::hint::black_box;

use lattice_core::Backend;
use lattice_core::arith::{Modulus, NttPlan, ntt_primes};
use lattice_core::rand_core::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::timing::least_ns_in_turns;

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Forward,
    Inverse,
    /// The peer leaves out the scaling, as it may when a product follows. We still do it.
    UnscaledInverse,
}

/// Our time and the peer's, in nanoseconds, at the largest suitable prime of `bits` bits.
pub(crate) fn against_peer(
    backend: Backend,
    bits: u32,
    degree: usize,
    direction: Direction,
) -> (f64, f64) {
    let (modulus, peer) = peer_plan(bits, degree);
    let ours = NttPlan::with_backend(modulus, degree, backend).expect("a supported degree");

    let mut words = residues(modulus, 2 * degree);
    let start = words.as_ptr().align_offset(64);
    let (a, b) = words[start..][..2 * degree].split_at_mut(degree);
    match direction {
        Direction::Forward => {
            least_ns_in_turns(|| ours.forward(black_box(a)), || peer.fwd(black_box(b)))
        }
        Direction::Inverse => least_ns_in_turns(
            || ours.inverse(black_box(a)),
            || {
                peer.inv(black_box(b));
                peer.normalize(b);
            },
        ),
        Direction::UnscaledInverse => {
            least_ns_in_turns(|| ours.inverse(black_box(a)), || peer.inv(black_box(b)))
        }
    }
}

/// One forward transform of the peer's for each call.
pub(crate) fn peer_forward(bits: u32, degree: usize) -> impl FnMut() {
    let (modulus, peer) = peer_plan(bits, degree);
    let mut words = residues(modulus, degree);
    let start = words.as_ptr().align_offset(64);
    move || peer.fwd(black_box(&mut words[start..][..degree]))
}

fn peer_plan(bits: u32, degree: usize) -> (Modulus, tfhe_ntt::prime64::Plan) {
    let modulus = ntt_primes(bits, degree).next().expect("a prime of this width");
    (modulus, tfhe_ntt::prime64::Plan::try_new(degree, modulus.value()).expect("the peer's plan"))
}

/// So many, and enough more that they can start at a multiple of 64 bytes.
fn residues(modulus: Modulus, count: usize) -> Vec<u64> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    (0..count + 8).map(|_| rng.next_u64() % modulus.value()).collect()
}
