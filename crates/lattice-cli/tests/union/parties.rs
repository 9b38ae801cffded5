//! Parties on loopback, each with a directory and a process of its own.

use lattice_net::{Identity, Message};

use crate::harness::*;

pub(crate) const PARTY: &str = "--roster r.toml --id me.id --timeout 600";

/// Each party's directory, with the roster, its `list`, and no secret but its own.
pub(crate) fn sites<const N: usize>(lists: [impl AsRef<[u8]>; N]) -> [Scratch; N] {
    sites_of(std::array::from_fn(|at| (NAMES[at], identity(NAMES[at]))), lists)
}

pub(crate) fn sites_of<const N: usize>(
    parties: [(&str, Identity); N],
    lists: [impl AsRef<[u8]>; N],
) -> [Scratch; N] {
    let template = format!("union {{}} {PARTY}");
    let mut sites = lists.map(|list| Scratch::with_template(&template).with("list", list));
    sites[0].write_roster(&parties);
    for (site, (_, identity)) in sites.iter().zip(parties) {
        site.write("r.toml", sites[0].read("r.toml"));
        site.write("me.id", identity.to_bytes());
    }
    sites
}

/// Runs one command at every site, and expects each to succeed.
#[track_caller]
pub(crate) fn all<const N: usize>(sites: &[Scratch; N], command: &str) -> [Output; N] {
    sites.each_ref().map(|site| site.start(command)).map(|party| party.ends_with(0))
}

/// Expects a failure that prints no result.
#[track_caller]
pub(crate) fn assert_fails(party: Process, status: i32, message: &str) {
    let Output { stdout, stderr, .. } = party.ends_with(status);
    let error = stderr.lines().last().unwrap();
    assert!(
        stdout.is_empty() && error.starts_with("error: ") && error.contains(message),
        "{stdout}{stderr}"
    );
}

/// Runs one command at every site at once, and expects each to be refused.
#[track_caller]
pub(crate) fn all_fail<const N: usize>(sites: &[Scratch; N], command: &str, message: &str) {
    for party in sites.each_ref().map(|site| site.start(command)) {
        assert_fails(party, 2, message);
    }
}
