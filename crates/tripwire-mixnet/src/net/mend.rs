//! Putting right a local log that no longer matches its checkpoint.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use bulletin_board::Published;
use lattice_wire::merkle::{Frontier, leaf_hash};

use super::staging::Staging;
use super::transfer;
use crate::archive::{Directory, FileName, at};
use crate::board::write_checkpoint;
use crate::light::errors::garbled;
use crate::light::reading;
use crate::{Error, Progress, RecordId};

/// Compares the copy with the board's log, record by record.
///
/// The copy may be the last of a log that the board has lost. So a record is overwritten only by
/// one that is proved to lie under the copy's own checkpoint. If it is that checkpoint which is
/// damaged, nothing is overwritten, and the board's takes its place if its log begins with this.
pub(super) fn mend(
    board: &dyn Published,
    staging: &Staging,
    expected: Option<RecordId>,
    progress: &Progress,
) -> Result<(), Error> {
    let manifest = reading::manifest_of(&reading::record(board, 0)?);
    let manifest = manifest.filter(|it| expected.is_none_or(|id| id == it.log_id()));
    let manifest = manifest.ok_or_else(|| garbled("its log is of another election"))?;
    let own = staging.checkpoint(FileName::Head).ok().flatten().filter(|it| it.is_held(&manifest));
    let head = match &own {
        Some(own) => reading::head_after(board, own, &manifest).map(|_| own.clone()),
        None => reading::require_held(&reading::head(board)?, &manifest),
    }?;
    let differs = || staging.damaged("it matches neither its checkpoint nor the board");
    let path = staging.path_of(FileName::Log);
    let mut log = File::options().read(true).write(true).open(&path).map_err(at(&path))?;
    let (length, mut offset, mut tree) = (staging.log_len()?, 0, Frontier::new());
    transfer::records(board, 0..head.size(), |record| {
        progress.report("sending its log again", tree.len(), head.size());
        let bytes = record.as_bytes();
        let mut found = vec![0; length.saturating_sub(offset).min(bytes.len() as u64) as usize];
        log.read_exact(&mut found).map_err(at(&path))?;
        if !bytes.starts_with(&found) {
            own.as_ref().ok_or_else(differs)?;
            reading::require_under(board, &record, tree.len(), &head)?;
        }
        if found != bytes {
            log.seek(SeekFrom::Start(offset))
                .and_then(|_| log.write_all(bytes))
                .map_err(at(&path))?;
        }
        tree.push(leaf_hash(bytes));
        offset += bytes.len() as u64;
        Ok(())
    })?;
    if tree.root() != head.root() {
        return Err(garbled("its records do not match its checkpoint"));
    } else if length > offset && own.is_none() {
        return Err(differs());
    }
    log.set_len(offset).and_then(|()| log.sync_data()).map_err(at(&path))?;
    write_checkpoint(&mut Directory::open(staging.path())?, FileName::Head, &head)
}
