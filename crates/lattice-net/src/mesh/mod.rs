//! A full mesh: one TLS link between each pair of parties, and their agreement on a fresh run.

mod calls;
mod greet;
mod links;
pub(crate) mod messages;
mod session;
mod standing;
mod supervisor;
#[cfg(test)]
mod tests;
mod tls;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use lattice_wire::{PartyId, RunId, system_rng};
pub(crate) use links::{FAREWELL, Links};
use rand_core::Rng;
pub use standing::{LinkEvent, LinkEvents, StandingMesh, TrafficClass};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tracing::info;

use self::greet::Greeter;
use self::messages::{Founders, Hello, Nonce};
use self::supervisor::Supervisor;
use crate::link::{Link, Meter};
use crate::{Error, Fault, Group, Identity, Options, Roster, UsageError};

/// One party's links, and the tasks that keep them.
pub(crate) struct Mesh {
    pub(crate) group: Group,
    pub(crate) options: Options,
    pub(crate) links: Links,
    pub(crate) meter: Arc<Meter>,
    tasks: JoinSet<()>,
    /// The tasks that those tasks start hold its receivers.
    alive: watch::Sender<()>,
}

impl Mesh {
    fn unlinked(group: Group, options: &Options) -> Self {
        let (links, meter, tasks, alive) = Default::default();
        Self { group, options: options.clone(), links, meter, tasks, alive }
    }

    /// Afterwards our address is free for the next run.
    pub(crate) async fn end_tasks(&mut self) {
        self.tasks.shutdown().await;
        self.alive.closed().await;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Everyone or nobody, and no link twice.
    Once,
    /// A quorum, and lost links are made again.
    LongLived,
    /// Each link for itself, with no joint start.
    Survey,
}

/// What all tasks of one party's mesh share.
struct MeshContext {
    /// Its run is not yet known.
    group: Group,
    options: Options,
    greeter: Greeter,
    meter: Arc<Meter>,
    events: mpsc::Sender<Event>,
    /// Lets the mesh wait until the last of these tasks has gone.
    _alive: watch::Receiver<()>,
}

enum Event {
    Greeted(PartyId, tls::Connection, Nonce),
    /// A peer that we call has called us, to show which process it now is.
    Knocked(PartyId, Nonce),
    /// A decisive fault would only repeat if we tried again.
    Failed {
        peer: PartyId,
        fault: Fault,
        decisive: bool,
    },
    /// Describes a caller who was not one of our peers.
    TurnedAway(String),
    Session {
        peer: PartyId,
        serial: u64,
        news: session::News,
    },
}

impl MeshContext {
    async fn report(&self, event: Event) {
        // Without the supervisor, this task is about to be dropped too.
        let _ = self.events.send(event).await;
    }

