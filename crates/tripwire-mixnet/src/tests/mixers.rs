//! Rules 2 to 8: properly signed cheats that an honest board stores.

use lattice_wire::merkle::leaf_hash;
use ml_kem::ml_kem_768::EncapsulationKey;

use super::layers::model_item;
use super::scene::*;
use crate::RecordType::{Gate, Keys, List, Open, Release, Roll, Wires};
use crate::audit::{Complaint, Evidence, Fault, Trace};
use crate::board::log::KeyUse;
use crate::board::record::{Body, Decrypted, Opening};
use crate::onion::{Listing, StepOutcome};
use crate::*;

/// The digests of an auditor's wires in each list from the last explicit one on.
pub(super) fn wire_digests(scene: &mut Scene, auditor: Party) -> Vec<Vec<[u8; 32]>> {
    let secret = scene.auditors[auditor.index as usize].secrets.wires.clone();
    let view = &scene.official(auditor).view;
    let mut digests = Vec::new();
    let keep = |batch: crate::submission::WireBatch| {
        digests = batch.inner[view.log.shape().auditors - 1..].to_vec();
        Ok(())
    };
    crate::submission::make_wires(&view.log, &view.progress, auditor, &secret, true, keep).unwrap();
    digests
}

/// Posts a mixer's list without one wire of `auditor`.
fn drop_wire(scene: &mut Scene, mixer: Party, auditor: Party) {
    let list = scene.board.log.shape().step_of(mixer) - 1;
    let wire = wire_digests(scene, auditor)[list][1];
    let mut items = scene.honest_list(mixer);
    items.retain(|item| leaf_hash(item) != wire);
    scene.cheat_list(mixer, items, 1);
}

#[test]
fn rule_2_catches_a_wrong_parent() {
    for (kind, author) in
        [(Wires, AUDITOR_1), (List, AUDITOR_1), (List, SERVER_2), (Open, AUDITOR_2)]
    {
        let mut scene = Scene::before(kind, author);
        let (honest, file) = scene.act(kind, author, None).unwrap();
        let elsewhere = *scene.board.log.posts[1].id.as_bytes();
        let body = Body::decode(1, kind, honest.body()).unwrap();
        let record = scene.forge(author, &body, |header| header.parent = elsewhere);
        scene.post(&(record, file)).unwrap();
        scene.assert_stops_and_blames(author, 2, Fault::WrongParent);
    }
}

#[test]
fn rule_2_catches_a_roll_out_of_order_or_with_a_repeat() {
    for keys in [[[2; 32], [1; 32]], [[1; 32], [1; 32]]] {
        let mut scene = Scene::before(Roll, Party::AUTHORITY);
        let file = keys.concat();
        scene.cheat(Party::AUTHORITY, &Body::Roll(Listing::of(&file, 32)), file);
        scene.assert_stops_and_blames(Party::AUTHORITY, 2, Fault::Order);
    }
}

#[test]
fn rule_2_catches_wires_of_the_wrong_number_or_size() {
    for (count, extra, fault) in
        [(2, 0, Fault::WireCount), (4, 0, Fault::WireCount), (3, 1, Fault::ItemSize)]
    {
        let mut scene = Scene::before(Wires, AUDITOR_2);
        let length = scene.board.log.shape().item_len(0) + extra;
        let file = vec![0; count * length];
        scene.all_vote();
        scene.cheat(AUDITOR_2, &Body::Wires(Listing::of(&file, length)), file);
        scene.assert_stops_and_blames(AUDITOR_2, 2, fault);
    }
}

#[test]
fn rule_2_catches_a_list_of_the_wrong_form() {
    type Edit = fn(&mut Vec<Vec<u8>>);
    let sort: Edit = |items| items.sort_by_key(|item| leaf_hash(item));
    let keep: Edit = |_| ();
    let cheats: [(Edit, Edit, u64, Fault); 6] = [
        (|items| items.swap(0, 1), keep, 0, Fault::Order),
        (|items| items[1] = items[0].clone(), keep, 0, Fault::Order),
        (|items| items.iter_mut().for_each(|item| item.push(0)), sort, 0, Fault::ItemSize),
        (|items| drop(items.pop()), keep, 0, Fault::Balance),
        (|items| items.push(vec![1; items[0].len()]), sort, 0, Fault::Balance),
        // In 64 bits, this claim would wrap round and hide the added item.
        (|items| items.push(vec![1; items[0].len()]), sort, u64::MAX, Fault::Balance),
    ];
    for (mixer, terms) in [(AUDITOR_1, terms()), (AUDITOR_1, revoting_terms()), (SERVER_2, terms())]
    {
        for (edit, arrange, rejected, fault) in cheats {
            let mut scene = Scene::new(terms.clone(), PARTIES, 1).until(List, mixer);
            let mut items = scene.honest_list(mixer);
            edit(&mut items);
            arrange(&mut items);
            let (body, file) = list_of(&items, rejected);
            scene.cheat(mixer, &body, file);
            scene.assert_stops_and_blames(mixer, 2, fault);
        }
    }
}

