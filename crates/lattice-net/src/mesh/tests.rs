//! The handshake and the start of a run, against peers that hold a valid key and misbehave.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use lattice_wire::{Message, PartyId, RunId};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rustls::crypto::aws_lc_rs::{cipher_suite, kx_group};
use rustls::sign::CertifiedKey;
use rustls::{CipherSuite, NamedGroup, ProtocolVersion};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet, yield_now};
use tokio::time::{Instant, advance};

use super::greet::Unproved;
use super::messages::{self, Founders, Hello, Nonce, StartStatus};
use super::tls::{Connection, Refusal, Tls};
use crate::{Error, Fault, Identity, Network, Options, Roster};

fn party(number: u16) -> PartyId {
    PartyId::from_number(number).unwrap()
}

fn identity(number: u16) -> Identity {
    Identity::from_seed(&[number as u8; 32])
}

fn keys(roster: &Roster) -> Vec<crate::PublicIdentity> {
    roster.members().iter().map(|member| member.public.clone()).collect()
}

fn tls(number: u16) -> Tls {
    Tls::new(&identity(number))
}

fn options() -> Options {
    Options::new("test", 1).timeout(Duration::from_secs(3600)).patience(Duration::ZERO)
}

/// A roster whose parties are real, or played by the test.
struct Loopback {
    roster: Roster,
    sockets: Vec<std::net::TcpListener>,
    options: Options,
}

impl Loopback {
    fn new(count: u16, options: Options) -> Self {
        let (mut roster, mut sockets) = (Roster::new(), Vec::new());
        for number in 1..=count {
            let socket = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
            socket.set_nonblocking(true).unwrap();
            let (address, key) = (socket.local_addr().unwrap(), identity(number).public().clone());
            roster.add(&format!("p{number}"), address.into(), key).unwrap();
            sockets.push(socket);
        }
        Self { roster, sockets, options }
    }

    fn listener(&self, number: u16) -> TcpListener {
        self.sockets[party(number).index()].try_clone().unwrap().try_into().unwrap()
    }

    async fn dial(&self, number: u16) -> TcpStream {
        TcpStream::connect(self.sockets[party(number).index()].local_addr().unwrap()).await.unwrap()
    }

    fn start(&self, number: u16) -> JoinHandle<Result<Network, Error>> {
        let (listener, roster, options) =
            (self.listener(number), self.roster.clone(), self.options.clone());
        tokio::spawn(async move {
            Network::connect_on(listener, &identity(number), &roster, &options).await
        })
    }

    fn hello(&self, number: u16) -> Hello {
        let group = super::group(
            &identity(number),
            &self.roster,
            &self.options,
            RunId::from_bytes([0; 32]),
        );
        Hello::new(&group.unwrap(), &self.options, [number as u8; 32]).unwrap()
    }

    async fn call(&self, from: u16, to: u16) -> Connection {
        tls(from).call(self.dial(to).await, identity(to).public()).await.ok().unwrap()
    }

    /// Also gives the callee's nonce.
    async fn greet(&self, from: u16, to: u16) -> (Connection, Nonce) {
        let mut connection = self.call(from, to).await;
        messages::write(&mut connection, &self.hello(from)).await.unwrap();
        let theirs: Hello = messages::read(&mut connection).await.unwrap().unwrap();
        (connection, theirs.nonce)
    }

    /// What the caller and the callee each make of a handshake at party 1's address.
    async fn handshake(&self, caller: &Tls, callee: &Tls) -> [Result<Connection, Refusal>; 2] {
        let (listener, expected) = (self.listener(1), identity(1));
        let answer =
            async { callee.answer(listener.accept().await.unwrap().0, keys(&self.roster)).await };
        let (called, answered) =
            tokio::join!(caller.call(self.dial(1).await, expected.public()), answer);
        [called, answered.map(|(connection, _)| connection)]
    }
}

async fn status(connection: &mut Connection) -> StartStatus {
    messages::read(connection).await.unwrap().unwrap()
}

async fn settle() {
    for _ in 0..100 {
        yield_now().await;
    }
}

