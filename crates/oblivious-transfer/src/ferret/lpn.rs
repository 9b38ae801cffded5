//! The public LPN matrix of a round, drawn a tile of rows at a time.

use crate::Block;
use crate::hash::Domain;
use crate::kernel::Engine;
use crate::kernel::aes::Cipher;
use crate::kernel::clmul::Coefficients;
use crate::kernel::gather::{Positions, ROWS, WEIGHT, WORDS, cut_positions};

/// Room for the positions of one tile.
#[repr(C, align(64))]
pub(super) struct Tile {
    words: [Block; WORDS * ROWS / 4],
    positions: [Block; WEIGHT * ROWS / 4],
    gaps: [Block; ROWS / 4],
}

impl Tile {
    pub(super) fn new() -> Self {
        Self { words: [0; _], positions: [0; _], gaps: [0; _] }
    }
}

/// A matrix with ten entries in each row, at distinct uniform positions.
pub(super) struct Code {
    engine: Engine,
    cipher: Cipher,
    dimension: usize,
}

impl Code {
    pub(super) fn new(round: &Domain, dimension: usize) -> Self {
        let cipher = Cipher::new(round.engine, round.key("latticework ot v1 code"));
        Self { engine: round.engine, cipher, dimension }
    }

    /// The positions of the rows from `number * ROWS`.
    pub(super) fn positions<'a>(&self, number: usize, tile: &'a mut Tile) -> &'a Positions {
        self.words(counter(number, 0), &mut tile.words);
        let Tile { words, positions, gaps } = tile;
        cut_positions(self.engine, words, self.dimension, positions, gaps);
        let gaps: &[u32; ROWS] = bytemuck::cast_ref(gaps);
        let positions: &mut Positions = bytemuck::cast_mut(positions);
        if gaps.contains(&0) {
            for row in (0..ROWS).filter(|&row| gaps[row] == 0) {
                let redrawn = self.redraw(counter(number, 2 + row));
                positions.iter_mut().zip(redrawn).for_each(|(entry, new)| entry[row] = new);
            }
        }
        positions
    }

    /// Their coefficients in GF(2^128), which are zero with probability 2^-128.
    pub(super) fn coefficients(&self, number: usize, out: &mut Coefficients) {
        self.cipher.stream(counter(number, 1), out.as_flattened_mut());
    }

    /// Draws whole rows until one has no position twice.
    fn redraw(&self, mut counter: Block) -> [u32; WEIGHT] {
        loop {
            let mut blocks = [0; WEIGHT.div_ceil(4)];
            self.words(counter, &mut blocks);
            counter += blocks.len() as Block;
            let words: &[u32] = bytemuck::cast_slice(&blocks);
            let row = std::array::from_fn(|k| words[k] & (self.dimension as u32 - 1));
            if (1..WEIGHT).all(|k| !row[..k].contains(&row[k])) {
                return row;
            }
        }
    }

    /// A stream that gives the same 32-bit words in memory on every machine.
    fn words(&self, counter: Block, blocks: &mut [Block]) {
        self.cipher.stream(counter, blocks);
        if cfg!(target_endian = "big") {
            bytemuck::cast_slice_mut::<_, [u32; 4]>(blocks).iter_mut().for_each(|w| w.reverse());
        }
    }
}

fn counter(tile: usize, stream: usize) -> Block {
    (tile as Block) << 96 | (stream as Block) << 64
}
