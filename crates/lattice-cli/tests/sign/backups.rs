//! Under `max`, a confirmed share's file is all that a signer needs.

use std::fs;

use super::keys::create;
use crate::harness::*;

const MAX: &str = "-t 2 -n 2";

#[test]
fn a_share_alone_signs_and_gives_the_public_key() {
    let dir = Scratch::with_key(MAX);
    for party in [1, 2] {
        dir.write(&format!("{party}.key"), dir.read(&format!("keys/share-{party}.key")));
    }
    dir.run("sign show 1.key --public-out again.key", 0);
    assert_eq!(dir.read("again.key"), dir.read("keys/public.key"));
    dir.run("sign create app --share 1.key --share 2.key --out sig", 0);
    dir.assert_verifies("sig");
    let report = dir.json("sign show 2.key", 0);
    assert!(report["confirmed"] == true && report["remaining"] == (1_u64 << 48) - 1, "{report}");
}

#[test]
fn no_state_of_the_ledger_stops_a_share() {
    let dir = Scratch::with_key(MAX);
    let (name, stale) = ("keys/share-1.key.ledger", dir.read("keys/share-1.key.ledger"));
    let assert_signs = || {
        dir.run(&create(&[1, 2], "sig"), 0);
        dir.assert_verifies("sig");
        dir.remove("sig");
    };
    assert_signs();
    for ledger in [stale.clone(), dir.read("keys/share-2.key.ledger")] {
        dir.write(name, ledger);
        assert_signs();
    }
    for damaged in [&stale[..stale.len() - 1], b"", b"something else"] {
        dir.write(name, damaged);
        assert_signs();
        assert_eq!(dir.read(name), damaged);
    }
    // Not even the superuser can write this one.
    dir.remove(name);
    fs::create_dir(dir.path(name)).unwrap();
    assert_signs();
    assert!(!dir.entries(".").iter().any(|name| name.starts_with('.')));
}

/// Nothing can be made beside a pipe, as in a folder that is read-only.
#[cfg(target_os = "linux")]
#[test]
fn a_share_signs_from_where_no_ledger_can_be() {
    let dir = Scratch::with_key(MAX);
    let line = create(&[1], "sig --share /proc/self/fd/0");
    dir.run_with_input(&line, &dir.read("keys/share-2.key"), 0);
    dir.assert_verifies("sig");
}

#[test]
fn an_encrypted_share_alone_signs() {
    let dir = Scratch::new().with("app", "release 1.0").with("phrase", "correct horse");
    dir.run(&format!("sign keygen --local --out keys {MAX} --passphrase-file phrase"), 0);
    dir.remove("keys/share-1.key.ledger");
    dir.run(&create(&[1, 2], "sig --passphrase-file phrase"), 0);
    dir.assert_verifies("sig");
}

#[test]
fn racing_processes_all_sign_while_one_makes_the_ledger_again() {
    let dir = Scratch::with_key(MAX);
    dir.remove("keys/share-1.key.ledger");
    for racer in ["a", "b", "c", "d"].map(|out| dir.start(&create(&[1, 2], out))) {
        racer.ends_with(0);
    }
    assert_eq!(dir.remaining(1), (1 << 48) - 4);
}
