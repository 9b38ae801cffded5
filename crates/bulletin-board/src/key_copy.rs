//! The note in a directory that its key has a backup.

use std::path::Path;

use lattice_store::{Access, replace_file};

use crate::Error;

const KEY_COPIED: &str = "key-copied";

/// Notes that the key of the board or mirror in this directory has a backup. It may be running.
pub fn note_key_copied(directory: impl AsRef<Path>) -> Result<(), Error> {
    Ok(replace_file(directory.as_ref().join(KEY_COPIED), b"", Access::Public)?)
}

/// Whether [`note_key_copied`] has been called for this directory.
pub fn is_key_copied(directory: impl AsRef<Path>) -> bool {
    directory.as_ref().join(KEY_COPIED).is_file()
}
