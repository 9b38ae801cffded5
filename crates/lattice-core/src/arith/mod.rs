//! Arithmetic modulo a prime, and the number-theoretic transform.

pub mod dot;
mod modulus;
mod ntt;
mod packing;
mod prime;
mod signed_packing;

pub use modulus::Modulus;
pub use ntt::NttPlan;
pub use packing::{OutOfRange, Packing};
pub use prime::ntt_primes;
pub use signed_packing::{Signed, SignedPacking, TooWide};
