//! A pair of residues times a 2 × 2 matrix, entry by entry.

use crate::Backend;
use crate::modulus::Modulus;

/// Takes each `(x, y)` to `x (a, b) + y (c, d)`. Panics unless all slices are equally long.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "there is one back end"))]
pub(crate) fn mul_matrix(
    backend: Backend,
    q: &Modulus,
    [x, y]: [&mut [u64]; 2],
    matrix: [&[u64]; 4],
) {
    assert!(y.len() == x.len() && matrix.iter().all(|entry| entry.len() == x.len()));
    #[cfg(target_arch = "x86_64")]
    if x.len() & 7 == 0
        && super::simd::on_widest!(backend, |s| vector::mul_matrix(s, q, [x, y], matrix))
    {
        return;
    }
    let [a, b, c, d] = matrix;
    for (i, (x, y)) in x.iter_mut().zip(y).enumerate() {
        let (wide_x, wide_y) = (u128::from(*x), u128::from(*y));
        *x = q.reduce(wide_x * u128::from(a[i]) + wide_y * u128::from(c[i]));
        *y = q.reduce(wide_x * u128::from(b[i]) + wide_y * u128::from(d[i]));
    }
}

#[cfg(target_arch = "x86_64")]
mod vector {
    use super::Modulus;
    use crate::kernel::simd::{FloatModulus, Simd};

    /// Whether it did the work.
    pub(super) fn mul_matrix<S: Simd>(
        s: S,
        q: &Modulus,
        [x, y]: [&mut [u64]; 2],
        [a, b, c, d]: [&[u64]; 4],
    ) -> bool {
        let Some(q) = FloatModulus::new(s, q) else { return false };
        s.enable(
            #[inline(always)]
            move || {
                let len = x.len();
                let (y, a, b, c, d) = (&mut y[..len], &a[..len], &b[..len], &c[..len], &d[..len]);
                for index in 0..len >> S::LOG_LANES {
                    let at = index * S::LANES;
                    let pair = q.enter([s.load(&x[at..]), s.load(&y[at..])]);
                    let upper = q.enter([s.load(&a[at..]), s.load(&b[at..])]);
                    let lower = q.enter([s.load(&c[at..]), s.load(&d[at..])]);
                    let sums = q.leave(q.mul_add([pair[1]; 2], lower, q.mul([pair[0]; 2], upper)));
                    s.store(&mut x[at..], sums[0]);
                    s.store(&mut y[at..], sums[1]);
                }
            },
        );
        true
    }
}

#[cfg(test)]
mod tests {
    use rand_chacha::ChaCha8Rng;
    use rand_core::{Rng, SeedableRng};

    use super::*;
    use crate::arith::ntt_primes;

    #[test]
    fn every_back_end_matches_plain_remainders() {
        let mut rng = ChaCha8Rng::seed_from_u64(5);
        for bits in [3, 28, 50, 51, 62] {
            let modulus = ntt_primes(bits, 2).next().unwrap();
            let q = modulus.value();
            // Large factors leave the quotient's estimate least exact.
            let mut entry = || match rng.next_u32() % 8 {
                choice @ 0..3 => [0, 1, q - 1][choice as usize],
                3..6 => q - 1 - rng.next_u64() % (q / 4),
                _ => rng.next_u64() % q,
            };
            let [x, y, a, b, c, d] =
                [(); 6].map(|()| (0..2048).map(|_| entry()).collect::<Vec<_>>());
            let expected = [(&a, &c), (&b, &d)].map(|(upper, lower)| {
                let sum =
                    |i: usize| x[i] as u128 * upper[i] as u128 + y[i] as u128 * lower[i] as u128;
                (0..2048).map(|i| (sum(i) % q as u128) as u64).collect::<Vec<_>>()
            });
            for backend in Backend::available() {
                let (mut x, mut y) = (x.clone(), y.clone());
                mul_matrix(backend, &modulus, [&mut x, &mut y], [&a, &b, &c, &d]);
                assert!([x, y] == expected, "{backend}, {modulus:?}");
            }
        }
    }
}
