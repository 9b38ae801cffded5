//! Key generation refuses before it starts, and leaves nothing in the way if it is stopped.

use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::committee::Committee;
use crate::desk::Desk;

const KEYGEN: &str = "sign keygen --local -t 2 -n 3 --budget one --out out/keys";

fn shell(desk: &Desk, line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]).env("LATTICE", env!("CARGO_BIN_EXE_lattice"));
    command.current_dir(desk.path(".")).stdin(Stdio::null());
    command
}

fn holds_a_ledger(desk: &Desk, folder: &str) -> bool {
    let entries = desk.path(folder).read_dir().into_iter().flatten().flatten();
    let mut names = entries.map(|entry| entry.file_name().into_string().unwrap());
    names.any(|name| name.ends_with(".ledger") || holds_a_ledger(desk, &format!("{folder}/{name}")))
}

#[test]
fn a_local_key_generation_that_is_stopped_can_be_run_again() {
    for (signal, folder) in [("INT", "out"), ("KILL", "out"), ("KILL", "out/keys")] {
        let desk = Desk::new();
        std::fs::create_dir_all(desk.path(folder)).unwrap();
        desk.write("phrase", "correct horse");
        // Encrypting the shares leaves time for the signal, after the first files are written.
        let line = format!("exec $LATTICE {KEYGEN} --passphrase-file phrase");
        let mut child = shell(&desk, &line).stdout(Stdio::null()).spawn().unwrap();
        while !holds_a_ledger(&desk, "out") && child.try_wait().unwrap().is_none() {
            sleep(Duration::from_millis(1));
        }
        shell(&desk, &format!("kill -{signal} {}", child.id())).status().unwrap();
        child.wait().unwrap();
        // On a machine so loaded that the signal came late, the key is whole.
        if !desk.exists("out/keys/public.key") {
            assert!(signal == "KILL" || desk.entries("out").is_empty());
            desk.output(KEYGEN);
        }
        assert!(desk.entries("out") == ["keys"] && desk.entries("out/keys").len() == 7);
    }
}

/// Each is given to a party whose peer never comes, so only an early refusal gives its message.
#[test]
fn what_can_be_refused_is_refused_before_anyone_is_called() {
    let committee = Committee::new(Desk::new(), 2);
    let desk = &committee.desk;
    desk.write("shim.c", include_str!("../mishaps/shim.c"));
    assert!(shell(desk, "cc -shared -fPIC shim.c -o shim.so").status().unwrap().success());
    desk.write("empty", "\n");
    let keygen = committee.line(1, "$LATTICE sign keygen -t 2 --out keys --timeout 0.2");
    for (line, status, message) in [
        (format!("{keygen} --passphrase-file empty"), 2, "the passphrase is empty"),
        (format!("{keygen} --passphrase"), 2, "no terminal"),
        (format!("SHIM=fat LD_PRELOAD=$PWD/shim.so {keygen}"), 2, "ignores file modes"),
        (format!("ulimit -f 100; {keygen}"), 3, "keys cannot hold the key"),
    ] {
        let output = shell(desk, &line).output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(notes.contains(message) && !notes.contains("waits on"), "{line}: {notes}");
        assert!(output.status.code() == Some(status) && desk.entries("keys").is_empty());
    }
}
