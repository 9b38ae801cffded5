//! Entry-by-entry arithmetic on slices of residues in `[0, q)`.

use crate::Backend;
use crate::modulus::Modulus;

/// What becomes of each entry `x` of the target, given the entries `a` and `b` of the operands.
#[derive(Clone, Copy)]
pub(crate) enum Operation<'a> {
    /// `x + a`
    Add(&'a [u64]),
    /// `x - a`
    Sub(&'a [u64]),
    /// `x * a`
    Mul(&'a [u64]),
    /// `x + a * b`
    AddProduct(&'a [u64], &'a [u64]),
    /// `x * c`
    Scale(u64),
    /// `x + a * c`
    AddScaled(&'a [u64], u64),
    /// `a`, which is in two's complement and lies in `[-q, q)`
    Signed(&'a [u64]),
    /// `x + a`, with `a` signed likewise
    AddSigned(&'a [u64]),
    /// `x + a * c`, with `a` signed likewise
    AddScaledSigned(&'a [u64], u64),
    /// `-x`
    Neg,
}

/// Panics unless the operands are as long as the target.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "there is one back end"))]
pub(crate) fn apply(
    backend: Backend,
    modulus: &Modulus,
    target: &mut [u64],
    operation: Operation<'_>,
) {
    use Operation::*;
    match operation {
        Add(a) | Sub(a) | Mul(a) | AddScaled(a, _) => assert_eq!(a.len(), target.len()),
        Signed(a) | AddSigned(a) | AddScaledSigned(a, _) => assert_eq!(a.len(), target.len()),
        AddProduct(a, b) => assert!(a.len() == target.len() && b.len() == target.len()),
        Scale(_) | Neg => {}
    }
    #[cfg(target_arch = "x86_64")]
    if target.len() & 7 == 0
        && super::simd::on_widest!(backend, |s| vector::apply(s, modulus, target, operation))
    {
        return;
    }
    portable(modulus, target, operation);
}

fn portable(q: &Modulus, target: &mut [u64], operation: Operation<'_>) {
    let entries = target.iter_mut();
    let lift = |a: u64| a.wrapping_add(q.value() & q.sign_mask(a));
    match operation {
        Operation::Add(a) => entries.zip(a).for_each(|(x, &a)| *x = q.add(*x, a)),
        Operation::Sub(a) => entries.zip(a).for_each(|(x, &a)| *x = q.sub(*x, a)),
        Operation::Mul(a) => entries.zip(a).for_each(|(x, &a)| *x = q.mul(*x, a)),
        Operation::AddProduct(a, b) => {
            entries.zip(a).zip(b).for_each(|((x, &a), &b)| *x = q.add(*x, q.mul(a, b)));
        }
        Operation::Scale(c) => entries.for_each(|x| *x = q.mul(*x, c)),
        Operation::AddScaled(a, c) => {
            entries.zip(a).for_each(|(x, &a)| *x = q.add(*x, q.mul(a, c)));
        }
        Operation::Signed(a) => entries.zip(a).for_each(|(x, &a)| *x = lift(a)),
        Operation::AddSigned(a) => entries.zip(a).for_each(|(x, &a)| *x = q.add(*x, lift(a))),
        Operation::AddScaledSigned(a, c) => {
            entries.zip(a).for_each(|(x, &a)| *x = q.add(*x, q.mul(lift(a), c)));
        }
        Operation::Neg => entries.for_each(|x| *x = q.neg(*x)),
    }
}

#[cfg(target_arch = "x86_64")]
mod vector {
    use super::{Modulus, Operation};
    use crate::kernel::simd::{FloatModulus, Simd};

    /// Whether it did the work. It does no products modulo primes above 2^50.
    pub(super) fn apply<S: Simd>(
        s: S,
        modulus: &Modulus,
        target: &mut [u64],
        operation: Operation<'_>,
    ) -> bool {
        let float = FloatModulus::new(s, modulus);
        s.enable(
            #[inline(always)]
            move || {
                let q = s.splat(modulus.value());
                macro_rules! update {
                    (|$x:ident $(, $operand:ident)*| $value:expr) => {
                        for (index, words) in target.chunks_exact_mut(S::LANES).enumerate() {
                            let _at = index * S::LANES;
                            let $x = s.load(words);
                            $(let $operand = s.load(&$operand[_at..]);)*
                            s.store(words, $value);
                        }
                    };
                }
                match (operation, float) {
                    (Operation::Add(a), _) => update!(|x, a| s.subtract_if_reached(s.add(x, a), q)),
                    (Operation::Sub(a), _) => {
                        update!(|x, a| s.subtract_if_reached(s.add(x, s.sub(q, a)), q))
                    }
                    (Operation::Neg, _) => update!(|x| s.subtract_if_reached(s.sub(q, x), q)),
                    (Operation::Mul(a), Some(float)) => update!(|x, a| mul(float, x, a)),
                    (Operation::Scale(c), Some(float)) => update!(|x| mul(float, x, s.splat(c))),
                    (Operation::AddProduct(a, b), Some(float)) => {
                        update!(|x, a, b| s.subtract_if_reached(s.add(x, mul(float, a, b)), q));
                    }
                    (Operation::AddScaled(a, c), Some(float)) => {
                        let c = s.splat(c);
                        update!(|x, a| s.subtract_if_reached(s.add(x, mul(float, a, c)), q));
                    }
                    (Operation::Signed(a), _) => update!(|_x, a| lift(s, q, a)),
                    (Operation::AddSigned(a), _) => {
                        update!(|x, a| s.subtract_if_reached(s.add(x, lift(s, q, a)), q));
                    }
                    (Operation::AddScaledSigned(a, c), Some(float)) => {
                        let c = s.splat(c);
                        update!(
                            |x, a| s.subtract_if_reached(s.add(x, mul(float, lift(s, q, a), c)), q)
                        );
                    }
                    (_, None) => return false,
                }
                true
            },
        )
    }

    #[inline(always)]
    fn lift<S: Simd>(s: S, q: S::Vector, a: S::Vector) -> S::Vector {
        s.by_sign(a, s.add(a, q), a)
    }

    #[inline(always)]
    fn mul<S: Simd>(float: FloatModulus<S>, a: S::Vector, b: S::Vector) -> S::Vector {
        float.leave(float.mul(float.enter([a]), float.enter([b])))[0]
    }
}

#[cfg(test)]
mod tests {
    use rand_chacha::ChaCha8Rng;
    use rand_core::{Rng, SeedableRng};

    use super::Operation::*;
    use super::*;
    use crate::arith::ntt_primes;

    #[test]
    fn vector_kernels_match_the_portable_one() {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        for bits in [3, 31, 49, 50, 51, 62] {
            let modulus = ntt_primes(bits, 2).next().unwrap();
            let q = modulus.value();
            // Half of the entries are extreme.
            let [x, a, b] = [(); 3].map(|()| {
                let entry = |_| match rng.next_u32() % 10 {
                    choice @ 0..5 => [0, 1, q / 2, q / 2 + 1, q - 1][choice as usize],
                    _ => rng.next_u64() % q,
                };
                (0..2048).map(entry).collect::<Vec<_>>()
            });
            let signed: Vec<u64> = a.iter().zip(&b).map(|(a, b)| a.wrapping_sub(*b)).collect();
            let scalings = [Scale(q - 1), Scale(q / 3), AddScaled(&a, q - 1), AddScaled(&a, q / 3)];
            let others = [Add(&a), Sub(&a), Mul(&a), AddProduct(&a, &b), Signed(&signed), Neg];
            let sums = [AddSigned(&signed), AddScaledSigned(&signed, q / 3)];
            for operation in scalings.into_iter().chain(others).chain(sums) {
                let mut expected = x.clone();
                portable(&modulus, &mut expected, operation);
                for backend in Backend::available() {
                    let mut ours = x.clone();
                    apply(backend, &modulus, &mut ours, operation);
                    assert!(ours == expected, "{backend}, {modulus:?}");
                }
            }
        }
    }
}
