//! Honest elections, and voters who try to spoil one. No voter can cause blame or a halt.

use super::scene::*;
use crate::RecordType::{Close, Wires};
use crate::audit::Report;
use crate::board::record::{BallotBody, SigningKey};
use crate::onion::{Filling, LayerKey, SecretKey};
use crate::ranked::{BallotStyle, Contest};
use crate::*;

/// The rejected and the duplicates of each layer.
fn drops(report: &Report) -> Vec<(u64, u64)> {
    report.layers.iter().map(|layer| (layer.rejected, layer.duplicates)).collect()
}

fn onion_of(ballot: &Record) -> Vec<u8> {
    BallotBody::decode(ballot.body()).unwrap().onion.to_vec()
}

#[test]
fn every_suite_delivers_every_message_with_and_without_a_gate() {
    for &suite in Suite::ALL {
        for terms in [terms(), revoting_terms()] {
            let mut scene = Scene::new(Terms { suite, ..terms }, PARTIES, 1);
            let (report, messages) = scene.accepted();
            assert_eq!(messages, (0..5).map(Scene::message).collect::<Vec<_>>());
            assert_eq!((report.roll, report.mixed, report.valid), (5, 5, 5));
            assert_eq!((report.delta[0].changed, report.delta[0].probability), (1, 5.0 / 8.0));

            let size: usize = scene.board.store().entries().map(|(_, bytes)| bytes.len()).sum();
            let estimate = sizing::disk_bytes(scene.manifest.terms(), 2, 2, 5) as usize;
            assert!((size..size + 16_000).contains(&estimate), "{estimate} for {size}");
        }
    }
}

#[test]
fn junk_is_dropped_at_the_layer_where_it_fails() {
    for suite in [Suite::Lwe1024, Suite::MlKem768] {
        let parties = Parties { voters: 6, ..PARTIES };
        let mut scene =
            Scene::new(Terms { suite, ..terms() }, parties, 1).until(Close, ADMINISTRATOR);
        for depth in 0..5 {
            let junk = vec![depth as u8; scene.board.log.shape().item_len(depth)];
            let onion = if depth == 0 { junk } else { scene.wrap(1..=depth as u16, &junk) };
            scene.cast_onion(depth, &onion).unwrap();
        }
        scene.board.post(&scene.ballot(&scene.election(), 5, 0, b"aye"), 0).unwrap();
        let (report, messages) = scene.accepted();
        assert_eq!(drops(&report), [(1, 0); 5]);
        assert_eq!((report.unproven_drops, messages), (2, vec![b"aye".to_vec()]));
    }
}

#[test]
fn a_copied_flipped_or_rewrapped_ballot_comes_out_once() {
    let parties = Parties { voters: 8, ..PARTIES };
    let mut scene = Scene::new(terms(), parties, 1).until(Close, ADMINISTRATOR);
    let original = scene.ballot(&scene.election(), 0, 0, b"aye");
    let mut onion = onion_of(&original);
    scene.cast_onion(1, &onion).unwrap();
    scene.board.post(&original, 0).unwrap();
    *onion.last_mut().unwrap() ^= 1;
    scene.cast_onion(2, &onion).unwrap();
    for depth in 1..=4 {
        let layers = (depth + 1..=5).map(|number| scene.board.log.layer(number).unwrap());
        let route = onion::Route::new(layers.collect(), 3).unwrap();
        let inner = route.seal(&scene.onion_secret(0, 0), b"aye").unwrap();
        let rewrapped = scene.wrap(1..=depth, &inner);
        scene.cast_onion(2 + usize::from(depth), &rewrapped).unwrap();
    }
    let wire = scene.file(Wires, AUDITOR_2)[..onion.len()].to_vec();
    scene.cast_onion(7, &wire).unwrap();

    let (report, messages) = scene.accepted();
    assert_eq!(messages, [b"aye"]);
    assert_eq!(drops(&report), [(1, 3), (0, 1), (0, 1), (0, 1), (0, 0)]);
}

