//! `cargo xtask test-slow`

use std::process::Command;

use anyhow::{Context, ensure};
use clap::ValueEnum;

use crate::services::SERVICES;
use crate::shell::{build, cargo, read, run};
use crate::{booth, constant_time, fresh_project, install, released};

/// Every test that needs outside data has this in its name.
const REAL_DATA: &str = "real_data";
const PROGRAMS: [&str; 7] = [
    "ct-probe",
    "lattice-benches",
    "lattice-cli",
    "lattice-examples",
    "lattice-fuzz",
    "lattice-samples",
    "xtask",
];

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum Check {
    /// The full-size tests that `cargo test` ignores
    Ignored,
    /// Published ballots and blocklists, from `LATTICE_BALLOT_DATA` and `LATTICE_BLOCKLIST_DATA`
    RealData,
    /// The largest keys on a 256 KiB stack, built without optimisation
    SmallStack,
    /// No division in the code that handles secrets, built for speed and for size
    Divisions,
    /// No branch or address that depends on a secret, under Valgrind
    Valgrind,
    /// The known answers on emulated CPUs without AVX-512 and without AVX2
    OldCpus,
    /// Each library's example, in a project that depends on that library alone
    FreshProject,
    /// The demo, installed from git and from the built packages
    Install,
    /// Every kind of file that the released commit stores, opened with today's code
    Released,
    /// The committed WebAssembly of the booth, compared with a new build
    Booth,
    /// The libraries, built for 64-bit Arm
    Aarch64,
}

pub(crate) fn run_all(chosen: &[Check]) -> anyhow::Result<()> {
    let checks = if chosen.is_empty() { Check::value_variants() } else { chosen };
    for &check in checks {
        eprintln!("\n== {check:?}");
        match check {
            Check::Ignored => run(ignored().args(["--skip", REAL_DATA, "--skip", SERVICES])),
            Check::RealData => run(ignored().arg(REAL_DATA)),
            Check::SmallStack => small_stack(),
            Check::Divisions => constant_time::divisions::check(),
            Check::Valgrind => constant_time::valgrind::check(),
            Check::OldCpus => old_cpus(),
            Check::FreshProject => fresh_project::check(),
            Check::Install => install::check(),
            Check::Released => released::check(),
            Check::Booth => booth::check(),
            Check::Aarch64 => aarch64(),
        }
        .with_context(|| format!("the check {check:?} failed"))?;
    }
    eprintln!("\nPassed: {checks:?}");
    Ok(())
}

pub(crate) fn ignored() -> Command {
    cargo(["test", "--workspace", "--tests", "--", "--ignored"])
}

/// A cargo command on every library, with all features and no optimisation.
fn on_libraries(subcommand: &str) -> Command {
    let mut command = cargo([subcommand, "--profile=unoptimised", "--workspace", "--all-features"]);
    command.args(PROGRAMS.iter().flat_map(|package| ["--exclude", package]));
    command
}

fn small_stack() -> anyhow::Result<()> {
    run(on_libraries("test").args(["--tests", "small_stack"]))
}

fn aarch64() -> anyhow::Result<()> {
    run(on_libraries("build").args(["--lib", "--target", "aarch64-unknown-linux-gnu"]))
}

fn old_cpus() -> anyhow::Result<()> {
    let lattice = build("lattice", "release", "")?;
    for (cpu, present, missing) in
        [("Nehalem", "portable", "avx2"), ("Haswell-v4,check=off", "avx2", "avx512")]
    {
        let emulated = |arguments: &[&str]| {
            let mut command = Command::new("qemu-x86_64");
            command.args(["-cpu", cpu]).arg(&lattice).args(arguments).env_remove("LATTICE_BACKEND");
            command
        };
        let info = read(&mut emulated(&["info", "--json"]))?;
        ensure!(info.contains(&format!("\"{present}\"")), "{cpu} should run {present}: {info}");
        let forced = emulated(&["info"]).env("LATTICE_BACKEND", missing).output()?;
        ensure!(forced.status.code() == Some(2), "{cpu} did not refuse {missing}: {forced:?}");
        run(&mut emulated(&["demo", "swoosh"]))?;

        let mut tests =
            cargo(["test", "--workspace", "--tests", "--", "golden", "known_answer", "vectors::"]);
        run(tests.env(
            "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER",
            format!("qemu-x86_64 -cpu {cpu}"),
        ))?;
    }
    Ok(())
}
