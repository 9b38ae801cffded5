//! Two kernels on `vpdpwssd`: the direct product, and [Winograd's](super::winograd), which pays
//! only where adders would otherwise stand idle.

use std::arch::x86_64::*;
use std::sync::LazyLock;

use super::strips::{Kernel, Line, STRIP_ROWS, Tile};
use super::{Matrix, runs};
use crate::kernel::simd::Avx512;

/// AMD's cores have four vector pipes, of which two multiply. Intel's servers have two, and both do.
static HAS_IDLE_ADDERS: LazyLock<bool> = LazyLock::new(|| {
    let vendor = __cpuid(0);
    [vendor.ebx, vendor.edx, vendor.ecx].map(u32::to_le_bytes).as_flattened() == b"AuthenticAMD"
});

pub(super) fn multiply_add(simd: Avx512, matrix: &Matrix, vectors: &[i16], sums: &mut [i16]) {
    if *HAS_IDLE_ADDERS {
        super::winograd::multiply_add(Winograd(simd), matrix, vectors, sums);
    } else {
        Direct(simd).run_tiles(matrix, vectors, sums);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Direct(pub(super) Avx512);

impl Kernel for Direct {
    const ROWS: usize = 4 * STRIP_ROWS;
    const VECTORS: usize = 6;

    fn run<const V: usize>(self, tile: Tile<'_>) {
        // SAFETY: the token proves AVX-512F, BW and VNNI.
        unsafe { direct::<4, V>(tile) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Winograd(pub(super) Avx512);

impl Kernel for Winograd {
    const ROWS: usize = 2 * STRIP_ROWS;
    const VECTORS: usize = 6;

    fn run<const V: usize>(self, tile: Tile<'_>) {
        // SAFETY: the token proves AVX-512F, BW and VNNI.
        unsafe { winograd::<2, V>(tile) }
    }
}

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
fn direct<const STRIPS: usize, const V: usize>(tile: Tile<'_>) {
    let strips = runs::<_, STRIPS>(tile.panel, tile.steps);
    let vectors = runs::<_, V>(tile.vectors, tile.steps);
    let mut totals = [[_mm512_setzero_si512(); STRIPS]; V];
    for step in 0..tile.steps {
        for (total, vector) in totals.iter_mut().zip(vectors) {
            let x = _mm512_set1_epi32(vector[step]);
            for (total, strip) in total.iter_mut().zip(strips) {
                *total = _mm512_dpwssd_epi32(*total, load(&strip[step]), x);
            }
        }
    }
    add_totals(totals, tile);
}

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
fn winograd<const STRIPS: usize, const V: usize>(tile: Tile<'_>) {
    let steps = tile.steps >> 1;
    let strips = runs::<[Line; 2], STRIPS>(tile.panel.as_chunks().0, steps);
    let vectors = runs::<[i32; 2], V>(tile.vectors.as_chunks().0, steps);
    let mut totals = [[_mm512_setzero_si512(); STRIPS]; V];
    for step in 0..steps {
        for (total, vector) in totals.iter_mut().zip(vectors) {
            let (x, y) = (_mm512_set1_epi32(vector[step][0]), _mm512_set1_epi32(vector[step][1]));
            for (total, strip) in total.iter_mut().zip(strips) {
                let [a, b] = &strip[step];
                let (left, right) = (_mm512_add_epi16(load(a), y), _mm512_add_epi16(load(b), x));
                *total = _mm512_dpwssd_epi32(*total, left, right);
            }
        }
    }
    add_totals(totals, tile);
}

#[inline]
#[target_feature(enable = "avx512f")]
fn add_totals<const STRIPS: usize, const V: usize>(totals: [[__m512i; STRIPS]; V], tile: Tile<'_>) {
    for (index, total) in totals.into_iter().enumerate() {
        let sums = &mut tile.sums[index * tile.stride..].as_chunks_mut::<STRIP_ROWS>().0[..STRIPS];
        for (sums, total) in sums.iter_mut().zip(total) {
            let narrow = _mm512_cvtepi32_epi16(total);
            *sums = bytemuck::cast(_mm256_add_epi16(bytemuck::cast(*sums), narrow));
        }
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn load(line: &Line) -> __m512i {
    // SAFETY: a line has the 64 bytes that are read.
    unsafe { _mm512_loadu_si512(line.as_ptr().cast()) }
}
