//! `cargo xtask fuzz`

use std::fs;
use std::process::{Command, Stdio};

use anyhow::Context;
use clap::ValueEnum;

use crate::shell::{cargo, run, target_directory, workspace};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Run only these [default: all]
    targets: Vec<Target>,
    /// How long each runs
    #[arg(long, default_value_t = 180)]
    seconds: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Target {
    /// BLT, PrefLib, CSV and JSON ballot files
    Ballots,
    /// Blocklists, hosts files and CSV columns
    Lists,
    /// Link greetings, board replies, record bodies and other private encodings
    Notices,
    /// The public encodings of keys, ciphertexts, signatures and states
    Stored,
    /// A damaged Swoosh key or proof, through the verifier
    Proofs,
    /// Ledgers and prepared union batches
    Ledgers,
    /// A damaged file of the ordered log
    Log,
    /// The audit of a damaged election
    Export,
    /// Rosters, stakes, descriptions, voter lists, ballots, receipts and bundles
    Commands,
    /// A damaged message in GKS23's key generation
    Keygen,
    /// A damaged message in GKS23's signing and blame
    Signing,
    /// A damaged message in Qelect's key generation or election
    Election,
    /// A damaged message in oblivious transfer
    Transfers,
    /// A damaged message in a set union
    Union,
    /// A damaged request to a board's server
    Board,
}

pub(crate) fn run_all(Arguments { targets, seconds }: &Arguments) -> anyhow::Result<()> {
    let mut build = cargo(["build", "--package", "lattice-fuzz"]);
    build.args(["--features", "targets,libfuzzer-sys/link_libfuzzer"]);
    run(build.env("RUSTC_WORKSPACE_WRAPPER", workspace().join("xtask/fuzz/instrument")))?;

    for &target in if targets.is_empty() { Target::value_variants() } else { targets } {
        let name = format!("{target:?}").to_lowercase();
        eprintln!("\n== {name}");
        let home = std::path::absolute(target_directory())?.join("fuzz").join(&name);
        let (corpus, scratch) = (home.join("corpus"), tempfile::tempdir()?);
        fs::create_dir_all(&corpus)?;

        let mut fuzzer = Command::new(target_directory().join("debug/lattice-fuzz"));
        fuzzer.env("LATTICE_FUZZ_TARGET", &name).env("TMPDIR", scratch.path());
        fuzzer.args(["-timeout=60", "-verbosity=0", "-print_final_stats=1", "-len_control=0"]);
        fuzzer.arg(format!("-max_total_time={seconds}"));
        fuzzer.arg(format!("-artifact_prefix={}/", home.display())).arg(corpus);
        match target {
            Target::Ballots => {
                fuzzer.arg(workspace().join("crates/ballot-files/tests/files/golden"))
            }
            Target::Commands => fuzzer.arg("-close_fd_mask=3"),
            _ => &mut fuzzer,
        };
        run(fuzzer.stdin(Stdio::null()))
            .with_context(|| format!("{name} found a fault; its input is in {}", home.display()))?;
    }
    Ok(())
}
