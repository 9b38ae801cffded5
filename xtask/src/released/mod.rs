//! What the released code stored, today's code opens.
//!
//! The release is built from git. It makes every kind of file, and today's code carries on with them.

mod election;
mod kinds;
mod parties;
mod site;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;

use self::site::Site;
use crate::shell::{build, cargo, run, target_directory, workspace};

const RELEASE: &str = "fe3d4c6";
const SAMPLES: &str = "lattice-samples";

pub(crate) fn check() -> anyhow::Result<()> {
    let source = unpack().with_context(|| format!("this needs a clone that has {RELEASE}"))?;
    let programs = build_release(&source)?;
    let scratch = tempfile::tempdir()?;
    let site = Site::new(scratch.path(), programs.join("lattice"), build("lattice", "dev", "")?);

    let samples = site.folder("samples")?;
    for (program, mode) in [(programs.join(SAMPLES), "write"), (build(SAMPLES, "dev", "")?, "open")]
    {
        run(Command::new(program).arg(mode).arg(samples.path("")).current_dir(&source))?;
        if mode == "write" {
            samples.note_kinds()?;
        }
    }
    parties::check(&site.folder("parties")?)?;
    election::check(&site)?;
    kinds::require_all(&source, &site.kinds())
}

/// The files keep their commit's time, so a second run builds nothing again.
fn unpack() -> anyhow::Result<PathBuf> {
    let source = target_directory().join("released").join(RELEASE);
    let archive = source.with_extension("tar");
    fs::create_dir_all(&source)?;
    run(Command::new("git")
        .args(["archive", RELEASE, "-o"])
        .arg(&archive)
        .current_dir(workspace()))?;
    run(Command::new("tar").arg("-xf").arg(&archive).current_dir(&source))?;
    Ok(source)
}

/// Returns the directory of its programs.
fn build_release(source: &Path) -> anyhow::Result<PathBuf> {
    // The release's examples already depend on every library.
    let example = source.join(format!("examples/src/bin/{SAMPLES}.rs"));
    fs::copy(workspace().join("xtask/samples/src/main.rs"), example)?;
    let target = source.with_file_name("target");
    let mut command = cargo(["build", "--locked", "--bin", "lattice", "--bin", SAMPLES]);
    run(command.arg("--target-dir").arg(&target).current_dir(source))?;
    Ok(target.join("debug"))
}
