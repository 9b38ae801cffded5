//! The ledger beside each share.

use std::fs;

use crate::committee::create;
use crate::desk::Desk;
use crate::released;

#[test]
fn a_spent_share_is_refused_before_another_spends() {
    let desk = Desk::with_key("-t 2 -n 3 --budget one");
    desk.output(&create(&[1, 2], "first"));
    desk.assert_refused(&create(&[3, 1], "second"), "share-1.key: its budget (one) is spent");
    assert_eq!([1, 2, 3].map(|party| desk.remaining(party)), [0, 0, 1]);
    assert!(!desk.exists("second"));
}

#[test]
fn racing_processes_share_one_budget() {
    let desk = Desk::with_key("-t 2 -n 2 --budget one");
    let racers = ["a", "b", "c", "d"].map(|out| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_lattice"));
        command.current_dir(desk.path(".")).args(create(&[1, 2], out).split_whitespace());
        command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null());
        command.spawn().unwrap()
    });
    let mut statuses = racers.map(|mut racer| racer.wait().unwrap().code().unwrap());
    statuses.sort_unstable();
    assert_eq!(statuses, [0, 2, 2, 2]);
}

#[test]
fn a_missing_damaged_or_foreign_ledger_counts_as_spent() {
    let desk = Desk::with_key("-t 2 -n 2 --budget year");
    let (name, line) = ("keys/share-2.key.ledger", create(&[1, 2], "sig"));
    let good = desk.read(name);
    let mut flipped = good.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for (bytes, why) in [
        (flipped, "is damaged"),
        (good[..good.len() - 1].to_vec(), "is damaged"),
        (Vec::new(), "is damaged"),
        (desk.read("keys/share-1.key.ledger"), "ledger of another share"),
    ] {
        desk.write(name, bytes);
        assert!(desk.assert_refused(&line, why).contains("counts as spent"));
        assert_eq!(desk.remaining(2), 0);
    }
    fs::remove_file(desk.path(name)).unwrap();
    desk.assert_refused(&line, "is missing");
    assert!(!desk.exists(name) && desk.remaining(1) == 365);
}

#[test]
fn a_share_signs_elsewhere_only_with_its_ledger() {
    let desk = Desk::with_key("-t 2 -n 2 --budget year");
    desk.write("copy.key", desk.read("keys/share-2.key"));
    let line = create(&[1], "sig --share copy.key");
    assert!(desk.assert_refused(&line, "copied or moved").contains("copy.key.ledger"));

    fs::rename(desk.path("keys/share-2.key.ledger"), desk.path("copy.key.ledger")).unwrap();
    desk.output(&line);
    desk.assert_refused(&create(&[1, 2], "again"), "copied or moved");

    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("copy.key", desk.path("link.key")).unwrap();
        desk.output(&create(&[1], "linked --share link.key"));
        assert_eq!(desk.json("sign show copy.key")["remaining"], 363);
    }
}

#[test]
fn a_restored_ledger_is_brought_up_to_date_by_a_signer_that_remembers() {
    let desk = Desk::with_key("-t 2 -n 3 --budget year");
    let (name, backup) = ("keys/share-1.key.ledger", desk.read("keys/share-1.key.ledger"));
    for out in ["a", "b", "c"] {
        desk.output(&create(&[1, 2], out));
    }
    desk.write(name, backup);
    let notes = desk.start(&create(&[1, 2], "d")).ends_with(0).notes;
    assert_eq!([1, 2, 3].map(|party| desk.remaining(party)), [361, 361, 365]);
    assert!(notes.contains("share-1.key fell from 365 to 361"), "{notes}");
}

#[test]
fn counts_on_either_side_of_a_restore_are_not_added_up() {
    let desk = Desk::with_key("-t 2 -n 3 --budget year");
    let (name, backup) = ("keys/share-1.key.ledger", desk.read("keys/share-1.key.ledger"));
    for out in ["a", "b", "c"] {
        desk.output(&create(&[1, 2], out));
    }
    desk.write(name, backup);
    desk.output(&create(&[1, 3], "d"));
    desk.output(&create(&[1, 2], "e"));
    // Five were made. The manual states this limit.
    assert_eq!(desk.remaining(1), 365 - 4);
}

#[test]
fn a_budget_that_runs_low_is_announced() {
    let desk = Desk::with_key("-t 2 -n 2 --budget year");
    desk.write("keys/share-1.key.ledger", released::ledger(&desk.share(1), 327));
    let notes = |line: &str| desk.start(line).ends_with(0).notes;
    assert!(!notes(&create(&[1, 2], "a")).contains("warning"));
    for line in ["sign show keys/share-1.key", &create(&[1, 2], "b")] {
        assert!(notes(line).contains("warning: the budget of keys/share-1.key has 37 of 365 left"));
    }
}

#[test]
fn confirming_never_refills_a_small_budget() {
    let desk = Desk::with_key("-t 2 -n 2 --budget one");
    desk.output(&create(&[1, 2], "sig"));
    desk.remove("keys/share-1.key.ledger");
    for share in [desk.read("keys/share-1.key"), released::share(&desk.share(1))] {
        desk.write("keys/share-1.key", share);
        desk.assert_refused("sign confirm keys/share-1.key --public keys/public.key", "as spent");
        assert!(desk.remaining(1) == 0 && !desk.exists("keys/share-1.key.ledger"));
    }
}