#[test]
fn rule_3_catches_a_false_gate_or_explicit_secret() {
    let mut scene = Scene::new(revoting_terms(), PARTIES, 1).until(Gate, AUDITOR_2);
    let secret = scene.secret();
    scene.cheat(AUDITOR_2, &Body::Gate { secret, ballots: None }, Vec::new());
    scene.assert_stops_and_blames(AUDITOR_2, 3, Fault::OpenedKey);
    // A list that was made from the true secret is not blamed for the false one.
    scene.cheat_list(AUDITOR_1, vec![vec![0; scene.board.log.shape().item_len(1)]], 10);
    assert_blames(scene.verdict(), AUDITOR_2, 3, Fault::OpenedKey);

    let mut scene = Scene::before(Open, AUDITOR_1);
    let opening =
        Opening { explicit: scene.secret(), wires: scene.auditors[0].secrets.wires.clone() };
    scene.cheat(AUDITOR_1, &Body::Open(opening), Vec::new());
    scene.assert_stops_and_blames(AUDITOR_1, 3, Fault::OpenedKey);
}

#[test]
fn rule_3_catches_a_matrix_that_is_not_from_the_opened_secret() {
    let parties = Parties { auditors: 1, servers: 1, voters: 1 };
    let terms = Terms { suite: Suite::Lwe1024, ..terms() };
    let mut scene = Scene::new(terms, parties, 1).until(Keys, AUDITOR_1);
    let mut keys = scene.act(Keys, AUDITOR_1, None).unwrap().0.body().to_vec();
    keys[0] ^= 1;
    scene.cheat(AUDITOR_1, &Body::Keys(keys), Vec::new());
    scene = scene.until(List, AUDITOR_1);
    scene.cheat_list(AUDITOR_1, vec![vec![0; scene.board.log.shape().item_len(1)]], 3);
    scene.advance().unwrap();
    let secrets = scene.auditors[0].secrets.clone();
    let opening = Opening { explicit: secrets.explicit, wires: secrets.wires };
    scene.cheat(AUDITOR_1, &Body::Open(opening), Vec::new());
    scene.assert_stops_and_blames(AUDITOR_1, 3, Fault::OpenedKey);
}

#[test]
fn rule_4_catches_a_wire_that_holds_a_vote_or_would_fail_at_a_server() {
    for depth in [5, 2] {
        let mut scene = Scene::before(Wires, AUDITOR_2);
        let (_, mut file) = scene.act(Wires, AUDITOR_2, None).unwrap();
        let junk = vec![1; scene.board.log.shape().item_len(2)];
        let wire = scene.wrap(1..=depth, if depth == 5 { b"aye" } else { &junk });
        file[2 * wire.len()..].copy_from_slice(&wire);
        scene.cheat(AUDITOR_2, &Body::Wires(Listing::of(&file, wire.len())), file);
        scene.assert_stops_and_blames(AUDITOR_2, 4, Fault::Wires);
    }
}

#[test]
fn rule_5_catches_any_change_to_an_explicit_step() {
    for (auditor, layer) in [(AUDITOR_1, 2), (AUDITOR_2, 3)] {
        let mut scene = Scene::before(List, auditor);
        let mut items = scene.honest_list(auditor);
        items[0] = scene.wrap(layer..=5, b"nay");
        scene.cheat_list(auditor, items, 0);
        scene.assert_stops_and_blames(auditor, 5, Fault::ExplicitStep);
    }

    let mut scene = Scene::before(RecordType::Close, ADMINISTRATOR);
    scene.cast_onion(0, &vec![0; scene.board.log.shape().ballot_len()]).unwrap();
    scene = scene.until(List, AUDITOR_1);
    let (honest, file) = scene.act(List, AUDITOR_1, None).unwrap();
    let Ok(Body::List(outcome)) = Body::decode(1, List, honest.body()) else { panic!() };
    scene.cheat(
        AUDITOR_1,
        &Body::List(StepOutcome { rejected: 0, duplicates: 1, ..outcome }),
        file,
    );
    scene.assert_stops_and_blames(AUDITOR_1, 5, Fault::ExplicitStep);
}

