//! A version 2 voter: its place on the roll, its chain of ballots, and its receipts.

use super::poll::{AGAIN, Poll, poll_terms};
use super::wiretap::Wiretap;
use super::*;
use crate::audit::{Fault, Receipt, Standing};
use crate::net::{Bundle, Choice, Wallet};
use crate::roles::{Credential, Step};

fn again(message: &[u8]) -> Choice<'_> {
    Choice { message: Some(message), ..AGAIN }
}

fn seal(
    poll: &Poll,
    ada: &Credential,
    device: &str,
    choice: Choice<'_>,
    board: &Location,
) -> Result<Bundle, Error> {
    let election = Election::read(&*board.setup()?, ada.election)?;
    let mut wallet = Wallet::open(poll.home.path().join(device), ada, &election)?;
    wallet.vote_offline(choice, &poll.home.path().join("out"))
}

fn standing(poll: &Poll, receipt: &Receipt) -> Option<Standing> {
    receipt.check_briefly(&poll.served.remote, &poll.manifest).unwrap().map(|it| it.standing)
}

#[test]
fn devices_with_wrong_clocks_vote_again_in_order() {
    let mut poll = Poll::open(poll_terms());
    let ada = poll.credential("0");
    let election = Election::read(&poll.served.remote.setup().unwrap(), ada.election).unwrap();
    let [ahead, behind]: [fn() -> u64; 2] = [|| u64::MAX, || 0];
    let devices = [
        ("phone", ahead, b"aye"),
        ("laptop", behind, b"eh?"),
        ("phone", ahead, b"aye"),
        ("laptop", behind, b"nay"),
    ];
    for (sequence, (device, clock, message)) in (0..).zip(devices) {
        let mut wallet = Wallet::open(poll.home.path().join(device), &ada, &election).unwrap();
        wallet.clock = clock;
        let position = wallet.vote(again(message), &poll.served.remote).unwrap().receipt.position();
        assert_eq!(poll.served.remote.record(position).unwrap().sequence(), Some(sequence));
    }
    assert_eq!(poll.messages(), [b"nay"]);
}

#[test]
fn a_withheld_ballot_never_displaces_a_later_one() {
    let mut poll = Poll::open(poll_terms());
    let (ada, board) = (poll.credential("0"), poll.served.location());
    let first = seal(&poll, &ada, "phone", Choice::new(b"eh?"), &board).unwrap();
    poll.vote(&ada, "laptop", Choice::new(b"aye")).unwrap();
    assert_fails!(first.cast(&poll.served.remote), Refused(Fault::Sequence));
    let second = seal(&poll, &ada, "phone", again(b"eh?"), &board).unwrap();
    poll.vote(&ada, "laptop", again(b"nay")).unwrap();
    assert_fails!(second.cast(&poll.served.remote), Refused(Fault::Sequence));
    assert_eq!(poll.messages(), [b"nay"]);
}

#[test]
fn a_ballot_that_is_sealed_offline_follows_the_export_or_the_wallets_receipt() {
    let (mut poll, (path, _parent)) = (Poll::open(poll_terms()), scratch());
    poll.served.remote.mirror(&path).unwrap();
    let (ada, export) = (poll.credential("0"), Location::Export(path.clone()));
    let sealed = |message| seal(&poll, &ada, "laptop", again(message), &export).unwrap();
    let cast = |message| sealed(message).cast(&poll.served.remote);
    poll.vote(&ada, "laptop", Choice::new(b"eh?")).unwrap();
    assert_eq!(sealed(b"aye").ballot(), sealed(b"aye").ballot());
    cast(b"aye").unwrap();
    assert_fails!(cast(b"nay"), Refused(Fault::Sequence));
    poll.served.remote.mirror(&path).unwrap();
    // One that is never posted holds up no other.
    sealed(b"eh?");
    cast(b"nay").unwrap();
    assert_eq!(poll.messages(), [b"nay"]);
}

#[test]
fn without_revoting_a_ballot_may_be_sealed_again_until_the_board_has_one() {
    let mut poll = Poll::open(Terms { revoting: Revoting::None, ..poll_terms() });
    let (ada, board) = (poll.credential("0"), poll.served.location());
    let lost = seal(&poll, &ada, "phone", Choice::new(b"aye"), &board).unwrap();
    assert_misuse!(poll.vote(&ada, "phone", Choice::new(b"nay")), HasSealed);
    poll.vote(&ada, "phone", again(b"nay")).unwrap();
    assert_fails!(lost.cast(&poll.served.remote), Superseded);
    assert_misuse!(poll.vote(&ada, "phone", again(b"aye")), HasReceipt(_));
    assert_fails!(poll.vote(&ada, "laptop", again(b"aye")), Superseded);
    assert_eq!(poll.messages(), [b"nay"]);
}

#[test]
fn a_new_credential_overrules_a_thief_and_the_old_one_is_told() {
    let mut poll = Poll::open(Terms { revoting: Revoting::None, ..poll_terms() });
    let stolen = poll.credential("0");
    let thiefs = poll.vote(&stolen, "thief", Choice::new(b"eh?")).unwrap().receipt;
    let (lost, ada, late) = (
        poll.amend("0"),
        {
            poll.amend("late");
            poll.amend("0")
        },
        poll.credential("late"),
    );
    let (path, _parent) = scratch();
    let export = poll.served.remote.mirror(path).unwrap();
    for (device, old) in [("first", &stolen), ("second", &lost)] {
        assert_misuse!(poll.vote(old, device, Choice::new(b"eh?")), ReplacedCredential);
        let election = Election::read(&export, old.election).unwrap();
        assert_misuse!(election.check_credential(&old.secret), ReplacedCredential);
    }
    assert!(poll.vote(&ada, "phone", Choice::new(b"aye")).unwrap().replaces);
    poll.vote(&late, "tablet", Choice::new(b"nay")).unwrap();
    assert_eq!(standing(&poll, &thiefs), Some(Standing::Superseded));
    assert_eq!(poll.messages(), [b"aye", b"nay"]);
}

