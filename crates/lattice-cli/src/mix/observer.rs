//! The arguments that name the board for whoever holds no keys.

use std::path::{Path, PathBuf};

use tripwire_mixnet::archive::{Archive, Directory};
use tripwire_mixnet::net::Location;
use tripwire_mixnet::{Audit, Error, Fingerprint};

use super::with_progress;
use crate::console::Console;
use crate::failure::Failure;

/// The election that an observer looks at.
#[derive(clap::Args)]
pub(super) struct Observed {
    /// The board's URL, or an export of it
    #[arg(value_name = "DIR_OR_URL")]
    pub(super) location: Location,
    /// Refuse any election but the one with this fingerprint
    #[arg(long, value_name = "HEX")]
    pub(super) fingerprint: Option<Fingerprint>,
    /// Keep the download in DIR, so that the next run fetches only what is new and notices a
    /// rewritten log [default: a temporary directory]
    #[arg(long, value_name = "DIR")]
    mirror: Option<PathBuf>,
}

impl Observed {
    /// Where the copy is or will be, unless that is a temporary directory.
    pub(super) fn directory(&self) -> Option<&Path> {
        match &self.location {
            Location::Export(path) => Some(path),
            Location::Url(_) => self.mirror.as_deref(),
        }
    }

    /// Whether nothing is known of the board beforehand, so that it may well be empty.
    pub(super) fn is_unpinned(&self) -> bool {
        self.fingerprint.is_none()
            && !self.mirror.as_ref().is_some_and(|dir| dir.join("log").exists())
    }

    /// Runs `work` on a local copy, with an audit that is pinned and shows its progress.
    pub(super) fn examine<T>(
        &self,
        audit: Audit,
        console: &Console,
        work: impl FnOnce(Audit, &dyn Archive) -> Result<T, Error>,
    ) -> Result<(Directory, T), Failure> {
        let mirror = self.mirror.as_deref();
        if mirror.is_some() && matches!(self.location, Location::Export(_)) {
            return Err(Failure::input("--mirror goes with a URL, and not with an export"));
        }
        let audit = self.fingerprint.into_iter().fold(audit, Audit::fingerprint);
        let examined = with_progress(console, |progress| {
            let copy = self.location.copy(self.fingerprint, mirror, progress)?;
            let found = work(audit.progress(progress), &copy)?;
            Ok((copy, found))
        });
        examined.map_err(|it: Error| it.save_evidence(mirror.unwrap_or(Path::new("board"))).into())
    }
}
