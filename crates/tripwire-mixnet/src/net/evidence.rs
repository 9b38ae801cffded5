//! Keeping the proof of a conflict.

use std::path::Path;

use lattice_store::Access;

use super::state::keep_first;
use crate::{Checkpoint, Error};

impl Error {
    /// If this is a [`Conflict`](crate::Conflict), saves its checkpoints as `STEM-SIZE-ROOT.checkpoint`.
    #[must_use]
    pub fn save_evidence(mut self, stem: &Path) -> Self {
        let Self::Conflict(conflict) = &mut self else { return self };
        // A name that began as `.` would lie within the export.
        let named = stem.file_name().is_none().then(|| stem.canonicalize().ok()).flatten();
        let stem = named.as_deref().unwrap_or(stem).components().as_path();
        let save = |checkpoint: Checkpoint| {
            let (size, root) = (checkpoint.size(), hex::encode(&checkpoint.root()[..4]));
            let mut path = stem.to_owned();
            path.as_mut_os_string().push(format!("-{size}-{root}.checkpoint"));
            // The same conflict may be met again, and the first copy is as good.
            keep_first(&path, checkpoint.to_string().as_bytes(), Access::Public).map(|()| path)
        };
        conflict.saved = Some(conflict.checkpoints().into_iter().map(save).collect());
        self
    }
}
