//! What each role downloads.

use super::poll::{Poll, poll_terms};
use super::wiretap::Wiretap;
use super::*;
use crate::net::Choice;
use crate::roles::Step;

fn status_bytes(poll: &Poll) -> usize {
    let tap = Wiretap::on(&poll.served);
    tap.location().status(None, None, &Progress::default()).unwrap();
    tap.take_bytes()
}

fn voter_bytes(poll: &mut Poll) -> usize {
    let (tap, credential) = (Wiretap::on(&poll.served), poll.credential("0"));
    poll.vote_at(&credential, "phone", Choice::new(b"aye"), &tap.location()).unwrap();
    tap.take_bytes()
}

/// The bytes of a voter, of `status`, and of a server apart from its input and that list's digests.
fn bytes_with(roll: usize, ballots: usize, amendments: usize) -> [usize; 3] {
    let mut poll = Poll::on(Served::new(), poll_terms(), 1, roll).until(RecordType::Close);
    poll.all_vote(1..ballots);
    (0..amendments).for_each(|late| drop(poll.amend(&format!("late {late}"))));
    let voter = voter_bytes(&mut poll);
    let mut poll = poll.until(RecordType::List);
    poll.advance();
    let tap = Wiretap::on(&poll.served);
    poll.take_at(SERVER_1, Step::Mix, &tap.location()).unwrap();
    let is_file =
        |(path, _): &(String, _)| path.starts_with("files") || path.starts_with("digests");
    let (files, rest): (Vec<_>, Vec<_>) = tap.take().into_iter().partition(is_file);
    let files = Vec::from_iter(files.iter().map(|(path, _)| path));
    assert_eq!(files, ["digests/list-auditor-1", "files/list-auditor-1"]);
    [voter, status_bytes(&poll), rest.iter().map(|(_, bytes)| bytes).sum()]
}

#[test]
fn only_proofs_grow_with_the_roll_the_ballots_and_the_amendments() {
    let (few, many) = (bytes_with(3, 2, 0), bytes_with(600, 40, 30));
    // The roll has 19 kB, a ballot 8 kB, and 30 more lines of the index would have 2.5 kB.
    assert!(few.iter().zip(many).all(|(few, many)| many < few + 1500), "{few:?} {many:?}");
}

#[test]
fn status_takes_under_200_kb_and_a_voter_under_2_mb() {
    let terms = Terms { suite: Suite::Lwe1024, recovery: 5, tripwires: 1, ..poll_terms() };
    let mut poll = Poll::on(Served::new(), terms, 3, 1).until(RecordType::Close);
    let (voter, voting) = (voter_bytes(&mut poll), status_bytes(&poll));
    poll.messages();
    // Nothing that it reads ever shrinks, so the end is the worst.
    let finished = status_bytes(&poll);
    assert!(voter < 2_000_000 && voting < finished && finished < 200_000, "{voter} {finished}");
}

#[test]
fn a_short_audit_fetches_only_the_last_list_and_a_full_one_leaves_an_export() {
    let mut poll = Poll::open(poll_terms());
    poll.all_vote(0..3);
    poll.messages();
    let (tap, (path, _parent)) = (Wiretap::on(&poll.served), scratch());
    let verify = |board: Location, mirror, full| {
        let (_, verdict) =
            board.verify(&Audit::new(), None, mirror, full, &Progress::default()).unwrap();
        verdict.report().unwrap().short
    };
    assert!(verify(tap.location(), Some(&*path), false));
    assert_eq!(tap.take_paths("files/"), ["list-server-2", "roll"]);
    assert!(!verify(tap.location(), Some(&*path), true));
    assert_eq!(tap.take_paths("files/").len(), 6);
    assert!(!verify(Location::Export(path.clone()), None, false));
}
