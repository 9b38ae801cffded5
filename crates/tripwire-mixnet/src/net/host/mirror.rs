//! The operator's side of a mirror: a directory with its key and its copy of a board's log.

use std::net::TcpListener;
use std::path::Path;

use bulletin_board::Mirror;

use super::keys::{Keeper, refuse};
use super::{OnFault, Storage};
use crate::board::record::SigningKey;
use crate::light::reading;
use crate::net::{Limits, Server};
use crate::{Checkpoint, Error, Secret, VerifyingKey};

/// A mirror of one board, in a directory that it locks. The board sends it the log and the files,
/// and it serves them to anyone.
#[derive(Debug)]
pub struct MirrorHost {
    mirror: Mirror,
    key: VerifyingKey,
}

impl MirrorHost {
    /// Opens the mirror of the board whose key has this [digest](VerifyingKey::digest). A missing
    /// or empty directory gets a new key, whose public half is left in `mirror.pub`. It takes no
    /// record until that key is [backed up](super::back_up_key).
    pub fn open(
        directory: impl AsRef<Path>,
        board: [u8; 32],
        storage: &Storage,
    ) -> Result<Self, Error> {
        let directory = directory.as_ref();
        Self::with_key(directory, Keeper::Mirror.key_or_new(directory)?, board, storage)
    }

    /// As [`open`](Self::open), with the key of a mirror that was lost. The board fills it again.
    pub fn rebuild(
        directory: impl AsRef<Path>,
        backup: &Secret,
        board: [u8; 32],
        storage: &Storage,
    ) -> Result<Self, Error> {
        let directory = directory.as_ref();
        if SigningKey::from_secret(backup).verifying_key().digest() == board {
            return Err(refuse(directory, "the backup is of the board's key, not of a mirror's"));
        }
        Self::with_key(directory, Keeper::Mirror.put_back(directory, backup)?, board, storage)
    }

    fn with_key(
        directory: &Path,
        key: SigningKey,
        board: [u8; 32],
        storage: &Storage,
    ) -> Result<Self, Error> {
        let follows =
            move |key: &bulletin_board::VerifyingKey| VerifyingKey(key.clone()).digest() == board;
        Ok(Self {
            key: key.verifying_key(),
            mirror: Mirror::open(directory, key.0, follows, storage)?,
        })
    }

    /// The key that a manifest must name as a mirror's.
    pub fn verifying_key(&self) -> &VerifyingKey {
        &self.key
    }

    /// Its longest held checkpoint, if it has one.
    pub fn checkpoint(&self) -> Result<Option<Checkpoint>, Error> {
        self.mirror.published().checkpoint()?.map(reading::of_election).transpose()
    }

    /// Serves the mirror until the result is dropped. `on_fault` hears of each failure of its disk.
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
        Ok(Server::start_mirror(self.mirror, listener, limits, on_fault)?)
    }
}
