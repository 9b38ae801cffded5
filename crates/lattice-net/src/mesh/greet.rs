//! Calling and answering, until both ends know who they are and share their settings.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use lattice_wire::PartyId;
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};

use super::messages::{self, Hello, Nonce};
use super::tls::{Connection, Refusal};
use super::{Event, MeshContext};
use crate::{Fault, Member};

/// Unfinished handshakes beyond one for each party. Past that, one makes way for each new one.
const SPARE_HANDSHAKES: usize = 128;
/// For one of a host's addresses, before the next is tried.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// For our first handshake with a peer, which may be half-open. It doubles whenever it runs out.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(20);
pub(super) const LONGEST_PAUSE: Duration = Duration::from_millis(400);

pub(super) fn longer(pause: Duration) -> Duration {
    (2 * pause).clamp(FIRST_PAUSE, LONGEST_PAUSE)
}

/// Calls a peer until it has greeted us, and reports each failure on the way.
pub(super) async fn call(context: Arc<MeshContext>, peer: PartyId, mut pause: Duration) {
    let member = &context.group.roster().members()[peer.index()];
    let address = || member.address.to_string();
    let unreachable = |cause: String| Fault::Unreachable { address: address(), cause };
    let mut limit = HANDSHAKE_TIMEOUT;
    loop {
        sleep(pause).await;
        pause = longer(pause);
        let attempt = timeout(context.options.timeout, call_once(&context, member, &mut limit));
        let (fault, decisive) = match attempt.await {
            Ok(Ok(Ok((connection, nonce)))) => {
                return context.report(Event::Greeted(peer, connection, nonce)).await;
            }
            Ok(Ok(Err(fault))) => (fault, true),
            Ok(Err(Refusal::OurKey)) => (Fault::RefusedUs, true),
            Ok(Err(Refusal::TheirKey(key))) => {
                (Fault::WrongKey { address: address(), found: key.fingerprint() }, true)
            }
            Ok(Err(Refusal::Other(error))) => (unreachable(error.to_string()), false),
            Err(_) => (unreachable(unanswered().to_string()), false),
        };
        context.report(Event::Failed { peer, fault, decisive }).await;
    }
}

/// Greets a peer that should call us, and hangs up.
pub(super) async fn knock(context: Arc<MeshContext>, peer: PartyId) {
    let (member, mut limit) = (&context.group.roster().members()[peer.index()], HANDSHAKE_TIMEOUT);
    let _ = timeout(context.options.timeout, call_once(&context, member, &mut limit)).await;
}

type Greeting = Result<(Connection, Nonce), Fault>;

pub(super) fn unanswered() -> io::Error {
    io::Error::other("it does not answer")
}

async fn call_once(
    context: &MeshContext,
    member: &Member,
    limit: &mut Duration,
) -> Result<Greeting, Refusal> {
    let mut error = io::Error::other("its name has no address");
    for address in lookup_host(member.address.as_str()).await? {
        match timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await {
            Ok(Ok(socket)) => match timeout(*limit, context.tls.call(socket, &member.public)).await
            {
                Ok(connection) => return Ok(greet(context, connection?).await?),
                Err(_) => (error, *limit) = (unanswered(), 2 * *limit),
            },
            Ok(Err(refused)) => error = refused,
            Err(_) => error = unanswered(),
        }
    }
    Err(error.into())
}

async fn greet(context: &MeshContext, mut connection: Connection) -> io::Result<Greeting> {
    // If our key was refused, the write may fail, but only the read says why.
    let written = messages::write(&mut connection, &context.hello).await;
    let theirs = messages::read::<Hello>(&mut connection).await?;
    written?;
    Ok(theirs
        .and_then(|theirs| context.hello.compare(&theirs).map(|()| (connection, theirs.nonce))))
}

