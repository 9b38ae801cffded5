//! The SIMD kernels, and the only `unsafe` code of this crate.
//!
//! Each submodule offers safe calls that take a [`Backend`], check their lengths and pick among a
//! portable kernel and its vector twins.

#![allow(unsafe_code, reason = "SIMD intrinsics")]

pub(crate) mod aligned;
pub(crate) mod dot;
pub(crate) mod gaussian;
pub(crate) mod keccak;
pub(crate) mod lwe;
pub(crate) mod ntt;
pub(crate) mod packing;
pub(crate) mod pair;
pub(crate) mod pointwise;
pub(crate) mod rns;
pub(crate) mod sha256;
#[cfg(target_arch = "x86_64")]
mod simd;

use crate::Backend;

impl Backend {
    /// Runs safe code with this back end's instructions open to the compiler's vectoriser.
    ///
    /// Only inlined code gains, so mark the closure and what it calls `#[inline(always)]`.
    #[inline]
    pub fn vectorise<T>(self, work: impl FnOnce() -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        match (simd::Avx512::new(self), simd::Avx2::new(self)) {
            (Some(avx512), _) => return simd::Simd::enable(avx512, work),
            (_, Some(avx2)) => return simd::Simd::enable(avx2, work),
            _ => {}
        }
        work()
    }
}