#[test]
fn equal_votes_and_zeros_are_ballots_like_any_other() {
    let style = BallotStyle::new(vec![Contest::new("", ["Ada"])]);
    let mut scene =
        Scene::new(Terms { style: Some(style), ..terms() }, PARTIES, 1).until(Close, ADMINISTRATOR);
    let (election, cast) =
        (scene.election(), [[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 0], [1, 2, 0]]);
    for (voter, message) in cast.iter().enumerate() {
        scene.board.post(&scene.ballot(&election, voter, 0, message), 0).unwrap();
    }
    let (report, messages) = scene.accepted();
    assert_eq!(messages, cast);
    assert_eq!((report.spoilt, report.blank, report.valid), (2, 1, 2));
}

#[test]
fn the_gate_keeps_a_superseded_ballot_out() {
    let mut scene = Scene::new(revoting_terms(), PARTIES, 1).until(Close, ADMINISTRATOR);
    let election = scene.election();
    let superseded = scene.ballot(&election, 0, 0, b"old");
    scene.board.post(&superseded, 0).unwrap();
    scene.board.post(&scene.ballot(&election, 0, 1, b"new"), 0).unwrap();
    let old = onion_of(&superseded);
    scene.cast_onion(1, &old).unwrap();

    // The first auditor has one key of the gate, which does not open it for re-wrapping.
    let [first, second] = [0, 1].map(|at| scene.auditors[at].secrets.gate.clone());
    let opens = |secrets: [&Secret; 2]| {
        let keys = secrets.map(|secret| SecretKey::from_secret(Suite::MlKem768, secret));
        let gate = LayerKey::new(election.fingerprint(), 0, keys.into()).unwrap();
        let (voter, mut opened) = (superseded.author().index.to_le_bytes(), false);
        gate.open(&mut [&mut old.clone()], |_| voter, |_, _, _| opened = true);
        opened
    };
    assert!(opens([&first, &second]) && !opens([&first, &first]));

    // All that an accomplice can do is to put a gate of its own round some of those bytes.
    let voter = election.roll_index(&SigningKey::from_secret(&scene.credentials[2])).unwrap();
    let message = &old[old.len() - scene.board.log.shape().item_len(0)..];
    let gate = onion::Route::new(vec![scene.board.log.layer(0).unwrap()], message.len()).unwrap();
    let mut rewrapped = vec![0; old.len()];
    gate.seal_batch(&[Filling { secret: &first, message, voter }], &mut rewrapped, |_, _| ());
    scene.cast_onion(2, &rewrapped).unwrap();

    let (report, messages) = scene.accepted();
    assert_eq!(messages, [b"new"]);
    assert_eq!((report.posted, report.superseded, report.mixed), (4, 1, 2));
    assert_eq!(drops(&report)[..2], [(1, 0), (1, 0)]);
}

#[test]
fn a_voter_refuses_another_election_a_wrong_length_and_a_foreign_credential() {
    let mut scene = Scene::before(Close, ADMINISTRATOR);
    let other = roles::Election::read(scene.board.store(), Fingerprint::from_bytes([1; 32]));
    assert!(matches!(other, Err(Error::Damaged(_))));
    let (election, stranger) = (scene.election(), scene.secret());
    let vote = roles::Vote {
        credential: &stranger,
        sequence: 0,
        message: b"aye",
        onion_secret: &stranger,
    };
    assert_misuse!(election.ballot(vote), NotOnRoll);
    assert_misuse!(election.ballot(roles::Vote { message: b"long", ..vote }), MessageLength { .. });
}

#[test]
fn no_credential_is_issued_twice_and_no_voter_invented() {
    let mut scene = Scene::before(RecordType::Roll, Party::AUTHORITY);
    scene.credentials[1] = scene.credentials[0].clone();
    assert_misuse!(scene.advance(), RepeatedVoter);

    let (store, progress, rng) = (archive::Memory::new(), Progress::default(), &mut scene.rng);
    let mut local = LocalElection::start(store, terms(), PARTIES, &progress, rng).unwrap();
    assert_misuse!(local.cast([b"aye"; 6], rng), TooManyMessages);
    assert_misuse!(local.finish(), LowTurnout { .. });
}
