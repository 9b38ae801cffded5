//! `lattice swoosh`, run as a user runs it.

use lattice_core::Backend;
use swoosh::{Message, SecretKey, system_rng};

use crate::harness::*;

/// What a big-integer model gives for the keys of [`key_pairs`], as `alice` and `bob`.
const SHARED: &str = "f919e3c153d2afe61362e35381a43b49938d3ef7b4c2d27c39695db33d7ecb1f\n";
const AS_ALICE: &str = "swoosh derive --name alice --peer-name bob";

/// Holds `NAME.key`, `NAME.pub` and `NAME.bare` of set 0, for `alice` and `bob`.
fn key_pairs() -> Scratch {
    let dir = Scratch::new();
    for (name, seed) in [("alice", 1), ("bob", 2)] {
        let key = SecretKey::from_seed(&[seed; 32]);
        dir.write(&format!("{name}.key"), key.to_bytes());
        dir.write(&format!("{name}.pub"), key.prove(&mut system_rng()).to_bytes());
        dir.write(&format!("{name}.bare"), key.public_key().to_bytes());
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
    let dir = Scratch::new();
    let other = dir.json("swoosh keygen --secret bob.key --public bob.pub", 0);
    let made = dir.json("swoosh keygen --secret new.key --public new.pub", 0);
    let ours = dir.json("swoosh derive --secret new.key --peer bob.pub", 0);
    let theirs = dir.json("swoosh derive --secret bob.key --peer new.pub", 0);
    assert_eq!(ours["shared_key"].as_str().unwrap().len(), 64);
    assert_eq!(ours["shared_key"], theirs["shared_key"]);
    assert_eq!(made["fingerprint"].as_str().unwrap(), theirs["peer_fingerprint"]);
    assert_eq!((&made["set"], dir.read("new.pub").len()), (&1.into(), 453_022));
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
        ("alice.key --public new.pub", "`lattice swoosh prove` writes that again"),
        ("new.pub --public new.key", "are the two swapped?"),
        ("new.key --public alice.pub", "alice.pub: it already exists"),
        ("same --public ./same", "need different paths"),
        ("new.key --public nowhere/new.pub", "nowhere/new.pub: no such file"),
        ("new.key --public -", "needs a file name"),
        ("new.key --public new.pub --passphrase", "use --passphrase-file"),
    ] {
        dir.refuses(&format!("swoosh keygen --secret {files}"), 2, message);
    }
    assert!(before == [dir.read("alice.key"), dir.read("alice.pub")]);
    assert_eq!(dir.entries("").len(), 6);
}

