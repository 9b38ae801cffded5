//! An excerpt says what the whole log does, and no lie in it gets through or blames anyone.

use super::poll::{Poll, poll_terms};
use super::wiretap::Wiretap;
use super::*;
use crate::audit::{ElectionStatus, Evidence, Fault};
use crate::net::Wanted;
use crate::roles::Step;

fn status_at(board: &Location) -> Result<ElectionStatus, Error> {
    board.status(None, None, &Progress::default())
}

#[track_caller]
fn assert_agrees(served: &Served) {
    let whole =
        Audit::new().status(&served.location().copy(None, None, &Progress::default()).unwrap());
    assert_eq!(
        format!("{:?}", status_at(&served.location()).unwrap()),
        format!("{:?}", whole.unwrap())
    );
}

#[test]
fn an_excerpt_gives_the_status_of_the_whole_log_in_version_1() {
    let (mut scene, served) = (Scene::new(revoting_terms(), PARTIES, 1), Served::new());
    while !scene.board.log.due().is_empty() {
        scene.advance().unwrap();
        served.catch_up(&scene);
        assert_agrees(&served);
    }
}

#[test]
fn an_excerpt_follows_amendments_and_a_recovery_by_servers_who_hold_no_ballot() {
    let terms = Terms { recovery: 3, grace: 1, ..poll_terms() };
    let mut poll = Poll::open(terms);
    poll.all_vote(0..2);
    poll.amend("late");
    assert_agrees(&poll.served);
    let mut poll = poll.until(RecordType::List);
    (0..3).for_each(|_| assert!(poll.advance()));
    poll.take(SERVER_1, Step::Summons(SERVER_2));
    let confirmation = poll.manifest.officials().servers[1].digest();
    let share = Step::Share { dealer: SERVER_2, confirmation, shown: &Evidence::default() };
    let (board, holders) = (poll.served.location(), [AUDITOR_1, AUDITOR_2, SERVER_1]);
    for holder in holders {
        assert_misuse!(poll.take_at(holder, share, &board), InGrace { .. });
    }
    poll.served.set_clock(1001);
    holders.into_iter().for_each(|holder| poll.take(holder, share));
    assert_agrees(&poll.served);
    poll.take(AUDITOR_2, Step::Proxy(SERVER_2));
    assert_eq!(poll.messages(), [b"aye"; 2]);
    assert_agrees(&poll.served);
}

#[test]
fn a_lying_index_or_proof_is_refused_and_blames_nobody() {
    let mut poll = Poll::open(poll_terms());
    poll.all_vote(0..2);
    let mut poll = poll.until(RecordType::List);
    poll.advance();
    poll.take(SERVER_2, Step::Abort("a fire"));
    let served = &poll.served;
    let swap = |from: &'static str, to: &'static str| {
        Wiretap::editing(served, "index", move |text| text.replace(from, to))
    };
    let spoil = |start: &'static str| {
        Wiretap::changing(served, move |path, body| {
            if path.starts_with(start) && path != "records/0/2" {
                let at = body.len() - 20;
                body[at] = b'A' + u8::from(body[at] == b'A');
            }
        })
    };
    let left_out =
        ["abort", "gate auditor 2", "wires auditor 1", "keys server 1", "manifest", "start"];
    let liars = left_out.map(|word| Wiretap::dropping(served, "index", word)).into_iter().chain([
        swap("abort server 2", "keys server 2"),
        swap("abort server 2", "open auditor 2"),
        swap("keys server 2", "keys server 1"),
        swap("turnout 2", "turnout 0"),
        swap("turnout 2", "turnout 18446744073709551615"),
        swap("voters", "many voters"),
        // The ID of a record that is not read, and of one that is.
        Wiretap::editing(served, "index", |text| with_other_id(text, "keys auditor 1 ")),
        Wiretap::editing(served, "index", |text| with_other_id(text, "wires auditor 1 ")),
        spoil("inclusion"),
        spoil("records"),
        spoil("checkpoint"),
    ]);
    for (number, liar) in liars.enumerate() {
        let answer = status_at(&liar.location());
        assert!(matches!(answer, Err(Error::Network(_))), "{number}: {answer:?}");
    }
    assert_eq!(status_at(&Wiretap::on(served).location()).unwrap().waiting.aborted.len(), 1);
    // The first list then seems too long, which would be its author's fault.
    assert_eq!(status_at(&swap("turnout 2", "turnout 1").location()).unwrap().turnout, 1);
}

