//! A `lattice` process that is killed, or whose peer cheats or vanishes.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gks23::net::keygen_options;
use gks23::sign::Counts;
use gks23::{Budget, Parameters, PartyId, Setup, system_rng};
use lattice_store::FileLedger;
use serde_json::json;
use tokio::time::sleep;

use super::keys::create;
use super::peer::{Censor, Peer, is_of};
use crate::harness::*;

const SEND_NOTHING: Censor = |message| is_counts(&message).then_some(message);
const SEND_ROUND_1: Censor =
    |message| (is_counts(&message) || is_of("round 1", &message)).then_some(message);

/// Counts by themselves, which come before round 1.
fn is_counts(message: &[u8]) -> bool {
    message.len() == Counts::MESSAGE_LEN
}

pub(crate) fn pair(budget: &str) -> Scratch {
    Scratch::with_key(&format!("-t 2 -n 2 --budget {budget}")).with_roster(&NAMES[..2])
}

fn start_alice(dir: &Scratch) -> Process {
    dir.start(&as_party(1, &create(&[1], &format!("sig --json {PATIENT}"))))
}

#[track_caller]
pub(crate) fn assert_missing(ended: &Output, parties: &[u16], note: &str) {
    assert!(ended.stderr.contains(note), "{}", ended.stderr);
    assert_eq!(
        [&ended.json()["missing"], &ended.json()["cheaters"]],
        [&json!(parties), &json!([])]
    );
}

async fn ends_with(process: Process, status: i32) -> Output {
    tokio::task::spawn_blocking(move || process.ends_with(status)).await.unwrap()
}

/// Kills Alice so long after her message of a step has come, or else after she has connected.
async fn kill_after(dir: &Scratch, censor: Censor, step: Option<&str>, millis: u64) -> Peer {
    let alice = start_alice(dir);
    let bob = Peer::connect_to_sign(dir).await;
    let kill = async {
        if let Some(step) = step {
            bob.hears(step).await;
        }
        sleep(Duration::from_millis(millis)).await;
        drop(alice);
    };
    let (outcome, ()) = tokio::join!(bob.sign(dir, censor), kill);
    // He may have all that he needs, but he never holds the kill against her.
    assert!(outcome.map_or_else(|error| error.culprits().is_empty(), |ok| ok.culprits.is_empty()));
    bob
}

#[tokio::test]
async fn a_killed_signer_repeats_nothing_pays_for_every_answer_and_keeps_its_share() {
    let dir = pair("year");
    let share = dir.read("keys/share-1.key");
    // With what Bob sends, the moment of the kill, and the units that it may cost.
    let mut kills = vec![
        (SEND_NOTHING, None, 0, 0..=0),
        (SEND_NOTHING, Some("round 1"), 0, 0..=0),
        (SEND_NOTHING, Some("round 1"), 50, 0..=0),
        (SEND_ROUND_1, Some("round 2"), 0, 1..=1),
    ];
    kills.extend([0, 2, 4, 6, 9, 14].map(|millis| (SEND_ROUND_1, Some("round 1"), millis, 0..=1)));

    let (mut runs, mut nonces, mut left) = (HashSet::new(), HashSet::new(), 365);
    for (censor, step, millis, cost) in kills {
        let bob = kill_after(&dir, censor, step, millis).await;
        assert!(runs.insert(bob.network.group().run()));
        // These bytes lie within the encrypted nonce, which depends on no message or run.
        assert!(
            bob.heard("round 1").is_none_or(|message| nonces.insert(message.slice(8192..8256)))
        );

        let spent = left - dir.remaining(1);
        assert!(cost.contains(&spent) && spent >= bob.heard("round 2").is_some().into());
        left -= spent;
        bob.network.abort("").await;
    }
    assert!(nonces.len() >= 9 && !dir.exists("sig"));
    assert_eq!(dir.read("keys/share-1.key"), share);
    dir.run(&create(&[1, 2], "sig"), 0);
    dir.assert_verifies("sig");
}

#[tokio::test]
async fn a_signer_killed_after_its_last_answer_gives_no_other() {
    let dir = pair("one");
    kill_after(&dir, SEND_ROUND_1, Some("round 2"), 0).await;
    dir.refuses(&as_party(1, &create(&[1], "sig")), 2, "is spent");
}

