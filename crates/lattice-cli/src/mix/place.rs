//! Where a command finds the board: at a URL, or in an export.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use lattice_store::{Access, ScratchDir, create_file};
use tripwire_mixnet::archive::{Archive, Directory};
use tripwire_mixnet::net::Remote;
use tripwire_mixnet::{Audit, Checkpoint, Error, Fingerprint, Manifest, Progress};

use super::with_progress;
use crate::console::Console;
use crate::failure::Failure;

/// A `DIR_OR_URL` argument.
#[derive(Clone)]
pub(super) enum Place {
    Export(PathBuf),
    Url(String),
}

impl From<OsString> for Place {
    fn from(argument: OsString) -> Self {
        match argument.to_str() {
            Some(url) if url.contains("://") => Self::Url(url.to_owned()),
            _ => Self::Export(argument.into()),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Export(path) => path.display().fmt(f),
            Self::Url(url) => url.fmt(f),
        }
    }
}

/// An export on this machine.
pub(super) struct LocalCopy {
    pub(super) archive: Directory,
    _scratch: Option<ScratchDir>,
}

impl Place {
    pub(super) fn remote(&self) -> Result<Option<Remote>, Error> {
        match self {
            Self::Export(_) => Ok(None),
            Self::Url(url) => Remote::new(url).map(Some),
        }
    }

    /// The export itself, or the board brought into `mirror`, or else into a temporary directory.
    pub(super) fn copy(
        &self,
        mirror: Option<&Path>,
        progress: &Progress,
    ) -> Result<LocalCopy, Error> {
        self.copy_of(None, mirror, progress)
    }

    /// The same, but a download must be of the `approved` election, if there is one.
    pub(super) fn copy_of(
        &self,
        approved: Option<&Manifest>,
        mirror: Option<&Path>,
        progress: &Progress,
    ) -> Result<LocalCopy, Error> {
        let mut remote = match self {
            Self::Export(path) => return Ok(LocalCopy { archive: open(path)?, _scratch: None }),
            Self::Url(url) => Remote::new(url)?,
        };
        remote.set_progress(progress);
        if let Some(manifest) = approved {
            require_election(&remote, manifest)?;
            remote.set_manifest(manifest.id());
        }
        if let Some(mirror) = mirror {
            return Ok(LocalCopy { archive: remote.mirror(mirror)?, _scratch: None });
        }
        let scratch = ScratchDir::new_in(std::env::temp_dir())?;
        let archive = remote.mirror(scratch.path().join("board"))?;
        Ok(LocalCopy { archive, _scratch: Some(scratch) })
    }

    /// Enough of the board to know the election, which over HTTP leaves out ballots and lists.
    pub(super) fn setup(&self) -> Result<Box<dyn Archive>, Error> {
        Ok(match self {
            Self::Export(path) => Box::new(open(path)?),
            Self::Url(url) => Box::new(Remote::new(url)?.setup()?),
        })
    }
}

fn open(path: &Path) -> Result<Directory, Error> {
    if path.join("board.pub").exists() && !path.join("log").exists() {
        return Err(Error::Invalid(format!(
            "{}: this is a board's own directory; give its URL, or an export of it",
            path.display()
        )));
    }
    Directory::open(path)
}

/// Refuses a mistyped URL before anything from it is stored.
pub(super) fn require_election(remote: &Remote, manifest: &Manifest) -> Result<(), Error> {
    let reason = match remote.checkpoint()? {
        Some(head) if head.is_from(&manifest.officials().board, manifest.id()) => return Ok(()),
        Some(_) => "this board holds another election",
        None => "this board holds no election",
    };
    Err(Error::Invalid(format!("{}: {reason}", remote.url())))
}

/// If the error is a board's conflicting checkpoints, saves both under names that begin as `stem`.
pub(super) fn keep_evidence(error: Error, stem: &Path) -> Failure {
    let Error::Conflict(conflict) = &error else { return error.into() };
    with_evidence(&error, &[conflict.held.clone(), conflict.shown.clone()], stem)
}

