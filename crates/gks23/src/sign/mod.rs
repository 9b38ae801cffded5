//! Threshold signing in two rounds, by exactly `t` parties (thesis, section 3.4.2, `Sign`).
//!
//! The rounds need neither broadcast nor secrecy, so an untrusted relay may carry them. Each signer
//! sends its message to all others, signed by its [`Notary`]. Under the budgets `one` and `year`,
//! signers also exchange their [`Counts`] before and after.
//!
//! Each makes the same [`Request`], begins with [`Round1::new`], and ends with [`Round2::combine`].
//! `examples/src/bin/gks23_channels.rs` shows the whole sequence.

mod counts;
mod notary;
pub(crate) mod package;
pub(crate) mod pads;
pub(crate) mod receipts;
mod round1;
mod round2;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeSet;

pub use counts::Counts;
use lattice_wire::{PartyId, RunId};
pub use notary::{Notary, SignerNotary};
pub(crate) use round1::SignerSecrets;
pub use round1::{Combiner, Round1};
pub use round2::Round2;

use crate::primitives::{Digest, hash};
use crate::round::Envelope;
use crate::{Error, GroupRecord, MessageDigest, Misuse, Step};

/// One run of signing: which key, who signs, and what. All signers must make the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub(crate) group: GroupRecord,
    run: RunId,
    pub(crate) signers: Vec<PartyId>,
    pub(crate) digest: MessageDigest,
    pub(crate) hash: Digest,
}

impl Request {
    /// `signers` are exactly as many as the threshold, in any order. Each attempt needs a new
    /// `run`, which holds fresh randomness from every signer. A ledger refuses only the runs that
    /// it remembers, and a signer that starts one twice can be framed for sending two messages.
    pub fn new(
        group: &GroupRecord,
        run: RunId,
        signers: impl IntoIterator<Item = PartyId>,
        digest: MessageDigest,
    ) -> Result<Self, Error> {
        let (parameters, mut set) = (group.parameters(), BTreeSet::new());
        for signer in signers {
            parameters.check_party(signer)?;
            if !set.insert(signer) {
                return Err(Misuse::RepeatedSigner(signer).into());
            }
        }
        if set.len() != usize::from(parameters.threshold()) {
            let (needed, given) = (parameters.threshold(), set.len());
            return Err(Misuse::SignerCount { needed, given }.into());
        }
        let mut transcript = hash("gks23 run");
        transcript.field(group.id()).field(run.as_bytes()).field(digest.as_bytes());
        for &signer in &set {
            transcript.party(signer);
        }
        let signers = set.into_iter().collect();
        Ok(Self { group: group.clone(), run, signers, digest, hash: transcript.digest() })
    }

    /// The record of the key.
    pub fn group(&self) -> &GroupRecord {
        &self.group
    }

    /// The run's identifier.
    pub fn run(&self) -> RunId {
        self.run
    }

    /// The signers, in order.
    pub fn signers(&self) -> &[PartyId] {
        &self.signers
    }

    /// What is signed.
    pub fn digest(&self) -> MessageDigest {
        self.digest
    }

    pub(crate) fn envelope(&self, step: Step) -> Envelope {
        Envelope { step, ring: self.group.parameters().ring(), history: self.hash }
    }

    pub(crate) fn peers_of(&self, signer: PartyId) -> impl Iterator<Item = PartyId> {
        self.signers.iter().copied().filter(move |&peer| peer != signer)
    }

    pub(crate) fn check_signer(&self, party: PartyId) -> Result<(), Error> {
        self.signers.contains(&party).then_some(()).ok_or(Misuse::NotASigner(party).into())
    }
}
