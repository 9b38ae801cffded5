//! Post-quantum single secret leader election: **a variant of** Qelect (Wang and Zhang, USENIX
//! Security 2025).
//!
//! A committee of 2 to 2048 validators elects one leader for each slot in two broadcast rounds.
//! Only the leader learns the result, and it proves it when its slot comes. Chances follow stake.
//!
//! | Need | Item |
//! |---|---|
//! | Make a key, with no dealer | [`Committee`], [`KeyGeneration`] |
//! | Hold elections | [`Validator`], [`Election`], [`ProvisionalClaim`], [`Outcome`] |
//! | Carry the messages | [`Protocol`], [`Store`] |
//! | Restart, or catch up | [`SecretKey`], [`State`], [`Record`], [`Ledger`] |
//! | Find who voided an election | [`KeyAudit`] |
//! | Run all parties in one process | [`local`] |
//!
//! A validator does no I/O and has no clock. The host runs one loop for everything:
//!
//! ```
//! use qelect::{Committee, MemoryLedger, MemoryStore, Outgoing, Protocol};
//!
//! # let group = qelect::local::Group::generate(Committee::new(3)?, &mut qelect::system_rng())?;
//! # let mut validators = group.into_validators();
//! // Three validators, as key generation left them. Here one store stands for the network.
//! let mut ledgers = [(); 3].map(|()| MemoryLedger::new());
//! let (slot, stakes, mut store) = (1, [10, 30, 60], MemoryStore::new());
//!
//! let mut outcomes = Vec::new();
//! while outcomes.is_empty() {
//!     for (validator, ledger) in validators.iter_mut().zip(&mut ledgers) {
//!         let (me, mut election) = (validator.party(), validator.begin(slot, &stakes)?);
//!         if let Outgoing::Broadcast(message) = election.outgoing(ledger, &mut store)? {
//!             store.insert(election.step(), me, message);
//!         }
//!     }
//!     for validator in &mut validators {
//!         outcomes.extend(validator.election(slot)?.deadline(&mut store)?);
//!     }
//! }
//! let leader = outcomes[0].leader().expect("nobody cheated");
//! assert!(leader.claimed() && outcomes.iter().all(|other| other.leader() == Some(leader)));
//! # Ok::<(), qelect::Error>(())
//! ```
//!
//! # Security
//!
//! - The circuit, parameters, messages and audits are ours, and have **no security proof**. This
//!   code has not been audited.
//! - Fewer parties than the threshold may be corrupt. The host supplies signed broadcast on which
//!   honest parties agree by each deadline, and private channels for key generation.
//! - **Malformed messages are detected, not prevented.** One cheater can steal or void an election,
//!   and is named after the slot. So a claim is a [`ProvisionalClaim`] until then, and the host must
//!   punish those who are blamed.
//!
//! # Features
//!
//! - `net`: the module `net`, which runs a validator over `lattice-net` with a state directory.
//! - `serde`: `Serialize` and `Deserialize` for keys, states and records, through their [`Message`]
//!   encodings, and `Serialize` for results.

mod circuit;
mod committee;
mod decryption;
mod election;
mod error;
mod hash;
mod key;
mod key_audit;
mod keygen;
mod layout;
pub mod local;
mod mixer;
#[cfg(feature = "net")]
pub mod net;
mod outcome;
mod params;
mod protocol;
mod state;
#[cfg(test)]
mod tests;
mod ticket;
mod validator;
mod wire;

pub use committee::Committee;
pub use election::record::Record;
pub use error::{Error, Fault};
pub use key::{PublicKey, SecretKey};
pub use key_audit::KeyAudit;
pub use keygen::KeyGeneration;
pub use lattice_core::{rand_core, system_rng};
pub use lattice_store::{FileLedger, Ledger, MemoryLedger};
pub use lattice_wire::{Abort, DecodeError, Message, PartyId, RunId};
pub use outcome::{Leader, Outcome, ProvisionalClaim, Verdict};
pub use protocol::{MemoryStore, Outgoing, Phase, Protocol, Step, Store};
pub use state::State;
pub use validator::{Election, Validator};

#[cfg(feature = "serde")]
mod serde_impls {
    lattice_wire::impl_serde!(crate::PublicKey);
    lattice_wire::impl_serde!(crate::Record);
    lattice_wire::impl_serde!(crate::SecretKey);
    lattice_wire::impl_serde!(crate::State);
}
