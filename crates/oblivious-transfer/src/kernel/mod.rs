//! The AES, carry-less and transposition kernels, and the only `unsafe` code of the crate.
//!
//! Each submodule offers safe calls that take an [`Engine`]. A call has a portable form, and a
//! vector form that is written once for all three x86-64 engines.

#![allow(unsafe_code, reason = "SIMD intrinsics")]

/// Evaluates `$vector` with the engine's token and instructions, or else `$portable`.
macro_rules! dispatch {
    ($engine:expr, |$simd:ident| $vector:expr, $portable:expr) => {
        match $engine.unit {
            #[cfg(target_arch = "x86_64")]
            super::Unit::AesNi($simd) => dispatch!(@enable $simd, $vector),
            #[cfg(target_arch = "x86_64")]
            super::Unit::Vaes256($simd) => dispatch!(@enable $simd, $vector),
            #[cfg(target_arch = "x86_64")]
            super::Unit::Vaes512($simd) => dispatch!(@enable $simd, $vector),
            super::Unit::Portable => $portable,
        }
    };
    (@enable $simd:ident, $vector:expr) => {
        super::simd::Simd::enable($simd, #[inline(always)] || $vector)
    };
}

pub(crate) mod aes;
pub(crate) mod clmul;
pub(crate) mod gather;
#[cfg(target_arch = "x86_64")]
mod simd;
pub(crate) mod stretch;
#[cfg(test)]
mod tests;
pub(crate) mod transpose;
pub(crate) mod tree;

use std::array;
use std::ops::BitXor;

use bytemuck::{Pod, Zeroable};
use lattice_core::Backend;

use crate::Block;

/// Four blocks, which fill one cache line and one AVX-512 register.
#[derive(Clone, Copy, Default)]
#[cfg_attr(test, derive(Debug, PartialEq))]
#[repr(C, align(64))]
pub(crate) struct Quad(pub(crate) [Block; 4]);

// SAFETY: a quad is 64 bytes of integers, and its alignment adds no padding.
unsafe impl Zeroable for Quad {}
// SAFETY: as above.
unsafe impl Pod for Quad {}

impl BitXor for Quad {
    type Output = Self;

    #[inline]
    fn bitxor(self, other: Self) -> Self {
        Self(array::from_fn(|lane| self.0[lane] ^ other.0[lane]))
    }
}

/// A back end together with the widest AES and carry-less instructions that the CPU adds to it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Engine {
    pub(crate) backend: Backend,
    unit: Unit,
}

#[derive(Clone, Copy, Debug)]
enum Unit {
    Portable,
    #[cfg(target_arch = "x86_64")]
    AesNi(simd::AesNi),
    #[cfg(target_arch = "x86_64")]
    Vaes256(simd::Vaes256),
    #[cfg(target_arch = "x86_64")]
    Vaes512(simd::Vaes512),
}

impl Engine {
    pub(crate) fn new(backend: Backend) -> Self {
        Self::within(backend).last().expect("the portable engine runs everywhere")
    }

    /// Every engine that the back end allows, slowest first.
    pub(crate) fn within(backend: Backend) -> impl Iterator<Item = Self> {
        let units = [
            Some(Unit::Portable),
            #[cfg(target_arch = "x86_64")]
            simd::AesNi::detect(backend).map(Unit::AesNi),
            #[cfg(target_arch = "x86_64")]
            simd::Vaes256::detect(backend).map(Unit::Vaes256),
            #[cfg(target_arch = "x86_64")]
            simd::Vaes512::detect(backend).map(Unit::Vaes512),
        ];
        units.into_iter().flatten().map(move |unit| Self { backend, unit })
    }
}
