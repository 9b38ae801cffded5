//! `lattice swoosh`, run as a user runs it.

use std::fs;

use assert_cmd::Command;
use lattice_core::Backend;
use serde_json::Value;
use swoosh::{Message, SecretKey};
use tempfile::TempDir;

/// What a big-integer model gives for the keys of [`KeyDir::new`], as `alice` and `bob`.
const SHARED: &str = "f919e3c153d2afe61362e35381a43b49938d3ef7b4c2d27c39695db33d7ecb1f\n";
const AS_ALICE: &str = "swoosh derive --name alice --peer-name bob";

/// A directory to run commands in.
struct KeyDir(TempDir);

impl KeyDir {
    /// Holds `alice.key`, `alice.pub`, `bob.key` and `bob.pub`.
    fn new() -> Self {
        let dir = Self(TempDir::new().unwrap());
        for (name, seed) in [("alice", 1), ("bob", 2)] {
            let key = SecretKey::from_seed(&[seed; 32]);
            dir.write(&format!("{name}.key"), &key.to_bytes());
            dir.write(&format!("{name}.pub"), &key.public_key().to_bytes());
        }
        dir
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lattice"));
        command.current_dir(&self.0).args(line.split(' '));
        command
    }

    fn output(&self, line: &str) -> String {
        String::from_utf8(self.command(line).assert().success().get_output().stdout.clone())
            .unwrap()
    }

    fn json(&self, line: &str) -> Value {
        self.output(&format!("{line} --json")).parse().unwrap()
    }

    #[track_caller]
    fn assert_refused(&self, line: &str, message: &str) {
        let refusal = self.command(line).assert().code(2).stdout("");
        let said = String::from_utf8_lossy(&refusal.get_output().stderr);
        assert!(said.contains(message), "`{line}` said: {said}");
    }
}

#[test]
fn both_sides_print_the_known_key_on_every_back_end() {
    let dir = KeyDir::new();
    for backend in Backend::available() {
        for line in [
            "swoosh derive --secret alice.key --peer bob.pub --name alice --peer-name bob",
            "swoosh derive --secret bob.key --peer alice.pub --name bob --peer-name alice",
        ] {
            let mut command = dir.command(line);
            command.env("LATTICE_BACKEND", backend.name()).assert().success().stdout(SHARED);
        }
    }
}

#[test]
fn a_new_pair_agrees_with_a_peer_and_keeps_its_secret_private() {
    let dir = KeyDir::new();
    let made = dir.json("swoosh keygen --secret new.key --public new.pub");
    let ours = dir.json("swoosh derive --secret new.key --peer bob.pub");
    let theirs = dir.json("swoosh derive --secret bob.key --peer new.pub");
    assert_eq!(ours["shared_key"].as_str().unwrap().len(), 64);
    assert_eq!(ours["shared_key"], theirs["shared_key"]);
    assert_eq!(made["fingerprint"].as_str().unwrap(), theirs["peer_fingerprint"]);
    let other = dir.json("swoosh keygen --secret other.key --public other.pub");
    assert_ne!(made["fingerprint"], other["fingerprint"]);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let permissions = fs::metadata(dir.0.path().join("new.key")).unwrap().permissions();
        assert_eq!(permissions.mode() & 0o777, 0o600);
    }
}

#[test]
fn either_key_may_come_from_standard_input_but_not_both() {
    let dir = KeyDir::new();
    for (files, input) in [("- --peer bob.pub", "alice.key"), ("alice.key --peer -", "bob.pub")] {
        let mut command = dir.command(&format!("{AS_ALICE} --secret {files}"));
        command.write_stdin(dir.read(input)).assert().success().stdout(SHARED);
    }
    dir.assert_refused("swoosh derive --secret - --peer -", "only one file can be -");
    dir.assert_refused("swoosh derive --secret alice.key --peer -", "standard input: truncated");
}

#[test]
fn keygen_overwrites_nothing_and_leaves_no_half_pair() {
    let dir = KeyDir::new();
    let before = [dir.read("alice.key"), dir.read("alice.pub")];
    for (files, message) in [
        ("alice.key --public new.pub", "alice.key: it already exists"),
        ("new.key --public alice.pub", "alice.pub: it already exists"),
        ("same --public ./same", "need different paths"),
        ("new.key --public nowhere/new.pub", "nowhere/new.pub: no such file"),
        ("new.key --public -", "needs a file name"),
        ("new.key --public new.pub --passphrase", "use --passphrase-file"),
    ] {
        dir.assert_refused(&format!("swoosh keygen --secret {files}"), message);
    }
    assert!(before == [dir.read("alice.key"), dir.read("alice.pub")]);
    assert_eq!(dir.file_count(), 4);
}

#[test]
fn a_bad_key_is_refused_with_its_file_and_its_fault() {
    let dir = KeyDir::new();
    let (public, mut secret) = (dir.read("bob.pub"), dir.read("alice.key"));
    dir.write("short.pub", &public[..public.len() - 1]);
    dir.write("long.pub", &[&public[..], b"\n"].concat());
    dir.write("high.pub", &[&public[..public.len() - 1], &[0x40]].concat());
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
        dir.assert_refused(&format!("swoosh derive --secret {secret} --peer {peer}"), message);
    }
}

#[test]
fn a_key_that_should_be_encrypted_and_is_not_is_refused() {
    let dir = KeyDir::new();
    dir.write("phrase", b"secret\n");
    let derive = format!("{AS_ALICE} --peer bob.pub --passphrase-file phrase --secret");
    dir.assert_refused(&format!("{derive} alice.key"), "alice.key: it is not encrypted");
    dir.assert_refused(&format!("{derive} alice.pub"), "alice.pub: wrong kind");
}

#[test]
fn a_passphrase_guards_the_secret_however_its_file_was_saved() {
    let dir = KeyDir::new();
    dir.write("phrase", "blå häst\n".as_bytes());
    dir.output("swoosh keygen --secret new.key --public new.pub --passphrase-file phrase");
    let expected = dir.output("swoosh derive --secret bob.key --peer new.pub");

    let derive = "swoosh derive --secret new.key --peer bob.pub";
    let mut piped = dir.command(&format!("{derive} --passphrase-file -"));
    piped.write_stdin("\u{feff}blå häst\r\n\r\n").assert().success().stdout(expected);
    dir.assert_refused(derive, "new.key: a passphrase is needed");
    for (contents, message) in [
        (&b"another"[..], "new.key: wrong passphrase"),
        ("blå häst \n".as_bytes(), "ends with a space"),
        (b"\n", "phrase: the passphrase is empty"),
        (b"# mine\nsecret\n", "phrase: a passphrase file must have one line"),
        (b"\xff\xfeb\0l\0", "phrase: a passphrase file must be UTF-8"),
    ] {
        dir.write("phrase", contents);
        dir.assert_refused(&format!("{derive} --passphrase-file phrase"), message);
    }
}

#[test]
fn every_help_page_says_passively_secure() {
    let dir = KeyDir(TempDir::new().unwrap());
    for line in ["swoosh -h", "swoosh --help", "swoosh keygen -h", "swoosh derive -h"] {
        assert!(dir.output(line).contains("passively secure"), "{line}");
    }
}

#[test]
fn the_demonstration_passes_and_writes_nothing() {
    let dir = KeyDir(TempDir::new().unwrap());
    assert!(dir.output("demo swoosh").contains("ok: Alice and Bob hold the same key"));
    assert_eq!(dir.json("demo swoosh")["demos"][0]["protocol"], "swoosh");
    assert_eq!(dir.file_count(), 0);
}
