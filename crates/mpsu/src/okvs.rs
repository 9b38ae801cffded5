//! An oblivious key-value store: a random band matrix (Bienstock, Patel, Seo and Yeo, 2023).
//!
//! A key selects some of 128 neighbouring cells, whose XOR is its value. If the values are
//! random, so is the whole table, whatever the keys were.

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use aes::{Aes128Enc, Block};
use lattice_core::Backend;

use crate::Error;
use crate::bits::{field, low_bits, pack_fields, padded};
use crate::secret::Secret;

const BAND: usize = 128;
/// Keys are hashed this many at a time.
const BATCH: usize = 256;

/// The public form of a table.
pub(crate) struct Okvs {
    cipher: Aes128Enc,
    cells: usize,
    value_bits: usize,
    /// Tests narrow the bands, so that failures can be counted.
    pub(crate) band_bits: usize,
}

/// The low 64 bits of every cell, and then the rest if values are wider.
type Planes = Vec<Secret<u64>>;

impl Okvs {
    pub(crate) fn cells_for(keys: usize) -> usize {
        (5 * keys).div_ceil(4) + BAND
    }

    pub(crate) fn new(salt: &[u8; 32], cells: usize, value_bits: usize) -> Self {
        Self { cipher: Aes128Enc::new(&padded(salt).into()), cells, value_bits, band_bits: BAND }
    }

    /// Calls `visit` with the index, first cell and band of each key, which is below 2^127.
    #[inline(always)]
    fn each_row(&self, keys: &[u128], mut visit: impl FnMut(usize, usize, u128)) {
        let mut blocks = Secret::<[u8; 16]>::zeroed(2 * BATCH);
        let starts = (self.cells - BAND + 1) as u128;
        for (batch, keys) in keys.chunks(BATCH).enumerate() {
            for (pair, key) in blocks.as_chunks_mut().0.iter_mut().zip(keys) {
                *pair = [key.to_le_bytes(), (key | 1 << 127).to_le_bytes()];
            }
            self.cipher.encrypt_blocks(Block::cast_slice_from_core_mut(&mut blocks));
            for (index, [band, start]) in blocks.as_chunks().0[..keys.len()].iter().enumerate() {
                let start = ((u128::from_le_bytes(*start) >> 64) * starts) >> 64;
                let band = u128::from_le_bytes(*band) & low_bits(self.band_bits) | 1;
                visit(batch * BATCH + index, start as usize, band);
            }
        }
    }

    /// The packed table. A key may be repeated with the same value.
    pub(crate) fn encode(&self, keys: &[u128], values: &[u128]) -> Result<Vec<u8>, Error> {
        Backend::active().vectorise(
            #[inline(always)]
            || {
                let planes = self.substitute(&self.eliminate(keys, values)?);
                let high = |cell| planes.get(1).map_or(0, |high| u128::from(high[cell]) << 64);
                let cells = (0..self.cells).map(|cell| u128::from(planes[0][cell]) | high(cell));
                Ok(pack_fields(cells, self.value_bits))
            },
        )
    }

    /// For each cell, the band and value of the row that begins there, or zeros.
    #[inline(always)]
    fn eliminate(&self, keys: &[u128], values: &[u128]) -> Result<Secret<[u128; 2]>, Error> {
        let mut pivots = Secret::<[u128; 2]>::zeroed(self.cells);
        let mut solvable = true;
        self.each_row(
            keys,
            #[inline(always)]
            |index, mut cell, mut band| {
                let mut value = values[index] & low_bits(self.value_bits);
                while pivots[cell][0] != 0 {
                    band ^= pivots[cell][0];
                    value ^= pivots[cell][1];
                    if band == 0 {
                        solvable &= value == 0;
                        return;
                    }
                    cell += band.trailing_zeros() as usize;
                    band >>= band.trailing_zeros();
                }
                pivots[cell] = [band, value];
            },
        );
        if solvable { Ok(pivots) } else { Err(Error::Unlucky("a key-value store had no solution")) }
    }

    #[inline(always)]
    fn substitute(&self, pivots: &[[u128; 2]]) -> Planes {
        let mut planes = Planes::new();
        for shift in (0..self.value_bits).step_by(64) {
            // Free cells stay random. Zeros there would show which cells the keys took.
            let mut plane = Secret::<u64>::random(self.cells + BAND);
            for (cell, &[band, value]) in pivots.iter().enumerate().rev() {
                plane[cell] ^= (value >> shift) as u64 ^ select(band, &plane[cell..]);
            }
            planes.push(plane);
        }
        planes
    }

    /// The value of each key in a packed table.
    pub(crate) fn decode(&self, table: &[u8], keys: &[u128]) -> Secret<u128> {
        let mut values = Secret::zeroed(keys.len());
        for shift in (0..self.value_bits).step_by(64) {
            let cell = |cell| (field(table, self.value_bits, cell) >> shift) as u64;
            let plane: Vec<u64> = (0..self.cells).map(cell).collect();
            Backend::active().vectorise(
                #[inline(always)]
                || {
                    self.each_row(
                        keys,
                        #[inline(always)]
                        |index, start, band| {
                            values[index] |= u128::from(select(band, &plane[start..])) << shift;
                        },
                    );
                },
            );
        }
        values
    }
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
