//! Shares of a sender's rows in an order that only the chooser knows, for one OT a switch.
//!
//! At each switch the two share the product of its setting and the gap between the sender's two
//! rows, and add it to both. The chooser's rows start as zeros, and so always XOR to zero.

use std::ops::Range;
use std::sync::Arc;

use lattice_core::Backend;
use lattice_net::Bytes;
use oblivious_transfer::{ReceiverCots, SenderCots};

use crate::Error;
use crate::bits::{bit, padded};
use crate::secret::Secret;
use crate::session::Lane;
use crate::waksman::Waksman;

/// Rows are worked on in words of this many bytes, and cut to their length when they are sent.
const WORD: usize = 16;
const WORDS_PER_MESSAGE: usize = 1 << 16;
/// OTs are made this many words at a time, so that they stay in the cache.
const WORDS_PER_PIECE: usize = 1 << 10;

type Word = [u8; WORD];

/// One party's share of the rows on their way through the network.
struct Rows {
    words: Secret<Word>,
    row_len: usize,
    network: Waksman,
}

/// Our new share of `rows`, once the peer has permuted them.
pub(super) async fn as_sender(
    lane: &Lane<'_>,
    peer: usize,
    (mut cots, masked_settings): (SenderCots, Bytes),
    rows: Secret,
    row_len: usize,
) -> Result<Secret, Error> {
    let mut rows = lane.work(move || Rows::new(&rows, row_len)).await;
    for switches in rows.split(0..cots.len(), WORDS_PER_MESSAGE) {
        let (cots, masked_settings) = (cots.take(switches.len()), masked_settings.clone());
        let message;
        (message, rows) =
            lane.work(move || (rows.send(switches, cots, &masked_settings), rows)).await;
        lane.send(peer, message).await?;
    }
    Ok(lane.work(move || rows.into_bytes()).await)
}

/// Our share of the peer's rows in the order that these settings give.
pub(super) async fn as_chooser(
    lane: &Lane<'_>,
    peer: usize,
    mut cots: ReceiverCots,
    settings: &Arc<Secret>,
    (count, row_len): (usize, usize),
) -> Result<Secret, Error> {
    let mut rows = Rows::zeroed(count, row_len);
    for switches in rows.split(0..cots.len(), WORDS_PER_MESSAGE) {
        let message = lane.receive(peer, switches.len() * row_len).await?;
        let (cots, settings) = (cots.take(switches.len()), settings.clone());
        let job = move || {
            rows.choose(switches, cots, &settings, &message);
            rows
        };
        rows = lane.work(job).await;
    }
    Ok(lane.work(move || rows.into_bytes()).await)
}

impl Rows {
    fn zeroed(count: usize, row_len: usize) -> Self {
        let words = Secret::zeroed(count * row_len.div_ceil(WORD));
        Self { words, row_len, network: Waksman::new(count) }
    }

    fn new(bytes: &[u8], row_len: usize) -> Self {
        let mut rows = Self::zeroed(bytes.len() / row_len, row_len);
        let width = rows.width();
        for (row, words) in rows.words.chunks_mut(width).enumerate() {
            for (at, word) in words.iter_mut().enumerate() {
                *word = padded(&bytes[row * row_len + at * WORD..]);
            }
        }
        rows
    }

    fn into_bytes(self) -> Secret {
        let mut bytes = Secret::with_capacity(self.words.len() / self.width() * self.row_len);
        for words in self.words.chunks(self.width()) {
            bytes.extend_from_slice(&words.as_flattened()[..self.row_len]);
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
        let [mut zeros, mut ones] = [(); 2].map(|()| Secret::<Word>::zeroed(WORDS_PER_PIECE));
        for piece in self.split(switches.clone(), WORDS_PER_PIECE) {
            let [zeros, ones] = [&mut zeros, &mut ones].map(|all| &mut all[..piece.len() * width]);
            cots.random_ots(WORD * width, zeros.as_flattened_mut(), ones.as_flattened_mut());
            let message = &mut message[(piece.start - switches.start) * row_len..];
            self.each_word(
                piece.clone(),
                #[inline(always)]
                |switch, at, first, second| {
                    let (zero, one) = (zeros[switch * width + at], ones[switch * width + at]);
                    let both = xor(zero, one);
                    // The next row overwrites what this one has beyond its length.
                    message[switch * row_len + at * WORD..][..WORD]
                        .copy_from_slice(&xor(both, xor(first, second)));
                    xor(zero, only_if(bit(masked, piece.start + switch), both))
                },
            );
        }
        message.truncate(switches.len() * row_len);
        message
    }

    fn choose(
        &mut self,
        switches: Range<usize>,
        mut cots: ReceiverCots,
        settings: &[u8],
        message: &[u8],
    ) {
        let (width, row_len) = (self.width(), self.row_len);
        let mut chosen = Secret::<Word>::zeroed(WORDS_PER_PIECE);
        for piece in self.split(switches.clone(), WORDS_PER_PIECE) {
            let chosen = &mut chosen[..piece.len() * width];
            cots.random_ots(WORD * width, chosen.as_flattened_mut());
            let message = &message[(piece.start - switches.start) * row_len..];
            self.each_word(
                piece.clone(),
                #[inline(always)]
                |switch, at, first, second| {
                    let their_gap = padded(&message[switch * row_len + at * WORD..]);
                    let gaps = xor(their_gap, xor(first, second));
                    xor(
                        chosen[switch * width + at],
                        only_if(bit(settings, piece.start + switch), gaps),
                    )
                },
            );
        }
    }

    /// For each switch and each word of its two rows, adds to both words what `change` makes of them.
    #[inline(always)]
    fn each_word(
        &mut self,
        switches: Range<usize>,
        mut change: impl FnMut(usize, usize, Word, Word) -> Word,
    ) {
        let (width, words, network) = (self.width(), &mut *self.words, &self.network);
        Backend::active().vectorise(
            #[inline(always)]
            || {
                network.walk(
                    switches,
                    #[inline(always)]
                    |switch, first, second| {
                        for at in 0..width {
                            let (first, second) = (first * width + at, second * width + at);
                            let (old_first, old_second) = (words[first], words[second]);
                            let change = change(switch, at, old_first, old_second);
                            words[first] = xor(old_first, change);
                            words[second] = xor(old_second, change);
                        }
                    },
                );
            },
        );
    }
}

#[inline(always)]
fn xor(left: Word, right: Word) -> Word {
    (u128::from_ne_bytes(left) ^ u128::from_ne_bytes(right)).to_ne_bytes()
}

#[inline(always)]
fn only_if(bit: u8, word: Word) -> Word {
    (u128::from_ne_bytes(word) & u128::from(bit).wrapping_neg()).to_ne_bytes()
}
