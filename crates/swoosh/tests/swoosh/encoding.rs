use num_bigint::BigInt;
use sha3::{Digest, Sha3_256};
use swoosh::{DecodeError, Error, Message, ParameterSet, ProvenKey, PublicKey, SecretKey};

use crate::{HEADER_LEN, key, q_plus};

#[test]
fn version_1_files_keep_their_bytes() {
    let golden = include_bytes!("../golden/secret-key-v1.bin");
    let secret = SecretKey::from_seed(&[1; 32]);
    assert_eq!(*secret.to_secret_bytes(), golden);
    assert_eq!(golden.len(), SecretKey::ENCODED_LEN);

    let public = SecretKey::from_bytes(golden).unwrap().public_key().to_bytes();
    assert_eq!(public.len(), 442_392);
    assert_eq!(public[..HEADER_LEN], *b"LTWK\x11swoosh public key\x01\x00");
    assert_eq!(
        hex::encode(Sha3_256::digest(&public[HEADER_LEN..])),
        "425fd9822ac698cad6f1153195bffca1235626e79c9550a541a31707052f7250",
    );
    assert_eq!(PublicKey::from_bytes(&public).unwrap(), *secret.public_key());
}

#[test]
fn coefficients_must_be_below_q_in_both_halves() {
    for (set, len, gap) in [(ParameterSet::Set0, 27, 255), (ParameterSet::Set1, 21, 1467)] {
        let published = SecretKey::from_seed_in(set, &[1; 32]).public_key().to_bytes();
        for index in [0, 8191, 8192, 16383] {
            let with = |coefficient: Vec<u8>| {
                let mut bytes = published.clone();
                bytes[HEADER_LEN + len * index..][..len].copy_from_slice(&coefficient);
                PublicKey::from_bytes(&bytes)
            };
            let expected = Error::Unreduced { polynomial: index / 256, coefficient: index % 256 };
            let past_the_bits = (len == 27).then(|| q_plus(set, gap));
            let unreduced = [q_plus(set, 0), q_plus(set, gap - 1), vec![0xff; len]];
            for unreduced in unreduced.into_iter().chain(past_the_bits) {
                assert_eq!(with(unreduced).unwrap_err(), expected.clone().into());
            }
            for reduced in [q_plus(set, -1), q_plus(set, -(BigInt::from(1) << 64u8)), vec![0; len]]
            {
                with(reduced).unwrap();
            }
        }
    }
}

#[test]
fn a_bare_key_that_a_broken_copy_filled_with_zeros_is_refused() {
    let published = key(1).public_key().to_bytes();
    // The tail, each half, and one sector of a disk.
    for (start, len, first) in
        [(343_896, 168, 63), (172_032, 172_032, 32), (0, 172_032, 0), (8168, 512, 1)]
    {
        let mut bytes = published.clone();
        bytes[HEADER_LEN + start..][..len].fill(0);
        assert_eq!(PublicKey::from_bytes(&bytes), Err(Error::Zeroed { polynomial: first }.into()));
    }
}

#[test]
fn wrong_lengths_kinds_versions_and_parameter_sets_are_named() {
    fn check<M: Message + std::fmt::Debug>(bytes: &[u8], other_kind: &[u8]) {
        let error = |bytes: &[u8]| M::from_bytes(bytes).unwrap_err();
        for length in [0, 10, HEADER_LEN, bytes.len() / 2, bytes.len() - 1] {
            assert!(matches!(error(&bytes[..length]), DecodeError::Truncated { .. }));
        }
        assert_eq!(error(&[bytes, &[0]].concat()), DecodeError::TrailingBytes(1));
        assert_eq!(error(&bytes[HEADER_LEN..]), DecodeError::NoHeader);
        assert!(matches!(error(other_kind), DecodeError::WrongKind { .. }));
        let ending = |end: [u8; 2]| [&bytes[..HEADER_LEN - 2], &end, &bytes[HEADER_LEN..]].concat();
        assert!(matches!(error(&ending([2, 1])), DecodeError::UnknownVersion { found: 2, .. }));
        assert_eq!(error(&ending([1, 2])), DecodeError::UnknownParameterSet(2));
    }
    let (secret, public) = (key(1).to_bytes(), key(1).public_key().to_bytes());
    check::<PublicKey>(&public, &secret);
    check::<SecretKey>(&secret, &public);
    check::<ProvenKey>(&key(1).prove(&mut swoosh::system_rng()).to_bytes(), &public);
}

#[test]
fn a_damaged_secret_key_is_refused() {
    for position in [0, 31, 32, 63] {
        let mut bytes = key(1).to_bytes();
        bytes[HEADER_LEN + position] ^= 0x10;
        assert_eq!(SecretKey::from_bytes(&bytes).unwrap_err(), Error::DamagedSeed.into());
    }
    let mut of_another_set = key(1).to_bytes();
    of_another_set[HEADER_LEN - 1] = 0;
    assert_eq!(SecretKey::from_bytes(&of_another_set).unwrap_err(), Error::DamagedSeed.into());
}

#[test]
fn a_short_input_reserves_no_memory_for_a_key() {
    let mut claim = key(1).public_key().to_bytes()[..HEADER_LEN].to_vec();
    claim.extend([0xff; 16]);
    let used = allocation_counter::measure(|| assert!(PublicKey::from_bytes(&claim).is_err()));
    assert!(used.bytes_total < 64 << 10, "{used:?}");
}

#[cfg(feature = "serde")]
#[test]
fn serde_carries_the_same_encoding_with_its_checks() {
    let secret = key(1);
    let json = serde_json::to_value(&secret).unwrap();
    assert_eq!(json, hex::encode(secret.to_bytes()));
    let restored: SecretKey = serde_json::from_value(json.clone()).unwrap();
    assert_eq!(restored.public_key(), secret.public_key());
    assert!(serde_json::from_value::<PublicKey>(json).is_err());

    let mut binary = postcard::to_allocvec(secret.public_key()).unwrap();
    assert_eq!(postcard::from_bytes::<PublicKey>(&binary).unwrap(), *secret.public_key());
    *binary.last_chunk_mut().unwrap() = [0xff; 21];
    assert!(postcard::from_bytes::<PublicKey>(&binary).is_err());

    let proven = postcard::to_allocvec(&secret.prove(&mut swoosh::system_rng())).unwrap();
    swoosh::PeerKey::verify(postcard::from_bytes(&proven).unwrap()).unwrap();

    let claim = [&[0xff, 0xff, 0xff, 0xff, 0x0f][..], &[0; 11]].concat();
    let decode = || assert!(postcard::from_bytes::<PublicKey>(&claim).is_err());
    assert!(allocation_counter::measure(decode).bytes_total < 64 << 10);
}
