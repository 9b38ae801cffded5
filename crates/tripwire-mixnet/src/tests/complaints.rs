//! Voters who follow their ballots, and complain with or without cause.

use ml_kem::ml_kem_768::EncapsulationKey;

use super::layers::model_item;
use super::scene::*;
use crate::RecordType::List;
use crate::audit::{Complaint, Evidence, Fault, Trace};
use crate::board::log::KeyUse;
use crate::*;

#[test]
fn a_voter_traces_a_ballot_and_proves_its_loss() {
    Scene::each_before(List, SERVER_2).into_iter().for_each(trace_and_complain);
}

fn trace_and_complain(mut scene: Scene) {
    let trace = |scene: &Scene, voter, sequence| {
        let secret = scene.onion_secret(voter, sequence);
        Audit::new().trace(scene.board.store(), &secret, &Scene::message(voter)).unwrap()
    };
    assert_eq!(trace(&scene, 0, 0), Trace::Awaiting(SERVER_2));
    assert_eq!(trace(&scene, 0, 1), Trace::NotMixed);

    let inner = |scene: &Scene, voter, layers: std::ops::RangeInclusive<u16>| {
        let layers = layers.map(|number| scene.board.log.layer(number).unwrap()).collect();
        let route = onion::Route::new(layers, 3).unwrap();
        route.seal(&scene.onion_secret(voter, 0), &Scene::message(voter)).unwrap()
    };
    let mut items = scene.honest_list(SERVER_2);
    let victim = inner(&scene, 0, 5..=5);
    items.retain(|item| *item != victim);
    scene.cheat_list(SERVER_2, items, 1);
    let (report, messages) = scene.accepted();
    assert_eq!((report.unproven_drops, messages.len()), (1, 4));
    assert_eq!(trace(&scene, 1, 0), Trace::Arrived);

    let Trace::Vanished(complaint) = trace(&scene, 0, 0) else { panic!() };
    let verdict = |complaint| verdict_of(Audit::new().complaint(complaint), scene.board.store());
    let sent = Complaint::from_bytes(&complaint.to_bytes()).unwrap();
    assert_blames(verdict(sent), SERVER_2, 6, Fault::BallotLost);

    assert_eq!(format!("{complaint:?}"), "Complaint { layer: 4, .. }");
    let junk = Complaint { kem_message: [0; 32], ..complaint.clone() };
    let evidence = Evidence { complaints: vec![junk, complaint.clone()], ..Evidence::default() };
    let refusal = scene.auditors[0].release(scene.board.store(), &evidence);
    assert!(matches!(refusal, Err(Error::Blame(blame)) if blame.fault == Fault::BallotLost));
    let unshown = scene.auditors[0].release(scene.board.store(), &Evidence::default());
    assert!(matches!(unshown, Err(Error::Suspended(_))));

    let claim = |secret: &Secret, message: &[u8], item| {
        let route = scene.board.log.route(false).unwrap();
        let coins = route.coins(&onion::Filling { secret, message, voter: 0 });
        Complaint { layer: 4, kem_message: route.layer(4).unwrap().kem_message(&coins, 0), item }
    };
    let never_posted = Secret::from_array([1; 32]);
    let layers = [4, 5].map(|number| scene.board.log.layer(number).unwrap());
    let outside = onion::Route::new(layers.into(), 3).unwrap().seal(&never_posted, b"out").unwrap();
    for groundless in [
        claim(&scene.onion_secret(1, 0), &Scene::message(1), inner(&scene, 1, 4..=5)),
        claim(&never_posted, b"out", outside),
        Complaint { kem_message: [0; 32], ..complaint.clone() },
        Complaint { item: Vec::new(), ..complaint.clone() },
        Complaint { layer: 0, ..complaint.clone() },
        Complaint { layer: 3, ..complaint.clone() },
        Complaint { layer: 5, ..complaint },
    ] {
        assert!(matches!(verdict(groundless), Verdict::Accept(_)));
    }
}

/// The voter seals the body under the key of a known message, but sends another KEM ciphertext.
#[test]
fn a_complaint_about_an_item_that_the_server_could_not_open_blames_nobody() {
    let mut scene = Scene::before(RecordType::Close, ADMINISTRATOR);
    let (log, kem_message) = (&scene.board.log, [4; 32]);
    let raw = log.raw_key(SERVER_1, KeyUse::Mixing).unwrap();
    let key = EncapsulationKey::new(raw.try_into().unwrap()).unwrap();
    let (mut head, shared) = key.encapsulate_deterministic(&kem_message.into());
    head[0] ^= 1;
    let dem = onion::h("dem", &[log.fingerprint().unwrap().as_bytes(), &[3, 0], &shared]);
    let item = model_item(&head, &dem, &[], vec![0; log.shape().item_len(3)]);
    let onion = scene.wrap(1..=2, &item);
    scene.cast_onion(0, &onion).unwrap();
    assert_eq!(scene.accepted().0.unproven_drops, 1);
    let audit = Audit::new().complaint(Complaint { layer: 3, kem_message, item });
    assert!(matches!(audit.verify(scene.board.store()).unwrap(), Verdict::Accept(_)));
}

#[test]
fn a_trace_needs_a_closed_vote_and_a_whole_message() {
    let scene = Scene::before(RecordType::Close, ADMINISTRATOR);
    let secret = scene.onion_secret(0, 0);
    let trace = |scene: &Scene, message| Audit::new().trace(scene.board.store(), &secret, message);
    assert!(matches!(trace(&scene, b"aye"), Err(Error::NotReady(_))));
    assert_misuse!(trace(&scene.until(List, AUDITOR_2), b"no"), MessageLength { found: 2, .. });
}
