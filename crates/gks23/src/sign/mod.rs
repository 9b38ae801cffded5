//! Signing in two rounds, by exactly `t` parties.
//!
//! The rounds need neither broadcast nor secrecy, so an untrusted relay may carry them. Each signer
//! sends its message to all others, signed by its [`Notary`]. Under the budgets `one` and `year`,
//! signers also exchange their [`Counts`] before and after.
//!
//! ```
//! use gks23::sign::{Request, Round1};
//! use gks23::{Budget, MemoryLedger, MessageDigest, Parameters, Round, RunId, Setup, local};
//!
//! let mut rng = gks23::system_rng();
//! let parameters = Parameters::new(2, 2, Budget::Max)?;
//! let ledgers = |_| Ok(MemoryLedger::new());
//! let mut parties = local::keygen(parameters, Setup::CommonString, ledgers, &mut rng, &mut ())?;
//! let [alice, bob] = &mut parties[..] else { unreachable!() };
//! let (a, b) = (alice.share.party(), bob.share.party());
//! let notaries = local::notaries(parameters, &mut rng); // over a network, identity keys
//!
//! let digest = MessageDigest::of(b"release 1.0");
//! let request = Request::new(alice.share.group(), RunId::from_bytes([7; 32]), [a, b], digest)?;
//!
//! let (mut at_alice, from_alice) =
//!     Round1::new(&alice.share, &request, notaries[0].clone(), &mut alice.ledger, &mut rng)?;
//! let (mut at_bob, from_bob) =
//!     Round1::new(&bob.share, &request, notaries[1].clone(), &mut bob.ledger, &mut rng)?;
//! at_alice.absorb(b, &from_bob)?;
//! at_bob.absorb(a, &from_alice)?;
//!
//! let (mut at_alice, _from_alice) = at_alice.finish(&mut alice.ledger)?;
//! let (_at_bob, from_bob) = at_bob.finish(&mut bob.ledger)?;
//! at_alice.absorb(b, &from_bob)?;
//!
//! let signature = at_alice.combine()?;
//! bob.share.public_key().verify_digest(&digest, &signature)?;
//! # Ok::<(), gks23::Error>(())
//! ```

mod counts;
mod first;
pub(crate) mod notary;
pub(crate) mod pads;
pub(crate) mod second;
pub(crate) mod session;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeSet;

pub use counts::Counts;
pub(crate) use first::Signer;
pub use first::{Combiner, Round1};
use lattice_wire::{PartyId, RunId};
pub use notary::Notary;
pub use second::Round2;

use crate::hash::{Digest, hash};
use crate::round::Envelope;
use crate::{Error, GroupRecord, MessageDigest, Step};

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
                return Err(Error::Invalid(format!("{signer} is among the signers twice")));
            }
        }
        if set.len() != usize::from(parameters.threshold()) {
            let (needed, given) = (parameters.threshold(), set.len());
            return Err(Error::Invalid(format!(
                "this key needs exactly {needed} signers, not {given}"
            )));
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
        if self.signers.contains(&party) {
            return Ok(());
        }
        Err(Error::Invalid(format!("{party} is not among the signers")))
    }
}
