//! What a voter and `status` download, on a roll and on a hundredth of it.

use std::fs;
use std::path::Path;

use anyhow::Context;

use super::site::{CANDIDATES, Costs, Site};
use crate::repro::process::peak_against_limit;
use crate::repro::units::{against, size};
use crate::repro::{Report, process};

const MOST_VOTER_BYTES: f64 = 2e6;
const MOST_STATUS_BYTES: f64 = 200e3;
/// The wires, on the board, the mirror and their auditors' disks, and the roll.
const DISK_BYTES_A_VOTER: u64 = 11_000;

pub(super) fn run(lattice: &Path, roll: u32, report: &Report) -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for voters in [roll / 100, roll] {
        let costs = measure(lattice, voters, report)?;
        let (voter, status) = (costs["voter"].traffic, costs["status"].traffic);
        let greatest = costs.iter().max_by_key(|(_, cost)| cost.usage.peak_bytes);
        let (party, cost) = greatest.context("nobody has run")?;
        let beside = |bytes: u64, most| against(bytes as f64, most, |it| size(it as u64));
        rows.push(vec![
            voters.to_string(),
            beside(voter.down, MOST_VOTER_BYTES),
            size(voter.up),
            beside(status.down, MOST_STATUS_BYTES),
            format!("{} and {}", voter.down, status.down),
            format!("{party}: {}", peak_against_limit(Some(cost.usage.peak_bytes as usize))),
        ]);
    }
    report.table(
        "A voter and `status`, by the size of the roll",
        &[
            "Roll",
            "`vote`: down",
            "`vote`: up",
            "`status`: down",
            "Both downloads in bytes",
            "Most memory so far",
        ],
        &rows,
        "Each is one command with nothing saved, just after the vote has opened, and HTTP's own \
         bytes count. The board is on SQLite, with one mirror.",
    );
    Ok(())
}

fn measure(lattice: &Path, voters: u32, report: &Report) -> anyhow::Result<Costs> {
    eprintln!("A roll of {voters}");
    let scratch = process::scratch(report, u64::from(voters) * DISK_BYTES_A_VOTER)?;
    let mut site = Site::start(lattice, scratch, &[])?;
    site.open_vote(voters)?;
    let table = fs::read_to_string(site.path().join("credentials.csv"))?;
    fs::write(site.path().join("credential"), table.lines().nth(1).context("no credential")?)?;
    fs::write(site.path().join("choice"), CANDIDATES[0])?;
    site.run("voter", "vote URL credential choice --state voter")?;
    site.run("status", "status URL")?;
    site.finish()
}
