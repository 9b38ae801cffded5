//! Parties on loopback, each with a directory and a process of its own.

use std::fs;
use std::process::{Command, Output};

use crate::desk::{Desk, Ended, NAMES, Process};
use crate::port::Port;

/// No test may pass by waiting for this.
pub(crate) const PARTY: &str = "--roster roster.toml --id me.id --timeout 600";

/// One party's directory, with the roster, its `list`, and no secret but its own.
pub(crate) struct Site {
    pub(crate) desk: Desk,
    pub(crate) port: Port,
}

pub(crate) fn sites<const N: usize>(lists: [impl AsRef<[u8]>; N]) -> [Site; N] {
    let sites = lists.map(|list| {
        let site = Site { desk: Desk::new(), port: Port::on_loopback() };
        site.desk.write("list", list);
        site
    });
    for (site, name) in sites.iter().zip(NAMES) {
        let address = site.port.address;
        let add = format!(
            "roster add roster.toml --name {name} --address {address} --public {name}.id.pub"
        );
        sites[0].desk.output(&add);
        fs::copy(site.desk.path(&format!("{name}.id")), site.desk.path("me.id")).unwrap();
        NAMES
            .iter()
            .for_each(|name| fs::remove_file(site.desk.path(&format!("{name}.id"))).unwrap());
    }
    sites[1..]
        .iter()
        .for_each(|site| site.desk.write("roster.toml", sites[0].desk.read("roster.toml")));
    sites
}

impl Site {
    pub(crate) fn start(&self, command: &str) -> Process {
        self.desk.start(&format!("union {command} {PARTY}"))
    }

    /// Runs a script in the site's directory, in which `$0` is the command under test.
    pub(crate) fn shell(&self, script: &str) -> Output {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_lattice")]).current_dir(self.desk.path(""));
        shell.env("XDG_STATE_HOME", self.desk.path("state")).output().unwrap()
    }
}

/// Runs one command at every site, and expects each to succeed.
#[track_caller]
pub(crate) fn all<const N: usize>(sites: &[Site; N], command: &str) -> [Ended; N] {
    sites.each_ref().map(|site| site.start(command)).map(|party| party.ends_with(0))
}

#[track_caller]
pub(crate) fn await_note(party: &mut Process, text: &str) {
    let mut seen = String::new();
    while !seen.contains(text) {
        let note = party.next_note();
        assert!(!note.is_empty(), "it ended without saying {text:?}: {seen}");
        seen += &note;
    }
}

/// Expects a failure that prints no result.
#[track_caller]
pub(crate) fn assert_fails(party: Process, status: i32, message: &str) {
    let Ended { result, notes } = party.ends_with(status);
    let error = notes.lines().last().unwrap();
    assert!(
        result.is_empty() && error.starts_with("error: ") && error.contains(message),
        "{result}{notes}"
    );
}

/// Runs one command at every site at once, and expects each to be refused.
#[track_caller]
pub(crate) fn all_fail<const N: usize>(sites: &[Site; N], command: &str, message: &str) {
    for party in sites.each_ref().map(|site| site.start(command)) {
        assert_fails(party, 2, message);
    }
}
