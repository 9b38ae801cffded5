//! A view of only an excerpt of the log.

use std::sync::Arc;

use super::View;
use crate::Error;
use crate::board::log::Log;
use crate::storage::{Archive, Excerpt, FileName};

impl View {
    /// Takes the excerpt in place of all that it has read, unless that is this very one.
    pub(super) fn read_excerpt(
        &mut self,
        excerpt: &Arc<Excerpt>,
        archive: &dyn Archive,
    ) -> Result<(), Error> {
        if self.log.excerpt.as_ref().is_some_and(|read| Arc::ptr_eq(read, excerpt)) {
            return Ok(());
        }
        self.reset();
        let log = Log::of_excerpt(excerpt, archive, &self.progress)?;
        let is_logged = |id| log.retired.iter().chain(log.posts.first()).any(|post| post.id == id);
        if let Some(expected) = self.manifest.filter(|&expected| !is_logged(expected)) {
            let reason = format!("it does not hold the manifest {expected}");
            return Err(Error::damaged(FileName::Log, reason));
        }
        self.starts.extend(log.fingerprint().ok());
        self.log = log;
        Ok(())
    }
}