async fn only_fault(joining: JoinHandle<Result<Network, Error>>) -> Fault {
    let error = joining.await.unwrap().unwrap_err();
    assert!(error.faults().iter().map(|named| named.party).eq([party(2)]), "{error}");
    error.faults()[0].fault.clone()
}

#[tokio::test]
async fn the_version_group_and_suite_are_what_we_claim() {
    // Each end in turn meets a peer that would rather use something weaker.
    for lax in 0..2 {
        let mut ends = [2, 1].map(tls);
        let provider = Arc::make_mut(&mut ends[lax].provider);
        provider.kx_groups.insert(0, kx_group::X25519);
        provider.cipher_suites.insert(0, cipher_suite::TLS13_AES_128_GCM_SHA256);
        for connection in Loopback::new(2, options()).handshake(&ends[0], &ends[1]).await {
            let connection = connection.ok().unwrap();
            let state = connection.get_ref().1;
            assert_eq!(state.protocol_version(), Some(ProtocolVersion::TLSv1_3));
            assert_eq!(
                state.negotiated_key_exchange_group().unwrap().name(),
                NamedGroup::X25519MLKEM768
            );
            assert_eq!(
                state.negotiated_cipher_suite().unwrap().suite(),
                CipherSuite::TLS13_AES_256_GCM_SHA384
            );
        }
    }
}

#[tokio::test]
async fn either_end_refuses_a_classical_exchange_no_key_and_a_borrowed_key() {
    type Spoil = fn(&mut Tls);
    let cheats: [(Spoil, &str); 3] = [
        (
            |tls| Arc::make_mut(&mut tls.provider).kx_groups = vec![kx_group::X25519],
            "NoKxGroupsInCommon HandshakeFailure",
        ),
        (
            |tls| tls.key = Arc::new(CertifiedKey::new(Vec::new(), tls.key.key.clone())),
            "NoCertificatesPresented",
        ),
        (|tls| Arc::make_mut(&mut tls.key).key = self::tls(9).key.key.clone(), "BadSignature"),
    ];
    for (spoil, causes) in cheats {
        for cheat in 0..2 {
            let mut ends = [2, 1].map(tls);
            spoil(&mut ends[cheat]);
            let outcomes = Loopback::new(2, options()).handshake(&ends[0], &ends[1]).await;
            let Err(Refusal::Other(error)) = &outcomes[1 - cheat] else {
                panic!("not refused: {causes}")
            };
            assert!(
                causes.split(' ').any(|cause| format!("{error:?}").contains(cause)),
                "{error:?}"
            );
        }
    }
}

#[tokio::test]
async fn another_members_key_does_not_pass_for_the_callees() {
    let [caller, callee] = [2, 3].map(tls);
    let [called, _] = Loopback::new(3, options()).handshake(&caller, &callee).await;
    assert!(matches!(called, Err(Refusal::TheirKey(key)) if key == *identity(3).public()));
}

#[tokio::test]
async fn an_alert_from_nobody_in_particular_is_no_refusal_of_our_key() {
    let loopback = Loopback::new(2, options());
    let (socket, mut stranger) =
        (loopback.dial(1).await, loopback.listener(1).accept().await.unwrap().0);
    stranger.write_all(&[21, 3, 3, 0, 2, 2, 49]).await.unwrap();
    let called = tls(2).call(socket, identity(1).public()).await;
    assert!(matches!(called, Err(Refusal::Other(_))));
}

#[tokio::test]
async fn a_flood_cannot_push_out_a_caller_that_has_proved_its_key() {
    let loopback = Loopback::new(2, options());
    let (_one, mut two) = (loopback.start(1), loopback.call(2, 1).await);
    messages::read::<Hello>(&mut two).await.unwrap().unwrap();
    let mut flood = Vec::new();
    for _ in 0..140 {
        flood.push(loopback.dial(1).await);
        yield_now().await;
    }
    settle().await;
    messages::write(&mut two, &loopback.hello(2)).await.unwrap();
    assert!(matches!(status(&mut two).await, StartStatus::Proposing(_)));
}