#[test]
fn rule_6_blames_the_server_that_lost_a_wire_and_nobody_releases() {
    for (server, auditor) in [(SERVER_1, AUDITOR_2), (SERVER_2, AUDITOR_1)] {
        let mut scene = Scene::before(List, server);
        drop_wire(&mut scene, server, auditor);
        scene.assert_stops_and_blames(server, 6, Fault::WireLost);
        assert!(scene.board.log.sole(Release).is_none());
        let Verdict::Blame(blame) = scene.verdict() else { panic!() };
        assert!(blame.evidence.contains(&format!("wire 2 of {auditor}")), "{blame}");
        assert!(blame.records.contains(&scene.board.log.post(List, server).unwrap().id));
    }
}

#[test]
fn neither_a_silent_auditor_nor_an_abort_shields_a_server() {
    let mut scene = Scene::before(List, SERVER_2);
    drop_wire(&mut scene, SERVER_2, AUDITOR_2);
    let abort = scene.abort(SERVER_2);
    scene.board.post(&abort, 0).unwrap();
    assert!(matches!(scene.verdict(), Verdict::Incomplete(_)));
    let open = scene.act(Open, AUDITOR_2, None).unwrap();
    scene.post(&open).unwrap();
    assert_blames(scene.verdict(), SERVER_2, 6, Fault::WireLost);
}

#[test]
fn a_cheating_auditor_who_never_opens_gets_no_server_blamed() {
    let mut scene = Scene::before(List, AUDITOR_2);
    drop_wire(&mut scene, AUDITOR_2, AUDITOR_1);
    scene = scene.until(Open, AUDITOR_2);
    let Verdict::Incomplete(waiting) = scene.verdict() else { panic!() };
    assert_eq!(waiting.to_string(), "waiting for auditor 2 to post `open`");
    scene.assert_stops_and_blames(AUDITOR_2, 5, Fault::ExplicitStep);
}

#[test]
fn rule_7_catches_a_false_repetition_secret() {
    let mut scene = Scene::before(Release, AUDITOR_1);
    let secret = scene.secret();
    scene.cheat(AUDITOR_1, &Body::Release(secret), Vec::new());
    assert_blames(scene.verdict(), AUDITOR_1, 7, Fault::ReleasedKey);
    scene.assert_stops_and_blames(AUDITOR_1, 7, Fault::ReleasedKey);
}

#[test]
fn rule_8_catches_any_other_result() {
    type Edit = fn(&mut Vec<u8>);
    let cheats: [(Edit, u64); 5] = [
        (|file| file[0] ^= 1, 0),
        (|file| file.truncate(12), 1),
        (|file| file.extend([0; 3]), 0),
        (|file| file.rotate_left(3), 0),
        (|_| (), 1),
    ];
    for (edit, rejected) in cheats {
        let mut scene = Scene::before(RecordType::Result, ADMINISTRATOR);
        let (_, mut file) = scene.act(RecordType::Result, ADMINISTRATOR, None).unwrap();
        edit(&mut file);
        let decrypted = Decrypted { messages: Listing::of(&file, 3), rejected };
        scene.cheat(ADMINISTRATOR, &Body::Result(decrypted, Vec::new()), file);
        assert_blames(scene.verdict(), ADMINISTRATOR, 8, Fault::Result);
    }
}

#[test]
fn a_voter_traces_a_ballot_and_proves_its_loss() {
    let mut scene = Scene::before(List, SERVER_2);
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
    let verdict =
        |complaint| Audit::new().complaint(complaint).verify(scene.board.store()).unwrap();
    let sent = Complaint::from_bytes(&complaint.to_bytes()).unwrap();
    assert_blames(verdict(sent), SERVER_2, 6, Fault::BallotLost);

    assert_eq!(format!("{complaint:?}"), "Complaint { layer: 4, .. }");
    let junk = Complaint { kem_message: [0; 32], ..complaint.clone() };
    let evidence = Evidence { complaints: vec![junk, complaint.clone()], ..Evidence::default() };
    let refusal = scene.auditors[0].release(scene.board.store(), &evidence);
    assert!(matches!(refusal, Err(Error::Blame(blame)) if blame.fault == Fault::BallotLost));
    let unshown = scene.auditors[0].release(scene.board.store(), &Evidence::default());
    assert!(matches!(unshown, Err(Error::Halted(_))));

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
