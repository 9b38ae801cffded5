//! `lattice swoosh`

use std::path::{Path, PathBuf};

use lattice_store::{Access, Sealed, create_file};
use serde_json::json;
use swoosh::{
    DecodeError, Message, ParameterSet, PeerKey, ProvenKey, PublicKey, SecretKey, system_rng,
};
use zeroize::Zeroizing;

use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files::{self, KEY_LIMIT, Protection};

/// Non-interactive key exchange
///
/// Two users who hold each other's public keys derive the same 32 bytes without sending a message.
/// Each public key carries a proof that it is well formed, so a crafted one cannot expose a secret.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lattice swoosh keygen --secret alice.key --public alice.pub
  lattice swoosh show bob.pub
  lattice swoosh derive --secret alice.key --peer bob.pub")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a secret key and its proven public key, and print their fingerprint
    #[command(
        after_help = "Example:\n  lattice swoosh keygen --secret alice.key --public alice.pub"
    )]
    Keygen(Keygen),
    /// Write a proven public key for a secret key that you already have
    #[command(after_help = PROVE_HELP)]
    Prove(Prove),
    /// Print a key's parameter set and fingerprint, and whether its proof holds
    #[command(after_help = "Example:\n  lattice swoosh show bob.pub")]
    Show(Show),
    /// Check a peer's proof, and print the key that you share, in hex
    #[command(after_help = DERIVE_HELP)]
    Derive(Derive),
}

const PROVE_HELP: &str = "\
The fingerprint and all shared keys stay as they were. Use this for a public key that has no proof,
or that was lost.

Example:
  lattice swoosh prove --secret alice.key --public alice-proven.pub";

const DERIVE_HELP: &str = "\
A proof shows that a key is well formed, and not whose it is. Compare the fingerprint that
`lattice swoosh show` prints with its owner's, over a channel that you trust.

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
    /// The parameter set: 1, or 0 for upgraded peers who keep keys of that weaker set
    #[arg(long, value_name = "0|1", default_value_t, value_parser = parse_set)]
    set: ParameterSet,
    #[command(flatten)]
    protection: Protection,
}

fn parse_set(text: &str) -> Result<ParameterSet, &'static str> {
    ParameterSet::ALL.into_iter().find(|set| set.to_string() == text).ok_or("choose 0 or 1")
}

#[derive(clap::Args)]
struct OwnKey {
    /// Your secret key (- for standard input)
    #[arg(long, value_name = "FILE")]
    secret: PathBuf,
    /// Read an encrypted secret key's passphrase from FILE, instead of asking (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

impl OwnKey {
    fn inputs(&self) -> impl Iterator<Item = &Path> {
        [self.secret.as_path()].into_iter().chain(self.passphrase_file.as_deref())
    }

