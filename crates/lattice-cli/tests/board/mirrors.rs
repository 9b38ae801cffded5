//! A board with a mirror: the first start, lost disks, and kills at every durable write.

use std::fs;

use tripwire_mixnet::net::Posted;
use tripwire_mixnet::roles::Election;
use tripwire_mixnet::{Message, Record, VerifyingKey};

use super::crashes::assert_honoured;
use super::election::open_vote_with;
use crate::harness::*;

const MIRROR: &str = "board mirror --json --listen 127.0.0.1:0 --board board.pub --dir";

fn mirror(dir: &Scratch, words: &str) -> BoardProcess {
    BoardProcess::spawn(&mut dir.lattice(&format!("{MIRROR} {words}")))
}

fn board(dir: &Scratch, folder: &str, mirror: &BoardProcess) -> BoardProcess {
    dir.serve(&format!("{folder} --mirror {}", mirror.url()))
}

fn wipe(dir: &Scratch, folder: &str) {
    fs::remove_dir_all(dir.path(folder)).unwrap();
}

/// The directories `board` and `standby`, both stopped, with their keys' backups.
fn open_mirrored_vote(dir: &Scratch, voters: usize) -> (Election, Vec<Record>) {
    drop(dir.serve("board"));
    dir.write("board.pub", dir.read("board/board.pub"));
    let standby = mirror(dir, "standby");
    let board = board(dir, "board", &standby);
    for name in ["board", "standby"] {
        dir.run(&format!("board backup-key --dir {name} --out {name}.key"), 0);
    }
    let key = VerifyingKey::from_bytes(&dir.read("standby/mirror.pub")).unwrap();
    open_vote_with(dir, &board.remote, voters, vec![key])
}

#[test]
fn a_board_says_how_to_start_its_mirror_and_keys_are_backed_up_once() {
    let dir = Scratch::new();
    // It takes each connection and drops it, as a proxy does whose mirror is not up yet.
    let absent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", absent.local_addr().unwrap());
    std::thread::spawn(move || absent.incoming().for_each(drop));
    let mut waiting = dir.start(&format!("{SERVE} board --mirror {url}"));
    assert_says(&waiting.await_note("waiting for a mirror"), &url);
    let advice = waiting.await_note("lattice board mirror --dir DIR --board ");
    drop(waiting);
    let fingerprint = advice.split_whitespace().last().unwrap();
    let line = MIRROR.replace("board.pub", fingerprint);
    let standby = BoardProcess::spawn(&mut dir.lattice(&format!("{line} standby")));
    assert_eq!(board(&dir, "board", &standby).greeting["fingerprint"], fingerprint);
    let other = format!("{SERVE} other --mirror {}", standby.url());
    assert_says(&dir.run(&other, 2).stderr, "keeps the log of another board");
    assert_says(&dir.run(&format!("{line} board"), 2).stderr, "holds no mirror.key");

    let backup = "board backup-key --dir standby --out";
    dir.refuses("board backup-key --dir typo --out copy", 2, "holds no board and no mirror");
    dir.refuses(&format!("{backup} standby/files/copy"), 2, "it would be lost with the key");
    dir.refuses(&format!("{backup} board/board.key"), 2, "it already exists");
    assert!(!dir.exists("standby/key-copied"));
    for _ in 0..2 {
        let printed = dir.json(&format!("{backup} copy"), 0);
        assert_eq!(printed["fingerprint"], standby.greeting["fingerprint"]);
    }
    assert_eq!(dir.read("copy"), dir.read("standby/mirror.key"));
    #[cfg(unix)]
    assert_eq!(dir.mode("copy"), 0o600);
}