#[tokio::test]
async fn a_flood_from_one_address_pushes_out_only_its_own() {
    let (mut tasks, mut unproved) = (JoinSet::new(), Unproved::default());
    let address = |last| IpAddr::from([127, 0, 0, last]);
    for last in [1, 2, 2, 2, 2, 2] {
        unproved.make_room(3);
        unproved.0.push_back((address(last), tasks.spawn(std::future::pending::<()>())));
    }
    assert!(unproved.0.iter().map(|(from, _)| *from).eq([1, 2, 2].map(address)));
}

#[tokio::test]
async fn a_bad_or_missing_hello_or_status_names_its_sender() {
    let framed = |body: &[u8]| [&(body.len() as u32).to_le_bytes(), body].concat();
    let mut unknown = StartStatus::Waiting.to_bytes();
    *unknown.last_mut().unwrap() = 4;
    for greeted in [false, true] {
        for (bytes, expected) in [
            (vec![0xff; 4], "announced 4294967295 bytes"),
            (framed(b"junk"), "broke the protocol"),
            (framed(&unknown), "broke the protocol"),
            (vec![9, 0], "closed the connection"),
        ] {
            let loopback = Loopback::new(2, options());
            let one = loopback.start(1);
            let mut two =
                if greeted { loopback.greet(2, 1).await.0 } else { loopback.call(2, 1).await };
            two.write_all(&bytes).await.unwrap();
            let _ = two.shutdown().await;
            let fault = only_fault(one).await.to_string();
            assert!(fault.starts_with(expected), "{fault}");
        }
    }
}

#[test]
fn a_set_up_message_past_its_limit_is_refused_before_allocation() {
    let mut crowd = StartStatus::Started(Founders::from_iter([])).to_bytes();
    crowd.splice(crowd.len() - 4.., [0xff; 4]);
    let read = || {
        futures_util::FutureExt::now_or_never(messages::read::<StartStatus>(&mut &[0xff; 16][..]))
    };
    let allocated = allocation_counter::measure(|| {
        assert!(matches!(read(), Some(Ok(Err(Fault::TooLarge { .. })))));
        assert!(StartStatus::from_bytes(&crowd).is_err());
    });
    assert!(allocated.bytes_total < 64 << 10);
}

/// The founders of a run in which this process of party 1 had no part.
fn old_run(count: u16) -> StartStatus {
    StartStatus::Started((1..=count).map(|number| (party(number), [number as u8; 32])).collect())
}

#[tokio::test]
async fn too_few_peers_cannot_draw_us_into_an_old_run() {
    for (count, options, liars) in
        [(2, options(), 1), (4, options().quorum(3), 1), (6, options().quorum(4), 2)]
    {
        let loopback = Loopback::new(count, options);
        let (one, mut peers) = (loopback.start(1), Vec::new());
        for number in 2..=count {
            let (mut connection, _) = loopback.greet(number, 1).await;
            let said = if number <= 1 + liars { old_run(count) } else { StartStatus::Waiting };
            messages::write(&mut connection, &said).await.unwrap();
            peers.push(connection);
        }
        settle().await;
        one.abort();
        while let Ok(said) = messages::read::<StartStatus>(&mut peers[0]).await {
            assert_eq!(said.unwrap().founders(), None);
        }
    }
}

#[tokio::test]
async fn a_peer_that_agrees_and_then_starts_another_run_is_named() {
    let loopback = Loopback::new(2, options());
    let (one, (mut two, nonce)) = (loopback.start(1), loopback.greet(2, 1).await);
    let founders = Founders::from_iter([(party(1), nonce), (party(2), [2; 32])]);
    messages::write(&mut two, &StartStatus::Proposing(founders.digest)).await.unwrap();
    while status(&mut two).await != StartStatus::Started(founders.clone()) {}
    messages::write(&mut two, &old_run(2)).await.unwrap();
    assert!(matches!(only_fault(one).await, Fault::Mismatch { field, .. } if field == "run"));
}