/// Saves the checkpoints that prove this error, and names their files after it.
pub(super) fn with_evidence(error: &Error, checkpoints: &[Checkpoint], stem: &Path) -> Failure {
    // A name that began as `.` would lie within the export.
    let named = stem.file_name().is_none().then(|| stem.canonicalize().ok()).flatten();
    let stem = named.as_deref().unwrap_or(stem).components().as_path();
    let save = |checkpoint: &Checkpoint| {
        let (size, root) = (checkpoint.size(), hex::encode(&checkpoint.root()[..4]));
        let mut path = stem.to_owned();
        path.as_mut_os_string().push(format!("-{size}-{root}.checkpoint"));
        // The same conflict may be met again, and the first copy is as good.
        if !path.exists() {
            create_file(&path, checkpoint.to_string().as_bytes(), Access::Public)?;
        }
        Ok::<_, lattice_store::Error>(path.display().to_string())
    };
    Failure::check(match checkpoints.iter().map(save).collect::<Result<Vec<_>, _>>() {
        Ok(names) => format!("{error}\nThe signed evidence is in {}.", names.join(" and ")),
        Err(fault) => {
            let texts: String = checkpoints.iter().map(|one| format!("\n{one}")).collect();
            format!("{error}\nThe evidence was not saved ({fault}):{texts}")
        }
    })
}

/// The election that an observer looks at.
#[derive(clap::Args)]
pub(super) struct Observed {
    /// The board's URL, or an export of it
    #[arg(value_name = "DIR_OR_URL")]
    pub(super) place: Place,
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
        match &self.place {
            Place::Export(path) => Some(path),
            Place::Url(_) => self.mirror.as_deref(),
        }
    }

    /// Whether nothing is known of the board beforehand, so that it may well be empty.
    pub(super) fn is_unpinned(&self) -> bool {
        self.fingerprint.is_none()
            && !self.mirror.as_ref().is_some_and(|dir| dir.join("log").exists())
    }

    /// A conflict that no earlier download vouches for must be of the pinned election's board.
    fn confirm(&self, error: Error) -> Error {
        let (Error::Conflict(conflict), Some(pinned)) = (&error, self.fingerprint) else {
            return error;
        };
        if self.mirror.as_ref().is_some_and(|dir| dir.join("checkpoint").exists()) {
            return error;
        }
        let audit = Audit::new().fingerprint(pinned);
        match self.place.setup().and_then(|setup| audit.status(&*setup)).map(|it| it.manifest) {
            Ok(it) if conflict.shown.is_from(&it.officials().board, it.id()) => error,
            Ok(_) => Error::Invalid(format!("{}: it answered for another election", self.place)),
            Err(unpinned) => unpinned,
        }
    }

    /// Runs `work` on a local copy, with an audit that is pinned and shows its progress.
    pub(super) fn examine<T>(
        &self,
        audit: Audit,
        console: &Console,
        work: impl FnOnce(Audit, &dyn Archive) -> Result<T, Error>,
    ) -> Result<(LocalCopy, T), Failure> {
        let mirror = self.mirror.as_deref();
        if mirror.is_some() && matches!(self.place, Place::Export(_)) {
            return Err(Failure::input("--mirror goes with a URL, and not with an export"));
        }
        let audit = self.fingerprint.into_iter().fold(audit, Audit::fingerprint);
        let examined = with_progress(console, |progress| {
            let copy = self.place.copy(mirror, progress).map_err(|error| self.confirm(error))?;
            let found = work(audit.progress(progress), &copy.archive)?;
            Ok((copy, found))
        });
        examined.map_err(|error| keep_evidence(error, mirror.unwrap_or(Path::new("board"))))
    }
}

/// For a step that has neither a URL nor `--out`.
pub(super) fn not_a_url(place: &Place) -> Failure {
    let reason = "an export takes no posts; add --out FILE, or give a URL that begins with http://";
    Failure::input(reason).about(place)
}
