//! Absent mixers, and holders whom a board or a dealer tries to deceive.

use RecordType::{Gate, List, Open, Release};

use super::committee::*;
use super::scene::{AUDITOR_1, AUDITOR_2, SERVER_1, SERVER_2, assert_blames};
use crate::audit::{Evidence, Fault};
use crate::board::log::KeyUse;
use crate::board::record::{Body, Share};
use crate::onion::SecretKey;
use crate::params::Seed;
use crate::recovery::Dealing;
use crate::roles::{Duty, Keyring, Office, Step};
use crate::*;

fn without(kind: RecordType, party: Party) -> Committee {
    Committee::voted(recoverable(3), 2).lose(kind, party)
}

fn summoned(kind: RecordType, party: Party) -> Committee {
    let mut committee = without(kind, party);
    committee.summon(party);
    committee
}

fn share(committee: &mut Committee, holder: Party, dealer: Party) -> Result<Option<u64>, Error> {
    committee.take(holder, committee.share(dealer, &Evidence::default()))
}

/// The holder's true share, which its office might refuse to sign.
fn dealt(committee: &mut Committee, holder: Party, dealer: Party, seed: Seed) -> Share {
    let escrow = committee.keyring(holder).escrow.clone().unwrap();
    let (dealing, deal) = committee.board.log.deal(dealer).unwrap();
    let key = SecretKey::from_secret(dealing.shape.suite, &escrow);
    let value = dealing.open(deal, holder, key).unwrap().swap_remove(seed as usize);
    Share { dealer: dealing.shape.step_of(dealer) as u16, seed, value }
}

#[test]
fn the_ballots_come_out_the_same_whoever_leaves_at_whichever_step() {
    let (verdict, expected) = Committee::voted(recoverable(3), 2).finish();
    assert!(matches!(verdict, Verdict::Accept(_)) && expected.len() == VOTERS);
    let auditors = [Gate, List, Open, Release].map(|kind| [(kind, AUDITOR_1), (kind, AUDITOR_2)]);
    for (kind, party) in auditors.into_iter().flatten().chain([(List, SERVER_1), (List, SERVER_2)])
    {
        let (verdict, messages) = without(kind, party).finish();
        assert!(matches!(&verdict, Verdict::Qualified(it) if it.shared == [party]), "{verdict:?}");
        assert_eq!(messages, expected);
    }
    for party in [Party::ADMINISTRATOR, Party::AUTHORITY, AUDITOR_1] {
        let mut committee = Committee::voted(recoverable(3), 2);
        committee.absent.push(party);
        let (verdict, messages) = committee.finish();
        assert_eq!(
            (matches!(verdict, Verdict::Accept(_)), messages),
            (party != AUDITOR_1, expected.clone())
        );
    }
}

#[test]
fn a_lower_threshold_survives_two_absences() {
    let mut committee = Committee::voted(recoverable(4), 3);
    committee.absent.extend([AUDITOR_2, SERVER_1]);
    let (verdict, messages) = committee.finish();
    assert_eq!(
        (verdict.report().unwrap().shared.clone(), messages.len()),
        (committee.absent, VOTERS)
    );
}

#[test]
fn no_ballot_is_taken_before_every_wire_file_and_deal() {
    for (kind, party) in [(RecordType::Wires, AUDITOR_2), (RecordType::Deal, SERVER_2)] {
        let mut committee = Committee::new(recoverable(3), 2).lose(kind, party);
        if party == AUDITOR_2 {
            committee.take(party, Step::Deal).unwrap();
        }
        assert_fails!(committee.vote("voter 0", b"aye"), Refused(Fault::EarlyBallot));
        committee.absent.clear();
        committee.attend();
        committee.vote("voter 0", b"aye").unwrap();
    }
}

