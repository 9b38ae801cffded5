use std::collections::VecDeque;
use std::io::IoSlice;

use bytes::{Buf, Bytes};

use super::frame::Frame;

/// The most that TLS is to encrypt for one write to the socket.
pub(crate) const BATCH_LEN: usize = 256 << 10;

/// Frames as one run of bytes, so that a header or a small frame costs no TLS record and no system
/// call of its own. Payloads are not copied.
#[derive(Default)]
pub(super) struct FrameBatch {
    /// None is empty.
    pieces: VecDeque<Bytes>,
    len: usize,
}

impl FrameBatch {
    pub(super) fn is_full(&self) -> bool {
        self.len >= BATCH_LEN
    }

    pub(super) fn push(&mut self, frame: Frame) {
        self.len += frame.len();
        self.pieces.push_back(Bytes::copy_from_slice(&frame.header.encode()));
        self.pieces.extend(frame.payload.into_iter().filter(|part| !part.is_empty()));
    }
}

impl Buf for FrameBatch {
    fn remaining(&self) -> usize {
        self.len
    }

    fn chunk(&self) -> &[u8] {
        self.pieces.front().map_or(&[], |piece| piece)
    }

    fn chunks_vectored<'a>(&'a self, slices: &mut [IoSlice<'a>]) -> usize {
        for (slice, piece) in slices.iter_mut().zip(&self.pieces) {
            *slice = IoSlice::new(piece);
        }
        slices.len().min(self.pieces.len())
    }

    fn advance(&mut self, mut count: usize) {
        self.len -= count;
        while let Some(piece) = self.pieces.pop_front_if(|piece| piece.len() <= count) {
            count -= piece.len();
        }
        if let Some(piece) = self.pieces.front_mut() {
            piece.advance(count);
        }
    }
}
