//! Onions and steps against a model that is written straight from the formulas.

use std::sync::atomic::{AtomicBool, Ordering};

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use lattice_core::encryption::lwe1024;
use lattice_wire::merkle::leaf_hash;
use ml_kem::{ml_kem_768, ml_kem_1024};
use sha3::{Digest, Sha3_256, Sha3_512};

use super::scene::*;
use crate::archive::ReadAt;
use crate::onion::{Filling, Layer, LayerKey, Listing, Route, SecretKey, step};
use crate::*;

const ELECTION: Fingerprint = Fingerprint::from_bytes([0xf0; 32]);

fn model_encapsulate(suite: Suite, secret: &[u8; 32], message: [u8; 32]) -> (Vec<u8>, [u8; 32]) {
    let label: &[u8] =
        if suite == Suite::MlKem768 { b"\x0fmlkem768 keygen" } else { b"\x10mlkem1024 keygen" };
    let seed = Sha3_512::digest([label, &secret[..]].concat());
    match suite {
        Suite::Lwe1024 => {
            let (mut ciphertext, mut key) = ([[0; lwe1024::CIPHERTEXT_LEN]], [[0; 32]]);
            let pair = lwe1024::SecretKey::from_seed(secret);
            pair.public_key().encapsulate_batch(&[message], &mut ciphertext, &mut key);
            (ciphertext[0].to_vec(), key[0])
        }
        Suite::MlKem768 => {
            let pair = ml_kem_768::DecapsulationKey::from_seed(seed);
            let (ciphertext, key) =
                pair.encapsulation_key().encapsulate_deterministic(&message.into());
            (ciphertext.to_vec(), key.0)
        }
        Suite::MlKem1024 => {
            let pair = ml_kem_1024::DecapsulationKey::from_seed(seed);
            let (ciphertext, key) =
                pair.encapsulation_key().encapsulate_deterministic(&message.into());
            (ciphertext.to_vec(), key.0)
        }
    }
}

/// An item with any head, and a body that is sealed under any key.
pub(super) fn model_item(head: &[u8], key: &[u8; 32], extra: &[u8], mut text: Vec<u8>) -> Vec<u8> {
    let (nonce, aad) = (Nonce::assume_unique_for_key([0; 12]), [head, extra].concat());
    let cipher = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, key).unwrap());
    cipher.seal_in_place_append_tag(nonce, Aad::from(aad), &mut text).unwrap();
    [head, &text].concat()
}

