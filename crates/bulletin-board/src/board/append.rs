//! Posts, and the commits that they share.

use std::mem;
use std::sync::MutexGuard;
use std::sync::atomic::Ordering;

use tracing::{debug, info, warn};

use super::database::StoredRecord;
use super::{Board, LogState, lock, poisoned};
use crate::merkle::leaf_hash;
use crate::{Cause, Checkpoint, Cosignature, Error, Inspection, Posted, Rules};

impl<R: Rules> Board<R> {
    /// Logs a record durably. A known ID keeps its position. A record's file must be
    /// [uploaded](Board::begin_upload) first.
    pub fn append(&self, bytes: Vec<u8>) -> Result<Posted, Error> {
        self.log(bytes).inspect_err(|error| match error {
            // The rules' reason may quote the record, and their code does not.
            Error::Refused(refusal) => info!(cause = ?refusal.cause, "record refused"),
            error => warn!(%error, "record not stored"),
        })
    }

    fn log(&self, bytes: Vec<u8>) -> Result<Posted, Error> {
        let (record, leaf) = (self.inspect(&bytes)?, leaf_hash(&bytes));
        let upload = self.finish_upload(&record)?;
        let mut state = lock(&self.state)?;
        // Nothing joins records that cannot be written, so that they take bounded memory.
        while state.commit_failed && !state.positions.contains_key(&record.id) {
            let size = state.tree.len();
            state = self.make_durable(state, size)?;
        }
        let known = state.positions.get(&record.id).copied();
        let position = known.unwrap_or(state.tree.len());
        if known.is_none() {
            state.admit(&record, (self.clock)())?;
            let (Inspection { id, file, mark, .. }, time) = (record, state.clock);
            let name = file.as_ref().map(|file| file.name.clone());
            let row = StoredRecord { position, id, leaf, time, file: name, mark, bytes };
            state.push(&row, file, &self.files)?;
            state.pending.push(row);
            self.max_record_len.store(state.rules.max_record_len(), Ordering::Relaxed);
        }
        drop(upload);
        let state = self.make_durable(state, position + 1)?;
        let checkpoint = state.head.clone().expect("a durable record has a checkpoint");
        let proof = state.tree.inclusion_proof(position, checkpoint.statement.size);
        let proof = proof.expect("the checkpoint covers the record");
        drop(state);
        info!(position, "record {}", if known.is_some() { "repeated" } else { "appended" });
        Ok(Posted { position, repeated: known.is_some(), proof, checkpoint })
    }

    /// Adds a line to a marked checkpoint durably. A signer's first line is the one that stays.
    pub fn cosign(&self, mark: &str, line: &Cosignature) -> Result<(), Error> {
        let state = lock(&self.state)?;
        let missing = || Cause::NotFound.because("no checkpoint has this mark yet");
        let statement = &state.marked.get(mark).ok_or_else(missing)?.statement;
        let signer = state.rules.cosigner(statement, line)?;
        drop(state);
        let stored = lock(&self.writer)?.add_cosignature(mark, signer, line);
        stored.inspect(|()| info!(mark, signer, "checkpoint cosigned"))
    }

    /// The answer of [`Rules::answer`], once all that it may rest on is durable.
    pub(super) fn answer(&self, question: &[&str]) -> Result<Option<String>, Error> {
        let state = lock(&self.state)?;
        let (answer, size) = (state.rules.answer(question), state.tree.len());
        drop(self.make_durable(state, size)?);
        Ok(answer)
    }

    /// The answer of [`Rules::admit_strangers`].
    pub fn admit_strangers(&self) -> Result<(), Error> {
        Ok(lock(&self.state)?.rules.admit_strangers()?)
    }

    pub(super) fn inspect(&self, bytes: &[u8]) -> Result<Inspection<R::Facts>, Error> {
        let limit = self.max_record_len();
        if bytes.len() > limit {
            let reason = format!("a record has at most {limit} bytes, not {}", bytes.len());
            return Err(Cause::TooLarge.because(reason).into());
        }
        Ok(R::inspect(bytes)?)
    }

