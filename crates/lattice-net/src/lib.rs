//! Post-quantum links, rounds and broadcast for multi-party protocols, on tokio.
//!
//! Parties are known by the ML-DSA-65 keys in a [`Roster`]. [`Network::connect`] links every pair
//! by TLS 1.3 with X25519MLKEM768, confirms that all run the same protocol, and gives the run a
//! fresh identifier. [`Network::in_memory`] has the same interface without sockets.
//!
//! ```
//! use lattice_net::{Network, Options, Round, tokio};
//!
//! async fn total(network: Network) -> Result<u8, lattice_net::Error> {
//!     let (topic, mine) = (network.topic("tally")?, network.group().me().number() as u8);
//!     let mut broadcast = Round::new(1, 1).broadcast(&topic, Some(&[mine]))?;
//!     let mut sum = 0;
//!     while let Some((_sender, message)) = broadcast.next().await? {
//!         sum += message.iter().sum::<u8>();
//!     }
//!     network.close().await?;
//!     Ok(sum)
//! }
//!
//! let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
//! let _inside = runtime.enter();
//! let parties = Network::in_memory(3, &Options::new("example", 1))?;
//! let tasks: Vec<_> = parties.into_iter().map(total).map(tokio::spawn).collect();
//! for task in tasks {
//!     assert_eq!(runtime.block_on(task)??, 6);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Term | Meaning | Item |
//! |---|---|---|
//! | Public-key infrastructure (PKI) | Names, addresses and keys | [`Roster`], [`Identity`] |
//! | Session identifier | Binds messages to one run | [`Group::run`] |
//! | Secure channel | Private messages, or gigabytes, to one peer | [`Channel`], [`Stream`] |
//! | Point-to-point round | One message from each peer, by a deadline | [`Round::exchange`] |
//! | Echo broadcast | The same messages for all, or an error | [`Round::broadcast`] |
//! | Dolev-Strong broadcast | The same for all, despite faults | [`Round::broadcast_by_deadline`] |
//! | Equivocation | Proof that a sender signed two messages | [`Equivocation`] |
//! | Transport | Those rounds over a broker or gossip | [`Transport`] |
//! | Quorum | Start without everyone, and let parties rejoin | [`Options::quorum`] |
//! | Standing mesh | Links that outlive runs, among peers that change | [`StandingMesh`] |
//! | Traffic shaping | Slow the links down, or count their bytes | [`Shape`], [`Traffic`] |
//!
//! Every wait has a time limit, and every error names the parties behind it. Links and rounds emit
//! `tracing` events, which hold no message. This code has not been audited.

mod equivocation;
mod error;
mod group;
mod identity;
mod limits;
mod link;
mod mesh;
mod network;
mod options;
mod roster;
mod round;

pub use bytes::Bytes;
pub use equivocation::{Digest, Equivocation};
pub use error::{Error, Fault, PeerFault, UsageError};
pub use group::Group;
pub use identity::{Fingerprint, Identity, PublicIdentity, Signature};
pub use lattice_wire::{DecodeError, Message, PartyId, RunId, system_rng};
pub use limits::MAX_MESSAGE_LEN;
pub use link::{Shape, Traffic};
pub use mesh::{LinkEvent, LinkEvents, StandingMesh, TrafficClass};
pub use network::{Channel, LinkReport, Network, Stream, Topic, check};
pub use options::Options;
pub use roster::{Address, Member, Roster, RosterError, RosterErrorKind};
pub use round::{Agreed, Broadcast, Inbox, Round, Store, Tag, Transport};
pub use {rand_core, tokio};

/// No code panics while it holds one of our locks, and state stays whole between statements.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing {
    use lattice_wire::{Message, Reader};

    use crate::mesh::messages::{Hello, StartStatus};

    pub fn fuzz_decoders(bytes: &[u8]) {
        let reader = || Reader::new(bytes);
        drop(bytes.first_chunk().map(crate::link::frame::FrameHeader::decode));
        drop((Hello::read_body(0, &mut reader()), StartStatus::read_body(0, &mut reader())));
        drop(crate::round::dolev_strong::read_list(bytes));
        drop(crate::equivocation::Claim::read(&mut reader()));
    }
}
