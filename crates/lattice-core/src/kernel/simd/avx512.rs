use std::arch::asm;
use std::arch::x86_64::{_mm512_castpd_si512 as bits, _mm512_castsi512_pd as doubles, *};
use std::hint::black_box;
use std::mem::MaybeUninit;

use super::Simd;
use crate::backend::{Backend, Isa};

#[derive(Clone, Copy)]
pub(in crate::kernel) struct Avx512(());

impl Avx512 {
    pub(in crate::kernel) fn new(backend: Backend) -> Option<Self> {
        (backend.isa() >= Isa::Avx512).then_some(Self(()))
    }

    operations! {
        pub(in crate::kernel) fn and(a, b) = _mm512_and_si512(a, b);
        pub(in crate::kernel) fn shift_right(a, counts) = _mm512_srlv_epi64(a, counts);
        /// Adds to `sum` the low half of the product of the low 52 bits of `a` and `b`.
        pub(in crate::kernel) fn add_low_52(sum, a, b) = _mm512_madd52lo_epu64(sum, a, b);
        /// The same with the high half.
        pub(in crate::kernel) fn add_high_52(sum, a, b) = _mm512_madd52hi_epu64(sum, a, b);
    }

    #[inline(always)]
    fn deal_quarters<const FIRST: i32, const SECOND: i32>(
        self,
        [a, b]: [__m512i; 2],
    ) -> [__m512i; 2] {
        // SAFETY: the token proves AVX-512F.
        unsafe { [_mm512_shuffle_i64x2::<FIRST>(a, b), _mm512_shuffle_i64x2::<SECOND>(a, b)] }
    }

    #[inline(always)]
    fn swap_words(self, [a, b]: [__m512i; 2]) -> [__m512i; 2] {
        // SAFETY: the token proves AVX-512F.
        unsafe { [_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b)] }
    }

    #[inline(always)]
    fn pick(self, [a, b]: [__m512i; 2], lanes: [u64; 8]) -> __m512i {
        // SAFETY: the token proves AVX-512F.
        unsafe { _mm512_permutex2var_epi64(a, self.load(&lanes), b) }
    }
}

impl Simd for Avx512 {
    type Vector = __m512i;
    const LOG_LANES: usize = 3;

    #[inline(always)]
    fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,fma,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
        #[target_feature(enable = "avx512ifma,avx512vbmi,avx512vnni,avx512bitalg")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            // An aligned local aligns the frame, so that no spilled vector straddles two lines.
            black_box(&mut MaybeUninit::<__m512i>::uninit());
            work()
        }
        // SAFETY: the token proves these features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn load(self, words: &[u64]) -> __m512i {
        // SAFETY: the token proves AVX-512F, and the slice has the 64 bytes that are read.
        unsafe { _mm512_loadu_si512(words[..8].as_ptr().cast()) }
    }

    #[inline(always)]
    fn load_evens_twice(self, words: &[u64]) -> __m512i {
        // The load unit does this for free, but the compiler would make a shuffle of it.
        #[inline]
        #[target_feature(enable = "avx512f")]
        fn duplicate(words: &[u64; 8]) -> __m512i {
            let vector;
            // SAFETY: the instruction reads the 64 bytes of `words`, and nothing else.
            unsafe {
                asm!("vmovddup {}, [{}]", out(zmm_reg) vector, in(reg) words, options(pure, readonly, nostack, preserves_flags));
            }
            vector
        }
        // SAFETY: the token proves AVX-512F.
        unsafe { duplicate(words.first_chunk().expect("a vector's worth of words")) }
    }

    #[inline(always)]
    fn store(self, words: &mut [u64], vector: __m512i) {
        // SAFETY: the token proves AVX-512F, and the slice has the 64 bytes that are written.
        unsafe { _mm512_storeu_si512(words[..8].as_mut_ptr().cast(), vector) }
    }

    #[inline(always)]
    fn splat(self, word: u64) -> __m512i {
        // SAFETY: the token proves AVX-512F.
        unsafe { _mm512_set1_epi64(word as i64) }
    }

    operations! {
        fn add(a, b) = _mm512_add_epi64(a, b);
        fn sub(a, b) = _mm512_sub_epi64(a, b);
        fn xor(a, b) = _mm512_xor_si512(a, b);
        fn high_half(a) = _mm512_srli_epi64::<32>(a);
        fn low_half(a) = _mm512_and_si512(a, _mm512_set1_epi64(0xffff_ffff));
        fn mul_halves(a, b) = _mm512_mul_epu32(a, b);
        fn mul_low(a, b) = _mm512_mullo_epi64(a, b);
        fn by_sign(sign, negative, positive) =
            _mm512_mask_blend_epi64(_mm512_movepi64_mask(sign), positive, negative);
        fn subtract_if_reached(x, bound) = _mm512_min_epu64(x, _mm512_sub_epi64(x, bound));

        fn fadd(a, b) = bits(_mm512_add_pd(doubles(a), doubles(b)));
        fn fsub(a, b) = bits(_mm512_sub_pd(doubles(a), doubles(b)));
        fn fmul(a, b) = bits(_mm512_mul_pd(doubles(a), doubles(b)));
        fn fround(a) = bits(_mm512_roundscale_pd::<_MM_FROUND_NO_EXC>(doubles(a)));
        fn fmadd(a, b, c) = bits(_mm512_fmadd_pd(doubles(a), doubles(b), doubles(c)));
        fn fmsub(a, b, c) = bits(_mm512_fmsub_pd(doubles(a), doubles(b), doubles(c)));
        fn fnmadd(a, b, c) = bits(_mm512_fnmadd_pd(doubles(a), doubles(b), doubles(c)));
    }

    // Shuffles with an immediate pattern are cheaper than those with an index vector, so each
    // direction has only one of the latter.
    #[inline(always)]
    fn regroup(self, step: usize, pair: [__m512i; 2]) -> [__m512i; 2] {
        match step {
            1 => self.deal_quarters::<0x44, 0xee>(pair),
            2 => self.deal_quarters::<0x88, 0xdd>(pair),
            3 => self.swap_words(pair),
            _ => [
                self.pick(pair, [0, 8, 1, 9, 4, 12, 5, 13]),
                self.pick(pair, [2, 10, 3, 11, 6, 14, 7, 15]),
            ],
        }
    }

    #[inline(always)]
    fn ungroup(self, step: usize, pair: [__m512i; 2]) -> [__m512i; 2] {
        match step {
            1 | 2 => self.deal_quarters::<0x88, 0xdd>(pair),
            3 => self.swap_words(pair),
            _ => [
                self.pick(pair, [0, 2, 4, 6, 8, 10, 12, 14]),
                self.pick(pair, [1, 3, 5, 7, 9, 11, 13, 15]),
            ],
        }
    }
}
