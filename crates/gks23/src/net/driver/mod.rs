//! One party's key generation, signing and blame over [`lattice_net`].

mod error;
mod findings;
mod keygen;
mod notice;
mod rounds;
mod sign;
#[cfg(test)]
mod tests;

use std::fmt;
use std::time::Duration;

pub use error::Error;
pub use keygen::keygen_options;
pub use lattice_net;
use lattice_net::Transport;
use lattice_net::tokio::time::Instant;
pub use sign::{Signed, signing_options};

use self::findings::Findings;
use crate::Step;

/// Of the order and content of the rounds that a driver runs.
const VERSION: u32 = 2;

/// Longer timeouts are cut to this, so that no deadline overflows the clock.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

/// Takes one party through one key generation or one signature.
///
/// The transport is usually a [`Topic`](lattice_net::Topic), and serves this run alone. For key
/// generation it must keep messages private. After an error, pass that to
/// [`Network::abort`](lattice_net::Network::abort), so that the others learn the cause.
///
/// Connect with [`keygen_options`] or [`signing_options`], so that parties who disagree on the
/// parameters, the key, the signers or the message find out before anything is spent. Then give the
/// driver a topic of its own. Proofs and ledger writes run on tokio's blocking threads.
///
/// `examples/src/bin/gks23.rs` makes a key and signs with it.
#[must_use]
pub struct Driver<T> {
    transport: T,
    timeout: Duration,
    on_step: Box<dyn Fn(Step) + Send + Sync>,
    rounds_begun: u64,
    /// When the time of the exchanges so far runs out.
    due: Option<Instant>,
    findings: Findings,
}

impl<T: Transport> Driver<T> {
    /// A driver that allows each exchange a minute.
    pub fn new(transport: T) -> Self {
        let (timeout, findings) = (Duration::from_secs(60), Findings::default());
        Self { transport, timeout, on_step: Box::new(drop), rounds_begun: 0, due: None, findings }
    }

    /// The time for one exchange, which includes making and checking its messages. A broadcast
    /// counts as three.
    ///
    /// Time that one exchange leaves over passes to the next. Otherwise a cheater could keep one
    /// party waiting, and the others would find that party late.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(LONGEST_TIMEOUT), ..self }
    }

    /// Reports each step as its exchange begins.
    pub fn on_step(self, report: impl Fn(Step) + Send + Sync + 'static) -> Self {
        Self { on_step: Box::new(report), ..self }
    }
}

impl<T> fmt::Debug for Driver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Driver").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
