//! Golden files, and decoders under bad input.

use std::fmt::Debug;

use gks23::signature::Verifier;
use gks23::{
    Budget, GroupRecord, KeyShare, Message, Misuse, Parameters, PublicKey, RingSize, Setup,
    Signature,
};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::{MESSAGE, misuse, signed};

const GOLDEN: [[&[u8]; 2]; 2] = [
    [
        include_bytes!("../golden/small-public-key-v1.bin"),
        include_bytes!("../golden/small-signature-v1.bin"),
    ],
    [
        include_bytes!("../golden/large-public-key-v1.bin"),
        include_bytes!("../golden/large-signature-v1.bin"),
    ],
];

#[test]
fn stored_signatures_still_verify() {
    for [key, signature] in GOLDEN {
        let (key, signature) = (PublicKey::from_bytes(key), Signature::from_bytes(signature));
        assert!(key.unwrap().verify(MESSAGE, &signature.unwrap()).is_ok());
    }
}

/// The share as version 1 has it: without the record's version before, and the stage after.
fn version_1(share: &KeyShare) -> Vec<u8> {
    let bytes = share.to_bytes();
    [&bytes[..20], &[1, bytes[21]], &bytes[23..bytes.len() - 33]].concat()
}

#[test]
fn a_share_of_version_1_opens_whole_and_does_not_count_as_confirmed() {
    for (share, _) in signed() {
        let older = KeyShare::from_bytes(&version_1(share)).unwrap();
        assert!(share.is_confirmed() && !older.is_confirmed());
        assert!(version_1(&older) == version_1(share));
        assert!(!KeyShare::from_bytes(&older.to_bytes()).unwrap().is_confirmed());
        assert!(KeyShare::from_bytes(&share.to_bytes()).unwrap().is_confirmed());
    }
}

#[test]
fn damage_does_not_confirm_a_share() {
    let mut bytes = KeyShare::from_bytes(&version_1(&signed()[1].0)).unwrap().to_bytes();
    *bytes.iter_mut().nth_back(32).unwrap() = 1;
    assert!(KeyShare::from_bytes(&bytes).unwrap_err().to_string().contains("damaged"));
}

#[test]
fn seeded_runs_give_the_golden_bytes() {
    let (mut digests, mut shares) = (String::new(), String::new());
    for ((share, signature), [golden_key, golden_signature]) in signed().iter().zip(GOLDEN) {
        assert!(
            share.public_key().to_bytes() == golden_key && signature.to_bytes() == golden_signature
        );
        let (ring, parameters) = (share.parameters().ring(), share.parameters().to_bytes());
        digests += &format!("{ring} parameters: {}\n", hex::encode(parameters));
        digests += &format!("{ring} group record: {}\n", blake3::hash(&share.group().to_bytes()));
        digests += &format!("{ring} key share: {}\n", blake3::hash(&version_1(share)));
        shares += &format!("{ring} key share: {}\n", blake3::hash(&share.to_bytes()));
    }
    assert_eq!(shares, include_str!("../golden/shares-v2.txt"));
    assert_eq!(digests, include_str!("../golden/keys-v1.txt"));
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn every_back_end_gives_the_golden_bytes() {
    for backend in lattice_core::Backend::available() {
        let output = std::process::Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "encodings::seeded_runs_give_the_golden_bytes"])
            .env("LATTICE_BACKEND", backend.name())
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{backend}");
    }
}

