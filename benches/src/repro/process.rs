//! One party in a process of its own, so that the peak of memory is that party's alone.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, ensure};
use tempfile::TempDir;

use super::Report;
use super::units::{against, size};

pub(super) const MIB: usize = 1 << 20;
/// The most that one party of the largest group may hold.
const PARTY_LIMIT: usize = 512 * MIB;

/// The most bytes that this process has had resident, where the system tells.
pub(super) fn peak_memory() -> Option<usize> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<usize>().ok()? << 10)
}

/// One party's peak beside its limit.
pub(super) fn peak_against_limit(peak: Option<usize>) -> String {
    peak_against(peak, PARTY_LIMIT)
}

pub(super) fn peak_against(peak: Option<usize>, limit: usize) -> String {
    let print = |bytes: f64| format!("{:.0} MiB", bytes / MIB as f64);
    peak.map_or("unknown".to_owned(), |peak| against(peak as f64, limit as f64, print))
}

/// This program again, with one of its hidden commands.
pub(super) fn party(command: &str, scratch: &Path) -> anyhow::Result<Command> {
    let mut party = Command::new(env::current_exe().context("finding this program")?);
    party.arg(command).arg(scratch);
    Ok(party)
}

/// A directory for so many bytes of scratch files, which is removed when it is dropped.
pub(super) fn scratch(report: &Report, needed: u64) -> anyhow::Result<TempDir> {
    let (parent, name) = (report.directory(), report.directory().display());
    let free = lattice_store::available_space(parent)?;
    ensure!(
        needed <= free,
        "{name}: the scratch files need {}, but only {} is free; choose another --out",
        size(needed),
        size(free),
    );
    tempfile::tempdir_in(parent).with_context(|| name.to_string())
}
