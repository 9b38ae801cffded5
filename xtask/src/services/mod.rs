//! `cargo xtask with-services` and `test-services`: PostgreSQL and an S3 store, on loopback only.

mod daemon;
mod postgres;
mod seaweed;

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Context;

use crate::shell::{run, workspace};
use crate::slow::ignored;

/// Every test that needs the services has this in its name.
pub(crate) const SERVICES: &str = "services";
const LOOPBACK: &str = "127.0.0.1";
const INSTALLED: &str = "target/ci-tools/services";

pub(crate) fn test() -> anyhow::Result<()> {
    run_with(ignored().arg(SERVICES))
}

pub(crate) fn with(words: &[OsString]) -> anyhow::Result<()> {
    let (program, arguments) = words.split_first().context("no command is given")?;
    let mut command = Command::new(program);
    crate::shell::forget_package(&mut command);
    run_with(command.args(arguments))
}

fn run_with(command: &mut Command) -> anyhow::Result<()> {
    let (postgres, database) = postgres::start().context("PostgreSQL did not start")?;
    let (seaweed, files) = seaweed::start().context("SeaweedFS did not start")?;
    // The user's own settings could send the tests to a real bucket.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("AWS_")) {
            command.env_remove(name);
        }
    }
    let directories = env::join_paths([postgres.data.path(), seaweed.data.path()])?;
    command.env("LATTICE_TEST_DIRECTORIES", directories);
    run(command.env("LATTICE_TEST_DATABASE", database).envs(files))
}

/// The folder that holds all of these programs.
fn folder_of(programs: &[&str]) -> anyhow::Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let listed = env::split_paths(&path).filter(|folder| folder.is_absolute());
    let mut folders = listed.chain([workspace().join(INSTALLED).join("bin")]);
    folders.find(|folder| programs.iter().all(|name| folder.join(name).is_file())).with_context(
        || {
            format!(
                "{} must be on PATH; or run `micromamba create -p {INSTALLED} -c conda-forge \
             postgresql seaweedfs` in the workspace",
                programs.join(" and ")
            )
        },
    )
}

/// All are held until the last is found, so that no two are the same.
fn free_ports<const N: usize>() -> anyhow::Result<[u16; N]> {
    let (mut ports, mut held) = ([0; N], Vec::new());
    for port in &mut ports {
        let listener = TcpListener::bind((LOOPBACK, 0))?;
        *port = listener.local_addr()?.port();
        held.push(listener);
    }
    Ok(ports)
}

fn password() -> anyhow::Result<String> {
    let mut bytes = [0; 16];
    File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
