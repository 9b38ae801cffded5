//! A frame is `u8 kind ‖ u64 substream ‖ u32 value`, and then `value` bytes if its kind has any.

use bytes::{Buf, BufMut, Bytes};

use crate::Fault;
use crate::limits::MAX_REASON_LEN;

pub(super) const HEADER_LEN: usize = 13;
/// The most data in a frame, and so the most that one substream can put before another.
pub(super) const MAX_DATA_LEN: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FrameKind {
    /// Bytes of a substream.
    Data,
    /// The peer may send `value` more bytes on the substream.
    Credit,
    /// No more data follows. `value` is 1 if the writer finished, and 0 if it gave up.
    End,
    /// We read no more of the substream.
    Stop,
    /// We read no more of any substream. The bytes are our reason, if we have one.
    Leave,
    Ping,
    Pong,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameHeader {
    pub(super) kind: FrameKind,
    pub(super) substream: u64,
    pub(super) value: u32,
}

impl FrameHeader {
    pub(super) fn encode(self) -> [u8; HEADER_LEN] {
        let mut bytes = [0; HEADER_LEN];
        let mut rest = &mut bytes[..];
        rest.put_u8(self.kind as u8);
        rest.put_u64_le(self.substream);
        rest.put_u32_le(self.value);
        bytes
    }

    /// Also gives the length of the payload, which is within its limit.
    pub(crate) fn decode(bytes: &[u8; HEADER_LEN]) -> Result<(Self, usize), Fault> {
        use FrameKind::{Credit, Data, End, Leave, Ping, Pong, Stop};
        let mut rest = &bytes[..];
        let kind = *[Data, Credit, End, Stop, Leave, Ping, Pong]
            .get(usize::from(rest.get_u8()))
            .ok_or_else(|| Fault::malformed("a frame is of no known kind"))?;
        let header = Self { kind, substream: rest.get_u64_le(), value: rest.get_u32_le() };
        let limit = match kind {
            Data => MAX_DATA_LEN,
            Leave => MAX_REASON_LEN,
            _ => return Ok((header, 0)),
        };
        Fault::check_len(header.value as usize, limit)?;
        Ok((header, header.value as usize))
    }
}

/// A frame to send. Its payload is in two parts, so that a message's header costs no copy.
pub(super) struct Frame {
    pub(super) header: FrameHeader,
    pub(super) payload: [Bytes; 2],
}

impl Frame {
    pub(super) fn bare(kind: FrameKind, substream: u64, value: u32) -> Self {
        Self { header: FrameHeader { kind, substream, value }, payload: Default::default() }
    }

    pub(super) fn carrying(kind: FrameKind, substream: u64, payload: [Bytes; 2]) -> Self {
        let value = (payload[0].len() + payload[1].len()) as u32;
        Self { header: FrameHeader { kind, substream, value }, payload }
    }

    pub(super) fn len(&self) -> usize {
        HEADER_LEN + self.payload[0].len() + self.payload[1].len()
    }
}
