//! The node's own thread.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::{Duration, Instant};

use lattice_net::{LinkEvent, LinkEvents, PublicIdentity};
use tokio::sync::{mpsc, oneshot};
use tracing::warn;

use super::Handle;
use crate::lock;
use crate::members::NodeId;
use crate::node::{Node, Runner};

/// The most messages that the node takes at once, so that a flood cannot keep it from its timers.
/// A long message counts as one for each 64 KiB.
const BATCH: usize = 64;

pub(super) enum Order<N: Node> {
    Command(N::Command),
    /// A job panicked, and so does the node.
    Panic(Box<dyn std::any::Any + Send>),
    Stop,
}

pub(super) enum Report<N: Node> {
    Event(N::Event),
    /// To be answered by an owner that has acted on all events before it.
    Barrier(oneshot::Sender<()>),
}

pub(super) struct Driver<N: Node> {
    pub(super) runner: Runner<N>,
    pub(super) handle: Handle<N>,
    pub(super) runtime: tokio::runtime::Handle,
    pub(super) links: LinkEvents,
    pub(super) inbox: mpsc::UnboundedReceiver<Order<N>>,
    pub(super) outbox: mpsc::Sender<Report<N>>,
    pub(super) keys: HashMap<NodeId, PublicIdentity>,
    pub(super) ids: HashMap<PublicIdentity, NodeId>,
}

struct Unpark(thread::Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl<N: Node> Driver<N> {
    pub(super) fn run(mut self) -> Result<(), N::Error> {
        let (origin, waker) = (Instant::now(), Waker::from(Arc::new(Unpark(thread::current()))));
        let mut commands = Vec::new();
        loop {
            let outcome = self.runner.turn(origin.elapsed(), commands);
            if outcome.is_ok() {
                self.transmit();
            }
            self.report();
            if outcome.is_err() || self.runner.is_done() {
                return outcome;
            }
            commands = self.wait(origin, &mut Context::from_waker(&waker));
        }
    }

    pub(super) fn transmit(&mut self) {
        let (replica, mesh) = (self.runner.node.replica(), &self.handle.mesh);
        if replica.take_roster_change() {
            let members =
                || replica.rosters().flat_map(|it| it.ids().iter().zip(it.roster().members()));
            self.keys = members().map(|(&id, member)| (id, member.public.clone())).collect();
            self.ids = members().map(|(&id, member)| (member.public.clone(), id)).collect();
            mesh.set_peers(members().map(|(_, member)| member));
        }
        for sent in replica.take_transmissions() {
            let outcome = self.keys.get(&sent.to).map(|key| mesh.send(key, sent.class, sent.bytes));
            if let Some(Err(error)) = outcome {
                warn!(%error, "a message was not sent");
            }
        }
        for job in self.runner.cx.jobs.drain(..) {
            let orders = self.handle.orders.clone();
            let run =
                || catch_unwind(AssertUnwindSafe(job)).map_or_else(Order::Panic, Order::Command);
            self.runtime.spawn_blocking(move || drop(orders.send(run())));
        }
    }

    fn report(&mut self) {
        *lock(&self.handle.status) = self.runner.node.replica().status();
        for event in self.runner.cx.events.drain(..) {
            // An owner that has gone has told us to stop.
            let _ = self.outbox.blocking_send(Report::Event(event));
        }
        if self.runner.node.replica().awaits_owner() {
            let (barrier, passed) = oneshot::channel();
            let _ = self.outbox.blocking_send(Report::Barrier(barrier));
            if passed.blocking_recv().is_ok() {
                self.runner.node.replica().acknowledge();
            }
        }
    }

    /// Waits for input or a deadline, hands the replica its part, and gives the commands.
    fn wait(&mut self, origin: Instant, cx: &mut Context<'_>) -> Vec<N::Command> {
        let (deadline, mut commands) = (self.runner.deadline(), Vec::new());
        loop {
            let mut inputs = 0;
            while let Poll::Ready(Some(order)) = self.inbox.poll_recv(cx) {
                inputs += 1;
                match order {
                    Order::Command(command) => commands.push(command),
                    Order::Panic(panic) => resume_unwind(panic),
                    Order::Stop => self.runner.cx.stop(),
                }
            }
            while inputs < BATCH
                && let Poll::Ready(Some((key, event))) = self.links.poll_next(cx)
            {
                inputs += if let LinkEvent::Message(_, bytes) = &event {
                    1 + (bytes.len() >> 16)
                } else {
                    1
                };
                self.ids.get(&key).inspect(|&&id| self.runner.node.replica().receive(id, event));
            }
            match deadline.map(|deadline| deadline.saturating_sub(origin.elapsed())) {
                left if inputs > 0 || left == Some(Duration::ZERO) => return commands,
                Some(left) => thread::park_timeout(left),
                None => thread::park(),
            }
        }
    }
}
