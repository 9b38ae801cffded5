//! `cargo xtask test-booth` and `bench-booth`: the booth in headless Chromium, on loopback only.

use std::process::Command;

use crate::shell::{build, run, workspace};

const FOLDER: &str = "crates/tripwire-booth/browser";

pub(crate) fn test() -> anyhow::Result<()> {
    let mut node = node()?;
    run(in_folder("npx").args(["--no-install", "tsc"]))?;
    // One file at a time, since each starts a browser and an election's processes.
    run(node.args(["--test", "--test-concurrency=1", "--test-reporter=spec"]))
}

pub(crate) fn bench() -> anyhow::Result<()> {
    run(node()?.arg("bench.js"))
}

/// With its packages, and the command that it drives.
fn node() -> anyhow::Result<Command> {
    run(in_folder("npm").args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]))?;
    let mut node = in_folder("node");
    node.env("LATTICE", build("lattice", "dev", "")?);
    Ok(node)
}

fn in_folder(program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(workspace().join(FOLDER));
    command
}