    fn read(&self) -> Result<SecretKey, Failure> {
        files::read_secret(&self.secret, self.passphrase_file.as_deref())
    }
}

#[derive(clap::Args)]
struct Prove {
    #[command(flatten)]
    own: OwnKey,
    /// The proven public key's file; it must not exist
    #[arg(long, value_name = "FILE")]
    public: PathBuf,
}

#[derive(clap::Args)]
struct Show {
    /// A public or a secret key (- for standard input)
    file: PathBuf,
    /// Read an encrypted secret key's passphrase from FILE, instead of asking (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

#[derive(clap::Args)]
struct Derive {
    #[command(flatten)]
    own: OwnKey,
    /// The peer's public key (- for standard input)
    #[arg(long, value_name = "FILE")]
    peer: PathBuf,
    /// Your identity, exactly as the peer gives it to --peer-name [default: empty]
    #[arg(long, default_value = "", hide_default_value = true)]
    name: String,
    /// The peer's identity, exactly as they give it to --name [default: empty]
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    peer_name: String,
    /// Accept a public key that has no proof. If it was crafted, it can expose your secret key
    #[arg(long)]
    assume_honest: bool,
}

pub(crate) fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    match arguments.command {
        Command::Keygen(arguments) => keygen(&arguments, console)?,
        Command::Prove(arguments) => prove(&arguments, console)?,
        Command::Show(arguments) => show(&arguments, console)?,
        Command::Derive(arguments) => derive(&arguments, console)?,
    }
    Ok(Status::Success)
}

fn keygen(
    Keygen { secret, public, set, protection }: &Keygen,
    console: &Console,
) -> Result<(), Failure> {
    if [secret, public].map(|path| path.extension() == Some("pub".as_ref())) == [true, false] {
        return Err(files::refuse(secret, "this name is a public key's; are the two swapped?"));
    } else if secret.is_file() && public.symlink_metadata().is_err() {
        let reason = "it already exists, and is never overwritten. If it is your secret key and \
                      its public key is missing, `lattice swoosh prove` writes that again";
        return Err(files::refuse(secret, reason));
    }
    let key = SecretKey::generate_in(*set, &mut system_rng());
    let proven = key.prove(&mut system_rng()).to_bytes();
    files::create_key_pair((secret, &key), (public, &proven), protection)?;
    report_pair(key.public_key(), secret, public, console)
}

fn prove(Prove { own, public }: &Prove, console: &Console) -> Result<(), Failure> {
    files::check_inputs(own.inputs())?;
    files::check_new(public).map_err(|failure| {
        let advice = format!("{failure}; choose a new name, which you can rename afterwards");
        failure.saying(advice)
    })?;
    let key = own.read()?;
    create_file(public, &key.prove(&mut system_rng()).to_bytes(), Access::Public)?;
    report_pair(key.public_key(), &own.secret, public, console)
}

fn report_pair(
    key: &PublicKey,
    secret: &Path,
    public: &Path,
    console: &Console,
) -> Result<(), Failure> {
    let (secret, public) = (secret.to_string_lossy(), public.to_string_lossy());
    let (set, fingerprint) = (key.set().number(), hex::encode(key.fingerprint()));
    if key.set() == ParameterSet::Set0 {
        console.note("note: set 0 is below NIST level 1; `keygen` makes a stronger key by default");
    }
    console.result(
        format_args!("secret key:  {secret}\npublic key:  {public}\nfingerprint: {fingerprint}"),
        &json!({ "secret": secret, "public": public, "set": set, "fingerprint": fingerprint }),
    )
}

fn show(Show { file, passphrase_file }: &Show, console: &Console) -> Result<(), Failure> {
    let passphrase_file = passphrase_file.as_deref();
    files::check_inputs([file.as_path()].into_iter().chain(passphrase_file))?;
    let bytes = files::read(file, KEY_LIMIT)?;
    let (kind, key, verdict) = match files::kind_of(&bytes) {
        Some(kind) if kind == PublicKey::KIND.name() => {
            (PublicKey::KIND, decode_public::<PublicKey>(file, &bytes)?, None)
        }
        Some(kind) if [SecretKey::KIND, Sealed::KIND].iter().any(|k| k.name() == kind) => {
            let secret: SecretKey = files::open_secret(file, bytes, passphrase_file)?;
            (SecretKey::KIND, secret.public_key().clone(), None)
        }
        _ => {
            let proven: ProvenKey = decode_public(file, &bytes)?;
            (ProvenKey::KIND, proven.public_key().clone(), Some(verify(file, proven)))
        }
    };

    let (proof, meaning) = match &verdict {
        Some(Ok(_)) => ("valid", ""),
        Some(Err(_)) => ("invalid", ""),
        None if kind == SecretKey::KIND => ("none", " (a secret key needs none)"),
        None => ("none", " (a bare key; its owner can add one with `lattice swoosh prove`)"),
    };
    let level = if key.set() == ParameterSet::Set0 { "below" } else { "above" };
    let (set, fingerprint) = (key.set().number(), hex::encode(key.fingerprint()));
    let mut object = json!({
        "ok": true, "kind": kind.name(), "set": set, "fingerprint": fingerprint, "proof": proof,
    });
    let failure = verdict.and_then(Result::err);
    if let (Some(failure), Some(members)) = (&failure, object.as_object_mut()) {
        members.extend(failure.to_json());
    }
    console.result(
        format_args!(
            "kind:        {kind}\nset:         {set} ({level} NIST level 1)\n\
             fingerprint: {fingerprint}\nproof:       {proof}{meaning}"
        ),
        &object,
    )?;
    failure.map_or(Ok(()), Err)
}

fn derive(arguments: &Derive, console: &Console) -> Result<(), Failure> {
    let Derive { own, peer: path, name, peer_name, assume_honest } = arguments;
    files::check_inputs(own.inputs().chain([path.as_path()]))?;
    let bytes = files::read(path, KEY_LIMIT)?;
    // A proof that is there is always checked, whatever the user assumes.
    let is_bare = files::kind_of(&bytes) == Some(PublicKey::KIND.name());
    let peer = match is_bare {
        true => PeerKey::assume_honest(decode_public(path, &bytes)?),
        false => verify(path, decode_public(path, &bytes)?)?,
    };
    let secret = own.read()?;
    // Across sets a proof would not help, so that is what the user hears first.
    if is_bare && !assume_honest && secret.public_key().set() == peer.public_key().set() {
        return Err(files::refuse(path, BARE));
    }

    let shared = secret.derive(name.as_bytes(), &peer, peer_name.as_bytes());
    let shared = shared.map_err(|error| files::refuse(path, format_args!("{error}. {SETS}")))?;
    let shared = Zeroizing::new(hex::encode(shared.as_bytes()));
    let [fingerprint, peer_fingerprint] =
        [secret.public_key(), peer.public_key()].map(|key| hex::encode(key.fingerprint()));
    if peer_fingerprint == fingerprint {
        console.note("warning: the peer's key is your own public key");
    } else if is_bare {
        console.note(format_args!("note: unchecked peer key, with fingerprint {peer_fingerprint}"));
    }
    if name.is_empty() != peer_name.is_empty() {
        console.note("warning: only one of --name and --peer-name is given");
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

const BARE: &str = "this key has no proof, and a crafted one could expose your secret key. Ask its \
    owner to run `lattice swoosh prove`, which keeps the fingerprint and the shared keys, or give \
    --assume-honest if you trust the owner and this copy";
const SETS: &str = "The owner of the key of set 0 should make a new one with `lattice swoosh \
    keygen`. If they cannot, the other needs a second key, made with `--set 0`";
const FRESH_COPY: &str = "get a fresh copy, sent as a binary file";

fn decode_public<M: Message>(path: &Path, bytes: &[u8]) -> Result<M, Failure> {
    M::from_bytes(bytes).map_err(|error| match error {
        DecodeError::WrongKind { .. } | DecodeError::UnknownVersion { .. } => {
            files::refuse(path, error)
        }
        _ => files::refuse(path, format_args!("{error}; {FRESH_COPY}")),
    })
}

fn verify(path: &Path, proven: ProvenKey) -> Result<PeerKey, Failure> {
    PeerKey::verify(proven).map_err(|error| {
        Failure::check(format_args!("{error}; {FRESH_COPY}")).about(files::name(path).display())
    })
}
