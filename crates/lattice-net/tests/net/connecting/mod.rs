//! Starting, keeping and ending runs over loopback, with a proxy in front of each party.
//!
//! The runs' timeout is an hour, so a test ends only if a fault is noticed without it.

mod ending;
mod faults;
mod long_lived;
mod proxy;
mod starting;

use std::time::Duration;

use lattice_net::{Error, Identity, Network, Options, Roster};
use tokio::task::JoinHandle;
use tokio::time::{advance, pause, resume, sleep};

use self::proxy::Proxy;
use crate::support::{fault_of, identity, party, roster_at};

const HOUR: Duration = Duration::from_secs(3600);

fn options() -> Options {
    crate::support::options().timeout(HOUR)
}

type Joining = JoinHandle<Result<Network, Error>>;

/// It holds each port for as long as it lives, so that no call can reach another test.
struct Testbed {
    roster: Roster,
    sites: Vec<(std::net::TcpListener, Proxy)>,
}

impl Testbed {
    async fn new(count: u16) -> Self {
        let mut sites = Vec::new();
        for _ in 0..count {
            let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
            let proxy = Proxy::to(socket.local_addr().unwrap()).await;
            sites.push((socket.into_std().unwrap(), proxy));
        }
        Self { roster: roster_at(sites.iter().map(|(_, proxy)| proxy.address)), sites }
    }

    /// The one that calls to this party go through.
    fn proxy(&self, number: u16) -> &Proxy {
        &self.sites[party(number).index()].1
    }

    fn start(&self, number: u16, options: &Options) -> Joining {
        self.start_as(number, identity(number), self.roster.clone(), options)
    }

    fn start_as(&self, number: u16, key: Identity, roster: Roster, options: &Options) -> Joining {
        let socket = self.sites[party(number).index()].0.try_clone().unwrap();
        let (socket, options) = (socket.try_into().unwrap(), options.clone());
        tokio::spawn(async move { Network::connect_on(socket, &key, &roster, &options).await })
    }

    async fn run<const N: usize>(&self, numbers: [u16; N], options: &Options) -> [Network; N] {
        joined(numbers.map(|number| self.start(number, options))).await
    }

    /// The roster, with one party's name and key changed.
    fn roster_with(&self, number: u16, name: &str, key: &Identity) -> Roster {
        let mut roster = Roster::new();
        for member in self.roster.members() {
            let (name, key) = if member.party == party(number) {
                (name, key.public())
            } else {
                (member.name.as_str(), &member.public)
            };
            roster.add(name, member.address.clone(), key.clone()).unwrap();
        }
        roster
    }
}

/// Checks that all are in one run.
async fn joined<const N: usize>(parties: [Joining; N]) -> [Network; N] {
    let mut networks = Vec::new();
    for party in parties {
        networks.push(party.await.unwrap().unwrap());
    }
    assert!(networks.iter().all(|network| network.group().run() == networks[0].group().run()));
    networks.try_into().unwrap()
}

async fn outcome(party: Joining) -> Result<Network, Error> {
    party.await.unwrap()
}

async fn talk(one: &Network, other: &Network) {
    let (me, peer) = (one.group().me(), other.group().me());
    tokio::try_join!(one.linked(peer), other.linked(me)).unwrap();
    let (near, far) = (one.channel(peer, "talk").unwrap(), other.channel(me, "talk").unwrap());
    near.send_bytes("hello").await.unwrap();
    assert_eq!(far.receive_bytes(5).await.unwrap(), "hello");
}

async fn until(mut condition: impl FnMut() -> bool) {
    while !condition() {
        sleep(Duration::from_millis(1)).await;
    }
}

/// Lets what is on its way over loopback arrive.
async fn settle() {
    for _ in 0..3 {
        for _ in 0..50 {
            tokio::task::yield_now().await;
        }
        sleep(Duration::from_millis(1)).await;
    }
}

async fn skip(time: Duration) {
    settle().await;
    pause();
    advance(time).await;
    resume();
}

/// Skips hours until the task has ended.
async fn at_last<T>(task: JoinHandle<T>) -> T {
    while !task.is_finished() {
        skip(HOUR).await;
    }
    task.await.unwrap()
}

/// Places to cut one link's set-up. They are closer at its end, where the short messages are.
async fn cuts() -> Vec<usize> {
    let testbed = Testbed::new(3).await;
    let _networks = testbed.run([1, 2, 3], &options()).await;
    let len = testbed.proxy(2).passed();
    (0..len - 900).step_by(1100).chain((len - 900..len + 50).step_by(50)).collect()
}
