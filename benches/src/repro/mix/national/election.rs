//! One whole election, from the first key to a stranger's audit.

use std::fs;
use std::path::Path;

use anyhow::ensure;
use serde_json::Value;

use super::cache::Sweeper;
use super::services::Services;
use super::site::{AUDITORS, Costs, SERVERS, Site};
use crate::repro::{Report, process};

pub(super) struct Run {
    pub(super) ballots: u32,
    pub(super) costs: Costs,
}

pub(super) fn run(
    lattice: &Path,
    services: &Services,
    ballots: u32,
    report: &Report,
) -> anyhow::Result<Run> {
    let say = |phase| eprintln!("{ballots} ballots: {phase}");
    let scratch = process::scratch(report, super::disk_bytes(ballots))?;
    let directory = scratch.path().canonicalize()?;
    let _sweeper =
        Sweeper::start([&services.directories[..], std::slice::from_ref(&directory)].concat());
    let mut site = Site::start(lattice, scratch, &services.storage(ballots)?)?;
    // Each party would have a disk of its own.
    let dismiss = |party: &str| fs::remove_dir_all(directory.join(party));

    say("setting up");
    site.open_vote(ballots)?;
    say("voting");
    let mut load = process::party("mix-voters", &directory)?;
    site.charge("voters", |url| {
        load.arg(url);
        load
    })?;
    say("closing");
    site.each(&AUDITORS, "follow URL")?;
    site.each(&AUDITORS[..1], "close URL")?;
    site.each(&AUDITORS, "gate URL")?;
    say("mixing");
    site.each(&AUDITORS, "shuffle URL")?;
    for server in SERVERS {
        site.each(&[server], "shuffle URL")?;
        dismiss(server)?;
    }
    say("auditing");
    site.each(&AUDITORS, "open URL")?;
    site.each(&AUDITORS, "release URL")?;
    site.each(&AUDITORS[..1], "result URL")?;
    site.each(&AUDITORS, "cosign URL")?;
    AUDITORS.into_iter().try_for_each(dismiss)?;
    say("verifying");
    site.run("status", "status URL")?;
    let verdict: Value =
        serde_json::from_str(&site.run("verifier", "verify URL --mirror verifier --json")?)?;
    let is_whole = verdict["verdict"] == "accept" && verdict["valid"] == ballots;
    ensure!(is_whole, "an honest election was not accepted in full: {verdict}");
    Ok(Run { ballots, costs: site.finish()? })
}
