//! One member's log, as a state machine with no clock, socket or thread of its own.
//!
//! | File | Job |
//! |---|---|
//! | `rosters` | Whom it links to |
//! | `peers` | Links, and messages that came too early |
//! | `history` | When a replica that has started may sign |
//! | `pending` | Transactions on their way into a block |
//! | `height` | Voting on the next block |
//! | `chain` | Storing and executing decided blocks |
//! | `sync` | Fetching what was missed |
//! | `serve` | Answering peers |

mod chain;
#[cfg(any(test, feature = "simulation"))]
mod cheats;
mod config;
mod height;
mod history;
mod peers;
mod pending;
mod rosters;
mod serve;
mod sync;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use lattice_net::LinkEvent;

use self::chain::Tip;
pub use self::config::{Config, Event, Status};
use self::height::Undecided;
use self::history::Standing;
use self::peers::{Input, Peer};
use self::sync::Fetching;
use crate::Error;
use crate::application::Application;
use crate::keys::{ChainId, Keys};
use crate::light::Handover;
use crate::members::{Members, NodeId};
use crate::mempool::Mempool;
use crate::message::{Progress, Settings, Transmission};
use crate::storage::Storage;
use crate::store::Store;

/// One party's copy of the log and of the state.
///
/// It does nothing by itself: a driver feeds it the network, and its owner calls
/// [`poll`](Self::poll). See [`Node`](crate::Node).
pub struct Replica<A: Application> {
    config: Config,
    /// What we would found a log with.
    settings: Settings,
    store: Store,
    state: A,
    tip: Tip,
    standing: Standing,
    mempool: Mempool<A::Step>,
    undecided: Option<Undecided>,
    fetching: Fetching,

    /// Whom the driver links to.
    linked_rosters: Vec<Members>,
    peers: BTreeMap<NodeId, Peer>,
    /// These two outlast a link: each peer's last height, and when it may next be served.
    reached: BTreeMap<NodeId, u64>,
    served_until: BTreeMap<NodeId, Duration>,
    /// What the peers last heard of us.
    announced: Progress,
    offered_at: Duration,
    /// When a long transaction last arrived.
    long_arrival: Option<Duration>,
    is_hurried: bool,
    /// The height up to which the owner has acted on our events, if its driver tells.
    acknowledged: Option<u64>,

    inbox: VecDeque<(NodeId, Input)>,
    outbox: Vec<Transmission>,
    events: VecDeque<Event<A::Output>>,
    now: Duration,
    /// When `poll` will next have something to do.
    deadline: Option<Duration>,
    has_failed: bool,
    /// Its owner is done, and it only serves those who lag.
    is_retired: bool,
    #[cfg(any(test, feature = "simulation"))]
    cheats: cheats::Cheats,
}

impl<A: Application> Replica<A> {
    /// Opens the log in `storage`, or prepares to join or found one if there is none.
    ///
    /// Only founders use `genesis`. A replica that finds history, on its disk or with its peers,
    /// takes the state from a snapshot.
    pub fn open(mut config: Config, storage: Arc<dyn Storage>, genesis: A) -> Result<Self, Error> {
        config.clamp();
        let (store, snapshot) = Store::open(storage)?;
        let settings = history::settings(&config, &genesis);
        let (state, tip) = match snapshot {
            Some(snapshot) => Tip::restore(&snapshot, &store, &config.keys.verifier())
                .map_err(Store::damaged_snapshot)?,
            None => {
                let tip = Tip::genesis(&genesis, &settings);
                (genesis, tip)
            }
        };
        Ok(Self {
            standing: Standing::new(store.wal.has(1, tip.domain)),
            config,
            settings,
            store,
            state,
            tip,
            mempool: Mempool::new(),
            undecided: None,
            fetching: Fetching::default(),
            linked_rosters: Vec::new(),
            reached: BTreeMap::new(),
            served_until: BTreeMap::new(),
            long_arrival: None,
            acknowledged: None,
            peers: BTreeMap::new(),
            announced: Progress::default(),
            offered_at: Duration::ZERO,
            is_hurried: false,
            inbox: VecDeque::new(),
            outbox: Vec::new(),
            events: VecDeque::new(),
            now: Duration::ZERO,
            deadline: Some(Duration::ZERO),
            has_failed: false,
            is_retired: false,
            #[cfg(any(test, feature = "simulation"))]
            cheats: Default::default(),
        })
    }

