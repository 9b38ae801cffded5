//! Vectors of four blocks, behind tokens that make their instructions safe to call.
//!
//! No operation crosses from one block to another, so a vector can be one register or two.

use std::arch::x86_64::*;
use std::mem::transmute;

use lattice_core::Backend;

use crate::Block;

/// An instruction set. A value of the type proves that the CPU has it.
pub(super) trait Simd: Copy {
    type Vector: Copy;
    /// How many vectors to work on at once, to hide the latency of an AES round.
    const IN_FLIGHT: usize;

    /// Runs `work`, which must be `#[inline(always)]`, as a function compiled for this set.
    fn enable<T>(self, work: impl FnOnce() -> T) -> T;

    fn load(self, blocks: &[Block; 4]) -> Self::Vector;
    fn blocks(self, vector: Self::Vector) -> [Block; 4];
    fn splat(self, block: &Block) -> Self::Vector;
    /// Loads four blocks from four places.
    fn collect(self, blocks: [&Block; 4]) -> Self::Vector;

    /// Stores block i of the vectors at byte `i * stride`, in rising order.
    ///
    /// There is one bounds check, because the compiler would move the AES rounds of each vector
    /// behind its own check, and so do them one vector at a time.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn scatter_blocks<const N: usize>(
        self,
        vectors: [Self::Vector; N],
        stride: usize,
        out: &mut [u8],
    ) {
        assert_room(4 * N, stride, 16, out);
        for (i, vector) in vectors.into_iter().enumerate() {
            // SAFETY: both types are 64 bytes of integers.
            let blocks: [__m128i; 4] = unsafe { transmute(self.blocks(vector)) };
            for (lane, block) in blocks.into_iter().enumerate() {
                // SAFETY: SSE2 is part of x86-64, and the last store ends within `out`.
                unsafe {
                    _mm_storeu_si128(out.as_mut_ptr().add((4 * i + lane) * stride).cast(), block)
                };
            }
        }
    }

    /// The same for whole vectors.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn scatter<const N: usize>(self, vectors: [Self::Vector; N], stride: usize, out: &mut [u8]) {
        assert_room(N, stride, size_of::<Self::Vector>(), out);
        for (i, vector) in vectors.into_iter().enumerate() {
            // SAFETY: the last store ends within `out`, and need not be aligned.
            unsafe {
                out.as_mut_ptr().add(i * stride).cast::<Self::Vector>().write_unaligned(vector)
            };
        }
    }

    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn add_halves(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn shift_halves_left(self, a: Self::Vector, bits: i32) -> Self::Vector;
    fn shift_halves_right(self, a: Self::Vector, bits: i32) -> Self::Vector;
    /// The smaller of each pair of 32-bit words.
    fn min_words(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Fills each 32-bit word with its top bit.
    fn spread_signs(self, a: Self::Vector) -> Self::Vector;
    /// Byte `i` of each block becomes its byte `order[i]`.
    fn shuffle(self, a: Self::Vector, order: Self::Vector) -> Self::Vector;
    /// The low half of `a` below the low half of `b`.
    fn low_halves(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The high half of `a` below the high half of `b`.
    fn high_halves(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    fn round(self, state: Self::Vector, key: Self::Vector) -> Self::Vector;
    fn last_round(self, state: Self::Vector, key: Self::Vector) -> Self::Vector;
    /// The carry-less product of two halves. Bit 0 of `HALVES` picks `a`'s, and bit 4 `b`'s.
    fn clmul<const HALVES: i32>(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
}

#[inline(always)]
fn assert_room(count: usize, stride: usize, size: usize, out: &[u8]) {
    assert!((count - 1).saturating_mul(stride).saturating_add(size) <= out.len());
}

/// Applies an expression to each register of some vectors.
macro_rules! each_register {
    ($first:ident $(, $other:ident)* => $body:expr) => {{
        let mut result = $first;
        let mut index = 0;
        while index < result.len() {
            let ($first, $($other),*) = ($first[index], $($other[index]),*);
            // SAFETY: the token proves the instructions, and they touch no memory.
            result[index] = unsafe { $body };
            index += 1;
        }
        result
    }};
}

macro_rules! instruction_set {
    (
        $token:ident: [$register:ty; $count:literal], $in_flight:literal in flight,
        for $backends:pat, with $($feature:tt),*;
        splat |$block:ident| $splat:expr;
        collect |$parts:ident| $collect:expr;
        shifts $left:ident, $right:ident, $signs:ident;
        clmul $clmul:ident;
        $($name:ident $intrinsic:ident),*
    ) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) struct $token(());

        impl $token {
            pub(super) fn detect(backend: Backend) -> Option<Self> {
                let present = $(std::arch::is_x86_feature_detected!($feature))&&*;
                (present && matches!(backend.name(), $backends)).then_some(Self(()))
            }
        }

        impl Simd for $token {
            type Vector = [$register; $count];
            const IN_FLIGHT: usize = $in_flight;

            #[inline]
            fn enable<T>(self, work: impl FnOnce() -> T) -> T {
                $(#[target_feature(enable = $feature)])*
                fn enabled<T>(work: impl FnOnce() -> T) -> T {
                    work()
                }
                // SAFETY: the token proves these features.
                unsafe { enabled(work) }
            }

            #[cfg_attr(not(unoptimised), inline(always))]
            fn load(self, blocks: &[Block; 4]) -> Self::Vector {
                // SAFETY: both types are 64 bytes of integers, and the read need not be aligned.
                unsafe { blocks.as_ptr().cast::<Self::Vector>().read_unaligned() }
            }

            #[cfg_attr(not(unoptimised), inline(always))]
            fn blocks(self, vector: Self::Vector) -> [Block; 4] {
                // SAFETY: both types are 64 bytes of integers.
                unsafe { transmute(vector) }
            }

            #[cfg_attr(not(unoptimised), inline(always))]
            fn splat(self, block: &Block) -> Self::Vector {
                let $block = register(block);
                // SAFETY: the token proves the instructions, and they touch no memory.
                unsafe { [$splat; $count] }
            }

            #[cfg_attr(not(unoptimised), inline(always))]
            fn collect(self, [a, b, c, d]: [&Block; 4]) -> Self::Vector {
                let $parts = [register(a), register(b), register(c), register(d)];
                // SAFETY: the token proves the instructions, and they touch no memory.
                unsafe { $collect }
            }

            #[cfg_attr(not(unoptimised), inline(always))]
            fn shift_halves_left(self, a: Self::Vector, bits: i32) -> Self::Vector {
                each_register!(a => $left(a, _mm_cvtsi32_si128(bits)))
            }

            #[cfg_attr(not(unoptimised), inline(always))]
            fn shift_halves_right(self, a: Self::Vector, bits: i32) -> Self::Vector {
                each_register!(a => $right(a, _mm_cvtsi32_si128(bits)))
            }

            #[cfg_attr(not(unoptimised), inline(always))]
            fn spread_signs(self, a: Self::Vector) -> Self::Vector {
                each_register!(a => $signs::<31>(a))
            }

            #[cfg_attr(not(unoptimised), inline(always))]
            fn clmul<const HALVES: i32>(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
                each_register!(a, b => $clmul::<HALVES>(a, b))
            }

            $(#[cfg_attr(not(unoptimised), inline(always))]
            fn $name(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
                each_register!(a, b => $intrinsic(a, b))
            })*
        }
    };
}

/// Starts to bring a value into the cache.
#[inline(always)]
pub(super) fn prefetch<T>(value: &T) {
    // SAFETY: SSE is part of x86-64, and a prefetch changes nothing.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast()) }
}

#[inline(always)]
fn register(block: &Block) -> __m128i {
    // SAFETY: SSE2 is part of x86-64, and a block is 16 readable bytes.
    unsafe { _mm_loadu_si128(std::ptr::from_ref(block).cast()) }
}

/// Without VAES and VPCLMULQDQ, these take a register half by half. The compiler does not join the
/// halves between two rounds.
macro_rules! by_halves {
    ($($name:ident $(<$constant:ident>)? $intrinsic:ident),*) => {$(
        #[inline]
        #[target_feature(enable = "avx2,aes,pclmulqdq")]
        fn $name$(<const $constant: i32>)?(a: __m256i, b: __m256i) -> __m256i {
            let high = |x| _mm256_extracti128_si256::<1>(x);
            _mm256_set_m128i(
                $intrinsic$(::<$constant>)?(high(a), high(b)),
                $intrinsic$(::<$constant>)?(_mm256_castsi256_si128(a), _mm256_castsi256_si128(b)),
            )
        }
    )*};
}

by_halves! {
    split_round _mm_aesenc_si128, split_last_round _mm_aesenclast_si128,
    split_clmul<HALVES> _mm_clmulepi64_si128
}

/// AVX2, with some way to do AES rounds and carry-less products.
macro_rules! on_avx2 {
    (
        $token:ident, $in_flight:literal in flight, with $($feature:tt),*;
        $round:ident, $last_round:ident, $clmul:ident
    ) => {
        instruction_set! {
            $token: [__m256i; 2], $in_flight in flight,
            for "avx2" | "avx512", with "avx2", $($feature),*;
            splat |block| _mm256_broadcastsi128_si256(block);
            collect |parts| [
                _mm256_set_m128i(parts[1], parts[0]),
                _mm256_set_m128i(parts[3], parts[2]),
            ];
            shifts _mm256_sll_epi64, _mm256_srl_epi64, _mm256_srai_epi32;
            clmul $clmul;
            min_words _mm256_min_epu32,
            xor _mm256_xor_si256, and _mm256_and_si256, add_halves _mm256_add_epi64,
            shuffle _mm256_shuffle_epi8, low_halves _mm256_unpacklo_epi64,
            high_halves _mm256_unpackhi_epi64, round $round, last_round $last_round
        }
    };
}

on_avx2! {
    AesNi, 2 in flight, with "aes", "pclmulqdq";
    split_round, split_last_round, split_clmul
}

on_avx2! {
    Vaes256, 4 in flight, with "vaes", "vpclmulqdq";
    _mm256_aesenc_epi128, _mm256_aesenclast_epi128, _mm256_clmulepi64_epi128
}

instruction_set! {
    Vaes512: [__m512i; 1], 8 in flight,
    for "avx512", with "avx512f", "avx512bw", "avx512vl", "vaes", "vpclmulqdq";
    splat |block| _mm512_broadcast_i32x4(block);
    collect |parts| [_mm512_inserti64x4::<1>(
        _mm512_castsi256_si512(_mm256_set_m128i(parts[1], parts[0])),
        _mm256_set_m128i(parts[3], parts[2]),
    )];
    shifts _mm512_sll_epi64, _mm512_srl_epi64, _mm512_srai_epi32;
    clmul _mm512_clmulepi64_epi128;
    min_words _mm512_min_epu32,
    xor _mm512_xor_si512, and _mm512_and_si512, add_halves _mm512_add_epi64,
    shuffle _mm512_shuffle_epi8, low_halves _mm512_unpacklo_epi64,
    high_halves _mm512_unpackhi_epi64, round _mm512_aesenc_epi128,
    last_round _mm512_aesenclast_epi128
}
