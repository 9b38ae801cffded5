//! `lattice mix`

mod audit_ballot;
mod booth;
pub(crate) mod count;
mod export;
pub(crate) mod figures;
mod follow;
mod input;
pub(crate) mod link;
mod local;
mod observer;
mod official;
mod opened;
mod plan;
mod report;
mod show;
mod status;
pub(crate) mod style;
mod tally;
mod transfer;
mod verdict;
mod verify;
mod vote;

use std::fmt::Display;

use clap::Subcommand;
use lattice_wire::now;
use serde::Serialize;
use serde_json::json;
use tripwire_mixnet::audit::Waiting;
use tripwire_mixnet::{Error, Misuse, ParamsError, Progress};

pub(crate) use self::official::attend;
use crate::console::Console;
use crate::failure::{Failure, Status};

/// Run and audit elections through the verifiable trip-wire mix net
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lattice mix local ballots.blt --out election
  lattice mix verify election
  lattice mix count election

With separate officials, start `lattice board serve` and have each run `lattice mix init` and then
`lattice mix attend`. `lattice mix status URL` says who is awaited.")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Local(local::Arguments),
    Status(status::Arguments),
    Verify(verify::Arguments),
    Count(count::Arguments),
    Export(export::Arguments),
    Plan(plan::Arguments),
    Show(show::Arguments),
    Booth(booth::Arguments),
    Vote(vote::Arguments),
    AuditBallot(audit_ballot::Arguments),
    CheckReceipt(follow::CheckReceipt),
    Trace(follow::Trace),
    #[command(flatten)]
    Official(official::Command),
    Fetch(transfer::Fetch),
    Post(transfer::Post),
}

pub(crate) fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    let done = |()| Status::Success;
    match arguments.command {
        Command::Local(arguments) => local::run(&arguments, console),
        Command::Verify(arguments) => verify::run(&arguments, console),
        Command::Count(arguments) => count::run(&arguments, console),
        Command::Export(arguments) => export::run(&arguments, console),
        Command::Plan(arguments) => plan::run(&arguments, console).map(done),
        Command::Status(arguments) => status::run(&arguments, console),
        Command::Show(arguments) => show::run(&arguments, console).map(done),
        Command::Vote(arguments) => vote::run(&arguments, console).map(done),
        Command::Booth(arguments) => booth::run(&arguments, console).map(done),
        Command::AuditBallot(arguments) => audit_ballot::run(&arguments, console).map(done),
        Command::CheckReceipt(arguments) => follow::check_receipt(&arguments, console),
        Command::Trace(arguments) => follow::trace(&arguments, console),
        Command::Official(command) => official::run(&command, console).map(done),
        Command::Fetch(arguments) => transfer::fetch(&arguments, console).map(done),
        Command::Post(arguments) => transfer::post(&arguments, console).map(done),
    }
}

/// Shows the tasks of `work` on one bar, which is gone when this returns.
pub(crate) fn with_progress<T>(console: &Console, work: impl FnOnce(&Progress) -> T) -> T {
    let bar = console.progress("", 0);
    let shown = bar.clone();
    let result = work(&Progress::new(move |task, done, total| {
        shown.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        shown.set_message(format!("{task:44}"));
    }));
    bar.finish_and_clear();
    result
}

/// Prints a result. If it ends the command with a `failure`, its JSON form has that one's members.
fn conclude(
    console: &Console,
    text: impl Display,
    json: &impl Serialize,
    failure: Option<&Failure>,
) -> Result<Status, Failure> {
    #[derive(Serialize)]
    struct Joined<A, B> {
        #[serde(flatten)]
        result: A,
        #[serde(flatten)]
        failure: Option<B>,
    }
    console.result(text, &Joined { result: json, failure: failure.map(Failure::to_json) })?;
    Ok(failure.map_or(Status::Success, Failure::status))
}

/// It lists the officials who are awaited, which after an abort nobody is.
fn unfinished(waiting: &Waiting) -> Failure {
    let mut missing = Vec::new();
    for awaited in waiting.awaited.iter().filter(|_| waiting.aborted.is_empty()) {
        if !missing.contains(&awaited.party) {
            missing.push(awaited.party);
        }
    }
    Failure::new(Status::Unfinished, waiting).with("missing", json!(missing))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Storage(error) => error.into(),
            Error::Invalid(Misuse::PostToExport(_)) => Self::input(format_args!(
                "{error}; add --out FILE, or give a URL that begins with http://"
            )),
            Error::Invalid(Misuse::NoKeyring(_)) => Self::input(format_args!(
                "{error}; `lattice mix init` makes one, and `lattice mix restore` brings back a lost one"
            )),
            Error::Invalid(Misuse::OtherRoll) => {
                Self::input(format_args!("{error} (`lattice mix manifest --again`)"))
            }
            Error::Invalid(_) => Self::input(error),
            Error::Network(_) => Self::system(error),
            Error::NotReady(waiting) => unfinished(&waiting),
            _ => Self::check(error),
        }
    }
}

impl From<ParamsError> for Failure {
    fn from(error: ParamsError) -> Self {
        Self::input(error)
    }
}

impl From<ballot_files::Error> for Failure {
    fn from(error: ballot_files::Error) -> Self {
        use ballot_files::ErrorKind;
        match error.kind() {
            ErrorKind::Io(kind) => Self::new(Status::of_io(kind), error),
            ErrorKind::RepeatedCandidate => Self::input(format_args!(
                "{error} (--keep-first-of-repeats keeps the best rank instead)"
            )),
            _ => Self::input(error),
        }
    }
}
