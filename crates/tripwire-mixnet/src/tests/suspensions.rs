//! A conflict suspends an official: it keeps its keys, and goes on if the log was only stale.

use super::committee::*;
use super::scene::{AUDITOR_1, AUDITOR_2, SERVER_2};
use crate::audit::{Evidence, Fault};
use crate::roles::{Duty, Step};
use crate::*;

/// With every list in, and nothing opened.
fn mixed() -> Committee {
    let mut committee = Committee::voted(recoverable(3), 2).lose(RecordType::List, SERVER_2);
    committee.absent.clear();
    committee.take(SERVER_2, Step::Mix).unwrap();
    committee.duty(AUDITOR_1).unwrap();
    committee
}

#[test]
fn a_stale_log_suspends_only_until_the_whole_one_is_back() {
    let mut committee = mixed();
    let size = committee.board.log.leaves.len();
    committee.now += 1;
    let whole = committee.roll_back(size - 1);
    let (stale, now) = (committee.signed_now(), committee.now);
    assert_fails!(committee.office(AUDITOR_1).duty(&stale, now), Blame(it) if it.fault == Fault::Truncation);
    assert!(!committee.office(AUDITOR_1).official().is_halted().unwrap());
    committee.board = whole;
    assert!(matches!(committee.finish().0, Verdict::Accept(_)));
}

#[test]
fn a_receipt_beyond_the_log_suspends_until_the_log_reaches_it() {
    let mut committee = mixed();
    let size = committee.board.log.leaves.len();
    committee.take(AUDITOR_2, Step::Open).unwrap();
    let receipted = committee.board.checkpoint().unwrap().clone();
    committee.now += 1;
    let whole = committee.roll_back(size);
    let stale = committee.signed_now();
    let compared = committee.office(AUDITOR_1).official().compare(&stale, &[receipted]);
    assert_fails!(compared, Blame(it) if it.fault == Fault::Truncation);
    // The evidence is not shown again, and the ledger remembers it.
    assert_fails!(committee.sign(AUDITOR_1, Step::Open), Suspended(_));
    assert_fails!(committee.duty(AUDITOR_1), Suspended(_));
    committee.board = whole;
    assert_eq!(committee.duty(AUDITOR_1).unwrap(), Duty::Take(RecordType::Open));
}

#[test]
fn a_fork_suspends_for_good_and_the_wires_open_only_after_an_abort() {
    let mut committee = mixed();
    let size = committee.board.log.leaves.len();
    // The same list, signed again, is another leaf.
    let list = committee.board.log.list(3).unwrap().0.body.clone();
    let true_log = committee.roll_back(size - 1);
    let again = committee.forge(SERVER_2, &list, |_| ());
    let name = again.file_name().unwrap();
    let mut draft = archive::ArchiveMut::draft(committee.board.store(), name).unwrap();
    std::io::Write::write_all(&mut draft, super::scene::bytes_of(true_log.store(), name)).unwrap();
    committee.board.post_file(&again, draft, CLOSES).unwrap();
    assert_fails!(committee.sign(AUDITOR_1, Step::Open), Blame(it) if it.fault == Fault::Fork);

    committee.board = true_log;
    assert_fails!(committee.sign(AUDITOR_1, Step::Open), Suspended(_));
    assert_fails!(committee.sign(AUDITOR_1, Step::Release(&Evidence::default())), NotReady(_));
    let abort = committee.sign(AUDITOR_1, Step::Abort("a fork")).unwrap();
    // The others could still recover it and go on, with its wires known.
    assert_fails!(committee.sign(AUDITOR_1, Step::Open), Halted(_));
    committee.board.post(&abort, CLOSES).unwrap();
    committee.take(AUDITOR_1, Step::Open).unwrap().unwrap();
    assert_eq!(committee.duty(AUDITOR_1).unwrap(), Duty::Finish);
}
