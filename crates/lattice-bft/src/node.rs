//! A whole process: a replica, and the private work around it.

use std::fmt;
use std::time::Duration;

use crate::Error;
use crate::application::Application;
use crate::replica::Replica;

/// What [`net::start`](crate::net::start) and the simulator run.
///
/// The [`Application`] is what all members agree on. A node adds what only this member knows or
/// does: it submits transactions, talks to peers, and reports to its user.
pub trait Node: Sized + Send + 'static {
    /// The replicated state.
    type Application: Application;
    /// What its user, or a finished job, tells it.
    type Command: Send + 'static;
    /// What it tells its user.
    type Event: Send + 'static;
    /// Why it ends.
    type Error: From<Error> + fmt::Debug + Send + 'static;

    /// The replica, which the driver connects to the network.
    fn replica(&mut self) -> &mut Replica<Self::Application>;

    /// Called at the start, after any input, and at any deadline. It must
    /// [`poll`](Replica::poll) the replica until that gives `None`.
    ///
    /// Votes wait while it runs, so anything long belongs in [`Context::spawn`].
    fn run(&mut self, cx: &mut Context<Self>) -> Result<(), Self::Error>;

    /// Takes a command. A call of [`run`](Self::run) follows.
    fn command(
        &mut self,
        command: Self::Command,
        cx: &mut Context<Self>,
    ) -> Result<(), Self::Error>;
}

/// Time for a peer that is waiting for us to get its link, if we have only just started.
const LEAST_FAREWELL: Duration = Duration::from_secs(3);

type Job<N> = Box<dyn FnOnce() -> <N as Node>::Command + Send>;

/// What a driver does for a [`Node`].
pub struct Context<N: Node> {
    now: Duration,
    wake: Option<Duration>,
    stops: bool,
    pub(crate) events: Vec<N::Event>,
    pub(crate) jobs: Vec<Job<N>>,
}

impl<N: Node> Context<N> {
    /// The time on the driver's monotonic clock.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// Asks for a call of [`Node::run`] by this time. Each call must ask afresh.
    pub fn wake_at(&mut self, time: Duration) {
        self.wake = Some(self.wake.map_or(time, |other| other.min(time)));
    }

    /// Tells the user.
    pub fn emit(&mut self, event: N::Event) {
        self.events.push(event);
    }

    /// Runs a job beside the node, and gives what it returns to [`Node::command`].
    pub fn spawn(&mut self, job: impl FnOnce() -> N::Command + Send + 'static) {
        self.jobs.push(Box::new(job));
    }

    /// Ends the node. Its replica stays to serve the peers that lack its last blocks, which might
    /// have no quorum left to decide them: for a few seconds, and longer while they make progress.
    pub fn stop(&mut self) {
        self.stops = true;
    }
}

impl<N: Node> fmt::Debug for Context<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("now", &self.now).finish_non_exhaustive()
    }
}

/// What the two drivers have in common.
pub(crate) struct Runner<N: Node> {
    pub(crate) node: N,
    pub(crate) cx: Context<N>,
    farewell: Option<Farewell>,
}

/// The replica of a node that has stopped serves on while its peers make progress.
struct Farewell {
    /// The fewest blocks that they have lacked.
    lacked: u64,
    until: Duration,
    latest: Duration,
}

impl<N: Node> Runner<N> {
    pub(crate) fn new(node: N) -> Self {
        let (events, jobs) = Default::default();
        let cx = Context { now: Duration::ZERO, wake: None, stops: false, events, jobs };
        Self { node, cx, farewell: None }
    }

    pub(crate) fn turn(
        &mut self,
        now: Duration,
        commands: Vec<N::Command>,
    ) -> Result<(), N::Error> {
        (self.cx.now, self.cx.wake) = (now, None);
        self.node.replica().set_time(now);
        if !self.cx.stops {
            commands
                .into_iter()
                .try_for_each(|command| self.node.command(command, &mut self.cx))?;
            self.node.run(&mut self.cx)?;
        }
        if self.cx.stops {
            let replica = self.node.replica();
            replica.retire();
            while replica.poll(now)?.is_some() {}
            let (config, lacked) = (replica.config(), replica.blocks_lacked());
            let until = now + (2 * config.round_timeout).max(LEAST_FAREWELL);
            let latest = until + config.patience;
            let farewell = self.farewell.get_or_insert(Farewell { lacked, until, latest });
            if lacked < farewell.lacked {
                (farewell.lacked, farewell.until) = (lacked, until.min(farewell.latest));
            }
            self.cx.wake = Some(farewell.until);
        }
        Ok(())
    }

    pub(crate) fn deadline(&mut self) -> Option<Duration> {
        self.node.replica().deadline().into_iter().chain(self.cx.wake).min()
    }

    pub(crate) fn is_done(&self) -> bool {
        self.farewell.as_ref().is_some_and(|it| it.lacked == 0 || it.until <= self.cx.now)
    }
}
