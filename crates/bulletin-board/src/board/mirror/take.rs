//! What a mirror does with a push.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{BOARD, Cosigner, FILES, LAST, LATEST, Push, Signed, Status};
use crate::board::{Role, lock};
use crate::checkpoint::is_name;
use crate::key_copy::is_key_copied;
use crate::merkle::leaf_hash;
use crate::protocol::Text;
use crate::store::{Commit, HELD, Notes, Row};
use crate::{
    Board, Cause, Checkpoint, Cosignature, Error, Refusal, Rules, VerifyingKey, system_time,
};

#[cfg_attr(not(feature = "server"), allow(dead_code, reason = "pushes come over HTTP"))]
impl<R: Rules> Board<R> {
    pub(crate) fn cosigner(&self) -> Result<&Cosigner, Refusal> {
        match &self.role {
            Role::Mirror(cosigner) => Ok(cosigner),
            _ => Err(Cause::NotFound.because("this is a board, and not a mirror")),
        }
    }

    pub(crate) fn mirror_status(&self) -> Result<Status, Error> {
        Ok(lock(&self.cosigner()?.status)?.clone())
    }

    /// Reads a push, or its head alone, if this mirror's board signed it.
    fn read_push<'a>(&self, body: &'a [u8]) -> Result<Signed<'a>, Error> {
        let (cosigner, signed) = (self.cosigner()?, Signed::read(body)?);
        let known = lock(&self.log.state)?.board.clone();
        if !known.map_or_else(|| (cosigner.follows)(&signed.board), |known| known == signed.board) {
            return Err(Refusal::rule("other-board", "this mirror follows another board").into());
        }
        Ok(signed)
    }

    /// Refuses a head that is not the board's. True if it announces the records that come next,
    /// which no head that has been taken before does.
    pub(crate) fn awaits_push(&self, head: &[u8]) -> Result<bool, Error> {
        let Push { old, checkpoint, .. } = self.read_push(head)?.push;
        let has_records = checkpoint.is_some_and(|it| it.statement.size > old);
        Ok(has_records && old == lock(&self.log.state)?.tree.len())
    }

    /// Gives the mirror's line on the push's checkpoint, or what it lacks of the file on offer.
    pub(crate) fn take_push(&self, body: &[u8]) -> Result<String, Error> {
        let Signed { board, push, records } = self.read_push(body)?;
        match (&push.checkpoint, &push.offer) {
            (Some(checkpoint), _) => {
                let forged =
                    || Refusal::rule("signature", "the board did not sign this checkpoint");
                let signed = checkpoint.held(&board, &[]).ok_or_else(forged)?;
                Ok(format!("{}\n", self.extend(board, signed, push, &records)?))
            }
            (None, Some(file)) => Ok(self.take_offer(file)?.write()),
            (None, None) => Ok(String::new()),
        }
    }

    fn extend(
        &self,
        board: VerifyingKey,
        mut signed: Checkpoint,
        push: Push,
        records: &[&[u8]],
    ) -> Result<Cosignature, Error> {
        let cosigner = self.cosigner()?;
        let mut status = lock(&cosigner.status)?;
        let Status { last, latest, .. } = &mut *status;
        let mut frontier = lock(&self.log.state)?.frontier.clone();
        let old = frontier.len();
        if push.old != old {
            return Err(Cause::OutOfStep.because(format!("{old} records are here")).into());
        } else if old == 0 && !is_key_copied(&self.directory) {
            let reason = "this mirror takes no record until its key has a backup";
            return Err(Refusal::rule("key-not-copied", reason).into());
        }
        let rows = Vec::from_iter(records.iter().zip(old..).map(|(record, position)| {
            let (leaf, length, bytes) = (leaf_hash(record), record.len(), record.to_vec());
            frontier.push(leaf);
            Arc::new(Row {
                position,
                id: leaf,
                leaf,
                time: 0,
                file: None,
                mark: None,
                length,
                bytes,
            })
        }));
        let (statement, size, root) = (signed.statement.clone(), frontier.len(), frontier.root());
        if (statement.size, statement.root) != (size, root)
            || size == 0
            || last.as_ref().is_some_and(|last| last.statement.origin != statement.origin)
        {
            let reason = "the checkpoint is not over this mirror's log and the new records";
            return Err(Refusal::rule("fork", reason).into());
        } else if !is_name(&statement.mirror_name()) {
            return Err(Refusal::rule("origin", "the log's name is too long").into());
        }

        // Nobody sees the line before the commit, which stores it too.
        let same = last.clone().filter(|it| rows.is_empty() && it.board.time >= signed.board.time);
        let is_news = same.is_none();
        match same {
            Some(same) => signed = same,
            None => {
                signed.cosignatures = vec![statement.sign_as_mirror(&cosigner.key, system_time())]
            }
        }
        let line = signed.cosignatures.first().cloned();
        let line = line.ok_or_else(|| self.log.store.damaged("its notes are damaged"))?;

        let state = lock(&self.log.state)?;
        let own = push.mark.into_iter().chain([HELD.to_owned()]).map(|name| (name, signed.clone()));
        let mut held = BTreeMap::new();
        for (name, new) in own.filter(|_| push.is_alone).chain(push.held) {
            let kept = if name == HELD { state.head.as_ref() } else { state.marked.get(&name) };
            // A push may be an old one again, or come from a board that has lost cosignatures.
            let worth = |it: &Checkpoint| {
                let time = if name == HELD { it.board.time } else { 0 };
                (it.statement.size, it.cosignatures.len(), time)
            };
            if (new.statement == statement || state.has_had(&new.statement))
                && kept.is_none_or(|kept| worth(kept) < worth(&new))
            {
                held.insert(name, new);
            }
        }
        let mut notes: Notes = held.iter().map(|(name, it)| (name.clone(), it.write())).collect();
        let files =
            Vec::from_iter(push.files.into_iter().filter(|it| (old..size).contains(&it.position)));
        if !files.is_empty() {
            notes.insert(
                FILES.to_owned(),
                Vec::from_iter(state.files.values().chain(&files).cloned()).write(),
            );
        }
        drop(state);
        notes.extend(is_news.then(|| (LAST.to_owned(), signed.write())));
        // A board that is wiped must start from the highest time that it has signed.
        let highest = latest.as_ref().map_or(0, |it| it.board.time).max(signed.board.time);
        let outrun = last.as_ref().filter(|it| it.board.time > highest).cloned();
        notes.extend(outrun.as_ref().map(|it| (LATEST.to_owned(), it.write())));
        notes.extend((old == 0).then(|| (BOARD.to_owned(), hex::encode(board.as_raw()))));
        if !notes.is_empty() {
            self.log.store.commit(&Commit { rows: &rows, size, root, clock: 0, notes: &notes })?;
            tracing::debug!(size, records = rows.len(), "checkpoint mirrored");
        }

        let mut state = lock(&self.log.state)?;
        rows.iter().for_each(|row| state.push_leaf(row.leaf));
        (state.shown, state.board, *last) = (size, Some(board), Some(signed));
        *latest = outrun.or(latest.take());
        state.files.extend(files.into_iter().map(|it| (it.file.name.clone(), it)));
        held.into_iter().for_each(|(name, held)| state.show(&name, held));
        Ok(line)
    }
}
