//! Moving bytes and bits within vectors.

use std::arch::x86_64::*;

use super::{Avx2, Avx512, Simd};

/// A vector is made of spans, and a shuffle moves bytes only within each.
pub(in crate::kernel) trait Bytes: Simd {
    /// The lanes in a span.
    const SPAN: usize;

    /// Reads each span from its own start, which is at most `64 - 8 * SPAN`.
    fn load_spans(self, window: &[u8; 64], starts: [usize; 2]) -> Self::Vector;
    /// Writes the spans in order, so a later one may overwrite the end of an earlier one.
    fn store_spans(self, window: &mut [u8; 64], starts: [usize; 2], vector: Self::Vector);

    /// Byte `i` of each span becomes the byte of that span that `pattern[i]` names.
    fn shuffle(self, vector: Self::Vector, pattern: Self::Vector) -> Self::Vector;
    /// Moves each lane to the next, and the last to the first.
    fn rotate_lanes(self, vector: Self::Vector) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn shift_left(self, a: Self::Vector, counts: Self::Vector) -> Self::Vector;
    fn shift_right(self, a: Self::Vector, counts: Self::Vector) -> Self::Vector;
}

impl Bytes for Avx2 {
    const SPAN: usize = 2;

    #[inline(always)]
    fn load_spans(self, window: &[u8; 64], [low, high]: [usize; 2]) -> __m256i {
        let (low, high) = (&window[low.min(48)..][..16], &window[high.min(48)..][..16]);
        // SAFETY: the token proves AVX2, and each slice has the 16 bytes that are read.
        unsafe { _mm256_loadu2_m128i(high.as_ptr().cast(), low.as_ptr().cast()) }
    }

    #[inline(always)]
    fn store_spans(self, window: &mut [u8; 64], [low, high]: [usize; 2], vector: __m256i) {
        // SAFETY: the token proves AVX2, and each slice has the 16 bytes that are written.
        unsafe {
            let low = window[low.min(48)..][..16].as_mut_ptr();
            _mm_storeu_si128(low.cast(), _mm256_castsi256_si128(vector));
            let high = window[high.min(48)..][..16].as_mut_ptr();
            _mm_storeu_si128(high.cast(), _mm256_extracti128_si256::<1>(vector));
        }
    }

    operations! {
        fn shuffle(vector, pattern) = _mm256_shuffle_epi8(vector, pattern);
        fn rotate_lanes(vector) = _mm256_permute4x64_epi64::<0b10_01_00_11>(vector);
        fn and(a, b) = _mm256_and_si256(a, b);
        fn or(a, b) = _mm256_or_si256(a, b);
        fn shift_left(a, counts) = _mm256_sllv_epi64(a, counts);
        fn shift_right(a, counts) = _mm256_srlv_epi64(a, counts);
    }
}

impl Bytes for Avx512 {
    const SPAN: usize = 8;

    #[inline(always)]
    fn load_spans(self, window: &[u8; 64], _: [usize; 2]) -> __m512i {
        // SAFETY: the token proves AVX-512F, and the window has the 64 bytes that are read.
        unsafe { _mm512_loadu_si512(window.as_ptr().cast()) }
    }

    #[inline(always)]
    fn store_spans(self, window: &mut [u8; 64], _: [usize; 2], vector: __m512i) {
        // SAFETY: the token proves AVX-512F, and the window has the 64 bytes that are written.
        unsafe { _mm512_storeu_si512(window.as_mut_ptr().cast(), vector) }
    }

    operations! {
        fn shuffle(vector, pattern) = _mm512_permutexvar_epi8(pattern, vector);
        fn rotate_lanes(vector) = _mm512_alignr_epi64::<7>(vector, vector);
        fn and(a, b) = _mm512_and_si512(a, b);
        fn or(a, b) = _mm512_or_si512(a, b);
        fn shift_left(a, counts) = _mm512_sllv_epi64(a, counts);
        fn shift_right(a, counts) = _mm512_srlv_epi64(a, counts);
    }
}
