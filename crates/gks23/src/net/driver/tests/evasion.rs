//! Carol tries to escape notice, or to have Bob take her place. The links are in memory and the
//! clock is paused, so a timeout passes as soon as nobody has work left.

use lattice_net::Group;
use tokio::time::{Instant, sleep};

use super::*;
use crate::net::driver::notice::NOTICE_ROUND;
use crate::net::driver::sign::RosterNotary;
use crate::sign::Notary;

fn networks() -> [Network; 3] {
    let options = Options::new("evasion", 1).timeout(100 * PATIENCE);
    Network::in_memory(3, &options).unwrap().try_into().unwrap()
}

fn tag(round: u64, step: u16) -> Tag {
    Tag { round, step }
}

/// A party's links, as Carol has tampered with them.
struct Tap {
    topic: Topic,
    /// Whether a message to this party is held back.
    withholds: Box<dyn Fn(PartyId, Tag) -> bool + Send + Sync>,
    /// Carol's message with this tag comes so much later.
    delay: Option<(Tag, Duration)>,
}

/// A driver that gives no notice, and holds back these messages too.
fn withholding(
    network: &Network,
    withholds: impl Fn(PartyId, Tag) -> bool + Send + Sync + 'static,
) -> Driver<Tap> {
    let withholds = Box::new(move |to, tag: Tag| tag.round == NOTICE_ROUND || withholds(to, tag));
    let topic = network.topic("gks23").unwrap();
    Driver::new(Tap { topic, withholds, delay: None }).timeout(PATIENCE)
}

impl Transport for Tap {
    fn group(&self) -> &Group {
        self.topic.group()
    }

    fn name(&self) -> &str {
        self.topic.name()
    }

    fn post(&self, to: PartyId, tag: Tag, message: Bytes, expires: Instant) {
        if !(self.withholds)(to, tag) {
            self.topic.post(to, tag, message, expires);
        }
    }

    async fn arrival(&self, from: PartyId, tag: Tag) -> Result<usize, lattice_net::Fault> {
        if let Some((_, delay)) = self.delay.filter(|late| (from, tag) == (cheater(), late.0)) {
            sleep(delay).await;
        }
        self.topic.arrival(from, tag).await
    }

    async fn fetch(
        &self,
        from: PartyId,
        tag: Tag,
        len: usize,
    ) -> Result<Bytes, lattice_net::Fault> {
        self.topic.fetch(from, tag, len).await
    }
}

#[track_caller]
fn assert_lists_carol(error: &Error) {
    let (culprits, missing) = (error.culprits(), error.missing());
    assert!(
        culprits == [cheater()] || culprits.is_empty() && missing.contains(&cheater()),
        "{error}"
    );
}

async fn keygen(
    mut driver: Driver<impl Transport>,
    ledger: &Arc<Mutex<MemoryLedger>>,
) -> Result<KeyShare, Error> {
    let parameters = Parameters::new(2, 3, Budget::Year)?;
    let unconfirmed = driver.keygen(parameters, Setup::CommonString, system_rng()).await?;
    driver.confirm(unconfirmed, ledger).await
}

/// What Alice and Bob get when Carol sends Bob nothing from this tag on.
async fn keygen_with_bob_cut_off(from: Tag) -> [Result<KeyShare, Error>; 2] {
    let ([a, b, c], ledger) = (networks(), Arc::default());
    let carol = withholding(&c, move |to, tag| to == party(2) && tag >= from);
    let (a, b, _) = tokio::join!(
        keygen(driver(&a), &ledger),
        keygen(driver(&b), &ledger),
        keygen(carol, &ledger)
    );
    [a, b]
}

#[tokio::test(start_paused = true)]
async fn a_party_cut_off_early_in_key_generation_is_not_reported_alone() {
    // The key commitment, its echo, and the opening.
    for from in [tag(1, 0), tag(1, 1), tag(2, 0)] {
        let [at_alice, at_bob] = keygen_with_bob_cut_off(from).await.map(Result::unwrap_err);
        assert_eq!(at_alice.missing(), [party(2), cheater()], "{at_alice}");
        assert_eq!(at_bob.missing(), [cheater()], "{at_bob}");
    }
}

