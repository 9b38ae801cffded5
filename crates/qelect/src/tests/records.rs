//! Records that no election could have left.

use super::support::{committee, elect, party, rng};
use crate::election::record::{Closed, Heard, Summary};
use crate::local::Group;
use crate::{
    Error, MemoryLedger, Message, Outgoing, Phase, Protocol, Record, SecretKey, Validator,
};

type Forgery = fn(&mut Record);

fn summary(record: &mut Record) -> &mut Summary {
    let Closed::Mixed(summary) = &mut record.steps[0] else { panic!("round 1 comes first") };
    summary
}

fn heard(record: &mut Record, step: usize) -> &mut Heard {
    let Closed::Heard(heard) = &mut record.steps[step] else { panic!("a later step") };
    heard
}

#[test]
fn impossible_steps_are_refused() {
    let mut group = Group::generate_without(committee(4, 2), &[party(4)], &mut rng(1)).unwrap();
    let before = group.validators().next().unwrap().state().clone();
    let genuine = elect(&mut group, &[1, 0, 0, 0], |_| {}).outcome.record;

    // Each keeps so many steps, so that no later step can be what refutes it.
    let forgeries: [(usize, Forgery); 11] = [
        (0, |record| record.id[0] ^= 1),
        (0, |record| record.stakes[3] = 1),
        (1, |record| _ = summary(record).mixers.pop()),
        (1, |record| summary(record).mixers.push((party(5), [0; 32]))),
        (1, |record| summary(record).mixers[1].0 = party(5)),
        (1, |record| summary(record).ready.push(party(4))),
        (1, |record| record.steps.push(Closed::TooFewMixers)),
        (2, |record| heard(record, 1)[1].0 = party(4)),
        (3, |record| heard(record, 2)[0].0 = party(2)),
        (3, |record| heard(record, 2)[0].0 = party(2048)),
        (4, |record| record.steps.push(Closed::Heard(Vec::new()))),
    ];
    for (number, (steps, forge)) in forgeries.into_iter().enumerate() {
        let mut record = Record { steps: genuine.steps[..steps].to_vec(), ..genuine.clone() };
        assert!(before.clone().catch_up(&record).is_ok());
        forge(&mut record);
        assert!(matches!(before.clone().catch_up(&record), Err(Error::Mismatch(_))), "{number}");
    }
}

#[test]
fn a_signer_signs_no_summary_that_the_messages_refute() {
    let mut group = Group::generate(committee(2, 2), &mut rng(1)).unwrap();
    let before = group.validators().next().unwrap().state().clone();
    let forgeries: [fn(&mut Summary); 2] = [
        |summary| summary.ciphertext[0] ^= 1,
        |summary| summary.sample_sum = crate::ticket::Ticket::from_coin(party(1), 0, &[0; 32]).0,
    ];
    elect(&mut group, &[1, 1], |scene| {
        for forge in forgeries.into_iter().filter(|_| scene.phase == Phase::Decrypt) {
            let key = SecretKey::from_bytes(&scene.key(party(1)).to_secret_bytes()).unwrap();
            let mut signer = Validator::new(key, before.clone()).unwrap();
            let mut record = scene.election.record();
            forge(summary(&mut record));
            signer.catch_up(&record).unwrap();
            let (mut ledger, mut store) = (MemoryLedger::new(), scene.round_one());
            let sent = signer.election(1).unwrap().outgoing(&mut ledger, &mut store);
            assert!(matches!(sent, Err(Error::Mismatch(_))));
        }
    });
}

#[test]
fn no_record_makes_a_follower_sign_claim_or_open_its_coin() {
    let mut group = Group::generate(committee(2, 2), &mut rng(1)).unwrap();
    let before = group.validators().next().unwrap().state().clone();
    let report = elect(&mut group, &[1, 0], |scene| {
        if scene.phase == Phase::Mix {
            return;
        }
        let key = SecretKey::from_bytes(&scene.key(party(1)).to_secret_bytes()).unwrap();
        let mut follower = Validator::new(key, before.clone()).unwrap();
        let (record, mut ledger) = (scene.election.record(), MemoryLedger::new());
        let mut election = follower.begin(1, &[1, 0]).unwrap();
        election.follow(&record, &mut ledger).unwrap();
        assert_eq!(election.step().phase, Phase::Decrypt);
        let sent = election.outgoing(&mut ledger, &mut scene.round_one()).unwrap();
        assert_eq!(sent, Outgoing::Nothing);

        // Nor does it take the stakes from the record.
        let mut follower = Validator::new(follower.into_parts().0, before.clone()).unwrap();
        let followed = follower.begin(1, &[1, 1]).unwrap().follow(&record, &mut ledger);
        assert!(matches!(followed, Err(Error::Mismatch(_))));
    });
    assert_eq!(report.outcome.record.steps(), 4);
}
