//! Messages on a substream. Each is `u64 round ‖ u16 step ‖ u32 length`, and then that many bytes.

use std::future::poll_fn;

use bytes::{Buf, BufMut, Bytes};
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::{FIRST_WINDOW, Substream};
use crate::{Fault, Tag};

const HEADER_LEN: usize = 14;

pub(crate) struct Mailbox {
    pub(crate) substream: Substream,
    /// How far ahead the peer may get between messages, and within one.
    windows: [usize; 2],
    position: Mutex<Position>,
}

/// Where reading stands, kept here so that a cancelled read leaves the next message whole.
#[derive(Default)]
struct Position {
    /// The rest of a message that nobody wants.
    unwanted: usize,
    header: Vec<u8>,
}

impl Mailbox {
    /// For a reader that wants every message, and lets the peer run ahead by a window.
    pub(crate) fn eager(substream: Substream, window: usize) -> Self {
        substream.grant(window);
        Self { substream, windows: [window; 2], position: Mutex::default() }
    }

    /// For a reader that asks for each long message when it has room.
    pub(crate) fn on_demand(substream: Substream, window: usize) -> Self {
        Self { substream, windows: [FIRST_WINDOW, window], position: Mutex::default() }
    }

    /// The message's length must fit in 32 bits.
    pub(crate) fn post(
        &self,
        tag: Tag,
        message: Bytes,
        expires: Option<Instant>,
    ) -> Result<(), Fault> {
        let mut header = Vec::with_capacity(HEADER_LEN);
        header.put_u64_le(tag.round);
        header.put_u16_le(tag.step);
        header.put_u32_le(u32::try_from(message.len()).map_err(|_| Fault::Cancelled)?);
        self.substream.write([header.into(), message], expires)
    }

    /// The length of the next message with this tag. Those with earlier tags are thrown away.
    pub(crate) async fn arrival(&self, tag: Tag) -> Result<usize, Fault> {
        self.seek(&mut *self.position.lock().await, tag).await
    }

    /// Takes that message, if it is within the limit. Cancelled half-way, it loses the message.
    pub(crate) async fn fetch(&self, tag: Tag, limit: usize) -> Result<Bytes, Fault> {
        let position = &mut *self.position.lock().await;
        let len = self.seek(position, tag).await?;
        Fault::check_len(len, limit)?;
        position.pass_header(len);
        let mut message = Vec::new();
        while position.unwanted > 0 {
            let piece = self.body_piece(position).await?;
            if piece.len() == len {
                return Ok(piece);
            }
            message.reserve_exact(len - message.len());
            message.extend_from_slice(&piece);
        }
        Ok(message.into())
    }

    async fn seek(&self, position: &mut Position, wanted: Tag) -> Result<usize, Fault> {
        loop {
            while position.unwanted > 0 {
                self.body_piece(position).await?;
            }
            while position.header.len() < HEADER_LEN {
                let piece = self.piece(HEADER_LEN - position.header.len(), self.windows[0]).await?;
                position.header.extend_from_slice(&piece);
            }
            let mut header = &position.header[..];
            let tag = Tag { round: header.get_u64_le(), step: header.get_u16_le() };
            let len = header.get_u32_le() as usize;
            if tag >= wanted {
                return if tag == wanted { Ok(len) } else { Err(Fault::Skipped) };
            }
            position.pass_header(len);
        }
    }

    async fn body_piece(&self, position: &mut Position) -> Result<Bytes, Fault> {
        let ahead = position.unwanted.saturating_add(self.windows[0]).min(self.windows[1]);
        let piece = self.piece(position.unwanted, ahead).await?;
        position.unwanted -= piece.len();
        Ok(piece)
    }

    async fn piece(&self, most: usize, ahead: usize) -> Result<Bytes, Fault> {
        // A peer that keeps the substream full must not keep a deadline from being noticed.
        tokio::task::coop::consume_budget().await;
        poll_fn(|cx| self.substream.poll_read(cx, most, ahead)).await?.ok_or(Fault::Closed)
    }
}

impl Position {
    fn pass_header(&mut self, len: usize) {
        self.header.clear();
        self.unwanted = len;
    }
}