#[test]
fn a_holder_waits_for_a_summons_its_own_grace_and_the_right_fingerprint() {
    let mut committee = without(List, SERVER_1);
    assert_misuse!(share(&mut committee, AUDITOR_1, SERVER_1), NotSummoned(SERVER_1));
    assert_misuse!(committee.take(AUDITOR_1, Step::Summons(SERVER_2)), NotMissing(SERVER_2));
    committee.take(AUDITOR_1, Step::Summons(SERVER_1)).unwrap().unwrap();
    assert_eq!(committee.take(AUDITOR_2, Step::Summons(SERVER_1)).unwrap(), None);

    // The summons is old by now, but this holder sees it only now.
    committee.now += 10 * GRACE;
    assert_misuse!(share(&mut committee, AUDITOR_1, SERVER_1), InGrace { seconds: GRACE, .. });
    committee.now += GRACE - 1;
    assert_misuse!(share(&mut committee, AUDITOR_1, SERVER_1), InGrace { seconds: 1, .. });
    committee.now += 1;
    assert_eq!(committee.duty(AUDITOR_1).unwrap(), Duty::Confirm(SERVER_1));
    let confirmation = committee.manifest.officials().servers[1].digest();
    let mistaken = Step::Share { dealer: SERVER_1, confirmation, shown: &Evidence::default() };
    assert_misuse!(committee.take(AUDITOR_1, mistaken), NotConfirmed(SERVER_1));
    assert_eq!(committee.duty(AUDITOR_1).unwrap(), Duty::Confirm(SERVER_1));
    assert!(share(&mut committee, AUDITOR_1, SERVER_1).unwrap().is_some());
    assert_eq!(share(&mut committee, AUDITOR_1, SERVER_1).unwrap(), None);
}

#[test]
fn a_summons_seen_by_a_clock_a_year_ahead_does_not_take_a_year() {
    let mut committee = without(List, SERVER_1);
    committee.take(AUDITOR_1, Step::Summons(SERVER_1)).unwrap();
    committee.now += 365 * 86_400;
    committee.duty(SERVER_2).unwrap();
    committee.now = CLOSES;
    assert_misuse!(share(&mut committee, SERVER_2, SERVER_1), InGrace { seconds: GRACE, .. });
    committee.now += GRACE;
    share(&mut committee, SERVER_2, SERVER_1).unwrap();
}

#[test]
fn a_holder_tests_the_close_by_its_own_clock() {
    let mut committee = without(Gate, AUDITOR_1);
    committee.take(AUDITOR_2, Step::Summons(AUDITOR_1)).unwrap();
    committee.now = CLOSES - 2 * GRACE;
    committee.duty(SERVER_1).unwrap();
    committee.now += GRACE;
    assert_misuse!(share(&mut committee, SERVER_1, AUDITOR_1), ClosedEarly { .. });
    committee.now = CLOSES;
    assert_misuse!(share(&mut committee, SERVER_1, AUDITOR_1), InGrace { seconds: GRACE, .. });
}

#[test]
fn an_auditor_is_sought_again_before_its_step_and_its_release() {
    let (mut committee, mut asked) = (summoned(Gate, AUDITOR_2), Vec::new());
    loop {
        if committee.duty(AUDITOR_1).unwrap() == Duty::Confirm(AUDITOR_2) {
            asked.extend(committee.board.log.missing(AUDITOR_2));
        }
        if !committee.advance() {
            break;
        }
    }
    assert_eq!(asked, [Gate, List, Release]);
}

#[test]
fn a_jump_of_the_boards_clock_ends_nothing() {
    let mut committee = Committee::new(recoverable(3), 2);
    committee.attend();
    committee.now += 365 * 86_400;
    assert_fails!(committee.vote("voter 0", b"aye"), Refused(Fault::LateBallot));
    committee.now = CLOSES - 1;
    committee.vote("voter 0", b"aye").unwrap();
}

#[test]
fn a_summons_lapses_with_the_dealers_next_record_and_a_logged_list_is_never_opened() {
    let mut committee = summoned(Gate, AUDITOR_1);
    committee.take(AUDITOR_1, Step::Gate).unwrap();
    assert_misuse!(share(&mut committee, SERVER_1, AUDITOR_1), NotSummoned(AUDITOR_1));
    let early = Body::Share(dealt(&mut committee, SERVER_1, AUDITOR_1, Seed::Mixing));
    assert_fails!(committee.post_forged(SERVER_1, &early), Refused(Fault::Phase));

    let mut committee = summoned(List, SERVER_1);
    committee.take(SERVER_1, Step::Mix).unwrap();
    assert_misuse!(share(&mut committee, AUDITOR_1, SERVER_1), NotMissing(SERVER_1));
    let late = Body::Share(dealt(&mut committee, AUDITOR_1, SERVER_1, Seed::Mixing));
    assert_fails!(committee.post_forged(AUDITOR_1, &late), Refused(Fault::Phase));
    assert_fails!(committee.post_forged(AUDITOR_1, &Body::Summons(2)), Refused(Fault::Phase));
    committee.absent.clear();
    assert!(matches!(committee.finish().0, Verdict::Accept(_)));
}

