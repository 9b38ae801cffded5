//! Records that no election could have left.

use lattice_wire::{Reader, Writer};

use super::support::{committee, elect, party, rng, state_of};
use crate::election::record::{Closed, Heard, MixSummary};
use crate::election::token::Notice;
use crate::keys::ticket::Ticket;
use crate::local::Group;
use crate::wire::{read_by_party, write_by_party, write_option, write_with_checksum};
use crate::{
    Error, MemoryLedger, Message, Mismatch, Outgoing, Phase, Protocol, PublicKey, Record,
    SecretKey, State, Validator,
};

type Forgery = fn(&mut Record);

fn summary(record: &mut Record) -> &mut MixSummary {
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
    let before = state_of(&group).clone();
    let genuine = elect(&mut group, &[1, 0, 0, 0], |_| {}).outcome.record;

    // Each keeps so many steps, so that no later step can be what refutes it.
    let forgeries: [(usize, Forgery); 12] = [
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
        (3, |record| {
            let ticket = Some(Ticket::from_coin(party(5), 0, &[0; 32]).0);
            let notice = Notice { coin: None, ticket }.seal(Notice::CLAIM, &record.id).unwrap();
            heard(record, 2).push((party(5), notice));
        }),
        (4, |record| record.steps.push(Closed::Heard(Vec::new()))),
    ];
    for (number, (steps, forge)) in forgeries.into_iter().enumerate() {
        let mut record = Record { steps: genuine.steps[..steps].to_vec(), ..genuine.clone() };
        assert!(before.clone().catch_up(&record).is_ok());
        forge(&mut record);
        let expected = if steps == 0 { Mismatch::OtherElection } else { Mismatch::ImpossibleStep };
        let refused = before.clone().catch_up(&record);
        assert!(matches!(refused, Err(Error::Mismatch(why)) if why == expected), "{number}");
    }
}

#[test]
fn a_signer_signs_no_summary_that_the_messages_refute() {
    let mut group = Group::generate(committee(2, 2), &mut rng(1)).unwrap();
    let before = state_of(&group).clone();
    let forgeries: [fn(&mut MixSummary); 2] = [
        |summary| summary.ciphertext = Some([0; 32]),
        |summary| summary.sample_sum = Ticket::from_coin(party(1), 0, &[0; 32]).0,
    ];
    elect(&mut group, &[1, 1], |view| {
        for forge in forgeries.into_iter().filter(|_| view.phase == Phase::Decrypt) {
            let key = SecretKey::from_bytes(&view.key(party(1)).to_secret_bytes()).unwrap();
            let mut signer = Validator::new(key, before.clone()).unwrap();
            let mut record = view.election.record();
            forge(summary(&mut record));
            signer.catch_up(&record).unwrap();
            let (mut ledger, mut store) = (MemoryLedger::new(), view.round_one());
            let sent = signer.election(1).unwrap().outgoing(&mut ledger, &mut store);
            assert!(matches!(sent, Err(Error::Mismatch(Mismatch::FalseRoundOne))));
        }
    });
}

#[test]
fn no_record_makes_a_follower_sign_claim_or_open_its_coin() {
    let mut group = Group::generate(committee(2, 2), &mut rng(1)).unwrap();
    let before = state_of(&group).clone();
    let report = elect(&mut group, &[1, 0], |view| {
        if view.phase == Phase::Mix {
            return;
        }
        let key = SecretKey::from_bytes(&view.key(party(1)).to_secret_bytes()).unwrap();
        let mut follower = Validator::new(key, before.clone()).unwrap();
        let (record, mut ledger) = (view.election.record(), MemoryLedger::new());
        let mut election = follower.begin(1, &[1, 0]).unwrap();
        election.follow(&record, &mut ledger).unwrap();
        assert_eq!(election.step().phase, Phase::Decrypt);
        let sent = election.outgoing(&mut ledger, &mut view.round_one()).unwrap();
        assert_eq!(sent, Outgoing::Nothing);

        // Nor does it take the stakes from the record.
        let mut follower = Validator::new(follower.into_parts().0, before.clone()).unwrap();
        let followed = follower.begin(1, &[1, 1]).unwrap().follow(&record, &mut ledger);
        assert!(matches!(followed, Err(Error::Mismatch(Mismatch::NoRoundOne))));
    });
    assert_eq!(report.outcome.record.steps(), 4);
}

#[test]
fn a_list_by_party_repeats_nobody() {
    for (numbers, is_read) in [([1, 2], true), ([2, 2], false), ([2, 1], false)] {
        let mut writer = Writer::new();
        write_by_party(&mut writer, &numbers.map(|number| (party(number), ())), |(), _| ());
        assert_eq!(read_by_party(&mut Reader::new(&writer.finish()), |_| Ok(())).is_ok(), is_read);
    }
}

#[test]
fn a_key_needs_a_threshold_of_holders_who_are_members() {
    let mut group = Group::generate(committee(3, 2), &mut rng(1)).unwrap();
    let (mut secret, state) = group.members.remove(0).validator.into_parts();
    let key = state.key();
    let held_by = |numbers: &[u16]| {
        let commitment = key.commitment(party(1)).unwrap();
        let dealers = numbers.iter().map(|&number| (party(number), *commitment)).collect();
        PublicKey::new(*key.committee(), *key.id(), dealers, key.wide().b().clone())
    };
    for (numbers, is_read) in [(&[1, 3][..], true), (&[], false), (&[1], false), (&[1, 4], false)] {
        assert_eq!(PublicKey::from_bytes(&held_by(numbers).to_bytes()).is_ok(), is_read);
    }

    // The secret key names other holders than the state, and then leaves out its own party.
    let without_us = State::new(held_by(&[2, 3]), [0; 32], vec![vec![None; 3]]);
    secret.holding.as_mut().unwrap().pair_keys.remove(0);
    for state in [state.clone(), without_us] {
        let secret = SecretKey::from_bytes(&secret.to_secret_bytes()).unwrap();
        assert!(matches!(
            Validator::new(secret, state),
            Err(Error::Mismatch(Mismatch::OtherHolders))
        ));
    }
}

#[test]
fn a_state_with_a_right_checksum_is_still_checked() {
    let mut group = Group::generate(committee(2, 2), &mut rng(1)).unwrap();
    let state = state_of(&group).clone();
    let finished = elect(&mut group, &[1, 1], |_| {}).outcome.record;
    let read = |reached: u64, record: Option<&Record>| {
        let mut writer = Writer::new();
        state.write_body(&mut writer);
        let mut contents = writer.finish();
        contents.truncate(contents.len() - 33);
        contents[state.key().body_len()..][..8].copy_from_slice(&reached.to_le_bytes());
        let mut writer = Writer::new();
        write_with_checksum(State::KIND, 0, &mut writer, |writer| {
            write_option(writer.bytes(&contents), record, Record::write_body);
        });
        State::read_body(0, &mut Reader::new(&writer.finish())).is_ok()
    };
    assert!(read(0, None) && !read(u64::MAX, None) && !read(0, Some(&finished)));
}
