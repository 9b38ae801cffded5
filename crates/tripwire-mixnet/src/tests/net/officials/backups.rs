//! Backups, and the test of one.

use super::*;
use crate::net::Backup;

const PASSPHRASE: &str = "correct horse";

#[track_caller]
fn assert_lacks(checked: Result<Party, Error>, step: &str) {
    assert!(matches!(&checked, Err(Error::Damaged(it)) if it.reason.contains(step)), "{checked:?}");
}

#[test]
fn a_backup_from_before_the_manifest_serves_until_its_owner_acts_on_the_close() {
    let panel = Panel::new(1);
    let backups = ["auditor-1", "server-1"].map(|it| Backup::of(&panel.path(it), None).unwrap());
    let (panel, [auditor, server]) = (panel.voted(), backups);
    let check = |it: &Backup| it.check(&panel.served.location(), &Progress::default());
    assert_eq!((check(&auditor).unwrap(), check(&server).unwrap()), (AUDITOR_1, SERVER_1));
    panel.take("auditor-1", Step::Close).and(panel.take("auditor-1", Step::Cosign)).unwrap();
    assert_lacks(check(&auditor), "the close");
    panel.take("auditor-1", Step::Mix).unwrap();
    assert_lacks(check(&auditor), "the `gate`");
    let in_use = panel.open("auditor-1");
    assert_eq!(check(&Backup::of(&panel.path("auditor-1"), None).unwrap()).unwrap(), AUDITOR_1);
    drop(in_use);

    fs::remove_file(panel.path("server-1/ledger")).unwrap();
    assert_misuse!(panel.take("server-1", Step::Mix), NoLedger(_));
    assert_misuse!(Backup::of(&panel.path("server-1"), None), NoLedger(_));
    fs::remove_dir_all(panel.path("server-1")).unwrap();
    server.restore(&panel.path("server-1"), PASSPHRASE).unwrap();
    panel.join("server-1", &panel.terms).unwrap();
    panel.assert_accepted();
}

#[test]
fn a_damaged_ledger_does_not_replace_a_sound_backup() {
    let (panel, (file, _parent)) = (Panel::new(1).voting(), scratch());
    let write = || Backup::of(&panel.path("server-1"), None)?.write(&file, PASSPHRASE);
    write().unwrap();
    let sound = fs::read(&file).unwrap();
    flip(&panel.path("server-1/ledger"), 200);
    assert_fails!(write(), Damaged(_));
    assert!(fs::read(&file).unwrap() == sound);
}

#[test]
fn a_stored_backup_opens_and_none_can_name_another_file() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/backup-v1.bin");
    let (backup, (state, _parent)) = (Backup::open(&golden, Some(PASSPHRASE)).unwrap(), scratch());
    backup.restore(&state, PASSPHRASE).unwrap();
    let official = OfficialDir::open(&state, None).unwrap();
    assert_eq!(official.party().unwrap(), SERVER_1);
    assert!(Backup::of(&state, None).unwrap().to_bytes() == backup.to_bytes());

    let bytes = backup.to_bytes();
    let at = bytes.windows(16).position(|it| it == b"receipt-keys.txt").unwrap();
    let mut escaping = bytes.clone();
    escaping[at..][..16].copy_from_slice(b"receipt-/../../x");
    assert!(Backup::from_bytes(&escaping).is_err());
}