#[test]
fn a_false_place_on_the_roll_gets_no_ballot() {
    let mut poll = Poll::open(poll_terms());
    let (ada, late) = (poll.credential("0"), poll.amend("late"));
    let amend = poll.served.size() - 1;
    let other_index = |text: &str| {
        let digit = if text.starts_with("index 0") { 1 } else { 0 };
        format!("index {digit}{}", &text["index 0".len()..])
    };
    let served = &poll.served;
    for (number, liar) in [
        Wiretap::editing(served, "voters", other_index),
        Wiretap::editing(served, "voters", |text| text.split_inclusive('\n').take(1).collect()),
        Wiretap::editing(served, "voters", move |text| format!("{text}replaced {amend}\n")),
        Wiretap::editing(served, "voters", |_| "index 0\namend 1\n".to_owned()),
    ]
    .iter()
    .enumerate()
    {
        for (device, credential) in [("phone", &ada), ("tablet", &late)] {
            let answer = poll.vote_at(credential, device, Choice::new(b"aye"), &liar.location());
            assert!(matches!(answer, Err(Error::Network(_))), "{number} {device}: {answer:?}");
        }
    }
    let stranger = Credential { secret: Secret::from_array([1; 32]), ..ada };
    assert_misuse!(poll.vote(&stranger, "laptop", Choice::new(b"aye")), NotOnRoll);
    assert_eq!(poll.served.size(), amend + 1);
}

#[test]
fn reading_the_election_does_not_name_the_voter() {
    let mut poll = Poll::open(poll_terms());
    let (tap, ada) = (Wiretap::on(&poll.served), poll.credential("0"));
    let election = Election::read(&*tap.location().setup().unwrap(), ada.election).unwrap();
    election.check_credential(&ada.secret).unwrap();
    let is_general = |(path, _): &(String, _)| {
        ["checkpoint", "index", "records", "inclusion"].iter().any(|it| path.starts_with(it))
    };
    assert!(tap.take().iter().all(is_general));
}

#[test]
fn a_receipt_is_vouched_for_only_under_the_gates_root() {
    let mut poll = Poll::open(poll_terms());
    let ada = poll.credential("0");
    let first = poll.vote(&ada, "phone", Choice::new(b"aye")).unwrap().receipt;
    let counted = |closed, cosigners: &[Party]| {
        Some(Standing::Counted { closed, cosigners: cosigners.to_vec() })
    };
    assert_eq!(standing(&poll, &first), counted(false, &[]));
    let between = poll.vote(&ada, "phone", again(b"meh")).unwrap().receipt;
    let second = poll.vote(&ada, "phone", again(b"nay")).unwrap().receipt;
    poll.advance();
    poll.take(AUDITOR_2, Step::Cosign);
    assert_eq!(standing(&poll, &second), counted(true, &[]));
    poll.advance();
    assert_eq!(standing(&poll, &second), counted(true, &[AUDITOR_1]));
    poll.advance();
    assert_eq!(standing(&poll, &second), counted(true, &[AUDITOR_1, AUDITOR_2]));
    assert_eq!(standing(&poll, &first), Some(Standing::Superseded));

    let check = |receipt: &Receipt, last: u64| {
        let line = format!("last {} ", second.position());
        let liar = Wiretap::editing(&poll.served, "voters", move |text| {
            text.replace(&line, &format!("last {last} "))
        });
        receipt.check_briefly(&liar.remote(), &poll.manifest).unwrap().map(|it| it.standing)
    };
    assert_eq!(check(&first, first.position()), None);
    assert_eq!(check(&first, between.position()), None);
    assert_eq!(check(&second, second.position() + 1), None);
    poll.take(SERVER_1, Step::Abort("a fire"));
    assert_fails!(second.check_briefly(&poll.served.remote, &poll.manifest), NotReady(_));
}

#[test]
fn a_receipt_that_the_log_has_left_is_missing() {
    let (mut poll, mut fork) = (Poll::open(poll_terms()), Poll::open(poll_terms()));
    let ada = poll.credential("0");
    let receipt = poll.vote(&ada, "phone", Choice::new(b"aye")).unwrap().receipt;
    // A stranger can replay an old checkpoint.
    assert_eq!(standing(&fork, &receipt), None);
    for voters in [1..2, 2..3] {
        fork.all_vote(voters);
        assert!(
            matches!(standing(&fork, &receipt), Some(Standing::Missing(it)) if it.fault == Fault::Fork)
        );
    }
}

#[test]
fn the_board_takes_the_longest_amendment() {
    let mut poll = Poll::open(Terms { amendments: 1000, ..poll_terms() });
    let late = Vec::from_iter((0..1000).map(|number| format!("late {number}")));
    poll.take(Party::AUTHORITY, Step::Amend { serial: 0, voters: &late });
    let last = poll.credential("late 999");
    poll.vote(&last, "phone", Choice::new(b"aye")).unwrap();
}