#[tokio::test]
async fn a_quorum_starts_without_a_peer_that_freezes_or_hangs_up_half_way() {
    for hangs_up in [false, true] {
        let loopback = Loopback::new(3, options().quorum(2));
        let (one, (mut three, _)) = (loopback.start(1), loopback.greet(3, 1).await);
        let proposal = status(&mut three).await;
        if hangs_up {
            messages::write(&mut three, &proposal).await.unwrap();
            assert!(status(&mut three).await.founders().is_some());
            three.shutdown().await.unwrap();
            settle().await;
        }
        let (two, one) = (loopback.start(2).await.unwrap().unwrap(), one.await.unwrap().unwrap());
        assert!(one.group().run() == two.group().run() && !two.joined_late());
    }
}

#[tokio::test(start_paused = true)]
async fn a_peer_that_keeps_hanging_up_is_called_ever_less_often() {
    let loopback = Loopback::new(2, options().quorum(2));
    let (_two, listener, start) = (loopback.start(2), loopback.listener(1), Instant::now());
    let hang_up = async {
        for _ in 0..5 {
            let socket = listener.accept().await.unwrap().0;
            let (mut connection, _) =
                tls(1).answer(socket, keys(&loopback.roster)).await.ok().unwrap();
            messages::write(&mut connection, &loopback.hello(1)).await.unwrap();
            messages::read::<Hello>(&mut connection).await.unwrap().unwrap();
            status(&mut connection).await;
        }
    };
    // A runtime that is never idle moves its clock only when it is told to.
    let tick = async {
        loop {
            settle().await;
            advance(Duration::from_millis(1)).await;
        }
    };
    tokio::select! { () = hang_up => {}, () = tick => {} }
    assert!(start.elapsed() >= Duration::from_millis(20 + 40 + 80 + 160));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_set_up_messages_never_panic(
        edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..4),
        kept in prop::option::of(any::<prop::sample::Index>()),
    ) {
        let hello = Loopback::new(2, options().parameter("degree", 512)).hello(1);
        let statuses = [StartStatus::Waiting, StartStatus::Proposing([1; 32]), old_run(3), StartStatus::Quitting("é".repeat(300))];
        for whole in statuses.iter().map(StartStatus::to_bytes).chain([hello.to_bytes()]) {
            let mut bytes = whole.clone();
            edits.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
            bytes.truncate(kept.map_or(whole.len(), |kept| kept.index(whole.len())));
            let (status, theirs) = (StartStatus::from_bytes(&bytes), Hello::from_bytes(&bytes));
            prop_assert!(bytes != whole || status.is_ok() || theirs.is_ok());
            prop_assert!(bytes.len() == whole.len() || (status.is_err() && theirs.is_err()) || !edits.is_empty());
            if let Ok(mut theirs) = theirs {
                theirs.nonce = hello.nonce;
                prop_assert_eq!(hello.compare(&theirs).is_ok(), theirs.to_bytes() == hello.to_bytes());
            }
        }
    }

    #[test]
    fn random_statuses_never_panic_and_never_start_a_run_without_our_nonce(
        moves in prop::collection::vec((2..4_u16, 0..6_u8), 0..8),
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            let loopback = Loopback::new(3, options());
            let one = loopback.start(1);
            let mut peers = [loopback.greet(2, 1).await, loopback.greet(3, 1).await];
            let fresh = Founders::from_iter([(party(1), peers[0].1), (party(2), [2; 32]), (party(3), [3; 32])]);
            for (number, choice) in moves {
                let said = match choice {
                    0 => StartStatus::Waiting,
                    1 => StartStatus::Proposing([0; 32]),
                    2 => StartStatus::Proposing(fresh.digest),
                    3 => old_run(3),
                    _ => StartStatus::Started(fresh.clone()),
                };
                let _ = messages::write(&mut peers[usize::from(number) - 2].0, &said).await;
                settle().await;
            }
            drop(peers);
            tokio::time::pause();
            match one.await.unwrap() {
                Ok(network) => assert_eq!(network.group().run(), loopback.hello(1).run_id(&loopback.roster, &fresh)),
                Err(error) => assert!(!error.faults().is_empty()),
            }
        });
    }
}
