//! A Byzantine fault-tolerant ordered log, for replicating a state machine.
//!
//! You write a deterministic [`Application`]. Each member runs a [`Replica`] of it, and the
//! replicas agree on blocks of signed transactions by Tendermint, as Malachite implements it.
//! Fewer than a third of the members may be down or corrupt. Signatures are ML-DSA-65.
//!
//! ```
//! use lattice_bft::{Application, Block, Execution, Members, Transaction};
//! use lattice_bft::{DecodeError, Reader, Writer};
//!
//! /// Counts the blocks in which somebody said the next number.
//! struct Count {
//!     members: Members,
//!     next: u64,
//! }
//!
//! impl Application for Count {
//!     type Step = u64;
//!     type Output = ();
//!
//!     fn step(&self, transaction: &Transaction) -> Option<u64> {
//!         (transaction.body()[..] == self.next.to_le_bytes()).then_some(self.next)
//!     }
//!     fn execute(&mut self, block: Block<'_>) -> Execution<()> {
//!         self.next += u64::from(!block.transactions.is_empty());
//!         Execution { results: Vec::new(), output: () }
//!     }
//!     fn members(&self) -> &Members {
//!         &self.members
//!     }
//!     fn snapshot(&self) -> Vec<u8> {
//!         let mut writer = Writer::new();
//!         self.members.write(writer.u64(self.next));
//!         writer.finish()
//!     }
//!     fn restore(bytes: &[u8]) -> Result<Self, DecodeError> {
//!         let mut reader = Reader::new(bytes);
//!         Ok(Self { next: reader.u64()?, members: Members::read(&mut reader)? })
//!     }
//! }
//! ```
//!
//! | Term | Meaning | Item |
//! |---|---|---|
//! | Replicated state machine | What the blocks change | [`Application`] |
//! | Validator set | Who votes on a block | [`Members`] |
//! | Replica | One member's log, with no clock or socket of its own | [`Replica`] |
//! | Write-ahead log, snapshots | What it keeps, and where | [`Storage`], [`Directory`] |
//! | Node | A replica with the process around it | [`Node`], [`net`] |
//! | Certificate | Proof that the log gave a result | [`Certificate`] |
//! | Handover | Proof that the members changed | [`Handover`] |
//! | Light client | Checks those with no log | [`LightClient`] |
//!
//! The feature `simulation` adds a module that runs nodes on a seeded network with faults.
//! Neither this code nor Malachite has been audited.

mod application;
mod block;
mod codec;
mod consensus;
mod error;
mod header;
mod keys;
mod light;
mod members;
mod mempool;
mod message;
pub mod net;
mod node;
mod replica;
#[cfg(any(test, feature = "simulation"))]
pub mod simulation;
mod storage;
mod store;
#[cfg(test)]
mod tests;
mod transaction;

pub use application::{Application, Block, Execution};
pub use codec::Digest;
pub use error::{Error, Refusal};
pub use keys::{ChainId, Keys, Verifier};
pub use lattice_net::{Bytes, Identity, PartyId, PublicIdentity, Roster, Signature};
pub use lattice_wire::{DecodeError, Message, Reader, Writer};
pub use light::{Certificate, Handover, LightClient};
pub use members::{Members, NodeId};
pub use node::{Context, Node};
pub use replica::{Config, Event, Replica, Status};
pub use storage::{Directory, Memory, Storage};
pub use transaction::Transaction;

/// State stays whole between the statements that hold one of our locks.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing {
    use crate::codec::Codec;

    pub fn fuzz_decoders(bytes: &[u8]) {
        drop(crate::message::Packet::decode(bytes));
        drop(crate::consensus::Entry::decode(bytes));
        drop(crate::block::DecidedBlock::decode(bytes));
        drop(crate::block::Snapshot::decode(bytes));
    }
}
