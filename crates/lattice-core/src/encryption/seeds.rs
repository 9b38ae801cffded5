//! Seeds, and the labelled hashes that derive them.
//!
//! Each label takes parts of fixed lengths, so the parts need no framing.

use keccak::{BackendClosure, Keccak, ParState1600};
use sha3::{Digest, Sha3_256, Sha3_512};
use zeroize::{Zeroize, Zeroizing};

pub(super) type Seed = Zeroizing<[u8; 32]>;

/// `SHA3-256(u8 length ‖ label ‖ bytes)`
pub(super) fn digest(label: &str, bytes: &[u8]) -> [u8; 32] {
    absorb::<Sha3_256>(label, &[bytes]).finalize().into()
}

/// The two halves of `SHA3-512(u8 length ‖ label ‖ parts)`.
pub(super) fn split(label: &str, parts: &[&[u8]]) -> Zeroizing<[[u8; 32]; 2]> {
    let mut halves = Zeroizing::new([[0; 32]; 2]);
    let whole: &mut [u8; 64] = bytemuck::cast_mut(&mut *halves);
    absorb::<Sha3_512>(label, parts).finalize_into(whole.into());
    halves
}

/// [`split`] of `message ‖ suffix` for each message, several at a time where the CPU allows.
pub(super) fn split_each(
    label: &str,
    messages: &[[u8; 32]],
    suffix: &[u8; 32],
    halves: [&mut [[u8; 32]]; 2],
) {
    assert!(halves.iter().all(|half| half.len() == messages.len()));
    let start = 1 + label.len();
    assert!(start + 64 < RATE, "the input and its padding fit in one block");
    let mut block = Zeroizing::new([0; RATE]);
    block[0] = label.len() as u8;
    block[1..start].copy_from_slice(label.as_bytes());
    block[start + 32..start + 64].copy_from_slice(suffix);
    block[start + 64] = 0x06;
    block[RATE - 1] |= 0x80;
    Keccak::new().with_backend(SplitEach { block, start, messages, halves });
}

/// The bytes in a block of SHA3-512.
const RATE: usize = 72;

struct SplitEach<'a> {
    /// Padded, with room for a message from `start`.
    block: Zeroizing<[u8; RATE]>,
    start: usize,
    messages: &'a [[u8; 32]],
    halves: [&'a mut [[u8; 32]]; 2],
}

impl BackendClosure for SplitEach<'_> {
    fn call_once<B: keccak::Backend>(mut self) {
        let mut states = ParState1600::<B>::default();
        let width = states.len();
        for (group, messages) in self.messages.chunks(width).enumerate() {
            for (state, message) in states.iter_mut().zip(messages) {
                self.block[self.start..][..32].copy_from_slice(message);
                state.fill(0);
                for (lane, bytes) in state.iter_mut().zip(self.block.as_chunks().0) {
                    *lane = u64::from_le_bytes(*bytes);
                }
            }
            B::get_par_f1600()(&mut states);
            for (offset, state) in states[..messages.len()].iter().enumerate() {
                for (half, lanes) in self.halves.iter_mut().zip(state.as_chunks::<4>().0) {
                    half[group * width + offset] = bytemuck::cast(lanes.map(u64::to_le));
                }
            }
        }
        states.iter_mut().for_each(Zeroize::zeroize);
    }
}

fn absorb<D: Digest>(label: &str, parts: &[&[u8]]) -> D {
    let mut hash = D::new();
    hash.update([label.len() as u8]);
    hash.update(label);
    parts.iter().for_each(|part| hash.update(part));
    hash
}
