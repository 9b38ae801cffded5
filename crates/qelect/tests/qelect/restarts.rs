//! Crashes, stale states, followers, and stores that cannot be trusted.

use std::borrow::Cow;
use std::io;

use lattice_store::ErrorKind;
use qelect::{
    Error, FileLedger, MemoryLedger, MemoryStore, Message, Mismatch, Outgoing, PartyId, Phase,
    Protocol, Record, SecretKey, State, Step, Store, Validator,
};

use crate::host::{Chain, agreed};
use crate::support::{committee, party, rng};

fn chain(parties: u16, threshold: u16) -> Chain {
    Chain::generate(committee(parties).with_threshold(threshold).unwrap(), |_, _| {})
}

/// What a process would have after reading its files.
fn reload(validator: &Validator, state: &State) -> Validator {
    let key = SecretKey::from_bytes(&validator.secret_key().to_secret_bytes()).unwrap();
    Validator::new(key, State::from_bytes(&state.to_bytes()).unwrap()).unwrap()
}

fn resent(record: &Record) -> Record {
    Record::from_bytes(&record.to_bytes()).unwrap()
}

/// The messages of a step, without those of some parties.
fn copy_without(from: &mut MemoryStore, step: Step, lost: &[PartyId]) -> MemoryStore {
    let mut copy = MemoryStore::new();
    for sender in from.senders(step).unwrap().into_iter().filter(|j| !lost.contains(j)) {
        copy.insert(step, sender, from.message(step, sender).unwrap().unwrap().into_owned());
    }
    copy
}

#[test]
fn a_restart_in_any_step_says_the_same_again() {
    let (mut chain, mut outcome) = (chain(3, 2), None);
    while outcome.is_none() {
        let step = chain.speak(1, &[1; 3]);
        for (validator, ledger) in &mut chain.nodes {
            *validator = reload(validator, validator.state());
            let sent = chain.store.message(step, validator.party()).unwrap().map(Cow::into_owned);
            let again = validator.election(1).unwrap().outgoing(ledger, &mut chain.store).unwrap();
            assert!(again == sent.into(), "{step}");
        }
        outcome = chain.close(1);
    }
    assert!(outcome.unwrap().leader().unwrap().claimed());
}

#[test]
fn one_of_eight_is_killed_at_every_point_and_rejoins_at_every_other() {
    let mut chain = chain(8, 3);
    let (mut slot, mut longest) = (1, 0);
    // It dies in one of a slot's four steps, before or after it has spoken.
    for point in 0..8 {
        let stored = chain.nodes[7].0.state().clone();
        let stakes = if point % 4 < 2 { [1; 8] } else { [0, 0, 0, 0, 0, 0, 0, 1] };
        (0..point / 2).for_each(|_| _ = chain.step(slot, &stakes));
        if point % 2 == 1 {
            chain.speak(slot, &stakes);
        }
        let (dead, ledger) = chain.nodes.pop().unwrap();
        let missed = chain.finish(slot, &stakes);
        longest = longest.max(missed.record.steps());

        slot += 1;
        chain.nodes[0].0.begin(slot, &stakes).unwrap();
        (0..point % 4).for_each(|_| _ = chain.step(slot, &stakes));
        let mut revived = reload(&dead, &stored);
        assert_eq!(revived.catch_up(&resent(&missed.record)).unwrap(), Some(missed));
        let so_far = chain.nodes[0].0.state().record(slot).unwrap();
        assert_eq!(revived.catch_up(&resent(&so_far)).unwrap(), None);
        chain.nodes.push((revived, ledger));

        assert!(chain.finish(slot, &stakes).leader().is_some());
        agreed(chain.nodes.iter().map(|(validator, _)| validator.state().to_bytes()).collect());
        (slot - 1..=slot).for_each(|slot| chain.store.forget(slot));
        slot += 1;
    }
    assert!(longest > 4, "it should have failed as a signer or mixer at least once");
}

