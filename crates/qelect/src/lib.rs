//! Post-quantum single secret leader election (SSLE): **a variant of** Qelect (Wang and Zhang,
//! USENIX Security 2025). We worked from the paper's abstract, its artifact appendix and its code,
//! and not from its text.
//!
//! A committee of 2 to 2048 validators elects one leader for each slot in two broadcast rounds.
//! Only the leader learns the result, and it proves it when its slot comes. Chances follow stake.
//!
//! | Term | Module | Items |
//! |---|---|---|
//! | Parameters, and the party size `G` | `params`, `committee` | [`Step`], [`Committee`] |
//! | Messages and broadcast | `wire`, `protocol` | [`Protocol`], [`Store`] |
//! | The threshold FHE key, and re-randomisable commitments (tickets) | `keys` | [`PublicKey`], [`SecretKey`] |
//! | The election's two rounds, the claim, and retroactive detection | `election` | [`ProvisionalClaim`], [`Outcome`], [`Record`] |
//! | The key audit, for identifiable abort | `key_audit` | [`KeyAudit`] |
//! | One party, slot after slot | `validator` | [`Validator`], [`Election`], [`State`], [`Ledger`] |
//! | Distributed key generation (DKG), which ends in a trial election | `dkg` | [`KeyGeneration`] |
//! | All parties in one process | [`local`] | |
//! | One party on the network, as a replicated state machine | `net` | |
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
//!   honest parties agree by each deadline. The module `net` brings its own, from an ordered log.
//! - **Malformed messages are detected, not prevented.** One cheater can steal or void an election,
//!   and is named after the slot. So a claim is a [`ProvisionalClaim`] until then, and the host must
//!   punish those who are blamed.
//!
//! # Features
//!
//! - `net`: the module `net`, which runs a validator on an ordered log, with a state directory.
//! - `serde`: `Serialize` and `Deserialize` for keys, states and records, through their [`Message`]
//!   encodings, and `Serialize` for results.

mod committee;
mod dkg;
mod election;
mod error;
mod key_audit;
mod keys;
pub mod local;
#[cfg(feature = "net")]
pub mod net;
mod params;
mod protocol;
#[cfg(test)]
mod tests;
mod validator;
mod wire;

pub use committee::Committee;
pub use dkg::KeyGeneration;
pub use election::outcome::{Leader, Outcome, ProvisionalClaim, Verdict};
pub use election::record::Record;
pub use error::{ClaimError, Error, Fault, Mismatch};
pub use key_audit::KeyAudit;
pub use keys::{PublicKey, SecretKey};
pub use lattice_core::{rand_core, system_rng};
pub use lattice_store::{FileLedger, Ledger, MemoryLedger};
pub use lattice_wire::{Abort, DecodeError, Message, PartyId, RunId};
pub use params::{Phase, Step};
pub use protocol::{MemoryStore, Outgoing, Protocol, Store};
pub use validator::state::State;
pub use validator::{Election, Validator};

#[cfg(feature = "serde")]
mod serde_impls {
    lattice_wire::impl_serde!(crate::PublicKey);
    lattice_wire::impl_serde!(crate::Record);
    lattice_wire::impl_serde!(crate::SecretKey);
    lattice_wire::impl_serde!(crate::State);
}
