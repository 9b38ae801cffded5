//! Comparisons with peers, and the papers' tables measured afresh.
//!
//! `cargo xtask compare` and `cargo xtask repro` run the two binaries of this package.

pub mod compare;
pub mod elect;
pub mod mix;
pub mod net;
mod ntt;
pub mod repro;
pub mod sign;
mod swoosh;
mod timing;
pub mod union;
pub mod welch;
