//! An oblivious key-value store (OKVS): a random band matrix (Bienstock, Patel, Seo and Yeo, 2023).
//!
//! A key selects some of 128 neighbouring cells, whose XOR is its value. If the values are
//! random, so is the whole table, whatever the keys were.

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use aes::{Aes128Enc, Block};
use lattice_core::rand_core::CryptoRng;
use lattice_core::{Backend, SecretVec};

use super::bits::{field, low_bits, pack_fields, padded};
use crate::{Error, HashTable};

const BAND: usize = 128;
/// Keys are hashed this many at a time.
const BATCH: usize = 128;
/// Cells are solved this many at a time.
const GROUP: usize = 8;

/// The public form of a table.
pub(crate) struct Okvs {
    cipher: Aes128Enc,
    cells: usize,
    value_bits: usize,
    /// At most [`BAND`]. Narrower bands fail often enough to be counted.
    pub(crate) band_bits: usize,
}

/// The cells that a key selects: a bit for each, and the first of them.
type Band = [u128; 2];

/// The low 64 bits of every cell, and then the rest if values are wider.
type Planes = Vec<SecretVec<u64>>;

impl Okvs {
    pub(crate) fn cells_for(keys: usize) -> usize {
        (5 * keys).div_ceil(4) + BAND
    }

    pub(crate) fn new(salt: &[u8; 32], cells: usize, value_bits: usize) -> Self {
        Self { cipher: Aes128Enc::new(&padded(salt).into()), cells, value_bits, band_bits: BAND }
    }

    /// Calls `visit` with a batch of keys at a time, as the index of the first and their rows. Keys
    /// are below 2^127.
    #[inline(always)]
    fn each_batch(&self, keys: &[u128], mut visit: impl FnMut(usize, &[Band])) {
        let mut bands = SecretVec::<Band>::zeroed(BATCH);
        let starts = (self.cells - BAND + 1) as u128;
        for (batch, keys) in keys.chunks(BATCH).enumerate() {
            for (band, key) in bands.iter_mut().zip(keys) {
                *band = [key.to_le(), (key | 1 << 127).to_le()];
            }
            let blocks = bytemuck::cast_slice_mut(&mut bands);
            self.cipher.encrypt_blocks(Block::cast_slice_from_core_mut(blocks));
            for [bits, start] in bands.iter_mut() {
                *bits = u128::from_le(*bits) & low_bits(self.band_bits) | 1;
                *start = ((u128::from_le(*start) >> 64) * starts) >> 64;
            }
            visit(batch * BATCH, &bands[..keys.len()]);
        }
    }

    /// The packed table. A key may be repeated with the same value.
    pub(crate) fn encode(
        &self,
        keys: &[u128],
        values: &[u128],
        rng: &mut dyn CryptoRng,
    ) -> Result<Vec<u8>, Error> {
        let pivots = self.eliminate(keys, values)?;
        let planes = Backend::active().vectorise(
            #[inline(always)]
            || self.substitute(&pivots, rng),
        );
        // With one plane, the copy in the high half is cut off.
        let cells = planes[0][..self.cells].iter().zip(planes[planes.len() - 1].iter());
        let cells = cells.map(|(&low, &high)| u128::from(low) | u128::from(high) << 64);
        Ok(pack_fields(cells, self.value_bits))
    }

    /// For each cell, the band and value of the row that begins there, or zeros.
    fn eliminate(&self, keys: &[u128], values: &[u128]) -> Result<SecretVec<[u128; 2]>, Error> {
        let mut pivots = SecretVec::<[u128; 2]>::zeroed(self.cells.next_multiple_of(GROUP));
        let mut solvable = true;
        self.each_batch(keys, |first, rows| {
            let pivots = &mut *pivots;
            // In a loop without branches, the cache misses of the rows' first pivots overlap.
            let touch =
                |&[_, at]: &Band| (pivots[at as usize][0] ^ pivots[at as usize + 2][0]) as u64;
            std::hint::black_box(rows.iter().map(touch).fold(0, u64::wrapping_add));
            for (&row, value) in rows.iter().zip(&values[first..]) {
                solvable &= insert(pivots, row, value & low_bits(self.value_bits));
            }
        });
        if solvable { Ok(pivots) } else { Err(Error::Unlucky(HashTable::Okvs)) }
    }

    #[inline(always)]
    fn substitute(&self, pivots: &[[u128; 2]], rng: &mut dyn CryptoRng) -> Planes {
        let mut planes = Planes::new();
        for shift in (0..self.value_bits).step_by(64) {
            // Free cells stay random. Zeros there would show which cells the keys took.
            let mut plane = SecretVec::<u64>::random(pivots.len() + BAND, rng);
            for (group, pivots) in pivots.as_chunks::<GROUP>().0.iter().enumerate().rev() {
                // A wide read of a cell that was just written would stall, so a group's changes
                // are worked out among themselves before any is made.
                let (cells, mut changes) = (&mut plane[group * GROUP..], [0; GROUP]);
                for (at, &[band, value]) in pivots.iter().enumerate() {
                    changes[at] = (value >> shift) as u64 ^ select(band, &cells[at..]);
                }
                for at in (0..GROUP).rev() {
                    for later in at + 1..GROUP {
                        let is_selected = (pivots[at][0] as u64) >> (later - at) & 1;
                        changes[at] ^= changes[later] & is_selected.wrapping_neg();
                    }
                    cells[at] ^= changes[at];
                }
            }
            planes.push(plane);
        }
        planes
    }

    /// The value of each key in a packed table.
    pub(crate) fn decode(&self, table: &[u8], keys: &[u128]) -> SecretVec<u128> {
        let mut values = SecretVec::zeroed(keys.len());
        for shift in (0..self.value_bits).step_by(64) {
            let cell = |cell| (field(table, self.value_bits, cell) >> shift) as u64;
            let plane: Vec<u64> = (0..self.cells).map(cell).collect();
            Backend::active().vectorise(
                #[inline(always)]
                || {
                    self.each_batch(
                        keys,
                        #[inline(always)]
                        |first, rows| {
                            for (value, &[band, start]) in values[first..].iter_mut().zip(rows) {
                                *value |=
                                    u128::from(select(band, &plane[start as usize..])) << shift;
                            }
                        },
                    );
                },
            );
        }
        values
    }
}

/// Reduces a row until it finds a free cell. One that comes to nothing must have no value left.
#[inline(always)]
fn insert(pivots: &mut [[u128; 2]], [mut band, start]: Band, mut value: u128) -> bool {
    let mut start = start as usize;
    while pivots[start][0] & 1 == 1 {
        band ^= pivots[start][0];
        value ^= pivots[start][1];
        if band == 0 {
            return value == 0;
        }
        start += band.trailing_zeros() as usize;
        band >>= band.trailing_zeros();
    }
    pivots[start] = [band, value];
    true
}

/// The XOR of the cells that a band selects.
#[inline(always)]
fn select(band: u128, cells: &[u64]) -> u64 {
    let (low, high) = cells[..BAND].split_at(64);
    let mut sum = 0;
    for at in 0..64 {
        let mask = |half: u64| u64::from(half & 1 << at != 0).wrapping_neg();
        sum ^= low[at] & mask(band as u64) ^ high[at] & mask((band >> 64) as u64);
    }
    sum
}
