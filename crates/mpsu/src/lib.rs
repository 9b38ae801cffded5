//! Multi-party private set union (MPSU) for semi-honest parties, with no dealer.
//!
//! From 2 to 10 parties pool their sets. The first learns the union, and nobody learns who holds an
//! item or how many do. This follows Dong, Zhang, Bai and Chen (USENIX Security 2025). It resists
//! any coalition of parties that **follow the protocol**; one that deviates can corrupt the union
//! or probe the other sets. The code has not been audited.
//!
//! | Term | Module |
//! |---|---|
//! | Cuckoo hashing, OKVS, OPPRF, shared PEQT | `primitives::{cuckoo, okvs, opprf, peqt}` |
//! | Offline phase: VOLEs, random OTs, share correlations | `offline` |
//! | Batch secret-shared private membership test (ssPMT) | `online::sspmt` |
//! | SK-MPSU as published, with its mss-ROT | `online::mssrot` |
//! | SK-MPSU with a keep bit, the default | `online::{keep, sk}` |
//! | Secret-shared shuffle | `offline::shuffle`, `online::shuffle` |
//! | PK-MPSU, with multi-key rerandomisable ElGamal | `online::{pk, elgamal}` |
//! | One party; all in one process; one with a prepared [`Batch`] | `party`; `local`; `net` |
//!
//! ```
//! use mpsu::lattice_net::{Network, tokio};
//! use mpsu::{Bounds, Party, Set, Settings};
//!
//! let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
//! let _inside = runtime.enter();
//! // Separate hosts would each call `Network::connect` with these options.
//! let networks = Network::in_memory(3, &mpsu::options())?;
//! let lists = [["a.example", "b.example"], ["b.example", "c.example"], ["a.example", "d.example"]];
//!
//! // The longest item and the largest set are agreed beforehand, and not measured from the sets.
//! let settings = Settings::new("domain", 16).bounds(Bounds::Same(10));
//! let mut tasks = Vec::new();
//! for (network, list) in networks.into_iter().zip(lists) {
//!     let (party, set) = (Party::new(settings.clone()), Set::new(list)?);
//!     tasks.push(tokio::spawn(async move { party.run(network, &set).await }));
//! }
//! let union = runtime.block_on(tasks.remove(0))??.union;
//! assert_eq!(union, Some(Set::new(["a.example", "b.example", "c.example", "d.example"])?));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `pk` | [`Variant::Pk`], and with it the only elliptic-curve code of the protocol |
//! | `serde` | Support for [`Settings`], [`Set`] and [`Report`] |

mod endpoint;
mod error;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod local;
mod net;
mod offline;
mod online;
mod params;
mod party;
mod plan;
mod primitives;
#[cfg(feature = "probe")]
#[doc(hidden)]
pub mod probe;
mod set;
#[cfg(test)]
mod tests;

pub use endpoint::Phase;
pub use error::{BatchMismatch, Error, HashTable, Quantity, SettingsError};
pub use lattice_core::rand_core;
pub use lattice_wire::{DecodeError, Message, PartyId, RunId};
pub use local::{Local, LocalOutcome, local};
pub use net::Batch;
pub use params::{
    Bounds, MAX_ITEM_LEN, MAX_ITEMS, MAX_PARTIES, Recipients, Settings, Variant, options,
};
pub use party::{Party, Progress, Report, UnionOutcome};
pub use plan::Plan;
pub use set::Set;
pub use {lattice_net, lattice_store};
