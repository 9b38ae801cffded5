//! A small application: each author numbers its entries, and an entry may name new members.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use lattice_wire::{Blake3, Transcript};

use crate::codec::{Codec, struct_codec};
use crate::{
    Application, Block, Bytes, Config, Context, DecodeError, Digest, Error, Event, Execution,
    Members, Node, NodeId, Replica, Storage, Transaction, Verifier,
};

pub(super) struct Entry {
    pub(super) number: u64,
    pub(super) members: Option<Members>,
    pub(super) note: Bytes,
}

struct_codec!(Entry { number, members, note });

/// A note that passes `step`, and fails `verify`.
pub(super) const FORBIDDEN: &[u8] = b"forbidden";

/// A note that is not urgent.
pub(super) const CAN_WAIT: &[u8] = b"can wait";

pub(super) fn entry(number: u64, note: &[u8]) -> Bytes {
    Entry { number, members: None, note: Bytes::copy_from_slice(note) }.encode().into()
}

pub(super) struct Tally {
    members: Members,
    counts: Vec<(NodeId, u64)>,
    /// Of all entries, in their order.
    pub(super) hash: Digest,
}

struct_codec!(Tally { members, counts, hash });

impl Tally {
    pub(super) fn new(members: Members) -> Self {
        Self { members, counts: Vec::new(), hash: Digest::default() }
    }

    pub(super) fn count(&self, author: NodeId) -> u64 {
        self.counts.iter().find(|(id, _)| *id == author).map_or(0, |(_, count)| *count)
    }
}

impl Application for Tally {
    type Step = u64;
    type Output = Digest;

    fn step(&self, transaction: &Transaction) -> Option<u64> {
        let number = Entry::decode(transaction.body()).ok()?.number;
        (number == self.count(transaction.author())).then_some(number)
    }

    fn verify(&self, transaction: &Transaction, _: &Verifier) -> bool {
        !transaction.body().ends_with(FORBIDDEN)
    }

    fn is_urgent(&self, pending: &[&Transaction]) -> bool {
        !pending.iter().all(|transaction| transaction.body().ends_with(CAN_WAIT))
    }

    fn execute(&mut self, block: Block<'_>) -> Execution<Digest> {
        let (mut counts, mut results) = (BTreeMap::from_iter(self.counts.drain(..)), Vec::new());
        for transaction in block.transactions {
            let Entry { number, members, note } = Entry::decode(transaction.body()).unwrap();
            assert_eq!(counts.insert(transaction.author(), number + 1).unwrap_or(0), number);
            assert_ne!(note, FORBIDDEN);
            self.members = members.unwrap_or(self.members.clone());
            self.hash = Transcript::<Blake3>::new("tally")
                .field(self.hash)
                .field(transaction.digest())
                .digest();
            results.push(self.hash.to_vec());
        }
        self.counts.extend(counts);
        Execution { results, output: self.hash }
    }

    fn members(&self) -> &Members {
        &self.members
    }

    fn snapshot(&self) -> Vec<u8> {
        self.encode()
    }

    fn restore(bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::decode(bytes)
    }

    fn digest(&self) -> Digest {
        let mut transcript = Transcript::<Blake3>::new("tally state");
        transcript
            .field(self.members.digest())
            .field(self.counts.encode())
            .field(self.hash)
            .digest()
    }
}

pub(super) enum Command {
    /// Our next entry names these members.
    Propose(Members),
    /// The time between our entries, or `None` for no more.
    Pace(Option<Duration>),
    Send(NodeId, Bytes),
    Stop,
}

/// Writes entries at a steady pace, and passes on all that its replica says.
pub(super) struct Writer {
    pub(super) replica: Replica<Tally>,
    pub(super) note: Bytes,
    pace: Option<Duration>,
    due: Duration,
    proposal: Option<Members>,
}

impl Writer {
    pub(super) fn open(config: Config, storage: Arc<dyn Storage>) -> Result<Self, Error> {
        let (genesis, note) = (Tally::new(config.members.clone()), config.seed.to_vec().into());
        let (replica, pace) =
            (Replica::open(config, storage, genesis)?, Some(Duration::from_millis(500)));
        Ok(Self { replica, note, pace, due: Duration::ZERO, proposal: None })
    }
}

impl Node for Writer {
    type Application = Tally;
    type Command = Command;
    type Event = Event<Digest>;
    type Error = Error;

    fn replica(&mut self) -> &mut Replica<Tally> {
        &mut self.replica
    }

    fn run(&mut self, cx: &mut Context<Self>) -> Result<(), Error> {
        while let Some(event) = self.replica.poll(cx.now())? {
            cx.emit(event);
        }
        let Some(pace) = self.pace else { return Ok(()) };
        if self.due <= cx.now() {
            let (state, me) = (self.replica.state(), self.replica.keys().id());
            self.proposal.take_if(|members| members == state.members());
            let (members, note) = (self.proposal.clone(), self.note.clone());
            self.replica.submit(Entry { number: state.count(me), members, note }.encode());
            self.due = cx.now() + pace;
        }
        cx.wake_at(self.due);
        Ok(())
    }

    fn command(&mut self, command: Command, cx: &mut Context<Self>) -> Result<(), Error> {
        match command {
            Command::Propose(members) => self.proposal = Some(members),
            Command::Pace(pace) => self.pace = pace,
            Command::Send(to, bytes) => self.replica.send(to, bytes),
            Command::Stop => cx.stop(),
        }
        Ok(())
    }
}
