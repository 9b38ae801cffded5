//! XOR shares of a chooser's bit times a sender's value, from one random OT (ROT) each.
//!
//! The chooser sends its bit under its random choice, and the sender its value under both
//! messages. Neither waits for the other. Values are bits or rows, and come eight at a time.

use std::ops::Range;

use lattice_core::SecretVec;
use oblivious_transfer::{ReceiverCots, SenderCots};

use super::bits::{pack_bits, xor, xor_and_into, xor_chosen_into, xor_into};

/// The sender's end of some random OTs.
pub(crate) struct RotSender {
    pub(crate) zeros: SecretVec,
    /// The XOR of both messages.
    pub(crate) gaps: SecretVec,
    /// The bits of a message.
    pub(crate) width: usize,
}

/// The chooser's end of the same OTs.
pub(crate) struct RotReceiver {
    pub(crate) choices: SecretVec,
    pub(crate) chosen: SecretVec,
    pub(crate) width: usize,
}

fn bytes(ots: &Range<usize>, width: usize) -> Range<usize> {
    ots.start / 8 * width..ots.end / 8 * width
}

fn narrowed(messages: SecretVec, width: usize) -> SecretVec {
    if width == 1 { pack_bits(&messages) } else { messages }
}

/// Adds each value whose bit is set.
fn add_products(share: &mut [u8], bits: &[u8], values: &[u8]) {
    if bits.len() == values.len() {
        xor_and_into(share, bits, values);
    } else {
        xor_chosen_into(share, bits, values);
    }
}

impl RotSender {
    /// The width is one bit or whole bytes.
    pub(crate) fn new(mut cots: SenderCots, width: usize) -> Self {
        let [mut zeros, mut gaps] =
            [(); 2].map(|()| SecretVec::zeroed(cots.len() * width.div_ceil(8)));
        cots.random_ots(width.div_ceil(8), &mut zeros, &mut gaps);
        xor_into(&mut gaps, &zeros);
        Self { zeros: narrowed(zeros, width), gaps: narrowed(gaps, width), width }
    }

    pub(crate) fn mask(&self, ots: &Range<usize>, values: &[u8]) -> Vec<u8> {
        xor(values, &self.gaps[bytes(ots, self.width)])
    }

    pub(crate) fn add_share(&self, ots: &Range<usize>, masked_bits: &[u8], share: &mut [u8]) {
        xor_into(share, &self.zeros[bytes(ots, self.width)]);
        add_products(share, masked_bits, &self.gaps[bytes(ots, self.width)]);
    }
}

impl RotReceiver {
    pub(crate) fn new(mut cots: ReceiverCots, width: usize) -> Self {
        let choices = SecretVec::concat(&[&cots.choices()[..]]);
        let mut chosen = SecretVec::zeroed(cots.len() * width.div_ceil(8));
        cots.random_ots(width.div_ceil(8), &mut chosen);
        Self { choices, chosen: narrowed(chosen, width), width }
    }

    pub(crate) fn mask(&self, ots: &Range<usize>, bits: &[u8]) -> Vec<u8> {
        xor(bits, &self.choices[bytes(ots, 1)])
    }

    pub(crate) fn add_share(
        &self,
        ots: &Range<usize>,
        bits: &[u8],
        masked_values: &[u8],
        share: &mut [u8],
    ) {
        xor_into(share, &self.chosen[bytes(ots, self.width)]);
        add_products(share, bits, masked_values);
    }
}

/// Hands out OTs in order, so that each is used once.
#[derive(Clone, Default)]
pub(crate) struct Cursor(usize);

impl Cursor {
    pub(crate) fn next(&mut self, count: usize) -> Range<usize> {
        self.0 += count;
        self.0 - count..self.0
    }
}
