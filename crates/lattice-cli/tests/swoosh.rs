//! `lattice swoosh`, run as a user runs it.

use lattice_core::Backend;
use swoosh::{Message, SecretKey};

use crate::harness::*;

/// What a big-integer model gives for the keys of [`key_pairs`], as `alice` and `bob`.
const SHARED: &str = "f919e3c153d2afe61362e35381a43b49938d3ef7b4c2d27c39695db33d7ecb1f\n";
const AS_ALICE: &str = "swoosh derive --name alice --peer-name bob";

/// Holds `alice.key`, `alice.pub`, `bob.key` and `bob.pub`.
fn key_pairs() -> Scratch {
    let dir = Scratch::new();
    for (name, seed) in [("alice", 1), ("bob", 2)] {
        let key = SecretKey::from_seed(&[seed; 32]);
        dir.write(&format!("{name}.key"), key.to_bytes());
        dir.write(&format!("{name}.pub"), key.public_key().to_bytes());
    }
    dir
}

#[test]
fn both_sides_print_the_known_key_on_every_back_end() {
    let dir = key_pairs();
    for backend in Backend::available() {
        for line in [
            "swoosh derive --secret alice.key --peer bob.pub --name alice --peer-name bob",
            "swoosh derive --secret bob.key --peer alice.pub --name bob --peer-name alice",
        ] {
            let derive = Process::spawn(dir.command(line).env("LATTICE_BACKEND", backend.name()));
            assert_eq!(derive.ends_with(0).stdout, SHARED);
        }
    }
}

#[test]
fn a_new_pair_agrees_with_a_peer_and_keeps_its_secret_private() {
    let dir = key_pairs();
    let made = dir.json("swoosh keygen --secret new.key --public new.pub", 0);
    let ours = dir.json("swoosh derive --secret new.key --peer bob.pub", 0);
    let theirs = dir.json("swoosh derive --secret bob.key --peer new.pub", 0);
    assert_eq!(ours["shared_key"].as_str().unwrap().len(), 64);
    assert_eq!(ours["shared_key"], theirs["shared_key"]);
    assert_eq!(made["fingerprint"].as_str().unwrap(), theirs["peer_fingerprint"]);
    let other = dir.json("swoosh keygen --secret other.key --public other.pub", 0);
    assert_ne!(made["fingerprint"], other["fingerprint"]);
    #[cfg(unix)]
    assert_eq!(dir.mode("new.key"), 0o600);
}

#[test]
fn either_key_may_come_from_standard_input_but_not_both() {
    let dir = key_pairs();
    for (files, input) in [("- --peer bob.pub", "alice.key"), ("alice.key --peer -", "bob.pub")] {
        let line = format!("{AS_ALICE} --secret {files}");
        assert_eq!(dir.run_with_input(&line, &dir.read(input), 0).stdout, SHARED);
    }
    dir.refuses("swoosh derive --secret - --peer -", 2, "only one file can be -");
    dir.refuses("swoosh derive --secret alice.key --peer -", 2, "standard input: truncated");
}

#[test]
fn keygen_overwrites_nothing_and_leaves_no_half_pair() {
    let dir = key_pairs();
    let before = [dir.read("alice.key"), dir.read("alice.pub")];
    for (files, message) in [
        ("alice.key --public new.pub", "alice.key: it already exists"),
        ("new.key --public alice.pub", "alice.pub: it already exists"),
        ("same --public ./same", "need different paths"),
        ("new.key --public nowhere/new.pub", "nowhere/new.pub: no such file"),
        ("new.key --public -", "needs a file name"),
        ("new.key --public new.pub --passphrase", "use --passphrase-file"),
    ] {
        dir.refuses(&format!("swoosh keygen --secret {files}"), 2, message);
    }
    assert!(before == [dir.read("alice.key"), dir.read("alice.pub")]);
    assert_eq!(dir.entries("").len(), 4);
}

