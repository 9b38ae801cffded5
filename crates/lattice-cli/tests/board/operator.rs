//! Starting, exporting, and the mistakes that go with them.

use std::fs;

use tripwire_mixnet::{Message, VerifyingKey};

use super::election::open_vote;
use crate::harness::*;

#[test]
fn a_board_needs_only_a_directory_and_keeps_its_key() {
    let dir = Scratch::new();
    let mut board = dir.serve("board");
    let public = || VerifyingKey::from_bytes(&dir.read("board/board.pub"));
    let key = public().unwrap();
    assert_eq!(board.remote.board_key().unwrap(), key);
    assert_eq!(board.greeting["fingerprint"], hex::encode(key.digest()));
    #[cfg(unix)]
    assert_eq!(dir.mode("board/board.key"), 0o600);

    assert_says(&dir.run(&format!("{SERVE} board"), 2).stderr, "board: in use by another process");
    let address = board.remote.url().trim_start_matches("http://");
    assert_says(
        &dir.run(&format!("board serve --dir other --listen {address}"), 3).stderr,
        address,
    );
    assert_says(&dir.run("board serve --dir other --listen 8750", 2).stderr, "--listen 8750: ");
    assert_says(&dir.run(&format!("{SERVE} other --administrator 12"), 2).stderr, "64 hex digits");
    assert!(!dir.exists("other"));
    assert_eq!(board.kill().stderr, "");

    dir.remove("board/board.pub");
    assert_eq!(dir.serve("board").remote.board_key().unwrap(), key);
    assert_eq!(public().unwrap(), key);

    // A log whose key is lost does not get a new one.
    dir.remove("board/board.key");
    assert_says(&dir.run(&format!("{SERVE} board"), 2).stderr, "holds no board.key");
}

#[test]
fn a_stopped_board_is_exported_and_an_old_copy_of_it_is_caught() {
    let dir = Scratch::new();
    let export = |from: &str, status| {
        let output = dir.run(&format!("board export --dir {from} --out out"), status);
        output.stdout + &output.stderr
    };
    assert!(export("board", 2).contains("board.key: no such file"));
    drop(dir.serve("board"));
    assert!(export("board", 4).contains("waiting for the administrator to post `manifest`"));

    let board = dir.serve("board");
    let (election, ballots) = open_vote(&dir, &board.remote, 2);
    assert!(export("board", 2).contains("stop the board first"));
    drop(board);
    assert_eq!(export("board", 0), "Exported 6 records to out\n");
    fs::create_dir_all(dir.path("backup/files")).unwrap();
    for name in ["board.key", "board.sqlite"] {
        fs::copy(dir.path("board").join(name), dir.path("backup").join(name)).unwrap();
    }
    fs::copy(dir.path("out/roll"), dir.path("backup/files/roll")).unwrap();

    dir.serve("board").remote.post(&ballots[0]).unwrap();
    assert_eq!(export("board", 0), "Exported 7 records to out\n");
    let verify = format!("mix verify out --fingerprint {}", election.fingerprint());
    assert!(dir.prints(&verify, 4).contains("auditor 1"));
    assert!(export("backup", 3).contains("an older checkpoint of 6 records"));

    fs::remove_dir_all(dir.path("board")).unwrap();
    fs::rename(dir.path("backup"), dir.path("board")).unwrap();
    dir.serve("board").remote.post(&ballots[1]).unwrap();
    assert!(export("board", 1).contains("the board broke rule 1: two signed checkpoints"));
}

#[test]
fn an_empty_board_is_served_off_loopback_only_for_an_administrator() {
    let dir = Scratch::new();
    let open_to_all = || dir.run("board serve --dir board --listen 0.0.0.0:0", 2).stderr;
    assert!(open_to_all().contains("add --administrator") && !dir.exists("board"));
    drop(dir.serve("board"));
    assert!(open_to_all().contains("serve it with --administrator"));
}
