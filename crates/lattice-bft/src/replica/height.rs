//! Voting on the next block: when to start, what to propose, and whether a proposal is valid.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tracing::debug;

use super::{Event, Replica};
use crate::Error;
use crate::application::Application;
use crate::block::{CompactBlock, DecidedBlock, MAX_BLOCK_LEN};
use crate::codec::Digest;
use crate::consensus::{Engine, Entry, Gossip, Proposal};
use crate::header::{BlockHash, Header};
use crate::members::NodeId;
use crate::message::Packet;
use crate::transaction::SignedTransaction;

/// A height that has been started.
pub(super) struct Undecided {
    pub(super) engine: Engine,
    since: Duration,
    /// Those of the proposals, with good signatures.
    pub(super) transactions: BTreeMap<Digest, SignedTransaction>,
    unchecked: Vec<Unchecked>,
    checked: BTreeSet<BlockHash>,
}

/// A proposal whose transactions are not all here.
struct Unchecked {
    proposal: Proposal,
    lacking: BTreeSet<Digest>,
    /// Of those that are here.
    size: usize,
    ask_at: Duration,
}

impl Undecided {
    pub(super) fn lacks(&self, digest: &Digest) -> bool {
        self.unchecked.iter().any(|it| it.size <= MAX_BLOCK_LEN && it.lacking.contains(digest))
    }

    pub(super) fn supply(&mut self, signed: SignedTransaction) {
        let digest = signed.transaction.digest();
        for unchecked in &mut self.unchecked {
            unchecked.size += if unchecked.lacking.remove(&digest) { signed.size() } else { 0 };
        }
        self.transactions.insert(digest, signed);
    }

    /// Logs a valid block's transactions, which must come before any vote for it.
    fn log_transactions(&mut self, block: &CompactBlock) {
        for signed in block.digests().iter().filter_map(|digest| self.transactions.get(digest)) {
            self.engine.log(Entry::Transaction(signed.envelope()));
        }
    }
}

impl<A: Application> Replica<A> {
    pub(super) fn hear(&mut self, from: NodeId, gossip: Gossip) -> Result<(), Error> {
        // Malachite would verify each vote of an overlong certificate that it has no use for.
        if gossip.height() != self.height() + 1
            || self.members().party(from).is_none()
            || gossip.signature_count() > self.members().count()
        {
            return Ok(());
        }
        self.start_height()?;
        self.with_engine(|undecided, now| undecided.engine.receive(gossip, now))?;
        // Our prevote need not wait for the rest of the inbox.
        self.check_a_proposal().map(drop)
    }

    pub(super) fn resend_round(&mut self, to: NodeId) {
        let latest = self.undecided.as_ref().map(|undecided| undecided.engine.latest());
        latest.into_iter().flatten().for_each(|gossip| self.tell(to, &Packet::Consensus(gossip)));
    }

