//! `lattice sign confirm`

use std::path::PathBuf;

use gks23::{Error, Misuse, PublicKey};

use super::shares::{self, GivenShare};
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
    let mut file = GivenShare::read(share, passphrase.as_ref())?;
    let (key, is_news) = (&file.share().public_key().clone(), !file.share().is_confirmed());
    let shown: Option<PublicKey> = public.as_deref().map(files::read_public).transpose()?;
    file.0.confirm(shown.as_ref()).map_err(|error| match (error, public.as_ref().zip(shown)) {
        (Error::Misuse(Misuse::OtherKey(_)), Some((public, shown))) => file.refuse(format_args!(
            "it is a share of the key {}, but {} holds {}",
            fingerprint(key),
            files::name(public).display(),
            fingerprint(&shown)
        )),
        (error, _) => file.explain(error),
    })?;
    if is_news {
        console.note(shares::backup_advice(key.parameters().budget()));
    }
    let (text, mut object) = describe(key);
    object["ok"] = true.into();
    console.result(format_args!("The share is confirmed.\n{text}"), &object)
}
