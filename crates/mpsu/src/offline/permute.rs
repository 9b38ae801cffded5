//! Oblivious switching: shares of a sender's rows in the chooser's secret order, at one OT a switch.
//!
//! At each switch the two share the product of its setting and the gap between the sender's two
//! rows, and add it to both. The chooser's rows start as zeros, and so always XOR to zero.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{bytes_of, cast_slice, cast_slice_mut};
use lattice_core::SecretVec;
use lattice_net::Bytes;
use oblivious_transfer::{ReceiverCots, SenderCots};

use crate::Error;
use crate::endpoint::Comm;
use crate::primitives::bits::{Masks, padded};
use crate::primitives::waksman::Waksman;

/// Rows are worked on in words of this many bytes, and cut to their length when they are sent.
const WORD: usize = 16;
const WORDS_PER_MESSAGE: usize = 1 << 16;
/// OTs are made this many words at a time, so that they stay in the cache.
const WORDS_PER_PIECE: usize = 1 << 10;

type Word = [u64; 2];

/// One party's share of the rows on their way through the network.
struct Rows {
    words: SecretVec<Word>,
    row_len: usize,
    network: Waksman,
}

/// Our new share of `rows`, once the peer has permuted them.
pub(super) async fn as_sender(
    comm: &Comm<'_>,
    peer: usize,
    (mut cots, masked_settings): (SenderCots, Bytes),
    rows: SecretVec,
    row_len: usize,
) -> Result<SecretVec, Error> {
    let mut rows = comm.work(move || Rows::new(&rows, row_len)).await;
    for switches in rows.split(0..cots.len(), WORDS_PER_MESSAGE) {
        let (cots, masked_settings) = (cots.take(switches.len()), masked_settings.clone());
        let message;
        (message, rows) =
            comm.work(move || (rows.send(switches, cots, &masked_settings), rows)).await;
        comm.send(peer, message).await?;
    }
    Ok(comm.work(move || rows.into_bytes()).await)
}

/// Our share of the peer's rows in the order that these settings give.
pub(super) async fn as_chooser(
    comm: &Comm<'_>,
    peer: usize,
    mut cots: ReceiverCots,
    settings: &Arc<SecretVec>,
    (count, row_len): (usize, usize),
) -> Result<SecretVec, Error> {
    let mut rows = Rows::zeroed(count, row_len);
    for switches in rows.split(0..cots.len(), WORDS_PER_MESSAGE) {
        let message = comm.receive(peer, switches.len() * row_len).await?;
        let (cots, settings) = (cots.take(switches.len()), settings.clone());
        rows = comm.work(move || rows.choose(switches, cots, &settings, &message)).await;
    }
    Ok(comm.work(move || rows.into_bytes()).await)
}

impl Rows {
    fn zeroed(count: usize, row_len: usize) -> Self {
        let words = SecretVec::zeroed(count * row_len.div_ceil(WORD));
        Self { words, row_len, network: Waksman::new(count) }
    }

    fn new(bytes: &[u8], row_len: usize) -> Self {
        let mut rows = Self::zeroed(bytes.len() / row_len, row_len);
        let width = rows.width();
        for (row, words) in rows.words.chunks_mut(width).enumerate() {
            for (at, word) in words.iter_mut().enumerate() {
                *word = word_at(bytes, row * row_len + at * WORD);
            }
        }
        rows
    }

    fn into_bytes(self) -> SecretVec {
        let mut bytes = SecretVec::with_capacity(self.words.len() / self.width() * self.row_len);
        for words in self.words.chunks(self.width()) {
            bytes.extend_from_slice(&cast_slice(words)[..self.row_len]);
        }
        bytes
    }

    fn width(&self) -> usize {
        self.row_len.div_ceil(WORD)
    }

    fn split(&self, all: Range<usize>, words: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let step = words / self.width();
        all.clone().step_by(step).map(move |start| start..all.end.min(start + step))
    }

