//! `lattice sign verify`

use std::path::{Path, PathBuf};

use gks23::{GroupRecord, KeyShare, Message, PublicKey, Signature};
use lattice_net::{Identity, PublicIdentity};
use lattice_store::Sealed;
use serde_json::json;

use super::{digest_of, fingerprint};
use crate::console::Console;
use crate::failure::Failure;
use crate::files::{self, KEY_LIMIT};

const HELP: &str = "\
Example:
  lattice sign verify app.tar --public keys/public.key --signature app.sig

Exit status:
  0 the signature is valid, 1 it is not, or it or the key is damaged, 2 a file is missing, or is
  another of this program's files, as when the key and signature are swapped";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub(super) struct Arguments {
    /// The file that was signed (- for standard input)
    file: PathBuf,
    /// The public key (- for standard input)
    #[arg(long, value_name = "FILE")]
    public: PathBuf,
    /// The signature (- for standard input)
    #[arg(long, value_name = "SIG")]
    signature: PathBuf,
}

pub(super) fn run(
    Arguments { file, public, signature }: &Arguments,
    console: &Console,
) -> Result<(), Failure> {
    files::check_inputs([file.as_path(), public, signature])?;
    let (key, signature): (PublicKey, Signature) = (read(public)?, read(signature)?);
    let (digest, fingerprint) = (digest_of(file)?, fingerprint(&key));
    key.verify_digest(&digest, &signature).map_err(|_| {
        let name = files::name(file).display();
        Failure::check(format_args!(
            "the signature is not valid for {name} under key {fingerprint}"
        ))
    })?;
    console.result(
        format_args!("The signature is valid.\ndigest:      {digest}\nfingerprint: {fingerprint}"),
        &json!({ "ok": true, "digest": digest.to_string(), "fingerprint": fingerprint }),
    )
}

/// Bytes that do not decode fail the check, as any other change would. Only a file whose header
/// names another kind that we know is a slip of the user's: damage gives no such name.
fn read<M: Message>(path: &Path) -> Result<M, Failure> {
    let known = [
        PublicKey::KIND,
        Signature::KIND,
        KeyShare::KIND,
        GroupRecord::KIND,
        Sealed::KIND,
        Identity::KIND,
        PublicIdentity::KIND,
        swoosh::ProvenKey::KIND,
        swoosh::PublicKey::KIND,
        swoosh::SecretKey::KIND,
    ];
    let bytes = files::read(path, KEY_LIMIT)?;
    files::decode(path, &bytes).map_err(|failure| {
        let found = files::kind_of(&bytes);
        if known.iter().any(|&kind| kind != M::KIND && found == Some(kind.name())) {
            return failure;
        }
        Failure::check(format_args!("{failure}; it has been changed, or is no {}", M::KIND))
    })
}
