//! The ledger beside each share.

use std::fs;

use super::keys::create;
use super::released;
use crate::harness::*;

#[test]
fn a_spent_share_is_refused_before_another_spends() {
    let dir = Scratch::with_key("-t 2 -n 3 --budget one");
    dir.run(&create(&[1, 2], "first"), 0);
    dir.refuses(&create(&[3, 1], "second"), 2, "share-1.key: its budget (one) is spent");
    assert_eq!([1, 2, 3].map(|party| dir.remaining(party)), [0, 0, 1]);
    assert!(!dir.exists("second"));
}

#[test]
fn racing_processes_share_one_budget() {
    let dir = Scratch::with_key("-t 2 -n 2 --budget one");
    let racers = ["a", "b", "c", "d"].map(|out| dir.start(&create(&[1, 2], out)));
    let mut statuses = racers.map(|mut racer| racer.finish().status.unwrap());
    statuses.sort_unstable();
    assert_eq!(statuses, [0, 2, 2, 2]);
}

#[test]
fn a_missing_damaged_or_foreign_ledger_counts_as_spent() {
    let dir = Scratch::with_key("-t 2 -n 2 --budget year");
    let (name, line) = ("keys/share-2.key.ledger", create(&[1, 2], "sig"));
    let good = dir.read(name);
    let mut flipped = good.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for (bytes, why) in [
        (flipped, "is damaged"),
        (good[..good.len() - 1].to_vec(), "is damaged"),
        (Vec::new(), "is damaged"),
        (dir.read("keys/share-1.key.ledger"), "ledger of another share"),
    ] {
        dir.write(name, bytes);
        assert!(dir.refuses(&line, 2, why).contains("counts as spent"));
        assert_eq!(dir.remaining(2), 0);
    }
    dir.remove(name);
    dir.refuses(&line, 2, "is missing");
    assert!(!dir.exists(name) && dir.remaining(1) == 365);
}

#[test]
fn a_share_signs_elsewhere_only_with_its_ledger() {
    let dir = Scratch::with_key("-t 2 -n 2 --budget year");
    dir.write("copy.key", dir.read("keys/share-2.key"));
    let line = create(&[1], "sig --share copy.key");
    assert!(dir.refuses(&line, 2, "copied or moved").contains("copy.key.ledger"));

    fs::rename(dir.path("keys/share-2.key.ledger"), dir.path("copy.key.ledger")).unwrap();
    dir.run(&line, 0);
    dir.refuses(&create(&[1, 2], "again"), 2, "copied or moved");

    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("copy.key", dir.path("link.key")).unwrap();
        dir.run(&create(&[1], "linked --share link.key"), 0);
        assert_eq!(dir.json("sign show copy.key", 0)["remaining"], 363);
    }
}

#[test]
fn a_restored_ledger_is_brought_up_to_date_by_a_signer_that_remembers() {
    let dir = Scratch::with_key("-t 2 -n 3 --budget year");
    let (name, backup) = ("keys/share-1.key.ledger", dir.read("keys/share-1.key.ledger"));
    for out in ["a", "b", "c"] {
        dir.run(&create(&[1, 2], out), 0);
    }
    dir.write(name, backup);
    let notes = dir.run(&create(&[1, 2], "d"), 0).stderr;
    assert_eq!([1, 2, 3].map(|party| dir.remaining(party)), [361, 361, 365]);
    assert!(notes.contains("share-1.key fell from 365 to 361"), "{notes}");
}

#[test]
fn counts_on_either_side_of_a_restore_are_not_added_up() {
    let dir = Scratch::with_key("-t 2 -n 3 --budget year");
    let (name, backup) = ("keys/share-1.key.ledger", dir.read("keys/share-1.key.ledger"));
    for out in ["a", "b", "c"] {
        dir.run(&create(&[1, 2], out), 0);
    }
    dir.write(name, backup);
    dir.run(&create(&[1, 3], "d"), 0);
    dir.run(&create(&[1, 2], "e"), 0);
    // Five were made. The manual states this limit.
    assert_eq!(dir.remaining(1), 365 - 4);
}

#[test]
fn a_budget_that_runs_low_is_announced() {
    let dir = Scratch::with_key("-t 2 -n 2 --budget year");
    dir.write("keys/share-1.key.ledger", released::ledger(&dir.share(1), 327));
    let notes = |line: &str| dir.run(line, 0).stderr;
    assert!(!notes(&create(&[1, 2], "a")).contains("warning"));
    for line in ["sign show keys/share-1.key", &create(&[1, 2], "b")] {
        assert!(notes(line).contains("warning: the budget of keys/share-1.key has 37 of 365 left"));
    }
}

#[test]
fn confirming_never_refills_a_small_budget() {
    let dir = Scratch::with_key("-t 2 -n 2 --budget one");
    dir.run(&create(&[1, 2], "sig"), 0);
    dir.remove("keys/share-1.key.ledger");
    for share in [dir.read("keys/share-1.key"), released::share(&dir.share(1))] {
        dir.write("keys/share-1.key", share);
        dir.refuses("sign confirm keys/share-1.key --public keys/public.key", 2, "as spent");
        assert!(dir.remaining(1) == 0 && !dir.exists("keys/share-1.key.ledger"));
    }
}
