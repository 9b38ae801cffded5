//! `lattice sign confirm`

use std::path::PathBuf;

use gks23::PublicKey;

use super::shares::{self, ShareFile};
use super::{describe, fingerprint};
use crate::console::Console;
use crate::failure::Failure;
use crate::files;

const HELP: &str = "\
Key generation writes public.key only once every party has confirmed the key. Take that file from a
party that you trust. If nobody has it, delete the shares and make a new key.

The share's file is rewritten. Under the budget max it then signs without a ledger, so back it up.
The budgets one and year need the share's own ledger, and are never refilled.

Example:
  lattice sign confirm keys/share-1.key --public from-bob/public.key";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub(super) struct Arguments {
    /// The share
    share: PathBuf,
    /// The public key of a party whose key generation finished (- for standard input). A share that
    /// signs already needs none
    #[arg(long, value_name = "FILE")]
    public: Option<PathBuf>,
    /// Read an encrypted share's passphrase from FILE, instead of asking (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<(), Failure> {
    let Arguments { share, public, passphrase_file } = arguments;
    files::check_inputs(public.iter().chain(passphrase_file).map(PathBuf::as_path))?;
    let passphrase = passphrase_file.as_deref().map(files::read_passphrase).transpose()?;
    let file = ShareFile::read(share, passphrase.as_ref())?;
    let key = file.share.public_key();
    match public {
        Some(public) => {
            let shown: PublicKey = files::read_public(public)?;
            if shown != *key {
                return Err(file.refuse(format_args!(
                    "it is a share of the key {}, but {} holds {}",
                    fingerprint(key),
                    files::name(public).display(),
                    fingerprint(&shown)
                )));
            }
        }
        None => drop(file.remaining()?),
    }
    let confirmed = file.confirm()?;
    if !file.share.is_confirmed() {
        shares::store_again(share, &confirmed, file.passphrase.as_ref())?;
        console.note(shares::backup_advice(key.parameters().budget()));
    }
    let (text, mut object) = describe(key);
    object["ok"] = true.into();
    console.result(format_args!("The share is confirmed.\n{text}"), &object)
}
