//! `lattice sign confirm`

use std::path::PathBuf;

use gks23::PublicKey;

use super::shares::ShareFile;
use super::{describe, fingerprint};
use crate::console::Console;
use crate::failure::Failure;
use crate::files::{self, KEY_LIMIT};

const HELP: &str = "\
Key generation writes public.key only once every party has confirmed the key. Take that file from a
party that you trust. If nobody has it, delete the shares and make a new key.

Example:
  lattice sign confirm keys/share-1.key --public from-bob/public.key";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub(super) struct Arguments {
    /// The unconfirmed share, with its ledger beside it
    share: PathBuf,
    /// The public key of a party whose key generation finished (- for standard input)
    #[arg(long, value_name = "FILE")]
    public: PathBuf,
    /// Read an encrypted share's passphrase from FILE, instead of asking (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<(), Failure> {
    let Arguments { share, public, passphrase_file } = arguments;
    files::check_inputs([public.as_path()].into_iter().chain(passphrase_file.as_deref()))?;
    let key: PublicKey = files::decode(public, &files::read(public, KEY_LIMIT)?)?;
    let passphrase = passphrase_file.as_deref().map(files::read_passphrase).transpose()?;
    let file = ShareFile::read(share, passphrase.as_ref())?;
    if *file.share.public_key() != key {
        return Err(file.refuse(format_args!(
            "it is a share of the key {}, but {} holds {}",
            fingerprint(file.share.public_key()),
            files::name(public).display(),
            fingerprint(&key)
        )));
    }
    file.confirm()?;
    let (text, mut object) = describe(&key);
    object["ok"] = true.into();
    console.result(format_args!("The share is confirmed.\n{text}"), &object)
}
