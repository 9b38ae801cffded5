use qelect::local::{Crowd, Group, Report};
use qelect::{Abort, Committee, Error, Message, Mismatch, Phase, Protocol, SecretKey, Validator};

use crate::host::{Chain, agreed, run_key_generation, start};
use crate::support::{committee, group, party, rng, sole_leader};

fn hold_elections(committee: Committee, slots: usize) {
    let mut group = group(committee, committee.parties().into());
    for _ in 0..slots {
        let report = group.elect(&vec![1; committee.parties().into()]).unwrap();
        sole_leader(&report);
        assert_eq!(report.outcome.record.steps(), 4);
    }
}

#[test]
fn exactly_one_party_recognises_each_result() {
    for (parties, slots) in [(2, 4), (3, 4), (5, 4), (9, 1)] {
        hold_elections(committee(parties), slots);
    }
    hold_elections(committee(3).with_threshold(1).unwrap(), 2);
    hold_elections(committee(3).with_threshold(3).unwrap(), 2);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn exactly_one_of_over_a_hundred_separate_parties_recognises_the_result() {
    hold_elections(committee(100), 1);
    hold_elections(committee(128), 1);
}

fn crowd(committee: Committee) -> Crowd {
    Crowd::generate(committee, committee.threshold(), &mut rng(2), || {}).unwrap()
}

#[test]
fn exactly_one_party_of_a_crowd_recognises_the_result() {
    let sampled = committee(128).with_threshold(33).unwrap().with_invited(24).unwrap();
    assert!(sampled.mixers() < 24);
    for committee in [committee(33), sampled] {
        let report = crowd(committee).elect(&vec![1; committee.parties().into()]).unwrap();
        sole_leader(&report);
        assert_eq!(report.costs.len(), usize::from(committee.mixers()));
    }
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn exactly_one_of_the_largest_crowd_recognises_each_result() {
    let mut crowd = crowd(committee(2048).with_threshold(48).unwrap());
    for stakes in [vec![1; 2048], Vec::from_iter(1..=2048)] {
        sole_leader(&crowd.elect(&stakes).unwrap());
    }
}

/// With three degrees of freedom, the statistic passes 21.1 once in 10,000 times.
fn check_wins(elections: u32, mut elect: impl FnMut(&[u64]) -> Report) {
    let (stakes, mut wins) = ([1, 2, 0, 4, 9], [0.0_f64; 5]);
    for _ in 0..elections {
        wins[sole_leader(&elect(&stakes)).index()] += 1.0;
    }
    let expected = stakes.map(|stake| f64::from(elections) * stake as f64 / 16.0);
    let statistic: f64 =
        [0, 1, 3, 4].iter().map(|&j| (wins[j] - expected[j]).powi(2) / expected[j]).sum();
    assert!(wins[2] == 0.0 && statistic < 21.1, "{wins:?}");
}

#[test]
fn wins_follow_stakes() {
    let mut crowd = crowd(committee(5).with_threshold(2).unwrap());
    check_wins(80, |stakes| crowd.elect(stakes).unwrap());
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn wins_follow_stakes_over_many_elections_of_separate_parties() {
    let mut group = group(committee(5), 3);
    check_wins(800, |stakes| group.elect(stakes).unwrap());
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
    let other = group.elect(&[1, 0, 0, 0, 0]).unwrap();
    sole_leader(&other);
    // A claim is confirmed by its own election only.
    assert_eq!(other.claims[0].confirm(&group.elect(&[1, 0, 0, 0, 0]).unwrap().outcome), None);

    group.set_online(party(1), false).unwrap();
    let too_few = group.elect(&[1; 5]).unwrap_err();
    assert!(
        matches!(too_few, Error::Aborted(Abort::Missing { parties, .. }) if parties.len() == 3)
    );

    [1, 2, 5].into_iter().for_each(|number| group.set_online(party(number), true).unwrap());
    assert_eq!(sole_leader(&group.elect(&[0, 1, 0, 0, 0]).unwrap()), party(2));
    agreed(group.validators().map(|validator| validator.state().to_bytes()).collect());
}

#[test]
fn a_party_that_missed_key_generation_registers_and_wins() {
    let late = party(1);
    let mut group = Group::generate_without(committee(3), &[late], &mut rng(1)).unwrap();
    assert!(matches!(group.elect(&[1, 0, 0]), Err(Error::NoStake)));
    group.set_online(late, true).unwrap();
    let report = group.elect(&[1000, 1, 0]).unwrap();
    assert_eq!((sole_leader(&report), report.outcome.record.stakes()), (party(2), &[0, 1, 0][..]));
    assert_eq!(sole_leader(&group.elect(&[1, 0, 0]).unwrap()), late);
}

#[test]
fn traffic_is_counted_and_within_its_bounds() {
    let report = group(committee(4), 1).elect(&[1; 4]).unwrap();
    let mut read = Vec::new();
    for costs in &report.costs {
        assert_eq!(costs.phases[&Phase::Mix].sent, 1_139_681);
        assert!(costs.total().sent < 1_200_000 && costs.phases[&Phase::Decrypt].sent <= 101);
        read.push(costs.phases[&Phase::Mix].received / 1_139_681);
    }
    read.sort();
    assert_eq!(read, [2, 2, 2, 3]);
}

#[test]
fn lanes_run_at_once_and_each_waits_for_its_audit() {
    let (mut chain, stakes) =
        (Chain::generate(committee(2).with_lanes(3).unwrap(), |_, _| {}), [0, 1]);
    for slot in [3, 1, 2, 2, 1, 3] {
        assert!(chain.step(slot, &stakes).is_none());
    }
    let (winner, _) = &mut chain.nodes[1];
    assert!((1..=3).all(|slot| winner.election(slot).unwrap().is_leader() == Some(true)));
    assert_eq!((winner.state().open_slots(), winner.state().next_slot()), (vec![1, 2, 3], 4));
    assert!(matches!(winner.begin(4, &stakes), Err(Error::Unfinished(1))));
    assert!(matches!(winner.begin(1, &[1, 1]), Err(Error::Mismatch(Mismatch::OtherStakes))));

    for slot in [1, 4, 2, 3, 11] {
        assert!(chain.finish(slot, &stakes).leader().unwrap().claimed());
    }
    let (validator, _) = &mut chain.nodes[0];
    assert!(matches!(validator.begin(8, &stakes), Err(Error::SlotPassed { slot: 8, reached: 11 })));
    assert!(matches!(validator.election(11), Err(Error::NoElection(11))));
}

#[test]
fn tickets_outlive_their_key() {
    let mut old = Chain::generate(committee(3), |_, _| {});
    old.finish(1, &[0, 0, 1]);
    let (absent, earlier) = old.nodes.pop().unwrap().0.into_parts();

    let renew = |j| (j, start(committee(3), 2, j).keeping_tickets_of(&earlier).unwrap());
    let mut validators = run_key_generation(vec![renew(party(1)), renew(party(2))], |_, _| {});
    let state = validators[0].state().clone();
    assert!(absent.has_share_of(earlier.key()) && !absent.has_share_of(state.key()));
    validators.push(Validator::new(absent, state).unwrap());

    let leader = Chain::new(validators).finish(2, &[0, 0, 1]).leader().unwrap();
    assert_eq!((leader.party(), leader.claimed()), (party(3), true));
    for (parties, run, expected) in [(4, 2, Mismatch::OtherSizes), (3, 1, Mismatch::SameRun)] {
        let refused = start(committee(parties), run, party(1)).keeping_tickets_of(&earlier);
        assert!(matches!(refused, Err(Error::Mismatch(why)) if why == expected));
    }
}

#[test]
fn a_party_replaces_its_ticket_at_will() {
    let mut chain = Chain::generate(committee(2), |_, _| {});
    let (validator, ledger) = &mut chain.nodes[0];
    validator.replace_ticket(1, ledger).unwrap();
    for (slot, senders) in [(1, vec![party(1), party(2)]), (2, vec![party(2)])] {
        (0..2).for_each(|_| _ = chain.step(slot, &[0, 1]));
        let step = chain.speak(slot, &[0, 1]);
        assert_eq!(qelect::Store::senders(&mut chain.store, step).unwrap(), senders);
        chain.finish(slot, &[0, 1]);
    }
    assert!(chain.finish(3, &[1, 0]).leader().unwrap().claimed());
}

#[test]
fn mistakes_are_named() {
    let message = |result: Result<Committee, Error>| result.unwrap_err().to_string();
    for parties in [0, 1, 2049] {
        let expected = format!("the number of parties is {parties}, but must be from 2 to 2048");
        assert_eq!(message(Committee::new(parties)), expected);
    }
    for wrong in [0, 65] {
        assert!(message(committee(64).with_threshold(wrong)).starts_with("the threshold"));
        assert!(message(committee(64).with_invited(wrong)).contains("invited mixers"));
        assert!(message(committee(64).with_lanes(wrong)).contains("lanes"));
    }
    assert!(message(committee(8).with_invited(4)).ends_with("invite at least 5"));

    let mut chain = Chain::generate(committee(2), |_, _| {});
    let (validator, ledger) = &mut chain.nodes[0];
    assert!(matches!(validator.begin(1, &[1]), Err(Error::StakeCount { found: 1, parties: 2 })));
    assert!(matches!(validator.begin(1, &[0, 0]), Err(Error::NoStake)));
    for slot in [0, u64::MAX] {
        assert!(matches!(validator.begin(slot, &[1, 1]), Err(Error::OutOfRange { .. })));
    }
    let stranger = SecretKey::without_share(party(3), &mut rng(1));
    assert!(Validator::new(stranger, validator.state().clone()).is_err());

    // Alone, it can only try round 1 again.
    let mut election = validator.begin(1, &[u64::MAX; 2]).unwrap();
    election.outgoing(ledger, &mut chain.store).unwrap();
    assert!(election.deadline(&mut chain.store).unwrap().is_none());
    assert_eq!(election.step().to_string(), "slot 1, step 2 (mix)");
}

#[test]
fn everything_fits_a_small_stack() {
    let run = || {
        let mut chain = Chain::generate(committee(2).with_threshold(1).unwrap(), |_, _| {});
        let record = chain.finish(1, &[1, 1]).record;
        let (key, state) = chain.nodes.remove(0).0.into_parts();
        let key = SecretKey::from_bytes(&key.to_secret_bytes()).unwrap();
        let state = qelect::State::from_bytes(&state.clone().to_bytes()).unwrap();
        assert_eq!(Validator::new(key, state).unwrap().state().next_slot(), record.slot() + 1);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}
