//! Public keys, receipts and complaints as text that survives e-mail.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use lattice_wire::Message;

use super::{TEXT_LIMIT, text_of};
use crate::failure::Failure;
use crate::files::{self, refuse};

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
/// What every message's header becomes in Base64.
const BARE_START: &str = "TFRXS";

pub(in crate::mix) fn encode<M: Message>(message: &M) -> String {
    let (bytes, label) = (message.to_bytes(), M::KIND.name().to_uppercase());
    let lines: String = bytes.chunks(48).map(|chunk| BASE64.encode(chunk) + "\n").collect();
    format!("{BEGIN}{label}-----\n{lines}{END}{label}-----\n")
}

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
    let text = text_of(path, bytes)?;
    let body = match text.split_once(BEGIN) {
        Some((_, rest)) if rest.contains(BEGIN) => {
            return Err(refuse(path, "it holds more than one BEGIN line; give each its own file"));
        }
        Some((_, rest)) => {
            let body = rest.split_once("-----").and_then(|(_, rest)| rest.split_once(END));
            body.ok_or_else(|| refuse(path, "it is cut short: its END line is missing"))?.0
        }
        None if text.trim_start().starts_with(BARE_START) => &text,
        None => return Ok(None),
    };
    let digits: String = body.split(|c: char| c.is_whitespace() || c == '>').collect();
    let damaged = |_| refuse(path, "its Base64 text has been changed or cut short");
    BASE64.decode(digits).map(Some).map_err(damaged)
}
