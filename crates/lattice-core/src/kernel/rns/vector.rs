//! Centred digits in doubles, for primes below 2^50.
//!
//! A digit is within 2^49 and a product with a constant within `0.7q`, so every sum below is
//! within 2^51, where a reduction centres exactly.

use super::{Factor, MAX_PRIMES, Output, Prime, Radix};
use crate::kernel::simd::{FloatModulus, Simd, each};

/// Vectors in flight.
const K: usize = 4;

type Vectors<S> = [<S as Simd>::Vector; K];

/// Primes with their arithmetic, on the stack.
type Floats<'a, S> = [(FloatModulus<S>, &'a [Factor]); MAX_PRIMES];

fn floats<S: Simd>(s: S, primes: &[Prime]) -> Option<Floats<'_, S>> {
    let mut floats = [(FloatModulus::new(s, &primes[0].modulus)?, &[][..]); MAX_PRIMES];
    for (float, prime) in floats.iter_mut().zip(primes) {
        *float = (FloatModulus::new(s, &prime.modulus)?, &prime.factors);
    }
    Some(floats)
}

/// `None` if the length or a prime does not suit it.
pub(super) fn run<S: Simd>(
    s: S,
    radix: &Radix,
    from: &[u64],
    to: &mut [u64],
    len: usize,
    output: Output<'_>,
) -> Option<()> {
    if len & (8 * K - 1) != 0 {
        return None;
    }
    let primes = &floats(s, &radix.primes)?[..radix.primes.len()];
    let (targets, inverses) = match output {
        Output::Digits => (&radix.primes[..], None),
        Output::Residues(targets, inverses) => (targets, inverses),
    };
    let targets = &floats(s, targets)?[..targets.len()];
    s.enable(
        #[inline(always)]
        move || {
            let mut scratch = [[s.splat(0); K]; MAX_PRIMES];
            let digits = &mut scratch[..primes.len()];
            for batch in 0..len >> (K * S::LANES).ilog2() {
                let at = batch * K * S::LANES;
                for (index, &(q, inverses)) in primes.iter().enumerate() {
                    let residues = q.enter(s.load_batch(&from[index * len + at..][..K * S::LANES]));
                    digits[index] = garner(q, residues, &digits[..index], inverses);
                }
                for (index, &(p, radices)) in targets.iter().enumerate() {
                    let row = &mut to[index * len + at..][..K * S::LANES];
                    if matches!(output, Output::Digits) {
                        s.store_batch(row, p.leave_signed(digits[index]));
                        continue;
                    }
                    let lifted = horner(p, digits, radices);
                    let result = match inverses {
                        None => p.reduce(lifted),
                        Some(inverses) => {
                            let whole: Vectors<S> = p.enter(s.load_batch(row));
                            mul(p, each!(s, K, |i| s.fsub(whole[i], lifted[i])), &inverses[index])
                        }
                    };
                    s.store_batch(row, p.leave(result));
                }
            }
            digits.fill([s.splat(0); K]);
            zeroize::optimization_barrier(&*digits);
        },
    );
    Some(())
}

#[cfg_attr(not(unoptimised), inline(always))]
fn garner<S: Simd>(
    q: FloatModulus<S>,
    mut rest: Vectors<S>,
    lower: &[Vectors<S>],
    inverses: &[Factor],
) -> Vectors<S> {
    let s = q.simd();
    for (digits, inverse) in lower.iter().zip(inverses) {
        rest = mul(q, each!(s, K, |i| s.fsub(rest[i], digits[i])), inverse);
    }
    q.reduce(rest)
}

#[cfg_attr(not(unoptimised), inline(always))]
fn horner<S: Simd>(p: FloatModulus<S>, digits: &[Vectors<S>], radices: &[Factor]) -> Vectors<S> {
    let (s, top) = (p.simd(), digits.len() - 1);
    let mut sum = digits[top];
    for index in (0..top).rev() {
        let product = mul(p, sum, &radices[index]);
        sum = each!(s, K, |i| s.fadd(product[i], digits[index][i]));
    }
    sum
}

#[cfg_attr(not(unoptimised), inline(always))]
fn mul<S: Simd>(q: FloatModulus<S>, x: Vectors<S>, factor: &Factor) -> Vectors<S> {
    let (s, [value, ratio]) = (q.simd(), factor.doubles);
    q.mul_constant(x, [s.fsplat(value); K], [s.fsplat(ratio); K])
}
