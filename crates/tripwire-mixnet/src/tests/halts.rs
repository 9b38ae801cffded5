//! An official that knows of an abort stays halted, and of a fork suspended,
//! whatever the board shows it next.

use super::restarts::{Disk, on_disk, restart_mixers};
use super::scene::*;
use crate::RecordType::{List, Open, Release, Start};
use crate::archive::{FileName, Memory};
use crate::audit::Fault;
use crate::board::record::{Body, SigningKey, TreeHead};
use crate::roles::Auditor;
use crate::*;

fn before_release() -> (Scene, Disk) {
    let (scene, disk) = on_disk(terms());
    (scene.until(Release, AUDITOR_1), disk)
}

#[track_caller]
fn assert_halted(scene: &mut Scene, disk: &Disk) {
    restart_mixers(scene, disk);
    for kind in [List, Release] {
        assert!(matches!(scene.act(kind, AUDITOR_1, None), Err(Error::Halted(_))));
    }
    let line = scene.auditors[0].cosign(scene.board.store(), Milestone::Close, 0);
    assert!(matches!(line, Err(Error::Halted(_))));
    scene.act(Open, AUDITOR_1, None).unwrap();
}

/// The board's checkpoint, with another root and so many more records.
fn other_head(scene: &Scene, more: u64, time: u64) -> Checkpoint {
    let head = scene.board.log.head().unwrap();
    let statement = TreeHead { size: head.size + more, root: [1; 32], ..head };
    Checkpoint::sign(statement, &scene.board.key, time)
}

#[test]
fn an_own_abort_halts_although_the_board_hides_it_or_none_is_signed() {
    for readable in [true, false] {
        let (mut scene, disk) = before_release();
        let copy = if readable { scene.board.store().clone() } else { Memory::new() };
        assert_eq!(scene.official(AUDITOR_1).abort(&copy, "voters shut out").is_ok(), readable);
        assert_halted(&mut scene, &disk);
    }
}

#[test]
fn an_abort_halts_although_the_log_that_showed_it_is_damaged() {
    let (mut scene, disk) = before_release();
    let abort = scene.abort(SERVER_1);
    let mut copy = scene.forced(&[(abort, Vec::new())]);
    put(&mut copy, FileName::Head, b"");
    assert!(matches!(scene.act(Release, AUDITOR_1, Some(&copy)), Err(Error::Damaged(_))));
    assert_halted(&mut scene, &disk);
}

#[test]
fn a_proven_fork_or_truncation_suspends() {
    for (more, fault) in [(0, Fault::Fork), (1, Fault::Truncation)] {
        let (mut scene, disk) = before_release();
        let mut proof = other_head(&scene, more, 1);
        // Neither a junk line nor a checkpoint from beyond this copy hides the proof.
        proof.cosignatures.push(proof.board.clone());
        let evidence = shown([other_head(&scene, 1, u64::MAX), proof]);
        let refusal = scene.auditors[0].release(scene.board.store(), &evidence);
        assert!(matches!(refusal, Err(Error::Blame(blame)) if blame.fault == fault));
        restart_mixers(&mut scene, &disk);
        for kind in [List, Open, Release] {
            assert_fails!(scene.act(kind, AUDITOR_1, None), Suspended(_));
        }
        assert_fails!(
            scene.auditors[0].cosign(scene.board.store(), Milestone::Close, 0),
            Suspended(_)
        );
    }
}

#[test]
fn a_checkpoint_from_a_stranger_neither_stops_a_release_nor_masks_a_blame() {
    let mut scene = Scene::before(Release, AUDITOR_1);
    let stranger = SigningKey::from_secret(&scene.secret());
    let junk = Checkpoint::sign(other_head(&scene, 0, 0).statement, &stranger, 0);
    let evidence = shown([scene.board.checkpoint().unwrap().clone(), junk.clone()]);
    scene.auditors[0].release(scene.board.store(), &evidence).unwrap();
    assert_eq!(evidence.ignored_checkpoints(&scene.manifest), [1]);

    let secret = scene.secret();
    scene.cheat(AUDITOR_1, &Body::Release(secret), Vec::new());
    let audit = Audit::new().checkpoint(junk).checkpoint(other_head(&scene, 1, u64::MAX));
    assert_blames(audit.verify(scene.board.store()).unwrap(), AUDITOR_1, 7, Fault::ReleasedKey);
}

#[test]
fn a_file_ledger_keeps_the_latest_checkpoint_and_the_suspension() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ledger");
    drop(FileLedger::create(&path).unwrap());
    let mut scene = Scene::before(Open, AUDITOR_2);
    let (secrets, id) = (scene.auditors[0].secrets.clone(), scene.manifest.id());
    let restarted = || Auditor::new(secrets.clone(), id, FileLedger::open(&path).unwrap()).unwrap();
    let (mut old, old_head) = (scene.board.store().clone(), scene.board.log.head().unwrap());
    scene.advance().unwrap();
    restarted().open(scene.board.store()).unwrap();
    assert!(matches!(restarted().open(&old), Err(Error::Damaged(_))));
    restarted().release(scene.board.store(), &shown([])).unwrap();

    let later = Checkpoint::sign(old_head, &scene.board.key, scene.now + 1);
    put(&mut old, FileName::Head, later.to_string().as_bytes());
    let refusal = restarted().open(&old);
    assert!(matches!(refusal, Err(Error::Blame(blame)) if blame.fault == Fault::Truncation));
    let log = scene.board.store();
    restarted().release(log, &shown([])).unwrap();
    assert_fails!(restarted().release(log, &shown([other_head(&scene, 0, 0)])), Blame(_));
    assert_fails!(restarted().release(log, &shown([])), Suspended(_));
}

#[test]
fn a_halt_that_the_first_release_recorded_for_a_cheat_stands() {
    let (mut scene, disk) = before_release();
    scene.official(AUDITOR_1).halt(&HaltCause::SawCheat("a fork".to_owned())).unwrap();
    assert_halted(&mut scene, &disk);
}

#[test]
fn an_abort_that_the_start_overtook_can_be_signed_again() {
    let mut scene = Scene::before(Start, ADMINISTRATOR);
    let early = scene.servers[0].abort(scene.board.store(), "a fire").unwrap();
    scene.advance().unwrap();
    assert!(matches!(scene.board.post(&early, 0), Err(Error::Refused(Fault::Context))));
    let again = scene.servers[0].abort(scene.board.store(), "a fire").unwrap();
    scene.board.post(&again, 0).unwrap();
}
