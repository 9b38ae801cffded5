//! What every protocol does with its secrets.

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