    /// Returns once `size` records are durable. Whoever finds no commit running makes the next,
    /// for everyone who waits.
    fn make_durable<'a>(
        &'a self,
        mut state: MutexGuard<'a, LogState<R>>,
        size: u64,
    ) -> Result<MutexGuard<'a, LogState<R>>, Error> {
        while state.durable_size() < size {
            state = if state.is_committing {
                self.commit_ended.wait(state).map_err(|_| poisoned())?
            } else {
                self.commit_pending(state)?
            };
        }
        Ok(state)
    }

    fn commit_pending<'a>(
        &'a self,
        mut state: MutexGuard<'a, LogState<R>>,
    ) -> Result<MutexGuard<'a, LogState<R>>, Error> {
        let (head, clock) = (state.statement(state.tree.len()), state.clock);
        let mark_of = |row: &StoredRecord| {
            Some((row.mark.clone()?, state.statement(row.position + 1), row.time))
        };
        let marks: Vec<_> = state.pending.iter().filter_map(mark_of).collect();
        let mut rows = mem::take(&mut state.pending);
        state.is_committing = true;
        drop(state);

        let written = lock(&self.writer).and_then(|writer| writer.commit(&rows, &head.root, clock));
        let signed = written.map(|()| {
            let sign = |statement, time| Checkpoint::sign(statement, &self.key, time);
            let marks = marks.into_iter().map(|(mark, after, time)| (mark, sign(after, time)));
            (sign(head, clock), marks.collect::<Vec<_>>())
        });

        let state = lock(&self.state);
        self.commit_ended.notify_all();
        let mut state = state?;
        (state.is_committing, state.commit_failed) = (false, signed.is_err());
        match signed {
            Ok((head, marks)) => {
                debug!(size = head.statement.size, records = rows.len(), "checkpoint signed");
                state.head = Some(head);
                state.marked.extend(marks);
                Ok(state)
            }
            Err(error) => {
                // The rules have taken these records, so they go first when there is room again.
                rows.append(&mut state.pending);
                state.pending = rows;
                Err(error)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind::StorageFull;

    use lattice_store::ErrorKind;

    use super::*;
    use crate::{Logged, Past, Published, Refusal, SigningKey};

    struct Anything;

    impl Rules for Anything {
        type Facts = ();

        fn inspect(record: &[u8]) -> Result<Inspection<()>, Refusal> {
            Ok(Inspection::new(leaf_hash(record), ()))
        }

        fn admit(&self, (): &(), _: &Past<'_>) -> Result<(), Refusal> {
            Ok(())
        }

        fn apply(&mut self, _: &Logged<'_>) -> Result<(), Error> {
            Ok(())
        }

        fn origin(&self) -> String {
            "anything".to_owned()
        }

        fn max_record_len(&self) -> usize {
            usize::MAX
        }
    }

    #[test]
    fn a_full_disk_hides_what_it_cannot_keep_and_needs_no_restart() {
        let directory = tempfile::tempdir().unwrap();
        let open = || Board::open(&directory, SigningKey::from_seed(&[0; 32]), Anything, || 1);
        let board = open().unwrap();
        let allow = |pages: u32| {
            let writer = board.writer.lock().unwrap();
            writer.connection.pragma_update(None, "max_page_count", pages).unwrap();
        };
        let record = |number: u8| vec![number; 50_000];
        let before = board.append(record(0)).unwrap().checkpoint;

        allow(1);
        for number in [1, 2, 1, 3] {
            let Err(Error::Storage(error)) = board.append(record(number)) else { panic!() };
            assert!(matches!(error.kind(), ErrorKind::Io(io) if io.kind() == StorageFull));
        }
        assert_eq!(board.state.lock().unwrap().pending.len(), 1);
        assert_eq!(board.append(record(0)).unwrap().checkpoint, before);
        assert!(board.records(1..2).is_err() && board.inclusion_proof(1, 2).is_err());
        assert!(board.consistency_proof(1, 2).is_err());

        allow(1000);
        assert_eq!([3, 1].map(|number| board.append(record(number)).unwrap().position), [2, 1]);
        drop(board);
        assert!(open().unwrap().records(0..9).unwrap() == [0, 1, 3].map(record));
    }
}
