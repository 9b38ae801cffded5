//! Batches of vector oblivious linear evaluations (VOLE) over GF(2^128).

use std::iter;
use std::ops::Range;

use lattice_core::SecretVec;
use zeroize::Zeroizing;

use crate::Block;
use crate::hash::Hasher;
use crate::kernel::clmul;

/// The sender's half of some VOLEs: Δ, and a key K for each.
///
/// With its hash, each VOLE is a pseudorandom function that the sender can evaluate anywhere and
/// the receiver only at its scalar. Each VOLE must serve one purpose, also after it was stored:
/// the [`Message`](lattice_wire::Message) encoding is a secret, and it holds Δ.
#[doc(alias("VOLE", "OPRF"))]
pub struct SenderVoles {
    pub(crate) voles: Voles,
    pub(crate) delta: Zeroizing<Block>,
}

/// The receiver's half of some VOLEs: for each, a random scalar r and A = K ⊕ r·Δ.
///
/// Its encoding is a secret too.
pub struct ReceiverVoles {
    pub(crate) voles: Voles,
}

impl SenderVoles {
    /// The number of low bits in which the scalars are uniform. The others are zero.
    pub fn scalar_bits(&self) -> usize {
        self.voles.bits
    }

    /// Δ, which all batches of one sender share.
    pub fn delta(&self) -> Block {
        *self.delta
    }

    /// Every K.
    pub fn keys(&self) -> &[Block] {
        &self.voles.columns.blocks
    }

    /// Sets `out[i]` to the hash of K ⊕ `points[i]`·Δ, for the VOLE at `positions[i]`.
    ///
    /// At that VOLE's scalar, this is its entry in [`ReceiverVoles::hashes`]. Positions may repeat
    /// and come in any order. Memory addresses depend on them, but not on the points.
    ///
    /// # Panics
    /// If the slices differ in length, or a position is past the end.
    pub fn hash_at(&self, positions: &[u32], points: &[Block], out: &mut [Block]) {
        assert!(positions.len() == out.len() && points.len() == out.len(), "the lengths differ");
        let Voles { hasher, first, .. } = self.voles;
        out.copy_from_slice(points);
        clmul::scale(hasher.engine, out, *self.delta);
        let keys = self.keys();
        out.iter_mut().zip(positions).for_each(|(out, &position)| *out ^= keys[position as usize]);
        hasher.scattered(first, keys.len(), positions, out);
    }
}

impl ReceiverVoles {
    /// The number of low bits in which the scalars are uniform. The others are zero.
    pub fn scalar_bits(&self) -> usize {
        self.voles.bits
    }

    /// Every r.
    pub fn scalars(&self) -> &[Block] {
        self.voles.columns.scalars.as_ref().expect("a receiver's VOLEs have scalars")
    }

    /// Every A.
    pub fn macs(&self) -> &[Block] {
        &self.voles.columns.blocks
    }

    /// The hash of every A.
    pub fn hashes(&self) -> Zeroizing<Vec<Block>> {
        let mut hashes = Zeroizing::new(vec![0; self.len()]);
        self.voles.hasher.blocks(self.voles.first, self.macs(), &mut hashes);
        hashes
    }
}

/// One end's half, with the hash indices that belong to it.
pub(crate) struct Voles {
    pub(crate) hasher: Hasher,
    pub(crate) first: u64,
    pub(crate) bits: usize,
    pub(crate) columns: VoleColumns,
}

impl Voles {
    pub(super) fn allows(bits: usize) -> bool {
        (8..=128).contains(&bits) && bits.is_multiple_of(8)
    }

    pub(super) fn len(&self) -> usize {
        self.columns.blocks.len()
    }
}

/// K at the sender; A and r at the receiver. Linear maps act on each column alike.
pub(crate) struct VoleColumns {
    pub(crate) blocks: SecretVec<Block>,
    pub(crate) scalars: Option<SecretVec<Block>>,
}

impl VoleColumns {
    pub(crate) fn zeroed_like(&self, len: usize) -> Self {
        let scalars = self.scalars.as_ref().map(|_| SecretVec::zeroed(len));
        Self { blocks: SecretVec::zeroed(len), scalars }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &SecretVec<Block>> {
        iter::once(&self.blocks).chain(&self.scalars)
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut SecretVec<Block>> {
        iter::once(&mut self.blocks).chain(&mut self.scalars)
    }

    pub(crate) fn copy_from(&mut self, start: usize, source: &Self, range: Range<usize>) {
        for (column, source) in self.iter_mut().zip(source.iter()) {
            column[start..][..range.len()].copy_from_slice(&source[range.clone()]);
        }
    }
}
