//! What a replica is told, and what it tells.

use std::collections::BTreeMap;
use std::time::Duration;

use lattice_net::Bytes;

use crate::keys::Keys;
use crate::light::{Certificate, Handover};
use crate::members::{Members, NodeId};

/// The settings of one replica.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// Who we are.
    pub keys: Keys,
    /// The founders, or whom an empty directory asks for the log. Once there is history, the log
    /// itself says who its members are.
    pub members: Members,
    /// Fresh random bytes, which make the chain's name if we propose its first block. They are no
    /// secret.
    pub seed: [u8; 32],
    /// Further parties to link to and serve, such as those who are about to join.
    pub guests: Option<Members>,
    /// Settings that the founders must share, so that [`Event::Mismatch`] can name a difference.
    /// Each name and value may take 64 KiB. They are ignored once there is history.
    pub founding: BTreeMap<String, String>,
    /// How long a transaction that is not urgent waits for others. The default is 100 ms.
    pub linger: Duration,
    /// How long the first round of a height waits for its proposal. Later rounds wait longer, and
    /// the other waits of the log are fractions or multiples of it. The default is two seconds.
    pub round_timeout: Duration,
    /// How long a replica that joined with an empty directory sits out a log that stands still.
    /// The default is a minute.
    pub patience: Duration,
    /// The blocks from one snapshot to the next. The default is 256.
    pub snapshot_interval: u64,
}

impl Config {
    /// With the defaults.
    pub fn new(keys: Keys, members: Members, seed: [u8; 32]) -> Self {
        Self {
            keys,
            members,
            seed,
            guests: None,
            founding: BTreeMap::new(),
            linger: Duration::from_millis(100),
            round_timeout: Duration::from_secs(2),
            patience: Duration::from_secs(60),
            snapshot_interval: 256,
        }
    }

    /// Keeps timers from firing without pause, and from overflowing.
    pub(super) fn clamp(&mut self) {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        self.round_timeout = self.round_timeout.clamp(Duration::from_millis(10), YEAR);
        (self.linger, self.patience) = (self.linger.min(YEAR), self.patience.min(YEAR));
        self.snapshot_interval = self.snapshot_interval.max(1);
    }
}

/// What has happened to a replica.
///
/// After a start, the blocks since its snapshot are executed again, with all their events. The
/// owner must therefore expect to see some twice.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant says what its fields hold")]
#[allow(clippy::large_enum_variant, reason = "a few are queued at a time")]
pub enum Event<O> {
    /// The block of this height has been executed, and the state is the one after it.
    Executed { height: u64, output: O },
    /// The state has jumped to a peer's snapshot. The blocks in between are never executed.
    Restored { height: u64 },
    /// The results of one block, in order. It comes just before the next block's `Executed`.
    Certified(Vec<Certificate>),
    /// The log has been founded, or its members have changed.
    Handover(Handover),
    /// [`Replica::is_caught_up`](crate::Replica::is_caught_up) has become true.
    CaughtUp,
    /// A link is up. What was sent to this peer before may have been lost.
    Linked(NodeId),
    /// A link is down.
    Unlinked(NodeId),
    /// A peer has used [`Replica::send`](crate::Replica::send).
    Message { from: NodeId, bytes: Bytes },
    /// A party has signed two transactions for one step, or two votes in one round. A restored
    /// backup can cause that, so it is no proof of malice.
    SignedTwice { author: NodeId },
    /// A peer has another value than we have for a founder's setting, a link's parameter, or the
    /// chain. The text is safe to print.
    Mismatch { peer: NodeId, name: String, ours: String, theirs: String },
}

/// A replica's figures, for monitoring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// Of the last block.
    pub height: u64,
    /// Of the undecided height, from 0.
    pub round: u32,
    /// The other members that have a link to us.
    pub linked: usize,
    /// Those who vote on the next block.
    pub members: usize,
    /// The transactions that are not yet ordered.
    pub pending: usize,
    /// See [`Replica::is_caught_up`](crate::Replica::is_caught_up).
    pub caught_up: bool,
}
