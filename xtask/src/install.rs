//! An installed `lattice` has neither the checkout's files nor, from packages, its profiles.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Context;

use crate::shell::{cargo, run, target_directory, workspace};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Git sees the last commit, and the packages see the working tree.
pub(crate) fn check() -> anyhow::Result<()> {
    let url = format!("file://{}", workspace().display());
    install_and_demo(["--locked", "--git", &url, "lattice-cli"]).context("from git")?;
    let unpacked = tempfile::tempdir()?;
    install_and_demo(unpack_packages(unpacked.path())?).context("from the packages")
}

/// Returns the arguments that install the command from `directory`.
fn unpack_packages(directory: &Path) -> anyhow::Result<Vec<String>> {
    let mut crates = Vec::new();
    for entry in fs::read_dir(workspace().join("crates"))? {
        crates.push(entry?.file_name().to_string_lossy().into_owned());
    }
    // In a used target directory, cargo verifies against the packages that it made there first.
    let target = directory.join("target");
    run(cargo(["package", "--workspace", "--allow-dirty", "--target-dir"]).arg(&target))?;

    let mut arguments = Vec::new();
    for name in crates {
        let archive = target.join(format!("package/{name}-{VERSION}.crate"));
        run(Command::new("tar").arg("-xzf").arg(archive).current_dir(directory))?;
        let path = directory.join(format!("{name}-{VERSION}"));
        arguments.push(match name.as_str() {
            "lattice-cli" => format!("--path={}", path.display()),
            _ => format!("--config=patch.crates-io.{name}.path={path:?}"),
        });
    }
    Ok(arguments)
}

fn install_and_demo(source: impl IntoIterator<Item: AsRef<OsStr>>) -> anyhow::Result<()> {
    let root = tempfile::tempdir()?;
    let mut install = cargo(["install", "--root"]);
    install.arg(root.path()).arg("--target-dir").arg(target_directory().join("install"));
    run(install.args(source).current_dir(root.path()))?;
    run(Command::new(root.path().join("bin/lattice")).arg("demo").current_dir(root.path()))
}
