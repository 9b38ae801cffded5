//! Equivocation: what parties sign in a run, and how two signatures prove that a sender cheated.

use lattice_wire::{
    Blake3, DecodeError, Kind, Message, PartyId, Reader, RunId, Transcript, Writer,
};

use crate::limits::MAX_NAME_LEN;
use crate::{Roster, Signature};

/// The digest of what a signature says, under a transcript label that tells its use.
#[derive(Clone, Copy)]
pub(crate) struct Signable([u8; 32]);

impl Signable {
    pub(crate) fn by_caller(label: &str, message: &[u8]) -> Self {
        Self(Transcript::<Blake3>::new("lattice-net caller").field(label).field(message).digest())
    }

    /// The sender of a broadcast signs this, and so does each party that relays the message.
    pub(crate) fn broadcast(topic: &str, round: u64, sender: PartyId, digest: Digest) -> Self {
        let mut transcript = Transcript::<Blake3>::new("lattice-net broadcast");
        Self(transcript.field(topic).number(round).party(sender).field(digest.0).digest())
    }

    pub(crate) fn text(self, run: RunId, signer: PartyId) -> Vec<u8> {
        [b"lattice-net signature 1", &run.as_bytes()[..], &signer.number().to_le_bytes(), &self.0]
            .concat()
    }

    pub(crate) fn is_signed(
        self,
        roster: &Roster,
        run: RunId,
        signer: PartyId,
        signature: &Signature,
    ) -> bool {
        let key = roster.member(signer).map(|member| &member.public);
        key.is_some_and(|key| key.verifies(&self.text(run, signer), signature.as_bytes()))
    }
}

/// The BLAKE3 digest of a broadcast message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Digest(pub(crate) [u8; 32]);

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
pub(crate) struct Claim {
    pub(crate) sender: PartyId,
    pub(crate) digest: Digest,
    pub(crate) signature: Signature,
}

impl Claim {
    pub(crate) const LEN: usize = 2 + 32 + Signature::LEN;

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.u16(self.sender.number()).bytes(&self.digest.0).bytes(self.signature.as_bytes());
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (sender, digest) = (PartyId::read(reader, u16::MAX)?, Digest(*reader.array()?));
        Ok(Self { sender, digest, signature: Signature::read(reader)? })
    }
}

/// Two signatures of one party, on different messages for the same broadcast.
///
/// It can be stored or sent as a [`Message`]. Decoding proves nothing; [`verify`](Self::verify) does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "double signing")]
pub struct Equivocation {
    /// In which run.
    pub run: RunId,
    /// On which topic.
    pub topic: String,
    /// In which round.
    pub round: u64,
    /// Of one sender, in the order of their digests.
    pub(crate) claims: [Claim; 2],
}

impl Equivocation {
    /// Who is accused.
    pub fn sender(&self) -> PartyId {
        self.claims[0].sender
    }

    /// Whether the holder of the accused's key in this roster really signed both.
    #[must_use]
    pub fn verify(&self, roster: &Roster) -> bool {
        let signed = |Claim { sender, digest, signature }: &Claim| {
            Signable::broadcast(&self.topic, self.round, *sender, *digest)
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
        let (topic, round) = (reader.text(MAX_NAME_LEN)?.to_owned(), reader.u64()?);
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
