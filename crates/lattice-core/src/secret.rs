//! What every protocol does with its secrets.

use std::hint::black_box;

use rand_core::CryptoRng;
use zeroize::Zeroizing;

/// Draws 32 bytes that are wiped on drop.
pub fn random_seed(rng: &mut (impl CryptoRng + ?Sized)) -> Zeroizing<[u8; 32]> {
    let mut seed = Zeroizing::new([0; 32]);
    rng.fill_bytes(&mut *seed);
    seed
}

/// Overwrites a large secret at the speed of `memset`, where [`zeroize`] writes one element at a time.
#[inline]
pub fn wipe<T: bytemuck::Zeroable + Copy>(values: &mut [T]) {
    bytemuck::fill_zeroes(values);
    zeroize::optimization_barrier(values);
}

/// Marks a verdict on secrets as one that is made public, so that code may branch on it.
///
/// The search for secret branches excuses this function by name. The result comes out of a branch,
/// so that it no longer counts as derived from a secret.
#[doc(hidden)]
#[inline(never)]
pub fn declassify(verdict: bool) -> bool {
    // Arms of one type would be merged into a copy of the verdict.
    if verdict { black_box(1_u8) == 1 } else { black_box(0_u32) == 1 }
}

/// [`declassify`] for a digest or another value that is about to be published.
#[doc(hidden)]
pub fn declassify_bytes<const N: usize>(bytes: [u8; N]) -> [u8; N] {
    bytes.map(|byte| {
        (0..8).fold(0, |bits, at| bits | u8::from(declassify(byte >> at & 1 == 1)) << at)
    })
}
