//! Stored forms and messages keep their bytes, on every back end.
//!
//! A replay compares hashes, so a change to any sampler, to the NTT's root or order, or to a label
//! would make an audit blame an honest party. Each of those changes a digest here.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::process::Command;
use std::sync::LazyLock;

use lattice_core::Backend;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qelect::{DecodeError, Message, Phase, Protocol, PublicKey, Record, SecretKey, State, Store};

use crate::host::Chain;
use crate::support::{committee, party, rng};

/// A seeded run: its stored forms, and the digest of each phase's messages.
struct Run {
    stored: BTreeMap<&'static str, Vec<u8>>,
    digests: String,
}

static RUN: LazyLock<Run> = LazyLock::new(|| {
    let mut hashes = BTreeMap::<String, blake3::Hasher>::new();
    let mut note = |name: String, bytes: &[u8]| _ = hashes.entry(name).or_default().update(bytes);
    let committee = committee(3).with_lanes(2).unwrap().with_invited(2).unwrap();
    let mut chain = Chain::generate(committee, |step, message| {
        note(format!("key generation: {}", step.phase.name()), message);
    });

    let (stakes, mut outcome) = ([5, 0, 7], None);
    while outcome.is_none() {
        let step = chain.speak(1, &stakes);
        for (index, sender) in chain.store.senders(step).unwrap().into_iter().enumerate() {
            let message = chain.store.message(step, sender).unwrap().unwrap();
            note(format!("election: {}", step.phase.name()), &message);
            if step.phase == Phase::Open && index == 0 {
                chain.store.insert(step, sender, Vec::new());
            }
        }
        outcome = chain.close(1);
    }
    (0..2).for_each(|_| _ = chain.step(2, &stakes));

    let (validator, _) = &chain.nodes[0];
    let stored = BTreeMap::from([
        ("public key", validator.state().key().to_bytes()),
        ("record", outcome.unwrap().record.to_bytes()),
        ("secret key", validator.secret_key().to_bytes()),
        ("state", validator.state().to_bytes()),
    ]);
    stored.iter().for_each(|(name, bytes)| note(format!("stored: {name}"), bytes));

    // A wrong share voids slot 4, and the key audit runs without party 3.
    chain.finish(2, &stakes);
    chain.step(4, &stakes);
    let step = chain.speak(4, &stakes);
    let signer = chain.store.senders(step).unwrap()[0];
    let mut share = chain.store.message(step, signer).unwrap().unwrap().into_owned();
    share[60] ^= 1;
    chain.store.insert(step, signer, share);
    chain.close(4);
    chain.finish(4, &stakes);
    note("stored: retired state".to_owned(), &chain.nodes[0].0.state().to_bytes());
    let mut audits = [0, 1].map(|node| chain.nodes[node].0.key_audit().unwrap());
    for expected in [None, Some(vec![(signer, qelect::Fault::WrongShare)])] {
        for (audit, (validator, ledger)) in audits.iter_mut().zip(&mut chain.nodes) {
            let sent = audit.outgoing(ledger, &mut chain.store).unwrap();
            let qelect::Outgoing::Broadcast(message) = sent else { panic!("a holder speaks") };
            note(format!("key audit: {}", audit.step().phase.name()), &message);
            chain.store.insert(audit.step(), validator.party(), message);
        }
        assert!(
            audits.iter_mut().all(|audit| audit.deadline(&mut chain.store).unwrap() == expected)
        );
    }
    let (store, ledger) = (&mut chain.store, &mut chain.nodes[0].1);
    assert!(matches!(audits[0].outgoing(ledger, store), Err(qelect::Error::Ended)));
    assert!(matches!(audits[0].deadline(store), Err(qelect::Error::Ended)));

    let line = |(name, hash): (String, blake3::Hasher)| format!("{}  {name}\n", hash.finalize());
    Run { stored, digests: hashes.into_iter().map(line).collect() }
});

