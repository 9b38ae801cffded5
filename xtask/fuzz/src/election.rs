//! Qelect among three, with one of the second party's messages damaged for all who hear it.

use std::sync::LazyLock;

use qelect::local::Group;
use qelect::{
    Committee, Fault, KeyGeneration, MemoryLedger, MemoryStore, Message, Outgoing, PartyId, Phase,
    Protocol, Record, RunId, SecretKey, State, Validator, Verdict,
};

use crate::damage::Damage;
use crate::samples::{cheater, rng};

const STAKES: [u64; 3] = [1, 1000, 1];
const MAX_STEPS: usize = 24;
const KEY_GENERATION: [Phase; 3] = [Phase::Enrol, Phase::Deal, Phase::Mix];
const ELECTION: [Phase; 4] = [Phase::Mix, Phase::Decrypt, Phase::Claim, Phase::Open];

fn committee() -> Committee {
    Committee::new(3).unwrap()
}

fn group() -> Group {
    Group::generate(committee(), &mut rng(5)).unwrap()
}

pub(crate) fn record() -> Record {
    group().elect(&STAKES).unwrap().outcome.record
}

pub(crate) fn validators() -> Vec<Validator> {
    static STORED: LazyLock<Vec<[Vec<u8>; 2]>> = LazyLock::new(|| {
        group().validators().map(|v| [v.secret_key().to_bytes(), v.state().to_bytes()]).collect()
    });
    let restore = |[key, state]: &[Vec<u8>; 2]| {
        Validator::new(SecretKey::from_bytes(key).unwrap(), State::from_bytes(state).unwrap())
    };
    STORED.iter().map(restore).collect::<Result<_, _>>().unwrap()
}

pub(crate) fn run(damage: Damage<'_>) {
    let choice = damage.choice(ELECTION.len() + KEY_GENERATION.len());
    match choice.checked_sub(ELECTION.len()) {
        None => elect(damage, ELECTION[choice]),
        Some(choice) => generate(damage, KEY_GENERATION[choice]),
    }
}

fn generate(damage: Damage<'_>, phase: Phase) {
    let start = |me: PartyId| {
        let (run, rng) = (RunId::from_bytes([1; 32]), &mut rng(me.number() as u8));
        KeyGeneration::new(committee(), b"roster", run, me, rng).unwrap()
    };
    if let Some([first, third]) = drive(committee().members().map(start), damage, phase) {
        assert!(first.state().to_bytes() == third.state().to_bytes(), "the honest parties differ");
    }
}

fn elect(damage: Damage<'_>, phase: Phase) {
    let mut validators = validators();
    let elections = validators.iter_mut().map(|validator| validator.begin(1, &STAKES).unwrap());
    let [first, third] = drive(elections, damage, phase).expect("two of three can elect");
    assert_eq!(first, third);
    let Verdict::Void { mut blamed, needs_key_audit, .. } = first.verdict else { return };
    if needs_key_audit {
        let audits = validators.iter().filter_map(|validator| validator.key_audit().ok());
        blamed.extend(drive(audits, damage, Phase::Disclose).into_iter().flatten().flatten());
    }
    let is_cheater = |(party, _): &(PartyId, Fault)| *party == cheater();
    assert!(blamed.iter().all(is_cheater), "{blamed:?}");
}

/// What the two honest parties end with, unless they give up. The cheater's own code may fail
/// when it hears what was sent in its name, and is silent from then on.
fn drive<P: Protocol>(
    machines: impl Iterator<Item = P>,
    damage: Damage<'_>,
    phase: Phase,
) -> Option<[P::Output; 2]> {
    let seat = |(party, machine)| (party, machine, MemoryLedger::new(), MemoryStore::new());
    let mut seats = Vec::from_iter(committee().members().zip(machines).map(seat));
    for _ in 0..MAX_STEPS {
        let (step, mut mail) = (seats[0].1.step(), Vec::new());
        for (sender, machine, ledger, store) in &mut seats {
            match machine.outgoing(ledger, store) {
                Ok(Outgoing::Broadcast(message)) => mail.push((*sender, message)),
                Err(error) => assert_eq!(*sender, cheater(), "{error}"),
                Ok(Outgoing::Nothing) => {}
            }
        }
        for (sender, mut message) in mail {
            if sender == cheater() && step.phase == phase {
                message = damage.apply(&message);
            }
            for (.., store) in &mut seats {
                store.insert(step, sender, message.clone());
            }
        }
        let mut outcomes = Vec::new();
        seats.retain_mut(|(party, machine, _, store)| match machine.deadline(store) {
            outcome if *party == cheater() => matches!(outcome, Ok(None)),
            outcome => {
                outcomes.push(outcome);
                true
            }
        });
        match (outcomes.remove(0), outcomes.remove(0)) {
            (Ok(None), Ok(None)) => {}
            (Ok(Some(first)), Ok(Some(third))) => return Some([first, third]),
            (Err(_), Err(_)) => return None,
            _ => panic!("the honest parties differ after {step}"),
        }
    }
    panic!("one cheater held the run up for {MAX_STEPS} steps");
}
