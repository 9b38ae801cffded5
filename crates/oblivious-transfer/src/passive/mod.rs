//! The two ends, secure only against a semi-honest (passive) peer, which follows the protocol.
//!
//! Setup takes one round trip: [`Sender::offer`], [`Receiver::answer`], [`Offered::finish`].
//! Afterwards both ends call `cots` and `voles` with the same counts in the same order. Each such
//! call is one message, perhaps empty, from the end that [speaks](Sender::speaks). The speaker
//! passes an empty slice and gets the message; the listener passes the message and gets nothing to
//! send. So the speaker never waits, and one driver serves both ends in both modes:
//!
//! ```
//! # use std::io::{Read, Write};
//! # use oblivious_transfer::{SenderCots, passive::Sender};
//! fn cots(
//!     end: &mut Sender,
//!     count: usize,
//!     link: &mut (impl Read + Write),
//! ) -> Result<SenderCots, Box<dyn std::error::Error>> {
//!     let mut incoming = vec![0; end.cots_incoming_len(count)];
//!     link.read_exact(&mut incoming)?;
//!     let (batch, outgoing) = end.cots(count, &incoming)?;
//!     link.write_all(&outgoing)?;
//!     Ok(batch)
//! }
//! ```

mod setup;

pub use setup::{OFFER_LEN, Offered, REVERSAL_COTS, answer_len, reversal_len};
use zeroize::Zeroizing;

use crate::correlation::End;
use crate::generator::{Extended, Generator};
use crate::{Block, Mode, ReceiverCots, ReceiverVoles, SenderCots, SenderVoles};

/// The end that holds Δ. Its secrets are wiped on drop.
#[doc(alias = "OT extension")]
pub struct Sender(Generator);

/// The end that holds the choices. Its secrets are wiped on drop.
pub struct Receiver(pub(crate) Generator);

impl Sender {
    /// Makes the next `count` COTs, and the message for the receiver.
    ///
    /// # Errors
    /// Unless `incoming` has the length that [`cots_incoming_len`](Self::cots_incoming_len) gives.
    pub fn cots(&mut self, count: usize, incoming: &[u8]) -> Extended<SenderCots> {
        let (cots, outgoing) = self.0.cots(count, incoming)?;
        Ok((SenderCots { cots, delta: self.delta() }, outgoing))
    }

    /// Makes the next `count` VOLEs with scalars of 128 bits, and the message for the receiver.
    ///
    /// In silent mode the first call spends 8.7 million COTs, so a small job does better with
    /// [`SenderCots::into_voles`]. In SoftSpoken mode each VOLE spends 128.
    ///
    /// # Errors
    /// Unless `incoming` has the length that [`voles_incoming_len`](Self::voles_incoming_len) gives.
    pub fn voles(&mut self, count: usize, incoming: &[u8]) -> Extended<SenderVoles> {
        let (voles, outgoing) = self.0.voles(count, incoming)?;
        Ok((SenderVoles { voles, delta: self.delta() }, outgoing))
    }

    fn delta(&self) -> Zeroizing<Block> {
        let End::Sender { delta, .. } = &self.0.end else { unreachable!("a sender holds Δ") };
        delta.clone()
    }
}

impl Receiver {
    /// Makes the next `count` COTs, and the message for the sender.
    ///
    /// # Errors
    /// Unless `incoming` has the length that [`cots_incoming_len`](Self::cots_incoming_len) gives.
    pub fn cots(&mut self, count: usize, incoming: &[u8]) -> Extended<ReceiverCots> {
        let (cots, outgoing) = self.0.cots(count, incoming)?;
        Ok((ReceiverCots { cots }, outgoing))
    }

    /// The other half of [`Sender::voles`].
    ///
    /// # Errors
    /// Unless `incoming` has the length that [`voles_incoming_len`](Self::voles_incoming_len) gives.
    pub fn voles(&mut self, count: usize, incoming: &[u8]) -> Extended<ReceiverVoles> {
        let (voles, outgoing) = self.0.voles(count, incoming)?;
        Ok((ReceiverVoles { voles }, outgoing))
    }
}

macro_rules! either_end {
    ($($end:ident),*) => {$(
        impl $end {
            /// The mode that was agreed.
            pub fn mode(&self) -> Mode {
                self.0.mode()
            }

            /// Whether this end writes the messages after setup: the sender does in silent mode,
            /// and the receiver in SoftSpoken mode.
            pub fn speaks(&self) -> bool {
                self.0.speaks()
            }

            /// The bytes that [`cots`](Self::cots) needs, if it is the next call.
            ///
            /// # Panics
            /// If `count` is above 2^40, as that call does.
            pub fn cots_incoming_len(&self, count: usize) -> usize {
                self.0.lengths(count, 0).0
            }

            /// The bytes that [`voles`](Self::voles) needs, if it is the next call.
            ///
            /// # Panics
            /// If `count` is above 2^40, as that call does.
            pub fn voles_incoming_len(&self, count: usize) -> usize {
                self.0.lengths(0, count).0
            }
        }

        lattice_core::redacted_debug!($end, |end| { mode: end.mode() });
    )*};
}

either_end!(Sender, Receiver);
