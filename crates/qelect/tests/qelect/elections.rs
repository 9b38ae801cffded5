use qelect::Message;
use qelect::local::Crowd;

use crate::support::{committee, group, party, rng, sole_leader};

#[test]
fn exactly_one_party_recognises_each_result() {
    for (parties, slots) in [(2, 6), (3, 6), (5, 6), (32, 1)] {
        let mut group = group(committee(parties), parties.into());
        for _ in 0..slots {
            let report = group.elect(&vec![1; parties.into()]).unwrap();
            sole_leader(&report);
            assert_eq!(report.outcome.record.steps(), 4);
        }
    }
}

#[test]
fn offline_parties_can_win_and_catch_up() {
    let mut group = group(committee(5), 1);
    group.set_online(party(2), false).unwrap();
    group.set_online(party(5), false).unwrap();

    let missed = group.elect(&[0, 1, 0, 0, 0]).unwrap();
    let leader = missed.outcome.leader().unwrap();
    assert_eq!((leader.party(), leader.claimed()), (party(2), false));
    assert!(missed.recognised_by.is_empty() && missed.claims.is_empty());
    sole_leader(&group.elect(&[1, 0, 1, 1, 0]).unwrap());

    group.set_online(party(2), true).unwrap();
    group.set_online(party(5), true).unwrap();
    assert_eq!(sole_leader(&group.elect(&[0, 1, 0, 0, 0]).unwrap()), party(2));
    let states = Vec::from_iter(group.validators().map(|validator| validator.state().to_bytes()));
    assert!(states.iter().all(|state| *state == states[0]));
    assert!(qelect::State::from_bytes(&states[0]).unwrap().to_bytes() == states[0]);
    let key = group.validators().next().unwrap().secret_key().to_bytes();
    assert!(qelect::SecretKey::from_bytes(&key).unwrap().to_bytes() == key);
}

#[test]
fn exactly_one_party_of_a_crowd_recognises_each_result() {
    for parties in [100, 128] {
        let committee = committee(parties);
        let mut crowd =
            Crowd::generate(committee, committee.threshold(), &mut rng(2), || {}).unwrap();
        sole_leader(&crowd.elect(&vec![1; parties.into()]).unwrap());
    }
}
