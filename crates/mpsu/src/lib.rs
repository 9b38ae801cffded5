//! Multi-party private set union, with no dealer.
//!
//! From 2 to 10 parties pool their sets. The first learns the union, and nobody learns who holds an
//! item or how many do. This follows Dong, Zhang, Bai and Chen (USENIX Security 2025). It resists
//! any coalition of parties that **follow the protocol**; one that deviates can corrupt the union
//! or probe the other sets. The code has not been audited.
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
//! | Need | Item |
//! |---|---|
//! | One party of a union | [`Party::run`] |
//! | Most of the work before the sets are known | [`Party::prepare`], [`Batch`], [`Party::run_prepared`] |
//! | All parties in one process | [`local`] |
//! | Bound the sets, or give everyone the union | [`Bounds`], [`Recipients`] |
//! | The bytes and the chance of failure, in advance | [`Plan`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `pk` | [`Variant::Pk`], and with it the only elliptic-curve code of the protocol |
//! | `serde` | Support for [`Settings`], [`Set`] and [`Report`] |

mod batch;
mod bits;
mod cuckoo;
mod deliver;
mod equal;
mod error;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod handshake;
mod hash;
mod local;
mod material;
mod multiply;
mod offline;
mod okvs;
mod online;
mod pace;
mod party;
mod plan;
mod report;
mod secret;
mod session;
mod set;
mod settings;
mod shard;
#[cfg(test)]
mod tests;
mod waksman;

pub use batch::Batch;
pub use error::Error;
pub use lattice_wire::{DecodeError, Message, PartyId, RunId};
pub use local::{Local, LocalOutcome, local};
pub use party::Party;
pub use plan::Plan;
pub use report::{Outcome, Phase, Progress, Report};
pub use set::Set;
pub use settings::{Bounds, Recipients, Settings, Variant};
pub use {lattice_net, lattice_store};

/// The most parties in a run.
pub const MAX_PARTIES: usize = 10;
/// The largest bound on one party's set.
pub const MAX_ITEMS: usize = 1 << 20;
/// The most bytes in an item.
pub const MAX_ITEM_LEN: usize = 255;

const VERSION: u32 = 2;
/// Each shard has a channel to each peer, so one channel needs only a small window.
const WINDOW: usize = 4 << 20;

/// The options for a union's [`Network`](lattice_net::Network), to which a timeout, a shape or an
/// address may be added.
///
/// The timeout limits how long the whole run may stand still, and should be a second or more.
pub fn options() -> lattice_net::Options {
    lattice_net::Options::new("mpsu", VERSION).window(WINDOW)
}
