//! Seeded damage to the message of any step.

use lattice_core::sample::AesPrg;
use rand_core::Rng;

use super::{party, rng};
use crate::{Error, PartyId, Round};

/// A state that can take one sender's message again and again.
pub(crate) trait Forgetful: Round {
    fn forget(&mut self, sender: PartyId);
}

/// Changed copies. Every other change is near the start, where the short fields are.
pub(crate) fn mutants(bytes: &[u8], count: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut rng = rng(7);
    let below = |rng: &mut AesPrg, bound: usize| rng.next_u64() as usize % bound;
    let mutants = (0..count).map(move |case| {
        let reach = if case % 2 == 0 { bytes.len() } else { bytes.len().min(128) };
        let (mut mutant, at) = (bytes.to_vec(), below(&mut rng, reach));
        let run = at..bytes.len().min(at + 1 + below(&mut rng, 64));
        match case % 7 {
            0 => mutant[at] ^= 1 << below(&mut rng, 8),
            1 => mutant[run].fill(255),
            2 => mutant[run].fill(0),
            3 => rng.fill_bytes(&mut mutant[run]),
            4 => mutant.truncate(at),
            5 => drop(mutant.drain(run)),
            _ => mutant.extend_from_within(run),
        }
        mutant
    });
    mutants.filter(move |mutant| mutant != bytes)
}

/// Gives the state changed copies of party 2's message, each through `seal`, and counts those that
/// it takes. None may panic, pass with another length, or be held against another party.
#[track_caller]
pub(crate) fn sealed_mutants_taken(
    state: &mut impl Forgetful,
    bytes: &[u8],
    count: usize,
    seal: impl Fn(&[u8]) -> Vec<u8>,
) -> usize {
    let (sender, mut taken) = (party(2), 0);
    for mutant in mutants(bytes, count) {
        state.forget(sender);
        match state.absorb(sender, &seal(&mutant)) {
            Ok(()) => {
                assert_eq!(mutant.len(), bytes.len());
                taken += 1;
            }
            Err(Error::Stray { .. }) => assert!(state.missing().contains(&sender)),
            Err(error) => assert_eq!(error.culprits(), [sender]),
        }
        assert!(state.culprits().iter().all(|(culprit, _)| *culprit == sender));
    }
    state.forget(sender);
    state.absorb(sender, &seal(bytes)).unwrap();
    taken
}

/// The same for a step whose messages have no signature of their own.
#[track_caller]
pub(crate) fn mutants_taken(state: &mut impl Forgetful, message: &[u8], count: usize) -> usize {
    sealed_mutants_taken(state, message, count, <[u8]>::to_vec)
}
