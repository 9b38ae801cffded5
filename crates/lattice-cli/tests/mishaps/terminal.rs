//! What a command does only at a terminal.

use std::io::{Read, Write};

use pty_process::blocking::{Command, open};

use crate::harness::*;

/// Runs a command at a terminal where `typed` is waiting, and gives its status and the screen.
fn at_terminal(dir: &Scratch, line: &str, typed: &str) -> (Option<i32>, String) {
    let (mut terminal, line_end) = open().unwrap();
    terminal.write_all(typed.as_bytes()).unwrap();
    let command = Command::new(LATTICE).args(line.split(' '));
    let mut child = command.current_dir(dir.path("")).spawn(line_end).unwrap();
    let mut screen = Vec::new();
    // Linux ends a terminal's output with an error.
    let _ = terminal.read_to_end(&mut screen);
    (child.wait().unwrap().code(), String::from_utf8(screen).unwrap())
}

#[test]
fn an_empty_typed_passphrase_is_refused_before_anyone_is_called() {
    let dir = Scratch::new().with_roster(&NAMES[..2]);
    let keygen = "sign keygen -t 2 --out keys --roster r.toml --id alice.id --timeout 0.2";
    let (status, screen) = at_terminal(&dir, &format!("{keygen} --passphrase"), "\n\n");
    assert!(screen.contains("the passphrase is empty") && !screen.contains("waits on"), "{screen}");
    assert_eq!(status, Some(2));
}

#[test]
fn a_union_of_bytes_cannot_steer_a_terminal() {
    let dir = Scratch::new();
    dir.write("list", b"\x1b]0;title\x07\n");
    let (status, screen) = at_terminal(&dir, "union local list list --type bytes", "");
    assert!(screen.contains("$HEX[1b5d303b7469746c6507]\r\n") && !screen.contains("title"));
    assert_eq!(status, Some(0));
}
