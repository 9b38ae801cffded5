//! A voter reads only a little of the board, and takes none of that on trust.

use super::relay::{Relay, replacing, spoiling};
use super::*;
use crate::audit::{Receipt, Standing};
use crate::board::record::{Body, MAX_BODY_LEN, SigningKey, TreeHead};
use crate::net::reading;
use crate::onion::Listing;

fn receipt_for(id: RecordId, posted: Posted) -> Receipt {
    Receipt::new(id, posted.leaf, posted.position, posted.proof, posted.checkpoint)
}

/// An open vote with one ballot.
fn voted(terms: Terms) -> (Scene, Served, Record) {
    let mut scene = Scene::new(terms, PARTIES, 1).until(RecordType::Close, ADMINISTRATOR);
    let ballot = scene.ballot(&scene.election(), 0, 0, b"aye");
    scene.board.post(&ballot, scene.now).unwrap();
    let served = Served::like(&scene);
    (scene, served, ballot)
}

#[test]
fn a_brief_check_counts_a_ballot_only_with_a_signed_close_and_a_proof() {
    let (mut scene, served, ballot) = voted(Terms { min_ballots: 1, ..terms() });
    let receipt = receipt_for(ballot.id(), served.remote.post(&ballot).unwrap());
    let manifest = scene.manifest.clone();
    let standing = || receipt.check_briefly(&served.remote, &manifest).unwrap();
    assert_eq!(standing(), Some(Standing::Counted { closed: false, cosigners: Vec::new() }));
    scene.advance().unwrap();
    served.catch_up(&scene);
    let cosigners = vec![AUDITOR_1, AUDITOR_2];
    assert_eq!(standing(), Some(Standing::Counted { closed: true, cosigners }));

    for faulty in ["head", "record 9", "close", "proof"] {
        let liar = spoiling(&served, faulty);
        assert_eq!(receipt.prove_counted(&liar, &manifest), None, "{faulty}");
    }
    served.remote.post(&scene.abort(SERVER_1)).unwrap();
    assert_eq!(standing(), None);
}

#[test]
fn a_brief_check_counts_no_false_receipt_and_no_ballot_that_may_be_replaced() {
    let (scene, served, ballot) = voted(terms());
    let check = |receipt: Receipt| receipt.check_briefly(&served.remote, &scene.manifest);
    let (posted, wires) = (served.remote.post(&ballot).unwrap(), &records_of(&scene)[8]);
    let unproven = Posted { proof: Vec::new(), ..posted.clone() };
    assert!(matches!(check(receipt_for(ballot.id(), unproven)), Err(Error::Damaged(_))));
    assert_eq!(check(receipt_for(wires.id(), posted)).unwrap(), None);
    assert_eq!(check(receipt_for(wires.id(), served.post(&scene, wires).unwrap())).unwrap(), None);

    let (scene, served, ballot) = voted(revoting_terms());
    let receipt = receipt_for(ballot.id(), served.remote.post(&ballot).unwrap());
    assert_eq!(receipt.check_briefly(&served.remote, &scene.manifest).unwrap(), None);
}

#[test]
fn the_proof_of_another_record_is_no_answer_to_a_post() {
    let (scene, served, logged) = voted(terms());
    let client = served.remote.client.clone();
    let dropped = scene.ballot(&scene.election(), 1, 0, b"nay");
    for repeated in [false, true] {
        let mut answer = client.append(logged.as_bytes()).unwrap();
        answer.repeated = repeated;
        assert!(Posted::confirm(&client, &logged, answer.clone()).is_ok());
        assert!(matches!(Posted::confirm(&client, &dropped, answer), Err(Error::Network(_))));
    }
}

#[test]
fn a_ballot_that_the_board_has_not_signed_for_is_not_shown_as_the_last() {
    let (scene, served, logged) = voted(terms());
    let withheld = scene.ballot(&scene.election(), 0, 0, b"nay");
    let other_signer = Checkpoint::sign(
        scene.board.log.head().unwrap(),
        &SigningKey::from_secret(&crate::Secret::from_array([9; 32])),
        1000,
    );
    let proven = |board: &dyn bulletin_board::Published| {
        reading::proven_record(board, 9, &scene.manifest).map(|record| record.id())
    };
    assert_eq!(proven(&Relay::to(&served, |_, _| true)).unwrap(), logged.id());
    for (name, forged) in
        [("record", withheld.as_bytes()), ("head", other_signer.to_string().as_bytes())]
    {
        let error = proven(&replacing(&served, name, forged)).unwrap_err();
        assert!(error.to_string().contains("not in its log"), "{name}: {error}");
    }
}

#[test]
fn a_board_cannot_make_a_voter_fetch_more_than_a_setup() {
    let mut scene = Scene::before(RecordType::Wires, AUDITOR_1);
    let served = Served::like(&scene);
    let long_log = TreeHead { size: 10_000, ..scene.board.log.head().unwrap() };
    let long_log = Checkpoint::sign(long_log, &scene.board.key, 1000).to_string();
    let [wide_roll, long_roll] =
        [(1, 33), (u64::from(MAX_VOTERS) + 1, 32)].map(|(count, item_len)| {
            let roll = Body::Roll(Listing { count, item_len, root: [0; 32] });
            scene.forge(Party::AUTHORITY, &roll, |_| ())
        });
    let long_record = Record::sign(wide_roll.header, &vec![0; MAX_BODY_LEN], &scene.board.key);
    for (name, forged) in [
        ("start", long_log.as_bytes()),
        ("record", long_record.as_bytes()),
        ("record 1", wide_roll.as_bytes()),
        ("record 1", long_roll.as_bytes()),
    ] {
        let error = reading::setup(&replacing(&served, name, forged)).unwrap_err();
        assert!(error.to_string().contains("more before `start`"), "{name}: {error}");
    }
}

#[test]
fn a_log_that_no_disk_holds_is_not_downloaded() {
    let (scene, served, _) = voted(terms());
    let endless = TreeHead { size: 1 << 50, ..scene.board.log.head().unwrap() };
    let endless = Checkpoint::sign(endless, &scene.board.key, 1000).to_string();
    let (liar, (path, _parent)) = (replacing(&served, "head", endless.as_bytes()), scratch());
    let error = crate::net::mirror::update(&liar, &path, None, &Progress::default()).unwrap_err();
    assert!(error.to_string().contains("log: the disk is full"), "{error}");
}
