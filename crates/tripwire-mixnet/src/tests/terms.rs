//! What a real election must state, its amendments and corrections, and how sure its result is.

use super::committee::*;
use super::scene::{AUDITOR_1, AUDITOR_2, SERVER_1};
use crate::audit::{Assurance, Fault};
use crate::board::record::{Body, NONE};
use crate::ranked::{BallotStyle, Contest, Kind};
use crate::roles::{Duty, Office, Step};
use crate::*;

fn stakes(voters: u32, margin: u32) -> Stakes {
    Stakes { closes_at: CLOSES, voters, min_ballots: 3, margin, mirrors: Vec::new() }
}

fn question(kind: Kind, candidates: usize) -> Terms {
    let mut contest = Contest::new("Levy", (0..candidates).map(|number| number.to_string()));
    contest.kind = kind;
    Terms { suite: Suite::MlKem768, ..Terms::ranked(BallotStyle::new(vec![contest]), 1) }
}

/// Twelve voters, and wires that cover a lead of eight at a risk of one in ten.
fn referendum() -> Terms {
    let terms =
        Terms { risk: 100_000, revoting: Revoting::Last { cap: 2 }, ..question(Kind::YesNo, 2) };
    Terms { amendments: 3, ..terms.binding(stakes(12, 8)) }
}

const YES: &[u8] = &[1, 1, 0, 0, 0];
const NO: &[u8] = &[1, 0, 0, 1, 0];

fn open(terms: Terms, voters: usize) -> Committee {
    let mut committee = Committee::new(terms, 1);
    committee.roll = names(voters);
    committee.attend();
    committee
}

fn cast(committee: &mut Committee, yes: usize, no: usize) {
    for (at, name) in names(yes + no).iter().enumerate() {
        committee.vote(name, if at < yes { YES } else { NO }).unwrap();
    }
}

fn outcome(mut committee: Committee) -> (bool, Assurance, Option<u64>) {
    committee.now = CLOSES;
    let (verdict, _) = committee.finish();
    let report = verdict.report().unwrap();
    let posted = Audit::new().status(committee.board.store()).unwrap().result.unwrap();
    assert_eq!((posted.mixed, posted.amended), (report.mixed, report.amended));
    assert_eq!((posted.messages, &posted.contests), (report.valid, &report.contests));
    assert_eq!(posted.cosigners, [AUDITOR_1]);
    let contest = &report.contests[0];
    (matches!(verdict, Verdict::Accept(_)), contest.assurance, contest.changes)
}

#[test]
fn the_margin_sets_the_wires() {
    let wires = |voters, margin| Terms::opaque(1, 0).binding(stakes(voters, margin)).tripwires;
    assert_eq!([wires(44_000, 20), wires(300, 10), wires(1_000_000, 200)], [25_733, 451, 47_127]);
    assert_eq!(wires(300, 9), 451);
    assert_eq!(Terms::opaque(1, 500).binding(stakes(300, 10)).tripwires, 500);
}

#[test]
fn a_real_election_must_state_safe_terms() {
    let sound = Terms::opaque(1, 0).binding(stakes(300, 10));
    sound.validate(2, 2).unwrap();
    let key = |number| VerifyingKey::from_secret(&Secret::from_array([number; 32]));
    let mut tied = question(Kind::Ranked, 31);
    tied.style.as_mut().unwrap().contests[0].ties = true;
    for (terms, phrase) in [
        (Terms { closes_at: None, ..sound.clone() }, "closing time"),
        (Terms { min_ballots: 2, ..sound.clone() }, "least number of ballots is 2"),
        (Terms { min_ballots: 301, ..sound.clone() }, "least number of ballots is 301"),
        (Terms { margin: 0, ..sound.clone() }, "margin is 0"),
        (Terms { tripwires: 450, ..sound.clone() }, "takes 451 trip wires"),
        (Terms { recovery: 2, ..sound.clone() }, "recovery is 2"),
        (Terms { recovery: 4, ..sound.clone() }, "recovery is 4"),
        (Terms { mirrors: vec![key(1), key(2)], ..sound.clone() }, "not 2"),
        (Terms { margin: 1, ..sound.clone().into_version_1() }, "version 1"),
        (question(Kind::Ranked, 256).binding(stakes(300, 10)), "too long to count"),
        (tied.binding(stakes(300, 10)), "too long to count"),
        (question(Kind::YesNo, 3), "contest 1"),
        (question(Kind::Choose { min: 2, max: 4 }, 3), "contest 1"),
    ] {
        let error = terms.validate(2, 2).unwrap_err().to_string();
        assert!(error.contains(phrase), "{error}");
    }
    assert_eq!(Terms { recovery: 3, ..sound }.validate(1, 3), Err(ParamsError::NoRecovery));
    assert_eq!([(1, 5), (2, 2), (3, 3)].map(|(a, m)| Terms::default_recovery(a, m)), [0, 3, 5]);
}

