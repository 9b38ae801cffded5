//! What the log asks of the state that it replicates.

use lattice_wire::{Blake3, DecodeError, Transcript};

use crate::codec::Digest;
use crate::keys::{ChainId, Verifier};
use crate::members::Members;
use crate::transaction::Transaction;

/// A deterministic state machine. Its methods may read nothing but the state and their arguments:
/// no clock, link, file or secret.
#[doc(alias = "replicated state machine")]
pub trait Application: Sized + Send + 'static {
    /// What a transaction is for. One is valid for each author and step.
    type Step: Ord + Clone + Send;
    /// What the owner of a replica learns of an executed block.
    type Output: Send;

    /// The transaction's step, if it is valid in this state. A transaction that has been executed
    /// must have none, or it can be ordered again.
    ///
    /// This runs for every pending transaction after every block, so it must be cheap. The author
    /// is one of the [`members`](Self::members) or [`candidates`](Self::candidates).
    fn step(&self, transaction: &Transaction) -> Option<Self::Step>;

    /// The costly checks of a transaction that has a step. They run once, so their answer must not
    /// change for as long as it has one.
    fn verify(&self, _transaction: &Transaction, _verifier: &Verifier) -> bool {
        true
    }

    /// Whether these pending transactions are worth a block now. Otherwise they wait for more, for
    /// up to [`Config::linger`](crate::Config::linger).
    fn is_urgent(&self, _pending: &[&Transaction]) -> bool {
        true
    }

    /// Applies a decided block.
    ///
    /// Each transaction was valid in the state before the block, and no two share an author and a
    /// step. An earlier one may have made a later one moot. A block may be empty, and the first
    /// always is.
    fn execute(&mut self, block: Block<'_>) -> Execution<Self::Output>;

    /// Who should vote. If the state after block `h` names new members, the old ones certify that
    /// in header `h + 1`, and the new ones vote from `h + 2`.
    fn members(&self) -> &Members;

    /// Further parties that are linked and may author transactions, but do not vote.
    fn candidates(&self) -> Option<&Members> {
        None
    }

    /// The whole state, in one canonical encoding of at most 32 MiB.
    fn snapshot(&self) -> Vec<u8>;

    /// Reads a snapshot. The bytes may be a peer's, and their digest is only checked afterwards.
    fn restore(bytes: &[u8]) -> Result<Self, DecodeError>;

    /// Covers all that a snapshot holds. It is taken after every block.
    fn digest(&self) -> Digest {
        Transcript::<Blake3>::new("lattice-bft state").field(self.snapshot()).digest()
    }
}

/// A decided block, as the application sees it.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// The log's name, which is known from its first block on.
    pub chain: ChainId,
    /// Its place in the log, from 1.
    pub height: u64,
    /// In their order.
    pub transactions: &'a [Transaction],
}

/// What executing a block gave.
#[derive(Clone, Debug, Default)]
pub struct Execution<O> {
    /// What the next header commits to, so that each gets a [`Certificate`](crate::Certificate).
    /// There may be 65,536, of 15 MiB in all.
    pub results: Vec<Vec<u8>>,
    /// For [`Event::Executed`](crate::Event::Executed).
    pub output: O,
}
