//! Text files that people edit, in the encodings and line ends that their systems use.

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::failure::Failure;
use crate::files;

/// Reads UTF-8, or UTF-16 after a byte-order mark. No error repeats any of the bytes.
pub(crate) fn decode<'a>(path: &Path, bytes: &'a [u8]) -> Result<Cow<'a, str>, Failure> {
    let (text, _, malformed) = UTF_8.decode(bytes);
    match text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
        None => Ok(text),
        Some(position) => {
            let line = 1 + text[..position].matches('\n').count();
            let reason = format!("line {line}: this is not UTF-8 text; save the file as UTF-8");
            Err(files::refuse(path, reason))
        }
    }
}

/// The bytes of a file with `lines` added, in the encoding and line ends that it already has.
pub(crate) fn append(bytes: &[u8], lines: &str) -> Vec<u8> {
    let (text, encoding, _) = UTF_8.decode(bytes);
    let unfinished = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    [bytes, &encode(&[unfinished, lines].concat().replace('\n', line_end), encoding)].concat()
}

/// `encoding_rs` reads UTF-16, but does not write it.
fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.into()
    }
}
