//! The files that people write, save or send each other in an election.

pub(super) mod armor;
pub(super) mod choice;
pub(super) mod description;
pub(super) mod evidence;
pub(super) mod voters;

use std::path::Path;

use text_files::Lines;
use tripwire_mixnet::roles::Credential;
use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

use crate::failure::Failure;
use crate::files::{self, refuse};

/// Above any manifest, and any complaint in Base64.
pub(super) const TEXT_LIMIT: usize = 16 << 20;

/// A file's text with plain line ends, whatever system saved it.
pub(super) fn read_text(path: &Path) -> Result<Zeroizing<String>, Failure> {
    text_of(path, &files::read(path, TEXT_LIMIT)?)
}

pub(super) fn text_of(path: &Path, bytes: &[u8]) -> Result<Zeroizing<String>, Failure> {
    let mut text = Zeroizing::new(String::with_capacity(2 * bytes.len() + 1));
    let mut lines = Lines::new(bytes, None).map_err(|error| refuse(path, error))?;
    while lines.advance().map_err(|error| refuse(path, error))? {
        text.extend([lines.current(), "\n"]);
    }
    Ok(text)
}

pub(super) fn read_credential(path: &Path) -> Result<Credential, Failure> {
    read_text(path)?.parse().map_err(|error| refuse(path, error))
}

/// The form in which names are compared: without regard to case, spacing, the sort of apostrophe,
/// or how an accent is encoded.
fn folded(name: &str) -> String {
    let words: Vec<_> = name.split_whitespace().collect();
    words.join(" ").to_lowercase().replace('’', "'").nfc().collect()
}