    fn run_id(&self, founders: &Founders) -> RunId {
        self.greeter.hello.run_id(self.group.roster(), founders)
    }
}

pub(crate) async fn start(
    listener: Option<TcpListener>,
    identity: &Identity,
    roster: &Roster,
    options: &Options,
) -> Result<Mesh, Error> {
    let mode = options.quorum.map_or(Mode::Once, |_| Mode::LongLived);
    let (context, mut mesh, mut supervisor) =
        prepare(listener, identity, roster, options, mode).await?;
    let founders = supervisor.start().await?;
    mesh.group.run = context.run_id(&founders);
    mesh.group.joined_late = !founders.has(context.group.me(), context.greeter.hello.nonce);
    info!(run = %mesh.group.run, joined_late = mesh.group.joined_late, "run started");
    mesh.tasks.spawn(supervisor.keep());
    Ok(mesh)
}

/// Each peer, once it is linked or cannot be.
pub(crate) type Settled = mpsc::UnboundedReceiver<(PartyId, Result<(), Fault>)>;

/// A mesh whose links come up one by one. It has no run, so nothing may be signed in it.
pub(crate) async fn survey(
    identity: &Identity,
    roster: &Roster,
    options: &Options,
) -> Result<(Mesh, Settled), Error> {
    let (_, mut mesh, supervisor) = prepare(None, identity, roster, options, Mode::Survey).await?;
    let (sender, settled) = mpsc::unbounded_channel();
    mesh.tasks.spawn(supervisor.survey(sender));
    Ok((mesh, settled))
}

async fn prepare(
    listener: Option<TcpListener>,
    identity: &Identity,
    roster: &Roster,
    options: &Options,
    mode: Mode,
) -> Result<(Arc<MeshContext>, Mesh, Supervisor), Error> {
    let group = group(identity, roster, options, RunId::from_bytes([0; 32]))?;
    let hello = Hello::new(&group, options, nonce())?;
    let listener = match listener {
        Some(listener) => listener,
        None => greet::listen(&roster.members()[group.me().index()].address, options).await?,
    };
    info!(me = group.me().number(), address = listener.local_addr().ok().map(display), "listening");
    let mesh = Mesh::unlinked(group.clone(), options);
    let (events, inbox) = mpsc::channel(64);
    let greeter = Greeter { tls: tls::Tls::new(identity), hello, timeout: options.timeout };
    let (options, meter) = (options.clone(), mesh.meter.clone());
    let _alive = mesh.alive.subscribe();
    let context = Arc::new(MeshContext { group, options, greeter, meter, events, _alive });
    let supervisor = Supervisor::new(context.clone(), inbox, listener, mode, mesh.links.clone());
    Ok((context, mesh, supervisor))
}

fn group(
    identity: &Identity,
    roster: &Roster,
    options: &Options,
    run: RunId,
) -> Result<Group, Error> {
    let everyone = || roster.members().iter().map(|member| member.party).collect();
    let group =
        Group::new(identity, roster, options.parties.clone().unwrap_or_else(everyone), run)?;
    // Two quorums must share a party, or each could start a run of its own.
    let (least, most) = (group.parties().len() / 2 + 1, group.parties().len());
    match options.quorum {
        Some(quorum) if !(least..=most).contains(&quorum) => {
            Err(UsageError::Quorum { quorum, least, most }.into())
        }
        _ => Ok(group),
    }
}

fn nonce() -> Nonce {
    let mut nonce = Nonce::default();
    system_rng().fill_bytes(&mut nonce);
    nonce
}

pub(crate) fn in_memory(count: u16, options: &Options) -> Result<Vec<Mesh>, Error> {
    /// As much as a socket might hold.
    const PIPE_LEN: usize = 256 << 10;

    let (mut roster, mut identities) = (Roster::new(), BTreeMap::new());
    for party in PartyId::all(count) {
        let identity = Identity::generate(&mut system_rng());
        let unused = SocketAddr::from((Ipv4Addr::UNSPECIFIED, party.number()));
        let added =
            roster.add(&format!("p{}", party.number()), unused.into(), identity.public().clone());
        added.map_err(UsageError::Roster)?;
        identities.insert(party, identity);
    }
    identities
        .retain(|party, _| options.parties.as_ref().is_none_or(|parties| parties.contains(party)));

    let (run, mut meshes) = (RunId::from_bytes(nonce()), Vec::<Mesh>::new());
    for identity in identities.values() {
        let mut mesh = Mesh::unlinked(group(identity, &roster, options, run)?, options);
        for other in &mut meshes {
            let (near, far) = tokio::io::duplex(PIPE_LEN);
            let (me, peer) = (mesh.group.me(), other.group.me());
            for (mesh, peer, pipe) in [(&mut mesh, peer, near), (other, me, far)] {
                let link = Link::new(peer, mesh.meter.clone());
                mesh.links.set(peer, Ok(link.clone()));
                let driver = link.drive(pipe, options.timeout, options.shape.clone());
                mesh.tasks.spawn(async { drop(driver.await) });
            }
        }
        meshes.push(mesh);
    }
    Ok(meshes)
}
