//! Public keys, receipts and complaints as text that survives e-mail.

use std::path::Path;

use lattice_wire::Message;
use tripwire_mixnet::net::armor;

use super::{TEXT_LIMIT, text_of};
use crate::failure::Failure;
use crate::files::{self, refuse};

pub(in crate::mix) fn read<M: Message>(path: &Path) -> Result<M, Failure> {
    let message = unwrap(path, &files::read(path, TEXT_LIMIT)?)?;
    let absent = || refuse(path, format_args!("it holds no {}", M::KIND.name()));
    files::decode(path, &message.ok_or_else(absent)?)
}

/// The message in a file: armored amid any other text, in bare Base64, or as it is.
pub(in crate::mix) fn unwrap(path: &Path, bytes: &[u8]) -> Result<Option<Vec<u8>>, Failure> {
    if files::kind_of(bytes).is_some() {
        return Ok(Some(bytes.to_vec()));
    }
    armor::decode(&text_of(path, bytes)?).map_err(|error| refuse(path, error))
}
