//! Evidence that reaches blame from outside a signer's own run, and evidence that is damaged.

use super::*;
use crate::proof::relations::PadCommitment;
use crate::tests::mutations::{mutants, mutants_taken, sealed_mutants_taken};
use lattice_wire::Writer;

/// A combiner to which party 2 has sent a wrong share.
fn cheated_combiner(fixture: &Fixture, mut seconds: Vec<Vec<u8>>) -> Round2 {
    let mut combiner = fixture.combiner();
    seconds[CHEATER] = spoiled_response(fixture);
    deliver(&mut combiner, &seconds);
    combiner
}

#[test]
fn two_second_messages_to_one_signer_convict_before_all() {
    let fixture = trio();
    let (mut states, seconds) = honest_responses(&fixture);
    states.iter_mut().for_each(|state| deliver(state, &seconds));
    assert_names(states[0].absorb(party(2), &spoiled_response(&fixture)), 2, Fault::TwoMessages);
    honest(testify(states)).for_each(|state| assert_signed(&fixture, state.finish(), &[2]));
}

#[test]
fn a_combiner_accuses_a_signer_that_cheated_it_alone() {
    let fixture = pair();
    // The cheater shows its right share to the other signer, or only in its defence.
    for signers_talk in [true, false] {
        let (mut states, seconds) = honest_responses(&fixture);
        let accusation = cheated_combiner(&fixture, seconds.clone()).accusation();
        golden::assert_pinned(14..15, || golden::note(accusation.clone()));
        assert!(accusation.len() <= states[0].max_accusation_len());
        states[0].absorb_accusation(&accusation).unwrap();
        if signers_talk {
            deliver(&mut states[0], &seconds);
            assert_signed(&fixture, honest(testify(states)).next().unwrap().finish(), &[2]);
        } else {
            states[CHEATER].log.receipts.remove(&(Step::Round2, party(2)));
            assert_names(honest(defend(states)).next().unwrap().finish(), 2, Fault::TwoMessages);
        }
    }
}

#[test]
fn a_false_accusation_frames_nobody() {
    let fixture = pair();
    let (mut states, seconds) = honest_responses(&fixture);
    let accusation = cheated_combiner(&fixture, seconds.clone()).accusation();
    deliver(&mut states[0], &seconds);
    let mut of_another_ring = accusation.clone();
    of_another_ring
        [accusation.windows(32).position(|at| at == fixture.request.hash).unwrap() - 1] ^= 3;
    for mutant in mutants(&accusation, 1000).chain([of_another_ring]) {
        let refusal = states[0].absorb_accusation(&mutant);
        assert!(matches!(refusal, Err(Error::Misuse(Misuse::FalseAccusation(_)))));
    }
    assert_signed(&fixture, honest(testify(states)).next().unwrap().finish(), &[]);
}

#[test]
fn only_a_valid_signature_is_passed_on() {
    let fixture = pair();
    let mut signature = exchange(responses(&fixture, |_, _| (), |_| ()))[0].combine().unwrap();
    let closed =
        |me, signature: &_| testimony_after_closing(&fixture.request, party(me), signature);
    assert!(matches!(closed(3, &signature), Err(Error::Misuse(Misuse::NotASigner(_)))));
    let relabelled = Signature { ring: crate::RingSize::Large, ..signature.clone() };
    signature.challenge[0] ^= 1;
    for signature in [&signature, &relabelled] {
        assert!(matches!(closed(1, signature), Err(Error::BadSignature)));
    }
    let state = honest_responses(&fixture).0.remove(0);
    assert!(matches!(Testimonies::with_signature(state, signature), Err(Error::BadSignature)));
}

