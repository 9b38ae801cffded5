//! The replicated state machine: all that is public, as a pure function of the log's blocks.
//!
//! It reads no clock, link or large message. A block's transactions are taken in first
//! ([`transactions`]), and then the steps that they complete or time out are closed ([`advance`]).

mod advance;
pub(super) mod audit;
pub(super) mod dkg;
pub(super) mod election;
pub(super) mod epoch;
pub(super) mod import;
mod lane;
pub(super) mod step;
mod transactions;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use lattice_bft::{Application, Block, ChainId, Execution, Members, NodeId, Transaction, Verifier};
use lattice_net::Member;
use lattice_wire::{DecodeError, Header, PartyId, Reader, Writer};

use self::dkg::{Dkg, SealedShare};
use self::epoch::Epoch;
use self::import::Import;
use self::step::{Kind, Now, OpenStep, Subject};
use super::codec::{Decoder, Encoder, Field, fields};
use super::results::SlotResult;
use super::terms::Terms;
use crate::Fault;
use crate::keys::ticket::Ticket;
use crate::wire::{Digest, hash};

const SNAPSHOT: lattice_wire::Kind = lattice_wire::Kind::new("qelect snapshot");
const VERSION: u8 = 1;

/// How many decryptions of a token call for a new key.
pub(super) const BUDGET: u32 = 4096;

#[derive(Clone)]
pub(super) struct Machine {
    /// None before block 1.
    chain: Option<ChainId>,
    pub(super) height: u64,
    budget: u32,
    /// Those of the key in use, whose members vote.
    pub(super) terms: Terms,
    /// The digests of the last terms before those.
    pub(super) earlier_terms: VecDeque<Digest>,
    import: Option<Import>,
    /// The key and the last result of the checkpoint that was imported.
    pub(super) imported: Option<(Digest, u64)>,

    /// How many attempts at a key there have been. One is in `dkg` and then in `trial`.
    pub(super) epochs: u64,
    pub(super) dkg: Option<Dkg>,
    pub(super) trial: Option<Epoch>,
    pub(super) live: Option<Epoch>,
    /// The attempts that have failed since the last key or change, and those of them in Deal.
    failures: u32,
    pub(super) failed_deals: u32,

    pub(super) blamed: BTreeSet<(NodeId, Fault)>,
    /// How often each member has asked for a key since the budget was last spent.
    rekeys: BTreeMap<NodeId, u32>,
    /// The heights at which the requests under this key are due.
    rekeys_due: BTreeMap<NodeId, u64>,
    /// Each member's last vote for a change, with its height.
    pub(super) votes: BTreeMap<NodeId, (u64, Digest)>,
    /// The height at which the votes were last cleared.
    votes_since: u64,
    /// The terms that a quorum has voted for.
    pub(super) next: Option<Terms>,

    /// The last ones, for validators that return.
    pub(super) results: VecDeque<SlotResult>,
    /// The height of the last one that a header is to certify.
    pub(super) last_result_height: u64,
}

fields!(Machine: chain, height, budget, terms, earlier_terms, import, imported, epochs, dkg, trial,
    live, failures, failed_deals, blamed, rekeys, rekeys_due, votes, votes_since, next, results,
    last_result_height);

/// What a block shows that the state does not keep.
#[derive(Default)]
pub(super) struct Output {
    pub(super) shares: Vec<SealedShare>,
    pub(super) has_change_lapsed: bool,
    /// By their epochs.
    pub(super) abandoned_audits: Vec<u64>,
    results: Vec<Vec<u8>>,
}

impl Machine {
    pub(super) fn genesis(terms: Terms, budget: u32) -> Self {
        Self {
            chain: None,
            height: 0,
            budget,
            terms,
            earlier_terms: VecDeque::new(),
            import: None,
            imported: None,
            epochs: 0,
            dkg: None,
            trial: None,
            live: None,
            failures: 0,
            failed_deals: 0,
            blamed: BTreeSet::new(),
            rekeys: BTreeMap::new(),
            rekeys_due: BTreeMap::new(),
            votes: BTreeMap::new(),
            votes_since: 0,
            next: None,
            results: VecDeque::new(),
            last_result_height: 0,
        }
    }

    pub(super) fn last_slot(&self) -> u64 {
        self.results.back().map_or(0, |result| result.slot)
    }

    pub(super) fn has_imported(&self) -> bool {
        self.chain.is_some() && self.import.is_none()
    }

    /// The key in use, and the one in its trial.
    pub(super) fn keys(&self) -> impl Iterator<Item = &Epoch> {
        self.live.iter().chain(&self.trial)
    }

    pub(super) fn epoch(&self, number: u64) -> Option<&Epoch> {
        self.keys().find(|epoch| epoch.number == number)
    }

    fn epoch_mut(&mut self, number: u64) -> Option<&mut Epoch> {
        self.live.iter_mut().chain(&mut self.trial).find(|epoch| epoch.number == number)
    }

    pub(super) fn is_making_key(&self) -> bool {
        self.dkg.is_some() || self.trial.is_some()
    }