    /// Works until something happens that the owner should know. Call it until it gives `None`.
    ///
    /// `now` is the time on a monotonic clock. At most one block is executed in a call. After an
    /// error the replica sends nothing more.
    pub fn poll(&mut self, now: Duration) -> Result<Option<Event<A::Output>>, Error> {
        if self.has_failed {
            return Err(Error::Stopped);
        }
        self.now = now;
        while self.events.is_empty() {
            self.deadline = None;
            match self.advance() {
                Ok(true) => {}
                Ok(false) if self.events.is_empty() => return Ok(None),
                Ok(false) => break,
                Err(error) => {
                    self.has_failed = true;
                    return Err(error);
                }
            }
        }
        self.wake_now();
        Ok(self.events.pop_front())
    }

    /// Does the most pressing thing, and says whether there was one. Timers come after the inbox,
    /// so that a busy replica does not give up on what has already arrived.
    fn advance(&mut self) -> Result<bool, Error> {
        if self.awaits_owner() {
            return Ok(false);
        }
        if !self.is_retired
            && (self.replay_block()? || self.commit_decision()? || self.apply_fetched()?)
        {
            return Ok(true);
        }
        if let Some((from, input)) = self.inbox.pop_front() {
            return self.handle(from, input).map(|()| true);
        }
        if !self.is_retired {
            if self.review_standing()? || self.deliberate()? {
                return Ok(true);
            }
            self.fetch_if_behind();
            self.repeat_offers();
        }
        self.announce();
        self.serve_a_request()
    }

    /// Whether this time has come. If not, we are woken when it does.
    fn is_due(&mut self, time: Duration) -> bool {
        if time > self.now {
            self.deadline = Some(self.deadline.map_or(time, |other| other.min(time)));
        }
        time <= self.now
    }

    fn wake_now(&mut self) {
        self.deadline = Some(Duration::ZERO);
    }

    /// The state after the last executed block.
    pub fn state(&self) -> &A {
        &self.state
    }

    /// The height of that block, or 0 before the first.
    pub fn height(&self) -> u64 {
        self.tip.height
    }

    /// The log's name, once we have any of its history.
    pub fn chain(&self) -> Option<ChainId> {
        self.tip.certified.as_ref().map(|_| self.tip.chain)
    }

    /// Who votes on the next block.
    pub fn members(&self) -> &Members {
        &self.tip.members
    }

    /// Who we are.
    pub fn keys(&self) -> &Keys {
        &self.config.keys
    }

    /// Every handover that we know, from the founding on.
    pub fn handovers(&self) -> &[Handover] {
        if self.chain().is_some() { self.store.handovers() } else { &[] }
    }

    /// Its figures.
    pub fn status(&self) -> Status {
        Status {
            height: self.height(),
            round: self.undecided.as_ref().map_or(0, |undecided| undecided.engine.round()),
            linked: self.linked_members().count(),
            members: self.members().count(),
            pending: self.mempool.all().len(),
            caught_up: self.is_caught_up(),
        }
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    /// For what the owner does before its next poll.
    pub(crate) fn set_time(&mut self, now: Duration) {
        self.now = now;
    }

    pub(crate) fn receive(&mut self, from: NodeId, event: LinkEvent) {
        self.inbox.push_back((from, Input::Link(event)));
        self.wake_now();
    }

    pub(crate) fn take_transmissions(&mut self) -> Vec<Transmission> {
        let outbox = std::mem::take(&mut self.outbox);
        if self.has_failed { Vec::new() } else { outbox }
    }

    pub(crate) fn deadline(&self) -> Option<Duration> {
        self.deadline
    }

    /// From now on it neither votes nor executes, but still serves its blocks.
    pub(crate) fn retire(&mut self) {
        (self.is_retired, self.undecided) = (true, None);
    }
}

impl<A: Application> fmt::Debug for Replica<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut debug = f.debug_struct("Replica");
        debug.field("chain", &self.chain()).field("status", &self.status()).finish_non_exhaustive()
    }
}
