//! Transactions on their way into a block.
//!
//! An author sends its transaction to all once. After that it only offers the digest, and a peer
//! that lacks the transaction asks for it.

use std::collections::BTreeSet;
use std::time::Duration;

use lattice_net::{Bytes, PublicIdentity};

use super::{Event, Replica};
use crate::application::Application;
use crate::codec::{Digest, MAX_LIST_LEN};
use crate::members::NodeId;
use crate::mempool::Pending;
use crate::message::Packet;
use crate::transaction::{Envelope, SignedTransaction, Transaction};

/// From this size on, a transaction may take longer to arrive than the proposal that lists it.
const LONG: usize = 256 << 10;

pub(super) fn author_key(state: &impl Application, author: NodeId) -> Option<&PublicIdentity> {
    let member = state.members().member(author).or_else(|| state.candidates()?.member(author));
    member.map(|member| &member.public)
}

/// The log's own conditions, and then the application's.
pub(super) fn step_of<A: Application>(state: &A, transaction: &Transaction) -> Option<A::Step> {
    author_key(state, transaction.author())?;
    (transaction.body().len() <= Transaction::MAX_BODY_LEN).then(|| state.step(transaction))?
}

impl<A: Application> Replica<A> {
    /// Signs a transaction, and keeps sending it until it is ordered or no longer valid. It is not
    /// stored, so submit it again after a restart.
    ///
    /// It gives `false`, and does nothing, if we are not caught up, the log has no block yet, the
    /// transaction is not valid now, or one of ours is pending for its step.
    pub fn submit(&mut self, body: impl Into<Bytes>) -> bool {
        let Some(chain) = self.chain().filter(|_| self.is_caught_up()) else { return false };
        let (me, verifier) = (self.keys().id(), self.keys().verifier());
        let transaction = Transaction::new(chain, me, body.into());
        let step = step_of(&self.state, &transaction).filter(|step| {
            !self.mempool.has_step(me, step) && self.state.verify(&transaction, &verifier)
        });
        let Some(step) = step else { return false };
        let signed = SignedTransaction::sign(transaction, self.keys(), chain);
        let packet = Packet::Transaction(self.height(), signed.envelope());
        let is_new = self.mempool.insert(Pending { signed, step, since: self.now, offered: true });
        if is_new {
            self.tell_all(&packet);
            self.wake_now();
        }
        is_new
    }

    /// Everybody's valid transactions that are not yet ordered, oldest first.
    pub fn pending(&self) -> impl Iterator<Item = (&A::Step, &Transaction)> {
        self.mempool.all().iter().map(|pending| (&pending.step, &pending.signed.transaction))
    }

    /// Sees to it that all get this pending transaction, as if it were ours.
    pub fn forward(&mut self, digest: &Digest) {
        if self.mempool.offer(digest) {
            self.tell_all(&Packet::Offer(self.height(), vec![*digest]));
            self.wake_now();
        }
    }

    /// Treats what is pending as urgent until the next block, for a reason that
    /// [`Application::is_urgent`] cannot see, such as a lost link.
    pub fn hurry(&mut self) {
        if !std::mem::replace(&mut self.is_hurried, true) {
            self.wake_now();
        }
    }

    pub(super) fn admit(&mut self, envelope: Envelope) {
        let Some(chain) = self.chain() else { return };
        let (signed, verifier) = (envelope.open(chain), self.keys().verifier());
        let (author, digest) = (signed.transaction.author(), signed.transaction.digest());
        let is_new = self.mempool.get(&digest).is_none();
        let step = step_of(&self.state, &signed.transaction).filter(|_| is_new);
        let is_wanted = self.undecided.as_ref().is_some_and(|undecided| undecided.lacks(&digest));
        let key = author_key(&self.state, author).filter(|_| step.is_some() || is_wanted);
        if !key.is_some_and(|key| signed.is_by(key, chain, &verifier)) {
            return;
        }
        if let Some(undecided) = self.undecided.as_mut().filter(|_| is_wanted) {
            undecided.supply(signed.clone());
        }
        match step {
            Some(step) if self.mempool.has_step(author, &step) => {
                let is_news = self.mempool.note_conflict(author, step);
                self.events.extend(is_news.then_some(Event::SignedTwice { author }));
            }
            Some(step) if self.state.verify(&signed.transaction, &verifier) => {
                if signed.size() >= LONG {
                    self.long_arrival = Some(self.now);
                }
                let offered = author == self.keys().id();
                self.mempool.insert(Pending { signed, step, since: self.now, offered });
            }
            _ => {}
        }
    }