#[tokio::test]
async fn a_share_is_stored_before_its_key_is_confirmed_and_signs_only_after() {
    let dir = Scratch::new().with_roster(&NAMES[..2]);
    let setup = Setup::CommonString;
    let alice =
        dir.start(&as_party(1, &format!("sign keygen -t 2 --budget one --out keys {PATIENT}")));
    let parameters = Parameters::new(2, 2, Budget::One).unwrap();
    let bob = Peer::connect(&dir, keygen_options(parameters, setup)).await;

    let mut driver = bob.driver(|message| (!is_of("confirmation", &message)).then_some(message));
    let unconfirmed = driver.keygen(parameters, setup, system_rng()).await.unwrap();
    dir.write("keys/share-2.key", unconfirmed.share_bytes());
    let ledger = FileLedger::create(dir.path("keys/share-2.key.ledger")).unwrap();
    let ledger = Arc::new(Mutex::new(ledger));
    tokio::select! {
        biased;
        () = bob.hears("confirmation") => drop(alice),
        outcome = driver.confirm(unconfirmed, &ledger) => panic!("{outcome:?}"),
    }

    assert!(!dir.exists("keys/public.key"), "Bob has not confirmed");
    dir.write("app", "release 1.0");
    assert_eq!(dir.json("sign show keys/share-1.key", 0)["confirmed"], false);
    dir.refuses(&create(&[1, 2], "sig"), 2, "never confirmed");
    dir.refuses("sign show keys/share-1.key --public-out keys/public.key", 2, "never confirmed");
    dir.write("alone.key", dir.read("keys/share-1.key"));
    dir.refuses("sign show alone.key --public-out keys/public.key", 2, "is missing");
    dir.refuses("sign confirm keys/share-1.key", 2, "never confirmed");
    dir.run("sign keygen --local -t 2 -n 2 --budget one --out other", 0);
    dir.refuses("sign confirm keys/share-1.key --public other/public.key", 2, "a share of the key");

    // Bob has had her confirmation, and so knows that both shares are stored.
    dir.share(2).confirm(&mut *ledger.lock().unwrap()).unwrap();
    dir.run("sign show keys/share-2.key --public-out keys/public.key", 0);
    let confirm = "sign confirm keys/share-1.key --public keys/public.key";
    dir.run(confirm, 0);
    assert_eq!(dir.json("sign show keys/share-1.key", 0)["confirmed"], true);
    dir.run(&create(&[1, 2], "sig"), 0);
    dir.assert_verifies("sig");
    dir.run(confirm, 0);
    assert_eq!(dir.remaining(1), 0);
}

#[tokio::test]
async fn a_signer_that_fails_one_other_is_listed_beside_it() {
    let dir = Scratch::with_key("-t 3 -n 3 --budget one").with_roster(&NAMES[..3]);
    let start = |i| dir.start(&as_party(i, &create(&[i], &format!("sig --json {PATIENT}"))));
    let (alice, carol, mut bob) = (start(1), start(3), Peer::connect_to_sign(&dir).await);
    // Carol gets an empty first message from Bob, and stops.
    bob.victim = PartyId::from_number(3);
    let (_, at_alice, at_carol) =
        tokio::join!(bob.sign(&dir, Some), ends_with(alice, 3), ends_with(carol, 1));
    assert_eq!(at_carol.json()["cheaters"], json!([2]));
    assert_missing(&at_alice, &[2, 3], "party 3 (carol) stopped, saying: party 2 (bob) failed it");
}

#[tokio::test]
async fn a_signer_that_sends_a_false_message_is_named() {
    let dir = pair("one");
    let (alice, bob) = (start_alice(&dir), Peer::connect_to_sign(&dir).await);
    let flip: Censor = |mut message| {
        message.iter_mut().skip(8192).take(1).for_each(|byte| *byte ^= 1);
        Some(message)
    };
    let (_, ended) = tokio::join!(bob.sign(&dir, flip), ends_with(alice, 1));
    assert_says(&ended.stderr, "round 1: party 2 (bob) sent a false");
    assert_eq!(ended.json()["cheaters"], json!([2]));
    assert_eq!(dir.remaining(1), 1);
}

#[tokio::test]
async fn a_cheat_beside_a_valid_signature_is_an_error_in_the_result() {
    let dir = pair("max");
    let (alice, bob) = (start_alice(&dir), Peer::connect_to_sign(&dir).await);
    let spoil: Censor =
        |message| Some(if is_of("signature", &message) { vec![1] } else { message });
    let (_, ended) = tokio::join!(bob.sign(&dir, spoil), ends_with(alice, 1));
    let report = ended.json();
    assert!(report["error"].as_str().is_some_and(|error| error.contains("bob")), "{report}");
    assert_eq!((&report["ok"], &report["cheaters"]), (&json!(false), &json!([2])));
    dir.assert_verifies("sig");
}

#[tokio::test]
async fn a_signer_that_vanishes_is_missing_and_not_blamed() {
    let dir = pair("one");
    let (alice, bob) = (start_alice(&dir), Peer::connect_to_sign(&dir).await);
    tokio::select! {
        () = bob.hears("round 2") => {}
        outcome = bob.sign(&dir, SEND_ROUND_1) => panic!("{outcome:?}"),
    }
    drop(bob);
    assert_missing(&ends_with(alice, 3).await, &[2], "round 2: party 2 (bob)");
    assert_eq!(dir.remaining(1), 0);
}

#[tokio::test]
async fn a_signature_whose_path_is_taken_meanwhile_is_kept_elsewhere() {
    let dir = pair("one");
    let mut alice = start_alice(&dir);
    assert!(alice.await_note("").starts_with("signing app"));
    dir.write("sig", "mine");
    let bob = Peer::connect_to_sign(&dir).await;
    let (_, ended) = tokio::join!(bob.sign(&dir, Some), ends_with(alice, 2));
    let spare =
        ended.stderr.lines().find_map(|line| line.strip_prefix("the signature is kept in "));
    dir.assert_verifies(spare.unwrap());
    assert_eq!(dir.text("sig"), "mine");
}
