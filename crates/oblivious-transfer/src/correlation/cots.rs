//! Batches of correlated OTs (COT), and the random OTs (ROT) that are hashed from them.

use zeroize::Zeroizing;

use super::{Cots, ReceiverVoles, SenderVoles, Voles};
use crate::hash::Hasher;
use crate::{Bits, Block};

/// The sender's half of some COTs: Δ, and a key K for each.
///
/// Each COT is spent once, from the front, and the two ends must spend them alike. A silent batch
/// is computed as it is spent: until then it holds a few bits for each COT, and keeps alive the
/// 8 MB of secrets of every round that it draws on. Secrets are wiped when their last user goes.
#[doc(alias("COT", "ROT"))]
pub struct SenderCots {
    pub(crate) cots: Cots,
    pub(crate) delta: Zeroizing<Block>,
}

/// The receiver's half of some COTs: for each, a random choice r and A = K ⊕ r·Δ.
///
/// It is spent and stored like [`SenderCots`].
pub struct ReceiverCots {
    pub(crate) cots: Cots,
}

impl SenderCots {
    /// Splits off the first `count`, without computing them.
    ///
    /// # Panics
    /// If there are fewer.
    #[must_use]
    pub fn take(&mut self, count: usize) -> Self {
        Self { cots: self.cots.take(count), delta: self.delta.clone() }
    }

    /// Spends a COT on every `width` bytes of `m0` and `m1`, which get the messages of a random OT.
    ///
    /// A message is a prefix of the one that a greater width would have given.
    ///
    /// # Panics
    /// Unless both outputs hold the same whole number of messages, and the batch as many COTs.
    pub fn random_ots(&mut self, width: usize, m0: &mut [u8], m1: &mut [u8]) {
        assert_eq!(m0.len(), m1.len(), "the two outputs differ in length");
        self.cots.hash(width, [(0, m0), (*self.delta, m1)]);
    }

    /// Packs every `bits` COTs into one VOLE, whose scalar has that many bits.
    ///
    /// # Panics
    /// Unless `bits` is a multiple of 8 from 8 to 128, and divides the length.
    pub fn into_voles(self, bits: usize) -> SenderVoles {
        SenderVoles { voles: self.cots.into_voles(bits), delta: self.delta }
    }

    /// Spends the first `count`, and shows `visit` Δ and their keys, up to 4,096 at a time.
    ///
    /// # Panics
    /// If there are fewer.
    pub fn drain_keys(&mut self, count: usize, mut visit: impl FnMut(Block, &[Block])) {
        self.cots.drain(count, |_, keys| visit(*self.delta, keys));
    }

    /// Δ and every K. All batches of one sender have the same Δ.
    pub fn into_keys(self) -> (Zeroizing<Block>, Zeroizing<Vec<Block>>) {
        (self.delta, self.cots.into_blocks())
    }
}

impl ReceiverCots {
    /// Splits off the first `count`, without computing them.
    ///
    /// # Panics
    /// If there are fewer.
    #[must_use]
    pub fn take(&mut self, count: usize) -> Self {
        Self { cots: self.cots.take(count) }
    }

    /// The choices of all COTs that are left. This spends none, and computes them on each call.
    pub fn choices(&self) -> Bits {
        self.cots.choices().expect("a receiver's COTs have choices")
    }

    /// Spends a COT on every `width` bytes of `chosen`, which get the message that its choice picks.
    ///
    /// # Panics
    /// Unless the output holds a whole number of messages, and the batch as many COTs.
    pub fn random_ots(&mut self, width: usize, chosen: &mut [u8]) {
        self.cots.hash(width, [(0, chosen)]);
    }

    /// Packs every `bits` COTs into one VOLE, whose scalar is their choices.
    ///
    /// # Panics
    /// Unless `bits` is a multiple of 8 from 8 to 128, and divides the length.
    pub fn into_voles(self, bits: usize) -> ReceiverVoles {
        ReceiverVoles { voles: self.cots.into_voles(bits) }
    }

    /// Spends the first `count`, and shows `visit` their A, up to 4,096 at a time.
    ///
    /// # Panics
    /// If there are fewer.
    pub fn drain_macs(&mut self, count: usize, mut visit: impl FnMut(&[Block])) {
        self.cots.drain(count, |_, macs| visit(macs));
    }

    /// Every r and every A.
    pub fn into_macs(self) -> (Bits, Zeroizing<Vec<Block>>) {
        (self.choices(), self.cots.into_blocks())
    }
}

impl Cots {
    fn hash<const N: usize>(&mut self, width: usize, mut outputs: [(Block, &mut [u8]); N]) {
        let len = outputs[0].1.len();
        assert!(width > 0 && len.is_multiple_of(width), "{len} bytes are no messages of {width}");
        let (hasher, start) = (self.hasher(), self.first);
        self.drain(len / width, |first, blocks| {
            let done = (first - start) as usize;
            let outputs =
                outputs.each_mut().map(|(offset, out)| (*offset, &mut out[done * width..]));
            hasher.messages(first, blocks, width, outputs);
        });
    }

    /// A packed VOLE is hashed under the index of a COT that packing has spent.
    fn into_voles(self, bits: usize) -> Voles {
        assert!(Voles::allows(bits), "a scalar cannot have {bits} bits");
        assert!(self.len().is_multiple_of(bits), "{} COTs are no VOLEs of {bits}", self.len());
        Voles { hasher: self.hasher(), first: self.first, bits, columns: self.pack(bits) }
    }

    fn into_blocks(mut self) -> Zeroizing<Vec<Block>> {
        let mut blocks = Zeroizing::new(vec![0; self.len()]);
        self.read(&mut blocks);
        blocks
    }

    fn hasher(&self) -> Hasher {
        Hasher::new(&self.domain, "latticework ot v1 cot hash")
    }
}

/// Adds `len`, `is_empty` and a `Debug` that shows nothing else.
macro_rules! counted {
    ($($batch:ident),* => $field:ident) => {$(
        impl $batch {
            /// How many correlations the batch holds.
            pub fn len(&self) -> usize {
                self.$field.len()
            }

            /// Whether it holds none.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }
        }

        lattice_core::redacted_debug!($batch, |batch| { len: batch.len() });
    )*};
}

counted!(SenderCots, ReceiverCots => cots);
counted!(SenderVoles, ReceiverVoles => voles);
