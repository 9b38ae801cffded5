//! `lattice mix init`, and the passphrase of a state directory.

use std::path::{Path, PathBuf};
use std::time::Duration;

use lattice_store::ErrorKind;
use safe_text::printable;
use serde_json::json;
use tripwire_mixnet::net::OfficialDir;
use tripwire_mixnet::{Error, Misuse, Role};

use crate::console::Console;
use crate::failure::Failure;
use crate::files::{self, Passphrase, Protection};

/// Where an official keeps its secrets.
#[derive(clap::Args)]
pub(in crate::mix) struct StateArgs {
    /// Your state directory, from `lattice mix init`
    #[arg(long, value_name = "DIR")]
    pub(super) state: PathBuf,
    /// Read the passphrase of your secrets from FILE, instead of asking (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

impl StateArgs {
    pub(super) fn given(&self) -> Result<Option<Passphrase>, Failure> {
        self.passphrase_file.as_deref().map(files::read_passphrase).transpose()
    }

    pub(super) fn open(&self, console: &Console) -> Result<OfficialDir, Failure> {
        self.open_with(&mut self.given()?, console)
    }

    /// Waits for any other command that is at work in the directory, as `attend` may be. A
    /// passphrase that had to be asked for is left in `passphrase`.
    pub(super) fn open_with(
        &self,
        passphrase: &mut Option<Passphrase>,
        console: &Console,
    ) -> Result<OfficialDir, Failure> {
        let mut tries = 0;
        loop {
            match unlocking(passphrase, |it| OfficialDir::open(&self.state, it))? {
                Err(Error::Storage(error)) if matches!(error.kind(), ErrorKind::InUse) => {
                    tries += 1;
                    if tries == 20 {
                        console.note(format_args!("note: {error}; waiting for it"));
                    }
                    std::thread::sleep(Duration::from_millis(50));
                }
                opened => return Ok(opened?),
            }
        }
    }

    /// The same for an official who must have joined an election.
    pub(super) fn resume(&self, console: &Console) -> Result<OfficialDir, Failure> {
        let official = self.open(console)?;
        let Err(error) = official.manifest() else { return Ok(official) };
        let first = match official.role() {
            Role::Administrator => "manifest",
            Role::Authority => "roll",
            _ => "keys",
        };
        Err(Failure::input(format_args!(
            "{error}; begin with `lattice mix {first}` or `lattice mix attend`"
        )))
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
pub(super) fn unlocking<T>(
    given: &mut Option<Passphrase>,
    open: impl Fn(Option<&str>) -> Result<T, Error>,
) -> Result<Result<T, Error>, Failure> {
    match open(given.as_deref().map(String::as_str)) {
        Err(Error::Invalid(Misuse::NoPassphrase(path))) => {
            let typed = files::ask(&printable(&format!("Passphrase of {}: ", path.display())));
            *given = Some(typed.map_err(|failure| failure.about(path.display()))?);
            unlocking(given, open)
        }
        Err(Error::Storage(error))
            if matches!(error.kind(), ErrorKind::WrongPassphrase)
                && given.as_ref().is_some_and(|text| text.trim() != **text) =>
        {
            Err(Failure::input(format!("{error} (it starts or ends with a space, which counts)")))
        }
        opened => Ok(opened),
    }
}

/// Any official: make your keys for one election, and print their fingerprint
///
/// Give DIR/key.pub to the other officials, and tell them its fingerprint by another way. Then
/// run `lattice mix backup` and `lattice mix attend`.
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
    let (mut given, had_keys) = (protection.passphrase()?, OfficialDir::is_at(state));
    let official =
        unlocking(&mut given, |passphrase| OfficialDir::create(state, role, passphrase))??;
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
