//! What a command does only at a terminal.

use std::io::{Read, Write};

use pty_process::blocking::{Command, open};

use crate::port::Port;
use crate::site::Site;

/// Runs a command at a terminal where `typed` is waiting, and gives its status and the screen.
fn at_terminal(site: &Site, line: &str, typed: &str) -> (Option<i32>, String) {
    let (mut terminal, line_end) = open().unwrap();
    terminal.write_all(typed.as_bytes()).unwrap();
    let command = Command::new(env!("CARGO_BIN_EXE_lattice")).args(line.split(' '));
    let mut child = command.current_dir(site.path("")).spawn(line_end).unwrap();
    let mut screen = Vec::new();
    // Linux ends a terminal's output with an error.
    let _ = terminal.read_to_end(&mut screen);
    (child.wait().unwrap().code(), String::from_utf8(screen).unwrap())
}

#[test]
fn an_empty_typed_passphrase_is_refused_before_anyone_is_called() {
    let ports = [Port::on_loopback(), Port::on_loopback()];
    let site = Site::new().with_roster(&ports);
    let keygen = "sign keygen -t 2 --out keys --roster r.toml --id alice.id --timeout 0.2";
    let (status, screen) = at_terminal(&site, &format!("{keygen} --passphrase"), "\n\n");
    assert!(screen.contains("the passphrase is empty") && !screen.contains("waits on"), "{screen}");
    assert_eq!(status, Some(2));
}

#[test]
fn a_union_of_bytes_cannot_steer_a_terminal() {
    let site = Site::new();
    site.write("list", b"\x1b]0;title\x07\n");
    let (status, screen) = at_terminal(&site, "union local list list --type bytes", "");
    assert!(screen.contains("$HEX[1b5d303b7469746c6507]\r\n") && !screen.contains("title"));
    assert_eq!(status, Some(0));
}
