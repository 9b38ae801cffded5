//! Copies of a log, from which a board gets back what it has lost.

use std::ops::Range;

use super::Board;
use crate::merkle::{Hash, verify_consistency};
use crate::protocol::push::Status;
use crate::{
    Attachment, Cause, Checkpoint, Client, Consistency, Error, FileStore, MirrorFault, Published,
    Rules, VerifyingKey,
};

/// A copy of a board's log. It is not trusted: all that it gives is checked against the board's key.
pub trait Replica {
    /// What errors call it.
    fn name(&self) -> String;

    /// The board's checkpoint over all of it, held or not, unless it is empty.
    fn last(&self) -> Result<Option<Checkpoint>, Error>;

    /// A shorter checkpoint of the board with a later time than [`last`](Self::last), if it has one.
    fn latest(&self) -> Result<Option<Checkpoint>, Error> {
        Ok(None)
    }

    /// Its longest held checkpoint, or that of a mark.
    fn held(&self, mark: Option<&str>) -> Result<Option<Checkpoint>, Error>;

    /// As [`Published::records`].
    fn read(&self, positions: Range<u64>) -> Result<Vec<Vec<u8>>, Error>;

    /// As [`Published::consistency_proof`].
    fn prove(&self, old: u64, new: u64) -> Result<Consistency, Error>;

    /// Puts its copy of a file into a store, and fails if it lacks any of it.
    fn fill(&self, files: &FileStore, file: &Attachment) -> Result<(), Error>;
}

/// The mirror or board at this URL.
pub fn replica_at(url: &str) -> Result<Box<dyn Replica>, Error> {
    Ok(Box::new(Served(Client::new(url)?)))
}

impl<R: Rules> Board<R> {
    /// This board as a source for another.
    pub fn into_replica(self) -> Box<dyn Replica> {
        Box::new(Served(self))
    }
}

pub(super) struct Served<P>(pub(super) P);

pub(super) trait Keeper: Published {
    fn name(&self) -> String;

    /// What it says of itself, if it is a mirror.
    fn status(&self) -> Result<Option<Status>, Error>;
}

impl Keeper for Client {
    fn name(&self) -> String {
        self.url().to_owned()
    }

    fn status(&self) -> Result<Option<Status>, Error> {
        match self.mirror_status() {
            Err(error) if error.cause() == Some(&Cause::NotFound) => Ok(None),
            status => status.map(Some),
        }
    }
}

impl<R: Rules> Keeper for Board<R> {
    fn name(&self) -> String {
        self.directory.display().to_string()
    }

    fn status(&self) -> Result<Option<Status>, Error> {
        self.cosigner().ok().map(|_| self.mirror_status()).transpose()
    }
}

impl<P: Keeper> Replica for Served<P> {
    fn name(&self) -> String {
        self.0.name()
    }

    fn last(&self) -> Result<Option<Checkpoint>, Error> {
        self.0.status()?.map_or_else(|| self.0.checkpoint(), |status| Ok(status.last))
    }

    fn latest(&self) -> Result<Option<Checkpoint>, Error> {
        Ok(self.0.status()?.and_then(|status| status.latest))
    }

    fn held(&self, mark: Option<&str>) -> Result<Option<Checkpoint>, Error> {
        mark.map_or_else(|| self.0.checkpoint(), |mark| self.0.marked(mark))
    }

    fn read(&self, positions: Range<u64>) -> Result<Vec<Vec<u8>>, Error> {
        self.0.records(positions)
    }

    fn prove(&self, old: u64, new: u64) -> Result<Consistency, Error> {
        self.0.consistency_proof(old, new)
    }

    fn fill(&self, files: &FileStore, file: &Attachment) -> Result<(), Error> {
        files.copy_from(&self.0, file)
    }
}

/// A replica with the checkpoint that the board signed over it.
pub(super) struct Signed<'a> {
    pub(super) replica: &'a dyn Replica,
    pub(super) last: Checkpoint,
    /// The highest time that it can show the board to have signed.
    pub(super) latest: u64,
}

impl<'a> Signed<'a> {
    /// Those that have records, longest first, if they are all of one log of this board.
    pub(super) fn all(
        replicas: &[&'a dyn Replica],
        key: &VerifyingKey,
    ) -> Result<Vec<Self>, Error> {
        let mut all = Vec::new();
        for &replica in replicas {
            let Some(last) = replica.last()? else { continue };
            let foreign = || MirrorFault::OtherBoard(replica.name());
            let last = last.signed_by(key).ok_or_else(foreign)?;
            let latest = replica.latest()?.and_then(|it| it.signed_by(key));
            let latest = latest.map_or(0, |it| it.board.time).max(last.board.time);
            all.push(Self { replica, last, latest });
        }
        all.sort_by_key(|it| std::cmp::Reverse(it.size()));
        for other in all.iter().skip(1) {
            if all[0].root_at(other.size())? != other.last.statement.root {
                return Err(MirrorFault::Fork(all[0].replica.name(), other.replica.name()).into());
            }
        }
        Ok(all)
    }

    pub(super) fn size(&self) -> u64 {
        self.last.statement.size
    }

    /// The root that its checkpoint fixes for a size from 1 to its own.
    pub(super) fn root_at(&self, size: u64) -> Result<Hash, Error> {
        let last = &self.last.statement;
        if size == last.size {
            return Ok(last.root);
        }
        let Consistency { old_root, path } = self.replica.prove(size, last.size)?;
        let is_proven = verify_consistency(size, &old_root, last.size, &last.root, &path);
        if is_proven { Ok(old_root) } else { Err(self.damaged()) }
    }

    pub(super) fn damaged(&self) -> Error {
        MirrorFault::Damaged(self.replica.name()).into()
    }
}