#[test]
fn version_1_keeps_its_bytes() {
    // Key generation has other steps now, which also number the trial's shares differently.
    let replaced = ["commit", "publish", "deal", "complain", "confirm", "decrypt"];
    let replaced = replaced.map(|step| format!("key generation: {step}"));
    let kept = include_str!("../golden/digests-v1.txt")
        .lines()
        .filter(|line| !replaced.iter().any(|step| line.ends_with(step)));
    let golden = BTreeSet::from_iter(kept.chain(include_str!("../golden/digests-v2.txt").lines()));
    assert!(BTreeSet::from_iter(RUN.digests.lines()) == golden, "\n{}", RUN.digests);
    let golden = include_str!("../golden/secret-key-v1.hex").trim();
    assert_eq!(hex::encode(SecretKey::without_share(party(7), &mut rng(1)).to_bytes()), golden);
    assert_eq!(SecretKey::from_bytes(&hex::decode(golden).unwrap()).unwrap().party(), party(7));
}

#[test]
fn every_back_end_gives_those_bytes() {
    for backend in Backend::available().filter(|&backend| backend != Backend::active()) {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["--exact", "formats::version_1_keeps_its_bytes"]);
        let output = test.env("LATTICE_BACKEND", backend.name()).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
    }
}

fn check_decoder<M: Message + Debug>(name: &str) {
    let bytes = &RUN.stored[name];
    let header = 7 + M::KIND.name().len();
    assert!(M::from_bytes(bytes).unwrap().to_bytes() == *bytes);

    let error = |bytes: &[u8]| M::from_bytes(bytes).unwrap_err();
    for length in [0, 10, header, header + 45, bytes.len() / 2, bytes.len() - 1] {
        assert!(matches!(error(&bytes[..length]), DecodeError::Truncated { .. }), "{name}");
    }
    assert_eq!(error(&[bytes, &[0][..]].concat()), DecodeError::TrailingBytes(1));
    let other = if name == "state" { "record" } else { "state" };
    assert!(matches!(error(&RUN.stored[other]), DecodeError::WrongKind { .. }));
    let ending = |end: [u8; 2]| [&bytes[..header - 2], &end, &bytes[header..]].concat();
    assert!(matches!(error(&ending([2, 0])), DecodeError::UnknownVersion { found: 2, .. }));
    assert_eq!(error(&ending([1, 1])), DecodeError::UnknownParameterSet(1));

    for kept in header..header + 120 {
        let boastful = [&bytes[..kept], &[0xff; 16]].concat();
        let used = allocation_counter::measure(|| _ = M::from_bytes(&boastful));
        assert!(used.bytes_total < 64 << 10, "{name}: {used:?}");
    }
}

#[test]
fn wrong_lengths_kinds_and_versions_are_named_and_reserve_no_memory() {
    check_decoder::<PublicKey>("public key");
    check_decoder::<Record>("record");
    check_decoder::<SecretKey>("secret key");
    check_decoder::<State>("state");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_damage_to_a_secret_key_or_state_is_refused(index: prop::sample::Index, edge: bool, bit in 0..8_u8) {
        let damaged = |name| {
            let mut bytes = RUN.stored[name].clone();
            // The ends hold most of the structure.
            let length = bytes.len();
            let index = if edge { (length - 700 + index.index(1000)) % length } else { index.index(length) };
            bytes[index] ^= 1 << bit;
            bytes
        };
        prop_assert!(SecretKey::from_bytes(&damaged("secret key")).is_err());
        prop_assert!(State::from_bytes(&damaged("state")).is_err());
    }
}

#[test]
fn debug_output_shows_no_secret() {
    let key = SecretKey::from_bytes(&RUN.stored["secret key"]).unwrap();
    assert_eq!(format!("{key:?}"), "SecretKey { party: PartyId(1), .. }");
}

#[cfg(feature = "serde")]
#[test]
fn serde_carries_the_same_encodings_with_their_checks() {
    let state = State::from_bytes(&RUN.stored["state"]).unwrap();
    let json = serde_json::to_value(&state).unwrap();
    assert!(json == hex::encode(&RUN.stored["state"]));
    assert_eq!(serde_json::from_value::<State>(json.clone()).unwrap().open_slots(), [2]);
    assert!(serde_json::from_value::<Record>(json).is_err());

    let report = crate::support::group(committee(2), 1).elect(&[0, 1]).unwrap();
    let expected = serde_json::json!({"final": {"party": 2, "claimed": true}});
    assert_eq!(serde_json::to_value(report.outcome.verdict).unwrap(), expected);
}
