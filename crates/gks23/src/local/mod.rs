//! Runs all parties in one process, for tests, measurements and keys whose shares are handed out
//! afterwards.
//!
//! The parties are the real ones: each has its own state and randomness, checks every proof and
//! sees only bytes. But **this process holds every share**, so it could sign alone.

mod lockstep;
mod observer;

use std::sync::Arc;

use lattice_core::random_seed;
use lattice_store::Ledger;
use lattice_wire::{PartyId, RunId};
use lockstep::Lockstep;
pub use observer::{Observer, Report};
use rand_core::CryptoRng;
use subtle::ConstantTimeEq;

use crate::keygen::{Commitments, Dealings, Dkg, Start};
use crate::primitives::{Digest, Seed, hash};
use crate::sign::{Counts, Notary, Request, Round1};
use crate::{Error, KeyShare, MessageDigest, Misuse, Parameters, Setup, Signature, Step};

/// What one party keeps between runs.
#[derive(Debug)]
pub struct Shareholder<L> {
    /// Its share.
    pub share: KeyShare,
    /// Its record of the budget, and of the runs that it has started.
    pub ledger: L,
}

/// Makes a key. `ledger_of` is called for each party once the shares exist.
pub fn keygen<L: Ledger>(
    parameters: Parameters,
    setup: Setup,
    mut ledger_of: impl FnMut(PartyId) -> Result<L, lattice_store::Error>,
    rng: &mut (impl CryptoRng + ?Sized),
    observer: &mut dyn Observer,
) -> Result<Vec<Shareholder<L>>, Error> {
    let identities: Vec<String> = parameters.everyone().map(|party| party.to_string()).collect();
    let dkg = Dkg::new(parameters, setup, &identities, RunId::from_bytes(*random_seed(rng)))?;
    let lockstep = &mut Lockstep { parties: parameters.everyone().collect(), observer };

    let states = commit(lockstep, &dkg, rng)?;
    let mut states = lockstep.round(Step::Dealing, states, |_, state| state.finish())?;
    hand_out_openings(lockstep, &mut states)?;
    let states = lockstep.round(Step::Complaints, states, |_, state| state.finish())?;
    let states = lockstep.round(Step::Answers, states, |_, state| state.finish())?;
    let states = lockstep.round(Step::Piece, states, |_, state| state.finish())?;
    let states = lockstep.each(Step::Piece, states, |_, state| state.finish())?;

    let mut ledgers = parameters.everyone().map(&mut ledger_of).collect::<Result<Vec<L>, _>>()?;
    let states = lockstep.round(Step::Confirmation, states, |party, state| {
        state.confirm(&mut ledgers[party.index()])
    })?;
    lockstep.each(Step::Confirmation, states.into_iter().zip(ledgers), |_, (state, mut ledger)| {
        Ok(Shareholder { share: state.finish(&mut ledger)?, ledger })
    })
}

/// Runs the steps up to the key commitments, with or without the coin toss.
fn commit(
    lockstep: &mut Lockstep<'_>,
    dkg: &Dkg,
    rng: &mut (impl CryptoRng + ?Sized),
) -> Result<Vec<Commitments>, Error> {
    let first = if dkg.setup == Setup::CoinToss { Step::TossHash } else { Step::Commitment };
    let (mut tossing, mut committing) = (Vec::new(), Vec::new());
    for (start, message) in lockstep.each(first, 0.., |party, _| dkg.start(party, rng))? {
        match start {
            Start::CoinToss(state) => tossing.push((state, message)),
            Start::CommonString(state) => committing.push((state, message)),
        }
    }
    if tossing.is_empty() {
        return lockstep.broadcast(committing);
    }
    let states = lockstep.broadcast(tossing)?;
    let states = lockstep.round(Step::Toss, states, |_, state| state.finish())?;
    lockstep.round(Step::Commitment, states, |_, state| state.finish())
}

