//! Starting, exporting, and the mistakes that go with them.

use std::fs;

use tripwire_mixnet::{Message, VerifyingKey};

use crate::site::Site;

const SERVE: &str = "board serve --listen 127.0.0.1:0 --dir";

#[test]
fn a_board_needs_only_a_directory_and_keeps_its_key() {
    let site = Site::new();
    let board = site.serve();
    let public = || VerifyingKey::from_bytes(&fs::read(site.path("board/board.pub")).unwrap());
    let key = public().unwrap();
    assert_eq!(board.remote.board_key().unwrap(), key);
    assert_eq!(board.greeting["fingerprint"], hex::encode(key.digest()));
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(fs::metadata(site.path("board/board.key")).unwrap().mode() & 0o777, 0o600);
    }

    assert!(site.run(&format!("{SERVE} board"), 2).contains("board: in use by another process"));
    let address = board.remote.url().trim_start_matches("http://");
    assert!(site.run(&format!("board serve --dir other --listen {address}"), 3).contains(address));
    assert!(site.run("board serve --dir other --listen 8750", 2).contains("--listen 8750: "));
    assert!(site.run(&format!("{SERVE} other --administrator 12"), 2).contains("64 hex digits"));
    assert!(!site.path("other").exists());
    assert_eq!(board.kill(), "");

    fs::remove_file(site.path("board/board.pub")).unwrap();
    assert_eq!(site.serve().remote.board_key().unwrap(), key);
    assert_eq!(public().unwrap(), key);

    // A log whose key is lost does not get a new one.
    fs::remove_file(site.path("board/board.key")).unwrap();
    assert!(site.run(&format!("{SERVE} board"), 2).contains("holds no board.key"));
}

#[test]
fn a_stopped_board_is_exported_and_an_old_copy_of_it_is_caught() {
    let site = Site::new();
    let export =
        |from: &str, status| site.run(&format!("board export --dir {from} --out out"), status);
    assert!(export("board", 2).contains("board.key: no such file"));
    drop(site.serve());
    assert!(export("board", 4).contains("waiting for the administrator to post `manifest`"));

    let board = site.serve();
    let (election, ballots) = site.open_vote(&board.remote, 2);
    assert!(export("board", 2).contains("stop the board first"));
    drop(board);
    assert_eq!(export("board", 0), "Exported 5 records to out\n");
    fs::create_dir_all(site.path("backup/files")).unwrap();
    for name in ["board.key", "board.sqlite", "files/roll"] {
        fs::copy(site.path("board").join(name), site.path("backup").join(name)).unwrap();
    }

    site.serve().remote.post(&ballots[0]).unwrap();
    assert_eq!(export("board", 0), "Exported 6 records to out\n");
    let verify = format!("mix verify out --fingerprint {}", election.fingerprint());
    assert!(site.run(&verify, 4).contains("auditor 1"));
    assert!(export("backup", 3).contains("an older checkpoint of 5 records"));

    fs::remove_dir_all(site.path("board")).unwrap();
    fs::rename(site.path("backup"), site.path("board")).unwrap();
    site.serve().remote.post(&ballots[1]).unwrap();
    assert!(export("board", 1).contains("the board broke rule 1: two signed checkpoints"));
}

#[test]
fn an_empty_board_is_served_off_loopback_only_for_an_administrator() {
    let site = Site::new();
    let open_to_all = || site.run("board serve --dir board --listen 0.0.0.0:0", 2);
    assert!(open_to_all().contains("add --administrator") && !site.path("board").exists());
    drop(site.serve());
    assert!(open_to_all().contains("serve it with --administrator"));
}