    /// Does what is due at the next height, and says whether there was anything.
    pub(super) fn deliberate(&mut self) -> Result<bool, Error> {
        if self.undecided.is_none() {
            let should_start =
                self.may_vote() && self.is_member() && (self.has_begun() || self.needs_block());
            return if should_start { self.start_height().map(|()| true) } else { Ok(false) };
        }
        if self.check_a_proposal()? || self.propose()? {
            return Ok(true);
        }
        self.ask_for_transactions();
        let is_absent = self.is_proposer_absent();
        match self.undecided.as_ref().and_then(|it| it.engine.next_timeout(is_absent)) {
            Some((time, timeout)) if self.is_due(time) => {
                self.with_engine(|undecided, now| undecided.engine.time_out(timeout, now))?;
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    pub(super) fn is_proposer_absent(&self) -> bool {
        let proposer = self.undecided.as_ref().map(|undecided| undecided.engine.proposer());
        let is_present = |id| {
            self.peers.get(&id).is_some_and(|peer| peer.progress.voting && !self.is_foreign(peer))
        };
        proposer.is_some_and(|id| id != self.keys().id() && !is_present(id))
    }

    /// Whether a peer, or an earlier process of ours, has started the next height.
    fn has_begun(&self) -> bool {
        let (chain, height) = (self.chain(), self.height());
        let mut progress = self.linked_members().map(|peer| peer.progress);
        self.store.wal.has(height + 1, self.tip.domain)
            || progress.any(|it| it.started && it.height == height && it.chain == chain)
    }

    fn needs_block(&mut self) -> bool {
        let pending: Vec<_> = self.pending().map(|(_, transaction)| transaction).collect();
        if self.height() == 0
            || self.state.members() != self.members()
            || (!pending.is_empty() && (self.is_hurried || self.state.is_urgent(&pending)))
        {
            return true;
        }
        // The header that certifies results waits a little, since a block may be due anyway.
        let wait = self.config.linger.min(self.config.round_timeout / 8);
        let for_results = (!self.tip.results.is_empty()).then_some(self.tip.since + wait);
        let for_pending =
            self.mempool.all().first().map(|oldest| oldest.since + self.config.linger);
        for_results.into_iter().chain(for_pending).min().is_some_and(|time| self.is_due(time))
    }

    fn start_height(&mut self) -> Result<(), Error> {
        if self.undecided.is_some() {
            return Ok(());
        }
        let (height, domain) = (self.height() + 1, self.tip.domain);
        let logged = self.store.wal.take(height, domain);
        let (mut transactions, mut checked) = (BTreeMap::new(), BTreeSet::new());
        for entry in &logged {
            if let Entry::Transaction(envelope) = entry {
                let signed = envelope.clone().open(domain);
                transactions.insert(signed.transaction.digest(), signed);
            } else if let Entry::Checked(proposal, _) = entry {
                checked.insert(proposal.block.hash());
            }
        }
        debug!(height, logged = logged.len(), "height started");
        let (place, since) = ((height, domain, self.members()), self.now);
        let engine = Engine::start(place, self.keys(), self.config.round_timeout, logged, since);
        self.undecided =
            Some(Undecided { engine, since, transactions, unchecked: Vec::new(), checked });
        self.with_engine(|_, _| {})
    }

    /// Lets the engine act. What it signs is on disk before any of it is sent.
    fn with_engine(&mut self, act: impl FnOnce(&mut Undecided, Duration)) -> Result<(), Error> {
        let Some(undecided) = &mut self.undecided else { return Ok(()) };
        act(undecided, self.now);
        let (journal, outputs) = undecided.engine.take_outputs();
        if !journal.is_empty() {
            self.store.wal.append(self.tip.height + 1, self.tip.domain, &journal)?;
        }
        outputs.publish.into_iter().for_each(|gossip| self.tell_all(&Packet::Consensus(gossip)));
        outputs.proposals.into_iter().for_each(|proposal| self.await_transactions(proposal));
        self.events
            .extend(outputs.signed_twice.into_iter().map(|author| Event::SignedTwice { author }));
        Ok(())
    }

    fn await_transactions(&mut self, proposal: Proposal) {
        // What we lack is most likely on its way from its author, if all have a link to us.
        let has_all_links = self.linked_members().count() + 1 >= self.members().count();
        let ask_at = self.now + self.config.round_timeout / 10 * u32::from(has_all_links);
        let (mut lacking, mut held) = (BTreeSet::new(), Vec::new());
        for digest in proposal.block.digests() {
            match self.find_transaction(digest) {
                Some(signed) => held.push(signed.clone()),
                None => drop(lacking.insert(*digest)),
            }
        }
        let Some(undecided) = &mut self.undecided else { return };
        if !undecided.checked.contains(&proposal.block.hash()) {
            let size = held.iter().map(SignedTransaction::size).sum();
            undecided.transactions.extend(held.into_iter().map(|it| (it.transaction.digest(), it)));
            undecided.unchecked.push(Unchecked { proposal, lacking, size, ask_at });
        }
    }

    fn ask_for_transactions(&mut self) {
        let Some(mut undecided) = self.undecided.take() else { return };
        for Unchecked { proposal, lacking, ask_at, .. } in &mut undecided.unchecked {
            if self.is_due(self.after_long_transactions(*ask_at))
                && self.request_transactions(proposal.proposer, lacking.clone())
            {
                *ask_at = self.now + self.config.round_timeout * 2;
                self.is_due(*ask_at);
            }
        }
        self.undecided = Some(undecided);
    }

    /// Judges a proposal that needs no more transactions, and says whether there was one.
    fn check_a_proposal(&mut self) -> Result<bool, Error> {
        let Some(undecided) = &self.undecided else { return Ok(false) };
        let is_refused =
            |it: &Unchecked| it.size > MAX_BLOCK_LEN || !self.follows(it.proposal.block.header());
        let is_ready = |it: &Unchecked| it.lacking.is_empty() || is_refused(it);
        let Some(unchecked) = undecided.unchecked.iter().find(|it| is_ready(it)) else {
            return Ok(false);
        };
        let proposal = unchecked.proposal.clone();
        let signed = proposal.block.digests().iter().map(|digest| &undecided.transactions[digest]);
        let is_valid = !is_refused(unchecked) && self.are_valid(signed.map(|it| &it.transaction));
        self.with_engine(|undecided, now| {
            let hash = proposal.block.hash();
            undecided.unchecked.retain(|other| other.proposal.block.hash() != hash);
            undecided.checked.insert(hash);
            if is_valid {
                undecided.log_transactions(&proposal.block);
            }
            undecided.engine.judge(proposal, is_valid, now);
        })?;
        Ok(true)
    }

    /// Says whether we proposed.
    fn propose(&mut self) -> Result<bool, Error> {
        let Some(undecided) = self.undecided.as_ref().filter(|it| it.engine.awaits_our_block())
        else {
            return Ok(false);
        };
        // The peer that started the height may have a transaction that is still on its way to us.
        let latest = undecided.since + self.config.linger.min(self.config.round_timeout / 4);
        if !(self.needs_block() || self.is_due(latest)) {
            return Ok(false);
        }
        let chosen = self.mempool.next_block();
        #[cfg(any(test, feature = "simulation"))]
        let chosen = self.tamper(chosen);
        let digests: Vec<_> = chosen.iter().map(|signed| signed.transaction.digest()).collect();
        let header = self.next_header(Header::list_digest(&digests), BlockHash(self.config.seed));
        let block = CompactBlock::new(header, digests);
        self.with_engine(|undecided, now| {
            chosen.into_iter().for_each(|signed| undecided.supply(signed));
            undecided.checked.insert(block.hash());
            undecided.log_transactions(&block);
            undecided.engine.propose(block, now);
        })?;
        Ok(true)
    }

    /// Says whether the engine had decided.
    pub(super) fn commit_decision(&mut self) -> Result<bool, Error> {
        let Some(undecided) = &self.undecided else { return Ok(false) };
        let Some((certified, block)) = undecided.engine.decision() else { return Ok(false) };
        // Only a block that we found valid is decided, so we hold its transactions.
        let held = |digest| undecided.transactions[digest].transaction.clone();
        let transactions: Vec<_> = block.digests().iter().map(held).collect();
        self.commit(DecidedBlock::new(certified, &transactions), &transactions).map(|()| true)
    }
}
