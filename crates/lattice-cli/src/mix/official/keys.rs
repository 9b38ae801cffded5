//! `lattice mix init` and `lattice mix check-key`

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use lattice_store::{FileLedger, ScratchDir};
use serde_json::json;
use tripwire_mixnet::archive::Archive;
use tripwire_mixnet::{Error, Progress, Role};

use super::store::{Own, PUBLIC_KEY, Store, receipted_checkpoints};
use crate::console::Console;
use crate::failure::Failure;
use crate::files::Protection;
use crate::mix::place::Place;
use crate::mix::with_progress;

/// Any official: make your keys for one election, and print their fingerprint
///
/// Give DIR/key.pub to the other officials, and tell them its fingerprint by another way.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix init auditor --state auditor-1 --passphrase")]
pub(in crate::mix) struct Init {
    /// Your role
    role: Post,
    /// The new state directory, which only you can read
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    #[command(flatten)]
    protection: Protection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Post {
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
    board: Place,
    #[command(flatten)]
    own: Own,
}

pub(super) fn init(arguments: &Init, console: &Console) -> Result<(), Failure> {
    let role = match arguments.role {
        Post::Administrator => Role::Administrator,
        Post::Authority => Role::Authority,
        Post::Auditor => Role::Auditor,
        Post::Server => Role::Server,
    };
    let (store, is_new) =
        Store::create(&arguments.state, role, arguments.protection.passphrase()?)?;
    if !is_new {
        console.note(format_args!("note: {} keeps the keys it had", arguments.state.display()));
    }
    let public = store.dir.join(PUBLIC_KEY).to_string_lossy().into_owned();
    let fingerprint = hex::encode(store.keyring.verifying_key().digest());
    console.result(
        format_args!("public key:  {public}\nfingerprint: {fingerprint}"),
        &json!({ "role": role, "public": public, "fingerprint": fingerprint }),
    )
}

pub(super) fn check(CheckKey { board, own }: &CheckKey, console: &Console) -> Result<(), Failure> {
    let ((keyring, _), name) = (own.keyring()?, own.state.display());
    let ledger = own.ledger_path()?;
    let Some(manifest) = own.manifest()? else {
        let reason = "it has approved no manifest; make the backup after `lattice mix keys`";
        return Err(Failure::input(reason).about(name));
    };
    if keyring.is_erased() {
        return Err(Failure::check("its keys to the ballots have been erased").about(name));
    }
    // Each step reads these, and would stop at a damaged one.
    receipted_checkpoints(&own.state)?;
    let scratch = ScratchDir::new_in(env::temp_dir())?;
    let ledger = copy_ledger(&ledger, &scratch.path().join("ledger"))?;
    let checked = with_progress(console, |progress| {
        with_steps(board, progress, |log| keyring.check_backup(manifest.id(), ledger, log))
    });
    let party = checked.map_err(|error| Failure::from(error).about(&name))?;
    console.result(
        format_args!("{name} restores every posted key of {party}."),
        &json!({ "party": party, "restores": true }),
    )
}

/// Opening a ledger may write to it, and a backup may be read-only.
fn copy_ledger(from: &Path, to: &Path) -> Result<FileLedger, Failure> {
    let mut original = fs::File::open(from).map_err(|error| Failure::io(from, &error))?;
    let copied = fs::File::create(to).and_then(|mut copy| io::copy(&mut original, &mut copy));
    copied.map_err(|error| Failure::io(to, &error))?;
    FileLedger::open(to).map_err(|error| {
        if error.is_system_fault() {
            error.into()
        } else {
            Failure::check(error.kind()).about(from.display())
        }
    })
}

/// Lends enough of the board to show every step that a ledger must know of.
fn with_steps<T>(
    board: &Place,
    progress: &Progress,
    work: impl FnOnce(&dyn Archive) -> Result<T, Error>,
) -> Result<T, Error> {
    use tripwire_mixnet::RecordType::{Ballot, Start, Wires};
    // While voting goes on, the set-up shows them all, and spares the download of the ballots.
    // After a close or an abort, the log ends in another kind of record.
    if let Some(remote) = board.remote()?
        && let Some(last) = remote.checkpoint()?.and_then(|head| head.size().checked_sub(1))
        && matches!(remote.record(last)?.record_type(), Start | Wires | Ballot)
    {
        return work(&remote.setup()?);
    }
    work(&board.copy(None, progress)?.archive)
}
