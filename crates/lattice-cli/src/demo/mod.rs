//! `lattice demo`

mod booth;
mod elect;
mod mix;
mod sign;
mod swoosh;
mod union;

use std::time::{Duration, Instant};

use clap::ValueEnum;
use lattice_core::Backend;
use serde::Serialize;
use serde_json::json;

use crate::console::Console;
use crate::failure::{Failure, Status};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  lattice demo\n  lattice demo mix --json\n  lattice demo booth"
)]
pub(crate) struct Arguments {
    /// The protocol to run [default: all but booth]
    protocol: Option<Protocol>,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Protocol {
    /// Non-interactive key exchange
    Swoosh,
    /// An election through the verifiable mix net
    Mix,
    /// A threshold signature under a key made without a dealer
    Sign,
    /// Secret leader elections under a threshold key
    Elect,
    /// Private set union of three blocklists
    Union,
    /// An election that you vote in, from a browser on this machine
    Booth,
}

pub(crate) fn run(arguments: &Arguments, console: &Console) -> Result<Status, Failure> {
    let chosen =
        arguments.protocol.as_ref().map_or(Protocol::value_variants(), std::slice::from_ref);
    let mut demos = Vec::new();
    for &protocol in chosen {
        let mut demo = Demo { console, protocol, steps: Vec::new() };
        match protocol {
            Protocol::Swoosh => swoosh::run(&mut demo)?,
            Protocol::Mix => mix::run(&mut demo)?,
            Protocol::Sign => sign::run(&mut demo)?,
            Protocol::Elect => elect::run(&mut demo)?,
            Protocol::Union => union::run(&mut demo)?,
            // It waits for a person.
            Protocol::Booth if arguments.protocol.is_none() => continue,
            Protocol::Booth => return booth::run(console),
        }
        demo.say("")?;
        demos.push(demo);
    }
    let backend = Backend::active().name();
    console.result(
        format_args!("Every check passed, on the {backend} back end."),
        &json!({ "ok": true, "backend": backend, "demos": demos }),
    )?;
    Ok(Status::Success)
}

/// Narrates one protocol's demonstration as it runs, and keeps its times for `--json`.
#[derive(Serialize)]
struct Demo<'a> {
    #[serde(skip)]
    console: &'a Console,
    protocol: Protocol,
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    name: String,
    seconds: f64,
}

impl Demo<'_> {
    /// Prints a line, unless the result is to be JSON.
    fn say(&self, line: &str) -> Result<(), Failure> {
        if self.console.wants_json() { Ok(()) } else { self.console.result(line, &()) }
    }

    /// Runs and times one step.
    fn step<T>(
        &mut self,
        name: &str,
        work: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let start = Instant::now();
        let value = work()?;
        self.record(name, start.elapsed())?;
        Ok(value)
    }

    /// Reports a step that was timed elsewhere.
    fn record(&mut self, name: &str, time: Duration) -> Result<(), Failure> {
        self.steps.push(Step { name: name.to_owned(), seconds: time.as_secs_f64() });
        self.say(&format!("  {name:<60}{time:>10.1?}"))
    }

    /// Ends the demonstration with exit status 1 unless the claim holds.
    fn check(&self, claim: &str, holds: bool) -> Result<(), Failure> {
        if !holds {
            return Err(Failure::check(format_args!("this check failed: {claim}")));
        }
        self.say(&format!("  ok: {claim}"))
    }
}
