//! A board that is rebuilt from its key and from copies of its log.

use std::fs;
use std::path::Path;

use bulletin_board::Error::Usage;
use bulletin_board::{Board, Mirror, MirrorFault, Published, Replica, UsageError, replica_at};
use lattice_store::sync_dir;

use super::exported::Exported;
use super::keys::{Keeper, RESTORING, refuse};
use super::{Host, Storage, read};
use crate::archive::at;
use crate::net::rules::ElectionRules;
use crate::{Error, Secret};

/// What a restore has brought back.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Restored {
    /// The records that the board shows. Any that were never held follow when it is served.
    pub records: u64,
    /// The files that no source had whole. Anyone who has one can upload it again.
    pub missing_files: Vec<String>,
}

impl Host {
    /// Rebuilds a board from the [backup](super::back_up_key) of its key and the longest of
    /// `sources`. Each is the URL or the stopped directory of a mirror or board, or an export.
    /// Sources that are not of one log are refused.
    ///
    /// `directory` may be missing, empty, or an old copy of the board. It cannot be served
    /// until this has succeeded, and after an interruption the same call carries on.
    pub fn restore(
        directory: impl AsRef<Path>,
        backup: &Secret,
        sources: &[impl AsRef<Path>],
        storage: &Storage,
    ) -> Result<Restored, Error> {
        let sources = sources.iter().map(|source| open(source.as_ref()));
        restore(directory.as_ref(), backup, &sources.collect::<Result<Vec<_>, _>>()?, storage)
    }
}

fn restore(
    directory: &Path,
    backup: &Secret,
    sources: &[Box<dyn Replica>],
    storage: &Storage,
) -> Result<Restored, Error> {
    let sources = Vec::from_iter(sources.iter().map(|source| &**source));
    // Before the directory is touched, so that a wrong key or source leaves nothing behind.
    let public = crate::board::record::SigningKey::from_secret(backup).verifying_key();
    let mut has_records = false;
    for source in &sources {
        let Some(last) = source.last()? else { continue };
        if !last.is_from(&public.0) {
            return Err(refuse(
                source.name().as_ref(),
                "its log is not signed by the backup's key",
            ));
        }
        has_records = true;
    }
    if !has_records {
        return Err(refuse(directory, "no source has a record to restore"));
    }
    let marker = directory.join(RESTORING);
    let was_fit = Keeper::of(directory) == Some(Keeper::Board) && !marker.exists();
    let (key, rules) =
        (Keeper::Board.put_back(directory, backup)?, ElectionRules::new(public, None));
    let board = Board::restore(directory, key.0, rules, storage, &sources);
    // A fork is found before anything changes, and must not lock up a board that was fit to serve.
    let is_fork = matches!(board, Err(Usage(UsageError::Mirror(MirrorFault::Fork(..)))));
    if board.is_ok() || (was_fit && is_fork) {
        fs::remove_file(&marker).map_err(at(&marker))?;
        sync_dir(directory)?;
    }
    let (board, mut missing_files) = (board?, Vec::new());
    for logged in board.files()? {
        if !board.file_store().missing(&logged.file)?.is_empty() {
            missing_files.push(logged.file.name);
        }
    }
    let records = board.checkpoint()?.map_or(0, |head| head.statement.size);
    Ok(Restored { records, missing_files })
}

fn open(source: &Path) -> Result<Box<dyn Replica>, Error> {
    if let Some(url) = source.to_str().filter(|text| text.contains("://")) {
        return Ok(replica_at(url)?);
    }
    let storage = &Storage::default();
    Ok(match Keeper::of(source) {
        Some(Keeper::Board) => read(source, storage)?.into_replica(),
        Some(Keeper::Mirror) => {
            Mirror::open(source, Keeper::Mirror.key(source)?.0, |_| true, storage)?.into_replica()
        }
        None => Box::new(Exported::open(source)?),
    })
}