#[test]
fn too_many_or_too_few_choices_spoil_a_ballot_and_blank_does_not() {
    let style = question(Kind::Choose { min: 2, max: 3 }, 4).style.unwrap();
    let allows = |ranks: [u16; 4]| style.encode(&ranks, 9).is_ok();
    assert!(allows([0; 4]) && allows([1, 0, 1, 0]) && allows([1, 1, 1, 0]));
    assert!(!allows([1, 0, 0, 0]) && !allows([1; 4]) && !allows([1, 2, 0, 0]));
}

#[test]
fn a_narrow_contest_qualifies_a_real_election_and_not_a_rehearsal() {
    let of = |terms, yes, no| {
        let mut committee = open(terms, 12);
        cast(&mut committee, yes, no);
        outcome(committee)
    };
    assert_eq!(of(referendum(), 10, 2), (true, Assurance::Confirmed, Some(4)));
    assert_eq!(of(referendum(), 9, 3), (false, Assurance::Narrow, Some(3)));
    assert_eq!(of(referendum(), 6, 6), (false, Assurance::Narrow, Some(0)));
    let rehearsal = Terms { rehearsal: true, ..referendum() };
    assert_eq!(of(rehearsal, 7, 5), (true, Assurance::Narrow, Some(1)));
    let ranked = Terms { style: question(Kind::Ranked, 2).style, ..referendum() };
    assert_eq!(of(ranked, 7, 5), (false, Assurance::Narrow, Some(1)));

    // Among three, a ranked lead is only a lower bound, which says nothing when it fails.
    let mut committee =
        open(Terms { style: question(Kind::Ranked, 3).style, message_len: 7, ..referendum() }, 12);
    for (at, name) in names(12).iter().enumerate() {
        committee.vote(name, &[if at < 7 { YES } else { NO }, &[0, 0]].concat()).unwrap();
    }
    assert_eq!(outcome(committee), (true, Assurance::Unknown, Some(1)));
}

#[test]
fn ballots_under_amended_keys_count_against_the_lead() {
    let mut committee = open(referendum(), 11);
    cast(&mut committee, 9, 2);
    // The first amendment changes no ballot, and so counts for nothing.
    for (serial, name) in [(0, "voter 0"), (1, "late")] {
        let voters = &[name.to_owned()];
        committee.take(Party::AUTHORITY, Step::Amend { serial, voters }).unwrap().unwrap();
    }
    committee.vote("late", YES).unwrap();
    assert_eq!(outcome(committee), (false, Assurance::Narrow, Some(3)));
}

