//! The program behind `cargo xtask compare`.

use std::io::Write;

use anyhow::{Context, ensure};
use clap::Parser;
use lattice_benches::compare::Group;
use lattice_core::Backend;

/// Times our operations and a peer's in turns, and prints both times.
#[derive(Parser)]
#[command(bin_name = "cargo xtask compare")]
struct Arguments {
    group: Group,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Exit with status 1 if a row misses its target
    #[arg(long)]
    check: bool,
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    Backend::from_env().context("LATTICE_BACKEND")?;
    eprintln!("{}\n", arguments.group.method());
    let mut missed = Vec::new();
    arguments.group.run(&mut |row| {
        if row.meets_target() == Some(false) {
            missed.push(row.case().to_owned());
        }
        let line =
            if arguments.json { serde_json::json!(row).to_string() } else { row.to_string() };
        // A reader such as `head` may have seen enough.
        if writeln!(std::io::stdout(), "{line}").is_err() {
            std::process::exit(1);
        }
    })?;
    ensure!(!arguments.check || missed.is_empty(), "targets missed: {}", missed.join(", "));
    Ok(())
}