#[test]
fn a_follower_needs_no_large_message_and_a_false_summary_gives_no_token() {
    let (mut chain, stakes) = (chain(3, 2), [0, 0, 1]);
    let (mut follower, mut ledger) = chain.nodes.pop().unwrap();
    let mut deceived = reload(&follower, follower.state());
    chain.step(1, &stakes);
    chain.store.forget(1);

    let mut summary = chain.nodes[0].0.state().record(1).unwrap().to_bytes();
    assert!(summary.len() < 14_000);
    for validator in [&mut follower, &mut deceived] {
        let record = Record::from_bytes(&summary).unwrap();
        validator.begin(1, &stakes).unwrap().follow(&record, &mut ledger).unwrap();
        *summary.last_mut().unwrap() ^= 1;
    }

    chain.step(1, &stakes);
    for (validator, expected) in [(&mut follower, Some(true)), (&mut deceived, None)] {
        let mut election = validator.election(1).unwrap();
        assert_eq!(election.outgoing(&mut ledger, &mut chain.store).unwrap(), Outgoing::Nothing);
        election.deadline(&mut chain.store).unwrap();
        assert_eq!(election.is_leader(), expected);
    }
    let (genuine, mut election) =
        (follower.state().record(1).unwrap(), deceived.election(1).unwrap());
    election.follow(&genuine, &mut ledger).unwrap();
    assert_eq!(election.step().phase, Phase::Decrypt);
    election.deadline(&mut chain.store).unwrap();
    assert!(matches!(
        election.follow(&genuine, &mut ledger),
        Err(Error::Mismatch(Mismatch::HasToken))
    ));
    chain.nodes.push((deceived, ledger));
    assert!(chain.finish(1, &stakes).leader().unwrap().claimed());
}

#[test]
fn a_signer_that_lost_round_one_stays_silent() {
    let mut chain = chain(2, 2);
    chain.step(1, &[1, 1]);
    let (validator, ledger) = &mut chain.nodes[0];
    let mut restarted = reload(validator, validator.state());
    let sent = restarted.election(1).unwrap().outgoing(ledger, &mut MemoryStore::new());
    assert_eq!(sent.unwrap(), Outgoing::Nothing);
}

#[test]
fn a_mixer_that_lost_its_secret_key_is_not_blamed() {
    let (mut chain, stakes) = (chain(3, 2), [1; 3]);
    chain.step(1, &stakes);
    // Those who mixed are the first to sign.
    let decrypt = chain.speak(1, &stakes);
    let mixer = chain.store.senders(decrypt).unwrap()[0];
    chain.close(1);

    let state = chain.nodes[0].0.state().clone();
    let newcomer = Validator::new(SecretKey::without_share(mixer, &mut rng(1)), state).unwrap();
    chain.nodes[mixer.index()] = (newcomer, MemoryLedger::new());
    let outcome = chain.finish(1, &stakes);
    assert_eq!((outcome.leader().is_some(), outcome.record.steps()), (true, 5));

    let alone = [0, 1, 2].map(|index| u64::from(index == mixer.index()));
    assert!(chain.finish(2, &alone).leader().unwrap().claimed());
}

#[test]
fn a_record_must_follow_its_lane_and_changes_nothing_if_it_does_not() {
    let mut chain = chain(2, 2);
    let mut away = reload(&chain.nodes[0].0, chain.nodes[0].0.state());
    let (before, [first, second]) =
        (away.state().to_bytes(), [1, 2].map(|slot| chain.finish(slot, &[1, 1])));
    assert!(matches!(away.catch_up(&second.record), Err(Error::Mismatch(Mismatch::OtherElection))));

    // No change to a whole record gives a final election with another leader.
    let bytes = first.record.to_bytes();
    let ends = (0..170).chain(12_960..13_300).chain(bytes.len() - 200..bytes.len());
    for index in ends.step_by(5) {
        let mut forged = bytes.clone();
        forged[index] ^= 1;
        let Ok(forged) = Record::from_bytes(&forged) else { continue };
        let mut copy = reload(&away, away.state());
        match copy.catch_up(&forged) {
            Ok(outcome) => {
                let leader = outcome.and_then(|outcome| outcome.leader());
                assert!(leader.is_none() || leader == first.leader(), "byte {index}");
            }
            Err(_) => assert!(copy.state().to_bytes() == before),
        }
    }
    assert_eq!(away.catch_up(&first.record).unwrap().as_ref(), Some(&first));
    assert!(matches!(away.catch_up(&first.record), Err(Error::SlotPassed { .. })));
    assert_eq!(away.catch_up(&second.record).unwrap(), Some(second));
}

