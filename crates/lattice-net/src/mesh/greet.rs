//! Calling and answering, until both ends know who they are and share their settings.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};

use super::messages::{self, Hello, Nonce};
use super::tls::{Connection, Refusal, Tls};
use crate::{Address, Error, Fault, Member, Options, PublicIdentity};

/// Unfinished handshakes beyond one for each party. Past that, one makes way for each new one.
const SPARE_HANDSHAKES: usize = 128;
/// For one of a host's addresses, before the next is tried.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// For our first handshake with a peer, which may be half-open. It doubles whenever it runs out.
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(20);
pub(super) const LONGEST_PAUSE: Duration = Duration::from_millis(400);

pub(super) fn longer(pause: Duration) -> Duration {
    (2 * pause).clamp(FIRST_PAUSE, LONGEST_PAUSE)
}

pub(super) fn unanswered() -> io::Error {
    io::Error::other("it does not answer")
}

/// A connection, and the nonce of the process at its other end.
pub(super) type Greeted = (Connection, Nonce);

/// Why a peer was not greeted.
pub(super) struct Failure {
    pub(super) fault: Fault,
    /// The fault would only repeat if we tried again.
    pub(super) decisive: bool,
}

/// Our key and our settings.
pub(super) struct Greeter {
    pub(super) tls: Tls,
    pub(super) hello: Hello,
    pub(super) timeout: Duration,
}

impl Greeter {
    /// One attempt. `limit` starts as [`HANDSHAKE_TIMEOUT`], and is kept between attempts.
    pub(super) async fn call(
        &self,
        member: &Member,
        limit: &mut Duration,
    ) -> Result<Greeted, Failure> {
        let address = || member.address.to_string();
        let unreachable =
            |cause: io::Error| Fault::Unreachable { address: address(), cause: cause.to_string() };
        let (fault, decisive) = match timeout(self.timeout, self.dial(member, limit)).await {
            Ok(Ok(Ok(greeted))) => return Ok(greeted),
            Ok(Ok(Err(fault))) => (fault, true),
            Ok(Err(Refusal::OurKey)) => (Fault::RefusedUs, true),
            Ok(Err(Refusal::TheirKey(key))) => {
                (Fault::WrongKey { address: address(), found: key.fingerprint() }, true)
            }
            Ok(Err(Refusal::Other(error))) => (unreachable(error), false),
            Err(_) => (unreachable(unanswered()), false),
        };
        Err(Failure { fault, decisive })
    }

    /// Greets a caller who has proved its key.
    pub(super) async fn answer(&self, connection: Connection) -> Result<Greeted, Failure> {
        match timeout(self.timeout, self.greet(connection)).await {
            Ok(Ok(greeted)) => greeted.map_err(|fault| Failure { fault, decisive: true }),
            Ok(Err(_)) => Err(Failure { fault: Fault::Closed, decisive: true }),
            Err(_) => Err(Failure { fault: Fault::Silent, decisive: false }),
        }
    }

    async fn dial(
        &self,
        member: &Member,
        limit: &mut Duration,
    ) -> Result<Result<Greeted, Fault>, Refusal> {
        let mut error = io::Error::other("its name has no address");
        for address in lookup_host(member.address.as_str()).await? {
            match timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await {
                Ok(Ok(socket)) => {
                    match timeout(*limit, self.tls.call(socket, &member.public)).await {
                        Ok(connection) => return Ok(self.greet(connection?).await?),
                        Err(_) => (error, *limit) = (unanswered(), 2 * *limit),
                    }
                }
                Ok(Err(refused)) => error = refused,
                Err(_) => error = unanswered(),
            }
        }
        Err(error.into())
    }

    async fn greet(&self, mut connection: Connection) -> io::Result<Result<Greeted, Fault>> {
        // If our key was refused, the write may fail, but only the read says why.
        let written = messages::write(&mut connection, &self.hello).await;
        let theirs = messages::read::<Hello>(&mut connection).await?;
        written?;
        Ok(theirs
            .and_then(|theirs| self.hello.compare(&theirs).map(|()| (connection, theirs.nonce))))
    }
}

/// A mesh, as its listener sees it.
pub(super) trait Host: Send + Sync + 'static {
    fn greeter(&self) -> &Greeter;

    /// The keys that may call now.
    fn callers(&self) -> Vec<PublicIdentity>;

    /// Hears of a caller who is not one of them.
    fn turned_away(&self, hint: String) -> impl Future<Output = ()> + Send;

    /// Takes a caller who has proved its key, and is yet to be greeted.
    fn welcome(self: Arc<Self>, caller: Caller) -> impl Future<Output = ()> + Send;
}

pub(super) struct Caller {
    pub(super) key: PublicIdentity,
    pub(super) from: IpAddr,
    pub(super) connection: Connection,
}

/// Our own address, or the one that the options put in its place.
pub(super) async fn listen(address: &Address, options: &Options) -> Result<TcpListener, Error> {
    let address = options.listen.as_ref().unwrap_or(address);
    let bound = TcpListener::bind(address.as_str()).await;
    bound.map_err(|cause| Error::Listen { address: address.to_string(), cause })
}

/// Answers callers for ever, each in a task of its own, so that none can hold up another.
///
/// A caller that has proved its key has a place of its own, from which no stranger can push it.
pub(super) async fn answer_all(pair: (TcpListener, Arc<impl Host>)) {
    // A pair drops in order, so the listener is closed by the time the host has gone.
    let (listener, host) = &pair;
    let (mut handshakes, mut unproved) = (JoinSet::<Option<Caller>>::new(), Unproved::default());
    let (mut greetings, mut proved) = (JoinSet::new(), HashMap::new());
    loop {
        tokio::select! {
            biased;
            Some(_) = greetings.join_next() => {}
            Some(done) = handshakes.join_next() => {
                if let Ok(Some(caller)) = done {
                    let key = caller.key.clone();
                    let greeting = greetings.spawn(host.clone().welcome(caller));
                    proved.insert(key, greeting).inspect(AbortHandle::abort);
                }
            }
            accepted = listener.accept() => match accepted {
                Ok((socket, from)) => {
                    let (from, callers) = (from.ip().to_canonical(), host.callers());
                    unproved.make_room(SPARE_HANDSHAKES + callers.len());
                    let handshake = handshakes.spawn(identify(host.clone(), socket, from, callers));
                    unproved.0.push_back((from, handshake));
                }
                Err(error) => {
                    // We may be out of descriptors.
                    unproved.make_room(SPARE_HANDSHAKES / 8);
                    host.turned_away(format!("we could not take a call: {error}")).await;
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
    host: Arc<impl Host>,
    socket: TcpStream,
    from: IpAddr,
    callers: Vec<PublicIdentity>,
) -> Option<Caller> {
    let greeter = host.greeter();
    let answered = timeout(greeter.timeout, greeter.tls.answer(socket, callers)).await;
    let hint = match answered.ok()? {
        Ok((connection, key)) => return Some(Caller { key, from, connection }),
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
    host.turned_away(hint).await;
    None
}
