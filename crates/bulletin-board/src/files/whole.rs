//! Files of the first layout, which lie whole under their names and have no digest files.
//!
//! Such a file may also be what is left of any upload. So it counts only once it has matched a
//! root, and that pass makes its digest file.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use lattice_store::{Access, replace_file};

use super::{Files, at};
use crate::transfer::Source;
use crate::{Attachment, Error, Hash, Part};

/// An empty file in the folder, which says that the whole file has matched.
const MARKER: &str = "whole";

/// When the file was last changed, and whether it matched then.
type Verdict = Option<(Option<SystemTime>, bool)>;

/// Remembers its verdicts, so that strangers cannot have a file hashed again and again.
#[derive(Debug, Default)]
pub(super) struct WholeFiles(Mutex<HashMap<Hash, Arc<Mutex<Verdict>>>>);

impl WholeFiles {
    /// Whether `path` holds, or once held, this file.
    pub(super) fn adopt(
        &self,
        files: &dyn Files,
        file: &Attachment,
        path: &Path,
        found: &Metadata,
        folder: &Path,
    ) -> Result<bool, Error> {
        let (marker, changed) = (folder.join(MARKER), found.modified().ok());
        if marker.exists() {
            return Ok(true);
        } else if file.count == 0 || found.len() != file.byte_len() {
            return Ok(false);
        }
        let verdict = lock(&self.0).entry(file.id()).or_default().clone();
        let mut verdict = lock(&verdict);
        if let Some((_, is_right)) = verdict.filter(|&(then, _)| then == changed) {
            return Ok(is_right);
        }
        let whole = File::open(path).map_err(at(path))?;
        let digests = match Source::new(file, &whole).and_then(|source| source.digests()) {
            Err(Error::Usage(_)) => None,
            Err(Error::Storage(error)) => return Err(at(path)(error)),
            digests => Some(digests?),
        };
        if let Some(digests) = &digests {
            whole.sync_all().map_err(at(path))?;
            let put = |piece| files.put(file, piece, digests.piece(file, piece)?);
            let mark = |()| Ok(replace_file(&marker, &[], Access::Public)?);
            // A full disk must not keep the board from starting. The next start tries again.
            if let Err(error) = file.pieces(Part::Digests).try_for_each(put).and_then(mark) {
                tracing::warn!(file = file.name, %error, "digest file not stored");
            }
        }
        *verdict = Some((changed, digests.is_some()));
        Ok(digests.is_some())
    }

    pub(super) fn forget(&self, file: &Attachment) {
        lock(&self.0).remove(&file.id());
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
