//! The decrypted cell, and the claims that open it.

use lattice_core::ring::{Coeff, Poly};
use lattice_wire::{DecodeError, PartyId};
use subtle::Choice;

use crate::keys::ticket::{Ternary, Ticket};
use crate::params::{Cell, FLOOD, add_cells, encode, is_within};
use crate::wire::{Coin, Digest, Envelope, read_coin, read_option, write_option};

/// The winner's ticket, re-randomised. To anybody else it looks uniform.
#[derive(Clone)]
pub(crate) struct Token {
    pub(crate) sample_sum: Ticket,
    pub(crate) tags: Vec<Cell>,
    pub(crate) value: Poly<Coeff>,
    pub(crate) signers: u16,
}

impl Token {
    /// Whether this secret of this party opens it, in constant time. The tolerance holds even if
    /// all signers flood at the extreme, so no share within bounds can void an election.
    pub(crate) fn matches(&self, party: PartyId, secret: &Ternary) -> Choice {
        let expected = self.tagged(party, secret.head_of_product(&self.sample_sum));
        let tolerance = (i128::from(self.signers) + 1) * FLOOD;
        is_within(&(&self.value - &expected), tolerance)
            | is_within(&(expected + &self.value), tolerance)
    }

    /// The plaintext of a party's cell.
    pub(crate) fn tagged(&self, party: PartyId, cell: Cell) -> Poly<Coeff> {
        encode(self.value.ring(), [add_cells(cell, self.tags[party.index()])])
    }
}

/// What a party says once there is a token: a coin that it opens, a new ticket, or both.
pub(crate) struct Notice {
    pub(crate) coin: Option<Coin>,
    pub(crate) ticket: Option<Ticket>,
}

impl Notice {
    /// In its slot: the coin is that of the leader's ticket.
    pub(crate) const CLAIM: Envelope = Envelope::new("qelect claim");
    /// After the slot: the coin is that of a mixer's message.
    pub(crate) const OPENING: Envelope = Envelope::new("qelect opening");

    pub(crate) const MAX_BODY_LEN: usize = 2 + 32 + Ticket::ENCODED_LEN;

    /// The message, if there is anything to say.
    pub(crate) fn seal(&self, envelope: Envelope, id: &Digest) -> Option<Vec<u8>> {
        (self.coin.is_some() || self.ticket.is_some()).then(|| {
            envelope.seal(id, Self::MAX_BODY_LEN, |writer| {
                write_option(writer, self.coin.as_ref(), |coin, writer| _ = writer.bytes(&**coin));
                write_option(writer, self.ticket.as_ref(), Ticket::write);
            })
        })
    }

    pub(crate) fn open(envelope: Envelope, id: &Digest, bytes: &[u8]) -> Result<Self, DecodeError> {
        envelope.open(id, bytes, |reader| {
            let coin = read_option(reader, read_coin)?;
            Ok(Self { coin, ticket: read_option(reader, Ticket::read)? })
        })
    }
}