fn is_refused(result: Result<Outgoing, Error>) -> bool {
    matches!(result, Err(Error::Ledger(error)) if matches!(error.kind(), ErrorKind::BoundToAnother))
}

#[test]
fn the_ledger_refuses_a_second_table_ciphertext_or_set_after_a_restart() {
    let (mut chain, stakes, folder) = (chain(5, 3), [1; 5], tempfile::tempdir().unwrap());
    let path = folder.path().join("ledger");
    FileLedger::create(&path).unwrap();
    let stored = chain.nodes[0].0.state().clone();
    let mix = chain.speak(1, &stakes);
    chain.close(1);
    let decrypt = chain.speak(1, &stakes);
    let signers = chain.store.senders(decrypt).unwrap();
    let spare = committee(5).members().find(|j| !signers.contains(j)).unwrap();

    // A restart from the old state, and a run in which these messages were lost in these steps.
    let mut rerun = |stakes: &[u64], losses: &[(Step, &[PartyId])]| {
        let signer = &chain.nodes[signers[0].index()].0;
        let (mut validator, mut store) = (reload(signer, &stored), MemoryStore::new());
        let mut election = validator.begin(1, stakes).unwrap();
        for &(step, lost) in losses {
            store = copy_without(&mut chain.store, step, lost);
            election.deadline(&mut store).unwrap();
        }
        election.outgoing(&mut FileLedger::open(&path).unwrap(), &mut store)
    };
    assert!(rerun(&stakes, &[]).unwrap() == rerun(&stakes, &[]).unwrap());
    assert!(is_refused(rerun(&[1, 1, 1, 1, 2], &[])));

    let retry = [(mix, &[][..]), (decrypt, &signers[1..2])];
    let share = rerun(&stakes, &retry).unwrap();
    assert!(share != Outgoing::Nothing && share == rerun(&stakes, &retry).unwrap());
    assert!(is_refused(rerun(&stakes, &[(mix, &[]), (decrypt, &signers[2..])])));
    for lost in [signers[1], spare] {
        assert!(is_refused(rerun(&stakes, &[(mix, &[lost])])));
    }
}

/// Changes the last bytes of what it returns, in the reads whose numbers `lies` picks.
struct Fickle<'a, F> {
    honest: &'a mut MemoryStore,
    reads: usize,
    lies: F,
}

impl<F: Fn(usize) -> bool> Store for Fickle<'_, F> {
    fn senders(&mut self, step: Step) -> io::Result<Vec<PartyId>> {
        Ok([self.honest.senders(step)?, vec![party(9), party(1)]].concat())
    }

    fn message(&mut self, step: Step, sender: PartyId) -> io::Result<Option<Cow<'_, [u8]>>> {
        let mut message = self.honest.message(step, sender)?.unwrap().into_owned();
        self.reads += 1;
        message[1_000_000] ^= u8::from((self.lies)(self.reads));
        Ok(Some(message.into()))
    }
}

#[test]
fn the_second_pass_does_not_trust_the_store() {
    let mut chain = chain(2, 2);
    chain.speak(1, &[1, 1]);
    let mut doubter = reload(&chain.nodes[0].0, chain.nodes[0].0.state());
    let mut election = doubter.election(1).unwrap();
    chain.close(1);

    // Reads 1 and 2 are the first pass. After a lie, both passes start again.
    let honest = &mut chain.store;
    let lying =
        election.deadline(&mut Fickle { honest, reads: 0, lies: |read| read == 3 || read == 7 });
    assert!(matches!(lying, Err(Error::Unavailable { .. })));
    assert_eq!((election.step().number, election.step().phase), (0, Phase::Mix));

    election.deadline(&mut Fickle { honest, reads: 0, lies: |read| read == 4 }).unwrap();
    assert_eq!(doubter.state().record(1), chain.nodes[0].0.state().record(1));
}