#[test]
fn a_proof_serves_for_no_other_pad_commitments_with_the_same_sum() {
    let fixture = trio();
    let crs = fixture.request.group.crs();
    let mut states = exchange(testify(honest_responses(&fixture).0));
    states.truncate(2);
    let mut started: Vec<_> = states.into_iter().map(|state| go_on(state.finish())).collect();
    let (mut defence, (mut state, _)) = (started.remove(CHEATER).1, started.remove(0));

    // Party 2 subtracts its pad with party 1, and adds that with party 3.
    let start = fixture.request.envelope(Step::Defence).len() + Response::len(crs);
    let (mut reader, mut writer) = (Reader::new(&defence[start..]), Writer::new());
    for _ in 0..2 {
        let mut pad = PadCommitment::read(crs.rings, &mut reader).unwrap();
        pad.mask = nudged(&pad.mask);
        pad.write(&mut writer);
    }
    let shifted = writer.finish();
    defence[start..][..shifted.len()].copy_from_slice(&shifted);
    assert_names(state.absorb(party(2), &defence), 2, Fault::BadProof(ProofKind::Decryption));
}

#[test]
fn damaged_messages_of_signing_that_are_signed_all_the_same() {
    let fixture = pair();
    let mut started = fixture.start_all();
    let (first, seal) =
        (started[CHEATER].1.clone(), |step, body: &[u8]| fixture.resign(step, party(2), body));
    let (state, body) = (&mut started[0].0, fixture.body(Step::Round1, &first));
    assert_eq!(sealed_mutants_taken(state, body, 70, |body| seal(Step::Round1, body)), 0);
    assert_eq!(mutants_taken(state, &first, 70), 0);

    // Nothing in round 2 shows that a share is wrong, until the shares are combined.
    let (mut states, seconds) = honest_responses(&fixture);
    let (state, body) = (&mut states[0], fixture.body(Step::Round2, &seconds[CHEATER]));
    assert!(sealed_mutants_taken(state, body, 300, |body| seal(Step::Round2, body)) > 0);
    assert_eq!(mutants_taken(state, &seconds[CHEATER], 300), 0);
    state.combine().unwrap();
}

#[test]
fn damaged_messages_of_blame() {
    let fixture = pair();
    let mut started = testify(honest_responses(&fixture).0);
    let testimony = started[CHEATER].1.clone();
    assert_eq!(mutants_taken(&mut started[0].0, &testimony, 300), 0);

    let mut started: Vec<_> = exchange(started).into_iter().map(|s| go_on(s.finish())).collect();
    let defence = started[CHEATER].1.clone();
    assert_eq!(mutants_taken(&mut started[0].0, &defence, 14), 0);

    // The cheater's own disclosure has a false seed, so it takes the true ones from party 1.
    let mut started = disputes(&fixture);
    let mut disclosure = started[0].1.clone().unwrap();
    *disclosure.iter_mut().nth_back(64 + 33).unwrap() = 2;
    assert_eq!(mutants_taken(&mut started[0].0, &disclosure, 300), 0);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn a_wrong_share_among_thirty_two_signers_is_named() {
    let fixture = Fixture::dealt(32, 32, Budget::Max);
    let mut states = exchange(testify(exchange(responses(&fixture, |_, _| (), spoil))));
    states.truncate(3);
    let mut started: Vec<_> = states.into_iter().map(|state| go_on(state.finish())).collect();
    let (mut state, _) = started.remove(0);
    state.absorb(party(3), &started[1].1).unwrap();
    assert_names(state.absorb(party(2), &started[0].1), 2, Fault::BadProof(ProofKind::Decryption));
}

#[test]
fn a_receipt_is_shown_at_most_twice() {
    let fixture = pair();
    let log = honest_responses(&fixture).0.remove(0).log;
    let mut writer = Writer::new();
    log.write_receipts(&mut writer);
    let list = writer.finish();
    let end = 37 + usize::from(list[33]);
    let read = |count: u8| {
        let list = [&[count][..], &list[1..end].repeat(count.into()), &list[end..]].concat();
        log.read_receipts(&mut Reader::new(&list)).is_ok()
    };
    assert!(read(2) && !read(3));
}