fn hand_out_openings(lockstep: &mut Lockstep<'_>, states: &mut [Dealings]) -> Result<(), Error> {
    for &dealer in &lockstep.parties {
        for &receiver in lockstep.parties.iter().filter(|&&receiver| receiver != dealer) {
            let opening = states[dealer.index()].opening_for(receiver)?;
            lockstep.observer.sent(dealer, Step::Opening, opening.len(), 1);
            states[receiver.index()].absorb_opening(dealer, &opening)?;
        }
    }
    Ok(())
}

/// Signs with exactly as many parties as the threshold, each of which spends one unit of budget.
pub fn sign<'a, L: Ledger + 'a>(
    signers: impl IntoIterator<Item = &'a mut Shareholder<L>>,
    digest: MessageDigest,
    rng: &mut (impl CryptoRng + ?Sized),
    observer: &mut dyn Observer,
) -> Result<Signature, Error> {
    let mut signers: Vec<&mut Shareholder<L>> = signers.into_iter().collect();
    let parties: Vec<PartyId> = signers.iter().map(|signer| signer.share.party()).collect();
    let Some(group) = signers.first().map(|signer| signer.share.group().clone()) else {
        return Err(Misuse::NoSigners.into());
    };
    if let Some(other) = signers.iter().find(|signer| *signer.share.group() != group) {
        return Err(Misuse::OtherKey(other.share.party()).into());
    }
    let run = RunId::from_bytes(*random_seed(rng));
    let request = Request::new(&group, run, parties.iter().copied(), digest)?;
    let (notaries, lockstep) =
        (notaries(group.parameters(), rng), &mut Lockstep { parties, observer });

    exchange_counts(&mut signers)?;
    let states = lockstep.round(Step::Round1, &mut signers, |party, signer| {
        let notary = notaries[party.index()].clone();
        Round1::new(&signer.share, &request, notary, &mut signer.ledger, rng)
    })?;
    let states = states.into_iter().zip(&mut signers);
    let states = lockstep
        .round(Step::Round2, states, |_, (state, signer)| state.finish(&mut signer.ledger))?;
    // The units are spent, so a ledger that fails now must not cost the signature too.
    let _ = exchange_counts(&mut signers);
    Ok(lockstep.each(Step::Round2, states, |_, state| state.combine())?.swap_remove(0))
}

fn exchange_counts<L: Ledger>(signers: &mut [&mut Shareholder<L>]) -> Result<(), Error> {
    let mut states = Vec::new();
    for Shareholder { share, ledger } in signers.iter_mut().map(|signer| &mut **signer) {
        states.extend(Counts::new(share, ledger)?.map(|counts| (share.party(), counts, ledger)));
    }
    for from in 0..states.len() {
        for to in (0..states.len()).filter(|&to| to != from) {
            let (sender, message) = (states[from].0, states[from].1.message_for(states[to].0)?);
            states[to].1.absorb(sender, &message)?;
        }
    }
    states.into_iter().try_for_each(|(_, counts, ledger)| counts.finish(ledger))
}

/// A notary for each party, in order, which is good within this process only: all share one key
/// for a 32-byte authentication code, and each uses it in its own name.
pub fn notaries(
    parameters: Parameters,
    rng: &mut (impl CryptoRng + ?Sized),
) -> Vec<Arc<dyn Notary>> {
    let key = random_seed(rng);
    parameters.everyone().map(|me| Arc::new(MacNotary { me, key: key.clone() }) as _).collect()
}

struct MacNotary {
    me: PartyId,
    key: Seed,
}

impl MacNotary {
    fn code(&self, signer: PartyId, statement: &Digest) -> Digest {
        hash("gks23 local notary").field(&self.key).party(signer).field(statement).digest()
    }
}

impl Notary for MacNotary {
    fn sign(&self, statement: &Digest) -> Vec<u8> {
        self.code(self.me, statement).to_vec()
    }

    fn verifies(&self, signer: PartyId, statement: &Digest, signature: &[u8]) -> bool {
        self.code(signer, statement).ct_eq(signature).into()
    }
}
