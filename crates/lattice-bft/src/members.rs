//! Who votes, and how many of them make a quorum.

use std::sync::Arc;

use lattice_net::{Bytes, Member, PublicIdentity, Roster};
use lattice_wire::{Blake3, DecodeError, Message, PartyId, Reader, Transcript, Writer};

use crate::Error;
use crate::codec::{Codec, Digest, digest_newtype};

/// The hash of a public identity. Unlike a party's number, it is the same under every roster.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(Digest);

digest_newtype!(NodeId);

impl NodeId {
    /// The name of this key.
    pub fn of(public: &PublicIdentity) -> Self {
        Self(Transcript::<Blake3>::new("lattice-bft node").field(public.to_bytes()).digest())
    }

    /// Wraps the bytes of [`as_bytes`](Self::as_bytes).
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The bytes, for hashing and encoding.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

/// A roster whose parties have one vote each. Clones are cheap.
#[derive(Clone, Debug)]
#[doc(alias = "validator set")]
pub struct Members {
    roster: Roster,
    ids: Arc<[NodeId]>,
    digest: Digest,
}

impl Members {
    /// The most members. Votes grow with the square of their number.
    pub const MAX: usize = 128;

    /// The roster's names, addresses and keys. Stakes are dropped.
    pub fn new(roster: &Roster) -> Result<Self, Error> {
        let count = roster.members().len();
        if !(1..=Self::MAX).contains(&count) {
            return Err(Error::TooManyMembers { count, limit: Self::MAX });
        }
        let mut plain = Roster::new();
        for Member { name, address, public, .. } in roster.members() {
            plain.add(name, address.clone(), public.clone()).expect("they were in one roster");
        }
        let ids = plain.members().iter().map(|member| NodeId::of(&member.public)).collect();
        let mut members = Self { roster: plain, ids, digest: Digest::default() };
        members.digest =
            Transcript::<Blake3>::new("lattice-bft members").field(members.encode()).digest();
        Ok(members)
    }

    /// The names, addresses and keys.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// What a header holds in their place.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Their number, `n`.
    pub fn count(&self) -> usize {
        self.ids.len()
    }

    /// The votes that decide a block: `⌊2n/3⌋ + 1`.
    pub fn quorum(&self) -> usize {
        2 * self.count() / 3 + 1
    }

    /// How many may be down or corrupt: `n` less a quorum.
    pub fn faults(&self) -> usize {
        self.count() - self.quorum()
    }

    /// Everyone, in the roster's order.
    pub fn ids(&self) -> &[NodeId] {
        &self.ids
    }

    /// The member with this number.
    pub fn id(&self, party: PartyId) -> Option<NodeId> {
        self.ids.get(party.index()).copied()
    }

    /// The number of this member.
    pub fn party(&self, id: NodeId) -> Option<PartyId> {
        PartyId::from_index(self.ids.iter().position(|&other| other == id)?)
    }

    /// The roster's entry for this member.
    pub fn member(&self, id: NodeId) -> Option<&Member> {
        self.roster.member(self.party(id)?)
    }

    /// Appends the encoding.
    pub fn write(&self, writer: &mut Writer) {
        writer.count(self.count());
        for Member { name, address, public, .. } in self.roster.members() {
            writer.prefixed(name.as_bytes()).prefixed(address.as_str().as_bytes());
            writer.prefixed(&public.to_bytes());
        }
    }

    /// Reads what [`write`](Self::write) wrote.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let invalid = |error: &dyn std::error::Error| DecodeError::invalid(error.to_string());
        let mut roster = Roster::new();
        for _ in 0..reader.count(Self::MAX, 12)? {
            let (name, address) = (String::get(reader)?, String::get(reader)?);
            let public = PublicIdentity::from_bytes(&Bytes::get(reader)?)?;
            let added = address.parse().and_then(|address| roster.add(&name, address, public));
            let added = &roster.members()[added.map_err(|error| invalid(&error))?.index()];
            if added.name != name || added.address.as_str() != address {
                return Err(DecodeError::invalid("a member is not spelt in the canonical way"));
            }
        }
        Self::new(&roster).map_err(|error| invalid(&error))
    }
}

impl PartialEq for Members {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Members {}

impl Codec for Members {
    fn put(&self, writer: &mut Writer) {
        self.write(writer);
    }

    fn get(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::read(reader)
    }
}
