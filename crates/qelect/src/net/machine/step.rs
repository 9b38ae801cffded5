//! What a transaction is for, and the tries and timeouts of a step.

use std::collections::BTreeSet;
use std::fmt;

use lattice_bft::NodeId;
use lattice_wire::PartyId;

use crate::Step;
use crate::net::codec::{Field, fields, variants};
use crate::net::terms::Terms;

/// The kinds of transaction. Those up to `Verdict` are also the kinds of step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::net) enum Kind {
    Import,
    Enrol,
    Deal,
    Mix,
    Decrypt,
    Claim,
    Open,
    Recover,
    Disclose,
    Verdict,
    Timeout,
    Complaint,
    Ticket,
    Rekey,
    Change,
}

variants!(Kind: Import, Enrol, Deal, Mix, Decrypt, Claim, Open, Recover, Disclose, Verdict,
    Timeout, Complaint, Ticket, Rekey, Change);

/// The start of a transaction. One is valid for each author and subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::net) struct Subject {
    pub(in crate::net) kind: Kind,
    pub(in crate::net) epoch: u64,
    /// As in a [`Step`]. A `Ticket` has its lane here, and a `Complaint` its dealer.
    pub(in crate::net) slot: u64,
    /// The height of the block that called for it.
    pub(in crate::net) height: u64,
}

fields!(Subject: kind, epoch, slot, height);

impl Subject {
    const ENCODED_LEN: usize = 25;

    /// A transaction's subject, and its contents.
    pub(in crate::net) fn split(body: &[u8]) -> Option<(Self, &[u8])> {
        let (subject, contents) = body.split_at_checked(Self::ENCODED_LEN)?;
        Some((Self::decode(subject).ok()?, contents))
    }

    /// The body of a transaction.
    pub(in crate::net) fn with(&self, contents: &[u8]) -> Vec<u8> {
        [&self.encode(), contents].concat()
    }

    /// Whether it belongs to the election of a real slot.
    pub(in crate::net) fn is_of_slot(&self) -> bool {
        !matches!(self.slot, Step::KEY_GENERATION | Step::KEY_AUDIT)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = format!("{:?}", self.kind).to_lowercase();
        match (self.kind, self.slot) {
            (Kind::Import, _) => f.write_str("the log's first step"),
            (_, Step::KEY_GENERATION) => write!(f, "the key of epoch {} ({kind})", self.epoch),
            (_, Step::KEY_AUDIT) => write!(f, "the key audit of epoch {} ({kind})", self.epoch),
            (_, slot) => write!(f, "slot {slot} ({kind})"),
        }
    }
}

/// The block that is being executed.
#[derive(Clone, Copy)]
pub(super) struct Now {
    pub(super) height: u64,
    /// How many timeouts end a try.
    pub(super) quorum: usize,
}

/// An open step's tries. It reads no clock, and counts the validators that say their time is up.
#[derive(Clone)]
pub(in crate::net) struct Tries {
    /// The height that opened the step.
    pub(super) opened: u64,
    /// The height that began this try.
    began: u64,
    pub(in crate::net) failed: u32,
    /// How many of those count towards giving the step up.
    counted: u32,
    pub(super) timeouts: BTreeSet<NodeId>,
}

fields!(Tries: opened, began, failed, counted, timeouts);

impl Tries {
    pub(super) fn new(now: Now) -> Self {
        let (opened, timeouts) = (now.height, BTreeSet::new());
        Self { opened, began: opened, failed: 0, counted: 0, timeouts }
    }

    pub(in crate::net) fn has_timed_out(&self, validator: NodeId) -> bool {
        self.timeouts.contains(&validator)
    }

    pub(super) fn has_expired(&self, now: Now) -> bool {
        self.timeouts.len() >= now.quorum
    }

    pub(super) fn retry(&mut self, now: Now, is_counted: bool) {
        (self.began, self.failed) = (now.height, self.failed.saturating_add(1));
        self.counted = self.counted.saturating_add(is_counted.into());
        self.timeouts.clear();
    }

    /// Whether the step is stuck, by the tries that were counted.
    pub(super) fn are_spent(&self, terms: &Terms) -> bool {
        self.counted >= terms.most_tries()
    }
}

/// A step that takes transactions.
pub(in crate::net) struct OpenStep<'a> {
    pub(in crate::net) subject: Subject,
    /// Those by which its parties are numbered.
    pub(in crate::net) terms: &'a Terms,
    pub(in crate::net) tries: &'a Tries,
    pub(in crate::net) awaited: Awaited,
}

/// Who may still post in a step, and how many more posts complete it.
pub(in crate::net) struct Awaited {
    pub(in crate::net) parties: Vec<PartyId>,
    pub(super) needed: usize,
}

impl Awaited {
    pub(super) fn all(parties: impl Iterator<Item = PartyId>) -> Self {
        let parties = Vec::from_iter(parties);
        Self { needed: parties.len(), parties }
    }

    pub(super) fn any(needed: usize, parties: impl Iterator<Item = PartyId>) -> Self {
        Self { parties: parties.collect(), needed }
    }
}

impl<'a> OpenStep<'a> {
    pub(super) fn new(
        (kind, epoch, slot): (Kind, u64, u64),
        terms: &'a Terms,
        tries: &'a Tries,
        awaited: Awaited,
    ) -> Self {
        // Shares are made anew for each try. Any other message is good for all of them.
        let is_share = matches!(kind, Kind::Decrypt | Kind::Recover);
        let height = if is_share { tries.began } else { tries.opened };
        Self { subject: Subject { kind, epoch, slot, height }, terms, tries, awaited }
    }

    /// The subject of this try's timeouts.
    pub(in crate::net) fn timeout(&self) -> Subject {
        Subject { kind: Kind::Timeout, height: self.tries.began, ..self.subject }
    }

    pub(in crate::net) fn awaits(&self, id: NodeId) -> bool {
        self.terms.members.party(id).is_some_and(|party| self.awaited.parties.contains(&party))
    }

    /// Whether the step is stuck if this try fails too.
    pub(in crate::net) fn is_last_try(&self) -> bool {
        use Kind::{Decrypt, Disclose, Mix, Recover, Verdict};
        matches!(self.subject.kind, Mix | Decrypt | Recover | Disclose | Verdict)
            && self.tries.failed >= self.terms.most_tries() - 1
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.tries.failed >= self.terms.most_tries()
    }
}
