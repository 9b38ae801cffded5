//! Public keys, receipts and complaints as text that survives e-mail.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use lattice_wire::{DecodeError, Message};

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
/// What every message's header becomes in Base64.
const BARE_START: &str = "TFRXS";

/// The message in Base64, between `BEGIN` and `END` lines.
pub fn encode<M: Message>(message: &M) -> String {
    let (bytes, label) = (message.to_bytes(), M::KIND.name().to_uppercase());
    let lines: String = bytes.chunks(48).map(|chunk| BASE64.encode(chunk) + "\n").collect();
    format!("{BEGIN}{label}-----\n{lines}{END}{label}-----\n")
}

/// The bytes of the message in a text, if it has one: armored amid any other text, or bare.
pub fn decode(text: &str) -> Result<Option<Vec<u8>>, DecodeError> {
    let refuse = |reason: &'static str| DecodeError::invalid(reason);
    let body = match text.split_once(BEGIN) {
        Some((_, rest)) if rest.contains(BEGIN) => {
            return Err(refuse("it holds more than one BEGIN line; give each its own file"));
        }
        Some((_, rest)) => {
            let body = rest.split_once("-----").and_then(|(_, rest)| rest.split_once(END));
            body.ok_or_else(|| refuse("it is cut short: its END line is missing"))?.0
        }
        None if text.trim_start().starts_with(BARE_START) => text,
        None => return Ok(None),
    };
    let digits: String = body.split(|c: char| c.is_whitespace() || c == '>').collect();
    BASE64
        .decode(digits)
        .map(Some)
        .map_err(|_| refuse("its Base64 text has been changed or cut short"))
}
