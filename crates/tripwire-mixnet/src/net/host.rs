//! The operator's side: a directory with the board's key and log.

mod exported;
mod keys;
mod mirror;
mod restore;

use std::net::TcpListener;
use std::path::Path;

use bulletin_board::{Board, Cause, Mirror, Published, system_time};
#[cfg(feature = "large")]
pub use bulletin_board::{Database, S3Files};
pub use bulletin_board::{FileStore, Options as HostOptions, Storage, is_key_copied};
use keys::Keeper;
pub use keys::back_up_key;
pub use mirror::MirrorHost;
pub use restore::Restored;

use super::rules::ElectionRules;
use super::{Limits, Server};
use crate::archive::Directory;
use crate::light::reading;
use crate::{Checkpoint, Error, Misuse, Party, Progress, VerifyingKey};

type OnFault = Box<dyn Fn(&lattice_store::Error) + Send + Sync>;

/// The durable board of one election, in a directory that it locks.
///
/// It takes the first manifest that names its key and its mirrors, and from then on what a
/// [`Board`](crate::Board) takes. Nothing that it has answered is lost if its process is killed,
/// nor, with mirrors, if its disk is.
#[derive(Debug)]
pub struct Host {
    board: Board<ElectionRules>,
    key: VerifyingKey,
}

impl Host {
    /// Opens the board in `directory`. If that is missing or empty, it makes a board with a new key,
    /// whose public half is left in `board.pub`.
    ///
    /// With the [digest](VerifyingKey::digest) of an `administrator`'s key, it takes no manifest
    /// from anyone else. Without, a board that has no manifest yet is served only on loopback, and
    /// refuses a post that shows signs of a proxy.
    pub fn open(
        directory: impl AsRef<Path>,
        administrator: Option<[u8; 32]>,
    ) -> Result<Self, Error> {
        Self::open_with(directory, administrator, &HostOptions::default())
    }

    /// As [`open`](Self::open), with mirrors or other storage. It asks every mirror, and fetches
    /// what it lacks. While one does not answer, it fails with [`Error::Network`].
    pub fn open_with(
        directory: impl AsRef<Path>,
        administrator: Option<[u8; 32]>,
        options: &HostOptions,
    ) -> Result<Self, Error> {
        Self::load(directory.as_ref(), administrator, options, Box::new(system_time))
    }

    /// Gives the key of the board in `directory`, and makes it as [`open`](Self::open) would. A
    /// [mirror](MirrorHost) needs it before the board can be opened with that mirror.
    pub fn prepare(directory: impl AsRef<Path>) -> Result<VerifyingKey, Error> {
        Ok(Keeper::Board.key_or_new(directory.as_ref())?.verifying_key())
    }

    /// Shows what the board that writes to `database` shows, a moment later, and takes no posts. It
    /// needs no key, and keeps nothing on disk.
    #[cfg(feature = "large")]
    pub fn follow(database: &Database, files: FileStore) -> Result<Self, Error> {
        let rules = |key: &bulletin_board::VerifyingKey| {
            ElectionRules::new(VerifyingKey(key.clone()), None)
        };
        let board = Board::follow(database, files, rules)?;
        Ok(Self { key: VerifyingKey(board.key()?), board })
    }

    #[cfg(test)]
    pub(crate) fn with_clock(
        directory: &Path,
        administrator: Option<[u8; 32]>,
        clock: impl Fn() -> u64 + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Self::load(directory, administrator, &HostOptions::default(), Box::new(clock))
    }

    fn load(
        directory: &Path,
        administrator: Option<[u8; 32]>,
        options: &HostOptions,
        clock: Box<dyn Fn() -> u64 + Send + Sync>,
    ) -> Result<Self, Error> {
        let signing = Keeper::Board.key_or_new(directory)?;
        let key = signing.verifying_key();
        let rules = ElectionRules::new(key.clone(), administrator);
        let board = match Board::open_with(directory, signing.0, rules, clock, options) {
            Err(error) if error.cause() == Some(&Cause::Missing) => {
                let advice = "run `lattice board restore` with an export or an auditor's copy";
                return Err(keys::refuse(directory, format!("{error}; {advice}")));
            }
            board => board?,
        };
        let host = Self { board, key };
        if let (Some(only), Some(_)) = (administrator, host.checkpoint()?) {
            let manifest = reading::manifest_of(&reading::record(&host.board, 0)?);
            if manifest.is_none_or(|it| it.officials().administrator.digest() != only) {
                return Err(Misuse::OtherAdministrator.into());
            }
        }
        Ok(host)
    }

    /// The key that a manifest must name as the board's.
    pub fn verifying_key(&self) -> &VerifyingKey {
        &self.key
    }

    /// The checkpoint over the whole log, once there is a manifest.
    pub fn checkpoint(&self) -> Result<Option<Checkpoint>, Error> {
        self.board.checkpoint()?.map(reading::of_election).transpose()
    }

    /// Serves the board until the result is dropped. `on_fault` hears of each failure of its disk.
    pub fn serve(
        self,
        listener: TcpListener,
        limits: Limits,
        on_fault: impl Fn(&lattice_store::Error) + Send + Sync + 'static,
    ) -> Result<Server, Error> {
        self.start(listener, limits, Box::new(on_fault))
    }

    /// Not generic, so that the server is compiled once, here, and not in every caller.
    #[inline(never)]
    fn start(
        self,
        listener: TcpListener,
        limits: Limits,
        on_fault: OnFault,
    ) -> Result<Server, Error> {
        Ok(Server::start(self.board, listener, limits, on_fault)?)
    }

    /// Writes the export of a board or a mirror that is not running to `out`, or brings it up to
    /// date, as [`Remote::mirror`](super::Remote::mirror) does. Gives it with its checkpoint, which
    /// is a held one. No mirror need be running.
    pub fn export(
        directory: impl AsRef<Path>,
        out: impl AsRef<Path>,
        progress: &Progress,
    ) -> Result<(Directory, Checkpoint), Error> {
        Self::export_with(directory, &Storage::default(), out, progress)
    }

    /// As [`export`](Self::export), from other storage. A board in PostgreSQL may be running.
    pub fn export_with(
        directory: impl AsRef<Path>,
        storage: &Storage,
        out: impl AsRef<Path>,
        progress: &Progress,
    ) -> Result<(Directory, Checkpoint), Error> {
        export(directory.as_ref(), storage, out.as_ref(), progress)
    }
}

fn export(
    directory: &Path,
    storage: &Storage,
    out: &Path,
    progress: &Progress,
) -> Result<(Directory, Checkpoint), Error> {
    let write = |from: &dyn Published| {
        let export = super::mirror::update(from, out, None, &progress.of(Party::BOARD))?;
        Ok((export, reading::head(from)?))
    };
    if Keeper::of(directory) == Some(Keeper::Mirror) {
        write(
            Mirror::open(directory, Keeper::Mirror.key(directory)?.0, |_| true, storage)?
                .published(),
        )
    } else {
        write(&read(directory, storage)?)
    }
}

/// This may be a backup, and a checkpoint of today over it would be proof of truncation.
fn read(directory: &Path, storage: &Storage) -> Result<Board<ElectionRules>, Error> {
    let key = Keeper::Board.key(directory)?;
    let rules = ElectionRules::new(key.verifying_key(), None);
    Ok(Board::read(directory, key.0, rules, storage)?)
}
