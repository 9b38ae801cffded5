//! Plans against exact arithmetic and against real exports.

use std::fs;

use num_bigint::BigUint;
use tripwire_mixnet::ranked::{BallotStyle, Contest};
use tripwire_mixnet::{Parties, Revoting, Suite, Terms, system_rng};

use crate::harness::Scratch;
use crate::mix::start_election;

/// Theorem 1 of the paper as a fraction: the ways to pick only ballots, over all ways to pick.
fn exact_delta(voters: u64, wires: u64, changed: u64) -> (BigUint, BigUint) {
    let choose =
        |n: u64| (0..changed).fold(BigUint::from(1_u8), |ways, i| ways * (n - i) / (i + 1));
    (choose(voters), choose(voters + wires))
}

#[test]
fn the_wires_are_the_fewest_that_reach_the_wanted_delta() {
    let dir = Scratch::with_template("mix {}");
    for (voters, changes, delta, one_in) in [
        (1, 1, "0.5", 2_u64),
        (50, 1, "1%", 100),
        (30, 30, "1e-6", 1_000_000),
        (3238, 10, "0.05", 20),
        (43_942, 500, "0.1%", 1000),
        (1_000_000, 100, "0.01", 100),
        (1 << 24, 2, "0.01%", 10_000),
    ] {
        let plan =
            dir.json(&format!("plan --voters {voters} --changes {changes} --delta {delta}"), 0);
        let suffices = |wires| {
            let (escapes, picks) = exact_delta(voters, wires, changes);
            escapes * one_in <= picks
        };
        let wires = plan["tripwires"].as_u64().unwrap();
        assert!(suffices(wires) && !suffices(wires - 1), "{plan}");
    }
}

#[test]
fn given_wires_get_the_exact_delta() {
    let dir = Scratch::with_template("mix {}");
    let plan = dir.json("plan --voters 1000000 --tripwires 50000 --changes 37", 0);
    let escapes = plan["escapes"].as_array().unwrap();
    for (escape, changed) in escapes.iter().zip([1, 10, 37, 100, 1000]) {
        let (ways, picks) = exact_delta(1_000_000, 50_000, changed);
        let exact = u128::try_from((ways << 120) / picks).unwrap() as f64 / 2_f64.powi(120);
        assert_eq!(escape["changed"], changed);
        assert!((escape["probability"].as_f64().unwrap() / exact - 1.0).abs() < 1e-9);
    }
    assert_eq!((escapes.len(), &plan["delta"]), (5, &escapes[2]["probability"]));

    let text = dir.prints("plan --voters 1000000 --tripwires 50000", 0);
    assert!(
        text.contains("changing 100 of 1,000,000 ballots passes with a chance of at most 0.77%")
    );
    assert!(text.contains("95.3%") && text.contains("mirror: 116."), "{text}");

    // A bound that is too small for a float is still above zero.
    let plan = dir.json("plan --voters 1000 --tripwires 1000000 --changes 1000", 0);
    assert!(plan["delta"].as_f64().unwrap() > 0.0);
}

#[test]
fn the_disk_is_that_of_a_real_export() {
    let dir = Scratch::with_template("mix {}");
    let contest = Contest::new("Chair", ["Ada", "Brian", "Chloé"]);
    let mut gated = Terms::ranked(BallotStyle::new(vec![contest]), 20);
    (gated.suite, gated.revoting) = (Suite::MlKem1024, Revoting::LAST);
    for (name, mut terms, auditors, servers, flags) in [
        ("plain", Terms::opaque(64, 20), 3, 3, ""),
        (
            "gated",
            gated,
            2,
            1,
            " --suite mlkem1024 --candidates 3 --auditors 2 --servers 1 --revoting",
        ),
    ] {
        terms.recovery = Terms::default_recovery(auditors, servers);
        let mut election =
            start_election(&dir, name, &terms, Parties { auditors, servers, voters: 40 });
        let log_len = || fs::metadata(dir.path(name).join("log")).unwrap().len();
        let before = log_len();
        election.cast(vec![vec![1; terms.message_len]; 40], &mut system_rng()).unwrap();
        let ballots = log_len() - before;
        election.finish().unwrap();
        let size = |prefix: &str| -> u64 {
            let files = fs::read_dir(dir.path(name)).unwrap().map(Result::unwrap);
            let files = files.filter(|file| file.file_name().to_str().unwrap().starts_with(prefix));
            files.map(|file| file.metadata().unwrap().len()).sum()
        };

        let plan = dir.json(&format!("plan --voters 40 --tripwires 20{flags}"), 0);
        let parts = ["ballots", "wires", "lists"].map(|part| plan["disk"][part].as_u64().unwrap());
        assert_eq!(parts, [ballots, size("wires"), size("list")]);
        let total = plan["disk_bytes"].as_u64().unwrap();
        // The plan allows for a mirror's key and its four signatures, which this board lacks.
        assert!(
            (size("") + 14_000..size("") + 34_000).contains(&total),
            "{total} for {}",
            size("")
        );
        let spare_ballots = if terms.revoting == Revoting::LAST { 9 } else { 0 };
        assert_eq!(plan["most_disk_bytes"], total + spare_ballots * ballots);
    }
}

