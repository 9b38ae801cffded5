//! One party's part of a key.

use std::fmt;
use std::sync::Arc;

use lattice_core::ring::{Ntt, Poly};
use lattice_wire::{DecodeError, Header, Kind, Message, PartyId, Reader, Writer};

use crate::primitives::{Crs, Digest, Integer, OPENING_LEN, SecretVec, Seed, hash};
use crate::{GroupRecord, Parameters, PublicKey};

/// A party's secrets and its copy of the [`GroupRecord`]. Clones are cheap, and the secrets are
/// wiped when the last is dropped.
///
/// Under [`Budget::Max`](crate::Budget::Max), a [confirmed](Self::is_confirmed) share signs with
/// any [`Ledger`](crate::Ledger), so its encoding is a whole backup. Every other share signs only
/// with the ledger in which its budget was opened.
#[derive(Clone)]
#[doc(alias = "KeyPackage", alias = "SecretShare")]
pub struct KeyShare {
    pub(crate) inner: Arc<Inner>,
    is_confirmed: bool,
}

/// The record's version, which also fixes the secrets that follow it; the confirmation; its check.
const FRAME_LEN: usize = 1 + 1 + 32;

pub(crate) struct Inner {
    group: GroupRecord,
    party: PartyId,
    pub(crate) seeds: Seeds,
    /// `P_i`, which opens the commitment to the share.
    pub(crate) opening: SecretVec<i64>,
    /// The share of the decryption key.
    pub(crate) value: Poly<Ntt>,
}

/// The seeds of the openings that a party dealt and was dealt, by the other party's index. All its
/// secrets follow from them. With the party's broadcast dealing, so does the piece of the decryption
/// key that it dealt: the seeds that it sent open every share of that.
pub(crate) struct Seeds {
    pub(crate) sent: Vec<Seed>,
    pub(crate) received: Vec<Seed>,
}

impl Seeds {
    /// `P_i`, the sum of the openings that `me` has received.
    pub(crate) fn opening(&self, crs: &Crs, me: PartyId) -> SecretVec<i64> {
        let mut sum = SecretVec::zeroed(OPENING_LEN);
        for (dealer, seed) in crs.parameters.everyone().zip(&self.received) {
            i64::accumulate(&mut sum, &crs.expand_opening(dealer, me, seed), false);
        }
        sum
    }
}

impl KeyShare {
    /// No encoding is longer.
    pub const MAX_LEN: usize = Header::MAX_LEN
        + GroupRecord::MAX_LEN
        + 2
        + 64 * Parameters::MAX_PARTIES as usize
        + FRAME_LEN;

    /// No encoding of a share with these parameters is longer.
    pub fn max_len(parameters: Parameters) -> usize {
        let polys = 3 + 2 * usize::from(parameters.parties());
        // The encrypted key takes well under its two polynomials, which leaves room for the rest.
        PublicKey::MAX_LEN + polys * parameters.ring().rings().bgv.poly_len()
    }

    pub(crate) fn new(group: GroupRecord, party: PartyId, seeds: Seeds) -> Self {
        let opening = seeds.opening(group.crs(), party);
        let value = group.commitment(party)[1].clone().into_ntt() - &group.crs().rows(&opening).1;
        Self { inner: Arc::new(Inner { group, party, seeds, opening, value }), is_confirmed: false }
    }

    /// Whose share it is.
    pub fn party(&self) -> PartyId {
        self.inner.party
    }

    /// The public record.
    pub fn group(&self) -> &GroupRecord {
        &self.inner.group
    }

    /// The key that verifies the group's signatures.
    pub fn public_key(&self) -> &PublicKey {
        self.inner.group.public_key()
    }

    /// The parameters.
    pub fn parameters(&self) -> Parameters {
        self.inner.group.parameters()
    }

    /// Whether the share itself records that every party stored its own. One that was stored
    /// during key generation does not, until it is [confirmed](Self::confirm) and stored again.
    pub fn is_confirmed(&self) -> bool {
        self.is_confirmed
    }

    pub(crate) fn confirmed(&self) -> Self {
        Self { is_confirmed: true, ..self.clone() }
    }

    /// Keeps damage from passing for a confirmation.
    fn confirmation_check(&self) -> Digest {
        let mut check = hash("gks23 share stage");
        check.field(self.group().id()).party(self.party()).number(self.is_confirmed.into()).digest()
    }

    /// The seed that we dealt to ourselves, which no other party ever sees.
    pub(crate) fn own_seed(&self) -> &Seed {
        &self.inner.seeds.sent[self.party().index()]
    }

    /// The seeds that we share with `peer`: the one dealt by the lower number, then the other.
    pub(crate) fn pair_seeds(&self, peer: PartyId) -> [&Seed; 2] {
        let Seeds { sent, received } = &self.inner.seeds;
        let (sent, received) = (&sent[peer.index()], &received[peer.index()]);
        if self.party() < peer { [sent, received] } else { [received, sent] }
    }

    /// Reads the record, the party and its seeds, which are all of version 1.
    fn read_secrets(ring: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let group = GroupRecord::read_body(ring, reader)?;
        let parameters = group.parameters();
        let me = PartyId::read(reader, parameters.parties())?;
        let mut read = |is_right: &dyn Fn(PartyId, &Seed) -> bool| {
            let mut seeds = vec![Seed::default(); parameters.parties().into()];
            for (other, seed) in parameters.everyone().zip(&mut seeds) {
                seed.copy_from_slice(reader.bytes(32)?);
                if !is_right(other, seed) {
                    return Err(DecodeError::invalid("the share is damaged: a secret is wrong"));
                }
            }
            Ok(seeds)
        };
        let sent = read(&|holder, seed| group.is_dealt(me, holder, seed))?;
        let received = read(&|dealer, seed| group.is_dealt(dealer, me, seed))?;
        Ok(Self::new(group, me, Seeds { sent, received }))
    }
}

impl signature::Keypair for KeyShare {
    type VerifyingKey = PublicKey;

    fn verifying_key(&self) -> PublicKey {
        self.public_key().clone()
    }
}

impl fmt::Debug for KeyShare {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyShare")
            .field("party", &self.party())
            .field("public_key", self.public_key())
            .field("is_confirmed", &self.is_confirmed())
            .finish_non_exhaustive()
    }
}

impl Message for KeyShare {
    const KIND: Kind = Kind::new("gks23 key share");
    const VERSION: u8 = 2;

    fn parameter_set(&self) -> u8 {
        self.inner.group.parameter_set()
    }

    fn body_len(&self) -> usize {
        self.inner.group.body_len() + 2 + 64 * self.inner.seeds.sent.len() + FRAME_LEN
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.u8(GroupRecord::VERSION);
        self.inner.group.write_body(writer);
        self.inner.party.write(writer);
        for seed in self.inner.seeds.sent.iter().chain(&self.inner.seeds.received) {
            writer.bytes(&**seed);
        }
        writer.bool(self.is_confirmed).bytes(&self.confirmation_check());
    }

    fn read_body(ring: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (found, newest) = (reader.u8()?, GroupRecord::VERSION);
        if found != newest {
            let kind = GroupRecord::KIND.name();
            return Err(DecodeError::UnknownVersion { kind, found, newest });
        }
        let stored = Self::read_secrets(ring, reader)?;
        let share = if reader.bool()? { stored.confirmed() } else { stored };
        if *reader.array()? != share.confirmation_check() {
            return Err(DecodeError::invalid("the share is damaged: its last hash is wrong"));
        }
        Ok(share)
    }

    fn read_older_body(header: Header<'_>, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::read_secrets(header.parameter_set, reader)
    }
}
