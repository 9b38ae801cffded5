//! One end's half of a sequence of COTs, computed as it is read.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use lattice_core::sample::AesPrg;
use lattice_core::{SecretVec, wipe};
use zeroize::Zeroizing;

use super::VoleColumns;
use crate::block::read_blocks;
use crate::hash::Domain;
use crate::kernel::{Quad, clmul};
use crate::{Bits, Block};

/// COTs are made this many at a time.
pub(crate) const GROUP: usize = 4096;

/// Which end this is.
pub(crate) enum End {
    Sender { delta: Zeroizing<Block>, rng: Box<AesPrg> },
    Receiver,
}

/// A group that is computed only as it is spent.
pub(crate) trait Deferred: Any + Send + Sync {
    /// Computes K or A for at least the COTs in `range`.
    fn blocks(&self, range: Range<usize>, out: &mut [Quad]);
    /// Computes r for at least the COTs in `range`. Only the receiver can.
    fn choices(&self, range: Range<usize>, out: &mut [u64; GROUP / 64]);
}

pub(crate) enum CotGroup {
    // The sender's choices are unused.
    Stored { blocks: SecretVec<Block>, choices: SecretVec<u64> },
    Deferred(Box<dyn Deferred>),
}

/// A part of a group. No two pieces overlap.
struct Piece {
    group: Arc<CotGroup>,
    range: Range<usize>,
}

pub(crate) struct Cots {
    pub(crate) domain: Domain,
    /// The index of the first COT among all that its end has made.
    pub(crate) first: u64,
    has_choices: bool,
    len: usize,
    pieces: VecDeque<Piece>,
    /// Room for one deferred group, and whether it holds the first piece.
    computed: Option<SecretVec<Quad>>,
    front_is_computed: bool,
}

impl Cots {
    pub(crate) fn new(domain: Domain, end: &End) -> Self {
        Self::empty(domain, 0, matches!(end, End::Receiver))
    }

    fn empty(domain: Domain, first: u64, has_choices: bool) -> Self {
        let (len, pieces, computed, front_is_computed) = Default::default();
        Self { domain, first, has_choices, len, pieces, computed, front_is_computed }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn push(&mut self, group: CotGroup) {
        self.pieces.push_back(Piece { group: Arc::new(group), range: 0..GROUP });
        self.len += GROUP;
    }

    /// Splits off the first `count`.
    pub(crate) fn take(&mut self, count: usize) -> Self {
        self.assert_holds(count);
        let mut taken = Self::empty(self.domain, self.first, self.has_choices);
        while taken.len < count {
            let range = self.front(count - taken.len);
            taken.len += range.len();
            let group = Arc::clone(&self.pieces[0].group);
            self.advance(range.len());
            taken.pieces.push_back(Piece { group, range });
        }
        taken
    }

    /// Spends the first `count`, and shows `visit` the index and the K or A of each run of them.
    pub(crate) fn drain(&mut self, mut count: usize, mut visit: impl FnMut(u64, &[Block])) {
        self.assert_holds(count);
        while count > 0 {
            let range = self.front(count);
            let piece = &self.pieces[0];
            let blocks = match &*piece.group {
                CotGroup::Stored { blocks, .. } => &blocks[..],
                CotGroup::Deferred(group) => {
                    let computed =
                        self.computed.get_or_insert_with(|| SecretVec::zeroed(GROUP / 4));
                    if !self.front_is_computed {
                        group.blocks(piece.range.clone(), computed);
                        self.front_is_computed = true;
                    }
                    bytemuck::cast_slice(computed)
                }
            };
            visit(self.first, &blocks[range.clone()]);
            count -= range.len();
            self.advance(range.len());
        }
    }

    /// Spends enough to fill `out` with their K or A.
    pub(crate) fn read(&mut self, out: &mut [Block]) {
        let start = self.first;
        self.drain(out.len(), |first, blocks| {
            out[(first - start) as usize..][..blocks.len()].copy_from_slice(blocks);
        });
    }

    /// The choices of all, if these are the receiver's.
    pub(crate) fn choices(&self) -> Option<Bits> {
        if !self.has_choices {
            return None;
        }
        let mut bits = Zeroizing::new(Vec::with_capacity(self.len / 8 + 8));
        let mut computed = [0; GROUP / 64];
        let (mut pending, mut pending_len) = (0u128, 0);
        for Piece { group, range } in &self.pieces {
            let words = match &**group {
                CotGroup::Stored { choices, .. } => choices,
                CotGroup::Deferred(group) => {
                    group.choices(range.clone(), &mut computed);
                    &computed[..]
                }
            };
            let mut next = range.start;
            while next < range.end {
                let count = (64 - next % 64).min(range.end - next);
                let word = words[next / 64] >> (next % 64) & u64::MAX >> (64 - count);
                pending |= u128::from(word) << pending_len;
                (next, pending_len) = (next + count, pending_len + count);
                if pending_len >= 64 {
                    bits.extend_from_slice(&(pending as u64).to_le_bytes());
                    (pending, pending_len) = (pending >> 64, pending_len - 64);
                }
            }
        }
        bits.extend_from_slice(&pending.to_le_bytes()[..pending_len.div_ceil(8)]);
        wipe(&mut computed);
        Some(bits)
    }

    /// Makes one VOLE, Σ X^t · (COT t), from every `width` COTs.
    pub(crate) fn pack(mut self, width: usize) -> VoleColumns {
        const AT_ONCE: usize = 16;
        let count = self.len / width;
        let scalars = self.choices().map(|bits| read_blocks(&bits, width / 8));
        let (mut blocks, mut buffer) =
            (SecretVec::zeroed(count), SecretVec::zeroed(AT_ONCE * width));
        for out in blocks.chunks_mut(AT_ONCE) {
            let buffer = &mut buffer[..out.len() * width];
            self.read(buffer);
            clmul::pack(self.domain.engine, buffer, width, out);
        }
        VoleColumns { blocks, scalars }
    }

    #[cfg(test)]
    pub(crate) fn deferred<T: Any>(&self) -> impl Iterator<Item = &T> {
        self.pieces.iter().map(|piece| match &*piece.group {
            CotGroup::Deferred(group) => (&**group as &dyn Any).downcast_ref().unwrap(),
            CotGroup::Stored { .. } => panic!("silent COTs come from trees"),
        })
    }

    fn assert_holds(&self, count: usize) {
        assert!(count <= self.len, "{count} COTs are needed, but the batch holds {}", self.len);
    }

    /// Up to `limit` places from the start of the first piece.
    fn front(&self, limit: usize) -> Range<usize> {
        let range = &self.pieces[0].range;
        range.start..range.start + range.len().min(limit)
    }

    fn advance(&mut self, count: usize) {
        self.first += count as u64;
        self.len -= count;
        self.pieces[0].range.start += count;
        if self.pieces[0].range.is_empty() {
            self.pieces.pop_front();
            self.front_is_computed = false;
        }
    }
}