fn with_other_id(index: &str, before: &str) -> String {
    let at = index.find(before).unwrap() + before.len();
    [&index[..at], &"0".repeat(64), &index[at + 64..]].concat()
}

#[test]
fn a_server_holds_an_excerpt_against_its_ledger() {
    let [mut poll, mut fork] = [(); 2].map(|()| Poll::open(poll_terms()));
    poll.all_vote(0..1);
    fork.all_vote(1..3);
    let copy = poll.copy(SERVER_1, &poll.served.location()).unwrap();
    poll.office(SERVER_1).official().compare(&copy, &[]).unwrap();
    poll.all_vote(1..3);

    let zeros = "root AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\n";
    let liar = Wiretap::editing(&poll.served, "consistency", move |text| {
        zeros.to_owned() + text.split_once('\n').unwrap().1
    });
    let mut compare = |board: Location| {
        let copy = poll.copy(SERVER_1, &board).unwrap();
        poll.office(SERVER_1).official().compare(&copy, &[])
    };
    assert_fails!(compare(liar.location()), Network(_));
    let forked = compare(fork.served.location());
    assert!(matches!(&forked, Err(Error::Blame(it)) if it.fault == Fault::Fork), "{forked:?}");
}

#[test]
fn no_excerpt_serves_an_audit_an_auditor_or_an_amendment() {
    let mut poll = Poll::open(poll_terms());
    poll.all_vote(0..1);
    let board = poll.served.location();
    let excerpt = || board.excerpt(None, None, Wanted::Official, &Progress::default()).unwrap();
    let late = ["late".to_owned()];
    assert_misuse!(
        poll.office(Party::AUTHORITY).act(
            Step::Amend { serial: 0, voters: &late },
            &excerpt(),
            0,
            &mut Vec::new()
        ),
        PartOfLog
    );
    assert_misuse!(poll.office(Party::AUTHORITY).credentials(&late, &excerpt()), PartOfLog);
    poll.advance();
    assert_misuse!(Audit::new().verify(&excerpt()), PartOfLog);
    assert_misuse!(
        poll.office(AUDITOR_2).act(Step::Cosign, &excerpt(), 1000, &mut Vec::new()),
        PartOfLog
    );
    poll.take(AUDITOR_2, Step::Cosign);
    assert_misuse!(
        poll.office(AUDITOR_2).act(Step::Gate, &excerpt(), 1000, &mut Vec::new()),
        PartOfLog
    );
    let mut poll = poll.until(RecordType::List);
    assert_misuse!(
        poll.office(AUDITOR_1).act(Step::Mix, &excerpt(), 1000, &mut Vec::new()),
        PartOfLog
    );
}

#[test]
fn the_news_changes_with_an_officials_record_and_not_with_a_ballot() {
    let mut poll = Poll::open(poll_terms());
    let before = poll.served.remote.news().unwrap();
    poll.all_vote(0..1);
    assert_eq!(poll.served.remote.news().unwrap(), before);
    poll.advance();
    assert_ne!(poll.served.remote.news().unwrap(), before);
}

#[test]
fn every_reader_follows_a_corrected_manifest_that_is_far_longer() {
    let mut poll = Poll::on(Served::new(), poll_terms(), 1, 3).until(RecordType::Start);
    let names = (0..900).map(|number| format!("the candidate who has the number {number}"));
    let contest = ranked::Contest::new("Chair", names);
    let style = ranked::BallotStyle::new(vec![contest]);
    poll.propose(Terms { suite: Suite::MlKem768, ..Terms::ranked(style.clone(), 1) }).unwrap();
    assert_agrees(&poll.served);
    let mut poll = poll.until(RecordType::Close);
    let (ada, blank) = (poll.credential("0"), vec![0; style.encoded_len()]);
    poll.vote(&ada, "phone", crate::net::Choice::new(&blank)).unwrap();
    poll.served.restart();
    while poll.advance() {}
    assert_agrees(&poll.served);
}
