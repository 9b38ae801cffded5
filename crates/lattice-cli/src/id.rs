//! `lattice id`

use std::path::{Path, PathBuf};

use lattice_net::{Identity, Message, PublicIdentity, system_rng};
use lattice_store::Sealed;
use serde_json::json;

use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files::{self, KEY_LIMIT, Protection};
use crate::text;

/// Make and show the ML-DSA-65 keys by which parties know each other
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice id new --out alice.id")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make an identity in FILE and its public half in FILE.pub, and print its fingerprint
    #[command(after_help = "Example:\n  lattice id new --out alice.id")]
    New(New),
    /// Print the fingerprint of an identity or of its public half
    #[command(after_help = SHOW_HELP)]
    Show(Show),
}

const SHOW_HELP: &str = "\
Examples:
  lattice id show alice.id.pub
  lattice id show alice.id --public > alice.id.pub";

#[derive(clap::Args)]
struct New {
    /// The new identity's file, which only you can read; neither it nor FILE.pub may exist
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    protection: Protection,
}

#[derive(clap::Args)]
struct Show {
    /// An identity, or its .pub file (- for standard input)
    file: PathBuf,
    /// Print the public half instead, as a .pub file holds it
    #[arg(long)]
    public: bool,
    /// Read an encrypted identity's passphrase from FILE, instead of asking (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

pub(crate) fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    match arguments.command {
        Command::New(arguments) => new(&arguments, console)?,
        Command::Show(arguments) => show(&arguments, console)?,
    }
    Ok(Status::Success)
}

fn new(New { out, protection }: &New, console: &Console) -> Result<(), Failure> {
    let identity = Identity::generate(&mut system_rng());
    let (public, line) = (out.with_added_extension("pub"), format!("{}\n", identity.public()));
    files::create_key_pair((out, &identity), (&public, line.as_bytes()), protection)?;
    let (secret, public) = (out.to_string_lossy(), public.to_string_lossy());
    let fingerprint = identity.public().fingerprint().to_string();
    console.result(
        format_args!("identity:    {secret}\npublic half: {public}\nfingerprint: {fingerprint}"),
        &json!({ "secret": secret, "public": public, "fingerprint": fingerprint }),
    )
}

fn show(Show { file, public, passphrase_file }: &Show, console: &Console) -> Result<(), Failure> {
    let passphrase_file = passphrase_file.as_deref();
    files::check_inputs([file.as_path()].into_iter().chain(passphrase_file))?;
    let bytes = files::read(file, KEY_LIMIT)?;
    let key = if is_secret(&bytes) {
        files::open_secret::<Identity>(file, bytes, passphrase_file)?.public().clone()
    } else {
        decode_public(file, &bytes)?
    };
    let (fingerprint, key) = (key.fingerprint().to_string(), key.to_string());
    console.result(
        if *public { &key } else { &fingerprint },
        &json!({ "fingerprint": fingerprint, "key": key }),
    )
}

pub(crate) fn read_identity(
    path: &Path,
    passphrase_file: Option<&Path>,
) -> Result<Identity, Failure> {
    let bytes = files::read(path, KEY_LIMIT)?;
    if !is_secret(&bytes) && decode_public(path, &bytes).is_ok() {
        let reason = "this is the public half; give the identity, which is the file without .pub";
        return Err(files::refuse(path, reason));
    }
    files::open_secret(path, bytes, passphrase_file)
}

pub(crate) fn read_public(path: &Path) -> Result<PublicIdentity, Failure> {
    let bytes = files::read(path, KEY_LIMIT)?;
    if is_secret(&bytes) {
        let reason = "this is a secret, which must stay with its owner; give its .pub file";
        return Err(files::refuse(path, reason));
    }
    decode_public(path, &bytes)
}

fn is_secret(bytes: &[u8]) -> bool {
    [Identity::KIND, Sealed::KIND].iter().any(|kind| files::kind_of(bytes) == Some(kind.name()))
}

fn decode_public(path: &Path, bytes: &[u8]) -> Result<PublicIdentity, Failure> {
    if files::kind_of(bytes).is_some() {
        return files::decode(path, bytes);
    }
    let key = text::decode(path, bytes)?.parse();
    key.map_err(|error| files::refuse(path, error))
}