fn round_trip<M: Message + Debug>(value: &M, limit: usize) {
    let bytes = value.to_bytes();
    assert!(bytes.len() <= limit && M::from_bytes(&bytes).unwrap().to_bytes() == bytes);
    assert!(M::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
    for length in (0..bytes.len().min(70)).chain([bytes.len() / 2, bytes.len() - 1]) {
        let error = M::from_bytes(&bytes[..length]).unwrap_err().to_string();
        assert!(error.starts_with("truncated"), "{error}");
    }
}

#[test]
fn every_format_has_one_length() {
    for (share, signature) in signed() {
        round_trip(&share.parameters(), 30);
        round_trip(share.public_key(), PublicKey::MAX_LEN);
        round_trip(signature, Signature::MAX_LEN);
        round_trip(share.group(), GroupRecord::MAX_LEN);
        round_trip(share, KeyShare::max_len(share.parameters()).min(KeyShare::MAX_LEN));
    }
}

#[test]
fn a_damaged_share_is_refused_wherever_the_damage_is() {
    let bytes = signed()[0].0.to_bytes();
    let from_the_end = (1..=300).step_by(26).map(|back| bytes.len() - back);
    for index in [22, 24, 30, 100, 3650, 3700]
        .into_iter()
        .chain((1..12).map(|k| k * 70_000))
        .chain(from_the_end)
    {
        let mut damaged = bytes.clone();
        damaged[index] ^= 1;
        assert!(KeyShare::from_bytes(&damaged).is_err(), "byte {index}");
    }
    let error = PublicKey::from_bytes(&bytes).unwrap_err().to_string();
    assert_eq!(error, "wrong kind: expected gks23 public key, found gks23 key share");
}

#[test]
fn a_key_that_claims_too_large_a_budget_for_its_ring_is_refused() {
    let mut key = GOLDEN[0][0].to_vec();
    key[23] = 3;
    assert!(PublicKey::from_bytes(&key).unwrap_err().to_string().contains("is not secure"));
}

#[test]
fn a_short_input_reserves_little_memory() {
    let bytes = signed()[1].0.to_bytes();
    let used = allocation_counter::measure(|| {
        assert!(KeyShare::from_bytes(&bytes[..80]).is_err());
        assert!(Signature::from_bytes(&GOLDEN[1][1][..80]).is_err());
    });
    assert!(used.bytes_max < 64 << 10);
}

/// A small-ring signature whose three polynomials each repeat one zigzag value.
fn rice(value: u64, k: u32, first_extra: usize) -> Vec<u8> {
    let low = (0..1024 * k).map(|place| value >> (place % k) & 1 == 1);
    let high = (0..1024).flat_map(|_| (0..=value >> k).rev().map(|zeros| zeros == 0));
    let bits: Vec<bool> = low.chain(vec![false; first_extra]).chain(high).collect();
    let bytes =
        bits.chunks(8).map(|byte| byte.iter().rfold(0, |all, &bit| all << 1 | u8::from(bit)));
    let poly: Vec<u8> = [k as u8].into_iter().chain(bytes).collect();
    [&GOLDEN[0][1][..54], &poly, &poly, &poly].concat()
}

#[test]
fn a_signature_has_one_encoding() {
    let refusal = |bytes: Vec<u8>| Signature::from_bytes(&bytes).unwrap_err().to_string();
    let q = (1 << 28) - 65535;
    for (value, k) in [(0, 0), (2, 0), (3, 1), (85, 5), (86, 6), (q - 1, 27)] {
        let bytes = rice(value, k, 0);
        assert_eq!(Signature::from_bytes(&bytes).unwrap().to_bytes(), bytes);
    }
    for (value, k) in [(85, 6), (86, 5), (3, 0), (0, 1), (85, 2), (0, 60)] {
        assert!(refusal(rice(value, k, 0)).contains("Rice parameter"));
    }
    assert!(refusal(rice(q, 27, 0)).contains("above half of the modulus"));

    let mut padded = rice(0, 0, 1);
    assert!(Signature::from_bytes(&padded).is_ok());
    *padded.last_mut().unwrap() |= 0x80;
    assert!(refusal(padded).contains("are not zero"));
}

fn decodes_canonically<M: Message>(bytes: &[u8]) -> bool {
    M::from_bytes(bytes).ok().is_none_or(|value| value.to_bytes() == bytes)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(23),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn mangled_encodings_are_refused_or_canonical(
        ring in 0..2_usize,
        at in any::<Index>(),
        is_early in any::<bool>(),
        removed in prop_oneof![Just(None), (0..40_usize).prop_map(Some)],
        patch in prop::collection::vec(prop_oneof![Just(0), Just(255), any::<u8>()], 0..40),
    ) {
        let [key, signature] = GOLDEN[ring].map(|bytes| {
            let start = at.index(if is_early { 60 } else { bytes.len() });
            let end = (start + removed.unwrap_or(patch.len())).min(bytes.len());
            [&bytes[..start], &patch, &bytes[end..]].concat()
        });
        prop_assert!(decodes_canonically::<PublicKey>(&key));
        prop_assert!(decodes_canonically::<Signature>(&signature));
    }
}

#[test]
fn choices_have_names() {
    assert_eq!(" Year ".parse::<Budget>().unwrap(), Budget::Year);
    assert_eq!("large".parse::<RingSize>().unwrap(), RingSize::Large);
    assert_eq!(Setup::CoinToss.to_string(), "coin-toss");
    let error = "dealer".parse::<Setup>().unwrap_err().to_string();
    assert_eq!(error, "\"dealer\" is not a set-up; choose from common-string, coin-toss");
    for (t, n) in [(0, 0), (1, 3), (4, 3), (2, 33), (u16::MAX, u16::MAX)] {
        assert!(matches!(misuse(Parameters::new(t, n, Budget::One)), Misuse::Threshold { .. }));
    }
}

#[test]
fn secrets_stay_out_of_debug_output() {
    assert!(format!("{:?}", signed()[0].0).len() < 300);
}

#[cfg(feature = "serde")]
#[test]
fn serde_carries_the_same_encodings() {
    let (share, signature) = &signed()[0];
    let json = serde_json::to_string(signature).unwrap();
    assert_eq!(json, format!("\"{}\"", hex::encode(signature.to_bytes())));
    assert_eq!(serde_json::from_str::<Signature>(&json).unwrap(), *signature);
    assert!(serde_json::from_str::<PublicKey>(&json).is_err());

    let copy: KeyShare = postcard::from_bytes(&postcard::to_allocvec(share).unwrap()).unwrap();
    assert!(copy.to_bytes() == share.to_bytes());
    assert_eq!(serde_json::to_string(&Setup::CoinToss).unwrap(), "\"coin-toss\"");
}
