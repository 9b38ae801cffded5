//! Valgrind reports each branch and address that depends on memory marked as undefined.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, ensure};

use super::{build_probe, is_ours, judge};
use crate::shell::{not_installed, read};

/// Functions that branch on a value which derives from a secret but is published, or which
/// is independent of every secret that is kept.
const MAY_BRANCH: [&str; 6] = [
    "lattice_core::secret::declassify",
    "lattice_core::sample::gaussian::keep_accepted",
    "oblivious_transfer::base::Chooser::key",
    "qelect::dkg::sealed::OpeningKey::expanded",
    "qelect::dkg::sealed::decrypt",
    PARSER,
];

/// It answers for the parsers that judge a decrypted share.
const PARSER: &str = "qelect::dkg::sealed::Route::parse";

/// Valgrind hides AVX-512, so that back end is not covered.
pub(crate) fn check() -> anyhow::Result<()> {
    let probe = build_probe("release")?;
    let check_on = |backend| {
        let found = leaking_functions(&probe, backend)?;
        judge(&format!("secret branches on {backend}"), found, &MAY_BRANCH)
    };
    thread::scope(|scope| {
        let portable = scope.spawn(|| check_on("portable"));
        check_on("avx2").and(portable.join().expect("the check does not panic"))
    })
}

fn leaking_functions(probe: &Path, backend: &str) -> anyhow::Result<BTreeSet<String>> {
    let scratch = tempfile::tempdir()?;
    let (log, marked) = (scratch.path().join("log"), scratch.path().join("marked"));
    let mut command = Command::new("valgrind");
    command
        .args(["--quiet", "--vgdb=yes", "--error-limit=no", "--num-callers=64"])
        .arg(format!("--log-file={}", log.display()));
    command.arg(probe).arg(&marked).env("LATTICE_BACKEND", backend).stdout(Stdio::piped());
    let mut child = command.spawn().with_context(|| not_installed(&command))?;

    let answer = |request: String, pid: u32| {
        let mut vgdb = Command::new("vgdb");
        vgdb.args([&format!("--pid={pid}"), "--max-invoke-ms=0", "make_memory"]);
        read(vgdb.args(request.split(' ')))?;
        anyhow::Ok(fs::write(&marked, "")?)
    };
    for request in BufReader::new(child.stdout.take().expect("it is piped")).lines() {
        answer(request?, child.id()).inspect_err(|_| drop(child.kill()))?;
    }
    ensure!(child.wait()?.success(), "the probe failed: {}", fs::read_to_string(&log)?);

    Ok(culprits(&fs::read_to_string(&log)?))
}

/// Each report is a stack, and its first frame of ours answers for it. A report with no such frame
/// stands for itself, so that it fails the check.
fn culprits(log: &str) -> BTreeSet<String> {
    let culprit = |report: &[&str]| {
        let mut frames = report.iter().filter_map(|line| Some(line.split_once(": ")?.1));
        let parser = frames.clone().find(|frame| frame.starts_with(PARSER));
        let ours = parser.or_else(|| frames.find(|frame| is_ours(frame)));
        let function = ours.map(|frame| frame.rsplit_once(" (").map_or(frame, |(name, _)| name));
        function.map_or_else(|| report.join("\n"), str::to_owned)
    };
    // Every line begins with `==PID== `, and one with nothing more ends a report.
    let lines: Vec<&str> = log.lines().collect();
    let reports = lines.split(|line| line.ends_with("== "));
    reports.filter(|report| !report.is_empty()).map(culprit).collect()
}

#[test]
fn no_report_is_dropped() {
    let report = |caller: &str| {
        format!(
            "==7== Conditional jump or move depends on uninitialised value(s)\n\
             ==7==    at 0x1: bcmp (vg_replace_strmem.c:1)\n\
             ==7==    by 0x2: {caller} (in probe)\n\
             ==7== \n"
        )
    };
    let found = culprits(&(report("swoosh::derive") + &report("rayon::join")));
    assert!(found.len() == 2 && found.contains("swoosh::derive"), "{found:?}");
    assert!(found.iter().any(|culprit| culprit.contains("rayon::join")));
    assert!(culprits("==7== \n==7== \n").is_empty());
}
