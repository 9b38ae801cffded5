//! Eight fields at a time. Such a group fills `bits` whole bytes, so all groups have one layout.
//!
//! A group is reached through a window of 64 bytes. The last few have no such window, and are left
//! to the portable kernel.

use crate::Backend;
use crate::kernel::simd::{Avx2, Avx512, Bytes, each};

/// A field that starts at bit 7 of a byte must still end within a word.
const WIDEST: usize = 57;

/// Packs the first values, and says how many. May overwrite later bytes.
pub(super) fn pack(backend: Backend, bits: u32, values: &[u64], bytes: &mut [u8]) -> usize {
    // A byte must not hold parts of three fields.
    match (bits as usize, Avx512::new(backend), Avx2::new(backend)) {
        (bits @ 8..=WIDEST, Some(simd), _) => pack_with::<_, 1>(simd, bits, values, bytes),
        (bits @ 8..=WIDEST, _, Some(simd)) => pack_with::<_, 2>(simd, bits, values, bytes),
        _ => 0,
    }
}

/// Unpacks the first values. Says how many, and whether none is above `largest`.
pub(super) fn unpack(
    backend: Backend,
    largest: u64,
    bytes: &[u8],
    values: &mut [u64],
) -> (usize, bool) {
    match (largest >> WIDEST, Avx512::new(backend), Avx2::new(backend)) {
        (0, Some(simd), _) => unpack_with::<_, 1>(simd, largest, bytes, values),
        (0, _, Some(simd)) => unpack_with::<_, 2>(simd, largest, bytes, values),
        _ => (0, true),
    }
}

/// A group is `K` vectors.
fn pack_with<S: Bytes, const K: usize>(
    s: S,
    bits: usize,
    values: &[u64],
    mut bytes: &mut [u8],
) -> usize {
    let layout = BitPlacement::of::<S>(bits);
    s.enable(
        #[inline(always)]
        move || {
            let (pattern, shifts) =
                (s.load_batch::<K>(&layout.join), s.load_batch::<K>(&layout.shifts));
            let kept = each!(s, K, |i| s.sub(s.splat(bits as u64), shifts[i]));
            let mut done = 0;
            for group in values.as_chunks::<8>().0 {
                let Some(window) = bytes.first_chunk_mut() else { break };
                for i in 0..K {
                    let fields = s.load(&group[i * S::LANES..]);
                    // Each lane takes over the bits that the field before has in its first byte.
                    // The first has none, so any field will do for it.
                    let before = match i {
                        0 => s.rotate_lanes(fields),
                        _ => s.load(&group[i * S::LANES - 1..]),
                    };
                    let lanes =
                        s.or(s.shift_left(fields, shifts[i]), s.shift_right(before, kept[i]));
                    s.store_spans(window, starts(bits, i), s.shuffle(lanes, pattern[i]));
                }
                (bytes, done) = (&mut bytes[bits..], done + 8);
            }
            done
        },
    )
}

fn unpack_with<S: Bytes, const K: usize>(
    s: S,
    largest: u64,
    mut bytes: &[u8],
    values: &mut [u64],
) -> (usize, bool) {
    let bits = largest.ilog2() as usize + 1;
    let layout = BitPlacement::of::<S>(bits);
    s.enable(
        #[inline(always)]
        move || {
            let (pattern, shifts) =
                (s.load_batch::<K>(&layout.split), s.load_batch::<K>(&layout.shifts));
            let (mask, largest) = (s.splat((1 << bits) - 1), s.splat(largest));
            let (mut done, mut borrows) = (0, s.splat(0));
            for group in values.as_chunks_mut::<8>().0 {
                let Some(window) = bytes.first_chunk() else { break };
                for i in 0..K {
                    let lanes = s.shuffle(s.load_spans(window, starts(bits, i)), pattern[i]);
                    let fields = s.and(s.shift_right(lanes, shifts[i]), mask);
                    borrows = s.or(borrows, s.sub(largest, fields));
                    s.store(&mut group[i * S::LANES..], fields);
                }
                (bytes, done) = (&bytes[bits..], done + 8);
            }
            let mut lanes = [0; 8];
            s.store(&mut lanes, borrows);
            (done, lanes.iter().fold(0, |any, lane| any | lane) >> 63 == 0)
        },
    )
}

/// The byte of its group where a field starts.
#[inline(always)]
const fn first_byte(bits: usize, field: usize) -> usize {
    (field * bits) >> 3
}

/// Where the spans of a group's vector start, if they hold two fields each.
#[inline(always)]
fn starts(bits: usize, vector: usize) -> [usize; 2] {
    [first_byte(bits, 4 * vector), first_byte(bits, 4 * vector + 2)]
}

/// Shuffle patterns and shifts for the eight lanes of a group.
#[derive(Clone, Copy)]
struct BitPlacement {
    /// Gives each lane the eight bytes from its field's first.
    split: [u64; 8],
    /// Strings together each lane's bytes before the next field's first.
    join: [u64; 8],
    /// The bit of its first byte where each field starts.
    shifts: [u64; 8],
}

impl BitPlacement {
    fn of<S: Bytes>(bits: usize) -> &'static Self {
        let all: &'static [Self; WIDEST] = const { &Self::all(S::SPAN) };
        &all[bits - 1]
    }

    const fn all(span: usize) -> [Self; WIDEST] {
        let mut all = [Self { split: [0; 8], join: [0; 8], shifts: [0; 8] }; WIDEST];
        let mut bits = 1;
        while bits <= WIDEST {
            let mut field = 0;
            while field < 8 {
                all[bits - 1].place(span, bits, field);
                field += 1;
            }
            bits += 1;
        }
        all
    }

    const fn place(&mut self, span: usize, bits: usize, field: usize) {
        let (leader, lane) = (field & !(span - 1), field & (span - 1));
        let offset = first_byte(bits, field) - first_byte(bits, leader);
        self.shifts[field] = (field * bits) as u64 & 7;
        self.split[field] = 0x0706_0504_0302_0100 + offset as u64 * 0x0101_0101_0101_0101;
        let mut byte = 0;
        while first_byte(bits, field) + byte < first_byte(bits, field + 1) {
            let to = 8 * leader + offset + byte;
            self.join[to >> 3] |= ((8 * lane + byte) as u64) << (8 * (to & 7));
            byte += 1;
        }
    }
}
