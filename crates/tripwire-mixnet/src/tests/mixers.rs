//! Rules 2 to 8: properly signed cheats that an honest board stores.

use lattice_wire::merkle::leaf_hash;

use super::scene::*;
use crate::RecordType::{Gate, Keys, List, Open, Release, Roll, Wires};
use crate::audit::Fault;
use crate::board::record::{Body, Count, Decrypted, Opening, Tally};
use crate::onion::{Listing, StepOutcome};
use crate::ranked::{BallotStyle, Contest};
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
    for terms in both_versions() {
        for (kind, author) in
            [(Wires, AUDITOR_1), (List, AUDITOR_1), (List, SERVER_2), (Open, AUDITOR_2)]
        {
            let mut scene = Scene::new(terms.clone(), PARTIES, 1).until(kind, author);
            let (honest, file) = scene.act(kind, author, None).unwrap();
            let elsewhere = *scene.board.log.posts[1].id.as_bytes();
            let body = honest.decode_body().unwrap();
            let record = scene.forge(author, &body, |header| header.parent = elsewhere);
            scene.post(&(record, file)).unwrap();
            scene.assert_stops_and_blames(author, 2, Fault::WrongParent);
        }
    }
}

#[test]
fn rule_2_catches_a_roll_out_of_order_or_with_a_repeat() {
    for terms in both_versions() {
        for keys in [[[2; 32], [1; 32]], [[1; 32], [1; 32]]] {
            let mut scene = Scene::new(terms.clone(), PARTIES, 1).until(Roll, Party::AUTHORITY);
            let file = keys.concat();
            scene.cheat(Party::AUTHORITY, &Body::Roll(Listing::of(&file, 32)), file);
            scene.assert_stops_and_blames(Party::AUTHORITY, 2, Fault::Order);
        }
    }
}

