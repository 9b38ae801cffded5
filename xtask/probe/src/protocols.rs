//! Whole protocols, in which the first party's randomness is the secret and what it sends is not.

use std::hint::black_box;

use gks23::keygen::{Dkg, Start};
use gks23::sign::{Request, Round1};
use gks23::{Budget, MemoryLedger, MessageDigest, Parameters, Round, Setup};
use lattice_core::rand_core::Rng;
use lattice_core::sample::AesPrg;
use lattice_wire::{PartyId, RunId};
use qelect::{Committee, KeyGeneration, MemoryStore, Outgoing, Protocol};
use tripwire_mixnet::onion::{Layer, Route, SecretKey};
use tripwire_mixnet::{Fingerprint, Secret, Suite};

use crate::{Outcome, mark};

const RUN: RunId = RunId::from_bytes([1; 32]);

/// It stays a function of its own, since the check for divisions goes by name.
#[inline(never)]
pub(crate) fn run(secrets: &mut AesPrg) -> Outcome {
    let others = &mut AesPrg::new(&[1; 32]);
    seal_a_ballot(secrets)?;
    sign([secrets, others])?;
    elect([secrets, others])
}

fn seal_a_ballot(secrets: &mut AesPrg) -> Outcome {
    let key = SecretKey::from_secret(Suite::Lwe1024, &Secret::from_array([1; 32])).public_key();
    let layer = |number| Layer::new(Fingerprint::from_bytes([1; 32]), number, vec![key.clone()]);
    let (route, mut ballot) = (Route::new(vec![layer(1)?, layer(2)?], 16)?, [0; 16]);
    secrets.fill_bytes(&mut ballot);
    black_box(route.seal(&Secret::generate(secrets), &ballot)?);
    Ok(())
}

fn pair() -> [PartyId; 2] {
    [1, 2].map(|number| PartyId::from_number(number).expect("parties count from 1"))
}

/// Hands each of two parties the other's message.
fn exchange<R: Round, M: Into<Option<Vec<u8>>>>(
    [first, second]: [Result<(R, M), gks23::Error>; 2],
) -> Outcome<[R; 2]> {
    let ((mut first, sent), (mut second, reply)) = (first?, second?);
    if let (Some(sent), Some(reply)) = (sent.into(), reply.into()) {
        mark("defined", &sent)?;
        first.absorb(pair()[1], &reply)?;
        second.absorb(pair()[0], &sent)?;
    }
    Ok([first, second])
}

/// Key generation and both rounds of signing. Combining the responses takes no secret.
fn sign(rngs: [&mut AesPrg; 2]) -> Outcome {
    let plan =
        Dkg::new(Parameters::new(2, 2, Budget::Year)?, Setup::CommonString, &["a", "b"], RUN)?;
    let states = exchange(pair().map(|me| match plan.start(me, rngs[me.index()])? {
        (Start::CommonString(state), message) => Ok((state, message)),
        _ => unreachable!("the plan tosses no coins"),
    }))?;
    let [mut first, mut second] = exchange(states.map(|state| state.finish()))?;
    let opening = first.opening_for(pair()[1])?;
    mark("defined", &opening)?;
    first.absorb_opening(pair()[1], &second.opening_for(pair()[0])?)?;
    second.absorb_opening(pair()[0], &opening)?;
    let states = exchange([first, second].map(|state| state.finish()))?;
    let states = exchange(states.map(|state| state.finish()))?;
    let [first, second] = exchange(states.map(|state| state.finish()))?;

    let [ours, theirs] = &mut [MemoryLedger::new(), MemoryLedger::new()];
    let [first, second] =
        exchange([first.finish()?.confirm(ours), second.finish()?.confirm(theirs)])?;
    let shares = [first.finish(ours)?, second.finish(theirs)?];
    let request = Request::new(shares[1].group(), RUN, pair(), MessageDigest::of(b""))?;
    let notaries = gks23::local::notaries(plan.parameters(), rngs[1]);
    let [first, second] = exchange([(0, &mut *ours), (1, &mut *theirs)].map(|(at, ledger)| {
        Round1::new(&shares[at], &request, notaries[at].clone(), ledger, rngs[at])
    }))?;
    exchange([first.finish(ours), second.finish(theirs)]).map(drop)
}

/// Key generation, an election that the first party wins, and one that it loses.
fn elect(rngs: [&mut AesPrg; 2]) -> Outcome {
    let committee = Committee::new(2)?;
    let [first, second] =
        pair().map(|me| KeyGeneration::new(committee, b"roster", RUN, me, rngs[me.index()]));
    let [mut first, mut second] = drive([first?, second?])?;
    for (slot, stakes) in [(1, [1, 0]), (2, [0, 1])] {
        drive([first.begin(slot, &stakes)?, second.begin(slot, &stakes)?])?;
    }
    Ok(())
}

fn drive<P: Protocol>(mut machines: [P; 2]) -> Outcome<[P::Output; 2]> {
    let mut ledgers = [MemoryLedger::new(), MemoryLedger::new()];
    let mut stores = [MemoryStore::new(), MemoryStore::new()];
    loop {
        let step = machines[0].step();
        for (at, sender) in pair().into_iter().enumerate() {
            let sent = machines[at].outgoing(&mut ledgers[at], &mut stores[at])?;
            let Outgoing::Broadcast(message) = sent else { continue };
            if at == 0 {
                mark("defined", &message)?;
            }
            stores.iter_mut().for_each(|store| store.insert(step, sender, message.clone()));
        }
        let [first, second] = [0, 1].map(|at| machines[at].deadline(&mut stores[at]));
        if let (Some(first), Some(second)) = (first?, second?) {
            return Ok([first, second]);
        }
    }
}
