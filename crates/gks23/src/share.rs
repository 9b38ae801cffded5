//! One party's part of a key.

use std::fmt;
use std::sync::Arc;

use lattice_core::ring::{Ntt, Poly};
use lattice_store::{ErrorKind, Ledger, Slot};
use lattice_wire::{DecodeError, Header, Kind, Message, PartyId, Reader, RunId, Writer};

use crate::context::{Commitment, Context, OPENING_LEN};
use crate::hash::Seed;
use crate::meter::Sums;
use crate::proof::Integer;
use crate::secret::Secret;
use crate::{Error, GroupRecord, Parameters, PublicKey};

/// A party's secrets and its copy of the [`GroupRecord`]. Clones are cheap, and the secrets are
/// wiped when the last is dropped.
///
/// A share signs only with the [`Ledger`] in which key generation opened its budget.
#[derive(Clone)]
pub struct KeyShare(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    group: GroupRecord,
    party: PartyId,
    pub(crate) seeds: Seeds,
    /// `P_i`, which opens the commitment to the share.
    pub(crate) opening: Secret,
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
    pub(crate) fn opening(&self, context: &Context, me: PartyId) -> Secret {
        let mut sum = Secret::new(vec![0; OPENING_LEN]);
        for (dealer, seed) in context.parameters.everyone().zip(&self.received) {
            i64::accumulate(&mut sum, &context.expand_opening(dealer, me, seed), false);
        }
        sum
    }
}

impl KeyShare {
    /// No encoding is longer.
    pub const MAX_LEN: usize =
        Header::MAX_LEN + GroupRecord::MAX_LEN + 2 + 64 * Parameters::MAX_PARTIES as usize;

    pub(crate) fn new(group: GroupRecord, party: PartyId, seeds: Seeds) -> Self {
        let opening = seeds.opening(group.context(), party);
        let value = open(group.context(), group.commitment(party), &opening);
        Self(Arc::new(Inner { group, party, seeds, opening, value }))
    }

    /// Whose share it is.
    pub fn party(&self) -> PartyId {
        self.0.party
    }

    /// The public record.
    pub fn group(&self) -> &GroupRecord {
        &self.0.group
    }

    /// The key that verifies the group's signatures.
    pub fn public_key(&self) -> &PublicKey {
        self.0.group.public_key()
    }

    /// The parameters.
    pub fn parameters(&self) -> Parameters {
        self.0.group.parameters()
    }

    /// How many more signatures this share may contribute to, or [`Error::Unconfirmed`].
    pub fn remaining(&self, ledger: &mut (impl Ledger + ?Sized)) -> Result<u64, Error> {
        match ledger.remaining(&self.budget_slot()) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NoBudget)
                    && ledger.bound_value(&self.stored_slot())?.is_some() =>
            {
                Err(Error::Unconfirmed)
            }
            left => Ok(left?),
        }
    }

    /// Opens the budget of a share whose key generation broke off in its last step. Call it only on
    /// the word of a trusted party that did finish, since all honest parties then have shares.
    ///
    /// It needs the ledger of that key generation, and leaves a budget that is open as it is.
    pub fn confirm(&self, ledger: &mut (impl Ledger + ?Sized)) -> Result<(), Error> {
        match self.remaining(ledger) {
            Err(Error::Unconfirmed) => {
                Ok(ledger.grant(&self.budget_slot(), self.parameters().budget().signatures())?)
            }
            left => left.map(drop),
        }
    }

    /// Marks the one ledger in which the budget may be opened.
    pub(crate) fn stored_slot(&self) -> Slot {
        Slot::new("gks23 stored share", &[self.budget_slot().as_bytes()])
    }

    pub(crate) fn budget_slot(&self) -> Slot {
        Slot::new("gks23 budget", &[self.group().id(), &self.party().number().to_le_bytes()])
    }

    pub(crate) fn run_slot(&self, run: RunId) -> Slot {
        Slot::new("gks23 run", &[self.budget_slot().as_bytes(), run.as_bytes()])
    }

    /// The seeds that we share with `peer`: the one dealt by the lower number, then the other.
    pub(crate) fn pair_seeds(&self, peer: PartyId) -> [&Seed; 2] {
        let Seeds { sent, received } = &self.0.seeds;
        let (sent, received) = (&sent[peer.index()], &received[peer.index()]);
        if self.party() < peer { [sent, received] } else { [received, sent] }
    }
}

fn open(context: &Context, commitment: &Commitment, opening: &[i64]) -> Poly<Ntt> {
    commitment[1].clone().into_ntt().minus(&context.rows(opening).1)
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
            .finish_non_exhaustive()
    }
}

impl Message for KeyShare {
    const KIND: Kind = Kind::new("gks23 key share");
    const VERSION: u8 = 1;

    fn parameter_set(&self) -> u8 {
        self.0.group.parameter_set()
    }

    fn body_len(&self) -> usize {
        self.0.group.body_len() + 2 + 64 * self.0.seeds.sent.len()
    }

    fn write_body(&self, writer: &mut Writer) {
        self.0.group.write_body(writer);
        self.0.party.write(writer);
        for seed in self.0.seeds.sent.iter().chain(&self.0.seeds.received) {
            writer.bytes(&**seed);
        }
    }

    fn read_body(ring: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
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
