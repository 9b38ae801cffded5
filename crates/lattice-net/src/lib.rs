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
//! | Need | Item |
//! |---|---|
//! | Typed messages to one peer | [`Network::channel`] |
//! | Gigabytes to one peer | [`Network::stream`] |
//! | One message from each peer, by a deadline | [`Round::exchange`] |
//! | The same messages for all, or an error | [`Round::broadcast`] |
//! | The same messages for all, though some parties fail | [`Round::broadcast_by_deadline`] |
//! | Those rounds over a broker or a gossip network | [`Transport`] |
//! | Start without everyone, and let parties rejoin | [`Options::quorum`] |
//! | Slow the links down, or count their bytes | [`Shape`], [`Network::traffic`] |
//!
//! Every wait has a time limit, and every error names the parties behind it. This code has not been
//! audited.

mod channel;
mod check;
mod error;
mod group;
mod identity;
mod link;
mod mesh;
mod network;
mod options;
mod roster;
mod round;
mod stream;
mod topic;
mod traffic;

pub use bytes::Bytes;
pub use channel::Channel;
pub use check::{LinkReport, check, check_with_progress};
pub use error::{Error, Fault, PeerFault};
pub use group::Group;
pub use identity::{Fingerprint, Identity, PublicIdentity, Signature};
pub use lattice_wire::{DecodeError, Message, PartyId, RunId, system_rng};
pub use link::Shape;
pub use network::Network;
pub use options::Options;
pub use roster::{Address, Member, Roster, RosterError};
pub use round::{Agreed, Broadcast, Digest, Equivocation, Inbox, Round, Store, Tag, Transport};
pub use stream::Stream;
pub use topic::Topic;
pub use traffic::Traffic;
pub use {rand_core, tokio};

/// The most bytes in one message of a channel or a round. A [`Stream`] has no limit.
pub const MAX_MESSAGE_LEN: usize = 1 << 30;

/// No code panics while it holds one of our locks, and state stays whole between statements.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub fn fuzz_decoders(bytes: &[u8]) {
    link::fuzz_decoders(bytes);
    mesh::fuzz_decoders(bytes);
    round::fuzz_decoders(bytes);
}
