use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use swoosh::{Message, ParameterSet, PeerKey, ProvenKey, PublicKey, SecretKey, system_rng};

use crate::{key, on_small_stack, peer};

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_two_users_agree(seeds: [[u8; 32]; 2], a_name: Vec<u8>, b_name: Vec<u8>, set in 0..2_usize) {
        let [a, b] = seeds.map(|seed| SecretKey::from_seed_in(ParameterSet::ALL[set], &seed));
        prop_assert_eq!(a.derive(&a_name, &peer(&b), &b_name)?, b.derive(&b_name, &peer(&a), &a_name)?);
    }
}

#[test]
fn users_of_one_key_agree_whichever_name_sorts_first() {
    let (key, long) = (key(1), [b'x'; 256]);
    let peer = peer(&key);
    for (a, b) in [(&b"a"[..], &b"b"[..]), (b"b", b"aa"), (b"", b"a"), (&long, b"y")] {
        assert_eq!(key.derive(a, &peer, b).unwrap(), key.derive(b, &peer, a).unwrap());
    }
}

#[test]
fn identities_cannot_run_into_each_other() {
    let (ours, theirs) = (key(1), peer(&key(2)));
    let names = [("ab", "c"), ("a", "bc"), ("abc", ""), ("", "abc"), ("c", "ab"), ("ab", "c\0")];
    let keys =
        names.map(|(a, b)| *ours.derive(a.as_bytes(), &theirs, b.as_bytes()).unwrap().as_bytes());
    assert_eq!(HashSet::from(keys).len(), names.len());
}

#[test]
fn a_bit_in_either_half_of_the_peers_key_changes_the_result() {
    let (ours, published) = (key(1), key(2).public_key().to_bytes());
    let derive = |bytes: &[u8]| {
        ours.derive(b"", &PeerKey::assume_honest(PublicKey::from_bytes(bytes).unwrap()), b"")
            .unwrap()
    };
    // The lowest bit of a coefficient, which rounding alone would hide.
    for from_end in [21, 172_032 + 21] {
        let mut changed = published.clone();
        changed[published.len() - from_end] ^= 1;
        assert_ne!(derive(&changed), derive(&published));
    }
}

#[test]
fn one_peer_key_serves_secrets_on_both_sides_of_it() {
    let mut keys = [1, 2, 3].map(key);
    keys.sort_by_key(|key| *key.public_key().fingerprint());
    let [low, middle, high] = &keys;
    let reused = peer(middle);
    for ours in [low, high, low, high] {
        assert_eq!(
            ours.derive(b"us", &reused, b"them").unwrap(),
            middle.derive(b"them", &peer(ours), b"us").unwrap()
        );
    }
}

#[test]
fn debug_output_holds_nothing_secret() {
    let key = key(0xab);
    let fingerprint = hex::encode(key.public_key().fingerprint());
    assert_eq!(format!("{key:?}"), format!("SecretKey {{ public: PublicKey({fingerprint}), .. }}"));
    assert_eq!(format!("{:?}", key.derive(b"", &peer(&key), b"").unwrap()), "SharedKey { .. }");
}

#[test]
fn keys_are_made_proven_cloned_decoded_and_used_on_a_small_stack() {
    on_small_stack(|| {
        let alice = SecretKey::generate(&mut system_rng());
        let bob = SecretKey::from_bytes(&key(2).to_secret_bytes()).unwrap().clone();
        let proven = ProvenKey::from_bytes(&bob.prove(&mut system_rng()).to_bytes()).unwrap();
        let bobs_key = PeerKey::verify(proven).unwrap();
        let shared = alice.derive(b"a", &bobs_key, b"b").unwrap();
        assert_eq!(shared, alice.derive(b"a", &bobs_key.clone(), b"b").unwrap());
        assert_eq!(shared, bob.derive(b"b", &peer(&alice), b"a").unwrap());
    });
}
