//! Keeps track of each peer's connection, and keeps a long-lived run linked.

mod start;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use lattice_wire::PartyId;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep_until};
use tracing::{debug, warn};

use super::messages::{Founders, Nonce, StartStatus};
use super::session::{News, PeerSession};
use super::tls::Connection;
use super::{Event, Links, MeshContext, Mode, calls, greet};
use crate::Fault;

pub(super) struct Supervisor {
    context: Arc<MeshContext>,
    mode: Mode,
    links: Links,
    events: mpsc::Receiver<Event>,
    tasks: JoinSet<()>,
    listener: AbortHandle,
    peers: BTreeMap<PartyId, Peer>,
    status: watch::Sender<StartStatus>,
    proposed: HashSet<[u8; 32]>,
    sessions: u64,
    /// About the last caller that was turned away.
    hint: Option<String>,
}

#[derive(Default)]
struct Peer {
    present: Option<Present>,
    /// Why it is not present, as far as we know.
    fault: Option<Fault>,
    /// Whether that fault would only repeat.
    decisive: bool,
    ever_linked: bool,
    /// Before we call it again. It grows while connections do not last.
    pause: Duration,
}

struct Present {
    serial: u64,
    task: AbortHandle,
    nonce: Nonce,
    status: StartStatus,
    /// When it greeted us, or last gave its status.
    heard_at: Instant,
    /// It held up a quorum's start, so we propose without it.
    set_aside: bool,
    linked: bool,
}

impl Supervisor {
    pub(super) fn new(
        context: Arc<MeshContext>,
        events: mpsc::Receiver<Event>,
        listener: TcpListener,
        mode: Mode,
        links: Links,
    ) -> Self {
        let mut tasks = JoinSet::new();
        let status = match mode {
            Mode::Survey => StartStatus::Started(Founders::from_iter([])),
            Mode::Once | Mode::LongLived => StartStatus::Waiting,
        };
        let mut supervisor = Self {
            listener: tasks.spawn(greet::answer_all((listener, context.clone()))),
            peers: context.group.peers().map(|peer| (peer, Peer::default())).collect(),
            status: watch::Sender::new(status),
            proposed: HashSet::new(),
            sessions: 0,
            hint: None,
            context: context.clone(),
            mode,
            links,
            events,
            tasks,
        };
        context.group.peers().for_each(|peer| supervisor.call(peer));
        supervisor
    }

    /// Runs until it is dropped, and owns every task of the mesh.
    pub(super) async fn keep(mut self) {
        while let Some(event) = self.events.recv().await {
            self.handle(event);
        }
    }

    fn handle(&mut self, event: Event) {
        while self.tasks.try_join_next().is_some() {}
        match event {
            Event::Knocked(peer, nonce) => {
                let old = self.peers[&peer].present.as_ref();
                if self.mode == Mode::LongLived && old.is_some_and(|old| old.nonce != nonce) {
                    self.end_session(peer, Fault::Closed);
                }
            }
            Event::Greeted(peer, connection, nonce) => self.begin_session(peer, connection, nonce),
            Event::Failed { peer, fault, decisive } if self.peers[&peer].present.is_none() => {
                self.note(peer, fault, decisive)
            }
            Event::Failed { .. } => {}
            Event::TurnedAway(hint) => {
                warn!(reason = hint, "caller turned away");
                self.hint = Some(hint);
            }
            Event::Session { peer, serial, news } => self.hear(peer, serial, news),
        }
    }

    fn call(&mut self, peer: PartyId) {
        if peer < self.context.group.me() {
            self.tasks.spawn(calls::call(self.context.clone(), peer, self.peers[&peer].pause));
        }
    }

    fn begin_session(&mut self, party: PartyId, connection: Connection, nonce: Nonce) {
        let long_lived = self.mode == Mode::LongLived;
        let Some(peer) = self.peers.get_mut(&party).filter(|peer| long_lived || !peer.ever_linked)
        else {
            return;
        };
        self.sessions += 1;
        let (serial, status) = (self.sessions, self.status.subscribe());
        let task = self.tasks.spawn(
            PeerSession { context: self.context.clone(), peer: party, serial, status }
                .run(connection),
        );
        // A peer that calls again has lost the old connection, whatever our end of it shows.
        if let Some(old) = peer.present.replace(Present {
            serial,
            task,
            nonce,
            status: StartStatus::Waiting,
            heard_at: Instant::now(),
            set_aside: false,
            linked: false,
        }) {
            self.links.latest(party).iter().for_each(|link| link.end(Fault::Closed));
            old.task.abort();
        }
        (peer.fault, peer.decisive) = (None, false);
    }

