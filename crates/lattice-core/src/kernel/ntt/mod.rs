//! The negacyclic NTT: Cooley-Tukey forward, Gentleman-Sande back.
//!
//! The transform splits `X^n + 1` down a binary tree. Node 1 is the whole polynomial, the children
//! of node `k` are `2k` and `2k + 1`, and node `k` splits with the twiddle `ψ^rev(k)`.
//! `portable` is the scalar transform, which those of `vector` are tested against.

mod portable;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod vector;

use std::sync::Arc;

use crate::Backend;
use crate::modulus::Modulus;

/// A transform with its tables. Values enter and leave in `[0, q)`.
pub(crate) trait Kernel: Send + Sync + std::panic::RefUnwindSafe {
    fn forward(&self, values: &mut [u64]);
    fn inverse(&self, values: &mut [u64]);
}

/// The fastest kernel that the back end allows and the degree can fill.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "there is one back end"))]
pub(crate) fn choose(
    modulus: Modulus,
    degree: usize,
    root: u64,
    backend: Backend,
) -> Arc<dyn Kernel> {
    let twiddles = Twiddles::new(&modulus, degree, root);
    #[cfg(target_arch = "x86_64")]
    if let Some(kernel) = vector::choose(&modulus, &twiddles, backend) {
        return kernel;
    }
    Arc::new(portable::Portable::new(modulus, &twiddles))
}

/// The twiddle of each node.
///
/// The inverse's last layer also scales, so its table has `1/n` in the unused entry 0, and entry 1
/// is multiplied by `1/n`.
struct Twiddles {
    forward: Vec<u64>,
    inverse: Vec<u64>,
}

impl Twiddles {
    fn new(modulus: &Modulus, degree: usize, root: u64) -> Self {
        let tree = |root: u64, scale: u64| {
            let mut twiddles = vec![0; degree];
            let mut power = 1;
            for exponent in 0..degree {
                let node = exponent.reverse_bits() >> (usize::BITS - degree.ilog2());
                twiddles[node] = if node < 2 { modulus.mul(power, scale) } else { power };
                power = modulus.mul(power, root);
            }
            twiddles
        };
        let inverse = tree(modulus.inverse(root), modulus.inverse(degree as u64));
        Self { forward: tree(root, 1), inverse }
    }
}

/// `w` with Shoup's quotient `floor(w * 2^64 / q)`.
fn with_shoup_quotient(modulus: &Modulus, w: u64) -> (u64, u64) {
    (w, modulus.divide(u128::from(w) << 64).0)
}