    /// The masked gap of each switch.
    fn send(&mut self, switches: Range<usize>, mut cots: SenderCots, masked: &[u8]) -> Vec<u8> {
        let (width, row_len) = (self.width(), self.row_len);
        let mut message = vec![0; switches.len() * row_len + WORD];
        let [mut zeros, mut ones] = [(); 2].map(|()| SecretVec::<Word>::zeroed(WORDS_PER_PIECE));
        for piece in self.split(switches.clone(), WORDS_PER_PIECE) {
            let [zeros, ones] = [&mut zeros, &mut ones].map(|all| &mut all[..piece.len() * width]);
            cots.random_ots(WORD * width, cast_slice_mut(zeros), cast_slice_mut(ones));
            let message = &mut message[(piece.start - switches.start) * row_len..];
            let (zeros, ones) = (&*zeros, &*ones);
            self.switch(piece, masked, move |offset, mask, gap| {
                let both = xor(zeros[offset.word], ones[offset.word]);
                // The next row overwrites what this one has beyond its length.
                message[offset.byte..][..WORD].copy_from_slice(bytes_of(&xor(both, gap)));
                xor(zeros[offset.word], and(both, mask))
            });
        }
        message.truncate(switches.len() * row_len);
        message
    }

    fn choose(
        mut self,
        switches: Range<usize>,
        mut cots: ReceiverCots,
        settings: &[u8],
        message: &[u8],
    ) -> Self {
        let (width, row_len) = (self.width(), self.row_len);
        let mut chosen = SecretVec::<Word>::zeroed(WORDS_PER_PIECE);
        for piece in self.split(switches.clone(), WORDS_PER_PIECE) {
            let chosen = &mut chosen[..piece.len() * width];
            cots.random_ots(WORD * width, cast_slice_mut(chosen));
            let (message, chosen) =
                (&message[(piece.start - switches.start) * row_len..], &*chosen);
            // Adding our own gap to both rows swaps them.
            self.switch(piece, settings, move |offset, mask, gap| {
                xor(chosen[offset.word], and(xor(gap, word_at(message, offset.byte)), mask))
            });
        }
        self
    }

    /// Adds to both rows of each switch, word by word, what `change` makes of the switch's bit, as
    /// a mask, and of the gap between the rows.
    fn switch(
        &mut self,
        switches: Range<usize>,
        bits: &[u8],
        change: impl FnMut(Offset, u64, Word) -> Word,
    ) {
        let (lens, network) = ((self.width(), self.row_len), &self.network);
        match lens.0 {
            1 => switch::<true>(network, &mut self.words, lens, switches, bits, change),
            _ => switch::<false>(network, &mut self.words, lens, switches, bits, change),
        }
    }
}

/// Where a word lies among those of a piece, and among its bytes in a message.
struct Offset {
    word: usize,
    byte: usize,
}

/// Knowing that a row is one word takes the inner loop away.
#[inline(never)]
fn switch<const IS_ONE_WORD: bool>(
    network: &Waksman,
    words: &mut [Word],
    (width, row_len): (usize, usize),
    switches: Range<usize>,
    bits: &[u8],
    mut change: impl FnMut(Offset, u64, Word) -> Word,
) {
    let (width, start, masks) =
        (if IS_ONE_WORD { 1 } else { width }, switches.start, Masks::new(bits));
    network.walk(switches, |switch, first, second| {
        let mask = masks.get(start + switch);
        for at in 0..width {
            let offset = Offset { word: switch * width + at, byte: switch * row_len + at * WORD };
            let (first, second) = (first * width + at, second * width + at);
            let (old_first, old_second) = (words[first], words[second]);
            let change = change(offset, mask, xor(old_first, old_second));
            words[first] = xor(old_first, change);
            words[second] = xor(old_second, change);
        }
    });
}

#[inline(always)]
fn word_at(bytes: &[u8], start: usize) -> Word {
    bytemuck::cast(padded::<WORD>(&bytes[start..]))
}

#[inline(always)]
fn xor(left: Word, right: Word) -> Word {
    [left[0] ^ right[0], left[1] ^ right[1]]
}

#[inline(always)]
fn and(word: Word, mask: u64) -> Word {
    [word[0] & mask, word[1] & mask]
}