#[test]
fn an_amendment_shuts_out_the_old_key_and_starts_the_cap_afresh() {
    let mut committee = open(referendum(), 11);
    let (stolen, amended) = (committee.credential("voter 0").unwrap(), names(1));
    committee.vote("voter 0", NO).unwrap();
    committee.vote("voter 0", NO).unwrap();
    let third = committee.ballot(&stolen, NO).unwrap();
    assert_fails!(committee.board.post(&third, 1000), Refused(Fault::Cap));
    let step = Step::Amend { serial: 0, voters: &amended };
    assert!(committee.take(Party::AUTHORITY, step).unwrap().is_some());
    assert!(committee.take(Party::AUTHORITY, step).unwrap().is_none());
    assert_fails!(committee.board.post(&third, 1000), Refused(Fault::NotOnRoll));
    committee.vote("voter 0", YES).unwrap();
    committee.vote("voter 0", YES).unwrap();
    assert_fails!(committee.vote("voter 0", YES), Refused(Fault::Cap));
    assert_eq!(committee.board.log.turnout, 1);
}

#[test]
fn amendments_keep_to_their_cap_the_roll_and_the_vote() {
    let mut committee = open(referendum(), 11);
    let logged = committee.board.log.roll[1];
    for (serial, entries, fault) in [
        (0, (0..4).map(|at| (at, [at as u8; 32])).collect(), Fault::Amendment),
        (0, vec![(11, [1; 32]), (12, [2; 32])], Fault::Amendment),
        (0, vec![(12, [1; 32])], Fault::Amendment),
        (0, vec![(0, logged)], Fault::Amendment),
        (0, vec![(0, [1; 32]), (1, [1; 32])], Fault::Amendment),
        (0, vec![(0, [1; 32]), (0, [2; 32])], Fault::Amendment),
        (0, vec![], Fault::Amendment),
        (1, vec![(0, [1; 32])], Fault::Phase),
    ] {
        let body = Body::Amend { serial, entries };
        assert_fails!(committee.post_forged(Party::AUTHORITY, &body), Refused(it) if it == fault);
    }
    let one = |serial, key| Body::Amend { serial, entries: vec![(10, [key; 32])] };
    assert_fails!(committee.post_forged(Party::ADMINISTRATOR, &one(0, 1)), Refused(Fault::Author));
    committee.post_forged(Party::AUTHORITY, &one(0, 1)).unwrap();
    assert_fails!(committee.post_forged(Party::AUTHORITY, &one(1, 1)), Refused(Fault::Amendment));
    assert_fails!(
        committee.take(Party::AUTHORITY, Step::Amend { serial: 1, voters: &names(3) }),
        Refused(Fault::Amendment)
    );
    cast(&mut committee, 3, 0);
    committee.now = CLOSES;
    committee.take(AUDITOR_1, Step::Close).unwrap();
    assert_fails!(committee.post_forged(Party::AUTHORITY, &one(1, 2)), Refused(Fault::Phase));
}

#[test]
fn a_real_election_does_not_start_once_nobody_could_vote() {
    let mut committee =
        Committee::new(referendum(), 1).lose(RecordType::Start, Party::ADMINISTRATOR);
    committee.now = CLOSES;
    assert_misuse!(committee.take(Party::ADMINISTRATOR, Step::Start), TooLateToStart);
    committee.now -= 1;
    committee.take(Party::ADMINISTRATOR, Step::Start).unwrap();
}

#[test]
fn the_roll_keeps_to_its_bound() {
    let mut committee = Committee::new(referendum(), 1);
    assert_misuse!(committee.take(Party::AUTHORITY, Step::Roll(&names(13))), RollLength { .. });
    let long = Body::Roll(onion::Listing::of(&[0; 13 * 32], 32));
    let long = committee.forge(Party::AUTHORITY, &long, |_| ());
    let checked = board::log::Inspected::new(&long).ballot;
    assert!(matches!(committee.board.log.admit(&long, checked), Err(Fault::Malformed)));
    committee.take(Party::AUTHORITY, Step::Roll(&names(12))).unwrap();
}