#[test]
fn a_lost_board_and_a_lost_mirror_come_back_from_each_other() {
    let dir = Scratch::new();
    let (election, ballots) = open_mirrored_vote(&dir, 4);
    assert_says(
        &dir.run(&format!("{SERVE} board"), 2).stderr,
        "the URLs of 0 mirrors, but its log names 1",
    );
    let (mut standby, mut receipts) = (mirror(&dir, "standby"), Vec::<(&Record, Posted)>::new());
    dir.run("board export --dir board --out early", 0);
    for (ballot, source) in ballots.iter().zip(["URL", "early", "standby", "later"]) {
        let served = board(&dir, "board", &standby);
        receipts.push((ballot, served.remote.post(ballot).unwrap()));
        assert_honoured(&dir, &standby.remote, &election, &receipts);
        let source = source.replace("URL", standby.url());
        drop(served);
        match &*source {
            "standby" => standby.process.kill(),
            "later" => _ = dir.run("board export --dir board --out later", 0),
            _ => {}
        }
        wipe(&dir, "board");
        if source == "standby" {
            standby.process.finish();
        }
        dir.run(&format!("board restore --dir board --key board.key {source}"), 0);
        if source == "standby" || source == "later" {
            drop(standby);
            wipe(&dir, "standby");
            standby = mirror(&dir, "standby --key standby.key");
        }
        let served = board(&dir, "board", &standby);
        assert_honoured(&dir, &served.remote, &election, &receipts);
        // A rebuilt mirror is filled in the background.
        let size = |it: &BoardProcess| it.remote.checkpoint().unwrap().map(|head| head.size());
        assert!((0..100_000).any(|_| size(&standby) == size(&served)));
    }
    drop(standby);
    assert_eq!(dir.json("board export --dir standby --out last", 0)["records"], 10);
    let verify = format!("mix verify last --fingerprint {}", election.fingerprint());
    dir.run(&verify, 4);

    let restore = "board restore --dir new --key";
    dir.refuses(&format!("{restore} standby.key last"), 2, "not signed by the backup's key");
    assert_says(&dir.run(&format!("{MIRROR} new --key board.key"), 2).stderr, "the board's key");
    assert!(!dir.exists("new"));
    dir.remove("last/roll");
    dir.refuses(&format!("{restore} board.key last"), 3, "roll");
    assert_says(&dir.run(&format!("{SERVE} new"), 2).stderr, "its restore has not ended");
    assert_eq!(dir.json(&format!("{restore} board.key last early"), 0)["records"], 10);
}

#[cfg(target_os = "linux")]
mod kills {
    use std::process::Command;

    use super::*;

    fn with_shim() -> Scratch {
        let dir = Scratch::new();
        dir.write("kill.c", include_str!("kill.c"));
        dir.run_shell("cc -shared -fPIC kill.c -o kill.so", 0);
        dir
    }

    /// The shim fires at this write, and never at write 0.
    fn doomed(dir: &Scratch, line: &str, write: usize) -> Command {
        let mut command = dir.lattice(line);
        command.env("LD_PRELOAD", dir.path("kill.so")).env("KILL_AT", write.to_string());
        command
    }

    #[test]
    fn no_kill_of_the_board_or_the_mirror_loses_a_receipt() {
        let dir = with_shim();
        let (election, ballots) = open_mirrored_vote(&dir, 40);
        let (mut ballots, mut receipts) = (ballots.iter(), Vec::new());
        for (is_board, is_wiped) in [(true, false), (true, true), (false, false), (false, true)] {
            let outlived = (1..).find(|&write| {
                let [at_board, at_mirror] = if is_board { [write, 0] } else { [0, write] };
                let line = format!("{MIRROR} standby");
                let standby = BoardProcess::spawn(&mut doomed(&dir, &line, at_mirror));
                let line = format!("{SERVE} board --mirror {}", standby.url());
                let served = BoardProcess::spawn(&mut doomed(&dir, &line, at_board));
                assert_honoured(&dir, &served.remote, &election, &receipts);
                dir.write("armed", "");
                let ballot = ballots.next().unwrap();
                receipts.extend(served.remote.post(ballot).map(|receipt| (ballot, receipt)));
                drop((served, standby));
                if is_wiped {
                    fs::rename(dir.path("board/board.key"), dir.path("kept")).unwrap();
                    wipe(&dir, "board");
                    fs::create_dir(dir.path("board")).unwrap();
                    fs::rename(dir.path("kept"), dir.path("board/board.key")).unwrap();
                }
                fs::remove_file(dir.path("armed")).is_ok()
            });
            assert!(outlived > Some(1));
        }
        let standby = mirror(&dir, "standby");
        assert!(receipts.len() >= 4);
        assert_honoured(&dir, &board(&dir, "board", &standby).remote, &election, &receipts);
    }

    #[test]
    fn a_restore_that_is_killed_is_never_served_and_carries_on() {
        let dir = with_shim();
        open_mirrored_vote(&dir, 1);
        let restore = |to: &str| format!("board restore --dir {to} --key board.key standby");
        let outlived = (1..).find(|&write| {
            let folder = format!("new-{write}");
            dir.write("armed", "");
            Process::spawn(&mut doomed(&dir, &restore(&folder), write)).finish();
            let has_ended = fs::remove_file(dir.path("armed")).is_ok();
            let export =
                dir.start(&format!("board export --dir {folder} --out out-{write}")).finish();
            assert!(export.status == Some(2) || export.stdout.contains("Exported 6 records"));
            assert_eq!(dir.json(&restore(&folder), 0)["records"], 6);
            has_ended
        });
        assert!(outlived > Some(5));
    }
}
