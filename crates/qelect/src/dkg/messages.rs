//! The DKG's two messages, as anybody reads them.

use lattice_core::ring::{Ntt, Poly};
use lattice_wire::{DecodeError, PartyId};

use super::sealed::{SEALED_LEN, SealedShare, SealingKey};
use crate::Committee;
use crate::keys::dealing::{Commitment, Setting, key_piece_digest};
use crate::keys::ticket::Ticket;
use crate::params::RINGS;
use crate::wire::Envelope;

/// What a party posts before it sees anything of the others.
pub(crate) struct Enrolment<'a> {
    pub(crate) commitment: Commitment,
    /// By lane.
    pub(crate) tickets: Vec<Ticket>,
    /// By dealer.
    pub(crate) keys: &'a [SealingKey],
}

impl<'a> Enrolment<'a> {
    pub(crate) const ENVELOPE: Envelope = Envelope::new("qelect enrolment");

    pub(crate) fn body_len(committee: &Committee) -> usize {
        Commitment::ENCODED_LEN
            + usize::from(committee.lanes()) * Ticket::ENCODED_LEN
            + usize::from(committee.parties()) * size_of::<SealingKey>()
    }

    pub(crate) fn parse(setting: &Setting, message: &'a [u8]) -> Result<Self, DecodeError> {
        let committee = &setting.committee;
        Self::ENVELOPE.open(&setting.key_id, message, |reader| {
            let commitment = Commitment::read(reader)?;
            let tickets = (0..committee.lanes()).map(|_| Ticket::read(reader));
            let tickets = tickets.collect::<Result<_, _>>()?;
            let keys = reader.bytes(usize::from(committee.parties()) * size_of::<SealingKey>())?;
            Ok(Self { commitment, tickets, keys: keys.as_chunks().0 })
        })
    }
}

/// A dealer's piece of the public key, and its shares.
pub(crate) struct Deal<'a> {
    pub(crate) piece: Poly<Ntt>,
    /// One for each enrolled party, in rising order.
    pub(crate) sealed: &'a [SealedShare],
}

impl<'a> Deal<'a> {
    pub(crate) const ENVELOPE: Envelope = Envelope::new("qelect deal");

    pub(crate) fn body_len(enrolled: usize) -> usize {
        RINGS.wide.poly_len() + enrolled * SEALED_LEN
    }

    /// Refuses any piece but the one that the dealer committed to.
    pub(crate) fn parse(
        setting: &Setting,
        (dealer, commitment): (PartyId, &Commitment),
        enrolled: usize,
        message: &'a [u8],
    ) -> Result<Self, DecodeError> {
        Self::ENVELOPE.open(&setting.key_id, message, |reader| {
            let packed = reader.clone().bytes(RINGS.wide.poly_len())?;
            if key_piece_digest(&setting.key_id, dealer, packed) != commitment.key_piece {
                return Err(DecodeError::invalid("the piece is not the one that was committed to"));
            }
            let piece = Poly::read(&RINGS.wide, reader)?;
            Ok(Self { piece, sealed: reader.bytes(enrolled * SEALED_LEN)?.as_chunks().0 })
        })
    }
}
