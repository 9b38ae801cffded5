//! The files of a copy, each fetched when it is first needed.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bulletin_board::Client;
use lattice_store::sync_dir;
use lattice_wire::merkle::Hash;

use super::staging::Staging;
use super::transfer;
use crate::archive::{Directory, FileName, ReadAt, at, open_file};
use crate::light::reading;
use crate::storage::Listing;
use crate::{Error, Progress};

/// The folder of a copy that holds digest files, and files that are not yet whole.
pub(super) const SHELF: &str = ".fetched";

pub(super) struct Shelf {
    pub(super) board: Client,
    pub(super) path: PathBuf,
    pub(super) progress: Progress,
    /// The files that have been fetched or checked, with their roots.
    sound: Mutex<HashSet<(FileName, Hash)>>,
}

impl Shelf {
    pub(super) fn new(board: &Client, path: &Path, progress: &Progress) -> Self {
        let (board, progress) = (board.clone(), progress.clone());
        Self { board, path: path.to_owned(), progress, sound: Mutex::default() }
    }

    /// Leaves the file in the copy. One that is there is checked once, and fetched again if need be.
    pub(super) fn fetch(&self, entry: FileName, listing: &Listing) -> Result<(), Error> {
        let sound = || self.sound.lock().unwrap_or_else(PoisonError::into_inner);
        if sound().contains(&(entry, listing.root)) {
            return Ok(());
        }
        // Not under a lock: a thread that hashes may take up other work that needs this shelf.
        if !has(&Directory::open(&self.path)?, entry, *listing, &self.progress)? {
            let _turn = self.take_turn()?;
            let (part, whole) = (self.path_of(entry, "part"), self.path.join(entry.to_string()));
            let digests = self.path_of(entry, "digests");
            transfer::file(&self.board, entry, listing, &digests, &part, &self.progress)?;
            fs::rename(part, &whole).map_err(at(&whole))?;
            sync_dir(&self.path)?;
        }
        sound().insert((entry, listing.root));
        Ok(())
    }

    pub(super) fn digests(
        &self,
        entry: FileName,
        listing: &Listing,
    ) -> Result<Option<Box<dyn ReadAt>>, Error> {
        let (_turn, path) = (self.take_turn()?, self.path_of(entry, "digests"));
        transfer::digests(&self.board, entry, listing, &path)?;
        open_file(path, entry)
    }

    /// Has each file checked again before its next use, and says whether any had been used.
    pub(super) fn forget(&self) -> bool {
        let mut sound = self.sound.lock().unwrap_or_else(PoisonError::into_inner);
        sound.drain().count() > 0
    }

    /// Takes the copy's lock, as an update does.
    fn take_turn(&self) -> Result<Staging, Error> {
        let (turn, folder) = (Staging::open(&self.path)?, self.path.join(SHELF));
        fs::create_dir_all(&folder).map_err(at(&folder)).map(|()| turn)
    }

    fn path_of(&self, entry: FileName, ending: &str) -> PathBuf {
        self.path.join(SHELF).join(format!("{entry}.{ending}"))
    }
}

/// Whether the file is there, and matches its record.
pub(super) fn has(
    copy: &Directory,
    entry: FileName,
    listing: Listing,
    progress: &Progress,
) -> Result<bool, Error> {
    match reading::check_file(copy, entry, listing, progress) {
        Err(Error::Damaged(_)) => Ok(false),
        checked => checked.map(|()| true),
    }
}

/// Removes what is no part of an export.
pub(super) fn clear(copy: &Path) -> Result<(), Error> {
    let folder = copy.join(SHELF);
    match fs::remove_dir_all(&folder) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(at(&folder)(error)),
        _ => Ok(()),
    }
}
