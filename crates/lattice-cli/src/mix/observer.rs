//! The arguments that name the board for whoever holds no keys.

use std::path::{Path, PathBuf};

use tripwire_mixnet::archive::Archive;
use tripwire_mixnet::net::Location;
use tripwire_mixnet::{Audit, Error, Fingerprint, Progress};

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
    pub(super) mirror: Option<PathBuf>,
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

    /// Runs `work` with the directory of `--mirror`, and saves the proof of any conflict.
    pub(super) fn read<T>(
        &self,
        console: &Console,
        work: impl FnOnce(Option<&Path>, &Progress) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        let mirror = self.mirror.as_deref();
        if mirror.is_some() && matches!(self.location, Location::Export(_)) {
            return Err(Failure::input("--mirror goes with a URL, and not with an export"));
        }
        let found = with_progress(console, |progress| work(mirror, progress));
        found.map_err(|error| error.save_evidence(mirror.unwrap_or(Path::new("board"))).into())
    }

    /// Runs `work` on a copy of the log, with an audit that is pinned and shows its progress. Over
    /// HTTP, only the files that it opens are downloaded.
    pub(super) fn examine<T>(
        &self,
        audit: Audit,
        console: &Console,
        work: impl Fn(&Audit, &dyn Archive) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        let audit = self.fingerprint.into_iter().fold(audit, Audit::fingerprint);
        let audit = if let Location::Url(_) = self.location { audit.short() } else { audit };
        self.read(console, |mirror, progress| {
            let copy = self.location.observe(self.fingerprint, mirror, progress)?;
            let audit = audit.progress(progress);
            copy.mending(|| work(&audit, &copy))
        })
    }
}
