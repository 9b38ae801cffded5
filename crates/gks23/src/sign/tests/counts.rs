//! What signers remember of each other, and what a liar or a relay can do with it.

use lattice_store::Ledger;

use super::*;
use crate::MemoryLedger;
use crate::tests::mutations::mutants;

struct TestSigner(KeyShare, MemoryLedger);

impl TestSigner {
    /// The three parties of a key, each of which has spent so much.
    fn all(spent: [u64; 3]) -> [Self; 3] {
        let shares = dealt_key(2, 3, Budget::Year);
        [0, 1, 2].map(|at| Self::having_spent(&shares[at], spent[at]))
    }

    fn having_spent(share: &KeyShare, spent: u64) -> Self {
        let mut ledger = MemoryLedger::new();
        ledger.grant(&share.budget_slot(), 365 - spent).unwrap();
        Self(share.clone(), ledger)
    }

    fn counts(&mut self) -> Counts {
        Counts::new(&self.0, &mut self.1).unwrap().unwrap()
    }

    fn message_for(&mut self, peer: u16) -> Vec<u8> {
        self.counts().message_for(party(peer)).unwrap()
    }

    /// Says whether the message was taken.
    fn hear(&mut self, sender: u16, message: &[u8]) -> bool {
        let mut counts = self.counts();
        let outcome = counts.absorb(party(sender), message);
        counts.finish(&mut self.1).unwrap();
        assert!(matches!(outcome, Ok(()) | Err(Error::Stray { .. })));
        outcome.is_ok()
    }

    fn spent(&mut self) -> u64 {
        365 - self.0.remaining(&mut self.1).unwrap()
    }
}

#[test]
fn a_restored_ledger_rises_to_the_highest_count_that_a_peer_remembers() {
    let [mut alice, mut bob, mut carol] = TestSigner::all([9, 0, 0]);
    let mut restored = TestSigner::having_spent(&alice.0, 4);
    assert!(bob.hear(1, &alice.message_for(2)) && carol.hear(1, &restored.message_for(3)));
    // A lower count neither makes Bob forget, nor gives Alice anything back.
    assert!(bob.hear(1, &restored.message_for(2)));
    assert!(restored.hear(2, &bob.message_for(1)) && restored.hear(3, &carol.message_for(1)));
    assert_eq!([restored.spent(), bob.spent(), carol.spent()], [9, 0, 0]);
}

#[test]
fn counts_do_not_undo_what_was_spent_while_they_travelled() {
    let [mut alice, ..] = TestSigner::all([1, 0, 0]);
    let counts = alice.counts();
    alice.1.spend(&alice.0.budget_slot()).unwrap();
    counts.finish(&mut alice.1).unwrap();
    assert_eq!(alice.spent(), 2);
}

#[test]
fn a_peer_cannot_raise_a_count_or_pass_off_its_own() {
    let [mut alice, mut bob, _] = TestSigner::all([3, 300, 0]);
    assert!(bob.hear(1, &alice.message_for(2)));
    for claim in [4, 365, u64::MAX] {
        let mut liar = bob.counts();
        liar.peers.entry(party(1)).or_default().spent = claim;
        assert!(!alice.hear(2, &liar.message_for(party(1)).unwrap()));
    }
    // Alice now holds Bob's count of 300, which he hands back as hers.
    assert!(alice.hear(2, &bob.message_for(1)));
    let his = Account::load(&alice.0, &mut alice.1).unwrap().counts[&party(2)];
    Account::update(&bob.0, &mut bob.1, |account| Ok(account.counts.insert(party(1), his)))
        .unwrap();
    assert!(!alice.hear(2, &bob.message_for(1)));
    assert_eq!(alice.spent(), 3);
}

#[test]
fn a_relay_cannot_change_redirect_or_reflect_counts() {
    let [mut alice, mut bob, mut carol] = TestSigner::all([3, 0, 0]);
    let message = alice.message_for(2);
    assert!(mutants(&message, 200).all(|mutant| !bob.hear(1, &mutant)));
    assert!(!bob.hear(3, &message) && !carol.hear(1, &message) && !alice.hear(2, &message));
    assert!(Account::load(&bob.0, &mut bob.1).unwrap().counts.is_empty());
    assert!(bob.counts().absorb(party(4), &message).is_err());
    assert!(bob.counts().message_for(party(4)).is_err());
}

#[test]
fn the_message_and_the_account_are_pinned() {
    let [mut alice, mut bob, _] = TestSigner::all([3, 7, 0]);
    assert!(alice.hear(2, &bob.message_for(1)));
    let runs = [1, 2].map(|byte| RunId::from_bytes([byte; 32]));
    let sign = |account: &mut Account| {
        let ticket = account.start(runs[0])?;
        account.answer(ticket, runs[0], [9; 32])?;
        account.start(runs[1])
    };
    Account::update(&alice.0, &mut alice.1, sign).unwrap();
    let account = alice.1.load(&alice.0.budget_slot()).unwrap().unwrap();
    assert_eq!(Account::from_bytes(&account).unwrap().to_bytes(), account);
    let [counts, account] = [alice.message_for(2), account].map(hex::encode);
    let found = format!("counts: {counts}\naccount: {account}\n");
    assert!(found == include_str!("../../../tests/golden/budget-v1.txt"), "{found}");
}
