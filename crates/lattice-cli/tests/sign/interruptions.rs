//! Key generation refuses before it starts, and leaves nothing in the way if it is stopped.

use std::thread::sleep;
use std::time::Duration;

use crate::harness::*;

const KEYGEN: &str = "sign keygen --local -t 2 -n 3 --budget one --out out/keys";

fn holds_a_ledger(dir: &Scratch, folder: &str) -> bool {
    let entries = dir.path(folder).read_dir().into_iter().flatten().flatten();
    let mut names = entries.map(|entry| entry.file_name().into_string().unwrap());
    names.any(|name| name.ends_with(".ledger") || holds_a_ledger(dir, &format!("{folder}/{name}")))
}

#[test]
fn a_local_key_generation_that_is_stopped_can_be_run_again() {
    for (signal, folder) in [("INT", "out"), ("KILL", "out"), ("KILL", "out/keys")] {
        let dir = Scratch::new();
        std::fs::create_dir_all(dir.path(folder)).unwrap();
        dir.write("phrase", "correct horse");
        // Encrypting the shares leaves time for the signal, after the first files are written.
        let mut keygen = dir.start(&format!("{KEYGEN} --passphrase-file phrase"));
        while !holds_a_ledger(&dir, "out") && keygen.child.try_wait().unwrap().is_none() {
            sleep(Duration::from_millis(1));
        }
        keygen.signal(signal);
        keygen.finish();
        // On a machine so loaded that the signal came late, the key is whole.
        if !dir.exists("out/keys/public.key") {
            assert!(signal == "KILL" || dir.entries("out").is_empty());
            dir.run(KEYGEN, 0);
        }
        assert!(dir.entries("out") == ["keys"] && dir.entries("out/keys").len() == 7);
    }
}

/// Each is given to a party whose peer never comes, so only an early refusal gives its message.
#[test]
fn what_can_be_refused_is_refused_before_anyone_is_called() {
    let dir = Scratch::new().with_roster(&NAMES[..2]).with("empty", "\n");
    dir.build_shim();
    let keygen = as_party(1, "lattice sign keygen -t 2 --out keys --timeout 0.2");
    for (line, status, message) in [
        (format!("{keygen} --passphrase-file empty"), 2, "the passphrase is empty"),
        (format!("{keygen} --passphrase"), 2, "no terminal"),
        (format!("SHIM=fat LD_PRELOAD=$PWD/shim.so {keygen}"), 2, "ignores file modes"),
        (format!("ulimit -f 100; {keygen}"), 3, "keys cannot hold the key"),
    ] {
        let notes = dir.run_shell(&line, status).stderr;
        assert!(notes.contains(message) && !notes.contains("waits on"), "{line}: {notes}");
        assert!(dir.entries("keys").is_empty());
    }
}
