//! Sixteen messages, one in each 32-bit lane of AVX-512.

use std::arch::x86_64::{
    _mm512_add_epi32 as add, _mm512_ror_epi32 as rotate, _mm512_srli_epi32 as shift,
    _mm512_ternarylogic_epi32 as logic, *,
};
use std::array::from_fn;

use super::streams::{INITIAL, MessageBlock, ROUND_CONSTANTS, Streams};
use crate::kernel::simd::Avx512;

const LANES: usize = 16;
/// Truth tables of three inputs.
const PARITY: i32 = 0x96;
const CHOICE: i32 = 0xca;
const MAJORITY: i32 = 0xe8;

impl Streams<LANES> for Avx512 {
    const FEWEST: usize = 8;

    fn compress(self, parts: [[&[MessageBlock]; LANES]; 3]) -> [[u32; 8]; LANES] {
        let mut state = INITIAL.map(|word| [word; LANES]);
        for blocks in &parts {
            // SAFETY: the token proves AVX-512F and BW.
            unsafe { compress(&mut state, blocks) };
        }
        from_fn(|lane| state.map(|words| words[lane]))
    }
}

#[target_feature(enable = "avx512f,avx512bw")]
fn compress(state: &mut [[u32; LANES]; 8], blocks: &[&[MessageBlock]; LANES]) {
    let mut sums: [__m512i; 8] = bytemuck::cast(*state);
    for index in 0..blocks[0].len() {
        let (mut words, mut working) = (words_of(blocks, index), sums);
        for (quarter, constants) in ROUND_CONSTANTS.as_chunks::<16>().0.iter().enumerate() {
            // Written out, so that the words stay in registers.
            macro_rules! rounds {
                ($($i:literal)*) => {
                    $(working = round(working, add(words[$i], _mm512_set1_epi32(constants[$i] as i32)));)*
                    if quarter < 3 {
                        $(words[$i] = next_word(words[$i], words[($i + 1) & 15], words[($i + 9) & 15], words[($i + 14) & 15]);)*
                    }
                };
            }
            rounds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        }
        for (sum, word) in sums.iter_mut().zip(working) {
            *sum = add(*sum, word);
        }
    }
    *state = bytemuck::cast(sums);
}

/// Vector `i` holds word `i` of this block of every message.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn words_of(blocks: &[&[MessageBlock]; LANES], index: usize) -> [__m512i; 16] {
    let big_endian = _mm512_set4_epi32(0x0c0d_0e0f, 0x0809_0a0b, 0x0405_0607, 0x0001_0203);
    let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    let high = add(low, _mm512_set1_epi32(8));
    let mut rows = [low; 16];
    for (row, blocks) in rows.iter_mut().zip(blocks) {
        *row = _mm512_shuffle_epi8(bytemuck::cast(blocks[index]), big_endian);
    }
    // Each pass rotates the eight bits of a word's position by one, so four swap row and column.
    for _ in 0..4 {
        let old = rows;
        for i in 0..8 {
            rows[2 * i] = _mm512_permutex2var_epi32(old[i], low, old[i + 8]);
            rows[2 * i + 1] = _mm512_permutex2var_epi32(old[i], high, old[i + 8]);
        }
    }
    rows
}

#[inline]
#[target_feature(enable = "avx512f")]
fn round([a, b, c, d, e, f, g, h]: [__m512i; 8], input: __m512i) -> [__m512i; 8] {
    let mixed_e = logic::<PARITY>(rotate::<6>(e), rotate::<11>(e), rotate::<25>(e));
    let mixed_a = logic::<PARITY>(rotate::<2>(a), rotate::<13>(a), rotate::<22>(a));
    let first = add(add(add(h, input), logic::<CHOICE>(e, f, g)), mixed_e);
    [add(first, add(mixed_a, logic::<MAJORITY>(a, b, c))), a, b, c, add(d, first), e, f, g]
}

/// From the words 16, 15, 7 and 2 places back.
#[inline]
#[target_feature(enable = "avx512f")]
fn next_word(oldest: __m512i, x: __m512i, middle: __m512i, y: __m512i) -> __m512i {
    let mixed_x = logic::<PARITY>(rotate::<7>(x), rotate::<18>(x), shift::<3>(x));
    let mixed_y = logic::<PARITY>(rotate::<17>(y), rotate::<19>(y), shift::<10>(y));
    add(add(add(oldest, mixed_x), middle), mixed_y)
}