#[test]
fn the_board_refuses_a_share_that_is_false_for_another_seed_or_on_another_input() {
    let mut committee = summoned(Gate, AUDITOR_1);
    let true_share = dealt(&mut committee, SERVER_1, AUDITOR_1, Seed::Gate);
    let value = Secret::from_array([1; 32]);
    let other_seed = dealt(&mut committee, SERVER_1, AUDITOR_1, Seed::Repetition);
    for (author, share, fault) in [
        (SERVER_1, Share { value, ..true_share.clone() }, Fault::Share),
        (SERVER_2, true_share.clone(), Fault::Share),
        (AUDITOR_1, true_share.clone(), Fault::Author),
        (SERVER_1, other_seed, Fault::Phase),
        (SERVER_1, Share { dealer: 4, ..true_share.clone() }, Fault::Malformed),
    ] {
        assert_fails!(committee.post_forged(author, &Body::Share(share)), Refused(it) if it == fault);
    }
    let astray = committee.forge(SERVER_1, &Body::Share(true_share), |it| it.parent = [0; 32]);
    assert_fails!(committee.board.post(&astray, CLOSES), Refused(Fault::ForeignParent));
}

#[test]
fn one_share_short_recovers_nothing_and_still_qualifies() {
    let mut committee = summoned(List, SERVER_1);
    for holder in [AUDITOR_1, AUDITOR_2] {
        share(&mut committee, holder, SERVER_1).unwrap();
    }
    assert_misuse!(committee.take(AUDITOR_1, Step::Proxy(SERVER_1)), NotRecovered(SERVER_1));
    committee.take(SERVER_1, Step::Mix).unwrap();
    committee.absent.clear();
    assert!(matches!(committee.finish().0, Verdict::Qualified(_)));
}

#[test]
fn a_share_that_the_board_left_out_qualifies_when_it_is_shown() {
    let mut committee = summoned(List, SERVER_1);
    let none = Evidence::default();
    let withheld = committee.sign(AUDITOR_1, committee.share(SERVER_1, &none)).unwrap();
    let made_up = Share { value: Secret::from_array([1; 32]), dealer: 2, seed: Seed::Mixing };
    let made_up = committee.forge(AUDITOR_1, &Body::Share(made_up), |_| ());
    committee.take(SERVER_1, Step::Mix).unwrap();
    committee.absent.clear();
    committee.attend();
    let verdict = |shown| Audit::new().record(shown).verify(committee.board.store()).unwrap();
    assert!(matches!(verdict(withheld), Verdict::Qualified(it) if it.shared == [SERVER_1]));
    assert!(matches!(verdict(made_up), Verdict::Accept(_)));
}

#[test]
fn the_missing_record_or_an_abort_stops_a_holder_for_good_once_shown() {
    let mut committee = summoned(List, SERVER_1);
    let shown = |record| Evidence { records: vec![record], ..Evidence::default() };
    let list = committee.sign(SERVER_1, Step::Mix).unwrap();
    let forged = Record::sign(list.header, list.body(), &committee.office(SERVER_2).official().key);
    let (list, forged) = (shown(list), shown(forged));
    assert_misuse!(committee.take(AUDITOR_1, committee.share(SERVER_1, &list)), Withheld(..));
    assert_misuse!(share(&mut committee, AUDITOR_1, SERVER_1), Withheld(SERVER_1, List));
    committee.take(SERVER_2, committee.share(SERVER_1, &forged)).unwrap().unwrap();

    let abort = shown(committee.sign(SERVER_1, Step::Abort("I am shut out")).unwrap());
    assert_fails!(committee.take(AUDITOR_2, committee.share(SERVER_1, &abort)), Halted(_));
    assert_fails!(share(&mut committee, AUDITOR_2, SERVER_1), Halted(_));
}

