//! `lattice swoosh`

use std::path::PathBuf;

use serde_json::json;
use swoosh::{Message, PeerKey, SecretKey, system_rng};
use zeroize::Zeroizing;

use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files::{self, Protection};

/// Non-interactive key exchange (passively secure)
///
/// Two users who hold each other's public keys derive the same 32 bytes without sending a message.
/// Swoosh is only passively secure: use it with peer keys that you know were generated honestly.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lattice swoosh keygen --secret alice.key --public alice.pub
  lattice swoosh derive --secret alice.key --peer bob.pub")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a key pair for the passively secure exchange, and print its fingerprint
    #[command(
        after_help = "Example:\n  lattice swoosh keygen --secret alice.key --public alice.pub"
    )]
    Keygen(Keygen),
    /// Print the key shared with a peer, in hex (passively secure)
    #[command(after_help = DERIVE_HELP)]
    Derive(Derive),
}

const DERIVE_HELP: &str = "\
The peer's key must have been generated honestly, and no check can show that. Whoever can make you
derive with crafted keys, and learn whether the results work, can recover your secret key.

Example (both print the same key):
  lattice swoosh derive --secret alice.key --peer bob.pub --name alice --peer-name bob
  lattice swoosh derive --secret bob.key --peer alice.pub --name bob --peer-name alice";

#[derive(clap::Args)]
struct Keygen {
    /// The new secret key's file, which only you can read; it must not exist
    #[arg(long, value_name = "FILE")]
    secret: PathBuf,
    /// The new public key's file; it must not exist
    #[arg(long, value_name = "FILE")]
    public: PathBuf,
    #[command(flatten)]
    protection: Protection,
}

#[derive(clap::Args)]
struct Derive {
    /// Your secret key (- for standard input)
    #[arg(long, value_name = "FILE")]
    secret: PathBuf,
    /// The peer's public key (- for standard input)
    #[arg(long, value_name = "FILE")]
    peer: PathBuf,
    /// Your identity, exactly as the peer gives it to --peer-name [default: empty]
    #[arg(long, default_value = "", hide_default_value = true)]
    name: String,
    /// The peer's identity, exactly as they give it to --name [default: empty]
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    peer_name: String,
    /// Read an encrypted secret key's passphrase from FILE, instead of asking (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

pub(crate) fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    match arguments.command {
        Command::Keygen(arguments) => keygen(&arguments, console)?,
        Command::Derive(arguments) => derive(&arguments, console)?,
    }
    Ok(Status::Success)
}

fn keygen(
    Keygen { secret, public, protection }: &Keygen,
    console: &Console,
) -> Result<(), Failure> {
    let key = SecretKey::generate(&mut system_rng());
    files::create_key_pair((secret, &key), (public, &key.public_key().to_bytes()), protection)?;
    let (secret, public) = (secret.to_string_lossy(), public.to_string_lossy());
    let fingerprint = hex::encode(key.public_key().fingerprint());
    console.result(
        format_args!("secret key:  {secret}\npublic key:  {public}\nfingerprint: {fingerprint}"),
        &json!({ "secret": secret, "public": public, "fingerprint": fingerprint }),
    )
}

fn derive(arguments: &Derive, console: &Console) -> Result<(), Failure> {
    let Derive { secret, peer, name, peer_name, passphrase_file } = arguments;
    let passphrase_file = passphrase_file.as_deref();
    files::check_inputs([secret.as_path(), peer].into_iter().chain(passphrase_file))?;
    let peer = PeerKey::assume_honest(files::read_public(peer)?);
    let secret: SecretKey = files::read_secret(secret, passphrase_file)?;

    let shared = secret.derive(name.as_bytes(), &peer, peer_name.as_bytes());
    let shared = Zeroizing::new(hex::encode(shared.as_bytes()));
    let [fingerprint, peer_fingerprint] =
        [secret.public_key(), peer.public_key()].map(|key| hex::encode(key.fingerprint()));
    if peer_fingerprint == fingerprint {
        console.note("warning: the peer's key is your own public key");
    }
    console.result(
        &*shared,
        &json!({
            "shared_key": *shared,
            "fingerprint": fingerprint,
            "peer_fingerprint": peer_fingerprint,
        }),
    )
}
