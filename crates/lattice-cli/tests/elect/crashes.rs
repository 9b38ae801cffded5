//! Validators that are killed, and come back.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use super::committee::{Committee, PATIENT};
use crate::harness::Output;

/// The slots never end here, so however slow the restart, there are some left to take part in.
fn one_is_killed_half_way(size: usize, slots: u64) {
    let (mut committee, victim) = (Committee::new(size), size / 2);
    committee.start(1..=size, PATIENT);
    committee.wait_until(|committee| committee.reached(victim) >= slots / 2);
    committee.kill([victim]);
    let killed_at = committee.reached(victim);
    committee.wait_for_all(killed_at + 2);

    committee.start([victim], PATIENT);
    committee.wait_for_all(slots);
    // With only a threshold left, no slot ends without the restarted validator's share.
    committee.kill((1..=size).filter(|&party| party != victim).take(size - (size / 2 + 1)));
    committee.wait_for_all(committee.furthest() + 2);

    let agreed = committee.agreed();
    assert!((1..=size).all(|party| committee.reached(party) >= slots));
    assert!(agreed[..slots as usize / 2].iter().all(|line| line["claimed"] == true));
    let missed = agreed[..slots as usize].iter().filter(|line| line["claimed"] == false);
    missed.for_each(|line| assert_eq!(line["leader"], victim));
    assert!(committee.lines(victim).iter().any(|line| line["audited_here"] == false));
}

#[test]
fn four_validators_agree_on_eight_slots_though_one_is_killed_half_way() {
    one_is_killed_half_way(4, 8);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn eight_validators_agree_on_twenty_slots_though_one_is_killed_half_way() {
    one_is_killed_half_way(8, 20);
}

/// The pauses only spread the kills over the steps. Nothing depends on where they land.
fn kills_at_many_points(size: usize, kills: usize, flags: &str) {
    let (mut committee, flags) = (Committee::new(size), format!("{PATIENT} {flags}"));
    committee.start(1..=size, &flags);
    for kill in 0..kills {
        committee.wait_for_all(0);
        sleep(Duration::from_millis(kill as u64 * 37 % 150));
        // One, a majority and all, in turn.
        let victims =
            (kill..kill + [1, size / 2 + 1, size][kill % 3]).map(|party| party % size + 1);
        committee.kill(victims.clone());
        committee.start(victims, &flags);
    }
    committee.wait_for_all(0);
    assert!(committee.agreed().len() > kills);
}

#[test]
fn one_or_most_or_all_may_be_killed_at_any_point() {
    kills_at_many_points(3, 3, "--lanes 2");
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn sixty_kills_of_one_or_most_or_all() {
    kills_at_many_points(5, 30, "");
    kills_at_many_points(4, 30, "--lanes 3 --memory 0");
}

#[test]
fn a_kill_during_key_generation_leaves_one_key() {
    let mut committee = Committee::new(3);
    committee.start(1..=3, PATIENT);
    committee.wait_until(|committee| committee.log("2.err").contains("take part"));
    committee.kill([2]);
    committee.start([2], PATIENT);
    committee.wait_for_all(2);
    assert!(committee.agreed().len() >= 2);
}

/// Party 3 is away while round 1 is held for the slots ahead, and then has to sign for them.
#[test]
fn a_majority_resumes_with_a_validator_that_was_far_behind() {
    let (mut committee, flags) = (Committee::new(3), format!("{PATIENT} --lanes 3"));
    committee.start(1..=3, &flags);
    committee.wait_for_all(1);
    committee.kill([3]);
    committee.wait_for_all(committee.furthest() + 3);
    committee.wait_until(|all| fs::read_dir(all.dir.path("2.state/messages")).unwrap().count() > 2);
    committee.kill([1, 2]);
    committee.start([2, 3], &flags);
    committee.wait_for_all(committee.furthest() + 4);
    assert!(committee.agreed().len() > 7);
}

#[test]
fn a_validator_that_lost_its_directory_leads_again_and_is_not_blamed() {
    let (mut committee, flags) = (Committee::new(3), format!("{PATIENT} --lanes 2 --stakes s.csv"));
    committee.dir.write("s.csv", "v1,0\nv2,0\nv3,1\n");
    committee.start(1..=3, &flags);
    committee.wait_for_all(1);
    committee.kill(1..=3);
    fs::remove_dir_all(committee.dir.path("3.state")).unwrap();
    committee.start(1..=3, &flags);
    committee.wait_for_all(committee.furthest() + 6);

    assert!(committee.log("3.err").contains("we can lead but not sign"));
    assert_eq!(committee.agreed().last().unwrap()["claimed"], true);
}

/// Of three, two could hold the last slot while the third is still opening its key.
#[test]
fn a_finished_run_goes_on_under_the_same_key() {
    let mut committee = Committee::new(2);
    committee.dir.write("s.csv", "\u{feff}Name;Stake\r\nV2;7\r\nv1;0\r\n");
    committee.dir.write("passphrase", "correct horse\n");
    let flags =
        format!("{PATIENT} --stakes s.csv --threshold 1 --invited 1 --slot-time 0.01 --memory 0");
    for slots in [2, 2, 3] {
        committee.start([1], &format!("{flags} --slots {slots}"));
        committee
            .start([2], &format!("{flags} --slots {slots} --state-passphrase-file passphrase -vv"));
        committee.finish();
        assert!((1..=2).all(|party| committee.lines(party).len() == slots));
    }
    assert!(committee.agreed().iter().all(|line| line["leader"] == 2 && line["claimed"] == true));
    assert!(committee.dir.entries("1.state/messages").is_empty());
    let logged = |name| Output { status: None, stdout: String::new(), stderr: committee.log(name) };
    let events = ["made a key", "closed a round", "audited a slot slot=3"];
    logged("2.err").assert_events(&events, &[b"correct horse", &committee.dir.read("v2.id")]);
    assert_eq!(logged("1.err").events(), "");

    let refusal =
        |extra| committee.dir.run(&Committee::run_line(2, &format!("{flags} {extra}")), 2).stderr;
    assert!(refusal("").contains("2.state: it was made with a passphrase, and none was given"));
    committee.dir.write("passphrase", "battery staple\n");
    assert!(refusal("--state-passphrase-file passphrase").contains(".key: wrong passphrase"));
}
