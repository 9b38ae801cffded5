//! The end of the chain, and how a decided block moves it.

use std::time::Duration;

use lattice_net::Bytes;
use lattice_wire::{Blake3, DecodeError, Transcript};
use tracing::{debug, info};

use super::pending::step_of;
use super::{Event, Replica};
use crate::Error;
use crate::application::{Application, Block, Execution};
use crate::block::{DecidedBlock, Snapshot, result_tree};
use crate::codec::{Codec, Digest};
use crate::header::{BlockHash, CertifiedHeader, Header};
use crate::keys::{ChainId, Verifier};
use crate::light::{Certificate, Handover};
use crate::members::Members;
use crate::message::Settings;
use crate::store::Store;
use crate::transaction::Transaction;

/// All that the next header depends on, but for the state's members and its own transactions.
pub(super) struct Tip {
    pub(super) height: u64,
    pub(super) hash: BlockHash,
    /// It has a meaning once there is a certified header.
    pub(super) chain: ChainId,
    /// What the next block's votes are signed for.
    pub(super) domain: ChainId,
    /// Who casts them.
    pub(super) members: Members,
    last_handover: u64,
    state: Digest,
    pub(super) results: Vec<Bytes>,
    /// Of this height or, right after a snapshot, of the next.
    pub(super) certified: Option<CertifiedHeader>,
    pub(super) since: Duration,
}

impl Tip {
    pub(super) fn genesis(state: &impl Application, settings: &Settings) -> Self {
        let mut transcript = Transcript::<Blake3>::new("lattice-bft genesis");
        transcript.field(state.members().digest()).field(settings.encode());
        let domain = ChainId::from_bytes(transcript.digest());
        Self {
            height: 0,
            hash: BlockHash(Digest::default()),
            chain: domain,
            domain,
            members: state.members().clone(),
            last_handover: 0,
            state: state.digest(),
            results: Vec::new(),
            certified: None,
            since: Duration::ZERO,
        }
    }

    /// Checks a snapshot against our handovers, be it ours or a peer's.
    pub(super) fn restore<A: Application>(
        snapshot: &Snapshot,
        store: &Store,
        verifier: &Verifier,
    ) -> Result<(A, Self), DecodeError> {
        let header = &snapshot.next.header;
        let is_named = |it: &&Handover| {
            it.height() == header.last_handover.max(1) && it.chain() == header.chain()
        };
        let members = store.handovers().iter().find(is_named).map(Handover::members);
        let members = members.ok_or_else(|| DecodeError::invalid("its handovers are missing"))?;
        (snapshot.next.verify(members, verifier))
            .map_err(|refusal| DecodeError::invalid(refusal.to_string()))?;
        let state = A::restore(&snapshot.state)?;
        if state.digest() != header.state || result_tree(&snapshot.results).root() != header.results
        {
            return Err(DecodeError::invalid("it is not the state that its header certifies"));
        }
        let tip = Self {
            height: snapshot.height(),
            hash: header.parent,
            chain: header.chain(),
            domain: header.domain,
            members: members.clone(),
            last_handover: header.last_handover,
            state: header.state,
            results: snapshot.results.clone(),
            certified: Some(snapshot.next.clone()),
            since: Duration::ZERO,
        };
        Ok((state, tip))
    }
}

impl<A: Application> Replica<A> {
    /// `random` stands in for the parent that the first block does not have.
    pub(super) fn next_header(&self, transactions: Digest, random: BlockHash) -> Header {
        let tip = &self.tip;
        Header {
            height: tip.height + 1,
            domain: tip.domain,
            parent: if tip.height == 0 { random } else { tip.hash },
            transactions: if tip.height == 0 { Header::list_digest(&[]) } else { transactions },
            state: tip.state,
            members: tip.members.digest(),
            next_members: self.state.members().digest(),
            last_handover: tip.last_handover,
            results: result_tree(&tip.results).root(),
            result_count: tip.results.len() as u32,
        }
    }

    pub(super) fn follows(&self, header: &Header) -> bool {
        *header == self.next_header(header.transactions, header.parent)
    }

    fn follows_snapshot(&self, height: u64) -> bool {
        (height - 1).is_multiple_of(self.config.snapshot_interval)
    }

    /// Whether the next block would bring a snapshot, before the driver has seen to it that the
    /// events so far have been acted on. Those are not told again once there is a later snapshot.
    pub(crate) fn awaits_owner(&self) -> bool {
        self.acknowledged.is_some_and(|height| height < self.height())
            && self.follows_snapshot(self.height() + 1)
            && self.store.snapshot_height() < Some(self.height())
            && !self.is_retired
    }

    /// Says that they have. Until the first call, nothing waits for one.
    pub(crate) fn acknowledge(&mut self) {
        self.acknowledged = Some(self.height());
        self.wake_now();
    }

    /// Executes a block that an earlier process stored, and says whether there was one.
    pub(super) fn replay_block(&mut self) -> Result<bool, Error> {
        let height = self.height() + 1;
        let Some((block, _)) = self.store.blocks.get(height)? else { return Ok(false) };
        let transactions = block.transactions().filter(|_| self.follows(&block.certified.header));
        self.execute(block.certified, &transactions.ok_or(Error::Diverged { height })?)?;
        Ok(true)
    }

    pub(super) fn commit(
        &mut self,
        block: DecidedBlock,
        transactions: &[Transaction],
    ) -> Result<(), Error> {
        let height = block.certified.header.height;
        self.store.blocks.append(&block, self.follows_snapshot(height))?;
        debug!(height, round = block.certified.round, transactions = transactions.len(), "decided");
        self.execute(block.certified, transactions)?;
        self.store.wal.release(height)
    }

    fn execute(
        &mut self,
        certified: CertifiedHeader,
        transactions: &[Transaction],
    ) -> Result<(), Error> {
        let header = &certified.header;
        let (height, chain, members) =
            (header.height, header.chain(), self.state.members().clone());
        let handover = (height == 1 || members != self.tip.members)
            .then(|| Handover { certified: certified.clone(), members: members.clone() });
        if let Some(handover) = &handover {
            self.store.add_handover(handover)?;
            info!(height, %chain, members = members.count(), "the members are named");
        }
        // A snapshot waits for the header that certifies it, so each can be served as it is.
        if self.follows_snapshot(height) && self.store.snapshot_height() < Some(height - 1) {
            let (state, results) = (self.state.snapshot().into(), self.tip.results.clone());
            self.store.save_snapshot(&Snapshot { next: certified.clone(), state, results })?;
        }
        if !self.tip.results.is_empty() {
            self.events
                .push_back(Event::Certified(Certificate::all(&certified, &self.tip.results)));
        }
        let last_handover = if handover.is_some() { height } else { header.last_handover };
        self.events.extend(handover.map(Event::Handover));

        let Execution { results, output } =
            self.state.execute(Block { chain, height, transactions });
        self.events.push_back(Event::Executed { height, output });
        self.move_to(Tip {
            height,
            hash: header.hash(),
            chain,
            domain: chain,
            members,
            last_handover,
            state: self.state.digest(),
            results: results.into_iter().map(Bytes::from).collect(),
            certified: Some(certified),
            since: self.now,
        });
        Ok(())
    }

    pub(super) fn move_to(&mut self, tip: Tip) {
        // A founder that takes the first snapshot stays at height 1, and must remember its votes.
        self.undecided.take_if(|_| (tip.height, tip.domain) != (self.tip.height, self.tip.domain));
        (self.tip, self.is_hurried) = (tip, false);
        self.mempool.review(|transaction| step_of(&self.state, transaction));
        self.release_held();
    }
}
