//! The SIMD kernels, and the only `unsafe` code of the workspace.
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

#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn vectorise<T>(backend: Backend, work: impl FnOnce() -> T) -> T {
    use simd::{Avx2, Avx512, Simd};

    match (Avx512::new(backend), Avx2::new(backend)) {
        (Some(simd), _) => simd.enable(work),
        (_, Some(simd)) => simd.enable(work),
        _ => work(),
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline]
pub(crate) fn vectorise<T>(_backend: Backend, work: impl FnOnce() -> T) -> T {
    work()
}
