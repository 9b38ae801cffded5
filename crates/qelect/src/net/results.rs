//! How slots end, and the light client that checks it.

use lattice_bft::{Certificate, ChainId, Handover, Members, Refusal};
use lattice_net::Roster;
use lattice_wire::{DecodeError, Header, Kind, Reader};

use super::codec::{Decoder, Encoder, Field};
use crate::Leader;

const KIND: Kind = Kind::new("qelect result");
const VERSION: u8 = 1;

/// How one slot ended. All honest validators report the same, but for `audited_here`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SlotResult {
    /// The slot.
    pub slot: u64,
    /// The epoch whose key it was held under, or 0 if it was imported from release 0.1.0.
    pub epoch: u64,
    /// The [identifier](crate::Record::id) of its election.
    pub election: [u8; 32],
    /// The leader, by its number in the epoch's roster, unless the election was void.
    pub leader: Option<Leader>,
    /// The leader's name in that roster.
    pub name: Option<String>,
    /// The digest that the leader's claim bound, if it claimed with one.
    pub payload: Option<[u8; 32]>,
    /// Whether this process ran the audit. If not, it has the result on a quorum's signatures, or
    /// the election was given up without one.
    pub audited_here: bool,
}

impl SlotResult {
    /// The result that a certificate states. **Only a [`LightClient`] checks it.**
    pub fn of(certificate: &Certificate) -> Result<Self, DecodeError> {
        Self::from_leaf(certificate.result())
    }

    pub(super) fn void(slot: u64, epoch: u64, election: [u8; 32]) -> Self {
        Self { slot, epoch, election, leader: None, name: None, payload: None, audited_here: false }
    }

    /// What a header's Merkle root covers.
    pub(super) fn to_leaf(&self) -> Vec<u8> {
        let mut encoder = Encoder::default();
        Header::new(KIND, VERSION, 0).write(&mut encoder.writer);
        self.put(&mut encoder);
        encoder.writer.finish()
    }

    pub(super) fn from_leaf(leaf: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(leaf);
        Header::expect_plain(&mut reader, KIND, VERSION)?;
        Decoder::new(reader).finish()
    }
}

impl Field for SlotResult {
    fn put(&self, to: &mut Encoder) {
        to.writer.u64(self.slot).u64(self.epoch).bytes(&self.election);
        self.leader.put(to);
        self.name.put(to);
        self.payload.put(to);
    }

    fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let void = Self::void(from.take()?, from.take()?, from.take()?);
        Ok(Self { leader: from.take()?, name: from.take()?, payload: from.take()?, ..void })
    }
}

/// Checks results from certificates alone.
///
/// It trusts one roster, of which at most `f` keys were ever stolen, and learns the later ones from
/// [handovers](Handover).
#[derive(Debug)]
pub struct LightClient(pub(super) lattice_bft::LightClient);

/// Why a light client refuses a certificate.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VerifyError {
    /// A quorum of the trusted validators did not sign it.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// They signed it, and it is not the result of a slot.
    #[error(transparent)]
    NoResult(#[from] DecodeError),
}

impl LightClient {
    /// One that trusts this roster.
    pub fn new(roster: &Roster) -> Result<Self, lattice_bft::Error> {
        Ok(Self(lattice_bft::LightClient::new(Members::new(roster)?)))
    }

    /// Accepts only this chain. One roster can have run several logs, each from slot 1, and
    /// otherwise the first certificate or handover decides among them.
    #[must_use]
    pub fn with_chain(self, chain: ChainId) -> Self {
        Self(self.0.with_chain(chain))
    }

    /// Learns of the next roster. Give the handovers in order of height.
    pub fn follow(&mut self, handover: &Handover) -> Result<(), VerifyError> {
        Ok(self.0.follow(handover)?)
    }

    /// The result, if a quorum certified it.
    pub fn verify(&mut self, certificate: &Certificate) -> Result<SlotResult, VerifyError> {
        self.0.verify(certificate)?;
        Ok(SlotResult::of(certificate)?)
    }
}
