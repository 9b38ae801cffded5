//! Honest drivers and one cheater, over TLS on loopback.

mod evasion;

use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use lattice_net::tokio::net::TcpListener;
use lattice_net::{Bytes, Identity, Network, Options, Roster, Tag, Topic, Transport};
use lattice_wire::{Abort, Message, PartyId};

use super::{Driver, Error, Signed, keygen_options, signing_options};
use crate::blame::{Progress, Testimonies};
use crate::keygen::Start;
use crate::sign::tests::{respond, spoil, with_false_pad};
use crate::sign::{Counts, Request, Round1, Round2};
use crate::tests::{dealt_key, ledger, party};
use crate::{
    Budget, Fault, KeyShare, MemoryLedger, MessageDigest, Misuse, Parameters, ProofKind, RingSize,
    Round, Setup, Signature, Step, system_rng,
};

/// No test waits for it to pass.
const PATIENCE: Duration = Duration::from_secs(600);
const BUDGET: u64 = 365;

static SHARES: LazyLock<Vec<KeyShare>> = LazyLock::new(|| dealt_key(3, 3, Budget::Year));

fn digest() -> MessageDigest {
    MessageDigest::of(b"release 1.0")
}

fn cheater() -> PartyId {
    party(3)
}

async fn listen() -> (Roster, [(TcpListener, Identity); 3]) {
    let (mut roster, mut ends) = (Roster::new(), Vec::new());
    for name in ["alice", "bob", "carol"] {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let identity = Identity::generate(&mut system_rng());
        roster.add(name, listener.local_addr().unwrap().into(), identity.public().clone()).unwrap();
        ends.push((listener, identity));
    }
    (roster, ends.try_into().unwrap())
}

async fn join(end: (TcpListener, Identity), roster: &Roster, options: &Options) -> Network {
    Network::connect_on(end.0, &end.1, roster, &options.clone().timeout(PATIENCE)).await.unwrap()
}

async fn connect(options: Options) -> [Network; 3] {
    let (roster, ends) = listen().await;
    let [a, b, c] = ends.map(|end| join(end, &roster, &options));
    tokio::join!(a, b, c).into()
}

fn driver(network: &Network) -> Driver<Topic> {
    Driver::new(network.topic("gks23").unwrap()).timeout(PATIENCE)
}

struct TestSigner {
    network: Network,
    share: KeyShare,
    ledger: Arc<Mutex<MemoryLedger>>,
}

impl TestSigner {
    async fn all() -> [Self; 3] {
        Self::on(connect(signing_options(SHARES[0].group(), PartyId::all(3), digest())).await)
    }

    fn on(networks: [Network; 3]) -> [Self; 3] {
        networks.map(|network| {
            let share = SHARES[network.group().me().index()].clone();
            Self { network, ledger: Arc::new(Mutex::new(ledger(&share))), share }
        })
    }

    async fn sign(&self) -> Result<Signed, Error> {
        driver(&self.network).sign(&self.share, digest(), &self.ledger, system_rng()).await
    }

    async fn first_round(&self) -> (Driver<Topic>, Request, Round1) {
        let mut driver = driver(&self.network);
        let round = driver.first_round(&self.share, digest(), &self.ledger, system_rng());
        let (request, state) = round.await.unwrap();
        (driver, request, state)
    }

    fn counts(&self) -> Counts {
        Counts::new(&self.share, &mut *self.ledger.lock().unwrap()).unwrap().unwrap()
    }

    fn spent(&self) -> u64 {
        BUDGET - self.share.remaining(&mut *self.ledger.lock().unwrap()).unwrap()
    }
}

/// Sends party 1 one message, and party 2 another.
fn send_each(driver: &mut Driver<Topic>, limit: usize, messages: [Vec<u8>; 2]) {
    let round = driver.next_round(limit, 1);
    drop(round.exchange(&driver.transport, |peer| messages[peer.index()].clone()).unwrap());
}

/// What a signer sends after round 2, with counts that are not authentic.
fn outcome(signature: &[u8]) -> Vec<u8> {
    [&[0; Counts::MESSAGE_LEN], signature].concat()
}

async fn testify(driver: &mut Driver<Topic>, state: Round2) -> Testimonies {
    let (state, testimony) = Testimonies::new(state).unwrap();
    let state = driver.exchange((state, testimony.clone())).await.unwrap();
    driver.try_broadcast((state, testimony)).await.unwrap().0
}

#[track_caller]
fn misuse<T>(outcome: Result<T, Error>) -> Misuse {
    let Err(Error::Protocol(crate::Error::Misuse(misuse))) = outcome else { panic!("no misuse") };
    misuse
}

#[track_caller]
fn charges(outcome: Result<Signed, Error>) -> Vec<(PartyId, Fault)> {
    match outcome {
        Err(Error::Protocol(crate::Error::Aborted(Abort::Cheated { culprits, .. }))) => culprits,
        other => panic!("nobody was named: {other:?}"),
    }
}

