//! Party 1 is given damaged copies of each message of party 2.

use super::*;
use crate::tests::mutations::{Forgetful, mutants, mutants_taken};
use crate::{KeyShare, Message};

/// How many copies party 1 takes, on a state that is then thrown away.
fn taken<R: Forgetful, M: Clone + Into<Option<Vec<u8>>>>(
    started: impl IntoIterator<Item = (R, M)>,
    count: usize,
) -> usize {
    let mut started: Vec<_> = started.into_iter().take(2).collect();
    let message = started[CHEATER].1.clone().into().unwrap();
    mutants_taken(&mut started[0].0, &message, count)
}

#[test]
fn damaged_tosses_and_hashes() {
    // Any 32 bytes are a hash, and the step that opens it finds the damage.
    assert!(taken(toss_hashes([1, 2, 3]), 300) > 0);
    assert!(taken(exchange(tosses([1, 2, 3])).into_iter().map(|s| s.finish().unwrap()), 300) > 0);
    assert_eq!(taken(tosses([1, 2, 3]), 300), 0);
}

#[test]
fn damaged_dealings_and_openings() {
    let mut started = deal(commitments(|_| ()));
    let (opening, dealing) = (started[1].0.opening_for(party(1)).unwrap(), started[1].1.clone());
    let state = &mut started[0].0;
    assert_eq!(mutants_taken(state, &dealing, 28), 0);

    let mut opens = |opening: &[u8]| {
        (state.has_opened[CHEATER], state.receiver.seeds.received[CHEATER]) = Default::default();
        let outcome = state.absorb_opening(party(2), opening);
        assert!(matches!(outcome, Ok(()) | Err(Error::Stray { .. })));
        state.receiver.opens(party(2), party(1), &state.receiver.seeds.received[CHEATER])
    };
    assert!(opens(&opening) && !mutants(&opening, 100).any(|mutant| opens(&mutant)));
}

#[test]
fn damaged_complaints_answers_pieces_and_confirmations() {
    let states = dealings(deal(commitments(|_| ())), spoiling(&[(2, 3)]));
    let mut started: Vec<_> = states.into_iter().map(|state| state.finish().unwrap()).collect();
    let message = started[CHEATER].1.clone();
    // Only another list of the dealers that there are can pass.
    assert!(mutants_taken(&mut started[0].0, &message, 300) < 5);

    let mut started: Vec<_> = exchange(started).into_iter().map(|s| s.finish().unwrap()).collect();
    let message = started[CHEATER].1.clone().unwrap();
    assert_eq!(mutants_taken(&mut started[0].0, &message, 100), 0);

    let mut started: Vec<_> = exchange(started).into_iter().map(|s| s.finish().unwrap()).collect();
    let (message, third) = (started[CHEATER].1.clone(), started[2].1.clone());
    let (mut state, _) = started.swap_remove(0);
    state.absorb(party(3), &third).unwrap();
    assert_eq!(mutants_taken(&mut state, &message, 14), 0);

    let (unconfirmed, mut ledger) = (state.finish().unwrap(), MemoryLedger::new());
    let share = KeyShare::from_bytes(&unconfirmed.share_bytes()).unwrap();
    let (mut state, mut message) = unconfirmed.confirm(&mut ledger).unwrap();
    *message.iter_mut().nth_back(33).unwrap() = 2;
    assert_eq!(mutants_taken(&mut state, &message, 300), 0);
    assert_misses(state.finish(&mut ledger), 3);
    assert!(matches!(share.remaining(&mut ledger), Err(Error::Unconfirmed)));
}