    fn hear(&mut self, party: PartyId, serial: u64, news: News) {
        let Some(peer) = self.peers.get_mut(&party) else { return };
        let Some(present) = peer.present.as_mut().filter(|present| present.serial == serial) else {
            return;
        };
        match news {
            News::Status(status) => (present.status, present.heard_at) = (status, Instant::now()),
            News::Linked(link) => {
                (present.linked, peer.ever_linked) = (true, true);
                self.links.set(party, Ok(link));
            }
            News::Ended(fault) => self.end_session(party, fault),
        }
    }

    fn end_session(&mut self, party: PartyId, fault: Fault) {
        let Some(peer) = self.peers.get_mut(&party) else { return };
        let Some(present) = peer.present.take() else { return };
        self.links.latest(party).iter().for_each(|link| link.end(fault.clone()));
        present.task.abort();
        let lasted = present.linked && present.heard_at.elapsed() > greet::LONGEST_PAUSE;
        peer.pause = if lasted { Duration::ZERO } else { greet::longer(peer.pause) };
        // A peer that was linked may simply have finished before we began.
        let decisive = !peer.ever_linked;
        self.note(party, fault, decisive);
        if self.mode == Mode::LongLived {
            self.call(party);
        }
    }

    fn note(&mut self, party: PartyId, fault: Fault, decisive: bool) {
        // A refusal says more than the failed calls after the refuser has gone.
        if let Some(peer) = self.peers.get_mut(&party).filter(|peer| decisive || !peer.decisive) {
            // A peer that is not up yet is called again and again.
            if peer.fault.as_ref() != Some(&fault) {
                debug!(peer = party.number(), cause = %fault, "no link");
            }
            if !peer.ever_linked {
                self.links.set(party, Err(fault.clone()));
            }
            (peer.fault, peer.decisive) = (Some(fault), decisive);
        }
    }

    fn present(&self) -> impl Iterator<Item = (PartyId, &Present)> + Clone {
        self.peers.iter().filter_map(|(&party, peer)| Some((party, peer.present.as_ref()?)))
    }

    fn faults(&self, chosen: impl Fn(&Peer) -> bool) -> Vec<(PartyId, Fault)> {
        let chosen = self.peers.iter().filter(|(_, peer)| chosen(peer));
        chosen.map(|(&party, _)| (party, self.why_absent(party))).collect()
    }

    fn why_absent(&self, party: PartyId) -> Fault {
        match &self.peers[&party].fault {
            Some(fault) => fault.clone(),
            None if party < self.context.group.me() => Fault::Unreachable {
                address: self.context.group.roster().members()[party.index()].address.to_string(),
                cause: greet::unanswered().to_string(),
            },
            None => Fault::NotConnected { hint: self.hint.clone() },
        }
    }

    /// A survey has no start to wait for. It ends each peer's wait with a link or a fault.
    pub(super) async fn survey(
        mut self,
        settled: mpsc::UnboundedSender<(PartyId, Result<(), Fault>)>,
    ) {
        let deadline = Instant::now() + self.context.options.timeout;
        let mut waiting: Vec<PartyId> = self.peers.keys().copied().collect();
        while !waiting.is_empty() {
            let late = tokio::select! {
                Some(event) = self.events.recv() => {
                    self.handle(event);
                    false
                }
                () = sleep_until(deadline) => true,
            };
            waiting.retain(|&party| {
                let outcome = match &self.peers[&party] {
                    peer if peer.ever_linked => Ok(()),
                    peer if !peer.decisive && !late => return true,
                    Peer { present: Some(_), .. } => Err(Fault::Unready),
                    _ => Err(self.why_absent(party)),
                };
                let _ = settled.send((party, outcome));
                false
            });
        }
        drop(settled);
        self.keep().await;
    }
}
