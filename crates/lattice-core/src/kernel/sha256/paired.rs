//! Two messages on the SHA extension, each filling the other's waits.

use std::arch::x86_64::*;

use super::streams::{INITIAL, MessageBlock, ROUND_CONSTANTS, Streams};
use crate::Backend;

/// The instructions keep a state as the words `f e b a` and `h g d c`, from the lowest lane up.
const PLACES: [usize; 8] = [3, 2, 7, 6, 1, 0, 5, 4];

/// A value of the type proves that the CPU has the extension, which no back end implies.
#[derive(Clone, Copy)]
pub(super) struct ShaNi(());

impl ShaNi {
    pub(super) fn new(backend: Backend) -> Option<Self> {
        (backend != Backend::PORTABLE && is_x86_feature_detected!("sha")).then_some(Self(()))
    }
}

impl Streams<2> for ShaNi {
    const FEWEST: usize = 2;

    fn compress(self, parts: [[&[MessageBlock]; 2]; 3]) -> [[u32; 8]; 2] {
        let mut states = [[0; 8]; 2];
        for (place, word) in PLACES.into_iter().zip(INITIAL) {
            states.iter_mut().for_each(|state| state[place] = word);
        }
        for blocks in parts {
            // SAFETY: the token proves the extension, and AVX2, which includes SSSE3.
            unsafe { compress(&mut states, blocks) };
        }
        states.map(|state| PLACES.map(|place| state[place]))
    }
}

#[target_feature(enable = "sha,ssse3")]
fn compress(states: &mut [[u32; 8]; 2], [first, second]: [&[MessageBlock]; 2]) {
    let big_endian = _mm_set_epi32(0x0c0d_0e0f, 0x0809_0a0b, 0x0405_0607, 0x0001_0203);
    let constants: [__m128i; 16] = bytemuck::cast(ROUND_CONSTANTS);
    let mut sums: [[__m128i; 2]; 2] = bytemuck::cast(*states);
    for (first, second) in first.iter().zip(second) {
        let (mut words, mut working): ([[__m128i; 4]; 2], _) =
            (bytemuck::cast([*first, *second]), sums);
        for four in words.as_flattened_mut() {
            *four = _mm_shuffle_epi8(*four, big_endian);
        }
        // Written out, so that the words stay in registers.
        macro_rules! four_rounds {
            ($($i:literal)*) => {$(
                for ([upper, lower], words) in working.iter_mut().zip(&mut words) {
                    let input = _mm_add_epi32(words[0], constants[$i]);
                    *lower = _mm_sha256rnds2_epu32(*lower, *upper, input);
                    *upper = _mm_sha256rnds2_epu32(*upper, *lower, _mm_shuffle_epi32::<0x0e>(input));
                    *words = advance(*words);
                }
            )*};
        }
        four_rounds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        for (sum, half) in sums.as_flattened_mut().iter_mut().zip(working.as_flattened()) {
            *sum = _mm_add_epi32(*sum, *half);
        }
    }
    *states = bytemuck::cast(sums);
}

/// Moves a window of sixteen words on by four.
#[inline]
#[target_feature(enable = "sha,ssse3")]
fn advance([a, b, c, d]: [__m128i; 4]) -> [__m128i; 4] {
    let partial = _mm_add_epi32(_mm_sha256msg1_epu32(a, b), _mm_alignr_epi8::<4>(d, c));
    [b, c, d, _mm_sha256msg2_epu32(partial, d)]
}
