//! [Winograd's product](super::winograd) on `vpmaddwd`, in tiles of 16 rows by 3 vectors.
//!
//! It has as many instructions as the direct product, but only a quarter of them multiply.

use std::arch::x86_64::*;

use super::runs;
use super::strips::{Kernel, STRIP_ROWS, Tile};
use crate::kernel::simd::Avx2;

impl Kernel for Avx2 {
    const ROWS: usize = STRIP_ROWS;
    const VECTORS: usize = 3;

    fn run<const V: usize>(self, tile: Tile<'_>) {
        // SAFETY: the token proves AVX2.
        unsafe { run::<V>(tile) }
    }
}

#[target_feature(enable = "avx2")]
fn run<const V: usize>(tile: Tile<'_>) {
    let steps = tile.steps >> 1;
    let vectors = runs::<[i32; 2], V>(tile.vectors.as_chunks().0, steps);
    let mut totals = [[_mm256_setzero_si256(); 2]; V];
    for (step, lines) in tile.panel.as_chunks::<2>().0[..steps].iter().enumerate() {
        let [a, b]: [[__m256i; 2]; 2] = bytemuck::cast(*lines);
        for (total, vector) in totals.iter_mut().zip(vectors) {
            let (x, y) = (_mm256_set1_epi32(vector[step][0]), _mm256_set1_epi32(vector[step][1]));
            for (half, total) in total.iter_mut().enumerate() {
                let (left, right) = (_mm256_add_epi16(a[half], y), _mm256_add_epi16(b[half], x));
                *total = _mm256_add_epi32(*total, _mm256_madd_epi16(left, right));
            }
        }
    }
    let low = _mm256_set1_epi32(0xFFFF);
    for (index, [top, bottom]) in totals.into_iter().enumerate() {
        let packed = _mm256_packus_epi32(_mm256_and_si256(top, low), _mm256_and_si256(bottom, low));
        let ordered = _mm256_permute4x64_epi64::<0b11_01_10_00>(packed);
        let sums = &mut tile.sums[index * tile.stride..].as_chunks_mut::<STRIP_ROWS>().0[0];
        *sums = bytemuck::cast(_mm256_add_epi16(bytemuck::cast(*sums), ordered));
    }
}
