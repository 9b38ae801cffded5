//! Under `max`, a confirmed share's file is all that a signer needs.

use std::fs;

use crate::committee::create;
use crate::desk::Desk;

const MAX: &str = "-t 2 -n 2";

#[test]
fn a_share_alone_signs_and_gives_the_public_key() {
    let desk = Desk::with_key(MAX);
    for party in [1, 2] {
        desk.write(&format!("{party}.key"), desk.read(&format!("keys/share-{party}.key")));
    }
    desk.output("sign show 1.key --public-out again.key");
    assert_eq!(desk.read("again.key"), desk.read("keys/public.key"));
    desk.output("sign create app --share 1.key --share 2.key --out sig");
    desk.assert_verifies("sig");
    let report = desk.json("sign show 2.key");
    assert!(report["confirmed"] == true && report["remaining"] == (1_u64 << 48) - 1, "{report}");
}

#[test]
fn no_state_of_the_ledger_stops_a_share() {
    let desk = Desk::with_key(MAX);
    let (name, stale) = ("keys/share-1.key.ledger", desk.read("keys/share-1.key.ledger"));
    let assert_signs = || {
        desk.output(&create(&[1, 2], "sig"));
        desk.assert_verifies("sig");
        desk.remove("sig");
    };
    assert_signs();
    for ledger in [stale.clone(), desk.read("keys/share-2.key.ledger")] {
        desk.write(name, ledger);
        assert_signs();
    }
    for damaged in [&stale[..stale.len() - 1], b"", b"something else"] {
        desk.write(name, damaged);
        assert_signs();
        assert_eq!(desk.read(name), damaged);
    }
    // Not even the superuser can write this one.
    desk.remove(name);
    fs::create_dir(desk.path(name)).unwrap();
    assert_signs();
    assert!(!desk.entries(".").iter().any(|name| name.starts_with('.')));
}

/// Nothing can be made beside a pipe, as in a folder that is read-only.
#[cfg(target_os = "linux")]
#[test]
fn a_share_signs_from_where_no_ledger_can_be() {
    let desk = Desk::with_key(MAX);
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_lattice"));
    let line = create(&[1], "sig --share /proc/self/fd/0");
    command.current_dir(desk.path(".")).args(line.split_whitespace());
    command.write_stdin(desk.read("keys/share-2.key")).assert().success();
    desk.assert_verifies("sig");
}

#[test]
fn an_encrypted_share_alone_signs() {
    let desk = Desk::new();
    desk.write("app", "release 1.0");
    desk.write("phrase", "correct horse");
    desk.output(&format!("sign keygen --local --out keys {MAX} --passphrase-file phrase"));
    desk.remove("keys/share-1.key.ledger");
    desk.output(&create(&[1, 2], "sig --passphrase-file phrase"));
    desk.assert_verifies("sig");
}

#[test]
fn racing_processes_all_sign_while_one_makes_the_ledger_again() {
    let desk = Desk::with_key(MAX);
    desk.remove("keys/share-1.key.ledger");
    for racer in ["a", "b", "c", "d"].map(|out| desk.start(&create(&[1, 2], out))) {
        racer.ends_with(0);
    }
    assert_eq!(desk.remaining(1), (1 << 48) - 4);
}
