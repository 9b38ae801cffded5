//! What a party checks for itself: the manifest, the officials, the time and its own secrets.

use super::restarts::{Disk, on_disk, restart_mixers};
use super::scene::*;
use crate::RecordType::{Close, Gate, Keys, List, Open, Roll, Wires};
use crate::audit::Fault;
use crate::roles::{Auditor, Keyring, Office};
use crate::*;

/// Two elections of the same officials.
fn twins() -> [Scene; 2] {
    [terms(), revoting_terms()].map(|terms| Scene::new(terms, PARTIES, 1))
}

#[test]
fn no_official_acts_on_another_manifest() {
    let [mut ours, mut theirs] = twins();
    theirs.advance().unwrap();
    for (kind, party) in [(Roll, Party::AUTHORITY), (Keys, AUDITOR_1), (Keys, SERVER_1)] {
        let refusal = ours.act(kind, party, Some(theirs.board.store()));
        assert!(matches!(refusal, Err(Error::Damaged(_))));
    }
    assert_misuse!(ours.administrator.manifest(theirs.manifest), OtherManifest);
    ours.accepted();
}

#[test]
fn a_ledger_serves_one_manifest() {
    let (scene, disk) = on_disk(terms());
    scene.until(Wires, AUDITOR_1);
    let mut other = Scene::new(revoting_terms(), PARTIES, 1);
    restart_mixers(&mut other, &disk);
    assert!(matches!(other.play_on(), Err(Error::Pinned("manifest"))));
}

#[test]
fn a_board_takes_no_manifest_of_its_other_election() {
    let [mut ours, mut theirs] = twins();
    let replayed = theirs.act(RecordType::Manifest, ADMINISTRATOR, None).unwrap();
    assert!(matches!(ours.post(&replayed), Err(Error::Refused(Fault::Context))));
}

#[test]
fn an_official_without_its_ledger_signs_no_rival_to_its_posted_record() {
    let mut scene = Scene::before(Keys, SERVER_2);
    scene.server_secrets[0][1] = scene.secret();
    restart_mixers(&mut scene, &Disk::default());
    assert!(matches!(scene.act(Keys, SERVER_1, None), Err(Error::Pinned(_))));
}

#[test]
fn an_auditor_acts_on_no_close_that_is_early_by_its_own_clock() {
    for (terms, kind) in [(terms(), List), (revoting_terms(), Gate)] {
        let terms = Terms { closes_at: Some(3000), ..terms };
        let mut scene = Scene::new(terms, PARTIES, 1).until(Close, ADMINISTRATOR);
        scene.all_vote();
        let (close, _) = scene.act(Close, ADMINISTRATOR, None).unwrap();
        scene.board.post(&close, 3000).unwrap();
        let early = scene.auditors[0].cosign(scene.board.store(), Milestone::Close, 2999);
        assert_misuse!(early, ClosedEarly { now: 2999, closes: 3000 });
        let refusal = scene.act(kind, AUDITOR_1, None).unwrap_err();
        assert_eq!(refusal.to_string(), "waiting for auditor 1 to cosign `close`");
        scene.auditors[0].cosign(scene.board.store(), Milestone::Close, 3000).unwrap();
        scene.act(kind, AUDITOR_1, None).unwrap();
    }
}

#[test]
fn an_auditor_opens_no_wrong_wire_secret() {
    let mut scene = Scene::before(Open, AUDITOR_1);
    scene.auditors[0].secrets.wires = scene.secret();
    assert_misuse!(scene.act(Open, AUDITOR_1, None), WrongWires(AUDITOR_1));
}

#[test]
fn equal_secrets_are_refused() {
    let scene = Scene::new(terms(), PARTIES, 1);
    let (mut secrets, id) = (scene.auditors[0].secrets.clone(), scene.manifest.id());
    let mut same = Keyring::generate(Role::Server, &mut system_rng()).unwrap();
    same.secrets.fill(scene.server_secrets[0][0].clone());
    assert_misuse!(Office::new(&same, &scene.manifest, MemoryLedger::new()), EqualSecrets);
    secrets.wires = secrets.repetition.clone();
    assert!(Auditor::new(secrets, id, MemoryLedger::new()).is_err());
}

#[test]
fn nobody_signs_what_the_board_would_refuse() {
    let mut scene = Scene::before(Roll, Party::AUTHORITY);
    let (stranger, id) = (scene.secret(), scene.manifest.id());
    let mut usurper = roles::Administrator::new(&stranger, id, MemoryLedger::new());
    let log = scene.board.store();
    assert_misuse!(usurper.manifest(scene.manifest.clone()), NotInManifest);
    assert_misuse!(scene.servers[0].abort(log, &"a".repeat(1001)), LongReason { .. });
}
