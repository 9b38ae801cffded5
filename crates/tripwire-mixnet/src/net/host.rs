//! The operator's side: a directory with the board's key and log.

use std::net::TcpListener;
use std::path::Path;

use bulletin_board::{Board, Published, system_time};
use lattice_store::{
    Access, DirLock, ErrorKind, create_file, list_dir, read_message, replace_file,
};

use super::rules::ElectionRules;
use super::{Limits, Server, mirror, reading};
use crate::archive::Directory;
use crate::board::record::SigningKey;
use crate::{
    Checkpoint, Error, Message, Misuse, Party, Progress, Secret, VerifyingKey, system_rng,
};

const SECRET_FILE: &str = "board.key";
const PUBLIC_FILE: &str = "board.pub";
const KEY_FILE_LIMIT: usize = 1 << 20;

/// The durable board of one election, in a directory that it locks.
///
/// It takes the first manifest that names its key, and from then on what a
/// [`Board`](crate::Board) takes. Nothing that it has answered is lost if its process is killed.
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
        Self::with_clock(directory.as_ref(), administrator, system_time)
    }

    pub(crate) fn with_clock(
        directory: &Path,
        administrator: Option<[u8; 32]>,
        clock: impl Fn() -> u64 + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        if directory.join(SECRET_FILE).symlink_metadata().is_err() {
            create(directory)?;
        }
        let host = Self::existing(directory, administrator, clock)?;
        let public = directory.join(PUBLIC_FILE);
        if read_message(&public, KEY_FILE_LIMIT).ok().as_ref() != Some(&host.key) {
            replace_file(&public, &host.key.to_bytes(), Access::Public)?;
        }
        if let (Some(only), Some(_)) = (administrator, host.checkpoint()?) {
            let manifest = reading::manifest_of(&reading::record(&host.board, 0)?);
            if manifest.is_none_or(|it| it.officials().administrator.digest() != only) {
                return Err(Misuse::OtherAdministrator.into());
            }
        }
        Ok(host)
    }

    fn existing(
        directory: &Path,
        administrator: Option<[u8; 32]>,
        clock: impl Fn() -> u64 + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let secret: Secret = read_message(directory.join(SECRET_FILE), KEY_FILE_LIMIT)?;
        let signing = SigningKey::from_secret(&secret);
        let key = signing.verifying_key();
        let rules = ElectionRules::new(key.clone(), administrator);
        Ok(Self { board: Board::open(directory, signing.0, rules, clock)?, key })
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
        on_fault: Box<dyn Fn(&lattice_store::Error) + Send + Sync>,
    ) -> Result<Server, Error> {
        Ok(Server::start(self.board, listener, limits, on_fault)?)
    }

    /// Writes the export of a board that is not running to `out`, or brings it up to date, as
    /// [`Remote::mirror`](super::Remote::mirror) does. Gives it with its checkpoint.
    pub fn export(
        directory: impl AsRef<Path>,
        out: impl AsRef<Path>,
        progress: &Progress,
    ) -> Result<(Directory, Checkpoint), Error> {
        // This may be a backup, and a checkpoint of today over it would be proof of truncation.
        let host = Self::existing(directory.as_ref(), None, || 0)?;
        let export = mirror::update(&host.board, out.as_ref(), None, &progress.of(Party::BOARD))?;
        Ok((export, reading::head(&host.board)?))
    }
}

/// Makes the key. A start that was killed before that leaves only a lock and a temporary file.
fn create(directory: &Path) -> Result<(), Error> {
    match lattice_store::create_dir(directory, Access::Public) {
        Err(error) if matches!(error.kind(), ErrorKind::NotEmpty) => {
            if !list_dir(directory)?.is_empty() {
                return Err(Misuse::NotABoard(directory.to_owned()).into());
            }
        }
        made => made?,
    }
    let _lock = DirLock::acquire(directory)?;
    let secret = Secret::generate(&mut system_rng()).to_secret_bytes();
    Ok(create_file(directory.join(SECRET_FILE), &secret, Access::Owner)?)
}