/// A layer's number, its `extra` and its keys' secrets.
type ModelLayer = (u8, &'static [u8], Vec<[u8; 32]>);

/// `layers` are innermost first.
fn model_onion(
    suite: Suite,
    election: Fingerprint,
    layers: &[ModelLayer],
    secret: &[u8],
    message: &[u8],
) -> Vec<u8> {
    let hash = |parts: &[&[u8]]| Sha3_256::digest(parts.concat()).0;
    let coins = hash(&[b"\x05onion", election.as_bytes(), secret, message]);
    layers.iter().fold(message.to_vec(), |text, (number, extra, secrets)| {
        let (mut head, mut shared) = (Vec::new(), Vec::new());
        for (j, secret) in (0..).zip(secrets) {
            let kem_message = hash(&[b"\x05coins", &coins, &[*number, 0, j, 0]]);
            let (ciphertext, key) = model_encapsulate(suite, secret, kem_message);
            head.extend(ciphertext);
            shared.extend(key);
        }
        let key = hash(&[b"\x03dem", election.as_bytes(), &[*number, 0], &shared]);
        model_item(&head, &key, extra, text)
    })
}

fn secret_keys(suite: Suite, seeds: &[u8]) -> Vec<SecretKey> {
    seeds
        .iter()
        .map(|&seed| SecretKey::from_secret(suite, &Secret::from_array([seed; 32])))
        .collect()
}

fn layer(suite: Suite, number: u16, seeds: &[u8]) -> Layer {
    let keys = secret_keys(suite, seeds).iter().map(SecretKey::public_key).collect();
    Layer::new(ELECTION, number, keys).unwrap()
}

fn secrets(count: usize) -> Vec<Secret> {
    (0..count).map(|at| Secret::derive("test", &[&at.to_le_bytes()])).collect()
}

#[test]
fn onions_match_the_model() {
    for &suite in Suite::ALL {
        let layers =
            vec![layer(suite, 0, &[1, 2]), layer(suite, 1, &[3]), layer(suite, 2, &[4, 5])];
        let (route, secret) = (Route::new(layers, 5).unwrap(), Secret::from_array([9; 32]));
        let mut onion = vec![0; route.onion_len()];
        route.seal_batch(
            &[Filling { secret: &secret, message: b"hello", voter: 258 }],
            &mut onion,
            |_, _| (),
        );
        let model: [ModelLayer; 3] = [
            (2, &[], vec![[4; 32], [5; 32]]),
            (1, &[], vec![[3; 32]]),
            (0, &[2, 1, 0, 0], vec![[1; 32], [2; 32]]),
        ];
        assert!(onion == model_onion(suite, ELECTION, &model, &[9; 32], b"hello"), "{suite}");
    }
}

#[test]
fn posted_wires_match_the_model() {
    let scene = Scene::before(RecordType::Close, ADMINISTRATOR);
    let [first, second] = [0, 1].map(|at| &scene.auditors[at].secrets);
    let [third, fourth] = [0, 1].map(|at| &scene.server_secrets[at][1]);
    let model: [ModelLayer; 5] = [
        (5, &[], vec![*first.repetition.expose(), *second.repetition.expose()]),
        (4, &[], vec![*fourth.expose()]),
        (3, &[], vec![*third.expose()]),
        (2, &[], vec![*second.explicit.expose()]),
        (1, &[], vec![*first.explicit.expose()]),
    ];
    let wire = |i: u64| {
        let input: [&[u8]; 4] = [b"\x04wire", second.wires.expose(), &[1, 0], &i.to_le_bytes()];
        let (election, secret) =
            (scene.board.log.fingerprint().unwrap(), Sha3_256::digest(input.concat()));
        model_onion(Suite::MlKem768, election, &model, &secret, &[0; 3])
    };
    assert!(scene.file(RecordType::Wires, AUDITOR_2) == (0..3).flat_map(wire).collect::<Vec<_>>());
}

#[test]
fn an_onion_of_three_auditors_and_three_servers_has_the_stated_length() {
    let shape = Terms::opaque(64, 1).shape(3, 3);
    assert_eq!((shape.item_len(0), shape.ballot_len()), (19_760, 19_760 + 6_544));
    assert_eq!((1..=6).map(|step| shape.item_len(step)).sum::<usize>(), 72_528);
}

#[test]
fn an_item_opens_only_in_its_election_layer_and_roll_place_under_all_its_keys() {
    for &suite in Suite::ALL {
        let route = Route::new(vec![layer(suite, 0, &[1, 2, 3])], 2).unwrap();
        let mut item = vec![0; route.onion_len()];
        route.seal_batch(
            &[Filling { secret: &secrets(1)[0], message: b"hi", voter: 7 }],
            &mut item,
            |_, _| (),
        );
        let opens = |election, number, seeds: [u8; 3], voter: u32| {
            let key = LayerKey::new(election, number, secret_keys(suite, &seeds)).unwrap();
            let mut opened = false;
            key.open(
                &mut [&mut item.clone()],
                |_| voter.to_le_bytes(),
                |_, _, text| opened = text == b"hi",
            );
            opened
        };
        assert!(opens(ELECTION, 0, [1, 2, 3], 7));
        assert!(!opens(Fingerprint::from_bytes([0; 32]), 0, [1, 2, 3], 7));
        assert!(!opens(ELECTION, 1, [1, 2, 3], 7));
        assert!(!opens(ELECTION, 0, [1, 2, 3], 8));
        for wrong in [[9, 2, 3], [1, 9, 3], [1, 2, 9], [2, 1, 3]] {
            assert!(!opens(ELECTION, 0, wrong, 7));
        }
    }
}

/// Were a rejection only replaced by a fixed key, anyone could seal under that key.
#[test]
fn a_rejected_ciphertext_stays_rejected_whatever_follows_it() {
    let key = LayerKey::new(ELECTION, 1, secret_keys(Suite::Lwe1024, &[1])).unwrap();
    let dem = onion::h("dem", &[ELECTION.as_bytes(), &[1, 0], &[0; 32]]);
    let item = model_item(&[3; lwe1024::CIPHERTEXT_LEN], &dem, &[], b"hi".to_vec());
    assert_eq!(
        step(&key, &item, &Listing::of(&item, item.len()), &mut Vec::new()).unwrap().rejected,
        1
    );
}

#[test]
fn a_step_drops_deduplicates_and_sorts_at_every_batch_size() {
    for &suite in Suite::ALL {
        let route = Route::new(vec![layer(suite, 1, &[1])], 2).unwrap();
        let key = LayerKey::new(ELECTION, 1, secret_keys(suite, &[1])).unwrap();
        let long = if suite == Suite::MlKem768 { 3300 } else { 200 };
        for count in [0, 1, 5, 7, 97, long] {
            // Every fourth message repeats the one before, and every seventh item is spoilt.
            let message = |at: usize| (at as u16 - u16::from(at % 4 == 3)).to_le_bytes();
            let messages: Vec<u8> = (0..count).flat_map(message).collect();
            let mut input = route.seal_many(&secrets(count), &messages).unwrap();
            for (at, item) in input.chunks_mut(route.onion_len()).enumerate().skip(6).step_by(7) {
                item[at * 31 % route.onion_len()] ^= 1;
            }
            let mut expected: Vec<_> = (0..count).filter(|at| at % 7 != 6).map(message).collect();
            let valid = expected.len();
            expected.sort_by_key(|message| leaf_hash(message));
            expected.dedup();

            let mut output = Vec::new();
            let listing = Listing::of(&input, route.onion_len());
            let outcome = step(&key, &input, &listing, &mut output).unwrap();
            assert_eq!(output, expected.concat());
            assert_eq!(outcome.output, Listing::of(&output, 2));
            let drops = ((count - valid) as u64, (valid - expected.len()) as u64);
            assert_eq!((outcome.rejected, outcome.duplicates), drops);
        }
    }
}

#[test]
fn a_step_refuses_an_input_that_is_not_the_listed_one() {
    /// Gives other bytes once each item has been read.
    struct Fickle(Vec<u8>);
    impl ReadAt for Fickle {
        fn size(&self) -> u64 {
            self.0.size()
        }
        fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
            self.0.read_at(offset, buffer)?;
            buffer[0] ^= u8::from(buffer.len() < self.0.len());
            Ok(())
        }
    }

    let route = Route::new(vec![layer(Suite::MlKem768, 1, &[1])], 1).unwrap();
    let key = LayerKey::new(ELECTION, 1, secret_keys(Suite::MlKem768, &[1])).unwrap();
    let input = route.seal_many(&secrets(2), b"ab").unwrap();
    let (right, mut output) = (Listing::of(&input, route.onion_len()), Vec::new());
    for wrong in [
        Listing { root: [0; 32], ..right },
        Listing { count: u64::MAX, ..right },
        Listing { item_len: 0, ..right },
    ] {
        assert!(matches!(step(&key, &input, &wrong, &mut output), Err(Error::Damaged(_))));
    }
    let short = step(&key, &input, &Listing::of(&input, 2), &mut output);
    assert_misuse!(short, ShortItem(_));
    assert!(matches!(step(&key, &Fickle(input), &right, &mut output), Err(Error::Damaged(_))));
    assert!(output.is_empty());
}

