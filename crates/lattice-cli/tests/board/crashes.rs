//! No receipt is ever for a ballot that the board loses.

use std::sync::mpsc;
use std::thread;

use tripwire_mixnet::net::{Posted, Remote};
use tripwire_mixnet::roles::Election;
use tripwire_mixnet::{Audit, Error, Record, Verdict};

use super::election::*;
use crate::harness::*;

const SETUP_RECORDS: u64 = 6;

/// Each receipt's ballot is in its place, and the audit finds a log that extends every receipt.
pub(super) fn assert_honoured(
    dir: &Scratch,
    board: &Remote,
    election: &Election,
    receipts: &[(&Record, Posted)],
) {
    let mut audit = Audit::new().fingerprint(election.fingerprint());
    for (ballot, receipt) in receipts {
        assert_eq!(board.record(receipt.position).unwrap(), **ballot);
        audit = audit.checkpoint(receipt.checkpoint.clone());
    }
    let verdict = audit.verify(&board.mirror(dir.path("mirror")).unwrap()).unwrap();
    assert!(matches!(verdict, Verdict::Incomplete(_)), "{verdict:?}");
}

#[test]
fn a_board_that_is_killed_among_posts_keeps_every_receipted_ballot() {
    let dir = Scratch::new();
    let mut board = dir.serve("board");
    let (election, ballots) = open_vote(&dir, &board.remote, 400);
    let (mut receipts, mut interrupted) = (Vec::<(&Record, Posted)>::new(), 0);
    for patience in [1, 2, 5, 11, 23, 37, 50, usize::MAX] {
        let is_waiting = |ballot: &&Record| receipts.iter().all(|(done, _)| done != ballot);
        let waiting: Vec<_> = ballots.iter().filter(is_waiting).collect();
        let (remote, (sender, answers)) = (&board.remote, mpsc::channel());
        thread::scope(|scope| {
            for some in waiting.chunks(waiting.len().div_ceil(8).max(1)) {
                let sender = sender.clone();
                scope.spawn(move || {
                    for &ballot in some {
                        match remote.post(ballot) {
                            Ok(receipt) => sender.send((ballot, receipt)).unwrap(),
                            Err(Error::Network(_)) => return,
                            Err(error) => panic!("{error}"),
                        }
                    }
                });
            }
            drop(sender);
            receipts.extend(answers.iter().take(patience));
            board.process.kill();
        });
        receipts.extend(answers);
        interrupted += usize::from(receipts.len() < ballots.len());
        drop(board);
        board = dir.serve("board");
        assert_honoured(&dir, &board.remote, &election, &receipts);
    }
    assert!(interrupted > 0 && receipts.len() == ballots.len());
    assert_eq!(board.greeting["records"], SETUP_RECORDS + 400);
}

#[cfg(unix)]
#[test]
fn a_disk_that_takes_no_more_gives_an_error_and_leaves_the_board_whole() {
    let dir = Scratch::new();
    // Its files cannot grow beyond 2,000 blocks of 512 bytes, and its name would steer a terminal.
    let (name, escaped) = ("'\x1b[2J\u{202e}board'", r"\u{1b}[2J\u{202e}board");
    let mut board = serve_within(&dir, "-f 2000", &format!("{name} -v"));
    let (election, ballots) = open_vote(&dir, &board.remote, 150);
    let (mut receipts, mut refusals) = (Vec::new(), Vec::new());
    for ballot in &ballots {
        match board.remote.post(ballot) {
            Ok(receipt) => receipts.push((ballot, receipt)),
            Err(Error::Network(reason)) => refusals.push(reason.to_string()),
            Err(error) => panic!("{error}"),
        }
    }
    assert!(!receipts.is_empty() && !refusals.is_empty());
    assert!(refusals.iter().all(|reason| reason.starts_with("the board's disk")), "{refusals:?}");
    // Reading goes on, and shows nothing that is not durable.
    let size = board.remote.checkpoint().unwrap().unwrap().size();
    assert_eq!(size, SETUP_RECORDS + receipts.len() as u64);
    assert_honoured(&dir, &board.remote, &election, &receipts);
    let ended = board.kill();
    assert_says(&ended.stderr, &format!("warning: a request failed: {escaped}/board.sqlite: "));
    ended.assert_events(&[&format!("record not stored error={escaped}/board.sqlite: ")], &[]);

    let board = dir.serve(name);
    for ballot in &ballots {
        receipts.push((ballot, board.remote.post(ballot).unwrap()));
    }
    assert_eq!(board.remote.checkpoint().unwrap().unwrap().size(), SETUP_RECORDS + 150);
    assert_honoured(&dir, &board.remote, &election, &receipts);
}