#[tokio::test(start_paused = true)]
#[ignore = "slow: run by cargo xtask test-slow"]
async fn a_party_cut_off_late_in_key_generation_is_not_reported_alone() {
    for from in (3..=6).flat_map(|round| [tag(round, 0), tag(round, 1)]) {
        let [at_alice, at_bob] = keygen_with_bob_cut_off(from).await;
        assert_lists_carol(&at_bob.unwrap_err());
        assert_eq!(at_alice.inspect_err(assert_lists_carol).is_ok(), from == tag(6, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_party_that_is_kept_waiting_is_not_late_for_the_next_step() {
    let ([a, b, c], ledger) = (networks(), Arc::default());
    let mut at_bob = withholding(&b, |_, _| false);
    at_bob.transport.delay = Some((tag(1, 1), PATIENCE * 19 / 10));
    let [at_alice, at_carol] = [&a, &c].map(|network| keygen(driver(network), &ledger));
    tokio::try_join!(at_alice, keygen(at_bob, &ledger), at_carol).unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_topic_serves_one_key_generation() {
    let ([alone, ..], ledger) = (networks(), Arc::default());
    assert_eq!(keygen(driver(&alone), &ledger).await.unwrap_err().culprits(), []);
    assert!(matches!(misuse(keygen(driver(&alone), &ledger).await), Misuse::UsedTopic { .. }));
}

/// What Alice and Bob get when Carol holds back these messages. If her pad with Alice is false,
/// the run goes through every step of blame.
async fn sign_withheld(
    false_pad: bool,
    withholds: impl Fn(PartyId, Tag) -> bool + Send + Sync + 'static,
) -> [Result<Signed, Error>; 2] {
    let [alice, bob, carol] = TestSigner::on(networks());
    let share = if false_pad { with_false_pad(&carol.share) } else { carol.share.clone() };
    let cheat = withholding(&carol.network, withholds);
    let cheat = cheat.sign(&share, digest(), &carol.ledger, system_rng());
    let (at_alice, at_bob, _) = tokio::join!(alice.sign(), bob.sign(), cheat);
    [at_alice, at_bob]
}

#[tokio::test(start_paused = true)]
async fn a_signer_that_is_cut_off_is_not_reported_alone() {
    let outcomes = sign_withheld(false, |to, _| to == party(2)).await;
    let [at_alice, at_bob] = outcomes.map(Result::unwrap_err);
    assert_eq!(
        (at_alice.missing(), at_bob.missing()),
        (vec![party(2), cheater()], vec![cheater()])
    );
    let text = at_alice.to_string();
    assert!(text.starts_with("round 2: party 2 stopped, saying: party 3 ("), "{text}");

    // Round 2, the outcomes, the testimony by itself and in its broadcast, and the echo.
    for from in [tag(2, 0), tag(3, 0), tag(4, 0), tag(5, 0), tag(5, 1)] {
        for outcome in sign_withheld(true, move |to, tag| to == party(2) && tag >= from).await {
            assert_lists_carol(&outcome.unwrap_err());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_false_pad_is_named_by_all_though_the_cheater_discloses_nothing() {
    for outcome in sign_withheld(true, |_, tag| tag.round == 7).await {
        assert_eq!(charges(outcome), [(cheater(), Fault::FalsePad)]);
    }
}

#[tokio::test(start_paused = true)]
async fn two_first_messages_are_named_though_the_cheater_then_hangs_up() {
    let [alice, bob, carol] = TestSigner::on(networks());
    let cheat = async move {
        let (mut driver, share) = (driver(&carol.network), &carol.share);
        let request = Request::new(share.group(), driver.run(), PartyId::all(3), digest()).unwrap();
        let notary = Arc::new(RosterNotary(carol.network.group().clone()));
        driver.begin_signing(share, &carol.ledger).await.unwrap();
        let messages = [(); 2].map(|()| {
            let (ledger, rng) = (&mut crate::tests::ledger(share), &mut system_rng());
            Round1::new(share, &request, notary.clone(), ledger, rng).unwrap().1
        });
        send_each(&mut driver, messages[0].len(), messages);
        sleep(PATIENCE / 2).await;
    };
    let (at_alice, at_bob, ()) = tokio::join!(alice.sign(), bob.sign(), cheat);
    for outcome in [at_alice, at_bob] {
        assert_eq!(charges(outcome), [(cheater(), Fault::TwoMessages)]);
    }
}

/// Carol takes round 1 as she should. She then sends Alice and Bob what `cheat` makes of her right
/// and wrong second messages and of the signature, in round 2 and as her outcome, and falls silent.
async fn sign_with(
    cheat: impl FnOnce(Vec<u8>, Vec<u8>, Vec<u8>) -> [[Vec<u8>; 2]; 2],
) -> [Signed; 2] {
    let [alice, bob, carol] = TestSigner::on(networks());
    let cheat = async {
        let (mut driver, _, state) = carol.first_round().await;
        let (mut state, right) = respond(state, |_| ());
        for peer in PartyId::all(2) {
            let message = driver.transport.fetch(peer, tag(2, 0), state.max_len()).await.unwrap();
            state.absorb(peer, &message).unwrap();
        }
        let signature = outcome(&state.combine().unwrap().to_bytes());
        let (mut response, signer) = (state.responses[&cheater()].clone(), state.signer.take());
        spoil(&mut response);
        let (_, wrong) = state.join(signer.unwrap(), response).unwrap();
        for messages in cheat(right, wrong, signature) {
            send_each(&mut driver, 1 << 20, messages);
        }
    };
    let (at_alice, at_bob, ()) = tokio::join!(alice.sign(), bob.sign(), cheat);
    let signed = [at_alice.unwrap(), at_bob.unwrap()];
    assert_eq!(signed[0].signature, signed[1].signature);
    signed
}

#[tokio::test(start_paused = true)]
async fn a_signature_that_the_cheater_shows_to_one_signer_reaches_the_other() {
    let [signed, _] =
        sign_with(|_, wrong, signature| [[wrong.clone(), wrong], [signature, Vec::new()]]).await;
    SHARES[0].public_key().verify_digest(&digest(), &signed.signature).unwrap();
}

#[tokio::test(start_paused = true)]
async fn cheating_is_reported_beside_a_valid_signature() {
    let named = |signed: [Signed; 2]| {
        signed.map(|signed| Vec::from_iter(signed.culprits.iter().map(|of| of.0)))
    };
    // Too long for the transport, and of no run at all.
    for junk in [vec![1; 1 << 20], vec![1; 100]] {
        let in_round_2 = |right, _, _| [[right, junk.clone()], Default::default()];
        assert_eq!(named(sign_with(in_round_2).await), [vec![], vec![cheater()]]);
        let as_outcome = |right: Vec<u8>, _, signature| [[right.clone(), right], [signature, junk]];
        assert_eq!(named(sign_with(as_outcome).await), [vec![], vec![cheater()]]);
    }
}

#[tokio::test(start_paused = true)]
async fn no_seed_is_shown_until_all_hold_the_same_defences() {
    for is_echoed in [true, false] {
        let [alice, bob, carol] = TestSigner::on(networks());
        let (share, has_shown) = (with_false_pad(&carol.share), Arc::new(Mutex::new(false)));
        let watched = has_shown.clone();
        let at_alice = withholding(&alice.network, move |_, tag| {
            *watched.lock().unwrap() |= tag.round == 7;
            false
        });
        let cheat = withholding(&carol.network, move |_, sent| !is_echoed && sent == tag(6, 1));
        let _ = tokio::join!(
            at_alice.sign(&alice.share, digest(), &alice.ledger, system_rng()),
            bob.sign(),
            cheat.sign(&share, digest(), &carol.ledger, system_rng()),
        );
        assert_eq!(*has_shown.lock().unwrap(), is_echoed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_receipt_needs_its_senders_whole_signature_and_no_more() {
    let [alice, _, carol] = networks().map(|network| RosterNotary(network.group().clone()));
    let signature = carol.sign(&[1; 32]);
    assert!(alice.verifies(cheater(), &[1; 32], &signature));
    assert!(!alice.verifies(party(2), &[1; 32], &signature));
    assert!(!alice.verifies(cheater(), &[2; 32], &signature));
    assert!(!alice.verifies(cheater(), &[1; 32], &[&signature[..], &[0]].concat()));
}

#[tokio::test(start_paused = true)]
async fn a_first_message_of_another_run_is_a_slip_and_costs_no_budget() {
    let [alice, bob, carol] = TestSigner::on(networks());
    let other = MessageDigest::of(b"release 1.1");
    let slip = driver(&carol.network).sign(&carol.share, other, &carol.ledger, system_rng());
    let (at_alice, _, _) = tokio::join!(alice.sign(), bob.sign(), slip);
    let Err(Error::Protocol(crate::Error::Stray { sender, .. })) = at_alice else { panic!() };
    assert_eq!((sender, alice.spent()), (cheater(), 0));

    let misplaced = driver(&alice.network).sign(&bob.share, digest(), &bob.ledger, system_rng());
    assert!(matches!(misuse(misplaced.await), Misuse::OtherParty { .. }));
}
