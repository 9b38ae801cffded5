//! Unsigned digits, a block at a time.
//!
//! Every digit of `(Q - 1) / 2` is `(q - 1) / 2`, and so is every residue. Adding that integer
//! therefore takes the centred digits to those in `[0, q)`.

use super::{Factor, MAX_PRIMES, Output, Prime, Radix};
use crate::modulus::Modulus;

const BLOCK: usize = 32;

type Digits = [u64; BLOCK];

pub(super) fn run(radix: &Radix, from: &[u64], to: &mut [u64], len: usize, output: Output<'_>) {
    let mut scratch = [[0; BLOCK]; MAX_PRIMES];
    let digits = &mut scratch[..radix.primes.len()];
    let mut sums = [None; MAX_PRIMES];
    if let Output::Residues(targets, _) = output {
        for (sum, target) in sums.iter_mut().zip(targets) {
            *sum = Some(Sum::new(radix, target));
        }
    }
    let width = len.min(BLOCK);
    for at in (0..len >> width.ilog2()).map(|block| block * width) {
        garner(radix, &from[at..], len, width, digits);
        for (index, sum) in sums.iter().enumerate() {
            let Some(row) = to.get_mut(index * len + at..index * len + at + width) else { break };
            match (sum, output) {
                (Some(sum), Output::Residues(_, inverses)) => {
                    sum.write(digits, inverses.map(|inverses| &inverses[index]), row);
                }
                _ => {
                    let half = radix.primes[index].modulus.value() >> 1;
                    row.iter_mut().zip(&digits[index]).for_each(|(x, d)| *x = d.wrapping_sub(half));
                }
            }
        }
    }
    crate::wipe(digits);
}

fn garner(radix: &Radix, from: &[u64], len: usize, width: usize, digits: &mut [Digits]) {
    for (index, Prime { modulus: q, factors }) in radix.primes.iter().enumerate() {
        let (lower, rest) = digits.split_at_mut(index);
        let (row, residues) = (&mut rest[0][..width], &from[index * len..]);
        row.iter_mut().zip(residues).for_each(|(x, &residue)| *x = q.add(residue, q.value() >> 1));
        let multiple_above_any_digit = q.value() << (63 - q.bits());
        for (digits, inverse) in lower.iter().zip(factors) {
            for (x, digit) in row.iter_mut().zip(digits) {
                *x = mul(q, *x + multiple_above_any_digit - digit, inverse);
            }
        }
    }
}

/// Horner's rule modulo one target.
#[derive(Clone, Copy)]
struct Sum<'a> {
    target: &'a Prime,
    one: Factor,
    /// `(Q - 1) / 2`
    half: u64,
}

impl<'a> Sum<'a> {
    fn new(radix: &Radix, target: &'a Prime) -> Self {
        let p = &target.modulus;
        let half = radix.primes.iter().rev().fold(0, |sum, Prime { modulus: q, .. }| {
            p.reduce(u128::from(sum) * u128::from(q.value()) + u128::from(q.value() >> 1))
        });
        Self { target, one: Factor::new(p, 1), half }
    }

    fn write(&self, digits: &[Digits], inverse: Option<&Factor>, row: &mut [u64]) {
        let (p, (top, lower)) = (&self.target.modulus, digits.split_last().expect("a prime"));
        for (place, x) in row.iter_mut().enumerate() {
            let terms = lower.iter().zip(&self.target.factors).rev();
            let sum = terms.fold(top[place], |sum, (digits, q)| mul(p, sum, q) + digits[place]);
            let lifted = p.sub(mul(p, sum, &self.one), self.half);
            *x = inverse.map_or(lifted, |inverse| mul(p, p.sub(*x, lifted), inverse));
        }
    }
}

/// Shoup's product, for any word `x`.
#[inline]
fn mul(q: &Modulus, x: u64, factor: &Factor) -> u64 {
    let quotient = ((u128::from(x) * u128::from(factor.quotient)) >> 64) as u64;
    let rest = x.wrapping_mul(factor.value).wrapping_sub(quotient.wrapping_mul(q.value()));
    q.subtract_if_reached(rest, q.value())
}
