//! A log of which only an excerpt is at hand. Its records pass rule 1 like any others.

use std::sync::Arc;

use lattice_wire::merkle::{Frontier, Hash};

use super::{Admitted, Inspected, Log, Post};
use crate::board::record::{Body, NONE, TreeHead};
use crate::error::Fault;
use crate::storage::{Archive, Excerpt, Extract, IndexEntry};
use crate::{Error, Misuse, NetworkFault, Progress, Record, RecordType};

impl Log {
    /// It has no leaves and no ballots, and knows the voters only if the excerpt has the roll.
    pub(crate) fn of_excerpt(
        excerpt: &Arc<Excerpt>,
        archive: &dyn Archive,
        progress: &Progress,
    ) -> Result<Self, Error> {
        // Nobody signs the index, so nobody is blamed for a record that seems out of place.
        let unfit = |fault: Fault| {
            tracing::warn!(%fault, "the excerpt breaks rule 1");
            let what = "its index is wrong, or its log breaks a rule; an audit tells which";
            Error::from(NetworkFault::Inconsistent(what))
        };
        let (turnout, ballots) = (excerpt.counts.turnout, excerpt.counts.ballots);
        let mut log = Self { excerpt: Some(excerpt.clone()), turnout, ballots, ..Self::default() };
        for extract in &excerpt.extracts {
            match extract {
                Extract::Named(entry) => log.push_named(entry).map_err(unfit)?,
                Extract::Whole(before, bytes) => {
                    let record =
                        Record::try_from(bytes.clone()).map_err(NetworkFault::Malformed)?;
                    let inspected = Inspected::new(&record);
                    let admitted = log.admit(&record, inspected.ballot).map_err(unfit)?;
                    log.tree = Frontier::clone(before);
                    match admitted {
                        Admitted::Official(Body::Roll(_)) if excerpt.has_roll => {
                            log.add(&inspected, admitted, archive, progress)?;
                        }
                        _ => log.push(&record, inspected.leaf, admitted, true),
                    }
                }
            }
        }
        log.leaves.clear();
        Ok(log)
    }

    /// Fills a slot with a post that has an empty body and no root.
    fn push_named(&mut self, entry: &IndexEntry) -> Result<(), Fault> {
        let body = match entry.kind {
            RecordType::Keys => Body::Keys(Vec::new()),
            RecordType::Escrow => Body::Escrow(Vec::new()),
            RecordType::Deal => Body::Deal(Vec::new()),
            _ => return Err(Fault::Malformed),
        };
        if !self.is_in_turn(entry.kind, entry.author) {
            return Err(Fault::Phase);
        }
        let after = TreeHead { size: entry.position + 1, root: NONE, ..self.posts[0].after };
        let header = self.header(&body, entry.author);
        self.push_post(Post { header, id: entry.id, body, after, ascending: true });
        Ok(())
    }

    /// Whether the records of this type are known only by their IDs.
    pub(crate) fn is_unread(&self, kind: RecordType) -> bool {
        self.excerpt.is_some() && self.posts_of(kind).any(|post| post.after.root == NONE)
    }

    /// The root at this size, if the log has had it. Of an excerpt, the board is asked for a proof.
    pub(crate) fn proven_root_at(&self, size: u64) -> Result<Option<Hash>, Error> {
        let Some(excerpt) = &self.excerpt else { return Ok(self.root_at(size)) };
        match self.root_at(size).filter(|root| *root != NONE) {
            None if size <= excerpt.size => excerpt.board.root_at(size).map(Some),
            known => Ok(known),
        }
    }

    /// For work that needs the ballots, or vouches for them.
    pub(crate) fn require_whole(&self) -> Result<(), Error> {
        self.excerpt.as_ref().map_or(Ok(()), |_| Err(Misuse::PartOfLog.into()))
    }

    pub(crate) fn require_roll(&self) -> Result<(), Error> {
        let has_roll = self.excerpt.as_ref().is_none_or(|excerpt| excerpt.has_roll);
        has_roll.then_some(()).ok_or(Misuse::PartOfLog.into())
    }
}
