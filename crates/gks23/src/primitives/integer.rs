//! The integers of a witness. All fit `i64` but the flooding noise, which needs `i128`.

use lattice_core::arith::Signed;
use lattice_core::ring::{Coeff, Poly, Ring};
use lattice_core::sample::{self, AesPrg, Gaussian};
use lattice_core::{Backend, declassify};

/// Nothing here branches on a value, and no sum comes near the type's limit.
pub(crate) trait Integer: Signed + Default + bytemuck::Pod {
    fn lift(ring: &Ring, coefficients: &[Self]) -> Poly<Coeff>;
    fn add_to(sum: Poly<Coeff>, coefficients: &[Self]) -> Poly<Coeff>;
    fn fill_boxed(rng: &mut AesPrg, bits: u32, out: &mut [Self]);
    fn fill_gaussian(rng: &mut AesPrg, sampler: &Gaussian, out: &mut [Self]);
    fn accumulate(target: &mut [Self], source: &[Self], negated: bool);

    /// Whether all values lie in `[-below, above]`.
    fn all_within(values: &[Self], below: u128, above: u128) -> bool;

    /// Adds `source · Y^exponent` modulo `Y^len + 1`, for an exponent below twice the length.
    fn add_rotation(target: &mut [Self], source: &[Self], exponent: usize) {
        let (shift, negated) = (exponent % source.len(), exponent >= source.len());
        let (low, high) = target.split_at_mut(shift);
        let (kept, wrapped) = source.split_at(source.len() - shift);
        Self::accumulate(high, kept, negated);
        Self::accumulate(low, wrapped, !negated);
    }
}

macro_rules! integer {
    ($type:ty, $lift:ident, $add:expr, $boxed:ident, $gaussian:ident) => {
        impl Integer for $type {
            fn lift(ring: &Ring, coefficients: &[Self]) -> Poly<Coeff> {
                Poly::$lift(ring, coefficients)
            }

            fn add_to(mut sum: Poly<Coeff>, coefficients: &[Self]) -> Poly<Coeff> {
                $add(&mut sum, coefficients);
                sum
            }

            fn fill_boxed(rng: &mut AesPrg, bits: u32, out: &mut [Self]) {
                sample::$boxed(rng, bits, out);
            }

            fn fill_gaussian(rng: &mut AesPrg, sampler: &Gaussian, out: &mut [Self]) {
                sampler.$gaussian(rng, out);
            }

            fn accumulate(target: &mut [Self], source: &[Self], negated: bool) {
                let (pairs, sign) = (target.iter_mut().zip(source), -Self::from(negated));
                Backend::active().vectorise(
                    #[inline(always)]
                    || pairs.for_each(|(x, y)| *x = x.wrapping_add(y ^ sign).wrapping_sub(sign)),
                );
            }

            fn all_within(values: &[Self], below: u128, above: u128) -> bool {
                let (below, above) = (below as Self, above as Self);
                let signs = |any, &x: &Self| any | x.wrapping_add(below) | above.wrapping_sub(x);
                declassify(Backend::active().vectorise(
                    #[inline(always)]
                    || values.iter().fold(0, signs) >= 0,
                ))
            }
        }
    };
}

integer!(i64, from_small, Poly::add_small, boxed_i64, fill_i64);
integer!(i128, from_signed, add_wide, boxed, fill);

fn add_wide(sum: &mut Poly<Coeff>, coefficients: &[i128]) {
    *sum += &Poly::from_signed(sum.ring(), coefficients);
}
