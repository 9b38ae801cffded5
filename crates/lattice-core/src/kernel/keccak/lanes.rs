//! What Keccak needs of an instruction set, beyond [`Simd`].

use std::arch::x86_64::*;

use crate::kernel::simd::{Avx2, Avx512, Simd, operations};

/// An instruction set with `N` lanes.
pub(super) trait Lanes<const N: usize>: Simd {
    /// The first `8 * N` bytes. Panics if there are fewer.
    fn load_bytes(self, bytes: &[u8]) -> Self::Vector;
    /// Overwrites the first `8 * N` bytes. Panics if there are fewer.
    fn store_bytes(self, bytes: &mut [u8], vector: Self::Vector);
    fn transpose(self, rows: [Self::Vector; N]) -> [Self::Vector; N];
    /// Rotates left. The count must be a constant once this is inlined.
    fn rotate(self, a: Self::Vector, bits: u64) -> Self::Vector;
    /// `a ^ (b ^ c)`
    fn xor3(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// `a ^ (!b & c)`
    fn chi(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
}

impl Lanes<4> for Avx2 {
    #[inline(always)]
    fn load_bytes(self, bytes: &[u8]) -> __m256i {
        // SAFETY: the token proves AVX2, and the slice has the 32 bytes that are read.
        unsafe { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store_bytes(self, bytes: &mut [u8], vector: __m256i) {
        // SAFETY: the token proves AVX2, and the slice has the 32 bytes that are written.
        unsafe { _mm256_storeu_si256(bytes[..32].as_mut_ptr().cast(), vector) }
    }

    #[inline(always)]
    fn transpose(self, [a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
        // SAFETY: the token proves AVX2.
        unsafe {
            let even = [_mm256_unpacklo_epi64(a, b), _mm256_unpacklo_epi64(c, d)];
            let odd = [_mm256_unpackhi_epi64(a, b), _mm256_unpackhi_epi64(c, d)];
            [
                _mm256_permute2x128_si256::<0x20>(even[0], even[1]),
                _mm256_permute2x128_si256::<0x20>(odd[0], odd[1]),
                _mm256_permute2x128_si256::<0x31>(even[0], even[1]),
                _mm256_permute2x128_si256::<0x31>(odd[0], odd[1]),
            ]
        }
    }

    #[inline(always)]
    fn rotate(self, a: __m256i, bits: u64) -> __m256i {
        let (left, right) = (self.splat(bits), self.splat(64 - bits));
        // SAFETY: the token proves AVX2.
        unsafe { _mm256_or_si256(_mm256_sllv_epi64(a, left), _mm256_srlv_epi64(a, right)) }
    }

    operations! {
        fn xor3(a, b, c) = _mm256_xor_si256(a, _mm256_xor_si256(b, c));
        fn chi(a, b, c) = _mm256_xor_si256(a, _mm256_andnot_si256(b, c));
    }
}

impl Lanes<8> for Avx512 {
    #[inline(always)]
    fn load_bytes(self, bytes: &[u8]) -> __m512i {
        // SAFETY: the token proves AVX-512F, and the slice has the 64 bytes that are read.
        unsafe { _mm512_loadu_si512(bytes[..64].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store_bytes(self, bytes: &mut [u8], vector: __m512i) {
        // SAFETY: the token proves AVX-512F, and the slice has the 64 bytes that are written.
        unsafe { _mm512_storeu_si512(bytes[..64].as_mut_ptr().cast(), vector) }
    }

    // Each pass rotates the six bits of a word's position by one, so three swap row and column.
    #[inline(always)]
    fn transpose(self, mut rows: [__m512i; 8]) -> [__m512i; 8] {
        let low = self.load(&[0, 8, 1, 9, 2, 10, 3, 11]);
        let high = self.load(&[4, 12, 5, 13, 6, 14, 7, 15]);
        for _ in 0..3 {
            let old = rows;
            for i in 0..4 {
                // SAFETY: the token proves AVX-512F.
                unsafe {
                    rows[2 * i] = _mm512_permutex2var_epi64(old[i], low, old[i + 4]);
                    rows[2 * i + 1] = _mm512_permutex2var_epi64(old[i], high, old[i + 4]);
                }
            }
        }
        rows
    }

    #[inline(always)]
    fn rotate(self, a: __m512i, bits: u64) -> __m512i {
        // SAFETY: the token proves AVX-512F.
        unsafe { _mm512_rolv_epi64(a, self.splat(bits)) }
    }

    operations! {
        fn xor3(a, b, c) = _mm512_ternarylogic_epi64::<0x96>(a, b, c);
        fn chi(a, b, c) = _mm512_ternarylogic_epi64::<0xd2>(a, b, c);
    }
}