    /// A validator of the present roster, or else of the next.
    pub(super) fn member(&self, id: NodeId) -> Option<&Member> {
        let mut rosters = [&self.terms].into_iter().chain(&self.next);
        rosters.find_map(|terms| Some(terms.member(terms.members.party(id)?)))
    }

    /// Those of both rosters.
    pub(super) fn validators(&self) -> BTreeSet<NodeId> {
        let rosters = [&self.terms].into_iter().chain(&self.next);
        rosters.flat_map(|terms| terms.members.ids()).copied().collect()
    }

    pub(super) fn is_blamed(&self, id: NodeId) -> bool {
        self.blamed.iter().any(|(blamed, _)| *blamed == id)
    }

    fn unblamed(&self, terms: &Terms) -> Vec<PartyId> {
        terms.committee.members().filter(|&party| !self.is_blamed(terms.id(party))).collect()
    }

    /// Whether under `t` are unblamed, or they have no stake.
    fn is_hopeless(&self, terms: &Terms) -> bool {
        let unblamed = self.unblamed(terms);
        unblamed.len() < terms.threshold() || unblamed.iter().all(|j| terms.stakes[j.index()] == 0)
    }

    /// Whether nothing more can happen without a change of roster or stakes.
    pub(super) fn has_halted(&self) -> bool {
        self.is_hopeless(&self.terms) && !self.is_making_key() && self.keys().all(Epoch::is_idle)
    }

    pub(super) fn steps(&self) -> Vec<OpenStep<'_>> {
        let import = self.import.iter().map(|import| import.step(&self.terms));
        let dkg = self.dkg.iter().filter_map(|dkg| dkg.step(&self.unblamed(&dkg.terms)));
        import.chain(self.keys().flat_map(Epoch::steps)).chain(dkg).collect()
    }

    /// All but the tickets, which it names by their digests, and then those.
    fn encode_apart(&self) -> (Vec<u8>, BTreeMap<Digest, Ticket>) {
        let writer = Writer::with_capacity(512 << 10);
        let mut encoder = Encoder { writer, tickets: Some(BTreeMap::new()) };
        self.put(&mut encoder);
        (encoder.writer.finish(), encoder.tickets.unwrap_or_default())
    }
}

impl Application for Machine {
    type Step = Subject;
    type Output = Output;

    fn step(&self, transaction: &Transaction) -> Option<Subject> {
        let (subject, _) = Subject::split(transaction.body())?;
        self.awaits(transaction.author(), subject).then_some(subject)
    }

    fn verify(&self, transaction: &Transaction, verifier: &Verifier) -> bool {
        self.is_sound(transaction, verifier) == Some(true)
    }

    fn is_urgent(&self, pending: &[&Transaction]) -> bool {
        let subjects = pending.iter().filter_map(|transaction| Subject::split(transaction.body()));
        let subjects = Vec::from_iter(subjects.map(|(subject, _)| subject));
        let count = |wanted| subjects.iter().filter(|&&subject| subject == wanted).count();
        let would_close = |step: &OpenStep<'_>| {
            count(step.subject) >= step.awaited.needed
                || count(step.timeout()) + step.tries.timeouts.len() >= self.terms.members.quorum()
        };
        subjects.iter().any(|subject| subject.kind == Kind::Complaint)
            || self.steps().iter().any(would_close)
    }

    fn execute(&mut self, block: Block<'_>) -> Execution<Output> {
        let now = Now { height: block.height, quorum: self.terms.members.quorum() };
        let mut output = Output::default();
        self.height = block.height;
        if self.chain.replace(block.chain).is_none() {
            self.import = Some(Import::new(now));
        }
        for transaction in block.transactions {
            self.hear(transaction, &mut output);
        }
        self.advance(block.chain, now, &mut output);
        Execution { results: std::mem::take(&mut output.results), output }
    }

    fn members(&self) -> &Members {
        &self.terms.members
    }

    fn candidates(&self) -> Option<&Members> {
        self.next.as_ref().map(|next| &next.members)
    }

    fn snapshot(&self) -> Vec<u8> {
        let ((rest, tickets), mut writer) = (self.encode_apart(), Writer::new());
        Header::new(SNAPSHOT, VERSION, 0).write(&mut writer);
        writer.count(tickets.len());
        tickets.values().for_each(|ticket| ticket.write(&mut writer));
        writer.bytes(&rest);
        writer.finish()
    }

    fn restore(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        Header::expect_plain(&mut reader, SNAPSHOT, VERSION)?;
        let tickets = (0..reader.count(u16::MAX.into(), Ticket::ENCODED_LEN)?)
            .map(|_| Ticket::read(&mut reader).map(|ticket| (*ticket.digest(), ticket)));
        let tickets = Some(tickets.collect::<Result<_, _>>()?);
        Decoder { tickets, ..Decoder::new(reader) }.finish()
    }

    fn digest(&self) -> Digest {
        hash("qelect v2 state").field(self.encode_apart().0).digest()
    }
}