#[test]
fn a_second_dealer_is_refused_by_the_log_and_by_the_ledger() {
    let mut committee = summoned(List, SERVER_1);
    let none = Evidence::default();
    // The board hides this share, and logs the dealer's list after all.
    let withheld = committee.sign(AUDITOR_1, committee.share(SERVER_1, &none)).unwrap();
    committee.take(SERVER_1, Step::Mix).unwrap();
    committee.absent = vec![SERVER_2];
    committee.summon(SERVER_2);
    assert_misuse!(share(&mut committee, AUDITOR_1, SERVER_2), TooManyDealers(SERVER_2));
    let shown = Evidence { records: vec![withheld], ..none };
    assert_misuse!(committee.take(AUDITOR_2, committee.share(SERVER_2, &shown)), TooManyDealers(_));

    let mut committee = summoned(List, AUDITOR_1);
    share(&mut committee, SERVER_1, AUDITOR_1).unwrap();
    committee.take(AUDITOR_1, Step::Mix).unwrap();
    committee.absent.clear();
    let mut committee = committee.lose(List, SERVER_2);
    committee.summon(SERVER_2);
    assert_misuse!(share(&mut committee, AUDITOR_2, SERVER_2), TooManyDealers(SERVER_2));
    let second = Body::Share(dealt(&mut committee, AUDITOR_2, SERVER_2, Seed::Mixing));
    assert_fails!(committee.post_forged(AUDITOR_2, &second), Refused(Fault::TooManyDealers));
}

#[test]
fn an_auditor_and_a_server_always_stay_unshared() {
    let log = |each, recovery| Committee::new(recoverable(recovery), each).board.log;
    let [a, b, c] = [0, 1, 2].map(Party::auditor);
    assert!(log(3, 4).may_share(&[a, b]) && !log(3, 4).may_share(&[a, b, SERVER_1]));
    assert!(log(4, 5).may_share(&[a, b, c]) && !log(3, 5).may_share(&[a, SERVER_1]));
    let mut uneven = Committee::new(recoverable(4), 3);
    let mut officials = uneven.manifest.officials().clone();
    officials.servers.extend(officials.auditors.pop());
    for _ in 0..2 {
        let manifest = uneven.manifest.replacing([8; 32], recoverable(4), officials.clone());
        uneven.manifest = manifest.unwrap();
        uneven
            .post_forged(Party::ADMINISTRATOR, &Body::Manifest(uneven.manifest.clone().into()))
            .unwrap();
        let few = if officials.auditors.len() == 2 { [a, b] } else { [SERVER_1, SERVER_2] };
        assert!(!uneven.board.log.may_share(&few) && uneven.board.log.may_share(&[a, SERVER_1]));
        std::mem::swap(&mut officials.auditors, &mut officials.servers);
    }
}

#[test]
fn a_repetition_seed_waits_for_the_other_auditors_and_for_a_sound_mix() {
    let mut committee = Committee::voted(recoverable(3), 2);
    while !committee.board.log.due().contains(&(Release, AUDITOR_1)) {
        committee.advance();
    }
    committee.absent = vec![AUDITOR_1, AUDITOR_2];
    committee.summon(AUDITOR_1);
    assert_fails!(share(&mut committee, SERVER_1, AUDITOR_1), NotReady(_));

    // The last server drops everything, and the second auditor releases all the same.
    let mut committee = without(List, SERVER_2);
    let (shape, log) = (committee.manifest.shape(), &committee.board.log);
    let (output, rejected) =
        (onion::Listing::of(&[], shape.item_len(4)), log.turnout + log.wires());
    let empty = Body::List(onion::StepOutcome { output, rejected, duplicates: 0 });
    let record = committee.forge(SERVER_2, &empty, |_| ());
    let draft = archive::ArchiveMut::draft(committee.board.store(), record.file_name().unwrap());
    committee.board.post_file(&record, draft.unwrap(), CLOSES).unwrap();
    for auditor in [AUDITOR_1, AUDITOR_2] {
        committee.take(auditor, Step::Open).unwrap();
    }
    let secret = committee.keyring(AUDITOR_2).secrets[4].clone();
    committee.post_forged(AUDITOR_2, &Body::Release(secret)).unwrap();
    committee.absent = vec![AUDITOR_1];
    committee.summon(AUDITOR_1);
    assert_fails!(share(&mut committee, SERVER_1, AUDITOR_1), Blame(it) if it.party == SERVER_2);
}

