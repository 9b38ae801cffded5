//! `lattice sign`

mod confirm;
mod create;
mod keygen;
mod network;
mod shares;
mod show;
mod verify;

use std::fs::File;
use std::io;
use std::path::Path;

use gks23::{Abort, Error, MessageDigest, PublicKey};
use lattice_store::{Access, ErrorKind, create_file, read_file};
use serde_json::{Value, json};

use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files;

/// Threshold signatures: any t of n parties sign, under a key made without a dealer
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lattice sign keygen --local -t 2 -n 3 --out keys
  lattice sign verify app.tar --public keys/public.key --signature app.sig")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a key, as one party of a roster or as all parties on this machine
    Keygen(keygen::Arguments),
    /// Record in a share that its key generation finished, so that it signs
    Confirm(confirm::Arguments),
    /// Sign a file, as one signer of a roster or with several shares on this machine
    Create(create::Arguments),
    /// Check a file's signature
    Verify(verify::Arguments),
    /// Describe a public key or a share, with the budget that the share has left
    Show(show::Arguments),
}

pub(crate) fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    match arguments.command {
        Command::Keygen(arguments) => keygen::run(arguments, console),
        Command::Confirm(arguments) => confirm::run(&arguments, console),
        Command::Create(arguments) => create::run(arguments, console),
        Command::Verify(arguments) => verify::run(&arguments, console),
        Command::Show(arguments) => show::run(&arguments, console),
    }?;
    Ok(Status::Success)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            // A ledger that showed no units was refused before the run.
            Error::Ledger(error) if matches!(error.kind(), ErrorKind::Exhausted) => {
                Self::input(format_args!(
                    "{error}, by signatures that the other signers remember or that another \
                     process has just made. Sign with other shares or make a new key"
                ))
            }
            Error::Ledger(error) => error.into(),
            Error::Misuse(_) | Error::Unconfirmed | Error::StaleRun => Self::input(error),
            Error::Aborted(Abort::Missing { ref parties, .. }) => {
                Self::system(&error).missing(parties.iter().copied())
            }
            _ => Self::check(&error).cheaters(error.culprits()),
        }
    }
}

/// Hashes a file of any size as a stream.
fn digest_of(path: &Path) -> Result<MessageDigest, Failure> {
    let digest = if files::is_standard_input(path) {
        MessageDigest::of_reader(io::stdin().lock())
    } else {
        File::open(path).and_then(MessageDigest::of_reader)
    };
    digest.map_err(|error| Failure::io(files::name(path), &error))
}

fn check_output(flag: &str, path: &Path) -> Result<(), Failure> {
    if files::is_standard_input(path) {
        return Err(Failure::input("- means standard input, and a name is needed here").about(flag));
    }
    Ok(())
}

/// Writes a new file, unless another party on this machine has just written the same bytes there.
fn publish(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    match create_file(path, bytes, Access::Public) {
        Err(error) if matches!(error.kind(), ErrorKind::Exists) => {
            let is_same = || read_file(path, bytes.len()).is_ok_and(|found| *found == bytes);
            if path.is_file() && is_same() { Ok(()) } else { Err(error.into()) }
        }
        written => Ok(written?),
    }
}

fn fingerprint(key: &PublicKey) -> String {
    hex::encode(key.fingerprint())
}

/// A key as lines of text, and as a JSON object.
fn describe(key: &PublicKey) -> (String, Value) {
    let (parameters, fingerprint) = (key.parameters(), fingerprint(key));
    let object = json!({
        "fingerprint": fingerprint,
        "threshold": parameters.threshold(),
        "parties": parameters.parties(),
        "budget": parameters.budget().name(),
        "ring": parameters.ring().name(),
    });
    (format!("parameters:  {parameters}\nfingerprint: {fingerprint}"), object)
}