/// The sender of an item knows its DEM key, and so can give any other plaintext a valid tag.
#[test]
fn a_step_writes_nothing_that_an_items_sender_swapped_in_after_the_first_pass() {
    struct Swapped([Vec<u8>; 2], AtomicBool);
    impl ReadAt for Swapped {
        fn size(&self) -> u64 {
            self.0[0].size()
        }
        fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
            self.0[usize::from(self.1.swap(true, Ordering::Relaxed))].read_at(offset, buffer)
        }
    }

    let key = LayerKey::new(ELECTION, 1, secret_keys(Suite::MlKem768, &[1])).unwrap();
    let (head, shared) = model_encapsulate(Suite::MlKem768, &[1; 32], [2; 32]);
    let dem = onion::h("dem", &[ELECTION.as_bytes(), &[1, 0], &shared]);
    let items = [b"aye", b"nay"].map(|text| model_item(&head, &dem, &[], text.to_vec()));
    let (listing, mut output) = (Listing::of(&items[0], items[0].len()), Vec::new());
    let outcome = step(&key, &Swapped(items, AtomicBool::new(false)), &listing, &mut output);
    assert!(matches!(outcome, Err(Error::Damaged(_))) && output.is_empty());
}

#[test]
fn layers_and_routes_refuse_what_does_not_fit() {
    let key = |suite| secret_keys(suite, &[1])[0].public_key();
    assert!(Layer::new(ELECTION, 1, Vec::new()).is_err());
    assert!(Layer::new(ELECTION, 1, vec![key(Suite::MlKem768), key(Suite::MlKem1024)]).is_err());
    let [first, second] = [1, 2].map(|number| layer(Suite::MlKem768, number, &[1]));
    assert!(Route::new(vec![second, first.clone()], 1).is_err());
    assert!(Route::new(vec![first.clone()], 0).is_err());
    assert!(Route::new(vec![first], 2).unwrap().seal(&secrets(1)[0], b"abc").is_err());
}

#[test]
fn small_stack_suffices_for_a_whole_election_in_every_suite() {
    let elections = || {
        for &suite in Suite::ALL {
            let parties = Parties { auditors: 1, servers: 1, voters: 1 };
            let terms = Terms { suite, tripwires: 1, ..revoting_terms() };
            assert_eq!(Scene::new(terms, parties, 1).accepted().1, [Scene::message(0)]);
            let key = secret_keys(suite, &[1])[0].public_key();
            let decoded = onion::PublicKey::from_bytes(&key.clone().to_bytes()).unwrap();
            assert!(decoded.to_bytes() == key.to_bytes());
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(elections).unwrap().join().unwrap();
}
