//! `cargo xtask`: the project's measurements, and the tests that are too long for CI.

mod booth;
mod browser;
mod constant_time;
mod fresh_project;
mod fuzz;
mod install;
mod layers;
mod released;
mod services;
mod shell;
mod slow;

use std::env;
use std::ffi::OsString;

use clap::Parser;

use crate::shell::{cargo, run};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Time our operations and a peer's in turns
    #[command(disable_help_flag = true)]
    Compare(Forwarded),
    /// Rebuild a source's tables and plots
    #[command(disable_help_flag = true)]
    Repro(Forwarded),
    /// Check that no secret steers a branch, an address, a division or a sampler's time
    Ct,
    /// Rebuild the WebAssembly inside the voting booth
    Booth,
    /// Print how each crate's modules stack, and check that none imports one above it
    Layers,
    /// Feed the decoders and file readers with libFuzzer, which needs a C++ compiler
    Fuzz(fuzz::Arguments),
    /// Drive the voting booth in Chromium, which needs Node.js
    TestBooth,
    /// Measure the booth's size and speed there
    BenchBooth,
    /// Run `test-booth`, and the tests that need PostgreSQL and an S3 store, which it starts
    TestServices,
    /// Run a command while those two servers are up, with the variables that lead to them
    WithServices {
        /// The program and its arguments, after `--`
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    /// Run the tests that are too long for CI, or need Valgrind, objdump or QEMU
    TestSlow {
        /// Run only these [default: all]
        checks: Vec<slow::Check>,
    },
}

#[derive(clap::Args)]
struct Forwarded {
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Compare(forwarded) => measure("compare", forwarded),
        Task::Repro(forwarded) => measure("repro", forwarded),
        Task::Ct => constant_time::check_all(),
        Task::Booth => booth::write(),
        Task::Layers => layers::check(),
        Task::Fuzz(arguments) => fuzz::run_all(&arguments),
        Task::TestBooth => browser::test(),
        Task::BenchBooth => browser::bench(),
        Task::TestServices => services::test().and_then(|()| browser::test()),
        Task::WithServices { command } => services::with(&command),
        Task::TestSlow { checks } => slow::run_all(&checks),
    }
}

fn measure(program: &str, forwarded: Forwarded) -> anyhow::Result<()> {
    if forwarded.arguments.iter().any(|word| word == "--national") {
        shell::build("lattice", "release", "lattice-cli/large")?;
    }
    let mut command = cargo(["run", "--release", "--package", "lattice-benches", "--bin", program]);
    // The peer looks at the CPU by itself, so it is held back only when we are.
    let cap = env::var("LATTICE_BACKEND").unwrap_or_default().trim().to_lowercase();
    if matches!(cap.as_str(), "" | "avx512") {
        command.args(["--features", "peer-avx512"]);
    }
    run(command.arg("--").args(forwarded.arguments))
}
