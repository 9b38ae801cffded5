//! A stored log on its way back into memory.

use std::ops::Range;

use super::{LogState, Opened, Replica};
use crate::attachment::is_name;
use crate::merkle::leaf_hash;
use crate::store::{HELD, Row, Saved, Store};
use crate::{Attachment, Cause, Checkpoint, Error, FileStore, Rules, SigningKey};

/// Shows these stored records in order, and fails unless they are all there and sound.
pub(crate) fn each_row(
    store: &dyn Store,
    mut positions: Range<u64>,
    needed_len: fn(&[u8]) -> usize,
    mut visit: impl FnMut(Row) -> Result<(), Error>,
) -> Result<(), Error> {
    store.replay(positions.clone(), needed_len, &mut |row| {
        if row.position != positions.start
            || (row.bytes.len() == row.length && row.leaf != leaf_hash(&row.bytes))
            || !row.file.iter().chain(&row.mark).all(|name| is_name(name))
        {
            return Err(lost(store, positions.start));
        }
        positions.start += 1;
        visit(row)
    })?;
    if positions.is_empty() { Ok(()) } else { Err(lost(store, positions.start)) }
}

pub(super) fn lost(store: &dyn Store, position: u64) -> Error {
    store.damaged(&format!("record {} is damaged or lost", position + 1))
}

/// The size of the longest held checkpoint in a store, if it keeps them.
pub(super) fn held_size(store: &dyn Store, saved: &Saved) -> Result<Option<u64>, Error> {
    let held = saved.notes.get(HELD).map(|note| store.parse(note)).transpose()?;
    Ok(held.map(|held| held.statement.size))
}

/// Takes what the store lacks of a file from whoever has it. What nobody has stays missing.
pub(super) fn fill(
    files: &FileStore,
    file: &Attachment,
    from: &[&dyn Replica],
) -> Result<(), Error> {
    if from.is_empty() || files.missing(file)?.is_empty() {
        return Ok(());
    }
    for replica in from {
        match replica.fill(files, file) {
            Ok(()) => return Ok(()),
            Err(error) => tracing::debug!(file = file.name, %error, "file not fetched"),
        }
    }
    tracing::warn!(file = file.name, "file missing");
    Ok(())
}

impl<R: Rules> LogState<R> {
    /// Passes the stored records up to `end` through the rules.
    pub(super) fn replay(
        &mut self,
        Opened { store, files, .. }: &Opened,
        end: u64,
        replicas: &[&dyn Replica],
    ) -> Result<(), Error> {
        each_row(&**store, self.tree.len()..end, R::needed_len, |row| {
            self.apply(&row, stored_file::<R>(&**store, &row)?.as_ref(), files, replicas)
        })
    }

    /// As [`push`](Self::push), with the file made whole from `replicas` as far as that goes.
    pub(super) fn apply(
        &mut self,
        row: &Row,
        file: Option<&Attachment>,
        files: &FileStore,
        replicas: &[&dyn Replica],
    ) -> Result<(), Error> {
        let Some(file) = file else { return self.push(row, None, files) };
        // Reading a file finds its damaged pieces, which are missing from then on. Damaged digests
        // hide damaged items until the next reading.
        for _ in 0..3 {
            fill(files, file, replicas)?;
            match self.push(row, Some(file), files) {
                Err(error) if error.cause() == Some(&Cause::Missing) => {}
                done => return done,
            }
        }
        let reason = format!(
            "the board needs the file {}, which is damaged or missing, and no mirror or other \
             source has given it",
            file.name
        );
        Err(Cause::Missing.because(reason).into())
    }

    pub(crate) fn require_root(&self, store: &dyn Store, saved: &Saved) -> Result<(), Error> {
        let is_sound = self.tree.root() == saved.root;
        if is_sound { Ok(()) } else { Err(store.damaged("its records do not match its root")) }
    }

    /// Shows the stored checkpoints and cosignatures.
    pub(crate) fn show_saved(&mut self, store: &dyn Store, saved: &Saved) -> Result<(), Error> {
        for (name, note) in saved.notes.iter().filter(|(name, _)| is_name(name) || *name == HELD) {
            let held = store.parse(note)?;
            if !self.has_had(&held.statement) {
                return Err(store.damaged("its records do not match its checkpoints"));
            }
            self.show(name, held);
        }
        for (mark, signer, line) in &saved.cosignatures {
            let line = line.parse().map_err(|_| store.damaged("a line is malformed"))?;
            self.add_cosignature(mark, *signer, line);
        }
        Ok(())
    }

    /// Shows all that is stored of a log without mirrors, at times that are stored.
    pub(super) fn sign_stored(&mut self, key: &SigningKey) {
        let (size, clock) = self.stored;
        if size == 0 || !self.round.named.is_empty() {
            return;
        }
        let marks = self.marks.iter().map(|(&size, mark)| (mark.name.clone(), size, mark.time));
        for (name, size, time) in Vec::from_iter(marks.chain([(HELD.to_owned(), size, clock)])) {
            self.show(&name, Checkpoint::sign(self.statement(size), key, time));
        }
    }
}

pub(super) fn stored_file<R: Rules>(
    store: &dyn Store,
    row: &Row,
) -> Result<Option<Attachment>, Error> {
    let inspected = row.file.as_ref().and_then(|_| R::inspect(&row.bytes).ok());
    let file = inspected.and_then(|record| record.file);
    if file.as_ref().map(|file| &file.name) != row.file.as_ref() {
        return Err(store.damaged(&format!("record {} names another file", row.position + 1)));
    }
    Ok(file)
}
