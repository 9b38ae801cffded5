//! `lattice mix init` and `lattice mix check-key`, and the passphrase of a state directory.

use std::path::{Path, PathBuf};

use lattice_store::ErrorKind;
use safe_text::printable;
use serde_json::json;
use tripwire_mixnet::net::{Location, OfficialDir};
use tripwire_mixnet::{Error, Misuse, Role};

use crate::console::Console;
use crate::failure::Failure;
use crate::files::{self, Passphrase, Protection};
use crate::mix::with_progress;

/// Where an official keeps its secrets.
#[derive(clap::Args)]
pub(in crate::mix) struct StateArgs {
    /// Your state directory, from `lattice mix init`
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    /// Read the passphrase of your secrets from FILE, instead of asking (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

impl StateArgs {
    fn given(&self) -> Result<Option<Passphrase>, Failure> {
        self.passphrase_file.as_deref().map(files::read_passphrase).transpose()
    }

    pub(super) fn open(&self) -> Result<OfficialDir, Failure> {
        Ok(unlocking(self.given()?, |passphrase| OfficialDir::open(&self.state, passphrase))??)
    }

    /// The same for an official who must have joined an election.
    pub(super) fn resume(&self) -> Result<OfficialDir, Failure> {
        let official = self.open()?;
        let Err(error) = official.manifest() else { return Ok(official) };
        let first = match official.role() {
            Role::Administrator => "manifest",
            Role::Authority => "roll",
            _ => "keys",
        };
        Err(Failure::input(format_args!("{error}; begin with `lattice mix {first}`")))
    }

    /// Names the file that an official's first step is refused for.
    pub(super) fn refusal(&self, error: Error, description: &Path) -> Failure {
        match error {
            Error::Differs(_) => Failure::from(error).about(description.display()),
            Error::Invalid(Misuse::NotInManifest) => {
                Failure::from(error).about(self.state.display())
            }
            _ => error.into(),
        }
    }
}

/// Runs `open`, and asks at the terminal if it needs a passphrase and was given none.
fn unlocking<T>(
    given: Option<Passphrase>,
    open: impl Fn(Option<&str>) -> Result<T, Error>,
) -> Result<Result<T, Error>, Failure> {
    match open(given.as_deref().map(String::as_str)) {
        Err(Error::Invalid(Misuse::NoPassphrase(path))) => {
            let typed = files::ask(&printable(&format!("Passphrase of {}: ", path.display())));
            unlocking(Some(typed.map_err(|failure| failure.about(path.display()))?), open)
        }
        Err(Error::Storage(error))
            if matches!(error.kind(), ErrorKind::WrongPassphrase)
                && given.is_some_and(|text| text.trim() != *text) =>
        {
            Err(Failure::input(format!("{error} (it starts or ends with a space, which counts)")))
        }
        opened => Ok(opened),
    }
}

/// Any official: make your keys for one election, and print their fingerprint
///
/// Give DIR/key.pub to the other officials, and tell them its fingerprint by another way.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix init auditor --state auditor-1 --passphrase")]
pub(in crate::mix) struct Init {
    /// Your role
    role: OfficialRole,
    /// The new state directory, which only you can read
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    #[command(flatten)]
    protection: Protection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OfficialRole {
    #[value(alias = "admin")]
    Administrator,
    Authority,
    Auditor,
    Server,
}

/// Auditor or mix server: prove that a backup of your state could safely take over
///
/// It must give your posted keys, and its ledger must know of your steps. Run it before the vote,
/// since one lost key loses the election. It changes nothing.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix check-key $BOARD --state /media/backup/server-1")]
pub(in crate::mix) struct CheckKey {
    /// The board's URL, or an export of it
    #[arg(value_name = "DIR_OR_URL")]
    board: Location,
    #[command(flatten)]
    dir: StateArgs,
}

pub(super) fn init(
    Init { role, state, protection }: &Init,
    console: &Console,
) -> Result<(), Failure> {
    let role = match role {
        OfficialRole::Administrator => Role::Administrator,
        OfficialRole::Authority => Role::Authority,
        OfficialRole::Auditor => Role::Auditor,
        OfficialRole::Server => Role::Server,
    };
    let (given, had_keys) = (protection.passphrase()?, OfficialDir::is_at(state));
    let official = unlocking(given, |passphrase| OfficialDir::create(state, role, passphrase))??;
    if had_keys {
        console.note(format_args!("note: {} keeps the keys it had", state.display()));
    }
    let public = state.join(OfficialDir::PUBLIC_KEY).to_string_lossy().into_owned();
    let fingerprint = hex::encode(official.verifying_key().digest());
    console.result(
        format_args!("public key:  {public}\nfingerprint: {fingerprint}"),
        &json!({ "role": role, "public": public, "fingerprint": fingerprint }),
    )
}

pub(super) fn check(CheckKey { board, dir }: &CheckKey, console: &Console) -> Result<(), Failure> {
    let (path, name) = (&dir.state, dir.state.display());
    let checked = unlocking(dir.given()?, |passphrase| {
        with_progress(console, |progress| {
            OfficialDir::check_backup(path, passphrase, board, progress)
        })
    });
    let party = checked?.map_err(|error| match error {
        Error::Invalid(Misuse::NotJoined(_)) => {
            Failure::input(format_args!("{error}; make the backup after `lattice mix keys`"))
        }
        Error::Storage(_) | Error::Invalid(Misuse::NoKeyring(_) | Misuse::NoLedger(_)) => {
            error.into()
        }
        _ => Failure::from(error).about(&name),
    })?;
    console.result(
        format_args!("{name} restores every posted key of {party}."),
        &json!({ "party": party, "restores": true }),
    )
}
