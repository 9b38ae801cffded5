//! Distributed key generation (DKG), in which all `n` parties take part and nobody deals the key.
//!
//! It joins the thesis's `DKGen` (section 3.3) and `KGen` (section 3.4.2). Begin with
//! [`Dkg::start`]. Each state is a [`Round`](crate::Round): broadcast the message that came with it,
//! absorb those of the other senders, and call `finish` for the next state and message.
//!
//! | State | Its message |
//! |---|---|
//! | [`TossHashes`], [`Tosses`] | A coin toss, under [`Setup::CoinToss`] only |
//! | [`Commitments`] | The hash of the party's pieces of the two public keys |
//! | [`Dealings`] | Those pieces and committed shares, with a private opening for each peer |
//! | [`Complaints`] | The dealers whose openings were wrong |
//! | [`Answers`] | Their openings in public. Usually nobody sends. |
//! | [`Pieces`] | An encrypted piece of the signing key |
//! | [`Unconfirmed`] | None: store the share |
//! | [`Confirmations`] | The key's identifier. Then store the share again. |
//!
//! **The caller authenticates every sender, keeps the openings private, and makes sure that all
//! parties got the same broadcasts** before it calls `finish`, as by comparing their
//! [`echo`](crate::Round::echo). `examples/src/bin/gks23_channels.rs` shows the whole sequence.

mod coin_toss;
mod complaints;
mod pieces;
#[cfg(test)]
mod tests;
mod vss;

use std::collections::HashSet;

pub use coin_toss::{TossHashes, Tosses};
pub use complaints::{Answers, Complaints};
use lattice_wire::{Message, PartyId, RunId};
pub use pieces::{Confirmations, Pieces, Unconfirmed};
use rand_core::CryptoRng;
pub use vss::{Commitments, Dealings};

use crate::primitives::{Coins, Crs, Digest, hash};
use crate::proof::Prover;
use crate::{Error, Misuse, Parameters, Setup};

/// One distributed key generation: what all parties agree on before they start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "keygen", alias = "DKGen")]
pub struct Dkg {
    parameters: Parameters,
    pub(crate) setup: Setup,
    base: Digest,
}

impl Dkg {
    /// `identities` names the parties in order, as by their public keys. `run` is new, and should
    /// hold fresh randomness from every party: a party that starts one twice can be framed.
    pub fn new(
        parameters: Parameters,
        setup: Setup,
        identities: &[impl AsRef<[u8]>],
        run: RunId,
    ) -> Result<Self, Error> {
        let (parties, given) = (parameters.parties(), identities.len());
        let distinct = HashSet::<&[u8]>::from_iter(identities.iter().map(AsRef::as_ref)).len();
        if given != usize::from(parties) || distinct < given {
            return Err(Misuse::Identities { parties, given, distinct }.into());
        }
        let mut base = hash("gks23 base");
        base.number(setup.number().into()).field(parameters.to_bytes()).field(run.as_bytes());
        for identity in identities {
            base.field(identity);
        }
        Ok(Self { parameters, setup, base: base.digest() })
    }

    /// The parameters.
    pub fn parameters(&self) -> Parameters {
        self.parameters
    }

    /// Starts as party `me`, and gives its first broadcast. No later step needs a generator.
    pub fn start(
        &self,
        me: PartyId,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<(Start, Vec<u8>), Error> {
        self.parameters.check_party(me)?;
        let coins = Coins::new(rng, &hash("gks23 dealer").field(self.base).party(me).digest());
        Ok(match self.setup {
            Setup::CommonString => {
                let (state, message) = Commitments::new(self, me, coins, &[], self.base);
                (Start::CommonString(state), message)
            }
            Setup::CoinToss => {
                let (state, message) = TossHashes::new(*self, me, coins);
                (Start::CoinToss(state), message)
            }
        })
    }
}

/// The first state, which depends on the set-up.
#[derive(Debug)]
#[allow(missing_docs, reason = "the variants are those of `Setup`")]
#[non_exhaustive]
pub enum Start {
    CommonString(Commitments),
    CoinToss(TossHashes),
}

/// What a party carries through all steps once the common elements are known.
struct Participant {
    me: PartyId,
    crs: Crs,
    coins: Coins,
}

impl Participant {
    fn prover<'a>(&'a self, party: PartyId, history: &'a Digest) -> Prover<'a> {
        Prover { crs: &self.crs, party, run: history }
    }

    fn everyone(&self) -> impl Iterator<Item = PartyId> + Clone + use<> {
        self.crs.parameters.everyone()
    }
}