/// Answers callers for ever, each in a task of its own, so that none can hold up another.
///
/// A caller that has proved its key has a place of its own, from which no stranger can push it.
pub(super) async fn answer_all(pair: (TcpListener, Arc<MeshContext>)) {
    // A pair drops in order, so the listener is closed by the time the context has gone.
    let (listener, context) = &pair;
    let (mut handshakes, mut unproved) = (JoinSet::new(), Unproved::default());
    let (mut greetings, mut proved) = (JoinSet::new(), HashMap::new());
    let room = SPARE_HANDSHAKES + context.group.parties().len();
    loop {
        tokio::select! {
            biased;
            Some(_) = greetings.join_next() => {}
            Some(done) = handshakes.join_next() => {
                if let Ok(Some((party, from, connection))) = done {
                    let greeting = greetings.spawn(welcome(context.clone(), party, from, connection));
                    proved.insert(party, greeting).inspect(AbortHandle::abort);
                }
            }
            accepted = listener.accept() => match accepted {
                Ok((socket, from)) => {
                    let from = from.ip().to_canonical();
                    unproved.make_room(room);
                    unproved.0.push_back((from, handshakes.spawn(identify(context.clone(), socket, from))));
                }
                Err(error) => {
                    // We may be out of descriptors.
                    unproved.make_room(SPARE_HANDSHAKES / 8);
                    context.report(Event::TurnedAway(format!("we could not take a call: {error}"))).await;
                    sleep(FIRST_PAUSE).await;
                }
            },
        }
    }
}

/// The handshakes under way, oldest first, and where each is from.
#[derive(Default)]
pub(super) struct Unproved(pub(super) VecDeque<(IpAddr, AbortHandle)>);

impl Unproved {
    /// If there are `room` or more, ends the oldest from the address that has the most.
    pub(super) fn make_room(&mut self, room: usize) {
        self.0.retain(|(_, handshake)| !handshake.is_finished());
        if self.0.len() >= room {
            let mut counts = HashMap::<IpAddr, usize>::new();
            self.0.iter().for_each(|(from, _)| *counts.entry(*from).or_default() += 1);
            let most = counts.values().max();
            let oldest = self.0.iter().position(|(from, _)| counts.get(from) == most);
            if let Some((_, handshake)) = oldest.and_then(|index| self.0.remove(index)) {
                handshake.abort();
            }
        }
    }
}

async fn identify(
    context: Arc<MeshContext>,
    socket: TcpStream,
    from: IpAddr,
) -> Option<(PartyId, IpAddr, Connection)> {
    let roster = context.group.roster();
    let answered = timeout(context.options.timeout, context.tls.answer(socket, roster)).await;
    let hint = match answered.ok()? {
        Ok((connection, key)) => return Some((roster.holder_of(&key)?.party, from, connection)),
        Err(Refusal::TheirKey(key)) => {
            let key = key.fingerprint();
            format!("we refused a caller from {from}, whose key {key} is not in the roster")
        }
        Err(Refusal::OurKey) => {
            format!(
                "a caller from {from} refused our key, as its roster has another for this address"
            )
        }
        // Scanners and half-open connections say nothing about our peers.
        Err(Refusal::Other(_)) => return None,
    };
    context.report(Event::TurnedAway(hint)).await;
    None
}

async fn welcome(context: Arc<MeshContext>, peer: PartyId, from: IpAddr, connection: Connection) {
    let event = match timeout(context.options.timeout, greet(&context, connection)).await {
        _ if context.group.check_peer(peer).is_err() => {
            Event::TurnedAway(format!("{peer} called from {from}, and is not our peer in this run"))
        }
        Ok(Ok(Ok((_, nonce)))) if peer < context.group.me() => Event::Knocked(peer, nonce),
        Ok(Ok(Ok((connection, nonce)))) => Event::Greeted(peer, connection, nonce),
        Ok(Ok(Err(fault))) => Event::Failed { peer, fault, decisive: true },
        Ok(Err(_)) => Event::Failed { peer, fault: Fault::Closed, decisive: true },
        Err(_) => Event::Failed { peer, fault: Fault::Silent, decisive: false },
    };
    context.report(event).await;
}
