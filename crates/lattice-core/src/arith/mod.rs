//! Arithmetic modulo a prime, and the number-theoretic transform (NTT).

pub mod dot;
mod ntt;
mod packing;
mod pointwise;
mod prime;
mod signed_packing;

pub use ntt::NttPlan;
pub use packing::{OutOfRange, Packing};
pub use pointwise::Pointwise;
pub use prime::ntt_primes;
pub use signed_packing::{Signed, SignedPacking, TooWide};

pub use crate::kernel::aligned::AlignedWords;
pub use crate::modulus::Modulus;