    /// A transaction whose signature is good.
    pub(super) fn find_transaction(&self, digest: &Digest) -> Option<&SignedTransaction> {
        let proposed = || self.undecided.as_ref()?.transactions.get(digest);
        self.mempool.get(digest).map(|pending| &pending.signed).or_else(proposed)
    }

    /// Whether they are all valid, with no two for one step.
    pub(super) fn are_valid<'a>(
        &self,
        transactions: impl IntoIterator<Item = &'a Transaction>,
    ) -> bool {
        let (mut steps, verifier) = (BTreeSet::new(), self.keys().verifier());
        transactions.into_iter().all(|transaction| {
            let step = match self.mempool.get(&transaction.digest()) {
                Some(pending) => Some(pending.step.clone()),
                None => step_of(&self.state, transaction)
                    .filter(|_| self.state.verify(transaction, &verifier)),
            };
            step.is_some_and(|step| steps.insert((transaction.author(), step)))
        })
    }

    /// While long transactions keep arriving, the one that we lack is likely to be among the next.
    /// So a request that is due at `time` is put off a little.
    pub(super) fn after_long_transactions(&self, time: Duration) -> Duration {
        let timeout = self.config.round_timeout;
        self.long_arrival.map_or(time, |last| (last + timeout / 2).clamp(time, time + timeout))
    }

    /// Asks, unless this peer's last answer is still on its way. Says whether it asked.
    pub(super) fn request_transactions(&mut self, id: NodeId, digests: BTreeSet<Digest>) -> bool {
        let Some(peer) = self.peers.get_mut(&id).filter(|peer| peer.owed.is_none()) else {
            return false;
        };
        let packet = Packet::GetTransactions(digests.iter().copied().collect());
        peer.owed = Some((self.now, digests));
        self.tell(id, &packet);
        true
    }

    /// Offers are repeated, so one that is passed over now is taken up later.
    pub(super) fn consider_offer(&mut self, from: NodeId, mut digests: Vec<Digest>) {
        let recent = self.peers.values().filter_map(|peer| peer.owed.as_ref());
        let recent = recent.filter(|(since, _)| self.now < *since + self.config.round_timeout);
        digests.retain(|it| {
            self.mempool.get(it).is_none() && !recent.clone().any(|(_, owed)| owed.contains(it))
        });
        if !digests.is_empty() {
            self.request_transactions(from, digests.into_iter().collect());
        }
    }

    fn offer(&self, is_chosen: impl Fn(&Pending<A::Step>) -> bool) -> Option<Packet> {
        let chosen =
            self.mempool.all().iter().filter(|pending| pending.offered && is_chosen(pending));
        let digests: Vec<_> =
            chosen.map(|it| it.signed.transaction.digest()).take(MAX_LIST_LEN).collect();
        (!digests.is_empty()).then(|| Packet::Offer(self.height(), digests))
    }

    pub(super) fn resend_offers(&mut self, to: NodeId) {
        self.offer(|_| true).inspect(|offer| self.tell(to, offer));
    }

    /// A peer may have had no room for a transaction, or have been far behind.
    pub(super) fn repeat_offers(&mut self) {
        let period = self.config.round_timeout;
        let Some(oldest) = self.mempool.all().iter().find(|pending| pending.offered) else {
            return;
        };
        if self.is_due(oldest.since.max(self.offered_at) + period) {
            self.offered_at = self.now;
            self.is_due(self.now + period);
            self.offer(|pending| pending.since + period <= self.now)
                .inspect(|it| self.tell_all(it));
        }
    }
}
