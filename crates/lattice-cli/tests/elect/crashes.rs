//! Validators that are killed, and come back.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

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
    // With only a quorum left, no block is decided without the restarted validator's vote.
    committee.kill((1..=size).filter(|&party| party != victim).take(size - (2 * size / 3 + 1)));
    committee.wait_for_all(committee.furthest() + 2);

    let agreed = committee.agreed();
    assert!((1..=size).all(|party| committee.reached(party) >= slots));
    assert!(agreed[..slots as usize / 2].iter().all(|line| line["claimed"] == true));
    let missed = agreed[..slots as usize].iter().filter(|line| line["claimed"] == false);
    missed.for_each(|line| assert_eq!(line["leader"], victim));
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
    committee.wait_until(|committee| committee.dir.exists("2.state/log/snapshot"));
    committee.kill([2]);
    committee.start([2], PATIENT);
    committee.wait_for_all(2);
    assert!(committee.agreed().len() >= 2);
}

/// Party 4 is away while the slots ahead are mixed, and then has to sign for them.
#[test]
fn a_quorum_resumes_with_a_validator_that_was_far_behind() {
    let (mut committee, flags) = (Committee::new(4), format!("{PATIENT} --lanes 3"));
    committee.start(1..=4, &flags);
    committee.wait_for_all(1);
    committee.kill([4]);
    committee.wait_for_all(committee.furthest() + 3);
    committee.kill(1..=3);
    committee.start(2..=4, &flags);
    committee.wait_for_all(committee.furthest() + 4);
    assert!(committee.agreed().len() > 7);
}

#[test]
fn a_validator_that_lost_its_directory_gets_a_new_share_and_leads_again() {
    // A signer may ask the wiped validator for a message first, and waits a fifth of a step for it.
    let (mut committee, flags) =
        (Committee::new(4), "--timeout 600 --step-timeout 30 --events --lanes 2 --stakes s.csv");
    committee.dir.write("s.csv", "v1,0\nv2,0\nv3,1\nv4,0\n");
    committee.start(1..=4, flags);
    committee.wait_for_all(1);
    committee.kill(1..=4);
    fs::remove_dir_all(committee.dir.path("3.state")).unwrap();
    committee.start(1..=4, flags);
    committee.wait_until(|all| all.events(3, "key").iter().any(|key| key["reason"] == "rekey"));
    committee.wait_for_all(committee.furthest() + 3);

    assert_eq!(committee.events(3, "key").pop().unwrap()["holders"], json!([1, 2, 3, 4]));
    assert_eq!(committee.agreed().last().unwrap()["claimed"], true);
}

#[test]
fn at_three_two_restored_directories_wait_for_the_newest() {
    let mut committee = Committee::new(3);
    committee.start(1..=3, PATIENT);
    committee.wait_for_all(1);
    committee.kill(1..=3);
    (1..=2)
        .for_each(|party| committee.dir.copy(format!("{party}.state"), format!("{party}.backup")));
    committee.start(1..=3, PATIENT);
    committee.wait_for_all(committee.furthest() + 3);
    committee.kill(1..=3);
    for party in 1..=2 {
        fs::remove_dir_all(committee.dir.path(&format!("{party}.state"))).unwrap();
        committee.dir.copy(format!("{party}.backup"), format!("{party}.state"));
    }
    // An outage that lasts beyond --timeout ends nobody.
    let furthest = committee.furthest();
    committee.start(1..=2, "--timeout 2 --step-timeout 600");
    committee.wait_until(|all| all.log("1.err").matches("still waiting").count() >= 2);
    assert!(
        committee.log("1.err").contains("party 3 (v3)") && committee.furthest() <= furthest + 1
    );

    committee.start([3], PATIENT);
    committee.wait_for_all(furthest + 3);
    assert!(committee.agreed().len() as u64 >= furthest + 3);
}

#[cfg(target_os = "linux")]
#[test]
fn a_start_with_the_date_a_day_ahead_leaves_no_trace() {
    let mut committee = Committee::new(2);
    committee.dir.build_shim();
    let date = |prefix| committee.dir.run_shell(&format!("{prefix} date +%s"), 0).stdout;
    let [today, tomorrow] = ["", "SHIM=tomorrow LD_PRELOAD=./shim.so"]
        .map(|it| date(it).trim().parse::<u64>().unwrap());
    assert!(tomorrow >= today + 24 * 3600);
    for is_ahead in [true, false] {
        committee.start_with(1..=2, PATIENT, |party, command| {
            if is_ahead && party == 1 {
                command.env("SHIM", "tomorrow").env("LD_PRELOAD", "./shim.so");
            }
        });
        committee.wait_for_all(0);
        committee.kill(1..=2);
    }
    assert!(committee.agreed().len() >= 2);
}

#[test]
fn a_directory_from_another_run_is_named_as_such() {
    let (mut committee, flags) = (Committee::new(2), format!("{PATIENT} --slots 1"));
    for run in ["old", "new"] {
        committee.start(1..=2, &flags);
        committee.finish();
        for party in 1..=2 {
            let path = |end: &str| committee.dir.path(&format!("{party}.{end}"));
            fs::rename(path("state"), path(run)).unwrap();
        }
    }
    committee.dir.copy("1.old", "1.state");
    committee.dir.copy("2.new", "2.state");
    committee.start(1..=2, PATIENT);
    committee.wait_until(|all| all.log("1.err").contains("a state directory from another run"));
}

#[test]
fn those_that_have_finished_serve_one_that_was_away() {
    let (mut committee, flags) =
        (Committee::new(4), format!("{PATIENT} --slots 12 --slot-time 0.1"));
    committee.start(1..=4, &flags);
    committee.wait_until(|all| all.reached(4) >= 1);
    committee.kill([4]);
    committee.finish();

    committee.start([4], &flags);
    // Each stays only a few seconds, which a loaded machine may let pass.
    while committee.reached(4) < 12 {
        committee.start([1], &flags);
        committee.ends_with(1, 0);
    }
    committee.finish();
    assert_eq!(committee.agreed().len(), 12);
}

#[test]
fn a_finished_run_goes_on_under_the_same_key() {
    let mut committee = Committee::new(2);
    committee.dir.write("s.csv", "\u{feff}Name;Stake\r\nV2;7\r\nv1;0\r\n");
    committee.dir.write("passphrase", "correct horse\n");
    let flags = format!("{PATIENT} --stakes s.csv --invited 1 --slot-time 0.01 --memory 0");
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
    let events = ["caught up", "decided"];
    logged("2.err").assert_events(&events, &[b"correct horse", &committee.dir.read("v2.id")]);
    assert_eq!(logged("1.err").events(), "");

    let refusal =
        |extra| committee.dir.run(&Committee::run_line(2, &format!("{flags} {extra}")), 2).stderr;
    assert!(refusal("").contains("2.state: it was made with a passphrase, and none was given"));
    committee.dir.write("passphrase", "battery staple\n");
    assert!(refusal("--state-passphrase-file passphrase").contains(".key: wrong passphrase"));
}
