//! Parties and boards that are killed, or run out of disk.

use std::thread::sleep;
use std::time::Duration;

use super::election::*;
use crate::harness::*;

/// Ever longer pauses, so that kills fall all over a command however fast the machine is.
fn pauses() -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(Duration::from_millis(2)), |pause| Some(pause.mul_f32(1.4)))
}

/// Runs a command until it outlives its kill. No run may fail. Gives the number of kills.
fn outlive_kills(test: &TestElection, line: &str) -> usize {
    let finished = pauses().position(|pause| {
        let mut process = Process::spawn(&mut test.lattice(line));
        sleep(pause);
        process.kill();
        let Output { status, stderr, .. } = process.finish();
        let is_done = status == Some(0) || stderr.contains("you have already voted");
        assert!(is_done || status.is_none(), "{line}\n{stderr}");
        is_done
    });
    finished.unwrap()
}

#[test]
fn every_command_carries_on_after_being_killed() {
    let test = TestElection::new("");
    let kills = |lines: &[&str]| {
        lines.iter().map(|line| outlive_kills(&test, &format!("mix {line}"))).sum::<usize>()
    };
    let before = kills(&INIT) + kills(&SETUP);
    test.hand_out_credentials();
    let after = kills(&[&vote("ada", "alder"), &vote("bo", "cedar")]) + kills(&COUNT);
    assert!(before > 0 && after > 0);
    assert_eq!(test.tally(), ["1 1 0", "1 3 0"]);
    assert_eq!(test.json("verify $BOARD", 0)["posted"], 2);
    test.refuses("check-key $BOARD --state server-1", 1, "erased");
}

#[test]
fn a_first_start_an_export_and_a_download_carry_on_after_being_killed() {
    let mut test = TestElection::voting("");
    for (number, pause) in pauses().take(12).enumerate() {
        let directory = format!("new-{number}");
        let mut first = Process::spawn(&mut test.lattice(&format!("{SERVE} {directory}")));
        sleep(pause);
        first.kill();
        drop(test.serve(&directory));
        assert!(!test.entries(&directory).iter().any(|name| name.ends_with(".tmp")));
    }
    outlive_kills(&test, "mix fetch $BOARD fetched");
    test.board.kill();
    outlive_kills(&test, "board export --dir board --out out");
    assert_eq!(test.json("verify fetched", 4), test.json("verify out", 4));
}

#[test]
fn a_board_that_is_killed_under_each_command_loses_nothing() {
    let mut test = TestElection::voting("");
    let votes = VOTERS.map(|voter| vote(voter, "birch"));
    for line in votes.iter().map(String::as_str).chain(COUNT) {
        for pause in pauses().step_by(3).skip(1) {
            let mut process = test.start(line);
            sleep(pause);
            test.switch_board("board");
            let output = process.finish();
            match output.status {
                Some(0) => break,
                code => assert_eq!(code, Some(3), "{}", output.stderr),
            }
        }
    }
    assert_eq!(test.tally(), ["3 2 0"]);
    for voter in VOTERS {
        let standing = test.json(&format!("check-receipt $BOARD {voter}/receipt-1.txt"), 0);
        assert_eq!(standing["ballot"], "counted");
    }
}

#[test]
fn a_full_disk_is_named_and_spoils_nothing() {
    let test = TestElection::voting("");
    for line in [&vote("ada", "alder"), COUNT[0], COUNT[1], COUNT[2], COUNT[3]] {
        for blocks in [0, 8] {
            let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec lattice mix {line}");
            assert_says(&test.run_shell(&script, 3).stderr, line.rsplit(' ').next().unwrap());
        }
        test.run(line, 0);
    }
    test.all(&COUNT[4..]);
    assert_eq!(test.tally(), ["1 1 0"]);
}

#[test]
fn a_server_that_began_on_one_input_never_shuffles_another() {
    let mut test = TestElection::voting("");
    test.vote("ada", "alder");
    test.clone_board("twin");
    test.copy("auditor-1", "auditor-twin");
    test.vote("bo", "birch");
    test.all(&[COUNT[0], COUNT[1], COUNT[2], "fetch $BOARD with-bo"]);
    test.switch_board("twin");
    for line in &COUNT[..3] {
        test.run(&line.replace("auditor-1", "auditor-twin"), 0);
    }
    test.run("fetch $BOARD without-bo", 0);

    let shuffle = |export| format!("shuffle {export} --state server-1 --out {export}.bundle");
    outlive_kills(&test, &format!("mix {}", shuffle("with-bo")));
    let first = test.json("show with-bo.bundle", 0);
    test.remove("with-bo.bundle");
    assert_eq!(test.json(&shuffle("with-bo"), 0)["record"], first["record"]);
    test.run(&shuffle("without-bo"), 1);
    test.run(COUNT[3], 1);
    assert!(!test.exists("without-bo.bundle"));
    assert_eq!(test.json("status $BOARD", 4)["next"][0]["party"]["role"], "server");
}
