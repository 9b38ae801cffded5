//! `lattice mix init` and `lattice mix check-key`

use std::path::PathBuf;

use serde_json::json;
use tripwire_mixnet::{Error, Role};

use super::store::{Own, PUBLIC_KEY, Store};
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

/// Auditor or mix server: prove that a backup of your state restores your posted keys
///
/// Run it before the vote, since one lost key loses the election. It changes nothing.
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
    own.ledger_path()?;
    if own.manifest()?.is_none() {
        let reason = "it has approved no manifest; make the backup after `lattice mix keys`";
        return Err(Failure::input(reason).about(name));
    }
    if keyring.is_erased() {
        return Err(Failure::check("its keys to the ballots have been erased").about(name));
    }
    let checked = with_progress(console, |progress| match board.setup() {
        // Before the start, the whole board is no larger.
        Err(Error::NotReady(_)) => keyring.check(&board.copy(None, progress)?.archive),
        setup => keyring.check(&*setup?),
    });
    let party = checked.map_err(|error| Failure::from(error).about(&name))?;
    console.result(
        format_args!("{name} restores every posted key of {party}."),
        &json!({ "party": party, "restores": true }),
    )
}