#[tokio::test]
async fn honest_signers_get_one_signature_for_one_unit_each() {
    let signers = TestSigner::all().await;
    let signed = tokio::try_join!(signers[0].sign(), signers[1].sign(), signers[2].sign()).unwrap();
    SHARES[0].public_key().verify_digest(&digest(), &signed.0.signature).unwrap();
    for (signer, Signed { signature, culprits }) in
        signers.iter().zip([&signed.0, &signed.1, &signed.2])
    {
        assert!(*signature == signed.0.signature && culprits.is_empty());
        assert_eq!(signer.spent(), 1);
    }
    assert_eq!(misuse(signers[0].sign().await), Misuse::UsedTopic { topic: "gks23".into() });
}

#[tokio::test]
async fn a_wrong_decryption_share_is_traced_by_blame() {
    let [alice, bob, carol] = TestSigner::all().await;
    let cheat = async {
        let (mut driver, request, state) = carol.first_round().await;
        let mut counts = carol.counts();
        let _ = driver.second_round(&request, respond(state, spoil), Some(&mut counts)).await;
    };
    let (at_alice, at_bob, ()) = tokio::join!(alice.sign(), bob.sign(), cheat);
    for outcome in [at_alice, at_bob] {
        assert_eq!(charges(outcome), [(cheater(), Fault::BadProof(ProofKind::Decryption))]);
    }
    assert_eq!((alice.spent(), bob.spent()), (1, 1));
}

#[tokio::test]
async fn a_wrong_share_for_one_signer_stops_nobody_and_is_named_by_all() {
    let [alice, bob, carol] = TestSigner::all().await;
    let cheat = async {
        let (mut driver, _, state) = carol.first_round().await;
        let (state, honest) = respond(state, |_| ());
        let (mut response, mut state) = (state.responses[&cheater()].clone(), state);
        spoil(&mut response);
        let signer = state.signer.take().unwrap();
        let (state, spoiled) = state.join(signer, response).unwrap();
        send_each(&mut driver, state.max_len(), [honest, spoiled]);
        send_each(&mut driver, 0, Default::default());
        testify(&mut driver, state).await;
    };
    let (at_alice, at_bob, ()) = tokio::join!(alice.sign(), bob.sign(), cheat);
    for Signed { signature, culprits } in [at_alice.unwrap(), at_bob.unwrap()] {
        SHARES[0].public_key().verify_digest(&digest(), &signature).unwrap();
        assert_eq!(culprits, [(cheater(), Fault::TwoMessages)]);
    }
}

#[tokio::test]
async fn a_signer_that_answers_only_one_other_strands_nobody() {
    let [alice, bob, carol] = TestSigner::all().await;
    let cheat = async move {
        let (driver, _, state) = carol.first_round().await;
        let (tag, expires) = (Tag { round: 2, step: 0 }, tokio::time::Instant::now() + PATIENCE);
        let (to, message) = (SHARES[0].party(), Bytes::from(respond(state, |_| ()).1));
        driver.transport.post(to, tag, message, expires);
        driver.transport.arrival(to, Tag { round: 3, step: 0 }).await.unwrap();
    };
    let (at_alice, at_bob, ()) = tokio::join!(alice.sign(), bob.sign(), cheat);
    let (at_alice, at_bob) = (at_alice.unwrap(), at_bob.unwrap());
    assert_eq!(at_alice.signature, at_bob.signature);
    assert!(at_alice.culprits.is_empty() && at_bob.culprits.is_empty());
}

#[tokio::test]
async fn a_false_signature_is_not_taken_on_a_peers_word() {
    let [alice, bob, carol] = TestSigner::all().await;
    let cheat = async {
        let (mut driver, _, state) = carol.first_round().await;
        let state = driver.exchange(respond(state, spoil)).await.unwrap();
        let response = [(); 3].map(|()| vec![1; 1024]);
        let forged = Signature { ring: RingSize::Small, challenge: [0; 32], response };
        let forged = outcome(&forged.to_bytes());
        send_each(&mut driver, forged.len(), [forged.clone(), forged]);
        let state = testify(&mut driver, state).await;
        let Ok(Progress::Continue(started)) = state.finish() else { panic!() };
        let _ = driver.broadcast(started).await;
    };
    let (at_alice, at_bob, ()) = tokio::join!(alice.sign(), bob.sign(), cheat);
    for outcome in [at_alice, at_bob] {
        assert_eq!(outcome.unwrap_err().culprits(), [cheater()]);
    }
}

#[tokio::test]
async fn a_silent_signer_is_missing_and_costs_no_budget() {
    let [alice, bob, _silent] = TestSigner::all().await;
    // The timeout is for Carol alone, but a loaded machine may make Bob late too.
    let hasty = driver(&alice.network).timeout(Duration::from_millis(500));
    let outcome = tokio::select! {
        outcome = hasty.sign(&alice.share, digest(), &alice.ledger, system_rng()) => outcome,
        early = bob.sign() => panic!("{early:?}"),
    };
    let error = outcome.unwrap_err();
    let Error::Peers { step: Step::Round1, faults, .. } = &error else { panic!("{error}") };
    assert!(faults.contains(&(cheater(), lattice_net::Fault::Silent)), "{error}");
    assert!(error.culprits().is_empty());
    assert_eq!((alice.spent(), bob.spent()), (0, 0));
}

