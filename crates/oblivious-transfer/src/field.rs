//! Constant-time products in GF(2^128), modulo X^128 + X^7 + X^2 + X + 1. Sums are XORs.
//!
//! ```
//! assert_eq!(oblivious_transfer::field::mul(1 << 127, 0b10), 0b1000_0111);
//! ```

use lattice_core::Backend;

use crate::Block;
use crate::kernel::{Engine, clmul};

/// One product. For many with one factor, [`scale`] is much faster.
pub fn mul(a: Block, b: Block) -> Block {
    let mut quad = [a; 4];
    scale(Backend::active(), &mut quad, b);
    quad[0]
}

/// Multiplies each value by `factor`.
pub fn scale(backend: Backend, values: &mut [Block], factor: Block) {
    clmul::scale(Engine::new(backend), values, factor);
}
