//! The default profile's known answers, in both sets and on every back end.

use super::support::{ENGINES, Model, answers, bytes, list, sha3, ternary};
use crate::params::RANK;
use crate::{ParameterSet, PeerKey, SecretKey, expand};

#[test]
fn the_matrix_comes_from_its_label() {
    for set in ParameterSet::ALL {
        let (expected, model) = (&answers(set)["matrix"], Model::of(set));
        let expanded = ENGINES.iter().filter(|engine| engine.set == set).map(|engine| {
            let mut entries = vec![0; RANK * set.vector_bytes()];
            for (row, entries) in (0..).zip(entries.chunks_mut(set.vector_bytes())) {
                engine.oracles().matrix_row(row, entries);
            }
            entries
        });
        let expanded: Vec<_> = expanded.collect();
        assert!(expanded.iter().all(|entries| *entries == expanded[0]));
        let table: Vec<u8> =
            model.integers(&expanded[0]).iter().flat_map(|x| model.coefficient(x)).collect();
        assert_eq!(hex::encode(&table[..model.len]), expected["first"]);
        assert_eq!(hex::encode(&table[table.len() - model.len..]), expected["last"]);
        assert_eq!(hex::encode(sha3(&table)), expected["sha3"]);
    }
}

#[test]
fn keys_match() {
    for engine in &*ENGINES {
        let (model, backend) = (Model::of(engine.set), engine.backend);
        let encodings = [-1, 0, 1].map(|value| model.coefficient(&value.into()));
        for case in list(&answers(engine.set)["keys"]) {
            let seed = bytes(&case["seed"]);
            for (n, noise) in engine.oracles().noise(&seed).iter().enumerate() {
                let encoded = ternary(noise).into_iter().flat_map(|x| &encodings[(x + 1) as usize]);
                assert_eq!(
                    hex::encode(sha3(&Vec::from_iter(encoded.copied()))),
                    case["noise_sha3"][n]
                );
            }
            let key = SecretKey::from_seed_on(engine, &seed);
            let public = key.public_key();
            let coefficients = [public.half(0), public.half(1)].concat();
            assert_eq!(hex::encode(&coefficients[..model.len]), case["public_first"], "{backend}");
            assert_eq!(hex::encode(sha3(&coefficients)), case["public_sha3"], "{backend}");
            assert_eq!(hex::encode(public.fingerprint()), case["digest"], "{backend}");
        }
    }
}

#[test]
fn exchanges_match_from_both_sides() {
    for engine in &*ENGINES {
        for case in list(&answers(engine.set)["exchange"]) {
            let [a, b] = ["a", "b"].map(|side| {
                let key = SecretKey::from_seed_on(engine, &bytes(&case[format!("seed_{side}")]));
                (key, bytes::<Vec<u8>>(&case[format!("id_{side}")]))
            });
            let [user_a, user_b] = [&a, &b].map(|(key, identity)| expand::User {
                digest: key.public_key().fingerprint(),
                identity,
            });
            assert_eq!(user_a.is_left_of(&user_b), case["a_is_left"]);
            for ((ours, our_identity), (theirs, their_identity)) in [(&a, &b), (&b, &a)] {
                let peer = PeerKey::assume_honest(theirs.public_key().clone());
                let (context, rounded) =
                    ours.reconcile(engine, our_identity, &peer, their_identity);
                assert_eq!(hex::encode(context), case["ctx"]);
                assert_eq!(hex::encode(*rounded), case["raw"], "{}", engine.backend);
                let shared = engine.oracles().shared_key(&context, &rounded);
                assert_eq!(hex::encode(shared), case["shared_key"]);
            }
        }
    }
}

#[test]
fn proven_peers_give_the_same_shared_keys() {
    for set in ParameterSet::ALL {
        for case in list(&answers(set)["exchange"]) {
            let [a, b] =
                ["seed_a", "seed_b"].map(|seed| SecretKey::from_seed_in(set, &bytes(&case[seed])));
            let [a_name, b_name] = ["id_a", "id_b"].map(|name| bytes::<Vec<u8>>(&case[name]));
            let peer = PeerKey::verify(b.prove(&mut crate::system_rng())).unwrap();
            let shared = a.derive(&a_name, &peer, &b_name).unwrap();
            assert_eq!(hex::encode(shared.as_bytes()), case["shared_key"]);
        }
    }
}

#[test]
fn every_back_end_works_on_a_small_stack() {
    let exchange = || {
        for engine in &*ENGINES {
            let key = SecretKey::from_seed_on(engine, &[1; 32]);
            let peer = PeerKey::assume_honest(key.public_key().clone());
            assert!(
                key.reconcile(engine, b"a", &peer, b"b")
                    == key.reconcile(engine, b"b", &peer, b"a")
            );
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(exchange).unwrap().join().unwrap();
}
