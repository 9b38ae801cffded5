//! The bytes of one call.

use crate::Block;

/// An incoming message, whose length has been checked, and the outgoing one so far.
pub(crate) struct Wire<'a> {
    pub(crate) incoming: &'a [u8],
    pub(crate) outgoing: Vec<u8>,
}

impl<'a> Wire<'a> {
    pub(crate) fn new(incoming: &'a [u8], outgoing_len: usize) -> Self {
        Self { incoming, outgoing: Vec::with_capacity(outgoing_len) }
    }

    pub(crate) fn read_bytes<const N: usize>(&mut self) -> &'a [u8; N] {
        let (bytes, rest) = self.incoming.split_first_chunk().expect("the length was checked");
        self.incoming = rest;
        bytes
    }

    pub(crate) fn read<const N: usize>(&mut self) -> [Block; N] {
        std::array::from_fn(|_| Block::from_le_bytes(*self.read_bytes()))
    }

    pub(crate) fn write(&mut self, blocks: &[Block]) {
        for block in blocks {
            self.outgoing.extend_from_slice(&block.to_le_bytes());
        }
    }
}
