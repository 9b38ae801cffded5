//! Officials that crash, and come back with only their secrets and their ledger.

use std::sync::{Arc, Mutex};

use lattice_store::Slot;

use super::scene::*;
use crate::RecordType::{Close, Gate, List, Open, Release};
use crate::archive::{FileName, Memory};
use crate::audit::Fault;
use crate::roles::{Auditor, Official};
use crate::*;

#[derive(Default)]
struct DiskState {
    ledger: MemoryLedger,
    /// Each write fails once before it is stored, and once more after.
    faulty: bool,
    failed_before: bool,
}

/// A ledger that outlives its official.
#[derive(Clone, Default)]
pub(super) struct Disk(Arc<Mutex<DiskState>>);

impl Ledger for Disk {
    fn load(&mut self, slot: &Slot) -> Result<Option<Vec<u8>>, lattice_store::Error> {
        self.0.lock().unwrap().ledger.load(slot)
    }

    fn compare_and_swap(
        &mut self,
        slot: &Slot,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, lattice_store::Error> {
        let disk = &mut *self.0.lock().unwrap();
        if !disk.faulty || disk.ledger.load(slot)?.is_some() {
            return disk.ledger.compare_and_swap(slot, old, new);
        }
        if std::mem::replace(&mut disk.failed_before, true) {
            disk.failed_before = false;
            disk.ledger.compare_and_swap(slot, old, new)?;
        }
        Err(std::io::Error::other("power cut").into())
    }
}

pub(super) fn restart_mixers(scene: &mut Scene, disk: &Disk) {
    let id = scene.manifest.id();
    for auditor in &mut scene.auditors {
        *auditor = Auditor::new(auditor.secrets.clone(), id, disk.clone()).unwrap();
    }
    for (server, [signing, _]) in scene.servers.iter_mut().zip(&scene.server_secrets) {
        *server = Official::new(Role::Server, signing, id, disk.clone());
    }
}

pub(super) fn on_disk(terms: Terms) -> (Scene, Disk) {
    let (mut scene, disk) = (Scene::new(terms, PARTIES, 1), Disk::default());
    restart_mixers(&mut scene, &disk);
    (scene, disk)
}

#[test]
fn a_crash_around_every_durable_write_changes_no_file() {
    let mut smooth = Scene::new(revoting_terms(), PARTIES, 1);
    smooth.play_on().unwrap();
    let (mut scene, disk) = on_disk(revoting_terms());
    disk.0.lock().unwrap().faulty = true;
    let mut crashes = 0;
    while let Err(error) = scene.cosign_latest().and_then(|()| scene.play_on()) {
        assert!(matches!(error, Error::Storage(_)), "{error}");
        restart_mixers(&mut scene, &disk);
        crashes += 1;
    }
    assert!(crashes > 60, "{crashes}");
    let files =
        smooth.board.store().entries().filter(|(entry, _)| matches!(entry, FileName::Items(..)));
    files.for_each(|(entry, bytes)| {
        assert!(bytes_of(scene.board.store(), entry) == bytes, "{entry}")
    });
}

#[track_caller]
fn assert_fork(refusal: Result<Bundle, Error>) {
    let error = refusal.unwrap_err();
    assert!(matches!(&error, Error::Blame(blame) if blame.fault == Fault::Fork), "{error}");
}

/// The same board, but with a list from which its author dropped the last item.
fn with_another_list(scene: &mut Scene, mixer: Party) -> Memory {
    let mut items = scene.honest_list(mixer);
    items.pop();
    let (body, file) = list_of(&items, 1);
    let record = scene.forge(mixer, &body, |_| ());
    scene.forced(&[(record, file)])
}

#[test]
fn a_restarted_mixer_repeats_its_list_and_refuses_a_second_parent() {
    for (before, mixer) in [(AUDITOR_1, AUDITOR_2), (SERVER_1, SERVER_2)] {
        let (scene, disk) = on_disk(terms());
        let mut scene = scene.until(List, before);
        let other = with_another_list(&mut scene, before);
        scene.advance().unwrap();
        let (record, file) = scene.act(List, mixer, None).unwrap();

        restart_mixers(&mut scene, &disk);
        let (again, same_file) = scene.act(List, mixer, None).unwrap();
        assert!(again.id() == record.id() && same_file == file);
        restart_mixers(&mut scene, &disk);
        assert_fork(scene.act(List, mixer, Some(&other)));
    }
}

#[test]
fn the_pin_is_durable_before_any_output_is_written() {
    let (scene, disk) = on_disk(terms());
    let mut scene = scene.until(List, SERVER_1);
    let other = with_another_list(&mut scene, SERVER_1);
    scene.advance().unwrap();
    let [_, mixing] = &scene.server_secrets[1];
    let full_disk = scene.servers[1].mix(mixing, scene.board.store(), &mut &mut [0; 10][..]);
    assert!(matches!(full_disk, Err(Error::Storage(_))));
    restart_mixers(&mut scene, &disk);
    assert_fork(scene.act(List, SERVER_2, Some(&other)));
}

#[test]
fn a_restarted_auditor_refuses_other_ballots_and_a_log_that_went_back() {
    for (terms, kind) in [(terms(), List), (revoting_terms(), Gate)] {
        let (scene, disk) = on_disk(terms);
        let mut scene = scene.until(Close, ADMINISTRATOR);
        let earlier = scene.board.store().clone();
        let lone = scene.ballot(&scene.election(), 0, 0, b"one");
        let close = scene.act(Close, ADMINISTRATOR, None).unwrap();
        let other = scene.forced(&[(lone, Vec::new()), close]);
        scene.advance().unwrap();
        scene.act(kind, AUDITOR_1, None).unwrap();
        restart_mixers(&mut scene, &disk);
        assert!(matches!(scene.act(kind, AUDITOR_1, Some(&earlier)), Err(Error::Damaged(_))));
        for shown in [&earlier, &other] {
            restart_mixers(&mut scene, &disk);
            assert!(scene.auditors[0].cosign(shown, Milestone::Close, 0).is_err());
            assert!(scene.act(kind, AUDITOR_1, Some(shown)).is_err());
        }
    }
}

#[test]
fn an_auditor_releases_only_on_the_list_that_it_opened_on() {
    let (scene, disk) = on_disk(terms());
    let mut scene = scene.until(List, SERVER_2);
    let other = with_another_list(&mut scene, SERVER_2);
    scene.act(Open, AUDITOR_1, Some(&other)).unwrap();
    restart_mixers(&mut scene, &Disk::default());
    scene = scene.until(Release, AUDITOR_1);
    restart_mixers(&mut scene, &disk);
    assert_fork(scene.act(Release, AUDITOR_1, None));
}

#[test]
fn an_official_signs_one_record_for_each_slot() {
    let mut scene = Scene::before(RecordType::Roll, Party::AUTHORITY);
    scene.act(RecordType::Roll, Party::AUTHORITY, None).unwrap();
    scene.credentials.pop();
    assert!(matches!(scene.act(RecordType::Roll, Party::AUTHORITY, None), Err(Error::Pinned(_))));
}

#[test]
fn an_official_acts_only_on_the_secrets_of_its_posted_keys() {
    let mut scene = Scene::new(revoting_terms(), PARTIES, 1);
    for (kind, party) in
        [(Gate, AUDITOR_1), (List, AUDITOR_1), (Open, AUDITOR_1), (Release, AUDITOR_1)]
    {
        scene = scene.until(kind, party);
        let (right, wrong) = (scene.auditors[0].secrets.clone(), scene.secret());
        let secrets = &mut scene.auditors[0].secrets;
        (secrets.gate, secrets.explicit, secrets.repetition) =
            (wrong.clone(), wrong.clone(), wrong);
        assert_misuse!(scene.act(kind, party, None), WrongKey(_));
        scene.auditors[0].secrets = right;
    }
    scene.accepted();
}

#[test]
fn a_mixer_signs_nothing_if_its_input_changed_after_the_log_was_checked() {
    let mut scene = Scene::new(terms(), PARTIES, 1);
    for (mixer, entry) in
        [(AUDITOR_1, FileName::Log), (AUDITOR_2, FileName::Items(List, AUDITOR_1))]
    {
        scene = scene.until(List, mixer);
        let auditor = &mut scene.auditors[mixer.index as usize];
        auditor.cosign(scene.board.store(), Milestone::Close, 0).unwrap();
        let (mut changed, mut list) = (scene.board.store().clone(), Vec::new());
        let bytes = changed.get_mut(entry).unwrap();
        *bytes.iter_mut().nth_back(6000).unwrap() ^= 1;
        assert!(matches!(auditor.mix(&changed, &mut list), Err(Error::Damaged(_))));
        assert!(list.is_empty());
    }
}

#[test]
fn an_official_notices_that_its_copy_of_the_log_has_shrunk() {
    let mut scene = Scene::before(Close, ADMINISTRATOR);
    scene.act(Close, ADMINISTRATOR, None).unwrap();
    let mut cut = scene.board.store().clone();
    cut.get_mut(FileName::Log).unwrap().pop();
    assert!(matches!(scene.act(Close, ADMINISTRATOR, Some(&cut)), Err(Error::Damaged(_))));
    scene.accepted();
}