#[test]
fn a_withheld_ballot_never_displaces_a_later_one() {
    let mut committee = open(referendum(), 3);
    let credential = committee.credential("voter 0").unwrap();
    let withheld = committee.ballot(&credential, NO).unwrap();
    committee.vote("voter 0", YES).unwrap();
    assert_fails!(committee.board.post(&withheld, 1000), Refused(Fault::Sequence));
    let key = board::record::SigningKey::from_secret(&credential.secret);
    let next = committee.ballot(&credential, NO).unwrap();
    let unchained = Record::sign(
        board::record::RecordHeader { parent: NONE, ..next.header },
        next.body(),
        &key,
    );
    assert_fails!(committee.board.post(&unchained, 1000), Refused(Fault::Sequence));
    let older =
        Record::sign(board::record::RecordHeader { version: 1, ..next.header }, next.body(), &key);
    assert_fails!(committee.board.post(&older, 1000), Refused(Fault::Context));
    committee.board.post(&next, 1000).unwrap();
}

#[test]
fn any_one_auditor_closes_a_real_election_and_the_administrator_does_not() {
    let mut committee = Committee::new(referendum(), 2);
    committee.attend();
    assert_eq!(committee.duty(Party::ADMINISTRATOR).unwrap(), Duty::Done);
    cast(&mut committee, 2, 0);
    committee.now = CLOSES;
    assert_eq!(committee.duty(AUDITOR_1).unwrap(), Duty::LowTurnout { voters: 2, least: 3 });
    committee.now -= 1;
    committee.vote("voter 2", NO).unwrap();
    assert_misuse!(committee.take(AUDITOR_1, Step::Close), StillOpen { seconds: 1 });
    committee.now = CLOSES;
    assert_misuse!(committee.take(Party::ADMINISTRATOR, Step::Close), NotItsStep { .. });
    assert_fails!(
        committee.post_forged(Party::ADMINISTRATOR, &Body::Close),
        Refused(Fault::Author)
    );
    committee.take(AUDITOR_2, Step::Close).unwrap().unwrap();
    assert_eq!(committee.take(AUDITOR_1, Step::Close).unwrap(), None);
    assert_fails!(committee.post_forged(AUDITOR_1, &Body::Close), Refused(Fault::Phase));
}

#[test]
fn a_typo_is_corrected_in_the_same_log_until_the_start() {
    let mut committee = Committee::new(recoverable(3), 2).lose(RecordType::Keys, SERVER_1);
    let (first, officials) = (committee.manifest.clone(), committee.manifest.officials().clone());
    let mended = Terms { tripwires: 4, ..recoverable(3) };
    let stranger = VerifyingKey::from_secret(&Secret::from_array([1; 32]));
    let usurped = Officials { administrator: stranger, ..officials.clone() };
    assert_misuse!(first.replacing([8; 32], mended.clone(), usurped), NoCorrection);
    let unrelated =
        Body::Manifest(Manifest::new([8; 32], mended.clone(), officials.clone()).unwrap().into());
    assert_fails!(committee.post_forged(Party::ADMINISTRATOR, &unrelated), Refused(Fault::Phase));

    committee.manifest = first.replacing([8; 32], mended.clone(), officials.clone()).unwrap();
    assert_eq!(Manifest::from_bytes(&committee.manifest.to_bytes()).unwrap(), committee.manifest);
    committee.offices[0] =
        Office::new(&committee.keyrings[0], &committee.manifest, MemoryLedger::new()).unwrap();
    committee.take(Party::ADMINISTRATOR, Step::Manifest).unwrap();
    assert_misuse!(committee.take(SERVER_1, Step::Keys), Corrected);

    committee.seat();
    (committee.absent, committee.roll) = (Vec::new(), names(2));
    committee.attend();
    let late =
        Body::Manifest(committee.manifest.replacing([9; 32], mended, officials).unwrap().into());
    assert_fails!(committee.post_forged(Party::ADMINISTRATOR, &late), Refused(Fault::Phase));
    committee.vote("voter 1", b"aye").unwrap();
    committee.now = CLOSES;
    let (verdict, messages) = committee.finish();
    let report = verdict.report().unwrap();
    assert_eq!((report.tripwires, report.roll, messages), (4, 2, vec![b"aye".to_vec()]));
}
