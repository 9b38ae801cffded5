//! Rules 7 and 8: the last list is opened, and the result is what it holds.

use super::rules::hold;
use super::{Fault, View};
use crate::board::record::{Body, Count, Decrypted};
use crate::count::{Counts, Tallier};
use crate::decryption::open_last_list;
use crate::params::Seed;
use crate::storage::{Archive, Listing};
use crate::{Error, RecordType};

/// What the last list holds.
#[derive(Clone)]
pub(crate) struct Opened {
    pub(crate) decrypted: Decrypted,
    pub(crate) counts: Counts,
}

impl View {
    /// Checks rule 7, opens the last list, and hands its messages to `collect` in order, some at a
    /// time. It reads no other file: rules 5 and 6 were for those who released their secrets.
    pub(crate) fn open_last_list(
        &self,
        archive: &dyn Archive,
        mut collect: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<Opened, Error> {
        self.check_keys(Seed::Repetition)?;
        let (log, wires) = (&self.log, self.last_wires()?);
        let mut tallier = Tallier::new(log.manifest().terms());
        let decrypted = open_last_list(log, &wires, archive, &self.progress, |messages| {
            tallier.add(messages);
            collect(messages)
        })?;
        let (opened, mut passed) =
            (Opened { decrypted, counts: tallier.finish() }, self.passed.borrow_mut());
        passed.whole.insert(self.list(log.shape().steps() - 1)?.id);
        Ok(passed.opened.insert(opened).clone())
    }

    /// What the `result` must state beside these messages.
    pub(crate) fn count_of(&self, opened: &Opened) -> Result<Option<Count>, Error> {
        self.log.require_whole()?;
        let (amended, tallies) = (self.log.amended_ballots(), opened.counts.tallies.clone());
        Ok((self.log.manifest().terms().version() > 1).then_some(Count { amended, tallies }))
    }

    /// Rules 7 and 8, on a log that has its result. The last list is opened at most once.
    pub(crate) fn check_result(&self, archive: &dyn Archive) -> Result<Opened, Error> {
        let post = self.log.sole(RecordType::Result).ok_or_else(|| self.log.not_ready())?;
        let known = self.passed.borrow().opened.clone();
        let right = known.map_or_else(|| self.open_last_list(archive, |_| Ok(())), Ok)?;
        let count = self.count_of(&right)?;
        let holds = matches!(&post.body, Body::Result(decrypted, stated)
            if (decrypted, stated) == (&right.decrypted, &count));
        hold(post, holds, Fault::Result, || {
            let rest = count.as_ref().map_or(String::new(), |count| {
                format!(", {} under amended keys, and their count", count.amended)
            });
            let Decrypted { messages: Listing { count, root, .. }, rejected } = right.decrypted;
            let root = hex::encode(root);
            format!("should hold {count} messages with the root {root}, {rejected} rejected{rest}")
        })?;
        Ok(right)
    }
}
