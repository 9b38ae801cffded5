//! A voter reads only a little of the board, and takes none of that on trust.

use super::relay::{Relay, replacing, spoil};
use super::wiretap::Wiretap;
use super::*;
use crate::audit::{Receipt, Standing};
use crate::board::record::{SigningKey, TreeHead};
use crate::light::reading;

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
    let standing =
        || receipt.check_briefly(&served.remote, &manifest).unwrap().map(|it| it.standing);
    assert_eq!(standing(), Some(Standing::Counted { closed: false, cosigners: Vec::new() }));
    scene.advance().unwrap();
    served.catch_up(&scene);
    let cosigners = vec![AUDITOR_1, AUDITOR_2];
    assert_eq!(standing(), Some(Standing::Counted { closed: true, cosigners }));

    for faulty in ["checkpoint", "records/9/10", "checkpoint/close", "inclusion/9/11"] {
        let liar = Wiretap::changing(&served, move |path, body| {
            if path == faulty {
                spoil(body);
            }
        });
        assert_eq!(receipt.check_briefly(&liar.remote(), &manifest).unwrap(), None, "{faulty}");
    }
    served.remote.post(&scene.abort(SERVER_1)).unwrap();
    assert_fails!(receipt.check_briefly(&served.remote, &manifest), NotReady(_));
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

    // Version 1 has no root over the last ballots.
    let (mut scene, served, ballot) = voted(revoting_terms());
    let receipt = receipt_for(ballot.id(), served.remote.post(&ballot).unwrap());
    scene.advance().unwrap();
    served.catch_up(&scene);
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
    for (name, forged, reason) in [
        ("record", withheld.as_bytes(), "not in its log"),
        ("head", other_signer.to_string().as_bytes(), "not signed by the key"),
    ] {
        let error = proven(&replacing(&served, name, forged)).unwrap_err();
        assert!(error.to_string().contains(reason), "{name}: {error}");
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
