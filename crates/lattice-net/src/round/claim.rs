//! What senders and relayers sign, and the evidence that two such signatures can be.

use bytes::Bytes;
use lattice_wire::{
    Blake3, DecodeError, Kind, Message, PartyId, Reader, RunId, Transcript, Writer,
};

use super::{Steps, Transport};
use crate::group::Statement;
use crate::{Fault, Roster, Signature};

/// The BLAKE3 digest of a broadcast message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Digest(pub(super) [u8; 32]);

impl Digest {
    /// The digest of a message.
    pub fn of(message: &[u8]) -> Self {
        Self(Transcript::<Blake3>::new("lattice-net message").field(message).digest())
    }

    /// The bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

/// A sender's signed word that this is its message for a round.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Claim {
    pub(super) sender: PartyId,
    pub(super) digest: Digest,
    signature: Signature,
}

/// The sender signs this, and so does each party that relays the message.
fn statement(topic: &str, round: u64, sender: PartyId, digest: Digest) -> Statement {
    let mut transcript = Transcript::<Blake3>::new("lattice-net broadcast");
    Statement(transcript.field(topic).number(round).party(sender).field(digest.0).digest())
}

impl Claim {
    pub(super) const LEN: usize = 2 + 32 + Signature::LEN;

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.u16(self.sender.number()).bytes(&self.digest.0).bytes(self.signature.as_bytes());
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (sender, digest) = (PartyId::read(reader, u16::MAX)?, Digest(*reader.array()?));
        Ok(Self { sender, digest, signature: Signature::read(reader)? })
    }
}

impl<T: Transport> Steps<'_, T> {
    fn statement(&self, sender: PartyId, digest: Digest) -> Statement {
        statement(self.transport.name(), self.round.number, sender, digest)
    }

    /// Signs our message and sends it to all, as `signature ‖ message`. Gives our copy of it.
    pub(super) fn announce(&self, message: &[u8]) -> (Claim, Bytes) {
        let (group, digest) = (self.transport.group(), Digest::of(message));
        let signature = group.sign_statement(self.statement(group.me(), digest));
        let signed = Bytes::from([signature.as_bytes(), message].concat());
        self.post(group.peers(), 0, signed.clone());
        (Claim { sender: group.me(), digest, signature }, signed.slice(Signature::LEN..))
    }

    /// Checks what a peer announced.
    pub(super) fn open(&self, sender: PartyId, signed: &Bytes) -> Result<(Claim, Bytes), Fault> {
        let signature = Signature::read(&mut Reader::new(signed))?;
        let message = signed.slice(Signature::LEN..);
        let claim = Claim { sender, digest: Digest::of(&message), signature };
        self.check_claim(&claim).map(|()| (claim, message))
    }

    pub(super) fn check_claim(&self, claim: &Claim) -> Result<(), Fault> {
        if !self.round.is_sender(claim.sender) {
            return Err(Fault::malformed("it passed on a message from a party that is no sender"));
        }
        self.check_signature(claim, claim.sender, &claim.signature)
    }

    pub(super) fn endorse(&self, claim: &Claim) -> Signature {
        self.transport.group().sign_statement(self.statement(claim.sender, claim.digest))
    }

    pub(super) fn check_signature(
        &self,
        claim: &Claim,
        signer: PartyId,
        signature: &Signature,
    ) -> Result<(), Fault> {
        let valid = self.transport.group().verifies_statement(
            signer,
            self.statement(claim.sender, claim.digest),
            signature,
        );
        valid.then_some(()).ok_or_else(|| Fault::malformed("a signature is not valid"))
    }

    /// Both claims must have been checked, be of one sender, and differ in their digests.
    pub(super) fn evidence(&self, mut claims: [Claim; 2]) -> Equivocation {
        claims.sort_by_key(|claim| claim.digest);
        let (run, topic) = (self.transport.group().run(), self.transport.name().to_owned());
        Equivocation { run, topic, round: self.round.number, claims }
    }
}

/// Two signatures of one party, on different messages for the same broadcast.
///
/// It can be stored or sent as a [`Message`]. Decoding proves nothing; [`verify`](Self::verify) does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Equivocation {
    run: RunId,
    topic: String,
    round: u64,
    claims: [Claim; 2],
}

impl Equivocation {
    /// Who is accused.
    pub fn sender(&self) -> PartyId {
        self.claims[0].sender
    }

    /// In which run.
    pub fn run(&self) -> RunId {
        self.run
    }

    /// On which topic.
    pub fn topic(&self) -> &str {
        &self.topic
    }

    /// In which round.
    pub fn round(&self) -> u64 {
        self.round
    }

    /// Whether the holder of the accused's key in this roster really signed both.
    #[must_use]
    pub fn verify(&self, roster: &Roster) -> bool {
        let signed = |Claim { sender, digest, signature }: &Claim| {
            statement(&self.topic, self.round, *sender, *digest)
                .is_signed(roster, self.run, *sender, signature)
        };
        self.claims.iter().all(signed)
    }
}

impl Message for Equivocation {
    const KIND: Kind = Kind::new("equivocation");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        32 + 4 + self.topic.len() + 8 + 2 * Claim::LEN
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(self.run.as_bytes()).prefixed(self.topic.as_bytes()).u64(self.round);
        self.claims.iter().for_each(|claim| claim.write(writer));
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let run = RunId::from_bytes(*reader.array()?);
        let (topic, round) = (reader.text(crate::network::MAX_NAME_LEN)?.to_owned(), reader.u64()?);
        let claims = [Claim::read(reader)?, Claim::read(reader)?];
        if claims[0].sender != claims[1].sender || claims[0].digest >= claims[1].digest {
            return Err(DecodeError::invalid(
                "these are not two different messages of one sender, in order",
            ));
        }
        Ok(Self { run, topic, round, claims })
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Equivocation);
