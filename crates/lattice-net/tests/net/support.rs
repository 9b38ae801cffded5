use std::net::SocketAddr;

use futures_util::future::join_all;
use lattice_net::{Error, Fault, Identity, Network, Options, PartyId, Roster};
use proptest::test_runner::{Config, RngSeed};
use tokio::net::TcpListener;

pub(crate) fn party(number: u16) -> PartyId {
    PartyId::from_number(number).unwrap()
}

pub(crate) fn identity(number: u16) -> Identity {
    Identity::from_seed(&[number as u8; 32])
}

pub(crate) fn options() -> Options {
    Options::new("test", 1)
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// What the error says of this party, which must be the only one that it names.
#[track_caller]
pub(crate) fn fault_of<T>(number: u16, result: Result<T, Error>) -> Fault {
    let error = result.err().expect("an error");
    match error.faults() {
        [only] if only.party == party(number) => only.fault.clone(),
        _ => panic!("not about party {number} alone: {error}"),
    }
}

/// Checks that a call failed by a mistake of our own, and by which.
macro_rules! assert_usage {
    ($result:expr, $variant:pat) => {{
        use lattice_net::UsageError::*;
        let error = $result.err();
        assert!(matches!(error, Some(lattice_net::Error::Usage($variant))), "{error:?}");
    }};
}
pub(crate) use assert_usage;

/// A roster of `p1`, `p2` and so on.
pub(crate) fn roster_at(addresses: impl IntoIterator<Item = SocketAddr>) -> Roster {
    let mut roster = Roster::new();
    for (number, address) in (1..).zip(addresses) {
        let key = identity(number).public().clone();
        roster.add(&format!("p{number}"), address.into(), key).unwrap();
    }
    roster
}

/// The same, with a loopback socket for each.
pub(crate) async fn roster(count: u16) -> (Roster, Vec<TcpListener>) {
    let bound = join_all((0..count).map(|_| TcpListener::bind("127.0.0.1:0"))).await;
    let listeners: Vec<_> = bound.into_iter().map(Result::unwrap).collect();
    (roster_at(listeners.iter().map(|listener| listener.local_addr().unwrap())), listeners)
}

pub(crate) async fn join(
    listener: TcpListener,
    number: u16,
    roster: &Roster,
    options: &Options,
) -> Result<Network, Error> {
    Network::connect_on(listener, &identity(number), roster, options).await
}

/// Parties 1 to `count`, linked over loopback.
pub(crate) async fn mesh(count: u16, options: &Options) -> Vec<Network> {
    let (roster, listeners) = roster(count).await;
    let parties =
        (1..).zip(listeners).map(|(number, listener)| join(listener, number, &roster, options));
    join_all(parties).await.into_iter().map(Result::unwrap).collect()
}
