//! An official's saved view: what it spares, and what it cannot hide.

use std::path::Path;

use super::scene::*;
use super::short::restart;
use super::watched::Watched;
use crate::RecordType::{Close, Gate, List, Release};
use crate::archive::{Directory, FileName};
use crate::audit::{Fault, View};
use crate::*;

#[test]
fn a_loaded_view_reads_no_ballot_again_and_saves_the_same_bytes() {
    for terms in [terms(), recovery_terms()] {
        let mut scene = Scene::new(terms, PARTIES, 1);
        scene.play_on().unwrap();
        let (saved, export) = (scene.official(AUDITOR_1).save_view(), scene.board.store());
        let (mut view, watched) = (View::of_manifest(scene.manifest.id()), Watched::new(export));
        assert!(view.load(&saved, &watched).unwrap());
        view.update(&watched, scene.board.log.fingerprint().ok()).unwrap();
        view.check_form().unwrap();
        view.check_mixing(&watched).unwrap();
        let ballots = 5 * view.log.shape().ballot_len();
        assert!(watched.log_bytes() < (bytes_of(export, FileName::Log).len() - ballots) as u64);
        assert_eq!((watched.touched(), view.log.ballots, view.log.turnout), (String::new(), 5, 5));
        assert!(view.save() == saved);
    }
}

#[test]
fn a_view_saved_during_the_vote_still_refuses_a_second_ballot() {
    let mut scene = Scene::new(current_terms(), PARTIES, 1).until(Close, AUDITOR_1);
    let election = scene.election();
    scene.all_vote();
    let export = scene.board.store().clone();
    restart(&mut scene, AUDITOR_1, &export);
    let forced = scene.forced(&[(scene.ballot(&election, 0, 0, b"two"), Vec::new())]);
    let Err(Error::Blame(blame)) = scene.official(AUDITOR_1).view.update(&forced, None) else {
        panic!()
    };
    assert_eq!((blame.party, blame.fault), (Party::BOARD, Fault::Sequence));
}

#[test]
fn rules_that_passed_on_a_part_of_the_mix_are_checked_again_on_the_rest() {
    let mut scene = Scene::new(current_terms(), PARTIES, 1).until(List, AUDITOR_2);
    let mut items = scene.honest_list(AUDITOR_2);
    items[0] = scene.wrap(3..=5, b"nay");
    scene.cheat_list(AUDITOR_2, items, 0);
    scene = scene.until(RecordType::Open, AUDITOR_2);
    let export = scene.board.store().clone();
    restart(&mut scene, AUDITOR_1, &export);
    scene.official(AUDITOR_1).view.check_mixing(&export).unwrap();
    restart(&mut scene, AUDITOR_1, &export);
    scene.advance().unwrap();
    assert_fails!(scene.act(Release, AUDITOR_1, None), Blame(_));
}

#[test]
fn a_ballot_that_changed_on_disk_is_found_when_it_is_read_again() {
    for kind in [List, Release] {
        let mut scene = Scene::new(current_terms(), PARTIES, 1).until(kind, AUDITOR_1);
        let mut export = scene.board.store().clone();
        restart(&mut scene, AUDITOR_1, &export);
        let within = scene.board.log.voters[2].offset as usize + 2000;
        export.get_mut(FileName::Log).unwrap()[within] ^= 1;
        assert_fails!(scene.act(kind, AUDITOR_1, Some(&export)), Damaged(_));
    }
}

#[test]
fn a_saved_view_that_does_not_fit_is_passed_over() {
    let scene = Scene::new(current_terms(), PARTIES, 1).until(Close, AUDITOR_1);
    let older = scene.board.store().clone();
    let mut scene = scene.until(Gate, AUDITOR_2);
    let (saved, id) = (scene.official(AUDITOR_1).save_view(), scene.manifest.id());
    let export = scene.board.store();
    let loads = |id, saved: &[u8], export| View::of_manifest(id).load(saved, export).unwrap();
    assert!(loads(id, &saved, export));

    let [mut record, mut roll] = [(); 2].map(|()| export.clone());
    record.get_mut(FileName::Log).unwrap()[200] ^= 1;
    roll.get_mut(FileName::Items(RecordType::Roll, Party::AUTHORITY)).unwrap()[0] ^= 1;
    assert!([&older, &record, &roll].into_iter().all(|export| !loads(id, &saved, export)));
    assert!(!loads(RecordId::from_bytes([1; 32]), &saved, export));
    assert!((0..saved.len()).step_by(7).all(|length| !loads(id, &saved[..length], export)));
    let leaf = scene.board.log.leaves[scene.board.log.voters[0].position as usize];
    let mut other = saved.clone();
    other[saved.windows(32).position(|bytes| bytes == leaf).unwrap()] ^= 1;
    assert!(!loads(id, &other, export));
    assert!(View::default().save().is_empty());
}

#[test]
fn the_golden_view_loads_and_is_made_again() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden");
    let export = Directory::open(folder.join("export-v1")).unwrap();
    let mut view = View::default();
    view.update(&export, None).unwrap();
    view.check_mixing(&export).unwrap();
    let golden = std::fs::read(folder.join("view-v1")).unwrap();
    assert!(view.save() == golden);

    let mut loaded = View::default();
    assert!(loaded.load(&golden, &export).unwrap());
    let verdict = Audit::new().conclude(loaded, &export, None).unwrap();
    assert_eq!(verdict.report().map(|report| (report.posted, report.valid)), Some((3, 2)));
}

#[test]
fn a_loaded_view_still_blames_a_roll_that_is_out_of_order() {
    let mut scene =
        Scene::new(current_terms(), PARTIES, 1).until(RecordType::Roll, Party::AUTHORITY);
    let roll = [[2; 32], [1; 32]].concat();
    scene.cheat(Party::AUTHORITY, &board::record::Body::Roll(onion::Listing::of(&roll, 32)), roll);
    for _ in 0..2 {
        assert_fails!(scene.act(RecordType::Keys, AUDITOR_1, None), Blame(it) if it.fault == Fault::Order);
        let export = scene.board.store().clone();
        restart(&mut scene, AUDITOR_1, &export);
    }
}