/// Has this mixer deal another secret in place of one seed, and leave before it is needed.
fn deal_falsely(dealer: Party, seed: Seed, kind: RecordType) -> Committee {
    let mut committee = Committee::new(recoverable(3), 2).lose(RecordType::Deal, dealer);
    let keyring = committee.keyring(dealer).clone();
    let places = if dealer.role == Role::Auditor { &[2, 4, 1, 3][..] } else { &[1] };
    let mut seeds: Vec<_> = places.iter().map(|&at| &keyring.secrets[at]).collect();
    let wrong = Secret::from_array([6; 32]);
    seeds[seed as usize] = &wrong;
    let log = &committee.board.log;
    let dealing = Dealing { election: log.fingerprint().unwrap(), shape: log.shape(), dealer };
    let deal = dealing.deal(&seeds, 3, |it| log.public_key(it, KeyUse::Escrow)).unwrap();
    assert_fails!(
        committee.post_forged(dealer, &Body::Deal(deal[1..].to_vec())),
        Refused(Fault::Malformed)
    );
    committee.post_forged(dealer, &Body::Deal(deal)).unwrap();
    committee.absent.clear();
    committee.attend();
    committee.vote("voter 0", b"aye").unwrap();
    committee.now = CLOSES;
    committee.lose(kind, dealer)
}

#[test]
fn shares_that_give_a_wrong_seed_blame_the_dealer() {
    for (dealer, seed, kind, rule, fault) in [
        (SERVER_1, Seed::Mixing, List, 3, Fault::OpenedKey),
        (AUDITOR_1, Seed::Mixing, List, 3, Fault::OpenedKey),
        (AUDITOR_1, Seed::Gate, Gate, 3, Fault::OpenedKey),
        (AUDITOR_2, Seed::Wires, Open, 4, Fault::Wires),
        (AUDITOR_2, Seed::Repetition, Release, 7, Fault::ReleasedKey),
    ] {
        let mut committee = deal_falsely(dealer, seed, kind);
        committee.summon(dealer);
        for _ in Seed::behind(kind) {
            for holder in committee.mixers().into_iter().filter(|&it| it != dealer) {
                share(&mut committee, holder, dealer).unwrap();
            }
        }
        assert_blames(committee.verdict(), dealer, rule, fault);
    }
}

#[test]
fn a_holder_finds_a_deal_that_it_cannot_open_or_that_commits_to_other_shares() {
    for flipped in [0, 1, 2] {
        let mut committee = Committee::new(recoverable(3), 2).lose(RecordType::Deal, SERVER_2);
        let mut deal = committee.sign(SERVER_2, Step::Deal).unwrap().body().to_vec();
        let part = deal.len() / 3;
        deal[[0, part - 33, part - 1][flipped]] ^= 1;
        committee.post_forged(SERVER_2, &Body::Deal(deal)).unwrap();
        let log = committee.board.store().clone();
        assert_fails!(committee.office(AUDITOR_1).check_deals(&log), Damaged(it) if it.file.contains("server 2"));
        committee.office(AUDITOR_2).check_deals(&log).unwrap();
    }
}

#[test]
fn a_server_that_has_mixed_needs_only_its_escrow_secret() {
    let mut committee = without(List, SERVER_2);
    let (mut rng, id) = (committee.rng.clone(), committee.manifest.id());
    let mut flaw = |server| {
        let mut keyring = committee.keyring(server).clone();
        keyring.erase(&mut rng);
        let checked = keyring.check_backup(id, MemoryLedger::new(), committee.board.store());
        let Err(Error::Damaged(damage)) = checked else { panic!("{checked:?}") };
        damage.file
    };
    assert_eq!([flaw(SERVER_1), flaw(SERVER_2)], ["the ledger", "the secrets"]);
}

#[test]
fn a_finished_keyring_opens_no_share() {
    let mut committee = summoned(List, SERVER_1);
    let (mut keyring, mut rng) = (committee.keyring(AUDITOR_1).clone(), committee.rng.clone());
    let escrow = *keyring.escrow.as_ref().unwrap().expose();
    assert!(keyring.finish(&mut rng) && !keyring.finish(&mut rng) && !keyring.add_escrow(&mut rng));
    let stored = keyring.to_bytes();
    assert!(!stored.windows(32).any(|bytes| bytes == escrow));
    let keyring = Keyring::from_bytes(&stored).unwrap();
    committee.offices[2] = Office::new(&keyring, &committee.manifest, MemoryLedger::new()).unwrap();
    assert_fails!(share(&mut committee, AUDITOR_1, SERVER_1), Erased);
}
