use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use lattice_store::ScratchDir;

use super::{Remote, Replica, Wanted};
use crate::archive::{Archive, Directory};
use crate::audit::{ElectionStatus, Subject};
use crate::{Audit, Error, Fingerprint, Manifest, Misuse, Progress, Verdict};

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

    /// The export itself, or the whole board brought into `mirror`, or else into a temporary
    /// directory. With a `pinned` election, a stranger who answers at the URL cannot stage a conflict.
    pub fn copy(
        &self,
        pinned: Option<Fingerprint>,
        mirror: Option<&Path>,
        progress: &Progress,
    ) -> Result<Directory, Error> {
        if let Self::Export(path) = self {
            return open(path);
        }
        let remote = self.client(None, progress)?;
        if let Some(path) = mirror {
            return self.screen(remote.mirror(path), pinned, mirror);
        }
        let scratch = ScratchDir::new_in(std::env::temp_dir())?;
        let mut copy = self.screen(remote.mirror(scratch.path().join("board")), pinned, None)?;
        copy._scratch = Some(scratch);
        Ok(copy)
    }

    /// The export itself, or this election's whole log brought up to date in `directory`, with files
    /// and digest files on demand. Old records are not read again: see [`Replica::mending`].
    pub fn replica(
        &self,
        manifest: &Manifest,
        directory: &Path,
        progress: &Progress,
    ) -> Result<Replica, Error> {
        self.replica_of(Some(manifest), Some(directory), progress)
    }

    /// The same for whoever has no manifest. The arguments are those of [`Location::copy`].
    pub fn observe(
        &self,
        pinned: Option<Fingerprint>,
        mirror: Option<&Path>,
        progress: &Progress,
    ) -> Result<Replica, Error> {
        self.screen(self.replica_of(None, mirror, progress), pinned, mirror)
    }

    /// The export itself, or only the officials' records with their proofs. Files are fetched on
    /// demand into `directory`, or else into a temporary one. A server that has no index, such as a
    /// mirror, gives the whole log instead.
    ///
    /// It is no basis for an audit, or for an auditor's step. Until the close, only the board says
    /// that no record is left out, and the turnout is always its word.
    pub fn excerpt(
        &self,
        manifest: Option<&Manifest>,
        directory: Option<&Path>,
        wanted: Wanted,
        progress: &Progress,
    ) -> Result<Replica, Error> {
        match self {
            Self::Export(path) => open(path).map(Replica::from),
            Self::Url(_) => {
                Replica::of_excerpt(&self.client(manifest, progress)?, directory, wanted)
            }
        }
    }

    /// What a voter needs of the board, which over HTTP leaves out the roll, ballots and lists.
    pub fn setup(&self) -> Result<Box<dyn Archive>, Error> {
        Ok(match self {
            Self::Export(path) => Box::new(open(path)?),
            Self::Url(_) => Box::new(self.remote()?.setup()?),
        })
    }

    /// Where the election stands. Over HTTP it reads only an excerpt, unless the log is to be kept in
    /// a `mirror`.
    pub fn status(
        &self,
        pinned: Option<Fingerprint>,
        mirror: Option<&Path>,
        progress: &Progress,
    ) -> Result<ElectionStatus, Error> {
        let audit = pinned.into_iter().fold(Audit::new(), Audit::fingerprint).progress(progress);
        let audit = if let Self::Url(_) = self { audit.short() } else { audit };
        let copy = match mirror {
            Some(_) => self.observe(pinned, mirror, progress)?,
            None => self.excerpt(None, None, Wanted::Status, progress)?,
        };
        copy.mending(|| audit.status(&copy))
    }

    /// Audits the election, and gives the copy that was judged. Over HTTP it is a
    /// [short](Audit::short) audit, unless `full` is set; after blame or damage the full one decides.
    /// Every byte of an export is checked. The other arguments are those of [`Location::copy`].
    pub fn verify(
        &self,
        audit: &Audit,
        pinned: Option<Fingerprint>,
        mirror: Option<&Path>,
        full: bool,
        progress: &Progress,
    ) -> Result<(Replica, Verdict), Error> {
        let audit = pinned.into_iter().fold(audit.clone(), Audit::fingerprint).progress(progress);
        let copy = if full || matches!(self, Self::Export(_)) {
            Replica::from(self.copy(pinned, mirror, progress)?)
        } else {
            let copy = self.observe(pinned, mirror, progress)?;
            match audit.clone().short().verify(&copy)? {
                Verdict::Blame(_) | Verdict::Damaged(_) => {
                    self.screen(copy.into_export(), pinned, mirror)?
                }
                verdict => return Ok((copy, verdict)),
            }
        };
        audit.verify(&copy).map(|verdict| (copy, verdict))
    }

    fn replica_of(
        &self,
        approved: Option<&Manifest>,
        directory: Option<&Path>,
        progress: &Progress,
    ) -> Result<Replica, Error> {
        match self {
            Self::Export(path) => open(path).map(Replica::from),
            Self::Url(_) => Replica::of_log(&self.client(approved, progress)?, directory),
        }
    }

    fn client(&self, approved: Option<&Manifest>, progress: &Progress) -> Result<Remote, Error> {
        let mut remote = self.remote()?;
        remote.set_progress(progress);
        if let Some(manifest) = approved {
            remote.require_election(manifest)?;
            remote.set_manifest(manifest.log_id());
        }
        Ok(remote)
    }

    /// Passes on a conflict only if it is of the pinned election.
    fn screen<T>(
        &self,
        copied: Result<T, Error>,
        pinned: Option<Fingerprint>,
        mirror: Option<&Path>,
    ) -> Result<T, Error> {
        // The mirror may itself be a stranger's work, so it vouches only for the pinned election.
        let held = || Subject::read(&Directory::open(mirror?).ok()?).ok()?.fingerprint;
        if let (Err(Error::Conflict(conflict)), Some(_)) = (&copied, pinned)
            && held() != pinned
        {
            let manifest = self.status(pinned, None, &Progress::default())?.manifest;
            if !conflict.checkpoints().iter().all(|signed| signed.is_held(&manifest)) {
                return Err(Misuse::OtherElection { url: self.to_string() }.into());
            }
        }
        copied
    }
}

fn open(path: &Path) -> Result<Directory, Error> {
    if path.join("board.pub").exists() && !path.join("log").exists() {
        return Err(Misuse::BoardDirectory(path.to_owned()).into());
    }
    Directory::open(path)
}