#[test]
fn a_margin_takes_half_as_many_changes_and_each_role_has_its_bytes() {
    let dir = Scratch::with_template("mix {}");
    let plan = |flags: &str| dir.json(&format!("plan --voters 44000 {flags}"), 0);
    assert_eq!(plan("--margin 20")["tripwires"], 25_733);
    assert_eq!(plan("--margin 21"), plan("--changes 11"));

    // An onion has three keys at the gate and at its core, and one for each mixer between them.
    let (layer, joint, items) = (2176 + 16, 3 * 2176 + 16, 44_000 + 3 * 2072);
    let list = |layers: u64| items * (layers * layer + joint + 51);
    let plan = plan("--margin 200 --candidates 25");
    let log = plan["disk"]["ballots"].as_u64().unwrap();
    for (role, way, bulk) in [
        ("server", "down", list(3)),
        ("server", "up", list(2)),
        ("verifier", "down", log + list(0)),
        ("auditor", "down", log + list(5) + list(0)),
        ("auditor", "up", list(5) + list(6) / items * 2072),
        ("voter", "down", 12 * 131_104),
        ("voter", "up", log / 44_000),
    ] {
        let bytes = plan["traffic"][role][way].as_u64().unwrap();
        assert!((bulk..bulk + bulk / 20).contains(&bytes), "{role} {way}: {bytes} for {bulk}");
    }
}

#[test]
fn the_default_is_to_catch_one_ballot_in_a_hundred() {
    let dir = Scratch::with_template("mix {}");
    for (voters, changes) in [(1, 1), (3238, 32), (1 << 24, 100)] {
        let plan = dir.json(&format!("plan --voters {voters}"), 0);
        assert_eq!(plan["changes"], changes);
        assert!((0.009..=0.01).contains(&plan["delta"].as_f64().unwrap()));
    }
}

#[test]
fn an_impossible_plan_is_refused_with_its_flag() {
    let dir = Scratch::with_template("mix {}");
    for (flags, reason) in [
        ("0", "--voters"),
        ("16777217", "--voters"),
        ("10 --changes 11", "--changes: 11 is more than the 10 voters"),
        ("10 --margin 11", "--margin: 11 is more than the 10 voters"),
        ("10 --margin 2 --changes 1", "cannot be used with"),
        ("10 --changes 0", "--changes"),
        ("10 --tripwires 5 --delta 0.1", "cannot be used with"),
        ("10 --candidates 5 --message-len 9", "cannot be used with"),
        ("10 --auditors 33", "--auditors"),
        ("10 --revoting 0", "--revoting"),
        ("1000000 --changes 1 --delta 1e-9", "raise --changes or --delta"),
    ] {
        dir.refuses(&format!("plan --voters {flags}"), 2, reason);
    }
    for delta in ["0", "1", "5", "100%", "nan", "inf", "0,01", "%"] {
        dir.refuses(&format!("plan --voters 10 --delta {delta}"), 2, "above 0 and below 1");
    }
    let vast = "--tripwires 4294967295 --auditors 32 --servers 32 --message-len 1048576";
    dir.run(&format!("plan --voters 16777216 {vast} --revoting 4294967295"), 0);
}
