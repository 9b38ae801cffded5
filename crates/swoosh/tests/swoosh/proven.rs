use lattice_core::sample::AesPrg;
use swoosh::ParameterSet::{self, Set0, Set1};
use swoosh::{Check, Error, Message, PeerKey, ProvenKey, SecretKey, system_rng};

use crate::HEADER_LEN;

fn published(set: ParameterSet, seed: u8) -> Vec<u8> {
    SecretKey::from_seed_in(set, &[seed; 32]).prove(&mut AesPrg::new(&[seed; 32])).to_bytes()
}

fn verified(bytes: &[u8]) -> Result<PeerKey, Error> {
    PeerKey::verify(ProvenKey::from_bytes(bytes)?)
}

/// The bytes of half a key.
fn half(set: ParameterSet) -> usize {
    8192 * if set == Set0 { 27 } else { 21 }
}

#[test]
fn version_1_files_keep_their_bytes() {
    let golden = include_bytes!("../golden/secret-key-set-1-v1.bin");
    assert_eq!(SecretKey::from_seed_in(Set1, &[1; 32]).to_bytes(), golden);
    let fingerprint = *SecretKey::from_bytes(golden).unwrap().public_key().fingerprint();
    assert!(hex::encode(fingerprint).starts_with("345d8f83eeac89b36fa6ca5e"));

    for (set, len, proof) in [
        (Set0, 551_345, &include_bytes!("../golden/proof-of-set-0-v1.bin")[..]),
        (Set1, 453_022, include_bytes!("../golden/proof-of-set-1-v1.bin")),
    ] {
        let bare = SecretKey::from_seed_in(set, &[1; 32]).public_key().to_bytes();
        let stored = [b"LTWK\x11swoosh proven key\x01", &bare[HEADER_LEN - 1..], proof].concat();
        assert!(published(set, 1) == stored && stored.len() == len && proof.len() <= 112_000);
        assert_eq!(verified(&stored).unwrap().public_key().to_bytes(), bare);
    }
}

#[test]
fn new_keys_are_of_set_1_and_proving_changes_no_fingerprint() {
    let new = SecretKey::generate(&mut system_rng());
    let old = SecretKey::from_bytes(include_bytes!("../golden/secret-key-v1.bin")).unwrap();
    for (secret, set) in [(new, Set1), (old, Set0)] {
        let [first, second] = [(); 2].map(|()| secret.prove(&mut system_rng()).to_bytes());
        assert!(first != second && secret.public_key().set() == set);
        for bytes in [first, second] {
            assert_eq!(verified(&bytes).unwrap().public_key(), secret.public_key());
        }
    }
}

#[test]
fn a_proof_serves_no_other_key_and_no_other_half() {
    for set in ParameterSet::ALL {
        let (ours, theirs) = (published(set, 1), published(set, 2));
        let [left, right, proof] = [0, 1, 2].map(|part| HEADER_LEN + part * half(set));
        for mixed in [
            [&theirs[..proof], &ours[proof..]].concat(),
            [&theirs[..right], &ours[right..]].concat(),
            [&ours[..right], &theirs[right..proof], &ours[proof..]].concat(),
            [&ours[..left], &ours[right..proof], &ours[left..right], &ours[proof..]].concat(),
        ] {
            assert_eq!(verified(&mixed).unwrap_err(), Error::BadProof(Check::Sums));
        }
    }
}

#[test]
fn zeros_at_the_end_or_in_the_middle_are_refused() {
    for set in ParameterSet::ALL {
        let valid = published(set, 1);
        let (end, right) = (valid.len(), HEADER_LEN + half(set));
        for range in
            [end - 8..end, end - 65536..end, right..end, HEADER_LEN..end, right..right + half(set)]
        {
            let mut bytes = valid.clone();
            bytes[range].fill(0);
            assert!(matches!(verified(&bytes), Err(Error::BadProof(_))));
        }
    }
}

/// Flips each bit of the header, a bit in each message of the proof, and more bits at this step.
fn flip_bits(set: ParameterSet, step: usize) {
    let mut bytes = published(set, 1);
    let proof = HEADER_LEN + 2 * half(set);
    let in_messages = [0, 2060, 2100, 3000, 50_000, 70_000, 100_000].map(|at| 8 * (proof + at));
    for bit in
        (0..8 * HEADER_LEN).chain(in_messages).chain((0..8 * bytes.len()).rev().step_by(step))
    {
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(verified(&bytes).is_err(), "bit {bit}");
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
}

#[test]
fn a_flipped_bit_is_refused() {
    ParameterSet::ALL.into_iter().for_each(|set| flip_bits(set, 100_003));
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn a_flipped_bit_in_any_stretch_of_64_bytes_is_refused() {
    ParameterSet::ALL.into_iter().for_each(|set| flip_bits(set, 509));
}

#[test]
fn keys_of_different_sets_do_not_derive() {
    for (ours, theirs) in [(Set0, Set1), (Set1, Set0)] {
        let peer = verified(&published(theirs, 1)).unwrap();
        let shared = SecretKey::from_seed_in(ours, &[1; 32]).derive(b"", &peer, b"");
        assert_eq!(shared, Err(Error::DifferentSets { ours, theirs }));
    }
}