#[test]
fn rule_2_catches_wires_of_the_wrong_number_or_size() {
    for terms in both_versions() {
        for (count, extra, fault) in
            [(2, 0, Fault::WireCount), (4, 0, Fault::WireCount), (3, 1, Fault::ItemSize)]
        {
            let mut scene = Scene::new(terms.clone(), PARTIES, 1).until(Wires, AUDITOR_2);
            let length = scene.board.log.shape().item_len(0) + extra;
            let file = vec![0; count * length];
            scene.cheat(AUDITOR_2, &Body::Wires(Listing::of(&file, length)), file);
            assert_fails!(scene.act(RecordType::Close, scene.closer(), None), Blame(_));
            assert_blames(scene.verdict(), AUDITOR_2, 2, fault);
        }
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
    let all_terms = [terms(), revoting_terms(), current_terms()];
    for (mixer, terms) in [AUDITOR_1, SERVER_2]
        .into_iter()
        .flat_map(|it| all_terms.iter().map(move |terms| (it, terms)))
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
    for terms in [revoting_terms(), current_terms()] {
        let mut scene = Scene::new(terms.clone(), PARTIES, 1).until(Gate, AUDITOR_2);
        let (secret, ballots) = (scene.secret(), scene.board.log.last_ballots_root());
        scene.cheat(AUDITOR_2, &Body::Gate { secret, ballots }, Vec::new());
        scene.assert_stops_and_blames(AUDITOR_2, 3, Fault::OpenedKey);
        // A list that was made from the true secret is not blamed for the false one.
        scene.cheat_list(AUDITOR_1, vec![vec![0; scene.board.log.shape().item_len(1)]], 10);
        assert_blames(scene.verdict(), AUDITOR_2, 3, Fault::OpenedKey);

        let mut scene = Scene::new(terms, PARTIES, 1).until(Open, AUDITOR_1);
        let opening =
            Opening { explicit: scene.secret(), wires: scene.auditors[0].secrets.wires.clone() };
        scene.cheat(AUDITOR_1, &Body::Open(opening), Vec::new());
        scene.assert_stops_and_blames(AUDITOR_1, 3, Fault::OpenedKey);
    }
}

#[test]
fn rule_2_catches_a_gate_with_another_root() {
    for auditor in [AUDITOR_1, AUDITOR_2] {
        let mut scene = Scene::new(current_terms(), PARTIES, 1).until(Gate, auditor);
        let secret = scene.auditors[auditor.index as usize].secrets.gate.clone();
        scene.cheat(auditor, &Body::Gate { secret, ballots: Some([1; 32]) }, Vec::new());
        scene.assert_stops_and_blames(auditor, 2, Fault::GateRoot);
    }
}

#[test]
fn rule_2_bounds_the_first_list_at_once_and_balances_it_without_any_open() {
    let start = || {
        let mut scene = Scene::new(current_terms(), PARTIES, 1).until(RecordType::Close, AUDITOR_1);
        scene.cast_onion(0, &vec![0; scene.board.log.shape().ballot_len()]).unwrap();
        scene.until(List, AUDITOR_1)
    };
    // Only the six wires pass the gate, but until it is opened the ballot might have.
    for (rejected, is_in_bounds) in [(1, true), (2, false)] {
        let mut scene = start();
        let items = scene.honest_list(AUDITOR_1);
        scene.cheat_list(AUDITOR_1, items, rejected);
        assert_eq!(scene.act(List, AUDITOR_2, None).is_ok(), is_in_bounds);
        assert_blames(scene.verdict(), AUDITOR_1, 2, Fault::Balance);
    }
    let mut scene = start();
    let items = scene.honest_list(AUDITOR_1).split_off(1);
    scene.cheat_list(AUDITOR_1, items, 0);
    assert_fails!(scene.act(List, AUDITOR_2, None), Blame(_));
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
    for terms in both_versions() {
        for depth in [5, 2] {
            let mut scene = Scene::new(terms.clone(), PARTIES, 1).until(Wires, AUDITOR_2);
            let (_, mut file) = scene.act(Wires, AUDITOR_2, None).unwrap();
            let junk = vec![1; scene.board.log.shape().item_len(2)];
            let wire = scene.wrap(1..=depth, if depth == 5 { b"aye" } else { &junk });
            file[2 * wire.len()..].copy_from_slice(&wire);
            scene.cheat(AUDITOR_2, &Body::Wires(Listing::of(&file, wire.len())), file);
            scene.assert_stops_and_blames(AUDITOR_2, 4, Fault::Wires);
        }
    }
}

#[test]
fn rule_5_catches_any_change_to_an_explicit_step() {
    for terms in both_versions() {
        for (auditor, layer) in [(AUDITOR_1, 2), (AUDITOR_2, 3)] {
            let mut scene = Scene::new(terms.clone(), PARTIES, 1).until(List, auditor);
            let mut items = scene.honest_list(auditor);
            items[0] = scene.wrap(layer..=5, b"nay");
            scene.cheat_list(auditor, items, 0);
            scene.assert_stops_and_blames(auditor, 5, Fault::ExplicitStep);
        }

        let mut scene =
            Scene::new(terms.clone(), PARTIES, 1).until(RecordType::Close, ADMINISTRATOR);
        scene.cast_item(0, &vec![0; scene.board.log.shape().item_len(0)]).unwrap();
        scene = scene.until(List, AUDITOR_1);
        let (honest, file) = scene.act(List, AUDITOR_1, None).unwrap();
        let Ok(Body::List(outcome)) = honest.decode_body() else { panic!() };
        scene.cheat(
            AUDITOR_1,
            &Body::List(StepOutcome { rejected: 0, duplicates: 1, ..outcome }),
            file,
        );
        scene.assert_stops_and_blames(AUDITOR_1, 5, Fault::ExplicitStep);
    }
}

#[test]
fn rule_6_blames_the_server_that_lost_a_wire_and_nobody_releases() {
    for terms in both_versions() {
        for (server, auditor) in [(SERVER_1, AUDITOR_2), (SERVER_2, AUDITOR_1)] {
            let mut scene = Scene::new(terms.clone(), PARTIES, 1).until(List, server);
            drop_wire(&mut scene, server, auditor);
            scene.assert_stops_and_blames(server, 6, Fault::WireLost);
            assert!(scene.board.log.sole(Release).is_none());
            let Verdict::Blame(blame) = scene.verdict() else { panic!() };
            assert!(blame.evidence.contains(&format!("wire 2 of {auditor}")), "{blame}");
            assert!(blame.records.contains(&scene.board.log.post(List, server).unwrap().id));
        }
    }
}

#[test]
fn neither_a_silent_auditor_nor_an_abort_shields_a_server() {
    for mut scene in Scene::each_before(List, SERVER_2) {
        drop_wire(&mut scene, SERVER_2, AUDITOR_2);
        let abort = scene.abort(SERVER_2);
        scene.board.post(&abort, 0).unwrap();
        assert!(matches!(scene.verdict(), Verdict::Incomplete(_)));
        let open = scene.act(Open, AUDITOR_2, None).unwrap();
        scene.post(&open).unwrap();
        assert_blames(scene.verdict(), SERVER_2, 6, Fault::WireLost);
    }
}

#[test]
fn a_cheating_auditor_who_never_opens_gets_no_server_blamed() {
    for mut scene in Scene::each_before(List, AUDITOR_2) {
        drop_wire(&mut scene, AUDITOR_2, AUDITOR_1);
        scene = scene.until(Open, AUDITOR_2);
        let Verdict::Incomplete(waiting) = scene.verdict() else { panic!() };
        assert_eq!(waiting.to_string(), "waiting for auditor 2 to post `open`");
        scene.assert_stops_and_blames(AUDITOR_2, 5, Fault::ExplicitStep);
    }
}

#[test]
fn rule_7_catches_a_false_repetition_secret() {
    for mut scene in Scene::each_before(Release, AUDITOR_1) {
        let secret = scene.secret();
        scene.cheat(AUDITOR_1, &Body::Release(secret), Vec::new());
        assert_blames(scene.verdict(), AUDITOR_1, 7, Fault::ReleasedKey);
        scene.assert_stops_and_blames(AUDITOR_1, 7, Fault::ReleasedKey);
    }
}

#[test]
fn rule_8_catches_any_other_result() {
    for terms in both_versions() {
        type Edit = fn(&mut Vec<u8>);
        let cheats: [(Edit, u64); 5] = [
            (|file| file[0] ^= 1, 0),
            (|file| file.truncate(12), 1),
            (|file| file.extend([0; 3]), 0),
            (|file| file.rotate_left(3), 0),
            (|_| (), 1),
        ];
        for (edit, rejected) in cheats {
            let mut scene =
                Scene::new(terms.clone(), PARTIES, 1).until(RecordType::Result, ADMINISTRATOR);
            let author = scene.closer();
            let (honest, mut file) = scene.act(RecordType::Result, author, None).unwrap();
            let Ok(Body::Result(_, count)) = honest.decode_body() else { panic!() };
            edit(&mut file);
            let decrypted = Decrypted { messages: Listing::of(&file, 3), rejected };
            scene.cheat(author, &Body::Result(decrypted, count), file);
            assert_blames(scene.verdict(), author, 8, Fault::Result);

            let mut messages = Vec::new();
            let verdict =
                Audit::new().open_ballots(scene.board.store(), |it| messages.push(it.to_vec()));
            assert_blames(verdict.unwrap(), author, 8, Fault::Result);
            messages.sort();
            assert_eq!(messages, (0..5).map(Scene::message).collect::<Vec<_>>());
        }
    }
}

#[test]
fn rule_8_catches_any_other_count_and_no_auditor_cosigns_it() {
    type Edit = fn(&mut Count);
    // Each with whether some count could give it, so that `status` passes it on.
    let edits: [(Edit, bool); 14] = [
        (|it| it.tallies[0].totals.reverse(), true),
        (|it| it.tallies[0].winners = vec![1], true),
        (|it| it.tallies[0].lead = Some(0), true),
        (|it| it.amended = 1, true),
        (|it| it.amended = u64::MAX, false),
        (|it| it.tallies[0].lead = Some(1000), false),
        (|it| it.tallies[0].totals[1] = u64::MAX, false),
        (|it| it.tallies[0].totals.push(0), false),
        (|it| it.tallies[0].totals.truncate(1), false),
        (|it| it.tallies[0].winners = vec![2], false),
        (|it| it.tallies[0].winners = vec![0, 1], false),
        (|it| it.tallies[0].winners = vec![0, 0], false),
        (|it| it.tallies.push(it.tallies[0].clone()), false),
        (|it| it.tallies.clear(), false),
    ];
    let style = BallotStyle::new(vec![Contest::new("Chair", ["Ada", "Bo"])]);
    let terms = Terms { suite: Suite::MlKem768, ..Terms::ranked(style.clone(), 3) };
    for (edit, is_possible) in edits {
        let mut scene = Scene::new(terms.clone(), PARTIES, 1).until(RecordType::Close, AUDITOR_1);
        let message = style.encode(&[1, 2], terms.message_len).unwrap();
        scene.board.post(&scene.ballot(&scene.election(), 0, 0, &message), 0).unwrap();
        scene = scene.until(RecordType::Result, AUDITOR_1);
        let (honest, file) = scene.act(RecordType::Result, AUDITOR_1, None).unwrap();
        let Ok(Body::Result(decrypted, Some(mut count))) = honest.decode_body() else { panic!() };
        let Tally { totals, winners, .. } = &count.tallies[0];
        assert_eq!((&totals[..], &winners[..], count.amended), (&[1, 0][..], &[0][..], 0));
        edit(&mut count);
        scene.cheat(AUDITOR_1, &Body::Result(decrypted, Some(count)), file);
        assert_blames(scene.verdict(), AUDITOR_1, 8, Fault::Result);
        let posted = Audit::new().status(scene.board.store()).unwrap().result;
        assert_eq!(posted.map(|it| it.cosigners), is_possible.then(Vec::new));
        assert_fails!(
            scene.auditors[1].cosign(scene.board.store(), Milestone::Result, 0),
            Blame(_)
        );
    }
}
