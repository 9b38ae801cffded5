use std::arch::x86_64::{
    _mm256_castpd_si256 as bits, _mm256_castsi256_pd as doubles,
    _mm256_permute2x128_si256 as halves, *,
};

use super::Simd;
use crate::backend::{Backend, Isa};

#[derive(Clone, Copy)]
pub(in crate::kernel) struct Avx2(());

impl Avx2 {
    pub(in crate::kernel) fn new(backend: Backend) -> Option<Self> {
        (backend.isa() >= Isa::Avx2).then_some(Self(()))
    }

    #[inline(always)]
    fn swap_halves(self, [a, b]: [__m256i; 2]) -> [__m256i; 2] {
        // SAFETY: the token proves AVX2.
        unsafe { [halves::<0x20>(a, b), halves::<0x31>(a, b)] }
    }

    #[inline(always)]
    fn swap_words(self, [a, b]: [__m256i; 2]) -> [__m256i; 2] {
        // SAFETY: the token proves AVX2.
        unsafe { [_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)] }
    }
}

impl Simd for Avx2 {
    type Vector = __m256i;
    const LOG_LANES: usize = 2;

    #[inline(always)]
    fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,fma,bmi2,popcnt")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the token proves these features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn load(self, words: &[u64]) -> __m256i {
        // SAFETY: the token proves AVX2, and the slice has the 32 bytes that are read.
        unsafe { _mm256_loadu_si256(words[..4].as_ptr().cast()) }
    }

    #[inline(always)]
    fn load_evens_twice(self, words: &[u64]) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe { bits(_mm256_movedup_pd(doubles(self.load(words)))) }
    }

    #[inline(always)]
    fn store(self, words: &mut [u64], vector: __m256i) {
        // SAFETY: the token proves AVX2, and the slice has the 32 bytes that are written.
        unsafe { _mm256_storeu_si256(words[..4].as_mut_ptr().cast(), vector) }
    }

    #[inline(always)]
    fn splat(self, word: u64) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe { _mm256_set1_epi64x(word as i64) }
    }

    operations! {
        fn add(a, b) = _mm256_add_epi64(a, b);
        fn sub(a, b) = _mm256_sub_epi64(a, b);
        fn xor(a, b) = _mm256_xor_si256(a, b);
        fn high_half(a) = _mm256_srli_epi64::<32>(a);
        fn low_half(a) = _mm256_and_si256(a, _mm256_set1_epi64x(0xffff_ffff));
        fn mul_halves(a, b) = _mm256_mul_epu32(a, b);
        fn mul_low(a, b) = {
            let crossed = _mm256_mullo_epi32(a, _mm256_shuffle_epi32::<0b10_11_00_01>(b));
            let middle = _mm256_add_epi64(crossed, _mm256_srli_epi64::<32>(crossed));
            _mm256_add_epi64(_mm256_mul_epu32(a, b), _mm256_slli_epi64::<32>(middle))
        };
        fn by_sign(sign, negative, positive) =
            bits(_mm256_blendv_pd(doubles(positive), doubles(negative), doubles(sign)));

        fn fadd(a, b) = bits(_mm256_add_pd(doubles(a), doubles(b)));
        fn fsub(a, b) = bits(_mm256_sub_pd(doubles(a), doubles(b)));
        fn fmul(a, b) = bits(_mm256_mul_pd(doubles(a), doubles(b)));
        fn fround(a) = bits(_mm256_round_pd::<_MM_FROUND_NO_EXC>(doubles(a)));
        fn fmadd(a, b, c) = bits(_mm256_fmadd_pd(doubles(a), doubles(b), doubles(c)));
        fn fmsub(a, b, c) = bits(_mm256_fmsub_pd(doubles(a), doubles(b), doubles(c)));
        fn fnmadd(a, b, c) = bits(_mm256_fnmadd_pd(doubles(a), doubles(b), doubles(c)));
    }

    // The arrangements are 0123|4567, 0145|2367 and 0246|1357.
    #[inline(always)]
    fn regroup(self, step: usize, pair: [__m256i; 2]) -> [__m256i; 2] {
        match step {
            1 => self.swap_halves(pair),
            2 => self.swap_words(pair),
            _ => self.swap_halves(self.swap_words(pair)),
        }
    }

    #[inline(always)]
    fn ungroup(self, step: usize, pair: [__m256i; 2]) -> [__m256i; 2] {
        match step {
            1 => self.swap_halves(pair),
            2 => self.swap_words(pair),
            _ => self.swap_words(self.swap_halves(pair)),
        }
    }
}
