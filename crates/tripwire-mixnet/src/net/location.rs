use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use lattice_store::ScratchDir;

use super::Remote;
use crate::archive::{Archive, Directory};
use crate::audit::Subject;
use crate::{Audit, Error, Fingerprint, Manifest, Misuse, Progress};

/// Where a party finds the board. Text with `://` converts to a URL, and other text to a path.
#[derive(Clone, Debug)]
pub enum Location {
    /// A copy on this machine, which takes no posts.
    Export(PathBuf),
    /// The board itself.
    Url(String),
}

impl From<OsString> for Location {
    fn from(text: OsString) -> Self {
        let url = text.to_str().filter(|text| text.contains("://")).map(str::to_owned);
        url.map_or_else(|| Self::Export(text.into()), Self::Url)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Export(path) => path.display().fmt(f),
            Self::Url(url) => url.fmt(f),
        }
    }
}

impl Location {
    /// A client of the board. It fails for an export.
    pub fn remote(&self) -> Result<Remote, Error> {
        match self {
            Self::Export(path) => Err(Misuse::PostToExport(path.clone()).into()),
            Self::Url(url) => Remote::new(url),
        }
    }

    /// Refuses a file that would lie in this export, whose audit would then find it damaged.
    pub fn require_outside(&self, path: &Path) -> Result<(), Error> {
        let Self::Export(export) = self else { return Ok(()) };
        let folder = || std::path::absolute(path).ok()?.parent()?.canonicalize().ok();
        match path.canonicalize().ok().or_else(folder).zip(export.canonicalize().ok()) {
            Some((real, root)) if real.starts_with(&root) => {
                Err(Misuse::InsideExport(path.into()).into())
            }
            _ => Ok(()),
        }
    }

    /// The export itself, or the board brought into `mirror`, or else into a temporary directory.
    /// With a `pinned` election, a stranger who answers at the URL cannot stage a conflict.
    pub fn copy(
        &self,
        pinned: Option<Fingerprint>,
        mirror: Option<&Path>,
        progress: &Progress,
    ) -> Result<Directory, Error> {
        let copied = self.copy_of(None, mirror, progress);
        // The mirror may itself be a stranger's work, so it vouches only for the pinned election.
        let held = || Subject::read(&Directory::open(mirror?).ok()?).ok()?.fingerprint;
        if let (Err(Error::Conflict(conflict)), Some(pinned)) = (&copied, pinned)
            && held() != Some(pinned)
        {
            let manifest = Audit::new().fingerprint(pinned).status(&*self.setup()?)?.manifest;
            let (board, id) = (&manifest.officials().board, manifest.id());
            if !conflict.checkpoints().iter().all(|signed| signed.is_from(board, id)) {
                return Err(Misuse::OtherElection { url: self.to_string() }.into());
            }
        }
        copied
    }

    /// The same, but a download must be of the `approved` election, if there is one.
    pub(super) fn copy_of(
        &self,
        approved: Option<&Manifest>,
        mirror: Option<&Path>,
        progress: &Progress,
    ) -> Result<Directory, Error> {
        if let Self::Export(path) = self {
            return open(path);
        }
        let mut remote = self.remote()?;
        remote.set_progress(progress);
        if let Some(manifest) = approved {
            remote.require_election(manifest)?;
            remote.set_manifest(manifest.id());
        }
        if let Some(mirror) = mirror {
            return remote.mirror(mirror);
        }
        let scratch = ScratchDir::new_in(std::env::temp_dir())?;
        let mut copy = remote.mirror(scratch.path().join("board"))?;
        copy._scratch = Some(scratch);
        Ok(copy)
    }

    /// Enough of the board to know the election, which over HTTP leaves out ballots and lists.
    pub fn setup(&self) -> Result<Box<dyn Archive>, Error> {
        Ok(match self {
            Self::Export(path) => Box::new(open(path)?),
            Self::Url(_) => Box::new(self.remote()?.setup()?),
        })
    }
}

fn open(path: &Path) -> Result<Directory, Error> {
    if path.join("board.pub").exists() && !path.join("log").exists() {
        return Err(Misuse::BoardDirectory(path.to_owned()).into());
    }
    Directory::open(path)
}
