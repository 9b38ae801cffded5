//! The files that people write, save or send each other in an election.

pub(super) mod armor;
pub(super) mod ballots;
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
/// For a description or a voter's ballot. Parsing TOML can take 600 times its size in memory.
const TYPED_LIMIT: usize = 1 << 20;

/// A typed file's text with plain line ends, whatever system saved it.
pub(super) fn read_text(path: &Path) -> Result<Zeroizing<String>, Failure> {
    text_of(path, &files::read(path, TYPED_LIMIT)?)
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
    text_of(path, &files::read(path, TEXT_LIMIT)?)?.parse().map_err(|error| refuse(path, error))
}

/// The form in which names are compared: without regard to case, spacing, the sort of apostrophe,
/// or how an accent is encoded.
fn folded(name: &str) -> String {
    let lower = name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    if lower.is_ascii() { lower } else { lower.replace('’', "'").nfc().collect() }
}
