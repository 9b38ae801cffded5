//! Short integer coefficients, taken into a polynomial without a division or a copy of their own.

use subtle::ConstantTimeEq;

use super::{Coeff, Poly, Ring, Scalar};
use crate::arith::Modulus;
use crate::kernel::pointwise::{self, Operation};
use crate::{declassify, wipe};

/// Coefficients are widened this many at a time, so that they stay in the first cache.
const BLOCK: usize = 512;

#[repr(align(64))]
struct Widened([u64; BLOCK]);

impl Poly<Coeff> {
    /// As [`from_signed`](Self::from_signed), but several times faster when every coefficient has
    /// fewer bits than every prime. The time shows whether they all do, and nothing more.
    pub fn from_small<T: Copy + Into<i64> + Into<i128>>(ring: &Ring, coefficients: &[T]) -> Self {
        if !are_small(ring, coefficients) {
            return Self::from_signed(ring, coefficients);
        }
        let mut poly = Self::zero(ring);
        poly.update_with(coefficients, |_, words| Operation::Signed(words));
        poly
    }

    /// Adds what [`from_small`](Self::from_small) would give.
    pub fn add_small<T: Copy + Into<i64> + Into<i128>>(&mut self, coefficients: &[T]) {
        if !are_small(self.ring(), coefficients) {
            return *self += &Self::from_signed(self.ring(), coefficients);
        }
        self.update_with(coefficients, |_, words| Operation::AddSigned(words));
    }

    /// Adds `factor` times what [`from_small`](Self::from_small) would give.
    pub fn add_scaled_small<T>(&mut self, coefficients: &[T], factor: &Scalar)
    where
        T: Copy + Into<i64> + Into<i128>,
    {
        if !are_small(self.ring(), coefficients) {
            return self.add_scaled(&Self::from_signed(self.ring(), coefficients), factor);
        }
        let factors = factor.residues_for(self.ring());
        self.update_with(coefficients, |prime, words| {
            Operation::AddScaledSigned(words, factors[prime])
        });
    }

    fn update_with<T: Copy + Into<i64>>(
        &mut self,
        coefficients: &[T],
        operation: impl Fn(usize, &[u64]) -> Operation<'_>,
    ) {
        assert!(coefficients.len() <= self.ring().degree(), "more coefficients than the degree");
        let (backend, mut block) = (self.ring().backend(), Widened([0; BLOCK]));
        let (whole, rest) = coefficients.as_chunks::<BLOCK>();
        for (index, values) in whole.iter().map(|values| &values[..]).chain([rest]).enumerate() {
            let words = &mut block.0[..values.len()];
            backend.vectorise(
                #[inline(always)]
                || {
                    for (word, &value) in words.iter_mut().zip(values) {
                        *word = value.into() as u64;
                    }
                },
            );
            for (prime, (q, row)) in self.rows_mut().enumerate() {
                let target = &mut row[index * BLOCK..][..words.len()];
                pointwise::apply(backend, q, target, operation(prime, words));
            }
        }
        wipe(&mut block.0);
    }
}

fn are_small<T: Copy + Into<i64>>(ring: &Ring, coefficients: &[T]) -> bool {
    let room = ring.moduli().iter().map(Modulus::bits).fold(u64::BITS, u32::min) - 1;
    if 8 * size_of::<T>() <= room as usize {
        return true;
    }
    let bits = ring.backend().vectorise(
        #[inline(always)]
        || {
            let mut bits = 0;
            for &value in coefficients {
                bits |= (value.into() as u64).wrapping_add(1 << room);
            }
            bits
        },
    );
    declassify((bits >> (room + 1)).ct_eq(&0).into())
}