#[test]
fn a_bad_key_is_refused_with_its_file_and_its_fault() {
    let dir = key_pairs();
    let (public, mut secret) = (dir.read("bob.pub"), dir.read("alice.key"));
    dir.write("short.pub", &public[..public.len() - 1]);
    dir.write("long.pub", [&public[..], b"\n"].concat());
    dir.write("high.pub", [&public[..442_391], &[0x40], &public[442_392..]].concat());
    dir.write("notes.txt", b"hello\n");
    dir.write("short.key", &secret[..40]);
    secret[40] ^= 1;
    dir.write("flipped.key", &secret);
    for (secret, peer, message) in [
        (
            "alice.key",
            "bob.key",
            "bob.key: wrong kind: expected swoosh proven key, found swoosh secret",
        ),
        (
            "alice.pub",
            "bob.pub",
            "alice.pub: wrong kind: expected swoosh secret key, found swoosh proven",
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
    dir.run("swoosh keygen --secret new.key --public new.pub --passphrase-file phrase --set 0", 0);
    dir.run("swoosh prove --secret new.key --public again.pub --passphrase-file phrase", 0);
    let [secret, public] = ["new.key --passphrase-file phrase", "again.pub"]
        .map(|file| dir.json(&format!("swoosh show {file}"), 0));
    assert_eq!(secret["fingerprint"], public["fingerprint"]);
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
fn a_bare_key_is_refused_until_it_is_proven_or_assumed_honest() {
    let dir = key_pairs();
    let derive = format!("{AS_ALICE} --secret alice.key --peer");
    let refusal = dir.refuses(&format!("{derive} bob.bare"), 2, "bob.bare: this key has no proof");
    assert!(refusal.contains("lattice swoosh prove") && refusal.contains("--assume-honest"));
    let assumed = dir.run(&format!("{derive} bob.bare --assume-honest"), 0);
    assert_eq!(assumed.stdout, SHARED);

    let proven = dir.json("swoosh prove --secret bob.key --public new.pub", 0);
    assert_eq!(proven["fingerprint"], dir.json("swoosh show bob.bare", 0)["fingerprint"]);
    assert_says(&assumed.stderr, proven["fingerprint"].as_str().unwrap());
    assert_eq!(dir.prints(&format!("{derive} new.pub"), 0), SHARED);
}

#[test]
fn prove_overwrites_nothing() {
    let dir = key_pairs();
    for file in ["bob.bare", "bob.key", "alice.pub"] {
        let before = dir.read(file);
        dir.refuses(&format!("swoosh prove --secret bob.key --public {file}"), 2, "already exists");
        assert!(dir.read(file) == before);
    }
    dir.refuses("swoosh prove --secret bob.bare --public new.pub", 2, "bob.bare: wrong kind");
    dir.refuses("swoosh prove --secret bob.key --public -", 2, "needs a file name");
    assert_eq!(dir.entries("").len(), 6);
}

#[test]
fn a_proof_that_fails_is_status_1_under_any_flag() {
    let dir = key_pairs();
    let (valid, mut flipped) = (dir.read("bob.pub"), dir.read("bob.pub"));
    flipped[24] ^= 1;
    let zeroed = |bytes: &[u8]| [&bytes[..221_208], &vec![0; bytes.len() - 221_208]].concat();
    let borrowed = [&valid[..442_392], &dir.read("alice.pub")[442_392..]].concat();
    for bad in [flipped, zeroed(&valid), borrowed] {
        dir.write("bad.pub", bad);
        for flag in ["", "--assume-honest"] {
            let line = format!("swoosh derive --secret alice.key --peer bad.pub {flag}");
            dir.refuses(&line, 1, "bad.pub: its proof does not hold");
        }
        let shown = dir.json("swoosh show bad.pub", 1);
        assert_eq!((&shown["ok"], &shown["proof"]), (&false.into(), &"invalid".into()));
        assert_says(shown["error"].as_str().unwrap(), "bad.pub: its proof does not hold");
    }
    dir.write("bad.bare", zeroed(&dir.read("bob.bare")));
    let line = "swoosh derive --secret alice.key --peer bad.bare --assume-honest";
    dir.refuses(line, 2, "bad.bare: damaged or crafted: polynomial 32 has a run of zeros");
}

#[test]
fn show_gives_the_set_the_fingerprint_and_the_proof() {
    let dir = key_pairs();
    let made = dir.json("swoosh keygen --secret new.key --public new.pub", 0);
    let old = hex::encode(SecretKey::from_seed(&[2; 32]).public_key().fingerprint());
    for (file, kind, set, fingerprint, proof) in [
        ("new.pub", "proven", 1, made["fingerprint"].as_str().unwrap(), "valid"),
        ("bob.pub", "proven", 0, &old, "valid"),
        ("bob.bare", "public", 0, &old, "none"),
        ("bob.key", "secret", 0, &old, "none"),
    ] {
        let (line, kind) = (format!("swoosh show {file}"), format!("swoosh {kind} key"));
        let expected = serde_json::json!({
            "ok": true, "kind": kind, "set": set, "fingerprint": fingerprint, "proof": proof,
        });
        assert_eq!(dir.json(&line, 0), expected);
        assert_says(&dir.prints(&line, 0), &format!("{fingerprint}\nproof:       {proof}"));
    }
}

#[test]
fn keys_of_different_sets_are_refused_with_a_way_out() {
    let dir = key_pairs();
    dir.run("swoosh keygen --secret new.key --public new.pub", 0);
    for (files, message) in [
        (
            "new.key --peer bob.pub",
            "bob.pub: your key is of parameter set 1 and the peer's of set 0",
        ),
        ("new.key --peer bob.bare --assume-honest", "--set 0"),
        ("new.key --peer bob.bare", "--set 0"),
        (
            "bob.key --peer new.pub",
            "new.pub: your key is of parameter set 0 and the peer's of set 1",
        ),
    ] {
        dir.refuses(&format!("swoosh derive --secret {files}"), 2, message);
    }
    dir.refuses("swoosh keygen --secret a --public b --set 2", 2, "choose 0 or 1");
}

#[test]
fn the_demonstration_passes_and_writes_nothing() {
    let dir = Scratch::new();
    assert!(dir.prints("demo swoosh", 0).contains("ok: Alice and Bob hold the same key"));
    assert_eq!(dir.json("demo swoosh", 0)["demos"][0]["protocol"], "swoosh");
    assert_eq!(dir.entries("").len(), 0);
}
