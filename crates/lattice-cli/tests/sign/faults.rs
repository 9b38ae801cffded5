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

use crate::committee::{Committee, PATIENT, create};
use crate::desk::{Desk, Ended, Process};
use crate::peer::{Censor, Peer, is_of};

const SEND_NOTHING: Censor = |message| is_counts(&message).then_some(message);
const SEND_ROUND_1: Censor =
    |message| (is_counts(&message) || is_of("round 1", &message)).then_some(message);

/// Counts by themselves, which come before round 1.
fn is_counts(message: &[u8]) -> bool {
    message.len() == Counts::MESSAGE_LEN
}

pub(crate) fn pair(budget: &str) -> Committee {
    Committee::new(Desk::with_key(&format!("-t 2 -n 2 --budget {budget}")), 2)
}

fn start_alice(committee: &Committee) -> Process {
    committee.start(1, &create(&[1], &format!("sig --json {PATIENT}")))
}

#[track_caller]
pub(crate) fn assert_missing(ended: &Ended, parties: &[u16], note: &str) {
    assert!(ended.notes.contains(note), "{}", ended.notes);
    assert_eq!(
        [&ended.json()["missing"], &ended.json()["cheaters"]],
        [&json!(parties), &json!([])]
    );
}

async fn ends_with(process: Process, status: i32) -> Ended {
    tokio::task::spawn_blocking(move || process.ends_with(status)).await.unwrap()
}

/// Kills Alice so long after her message of a step has come, or else after she has connected.
async fn kill_after(
    committee: &Committee,
    censor: Censor,
    step: Option<&str>,
    millis: u64,
) -> Peer {
    let alice = start_alice(committee);
    let bob = Peer::connect_to_sign(committee).await;
    let kill = async {
        if let Some(step) = step {
            bob.hears(step).await;
        }
        sleep(Duration::from_millis(millis)).await;
        drop(alice);
    };
    let (outcome, ()) = tokio::join!(bob.sign(committee, censor), kill);
    // He may have all that he needs, but he never holds the kill against her.
    assert!(outcome.map_or_else(|error| error.culprits().is_empty(), |ok| ok.culprits.is_empty()));
    bob
}

#[tokio::test]
async fn a_killed_signer_repeats_nothing_pays_for_every_answer_and_keeps_its_share() {
    let committee = pair("year");
    let (desk, share) = (&committee.desk, committee.desk.read("keys/share-1.key"));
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
        let bob = kill_after(&committee, censor, step, millis).await;
        assert!(runs.insert(bob.network.group().run()));
        // These bytes lie within the encrypted nonce, which depends on no message or run.
        assert!(
            bob.heard("round 1").is_none_or(|message| nonces.insert(message.slice(8192..8256)))
        );

        let spent = left - desk.remaining(1);
        assert!(cost.contains(&spent) && spent >= bob.heard("round 2").is_some().into());
        left -= spent;
        bob.network.abort("").await;
    }
    assert!(nonces.len() >= 9 && !desk.exists("sig"));
    assert_eq!(desk.read("keys/share-1.key"), share);
    desk.output(&create(&[1, 2], "sig"));
    desk.assert_verifies("sig");
}

#[tokio::test]
async fn a_signer_killed_after_its_last_answer_gives_no_other() {
    let committee = pair("one");
    kill_after(&committee, SEND_ROUND_1, Some("round 2"), 0).await;
    committee.desk.assert_refused(&committee.line(1, &create(&[1], "sig")), "is spent");
}

#[tokio::test]
async fn a_share_is_stored_before_its_key_is_confirmed_and_signs_only_after() {
    let committee = Committee::new(Desk::new(), 2);
    let (desk, setup) = (&committee.desk, Setup::CommonString);
    let alice = committee.start(1, &format!("sign keygen -t 2 --budget one --out keys {PATIENT}"));
    let parameters = Parameters::new(2, 2, Budget::One).unwrap();
    let bob = Peer::connect(&committee, keygen_options(parameters, setup)).await;

    let mut driver = bob.driver(|message| (!is_of("confirmation", &message)).then_some(message));
    let unconfirmed = driver.keygen(parameters, setup, system_rng()).await.unwrap();
    desk.write("keys/share-2.key", unconfirmed.share_bytes());
    let ledger = FileLedger::create(desk.path("keys/share-2.key.ledger")).unwrap();
    let ledger = Arc::new(Mutex::new(ledger));
    tokio::select! {
        biased;
        () = bob.hears("confirmation") => drop(alice),
        outcome = driver.confirm(unconfirmed, &ledger) => panic!("{outcome:?}"),
    }

    assert!(!desk.exists("keys/public.key"), "Bob has not confirmed");
    desk.write("app", "release 1.0");
    assert_eq!(desk.json("sign show keys/share-1.key")["confirmed"], false);
    desk.assert_refused(&create(&[1, 2], "sig"), "never confirmed");
    desk.assert_refused(
        "sign show keys/share-1.key --public-out keys/public.key",
        "never confirmed",
    );
    desk.write("alone.key", desk.read("keys/share-1.key"));
    desk.assert_refused("sign show alone.key --public-out keys/public.key", "is missing");
    desk.assert_refused("sign confirm keys/share-1.key", "never confirmed");
    desk.output("sign keygen --local -t 2 -n 2 --budget one --out other");
    desk.assert_refused(
        "sign confirm keys/share-1.key --public other/public.key",
        "a share of the key",
    );

    // Bob has had her confirmation, and so knows that both shares are stored.
    desk.share(2).confirm(&mut *ledger.lock().unwrap()).unwrap();
    desk.output("sign show keys/share-2.key --public-out keys/public.key");
    let confirm = "sign confirm keys/share-1.key --public keys/public.key";
    desk.output(confirm);
    assert_eq!(desk.json("sign show keys/share-1.key")["confirmed"], true);
    desk.output(&create(&[1, 2], "sig"));
    desk.assert_verifies("sig");
    desk.output(confirm);
    assert_eq!(desk.remaining(1), 0);
}

