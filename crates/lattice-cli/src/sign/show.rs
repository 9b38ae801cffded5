//! `lattice sign show`

use std::path::PathBuf;

use gks23::{KeyShare, Message, PublicKey};
use lattice_store::{Access, Sealed, create_file};

use super::shares::GivenShare;
use super::{check_output, describe};
use crate::console::Console;
use crate::failure::Failure;
use crate::files::{self, KEY_LIMIT};

const HELP: &str = "\
Examples:
  lattice sign show keys/public.key
  lattice sign show keys/share-1.key --public-out public.key";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub(super) struct Arguments {
    /// A share, or a public key (- for standard input)
    file: PathBuf,
    /// Also write the public key to FILE, which must not exist
    #[arg(long, value_name = "FILE")]
    public_out: Option<PathBuf>,
    /// Read an encrypted share's passphrase from FILE, instead of asking (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<(), Failure> {
    let Arguments { file, public_out, passphrase_file } = arguments;
    files::check_inputs([file.as_path()].into_iter().chain(passphrase_file.as_deref()))?;
    let bytes = files::read(file, KEY_LIMIT)?;
    let kind = files::kind_of(&bytes);
    let share = if kind == Some(KeyShare::KIND.name()) || kind == Some(Sealed::KIND.name()) {
        let passphrase = passphrase_file.as_deref().map(files::read_passphrase).transpose()?;
        Some(GivenShare::read(file, passphrase.as_ref())?)
    } else {
        None
    };
    let key: PublicKey = match &share {
        Some(file) => file.share().public_key().clone(),
        None => files::decode(file, &bytes)?,
    };
    let confirmed = share.as_ref().and_then(|file| file.is_confirmed());
    if let Some(path) = public_out {
        if let Some(file) = &share {
            file.public_key().map_err(|error| file.explain(error))?;
        }
        check_output("--public-out", path)?;
        create_file(path, &key.to_bytes(), Access::Public)?;
    }

    let (mut text, mut object) = describe(&key);
    if let Some(file) = &share {
        let left = file.units_left().inspect(|&left| file.advise(left, console));
        let left = left.unwrap_or_else(|failure| {
            console.note(format_args!("warning: {failure}"));
            0
        });
        let answer = confirmed.map_or("unknown", |confirmed| if confirmed { "yes" } else { "no" });
        let party = file.share().party();
        text += &format!("\nshare of:    {party}\nconfirmed:   {answer}\nbudget left: {left}");
        object["confirmed"] = confirmed.into();
        object["party"] = party.number().into();
        object["remaining"] = left.into();
    }
    console.result(text, &object)
}
