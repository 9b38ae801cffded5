//! `backup`, `restore` and `check-key`

use super::hall::*;

const LOCKED: &str = "--passphrase-file phrase";

#[test]
fn backups_from_just_after_init_finish_the_election() {
    let hall = Hall::small();
    for state in hall.officials() {
        hall.run(&format!("backup --state {state} --out {state}.backup {LOCKED}"), 0);
    }
    let mixers = hall.open_vote();
    hall.run(&format!("backup --state auditor-1 --out later.backup {LOCKED}"), 0);
    hall.vote_all();
    drop(mixers);
    hall.run(&format!("check-key $BOARD --state later.backup {LOCKED}"), 0);
    for state in hall.officials() {
        hall.run(&format!("check-key $BOARD --state {state}.backup {LOCKED}"), 0);
        let restore = format!("restore {state}.backup --state {state} {LOCKED}");
        hall.refuses(&restore, 2, "not empty");
        std::fs::remove_dir_all(hall.path(&state)).unwrap();
        hall.run(&restore, 0);
        assert_eq!((hall.mode(&state), hall.mode(&format!("{state}/keyring"))), (0o700, 0o600));
    }
    hall.set_clocks(VOTING);
    let running: Vec<_> = hall.officials().iter().map(|state| hall.attend(state, "")).collect();
    running.into_iter().for_each(|official| drop(official.ends_with(0)));
    assert_eq!(tally(&hall.ballots("accept")), TALLY);
    hall.refuses(&format!("check-key $BOARD --state later.backup {LOCKED}"), 1, "does not know");
}

#[test]
fn a_backup_is_always_encrypted_and_replaces_only_its_own() {
    let dir = crate::harness::Scratch::with_template("mix {}").with("phrase", "correct horse");
    dir.write("wrong", "battery staple");
    dir.run("init server --state plain", 0);
    let made = dir.json(&format!("init auditor --state locked {LOCKED}"), 0);
    dir.refuses("backup --state plain --out file", 2, "a passphrase is needed");
    dir.refuses("backup --state locked --out file --passphrase-file wrong", 2, "passphrase");
    dir.refuses(&format!("backup --state plain --out plain/file {LOCKED}"), 2, "outside it");
    for _ in 0..2 {
        dir.run(&format!("backup --state locked --out file {LOCKED}"), 0);
    }
    assert_eq!(dir.mode("file"), 0o600);
    for out in ["file", "phrase"] {
        dir.refuses(&format!("backup --state plain --out {out} {LOCKED}"), 2, "never overwritten");
    }
    dir.refuses("restore file --state new --passphrase-file wrong", 2, "passphrase");
    dir.refuses(&format!("restore locked/keyring --state new {LOCKED}"), 2, "mix keyring");
    let mut bytes = dir.read("file");
    bytes[200] ^= 1;
    dir.write("flipped", bytes);
    dir.refuses(&format!("restore flipped --state new {LOCKED}"), 2, "damaged");
    assert!(!dir.exists("new"));
    let restored = dir.json(&format!("restore file --state new {LOCKED}"), 0);
    assert_eq!(restored["fingerprint"], made["fingerprint"]);
    assert_eq!(dir.read("new/key.pub"), dir.read("locked/key.pub"));
    dir.refuses("init auditor --state new", 2, "a passphrase is needed");
}

#[test]
fn attend_reads_a_passphrase_once() {
    let hall = Hall::small();
    std::fs::remove_dir_all(hall.path("admin")).unwrap();
    hall.run(&format!("init administrator --state admin {LOCKED}"), 0);
    let _others: Vec<_> = hall.officials()[1..].iter().map(|it| hall.attend(it, "")).collect();
    let attend = "attend $BOARD election.toml --state admin --passphrase-file -";
    assert!(hall.run_with_input(attend, &hall.read("phrase"), 0).stdout.contains("The `start`"));
}
