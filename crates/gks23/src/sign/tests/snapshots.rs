//! A signer that is resumed from a snapshot of its memory, and so holds a nonce twice.

use super::*;

use crate::key::account::REMEMBERED_RUNS;
use crate::{MemoryLedger, system_rng};

/// Party 1 of a confirmed 2-of-2 key.
fn fixture(budget: Budget) -> (Fixture, KeyShare) {
    let fixture = Fixture::dealt(2, 2, budget);
    let share = fixture.shares[0].confirmed();
    (fixture, share)
}

/// Party 1's state under this ticket, once it has party 2's message from this seed.
fn resume(fixture: &Fixture, share: &KeyShare, ticket: u64, peers_seed: u8) -> Round1 {
    let (signer, offer) = SignerSecrets::draw(share, &fixture.request, ticket, &mut rng(1));
    let notary = fixture.notaries[0].clone();
    let (mut state, _) = Round1::offer(signer, offer, &fixture.request, notary).unwrap();
    state.absorb(party(2), &fixture.start(party(2), peers_seed, |_, _| ()).1).unwrap();
    state
}

fn start(share: &KeyShare, ledger: &mut MemoryLedger, run: RunId) -> u64 {
    Account::update(share, ledger, |account| account.start(run)).unwrap()
}

fn start_others(share: &KeyShare, ledger: &mut MemoryLedger, count: usize) {
    for _ in 0..count {
        start(share, ledger, RunId::from_bytes(*lattice_core::random_seed(&mut system_rng())));
    }
}

#[test]
fn a_nonce_answers_one_view() {
    let (fixture, share) = fixture(Budget::Year);
    let ledger = &mut ledger(&share);
    let ticket = start(&share, ledger, fixture.request.run());
    let mut answer =
        |seed| resume(&fixture, &share, ticket, seed).finish(ledger).map(|sent| sent.1);
    let first = answer(2).unwrap();
    assert!(matches!(answer(3), Err(Error::StaleRun)));
    assert!(answer(2).unwrap() == first);
    assert_eq!(share.remaining(ledger).unwrap(), 364);
}

#[test]
fn a_ledger_that_is_made_again_answers_no_run_of_the_lost_one() {
    let (fixture, share) = fixture(Budget::Max);
    let (mut lost, mut new) = (MemoryLedger::new(), MemoryLedger::new());
    let ticket = start(&share, &mut lost, fixture.request.run());
    resume(&fixture, &share, ticket, 2).finish(&mut lost).unwrap();
    assert!(matches!(resume(&fixture, &share, ticket, 3).finish(&mut new), Err(Error::StaleRun)));
    // Nor after an earlier snapshot has begun the same run in it.
    start(&share, &mut new, fixture.request.run());
    assert!(matches!(resume(&fixture, &share, ticket, 3).finish(&mut new), Err(Error::StaleRun)));
}

#[test]
fn an_older_ledger_answers_no_run_that_it_has_not_seen() {
    let (fixture, share) = fixture(Budget::Year);
    let (ticket, mut older) =
        (start(&share, &mut ledger(&share), fixture.request.run()), ledger(&share));
    start_others(&share, &mut older, 1);
    assert!(matches!(resume(&fixture, &share, ticket, 2).finish(&mut older), Err(Error::StaleRun)));
}

#[test]
fn a_run_is_answered_only_while_it_is_remembered() {
    let (fixture, share) = fixture(Budget::Year);
    for (later, is_answered) in [(REMEMBERED_RUNS - 1, true), (REMEMBERED_RUNS, false)] {
        let ledger = &mut ledger(&share);
        start_others(&share, ledger, 5);
        let ticket = start(&share, ledger, fixture.request.run());
        start_others(&share, ledger, later);
        assert_eq!(resume(&fixture, &share, ticket, 2).finish(ledger).is_ok(), is_answered);
    }
}

#[test]
fn a_forgotten_run_gets_a_new_nonce_from_a_generator_that_repeats() {
    let (fixture, share) = fixture(Budget::Max);
    let draw = |ledger: &mut MemoryLedger| {
        let notary = fixture.notaries[0].clone();
        nonce(&Round1::new(&share, &fixture.request, notary, ledger, &mut rng(1)).unwrap().0.signer)
    };
    let ledger = &mut ledger(&share);
    let first = draw(ledger);
    start_others(&share, ledger, REMEMBERED_RUNS);
    let nonces =
        [first, draw(ledger), draw(&mut MemoryLedger::new()), draw(&mut MemoryLedger::new())];
    assert!((1..4).all(|at| !nonces[..at].contains(&nonces[at])));
}

#[test]
fn an_account_stops_growing() {
    let (_, share) = fixture(Budget::Max);
    let ledger = &mut ledger(&share);
    let lengths = [(); 2].map(|()| {
        start_others(&share, ledger, REMEMBERED_RUNS);
        crate::Ledger::load(ledger, &share.budget_slot()).unwrap().unwrap().len()
    });
    assert_eq!(lengths[0], lengths[1]);
}