#[tokio::test]
async fn a_signer_that_fails_one_other_is_listed_beside_it() {
    let committee = Committee::new(Desk::with_key("-t 3 -n 3 --budget one"), 3);
    let start = |i| committee.start(i, &create(&[i], &format!("sig --json {PATIENT}")));
    let (alice, carol, mut bob) = (start(1), start(3), Peer::connect_to_sign(&committee).await);
    // Carol gets an empty first message from Bob, and stops.
    bob.victim = PartyId::from_number(3);
    let (_, at_alice, at_carol) =
        tokio::join!(bob.sign(&committee, Some), ends_with(alice, 3), ends_with(carol, 1));
    assert_eq!(at_carol.json()["cheaters"], json!([2]));
    assert_missing(&at_alice, &[2, 3], "party 3 (carol) stopped, saying: party 2 (bob) failed it");
}

#[tokio::test]
async fn a_signer_that_sends_a_false_message_is_named() {
    let committee = pair("one");
    let (alice, bob) = (start_alice(&committee), Peer::connect_to_sign(&committee).await);
    let flip: Censor = |mut message| {
        message.iter_mut().skip(8192).take(1).for_each(|byte| *byte ^= 1);
        Some(message)
    };
    let (_, ended) = tokio::join!(bob.sign(&committee, flip), ends_with(alice, 1));
    assert!(ended.notes.contains("round 1: party 2 (bob) sent a false"), "{}", ended.notes);
    assert_eq!(ended.json()["cheaters"], json!([2]));
    assert_eq!(committee.desk.remaining(1), 1);
}

#[tokio::test]
async fn a_cheat_beside_a_valid_signature_is_an_error_in_the_result() {
    let committee = pair("max");
    let (alice, bob) = (start_alice(&committee), Peer::connect_to_sign(&committee).await);
    let spoil: Censor =
        |message| Some(if is_of("signature", &message) { vec![1] } else { message });
    let (_, ended) = tokio::join!(bob.sign(&committee, spoil), ends_with(alice, 1));
    let report = ended.json();
    assert!(report["error"].as_str().is_some_and(|error| error.contains("bob")), "{report}");
    assert_eq!((&report["ok"], &report["cheaters"]), (&json!(false), &json!([2])));
    committee.desk.assert_verifies("sig");
}

#[tokio::test]
async fn a_signer_that_vanishes_is_missing_and_not_blamed() {
    let committee = pair("one");
    let (alice, bob) = (start_alice(&committee), Peer::connect_to_sign(&committee).await);
    tokio::select! {
        () = bob.hears("round 2") => {}
        outcome = bob.sign(&committee, SEND_ROUND_1) => panic!("{outcome:?}"),
    }
    drop(bob);
    assert_missing(&ends_with(alice, 3).await, &[2], "round 2: party 2 (bob)");
    assert_eq!(committee.desk.remaining(1), 0);
}

#[tokio::test]
async fn a_signature_whose_path_is_taken_meanwhile_is_kept_elsewhere() {
    let committee = pair("one");
    let mut alice = start_alice(&committee);
    assert!(alice.next_note().starts_with("signing app"));
    committee.desk.write("sig", "mine");
    let bob = Peer::connect_to_sign(&committee).await;
    let (_, ended) = tokio::join!(bob.sign(&committee, Some), ends_with(alice, 2));
    let spare = ended.notes.lines().find_map(|line| line.strip_prefix("the signature is kept in "));
    committee.desk.write("spare", std::fs::read(spare.unwrap()).unwrap());
    std::fs::remove_file(spare.unwrap()).unwrap();
    committee.desk.assert_verifies("spare");
    assert_eq!(committee.desk.text("sig"), "mine");
}