#[test]
fn a_bad_key_is_refused_with_its_file_and_its_fault() {
    let dir = key_pairs();
    let (public, mut secret) = (dir.read("bob.pub"), dir.read("alice.key"));
    dir.write("short.pub", &public[..public.len() - 1]);
    dir.write("long.pub", [&public[..], b"\n"].concat());
    dir.write("high.pub", [&public[..public.len() - 1], &[0x40]].concat());
    dir.write("notes.txt", b"hello\n");
    dir.write("short.key", &secret[..40]);
    secret[40] ^= 1;
    dir.write("flipped.key", &secret);
    for (secret, peer, message) in [
        (
            "alice.key",
            "bob.key",
            "bob.key: wrong kind: expected swoosh public key, found swoosh secret",
        ),
        (
            "alice.pub",
            "bob.pub",
            "alice.pub: wrong kind: expected swoosh secret key, found swoosh public",
        ),
        ("alice.key", "short.pub", "short.pub: truncated"),
        ("alice.key", "long.pub", "long.pub: too long"),
        ("alice.key", "high.pub", "high.pub: unreduced: coefficient 255 of polynomial 63"),
        ("alice.key", "notes.txt", "notes.txt: this is not a Latticework key"),
        ("alice.key", "absent.pub", "absent.pub: no such file"),
        ("short.key", "bob.pub", "short.key: truncated"),
        ("flipped.key", "bob.pub", "flipped.key: damaged"),
    ] {
        dir.refuses(&format!("swoosh derive --secret {secret} --peer {peer}"), 2, message);
    }
}

#[test]
fn a_key_that_should_be_encrypted_and_is_not_is_refused() {
    let dir = key_pairs();
    dir.write("phrase", b"secret\n");
    let derive = format!("{AS_ALICE} --peer bob.pub --passphrase-file phrase --secret");
    dir.refuses(&format!("{derive} alice.key"), 2, "alice.key: it is not encrypted");
    dir.refuses(&format!("{derive} alice.pub"), 2, "alice.pub: wrong kind");
}

#[test]
fn a_passphrase_guards_the_secret_however_its_file_was_saved() {
    let dir = key_pairs();
    dir.write("phrase", "blå häst\n".as_bytes());
    dir.run("swoosh keygen --secret new.key --public new.pub --passphrase-file phrase", 0);
    let expected = dir.prints("swoosh derive --secret bob.key --peer new.pub", 0);

    let derive = "swoosh derive --secret new.key --peer bob.pub";
    let (piped, input) = (format!("{derive} --passphrase-file -"), "\u{feff}blå häst\r\n\r\n");
    assert_eq!(dir.run_with_input(&piped, input.as_bytes(), 0).stdout, expected);
    dir.refuses(derive, 2, "new.key: a passphrase is needed");
    for (contents, message) in [
        (&b"another"[..], "new.key: wrong passphrase"),
        ("blå häst \n".as_bytes(), "ends with a space"),
        (b"\n", "phrase: the passphrase is empty"),
        (b"# mine\nsecret\n", "phrase: a passphrase file must have one line"),
        (b"\xff\xfeb\0l\0", "phrase: a passphrase file must be UTF-8"),
    ] {
        dir.write("phrase", contents);
        dir.refuses(&format!("{derive} --passphrase-file phrase"), 2, message);
    }
}

#[test]
fn every_help_page_says_passively_secure() {
    let dir = Scratch::new();
    for line in ["swoosh -h", "swoosh --help", "swoosh keygen -h", "swoosh derive -h"] {
        assert!(dir.prints(line, 0).contains("passively secure"), "{line}");
    }
}

#[test]
fn the_demonstration_passes_and_writes_nothing() {
    let dir = Scratch::new();
    assert!(dir.prints("demo swoosh", 0).contains("ok: Alice and Bob hold the same key"));
    assert_eq!(dir.json("demo swoosh", 0)["demos"][0]["protocol"], "swoosh");
    assert_eq!(dir.entries("").len(), 0);
}
