//! Finding primes and their roots of unity. Everything here is public, so time may vary.

use std::iter::successors;

use super::Modulus;

/// The least root of `X^degree + 1`. The degree is a power of two, and the prime 1 modulo twice it.
pub(super) fn least_root(modulus: &Modulus, degree: usize) -> u64 {
    let minus_one = modulus.value() - 1;
    let log_order = degree.ilog2() + 1;
    let root = (2..modulus.value())
        .map(|base| modulus.pow(base, minus_one >> log_order))
        .find(|&root| modulus.pow(root, degree as u64) == minus_one)
        .expect("every non-square gives a root");
    let square = modulus.mul(root, root);
    successors(Some(root), |&odd_power| Some(modulus.mul(odd_power, square)))
        .take(degree)
        .fold(root, u64::min)
}

/// The primes of exactly `bits` bits that have a transform of this degree, largest first.
///
/// There are none unless `bits` is from 2 to 62 and `degree` is a power of two.
///
/// ```
/// let largest = lattice_core::arith::ntt_primes(50, 8192).next().unwrap();
/// assert_eq!(largest.value(), (1 << 50) - 16383);
/// ```
pub fn ntt_primes(bits: u32, degree: usize) -> impl Iterator<Item = Modulus> {
    let possible = (2..=62).contains(&bits) && degree.is_power_of_two();
    let step = (degree as u64).saturating_mul(2);
    successors(possible.then(|| (1u64 << bits) + 1), move |above| above.checked_sub(step))
        .skip(1)
        .take_while(move |candidate| candidate >> (bits - 1) == 1)
        .filter_map(|candidate| Modulus::new(candidate).ok())
}
