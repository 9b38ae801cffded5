//! Evidence that reaches blame from outside a signer's own run, and evidence that is damaged.

use super::*;
use crate::proof::relations::PadCommitment;
use crate::sign::Combiner;
use crate::tests::mutations::{mutants, mutants_taken, sealed_mutants_taken};
use lattice_wire::Writer;

fn honest_responses(bench: &Bench) -> (Vec<Round2>, Vec<Vec<u8>>) {
    responses(bench, |_, _| (), |_| ()).into_iter().unzip()
}

fn spoiled_response(bench: &Bench) -> Vec<u8> {
    responses(bench, |_, _| (), spoil).swap_remove(CHEATER).1
}

/// A combiner to which party 2 has sent a wrong share.
fn cheated_combiner(bench: &Bench, mut seconds: Vec<Vec<u8>>) -> Round2 {
    let mut combiner = Combiner::new(&bench.request, bench.notaries[2].clone());
    deliver(&mut combiner, &Vec::from_iter(bench.start_all().into_iter().map(|(_, first)| first)));
    let mut combiner = combiner.finish().unwrap();
    seconds[CHEATER] = spoiled_response(bench);
    deliver(&mut combiner, &seconds);
    combiner
}

#[test]
fn two_second_messages_to_one_signer_convict_before_all() {
    let bench = trio();
    let (mut states, seconds) = honest_responses(&bench);
    states.iter_mut().for_each(|state| deliver(state, &seconds));
    assert_names(states[0].absorb(party(2), &spoiled_response(&bench)), 2, Fault::TwoMessages);
    honest(testify(states)).for_each(|state| assert_signed(&bench, state.finish(), &[2]));
}

#[test]
fn a_combiner_accuses_a_signer_that_cheated_it_alone() {
    let bench = pair();
    // The cheater shows its right share to the other signer, or only in its defence.
    for signers_talk in [true, false] {
        let (mut states, seconds) = honest_responses(&bench);
        let accusation = cheated_combiner(&bench, seconds.clone()).accusation();
        golden::assert_pinned(14..15, || golden::note(accusation.clone()));
        assert!(accusation.len() <= states[0].max_accusation_len());
        states[0].absorb_accusation(&accusation).unwrap();
        if signers_talk {
            deliver(&mut states[0], &seconds);
            assert_signed(&bench, honest(testify(states)).next().unwrap().finish(), &[2]);
        } else {
            states[CHEATER].docket.receipts.remove(&(Step::Round2, party(2)));
            assert_names(honest(defend(states)).next().unwrap().finish(), 2, Fault::TwoMessages);
        }
    }
}

#[test]
fn a_false_accusation_frames_nobody() {
    let bench = pair();
    let (mut states, seconds) = honest_responses(&bench);
    let accusation = cheated_combiner(&bench, seconds.clone()).accusation();
    deliver(&mut states[0], &seconds);
    let mut of_another_ring = accusation.clone();
    of_another_ring[accusation.windows(32).position(|at| at == bench.request.hash).unwrap() - 1] ^=
        3;
    for mutant in mutants(&accusation, 1000).chain([of_another_ring]) {
        assert!(matches!(states[0].absorb_accusation(&mutant), Err(Error::Invalid(_))));
    }
    assert_signed(&bench, honest(testify(states)).next().unwrap().finish(), &[]);
}

#[test]
fn only_a_valid_signature_is_passed_on() {
    let bench = pair();
    let mut signature = exchange(responses(&bench, |_, _| (), |_| ()))[0].combine().unwrap();
    let closed = |me, signature: &_| testimony_after_closing(&bench.request, party(me), signature);
    assert!(matches!(closed(3, &signature), Err(Error::Invalid(_))));
    let relabelled = Signature { ring: crate::RingSize::Large, ..signature.clone() };
    signature.challenge[0] ^= 1;
    for signature in [&signature, &relabelled] {
        assert!(matches!(closed(1, signature), Err(Error::BadSignature)));
    }
    let state = honest_responses(&bench).0.remove(0);
    assert!(matches!(Testimonies::with_signature(state, signature), Err(Error::BadSignature)));
}

