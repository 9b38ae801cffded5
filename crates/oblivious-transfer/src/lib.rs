//! Post-quantum oblivious transfer (OT) in bulk, for semi-honest parties.
//!
//! | Correlation | The sender holds | The receiver holds | Types |
//! |---|---|---|---|
//! | Correlated OT (COT) | Δ and K | a bit r and A = K ⊕ r·Δ | [`SenderCots`], [`ReceiverCots`] |
//! | Random OT | m0 and m1 | a bit r and m_r | hashed from COTs, at any width |
//! | VOLE over GF(2^128) | Δ and K | an element r and A = K ⊕ r·Δ | [`SenderVoles`], [`ReceiverVoles`] |
//!
//! The two ends, [`passive::Sender`] and [`passive::Receiver`], turn bytes into bytes: the crate does
//! no I/O and starts no threads. The [`Mode`] says how they extend their base OTs.
//!
//! | Term | Module |
//! |---|---|
//! | Correlation-robust hash | `hash` |
//! | Base OT (Masny–Rindal, over ML-KEM-768) | `base` |
//! | COT, random OT and VOLE | `correlation` |
//! | OT extension (SoftSpoken, a generalisation of IKNP) | `softspoken` |
//! | Silent OT and VOLE (Ferret), GGM trees, LPN | `ferret`, `ferret::ggm`, `ferret::lpn` |
//!
//! **Both ends must follow the protocol**, over an authenticated channel. Nothing detects an end
//! that deviates, and such an end can learn the other's secrets. The crate has had no outside audit.
//!
//! ```
//! use oblivious_transfer::passive::{Receiver, Sender};
//! use oblivious_transfer::{Config, Mode, PartyId, RunId, system_rng};
//!
//! let mut rng = system_rng();
//! let [first, second] = [1, 2].map(|number| PartyId::from_number(number).unwrap());
//! let config = Config::new(RunId::from_bytes([7; 32]), first, second, Mode::Silent);
//!
//! let (offered, offer) = Sender::offer(config, &mut rng);
//! let (mut receiver, answer) = Receiver::answer(config, &offer, &mut rng)?;
//! let mut sender = offered.finish(&answer)?;
//!
//! // In silent mode the sender speaks and the receiver listens.
//! let (mut sent, message) = sender.cots(1000, &[])?;
//! let (mut received, _) = receiver.cots(1000, &message)?;
//!
//! let choices = received.choices();
//! let (mut m0, mut m1, mut chosen) = ([0; 9000], [0; 9000], [0; 9000]);
//! sent.random_ots(9, &mut m0, &mut m1);
//! received.random_ots(9, &mut chosen);
//! assert_eq!(chosen[..9], [m0, m1][usize::from(choices[0] & 1)][..9]);
//! # Ok::<(), oblivious_transfer::Error>(())
//! ```

mod base;
mod block;
mod config;
mod correlation;
mod error;
mod ferret;
pub mod field;
mod generator;
mod hash;
mod kernel;
pub mod passive;
mod softspoken;
mod wire;

pub use block::{Bits, Block};
pub use config::{Config, Mode};
pub use correlation::{ReceiverCots, ReceiverVoles, SenderCots, SenderVoles};
pub use error::Error;
pub use lattice_core::{Backend, rand_core, system_rng};
pub use lattice_wire::{DecodeError, Message, PartyId, RunId};
