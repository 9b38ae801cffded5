use lattice_net::{Equivocation, Group, Message, Roster, Signature, Transport};
use lattice_wire::Reader;

use super::broker::{Broker, ROSTER, RUN, TOPIC};
use super::forge::{OTHER, Said, digest, said};
use crate::support::{assert_usage, identity, party};

/// Party 3's signatures on `one` and `two`.
const GOLDEN: &[u8] = include_bytes!("equivocation.v1.bin");

fn header() -> Vec<u8> {
    GOLDEN[..GOLDEN.len() - Equivocation::from_bytes(GOLDEN).unwrap().body_len()].to_vec()
}

fn encoded(claims: [Vec<u8>; 2]) -> Vec<u8> {
    let (topic_len, round) = ((TOPIC.len() as u32).to_le_bytes(), 1u64.to_le_bytes());
    [&header()[..], RUN.as_bytes(), &topic_len, TOPIC.as_bytes(), &round, &claims.concat()].concat()
}

fn convicts(bytes: &[u8]) -> bool {
    Equivocation::from_bytes(bytes).is_ok_and(|evidence| evidence.verify(&ROSTER))
}

/// Whether two claims convict in either order.
fn convict(first: Vec<u8>, second: Vec<u8>) -> bool {
    convicts(&encoded([first.clone(), second.clone()])) || convicts(&encoded([second, first]))
}

#[test]
fn the_golden_evidence_still_convicts() {
    let evidence = Equivocation::from_bytes(GOLDEN).unwrap();
    let about = (evidence.sender(), evidence.run, &*evidence.topic, evidence.round);
    assert_eq!(about, (party(3), RUN, TOPIC, 1));
    assert!(evidence.verify(&ROSTER) && evidence.to_bytes() == GOLDEN);
    for message in [b"one", b"two"] {
        assert_eq!(lattice_net::Digest::of(message).as_bytes(), &digest(message));
        assert!(GOLDEN.windows(32).any(|window| window == digest(message)));
    }
}

#[test]
fn evidence_that_is_changed_or_cut_convicts_nobody() {
    for index in (0..128).chain((128..GOLDEN.len()).step_by(23)) {
        let mut changed = GOLDEN.to_vec();
        changed[index] ^= 1;
        assert!(!convicts(&changed) && !convicts(&GOLDEN[..index]), "byte {index}");
    }
    assert!(!convicts(&[GOLDEN, &[0]].concat()));
}

#[test]
fn evidence_holds_only_against_the_key_that_signed() {
    let (evidence, mut roster) = (Equivocation::from_bytes(GOLDEN).unwrap(), Roster::new());
    for (member, number) in ROSTER.members().iter().zip([3, 2, 1]) {
        roster
            .add(&member.name, member.address.clone(), identity(number).public().clone())
            .unwrap();
        assert!(!evidence.verify(&roster));
    }
}

#[test]
fn what_honest_parties_sign_never_adds_up_to_evidence() {
    let (own, lie) = (said(2, b"honest"), said(2, OTHER));
    assert!(convict(own.claimed(), lie.claimed()));
    assert!(!convict(own.claimed(), own.claimed()));
    assert!(!convict(own.claimed(), Said { sender: 3, ..lie }.claimed()));
    for signature in lie.replays().into_iter().chain([lie.signed_by(3)]) {
        assert!(!convict(own.claimed(), [lie.listed(), signature].concat()));
    }
}

#[test]
fn a_callers_signature_holds_for_one_run_signer_label_and_message() {
    let group = Broker::new(2).port(1).group().clone();
    let signature = group.sign("ab", b"c");
    let signature = Signature::read(&mut Reader::new(signature.as_bytes())).unwrap();
    let verifies = |group: &Group, signer, label, message: &[u8]| {
        group.verifies(party(signer), label, message, &signature)
    };
    assert!(verifies(&group, 1, "ab", b"c"));
    assert!(!verifies(&group, 2, "ab", b"c") && !verifies(&group, 1, "a", b"bc"));
    assert!(!verifies(&group, 1, "xy", b"c") && !verifies(&group, 1, "ab", b"d"));

    let second =
        |parties: [u16; 2], run| Group::new(&identity(2), &ROSTER, parties.map(party), run);
    let another_run = lattice_net::RunId::from_bytes([8; 32]);
    assert!(verifies(&second([1, 2], RUN).unwrap(), 1, "ab", b"c"));
    assert!(!verifies(&second([1, 2], another_run).unwrap(), 1, "ab", b"c"));
    assert!(!verifies(&second([2, 3], RUN).unwrap(), 1, "ab", b"c"));
    assert_usage!(second([1, 3], RUN), NotInRun { .. });
    assert_usage!(second([2, 9], RUN), NotInRoster(_));
    assert_usage!(Group::new(&identity(9), &ROSTER, [party(1)], RUN), KeyNotInRoster(_));
}

#[test]
fn a_claimed_length_reserves_no_memory() {
    let bytes = [&header()[..], RUN.as_bytes(), &u32::MAX.to_le_bytes()].concat();
    let counted =
        allocation_counter::measure(|| assert!(Equivocation::from_bytes(&bytes).is_err()));
    assert!(counted.bytes_total < 64 << 10);
}

#[cfg(feature = "serde")]
#[test]
fn evidence_and_digests_pass_through_serde() {
    let value = (Equivocation::from_bytes(GOLDEN).unwrap(), lattice_net::Digest::of(OTHER));
    assert_eq!(value, serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap());
}