#[test]
fn a_proof_serves_for_no_other_pad_commitments_with_the_same_sum() {
    let bench = trio();
    let context = bench.request.group.context();
    let mut states = exchange(testify(honest_responses(&bench).0));
    states.truncate(2);
    let mut started: Vec<_> = states.into_iter().map(|state| go_on(state.finish())).collect();
    let (mut defence, (mut state, _)) = (started.remove(CHEATER).1, started.remove(0));

    // Party 2 subtracts its pad with party 1, and adds that with party 3.
    let start = bench.request.envelope(Step::Defence).len() + Response::len(context);
    let (mut reader, mut writer) = (Reader::new(&defence[start..]), Writer::new());
    for _ in 0..2 {
        let mut pad = PadCommitment::read(context.rings, &mut reader).unwrap();
        pad.mask = nudged(&pad.mask);
        pad.write(&mut writer);
    }
    let shifted = writer.finish();
    defence[start..][..shifted.len()].copy_from_slice(&shifted);
    assert_names(state.absorb(party(2), &defence), 2, Fault::BadProof(Statement::Decryption));
}

#[test]
fn damaged_messages_of_signing_that_are_signed_all_the_same() {
    let bench = pair();
    let mut started = bench.start_all();
    let (first, seal) =
        (started[CHEATER].1.clone(), |step, body: &[u8]| bench.resign(step, party(2), body));
    let (state, body) = (&mut started[0].0, bench.body(Step::Round1, &first));
    assert_eq!(sealed_mutants_taken(state, body, 70, |body| seal(Step::Round1, body)), 0);
    assert_eq!(mutants_taken(state, &first, 70), 0);

    // Nothing in round 2 shows that a share is wrong, until the shares are combined.
    let (mut states, seconds) = honest_responses(&bench);
    let (state, body) = (&mut states[0], bench.body(Step::Round2, &seconds[CHEATER]));
    assert!(sealed_mutants_taken(state, body, 300, |body| seal(Step::Round2, body)) > 0);
    assert_eq!(mutants_taken(state, &seconds[CHEATER], 300), 0);
    state.combine().unwrap();
}

#[test]
fn damaged_messages_of_blame() {
    let bench = pair();
    let mut started = testify(honest_responses(&bench).0);
    let testimony = started[CHEATER].1.clone();
    assert_eq!(mutants_taken(&mut started[0].0, &testimony, 300), 0);

    let mut started: Vec<_> = exchange(started).into_iter().map(|s| go_on(s.finish())).collect();
    let defence = started[CHEATER].1.clone();
    assert_eq!(mutants_taken(&mut started[0].0, &defence, 14), 0);

    // The cheater's own disclosure has a false seed, so it takes the true ones from party 1.
    let mut started = disputes(&bench);
    let mut disclosure = started[0].1.clone().unwrap();
    *disclosure.iter_mut().nth_back(64 + 33).unwrap() = 2;
    assert_eq!(mutants_taken(&mut started[0].0, &disclosure, 300), 0);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn a_wrong_share_among_thirty_two_signers_is_named() {
    let bench = Bench::dealt(32, 32, Budget::Max);
    let mut states = exchange(testify(exchange(responses(&bench, |_, _| (), spoil))));
    states.truncate(3);
    let mut started: Vec<_> = states.into_iter().map(|state| go_on(state.finish())).collect();
    let (mut state, _) = started.remove(0);
    state.absorb(party(3), &started[1].1).unwrap();
    assert_names(state.absorb(party(2), &started[0].1), 2, Fault::BadProof(Statement::Decryption));
}

#[test]
fn a_receipt_is_shown_at_most_twice() {
    let bench = pair();
    let docket = honest_responses(&bench).0.remove(0).docket;
    let mut writer = Writer::new();
    docket.write_receipts(&mut writer);
    let list = writer.finish();
    let end = 37 + usize::from(list[33]);
    let read = |count: u8| {
        let list = [&[count][..], &list[1..end].repeat(count.into()), &list[end..]].concat();
        docket.read_receipts(&mut Reader::new(&list)).is_ok()
    };
    assert!(read(2) && !read(3));
}