#[tokio::test]
async fn a_toss_that_differs_from_its_hash_is_named_by_all() {
    let (parameters, setup) = (SHARES[0].parameters(), Setup::CoinToss);
    let [alice, bob, carol] = connect(keygen_options(parameters, setup)).await;
    let honest = async |network| driver(network).keygen(parameters, setup, system_rng()).await;
    let cheat = async {
        let mut driver = driver(&carol);
        let dkg = driver.dkg(parameters, setup).unwrap();
        let (start, message) = dkg.start(cheater(), &mut system_rng()).unwrap();
        let Start::CoinToss(state) = start else { panic!() };
        let (state, mut toss) = driver.broadcast((state, message)).await.unwrap().finish().unwrap();
        *toss.last_mut().unwrap() ^= 1;
        let _ = driver.broadcast((state, toss)).await;
    };
    let (at_alice, at_bob, ()) = tokio::join!(honest(&alice), honest(&bob), cheat);
    for outcome in [at_alice, at_bob] {
        assert_eq!(outcome.unwrap_err().culprits(), [cheater()]);
    }
}

#[tokio::test]
async fn a_run_that_began_without_us_is_refused() {
    let (parameters, setup) = (SHARES[0].parameters(), Setup::CommonString);
    let options = keygen_options(parameters, setup).quorum(2).patience(Duration::ZERO);
    let (roster, ends) = listen().await;
    let [a, b, c] = ends.map(|end| join(end, &roster, &options));
    let (alice, bob) = tokio::join!(a, b);
    let [_alice, _bob, late] = TestSigner::on([alice, bob, c.await]);
    let hasty = || driver(&late.network).timeout(Duration::from_millis(100));
    assert_eq!(misuse(hasty().keygen(parameters, setup, system_rng()).await), Misuse::JoinedLate);
    let signed = hasty().sign(&late.share, digest(), &late.ledger, system_rng()).await;
    assert_eq!(misuse(signed), Misuse::JoinedLate);
}

#[tokio::test]
async fn a_signer_that_lies_about_counts_burns_nothing_and_has_nobody_named() {
    let [alice, bob, carol] = TestSigner::all().await;
    let cheat = async {
        let (mut driver, mut counts) = (driver(&carol.network), carol.counts());
        PartyId::all(2).for_each(|peer| counts.peers.entry(peer).or_default().spent = BUDGET);
        let round = driver.round(0, Counts::MESSAGE_LEN);
        drop(round.exchange(&driver.transport, |peer| counts.message_for(peer).unwrap()).unwrap());
        let (share, ledger) = (&carol.share, &mut ledger(&carol.share));
        let request = Request::new(share.group(), driver.run(), PartyId::all(3), digest()).unwrap();
        let notary = Arc::new(super::sign::RosterNotary(carol.network.group().clone()));
        let started = Round1::new(share, &request, notary, ledger, &mut system_rng()).unwrap();
        let started = driver.exchange(started).await.unwrap().finish(ledger).unwrap();
        driver.second_round(&request, started, Some(&mut counts)).await
    };
    let (at_alice, at_bob, _) = tokio::try_join!(alice.sign(), bob.sign(), cheat).unwrap();
    assert!(at_alice.culprits.is_empty() && at_bob.culprits.is_empty());
    assert_eq!((alice.spent(), bob.spent()), (1, 1));
}

#[tokio::test]
async fn key_generation_needs_the_whole_roster() {
    let (parameters, setup) = (SHARES[0].parameters(), Setup::CommonString);
    let options = keygen_options(parameters, setup).parties(PartyId::all(2));
    let (roster, [a, b, _]) = listen().await;
    let (alice, _bob) = tokio::join!(join(a, &roster, &options), join(b, &roster, &options));
    let refusal = driver(&alice).dkg(parameters, setup);
    assert!(matches!(refusal, Err(crate::Error::Misuse(Misuse::PartialRoster))));
}

#[tokio::test]
async fn the_buffer_that_is_wiped_is_the_one_in_which_an_opening_came() {
    let [alice, bob, _] = connect(Options::new("openings", 1)).await;
    let (to, tag) = (bob.group().me(), Tag::default());
    let (from, topic) = (alice.group().me(), bob.topic("gks23").unwrap());
    let expires = tokio::time::Instant::now() + PATIENCE;
    alice.topic("gks23").unwrap().post(to, tag, vec![7; 92].into(), expires);
    let opening = topic.fetch(from, tag, 92).await.unwrap();
    let last = &raw const opening[91];
    let wiped = super::keygen::wiped_on_drop(opening);
    assert!((wiped.as_ptr()..wiped.as_ptr().wrapping_add(wiped.capacity())).contains(&last));
}
