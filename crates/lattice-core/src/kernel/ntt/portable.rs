//! The scalar transform, with Harvey's lazy butterflies. It needs `4q < 2^64`.

use super::{Kernel, Twiddles, with_shoup_quotient};
use crate::modulus::Modulus;

pub(super) struct Portable {
    modulus: Modulus,
    forward: Vec<(u64, u64)>,
    inverse: Vec<(u64, u64)>,
}

impl Portable {
    pub(super) fn new(modulus: Modulus, twiddles: &Twiddles) -> Self {
        let prepare =
            |tree: &[u64]| tree.iter().map(|&w| with_shoup_quotient(&modulus, w)).collect();
        Self { modulus, forward: prepare(&twiddles.forward), inverse: prepare(&twiddles.inverse) }
    }

    /// `x * w` in `[0, 2q)`, for any `x`.
    #[inline(always)]
    fn mul(&self, x: u64, (w, quotient): (u64, u64)) -> u64 {
        let estimate = ((u128::from(x) * u128::from(quotient)) >> 64) as u64;
        x.wrapping_mul(w).wrapping_sub(estimate.wrapping_mul(self.modulus.value()))
    }
}

/// Applies a butterfly across each of the `nodes` blocks of one layer.
#[inline(always)]
fn layer(
    twiddles: &[(u64, u64)],
    values: &mut [u64],
    nodes: usize,
    butterfly: impl Fn(u64, u64, (u64, u64)) -> (u64, u64),
) {
    let half = values.len() >> nodes.ilog2() >> 1;
    let mut rest = values;
    for &twiddle in &twiddles[nodes..2 * nodes] {
        let (block, after) = rest.split_at_mut(2 * half);
        let (low, high) = block.split_at_mut(half);
        for (x, y) in low.iter_mut().zip(high) {
            (*x, *y) = butterfly(*x, *y, twiddle);
        }
        rest = after;
    }
}

impl Kernel for Portable {
    /// Between layers, values lie in `[0, 4q)`.
    fn forward(&self, values: &mut [u64]) {
        let (modulus, q) = (self.modulus, self.modulus.value());
        for depth in 0..values.len().ilog2() {
            layer(&self.forward, values, 1 << depth, |x, y, w| {
                let (x, product) = (modulus.subtract_if_reached(x, 2 * q), self.mul(y, w));
                (x + product, x + 2 * q - product)
            });
        }
        for x in values {
            *x = modulus.subtract_if_reached(modulus.subtract_if_reached(*x, 2 * q), q);
        }
    }

    /// Between layers, values lie in `[0, 2q)`.
    fn inverse(&self, values: &mut [u64]) {
        let (modulus, q) = (self.modulus, self.modulus.value());
        for depth in (1..values.len().ilog2()).rev() {
            layer(&self.inverse, values, 1 << depth, |x, y, w| {
                (modulus.subtract_if_reached(x + y, 2 * q), self.mul(x + 2 * q - y, w))
            });
        }
        let scale = self.inverse[0];
        layer(&self.inverse, values, 1, |x, y, w| {
            let (sum, difference) = (self.mul(x + y, scale), self.mul(x + 2 * q - y, w));
            (modulus.subtract_if_reached(sum, q), modulus.subtract_if_reached(difference, q))
        });
    }
}
