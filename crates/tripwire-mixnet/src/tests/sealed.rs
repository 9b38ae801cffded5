//! Cast or audit: a tracker binds a device to what it sealed.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::scene::*;
use crate::RecordType::Close;
use crate::board::record::SigningKey;
use crate::roles::Disclosure;
use crate::*;

/// Python's `struct` and `base64` wrote it, from the documented layout.
const GOLDEN: &str = include_str!("../../tests/golden/audited-ballot-v1.txt");

fn voting(terms: Terms, seed: u64) -> Scene {
    let scene = Scene::new(terms, PARTIES, seed);
    let closer = scene.closer();
    scene.until(Close, closer)
}

#[test]
fn only_the_true_disclosure_gives_the_tracker_again() {
    for &suite in Suite::ALL {
        let mut scene = voting(Terms { suite, ..current_terms() }, 1);
        let election = scene.election();
        let [sealed, twin] = [(); 2].map(|()| election.seal(3, b"aye", &mut scene.rng).unwrap());
        let (tracker, text) = (sealed.tracker(), sealed.disclose().to_text());
        assert_ne!(twin.tracker(), tracker);
        let disclosure: Disclosure = text.parse().unwrap();
        assert_eq!((disclosure.voter, &disclosure.message[..]), (3, &b"aye"[..]));
        assert_eq!(election.reseal(&disclosure).unwrap(), tracker);

        // Every byte is of the header, the election, the voter, the secret or the message.
        let (bytes, mut resealed) = (disclosure.to_bytes(), 0);
        for at in 0..bytes.len() {
            let mut changed = bytes.to_vec();
            changed[at] ^= 1;
            let lie = Disclosure::from_bytes(&changed).ok();
            if let Some(other) = lie.and_then(|lie| election.reseal(&lie).ok()) {
                assert_ne!(other, tracker, "byte {at}");
                resealed += 1;
            }
        }
        assert_eq!(resealed, 4 + 32 + 3);
    }
}

#[test]
fn another_election_another_length_and_version_1_are_refused() {
    let mut scene = voting(current_terms(), 1);
    let (election, other) = (scene.election(), voting(current_terms(), 2).election());
    let sealed = election.seal(0, b"aye", &mut scene.rng).unwrap();
    let (tracker, mut disclosure) = (sealed.tracker(), sealed.disclose());
    assert_misuse!(other.reseal(&disclosure), OtherFingerprint);
    disclosure.election = other.fingerprint();
    assert_ne!(other.reseal(&disclosure).unwrap(), tracker);
    assert_misuse!(election.seal(0, b"no", &mut scene.rng), MessageLength { found: 2, .. });
    assert_misuse!(voting(terms(), 1).election().seal(0, b"aye", &mut scene.rng), NoBooth);
}

#[test]
fn signed_ballots_keep_their_trackers_and_the_last_come_out_of_the_mix() {
    let mut scene = voting(Terms { revoting: Revoting::Last { cap: 2 }, ..current_terms() }, 1);
    for (voter, message) in [(0, b"old"), (1, b"bee"), (2, b"cat"), (0, b"ant")] {
        let (election, credential) = (scene.election(), &scene.credentials[voter]);
        let index = election.roll_index(&SigningKey::from_secret(credential)).unwrap();
        let last = election.last_ballot(credential).unwrap();
        let misplaced = election.seal((index + 1) % 5, message, &mut scene.rng).unwrap();
        assert!(scene.board.post(&misplaced.sign(credential, last.as_ref()), scene.now).is_err());

        let sealed = election.seal(index, message, &mut scene.rng).unwrap();
        let (tracker, ballot) = (sealed.tracker(), sealed.sign(credential, last.as_ref()));
        assert_eq!(ballot.tracker(), Some(tracker));
        scene.board.post(&ballot, scene.now).unwrap();
    }
    let (report, messages) = scene.accepted();
    assert_eq!(messages, [b"ant", b"bee", b"cat"]);
    assert_eq!(report.superseded, 1);
}

#[test]
fn a_stored_disclosure_is_found_in_a_link_and_only_whole() {
    let text = GOLDEN.trim_end();
    for link in [text.to_owned(), format!("See <https://a.example/#audit={text}&board=b>.")] {
        let read: Disclosure = link.parse().unwrap();
        assert_eq!(read.election, Fingerprint::from_bytes([1; 32]));
        assert_eq!((read.voter, &read.message[..], &*read.to_text()), (258, &b"aye"[..], text));
    }
    for end in 0..text.len() {
        assert!(text[..end].parse::<Disclosure>().is_err(), "{end}");
    }
    assert!(format!("{text}AAAA").parse::<Disclosure>().is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_changed_text_is_refused_or_read_as_it_stands(at in 0..100usize, junk: Vec<u8>) {
        let mut bytes = GOLDEN.parse::<Disclosure>().unwrap().to_bytes().to_vec();
        bytes.iter_mut().skip(at).zip(junk).for_each(|(byte, junk)| *byte = junk);
        let text = format!("mixaudit1-{}", BASE64.encode(bytes));
        if let Ok(read) = text.parse::<Disclosure>() {
            prop_assert_eq!(read.to_text(), text);
        }
    }
}
