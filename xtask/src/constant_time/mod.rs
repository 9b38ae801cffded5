//! Looks for secret-dependent instructions in the compiled probe, and must find the planted ones.

pub(crate) mod divisions;
pub(crate) mod valgrind;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use anyhow::ensure;

use crate::shell::{build, run};

const PLANTED: &str = "ct_probe::planted_leak";

pub(crate) fn check_all() -> anyhow::Result<()> {
    divisions::check()?;
    valgrind::check()?;
    // Unlike Valgrind, the clock sees the AVX-512 kernels too.
    run(&mut Command::new(build("sampler-timing", "release", "")?))
}

fn build_probe(profile: &str) -> anyhow::Result<PathBuf> {
    build("ct-probe", profile, "ct-probe/checkout")
}

fn is_ours(function: &str) -> bool {
    const CRATES: [&str; 9] = [
        "ct_probe::",
        "gks23::",
        "lattice_core::",
        "lattice_proof::",
        "mpsu::",
        "oblivious_transfer::",
        "qelect::",
        "swoosh::",
        "tripwire_mixnet::",
    ];
    CRATES.iter().any(|name| function.contains(name))
}

fn judge(subject: &str, mut found: BTreeSet<String>, excused: &[&str]) -> anyhow::Result<()> {
    ensure!(found.remove(PLANTED), "{subject}: the planted leak went unseen, among {found:#?}");
    found.retain(|function| !excused.contains(&function.as_str()));
    ensure!(found.is_empty(), "{subject}: {found:#?}");
    eprintln!("{subject}: only the planted one");
    Ok(())
}
