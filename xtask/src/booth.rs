//! `cargo xtask booth`: the booth's WebAssembly, which is committed so that nobody else needs to build it.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, ensure};

use crate::shell::{cargo, read, run, target_directory, workspace};

/// Each compiler gives other bytes, and so does each kind of host.
const COMPILER: [&str; 2] = ["release: 1.95.0", "host: x86_64-unknown-linux-gnu"];
const TARGET: &str = "wasm32-unknown-unknown";
const COMMITTED: &str = "crates/tripwire-booth/page/booth.wasm";

pub(crate) fn write() -> anyhow::Result<()> {
    let module = build()?;
    eprintln!("{COMMITTED} has {} bytes.", module.len());
    Ok(fs::write(workspace().join(COMMITTED), module)?)
}

pub(crate) fn check() -> anyhow::Result<()> {
    let is_same = build()? == fs::read(workspace().join(COMMITTED))?;
    ensure!(is_same, "{COMMITTED} is not what this source gives; run `cargo xtask booth`");
    Ok(())
}

fn build() -> anyhow::Result<Vec<u8>> {
    let version = read(Command::new("rustc").arg("-vV"))?;
    let is_pinned = COMPILER.iter().all(|line| version.lines().any(|it| it == *line));
    ensure!(is_pinned, "the booth is built by the compiler with {COMPILER:?}, and not:\n{version}");

    // Messages of panics hold paths, which must not be this machine's.
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo"))).context("no CARGO_HOME")?;
    let mut flags = vec!["--cfg".to_owned(), r#"getrandom_backend="custom""#.to_owned()];
    let mut remap = |from: PathBuf, to: &str| {
        flags.push(format!("--remap-path-prefix={}={to}", from.display()));
    };
    remap(workspace().to_owned(), "");
    for registry in fs::read_dir(home.join("registry/src"))? {
        remap(registry?.path(), "crates.io");
    }
    // With the standard library's source installed, its paths would be the local ones.
    let commit = version.lines().find_map(|it| it.strip_prefix("commit-hash: ")).unwrap_or("");
    let sysroot = PathBuf::from(read(Command::new("rustc").args(["--print", "sysroot"]))?.trim());
    remap(sysroot.join("lib/rustlib/src/rust"), &format!("/rustc/{commit}"));

    let mut command = cargo(["rustc", "--locked", "--package=tripwire-booth", "--profile=booth"]);
    command.args(["--target", TARGET, "--crate-type=cdylib"]);
    run(command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))
        .with_context(|| format!("it needs `rustup target add {TARGET}`"))?;
    Ok(fs::read(target_directory().join(TARGET).join("booth/tripwire_booth.wasm"))?)
}
